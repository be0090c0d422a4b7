"""Metrics of one class against the rest. Each works on numbers and on arrays of them alike."""

import math
from functools import partial
from typing import Annotated, Any

import numpy as np

from ...base.arguments import positive
from ...base.arrays import Array
from .counts import Counts
from .kinds import CountsMetric, Forecast, LevelMetric

NO_POSITIVES = "no row is of class {cls}"
NO_NEGATIVES = "every row is of class {cls}"
NONE_FLAGGED = "no row was predicted as {cls}"
ALL_FLAGGED = "every row was predicted as {cls}"


class MacroAverage(CountsMetric):
    has_class = False
    usual_average = "macro"


class LabelsMetric(CountsMetric):
    needs_predictions = False


class Support(LabelsMetric):
    is_weighted = False
    usual_average = "micro"


rate = partial(CountsMetric.define, range=(0, 1), smooth=True)


@rate(undefined=NO_POSITIVES, rests_on="positives", is_ratio_of_sums=True)
def recall(counts: Counts) -> Any:
    """The share of a class's rows that were found."""
    return counts.tp / counts.positives


@rate(undefined=NONE_FLAGGED, is_ratio_of_sums=True)
def precision(counts: Counts) -> Any:
    """The share of the rows predicted as a class that belong to it."""
    return counts.tp / counts.flagged


@rate(undefined=NO_NEGATIVES, rests_on="negatives")
def specificity(counts: Counts) -> Any:
    """The share of the other classes' rows that were rightly left out."""
    return counts.tn / counts.negatives


@rate(undefined=ALL_FLAGGED)
def npv(counts: Counts) -> Any:
    """The share of the rows not predicted as a class that were rightly left out."""
    return counts.tn / counts.unflagged


@rate(undefined=NO_NEGATIVES, higher_is_better=False, rests_on="negatives")
def fpr(counts: Counts) -> Any:
    """The false positive rate: 1 - specificity."""
    return (counts.fp + counts.void) / counts.negatives


@rate(undefined=NO_POSITIVES, higher_is_better=False, rests_on="positives")
def fnr(counts: Counts) -> Any:
    """The false negative rate: 1 - recall."""
    return counts.fn / counts.positives


@rate(undefined=NO_POSITIVES)
def fbeta(counts: Counts, *, beta: Annotated[float, positive]) -> Any:
    """The F-score in which recall counts `beta` times as much as precision."""
    return (1 + beta**2) * counts.tp / (beta**2 * counts.positives + counts.flagged)


@rate(undefined=NO_POSITIVES, is_ratio_of_sums=True)
def f1(counts: Counts) -> Any:
    """2TP / (2TP + FP + FN): 0, not undefined, for a class that is never predicted."""
    return fbeta(counts, beta=1)


@MacroAverage.define(range=(0, 1), smooth=True)
def macro_f1(counts: Counts) -> Any:
    """The mean of the classes' F1."""
    return f1(counts)


@MacroAverage.define(range=(0, 1), smooth=True, covers_predicted=False)
def balanced_accuracy(counts: Counts) -> Any:
    """The mean recall of the true classes."""
    return recall(counts)


@rate(range=(-1, 1), undefined="it needs rows of class {cls} and rows of another")
def informedness(counts: Counts) -> Any:
    """Youden's J: recall + specificity - 1."""
    return recall(counts) + specificity(counts) - 1


@rate(range=(-1, 1), undefined="no row, or every row, was predicted as {cls}")
def markedness(counts: Counts) -> Any:
    """Precision + NPV - 1."""
    return precision(counts) + npv(counts) - 1


@rate(higher_is_better=None, rests_on="total")
def flag_rate(counts: Counts) -> Any:
    """The share of rows predicted as a class."""
    return counts.flagged / counts.total


@LabelsMetric.define(range=(0, 1), smooth=True, higher_is_better=None, rests_on="total")
def prevalence(counts: Counts) -> Any:
    """The share of rows that are of a class."""
    return counts.positives / counts.total


@Support.define(range=(0, math.inf), rests_on="positives")
def support(counts: Counts) -> Any:
    """The number of rows of a class, or with no class of all rows, whatever their weights."""
    return counts.positives


@LevelMetric.define(range=(-1, 1), higher_is_better=None, is_best_at_zero=True)
def bias(forecast: Forecast) -> Array:
    """A class's mean probability less its share of the rows."""
    return np.asarray(forecast.probability - forecast.happened)
