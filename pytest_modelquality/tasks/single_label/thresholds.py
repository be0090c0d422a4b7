"""A classifier's matrix, what each cut-off on its score would do, and choosing one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from msgspec.structs import replace

from ...base.arguments import finite, share, whole
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.mass import Mass
from ...core.metric import Metric, find_metric
from ...core.rows import Amounts, Rows
from ..classes.count_metrics import f1, fpr, precision, recall, specificity
from ..classes.counts import Counts
from ..classes.kinds import ClassQuery, CountsMetric
from ..classes.ranking import Ranking
from ..classes.ranking_metrics import auc
from ..classes.statistic import LabelStatistic
from ..subject import BasePredictions, unwrap
from .confusion import Confusion
from .metrics import ConfusionMetric
from .output import classifier, row_output
from .statistics import ONE_CLASS_EACH, statistics_of
from .tallies import ConfusionOf, CurveOf, LabelsOf, RankingOf

if TYPE_CHECKING:
    import pandas as pd

_SLACK = 1e-12


def choose_threshold(
    validation: BasePredictions,
    *,
    maximize: str | Metric | None = None,
    minimize: str | Metric | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    top_k: int | None = None,
    **parameters: Any,
) -> float:
    """The best of all cut-offs for one goal. Of equally good ones, the highest.

    The result remembers its rows, and `at_threshold` refuses to apply it to them.

    Args:
        validation: Rows that the model will not be tested on.
        maximize, minimize: A label metric, such as "fbeta" or "expected_cost".
        min_recall: Flag as few rows as reach this recall.
        min_precision: Find as many rows as this precision allows.
        top_k: Flag as many rows as possible, but at most this many.
        **parameters: `cls`, `average`, and the metric's own.
    """
    goals = (maximize, minimize, min_recall, min_precision, top_k)
    if sum(goal is not None for goal in goals) != 1:
        raise InputError(
            "Give exactly one of maximize=, minimize=, min_recall=, min_precision= and top_k=."
        )
    data = unwrap(validation).data
    statistic = _objective(data, maximize or minimize or "recall", parameters)
    _need_exact(data.tally(RankingOf(classifier(data).layout.cut_class)))
    if not data.tally(LabelsOf()).actual.all():
        raise InputError(
            "A cut-off cannot be chosen on rows that are all of one class. Add the other."
        )
    cutoffs, confusion = sweep(data, statistic.amounts)
    with np.errstate(all="ignore"):
        if maximize or minimize:
            merit = _merit(statistic, statistic.values(confusion), 1 if maximize else -1, cutoffs)
        else:
            counts = confusion.counts.of(statistic.cls)
            merit = _merit_within(counts, min_recall, min_precision, top_k)
    best = np.nanmax(merit)
    threshold = TunedThreshold(cutoffs[np.argmax(merit >= best - _SLACK * abs(best))])
    threshold.rows = data
    return threshold


def bayes_threshold(*, fn: float, fp: float) -> float:
    """The cheapest cut-off for calibrated probabilities, given the costs of the two errors."""
    if min(finite(fn, "fn"), finite(fp, "fp")) < 0 or not fn + fp:
        raise InputError("fn and fp are costs: neither can be negative, and not both can be 0.")
    return fp / (fp + fn)


def threshold_table(
    preds: BasePredictions, thresholds: Iterable[float] | None = None, *, cls: object = None
) -> "pd.DataFrame":
    """The ROC and precision-recall points at some thresholds, or at every distinct score."""
    import pandas as pd

    data = unwrap(preds).data
    classes = classifier(data).classes
    shown = ONE_CLASS_EACH.default_class(auc, data) if cls is None else classes.index(cls, "cls")
    curve = _need_exact(data.tally(CurveOf(shown)))
    cutoffs, steps = curve.scores[1:-1], np.arange(1, len(curve.scores) - 1)
    if thresholds is not None:
        wanted = thresholds if isinstance(thresholds, Iterable) else [thresholds]
        cutoffs = np.array([finite(value, "A threshold") for value in wanted])
        cuts = curve.entries.cuts
        steps = len(cuts) - np.searchsorted(cuts, cutoffs.astype(cuts.dtype))
    tp, fp = curve.tp[steps], curve.fp[steps]
    counts = Counts(tp, fp, curve.positives - tp, curve.negatives - fp, 0)
    kind = np.int64 if curve.entries.mass.weight is None else float
    table = {"threshold": cutoffs}
    table |= {name: getattr(counts, name).astype(kind) for name in ("tp", "fp", "fn", "tn")}
    with np.errstate(all="ignore"):
        table |= {one.name: one(counts) for one in (recall, precision, fpr, specificity, f1)}
    return pd.DataFrame(table)


def class_of_interest(data: Dataset) -> int:
    layout = classifier(data).layout
    return layout.cut_class if layout.default_class is None else layout.default_class


def _objective(data: Dataset, name: str | Metric, parameters: dict[str, Any]) -> LabelStatistic:
    metric = find_metric(name)
    query = metric.query(**parameters)
    is_of_labels = isinstance(metric, CountsMetric | ConfusionMetric) and metric.needs_predictions
    if not isinstance(query, ClassQuery) or not is_of_labels or query.per_class:
        raise InputError(
            f"{metric.name} is not one number that changes with the cut-off. "
            'Optimise a label metric, such as "f1", "informedness" or "expected_cost".'
        )
    if query.metric.has_class and query.cls is None and query.average is None:
        query = replace(query, cls=classifier(data).classes.names[class_of_interest(data)])
    statistic = cast(LabelStatistic, statistics_of(query, data)[0])
    return replace(statistic, members=np.arange(2)) if statistic.average else statistic


def _merit(statistic: LabelStatistic, values: Any, sign: int, cutoffs: Array) -> Array:
    metric = statistic.metric
    if metric.higher_is_better is not None and sign != metric.direction:
        way = "maximize" if sign < 0 else "minimize"
        raise InputError(f"That would find the worst {metric.name}. Use {way}=.")
    if np.shape(values) != cutoffs.shape or not np.isfinite(values).any():
        raise InputError(
            f"{printable(statistic.label)} has no value at any cut-off. Pick another goal."
        )
    return np.where(np.isfinite(values), sign * values, np.nan)


def _merit_within(counts: Counts, min_recall: Any, min_precision: Any, top_k: Any) -> Array:
    if min_recall is not None:
        allowed = recall(counts) >= share(min_recall, "min_recall") * (1 - _SLACK)
        merit, problem = -counts.flagged, f"reaches a recall of {min_recall:g}"
    elif min_precision is not None:
        precisions = precision(counts)
        allowed = precisions >= share(min_precision, "min_precision") * (1 - _SLACK)
        best = f"the best is {np.nanmax(precisions):.3f}"
        merit, problem = counts.tp, f"reaches a precision of {min_precision:g} ({best})"
    else:
        allowed = (counts.flagged > 0) & (counts.flagged <= whole(top_k, "top_k") * (1 + _SLACK))
        merit = counts.flagged
        problem = f"flags only {top_k:,} rows, since more share the top score"
    if not allowed.any():
        raise InputError(f"No cut-off {problem}. Ask for less.")
    return np.where(allowed, merit, np.nan)


def _need_exact(ranking: Ranking) -> Ranking:
    if ranking.bucketed:
        raise InputError(
            "The table has too many distinct scores to try every cut-off. Round the scores in the "
            "engine; or use at_threshold, which is exact."
        )
    return ranking


def confusion_matrix(preds: BasePredictions) -> "pd.DataFrame":
    """True classes by predicted classes: counts of rows, or sums of weights if there are any."""
    import pandas as pd

    data = unwrap(preds).data
    names, confusion = list(classifier(data).classes.names), data.tally(ConfusionOf())
    cells, columns = confusion.cells, names
    if confusion.invalid.any():
        cells, columns = np.column_stack([cells, confusion.invalid]), [*names, "<invalid>"]
    return pd.DataFrame(
        cells.astype(np.int64) if confusion.mass.weight is None else cells,
        index=pd.Index(names, name="true"),
        columns=pd.Index(columns, name="predicted"),
    )


def sweep(
    data: Dataset, amounts: Amounts = (), points: int | None = None
) -> tuple[Array, Confusion]:
    """The confusion matrix at every cut-off at once, which label metrics take as they take one.

    The cut-offs fall from one that flags nothing. For a chart, there are about `points` of them.
    """
    layout = classifier(data).layout
    cls = layout.cut_class
    curve = data.tally(CurveOf(cls, amounts))
    cutoffs = curve.scores[:-1].copy()
    cutoffs[0] = np.nextafter(curve.entries.cuts[-1], curve.entries.cuts.dtype.type(np.inf))
    steps: Array | slice = slice(-1)
    if points:
        even = np.searchsorted(-cutoffs, -np.linspace(cutoffs[0], cutoffs[-1], points))
        steps = np.unique(np.minimum(even, len(cutoffs) - 1))
        cutoffs = cutoffs[steps]
    elif layout.kind == "logits" and cutoffs[0] > 1:
        # Large logits round to a probability of 1, and a threshold must be below that. The float
        # just below flags the same rows; none flags nothing.
        steps, cutoffs = slice(1, -1), np.minimum(cutoffs[1:], np.nextafter(1, 0))

    def cells(tp: Array, fp: Array) -> Array:
        return np.array([tp[steps], fp[steps], tp[-1] - tp[steps], fp[-1] - fp[steps]])

    sums = {}
    for name, values in curve.entries.mass.amounts.items():
        positive, tied, above = curve.entries.total_by_cell(values)
        sums[name] = cells(np.cumsum(positive), np.cumsum(tied + above))
    mass = Mass(4, weight=cells(curve.tp, curve.fp), amounts=sums)
    other = sum(layout.contenders) - cls
    truth, prediction = np.array([[cls, other, cls, other], [cls, cls, other, other]])
    return cutoffs, Confusion(layout.classes.names, truth, prediction, mass)


class TunedThreshold(float):
    """A float from `choose_threshold`. `float(threshold)` forgets the rows."""

    rows: Dataset

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)

    def __deepcopy__(self, memo: object) -> "TunedThreshold":
        return self

    def refuse_own_rows(self, data: Dataset) -> None:
        if _share_rows(self.rows, data):
            raise InputError(
                f"The threshold {self:g} was chosen on these very rows, which flatters the model. "
                "Choose it on validation rows and apply it to the test rows. To apply it here all "
                "the same, pass float(threshold)."
            )


def _share_rows(one: Dataset, other: Dataset) -> bool:
    if isinstance(one, Rows) and isinstance(other, Rows):
        if _same_table(one, other):
            return bool(np.isin(one.entries, other.entries).any())
        mine, theirs = one.ids, other.ids
        if mine and theirs and len(mine.parts) == len(theirs.parts):
            found = mine.find_in(theirs)
            shared = found >= 0
            # Two files may each number their rows from 0: a shared row has its score too.
            return bool(shared.any()) and np.array_equal(
                one.pick(row_output(one).scores.values)[:, shared],
                other.pick(row_output(other).scores.values)[:, found[shared]],
            )
    elif one.table is other.table and not (one.is_slice and other.is_slice):
        return True
    return one.size == other.size and all(map(np.array_equal, _contents(one), _contents(other)))


def _same_table(one: Rows, other: Rows) -> bool:
    mine, theirs = row_output(one), row_output(other)
    return mine.source is theirs.source or (
        (one.all_ids is None or other.all_ids is None)
        and np.array_equal(mine.truth, theirs.truth)
        and np.array_equal(mine.scores.values, theirs.scores.values)
    )


def _contents(data: Dataset) -> tuple[Any, Any]:
    """The distinct scores and the rows at each, which neither order nor weights change."""
    curve = data.tally(CurveOf(classifier(data).layout.cut_class))
    return curve.scores, curve.entries.total_by_cell(curve.entries.mass.counts)
