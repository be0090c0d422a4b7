"""A statistic's value on some rows, with how far each row pulls it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..base.arrays import Array
from ..base.records import record
from .mass import Mass

MIN_GROUPS = 10
"""With fewer groups than this, neither a bound nor a test can be trusted."""


class NoInfluence(Exception):
    """The metric is not a smooth function of the rows, so nothing here is valid for it."""


class ImaginedRow(NamedTuple):
    """`stratum` is, say, its class; and `outcome` a prediction, or a loss."""

    stratum: int
    weight: float
    outcome: Any


class Estimate(ABC):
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


@record
class MeanEstimate(Estimate):
    values: Array
    entries: Mass
    limits: tuple[float, float]
    direction: int
    """1 if a higher value is better, else -1."""

    @cached_property
    def value(self) -> float:
        return float(np.average(self.values, weights=self.entries.weights))

    @property
    def mass(self) -> Mass:
        return self.entries

    @property
    def scale(self) -> tuple[float, float]:
        return self.limits

    def slopes(self) -> Array:
        return np.asarray((self.values - self.value) / self.entries.weights.sum())

    def extreme_rows(self, sign: int, heaviest: Array) -> Sequence[ImaginedRow]:
        return [ImaginedRow(0, heaviest.max(), self.limits[sign > 0])]

    def corrected(self, row: ImaginedRow) -> ImaginedRow:
        return row._replace(outcome=self.limits[self.direction > 0])

    def plus(self, row: ImaginedRow) -> Self:
        values = np.append(self.values, row.outcome)
        return replace(self, values=values, entries=self.entries.plus(row.weight))
