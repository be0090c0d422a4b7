"""From a query to its statistics."""

from collections.abc import Mapping

import numpy as np

from ....base.errors import InputError
from ....base.wording import listing
from ....core.dataset import Tallies
from ....core.metric import Metric
from ...classes.kinds import ClassQuery, CountsMetric, RankingMetric
from ...classes.level import LevelMetric
from ..metrics.kinds import ConfusionMetric, ScoredMetric
from ..output import classifier
from ..tallies import Census
from .base import SingleLabelStatistic
from .counts import CountsStatistic
from .matrix import MatrixStatistic
from .ranking import RankingStatistic
from .scores import LevelStatistic, ScoredStatistic

_STATISTICS: Mapping[type[Metric], type[SingleLabelStatistic]] = {
    CountsMetric: CountsStatistic,
    ConfusionMetric: MatrixStatistic,
    RankingMetric: RankingStatistic,
    ScoredMetric: ScoredStatistic,
    LevelMetric: LevelStatistic,
}
METRIC_KINDS = tuple(_STATISTICS)


def statistics_of(query: ClassQuery, data: Tallies) -> list[SingleLabelStatistic]:
    metric, classes = query.metric, classifier(data).classes
    targets: list[int | None] = [None]
    if query.per_class:
        every = np.ones(len(classes)) if classes.declared else data.tally(Census()).rows
        targets = list(np.flatnonzero(every).tolist())
    elif query.cls is not None or (
        metric.has_class and not (query.average or metric.usual_average)
    ):
        targets = [class_of(query, data)]
    kind = next(kind for reads, kind in _STATISTICS.items() if isinstance(metric, reads))
    return kind.of(query, classes, targets)


def class_of(query: ClassQuery, data: Tallies) -> int:
    """The class that was named, or else the positive one."""
    metric, output = query.metric, classifier(data)
    classes = output.classes
    if query.cls is not None:
        return classes.index(query.cls, "cls")
    default = output.layout.default_class if metric.needs_scores else classes.positive
    if default is None:
        positive = ", or give the predictions a pos_label=" if len(classes) == 2 else ""
        raise InputError(
            f"{metric.name} needs to know which of {listing(classes.names)} it is about. "
            f'Pass cls= or average="macro", or to a gate per_class=True{positive}.'
        )
    return default
