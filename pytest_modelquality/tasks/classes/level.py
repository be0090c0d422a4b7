"""The level of a class's probabilities: whether they add up to as many rows as it has."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import number
from ...core.dataset import Sides, Tallies
from ...core.estimate import NoInfluence
from ...core.mass import Mass
from ...core.statistic import WEIGHTLESS, BucketEnd, Reading
from ...inference.means import MeanEstimate
from ...inference.moments import Moments
from .kinds import ClassifierMetric, ClassQuery
from .statistic import ClassifierStatistic


class Forecast(NamedTuple):
    """One class's probability for each entry, and whether the entry is of that class."""

    probability: Array
    happened: Array
    mass: Mass
    at_most: Array | None = None
    """If scores were bucketed, each probability lies between the first array and this."""

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=None if self.mass.is_plain else self.mass.weights))


class LevelMetric(ClassifierMetric):
    has_class = needs_scores = True

    def query(self, **keywords: Any) -> ClassQuery:
        if (query := super().query(**keywords)).average:
            raise InputError(
                f"The classes' {self.name} cancels out in an average. Use cls= or per_class=True."
            )
        return query


@LevelMetric.define(range=(-1, 1), higher_is_better=None, is_best_at_zero=True)
def bias(forecast: Forecast) -> Array:
    """A class's mean probability less its share of the rows."""
    return np.asarray(forecast.probability - forecast.happened)


class OfLevel(ClassifierStatistic):
    @abstractmethod
    def forecast(self, data: Tallies) -> Forecast: ...

    def reading(self, data: Tallies) -> Reading:
        forecast = self.forecast(data)
        if not forecast.mass.weights.any():
            return WEIGHTLESS
        value = forecast.mean(bias(forecast))
        if forecast.at_most is None:
            return Reading(value)
        return Reading(value, best=forecast.mean(forecast.at_most - forecast.happened))

    def level(self, data: Tallies) -> float:
        forecast = self.forecast(data)
        return max(forecast.mean(forecast.happened), forecast.mean(forecast.probability))

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> MeanEstimate:
        if (forecast := self.forecast(data)).at_most is not None:
            raise NoInfluence
        return MeanEstimate(bias(forecast), forecast.mass, self.metric.range, 1)

    def variance_of_change(self, sides: Sides) -> float:
        old, new = self.estimate(sides.old), self.estimate(sides.new)
        shifts = Moments.of(new.values - old.values, new.mass)
        return shifts.variance_about(shifts.mean)

    def described(self, *sides: Tallies) -> str:
        """Of one model; or of the baseline and the candidate."""
        each = list(map(self.forecast, sides))
        means = " to ".join(number(one.mean(one.probability)) for one in each)
        return (
            f"The mean probability of {self.class_name} {'went from' if each[1:] else 'is'} "
            f"{means}, and its share of the rows is {number(each[0].mean(each[0].happened))}."
        )
