"""How large a drop in a share of rows, or in a mean, must be for the paired test to catch it."""

import math
from typing import NamedTuple

_FOUR_IN_FIVE = 0.84  # The normal quantile at 0.8.


class Power(NamedTuple):
    rows: float
    error: float
    """The standard error of the drop, from how much the two models differ as it is."""
    step: float
    """How far each of the rows behind a drop is taken to fall: 1, from right to wrong."""
    critical: float
    tolerance: float
    ceiling: float
    """A drop beyond it needs no test."""

    @property
    def smallest_drop(self) -> float:
        """The drop that is caught four times in five: it must pass the test and the tolerance."""
        surely = self._beyond(0, self.critical + _FOUR_IN_FIVE)
        surely = min(surely, self._beyond(self.ceiling, _FOUR_IN_FIVE))
        return max(surely, self._beyond(self.tolerance, _FOUR_IN_FIVE))

    @property
    def smallest_share(self) -> float:
        """The same, in a form that compares across units."""
        return self.smallest_drop / self.step if self.step else 0

    def rows_needed(self, drop: float) -> int:
        """For a drop, which must be over the tolerance, to be caught four times in five."""
        room = min(drop / (self.critical + _FOUR_IN_FIVE), (drop - self.tolerance) / _FOUR_IN_FIVE)
        return math.ceil((self.rows * self.error**2 + drop * self.step) / room**2)

    def _beyond(self, floor: float, errors: float) -> float:
        """The drop that is so many standard errors over a floor. Its own rows widen the error."""
        if math.isinf(floor):
            return floor
        own = errors * self.step / (2 * self.rows)
        variance = self.error**2 + floor * self.step / self.rows + own**2
        return floor + errors * (own + math.sqrt(variance))
