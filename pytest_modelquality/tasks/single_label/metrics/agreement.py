"""Metrics of the whole confusion matrix, and their slopes in its cells."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np

from ....base.arrays import Array
from ....base.errors import InputError
from ...classes.classes import Classes
from ..cells import CellValues
from ..confusion import Confusion
from .kinds import ConfusionMetric
from .ordinal import distances, weighted_kappa, weighted_kappa_slopes, weighting


def _share_slopes(confusion: Confusion, right: int, wrong: int, invalid: int) -> CellValues:
    """The gradient of the share of rows that are right, wrong or invalid, as the flags say."""
    ones = np.ones(len(confusion.classes))
    cells = CellValues(right * ones, wrong * ones, 0 * ones, invalid * ones)
    share = cells.at(confusion.truth, confusion.prediction) @ confusion.mass.weights
    return cells.shifted(-share / confusion.total, confusion.total)


@ConfusionMetric.define(
    range=(0, 1),
    influence=partial(_share_slopes, right=1, wrong=0, invalid=0),
    is_share_of_rows=True,
    is_ratio_of_sums=True,
)
def accuracy(confusion: Confusion) -> Any:
    """The share of rows that are right."""
    return confusion.right.sum(0) / confusion.total


@ConfusionMetric.define(
    range=(0, 1),
    higher_is_better=False,
    influence=partial(_share_slopes, right=0, wrong=1, invalid=1),
    is_share_of_rows=True,
    is_ratio_of_sums=True,
)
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


def _shares(confusion: Confusion) -> tuple[Any, Any, Any]:
    """The shares of the true classes, of the predicted ones, and of invalid predictions."""
    invalid = confusion.invalid.sum(0)
    answers = confusion.predicted.sum(0) + invalid  # The total, so that one answer has exactly 1.
    return confusion.actual / confusion.total, confusion.predicted / answers, invalid / answers


def _agreement_slopes(
    confusion: Confusion, by_truth: Any, by_prediction: Any, invalid: Any, bonus: float
) -> CellValues:
    """The gradient of a function of shares, from its slopes in them and in accuracy (`bonus`)."""
    right = by_truth + by_prediction + bonus
    cells = CellValues(right, by_truth, by_prediction, by_truth + invalid)
    mean = cells.at(confusion.truth, confusion.prediction) @ confusion.mass.weights
    return cells.shifted(-mean / confusion.total, confusion.total)


def _mcc_parts(confusion: Confusion) -> tuple[Any, Any, Any]:
    actual, predicted, invalid = _shares(confusion)
    covariance = accuracy(confusion) - (actual * predicted).sum(0)
    predicted_spread = (predicted * (1 - predicted)).sum(0) + invalid * (1 - invalid)
    return covariance, (actual * (1 - actual)).sum(0), predicted_spread


def _mcc_slopes(confusion: Confusion) -> CellValues:
    actual, predicted, invalid = _shares(confusion)
    _, actual_spread, predicted_spread = _mcc_parts(confusion)
    value, bonus = mcc(confusion), 1 / np.sqrt(actual_spread * predicted_spread)
    by_truth = value * actual / actual_spread - bonus * predicted
    by_prediction = value * predicted / predicted_spread - bonus * actual
    by_invalid = value * invalid / predicted_spread
    return _agreement_slopes(confusion, by_truth, by_prediction, by_invalid, bonus)


@ConfusionMetric.define(
    range=(-1, 1),
    undefined="the labels, or the predictions, are all one class",
    influence=_mcc_slopes,
)
def mcc(confusion: Confusion) -> Any:
    """Matthews' correlation between labels and predictions."""
    covariance, actual_spread, predicted_spread = _mcc_parts(confusion)
    return covariance / np.sqrt(actual_spread * predicted_spread)


def _kappa_slopes(confusion: Confusion, weights: Array | None = None) -> CellValues:
    if weights is not None:
        return weighted_kappa_slopes(confusion, weights)
    actual, predicted, _ = _shares(confusion)
    bonus = 1 / (1 - actual @ predicted)
    by_chance = (kappa(confusion) - 1) * bonus
    return _agreement_slopes(confusion, by_chance * predicted, by_chance * actual, 0, bonus)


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
    if weights is not None:
        return weighted_kappa(confusion, weights)
    actual, predicted, _ = _shares(confusion)
    chance = (actual * predicted).sum(0)
    return (accuracy(confusion) - chance) / (1 - chance)
