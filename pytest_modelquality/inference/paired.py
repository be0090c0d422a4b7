"""How surely a metric fell, by its standard error on the same rows; and what that could miss."""

import math
from functools import cached_property
from statistics import NormalDist

import numpy as np

from ..base.records import Record
from ..core.dataset import Sides
from ..core.statistic import MIN_GROUPS, NoInfluence, Statistic

ONE_SIDED_Z = 1.645
"""For a drop so large that a single test at 5%, with no allowance for others, is enough."""


def critical_z(alpha: float, checks: int) -> float:
    """Each tier of checks gets half of alpha, and shares it out evenly."""
    return -NormalDist().inv_cdf(alpha / (2 * max(checks, 1)))


def lone_critical_z(alpha: float) -> float:
    """Just under half of alpha, so that four rows broken and none fixed (z = 2) still pass."""
    return -NormalDist().inv_cdf(0.45 * alpha)


def standard_error(statistic: Statistic, sides: Sides) -> float | None:
    """The standard error of the difference between the sides; None if there is no valid one."""
    if not can_test(sides):
        return None
    try:
        with np.errstate(all="ignore"):
            error = math.sqrt(statistic.variance_of_change(sides))
    except NoInfluence:
        return None
    return error if math.isfinite(error) else None  # Any other would excuse every drop.


def can_test(sides: Sides) -> bool:
    """With G groups z cannot exceed the root of G, so a test on a few could never fail."""
    return sides.aligned and (sides.groups is None or sides.groups >= MIN_GROUPS)


_FOUR_IN_FIVE = 0.84  # The normal quantile at 0.8.


class Power(Record):
    rows: float
    error: float
    """The standard error of the drop, from how much the two models differ as it is."""
    step: float
    """How far each of the rows behind a drop is taken to fall: 1, from right to wrong."""
    critical: float
    tolerance: float
    ceiling: float
    """A drop beyond it needs no test."""
    margin: float = 0
    """By how many standard errors a drop must clear the tolerance."""
    unit: str = "row"
    """What `rows` counts."""

    @cached_property
    def smallest_drop(self) -> float:
        """The drop that is caught four times in five: it must pass the test and the tolerance."""
        surely = self._beyond(0, self.critical + _FOUR_IN_FIVE)
        surely = min(surely, self._beyond(self.ceiling, _FOUR_IN_FIVE))
        return max(surely, self._beyond(self.tolerance, self.margin + _FOUR_IN_FIVE))

    @property
    def smallest_share(self) -> float:
        """The same, in a form that compares across units."""
        return self.smallest_drop / self.step if self.step else 0

    def rows_needed(self, drop: float) -> int:
        """For a drop, which must be over the tolerance, to be caught four times in five."""
        over = (drop - self.tolerance) / (self.margin + _FOUR_IN_FIVE)
        room = min(drop / (self.critical + _FOUR_IN_FIVE), over)
        return math.ceil(self.rows * (self.error / room) ** 2 + (drop / room) * (self.step / room))

    def _beyond(self, floor: float, errors: float) -> float:
        """The drop that is so many standard errors over a floor. Its own rows widen the error."""
        if math.isinf(floor):
            return floor
        own = errors * self.step / (2 * self.rows)
        of_floor = math.sqrt(floor / self.rows) * math.sqrt(self.step)  # No square may overflow.
        return floor + errors * (own + math.hypot(self.error, of_floor, own))
