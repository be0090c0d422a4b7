"""Each row's spans: labels that have a place, so that a row may have one several times."""

from collections.abc import Iterator, Sequence
from typing import Any, Self, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, combine, distinct
from ...table.coding import objects
from ..taggers.sets import LabelSets

FURTHEST = 2**31 - 1
"""The largest offset."""


class Spans(LabelSets):
    """A span's label is its type. They are in order of row, and none is there twice."""

    starts: Array
    ends: Array
    """Excluded."""

    may_repeat = True
    noun = "type"
    mark = counted_in = "span"

    @classmethod
    def at(
        cls, rows: Array, starts: Array, ends: Array, types: Array, size: int, width: int
    ) -> Self:
        """From spans in any order, some perhaps repeated."""
        kept = np.unique(combine(rows, starts, ends, types)[1], return_index=True)[1]
        return cls(rows[kept] * width + types[kept], size, width, starts[kept], ends[kept])

    @property
    def once(self) -> LabelSets:
        return LabelSets(distinct(self.cells), self.size, self.width)

    def lists(self, names: Sequence[str]) -> Iterator[list[Any]]:
        parts = self.starts, self.ends, objects(names)[self.labels]
        return self.by_row(list(zip(*(part.tolist() for part in parts), strict=True)))

    def contents(self) -> Iterator[Array]:
        yield from (self.cells, self.starts, self.ends)

    def are_in(self, other: LabelSets) -> Array:
        if not len(other):
            return np.zeros(len(self), bool)
        mine, theirs = ((one.cells, one.starts, one.ends) for one in (self, cast(Spans, other)))
        return _among(mine, theirs)

    def share_a_place(self, other: "Spans") -> Array:
        """For each of these, whether one of the others, of any type, has the same two ends."""
        return _among(*((one.rows, one.starts, one.ends) for one in (self, other)))

    def overlap(self, other: "Spans", of_its_type: bool = False) -> Array:
        """For each of these, whether one of the others covers any of it."""
        mine, theirs = (one.cells if of_its_type else one.rows for one in (self, other))
        starts, ends, their_starts, their_ends = _ranked(
            (mine, self.starts), (mine, self.ends), (theirs, other.starts), (theirs, other.ends)
        )
        begun = np.sort(their_starts).searchsorted(ends)
        return np.asarray(begun > np.sort(their_ends).searchsorted(starts, "right"))

    def renumbered(self, positions: Array, width: int) -> Self:
        return replace(self, cells=self.rows * width + positions[self.labels], width=width)

    def _picked(self, which: Array, cells: Array, size: int) -> Self:
        return type(self)(cells, size, self.width, self.starts[which], self.ends[which])


def _among(table: Sequence[Array], other: Sequence[Array]) -> Array:
    mine, theirs = _ranked(table, other)
    return np.isin(mine, theirs)


def _ranked(*tables: Sequence[Array]) -> list[Array]:
    """One integer for each entry of some tables with the same columns, that sorts as they do."""
    codes = combine(*map(np.concatenate, zip(*tables, strict=True)))[1]
    return np.split(codes, np.cumsum([len(table[0]) for table in tables[:-1]]))
