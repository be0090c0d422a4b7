"""When two values are the same label, and when two headers are the same column."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, AnyStr

import numpy as np

from ..base.arrays import Array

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
_SPACES = b"\t\n\v\f\r\x1c\x1d\x1e\x1f "
_WIDE_SPACES = (
    "\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    f"\u2028\u2029\u202f\u205f\u3000{INVISIBLE}"
)
_HIDE_NUMBERS = bytes.maketrans(b"0123456789+-.eE", bytes(15))
_PIECE = 50_000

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


def canonical_texts(values: list[Any]) -> list[str]:
    """`canonical` for each value, unless one look at them all shows that they are names already."""
    if set(map(type, values)) == {str}:
        text = "".join(values)
        if text.isascii() and not _has_any(text.encode(), _SPACES + b"+.\0"):
            return values
    return list(map(canonical, values))


def canonical_bytes(texts: Array) -> Array:
    """`canonical` for bytes of one width, with no string for those that are names already."""
    may_change = np.zeros(len(texts), bool)
    for start in range(0, len(texts), _PIECE):
        may_change[start : start + _PIECE] = _may_change(texts[start : start + _PIECE])
    if not may_change.any():
        return np.ascontiguousarray(texts)
    names = np.array([canonical(text).encode() for text in texts[may_change].tolist()])
    texts = texts.astype(np.result_type(texts, names))
    texts[may_change] = names
    return texts


def _may_change(texts: Array) -> Array:
    """Those with odd letters or a space at an end; and midnights, and numbers such as 1.0."""
    letters, found = texts.tobytes(), np.zeros(len(texts), bool)
    if not letters.isascii() and _has_odd_letters(letters.decode(errors="replace")):
        found |= np.frombuffer(letters, np.uint8).reshape(len(texts), -1).max(axis=1) > 127
    if _has_any(letters, _SPACES):
        found |= np.char.strip(texts, b"\0" + _SPACES) != texts
        found |= np.char.endswith(texts, b" 00:00:00")
    if _has_any(letters, b"+."):
        found |= np.frombuffer(letters.translate(_HIDE_NUMBERS), texts.dtype) == b""
    return found


def _has_odd_letters(text: str) -> bool:
    """Bytes that were no text, spaces beyond ASCII, or accents that are not yet composed."""
    return _has_any(text, f"\ufffd{_WIDE_SPACES}") or not unicodedata.is_normalized("NFC", text)


def _has_any(text: AnyStr, marks: AnyStr) -> bool:
    return any(mark in text for mark in marks)


def loose(name: str) -> str:
    """What is left of a name without letter case, width or a final period."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def header_key(name: object) -> str:
    """What is left of a column's name without letter case, and with underscores for spaces."""
    return "_".join(canonical(name).casefold().split())


def find_name(wanted: object, names: Sequence[str]) -> str | None:
    """The name that a user means: the very one, or else the only one with its `header_key`."""
    if (name := canonical(wanted)) in names:
        return name
    matches = [other for other in names if header_key(other) == header_key(name)]
    return matches[0] if len(matches) == 1 else None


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
