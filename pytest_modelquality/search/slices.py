"""The slices that got worse, and by more than chance or the other rows explain."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import combinations_with_replacement
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array, sum_by
from ..base.records import Record
from .features import LEAST_ROWS, MOST_BINS, Clause, Feature, spread_rows

_ALPHA = 0.025
_HANDICAP = 0.95
"""A second condition must earn its place."""
_BEST_SINGLES, _BEST_PAIRS = 15, 25
_PAIRED_ROWS = 40_000_000
"""The work that pairs may take: changed rows times pairs of columns."""
_LEAST_ANCHORS = 2
Conditions = tuple[tuple[Feature, Clause], ...]
_BEYOND_DOUBT = 1.5
_MOST_SLICES = 3
_CROWD, _CROWDED_ROWS = 0.8, 0.25


class Rises(Record):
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
    def sample(self) -> Array:
        return spread_rows(self.size)

    @cached_property
    def squares(self) -> Array:
        return self.values**2

    @cached_property
    def whole(self) -> "SliceSums":
        weight = self.size if self.weights is None else self.weights.sum()
        return SliceSums(self.size, weight, self.values.sum(), self.squares.sum())


class SliceSums(NamedTuple):
    """Over the rows of a slice; or as arrays, of each of many slices."""

    rows: Any
    weight: Any
    rise: Any
    square: Any

    def odds(self, whole: "SliceSums") -> Any:
        """The weight inside for each unit of weight outside."""
        return self.weight / (whole.weight - self.weight)

    def excess(self, whole: "SliceSums") -> Any:
        """The rise beyond that of the other rows. If those got better, it earns nothing more."""
        return self.rise - self.odds(whole) * np.maximum(whole.rise - self.rise, 0)

    def error(self, whole: "SliceSums") -> Any:
        """The standard error of the excess, if rows are independent."""
        return np.sqrt(self.square + self.odds(whole) ** 2 * (whole.square - self.square))


class Criteria(Record):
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

    def merit(self, sums: SliceSums, whole: SliceSums, z: Any, depth: int, tolerated: Any) -> Any:
        """What ranks the slices that clear the bar; and 0 for the others."""
        clears = (z > self.limit(depth)) & (sums.rise > tolerated) & (sums.rise >= self.least_rise)
        fits = (sums.rows >= LEAST_ROWS) & (sums.rows <= self.most_rows * whole.rows)
        merit = sums.excess(whole) / np.sqrt(sums.weight) * _HANDICAP ** (depth - 1)
        return np.where(clears & fits, merit, 0)


class Binned(NamedTuple):
    feature: Feature
    changed: Array
    sampled: Array

    @classmethod
    def each(cls, features: Sequence[Feature], rises: Rises) -> list[Self]:
        return [cls(one, one.bins(rises.changed), one.bins(rises.sample)) for one in features]


class Screen(Record):
    rises: Rises
    criteria: Criteria

    def shortlist(self, columns: Sequence[Binned]) -> list[Conditions]:
        singles: dict[Conditions, float] = {}
        promise = []
        for column in columns:
            z, merits = self._judged([column], self._changes([column]))
            promise.append(np.nan_to_num(z).max())
            for at in np.flatnonzero(merits).tolist():
                singles[((column.feature, column.feature.terms[at]),)] = merits[at]
        pairs = dict(best for pair in self._pairs(columns, promise) for best in self._best_of(pair))
        return [
            *nlargest(_BEST_SINGLES, singles, key=singles.__getitem__),
            *nlargest(_BEST_PAIRS, pairs, key=pairs.__getitem__),
        ]

    def _pairs(
        self, columns: Sequence[Binned], promise: Sequence[float]
    ) -> Iterator[Sequence[Binned]]:
        """A column pairs with itself too, for a band. Where all pairs would take too long, one
        of the two must be among the columns that showed most by themselves."""
        affordable = _PAIRED_ROWS // (len(self.rises.changed) * max(len(columns), 1))
        anchors = np.argsort(np.negative(promise), kind="stable")[: max(affordable, _LEAST_ANCHORS)]
        for pair in combinations_with_replacement(range(len(columns)), 2):
            if not set(pair).isdisjoint(anchors.tolist()):
                yield [columns[at] for at in pair]

    def _best_of(self, pair: Sequence[Binned]) -> Iterator[tuple[Conditions, float]]:
        rise, square = self._changes(pair)
        # No z is above rise / sqrt(square), which clears most pairs before any size is needed.
        if not (rise > self.criteria.limit(2) * np.sqrt(square)).any():
            return
        _, merits = self._judged(pair, (rise, square))
        if merits.any():
            places = divmod(int(merits.argmax()), merits.shape[1])
            conditions = (
                (one.feature, one.feature.terms[at]) for one, at in zip(pair, places, strict=True)
            )
            yield tuple(conditions), merits.max()

    def _changes(self, columns: Sequence[Binned]) -> tuple[Array, Array]:
        cells, rises = _cells([column.changed for column in columns]), self.rises
        return _by_slice(columns, cells, rises.values), _by_slice(columns, cells, rises.squares)

    def _judged(
        self, columns: Sequence[Binned], changes: tuple[Array, Array]
    ) -> tuple[Array, Array]:
        """The z and the merit of each slice."""
        cells, whole = _cells([column.sampled for column in columns]), self.rises.whole
        scale = self.rises.size / len(cells)

        def estimated(values: Array) -> Array:
            return scale * _by_slice(columns, cells, values[self.rises.sample])

        # A slice that the sample missed is taken to be as large as one sampled row.
        rows = scale * np.maximum(_by_slice(columns, cells, None), 1)
        weight = rows
        if self.rises.weights is not None:
            weight = estimated(self.rises.weights)
            weight = np.where(weight > 0, weight, rows * whole.weight / whole.rows)
        tolerated = 0 if self.criteria.tolerances is None else estimated(self.criteria.tolerances)
        sums = SliceSums(rows, weight, *changes)
        z = sums.excess(whole) / sums.error(whole)
        return z, self.criteria.merit(sums, whole, z, len(columns), tolerated)


def _cells(bins: Sequence[Array]) -> Array:
    cells = bins[0] if len(bins) == 1 else bins[0].astype(np.uint16) * MOST_BINS + bins[1]
    return cells.astype(np.intp)


def _by_slice(columns: Sequence[Binned], cells: Array, values: Array | None) -> Array:
    """The sum of some values for each term of one column, or for each pair of terms of two."""
    by_cell = sum_by(cells, values, MOST_BINS ** len(columns))
    sums: Array = columns[0].feature.membership @ by_cell.reshape([MOST_BINS] * len(columns))
    return sums if len(columns) == 1 else sums @ columns[1].feature.membership.T


class TestedSlice(NamedTuple):
    terms: Sequence[Clause]
    rows: Array
    """Marks the slice."""
    z: float
    limit: float
    merit: float
    is_crowd: bool = False
    """Whether it stands out by holding most of the changes, and not by their direction."""


def notable_slices(features: Sequence[Feature], rises: Rises, searches: int) -> list[TestedSlice]:
    """Those that are worth telling of, the gravest first."""
    columns, criteria = Binned.each(features, rises), Criteria(_conditions(features), searches)
    return list(_search(columns, rises, criteria)) or list(_crowd(columns, rises, criteria))


def blocking_slices(
    features: Sequence[Feature],
    rises: Rises,
    searches: int,
    tolerances: Array,
    confirms: Callable[[Array], bool],
) -> list[TestedSlice]:
    """Those beyond doubt, whose rise is also over the sum of their rows' tolerances."""
    criteria = Criteria(
        _conditions(features), searches, _BEYOND_DOUBT, tolerances=tolerances, confirms=confirms
    )
    return list(_search(Binned.each(features, rises), rises, criteria))


