"""Per-item values, as the rest of the package sees them."""

import math
from collections.abc import Iterator, Mapping

from ...base.errors import InputError
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Query
from ...core.rows import Rows
from ...io.roles import Finder, Peek, Roles
from ..means.statistic import Constants, MeanStatistic
from ..means.task import MeansTask
from ..task import Comparing, Explaining, InEngine, Keywords, Starting, Storing
from . import parsing
from .declared import OPTIONS
from .metrics import ValuesMetric, statistic_of
from .output import items_of


class PerItem(MeansTask):
    name = "per_item"
    roles = parsing.ROLES
    options = OPTIONS
    kinds = (ValuesMetric,)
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

    def find_roles(self, finder: Finder, options: Keywords, peek: Peek) -> Roles:
        return parsing.find_roles(finder)

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parsing.parse(inputs, options)

    def bind_mean(self, query: Query, data: Dataset) -> MeanStatistic:
        return statistic_of(query, items_of(data))

    def useless_models(self, data: Dataset) -> Iterator[tuple[str, Constants]]:
        """Of a value whose range has no ends, only the worst that was seen is known."""
        items, worst = items_of(data), {}
        for name, seen in items.seen.items():
            lowest, highest = items.range(name) if math.isfinite(sum(items.range(name))) else seen
            worst[name] = highest if items.better(name) == "lower" else lowest
        yield "the worst value on every item", worst

    @property
    def storing(self) -> Storing:
        from . import storing

        return storing

    @property
    def comparing(self) -> Comparing:
        from . import comparing

        return comparing

    @property
    def explaining(self) -> Explaining:
        from . import evidence

        return evidence

    @property
    def starting(self) -> Starting:
        from . import starting

        return starting

    @property
    def in_engine(self) -> InEngine:
        from . import engine

        return engine


TASK = PerItem()
