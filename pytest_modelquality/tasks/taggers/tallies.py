"""The tallies that a tagger's statistics can ask for."""

from functools import cached_property
from typing import Self, TypeVar, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, distinct, factorize
from ...core.dataset import ImaginedModel, Sides, TallySpec, kept
from ...core.mass import Mass
from ...core.pair import Pair
from ...core.rows import Rows
from ..classes.counts import ClassTally, Contributions, Counts, Move, PairedTally
from ..classes.kinds import Forecast
from ..classes.ranking import Ranking, RankingSpec
from .output import tagger
from .sets import LabelSets

T = TypeVar("T")


class Tagging(ClassTally):
    """True and predicted sets, entry by entry."""

    truth: LabelSets
    predicted: LabelSets
    found: LabelSets
    missed: LabelSets
    false_alarms: LabelSets
    mass: Mass

    def against(self, predicted: LabelSets) -> "Tagging":
        return Tagging(self.truth, predicted, *self.truth.venn(predicted), self.mass)

    @property
    def width(self) -> int:
        """The number of labels."""
        return self.truth.width

    @cached_property
    def total(self) -> float:
        return float(self.mass.weights.sum())

    @cached_property
    def counts(self) -> Counts:
        """For each label: its rows' weights."""
        if self.mass.is_plain:
            missed, false = self.missed.counts, self.false_alarms.counts
            return _completed(self.truth.counts - missed, false, missed, self.mass.size)
        weights, outcomes = self.mass.weights, (self.found, self.false_alarms, self.missed)
        tp, fp, fn = (sets.weighed(weights) for sets in outcomes)
        # What rounding leaves of the total is no true negative, and would define a specificity.
        touched = sum(sets.weighed(weights > 0) for sets in outcomes)
        tn = np.where(touched < np.count_nonzero(weights), self.total - tp - fp - fn, 0)
        return Counts(tp, fp, fn, np.maximum(tn, 0), 0 * tp)

    @cached_property
    def rows(self) -> Array:
        return self.truth.once.counts

    @cached_property
    def flagged_rows(self) -> Array:
        return self.predicted.once.counts

    @cached_property
    def without_weights(self) -> Self:
        return replace(self, mass=replace(self.mass, weight=None))

    @cached_property
    def by_row(self) -> Counts:
        """For each entry: its labels."""
        missed, false = self.missed.lengths.astype(float), self.false_alarms.lengths.astype(float)
        return _completed(self.truth.lengths - missed, false, missed, self.width)

    @cached_property
    def errors(self) -> Array:
        """For each entry: how many of its labels are wrong."""
        wrong = np.append(self.missed.rows, self.false_alarms.rows)
        return np.bincount(wrong, minlength=self.mass.size)

    @cached_property
    def units(self) -> Mass:
        """Those that have each label; and, in the last place, all of them.

        A row that has a label several times is still one unit, and weighs as much more.
        """
        mass = self.mass
        if mass.is_plain and mass.groups is None and not self.truth.places:
            return Mass(self.width + 1, np.append(self.truth.counts, mass.size))
        rows, labels = np.arange(mass.size), np.full(mass.size, self.width)
        if self.truth.places and mass.groups is None:
            mass = replace(mass, groups=rows)
        mass = mass.take(np.append(self.truth.rows, rows))
        return mass.units_by(np.append(self.truth.labels, labels), self.width + 1)

    @cached_property
    def most_labels(self) -> int:
        """How many different labels the fullest row has, true or predicted."""
        cells = distinct(np.append(self.truth.cells, self.predicted.cells))
        return int(np.bincount(cells // self.width).max(initial=0))

    def heaviest_by_class(self) -> tuple[Array, Array]:
        heaviest = self.units.heaviest_or_any
        return heaviest[:-1], np.maximum(heaviest[:-1], heaviest[-1])

    @property
    def contributions(self) -> Contributions:
        moves = [
            Move(None, "tn", np.arange(self.mass.size)),
            _move("tn", "tp", self.found),
            _move("tn", "fp", self.false_alarms),
            _move("tn", "fn", self.missed),
        ]
        return Contributions(self.mass, moves, has_repeats=bool(self.truth.places))


class TagChanges(PairedTally):
    """The cells in which two models differ, on the same entries."""

    old: Tagging
    new: Tagging

    @classmethod
    def of(cls, sides: Sides | Pair) -> "TagChanges":
        old, new = cast(Rows, sides.old), sides.new
        return old.cached("changes", lambda: cls(old.tally(TaggingOf()), new.tally(TaggingOf())))

    @cached_property
    def kinds(self) -> tuple[LabelSets, LabelSets, LabelSets, LabelSets]:
        """The true cells that were broken and fixed, and the false alarms raised and ended."""
        _, broken, fixed = self.new.missed.venn(self.old.missed)
        _, raised, ended = self.new.false_alarms.venn(self.old.false_alarms)
        return broken, fixed, raised, ended

    @property
    def churn(self) -> Array:
        broken, fixed, _, _ = self.kinds
        cells, places = factorize(np.append(broken.cells, fixed.cells))
        net = np.bincount(places, np.repeat([1, -1], [len(broken), len(fixed)]))
        return np.bincount(cells % self.new.width, net**2, self.new.width)

    @property
    def contributions(self) -> Contributions:
        broken, fixed, raised, ended = self.kinds
        of_truth = _move("tp", "fn", broken), _move("fn", "tp", fixed)
        of_alarms = _move("tn", "fp", raised), _move("fp", "tn", ended)
        return Contributions(self.new.mass, [*of_truth, *of_alarms])


def _move(source: str, target: str, cells: LabelSets) -> Move:
    return Move(source, target, cells.rows, cells.labels)


def _completed(tp: Array, fp: Array, fn: Array, total: int) -> Counts:
    return Counts(tp, fp, fn, total - tp - fp - fn, 0 * tp)


class LabelSetsOf(TallySpec[Tagging]):
    """The labels alone, as a perfect model's tagging."""

    def count(self, rows: Rows) -> Tagging:
        truth = tagger(rows).truth.take(rows.index)
        none = truth.emptied
        return Tagging(truth, truth, truth, none, none, rows.mass)


class TaggingOf(TallySpec[Tagging]):
    def count(self, rows: Rows) -> Tagging:
        return rows.tally(LabelSetsOf()).against(tagger(rows).predictions.take(rows.index))


class LabelRankingOf(RankingSpec):
    def fetch(self, rows: Rows) -> Ranking:
        return RankingSpec.fetch(replace(self, end="worst"), rows)  # No engine buckets these.

    def count(self, rows: Rows) -> Ranking:
        scores, truth, mass = tagger(rows).scores, rows.tally(LabelSetsOf()).truth, rows.mass
        if self.cls is not None:
            is_positive, score = truth.mask[self.cls], rows.pick(scores.for_ranking()[self.cls])
        else:
            is_positive, score = truth.mask.ravel(), rows.pick(scores.for_ranking()).ravel()
            weight = None if mass.is_plain else np.tile(mass.weights, truth.width)
            mass = Mass(len(score), weight=weight)
        return replace(Ranking.of(is_positive, score, mass), to_cutoff=scores.to_cutoff)


class ForecastOf(TallySpec[Forecast]):
    label: int

    def count(self, rows: Rows) -> Forecast:
        scores = tagger(rows).scores
        scores.layout.need_probabilities()
        chances = scores.to_cutoff(rows.pick(scores.for_ranking()[self.label])).astype(float)
        return Forecast(chances, rows.tally(LabelSetsOf()).truth.mask[self.label], rows.mass)

    def fetch(self, rows: Rows) -> Forecast:
        return self.count(rows)  # Those of all labels together would outweigh the scores.


class ConstantTagger(ImaginedModel):
    """The same labels for every row, and the same scores."""

    prediction: range

    def tally(self, spec: TallySpec[T]) -> T:
        labels = self.real.tally(LabelSetsOf())
        match spec:
            case TaggingOf():
                return cast(T, kept(labels.memo, self.prediction, lambda: self._tagging(labels)))
            case LabelRankingOf():
                return cast(T, self._ranking(labels, spec.cls))
            case ForecastOf():
                share = np.full(labels.mass.size, labels.actual[spec.label] / labels.total)
                return cast(T, Forecast(share, labels.truth.mask[spec.label], labels.mass))
        return self.real.tally(spec)

    def _tagging(self, labels: Tagging) -> Tagging:
        size, width = labels.mass.size, labels.width
        cells = np.add.outer(np.arange(size) * width, np.array(self.prediction, np.int64))
        return labels.against(replace(labels.truth.emptied, cells=cells.ravel()))

    def _ranking(self, labels: Tagging, label: int | None) -> Ranking:
        if label is not None:
            return Ranking.of(labels.truth.mask[label], np.zeros(labels.mass.size), labels.mass)
        weights = np.array([labels.counts.positives.sum(), labels.counts.negatives.sum()])
        return Ranking.of(np.array([True, False]), np.zeros(2), Mass(2, weight=weights))