def _conditions(features: Sequence[Feature]) -> int:
    return sum(len(feature.terms) for feature in features)


def _search(columns: Sequence[Binned], rises: Rises, criteria: Criteria) -> Iterator[TestedSlice]:
    """A slice after the first must be beyond doubt without the changes of those before it."""
    with np.errstate(all="ignore"):
        shortlist = Screen(rises, criteria).shortlist(columns)
    rest = rises
    for _ in range(_MOST_SLICES):
        judged = {one: _exactly(one, rest, criteria) for one in shortlist}
        shortlist = [one for one in shortlist if judged[one].merit]
        shortlist.sort(key=lambda one: -judged[one].merit)
        best = next((one for one in shortlist if criteria.confirms(judged[one].rows)), None)
        if best is None:
            return
        found = judged[best] if rest is rises else _exactly(best, rises, criteria)
        yield found
        rest = replace(rest, values=np.where(found.rows[rises.changed], 0, rest.values))
        shortlist = [one for one in shortlist if not _is_akin(one, found)]
        criteria = replace(criteria, strictness=_BEYOND_DOUBT)


def _is_akin(conditions: Conditions, found: TestedSlice) -> bool:
    """What a slice left just outside is the same trouble, and not another."""
    cut = {term.column for term in found.terms if term.operator != "="}
    return any(term in found.terms or term.column in cut for _, term in conditions)


