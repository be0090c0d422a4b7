"""A metric that is a function of a term's mean: its value, its bounds and its paired test."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from ...base.errors import InputError
from ...base.results import CheckKey
from ...base.wording import counted
from ...core.dataset import ImaginedModel, Sides, Tallies, TallySpec
from ...core.metric import Metric, Query
from ...core.statistic import MIN_GROUPS, WEIGHTLESS, NoInfluence, Reading, Statistic
from ...inference.bounds import Moments
from .tallies import MeanOf, MomentsOf, Summary, TermTally, TotalWeight
from .values import Numbers, PerRow, Term, Values

T = TypeVar("T")

Constants = dict[str, float]
"""A useless model: the one number that it puts in each of its columns."""

_CLASS_SCOPES = ("cls", "per_class", "average")
_OVERFLOW = Reading(math.nan, "the numbers are too large to add up")


class MeanMetric(Metric):
    """Its function gives a number for each row. Its value is `finish(summary / divisor)`."""

    summarized: type[Summary] = MeanOf
    divisor: Summary | None = None
    """A summary of the truth alone, and so the same for any model."""
    finish: Callable[[float], float] = float
    unbounded: str = ""
    """Why it has no confidence bound, if it has none."""
    is_rowwise: bool = False
    same_rows_as: Metric | None = None
    """Another metric whose function gives the same numbers, so that one pass serves both."""

    @property
    def unit(self) -> float:
        return 1 if self.range[1] == 1 else 0

    def statistic(self, query: Query, data: Tallies) -> Statistic:
        raise NotImplementedError

    def columns_named(self, parameters: Mapping[str, Any]) -> Mapping[str, str]:
        names = {
            name: parameters.get(name, parameter.default)
            for name, parameter in self.parameters.items()
            # Under `from __future__ import annotations`, an annotation is its own text.
            if (kind := parameter.annotation) in (PerRow, PerRow | None) or "PerRow" in str(kind)
        }
        return {name: column for name, column in names.items() if column is not None}

    def term(
        self, key: CheckKey, given: Callable[[Values], Any], parameters: Mapping[str, Any]
    ) -> Term:
        """`given` makes the first argument of the metric's function."""
        named = self.columns_named(parameters)

        def formula(values: Values) -> Numbers:
            columns = {keyword: values.further[name] for keyword, name in named.items()}
            numbers = self.compute(given(values), **{**parameters, **columns})
            like = next(iter(values.columns.values()))
            if not isinstance(numbers, type(like)) or (
                isinstance(like, np.ndarray) and numbers.shape != like.shape
            ):
                raise InputError(
                    f"{self.name} must return one number for each row. Their weighted mean is "
                    "the metric, so do not take it yourself."
                )
            is_float = isinstance(numbers, np.ndarray) and numbers.dtype == float
            return numbers if is_float else numbers.astype(float)

        function = (self.same_rows_as or self).compute
        return Term((function, key.parameters, key.cls), formula, self.is_rowwise)


