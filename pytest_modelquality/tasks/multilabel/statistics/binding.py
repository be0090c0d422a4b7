"""From a query to its statistics."""

import numpy as np

from ....base.errors import InputError
from ....base.wording import listing
from ....core.dataset import Tallies
from ...classes.count_metrics import RowCount
from ...classes.kinds import ClassQuery, CountsMetric, RankingMetric
from ...classes.level import LevelMetric
from ..metrics import RowMetric
from ..output import tagger
from ..tallies import Census
from .base import MultilabelStatistic
from .brier import BrierMean, BrierMetric, LevelStatistic
from .counts import CountsStatistic
from .ranking import RankingStatistic
from .rows import RowMean, RowTotal

METRIC_KINDS = RowMetric, CountsMetric, RankingMetric, BrierMetric, LevelMetric


def statistics_of(query: ClassQuery, data: Tallies) -> list[MultilabelStatistic]:
    return _kind_of(query).of(query, tagger(data).classes, _targets(query, data))


def _kind_of(query: ClassQuery) -> type[MultilabelStatistic]:
    metric = query.metric
    if isinstance(metric, RankingMetric):
        if metric.is_balanced(query.parameters):
            raise InputError('multi_class="ovo" is for classes that exclude each other. Remove it.')
        return RankingStatistic
    if isinstance(metric, BrierMetric | LevelMetric):
        return BrierMean if isinstance(metric, BrierMetric) else LevelStatistic
    if isinstance(metric, RowMetric) or query.average == "samples":
        return RowMean
    is_of_labels = query.cls is not None or query.per_class or query.average not in (None, "micro")
    return RowTotal if isinstance(metric, RowCount) and not is_of_labels else CountsStatistic


def _targets(query: ClassQuery, data: Tallies) -> list[int | None]:
    metric, output = query.metric, tagger(data)
    if query.per_class:
        has_rows = data.tally(Census()).unweighted.positives > 0
        has_rows[: output.listed] = True
        # With no label to gate, the gate must not pass for want of checks.
        return list(np.flatnonzero(has_rows).tolist() or range(len(output.classes)))
    if query.cls is not None:
        return [output.classes.index(query.cls, "cls")]
    if metric.has_class and not (query.average or metric.usual_average):
        raise InputError(
            f"{metric.name} needs to know which of the labels {listing(output.classes.names)} it "
            'is about. Pass cls=, average="micro" or average="macro", or to a gate per_class=True.'
        )
    return [None]
