"""Two sources pair, by position or by id, only if no key that they share says otherwise.

A key is an index, or columns of the same names whose values are distinct.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import record
from ..base.wording import printable, quoted
from .column import Column
from .ids import Ids
from .naming import header_key
from .table import SAMPLE_ROWS, Table

Twins = tuple[Column, Column]
"""The columns of one name in two tables."""

TRUST = "pass trust_ids=True if the ids are right"


def has_moved(moved: int, missing: int) -> bool:
    """Whether more of a column's values sit in other rows than are missing from the other side.

    What a model wrote, such as a count of tokens, seldom comes back in another row.
    """
    return moved > missing


def is_counter(lowest: float, highest: float, distinct: int) -> bool:
    """Whether some whole numbers only count, from 0 or 1, and so name no row."""
    return lowest in (0, 1) and highest - lowest + 1 == distinct


def refuse_other_order(one: Table, other: Table, ignoring: Collection[str] = ()) -> None:
    """For tables that pair by position.

    `ignoring` names the columns that are compared rather than matched, such as predictions.
    """
    problem = "in another order, or offset, so pairing their rows by position would mix them up."
    otherwise = "or pass ids=False if the positions are right."
    shared = _columns(one, other, _shared_names(one, other, ignoring))
    for key in _possible_keys(shared):
        if is_out_of_step([shared[name][0] for name in key], [shared[name][1] for name in key]):
            names = ", ".join(map(quoted, key))
            noun, ids, them = (
                ("columns", f"[{names}]", "those") if key[1:] else ("column", names, "it")
            )
            raise InputError(
                f"{_both(one, other)} have the same values in {noun} {names} {problem} "
                f"Pass ids={ids} to pair them by {them}; {otherwise}"
            )
    if (index := one.index()) and is_out_of_step(index, other.index()):
        raise InputError(
            f"{_both(one, other)} have the same index values {problem} Align both by their index, "
            f'or make it a column with reset_index(names="id"); {otherwise}'
        )


def is_out_of_step(one: Sequence[Column], other: Sequence[Column]) -> bool:
    """Whether two keys hold the same values, wholly or in part, at other positions."""
    if list(map(len, one)) != list(map(len, other)) or all(map(_is_copy, one, other)):
        return False
    mine, theirs = _distinct(one), _distinct(other)
    if mine is None or theirs is None:
        return False
    found = mine.find_in(theirs)
    shifts = (found - np.arange(len(found)))[found >= 0]
    moved, missing = int(np.count_nonzero(shifts)), len(found) - len(shifts)
    if missing and (_counts_rows(mine) or _counts_rows(theirs)):
        return False
    # As for two weeks that share some days: the end of one is the start of the other.
    is_offset = moved > 1 and bool((np.abs(shifts) == missing).all())
    return is_offset or has_moved(moved, missing)


@record
class IdPairs:
    """Two tables that pair by id."""

    tables: tuple[Table, Table]
    ids: tuple[Ids, Ids]

    def check_keys(self, ignoring: Collection[str]) -> bool:
        """Refuse a key whose values sit under other ids, and say whether one confirms the ids."""
        is_confirmed = False
        for name, twins in _columns(*self.tables, likely_keys(*self.tables, ignoring)).items():
            mine, theirs = (_distinct([column]) for column in twins)
            if mine is None or theirs is None or (_counts_rows(mine) and _counts_rows(theirs)):
                continue
            found = mine.find_in(theirs)
            shared = int(np.count_nonzero(found >= 0))
            stayed = int(np.count_nonzero((found >= 0) & (found == self._partners)))
            if has_moved(shared - stayed, min(len(mine), len(theirs)) - shared):
                raise under_other_ids(*self.tables, name, shared - stayed)
            is_confirmed |= 2 * stayed > int(np.count_nonzero(self._partners >= 0))
        return is_confirmed

    def counted_items(self) -> Iterator[int | None]:
        """For each side: how many items its most varied id column has, if it only counts them."""
        for ids in self.ids:
            values = max(map(np.unique, ids.parts), key=len)
            yield len(values) if _counts_rows(Ids([values])) else None

    @cached_property
    def _partners(self) -> Array:
        return self.ids[0].find_in(self.ids[1])


def likely_keys(one: Table, other: Table, ignoring: Collection[str]) -> dict[str, str]:
    """The shared columns whose first rows are those of a key, so that no other is read whole."""

    def may_be_key(sample: Column) -> bool:
        return not _is_measured(sample) and _distinct([sample]) is not None

    # An object is judged by its fields, which would do as ids.
    ignoring = {*ignoring, *(name.rpartition(".")[0] for name in one.nested)}

    return {
        name: twin
        for name, twin in _shared_names(one, other, ignoring).items()
        if may_be_key(one.sample(name)) and may_be_key(other.sample(twin))
    }


def under_other_ids(one: Table, other: Table, name: str, moved: int) -> InputError:
    return InputError(
        f"{_both(one, other)} have {moved:,} values of column {quoted(name)} under different ids, "
        f"so the ids pair rows that are not the same. Pass ids={quoted(name)} to pair them by it; "
        f"or {TRUST}."
    )


def _counts_rows(distinct: Ids) -> bool:
    try:
        (numbers,) = (part.astype(np.int64) for part in distinct.parts)
    except (ValueError, OverflowError):  # Text, or several columns.
        return False
    return is_counter(int(numbers.min()), int(numbers.max()), len(numbers))


def _is_measured(column: Column) -> bool:
    return column.head(SAMPLE_ROWS).holds_fractions()


def _both(one: Table, other: Table) -> str:
    return f"{printable(one.origin.name)} and {printable(other.origin.name)}"


def _shared_names(one: Table, other: Table, ignoring: Collection[str]) -> dict[str, str]:
    theirs = {header_key(name): name for name in other.names if name not in ignoring}
    return {
        name: twin
        for name in one.names
        if name not in ignoring
        and (twin := theirs.get(header_key(name)))
        and one.sample(name).width is None
    }


def _columns(one: Table, other: Table, names: Mapping[str, str]) -> dict[str, Twins]:
    one.expect(names.keys(), ())
    other.expect(names.values(), ())
    return {name: (one.column(name), other.column(twin)) for name, twin in names.items()}


def _possible_keys(shared: Mapping[str, Twins]) -> Iterator[list[str]]:
    """Each column that differs; those that are only reordered; and each with what repeats.

    What tells the models apart, such as a version, is in no key of several columns; nor is a row
    number.
    """
    differing = [name for name, twins in shared.items() if not _is_copy(*twins)]
    moved = [name for name in differing if _have_same_values(*shared[name])]
    yield from ([name] for name in differing if name in moved or not _is_measured(shared[name][0]))
    if moved[1:]:
        yield moved
    offset = [name for name in differing if name not in moved and _repeats(*shared[name])]
    if not (moved or offset):
        return
    stayed = [name for name in shared if name not in differing and _repeats(*shared[name])]
    for extra in ([], *([name] for name in offset)):
        if len(key := [name for name in shared if name in (*moved, *stayed, *extra)]) > 1:
            yield key


def _is_copy(one: Column, other: Column) -> bool:
    """The usual case, which is told without spelling each value."""
    mine, theirs = one.array, other.array
    if (kind := mine.dtype.kind) != theirs.dtype.kind:
        return False
    try:
        return np.array_equal(mine, theirs, equal_nan=kind == "f")
    except (TypeError, ValueError):  # A cell is pandas' NA, or an array.
        return False


def _have_same_values(one: Column, other: Column) -> bool:
    """As often as each other, and with no blank."""
    if (mine := _in_order(one)) is not None and (theirs := _in_order(other)) is not None:
        return np.array_equal(mine, theirs)
    counts = _counts(one)
    return "" not in counts and counts == _counts(other)


def _in_order(column: Column) -> Array | None:
    """The numbers, if every cell is one. Sorting them is far quicker than spelling them."""
    if column.head(SAMPLE_ROWS).floats() is None or (numbers := column.floats()) is None:
        return None
    return None if np.isnan(numbers).any() else np.sort(numbers)


def _repeats(one: Column, other: Column) -> bool:
    """Whether this could be a part of a key: its values repeat, and the two sides share some."""
    if _is_measured(one) and not _is_copy(one, other):
        return False
    counts = _counts(one)
    is_part = "" not in counts and len(counts) < len(one)
    return is_part and not counts.keys().isdisjoint(_counts(other))


def _counts(column: Column) -> dict[str, int]:
    """Lists and mappings count as blanks, since neither is part of a key."""
    try:
        names = column.names()
    except InputError:
        return {"": len(column)}
    return dict(zip(names.values, np.bincount(names.codes).tolist(), strict=True))


def _distinct(key: Sequence[Column]) -> Ids | None:
    """The columns as ids, if they would do for them."""
    try:
        return Ids.unique(key) if len(key[0]) and key[0].width is None else None
    except InputError:
        return None
