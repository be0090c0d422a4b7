"""The metrics of per-item values: means, a user's too, percentiles, and ratios of sums."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, cast

import numpy as np
from msgspec.structs import replace

from ...base.arguments import Option, share
from ...base.errors import InputError
from ...base.wording import counted, name_list, named
from ...core.dataset import Sides, Tallies
from ...core.metric import Query
from ...core.statistic import WEIGHTLESS, NoInfluence, Reading
from ...gates.limits import MOST_OF_A_SHARE
from ...inference.bounds import Moments
from ..means.statistic import MeanMetric, MeanStatistic
from ..means.tallies import CountOf, DistinctOf, MeanOf, MomentsOf, PercentileOf, TotalWeight
from ..means.values import Numbers, Term
from .items import Items, Value, items_of, resolved

_LEAST_IN_TAIL = 5
"""With fewer items beyond a percentile, z could not reach any limit."""


class ValueQuery(Query):
    of: object = None

    def chosen(self, items: Items) -> Value:
        is_ratio, every = self.metric is ratio, list(items.declared)
        names, noun = items.names(is_ratio), "ratio" if is_ratio else "value"
        if self.of is None and len(names) > 1:
            raise InputError(f"There are several {noun}s: {name_list(names)}. Pick one with of=.")
        name = (names or every)[0] if self.of is None else resolved(self.of, every, "of=")
        if name not in names:
            remedy = "Gate its mean, or add ratios=" if is_ratio else "Gate it with assert_ratio"
            raise InputError(f"{named(name)} is no {noun}. {remedy}.")
        return items.declared[name]


class ValuesMetric(MeanMetric):
    reads = "values"
    scope_options: ClassVar[Mapping[str, Option]] = {"of": Option("text", "a value or a ratio")}

    def query(self, **keywords: Any) -> ValueQuery:
        of = keywords.pop("of", None)
        return ValueQuery(self, self.check_parameters(keywords), of)

    def statistic(self, query: Query, data: Tallies) -> "ValueStatistic":
        value, metric = cast(ValueQuery, query).chosen(items_of(data)), self
        if isinstance(self, InOwnUnits):
            metric = replace(self, range=value.ends, higher_is_better=value.way == "higher")
        # Which value it is counts among the parameters, since each is an output of its own.
        key = Query(self, {**query.parameters, "of": value.name}).key(value.name)
        label, top = query.label(value.name), _column(value, 0)
        if value.is_ratio:
            bottom = _column(value, 1)
            is_share = not data.tally(MeanOf(top)) > MOST_OF_A_SHARE * data.tally(MeanOf(bottom))
            metric = replace(metric, divisor=MeanOf(bottom), is_open_share=is_share)
            return RatioStatistic(metric, {}, key, label, top, value, bottom)
        kind = PercentileStatistic if self is percentile else ValueStatistic
        term = metric.term(key, top.formula, query.parameters)
        return kind(metric, query.parameters, key, label, term, value)


class InOwnUnits(ValuesMetric):
    """Its range, its unit and its direction are those of the value."""

    @property
    def unit(self) -> float:
        return 0


@InOwnUnits.define(is_rowwise=True, is_ratio_of_sums=True)
def mean(values: Numbers) -> Numbers:
    """The mean of one value over the items. Its direction is that of the value."""
    return values


@InOwnUnits.define(is_rowwise=True, summarized=PercentileOf, has_outliers=True)
def percentile(values: Numbers, q: Annotated[float, share]) -> Numbers:
    """The value below which lies the share `q` of the items. It does not run in an engine."""
    return values


@InOwnUnits.define(
    range=(0, math.inf), is_rowwise=True, is_ratio_of_sums=True, undefined="every denominator is 0"
)
def ratio(values: Numbers) -> Numbers:
    """The sum of a ratio's numerators over the sum of its denominators."""
    return values


def usual_query(value: Value) -> Query:
    return (ratio if value.is_ratio else mean).query(of=value.name)


def _column(value: Value, at: int) -> Term:
    return Term(("measured", value.columns[at]), lambda items: items.measured(value)[at])


