"""Rows in memory, and their tallies, each built once."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array, combine, narrow
from ..base.records import Record
from ..base.results import SliceKey
from ..base.wording import named
from ..table.column import RowLocator
from ..table.ids import Ids
from ..table.row_order import IdPairsInMemory
from ..table.table import MAX_SLICES, check_length, too_many_slices
from .dataset import Dataset, Output, TallySpec
from .inputs import Inputs, non_negative, single_numbers
from .mass import Mass
from .slicing import By, Range, match_slices

T = TypeVar("T")

_MANY_SLICES = 100
_SMALL_SLICE = 300

Amounts = tuple[tuple[str, bool], ...]
"""Columns that hold a cost for each row, and whether each may be negative."""


class Rows(Dataset):
    """Views of one table share every field but `index`, and pick their part of each."""

    origin: RowLocator
    all_mass: Mass
    all_ids: Ids | None = None
    index: Array | None = None
    """The entries of the table that this view holds, in rising order. None for all."""

    @classmethod
    def of(cls, inputs: Inputs, output: Output, origin: RowLocator) -> Self:
        """A task's output, with the ids, weights and groups that came beside it."""
        ids = Ids.unique(inputs.columns("ids")) if inputs.columns("ids") else None
        return cls(inputs.table, output, origin, inputs.mass(), ids)

    @property
    def size(self) -> int:
        return self.mass.rows

    @property
    def is_slice(self) -> bool:
        return self.index is not None

    @cached_property
    def mass(self) -> Mass:
        return self.all_mass if self.index is None else self.all_mass.take(self.index)

    @property
    def ids(self) -> Ids | None:
        ids = self.all_ids
        return ids if ids is None or self.index is None else ids.take(self.index)

    @property
    def entries(self) -> Array:
        """Where each of this view's entries is in the table."""
        return np.arange(self.all_mass.size) if self.index is None else self.index

    @property
    def whole(self) -> Self:
        return self if self.index is None else replace(self, index=None)

    def contents(self) -> Iterator[Array]:
        yield from self.output.contents()
        if self.all_mass.count is not None:
            yield self.all_mass.count

    def pick(self, values: Array) -> Array:
        """This view's part of an array whose last axis runs over the table's entries."""
        return values if self.index is None else values[..., self.index]

    def take(self, entries: Array) -> Self:
        return replace(self, index=entries if self.index is None else self.index[entries])

    def cite(self, entries: Array) -> str:
        """Where some of this view's entries came from: "lines 3, 4, 9"."""
        rows = self.take(entries).entries.tolist()
        if self.all_ids is None:
            return self.origin.cite(rows)
        return self.all_ids.cite(rows, self.origin)

    def tally(self, spec: TallySpec[T]) -> T:
        return spec.fetch(self)

    def mass_with(self, amounts: Amounts) -> Mass:
        """The mass, with the weighted values of some cost columns."""
        sums = dict(self.mass.amounts)
        for name, may_be_negative in amounts:
            if name not in sums:
                read = single_numbers if may_be_negative else non_negative
                sums[name] = self.pick(self.table.amounts(name, read)) * self.mass.weights
        return replace(self.mass, amounts=sums) if sums else self.mass

    def split(self, by: By) -> Mapping[SliceKey, Self]:
        return self.cached(("split", by), partial(self._split, by)) if by else {(): self}

    def group_counts(self, by: By) -> Mapping[SliceKey, int]:
        parts = {} if self.all_mass.groups is None else self.split(by)
        return {key: part.mass.group_count for key, part in parts.items()}

    def where(self, column: str, values: tuple[str, ...] | Range) -> Self:
        return self.cached(("where", column, values), partial(self._where, column, values))

    def id_pairs(self, old: Dataset) -> IdPairsInMemory | None:
        if not (isinstance(old, Rows) and old.all_ids and self.all_ids):
            return None
        return IdPairsInMemory((self.table, old.table), (self.all_ids, old.all_ids))

    def _where(self, column: str, values: tuple[str, ...] | Range) -> Self:
        if isinstance(values, Range):
            inside = values.holds(self.table, column)
        else:
            inside = match_slices(column, self.table.slices(column), values)
        return self.take(np.flatnonzero(self._own(inside, column)))

    def _split(self, by: By) -> dict[SliceKey, Self]:
        columns = {axis: axis.slices(self.table) for axis in by}
        codes, slice_of = combine(*(self._own(columns[axis].codes, axis.column) for axis in by))
        sizes = np.bincount(slice_of)
        if len(occupied := np.flatnonzero(sizes)) > MAX_SLICES:
            raise too_many_slices([axis.column for axis in by])
        conditions = (
            [axis.condition(columns[axis].values[code]) for code in its_codes[occupied].tolist()]
            for axis, its_codes in zip(by, codes, strict=True)
        )
        order = np.argsort(narrow(slice_of, len(sizes)), kind="stable")
        ends = pairwise([0, *np.cumsum(sizes[occupied]).tolist()])
        slices = (self.take(order[start:end]) for start, end in ends)
        return dict(zip(zip(*conditions, strict=True), slices, strict=True))

    def _own(self, values: Array, column: str) -> Array:
        """This view's part of a column that has no role, and so may be of any length."""
        check_length(f"column {named(column)}", len(values), self.all_mass.size)
        return self.pick(values)


class Stack(Record):
    """Many small slices of unweighted rows, end to end, so that one pass can count them all."""

    rows: Rows
    sizes: Array

    @classmethod
    def of(cls, parts: Collection[object]) -> Self | None:
        """None where counting each by itself is as quick, or is the only way."""
        slices = [part for part in parts if isinstance(part, Rows) and part.all_mass.is_plain]
        if len(slices) < max(len(parts), _MANY_SLICES):
            return None
        entries = [part.entries for part in slices]
        if sum(sizes := list(map(len, entries))) > _SMALL_SLICE * len(slices):
            return None
        return cls(replace(slices[0], index=np.concatenate(entries)), np.array(sizes))

    @cached_property
    def slice_of(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def totals(self, values: Array) -> Array:
        """For each slice, the sum of its rows' values."""
        return np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes, dtype=float)


def single_rows(data: object) -> Rows | None:
    """The data, if each of its rows is at hand: no confusion matrix, nor a table in an engine."""
    return data if isinstance(data, Rows) and data.mass.count is None else None
