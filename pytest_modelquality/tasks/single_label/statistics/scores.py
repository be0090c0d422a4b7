"""What the statistics of scores share, and the one that reads every class's score."""

import math
from abc import abstractmethod
from typing import Generic, TypeVar, cast

import numpy as np

from ....base.arrays import Array
from ....base.errors import InputError
from ....core.dataset import Sides, Tallies
from ....core.estimate import NoInfluence
from ....core.statistic import BucketEnd, Reading
from ....inference.means import MeanEstimate
from ...classes.kinds import RankingMetric
from ...classes.level import Forecast, OfLevel
from ..confusion import Confusion
from ..metrics.kinds import ScoredMetric
from ..output import classifier
from ..scores.scored import Scored
from ..tallies import Census, ConfusionOf, Entries, ScoredOf
from .base import SingleLabelStatistic

Tally = TypeVar("Tally")

ONE_CLASS = Reading(math.nan, "it needs rows of two classes, and the labels hold only one")


class ScoreStatistic(SingleLabelStatistic, Generic[Tally]):
    metric: RankingMetric | ScoredMetric

    @abstractmethod
    def tally(self, data: Tallies, end: BucketEnd = "worst", entries: Entries = "any") -> Tally: ...

    @abstractmethod
    def evaluate(self, tally: Tally) -> Reading: ...

    @abstractmethod
    def is_bucketed(self, tally: Tally) -> bool: ...

    def margins(self, data: Tallies) -> Confusion:
        return data.tally(Census())

    def present(self, data: Tallies, is_alone: bool) -> Array:
        if is_alone and not data.is_slice and classifier(data).has_predictions:
            return data.tally(ConfusionOf()).present
        return super().present(data, is_alone)

    def reading(self, data: Tallies) -> Reading:
        tally = self.tally(data)
        worst = self.evaluate(tally)
        if not (worst.defined and self.is_bucketed(tally)):
            return worst
        if not self.metric.monotone:
            raise InputError(
                f"{self.metric.name} cannot be bounded from bucketed scores, and the table has "
                "too many distinct scores to count exactly. Round the scores in the engine."
            )
        return worst._replace(best=self.evaluate(self.tally(data, "best")).value)


class LevelStatistic(OfLevel, SingleLabelStatistic):
    def margins(self, data: Tallies) -> Confusion:
        return data.tally(Census())

    def reading(self, data: Tallies) -> Reading:
        reading = super().reading(data)
        return reading if np.count_nonzero(self.margins(data).actual) > 1 else ONE_CLASS

    def forecast(self, data: Tallies) -> Forecast:
        scored, layout = (
            data.tally(ScoredOf("probabilities", entries="groups")),
            classifier(data).layout,
        )
        place, is_reversed = layout.place_of(cast(int, self.cls))
        row = place if len(layout.owners) > 1 else int(not is_reversed)
        if not scored.bucketed:
            return Forecast(scored.values[row], scored.own == row, scored.mass)
        ends = (
            scored.values[row],
            data.tally(ScoredOf("probabilities", "best", "groups")).values[row],
        )
        return Forecast(np.minimum(*ends), scored.own == row, scored.mass, np.maximum(*ends))


class ScoredStatistic(ScoreStatistic[Scored | None]):
    metric: ScoredMetric

    def tally(
        self, data: Tallies, end: BucketEnd = "worst", entries: Entries = "any"
    ) -> Scored | None:
        scored = data.tally(ScoredOf(self.metric.form, end, entries))
        return scored if np.count_nonzero(self.margins(data).actual) > 1 else None

    def is_bucketed(self, tally: Scored | None) -> bool:
        return tally is not None and tally.bucketed

    def evaluate(self, tally: Scored | None) -> Reading:
        if tally is None:
            return ONE_CLASS
        values = self.metric(tally, **self.parameters)
        if np.ndim(values):
            values = np.average(values, weights=None if tally.mass.is_plain else tally.mass.weights)
        return self.defined_or(values)

    def variance_of_change(self, sides: Sides) -> float:
        """About 0 and not about the mean change, so that a few large changes cannot look sure."""
        old, new = self.estimate(sides.old), self.estimate(sides.new)
        return new.mass.variance((old.values - new.values) / new.mass.weights.sum())

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> MeanEstimate:
        scored = data.tally(ScoredOf(self.metric.form, end, "groups"))
        values = self.metric(scored, **self.parameters)
        if not np.ndim(values):
            raise NoInfluence
        scale = self.metric.scale(scored, **self.parameters)
        return MeanEstimate(values, scored.mass, scale, self.metric.direction)
