"""The metrics of per-item values: the mean, and the means that users define."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

from ...base.arguments import Option
from ...base.records import record
from ...core.metric import Query
from ..means.statistic import MeanMetric, MeanStatistic
from ..means.values import Numbers
from .items import Items


@record
class ValuesMetric(MeanMetric, reads="values"):
    scope_options: ClassVar[Mapping[str, Option]] = {"of": Option("text", "one of the values")}

    def query(self, **keywords: Any) -> "ValueQuery":
        of = keywords.pop("of", None)
        return ValueQuery(self, self.check_parameters(keywords), of)

    def suited_to(self, items: Items, name: str) -> Self:
        return self


@record
class ValueQuery(Query):
    metric: ValuesMetric
    of: object = None


@record
class PlainMean(ValuesMetric):
    def suited_to(self, items: Items, name: str) -> Self:
        """Its range and its direction are the value's."""
        return replace(
            self, range=items.range(name), higher_is_better=items.better(name) == "higher"
        )

    @property
    def unit(self) -> float:
        return 0


@PlainMean.define(is_rowwise=True, is_ratio_of_sums=True)
def mean(values: Numbers) -> Numbers:
    """The mean of one value over the items. Its direction is that of the value."""
    return values


def statistic_of(query: Query, items: Items) -> MeanStatistic:
    asked = cast(ValueQuery, query)
    name = items.chosen(asked.of)
    metric = asked.metric.suited_to(items, name)
    # Which value it is counts among the parameters, since each is an output of its own.
    key = Query(metric, {**asked.parameters, "of": name}).key(name)
    term = metric.term(key, lambda values: cast(Items, values).column(name), asked.parameters)
    return MeanStatistic(metric, asked.parameters, key, asked.label(name), term)
