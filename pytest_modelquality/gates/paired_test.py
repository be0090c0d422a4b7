"""Whether one drop is real and matters, or is simply too large."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ..base.results import Verdict
from ..base.wording import digits_to_separate, roughly
from ..core.dataset import Tallies
from ..core.estimate import MIN_GROUPS
from ..inference.paired import ONE_SIDED_Z, Power, can_test, z_score
from .allowance import Allowance, exceeds
from .changes import Change
from .findings import Finding
from .rules import Rule


@dataclass(eq=False)
class PairedTest:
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
            return "failed", f"beyond {roughly(max(most, tolerance))}, whatever chance explains"
        over, critical = f"over the tolerance of {roughly(tolerance)}", self.critical
        if is_over(most := rule.ceiling_from(start, self._rows)):
            over, critical = f"over {roughly(max(most, tolerance))}", min(critical, ONE_SIDED_Z)
        if self._error is None:
            return "failed", f"{over}, and no paired test can excuse it"
        z = z_score(drop, self._error)
        digits = digits_to_separate(z, critical, 2)
        test = f"z = {z:.{digits}f}, limit {critical:.{digits}f}"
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
        return Power(rows, self._error, step, self.critical, tolerance, max(most, tolerance))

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
