"""A model's free text. Unless `classes=` is given it becomes a class, yet no report may hold it."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from msgspec.structs import asdict, replace

from ..base.records import ValueRecord
from ..base.results import DataSummary, Outcome, to_json
from ..base.wording import printable

T = TypeVar("T")

# Too short to tell anything; or one word, perhaps numbered, as the names of classes are.
_HARMLESS = re.compile(r".{0,5}|[A-Za-z_]{1,20}-?[0-9]{0,3}", re.DOTALL)
_WIDTHS = (24, 60, 300)
"""Those to which a class's name is ever cut."""


def may_be_free_text(name: str) -> bool:
    return not _HARMLESS.fullmatch(name)


def without_free_text(records: T, outcomes: Iterable[Outcome]) -> T:
    """With "<answer 1>" for each name that only the predictions of these outcomes have."""
    sides = [data for one in outcomes for data in one.sides]
    if not any(data.free_text for data in sides):
        return records
    vouched = {name for data in sides for name, is_stray in data.free_text.items() if not is_stray}
    strays = sorted({name for data in sides for name in data.free_text} - vouched)
    stand_ins = {
        spelling: f"<answer {number}>"
        for number, name in enumerate(strays, 1)
        for spelling in (name, *(printable(name, width) for width in _WIDTHS))
    }
    # A class may hold an answer within its name, and stays whole.
    stand_ins |= {name: name for name in vouched}
    whole = to_json(_reworded(records, str))
    present = sorted(
        (one for one in stand_ins if to_json(one)[1:-1] in whole), key=len, reverse=True
    )
    pattern = re.compile("|".join(map(re.escape, present)) or "(?!)")
    return _reworded(records, lambda text: pattern.sub(lambda found: stand_ins[found[0]], text))


def _reworded(records: T, reword: Callable[[str], str]) -> T:
    value: Any = records
    if isinstance(value, str):
        value = reword(value)
    elif isinstance(value, DataSummary):
        value = replace(value, free_text={})
    elif isinstance(value, ValueRecord):
        texts = {name: _reworded(field, reword) for name, field in asdict(value).items()}
        value = replace(value, **texts)
    elif type(value) in (list, tuple):
        value = type(value)(_reworded(item, reword) for item in value)
    return cast(T, value)
