"""The metrics that need one class for each row: of the whole matrix, and of every class's score.

One of scores that returns a value for each entry is the mean of them.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np

from ...base.arguments import one_of, whole
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing
from ...core.metric import Function
from ..classes.classes import Classes
from ..classes.counts import Counts, over_classes
from ..classes.kinds import ClassifierMetric
from .confusion import CellValues, Confusion
from .tallies import Scored, ScoreForm

_POWERS = {"linear": 1, "quadratic": 2}
_MAX_CLASSES = 1000
_MAX_BINS = 1_000_000


class ConfusionMetric(ClassifierMetric):
    reads = "confusion"

    influence: Function | None = None
    """Gives the slope in each cell; or None, where its parameters leave it without a bound."""


class ScoredMetric(ClassifierMetric):
    reads = "scored"

    form: ScoreForm = "probabilities"

    needs_scores = True


def _share_slopes(confusion: Confusion, right: int, wrong: int, invalid: int) -> CellValues:
    """The gradient of the share of rows that are right, wrong or invalid, as the flags say."""
    ones = np.ones(len(confusion.classes))
    cells = CellValues(right * ones, wrong * ones, 0 * ones, invalid * ones)
    share = cells.at(confusion.truth, confusion.prediction) @ confusion.mass.weights
    return cells.shifted(-share / confusion.total, confusion.total)


_share = partial(ConfusionMetric.define, range=(0, 1), is_share_of_rows=True, is_ratio_of_sums=True)


@_share(influence=partial(_share_slopes, right=1, wrong=0, invalid=0))
def accuracy(confusion: Confusion) -> Any:
    """The share of rows that are right."""
    return confusion.right.sum(0) / confusion.total


@_share(higher_is_better=False, influence=partial(_share_slopes, right=0, wrong=1, invalid=1))
def error_rate(confusion: Confusion) -> Any:
    """The share of rows that are wrong."""
    return confusion.counts.fn.sum(0) / confusion.total


class InvalidRate(ConfusionMetric):
    def settle(self, classes: Classes, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        if classes.only_predicted:
            raise InputError(
                "Some answers match no label, and were taken for classes of their own, so "
                "invalid_rate would miss them. Pass allow_invalid=True; or, if they are classes, "
                "list them in classes=."
            )
        return parameters


@InvalidRate.define(
    range=(0, 1),
    higher_is_better=False,
    influence=partial(_share_slopes, right=0, wrong=0, invalid=1),
)
def invalid_rate(confusion: Confusion) -> Any:
    """The share of predictions that are blank or off the list of classes."""
    return confusion.invalid.sum(0) / confusion.total


def _by_complex_step(formula: Callable[[Counts], Any], confusion: Confusion) -> CellValues:
    return CellValues.of(confusion.counts.slopes(formula))


def _covariance(shares: Counts) -> Any:
    return over_classes(shares.tp * (shares.tn + shares.void) - shares.fp * shares.fn)


def _mcc(counts: Counts) -> Any:
    shares = counts.as_shares()
    # An invalid answer is one more predicted class, and is void for all classes but its own.
    invalid = over_classes(shares.void) / (len(shares.void) - 1)
    flagged = over_classes(shares.flagged)
    predicted = over_classes(shares.flagged * shares.unflagged) + invalid * flagged
    actual = over_classes(shares.positives * shares.negatives)
    return _covariance(shares) / np.sqrt(actual * predicted)


@ConfusionMetric.define(
    range=(-1, 1),
    undefined="the labels, or the predictions, are all one class",
    influence=partial(_by_complex_step, _mcc),
)
def mcc(confusion: Confusion) -> Any:
    """Matthews' correlation between labels and predictions."""
    return _mcc(confusion.counts)


def weighting(value: Any, keyword: str) -> str:
    return one_of(value, tuple(_POWERS), keyword)


def distances(classes: Classes, weights: str) -> Array:
    """How wrong each cell is. A last column, for invalid answers, has each row's worst."""
    names = classes.names
    if len(names) > _MAX_CLASSES:
        raise InputError(f"weights= is for up to {_MAX_CLASSES:,} ordered classes. Remove it.")
    if classes.declared or len(names) <= 2:
        places = np.arange(len(names))
    elif all(re.fullmatch(r"-?[0-9]{1,18}", name) for name in names):
        places = np.argsort(np.argsort([int(name) for name in names]))
    else:
        raise InputError(
            f"weights= needs the order of {listing(names)}. List them in classes=, lowest first."
        )
    apart = np.abs(np.subtract.outer(places, places), dtype=float) ** _POWERS[weights]
    return np.column_stack([apart, np.maximum(apart.max(1), 1)])


