"""Models that nobody trained, on the real rows: one with no skill, and a perfect one."""

from abc import abstractmethod
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np

from ...base.arrays import Array
from ...base.records import record
from ...core.dataset import ImaginedModel, TallySpec
from ...core.mass import Mass
from ..classes.ranking import Ranking
from .confusion import Confusion
from .tallies import ConfusionOf, LabelsOf, RankingOf, Scored, ScoredOf, ScoreForm

T = TypeVar("T")

_MOST_STEPS = 1000


class _Imagined(ImaginedModel):
    def tally(self, spec: TallySpec[T]) -> T:
        match spec:
            case LabelsOf():
                return cast(T, self.labels(spec.keep_groups))
            case ConfusionOf():
                return cast(T, self.confusion(spec))
            case RankingOf():
                return cast(T, self.ranking(self.labels(keep_groups=True), spec))
            case ScoredOf():
                return cast(T, self.scored(self.labels(keep_groups=True), spec.form))
        raise NotImplementedError(spec)

    def labels(self, keep_groups: bool) -> Confusion:
        return self.real.tally(LabelsOf(keep_groups=keep_groups))

    @abstractmethod
    def confusion(self, spec: ConfusionOf) -> Confusion: ...

    @abstractmethod
    def ranking(self, labels: Confusion, spec: RankingOf) -> Ranking: ...

    @abstractmethod
    def scored(self, labels: Confusion, form: ScoreForm) -> Scored: ...


@record
class ConstantClassifier(_Imagined):
    """Always one class, and the same scores for every row: the classes' shares."""

    prediction: int

    def confusion(self, spec: ConfusionOf) -> Confusion:
        counted = self.real.tally(spec) if spec.amounts else self.labels(spec.keep_groups)
        return counted.always(self.prediction)

    def ranking(self, labels: Confusion, spec: RankingOf) -> Ranking:
        if spec.cls is None:
            weights = np.array([1, len(labels.classes) - 1]) * labels.total
            return Ranking.of(np.array([True, False]), np.zeros(2), Mass(2, weight=weights))
        return Ranking.of(labels.truth == spec.cls, np.zeros(labels.mass.size), labels.mass)

    def scored(self, labels: Confusion, form: ScoreForm) -> Scored:
        shares, own = labels.actual / labels.total, labels.truth
        if form == "confidence":
            shares, own = np.array([1 - shares.max(), shares.max()]), own == shares.argmax()
        values = np.broadcast_to(shares[:, None], (len(shares), len(own)))
        return Scored(values, own.astype(np.intp), labels.mass)


@record
class PerfectModel(_Imagined):
    """Right on every row, of a test set that has grown by some factor."""

    growth: float = 1

    def labels(self, keep_groups: bool) -> Confusion:
        labels = super().labels(keep_groups)
        return replace(labels, mass=labels.mass.repeated(self.growth))

    def confusion(self, spec: ConfusionOf) -> Confusion:
        return self.labels(spec.keep_groups)

    def ranking(self, labels: Confusion, spec: RankingOf) -> Ranking:
        """Scores differ from row to row, as real ones do; some steps stand for that."""
        is_positive = labels.truth == spec.cls
        if spec.entries == "rows":  # An average adds up its members' influences entry by entry.
            most: Array | int = max(_MOST_STEPS // len(labels.classes), 1)
        else:
            most = np.where(is_positive, _MOST_STEPS, 1)
        steps = np.clip(labels.mass.counts.round(), 1, most).astype(int)
        entry = np.repeat(np.arange(len(steps)), steps)
        mass = labels.mass.take(entry).repeated(1 / steps[entry])
        return Ranking.of(
            is_positive[entry], is_positive[entry] * (1.0 + np.arange(len(entry))), mass
        )

    def scored(self, labels: Confusion, form: ScoreForm) -> Scored:
        values = 1.0 * (np.arange(len(labels.classes))[:, None] == labels.truth)
        return Scored(values, labels.truth, labels.mass)
