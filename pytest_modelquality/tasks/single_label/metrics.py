"""The metrics that need one class for each row: of the whole matrix, and of every class's score.

One of scores that returns a value for each entry is the mean of them.
"""

import math
import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np

from ...base.arguments import one_of, whole
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing
from ...core.statistic import NoInfluence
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

    def gradient(self, confusion: Confusion, **parameters: Any) -> CellValues:
        """Its slope in the weight of each cell, which bounds and tests need."""
        raise NoInfluence


class AllCountsMetric(ConfusionMetric):
    """A smooth function of every class's counts, of which a complex step gives the gradient."""

    def __call__(self, *tally: Any, **parameters: Any) -> Any:
        return self.compute(tally[0].counts)

    def gradient(self, confusion: Confusion, **parameters: Any) -> CellValues:
        return CellValues.of(confusion.counts.slopes(self.compute))


class ScoredMetric(ClassifierMetric):
    form: ScoreForm = "probabilities"

    reads = "scored"
    needs_scores = True


_share = partial(AllCountsMetric.define, range=(0, 1), is_share_of_rows=True, is_ratio_of_sums=True)


@_share()
def accuracy(counts: Counts) -> Any:
    """The share of rows that are right."""
    return over_classes(counts.tp) / over_classes(counts.positives)


@_share(higher_is_better=False)
def error_rate(counts: Counts) -> Any:
    """The share of rows that are wrong."""
    return over_classes(counts.fn) / over_classes(counts.positives)


class InvalidRate(AllCountsMetric):
    def settle(self, classes: Classes, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        if classes.only_predicted:
            raise InputError(
                "Some answers match no label, and were taken for classes of their own, so "
                "invalid_rate would miss them. Pass allow_invalid=True; or, if they are classes, "
                "list them in classes=."
            )
        return parameters


@InvalidRate.define(range=(0, 1), higher_is_better=False)
def invalid_rate(counts: Counts) -> Any:
    """The share of predictions that are blank or off the list of classes."""
    return _invalid(counts) / over_classes(counts.positives)


def _invalid(counts: Counts) -> Any:
    """Such an answer is void for all classes but its own. Of a lone class, it is the only miss."""
    others = len(counts.void) - 1
    return over_classes(counts.void / others if others else counts.fn)


def _covariance(shares: Counts) -> Any:
    return over_classes(shares.tp * (shares.tn + shares.void) - shares.fp * shares.fn)


@AllCountsMetric.define(
    range=(-1, 1), undefined="the labels, or the predictions, are all one class"
)
def mcc(counts: Counts) -> Any:
    """Matthews' correlation between labels and predictions."""
    shares = counts.as_shares()
    of_invalid = _invalid(shares) * over_classes(shares.flagged)  # As one more predicted class.
    predicted = over_classes(shares.flagged * shares.unflagged) + of_invalid
    actual = over_classes(shares.positives * shares.negatives)
    return _covariance(shares) / np.sqrt(actual * predicted)


class Kappa(ConfusionMetric):
    def settle(self, classes: Classes, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"weights": _distances(classes, parameters["weights"])} if parameters else {}

    def gradient(self, confusion: Confusion, weights: Any = None, **_: Any) -> CellValues:
        """Weights make it a function of every cell, which the classes' counts do not hold."""
        if weights is None:
            return CellValues.of(confusion.counts.slopes(_plain_kappa))
        observed, actual, predicted = _disagreement(confusion, weights)
        by_chance = np.add.outer(weights @ predicted, actual @ weights)
        expected, none = actual @ weights @ predicted, np.zeros(len(weights))
        slopes = (observed * (by_chance / expected - 1) - weights) / (expected * confusion.total)
        valid = slopes[:, :-1].ravel()
        return CellValues(
            slopes.diagonal(), none, none, slopes[:, -1], np.arange(len(valid)), valid
        )


def _weighting(value: Any, keyword: str) -> str:
    return one_of(value, tuple(_POWERS), keyword)


@Kappa.define(range=(-1, 1), undefined="the labels and the predictions are all one class")
def kappa(confusion: Confusion, *, weights: Annotated[Any, _weighting] = None) -> Any:
    """Cohen's kappa: agreement beyond chance. With `weights`, a near miss is partly right."""
    if weights is None:
        return _plain_kappa(confusion.counts)
    observed, actual, predicted = _disagreement(confusion, weights)
    return 1 - observed / (actual * (weights @ predicted)).sum(0)


def _plain_kappa(counts: Counts) -> Any:
    shares = counts.as_shares()
    return _covariance(shares) / over_classes(shares.positives * shares.unflagged)


def _distances(classes: Classes, weights: str) -> Array:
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


def _disagreement(confusion: Confusion, distances: Array) -> tuple[Any, Array, Array]:
    """The mean distance of a row; and the shares of the labels, and of the answers."""
    observed = distances[confusion.truth, confusion.prediction] @ confusion.mass.weights
    answers = np.concatenate([confusion.predicted, confusion.invalid.sum(0, keepdims=True)])
    return observed / confusion.total, confusion.actual / confusion.total, answers / confusion.total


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


def calibration_bins(scored: Scored, bins: int) -> list[Array]:
    """Each bin's weight, and its weighted sums of the probability and of the outcome."""
    if bins > _MAX_BINS:
        raise InputError(f"bins={bins:,} is over the limit of {_MAX_BINS:,}. Use fewer.")
    probability, weights = scored.values[1], scored.mass.weights
    bin_of = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], probability)
    return [np.bincount(bin_of, weights * each) for each in (1, probability, scored.own)]
