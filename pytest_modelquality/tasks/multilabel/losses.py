"""How wrong a tagger is in each row, as the compared metric sees it."""

from typing import cast

import numpy as np

from ...base.arrays import Array
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...table.coding import objects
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
from .output import tagger
from .sets import LabelSets
from .statistics.brier import BrierMean
from .tallies import Census, RankingOf, TaggingOf


def row_loss(rows: Rows, compared: Statistic) -> RowLoss:
    """A metric of one label looks at that label alone, since the others may hide its change."""
    statistic = cast(ClassifierStatistic, compared)
    if isinstance(statistic, OfLevel):
        return squared_error(rows, statistic)
    if isinstance(statistic, BrierMean):
        return RowLoss(statistic.row_values(rows), SQUARED_ERROR_TOLERANCE, statistic.label)
    truth = rows.tally(Census()).truth
    classes = _rarest_labels(truth) if statistic.cls is None else truth.has(statistic.cls)
    if statistic.metric.needs_scores:
        return RowLoss(_misranked(rows, statistic.cls), TOLERANCE, MISRANKED, classes=classes)
    tagging = rows.tally(TaggingOf())
    if statistic.cls is None:
        # Not the share of all labels: among thousands, no change in that would seem to matter.
        counts = tagging.by_row
        return RowLoss(counts.fp + counts.fn, TOLERANCE, "wrong labels per row", classes=classes)
    is_own, is_flagged = tagging.truth.has(statistic.cls), tagging.predicted.has(statistic.cls)
    return RowLoss(
        (is_own != is_flagged).view(np.int8),
        TOLERANCE,
        f"the error rate of {statistic.class_name}",
        concerned_rows(statistic, is_own, is_flagged),
        classes=classes,
    )


def row_values(rows: Rows, entries: Array) -> tuple[Array, Array]:
    output, index = tagger(rows), rows.entries[entries]

    def named(sets: LabelSets) -> Array:
        return objects(list(sets.lists(output.classes.names)))

    truth = named(output.truth.take(index))
    if output.has_predictions:
        return truth, named(output.predictions.take(index))
    return truth, objects(output.scores.values[:, index].T.tolist())


def _rarest_labels(truth: LabelSets) -> Array:
    """A code for each row's rarest label, which is 0 if it has none."""
    rarity = 1 + np.argsort(np.argsort(-truth.totals(), kind="stable"))
    codes = np.zeros(truth.size, rarity.dtype)
    np.maximum.at(codes, truth.rows, rarity[truth.labels])
    return codes


def _misranked(rows: Rows, label: int | None) -> Array:
    """With no label named, the mean over the labels."""
    labels = range(len(tagger(rows).classes)) if label is None else [label]
    total = sum(misranked(RankingOf(one).count(rows)) for one in labels)
    return np.asarray(total / len(labels))
