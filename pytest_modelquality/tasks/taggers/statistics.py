"""A tagger's own metrics, and every metric bound to its labels: values and influences."""

from typing import Any, Self, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...core.dataset import Sides, Tallies
from ...core.rows import Amounts, Rows
from ...core.statistic import BucketEnd, ImaginedRow, MeanEstimate, Reading
from ..classes.count_metrics import Support
from ..classes.counts import Counts
from ..classes.kinds import ClassifierMetric, ClassQuery, Forecast, LevelMetric, RankingMetric
from ..classes.of_counts import CountsEstimate, CountsStatistic
from ..classes.of_rankings import RankingStatistic
from ..classes.statistic import ClassifierStatistic, LevelStatistic, RowMeanStatistic, Scheme
from . import tallies
from .output import tagger
from .tallies import TagChanges, Tagging


class RowMetric(ClassifierMetric):
    """Its `Counts` have a value for each row, and count that row's labels."""

    reads = "row_counts"


@RowMetric.define(range=(0, 1), is_share_of_rows=True)
def subset_accuracy(row_counts: Counts) -> Any:
    """The share of rows whose predicted labels are exactly the true ones."""
    return row_counts.fp + row_counts.fn == 0


@RowMetric.define(range=(0, 1), higher_is_better=False, no_skill="constant")
def hamming_loss(row_counts: Counts) -> Any:
    """The share of all (row, label) pairs that are wrong."""
    return (row_counts.fp + row_counts.fn) / row_counts.total


class BrierMetric(ClassifierMetric):
    needs_scores = True


@BrierMetric.define(range=(0, 1), higher_is_better=False, no_skill="constant")
def brier(forecast: Forecast) -> Array:
    """The mean squared error of the probabilities, over the rows and the labels."""
    return np.asarray(np.square(forecast.probability - forecast.happened))


class LabelSetEach(Scheme):
    noun = "label"
    ranking = tallies.LabelRankingOf

    def kind_of(self, query: ClassQuery) -> type[ClassifierStatistic]:
        metric = query.metric
        if isinstance(metric, RankingMetric) and metric.is_balanced(query.parameters):
            raise InputError('multi_class="ovo" is for classes that exclude each other. Remove it.')
        if isinstance(metric, RankingMetric):
            return RankingStatistic
        if isinstance(metric, BrierMetric | LevelMetric):
            return BrierMean if isinstance(metric, BrierMetric) else LevelStatistic
        if isinstance(metric, RowMetric) or query.average == "samples":
            return RowMean
        is_of_rows = query.cls is None and not query.per_class and query.average in (None, "micro")
        return RowTotal if isinstance(metric, Support) and is_of_rows else CountsStatistic

    def listed(self, data: Tallies) -> int:
        return tagger(data).listed

    def labels(self, data: Tallies, keep_groups: bool = False) -> Tagging:
        return data.tally(tallies.LabelSetsOf())

    def answers(self, data: Tallies, keep_groups: bool = False, amounts: Amounts = ()) -> Tagging:
        return data.tally(tallies.TaggingOf())

    def paired(self, sides: Sides) -> TagChanges:
        return TagChanges.of(sides)

    def forecast(self, data: Tallies, cls: int) -> Forecast:
        return data.tally(tallies.ForecastOf(cls))

    def constant_model(self, data: Tallies) -> Tallies:
        return tallies.ConstantTagger(data, range(0))

    def worst_row(self, estimate: CountsEstimate, sign: int, heaviest: Array) -> ImaginedRow:
        """It has as many labels, true or predicted, as the fullest row.

        A row that is wrong on all of 10,000 labels would outweigh the whole test set.
        """
        labels = cast(Tagging, estimate.tally).most_labels
        return estimate.worst_row_of(max(labels, 1), sign, heaviest)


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

    def heaviest_units(self, data: Tallies) -> Array:
        """A row counts once, however many labels it has."""
        return super().heaviest_units(data)[-1:]


class BrierMean(RowMean):
    def over(self, *sides: Tallies) -> Self:
        """Two models are compared on the labels that have rows, since both must score those."""
        if self.members is not None:
            return self
        if len(sides) == 1:
            return replace(self, members=np.arange(len(self.classes)))
        return replace(self, members=np.flatnonzero(tagger(sides[0]).truth.counts))

    def row_values(self, data: Tallies) -> Array:
        labels = tuple(self.over(data).member_classes.tolist())

        def errors() -> Array:
            forecasts = (self.scheme.forecast(data, label) for label in labels)
            return np.asarray(sum(map(brier, forecasts)) / len(labels))

        return data.cached(("brier", labels), errors) if isinstance(data, Rows) else errors()


class RowTotal(ClassifierStatistic):
    """`support` with no label named: a row counts once, however many labels it has."""

    def reading(self, data: Tallies) -> Reading:
        return Reading(float(data.size))
