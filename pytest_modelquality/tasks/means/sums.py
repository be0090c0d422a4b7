"""What an engine adds up of a term, and the summaries that follow from those sums."""

import math
from dataclasses import replace
from functools import cached_property

import narwhals as nw
import numpy as np

from ...base.arrays import Array
from ...base.records import record
from ...core.rows import Rows
from ...engines.counting import Expressions, GroupBy
from ...engines.table import flag
from ...inference.moments import Moments
from .tallies import MOST_CANCELLED
from .values import values_of


def sums_query(keys: Expressions, term: nw.Expr, weight: nw.Expr | None, centre: float) -> GroupBy:
    """The sums are of distances from a centre, which must be near if squares are to be exact."""
    is_defined = flag(term.is_finite()) == 1
    counts = is_defined if weight is None else is_defined & (weight > 0)
    value = nw.when(counts).then(term)
    offset = nw.when(counts).then(term - centre).otherwise(0.0)
    pull = offset if weight is None else offset * weight
    sums = {
        "true": flag(term != 0),
        "undefined": flag(~is_defined if weight is None else ~is_defined & (weight > 0)),
        "pulls": pull,
        "squares": pull * offset,
    }
    if weight is not None:
        sums |= {"weighted_pulls": pull * weight, "squared_pulls": pull * pull}
    return GroupBy(keys, {"lowest": value}, {"highest": value}, sums)


@record
class Sums:
    """One slice's entries of a `sums_query`."""

    entries: Rows
    centre: float

    @property
    def count(self) -> int:
        return int(self._total("true"))

    @property
    def highest(self) -> float:
        return self._end("highest", np.fmax)

    @property
    def mean(self) -> float:
        """Rounding cannot take it outside the values, so a constant is its own mean."""
        return float(np.clip(self.centre + self._offset, self.lowest, self.highest))

    @property
    def variance(self) -> float:
        if self.lowest == self.highest:
            return 0.0
        return self._total("squares") / self._weight - self._offset**2

    @property
    def is_centred(self) -> bool:
        """Whether subtracting the mean's square leaves the variance enough digits."""
        if self.lowest == self.highest or not math.isfinite(self.mean):
            return True
        return bool(self._offset**2 < MOST_CANCELLED * self.variance)

    @property
    def moments(self) -> Moments:
        mass, offset = self.entries.mass, self._offset
        if mass.groups is not None:
            offsets = self._column("pulls") / np.where(mass.weights > 0, mass.weights, 1)
            of_groups = Moments.of(offsets, mass)
            return replace(of_groups, mean=self.mean, lowest=self.lowest, highest=self.highest)
        is_weighted, squared_weights = mass.weight is not None, mass.squares.sum()
        pulls = self._total("weighted_pulls" if is_weighted else "pulls")
        squares = self._total("squared_pulls" if is_weighted else "squares")
        return Moments(
            mean=np.float64(self.mean),
            lowest=np.float64(self.lowest),
            highest=np.float64(self.highest),
            units=mass.rows,
            weight=self._weight,
            heaviest=mass.heaviest_rows.max(),
            squared_weights=squared_weights,
            weighted_pulls=pulls - offset * squared_weights,
            squared_pulls=squares - offset * (2 * pulls - offset * squared_weights),
        )

    @cached_property
    def _offset(self) -> float:
        offset = self._total("pulls") / self._weight
        return offset if math.isfinite(offset) else math.nan

    @property
    def lowest(self) -> float:
        return self._end("lowest", np.fmin)

    @property
    def _weight(self) -> np.float64:
        return np.float64(self.entries.mass.weights.sum())

    def _end(self, name: str, extreme: np.ufunc) -> float:
        return math.nan if self._total("undefined") else float(extreme.reduce(self._column(name)))

    def _total(self, name: str) -> np.float64:
        return np.float64(self._column(name).sum())

    def _column(self, name: str) -> Array:
        return self.entries.pick(values_of(self.entries).columns[name])
