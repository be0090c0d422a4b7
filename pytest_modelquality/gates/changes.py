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
from ..inference.paired import ONE_SIDED_Z, Power, can_test, standard_error
from .findings import Finding, Slice
from .rules import Allowance, Rule, exceeds

_MARGIN = 0.5
"""In standard errors. Many reseeds land just over a tolerance, and ruined models far beyond it."""
_HUGE_Z = 1000
"""Beyond it the standard error may be only rounding, as when every row moved alike."""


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
    def over_runs(cls, *changes: "Change") -> "Change":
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
    def worsening(self) -> float:
        """The drop; or for a bias, which is best at 0, how much further from 0 it may be."""
        if not self.statistic.metric.is_best_at_zero:
            return self.drop
        if self.runs:
            return fmean(run.worsening for run in self.runs)
        low, high = self.old.ends
        return max(map(abs, self.new.ends)) - max(low, -high, 0)

    @property
    def old_rows(self) -> Tallies | None:
        return self.sides.old if self.sides else None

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
        facts["harm"] = HARMS[self.higher_is_better]
        part = self.sides.new if self.sides else None
        return Finding.of(self.statistic, self.where, verdict, self.new.value, part, **facts)

    def within(self, max_drop: Allowance, confidence: float | None) -> Finding:
        allowed, drop = max_drop.of_value(self.old.value), self.drop
        facts: dict[str, Any] = {"drop": drop, "max_drop": allowed}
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
        rule, change = self.rule, self.change
        drop, tolerance = change.worsening, self._tolerance(change.old.value)
        verdict, note = self._judge(drop, change.old.value, tolerance)
        facts: dict[str, Any] = {"drop": drop, "tolerance": tolerance}
        back = change.new.value
        if drop < 0 and self._judge(-drop, back, self._tolerance(back))[0] == "failed":
            facts["improved"], note = True, "an improvement: the way back would have failed"
        if power := self._power(tolerance):
            most = math.inf if rule.tolerance.is_relative else power.step
            facts["detectable"] = min(power.smallest_drop, most)
        is_untested = not self._can_test if is_known_smooth else self._error is None
        finding = change.finding(verdict, note=note, is_untested=is_untested, **facts)
        return replace(finding, power=power)

    def _judge(self, drop: float, start: float, tolerance: float) -> tuple[Verdict, str]:
        rule = self.rule
        is_over = partial(exceeds, drop, scale=start, unit=rule.statistic.metric.unit)
        if not is_over(tolerance):
            return "passed", ""
        if is_over(most := rule.hard_ceiling.of_value(start)):
            ceiling = roughly(max(most, tolerance))
            return "failed", f"over the ceiling of {ceiling}, whatever chance explains"
        over, critical = f"over the tolerance of {roughly(tolerance)}", self.critical
        if is_over(most := rule.ceiling_from(start, self.change.old_rows)):
            over = f"over the ceiling of {roughly(max(most, tolerance))}"
            critical = min(critical, ONE_SIDED_Z)
        if self._error is None:
            return "failed", f"{over}, and no paired test can excuse it"
        z = drop / self._error if self._error else math.inf
        digits = digits_to_separate(z, critical, 2)
        size = f"> {_HUGE_Z:,}" if z > _HUGE_Z else f"= {z:.{digits}f}"
        test = f"z {size}, limit {critical:.{digits}f}"
        if z > critical and not is_over(tolerance + self._margin * self._error):
            return "inconclusive", f"{over}, but by less than half a standard error"
        if z > critical:
            return "failed", f"{over} and more than chance explains ({test})"
        return "inconclusive", f"{over}, but within chance ({test})"

    def _tolerance(self, start: float) -> float:
        rule, rows = self.rule, self.change.old_rows
        if self.stated:
            return self.stated.of_value(rule.base(start, rows))
        least = self.least.of_value(rule.base(start, rows)) if self.least else 0
        return max(rule.tolerance_from(start, rows), least)

    def _power(self, tolerance: float) -> Power | None:
        rule, sides, start = self.rule, self.change.sides, self.change.old.value
        rows = sides and self.change.statistic.effective_rows(sides.new)
        if not (sides and rows) or self._error is None:
            return None
        step = rule.base(start, sides.old) if rule.tolerance.is_relative else rule.width
        ceiling = max(rule.hard_ceiling.of_value(start), tolerance)
        unit = "group" if sides.groups else "row"
        return Power(rows, self._error, step, self.critical, tolerance, ceiling, self._margin, unit)

    @property
    def _margin(self) -> float:
        return 0 if self.stated else _MARGIN

    @property
    def _can_test(self) -> bool:
        """A small slice keeps its test, unless it is of items: one may be a whole corpus."""
        sides = self.change.sides
        if not sides or not can_test(sides):
            return False
        return sides.new.size >= MIN_GROUPS or bool(self.change.where.key and not self.rule.scale)

    @cached_property
    def _error(self) -> float | None:
        return self.change.error() if self._can_test else None
