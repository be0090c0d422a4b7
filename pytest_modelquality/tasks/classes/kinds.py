"""The kinds of metric that are about classes, and how a query names its class."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ...base.arguments import Option, flag, one_of
from ...base.arrays import Array
from ...base.errors import InputError
from ...core.mass import Mass
from ...core.metric import Function, Metric, Query
from ...core.rows import Amounts
from ...core.statistic import NoInfluence
from .classes import Classes
from .counts import Counts

AVERAGES = ("macro", "micro", "weighted", "samples")


class ClassifierMetric(Metric):
    monotone: bool = False
    """Whether raising a row's score for its true class can only help. Buckets rely on it."""

    has_class: ClassVar[bool] = False
    """Whether it is about one class, and so takes `cls`, `per_class` and `average`."""
    needs_scores: ClassVar[bool] = False
    needs_predictions: ClassVar[bool] = True
    usual_average: ClassVar[str | None] = None
    """The average that stands in when no class is named."""

    scope_options: ClassVar[Mapping[str, Option]] = {
        "cls": Option("text", "one class"),
        "per_class": Option("flag", "every class, each by itself"),
        "average": Option("text", "an average over the classes", AVERAGES),
    }

    @property
    def reads_answers(self) -> bool:
        """Whether it is about the predicted classes, and not the scores or the labels alone."""
        return self.needs_predictions and not self.needs_scores

    def query(self, **keywords: Any) -> "ClassQuery":
        cls, average = keywords.pop("cls", None), keywords.pop("average", None)
        per_class = flag(keywords.pop("per_class", False), "per_class")
        parameters = self.check_parameters(keywords)
        scopes = (cls is not None) + per_class + (average is not None)
        if scopes and not self.has_class:
            raise InputError(
                f"{self.name} is about all classes at once, so it takes no cls=, per_class= or "
                "average=. Remove it, or use a metric of one class, such as recall."
            )
        if scopes > 1:
            raise InputError("Give at most one of cls=, per_class=True and average=.")
        if average is not None:
            one_of(average, AVERAGES, "average")
        if average == "samples" and self.needs_scores:
            raise InputError(
                f'average="samples" is for metrics of counts, such as f1, and {self.name} reads '
                'scores. Use "macro", "micro" or "weighted".'
            )
        return ClassQuery(self, parameters, cls, per_class, average)

    def settle(self, classes: Classes, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        """The function's parameters, from the user's and the data's classes."""
        return parameters

    def amounts(self, parameters: Mapping[str, Any]) -> Amounts:
        """The columns whose values it sums."""
        return ()

    def minds(self, count: str, parameters: Mapping[str, Any]) -> bool:
        """For a function of `Counts`: whether one of them moves it at all."""
        some = Counts(*np.array([5.0, 3, 2, 7, 0]))
        more = some._replace(**{count: getattr(some, count) + 1})
        return not math.isclose(self(some, **parameters), self(more, **parameters))


class ClassQuery(Query):
    metric: ClassifierMetric
    cls: object = None
    per_class: bool = False
    average: str | None = None

    @property
    def is_several(self) -> bool:
        return self.per_class


class CountsMetric(ClassifierMetric):
    reads = "counts"

    rests_on: Literal["positives", "negatives", "total"] | None = None
    """The rows that it is a share of; None if that depends on the predictions."""
    covers_predicted: bool = True
    """Whether an average includes the classes that only the predictions have."""

    has_class = True
    is_weighted: ClassVar[bool] = True

    def slopes(self, counts: Counts, **parameters: Any) -> Counts:
        if not self.smooth:
            raise NoInfluence
        return counts.slopes(partial(self.compute, **parameters))


class RankingMetric(ClassifierMetric):
    reads = "ranking"

    influence: Function | None = None
    """Gives the ranking's `Slopes`; or None, where its parameters leave it without a bound."""
    needs_one_list: bool = False
    """Whether it is about the top of one list, which the rows of several groups are not."""

    has_class = needs_scores = True

    def is_balanced(self, parameters: Mapping[str, Any]) -> bool:
        """Whether every class is first given the same weight."""
        return False


class Forecast(NamedTuple):
    """One class's probability for each entry, and whether the entry is of that class."""

    probability: Array
    happened: Array
    mass: Mass
    at_most: Array | None = None
    """If scores were bucketed, each probability lies between the first array and this."""

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=None if self.mass.is_plain else self.mass.weights))


class LevelMetric(ClassifierMetric):
    has_class = needs_scores = True

    def query(self, **keywords: Any) -> ClassQuery:
        if (query := super().query(**keywords)).average:
            raise InputError(
                f"The classes' {self.name} cancels out in an average. Use cls= or per_class=True."
            )
        return query
