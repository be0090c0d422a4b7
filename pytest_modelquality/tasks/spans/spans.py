"""Each row's spans: labels that have a place, so that a row may have one several times."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ...base.arrays import Array, combine
from ..taggers.sets import LabelSets


class Spans(LabelSets):
    """A span's label is its type, and its places are its start and its end, which is excluded."""

    noun = "type"
    mark = counted_in = "span"
    stored_places = 2

    def venn(self, other: Self) -> tuple[Self, Self, Self]:
        mine, theirs = _ranked(*((one.cells, *one.places) for one in (self, other)))
        is_shared = np.isin(mine, theirs)
        return self.only(is_shared), self.only(~is_shared), other.only(~np.isin(theirs, mine))

    def share_a_place(self, other: Self) -> Array:
        """For each of these, whether one of the others, of any type, has the same two ends."""
        mine, theirs = _ranked(*((one.rows, *one.places) for one in (self, other)))
        return np.isin(mine, theirs)

    def overlap(self, other: Self, of_its_type: bool = False) -> Array:
        """For each of these, whether one of the others covers any of it."""
        starts, ends, their_starts, their_ends = _ranked(
            *((s.cells if of_its_type else s.rows, end) for s in (self, other) for end in s.places)
        )
        begun = np.sort(their_starts).searchsorted(ends)
        return np.asarray(begun > np.sort(their_ends).searchsorted(starts, "right"))


def _ranked(*tables: Sequence[Array]) -> list[Array]:
    """One integer for each entry of some tables with the same columns, that sorts as they do."""
    codes = combine(*map(np.concatenate, zip(*tables, strict=True)))[1]
    return np.split(codes, np.cumsum([len(table[0]) for table in tables[:-1]]))
