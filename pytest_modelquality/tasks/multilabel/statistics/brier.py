"""The statistics of a tagger's probabilities: their squared error, and each label's level."""

from dataclasses import replace
from typing import Self

import numpy as np

from ....base.arrays import Array
from ....core.dataset import Tallies
from ....core.rows import Rows
from ...classes.kinds import ClassifierMetric
from ...classes.level import Forecast, OfLevel
from ..output import tagger
from ..tallies import ForecastOf
from .base import MultilabelStatistic
from .rows import RowMean


class BrierMetric(ClassifierMetric):
    needs_scores = True


@BrierMetric.define(range=(0, 1), higher_is_better=False, no_skill="constant")
def brier(forecast: Forecast) -> Array:
    """The mean squared error of the probabilities, over the rows and the labels."""
    return np.asarray(np.square(forecast.probability - forecast.happened))


class BrierMean(RowMean):
    def over(self, *sides: Tallies) -> Self:
        """Two models are compared on the labels that have rows, since both must score those."""
        if len(sides) == 1 or self.members is not None:
            return super().over(*sides)
        labels = np.flatnonzero(tagger(sides[0]).truth.totals())
        return replace(self, members=labels)

    def row_values(self, data: Tallies) -> Array:
        labels = tuple(self.over(data).member_classes.tolist())

        def errors() -> Array:
            return np.asarray(sum(brier(data.tally(ForecastOf(k))) for k in labels) / len(labels))

        return data.cached(("brier", labels), errors) if isinstance(data, Rows) else errors()


class LevelStatistic(OfLevel, MultilabelStatistic):
    def forecast(self, data: Tallies) -> Forecast:
        return data.tally(ForecastOf(int(self.member_classes[0])))
