"""What `assert_no_regression` checks of a regression model."""

from collections.abc import Sequence
from typing import TypeGuard

from ...base.arrays import Array
from ...core.metric import Metric
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...gates.rules import LOSS_TOLERANCE, Rule
from ..means.comparing import own_row_loss
from ..means.statistic import MeanStatistic
from ..means.tallies import each_row
from ..means.values import Term
from ..task import RowLoss, Task
from .metrics import bias, mae, max_error, median_ae, mse, r2, rmse, rmsle, wape
from .output import ABSOLUTE_ERROR, PREDICTION, TRUTH

_OF_THE_ERRORS_SIZE = mae, mse, rmse, rmsle, r2, wape, median_ae, max_error


def rules(task: Task, pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
    queries = (metric.query() for metric in metrics or (mae, rmse, bias))
    return [task.rule(task.bind(query, pair.new)[0], pair) for query in queries]


def row_loss(rows: Rows, compared: Statistic) -> RowLoss:
    if _has_its_own_loss(compared) and compared.read(rows).defined:
        return own_row_loss(rows, compared)
    return RowLoss(each_row(rows, ABSOLUTE_ERROR), LOSS_TOLERANCE, mae.name)


def row_values(rows: Rows, entries: Array) -> tuple[Array, Array]:
    chosen = rows.take(entries)
    return each_row(chosen, TRUTH), each_row(chosen, PREDICTION)


def loss_of(statistic: Statistic) -> Term:
    return statistic.loss if _has_its_own_loss(statistic) else ABSOLUTE_ERROR


def _has_its_own_loss(statistic: Statistic) -> TypeGuard[MeanStatistic]:
    """Whether it is a plain mean that ranks rows as the absolute error does not, as mape does."""
    if not isinstance(statistic, MeanStatistic) or statistic.metric.higher_is_better is None:
        return False
    return statistic.metric not in _OF_THE_ERRORS_SIZE
