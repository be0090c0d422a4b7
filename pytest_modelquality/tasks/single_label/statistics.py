"""A classifier's metrics bound to its classes: their values, and their influences."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import astuple, replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, name_list
from ...core.dataset import Sides, Tallies
from ...core.mass import Mass
from ...core.metric import Metric
from ...core.rows import Amounts, Rows, Stack
from ...core.statistic import (
    WEIGHTLESS,
    BucketEnd,
    Estimate,
    ImaginedRow,
    MeanEstimate,
    NoInfluence,
    Reading,
)
from ..classes import kinds
from ..classes.counts import Counts
from ..classes.kinds import ClassifierMetric, ClassQuery, Forecast
from ..classes.of_counts import CountsEstimate, CountsStatistic
from ..classes.of_rankings import RankingStatistic
from ..classes.statistic import (
    ONE_CLASS,
    ClassifierStatistic,
    LabelStatistic,
    LevelStatistic,
    RowMeanStatistic,
    Scheme,
)
from .confusion import INVALID, CellValues, Confusion, Joint
from .metrics import ConfusionMetric, ScoredMetric
from .output import classifier, row_output
from .tallies import ConfusionOf, ConstantClassifier, LabelsOf, RankingOf, Scored, ScoredOf

_CELLS_TRIED = 8


class OneClassEach(Scheme):
    is_exclusive = True
    ranking = RankingOf

    def kind_of(self, query: ClassQuery) -> type[ClassifierStatistic]:
        if query.average == "samples":
            raise InputError('average="samples" is for task="multilabel". Here, use "micro".')
        return next(kind for reads, kind in STATISTICS.items() if isinstance(query.metric, reads))

    def default_class(self, metric: ClassifierMetric, data: Tallies) -> int:
        output = classifier(data)
        default = output.layout.default_class if metric.needs_scores else output.classes.positive
        if default is None:
            positive = ", or give the predictions a pos_label=" if len(output.classes) == 2 else ""
            raise InputError(
                f"{metric.name} needs to know which of {listing(output.classes.names)} it is "
                f'about. Pass cls= or average="macro", or to a gate per_class=True{positive}.'
            )
        return default

    def labels(self, data: Tallies, keep_groups: bool = False) -> Confusion:
        return data.tally(LabelsOf(keep_groups=keep_groups))

    def answers(self, data: Tallies, keep_groups: bool = False, amounts: Amounts = ()) -> Confusion:
        return data.tally(ConfusionOf(amounts, keep_groups=keep_groups))

    def counts_by_slice(self, stack: Stack, cls: int) -> Counts:
        rows, output = stack.rows, row_output(stack.rows)
        own, answers = rows.pick(output.truth) == cls, rows.pick(output.predictions)
        flagged, void = answers == cls, ~own & (answers == INVALID)
        masks = own & flagged, ~own & flagged, own & ~flagged, ~(own | flagged | void), void
        return Counts(*map(stack.totals, masks))

    def paired(self, sides: Sides) -> Joint | None:
        old, new = sides.old, sides.new
        if not (sides.aligned and isinstance(old, Rows) and isinstance(new, Rows)):
            return None

        def count() -> Joint:
            before, after = row_output(old), row_output(new)
            keys = new.pick(after.truth), old.pick(before.predictions), new.pick(after.predictions)
            (truth, *answers), mass = new.mass.merged(*keys, keep_groups=True)
            return Joint(*(Confusion(after.classes.names, truth, one, mass) for one in answers))

        return old.cached("joint", count)

    def forecast(self, data: Tallies, cls: int) -> Forecast:
        scored = data.tally(ScoredOf("probabilities", entries="groups"))
        layout = classifier(data).layout
        place, is_reversed = layout.place_of(cls)
        row = place if len(layout.owners) > 1 else int(not is_reversed)
        if not scored.bucketed:
            return Forecast(scored.values[row], scored.own == row, scored.mass)
        best = data.tally(ScoredOf("probabilities", "best", "groups"))
        ends = scored.values[row], best.values[row]
        return Forecast(np.minimum(*ends), scored.own == row, scored.mass, np.maximum(*ends))

    def constant_model(self, data: Tallies) -> Tallies:
        return ConstantClassifier(data, int(self.labels(data).actual.argmax()))

    def members(self, statistic: ClassifierStatistic, sides: Sequence[Tallies]) -> Array:
        is_whole = len(sides) == 1 and not sides[0].is_slice
        if is_whole and statistic.classes.declared:
            return np.arange(len(statistic.classes))
        if is_whole and statistic.metric.needs_scores and classifier(sides[0]).has_predictions:
            return np.flatnonzero(self.answers(sides[0]).present)
        return statistic.covered(sides)

    def missing_class(self, statistic: ClassifierStatistic, data: Tallies) -> str:
        classes, cls = statistic.classes, statistic.cls
        is_of_all = statistic.average and classes.declared and statistic.members is None
        if not is_of_all and cls in (None, classes.positive):
            return ""
        actual = statistic.margins(data).actual
        wanted = range(len(classes)) if cls is None else [cls]
        if not (absent := [classes.names[k] for k in wanted if not actual[k]]):
            return ""
        present = statistic.names_of(np.flatnonzero(actual)[:13])
        shown = name_list(present[:12]) + (", ..." if len(present) > 12 else "")
        return f"no row is of class {name_list(absent, 5)}; the classes present are {shown}"

    def strata(self, statistic: ClassifierStatistic) -> Iterable[int]:
        size = len(statistic.classes)
        return range(size) if statistic.cls is None or size == 2 else [statistic.cls]

    def worst_row(self, estimate: CountsEstimate, sign: int, heaviest: Array) -> ImaginedRow:
        def as_counts(row: ImaginedRow) -> ImaginedRow:
            truth, prediction = np.array([[row.stratum], [row.outcome]])
            alone = Confusion(statistic.classes.names, truth, prediction, Mass(1))
            return row._replace(outcome=np.array(alone.counts))

        statistic = estimate.statistic
        gradient = CellValues.of(statistic.slopes(estimate.counts))
        rows = _steepest_cells(statistic, gradient, estimate.tally.total, sign, heaviest)
        return max(map(as_counts, rows), key=lambda row: sign * estimate.plus(row).value)


class MatrixStatistic(LabelStatistic):
    """A metric of the whole matrix."""

    metric: ConfusionMetric

    def reading(self, data: Tallies) -> Reading:
        confusion = self.tally(data)
        return self.defined_or(self.values(confusion)) if confusion.total else WEIGHTLESS

    def values(self, tally: Any) -> Any:
        return self.metric(tally, **self.parameters)

    def gradient(self, confusion: Confusion) -> CellValues:
        return self.metric.gradient(confusion, **self.parameters)

    def estimate_of(self, tally: Confusion) -> "MatrixEstimate":
        return MatrixEstimate(self, tally)

    def variance_of_change(self, sides: Sides) -> float:
        """With the gradient taken between the two models, which makes it McNemar's for a rate."""
        if (joint := ONE_CLASS_EACH.paired(sides)) is None:
            raise NoInfluence
        old, new, gradient = joint.old, joint.new, self.gradient(joint.mean)
        change = gradient.at(old.truth, old.prediction) - gradient.at(new.truth, new.prediction)
        return new.mass.variance(change)


