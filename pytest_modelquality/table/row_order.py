"""Two sources pair, by position or by id, only if no key that they share says otherwise.

A key is an index, or columns of the same names whose values are distinct.
"""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array, distinct
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import printable, quoted
from .column import Column
from .containers import index_levels, library_of
from .ids import Ids, canonical_ids
from .naming import header_key
from .table import SAMPLE_ROWS, Table

Twins = tuple[Column, Column]
"""The columns of one name in two tables."""
Names = tuple[str, str]
"""What each of the two tables calls such a column."""

_TRUST = "pass trust_ids=True if the ids are right"
_BY_CHANCE = 4
_MADE_UP_NAMES = ("Unnamed: ", "__index_level_")


class Span(NamedTuple):
    """What a column holds, as far as that tells whether it is a key."""

    rows: int
    distinct: int
    lowest: int = -1
    highest: int = -1
    """These two, if it holds only whole numbers."""

    @classmethod
    def of(cls, values: Array) -> "Span":
        """`values` are one part of some `Ids`."""
        distinct = len(set(values.tolist())) if Ids([values]).first_repeat() else len(values)
        try:
            numbers = values.astype(np.int64)
        except (ValueError, OverflowError):
            return cls(len(values), distinct)
        return cls(len(values), distinct, int(numbers.min()), int(numbers.max()))

    @property
    def only_counts(self) -> bool:
        """From 0 or 1, and so it names no row."""
        return self.lowest in (0, 1) and self.highest - self.lowest + 1 == self.distinct


def refuse_other_order(one: Table, other: Table, ignoring: Collection[str] = ()) -> None:
    """For tables that pair by position.

    `ignoring` names the columns that are compared rather than matched, such as predictions.
    """
    problem = "in another order, or offset, so pairing their rows by position would mix them up."
    otherwise = "or pass ids=False if the positions are right."
    twin_of = {
        name: twin
        for name, twin in _shared_names(one, other, ignoring).items()
        if one.sample(name).width is None
    }
    for key in _possible_keys(_read_twins(one, other, twin_of)):
        mine = [one.column(name) for name in key]
        is_named = not key[0].startswith(_MADE_UP_NAMES)
        if _is_out_of_step(mine, [other.column(twin_of[name]) for name in key], is_named):
            names = ", ".join(map(quoted, key))
            noun, ids, them = (
                ("columns", f"[{names}]", "those") if key[1:] else ("column", names, "it")
            )
            raise InputError(
                f"{_both(one, other)} have the same values in {noun} {names} {problem} "
                f"Pass ids={ids} to pair them by {them}; {otherwise}"
            )
    if (index := one.index()) and _is_out_of_step(index, other.index()):
        raise InputError(
            f"{_both(one, other)} have the same index values {problem} Align both by their index, "
            f'or make it a column with reset_index(names="id"); {otherwise}'
        )


def refuse_shuffled_indexes(arguments: Mapping[str, Any]) -> None:
    """pandas objects that index the same rows at different positions cannot pair by position."""
    indexed = {name: value for name, value in arguments.items() if _has_index(value)}
    if len(indexed) < 2:
        return
    indexes = {
        name: value.index.compute() if hasattr(value, "compute") else value.index
        for name, value in indexed.items()
    }
    for (one, index), (another, other) in combinations(indexes.items(), 2):
        if len(index) != len(other) or index.equals(other):
            continue
        # In a panel, each date is there once for every series.
        levels = index_levels(index.unique()), index_levels(other.unique())
        is_named = index.name is not None and index.name == other.name
        if index.isin(other).all() or _is_out_of_step(*levels, is_named):
            raise InputError(
                f"{one} and {another} have the same index values in another order, or offset, so "
                f"pairing them by position may mix rows up. Align them, with {one}, {another} = "
                f'{one}.align({another}, join="inner", axis=0); or pass .to_numpy() if the '
                "positions are right."
            )


def _has_index(value: Any) -> bool:
    is_dask = type(value).__module__.startswith("dask")
    return (is_dask or library_of(value) == "pandas") and hasattr(type(value), "index")


