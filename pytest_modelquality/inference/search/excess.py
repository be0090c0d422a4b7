"""By how much a slice got worse than the other rows did, and what it must clear to count."""

import math
from collections.abc import Callable
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.records import record
from .features import LEAST_ROWS

_ALPHA = 0.025
_HANDICAP = 0.95
"""A second condition must earn its place."""


@record
class Rises:
    """The rise in loss of the rows that changed. Every other row's is 0, and costs nothing."""

    size: int
    changed: Array
    values: Array
    """One for each changed row, times its weight."""
    weights: Array | None = None
    """Of all the rows."""
    groups: Array | None = None
    """Of all the rows."""

    @cached_property
    def squares(self) -> Array:
        return self.values**2

    @cached_property
    def whole(self) -> "Sums":
        weight = self.size if self.weights is None else self.weights.sum()
        return Sums(self.size, weight, self.values.sum(), self.squares.sum())


class Sums(NamedTuple):
    """Over the rows of a slice; or as arrays, of each of many slices."""

    rows: Any
    weight: Any
    rise: Any
    square: Any

    def odds(self, whole: "Sums") -> Any:
        """The weight inside for each unit of weight outside."""
        return self.weight / (whole.weight - self.weight)

    def excess(self, whole: "Sums") -> Any:
        """The rise beyond that of the other rows. If those got better, it earns nothing more."""
        return self.rise - self.odds(whole) * np.maximum(whole.rise - self.rise, 0)

    def error(self, whole: "Sums") -> Any:
        """The standard error of the excess, if rows are independent."""
        return np.sqrt(self.square + self.odds(whole) ** 2 * (whole.square - self.square))


@record
class Bar:
    conditions: int
    """How many are tried. They share the chance of a false find, and so do their pairs."""
    searches: int = 1
    """How many losses, or weightings of one, they are tried on. These share that chance too."""
    strictness: float = 1
    most_rows: float = 0.5
    least_rise: float = 0
    tolerances: Array | None = None
    """For every row, the rise that does not matter, times its weight."""
    confirms: Callable[[Array], bool] = lambda rows: True
    """The last word on a slice, given the marks of its rows."""

    def limit(self, depth: int) -> float:
        tried = self.searches * max(math.comb(self.conditions, depth), 1)
        return self.strictness * -NormalDist().inv_cdf(_ALPHA / tried)

    def merit(self, sums: Sums, whole: Sums, z: Any, depth: int, tolerated: Any) -> Any:
        """What ranks the slices that clear the bar; and 0 for the others."""
        clears = (z > self.limit(depth)) & (sums.rise > tolerated) & (sums.rise >= self.least_rise)
        fits = (sums.rows >= LEAST_ROWS) & (sums.rows <= self.most_rows * whole.rows)
        merit = sums.excess(whole) / np.sqrt(sums.weight) * _HANDICAP ** (depth - 1)
        return np.where(clears & fits, merit, 0)