def weighted_kappa_slopes(confusion: Confusion, weights: Array) -> CellValues:
    observed, expected = _disagreement(confusion, weights)
    actual, predicted = _margins(confusion)
    by_chance = np.add.outer(weights @ predicted, actual @ weights)
    slopes = (observed * (by_chance / expected - 1) - weights) / (expected * confusion.total)
    size, none = len(weights), np.zeros(len(weights))
    return CellValues(
        slopes.diagonal(), none, none, slopes[:, -1], np.arange(size**2), slopes[:, :-1].ravel()
    )


def _disagreement(confusion: Confusion, weights: Array) -> tuple[Any, Any]:
    """The mean distance of a row, and what it would be if predictions ignored the labels."""
    actual, predicted = _margins(confusion)
    observed = weights[confusion.truth, confusion.prediction] @ confusion.mass.weights
    return observed / confusion.total, (actual * (weights @ predicted)).sum(0)


def _margins(confusion: Confusion) -> tuple[Array, Array]:
    answers = np.concatenate([confusion.predicted, confusion.invalid.sum(0, keepdims=True)])
    return confusion.actual / confusion.total, answers / confusion.total


def _kappa(counts: Counts) -> Any:
    shares = counts.as_shares()
    return _covariance(shares) / over_classes(shares.positives * shares.unflagged)


def _kappa_slopes(confusion: Confusion, weights: Array | None = None) -> CellValues:
    if weights is None:
        return _by_complex_step(_kappa, confusion)
    return weighted_kappa_slopes(confusion, weights)


class Kappa(ConfusionMetric):
    def settle(self, classes: Classes, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"weights": distances(classes, parameters["weights"])} if parameters else {}


@Kappa.define(
    range=(-1, 1),
    undefined="the labels and the predictions are all one class",
    influence=_kappa_slopes,
)
def kappa(confusion: Confusion, *, weights: Annotated[Any, weighting] = None) -> Any:
    """Cohen's kappa: agreement beyond chance. With `weights`, a near miss is partly right."""
    if weights is None:
        return _kappa(confusion.counts)
    observed, expected = _disagreement(confusion, weights)
    return 1 - observed / expected


@ScoredMetric.define(range=(0, 1), form="order", no_skill="constant")
def top_k_accuracy(scored: Scored, *, k: Annotated[int, whole]) -> Array:
    """The share of rows whose class is among their `k` highest scores, ties pro rata."""
    if k > len(scored.values):
        raise InputError(f"k={k} is more than the {len(scored.values)} classes. Lower it.")
    own = scored.of_truth
    ahead, tied = (scored.values > own).sum(0), (scored.values == own).sum(0)
    return np.asarray(np.clip((k - ahead) / tied, 0, 1))


@ScoredMetric.define(
    range=(0, math.inf), higher_is_better=False, no_skill="constant", monotone=True
)
def log_loss(scored: Scored) -> Array:
    """The mean of minus the natural log of the probability given to the true class."""
    return np.asarray(-np.log(np.clip(scored.of_truth, scored.epsilon, 1 - scored.epsilon)))


class Brier(ScoredMetric):
    def scale(self, tally: Scored, **parameters: Any) -> tuple[float, float]:
        return 0, 1 if len(tally.values) == 2 else 2


@Brier.define(range=(0, 2), higher_is_better=False, no_skill="constant", monotone=True)
def brier(scored: Scored) -> Array:
    """The mean squared error of the probabilities, summed over classes; halved for two."""
    squares = sum((row - (scored.own == place)) ** 2 for place, row in enumerate(scored.values))
    return np.asarray(squares / 2 if len(scored.values) == 2 else squares)


@ScoredMetric.define(range=(0, 1), higher_is_better=False, form="confidence")
def calibration_error(scored: Scored, *, bins: Annotated[int, whole] = 10) -> float:
    """The mean gap between stated and observed frequency, over `bins` of equal width.

    It is about the positive class if there are two classes, else about the top class.
    """
    weight, stated, observed = calibration_bins(scored, bins)
    return float(np.abs(stated - observed).sum() / weight.sum())


def calibration_bins(scored: Scored, bins: int) -> tuple[Array, Array, Array]:
    """Each bin's weight, and its weighted sums of the probability and of the outcome."""
    if bins > _MAX_BINS:
        raise InputError(f"bins={bins:,} is over the limit of {_MAX_BINS:,}. Use fewer.")
    probability, weights = scored.values[1], scored.mass.weights
    bin_of = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], probability)
    return (
        np.bincount(bin_of, weights),
        np.bincount(bin_of, weights * probability),
        np.bincount(bin_of, weights * scored.own),
    )
