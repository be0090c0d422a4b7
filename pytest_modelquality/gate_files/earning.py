"""The limit that today's rows earn a gate: noise passes it, and a real drop does not."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property, partial
from typing import Literal

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..core.metric import Metric
from ..core.statistic import Statistic
from ..evaluation.against_baseline import pair_of
from ..gates.findings import Finding
from ..gates.gate import Gate
from ..gates.limits import limit_findings, passes_without_skill
from ..gates.rules import DETAIL_TOLERANCE
from ..tasks.subject import Subject

CONFIDENCE = 0.99  # A file has many gates, and noise gets a try at each.
ROW_COUNT = "support"
LEAST_ROWS = 0.9
_TOLERANCES = 2  # The comparison is the sharp check. A limit only stops erosion.

Side = Literal["min", "max"]


class Earning(Record):
    """A gate on the rows of one run."""

    gate: Gate
    subject: Subject

    @cached_property
    def statistics(self) -> Sequence[Statistic]:
        return self.subject.task.statistics(self.gate.query, self.subject.data)

    @property
    def metric(self) -> Metric:
        """As the task suits it to the data: the mean of a latency is better when it is lower."""
        return self.statistics[0].metric

    @property
    def sides(self) -> list[Side]:
        """The limits that keep a model from getting worse: both, if neither way is better."""
        is_higher = self.gate.slicing.checked(self.metric).higher_is_better
        return ["min", "max"] if is_higher is None else ["min" if is_higher else "max"]

    def constants_as_good(self) -> Sequence[str]:
        """The constant models that are within the bound of the gate's value, each as a phrase."""
        gate, (task, data, _), (side,) = self.gate, self.subject, self.sides
        try:
            (end,) = self._ends(side, CONFIDENCE)
        except InputError:  # It has no bound.
            end = self.statistics[0].read(data).value
        bar = replace(gate, **{side: end})
        passes = partial(passes_without_skill, bar, self.statistics, gate.slicing.parts(data))
        return task.no_skill(data, self.statistics, passes).models

    def limit(self, side: Side) -> Decimal:
        """The bound of the gate's worst check, or twice its tolerance away if that is further.

        Raises InputError if it has no bound.
        """
        metric, reducer, values = self.metric, self.gate.slicing.reducer, self._ends(side, None)
        if metric.name == ROW_COUNT and not reducer:
            return Decimal(math.ceil(LEAST_ROWS * values.min()))
        if reducer and not reducer.has_bound:
            raise InputError(f"a {reducer.name} over slices has no confidence bound")
        # Many rows narrow a bound without end, and do not make two trainings any more alike.
        least = [_TOLERANCES * self._tolerance(one) for one in self._findings(side, None)]
        room = np.maximum(abs(self._ends(side, CONFIDENCE) - values), least)
        # A gate with `confidence` holds its own bound against the limit, and that needs the room.
        held = self._ends(side, self.gate.confidence)
        low, high = self.gate.slicing.checked(metric).range
        limit = max(min(held - room), low) if side == "min" else min(max(held + room), high)
        if not math.isfinite(limit):
            raise InputError(f"these rows give {metric.name} no finite bound")
        outwards = ROUND_FLOOR if side == "min" else ROUND_CEILING
        # The last digits of a float must not cost a whole step.
        return Decimal(f"{limit:.14g}").quantize(Decimal(10) ** -_decimals(limit, metric), outwards)

    def _tolerance(self, finding: Finding) -> float:
        """The drop that a comparison would let pass."""
        check = finding.check
        if check.key.reducer == "ratio":
            return DETAIL_TOLERANCE
        rule = self.subject.task.rule(finding.statistic, pair_of(self.subject, self.subject))
        rule = rule.in_a_slice if check.is_in_a_slice else rule
        return rule.tolerance_from(check.value or 0, finding.part)

    def _ends(self, side: Side, confidence: float | None) -> Array:
        """What each check holds against a limit on one side."""
        ends = []
        for check in (one.check for one in self._findings(side, confidence)):
            if check.value is None:
                raise InputError(f"{check.title} is undefined")
            end = check.low if side == "min" else check.high
            ends.append(check.value if end is None else end)
        return np.array(ends, float)

    def _findings(self, side: Side, confidence: float | None) -> list[Finding]:
        asked = replace(self.gate, confidence=confidence, **{"min": None, "max": None, side: 0.0})
        findings = limit_findings(asked, self.statistics, asked.slicing.parts(self.subject.data))
        return [one for one in findings if one.check.verdict != "skipped"]


def earned_limit(runs: Sequence[Earning], side: Side) -> Decimal:
    """The loosest that any of some runs earns."""
    limits = [run.limit(side) for run in runs]
    return min(limits) if side == "min" else max(limits)


def _decimals(limit: float, metric: Metric) -> int:
    """Three, or fewer for a large number; and one more than tells it from the ends of its range."""
    usual = 3 - math.floor(math.log10(max(abs(limit), 1)))
    room = min(abs(limit - end) for end in (0, *metric.range))
    return max(usual, 1 - math.floor(math.log10(room)) if room else 0, 0)
