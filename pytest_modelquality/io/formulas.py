"""Text that a spreadsheet would run or git would change, and a spelling of it that stays text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"
# Some locales split a CSV file at semicolons or tabs, so a cell can start after one of those too.
_BREAK, _START = "[;\t\r\n]", f'"*[{_SIGNS}]'
_FORMULA = re.compile(f"(?:^|(?<={_BREAK})){_START}")
_AFTER_BREAK = re.compile(_BREAK + _START)  # Much quicker on a whole column.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def needs_escapes(texts: Sequence[str]) -> bool:
    whole = "\n".join(["", *texts])
    return "\r" in whole or (bool(_AFTER_BREAK.search(whole)) and any(map(_is_formula, texts)))


def all_inert(texts: Sequence[str]) -> Sequence[str]:
    is_plain = "%" not in "".join(texts) and not needs_escapes(texts)
    return texts if is_plain else list(map(inert, texts))


def inert(text: str) -> str:
    """Percent-encoded just enough to stay text. `urllib.parse.unquote` gives it back exactly."""
    text = text.replace("%", "%25").replace("\r", "%0D")
    if not _is_formula(text):
        return text
    return _FORMULA.sub(lambda start: quote(start[0]).replace("-", "%2D"), text)


def _is_formula(text: str) -> bool:
    return _FORMULA.search(text) is not None and not _NEGATIVE_NUMBER.fullmatch(text)
