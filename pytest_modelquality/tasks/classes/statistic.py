"""A statistic that is about one class, an average over classes, or all of them at once."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import counted, name_list, named, printable
from ...core.dataset import Tallies
from ...core.estimate import MIN_GROUPS
from ...core.statistic import Reading, Statistic
from .classes import Classes
from .kinds import ClassifierMetric, ClassQuery


@record
class ClassifierStatistic(Statistic):
    metric: ClassifierMetric
    classes: Classes
    cls: int | None = None
    average: str | None = None
    members: Array | None = None
    """The classes of an average, once `over` has settled them."""

    noun: ClassVar[str] = "class"

    @classmethod
    def of(kind, query: ClassQuery, classes: Classes, targets: Iterable[int | None]) -> list[Self]:
        """One for each target, which is a class, or None for the query's average if it has one."""
        metric, made = query.metric, []
        parameters = metric.settle(classes, query.parameters)
        for cls in targets:
            name = None if cls is None else classes.names[cls]
            average = (query.average or metric.usual_average) if cls is None else None
            key, label = query.key(name, average), query.label(name or query.average)
            made.append(kind(metric, parameters, key, label, classes, cls, average))
        return made

    @abstractmethod
    def reading(self, data: Tallies) -> Reading:
        """What `read` gives, once the classes are settled and known to be there."""

    @abstractmethod
    def missing_class(self, data: Tallies) -> str:
        """Why a class that the user named or declared was not measured at all, if so."""

    @abstractmethod
    def check_groups(self, tally: Any) -> None:
        """Refuse a bound that would rest on too few groups."""

    def read(self, data: Tallies) -> Reading:
        if missing := self.missing_class(data):
            return Reading(math.nan, missing)
        with np.errstate(all="ignore"):
            return self.over(data).reading(data)

    def need_groups(self, groups: float, cls: int | None) -> None:
        """Refuse a bound on a class, or on all the rows, that has too few groups."""
        if 0 < groups < MIN_GROUPS:
            part = "the data" if cls is None else f"{self.noun} {named(self.classes.names[cls])}"
            raise InputError(
                f"confidence= needs at least {MIN_GROUPS} groups in a {self.noun}, and {part} has "
                f"{counted(groups, 'group')}. Gate the value itself, or add groups to the test set."
            )

    @property
    def class_name(self) -> str:
        return f"a {self.noun}" if self.key.cls is None else printable(self.key.cls)

    def defined_or(self, value: Any, note: str = "") -> Reading:
        if math.isfinite(value):
            return Reading(float(value), note)
        return Reading(math.nan, self.metric.undefined.replace("{cls}", self.class_name))

    def averaged(self, values: Array, weights: Array) -> tuple[Any, str]:
        """The members' mean, where one that the model left undefined counts as the worst value."""
        undefined = ~np.isfinite(values)
        shares = weights if self.average == "weighted" else np.ones_like(weights)
        filled = np.where(shares > 0, np.where(undefined, self.metric.worst, values), 0)
        mean = (filled * shares).sum(0) / shares.sum(0)
        if values.ndim > 1 or not (undefined := undefined & (shares > 0)).any():
            return mean, ""
        names = self.names_of(self.member_classes[undefined])
        return mean, f"undefined for {name_list(names, 5)}, which counts as {self.metric.worst:g}"

    def shares(self, weights: Array) -> Array:
        """Each member's share of the average, given their weights."""
        weights = weights if self.average == "weighted" else np.ones_like(weights)
        return np.asarray(weights / weights.sum(0))

    @property
    def member_classes(self) -> Array:
        """The classes that the value is made of: the one class, or an average's."""
        return np.array([self.cls]) if self.members is None else self.members

    def names_of(self, classes: Array) -> Sequence[str]:
        return [self.classes.names[cls] for cls in classes]
