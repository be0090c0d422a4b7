"""The metrics of per-item values: means, a user's too, percentiles, and ratios of sums."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, cast

from msgspec.structs import replace

from ...base.arguments import Option, share
from ...core.dataset import Tallies
from ...core.metric import Query
from ...gates.limits import MOST_OF_A_SHARE
from ..means.statistic import MeanMetric, MeanStatistic
from ..means.tallies import MeanOf
from ..means.values import Numbers, Term
from .items import Items, items_of
from .statistics import PercentileStatistic, RatioStatistic


class ValuesMetric(MeanMetric):
    reads = "values"

    scope_options: ClassVar[Mapping[str, Option]] = {"of": Option("text", "a value or a ratio")}

    def query(self, **keywords: Any) -> "ValueQuery":
        of = keywords.pop("of", None)
        return ValueQuery(self, self.check_parameters(keywords), of)

    def suited_to(self, items: Items, name: str) -> Self:
        return self


class ValueQuery(Query):
    metric: ValuesMetric
    of: object = None


class InOwnUnits(ValuesMetric):
    """Its range, its unit and its direction are those of the value."""

    def suited_to(self, items: Items, name: str) -> Self:
        return replace(
            self, range=items.range(name), higher_is_better=items.better(name) == "higher"
        )

    @property
    def unit(self) -> float:
        return 0


@InOwnUnits.define(is_rowwise=True, is_ratio_of_sums=True)
def mean(values: Numbers) -> Numbers:
    """The mean of one value over the items. Its direction is that of the value."""
    return values


@InOwnUnits.define(is_rowwise=True, has_outliers=True)
def percentile(values: Numbers, q: Annotated[float, share]) -> Numbers:
    """The value below which lies the share `q` of the items. It does not run in an engine."""
    return values


@InOwnUnits.define(
    range=(0, math.inf), is_rowwise=True, is_ratio_of_sums=True, undefined="every denominator is 0"
)
def ratio(values: Numbers) -> Numbers:
    """The sum of a ratio's numerators over the sum of its denominators."""
    return values


def statistic_of(query: Query, data: Tallies) -> MeanStatistic:
    asked, items, is_ratio = cast(ValueQuery, query), items_of(data), query.metric is ratio
    name = items.chosen(asked.of, is_ratio)
    metric = asked.metric.suited_to(items, name)
    # Which value it is counts among the parameters, since each is an output of its own.
    key = Query(metric, {**asked.parameters, "of": name}).key(name)
    if is_ratio:
        top, bottom = _count(name, 0), _count(name, 1)
        is_share = not data.tally(MeanOf(top)) > MOST_OF_A_SHARE * data.tally(MeanOf(bottom))
        metric = replace(metric, divisor=MeanOf(bottom), is_open_share=is_share)
        return RatioStatistic(metric, {}, key, asked.label(name), top, bottom)
    term = metric.term(key, lambda values: cast(Items, values).column(name), asked.parameters)
    kind = PercentileStatistic if query.metric is percentile else MeanStatistic
    return kind(metric, asked.parameters, key, asked.label(name), term)


def _count(name: str, part: int) -> Term:
    return Term(("count", name, part), lambda items: items.column(name, part))
