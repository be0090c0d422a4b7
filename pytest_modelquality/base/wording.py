"""How names, numbers and lists appear in every message."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

# CI services obey a log line that starts with `::` or that holds `##[` or `##vso[` anywhere.
_CI_COMMAND = re.compile(r"^(\s*:):|(#)#(?=\w*\[)")
# `printable` escapes these control characters, so users' text can never forge or end a mark.
_PRIVATE = re.compile("\x02([^\x03]*)\x1f([^\x03]*)\x03")
# Unprintable to Python, but Japanese, Persian and emoji are spelt with them.
_SPELLING = "\u3000\u200c\u200d"
_SUFFIXES = {1e12: "T", 1e9: "G", 1e6: "M", 1e3: "k"}
_ROUNDING_ERROR = 1e-14


def printable(value: object, width: int = 60) -> str:
    """Users' text as one short line that no terminal or CI service takes for a command."""
    text = str(value)
    if len(text) > width:
        text = f"{text[: width * 2 // 3]}...{text[-(width // 4) :]}"
    if not text.isprintable():
        text = "".join(c if _is_writing(c) else ascii(c)[1:-1] for c in text)
    return _CI_COMMAND.sub(lambda found: f"{found[1] or found[2]}\\{found[0][-1]}", text)


def _is_writing(character: str) -> bool:
    # An emoji may be newer than Python's tables.
    return character.isprintable() or character in _SPELLING or 0x1F000 <= ord(character) < 0x1FB00


def whole_name(name: object) -> str:
    """A class or a slice where it is the subject: two that differ must not read alike."""
    return printable(name, 300)


def private(text: str, in_reports: str = '"..."') -> str:
    """Mark part of a message as one that no report may hold."""
    return f"\x02{text}\x1f{in_reports}\x03"


def revealed(message: str) -> str:
    return _PRIVATE.sub(r"\1", message)


def blanked(message: str) -> str:
    return _PRIVATE.sub(r"\2", message)


def quoted(value: object) -> str:
    """Any value, in an error. It may have come from a cell, so it is private."""
    return private(named(value))


def listing(values: Sequence[object], limit: int = 12) -> str:
    """Any values, in an error; private, as `quoted` is."""
    return private(name_list(values, limit))


def suggestion(word: object, options: Iterable[str], quote: Callable[[str], str] = quoted) -> str:
    """A sentence that offers the closest option, or nothing if none is close."""
    spellings = {option.casefold(): option for option in options}
    wanted = str(word).casefold()[:100]
    close = [wanted] if wanted in spellings else get_close_matches(wanted, islice(spellings, 2000))
    return f" Did you mean {quote(spellings[close[0]])}?" if close else ""


def cause(error: BaseException) -> str:
    """What another library said, in an error. Parsers quote rows; the system never does."""
    text = printable(error, 200)
    return text if getattr(error, "errno", None) else private(text)


def named(name: object) -> str:
    """What reports may show: a keyword, a metric, a class, or anything that the user wrote."""
    return f'"{printable(name)}"'


def name_list(values: Sequence[object], limit: int = 12) -> str:
    shown = ", ".join(map(named, values[:limit]))
    return f"{shown} and {len(values) - limit:,} more" if len(values) > limit else shown or "none"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{amount(count)} {noun if count == 1 else plural or noun + 's'}"


def amount(value: float) -> str:
    """A count of rows, or a sum of their weights."""
    if math.isclose(value, round(value), rel_tol=1e-12):
        return f"{value:,.0f}"
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


def roughly(value: float) -> str:
    """Three figures; or all those before the point, if they are more."""
    return f"{value:.3g}" if abs(value) < 100 else number(value, 0)


def number(value: float | None, digits: int | None = None) -> str:
    """With so many decimals, or else as many as suit its size. The extremes get an exponent."""
    if value is None or value != value:
        return "undefined"
    digits = decimals_for(value) if digits is None else digits
    if abs(value) >= 1e15:
        return f"{value:.{6 + digits}g}"
    if digits > 4 and 0 < abs(round(value, digits)) < 1e-4:
        return f"{round(value, digits):.15g}"
    return f"{value + 0.0:,.{digits}f}"


def decimals_for(*values: float | None) -> int:
    """For numbers that stand together: three; fewer beside a large one; more for a small one."""
    sizes = [abs(value) for value in values if value and _ROUNDING_ERROR < abs(value) < math.inf]
    least = min(sizes, default=1)
    if least >= 0.01 and max(sizes, default=1) >= 1000:
        return max(1 - math.floor(math.log10(least)), 0)
    return max([3, *(_decimals_of_a_small(size) for size in sizes if size < 0.01)])


def _decimals_of_a_small(size: float) -> int:
    figures, exponent = f"{size:.{1 if size >= 0.001 else 2}e}".split("e")
    return len(figures[2:].rstrip("0")) - int(exponent)


def alike(*values: float | None) -> list[str]:
    """The numbers of one sentence or one row, all with the same decimals."""
    return [number(value, decimals_for(*values)) for value in values]


def short(*values: float, figures: int = 2) -> list[str]:
    """For an axis, as "1.2M": with more figures, if it takes more to tell them apart."""

    def name(value: float) -> str:
        value = float(f"{value + 0.0:.{figures}g}")
        size = max((size for size in _SUFFIXES if size <= abs(value) < 1e15), default=1)
        return f"{value / size:.15g}{_SUFFIXES.get(size, '')}"

    names = list(map(name, values))
    are_apart = len(set(names)) == len(set(values)) or figures >= 15
    return names if are_apart else short(*values, figures=figures + 1)


def digits_to_separate(value: float, other: float, least: int = 3) -> int:
    """The fewest decimals at which two different numbers look different."""
    apart = (d for d in range(least, 30) if round(value, d) != round(other, d))
    return next(apart, least)
