"""The statistics of items that are no plain means: a ratio of two sums, and a percentile."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ...base.errors import InputError
from ...base.wording import counted
from ...core.dataset import Sides, Tallies
from ...core.statistic import WEIGHTLESS, NoInfluence, Reading
from ...inference.bounds import Moments
from ..means.statistic import MeanStatistic
from ..means.tallies import CountOf, DistinctOf, MeanOf, MomentsOf, PercentileOf, TotalWeight
from ..means.values import Numbers, Term

_LEAST_IN_TAIL = 5
"""With fewer items beyond a percentile, z could not reach any limit."""


class RatioStatistic(MeanStatistic):
    """Its term is the numerator. Unlike wape's, its divisor may depend on the model."""

    denominator: Term

    @property
    def summed(self) -> Sequence[Term]:
        return [self.term, self.denominator]

    def item_ratios(self, least: float = 0) -> Term:
        """0 where an item's denominator is no more than `least`."""
        return self.term.combined(self.denominator, _quotient, least)

    def has_stray_counts(self, data: Tallies) -> bool:
        """Whether any item has a numerator over a denominator of 0."""
        return bool(data.tally(CountOf(self.term.combined(self.denominator, _is_stray))))

    def emptied(self, new: Tallies) -> int:
        """The items that are now 0 over 0, unless the denominator looks like the model's own.

        A precision's moves in many ways, and often from 1 to 0. A count of words only vanishes.
        """
        moves = self.denominator.change
        counts = self.term.combined(self.denominator, np.maximum)
        emptied = new.tally(CountOf(counts.combined(moves, _is_emptied)))
        return emptied if 2 * emptied > new.tally(CountOf(moves)) else 0

    def excess(self, ratio: float) -> Term:
        """How far each numerator is above what some ratio would make it."""
        return self.term.combined(self.denominator, _excess, ratio)

    def pooled_excess(self, sides: Sides) -> tuple[Term, float]:
        """Over both sides' ratio together; and what turns its mean change into the ratio's."""
        tops, (old, new) = (
            [side.tally(MeanOf(term)) for side in (sides.old, sides.new)] for term in self.summed
        )
        return self.excess(sum(tops) / (old + new)), (1 / old + 1 / new) / 2

    def variance_of_change(self, sides: Sides) -> float:
        excess, slope = self.pooled_excess(sides)
        variance = sides.new.tally(MomentsOf(excess.change)).variance_about(0) * slope * slope
        if not math.isfinite(variance):
            raise NoInfluence
        return float(variance)

    @np.errstate(all="ignore")
    def ready_bound(self, data: Tallies, confidence: float, sign: int) -> float:
        ends = self.metric.range
        if math.isinf(ends[1]) and not data.tally(CountOf(self.excess(1).then(np.greater, 0))):
            ends = 0, 1
        return self._as_a_mean(data).bound(ends, confidence, sign)

    @np.errstate(all="ignore")
    def ready_drop_bound(self, sides: Sides, confidence: float) -> float:
        (excess, slope), sign = self.pooled_excess(sides), -self.metric.direction
        changes = self._moments(sides.new, excess.change)
        return sign * slope * changes.bound((-math.inf, math.inf), confidence, sign)

    def _as_a_mean(self, data: Tallies) -> Moments:
        """It is the mean of the items' own ratios, each weighted by its denominator."""
        ratio, sizes = self.read(data).value, self._moments(data, self.denominator)
        step = ratio or 1
        squares, shifted = (
            data.tally(MomentsOf(self.excess(centre))).variance_about(0)
            for centre in (ratio, ratio - step)
        )
        return replace(
            sizes,
            mean=ratio,
            lowest=ratio,
            # A long item is imagined to get the largest numerator, and not a short one's ratio.
            highest=max(ratio, data.tally(MomentsOf(self.term)).highest / sizes.highest),
            weight=sizes.mean,
            heaviest=sizes.highest * sizes.heaviest / sizes.weight,
            squared_weights=sizes.variance_about(0),
            # A sum of products, from three sums of squares.
            weighted_pulls=((shifted - squares) / step - step * sizes.variance_about(0)) / 2,
            squared_pulls=squares,
        )


def _quotient(top: Numbers, bottom: Numbers, least: float) -> Numbers:
    return np.where(bottom > least, top / bottom, 0.0)


def _is_stray(top: Numbers, bottom: Numbers) -> Numbers:
    return (top > 0) & (bottom == 0)


def _is_emptied(count: Numbers, move: Numbers) -> Numbers:
    return (count == 0) & (move != 0) & (move != -1)


def _excess(top: Numbers, bottom: Numbers, ratio: float) -> Numbers:
    return top - ratio * bottom


class PercentileStatistic(MeanStatistic):
    """Its bounds and its test are those of the share of items beyond a value."""

    def read(self, data: Tallies) -> Reading:
        value = data.tally(PercentileOf(self.term, self.parameters["q"]))
        return Reading(value) if data.tally(TotalWeight()) else WEIGHTLESS

    def tail(self, data: Tallies) -> Term:
        """The items at the percentile, and on its worse side."""
        edge = -self.metric.direction * self.read(data).value
        return self.loss.then(np.greater_equal, edge)

    def effective_rows(self, data: Tallies) -> None:
        return None

    def variance_of_change(self, sides: Sides) -> float:
        """Such that z is a sign test's, of the items that crossed the middle of the two values."""
        q, old, new = self.parameters["q"], self.read(sides.old).value, self.read(sides.new).value
        crossings = sides.new.tally(MomentsOf(self.term.then(_is_above, old / 2 + new / 2).change))
        item = math.sqrt(crossings.squared_weights / crossings.units) / crossings.weight
        if (
            round(min(q, 1 - q) * crossings.weight**2 / crossings.squared_weights, 9)
            < _LEAST_IN_TAIL
        ):
            raise NoInfluence
        # Between two items a percentile can move though none crosses, which counts as one.
        slope = (new - old) / max(abs(crossings.mean), item)
        return float(max(crossings.variance_about(0), item**2) * slope**2)

    def ready_bound(self, data: Tallies, confidence: float, sign: int) -> float:
        """The nearest item's value that surely has no more than the tail's share beyond it."""
        q, outwards = self.parameters["q"], self.term.then(np.multiply, sign)
        values, tail = data.tally(DistinctOf(outwards)), float(1 - q if sign > 0 else q)

        def is_far_enough(value: float) -> bool:
            beyond = self._moments(data, outwards.then(_is_above, value))
            return beyond.bound((0, 1), confidence, 1) <= tail

        if (at := bisect_left(values, True, key=is_far_enough)) == len(values):
            raise InputError(
                f"{counted(data.size, 'item')} cannot bound {self.label}: it may well lie beyond "
                "them all. Add items, lower confidence=, or gate the value itself."
            )
        return float(sign * max(values[at], sign * self.read(data).value))

    def ready_drop_bound(self, sides: Sides, confidence: float) -> float:
        """From a bound of each side, which share the chance of being wrong."""
        sign, level = -self.metric.direction, (1 + confidence) / 2
        new = self.ready_bound(sides.new, level, sign)
        return sign * (new - self.ready_bound(sides.old, level, -sign))


def _is_above(values: Numbers, limit: float) -> Numbers:
    return (values > limit).astype(float)
