"""Classes of the candidate that the baseline has no row of."""

from collections.abc import Callable, Iterator, Sequence

from ...base.arrays import Array
from ...core.dataset import Tallies
from ...core.metric import Query
from ...core.pair import Pair
from ...gates.comparison import without_baseline
from ...gates.findings import WHOLE, Finding
from .count_metrics import recall, support
from .kinds import ClassQuery
from .output import classes_output
from .statistic import ClassifierStatistic


def unseen_classes(
    pair: Pair,
    query: Query | None,
    bind: Callable[[ClassQuery, Tallies], Sequence[ClassifierStatistic]],
    rows_of: Callable[[Tallies], Array],
) -> Iterator[Finding]:
    """`bind` gives a query's statistics, and `rows_of` each class's number of rows."""
    if isinstance(query, ClassQuery) and query.cls is not None:
        return
    if not (isinstance(query, ClassQuery) and query.per_class):
        metric = recall if classes_output(pair.candidate).has_predictions else support
        query = metric.query(per_class=True)
    rows, compared = rows_of(pair.candidate), rows_of(pair.new)
    for statistic in bind(query, pair.candidate):
        if (cls := statistic.cls) is not None and rows[cls] and not compared[cls]:
            yield without_baseline(statistic, WHOLE, pair.candidate, rows[cls])
