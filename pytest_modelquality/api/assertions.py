"""The assertions. A gate that fails raises GateFailed; one that cannot be checked, InputError."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from typing import Any, Literal, TypedDict, Unpack, cast

import numpy as np

from ..base.errors import InputError
from ..core.metric import Metric, find_metric
from ..evaluation.context import Arguments, Context, enforce, watched
from ..evaluation.outcome import evaluate
from ..gates.gate import ComparisonGate, Gate
from ..io.sources import is_path
from ..table.containers import to_tensor
from ..table.row_order import refuse_shuffled_indexes
from ..tasks import UNLABELLED
from ..tasks.subject import task_name, unwrap
from .predictions import Predictions, wrap

Limit = float | str | None
"""A number; or for a share or a rate, also text such as "10%"."""
Bands = Mapping[str, Sequence[float]]
By = str | Bands | Sequence[str | Bands]
Run = Predictions | str | os.PathLike[str]
Baseline = Run | Sequence[Run]


class _Shared(TypedDict, total=False):
    by: By | None
    skip_below: int | None
    confidence: float | None
    max_drop: float | str | None
    alpha: float | None
    allow_removed: int | str | None
    allow_relabelled: int | str | None


class ComparisonKeywords(_Shared, total=False):
    """Those of `assert_no_regression`, which says what they mean."""

    metrics: Sequence[str | Metric] | None
    tolerance: float | str | Mapping[str, float | str] | None
    scan: str | Sequence[str] | Literal[False] | None


class Keywords(_Shared, total=False):
    """What every assertion takes beside its limits; `assert_metric` says what they mean."""

    reduce: Literal["mean", "gap", "ratio"] | None
    baseline: Baseline | None
    tolerance: float | str | None


class ClassKeywords(Keywords, total=False):
    """What an assertion about a class takes as well."""

    cls: object
    per_class: bool
    average: Literal["macro", "micro", "weighted", "samples"] | None


@watched
def assert_metric(preds: Predictions, metric: str | Metric, **keywords: Any) -> None:
    """Gate any metric, by name. Its own parameters are keywords too.

    Args:
        min, max: Inclusive limits, compared unrounded.
        cls, per_class, average: One class, every class, or "macro", "micro" or "weighted"; for
            multilabel also "samples". With none of them, the positive class of a binary problem.
        by: A column, bands of one as {"age": [25, 60]}, or a list of those. The gate must hold
            in every slice.
        reduce: With `by`, gate the slices' "mean", "gap" (highest minus lowest) or "ratio"
            (lowest over highest) instead.
        skip_below: With `by`, skip slices in which the metric rests on fewer rows.
        confidence: The one-sided bound at this level, not the value, must clear the limit.
        baseline: The metric must pass the paired test against it, as in `assert_no_regression`.
        tolerance, alpha: The drop that never fails that test, and its chance of a false block.
        max_drop: In place of the test, the most that quality may fall: a number, or a share of
            the baseline's value such as "2%".
        allow_removed: The baseline rows that may be gone: a count, or a share such as "1%".
        allow_relabelled: Likewise, the shared rows whose label may have changed.
    """
    gate = Gate.of(find_metric(metric, task_name(preds)), **keywords)
    enforce(evaluate(gate, unwrap(preds), Context.current()))


@watched
def assert_no_regression(
    preds: Predictions,
    baseline: Baseline,
    *,
    metrics: Sequence[str | Metric] | None = None,
    by: By | None = None,
    max_drop: float | str | None = None,
    tolerance: float | str | Mapping[str, float | str] | None = None,
    alpha: float | None = None,
    confidence: float | None = None,
    skip_below: int | None = None,
    allow_removed: int | str | None = None,
    allow_relabelled: int | str | None = None,
    scan: str | Sequence[str] | Literal[False] | None = None,
) -> None:
    """Fail if a metric falls by more than chance explains and by more than a small tolerance.

    Also fail, whatever chance explains, if an overall metric falls by over 0.25, or a class loses
    half its recall or is never predicted any more.

    Args:
        baseline: Predictions, or the path of a predictions file or of a stored baseline; or a
            list of three or more runs of one recipe, so that the noise of its seed is allowed for.
        metrics: Replaces the usual ones, such as accuracy, macro-F1 and each class's recall.
        by: Also compare within each slice of these columns.
        max_drop: In place of the test, fail any drop above this.
        tolerance: The drop that never fails: a number, or a mapping by metric.
        alpha: The chance of blocking an equally good model; 0.05 by default.
        confidence: With `max_drop`, every drop's upper bound must be within it.
        skip_below: With `by`, skip slices with fewer rows.
        allow_removed: The baseline rows that may be gone: a count, or a share such as "1%".
        allow_relabelled: Likewise, the shared rows whose label may have changed.
        scan: Also fail if a slice of these columns, or of a pair of them, got worse. Other columns
            are searched too, but only to explain; False turns the search off.
    """
    gate = ComparisonGate.of(
        baseline,
        metrics=metrics,
        by=by,
        max_drop=max_drop,
        tolerance=tolerance,
        alpha=alpha,
        confidence=confidence,
        skip_below=skip_below,
        allow_removed=allow_removed,
        allow_relabelled=allow_relabelled,
        scan=scan,
    )
    enforce(evaluate(gate, unwrap(preds), Context.current()))


@watched
def assert_agreement(
    new: Any,
    old: Any,
    *,
    min: Limit = None,
    atol: float | None = None,
    rtol: float | None = None,
    by: By | None = None,
    reduce: Literal["mean", "gap", "ratio"] | None = None,
    skip_below: int | None = None,
    confidence: float | None = None,
    allow_removed: int | str | None = None,
    allow_relabelled: int | str | None = None,
) -> None:
    """Gate the share of rows in which two outputs agree. It needs no labels.

    Args:
        new: An array-like, of any shape, or a frame, which count by row; or `Predictions`.
        old: The same; or the path of a predictions file or of a stored baseline.
        min: The least share that passes.
        atol, rtol: Numbers agree within atol + rtol * abs(old), and fractions need one of the
            two. With either, a classifier's scores must agree too. NaN agrees with nothing.
        by, reduce, skip_below, confidence, allow_removed, allow_relabelled: As for `assert_metric`.
    """
    from ..tasks.agreement import agreement, without_labels

    if _are_one_output(new, old):
        raise InputError("new and old are one output, so this could never fail. Run both models.")
    refuse_shuffled_indexes({"new": new, "old": old})
    baseline = old if is_path(old) else _as_predictions(old, "old")
    gate = Gate.of(
        agreement,
        baseline=baseline,
        min=min,
        atol=atol,
        rtol=rtol,
        by=by,
        reduce=reduce,
        skip_below=skip_below,
        confidence=confidence,
        allow_removed=allow_removed,
        allow_relabelled=allow_relabelled,
    )
    subject = unwrap(_as_predictions(new, "new"))
    if task_name(baseline) == UNLABELLED != subject.task.name:
        subject = without_labels(subject)
    enforce(evaluate(gate, subject, Context.current()))


def _are_one_output(new: Any, old: Any) -> bool:
    """Or two views of one, as when a runtime writes each result into the same buffer."""
    if isinstance(new, Predictions) and isinstance(old, Predictions):
        (_, now, ours), (_, was, theirs) = unwrap(new), unwrap(old)
        return now.output is was.output and ours.is_nested_with(theirs)
    if isinstance(new, np.ndarray) and isinstance(old, np.ndarray):
        return new.size > 0 and new.__array_interface__ == old.__array_interface__
    return new is old


def _as_predictions(answers: Any, name: str) -> Predictions:
    if isinstance(answers, Predictions):
        return answers
    if isinstance(answers, np.ndarray):  # It cannot change before the gate is judged.
        answers = to_tensor(answers, "y_pred", copy=False)
    made = unwrap(Predictions(y_pred=answers, task=UNLABELLED))
    return wrap(made.viewed(made.data, name=name))


@watched
def assert_disjoint(train_ids: Any, test_ids_or_preds: Any) -> None:
    """Fail if any test row is also a training row. Each side is ids, or predictions with ids."""
    from ..evaluation.disjoint import evaluate_disjoint

    enforce(evaluate_disjoint(train_ids, test_ids_or_preds, Context.current()))


def _declared(
    signature: Callable[Arguments, None], metric: str = "", doc: str = ""
) -> Callable[Arguments, None]:
    """`assert_metric` on one metric: by default, the one that `signature` is named after."""
    metric = metric or signature.__name__.removeprefix("assert_")

    @wraps(signature)
    def assertion(preds: Predictions, **keywords: Any) -> None:
        cast(Any, signature)(preds, **keywords)  # Raises TypeError if a parameter is missing.
        assert_metric(preds, metric, **keywords)

    assertion.__name__ = assertion.__qualname__ = f"assert_{metric}"
    assertion.__doc__ = doc or signature.__doc__
    return watched(cast("Callable[Arguments, None]", assertion))


def _family(shared: Callable[Arguments, None]) -> Callable[[str, str], Callable[Arguments, None]]:
    return partial(_declared, shared)


@_family
def _of_the_whole(
    preds: Predictions, *, min: Limit = None, max: Limit = None, **more: Unpack[Keywords]
) -> None: ...


@_family
def _of_a_class(
    preds: Predictions, *, min: Limit = None, max: Limit = None, **more: Unpack[ClassKeywords]
) -> None: ...


assert_accuracy = _of_the_whole(
    "accuracy",
    "Gate the share of rows that are right. A model that ignores a rare class can pass it.",
)
assert_error_rate = _of_the_whole("error_rate", "Gate the share of rows that are wrong.")
assert_balanced_accuracy = _of_the_whole(
    "balanced_accuracy", "Gate the mean recall of the true classes."
)
assert_recall = _of_a_class("recall", "Gate the share of a class's rows that were found.")
assert_precision = _of_a_class(
    "precision", "Gate the share of the rows predicted as a class that belong to it."
)
assert_specificity = _of_a_class(
    "specificity", "Gate the share of the other classes' rows that were rightly left out."
)
assert_npv = _of_a_class(
    "npv", "Gate the share of the rows not predicted as a class that were rightly left out."
)
assert_fpr = _of_a_class("fpr", "Gate the false positive rate, 1 - specificity.")
assert_fnr = _of_a_class("fnr", "Gate the false negative rate, 1 - recall.")
assert_f1 = _of_a_class("f1", "Gate the harmonic mean of a class's precision and recall.")
assert_macro_f1 = _of_the_whole(
    "macro_f1",
    "Gate the mean of the classes' F1, in which a rare class counts as much as a common one.",
)
assert_mcc = _of_the_whole("mcc", "Gate Matthews' correlation between labels and predictions.")
assert_informedness = _of_a_class("informedness", "Gate Youden's J, recall + specificity - 1.")
assert_markedness = _of_a_class("markedness", "Gate precision + NPV - 1.")
assert_invalid_rate = _of_the_whole(
    "invalid_rate",
    "Gate the share of predictions that are blank or off the list (see `allow_invalid`).",
)
assert_flag_rate = _of_a_class("flag_rate", "Gate the share of rows predicted as a class.")
assert_prevalence = _of_a_class("prevalence", "Gate the share of rows that are of a class.")
assert_support = _of_a_class(
    "support", "Gate the number of rows of a class, or with no class of all rows."
)
assert_subset_accuracy = _of_the_whole(
    "subset_accuracy", "Gate the share of rows whose predicted labels are exactly the true ones."
)
assert_hamming_loss = _of_the_whole(
    "hamming_loss", "Gate the share of all (row, label) pairs that are wrong."
)
assert_average_precision = _of_a_class(
    "average_precision", "Gate the step-wise area under the precision-recall curve."
)
assert_ap_over_prevalence = _of_a_class(
    "ap_over_prevalence",
    "Gate average precision over the class's share of the rows, where 1 is no skill.",
)
assert_log_loss = _of_the_whole(
    "log_loss", "Gate the mean of minus the log of the probability given to the true class."
)
assert_brier = _of_the_whole("brier", "Gate the mean squared error of the probabilities.")
assert_mae = _of_the_whole("mae", "Gate a regression model's mean absolute error.")
assert_mse = _of_the_whole("mse", "Gate the mean squared error.")
assert_rmse = _of_the_whole("rmse", "Gate the root of the mean squared error.")
assert_rmsle = _of_the_whole("rmsle", "Gate the root of the mean squared error of log(1 + value).")
assert_r2 = _of_the_whole("r2", "Gate the share of the truth's variance that is explained.")
assert_mape = _of_the_whole(
    "mape", "Gate the mean of each absolute error as a share of its true value: 0.1 is 10%."
)
assert_wape = _of_the_whole(
    "wape", "Gate the sum of the absolute errors as a share of the sum of the absolute true values."
)
assert_bias = _of_a_class(
    "bias", "Gate the mean of the prediction, or of a class's probability, less the truth."
)
assert_median_ae = _of_the_whole("median_ae", "Gate the median absolute error.")
assert_max_error = _of_the_whole("max_error", "Gate the largest absolute error.")


# A metric with parameters of its own has a signature of its own.


@_declared
def assert_fbeta(
    preds: Predictions,
    *,
    beta: float,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[ClassKeywords],
) -> None:
    """Gate the F-score in which recall counts `beta` times as much as precision."""


@_declared
def assert_kappa(
    preds: Predictions,
    *,
    weights: Literal["linear", "quadratic"] | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate Cohen's kappa, the agreement beyond chance. `weights` is for ordered classes."""


