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
    mass: Mass

    @property
    def width(self) -> int:
        """The number of labels."""
        return self.truth.width

    @cached_property
    def total(self) -> float:
        return float(self.mass.weights.sum())

    @cached_property
    def found(self) -> LabelSets:
        return self.truth.only(self._is_found)

    @cached_property
    def missed(self) -> LabelSets:
        return self.truth.only(~self._is_found)

    @cached_property
    def false_alarms(self) -> LabelSets:
        return self.predicted - self.truth

    @cached_property
    def counts(self) -> Counts:
        """For each label: its rows' weights."""
        if self.mass.is_plain:
            return self.unweighted
        weights = self.mass.weights
        tp, fp, fn = (sets.totals(weights) for sets in self.outcomes)
        # What rounding leaves of the total is no true negative, and would define a specificity.
        touched = sum(sets.totals(weights > 0) for sets in self.outcomes)
        tn = np.where(touched < np.count_nonzero(weights), self.total - tp - fp - fn, 0)
        return Counts(tp, fp, fn, np.maximum(tn, 0), 0 * tp)

    @cached_property
    def unweighted(self) -> Counts:
        """For each label: its entries."""
        actual, flagged = self.truth.totals(), self.predicted.totals()
        tp = np.bincount(self.truth.labels, self._is_found, self.width)
        return _completed(tp, flagged - tp, actual - tp, self.mass.size)

    @cached_property
    def rows(self) -> Array:
        return self.truth.once.totals()

    @cached_property
    def flagged_rows(self) -> Array:
        return self.predicted.once.totals()

    @cached_property
    def without_weights(self) -> Self:
        return replace(self, mass=replace(self.mass, weight=None))

    @cached_property
    def by_row(self) -> Counts:
        """For each entry: its labels."""
        tp = np.bincount(self.truth.rows, self._is_found, self.mass.size)
        return _completed(tp, self.predicted.lengths - tp, self.truth.lengths - tp, self.width)

    @property
    def outcomes(self) -> tuple[LabelSets, LabelSets, LabelSets]:
        """The cells of the first three `Counts`. Every other cell is a true negative."""
        return self.found, self.false_alarms, self.missed

    @cached_property
    def units(self) -> Mass:
        """Those that have each label; and, in the last place, all of them.

        A row that has a label several times is still one unit, and weighs as much more.
        """
        rows, labels = np.arange(self.mass.size), np.full(self.mass.size, self.width)
        mass = self.mass
        if self.truth.may_repeat and mass.groups is None:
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
        return Contributions(self.mass, moves, has_repeats=self.truth.may_repeat)

    @cached_property
    def _is_found(self) -> Array:
        return self.truth.are_in(self.predicted)


class TagChanges(PairedTally):
    """The cells in which two models differ, on the same entries."""

    old: Tagging
    new: Tagging

    @classmethod
    def of(cls, sides: Sides) -> "TagChanges":
        old, new = cast(Rows, sides.old), sides.new
        return old.cached("changes", lambda: cls(old.tally(TaggingOf()), new.tally(TaggingOf())))

    @cached_property
    def kinds(self) -> tuple[LabelSets, LabelSets, LabelSets, LabelSets]:
        """The true cells that were broken and fixed, and the false alarms raised and ended."""
        old, new = self.old, self.new
        raised, ended = new.false_alarms - old.false_alarms, old.false_alarms - new.false_alarms
        return new.missed - old.missed, old.missed - new.missed, raised, ended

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


def changes_of(pair: Pair) -> TagChanges:
    return TagChanges.of(Sides(pair.old, pair.new, aligned=True))


def _move(source: str, target: str, cells: LabelSets) -> Move:
    return Move(source, target, cells.rows, cells.labels)


def _completed(tp: Array, fp: Array, fn: Array, total: int) -> Counts:
    return Counts(tp, fp, fn, total - tp - fp - fn, 0 * tp)


class LabelSetsOf(TallySpec[Tagging]):
    """The labels alone, as a perfect model's tagging."""

    def count(self, rows: Rows) -> Tagging:
        truth = tagger(rows).truth.take(rows.index)
        return Tagging(truth, truth, rows.mass)


class TaggingOf(TallySpec[Tagging]):
    def count(self, rows: Rows) -> Tagging:
        predicted = tagger(rows).predictions.take(rows.index)
        return replace(rows.tally(LabelSetsOf()), predicted=predicted)


class LabelRankingOf(RankingSpec):
    def fetch(self, rows: Rows) -> Ranking:
        return RankingSpec.fetch(replace(self, end="worst"), rows)  # No engine buckets these.

    def count(self, rows: Rows) -> Ranking:
        scores, truth, mass = tagger(rows).scores, rows.tally(LabelSetsOf()).truth, rows.mass
        if self.cls is not None:
            is_positive, score = truth.has(self.cls), rows.pick(scores.for_ranking()[self.cls])
        else:
            score = rows.pick(scores.for_ranking()).ravel()
            is_positive = np.zeros(len(score), bool)
            is_positive[truth.labels * truth.size + truth.rows] = True
            weight = None if mass.is_plain else np.tile(mass.weights, truth.width)
            mass = Mass(len(score), weight=weight)
        return replace(Ranking.of(is_positive, score, mass), to_cutoff=scores.to_cutoff)


class ForecastOf(TallySpec[Forecast]):
    label: int

    def count(self, rows: Rows) -> Forecast:
        scores = tagger(rows).scores
        scores.layout.need_probabilities()
        chances = scores.to_cutoff(rows.pick(scores.for_ranking()[self.label])).astype(float)
        return Forecast(chances, rows.tally(LabelSetsOf()).truth.has(self.label), rows.mass)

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
