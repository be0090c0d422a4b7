"""Per-item values, as the rest of the package sees them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ...base.errors import InputError
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Metric, Query
from ...core.pair import Pair
from ...core.rows import Rows
from ...gates.rules import Rule
from ...io.roles import ColumnMatcher, Peek, Roles
from ..means.statistic import Constants, MeanStatistic, SizeMetric
from ..means.task import MeansTask
from ..task import Keywords
from . import comparing, evidence, parsing, starting, storing
from .declared import OPTIONS
from .metrics import ValuesMetric, statistic_of
from .output import items_of

if TYPE_CHECKING:
    from ...engines.dataset import EngineDataset
    from ...engines.table import EngineTable


class PerItem(MeansTask):
    name = "per_item"
    roles = parsing.ROLES
    options = OPTIONS
    kinds = ValuesMetric, SizeMetric
    advice = "Tighten the limits, or compare with a baseline."

    def spelled_out(self, keywords: Keywords) -> Keywords:
        if "truth" in keywords:
            raise InputError("Per-item values are already scored, and need no truth=. Remove it.")
        if not isinstance(values := keywords.get("values"), Mapping):
            return keywords
        if "better" in keywords:
            raise InputError("values= already says which way each value is better. Remove better=.")
        return {**keywords, "values": list(values), "better": dict(values)}

    def widest_blank_row(self, keywords: Keywords) -> float:
        """In a file of nothing but values, such a row is an item that was not scored."""
        values = keywords.get("values")
        return len(values) if isinstance(values, list | tuple) else 1

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        return parsing.find_roles(matcher)

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parsing.parse(inputs, options)

    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> Sequence[Rule]:
        return comparing.rules(self, pair, metrics)

    def bind_mean(self, query: Query, data: Dataset) -> MeanStatistic:
        return statistic_of(query, items_of(data))

    def useless_models(self, data: Dataset) -> Iterator[tuple[str, Constants]]:
        """Of a value whose range has no ends, only the worst that was seen is known."""
        items, worst = items_of(data), {}
        for name, seen in items.seen.items():
            lowest, highest = items.range(name) if math.isfinite(sum(items.range(name))) else seen
            worst[name] = highest if items.better(name) == "lower" else lowest
        yield "the worst value on every item", worst

    store = staticmethod(storing.store)
    restore = staticmethod(storing.restore)
    usual_queries = staticmethod(starting.usual_queries)
    starter = staticmethod(starting.starter)
    row_loss = staticmethod(comparing.row_loss)
    row_values = staticmethod(comparing.row_values)
    explain_limit = staticmethod(evidence.explain_limit)
    explain_drop = staticmethod(evidence.explain_drop)
    draw = staticmethod(evidence.draw)
    rule = staticmethod(comparing.rule)
    safeguarded = staticmethod(comparing.safeguarded)

    def survey(
        self, table: "EngineTable", matcher: ColumnMatcher, options: Keywords
    ) -> "EngineDataset":
        from .engine import survey

        return survey(table, matcher, options)


TASK = PerItem()
