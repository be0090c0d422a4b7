"""The tallies that a classifier's statistics can ask for, of real and of imagined models."""

from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.records import Record
from ...core.dataset import ImaginedModel, TallySpec
from ...core.mass import Mass
from ...core.rows import Amounts, Rows
from ...core.statistic import BucketEnd
from ..classes.ranking import Entries, Ranking, RankingSpec
from ..classes.scores import Scores, argmax
from .confusion import Confusion
from .output import row_output

ScoreForm = Literal["order", "probabilities", "confidence"]
"""Scores as given; as probabilities; or as the two-class question "is the claim right?"."""

_MANY_CLASSES = 200
_MOST_STEPS = 1000


class _MatrixSpec(TallySpec[Confusion], kw_only=True):
    keep_groups: bool = False

    def fetch(self, rows: Rows) -> Confusion:
        if self.keep_groups and rows.all_mass.groups is None:
            return replace(self, keep_groups=False).fetch(rows)
        confusion = super().fetch(rows)
        is_heavy = rows.is_slice and len(confusion.classes) > _MANY_CLASSES
        return _working_copy(confusion) if is_heavy else confusion


@lru_cache(maxsize=8)
def _working_copy(confusion: Confusion) -> Confusion:
    """A confusion keeps arrays with a value for each class. Thousands of slices must not."""
    return replace(confusion)


class LabelsOf(_MatrixSpec):
    """The labels alone, as the confusion of a perfect model."""

    def count(self, rows: Rows) -> Confusion:
        output = row_output(rows)
        (truth,), mass = rows.mass.merged(rows.pick(output.truth), keep_groups=self.keep_groups)
        return Confusion(output.classes.names, truth, truth, mass)


class ConfusionOf(_MatrixSpec):
    amounts: Amounts = ()

    def count(self, rows: Rows) -> Confusion:
        output, mass = row_output(rows), rows.mass_with(self.amounts)
        truth, predictions = rows.pick(output.truth), rows.pick(output.predictions)
        return Confusion.of(output.classes.names, truth, predictions, mass, self.keep_groups)


class RankingOf(RankingSpec):
    def count(self, rows: Rows) -> Ranking:
        output, mass = row_output(rows), rows.mass
        scores, truth = output.scores, rows.pick(output.truth)
        if self.balanced:
            mass = mass.scaled(1 / np.maximum(rows.tally(LabelsOf()).actual, 1e-300)[truth])
        scores.layout.trust()
        if self.cls is None:
            every = ScoredOf("order", self.end).count(rows)
            is_own = np.arange(len(every.values))[:, None] == every.own
            entries = np.tile(np.arange(len(truth)), len(every.values))
            pooled = Mass(len(entries)) if mass.is_plain else mass.take(entries)
            tally = Ranking.of(is_own.ravel(), every.values.ravel(), pooled)
            return replace(tally, to_cutoff=scores.to_cutoff)
        place, reverse = scores.layout.place_of(self.cls)
        is_positive = truth == self.cls
        keys = _leaning(rows, place, is_positive != reverse, self.end)
        tally = Ranking.of(is_positive, -keys if reverse else keys, mass)
        tally = replace(tally, to_cutoff=partial(scores.to_cutoff, reverse=reverse))
        if scores.upper is None:
            return tally
        spread = np.zeros(len(tally.scores), bool)
        if self.end == "worst":
            is_wide = rows.pick(scores.upper > scores.values[0])
            spread[tally.entries.cells[is_positive & is_wide]] = True
        return replace(tally, bucketed=True, spread=spread)


class CurveOf(TallySpec[Ranking]):
    """A ranking with a step at every score, on the scale of thresholds.

    Where scores are bucketed, the counts are still exact at each bucket's lowest score.
    """

    cls: int
    amounts: Amounts = ()

    def count(self, rows: Rows) -> Ranking:
        output, mass = row_output(rows), rows.mass_with(self.amounts)
        scores, truth = output.scores, rows.pick(output.truth)
        scores.layout.trust()
        place, reverse = scores.layout.place_of(self.cls)
        keys = rows.pick(scores.keys[place])
        cutoffs = scores.to_cutoff(-keys if reverse else keys, reverse)
        tally = Ranking.of(truth == self.cls, cutoffs, mass, every_score=True)
        return replace(tally, bucketed=scores.upper is not None)

    def fetch(self, rows: Rows) -> Ranking:
        return self.count(rows)  # It is as large as the rows, and is used once.


class Scored(Record):
    """Every class's score for each entry, for the metrics that need more than an order."""

    values: Array
    """One row for each class that has a score, and one column for each entry."""
    own: Array
    """The row of `values` that belongs to each entry's true class."""
    mass: Mass
    epsilon: float = float(np.finfo(float).eps)
    """The precision in which the model gave its scores."""
    bucketed: bool = False

    @property
    def of_truth(self) -> Array:
        """The score that each entry gave to its true class."""
        return np.asarray(self.values[self.own, np.arange(len(self.own))])


