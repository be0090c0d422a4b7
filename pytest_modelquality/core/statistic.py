"""A metric with everything about it settled: its value, and how far each row pulls it."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.records import Record
from ..base.results import CheckKey
from .dataset import Sides, Tallies
from .mass import Mass
from .metric import Metric
from .rows import Stack

MIN_GROUPS = 10
"""With fewer groups than this, neither a bound nor a test can be trusted."""
BucketEnd = Literal["worst", "best"]
"""Where to put rows that an engine counted in one bucket. Exact tallies are the same either way."""


class NoInfluence(Exception):
    """The metric is not a smooth function of the rows, so nothing here is valid for it."""


class ImaginedRow(NamedTuple):
    """`stratum` is, say, its class; and `outcome` a prediction, or a loss."""

    stratum: int
    weight: float
    outcome: Any


class Estimate(Record):
    """A statistic's value on some rows, with each row's influence on it."""

    @property
    @abstractmethod
    def value(self) -> float: ...

    @property
    @abstractmethod
    def mass(self) -> Mass: ...

    @property
    @abstractmethod
    def scale(self) -> tuple[float, float]:
        """The lowest and highest values that the statistic can take."""

    @abstractmethod
    def slopes(self) -> Array:
        """How the value moves per unit of each entry's weight."""

    @abstractmethod
    def extreme_rows(self, sign: int, heaviest: Array) -> Sequence[ImaginedRow]:
        """Candidates for the one row that moves the value furthest up (1) or down (-1)."""

    @abstractmethod
    def corrected(self, row: ImaginedRow) -> ImaginedRow:
        """The same row, as a model that gets it right would have it."""

    @abstractmethod
    def plus(self, row: ImaginedRow) -> Self: ...

    def variance(self) -> float:
        return self.mass.variance(self.slopes())


class MeanEstimate(Estimate):
    values: Array
    mass: Mass
    scale: tuple[float, float]
    direction: int
    """1 if a higher value is better, else -1."""

    @cached_property
    def value(self) -> float:
        return float(np.average(self.values, weights=self.mass.weights))

    def slopes(self) -> Array:
        return np.asarray((self.values - self.value) / self.mass.weights.sum())

    def extreme_rows(self, sign: int, heaviest: Array) -> Sequence[ImaginedRow]:
        return [ImaginedRow(0, heaviest.max(), self.scale[sign > 0])]

    def corrected(self, row: ImaginedRow) -> ImaginedRow:
        return row._replace(outcome=self.scale[self.direction > 0])

    def plus(self, row: ImaginedRow) -> Self:
        values = np.append(self.values, row.outcome)
        return replace(self, values=values, mass=self.mass.plus(row.weight))


class Reading(NamedTuple):
    """A value, which is NaN if undefined; `note` then says why."""

    value: float
    note: str = ""
    best: float | None = None
    """If scores were bucketed, the truth lies between `value` (the worse end) and this."""

    @property
    def defined(self) -> bool:
        return math.isfinite(self.value)

    @property
    def ends(self) -> tuple[float, float]:
        other = self.value if self.best is None else self.best
        return min(self.value, other), max(self.value, other)


WEIGHTLESS = Reading(math.nan, "every row has weight 0")


class Statistic(Record):
    metric: Metric
    parameters: Mapping[str, Any]
    key: CheckKey
    label: str

    @abstractmethod
    def read(self, data: Tallies) -> Reading: ...

    def read_stack(self, stack: Stack) -> Sequence[Reading]:
        """What `read` gives in each of the slices; or nothing, if it must take them one by one."""
        return ()

    def over(self, *sides: Tallies) -> Self:
        """With whatever depends on the data, such as an average's members, settled for all."""
        return self

    def read_both(self, sides: Sides) -> tuple[Self, Reading, Reading]:
        """The statistic as settled for both sides, and the baseline's and candidate's readings."""
        settled = self.over(sides.old, sides.new)
        return settled, settled.read(sides.old), settled.read(sides.new)

    def signatures(self, sides: Sides) -> Mapping[str | None, Hashable]:
        """By class, for its metric: all the numbers that a comparison of that class rests on."""
        return {}

    def rests_on(self, data: Tallies) -> tuple[float, str]:
        """How many rows the value rests on; and which they are, as " of class C", if not all."""
        return data.size, ""

    def effective_rows(self, data: Tallies) -> float | None:
        """For a share of rows, or a mean: how many equal, independent rows it is worth."""
        return None

    def constant_model(self, data: Tallies) -> Tallies:
        """On the same rows: one that always predicts the mean, or the classes' shares."""
        raise NotImplementedError

    def without_skill(self, data: Tallies) -> float:
        """Its value for a model with no skill; NaN if that is not known."""
        metric = self.metric
        if metric.no_skill == "constant":
            return self.read(self.constant_model(data)).value
        if metric.no_skill is not None:
            return metric.no_skill
        if metric.higher_is_better is None or not metric.is_rate:
            return math.nan
        return max(metric.worst, 0) if metric.higher_is_better else metric.worst

    def level(self, data: Tallies) -> float:
        """For a bias: the mean size of the truth, or that of the predictions if it is more."""
        raise NotImplementedError

    def ready_bound(self, data: Tallies, confidence: float, sign: int) -> float | None:
        """Its bound, if it has a way of its own: from a few sums, or with many others at once."""
        return None

    def ready_drop_bound(self, sides: Sides, confidence: float) -> float | None:
        """The same for the largest drop between two aligned sides."""
        return None

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> Estimate:
        """The value with each row's influence on it. Bounds and tests need nothing else."""
        raise NoInfluence

    def heaviest_units(self, data: Tallies) -> Array:
        """The weight of the heaviest row or group in each of the estimate's strata."""
        raise NoInfluence

    def paired_estimates(self, sides: Sides) -> tuple[Estimate, Estimate]:
        """The estimates of two aligned sides, with the same entries in the same order."""
        return self.estimate(sides.old), self.estimate(sides.new)

    def variance_of_change(self, sides: Sides) -> float:
        old, new = self.paired_estimates(sides)
        return new.mass.variance(old.slopes() - new.slopes())
