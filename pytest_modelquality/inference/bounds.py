"""One-sided confidence bounds.

Add the one row that would hurt most, then fit a Beta distribution to the value and its variance.
For a proportion this is exactly Clopper-Pearson; beyond that it rests on simulation.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import ValueRecord
from ..core.dataset import Sides, Tallies
from ..core.mass import Mass
from ..core.statistic import BucketEnd, Estimate, NoInfluence, Statistic

_BEYOND_THE_WORST = 1.5
"""A loss with no upper end is imagined to reach this many times the worst that was seen."""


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


class Moments(ValueRecord):
    """A weighted mean with its spread, as a few sums that an engine can give too.

    They run over independent units, which are rows or groups. A unit's pull is its weight times
    its distance from the mean. What its bound fits depends on what is known of the values: both
    ends (Beta), a floor of 0 (Gamma), or neither (Student's t).
    """

    mean: float
    lowest: float
    highest: float
    units: int
    weight: float
    heaviest: float
    squared_weights: float
    weighted_pulls: float
    squared_pulls: float
    is_of_groups: bool = False

    @classmethod
    def of(cls, values: Array, mass: Mass) -> Self:
        """Of entries that are single rows, or that lie within one group each."""
        if mass.is_plain and mass.groups is None:
            mean, rows = values.mean(), np.float64(mass.size)
            pulls = values - mean
            squares = np.einsum("i,i", pulls, pulls)
            return cls(mean, values.min(), values.max(), mass.size, rows, 1, rows, 0, squares)
        weights = mass.weights
        mean = np.average(values, weights=weights)
        pulls = weights * (values - mean)
        if mass.groups is not None:
            pulls, weights = np.bincount(mass.groups, pulls), np.bincount(mass.groups, weights)
        return cls(
            mean=mean,
            lowest=values.min(),
            highest=values.max(),
            units=int(np.count_nonzero(weights)),
            weight=weights.sum(),
            heaviest=weights.max(),
            squared_weights=np.einsum("i,i", weights, weights),
            weighted_pulls=np.einsum("i,i", weights, pulls),
            squared_pulls=np.einsum("i,i", pulls, pulls),
            is_of_groups=mass.groups is not None,
        )

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        """Of all the rows of some parts, which have no groups."""
        if len(parts) == 1:
            return parts[0]
        weight = sum(part.weight for part in parts)
        mean = sum(part.mean * part.weight for part in parts) / weight
        return cls(
            mean=mean,
            lowest=np.min([part.lowest for part in parts]),
            highest=np.max([part.highest for part in parts]),
            units=sum(part.units for part in parts),
            weight=weight,
            heaviest=max(part.heaviest for part in parts),
            squared_weights=sum(part.squared_weights for part in parts),
            weighted_pulls=sum(
                part.weighted_pulls + (part.mean - mean) * part.squared_weights for part in parts
            ),
            squared_pulls=sum(part._squared_pulls_about(mean) for part in parts),
        )

    def variance_about(self, centre: float) -> float:
        """The variance of the mean, if its true value is `centre`."""
        return self._squared_pulls_about(centre) / self.weight**2

    def bound(self, limits: tuple[float, float], confidence: float, sign: int) -> float:
        """The lower (-1) or upper (1) bound of a mean whose values cannot leave some limits."""
        low, high = limits
        is_inside = low <= self.lowest and self.highest <= high
        if is_inside and math.isfinite(high - low):
            edge = beta_edge(*self._with_row(limits[sign > 0]), limits, confidence, sign)
        elif is_inside and low >= 0:
            edge = self._gamma_bound(confidence, sign)
        else:
            edge = self._t_bound(confidence, sign)
        if math.isnan(edge):  # The squares overflowed.
            return limits[sign > 0]
        return float(max(edge, self.mean) if sign > 0 else min(edge, self.mean))

    def _gamma_bound(self, confidence: float, sign: int) -> float:
        from scipy.special import gammaincinv

        mean, variance = self._with_row(_BEYOND_THE_WORST * self.highest if sign > 0 else 0)
        if not variance:
            return mean
        level = confidence if sign > 0 else 1 - confidence
        return float(gammaincinv(mean**2 / variance, level) * variance / mean)

    def _t_bound(self, confidence: float, sign: int) -> float:
        from scipy.special import stdtrit

        mean, variance = self._with_row(sign * max(-self.lowest, self.highest))
        units = self.weight**2 / self.squared_weights  # As many as unequal weights are worth.
        error = math.sqrt(variance * (units + 1) / units)
        return float(mean + sign * stdtrit(units, confidence) * error)

    def _with_row(self, value: float) -> tuple[float, float]:
        """The mean and its variance, with one more unit that is as heavy as any."""
        weight = self.weight + self.heaviest
        mean = self.mean + (value - self.mean) * self.heaviest / weight
        squares = self._squared_pulls_about(mean) + (self.heaviest * (value - mean)) ** 2
        return mean, squares / weight**2

    def _squared_pulls_about(self, centre: float) -> float:
        shift = self.mean - centre
        moved = shift * (2 * self.weighted_pulls + shift * self.squared_weights)
        return max(self.squared_pulls + moved, 0.0)
