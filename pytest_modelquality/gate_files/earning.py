"""The limit that today's rows earn a gate: noise passes it, and a real drop does not."""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import partial
from typing import Literal

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.results import Check
from ..core.metric import Metric
from ..evaluation.against_baseline import pair_of
from ..gates.comparison import comparison_findings
from ..gates.findings import Finding
from ..gates.gate import Gate
from ..gates.limits import limit_findings, passes_without_skill
from ..tasks.subject import Subject

CONFIDENCE = 0.99  # A file has many gates, and noise gets a try at each.
ROW_COUNT = "support"
LEAST_ROWS = 0.9
_TOLERANCES = 2  # The comparison is the sharp check. A limit only stops erosion.

Side = Literal["min", "max"]


def metric_of(gate: Gate, subject: Subject) -> Metric:
    """As the task suits it to the data: the mean of a latency is better when it is lower."""
    return subject.task.statistics(gate.query, subject.data)[0].metric


def guarding_sides(gate: Gate, subject: Subject) -> list[Side]:
    """The limits that keep a model from getting worse: both, if neither way is better."""
    higher_is_better = gate.slicing.checked(metric_of(gate, subject)).higher_is_better
    return ["min", "max"] if higher_is_better is None else ["min" if higher_is_better else "max"]


def constants_as_good(gate: Gate, subject: Subject) -> Sequence[str]:
    """The constant models that are within the bound of the gate's value, each as a phrase."""
    (task, data, _), (side,) = subject, guarding_sides(gate, subject)
    statistics = task.statistics(gate.query, data)
    try:
        (end,) = _ends(gate, side, CONFIDENCE, subject)
    except InputError:  # It has no bound.
        end = statistics[0].read(data).value
    bar = replace(gate, min=end) if side == "min" else replace(gate, max=end)
    passes = partial(passes_without_skill, bar, statistics, gate.slicing.parts(data))
    return task.no_skill(data, statistics, passes).models


def earned_limit(gate: Gate, side: Side, *runs: Subject) -> Decimal:
    """The loosest that any of some runs earns."""
    limits = [_limit_of_a_run(gate, side, run) for run in runs]
    return min(limits) if side == "min" else max(limits)


def _limit_of_a_run(gate: Gate, side: Side, subject: Subject) -> Decimal:
    """The bound of the gate's worst check, or twice its tolerance away if that is further.

    Raises InputError if it has no bound.
    """
    metric, reducer = metric_of(gate, subject), gate.slicing.reducer
    if metric.name == ROW_COUNT and not reducer:
        return Decimal(math.ceil(LEAST_ROWS * min(_ends(gate, side, None, subject))))
    if reducer and not reducer.has_bound:
        raise InputError(f"a {reducer.name} over slices has no confidence bound")
    limits = _ends(gate, side, CONFIDENCE, subject)
    if gate.confidence:
        # Such a gate holds its own bound against the limit, and that needs the same room.
        held, values = (_ends(gate, side, level, subject) for level in (gate.confidence, None))
        limits = [sum(ends) - value for *ends, value in zip(limits, held, values, strict=True)]
    limits += _beyond_the_tolerance(gate, side, subject)
    low, high = gate.slicing.checked(metric).range
    limit = max(min(limits), low) if side == "min" else min(max(limits), high)
    if not math.isfinite(limit):
        raise InputError(f"these rows give {metric.name} no finite bound")
    step = Decimal(10) ** -_decimals(limit, metric)
    # The last digits of a float must not cost a whole step.
    return Decimal(f"{limit:.14g}").quantize(step, ROUND_FLOOR if side == "min" else ROUND_CEILING)


def _ends(gate: Gate, side: Side, confidence: float | None, subject: Subject) -> list[float]:
    """What each check holds against a limit on one side."""
    return [_end(one.check, side) for one in _findings(gate, side, confidence, subject)]


def _beyond_the_tolerance(gate: Gate, side: Side, subject: Subject) -> Iterator[float]:
    """Many rows narrow a bound without end, and do not make two trainings any more alike."""
    task, pair = subject.task, pair_of(subject, subject)
    rules = [task.rule(one, pair) for one in task.statistics(gate.query, pair.new)]
    compared = comparison_findings(Gate(gate.query, gate.slicing), [(rules, pair)])
    tolerances = {one.check.key: one.check.tolerance for one in compared}
    for check in (one.check for one in _findings(gate, side, gate.confidence, subject)):
        room = _TOLERANCES * (tolerances.get(check.key) or 0)
        yield _end(check, side) + (-room if side == "min" else room)


def _findings(gate: Gate, side: Side, confidence: float | None, subject: Subject) -> list[Finding]:
    task, data, _ = subject
    low, high = (0.0, None) if side == "min" else (None, 0.0)
    asked = replace(gate, min=low, max=high, confidence=confidence)
    findings = limit_findings(asked, task.statistics(gate.query, data), gate.slicing.parts(data))
    return [one for one in findings if one.check.verdict != "skipped"]


def _end(check: Check, side: Side) -> float:
    if check.value is None:
        raise InputError(f"{check.title} is undefined")
    end = check.low if side == "min" else check.high
    return float(check.value if end is None else end)


def _decimals(limit: float, metric: Metric) -> int:
    """Three, or fewer for a large number; and one more than tells it from the ends of its range."""
    usual = 3 - math.floor(math.log10(max(abs(limit), 1)))
    room = min(abs(limit - end) for end in (0, *metric.range))
    return max(usual, 1 - math.floor(math.log10(room)) if room else 0, 0)
