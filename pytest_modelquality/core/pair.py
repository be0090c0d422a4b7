"""A baseline and a candidate on the rows that both have, and whether those are enough."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Self

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import record, value_record
from ..base.results import SliceKey
from ..base.wording import amount, counted, quoted
from .dataset import Dataset, Sides
from .slicing import By
from .statistic import Statistic

RENEW = "If that is intended, renew the baseline (for a stored one, with --modelquality-update)."
MOST_RELABELLED = 0.1
_LEAST_COVERED = 0.5
_FEW_ROWS = 2


@record
class Strata:
    """How the rows of each class have changed. One that changed much is not the baseline's."""

    title: Callable[[int], str]
    had: Array
    """Each one's rows in the baseline."""
    removed: Array
    left: Array
    """Those that have another label today."""
    joined: Array
    most_moved: float = MOST_RELABELLED

    def objections(self, removable: float) -> Iterator[InputError]:
        """`removable` is the share of all rows that may be gone."""
        had, most = self.had, self.most_moved * self.had
        # If that share were taken at random, a small class could lose far more of its own.
        chance = 3 * np.sqrt(had * removable * (1 - removable))
        most_lost = np.minimum(removable * had + np.maximum(MOST_RELABELLED * had, chance), had - 1)
        lost = self.removed + self.left
        excesses = {
            "are gone or have another label": (
                lost,
                np.maximum(lost - np.maximum(most, most_lost), self.left - most),
            ),
            "were relabelled into it": (self.joined, self.joined - most),
        }
        for what, (moved, excess) in excesses.items():
            beyond = np.where(moved > _FEW_ROWS, excess, 0)
            if beyond[at := int(beyond.argmax())] > 1e-9:
                yield InputError(
                    f"{self.title(at)} had {counted(had[at], 'row')} in the baseline, and "
                    f"{amount(moved[at])} {what}. With so many, a fall there could go unseen. "
                    "Check the ids and the labels; if the rows were removed on purpose, raise "
                    f"allow_removed=. {RENEW}"
                )


@value_record
class Overlap:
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

    def objections(self, removable: float) -> Iterator[InputError]:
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
        if self.relabelled > MOST_RELABELLED * self.shared:
            yield InputError(
                f"{self.relabelled:,} of {self.shared:,} labels differ from the baseline's, over a "
                f"tenth, so these are not the same rows. Check the ids. {RENEW}"
            )
        for strata in self.strata:
            yield from strata.objections(min(removable / max(self.baseline_rows, 1), 1))
        yield from self.doubts

    def refuse_if_empty(self) -> None:
        if not self.shared:
            raise next(self.objections(removable=0))


@record
class Pair(ABC):
    """Both sides have today's labels, weights, groups and columns."""

    old: Dataset
    new: Dataset
    candidate: Dataset
    """With the rows that were added since the baseline, which `new` leaves out."""
    overlap: Overlap
    with_old_labels: Callable[[], tuple[Dataset, Dataset]] | None = field(
        default=None, kw_only=True
    )
    """Makes `old` and `new` again, with the labels that the baseline was made with."""

    def under_old_labels(self) -> Self:
        if not self.overlap.relabelled or self.with_old_labels is None:
            return self
        old, new = self.old.cached("with old labels", self.with_old_labels)
        return replace(self, old=old, new=new, candidate=new, with_old_labels=None)

    @abstractmethod
    def sides(self, by: By, statistic: Statistic) -> Mapping[SliceKey, Sides]:
        """Each slice's two sides, ready for a statistic to read."""
