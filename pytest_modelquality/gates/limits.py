"""Values against `min` and `max`."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..base.arguments import open_share
from ..base.errors import InputError
from ..base.wording import number
from ..core.dataset import Tallies
from ..core.statistic import Reading, Statistic
from ..inference.bounds import bound
from .findings import Finding, Slice
from .gate import Gate
from .rules import SLACK
from .slices import Parts, Reducer, Slicing, read_at_once

Ends = tuple[float, float]

MOST_OF_A_SHARE = 2
"""An error rate may pass 100%. Far beyond that a ratio has a unit, as tokens a second do."""
_CHANCE_LEVEL = 0.95
_DUST = 1e-15  # What rounding leaves of a true 0, where a relative slack is none.


def limit_findings(gate: Gate, statistics: Sequence[Statistic], parts: Parts) -> Iterator[Finding]:
    for statistic in statistics[:1]:
        gate.check_unit(statistic.metric)
    for finding in _findings(gate, statistics, parts):
        yield _with_chance(finding, gate, parts) if finding.check.key.reducer else finding


def refuse_a_bare_percentage(gate: Gate, statistic: Statistic, whole: Tallies) -> None:
    """Only the rows show that a ratio is a share, for which max=5 would pass any model.

    All of them are asked together, since a small slice of any model may be over 1.
    """
    metric, limit = gate.slicing.checked(statistic.metric), gate.max or 0
    is_open = metric.is_open_share and math.isinf(metric.range[1])
    is_far = is_open and not gate.is_in_percent and limit > MOST_OF_A_SHARE
    if is_far and not statistic.read(whole).value >= 1:
        open_share(limit, "max")


def passes_without_skill(
    gate: Gate, statistics: Sequence[Statistic], parts: Parts, model: Callable[[Tallies], Tallies]
) -> bool:
    """Whether the gate would pass an imagined model on the same rows."""
    imagined = {where: model(part) for where, part in parts.items()}
    try:
        return not any(f.check.failed for f in _findings(gate, statistics, imagined))
    except InputError:
        return False


def clears(margin: float, limit: float, unit: float = 1) -> bool:
    return margin >= -max(SLACK * abs(limit), _DUST * unit)


def _findings(gate: Gate, statistics: Sequence[Statistic], parts: Parts) -> Iterator[Finding]:
    slicing = gate.slicing
    ready = {} if slicing.reducer else read_at_once(statistics, parts)
    for at, (where, part) in enumerate(parts.items()):
        for statistic in statistics:
            if skipped := slicing.too_small(statistic, where, part):
                yield skipped
            elif not slicing.reducer:
                reading = ready[statistic][at] if statistic in ready else statistic.read(part)
                ends = _bounds(gate, statistic, part, reading)
                yield _judge(gate, statistic, where, reading, ends, part)
    if reducer := slicing.reducer:
        for statistic in statistics:
            reading = reducer.reduce(statistic.metric, slicing.readings(statistic, parts))
            ends = None
            if gate.confidence and reading.defined:
                ends = _reduced_bounds(slicing, reducer, statistic, parts, gate.confidence)
            yield _judge(gate, statistic, slicing.reduced, reading, ends, None)


def _bounds(gate: Gate, statistic: Statistic, part: Tallies, reading: Reading) -> Ends | None:
    """Only the side that has a limit is bounded."""
    if not (gate.confidence and reading.defined):
        return None
    low, high = reading.ends
    return (
        low if gate.min is None else bound(statistic, part, gate.confidence, -1),
        high if gate.max is None else bound(statistic, part, gate.confidence, 1),
    )


def _reduced_bounds(
    slicing: Slicing, reducer: Reducer, statistic: Statistic, parts: Parts, confidence: float
) -> Ends:
    """Every slice is bounded on both sides, and those bounds share the chance of being wrong."""
    kept = [part for where, part in parts.items() if not slicing.too_small(statistic, where, part)]
    level = 1 - (1 - confidence) / (2 * len(kept))
    lows, highs = ([bound(statistic, part, level, sign) for part in kept] for sign in (-1, 1))
    low, high = reducer.ends(np.array(lows), np.array(highs))
    return float(low), float(high)


def _with_chance(finding: Finding, gate: Gate, parts: Parts) -> Finding:
    """Slices of a fair model differ too. Say so, if that is all a failure may be."""
    check, reducer = finding.check, gate.slicing.reducer
    is_plain_failure = check.failed and check.value is not None and not gate.confidence
    if not (is_plain_failure and reducer and reducer.has_bound):
        return finding
    try:
        low, high = _reduced_bounds(gate.slicing, reducer, finding.statistic, parts, _CHANCE_LEVEL)
    except InputError:  # The metric has no bound.
        return finding
    if (gate.min is not None and high < gate.min) or (gate.max is not None and low > gate.max):
        return finding
    chance = (
        f"chance alone could explain it: at {_CHANCE_LEVEL:.0%} confidence the true {reducer.name} "
        f"is between {number(low)} and {number(high)}. Add rows, or skip small slices"
    )
    return finding.amended(note=f"{check.note}; {chance}")


def _judge(
    gate: Gate,
    statistic: Statistic,
    where: Slice,
    reading: Reading,
    bounds: Ends | None,
    part: Tallies | None,
) -> Finding:
    facts = {"min": gate.min, "max": gate.max, "confidence": gate.confidence, "note": reading.note}
    if not reading.defined:
        return Finding.of(statistic, where, "failed", reading.value, part, **facts)
    low, high = bounds or reading.ends
    if bounds or reading.best is not None:
        facts |= {"low": low, "high": high}
    above = math.inf if gate.min is None else low - gate.min
    below = math.inf if gate.max is None else gate.max - high
    margin, unit = min(above, below), statistic.metric.unit
    if clears(above, gate.min or 0, unit) and clears(below, gate.max or 0, unit):
        facts["margin"] = max(margin, 0.0)
        return Finding.of(statistic, where, "passed", reading.value, part, **facts)
    return Finding.of(statistic, where, "failed", reading.value, part, margin=margin, **facts)