def _is_out_of_step(one: Sequence[Column], other: Sequence[Column], is_named: bool = False) -> bool:
    """Whether two keys hold the same values, wholly or in part, at other positions.

    Libraries number rows from 0 or from 1 as they please; but not under a name that both share.
    """
    if list(map(len, one)) != list(map(len, other)) or all(map(_is_copy, one, other)):
        return False
    if not (mine := _distinct(one)) or not (theirs := _distinct(other)):
        return False
    found = mine.find_in(theirs)
    shifts = (found - np.arange(len(found)))[found >= 0]
    moved, missing = int(np.count_nonzero(shifts)), len(found) - len(shifts)
    # As for two weeks that share some days: the end of one is the start of the other.
    is_offset = moved > 1 and bool((np.abs(shifts) == missing).all())
    if is_offset and is_named:
        return True
    if not (is_offset or _has_moved(moved, missing, one)):
        return False
    is_numbered = len(one) == 1 and any(Span.of(ids.parts[0]).only_counts for ids in (mine, theirs))
    return not (missing and is_numbered)


class IdPairs(Record):
    """Two tables that pair by id, and what the other columns that they share say of that."""

    tables: Sequence[Table]

    @abstractmethod
    def agreement(self, names: Names) -> tuple[int, int]:
        """How many pairs there are, and in how many a column has one value."""

    @abstractmethod
    def spans(self, names: Names) -> Sequence[Span]: ...

    @abstractmethod
    def in_both(self, names: Names) -> int:
        """How many of a key's values both sides have, in any row."""

    @abstractmethod
    def id_spans(self, side: int) -> Iterable[Span]: ...

    def refuse_moved_keys(self, ignoring: Collection[str]) -> None:
        for names, paired, stayed in self._likely_keys(ignoring):
            if stayed == paired or not _is_key(spans := self.spans(names)):
                continue
            shared, name = self.in_both(names), names[0]
            missing = min(span.rows for span in spans) - shared
            if _has_moved(shared - stayed, missing, [self.tables[0].sample(name)]):
                raise InputError(
                    f"{_both(*self.tables)} have {shared - stayed:,} values of column "
                    f"{quoted(name)} under different ids, so the ids pair rows that are not the "
                    f"same. Pass ids={quoted(name)} to pair them by it; or {_TRUST}."
                )

    def refuse_counted_items(self, ignoring: Collection[str], how_to_renew: str) -> None:
        """Ids that count to another number than the baseline's need a key that mostly agrees."""
        now, was = (max(self.id_spans(side), key=attrgetter("distinct")) for side in (0, 1))
        if not (now.only_counts and was.only_counts) or now.distinct == was.distinct:
            return
        for names, paired, stayed in self._likely_keys(ignoring):
            if 2 * stayed > paired and _is_key(self.spans(names)):
                return
        raise InputError(
            f"The ids only count the items, of which the baseline has {was.distinct:,} and the "
            f"candidate {now.distinct:,}. An item that was put in or taken out would shift every "
            "pair after it, and no other column confirms them. Give ids that stay with an item, "
            f"such as a name or a hash; or {_TRUST}, as when items are only added at the end. "
            f"{how_to_renew}"
        )

    def _likely_keys(self, ignoring: Collection[str]) -> Iterator[tuple[Names, int, int]]:
        """Each with its agreement. Only a column whose first rows are a key's is read whole."""
        one, other = self.tables
        # An object is judged by its fields, which would do as ids.
        ignoring = {*ignoring, *(name.rpartition(".")[0] for name in one.nested)}
        for names in _shared_names(one, other, ignoring).items():
            with suppress(InputError):  # Nobody named it, so its faults are no error.
                if _may_be_key(one.sample(names[0])) and _may_be_key(other.sample(names[1])):
                    yield names, *self.agreement(names)


class IdPairsInMemory(IdPairs):
    ids: Sequence[Ids]
    _read: dict[Names, list[Ids]] = {}

    def agreement(self, names: Names) -> tuple[int, int]:
        rows = np.flatnonzero(self._partners >= 0)
        mine, theirs = self._keys(names)
        same = mine.take(rows).equal_to(theirs.take(self._partners[rows]))
        return len(rows), int(np.count_nonzero(same))

    def spans(self, names: Names) -> Sequence[Span]:
        return [Span.of(key.parts[0]) for key in self._keys(names)]

    def in_both(self, names: Names) -> int:
        mine, theirs = self._keys(names)
        return int(np.count_nonzero(mine.find_in(theirs) >= 0))

    def id_spans(self, side: int) -> Iterable[Span]:
        return map(Span.of, self.ids[side].parts)

    def _keys(self, names: Names) -> list[Ids]:
        """Nobody named it as the id, so a blank in it is one more value."""
        if names not in self._read:
            columns = (table.column(name) for table, name in zip(self.tables, names, strict=True))
            self._read[names] = [Ids([canonical_ids(column)]) for column in columns]
        return self._read[names]

    @cached_property
    def _partners(self) -> Array:
        return self.ids[0].find_in(self.ids[1])


