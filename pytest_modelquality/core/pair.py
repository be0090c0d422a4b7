"""A baseline and a candidate on the rows that both have, and whether those are enough."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record, ValueRecord
from ..base.results import SliceKey
from ..base.wording import amount, counted, quoted
from .dataset import Dataset, Sides
from .rows import Rows
from .slicing import By
from .statistic import Statistic

RENEW = "If that is intended, renew the baseline (for a stored one, with --modelquality-update)."
MOST_RELABELLED = 0.1
_LEAST_COVERED = 0.5
_FEW_ROWS = 2


class Allowed(NamedTuple):
    """How many of some rows may have changed."""

    rows: float
    among: int

    @property
    def share(self) -> float:
        return min(self.rows / max(self.among, 1), 1)

    def part_of(self, sizes: Array) -> Array:
        """How many of each class's rows that may be. It is never all of them."""
        # If that share were taken at random, a small class could lose far more of its own.
        chance = 3 * np.sqrt(sizes * self.share * (1 - self.share))
        most = self.share * sizes + np.maximum(MOST_RELABELLED * sizes, chance)
        return np.asarray(np.minimum(most, sizes - 1))


class Strata(Record):
    """How the rows of each class have changed. One that changed much is not the baseline's."""

    title: Callable[[int], str]
    had: Array
    """Each one's rows in the baseline."""
    removed: Array
    left: Array
    """Those that have another label today."""
    joined: Array
    most_moved: float = MOST_RELABELLED

    def objections(self, removable: Allowed, relabellable: Allowed) -> Iterator[InputError]:
        had, kept, usual = self.had, self.had - self.removed, self.most_moved * self.had
        # Late labels gather in one class. So it may gain them all, but not lose most of its rows.
        may_leave = np.minimum(relabellable.rows, np.maximum(kept / 2, relabellable.part_of(kept)))
        if relabellable.share == 1:
            may_leave = kept
        lost, most_lost = self.removed + self.left, np.maximum(usual, removable.part_of(had))
        excess_lost = lost - np.minimum(self.left, may_leave) - most_lost
        excess_left = self.left - np.maximum(usual, may_leave)
        excess_joined = self.joined - np.maximum(usual, relabellable.rows)
        for moved, excess, what, keyword in (
            (lost, excess_left, "are gone or have another label", "allow_relabelled"),
            (lost, excess_lost, "are gone or have another label", "allow_removed"),
            (self.joined, excess_joined, "were relabelled into it", "allow_relabelled"),
        ):
            beyond = np.where(moved > _FEW_ROWS, excess, 0)
            if beyond[at := int(beyond.argmax())] > 1e-9:
                yield InputError(
                    f"{self.title(at)} had {counted(had[at], 'row')} in the baseline, and "
                    f"{amount(moved[at])} {what}. With so many, a fall there could go unseen. "
                    f"Check the ids and the labels; if they are right, raise {keyword}=. {RENEW}"
                )


class Overlap(ValueRecord):
    """How the baseline's rows and the candidate's differ."""

    shared: int
    added: int = 0
    removed: int = 0
    a_removed_id: str = ""
    baseline_rows: int = 0
    relabelled: int = 0
    doubts: Sequence[InputError] = ()
    """The task's own reasons to think that these are not the same rows."""
    strata: Sequence[Strata] = ()

    @property
    def is_telling(self) -> bool:
        """Whether the shared rows can speak for the others, however the test set has moved."""
        removable = min(self.removed, (1 - _LEAST_COVERED) * self.baseline_rows)
        relabellable = min(self.relabelled, (1 - _LEAST_COVERED) * self.shared)
        return not any(self.objections(removable, relabellable))

    def changes(self) -> str:
        """As "400 rows added, 8 rows relabelled"."""
        counts = {"added": self.added, "removed": self.removed, "relabelled": self.relabelled}
        return ", ".join(f"{counted(rows, 'row')} {how}" for how, rows in counts.items() if rows)

    def objections(self, removable: float, relabellable: float) -> Iterator[InputError]:
        """Why a comparison on the shared rows could hide a regression."""
        if self.removed > removable:
            allowed = f", where {amount(removable // 1)} may be" if removable else ""
            yield InputError(
                f"{counted(self.removed, 'row')} of the baseline, such as id "
                f"{quoted(self.a_removed_id)}, cannot be found in the candidate{allowed}. Dropping "
                "hard rows would hide a regression: restore them, or accept a few with "
                f"allow_removed=. {RENEW}"
            )
        rows = self.shared + self.added
        if self.shared < _LEAST_COVERED * rows:
            yield InputError(
                f"The baseline covers {self.shared:,} of the {rows:,} rows, under half, so a "
                f"comparison would say little. {RENEW}"
            )
        usual = MOST_RELABELLED * self.shared
        if self.relabelled > max(usual, relabellable):
            allowed = f"the {amount(relabellable // 1)} allowed"
            limit = allowed if relabellable > usual else "a tenth"
            yield InputError(
                f"{self.relabelled:,} of {self.shared:,} labels differ from the baseline's, over "
                f"{limit}, so these may not be the same rows. Check the ids; if the labels came "
                f"late or were corrected, raise allow_relabelled=. {RENEW}"
            )
        for strata in self.strata:
            yield from strata.objections(
                Allowed(removable, self.baseline_rows), Allowed(relabellable, self.shared)
            )
        yield from self.doubts

    def refuse_if_empty(self) -> None:
        if not self.shared:
            raise next(self.objections(removable=0, relabellable=0))


class Pair(Record):
    """Both sides have today's labels, weights, groups and columns."""

    old: Dataset
    new: Dataset
    candidate: Dataset
    """With the rows that were added since the baseline, which `new` leaves out."""
    overlap: Overlap
    with_old_labels: Callable[[], tuple[Dataset, Dataset]] | None = None
    """Makes `old` and `new` again, with the labels that the baseline was made with."""

    def under_old_labels(self) -> Self:
        if not self.overlap.relabelled or self.with_old_labels is None:
            return self
        old, new = self.old.cached("with old labels", self.with_old_labels)
        return replace(self, old=old, new=new, candidate=new, with_old_labels=None)

    def sides(self, by: By, statistic: Statistic) -> Mapping[SliceKey, Sides]:
        """Each slice's two sides, ready for a statistic to read."""
        return self.old.cached(("sides", by), lambda: row_sides(self.old, self.new, by))


class RowPair(Pair):
    old: Rows
    new: Rows
    aligned: bool = True

    def sides(self, by: By, statistic: Statistic) -> Mapping[SliceKey, Sides]:
        if self.aligned:
            return super().sides(by, statistic)
        if by:
            raise InputError(
                "by= needs the rows of both sides, and a confusion matrix has none. Compare with "
                "the baseline's rows, or remove by=."
            )
        return {(): Sides(self.old, self.new, False, self.new.group_counts(()).get(()))}


def row_sides(old: Dataset, new: Dataset, by: By) -> dict[SliceKey, Sides]:
    before, after, groups = old.split(by), new.split(by), new.group_counts(by)
    return {key: Sides(before[key], after[key], True, groups.get(key)) for key in after}


class Match(Record):
    """Which of the baseline's rows each of the candidate's is, in memory."""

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
        source = np.full(size + 1, -1, np.int32)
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