class ValueStatistic(MeanStatistic):
    value: Value


class RatioStatistic(ValueStatistic):
    """Its term is the numerator. Unlike wape's, its divisor may depend on the model."""

    denominator: Term

    @property
    def summed(self) -> Sequence[Term]:
        return [self.term, self.denominator]

    def item_ratios(self, least: float = 0) -> Term:
        """0 where an item's denominator is no more than `least`."""
        return Term.of(np.where, self.denominator > least, self.term / self.denominator, 0.0)

    def has_stray_counts(self, data: Tallies) -> bool:
        """Whether any item has a numerator over a denominator of 0."""
        return bool(data.tally(CountOf((self.term > 0) & (self.denominator <= 0))))

    def emptied(self, new: Tallies) -> int:
        """The items that are now 0 over 0, unless the denominator looks like the model's own.

        A precision's moves in many ways, and often from 1 to 0. A count of words only vanishes.
        """
        moves, is_empty = self.denominator.change, self.term + self.denominator <= 0
        emptied = new.tally(CountOf(is_empty & (moves != 0) & (moves != -1)))
        return emptied if 2 * emptied > new.tally(CountOf(moves)) else 0

    def excess(self, ratio: float) -> Term:
        """How far each numerator is above what some ratio would make it."""
        return cast(Term, self.term - ratio * self.denominator)

    def linearized(self, sides: Sides) -> tuple[Term, float]:
        """The excess over both sides' ratio together."""
        tops, (old, new) = (
            [side.tally(MeanOf(term)) for side in (sides.old, sides.new)] for term in self.summed
        )
        return self.excess(sum(tops) / (old + new)), (1 / old + 1 / new) / 2

    @np.errstate(all="ignore")
    def ready_bound(self, data: Tallies, confidence: float, sign: int) -> float:
        ends = self.metric.range
        if math.isinf(ends[1]) and not data.tally(CountOf(self.term > self.denominator)):
            ends = 0, 1
        return self._as_a_mean(data).bound(ends, confidence, sign)

    @np.errstate(all="ignore")
    def ready_drop_bound(self, sides: Sides, confidence: float) -> float:
        (excess, slope), sign = self.linearized(sides), -self.metric.direction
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


class PercentileStatistic(ValueStatistic):
    """Its bounds and its test are those of the share of items beyond a value."""

    def read(self, data: Tallies) -> Reading:
        value = data.tally(PercentileOf(self.term, self.parameters["q"]))
        return Reading(value) if data.tally(TotalWeight()) else WEIGHTLESS

    def tail(self, data: Tallies) -> Term:
        """The items at the percentile, and on its worse side."""
        return cast(Term, self.loss >= -self.metric.direction * self.read(data).value)

    def variance_of_change(self, sides: Sides) -> float:
        """Such that z is a sign test's, of the items that crossed the middle of the two values."""
        q, old, new = self.parameters["q"], self.read(sides.old).value, self.read(sides.new).value
        crossings = sides.new.tally(MomentsOf(((self.term > old / 2 + new / 2) * 1.0).change))
        item = math.sqrt(crossings.squared_weights / crossings.units) / crossings.weight
        in_tail = min(q, 1 - q) * crossings.weight**2 / crossings.squared_weights
        if round(in_tail, 9) < _LEAST_IN_TAIL:
            raise NoInfluence
        # Between two items a percentile can move though none crosses, which counts as one.
        slope = (new - old) / max(abs(crossings.mean), item)
        return float(max(crossings.variance_about(0), item**2) * slope**2)

    def ready_bound(self, data: Tallies, confidence: float, sign: int) -> float:
        """The nearest item's value that surely has no more than the tail's share beyond it."""
        q, outwards = self.parameters["q"], self.term * sign
        values, tail = data.tally(DistinctOf(outwards)), float(1 - q if sign > 0 else q)

        def is_far_enough(value: float) -> bool:
            beyond = self._moments(data, (outwards > value) * 1.0)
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
