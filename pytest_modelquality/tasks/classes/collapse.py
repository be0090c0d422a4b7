"""Classes too small for the test, which must not be lost all the same."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple, cast

import numpy as np

from ...base.arrays import Array
from ...base.wording import counted, name_list
from ...core.dataset import Sides
from ...gates.findings import Finding
from ...gates.rules import exceeds
from ...inference.paired import ONE_SIDED_Z
from ..task import Setback
from .count_metrics import recall
from .statistic import ClassifierStatistic, Scheme

LEAST_PROTECTED = 3
"""A class of which the baseline gets fewer rows right can be lost by chance alone."""
_FALSE_ALARMS = 0.01
_STAND_OUT = 1.5


class ClassChanges(NamedTuple):
    """Counts of rows, whatever their weights, with one entry for each class."""

    rows: Array
    right: Array
    """In the baseline."""
    broken: Array
    fixed: Array
    churn: Array
    """The variance of broken less fixed, between equal models."""
    was_predicted: Array
    is_predicted: Array

    @classmethod
    def of(cls, scheme: Scheme, sides: Sides) -> "ClassChanges":
        old, new = (scheme.answers(side).unweighted for side in (sides.old, sides.new))
        if paired := scheme.paired(sides):
            broken, fixed = paired.rows_moved("tp", "fn"), paired.rows_moved("fn", "tp")
            churn = paired.churn
        else:  # Only the net change is known.
            broken, fixed = np.maximum(old.tp - new.tp, 0), np.maximum(new.tp - old.tp, 0)
            churn = broken + fixed
        return cls(old.positives, old.tp, broken, fixed, churn, old.flagged > 0, new.flagged > 0)

    def collapsed(self) -> Array:
        """The classes that lost half their right answers, by more than the others move."""
        lost = self.broken - self.fixed
        halved = (2 * lost >= self.right) & (lost > ONE_SIDED_Z * np.sqrt(self.churn))
        return np.asarray(halved & self._stands_out())

    def vanished(self) -> Array:
        return np.asarray(~self.is_predicted & (self.right >= LEAST_PROTECTED))

    def _stands_out(self) -> Array:
        """Whether each class's fall is far out among the moves that are seen both up and down."""
        lost = self.broken - self.fixed
        hits = 2 * self.right - lost  # Both models' right answers.
        variance = hits * (1 - hits / np.maximum(2 * self.rows, 1))
        z = np.divide(lost, np.sqrt(variance), out=np.zeros(len(lost)), where=variance > 0)
        others, classes = np.delete(z, z.argmax()), max(int(np.count_nonzero(self.rows)), 2)
        both_ways = 2 * min((others[others > 0] ** 2).sum(), (others[others < 0] ** 2).sum())
        quantile = -NormalDist().inv_cdf(_FALSE_ALARMS / classes)
        return np.asarray(z > _STAND_OUT * quantile * np.sqrt(both_ways / (classes - 1)))


def with_lost_classes(findings: Sequence[Finding], runs: Sequence[ClassChanges]) -> list[Finding]:
    """Fail the recall of each class that is lost against every run, whatever its test said."""
    # The candidate's classes come first. After them, each run may have some of its own.
    changes, size = runs[0], min(len(run.rows) for run in runs)
    collapsed = np.all([run.collapsed()[:size] for run in runs], axis=0)
    vanished = np.all([run.vanished()[:size] for run in runs], axis=0)

    def judged(finding: Finding) -> Finding:
        check, statistic = finding.check, cast(ClassifierStatistic, finding.statistic)
        cls = statistic.cls
        if statistic.metric is not recall or check.key.slice or cls is None:
            return finding
        # Rows that weigh next to nothing can halve the count and leave the recall as it was.
        if collapsed[cls] and not exceeds(2 * (check.value or 0), check.baseline or 0):
            what = "lost half its recall or more"
        elif vanished[cls]:
            what = "is never predicted any more"
        else:
            return finding
        broken = counted(changes.broken[cls], statistic.scheme.counted_in)
        rows = f"{broken} broken, {changes.fixed[cls]:,.0f} fixed"
        if not check.failed:
            finding = finding.amended(verdict="failed", max_drop=None, margin=None)
        return finding.amended(note=f"the {statistic.noun} {what} ({rows})")

    return list(map(judged, findings)) if (collapsed | vanished).any() else list(findings)


def class_notes(names: Sequence[str], changes: ClassChanges, is_protected: bool) -> Iterator[str]:
    """`is_protected` if `with_lost_classes` was applied."""

    def among(classes: Array) -> str:
        return name_list([names[cls] for cls in np.flatnonzero(classes).tolist()])

    has_rows = changes.rows > 0
    if (gone := changes.was_predicted & ~changes.is_predicted & has_rows).any():
        yield Setback(f"no longer predicted for any row: {among(gone)}")
    if is_protected and (small := (changes.right < LEAST_PROTECTED) & has_rows).any():
        yield (
            f"too small to protect (the baseline gets fewer than {LEAST_PROTECTED} rows right): "
            f"{among(small)}"
        )
