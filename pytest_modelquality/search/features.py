"""The conditions that are tried on a column, and the bins that count them all in one pass."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array, sum_by
from ..base.results import Condition
from ..table.coding import Coded
from ..table.naming import canonical

LEAST_ROWS = 30
MOST_VALUES = 30
MOST_BINS = MOST_VALUES + 2
_SAMPLED_ROWS = 30_000
_PERCENTILES = np.array([2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98])
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_OPERATORS = {"=": np.equal, "<=": np.less_equal, ">": np.greater}


class Feature(ABC):
    is_grouping = False
    """Whether its column holds the rows' groups."""

    def __init__(self, column: str, values: Array, terms: Mapping[tuple[str, Any], Any]) -> None:
        """A term is an operator and a value, None for a blank. Each has the bins where it holds."""
        self.column, self.values, self.terms = column, values, list(terms)
        self.membership = np.zeros((len(terms), MOST_BINS))
        for row, bins in zip(self.membership, terms.values(), strict=True):
            row[bins] = 1

    @abstractmethod
    def bins(self, rows: Array) -> Array:
        """The bin of each of some rows."""

    @cached_property
    def sampled_bins(self) -> Array:
        return self.bins(spread_rows(len(self.values)))

    def name_of(self, value: Any) -> str:
        return canonical(value.astype("M8[us]").item() if type(value) is np.datetime64 else value)

    def clause(self, at: int) -> "Clause":
        return Clause(self, *self.terms[at])


class Clause(NamedTuple):
    feature: Feature
    operator: str
    value: Any

    def holds(self) -> Array:
        """For every row."""
        values, compare = self.feature.values, _OPERATORS[self.operator]
        return np.asarray(np.isnan(values) if self.value is None else compare(values, self.value))

    def condition(self) -> Condition:
        column, value = self.feature.column, self.feature.name_of(self.value)
        if self.operator == "=":
            return Condition(column, value)
        return Condition(column, f"{column}{self.operator}{value}", is_band=True)


class Ordered(Feature):
    """Numbers or times. With few distinct values, they may be codes, so each is also a term."""

    def __init__(self, column: str, values: Array) -> None:
        sample = values[spread_rows(len(values))]
        known = np.sort(sample[~np.isnan(sample)])
        distinct = np.unique(known)
        are_codes = len(distinct) <= MOST_VALUES
        self._cuts = distinct if are_codes else _percentiles(known)
        cuts, blank = list(enumerate(self._cuts)), len(self._cuts) + 1
        each, below, above = (cuts, cuts[1:-1], cuts[:-2]) if are_codes else ([], cuts, cuts)
        terms: dict[tuple[str, Any], Any] = {("=", cut): at for at, cut in each}
        terms |= {("<=", cut): slice(at + 1) for at, cut in below}
        terms |= {(">", cut): slice(at + 1, blank) for at, cut in above}
        super().__init__(column, values, terms | {("=", None): blank})

    def bins(self, rows: Array) -> Array:
        values = self.values[rows]
        bins: Array = np.isnan(values) * np.uint8(len(self._cuts) + 1)
        for cut in self._cuts:  # With so few cuts, this is faster than a binary search.
            bins += values > cut
        return bins


class Categorical(Feature):
    """The codes of any other values, of which some are tried. All the rest share the last bin."""

    def __init__(self, column: str, coded: Coded, tried: list[int]) -> None:
        super().__init__(column, coded.codes, {("=", code): at for at, code in enumerate(tried)})
        self._names, self._bin_of = coded.values, np.full(len(coded.values), MOST_VALUES, np.uint8)
        self._bin_of[tried] = np.arange(len(tried))

    @classmethod
    def commonest(cls, column: str, coded: Coded, most: int) -> list[Feature]:
        """The values that have enough rows, in as many features as it takes to hold them."""
        sizes = sum_by(coded.codes, None, len(coded.values))
        common = np.argsort(-sizes, kind="stable")[:most]
        common = common[sizes[common] >= LEAST_ROWS].tolist()
        starts = range(0, len(common), MOST_VALUES)
        return [cls(column, coded, common[start : start + MOST_VALUES]) for start in starts]

    def bins(self, rows: Array) -> Array:
        return np.asarray(self._bin_of[self.values[rows]])

    def name_of(self, value: Any) -> str:
        return canonical(self._names[value])


@lru_cache(maxsize=4)
def spread_rows(size: int, most: int = _SAMPLED_ROWS) -> Array:
    """All of a few rows; or of many, a fixed sample that keeps step with no pattern in them."""
    if size <= most:
        return np.arange(size)
    strata = np.arange(most)
    return ((strata + strata * _GOLDEN_RATIO % 1) * (size / most)).astype(np.intp)


def _percentiles(ordered: Array) -> Array:
    """Rounded to the digits that tell them apart, since people will read them."""
    cuts: Array = np.unique(ordered[_PERCENTILES * len(ordered) // 100])
    if cuts.dtype.kind != "f":
        return cuts
    cuts = cuts[np.isfinite(cuts)]
    if len(cuts) < 2:
        return cuts
    decimals = 1 - int(np.floor(np.log10(np.diff(cuts).min())))
    return np.array([round(cut, max(decimals, 0)) for cut in cuts.tolist()], cuts.dtype)