class ScoredOf(TallySpec[Scored]):
    form: ScoreForm
    end: BucketEnd = "worst"
    entries: Entries = "any"

    def fetch(self, rows: Rows) -> Scored:
        return TallySpec.fetch(replace(self, entries="any"), rows)

    def count(self, rows: Rows) -> Scored:
        output = row_output(rows)
        scores, layout = output.scores, output.layout
        if self.form == "order":
            layout.trust()
        else:
            layout.need_probabilities()
        epsilon = np.finfo(float if layout.kind == "logits" else scores.values.dtype).eps
        values, own = self._values(rows, scores, rows.pick(output.truth))
        return Scored(values, own, rows.mass, float(epsilon), scores.upper is not None)

    def _values(self, rows: Rows, scores: Scores, truth: Array) -> tuple[Array, Array]:
        layout, form = scores.layout, self.form
        if form == "confidence" and not layout.owners:
            is_right = truth == rows.pick(row_output(rows).predictions)
            return _yes_or_no(scores.probabilities(rows.pick(scores.keys[0])), is_right)
        places = np.zeros(len(layout.classes), np.intp)
        for cls in np.flatnonzero(np.bincount(truth)):
            places[cls] = layout.place_of(int(cls))[0]
        if len(layout.owners) == 1:
            is_owner = truth == layout.owners[0]
            keys = _leaning(rows, 0, is_owner, self.end)
            if form == "order" and layout.kind != "probabilities":
                return np.stack([-keys, keys]), is_owner.astype(np.intp)
            return _yes_or_no(scores.probabilities(keys), is_owner)
        keys, own = rows.pick(scores.keys), places[truth]
        if form != "confidence":
            return keys if form == "order" else scores.probabilities(keys), own
        claim: Any = int(layout.classes.positive != 0) if len(layout.classes) == 2 else argmax(keys)
        return _yes_or_no(scores.probabilities(keys[claim, np.arange(len(own))]), claim == own)


def _yes_or_no(probability: Array, happened: Array) -> tuple[Array, Array]:
    return np.stack([1 - probability, probability]), happened.astype(np.intp)


def _leaning(rows: Rows, place: int, should_be_high: Array, end: BucketEnd) -> Array:
    """One score. A bucket's rows go to whichever of its ends is worst, or best, for the model."""
    scores = row_output(rows).scores
    keys = rows.pick(scores.keys[place])
    if scores.upper is None:
        return keys
    return np.where(should_be_high == (end == "worst"), keys, rows.pick(scores.upper))


class ConstantClassifier(ImaginedModel):
    """Always one class, and the same scores for every row: the classes' shares."""

    prediction: int

    def tally(self, spec: TallySpec[Any]) -> Any:
        if isinstance(spec, LabelsOf):
            return self.real.tally(spec)
        if isinstance(spec, ConfusionOf):
            counted = spec if spec.amounts else LabelsOf(keep_groups=spec.keep_groups)
            return self.real.tally(counted).always(self.prediction)
        labels = self.real.tally(LabelsOf(keep_groups=True))
        shares, own, mass = labels.actual / labels.total, labels.truth, labels.mass
        match spec:
            case RankingOf(cls=None):
                weights = np.array([1, len(shares) - 1]) * labels.total
                return Ranking.of(np.array([True, False]), np.zeros(2), Mass(2, weight=weights))
            case RankingOf():
                return Ranking.of(own == spec.cls, np.zeros(mass.size), mass)
            case ScoredOf(form="confidence"):
                shares, own = _yes_or_no(shares.max(), own == shares.argmax())
        return Scored(np.broadcast_to(shares[:, None], (len(shares), len(own))), own, mass)


class PerfectModel(ImaginedModel):
    """Right on every row, of a test set that has grown by some factor."""

    growth: float

    def tally(self, spec: TallySpec[Any]) -> Any:
        keep_groups = not isinstance(spec, _MatrixSpec) or spec.keep_groups
        labels = self.real.tally(LabelsOf(keep_groups=keep_groups))
        truth, mass, size = labels.truth, labels.mass.repeated(self.growth), len(labels.classes)
        if isinstance(spec, ScoredOf):
            return Scored(1.0 * (np.arange(size)[:, None] == truth), truth, mass)
        if not isinstance(spec, RankingOf):
            return replace(labels, mass=mass)
        # Scores differ from row to row, as real ones do; some steps stand for that.
        most = np.where(truth == spec.cls, _MOST_STEPS, 1)
        if spec.entries == "rows":  # An average adds up its members' influences entry by entry.
            most[:] = max(_MOST_STEPS // size, 1)
        steps = np.clip(mass.counts.round(), 1, most).astype(int)
        entry = np.repeat(np.arange(len(steps)), steps)
        is_positive, mass = truth[entry] == spec.cls, mass.take(entry).repeated(1 / steps[entry])
        return Ranking.of(is_positive, is_positive * (1.0 + np.arange(len(entry))), mass)
