"""Regression, as the rest of the package sees it."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import ClassVar

from ...base.arguments import Option
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Query
from ...core.rows import Rows
from ...io.roles import Finder, Peek, Roles
from ..means.statistic import Constants, MeanStatistic
from ..means.tallies import MeanOf, MedianOf
from ..means.task import MeansTask
from ..task import Comparing, Explaining, InEngine, Keywords, Starting, Storing
from . import parsing
from .metrics import ErrorsMetric, statistic_of
from .output import TRUTH


class Regression(MeansTask):
    name = "regression"
    roles = parsing.ROLES
    options: ClassVar[Mapping[str, Option]] = MappingProxyType({})
    kinds = (ErrorsMetric,)
    advice = "Tighten the limits, or add a gate on r2."

    def find_roles(self, finder: Finder, options: Keywords, peek: Peek) -> Roles:
        return parsing.find_roles(finder)

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        rows = parsing.parse(inputs)
        if inputs.is_of_a_table and not inputs.trust_rows:
            parsing.refuse_if_copied(inputs, rows)
        return rows

    def bind_mean(self, query: Query, data: Dataset) -> MeanStatistic:
        return statistic_of(query)

    def useless_models(self, data: Dataset) -> Iterator[tuple[str, Constants]]:
        yield "always predicting the mean", {"y_pred": data.tally(MeanOf(TRUTH))}
        if isinstance(data, Rows):
            yield "always predicting the median", {"y_pred": data.tally(MedianOf(TRUTH))}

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


TASK = Regression()
