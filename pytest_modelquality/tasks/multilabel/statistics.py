"""Metrics bound to a tagger's labels: their values, and their influences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self, cast

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, name_list
from ...core.dataset import Sides, Tallies
from ...core.estimate import ImaginedRow, MeanEstimate
from ...core.rows import Amounts, Rows
from ...core.statistic import BucketEnd, Reading
from ..classes.count_metrics import Support
from ..classes.counts import Counts
from ..classes.kinds import ClassQuery, Forecast, LevelMetric, RankingMetric
from ..classes.of_counts import CountsEstimate, CountsStatistic
from ..classes.of_rankings import RankingStatistic
from ..classes.ranking import Ranking
from ..classes.statistic import (
    ClassifierStatistic,
    Entries,
    LevelStatistic,
    RowMeanStatistic,
    Scheme,
)
from .imagined import ConstantTagger
from .metrics import BrierMetric, RowMetric, brier
from .output import tagger
from .tallies import ForecastOf, LabelRankingOf, LabelSetsOf, TagChanges, Tagging, TaggingOf

_TN = Counts._fields.index("tn")


class LabelSetEach(Scheme):
    noun = "label"

    def statistics(self, query: ClassQuery, data: Tallies) -> Sequence[ClassifierStatistic]:
        return _kind_of(query).of(self, query, data, _targets(query, data))

    def labels(self, data: Tallies, keep_groups: bool = False) -> Tagging:
        return data.tally(LabelSetsOf())

    def answers(self, data: Tallies, keep_groups: bool = False, amounts: Amounts = ()) -> Tagging:
        return data.tally(TaggingOf())

    def paired(self, sides: Sides) -> TagChanges:
        return TagChanges.of(sides)

    def ranking(
        self,
        data: Tallies,
        cls: int | None,
        end: BucketEnd = "worst",
        balanced: bool = False,
        entries: Entries = "any",
    ) -> Ranking:
        return data.tally(LabelRankingOf(cls))

    def forecast(self, data: Tallies, cls: int) -> Forecast:
        return data.tally(ForecastOf(cls))

    def constant_model(self, data: Tallies) -> Tallies:
        return ConstantTagger(data, range(0))

    def members(self, statistic: ClassifierStatistic, sides: Sequence[Tallies]) -> Array:
        if statistic.average in ("macro", "weighted"):
            return statistic.covered(sides)
        return np.arange(len(statistic.classes))

    def missing_class(self, statistic: ClassifierStatistic, data: Tallies) -> str:
        actual = statistic.margins(data).actual
        if statistic.cls is not None:
            return "" if actual[statistic.cls] else f"no row has the label {statistic.class_name}"
        is_wanted = statistic.average == "macro" and statistic.classes.declared
        if not is_wanted or statistic.members is not None or actual.all():
            return ""
        absent = name_list(statistic.names_of(np.flatnonzero(actual == 0)), 5)
        return f"classes= lists {absent}, which no row has"

    def strata(self, statistic: ClassifierStatistic) -> Iterator[int | None]:
        yield None
        if statistic.cls is not None or statistic.average in ("macro", "weighted"):
            yield from statistic.member_classes.tolist()

    def worst_row(self, estimate: CountsEstimate, sign: int, heaviest: Array) -> ImaginedRow:
        """It has as many labels, true or predicted, as the fullest row; each where it pulls most.

        A row that is wrong on all of 10,000 labels would outweigh the whole test set.
        """
        weight, members = heaviest[-1], estimate.statistic.member_classes
        own, every = heaviest[members] / weight, np.ones(len(members))
        shares = np.array([own, every, own, 0 * every])  # In the order of the counts.
        pulls = np.array([sign * _pull(estimate, at, weight, one) for at, one in enumerate(shares)])
        pulls -= pulls[_TN]
        by_row = cast(Tagging, estimate.tally).by_row
        fullest = max(int((by_row.total - by_row.tn).max()), 1)
        chosen = np.argsort(-pulls.max(0), kind="stable")[:fullest]
        kinds = pulls.argmax(0)[chosen]
        outcome = np.zeros((len(Counts._fields), len(estimate.statistic.classes)))
        outcome[kinds, members[chosen]] = shares[kinds, chosen]
        outcome[_TN] = 1 - outcome.sum(0)
        return ImaginedRow(0, weight, outcome)


class RowMean(RowMeanStatistic):
    """For `average="samples"`, and for the metrics of a row's whole set."""

    def row_values(self, data: Tallies) -> Array:
        """A row with no label on either side is perfect; any other undefined one is the worst."""
        counts, metric = cast(Tagging, self.margins(data)).by_row, self.metric
        with np.errstate(all="ignore"):
            values = np.asarray(metric(counts, **self.parameters), float)
        otherwise = np.where(counts.tn == counts.total, metric.best, metric.worst)
        return np.where(np.isfinite(values), values, otherwise)

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> MeanEstimate:
        mass, metric = self.margins(data).mass, self.metric
        return MeanEstimate(self.row_values(data), mass, metric.range, metric.direction)


