"""Models with no skill, on the real rows."""

from dataclasses import replace
from typing import TypeVar, cast

import numpy as np

from ...base.records import record
from ...core.dataset import ImaginedModel, TallySpec, kept
from ...core.mass import Mass
from ..classes.kinds import Forecast
from ..classes.ranking import Ranking
from .sets import LabelSets
from .tallies import ForecastOf, LabelRankingOf, LabelSetsOf, Tagging, TaggingOf

T = TypeVar("T")


@record
class ConstantTagger(ImaginedModel):
    """The same labels for every row, and the same scores."""

    prediction: range

    def tally(self, spec: TallySpec[T]) -> T:
        census = self.real.tally(LabelSetsOf())
        match spec:
            case TaggingOf():
                return cast(T, kept(census.memo, self.prediction, lambda: self._tagging(census)))
            case LabelRankingOf():
                return cast(T, self._ranking(census, spec.label))
            case ForecastOf():
                share = np.full(
                    census.mass.size, census.counts.positives[spec.label] / census.total
                )
                return cast(T, Forecast(share, census.truth.has(spec.label), census.mass))
        return self.real.tally(spec)

    def _tagging(self, census: Tagging) -> Tagging:
        size, width = census.mass.size, census.width
        cells = np.add.outer(np.arange(size) * width, np.array(self.prediction, np.int64))
        return replace(census, predicted=LabelSets(cells.ravel(), size, width))

    def _ranking(self, census: Tagging, label: int | None) -> Ranking:
        if label is not None:
            return Ranking.of(census.truth.has(label), np.zeros(census.mass.size), census.mass)
        weights = np.array([census.counts.positives.sum(), census.counts.negatives.sum()])
        return Ranking.of(np.array([True, False]), np.zeros(2), Mass(2, weight=weights))
