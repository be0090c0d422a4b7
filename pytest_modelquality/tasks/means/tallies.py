"""Summaries of a term. A row of weight 0 is in none but the count, and NaN is undefined."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from operator import itemgetter
from typing import Generic, TypeVar

import numpy as np

from ...base.arrays import Array
from ...core.dataset import Dataset, TallySpec
from ...core.mass import Mass
from ...core.rows import Rows
from ...inference.bounds import Moments
from .values import Term, Values, values_of

T = TypeVar("T")

_PIECE = 1 << 16  # Rows at a time, so that the steps of a formula stay in the cache.
MOST_CANCELLED = 100
"""Sums are made again from a nearer centre if its squared distance from the mean is over so many
variances. Each factor of ten costs the variance a digit."""


class TotalWeight(TallySpec[float]):
    def count(self, rows: Rows) -> float:
        return float(rows.size if rows.mass.is_plain else rows.mass.weights.sum())


class RowsWithWeight(TallySpec[Dataset]):
    """The data set itself, unless some of its rows have weight 0."""

    def count(self, rows: Rows) -> Rows:
        return with_weight(rows)

    fetch = count


class TermTally(TallySpec[T], Generic[T]):
    term: Term


class CountOf(TermTally[int]):
    """The rows in which a term is true, whatever their weights."""

    enough: float = math.inf
    """Counting may stop once there are more than so many."""

    @np.errstate(all="ignore")
    def count(self, rows: Rows) -> int:
        found = 0
        for values, _ in _pieces(rows, self.term):
            found += int(np.count_nonzero(values))
            if found > self.enough:
                break
        return found


class RowsWith(TermTally[Dataset]):
    """A view of the rows in which a term is true."""

    def count(self, rows: Rows) -> Rows:
        return rows.take(np.flatnonzero(each_row(rows, self.term)))

    fetch = count  # It is as large as the rows, and is used once.


class Summary(TermTally[float]):
    @np.errstate(all="ignore")
    def count(self, rows: Rows) -> float:
        rows = with_weight(rows)
        return float(self.summarize(rows)) if rows.size else math.nan

    @abstractmethod
    def summarize(self, rows: Rows) -> float:
        """Of one or more rows, which all have some weight."""


class MeanOf(Summary):
    def summarize(self, rows: Rows) -> float:
        totals = [_weighed(*piece).sum() for piece in _pieces(rows, self.term)]
        return float(np.add.reduce(totals) / rows.tally(TotalWeight()))


class VarianceOf(Summary):
    def summarize(self, rows: Rows) -> float:
        # Measured from one of the values, a constant has no variance at all.
        first = next(_pieces(rows, self.term))[0][0]
        offset, variance = self._about(first, rows)
        is_centred = offset**2 <= MOST_CANCELLED * variance
        return variance if is_centred else self._about(first + offset, rows)[1]

    def _about(self, centre: float, rows: Rows) -> tuple[float, float]:
        """The mean's distance from a centre, and the variance."""
        totals = []
        for offsets, weights in _pieces(rows, self.term - centre):
            pulls = _weighed(offsets, weights)
            totals.append((pulls.sum(), np.einsum("i,i", pulls, offsets)))
        offset, square = np.sum(totals, 0) / rows.tally(TotalWeight())
        return offset, square - offset**2


class HighestOf(Summary):
    def summarize(self, rows: Rows) -> float:
        return float(np.max([values.max() for values, _ in _pieces(rows, self.term)]))


class LowestOf(Summary):
    def summarize(self, rows: Rows) -> float:
        return float(np.min([values.min() for values, _ in _pieces(rows, self.term)]))


class MedianOf(Summary):
    def summarize(self, rows: Rows) -> float:
        values = each_row(rows, self.term)
        if rows.mass.weight is None:
            return float(np.median(values))
        order = np.argsort(values)
        reached = np.cumsum(rows.mass.weight[order])
        # Where half the weight is reached exactly, the median lies between two values.
        half, rounding = reached[-1] / 2, np.spacing(reached[-1])
        middle = np.searchsorted(reached, [half - rounding, half + rounding])
        return float(values[order[middle]].mean())


class PercentileOf(Summary):
    q: float

    def summarize(self, rows: Rows) -> float:
        values, weights = each_row(rows, self.term), rows.mass.weight
        if weights is None or weights.min() == weights.max():
            return float(np.quantile(values, self.q))
        order = np.argsort(values)
        reached = np.cumsum(weights[order])
        return float(values[order[np.searchsorted(reached, self.q * reached[-1])]])


class DistinctOf(TermTally[Array]):
    """In rising order."""

    def count(self, rows: Rows) -> Array:
        return np.unique(each_row(with_weight(rows), self.term))


class MomentsOf(TermTally[Moments]):
    """Only for a term whose mean is defined."""

    @np.errstate(all="ignore")
    def count(self, rows: Rows) -> Moments:
        rows = with_weight(rows)
        if rows.mass.groups is not None:  # A group may lie in several pieces.
            return Moments.of(each_row(rows, self.term), rows.mass)
        pieces = _pieces(rows, self.term)
        return Moments.pooled([Moments.of(one, Mass(len(one), weight=w)) for one, w in pieces])


def each_row(rows: Rows, term: Term) -> Array:
    return np.asarray(term(_own_values(rows)))


def with_weight(rows: Rows) -> Rows:
    """Without the rows of weight 0."""
    weights = rows.mass.weight
    if weights is None or weights.all():
        return rows
    return rows.cached("with_weight", lambda: rows.take(np.flatnonzero(weights)))


def _own_values(rows: Rows) -> Values:
    if rows.index is None:
        return values_of(rows)
    # `rows.pick` would tie the rows to their own cache.
    return rows.cached("values", lambda: values_of(rows).mapped(itemgetter((..., rows.index))))


def _weighed(values: Array, weights: Array | None) -> Array:
    return values if weights is None else values * weights


def _pieces(rows: Rows, term: Term) -> Iterator[tuple[Array, Array | None]]:
    """A term's numbers with their weights, some rows at a time."""

    def cut() -> list[tuple[slice, Values]]:
        pieces = (slice(start, start + _PIECE) for start in range(0, rows.size, _PIECE))
        return [(piece, _own_values(rows).mapped(itemgetter(piece))) for piece in pieces]

    weights = rows.mass.weight
    if not term.is_rowwise or rows.size <= _PIECE:
        yield term.formula(_own_values(rows)), weights
        return
    for piece, values in rows.cached("pieces", cut):
        yield term.formula(values), None if weights is None else weights[piece]