class MeanStatistic(Statistic):
    metric: MeanMetric
    term: Term

    @property
    def loss(self) -> Term:
        """The term, turned so that higher is worse."""
        return -self.term if self.metric.direction > 0 else self.term

    @property
    def summed(self) -> Sequence[Term]:
        """The terms in which one wild row could decide its value."""
        is_a_sum = self.metric.summarized is MeanOf and not self.metric.is_best_at_zero
        return [self.term] if is_a_sum else []

    @cached_property
    def _summary(self) -> Summary:
        return self.metric.summarized(self.term)

    def read(self, data: Tallies) -> Reading:
        summary, divisor = data.tally(self._summary), self._divisor(data)
        if divisor and math.isfinite(summary) and math.isfinite(divisor):
            value = self.metric.finish(summary / divisor)
            return Reading(value) if math.isfinite(value) else _OVERFLOW
        if not data.tally(TotalWeight()):
            return WEIGHTLESS
        if self.metric.divisor and divisor:
            return _OVERFLOW
        return Reading(math.nan, self.metric.undefined)

    def effective_rows(self, data: Tallies) -> float | None:
        if self.metric.summarized is not MeanOf:
            return None
        changes = data.tally(MomentsOf(self.term.change))
        return float(changes.weight**2 / changes.squared_weights)

    def variance_of_change(self, sides: Sides) -> float:
        """Such that z is the sum of the rows' changes over the root of the sum of their squares.

        That is the spread which the changes would have if the models were equal. It stays honest
        under heavy tails, where one row can never be more than z = 1.
        """
        if self.metric.summarized is not MeanOf:
            raise NoInfluence
        term, slope = self.linearized(sides)
        changes = sides.new.tally(MomentsOf(term.change))
        # But a bias that moves every row alike moved surely.
        centre = changes.mean if self.metric.is_best_at_zero else 0
        return changes.variance_about(centre) * slope * slope

    def linearized(self, sides: Sides) -> tuple[Term, float]:
        """A term, and what turns the change in its mean into that in the value."""
        divisor, finish = self._divisor(sides.new), self.metric.finish
        old, new = (side.tally(self._summary) / divisor for side in (sides.old, sides.new))
        # Along the chord; or, if that has no length, along a short one.
        step = new - old if abs(new - old) > 1e-9 * abs(old) else 1e-9 * abs(old) or 1.0
        return self.term, (finish(old + step) - finish(old)) / step / divisor

    @np.errstate(all="ignore")
    def ready_bound(self, data: Tallies, confidence: float, sign: int) -> float:
        edge = self._moments(data, self.term).bound(self.metric.range, confidence, sign)
        return self._divided(edge, data, confidence, sign)

    @np.errstate(all="ignore")
    def ready_drop_bound(self, sides: Sides, confidence: float) -> float:
        low, high = self.metric.range
        changes, limits = self._moments(sides.new, self.term.change), (low - high, high - low)
        signs = (-1, 1) if self.metric.higher_is_better is None else (-self.metric.direction,)
        drop = max(sign * changes.bound(limits, confidence, sign) for sign in signs)
        return self._divided(drop, sides.new, confidence, 1)

    def _divisor(self, data: Tallies) -> float:
        return data.tally(self.metric.divisor) if self.metric.divisor else 1.0

    def _divided(self, edge: float, data: Tallies, confidence: float, sign: int) -> float:
        """A bound over the divisor's own bound, which holds however the two move together."""
        if self.metric.divisor is None:
            return edge
        side = -sign if edge > 0 else sign
        divisor = self._moments(data, self.metric.divisor.term).bound(
            (0, math.inf), confidence, side
        )
        return edge / divisor if divisor else sign * math.inf

    def _moments(self, data: Tallies, term: Term) -> Moments:
        if self.metric.unbounded:
            raise InputError(
                f"{self.label} has no valid confidence bound: {self.metric.unbounded}. "
                "Remove confidence=, or bound mae instead."
            )
        moments = data.tally(MomentsOf(term))
        # Between two known ends, the added row makes up for having seen few. Elsewhere it cannot.
        low, high = self.metric.range
        if moments.units < MIN_GROUPS and (moments.is_of_groups or math.isinf(high - low)):
            unit = "group" if moments.is_of_groups else "row"
            raise InputError(
                f"confidence= needs at least {MIN_GROUPS} {unit}s for {self.label}, and here it "
                f"has {counted(moments.units, unit)}. Gate the value itself, add {unit}s to the "
                "test set, or leave small slices out with skip_below=."
            )
        return moments


class ConstantModel(ImaginedModel):
    constants: Constants

    def tally(self, spec: TallySpec[T]) -> T:
        if isinstance(spec, TermTally):
            spec = replace(spec, term=spec.term.assuming(self.constants))
        return self.real.tally(spec)


class SizeMetric(MeanMetric):
    def query(self, **keywords: Any) -> Query:
        if any(keywords.pop(scope, None) not in (None, False) for scope in _CLASS_SCOPES):
            raise InputError(
                "This task has no classes, so support is the number of rows. "
                "Remove cls=, per_class= or average=."
            )
        return super().query(**keywords)

    def statistic(self, query: Query, data: Tallies) -> Statistic:
        return RowCount(self, {}, query.key(), query.label())


@SizeMetric.define(range=(0, math.inf))
def support(data: Tallies) -> float:
    """The number of rows."""
    return data.size


class RowCount(Statistic):
    def read(self, data: Tallies) -> Reading:
        return Reading(float(data.size))
