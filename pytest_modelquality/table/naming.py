"""When two values are the same label, and when two headers are the same column."""

import re
import unicodedata
from datetime import UTC, datetime

import numpy as np

INVISIBLE = "\ufeff\u200b"
_PADDING = f"\0{INVISIBLE}"
# Other spellings of a whole number: 1.0, +1, and numpy.savetxt's 1.000e+00. Not 007, nor 1e5.
_WHOLE = re.compile(r"([+-]?(?:0|[1-9][0-9]*))(?:\.0*)?")
_SAVETXT = re.compile(r"[+-]?[0-9]\.[0-9]+[eE][+-][0-9]{2}")
_DECIMAL_ZERO = re.compile(r"0E-[0-9]+")  # How Python and Java spell a decimal type's 0.0000000.
_MIDNIGHT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00")
_FRACTION = re.compile(r"[+-]?([0-9]*\.[0-9]+([eE][+-]?[0-9]+)?|[0-9]+[eE]-[0-9]+)")
_GAP = re.compile(r"na|nan|null|n/a|<na>|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
_DIGITS = re.compile(r"([0-9]{1,30})")

THOUSANDS_MARKS = (",", ".", " ", "'")
NEAR_TWINS = "differ only in letter case, width or a final period."
"""Of two names that are the same when `loose`."""
TRUTH_VALUES = {"0": 0, "false": 0, "1": 1, "true": 1}


def canonical(value: object) -> str:
    """The name that a label, id or slice value goes by. A blank's name is empty."""
    if isinstance(value, str):
        return _canonical_text(value)
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, float | np.floating):
        if value != value:
            return ""
        return str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, bytes):
        return _canonical_text(value.decode(errors="backslashreplace"))
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, datetime):
        # Files and engines keep the instant, and not always the zone.
        instant = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return instant.isoformat(" ").removesuffix(" 00:00:00")
    return _canonical_text(str(value))


def _canonical_text(text: str) -> str:
    text = text.strip().strip(_PADDING).strip()
    if not text.isascii():
        return unicodedata.normalize("NFC", text)
    if "." in text or "+" in text:
        if whole := _WHOLE.fullmatch(text):
            return whole[1].lstrip("+").replace("-0", "0")
        if _SAVETXT.fullmatch(text) and abs(value := float(text)) < 2**53 and value.is_integer():
            return str(int(value))
    if ":" in text and (midnight := _MIDNIGHT.fullmatch(text)):
        return midnight[1]
    return "0" if "E-" in text and _DECIMAL_ZERO.fullmatch(text) else text


def loose(name: str) -> str:
    """What is left of a name without letter case, width or a final period."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def header_key(name: object) -> str:
    """What is left of a column's name without letter case, and with underscores for spaces."""
    return "_".join(canonical(name).casefold().split())


def as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def grouped_number(thousands: str) -> re.Pattern[str]:
    """Matches a number such as 1,575.68. A space stands for any kind of space."""
    group = r"\s" if thousands == " " else re.escape(thousands)
    point = "[.,]".replace(thousands, "")
    return re.compile(rf"\s*[+-]?[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+({point}[0-9]*)?\s*")


def is_fraction(name: str) -> bool:
    return _FRACTION.fullmatch(name) is not None and not float(name).is_integer()


def may_be_gap(name: str) -> bool:
    return _GAP.fullmatch(name) is not None


def natural_order(name: str) -> tuple[str | int, ...]:
    """A sort key that puts "fold 2" before "fold 10"."""
    parts = _DIGITS.split(name)
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts)
