"""How wrong a classifier is in each row, as the compared metric sees it."""

from typing import cast

import numpy as np

from ...base.arrays import Array, distinct
from ...core.rows import Rows
from ...core.statistic import Statistic
from ..classes.level import OfLevel
from ..classes.losses import (
    MISRANKED,
    SQUARED_ERROR_TOLERANCE,
    TOLERANCE,
    concerned_rows,
    misranked,
    squared_error,
)
from ..classes.statistic import ClassifierStatistic
from ..task import RowLoss
from .metrics.probabilities import brier
from .output import row_output
from .statistics.scores import ScoredStatistic
from .tallies import RankingOf, ScoredOf


def row_loss(rows: Rows, compared: Statistic) -> RowLoss:
    statistic = cast(ClassifierStatistic, compared)
    if isinstance(statistic, OfLevel):
        return squared_error(rows, statistic)
    if isinstance(statistic, ScoredStatistic):
        return _loss_of_scores(rows, statistic)
    output = row_output(rows)
    truth = rows.pick(output.truth)
    if statistic.metric.needs_scores:
        classes = truth if statistic.cls is None else truth == statistic.cls
        return RowLoss(_misranked(rows, statistic.cls), TOLERANCE, MISRANKED, classes=classes)
    predictions = rows.pick(output.predictions)
    is_wrong = (truth != predictions).view(np.int8)
    concerned = None
    if (cls := statistic.cls) is not None:
        concerned = concerned_rows(statistic, truth == cls, predictions == cls)
    return RowLoss(is_wrong, TOLERANCE, "error_rate", concerned, classes=truth)


def row_values(rows: Rows, entries: Array) -> tuple[Array, Array]:
    output, chosen = row_output(rows), rows.take(entries)
    names = np.array([*output.classes.names, "<invalid>"], object)
    truth = names[chosen.pick(output.truth)]
    if output.has_predictions:
        return truth, names[chosen.pick(output.predictions)]
    return truth, chosen.pick(output.scores.values[0])


def _loss_of_scores(rows: Rows, statistic: ScoredStatistic) -> RowLoss:
    scored = rows.tally(ScoredOf(statistic.metric.form))
    if statistic.metric.form == "order":
        outranking = (scored.values > scored.of_truth).mean(0)
        name = "the share of classes above the true one"
        return RowLoss(outranking, TOLERANCE, name, classes=scored.own)
    # The true probabilities have the least squared error, but not if the classes are reweighted.
    return RowLoss(brier(scored), SQUARED_ERROR_TOLERANCE, "the squared error")


def _misranked(rows: Rows, cls: int | None) -> Array:
    """With no class named, a row is ranked for its own."""
    if cls is not None:
        return misranked(rows.tally(RankingOf(cls)))
    truth, loss = rows.pick(row_output(rows).truth), np.zeros(rows.size)
    for one in distinct(truth).tolist():
        # Not kept, since the entries' places in every class's ranking outweigh the scores.
        np.copyto(loss, misranked(RankingOf(one).count(rows)), where=truth == one)
    return loss