class MatrixEstimate(Estimate):
    statistic: MatrixStatistic
    confusion: Confusion

    @cached_property
    def value(self) -> float:
        return float(self.statistic.values(self.confusion))

    @property
    def mass(self) -> Mass:
        return self.confusion.mass

    @property
    def scale(self) -> tuple[float, float]:
        return self.statistic.metric.scale(self.confusion, **self.statistic.parameters)

    def slopes(self) -> Array:
        confusion = self.confusion
        return self.statistic.gradient(confusion).at(confusion.truth, confusion.prediction)

    def extreme_rows(self, sign: int, heaviest: Array) -> Sequence[ImaginedRow]:
        gradient = self.statistic.gradient(self.confusion)
        rows = _steepest_cells(self.statistic, gradient, self.confusion.total, sign, heaviest)
        pooled = replace(self, confusion=Confusion.of(*astuple(self.confusion)))  # Without groups.
        return [max(rows, key=lambda row: sign * pooled.plus(row).value)]

    def corrected(self, row: ImaginedRow) -> ImaginedRow:
        return row._replace(outcome=row.stratum)

    def plus(self, row: ImaginedRow) -> Self:
        classes, truth, prediction, mass = astuple(self.confusion)
        cells = np.append(truth, row.stratum), np.append(prediction, row.outcome)
        return replace(self, confusion=Confusion(classes, *cells, mass.plus(row.weight)))


class ScoredStatistic(RowMeanStatistic):
    """A metric of every class's score. One that gives no value for each row has no bound."""

    metric: ScoredMetric

    def reading(self, data: Tallies) -> Reading:
        scored = data.tally(ScoredOf(self.metric.form))
        if self.has_one_class(data):
            return ONE_CLASS
        if not scored.bucketed:
            return self._mean(scored)
        best = ScoredOf(self.metric.form, "best")
        return self.from_buckets(self._mean(scored), lambda: self._mean(data.tally(best)))

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> MeanEstimate:
        scored = data.tally(ScoredOf(self.metric.form, end, "groups"))
        values = self.metric(scored, **self.parameters)
        if not np.ndim(values):
            raise NoInfluence
        scale = self.metric.scale(scored, **self.parameters)
        return MeanEstimate(values, scored.mass, scale, self.metric.direction)

    def _mean(self, scored: Scored) -> Reading:
        values, mass = self.metric(scored, **self.parameters), scored.mass
        if np.ndim(values):
            values = np.average(values, weights=None if mass.is_plain else mass.weights)
        return self.defined_or(values)


STATISTICS: Mapping[type[Metric], type[ClassifierStatistic]] = {
    kinds.CountsMetric: CountsStatistic,
    ConfusionMetric: MatrixStatistic,
    kinds.RankingMetric: RankingStatistic,
    ScoredMetric: ScoredStatistic,
    kinds.LevelMetric: LevelStatistic,
}
ONE_CLASS_EACH = OneClassEach()
statistics_of = ONE_CLASS_EACH.statistics


def _steepest_cells(
    statistic: ClassifierStatistic, gradient: CellValues, total: float, sign: int, heaviest: Array
) -> list[ImaginedRow]:
    """The gradient picks a few cells for the worst row, and the exact value picks among them."""
    truth, prediction = gradient.extremes()
    if not statistic.metric.needs_predictions:
        truth = prediction = np.arange(len(heaviest))
    elif np.ptp(gradient.at(truth, prediction)) * total < 1e-12:
        # No valid answer differs from another: there is one class, or this is invalid_rate.
        truth = np.append(truth, np.argmax(heaviest))
        prediction = np.append(prediction, INVALID)
    pull = sign * heaviest[truth] * gradient.at(truth, prediction)
    tried = np.argsort(-pull, kind="stable")[:_CELLS_TRIED]
    return [ImaginedRow(truth[cell], heaviest[truth[cell]], prediction[cell]) for cell in tried]
