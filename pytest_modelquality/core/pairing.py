"""Finding a baseline's rows among a candidate's, in memory."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import record
from ..base.results import SliceKey
from ..base.wording import counted
from .dataset import Sides
from .pair import RENEW, Overlap, Pair, Strata
from .rows import Rows
from .slicing import By
from .statistic import Statistic


@record
class RowPair(Pair):
    old: Rows
    new: Rows
    aligned: bool = True

    def sides(self, by: By, statistic: Statistic) -> Mapping[SliceKey, Sides]:
        if by and not self.aligned:
            raise InputError(
                "by= needs the rows of both sides, and a confusion matrix has none. Compare with "
                "the baseline's rows, or remove by=."
            )
        return self.old.cached(
            ("sides", by), lambda: row_sides(self.old, self.new, by, self.aligned)
        )


def row_sides(old: Rows, new: Rows, by: By, aligned: bool = True) -> dict[SliceKey, Sides]:
    before, sides = old.split(by), {}
    for key, after in new.split(by).items():
        groups = None if new.mass.groups is None else after.mass.group_count
        sides[key] = Sides(before[key], after, aligned, groups)
    return sides


@record
class Match:
    """Which of the baseline's rows each of the candidate's is."""

    old: Rows
    new: Rows
    source: Array | None
    """For each entry of the candidate's table, its entry in the baseline's, or -1. None if the
    two tables line up."""
    removed: Array
    """The entries of the baseline's table that the candidate's lacks."""

    @classmethod
    def of(cls, old: Rows, new: Rows) -> Self:
        """A view of the candidate hides rows; they are not gone."""
        size, nothing = new.all_mass.size, np.empty(0, np.intp)
        if (old_ids := old.ids) is not None and new.all_ids is not None:
            found = old_ids.find_in(new.all_ids)
            if not old.is_slice and np.array_equal(found, np.arange(size)):
                return cls(old, new, None, nothing)
        elif old.size == size and not old.is_slice:
            return cls(old, new, None, nothing)
        elif old.size in (new.size, size):
            found = new.entries if old.size == new.size else np.arange(size)
        else:
            raise InputError(
                f"The baseline has {counted(old.size, 'row')} and the candidate {new.size:,}. "
                f"Without ids on both sides, rows pair by position. Give both sides ids. {RENEW}"
            )
        # The spare last place takes the rows that were not found.
        source = np.full(size + 1, -1)
        source[found] = old.entries
        match = cls(old, new, source[:size], old.entries[found < 0])
        match.overlap().refuse_if_empty()
        return match

    @cached_property
    def shared(self) -> Rows:
        """The candidate's rows that the baseline has too."""
        if self.source is None or (is_shared := self.new.pick(self.source) >= 0).all():
            return self.new
        return self.new.take(np.flatnonzero(is_shared))

    def moved(self, values: Array) -> Array:
        """One of the baseline's arrays laid out as the candidate's, so one index serves both."""
        return values if self.source is None else values[..., self.source]

    def overlap(
        self,
        differs: Array | None = None,
        doubts: Sequence[InputError] = (),
        strata: Sequence[Strata] = (),
    ) -> Overlap:
        """`differs` marks the entries of the candidate's table whose label is not the old one."""
        old, new, shared = self.old, self.new, self.shared
        changed = np.empty(0, int) if differs is None else np.flatnonzero(shared.pick(differs))
        if len(changed) and (old.all_ids is None or new.all_ids is None):
            raise InputError(
                f"{new.origin.at(int(shared.entries[changed[0]]))}: the label is not the "
                f"baseline's ({len(changed):,} differ). Without ids on both sides, rows pair by "
                f"position and their labels must be identical. Give both sides ids. {RENEW}"
            )
        added, removed, relabelled = new.size - shared.size, len(self.removed), len(changed)
        example = old.all_ids.name(self.removed[0]) if old.all_ids and removed else ""
        return Overlap(shared.size, added, removed, example, old.size, relabelled, doubts, strata)
