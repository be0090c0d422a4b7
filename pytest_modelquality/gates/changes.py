"""A statistic's value against a baseline's: by a plain `max_drop`, or by the paired test."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from statistics import fmean, variance
from typing import Any

from msgspec.structs import replace

from ..base.records import Record
from ..base.results import HARMS, Verdict
from ..base.wording import digits_to_separate, roughly
from ..core.dataset import Sides, Tallies
from ..core.statistic import MIN_GROUPS, Reading, Statistic
from ..inference.bounds import largest_drop
from ..inference.paired import ONE_SIDED_Z, Power, can_test, standard_error, z_score
from .findings import Finding, Slice
from .rules import Allowance, Rule, exceeds
from .slices import Reducer

_MARGIN = 0.5
"""In standard errors. Many reseeds land just over a tolerance, and ruined models far beyond it."""


class Change(Record):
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
        errors = [error for run in self.runs if (error := run.error()) is not None]
        if len(errors) < len(self.runs):
            return None
        # The candidate is one more run, and the runs' mean is itself uncertain.
        of_runs = variance([run.old.value for run in self.runs]) * (1 + 1 / len(errors))
        return float((fmean(error**2 for error in errors) + of_runs) ** 0.5)

    def finding(self, verdict: Verdict, **facts: Any) -> Finding:
        if self.old.defined:
            facts["baseline"] = self.old.value
        if self.defined:
            facts.setdefault("drop", self.drop)
        facts["harm"] = HARMS[self.higher_is_better]
        part = self.sides.new if self.sides else None
        return Finding.of(self.statistic, self.where, verdict, self.new.value, part, **facts)

    def undefined(self, verdict: Verdict) -> Finding:
        of_baseline = f"the baseline's is undefined: {self.old.note}"
        return self.finding(verdict, note=of_baseline if self.new.defined else self.new.note)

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


class PairedTest(Record):
    rule: Rule
    change: Change
    critical: float
    stated: Allowance | None = None
    """The user's tolerance, which is never capped."""
    least: Allowance | None = None
    """One that can only widen the rule's own."""

    def finding(self, is_known_smooth: bool) -> Finding:
        """A standard error may cost more than the values, so it is found only where it matters."""
        change = self.change
        drop = change.worsening
        tolerance = self._tolerance(change.old.value)
        verdict, note = self._judge(drop, change.old.value, tolerance)
        facts: dict[str, Any] = {"drop": drop, "tolerance": tolerance}
        if drop < 0 and self._would_fail_back(-drop):
            facts["improved"], note = True, "an improvement: the way back would have failed"
        if power := self._power(tolerance):
            is_share = not self.rule.tolerance.is_relative
            facts["detectable"] = min(power.smallest_drop, power.step if is_share else math.inf)
        is_untested = not self._can_test if is_known_smooth else self._error is None
        finding = change.finding(verdict, note=note, is_untested=is_untested, **facts)
        return finding._replace(power=power)

    def _would_fail_back(self, drop: float) -> bool:
        start = self.change.new.value
        return self._judge(drop, start, self._tolerance(start))[0] == "failed"

    def _judge(self, drop: float, start: float, tolerance: float) -> tuple[Verdict, str]:
        rule = self.rule
        is_over = partial(exceeds, drop, scale=start, unit=rule.statistic.metric.unit)
        if not is_over(tolerance):
            return "passed", ""
        if rule.hard_ceiling and is_over(most := rule.hard_ceiling.of_value(start)):
            ceiling = roughly(max(most, tolerance))
            return "failed", f"over the ceiling of {ceiling}, whatever chance explains"
        over, critical = f"over the tolerance of {roughly(tolerance)}", self.critical
        if is_over(most := rule.ceiling_from(start, self._rows)):
            over = f"over the ceiling of {roughly(max(most, tolerance))}"
            critical = min(critical, ONE_SIDED_Z)
        if self._error is None:
            return "failed", f"{over}, and no paired test can excuse it"
        z = z_score(drop, self._error)
        digits = digits_to_separate(z, critical, 2)
        test = f"z = {z:.{digits}f}, limit {critical:.{digits}f}"
        if z > critical and not is_over(tolerance + self._margin * self._error):
            return "inconclusive", f"{over}, but by less than half a standard error"
        if z > critical:
            return "failed", f"{over} and more than chance explains ({test})"
        return "inconclusive", f"{over}, but within chance ({test})"

    def _tolerance(self, start: float) -> float:
        if self.stated:
            return self.stated.of_value(self.rule.base(start, self._rows))
        least = self.least.of_value(self.rule.base(start, self._rows)) if self.least else 0
        return max(self.rule.tolerance_from(start, self._rows), least)

    def _power(self, tolerance: float) -> Power | None:
        rule, change = self.rule, self.change
        rows = change.statistic.effective_rows(change.sides.new) if change.sides else None
        if not rows or self._error is None:
            return None
        start = change.old.value
        step = rule.base(start, self._rows) if rule.tolerance.is_relative else rule.width
        most = rule.hard_ceiling.of_value(start) if rule.hard_ceiling else math.inf
        ceiling = max(most, tolerance)
        unit = "group" if change.sides and change.sides.groups else "row"
        return Power(rows, self._error, step, self.critical, tolerance, ceiling, self._margin, unit)

    @property
    def _margin(self) -> float:
        return 0 if self.stated else _MARGIN

    @property
    def _rows(self) -> Tallies | None:
        return self.change.sides.old if self.change.sides else None

    @cached_property
    def _can_test(self) -> bool:
        """A small slice keeps its test, unless it is of items: one may be a whole corpus."""
        sides = self.change.sides
        if not sides or not can_test(sides):
            return False
        return sides.new.size >= MIN_GROUPS or bool(self.change.where.key and not self.rule.scale)

    @cached_property
    def _error(self) -> float | None:
        return self.change.error() if self._can_test else None
