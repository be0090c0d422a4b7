"""What the rows' losses are made of, where a metric is about one class."""

import numpy as np

from ...base.arrays import Array
from ...core.rows import Rows
from ...gates.allowance import Allowance
from ...gates.rules import DETAIL_TOLERANCE
from ..task import RowLoss
from .kinds import CountsMetric
from .level import OfLevel
from .ranking import Ranking
from .statistic import ClassifierStatistic

TOLERANCE = Allowance(DETAIL_TOLERANCE)
SQUARED_ERROR_TOLERANCE = Allowance(0.10, is_relative=True)
"""A share, since where a class is rare, even a useless model has a small squared error."""
MISRANKED = "the share of misranked pairs"


def concerned_rows(
    statistic: ClassifierStatistic, is_own: Array, is_flagged: Array
) -> Array | None:
    """The rows whose errors a metric of one class counts."""
    metric = statistic.metric
    if statistic.cls is None or not isinstance(metric, CountsMetric):
        return None
    if not metric.minds("fp", statistic.parameters):
        return is_own
    is_alarm: Array = is_flagged & ~is_own
    return is_alarm | is_own if metric.minds("fn", statistic.parameters) else is_alarm


def squared_error(rows: Rows, statistic: OfLevel) -> RowLoss:
    """Of one class's probability, which is what a wrong level costs."""
    forecast = statistic.over(rows).forecast(rows)
    errors = np.square(forecast.probability - forecast.happened)
    return RowLoss(errors, SQUARED_ERROR_TOLERANCE, f"the squared error of {statistic.class_name}")


def misranked(ranking: Ranking) -> Array:
    """The share of the other side's weight that each entry is in the wrong order with.

    A tie counts half, so its mean over either side is 1 - AUC.
    """
    above = (ranking.fp + ranking.fp_above) / (2 * ranking.negatives or 1)
    below, tied = ranking.positives - ranking.tp, ranking.positive
    of_negatives = np.concatenate([below + tied / 2, below + tied]) / (ranking.positives or 1)
    return np.asarray(np.concatenate([above, of_negatives])[ranking.entries.cells])
