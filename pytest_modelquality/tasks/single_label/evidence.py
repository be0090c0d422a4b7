"""Why a single-label classifier failed: how many rows went wrong, and where they went."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.results import Check, TextTable
from ...base.wording import amount, counted, number, whole_name
from ...core.dataset import Sides, Tallies
from ...core.metric import Metric
from ...core.pair import Pair
from ...core.rows import Rows
from ...evidence import Evidence, largest, led_by, sides_of, worst_table
from ...gates.findings import Finding
from ...inference.bounds import bound
from ..classes.collapse import ClassChanges
from ..classes.counts import Counts
from ..classes.evidence import NAMED, Explainer, Wrong, found_and_false, of_the_weakest
from ..classes.kinds import CountsMetric
from ..classes.statistic import ClassifierStatistic, LabelStatistic
from .confusion import INVALID, Confusion
from .costs import CostMetric
from .figures import change_matrix, classes_to_show, draw, matrix_of, weakest_classes
from .metrics import accuracy, calibration_bins, error_rate, invalid_rate
from .output import row_output
from .statistics import ONE_CLASS_EACH, ScoredStatistic, statistics_of
from .tallies import ConfusionOf, LabelsOf, PerfectModel, ScoredOf

_BINS = 5
_CLASSES_LISTED = 5
_MOST_GROWTH = 10_000
_NEGATIVE = Counts(*np.array([0.0, 0, 0, 1, 0]))


class MatrixExplainer(Explainer):
    draw = staticmethod(draw)

    def reasons(self, check: Check, statistic: ClassifierStatistic, part: Tallies) -> Evidence:
        # Constant scores are calibrated, and that says nothing.
        if _score_form(statistic) != "confidence":
            yield from super().reasons(check, statistic, part)
        if check.value is not None:
            yield from _reliability(statistic, part)
            yield from _beyond_reach(check, statistic, part)

    def errors(self, check: Check, statistic: ClassifierStatistic, part: Tallies) -> Iterator[str]:
        confusion = cast(Confusion, cast(LabelStatistic, statistic).tally(part))
        if not confusion.total:
            return
        if not statistic.metric.needs_predictions:
            rows = confusion.rows
            sizes = [f"{amount(rows[k])} of {_name(confusion, k)}" for k in largest(rows, 8)]
            yield f"There are {counted(rows.sum(), 'row')}: {', '.join(sizes)}."
        elif statistic.cls is not None:
            yield from _one_class(check, statistic, statistic.cls, confusion)
        elif isinstance(statistic.metric, CostMetric):
            yield _dearest_errors(statistic.parameters["costs"].by_entry(confusion), confusion)
        elif statistic.metric is invalid_rate:
            yield _errors(confusion, confusion.prediction == INVALID, "have an invalid prediction")
        else:
            yield from of_the_weakest(statistic, part)
            allowed = _errors_allowed(check, statistic.metric, confusion)
            yield _errors(confusion, confusion.truth != confusion.prediction, f"are wrong{allowed}")

    def focus(self, statistic: ClassifierStatistic, part: Tallies) -> list[int]:
        if statistic.cls is not None or statistic.metric.needs_scores:
            return super().focus(statistic, part)
        confusion = cast(Confusion, cast(LabelStatistic, statistic).tally(part))
        if isinstance(statistic.metric, CostMetric) and confusion.total:
            costs = statistic.parameters["costs"].by_entry(confusion)
            return [int(confusion.truth[costs.argmax()])]
        if not confusion.counts.fn.any():
            return []
        is_mean = statistic.average == "macro"
        return [int(weakest_classes(confusion)[0] if is_mean else confusion.counts.fn.argmax())]

    def wrong_rows(self, statistic: ClassifierStatistic, rows: Rows, focus: Sequence[int]) -> Wrong:
        output = row_output(rows)
        if not focus or not output.has_predictions:
            return
        cls, name = focus[0], whole_name(output.classes.names[focus[0]])
        is_own, is_flagged = rows.pick(output.truth) == cls, rows.pick(output.predictions) == cls
        yield f"missed rows of {name}", np.flatnonzero(is_own & ~is_flagged)
        yield f"rows wrongly predicted as {name}", np.flatnonzero(is_flagged & ~is_own)

    def overview(self, part: Tallies, focus: Sequence[int], title: str) -> Evidence:
        with suppress(InputError):  # Scores may be gated where they give no predictions.
            confusion = part.tally(ConfusionOf())
            yield matrix_of(confusion, classes_to_show(confusion, focus), focus, title)

    def changes(self, failed: Finding, pair: Pair, focus: Sequence[int]) -> Evidence:
        with suppress(InputError):  # The labels alone may be compared, with no predictions.
            (labels,) = statistics_of(accuracy.query(), pair.new)
            yield from _changed_rows(focus, *sides_of(failed, pair, labels))

    def worse_scores(self, statistic: ClassifierStatistic, sides: Sides, where: str) -> Evidence:
        yield from _reliability(statistic, sides.old, f"baseline{where}, ")
        yield from _reliability(statistic, sides.new, f"candidate{where}, ")


def _one_class(
    check: Check, statistic: ClassifierStatistic, cls: int, confusion: Confusion
) -> Iterator[str]:
    counts, name = confusion.counts.of(cls), _name(confusion, cls)
    rows = "rows" if confusion.mass.weight is None else "weighted rows"
    words = f"{rows} of class {name} were found", f"{rows} predicted as {name} went wrong"
    misses, alarms = found_and_false(check, statistic, counts, *words)
    truth, prediction = confusion.truth, confusion.prediction
    wrong = truth != prediction
    if misses:
        yield misses + _taken_for(confusion, prediction, wrong & (truth == cls), "predicted as")
    if alarms:
        yield alarms + _taken_for(confusion, truth, wrong & (prediction == cls), "really")
    if counts.void and cast(CountsMetric, statistic.metric).minds("void", statistic.parameters):
        yield f"{amount(counts.void)} {rows} of other classes have an invalid prediction."


def _taken_for(confusion: Confusion, classes: Array, among: Array, verb: str) -> str:
    """` 6 were predicted as B, 2 as A.`"""
    weights = np.where(among, confusion.mass.weights, 0)
    named = [(_name(confusion, classes[at]), weights[at]) for at in largest(weights, NAMED)]
    if not named:
        return ""
    if np.count_nonzero(weights) > NAMED:
        named.append(("another class", weights.sum() - sum(weight for _, weight in named)))
    (name, weight), *others = named
    link = verb.rpartition(" ")[2]
    rest = "".join(f", {amount(more)} {link} {other}" for other, more in others)
    return f" {amount(weight)} {'was' if weight == 1 else 'were'} {verb} {name}{rest}."


def _errors(confusion: Confusion, among: Array, what: str) -> str:
    weights = np.where(among, confusion.mass.weights, 0)
    cells = [f"{amount(weights[at])} {_cell(confusion, at)}" for at in largest(weights, NAMED)]
    mostly = f" Most often: {', '.join(cells)}." if cells else ""
    return f"{amount(weights.sum())} of {amount(confusion.total)} rows {what}.{mostly}"


def _errors_allowed(check: Check, metric: Metric, confusion: Confusion) -> str:
    """For the metrics that count errors: how many their limit allows."""
    of_accuracy = 1 - check.min if metric is accuracy and check.min is not None else None
    share, total = check.max if metric is error_rate else of_accuracy, confusion.total
    if share is None or confusion.counts.fn.sum() <= share * total:
        return ""
    return f"; at most {amount(math.floor(share * total * (1 + 1e-9)))} may be"


def _dearest_errors(costs: Array, confusion: Confusion) -> str:
    cells = [
        f"{amount(costs[at])} for the {amount(confusion.mass.weights[at])} {_cell(confusion, at)}"
        for at in largest(costs, 2)
    ]
    total = f"{counted(confusion.total, 'row')} cost {amount(costs.sum())}"
    return f"{total}, of which {' and '.join(cells)}." if cells else f"{total}."


def _cell(confusion: Confusion, at: int) -> str:
    truth, prediction = confusion.truth[at], confusion.prediction[at]
    return f"of class {_name(confusion, truth)} predicted as {_name(confusion, prediction)}"


def _name(confusion: Confusion, cls: int) -> str:
    return "<invalid>" if cls == INVALID else whole_name(confusion.classes[cls])


def _changed_rows(focus: Sequence[int], sides: Sides, where: str) -> Evidence:
    old, new = sides.old.tally(ConfusionOf()), sides.new.tally(ConfusionOf())
    changes = ClassChanges.of(ONE_CLASS_EACH, sides)
    broken, fixed = changes.broken, changes.fixed
    yield (
        f"{counted(broken.sum(), 'row')}{where} that the baseline got right went wrong, "
        f"and {amount(fixed.sum())} went the other way."
    )
    worst = np.argsort(fixed - broken, kind="stable")
    if not len(changed := worst[(broken + fixed)[worst] > 0]):
        return

    def row_of(cls: int) -> list[str]:
        return [_name(new, cls), *map(amount, (new.rows[cls], broken[cls], fixed[cls]))]

    listed = led_by((cls for cls in focus if cls in changed), changed)
    header = ["class", "rows", "broken", "fixed"]
    yield worst_table(f"rows that changed{where}", header, listed, row_of, _CLASSES_LISTED)
    yield change_matrix(old, new, classes_to_show(new, focus or listed[:1]), focus, where)


def _score_form(statistic: ClassifierStatistic) -> str | None:
    return statistic.metric.form if isinstance(statistic, ScoredStatistic) else None


def _reliability(statistic: ClassifierStatistic, part: Tallies, of: str = "") -> Evidence:
    """For a metric of probabilities: those stated, against how often they came true."""
    if _score_form(statistic) in (None, "order"):
        return
    bins = calibration_bins(part.tally(ScoredOf("confidence")), _BINS)
    rows = [
        [f"{at / _BINS:.1f} to {(at + 1) / _BINS:.1f}", amount(w), number(s / w), number(o / w)]
        for at, (w, s, o) in enumerate(zip(*bins, strict=True))
        if w
    ]
    header = ["probability", "rows", "stated", "observed"]
    yield TextTable(f"{of}stated against observed", header, rows)


def _beyond_reach(check: Check, statistic: ClassifierStatistic, part: Tallies) -> Iterator[str]:
    """Whether any model could pass a confidence gate here, and how many rows it would take."""
    sign, confidence = statistic.metric.direction, check.confidence
    limit = check.min if sign > 0 else check.max
    if not confidence or limit is None or statistic.metric.higher_is_better is None:
        return

    def best(growth: float) -> float:
        return bound(statistic, PerfectModel(part, growth), confidence, -sign)

    def is_enough(growth: float) -> bool:
        return sign * (best(growth) - limit) >= 0

    if is_enough(1):
        return
    at_best = number(best(1))
    yield f"Even a perfect model could not pass on these rows: its bound would be {at_best}."
    labels, metric = part.tally(LabelsOf(keep_groups=True)), statistic.metric
    if labels.mass.groups is not None or not is_enough(_MOST_GROWTH):
        return
    rows, which = part.size, ""
    if statistic.cls is not None:
        rows, which = int(labels.rows[statistic.cls]), f" of class {statistic.class_name}"
        # A specificity has a value with no row of the class.
        is_of_counts = isinstance(metric, CountsMetric)
        if is_of_counts and math.isfinite(metric(_NEGATIVE, **statistic.parameters)):
            rows, which = part.size - rows, " of the other classes"
    sizes = range(rows, rows * _MOST_GROWTH)
    needed = rows + bisect_left(sizes, True, key=lambda size: is_enough(size / rows))
    yield f"It takes {counted(needed, 'row')}{which}, all of them right; there are {rows:,}."