@_declared
def assert_expected_cost(
    preds: Predictions,
    *,
    costs: Any = None,
    fn: float | str | None = None,
    fp: float | str | None = None,
    tp: float | str | None = None,
    tn: float | str | None = None,
    normalize: bool | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate the mean cost of a row.

    `costs={"C": 100}` prices any error on a true C, and `{"C": {"A": 100}}` a true C predicted as
    A. For two classes, `fn`, `fp`, `tp` and `tn` are each a number or a column's name. Errors that
    are not named cost 1. `normalize` divides by the cost of the best constant prediction.
    """


@_declared
def assert_auc(
    preds: Predictions,
    *,
    max_fpr: float | None = None,
    multi_class: Literal["ovr", "ovo"] | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[ClassKeywords],
) -> None:
    """Gate the chance that a positive outscores a negative.

    `max_fpr` gives the standardised partial area, and `multi_class="ovo"` Hand and Till's AUC.
    """


@_declared
def assert_precision_at_recall(
    preds: Predictions,
    *,
    recall: float,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[ClassKeywords],
) -> None:
    """Gate the best precision among the cut-offs that reach `recall`."""


@_declared
def assert_recall_at_precision(
    preds: Predictions,
    *,
    precision: float,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[ClassKeywords],
) -> None:
    """Gate the best recall among the cut-offs that reach `precision`."""


@_declared
def assert_recall_at_fpr(
    preds: Predictions,
    *,
    fpr: float,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[ClassKeywords],
) -> None:
    """Gate the best recall among the cut-offs whose false positive rate is at most `fpr`."""


@_declared
def assert_precision_at_k(
    preds: Predictions,
    *,
    k: int,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[ClassKeywords],
) -> None:
    """Gate the class's share of the `k` highest scores."""


@_declared
def assert_recall_at_k(
    preds: Predictions,
    *,
    k: int,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[ClassKeywords],
) -> None:
    """Gate the share of the class that is among the `k` highest scores."""


@_declared
def assert_top_k_accuracy(
    preds: Predictions, *, k: int, min: Limit = None, max: Limit = None, **more: Unpack[Keywords]
) -> None:
    """Gate the share of rows whose class is among their `k` highest scores."""


@_declared
def assert_calibration_error(
    preds: Predictions,
    *,
    bins: int | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate the mean gap between stated and observed frequency, over 10 `bins` by default."""


@_declared
def assert_pinball(
    preds: Predictions, *, q: float, min: Limit = None, max: Limit = None, **more: Unpack[Keywords]
) -> None:
    """Gate the mean loss of a forecast of the quantile `q`."""


@_declared
def assert_within(
    preds: Predictions,
    *,
    abs: float | None = None,
    rel: float | str | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate the share of rows whose error is at most `abs`, or at most `rel` times the truth."""


@_declared
def assert_mean(
    preds: Predictions,
    *,
    of: str | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate the mean of a per-item value. `of` names it, if there are several."""


@_declared
def assert_ratio(
    preds: Predictions,
    *,
    of: str | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate one of the `ratios=`, such as a word error rate. `of` names it, if there are several."""


@_declared
def assert_percentile(
    preds: Predictions,
    *,
    q: float,
    of: str | None = None,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate a percentile of a per-item value, such as a latency's with `q=0.95`."""


@_declared
def assert_mase(
    preds: Predictions,
    *,
    scale: str,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate the mean of each absolute error over the row's value in the column `scale`."""


@_declared
def assert_coverage(
    preds: Predictions,
    *,
    lower: str,
    upper: str,
    min: Limit = None,
    max: Limit = None,
    **more: Unpack[Keywords],
) -> None:
    """Gate the share of true values between two columns, ends included."""