def _exactly(conditions: Conditions, rises: Rises, criteria: Criteria) -> TestedSlice:
    rows = np.logical_and.reduce([feature.holds(term) for feature, term in conditions])
    is_inside, size, whole = rows[rises.changed], np.float64(np.count_nonzero(rows)), rises.whole
    weight = size if rises.weights is None else _sum(rises.weights, rows)
    sums = SliceSums(size, weight, _sum(rises.values, is_inside), _sum(rises.squares, is_inside))
    tolerated = 0 if criteria.tolerances is None else _sum(criteria.tolerances, rows) * (1 + 1e-9)
    with np.errstate(all="ignore"):
        error = sums.error(whole)
        if any(feature.is_grouping and term.operator == "=" for feature, term in conditions):
            error = max(error, *_errors_of_one_group(rows, rises, criteria))
        elif rises.groups is not None:
            pulls = rises.values * np.where(is_inside, 1, -sums.odds(whole))
            error = np.linalg.norm(np.bincount(rises.groups[rises.changed], pulls))
        z, depth = sums.excess(whole) / error, len(conditions)
        merit = criteria.merit(sums, whole, z, depth, tolerated)
    return TestedSlice(
        [term for _, term in conditions], rows, float(z), criteria.limit(depth), float(merit)
    )


def _errors_of_one_group(rows: Array, rises: Rises, criteria: Criteria) -> Iterator[float]:
    """One group has no spread of its own, so it is held against how far the others moved.

    A group may move in proportion to its weight, or to its tolerance, which can follow its loss.
    """
    assert rises.groups is not None
    is_other = rises.groups != rises.groups[rows.argmax()]
    moves = np.bincount(rises.groups[rises.changed], rises.values * is_other[rises.changed])
    weights = np.ones(rises.size) if rises.weights is None else rises.weights
    for sizes in (weights, criteria.tolerances):
        if sizes is not None and sizes[is_other].any():
            others = np.bincount(rises.groups, sizes * is_other)
            yield float(_sum(sizes, rows) * np.linalg.norm(moves) / np.linalg.norm(others))


def _crowd(columns: Sequence[Binned], rises: Rises, criteria: Criteria) -> Iterator[TestedSlice]:
    """A small slice that holds most of the changed rows, and got worse on balance."""
    changed = len(rises.changed)
    if _CROWD * changed > _CROWDED_ROWS * rises.size:
        return
    counts = replace(rises, values=np.ones(changed), weights=None)
    criteria = replace(criteria, most_rows=_CROWDED_ROWS, least_rise=_CROWD * changed)
    found = next(_search(list(filter(_may_crowd, columns)), counts, criteria), None)
    if found and _sum(rises.values, found.rows[rises.changed]) > 0:
        yield found._replace(is_crowd=True)


def _may_crowd(column: Binned) -> bool:
    """Whether a term holds most of the changes and leaves out rows, as each of a crowd's must."""
    changes, rows = (
        column.feature.membership @ np.bincount(bins, minlength=MOST_BINS) / len(bins)
        for bins in (column.changed, column.sampled)
    )
    return bool(((changes >= _CROWD) & (rows < 0.9 * changes)).any())


def _sum(values: Array, where: Array) -> np.float64:
    return np.float64(np.einsum("i,i", values, where))
