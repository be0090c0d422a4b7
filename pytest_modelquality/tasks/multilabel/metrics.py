"""Metrics of a row's whole set of labels. Each gives a value for every row, and is their mean."""

from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.records import record
from ..classes.counts import Counts
from ..classes.kinds import ClassifierMetric, Forecast


@record
class RowMetric(ClassifierMetric, reads="row_counts"):
    """Its `Counts` have a value for each row, and count that row's labels."""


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
