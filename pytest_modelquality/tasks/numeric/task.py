"""Regression, as the rest of the package sees it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Metric, Query
from ...core.pair import Pair
from ...core.rows import Rows
from ...gates.rules import Rule
from ...io.roles import ColumnMatcher, Peek, Roles
from ..means.statistic import Constants, MeanStatistic, SizeMetric
from ..means.tallies import MeanOf, MedianOf
from ..means.task import MeansTask
from ..task import Keywords
from . import comparing, evidence, parsing, starting, storing
from .metrics import ErrorsMetric, statistic_of
from .output import TRUTH

if TYPE_CHECKING:
    from ...engines.dataset import EngineDataset
    from ...engines.table import EngineTable


class Regression(MeansTask):
    name = "regression"
    roles = parsing.ROLES
    kinds = ErrorsMetric, SizeMetric
    advice = "Tighten the limits, or add a gate on r2."

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        return parsing.find_roles(matcher)

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        rows = parsing.parse(inputs)
        if inputs.is_of_a_table and not inputs.trust_rows:
            parsing.refuse_if_copied(inputs, rows)
        return rows

    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> Sequence[Rule]:
        return comparing.rules(self, pair, metrics)

    def bind_mean(self, query: Query, data: Dataset) -> MeanStatistic:
        return statistic_of(query)

    def useless_models(self, data: Dataset) -> Iterator[tuple[str, Constants]]:
        yield "always predicting the mean", {"y_pred": data.tally(MeanOf(TRUTH))}
        if isinstance(data, Rows):
            yield "always predicting the median", {"y_pred": data.tally(MedianOf(TRUTH))}

    store = staticmethod(storing.store)
    restore = staticmethod(storing.restore)
    usual_queries = staticmethod(starting.usual_queries)
    starter = staticmethod(starting.starter)
    row_loss = staticmethod(comparing.row_loss)
    row_values = staticmethod(comparing.row_values)
    explain_limit = staticmethod(evidence.explain_limit)
    explain_drop = staticmethod(evidence.explain_drop)
    draw = staticmethod(evidence.draw)

    def survey(
        self, table: "EngineTable", matcher: ColumnMatcher, options: Keywords
    ) -> "EngineDataset":
        from .engine import survey

        return survey(table, matcher, options)


TASK = Regression()
