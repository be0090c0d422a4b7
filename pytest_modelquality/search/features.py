"""The conditions that are tried on a column, and the bins that count them all in one pass."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ..base.arrays import Array, sum_by
from ..table.coding import Coded

LEAST_ROWS = 30
MOST_VALUES = 30
MOST_BINS = MOST_VALUES + 2
_SAMPLED_ROWS = 30_000
_PERCENTILES = np.array([2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98])
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Clause(NamedTuple):
    column: str
    operator: Literal["=", "<=", ">"]
    value: Any
    """None for a blank."""


class Feature(ABC):
    terms: Sequence[Clause]
    membership: Array
    """For each term, 1 for the bins in which it holds and 0 for the others."""
    is_grouping = False
    """Whether its column holds the rows' groups."""

    @abstractmethod
    def bins(self, rows: Array) -> Array:
        """The bin of each of some rows."""

    @abstractmethod
    def holds(self, term: Clause) -> Array:
        """Whether one of its terms is true, for every row."""

    def slices(self) -> list[Array]:
        """Marks the bins of each term, and of all that is outside each band between two terms."""
        each = dict(zip(self.terms, self.membership > 0, strict=True))
        lows, highs = ([term for term in each if term.operator == way] for way in ("<=", ">"))
        ends = [each[low] | each[high] for low in lows for high in highs if low.value < high.value]
        return [*each.values(), *ends]

    def _offer(self, bins_of: dict[Clause, Any]) -> None:
        self.terms, self.membership = list(bins_of), np.zeros((len(bins_of), MOST_BINS))
        for row, bins in zip(self.membership, bins_of.values(), strict=True):
            row[bins] = 1


class Ordered(Feature):
    """Numbers or times. With few distinct values, they may be codes, so each is also a term."""

    def __init__(self, name: str, values: Array) -> None:
        sample = values[spread_rows(len(values))]
        known = np.sort(sample[~np.isnan(sample)])
        distinct = np.unique(known)
        are_codes = len(distinct) <= MOST_VALUES
        self._values, self._cuts = values, distinct if are_codes else _percentiles(known)
        blank = len(self._cuts) + 1
        cuts = list(enumerate(self._cuts))
        each, below, above = (cuts, cuts[1:-1], cuts[:-2]) if are_codes else ([], cuts, cuts)
        self._offer(
            {Clause(name, "=", cut): at for at, cut in each}
            | {Clause(name, "<=", cut): slice(at + 1) for at, cut in below}
            | {Clause(name, ">", cut): slice(at + 1, blank) for at, cut in above}
            | {Clause(name, "=", None): blank}
        )

    def bins(self, rows: Array) -> Array:
        values = self._values[rows]
        bins: Array = np.isnan(values) * np.uint8(len(self._cuts) + 1)
        for cut in self._cuts:  # With so few cuts, this is faster than a binary search.
            bins += values > cut
        return bins

    def holds(self, term: Clause) -> Array:
        if term.value is None:
            return np.asarray(np.isnan(self._values))
        compare = {"=": np.equal, "<=": np.less_equal, ">": np.greater}[term.operator]
        return np.asarray(compare(self._values, term.value))


class Categorical(Feature):
    """Any other values, of which some are tried. All the rest share the last bin."""

    def __init__(self, name: str, values: Coded, tried: list[int]) -> None:
        self._codes = values.codes
        self._code_of = {Clause(name, "=", values.values[code] or None): code for code in tried}
        self._bin_of = np.full(len(values.values), MOST_VALUES, np.uint8)
        self._bin_of[tried] = np.arange(len(tried))
        self._offer({term: at for at, term in enumerate(self._code_of)})

    @classmethod
    def commonest(cls, name: str, values: Coded, most: int) -> list[Feature]:
        """The values that have enough rows, in as many features as it takes to hold them."""
        sizes = sum_by(values.codes, None, len(values.values))
        common = np.argsort(-sizes, kind="stable")[:most]
        common = common[sizes[common] >= LEAST_ROWS].tolist()
        starts = range(0, len(common), MOST_VALUES)
        return [cls(name, values, common[start : start + MOST_VALUES]) for start in starts]

    def bins(self, rows: Array) -> Array:
        return np.asarray(self._bin_of[self._codes[rows]])

    def holds(self, term: Clause) -> Array:
        return np.asarray(self._codes == self._code_of[term])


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