class BrierMean(RowMean):
    def over(self, *sides: Tallies) -> Self:
        """Two models are compared on the labels that have rows, since both must score those."""
        if self.members is not None:
            return self
        if len(sides) == 1:
            return replace(self, members=np.arange(len(self.classes)))
        return replace(self, members=np.flatnonzero(tagger(sides[0]).truth.totals()))

    def row_values(self, data: Tallies) -> Array:
        labels = tuple(self.over(data).member_classes.tolist())

        def errors() -> Array:
            return np.asarray(sum(brier(data.tally(ForecastOf(k))) for k in labels) / len(labels))

        return data.cached(("brier", labels), errors) if isinstance(data, Rows) else errors()


class RowTotal(ClassifierStatistic):
    """`support` with no label named: a row counts once, however many labels it has."""

    def reading(self, data: Tallies) -> Reading:
        return Reading(float(data.size))


def _kind_of(query: ClassQuery) -> type[ClassifierStatistic]:
    metric = query.metric
    if isinstance(metric, RankingMetric):
        if metric.is_balanced(query.parameters):
            raise InputError('multi_class="ovo" is for classes that exclude each other. Remove it.')
        return RankingStatistic
    if isinstance(metric, BrierMetric | LevelMetric):
        return BrierMean if isinstance(metric, BrierMetric) else LevelStatistic
    if isinstance(metric, RowMetric) or query.average == "samples":
        return RowMean
    is_of_labels = query.cls is not None or query.per_class or query.average not in (None, "micro")
    return RowTotal if isinstance(metric, Support) and not is_of_labels else CountsStatistic


def _targets(query: ClassQuery, data: Tallies) -> list[int | None]:
    metric, output = query.metric, tagger(data)
    if query.per_class:
        has_rows = data.tally(LabelSetsOf()).rows > 0
        has_rows[: output.listed] = True
        # With no label to gate, the gate must not pass for want of checks.
        return list(np.flatnonzero(has_rows).tolist() or range(len(output.classes)))
    if query.cls is not None:
        return [output.classes.index(query.cls, "cls")]
    if metric.has_class and not (query.average or metric.usual_average):
        raise InputError(
            f"{metric.name} needs to know which of the labels {listing(output.classes.names)} it "
            'is about. Pass cls=, average="micro" or average="macro", or to a gate per_class=True.'
        )
    return [None]


def _pull(estimate: CountsEstimate, count: int, weight: float, share: Array) -> Array:
    """Each member's part of the value, once a share of a new row is in one of its counts."""
    statistic, metric = estimate.statistic, estimate.statistic.metric
    counts = statistic.selected(estimate.counts)
    added = np.zeros((len(counts), len(share)))
    added[count] += weight * share
    added[_TN] += weight * (1 - share)
    values = metric(Counts(*map(np.add, counts, added)), **statistic.parameters)
    filled = np.where(np.isfinite(values), values, metric.worst)
    return np.asarray(filled * statistic.count_shares(counts))
