"""A statistic's value against a baseline's, and the plain rule of `max_drop`."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, variance
from typing import Any

from ..base.records import record
from ..base.results import Verdict
from ..core.dataset import Sides
from ..core.statistic import Reading, Statistic
from ..inference.bounds import largest_drop
from ..inference.paired import standard_error
from .allowance import Allowance, exceeds
from .findings import Finding, Slice
from .reducers import Reducer


@record
class Change:
    """One statistic on both sides."""

    statistic: Statistic
    where: Slice
    old: Reading
    new: Reading
    higher_is_better: bool | None
    sides: Sides | None = None
    runs: Sequence["Change"] = ()
    """The change from each of the baseline's runs, if this is their mean."""

    @classmethod
    def of(cls, statistic: Statistic, where: Slice, sides: Sides) -> "Change":
        settled, old, new = statistic.read_both(sides)
        return cls(settled, where, old, new, statistic.metric.higher_is_better, sides)

    @classmethod
    def over_slices(
        cls, statistic: Statistic, changes: Sequence["Change"], reducer: Reducer, where: Slice
    ) -> "Change":
        metric = statistic.metric
        old = reducer.reduce(metric, {change.where: change.old for change in changes})
        new = reducer.reduce(metric, {change.where: change.new for change in changes})
        return cls(statistic, where, old, new, reducer.higher_is_better(metric))

    @classmethod
    def over_runs(cls, changes: Sequence["Change"]) -> "Change":
        """A run whose own value is undefined has nothing to be worse than."""
        if len(runs := [one for one in changes if one.old.defined] or changes[:1]) == 1:
            return runs[0]
        old, new = _mean([run.old for run in runs]), _mean([run.new for run in runs])
        return replace(runs[0], old=old, new=new, runs=runs)

    @property
    def defined(self) -> bool:
        return self.old.defined and self.new.defined

    @property
    def drop(self) -> float:
        """The fall in quality; the largest possible, if scores were bucketed."""
        (old_low, old_high), (new_low, new_high) = self.old.ends, self.new.ends
        fall, rise = old_high - new_low, new_high - old_low
        if self.higher_is_better is None:
            return max(fall, rise)
        return fall if self.higher_is_better else rise

    @property
    def growth(self) -> float:
        """How much further from 0 the value is; the most possible, if scores were bucketed."""
        if self.runs:
            return fmean(run.growth for run in self.runs)
        low, high = self.old.ends
        return max(map(abs, self.new.ends)) - max(low, -high, 0)

    @property
    def worsening(self) -> float:
        """The drop; or for a bias, which is best at 0, its growth."""
        return self.growth if self.statistic.metric.is_best_at_zero else self.drop

    def error(self) -> float | None:
        """The standard error of the drop, from the rows and from the runs; None if it has none."""
        if not self.runs:
            return standard_error(self.statistic, self.sides) if self.sides else None
        if len(errors := [e for run in self.runs if (e := run.error()) is not None]) < len(
            self.runs
        ):
            return None
        # The candidate is one more run, and the runs' mean is itself uncertain.
        of_runs = variance([run.old.value for run in self.runs]) * (1 + 1 / len(errors))
        return float((fmean(error**2 for error in errors) + of_runs) ** 0.5)

    def finding(self, verdict: Verdict, **facts: Any) -> Finding:
        if self.old.defined:
            facts["baseline"] = self.old.value
        if self.defined:
            facts.setdefault("drop", self.drop)
        facts["harm"] = {True: "drop", False: "rise", None: "shift"}[self.higher_is_better]
        part = self.sides.new if self.sides else None
        return Finding.of(self.statistic, self.where, verdict, self.new.value, part, **facts)

    def undefined(self, verdict: Verdict) -> Finding:
        note = (
            f"the baseline's is undefined: {self.old.note}" if self.new.defined else self.new.note
        )
        return self.finding(verdict, note=note)

    def within(self, max_drop: Allowance, confidence: float | None) -> Finding:
        allowed, drop = max_drop.of_value(self.old.value), self.drop
        facts: dict[str, Any] = {"max_drop": allowed}
        if confidence and self.sides:
            runs = ((run.statistic, run.sides or self.sides) for run in self.runs or [self])
            drop = max(drop, fmean(largest_drop(*run, confidence) for run in runs))
            facts |= {"confidence": confidence, "high": drop}
        if exceeds(drop, allowed, self.old.value, self.statistic.metric.unit):
            return self.finding("failed", margin=allowed - drop, **facts)
        return self.finding("passed", margin=max(allowed - drop, 0.0), **facts)


def _mean(readings: Sequence[Reading]) -> Reading:
    if undefined := [reading for reading in readings if not reading.defined]:
        return undefined[0]
    if len(set(readings)) == 1:
        return readings[0]
    is_exact = all(reading.best is None for reading in readings)
    best = fmean(one.value if one.best is None else one.best for one in readings)
    return Reading(fmean(one.value for one in readings), "", None if is_exact else best)
