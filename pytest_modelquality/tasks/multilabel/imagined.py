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
        labels = self.real.tally(LabelSetsOf())
        match spec:
            case TaggingOf():
                return cast(T, kept(labels.memo, self.prediction, lambda: self._tagging(labels)))
            case LabelRankingOf():
                return cast(T, self._ranking(labels, spec.label))
            case ForecastOf():
                share = np.full(
                    labels.mass.size, labels.counts.positives[spec.label] / labels.total
                )
                return cast(T, Forecast(share, labels.truth.has(spec.label), labels.mass))
        return self.real.tally(spec)

    def _tagging(self, labels: Tagging) -> Tagging:
        size, width = labels.mass.size, labels.width
        cells = np.add.outer(np.arange(size) * width, np.array(self.prediction, np.int64))
        return replace(labels, predicted=LabelSets(cells.ravel(), size, width))

    def _ranking(self, labels: Tagging, label: int | None) -> Ranking:
        if label is not None:
            return Ranking.of(labels.truth.has(label), np.zeros(labels.mass.size), labels.mass)
        weights = np.array([labels.counts.positives.sum(), labels.counts.negatives.sum()])
        return Ranking.of(np.array([True, False]), np.zeros(2), Mass(2, weight=weights))