def _has_moved(moved: int, missing: int, key: Sequence[Column]) -> bool:
    """Whether more of a key's values sit in other rows than are missing from the other side.

    What a model wrote seldom comes back in another row; a few counts of tokens may, by chance.
    """
    has_numbers = any(column.head(SAMPLE_ROWS).floats() is not None for column in key)
    return moved > missing + (_BY_CHANCE if missing and has_numbers else 0)


def _is_key(spans: Sequence[Span]) -> bool:
    are_distinct = all(span.distinct == span.rows for span in spans)
    return are_distinct and not all(span.only_counts for span in spans)


def _may_be_key(column: Column) -> bool:
    return not _is_measured(column) and _distinct([column.head(SAMPLE_ROWS)]) is not None


def _is_measured(column: Column) -> bool:
    """Fractions that only ever rise are a clock's, and no measurement."""
    head = column.head(SAMPLE_ROWS)
    if not head.holds_fractions():
        return False
    numbers = head.floats()
    return numbers is None or not (np.diff(numbers) > 0).all()


def _both(one: Table, other: Table) -> str:
    return f"{printable(one.origin.name)} and {printable(other.origin.name)}"


def _shared_names(one: Table, other: Table, ignoring: Collection[str]) -> dict[str, str]:
    theirs = {header_key(name): name for name in other.names if name not in ignoring}
    return {
        name: twin
        for name in one.names
        if name not in ignoring and (twin := theirs.get(header_key(name)))
    }


def _read_twins(one: Table, other: Table, twin_of: Mapping[str, str]) -> dict[str, Twins]:
    """In one pass over each table. Measurements come as numbers, which shows most to be no key."""
    numbers = [
        name
        for name, twin in twin_of.items()
        if _is_measured(one.sample(name)) and _is_measured(other.sample(twin))
    ]
    text = [name for name in twin_of if name not in numbers]
    one.expect(text, numbers)
    other.expect([twin_of[name] for name in text], [twin_of[name] for name in numbers])
    return {
        name: (one.column(name, name in numbers), other.column(twin, name in numbers))
        for name, twin in twin_of.items()
    }


def _possible_keys(shared: Mapping[str, Twins]) -> Iterator[list[str]]:
    """Each column that differs; those that are only reordered; and each with what repeats.

    What tells the models apart, such as a version, is in no key of several columns; nor is a row
    number.
    """
    differing = [name for name, twins in shared.items() if not _is_copy(*twins)]
    moved = [name for name in differing if _have_same_values(*shared[name])]
    yield from ([name] for name in differing if name in moved or _may_be_key(shared[name][0]))
    if moved[1:]:
        yield moved
    offset = [name for name in differing if name not in moved and _repeats(*shared[name])]
    if not (moved or offset):
        return
    copies = {name: twins for name, twins in shared.items() if name not in differing}
    stayed = [name for name, twins in copies.items() if _repeats(*twins)]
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
    return np.array_equal(_in_order(one), _in_order(other))


def _repeats(one: Column, other: Column) -> bool:
    """Whether this could be a part of a key: its values repeat, and the two sides share some."""
    if _is_measured(one) and not _is_copy(one, other):
        return False
    if np.isnan(mine := _in_order(one)).any() or len(values := distinct(mine)) == len(mine):
        return False
    return bool(np.isin(values, _in_order(other)).any())


def _in_order(column: Column) -> Array:
    """A number for each value, sorted. That of a blank or a list is NaN, which equals nothing."""
    # Sorting numbers is far quicker than spelling them. But among texts, "NA" is no blank.
    numbers = None if column.head(SAMPLE_ROWS).floats() is None else column.floats()
    if numbers is not None and (column.array.dtype.kind == "f" or not np.isnan(numbers).any()):
        return np.sort(numbers)
    try:
        names = column.names()
    except InputError:
        return np.full(len(column), np.nan)
    return np.sort(np.array([hash(name) if name else np.nan for name in names.values])[names.codes])


def _distinct(key: Sequence[Column]) -> Ids | None:
    """The columns as ids, if they would do for them. The first rows show that most would not."""
    if not len(key[0]) or key[0].width is not None:
        return None
    try:
        Ids.unique([column.head(SAMPLE_ROWS) for column in key])
        return Ids.unique(key)
    except InputError:
        return None
