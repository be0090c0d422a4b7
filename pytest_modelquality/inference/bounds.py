"""One-sided confidence bounds.

Add the one row that would hurt most, then fit a Beta distribution to the value and its variance.
For a proportion this is exactly Clopper-Pearson; beyond that it rests on simulation.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..core.dataset import Sides, Tallies
from ..core.estimate import Estimate, NoInfluence
from ..core.statistic import BucketEnd, Statistic


def bound(statistic: Statistic, data: Tallies, confidence: float, sign: int) -> float:
    """The lower (-1) or upper (1) bound of a statistic that is defined on the data."""
    statistic = statistic.over(data)
    if (ready := statistic.ready_bound(data, confidence, sign)) is not None:
        return ready
    end: BucketEnd = "best" if sign == statistic.metric.direction else "worst"
    with _refusing(statistic):
        seen = statistic.estimate(data, end)
        low, high = scale = _finite_scale(seen)
        if low == high:
            return low
        stressed = map(seen.plus, seen.extreme_rows(sign, statistic.heaviest_units(data)))
        edges = [beta_edge(one.value, one.variance(), scale, confidence, sign) for one in stressed]
        return float(min(*edges, seen.value) if sign < 0 else max(*edges, seen.value))


def beta_edge(
    value: Any, variance: Any, scale: tuple[float, float], confidence: float, sign: int
) -> Any:
    """The bound, from the value and the variance with the worst row added. Takes arrays too."""
    low, high = scale
    start, span = (low, high - low) if sign < 0 else (high, low - high)
    return start + span * _beta_quantile((value - start) / span, variance / span**2, 1 - confidence)


def largest_drop(statistic: Statistic, sides: Sides, confidence: float) -> float:
    """An upper bound on how far quality fell, for a statistic that is defined on both sides."""
    if not sides.aligned:
        raise InputError(
            f"confidence= on a drop in {statistic.label} needs both models' output row by row, "
            "which a confusion matrix or bucketed scores do not hold. Use max_drop= alone."
        )
    if (ready := statistic.ready_drop_bound(sides, confidence)) is not None:
        return ready
    with _refusing(statistic):
        old, new = statistic.paired_estimates(sides)
        low, high = _finite_scale(new)
        span = 2 * (high - low) * statistic.metric.direction
        if not span:
            return 0.0
        shares = [0.5 + (new.value - old.value) / span]
        heaviest = statistic.heaviest_units(sides.new)
        for row in new.extreme_rows(-statistic.metric.direction, heaviest):
            right, wrong = old.plus(old.corrected(row)), new.plus(row)
            variance = wrong.mass.variance((wrong.slopes() - right.slopes()) / span)
            share = 0.5 + (wrong.value - right.value) / span
            shares.append(float(_beta_quantile(share, variance, 1 - confidence)))
        return abs(span) * (0.5 - min(shares))


def _beta_quantile(mean: Any, variance: Any, level: float) -> Any:
    from scipy.special import betaincinv

    size = np.divide(mean * (1 - mean), variance)
    quantile = np.nan_to_num(betaincinv(mean * size, (1 - mean) * size, level))
    is_certain = (mean >= 1) | (variance < 1e-20)  # Nothing but rounding moves it.
    return np.where(
        np.isfinite(mean + variance) & (mean > 0), np.where(is_certain, mean, quantile), 0
    )


def _finite_scale(seen: Estimate) -> tuple[float, float]:
    low, high = seen.scale
    if not math.isfinite(high - low):
        raise NoInfluence
    return float(low), float(high)


@contextmanager
def _refusing(statistic: Statistic) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except NoInfluence:
        raise InputError(
            f"{statistic.label} has no valid confidence bound. Remove confidence=, or bound a "
            "metric that has one: a rate, F1, MCC, a plain cost matrix, AUC or average precision."
        ) from None
