"""The slices that got worse, and by more than chance or the other rows explain.

All are screened from bins, with their sizes taken from a sample. The best are then counted exactly.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import combinations_with_replacement
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array, sum_by
from ..base.records import Record
from ..core.mass import Mass
from .features import LEAST_ROWS, MOST_BINS, Clause, Feature, spread_rows

_ALPHA = 0.025
_HANDICAP = 0.95
"""A second condition must earn its place."""
_BEST_SINGLES, _BEST_PAIRS = 15, 25
_PAIRED_ROWS = 40_000_000
"""The work that pairs may take: changed rows times pairs of columns."""
_LEAST_ANCHORS = 2
_BEYOND_DOUBT = 1.5
_MOST_SLICES = 3
_CROWD, _CROWDED_ROWS = 0.8, 0.25

Clauses = tuple[Clause, ...]
Bins = Mapping[Feature, Array]
"""Those of the changed rows."""


class Sums(NamedTuple):
    """Over the rows of a slice; or as arrays, of each of many slices."""

    rows: Any
    weight: Any
    rise: Any
    square: Any
    tolerated: Any = 0

    def is_hidden(self, whole: "Sums") -> Any:
        """Whether what the other rows gained cancels over half of its rise."""
        return whole.rise < self.rise / 2

    def odds(self, whole: "Sums") -> Any:
        """The weight inside for each unit outside. The noise of gains is not magnified by it."""
        odds = self.weight / (whole.weight - self.weight)
        return np.where(self.is_hidden(whole), np.minimum(odds, 1), odds)

    def excess(self, whole: "Sums") -> Any:
        """The rise beyond that of the other rows. If those got better, it earns nothing more."""
        return self.rise - self.odds(whole) * np.maximum(whole.rise - self.rise, 0)

    def error(self, whole: "Sums") -> Any:
        """The standard error of the excess, if rows are independent."""
        return np.sqrt(self.square + self.odds(whole) ** 2 * (whole.square - self.square))


class TestedSlice(NamedTuple):
    clauses: Clauses
    rows: Array
    """Marks the slice."""
    sums: Sums
    z: float
    limit: float
    merit: float
    is_crowd: bool = False
    """Whether it stands out by holding most of the changes, and not by their direction."""


class SliceFinder(Record):
    """The rise in loss of the rows that changed, and what a slice of them must show."""

    features: Sequence[Feature]
    mass: Mass
    changed: Array
    rises: Array
    """One for each changed row, times its weight. Every other row's is 0, and costs nothing."""
    searches: int
    """How many losses, or weightings of one, are searched. They share the chance of a false find
    among them, as do the conditions, and the pairs of those."""
    strictness: float = 1
    most_rows: float = 0.5
    least_rise: float = 0
    tolerances: Array | None = None
    """For every row, the rise that does not matter, times its weight."""

    def notable(self) -> list[TestedSlice]:
        """Those that are worth telling of, the gravest first."""
        bins = self._bins()
        return list(self._search(bins)) or list(self._crowd(bins))

    def blocking(self, tolerances: Array, confirms: Callable[[Array], bool]) -> list[TestedSlice]:
        """Those beyond doubt and tolerance. `confirms` has the last word on a slice's rows."""
        strict = replace(self, strictness=_BEYOND_DOUBT, tolerances=tolerances)
        return list(strict._search(self._bins(), confirms))

    def _bins(self) -> Bins:
        return {feature: feature.bins(self.changed) for feature in self.features}

    def _search(
        self, bins: Bins, confirms: Callable[[Array], bool] = lambda rows: True
    ) -> Iterator[TestedSlice]:
        """A slice after the first must be beyond doubt without the changes of those before it."""
        shortlist, rest = self._shortlist(bins), self
        for _ in range(_MOST_SLICES):
            tested = [one for one in map(rest._exactly, shortlist) if one.merit]
            tested.sort(key=lambda one: -one.merit)
            if (best := next((one for one in tested if confirms(one.rows)), None)) is None:
                return
            yield best if rest is self else self._exactly(best.clauses)
            rises = np.where(best.rows[self.changed], 0, rest.rises)
            rest = replace(self, rises=rises, strictness=_BEYOND_DOUBT)
            shortlist = [one.clauses for one in tested if not _are_akin(one.clauses, best.clauses)]

    def _crowd(self, bins: Bins) -> Iterator[TestedSlice]:
        """A small slice that holds most of the changed rows, and got worse on balance."""
        if (most := _CROWD * len(self.changed)) > _CROWDED_ROWS * self.mass.size:
            return
        mass, ones = replace(self.mass, weight=None), np.ones(len(self.changed))
        counts = replace(self, mass=mass, rises=ones, most_rows=_CROWDED_ROWS, least_rise=most)
        bins = {feature: own for feature, own in bins.items() if _may_crowd(feature, own)}
        found = next(counts._search(bins), None)
        if found and _sum(self.rises, found.rows[self.changed]) > 0:
            yield found._replace(is_crowd=True)

    @cached_property
    def _squares(self) -> Array:
        return self.rises**2

    @cached_property
    def _whole(self) -> Sums:
        weight = self.mass.size if self.mass.weight is None else self.mass.weight.sum()
        return Sums(self.mass.size, weight, self.rises.sum(), self._squares.sum())

    def _limit(self, depth: int) -> float:
        conditions = sum(len(feature.terms) for feature in self.features)
        tried = self.searches * max(math.comb(conditions, depth), 1)
        return self.strictness * -NormalDist().inv_cdf(_ALPHA / tried)

    def _merit(self, sums: Sums, z: Any, depth: int) -> Any:
        """What ranks the slices that clear the bar; and 0 for the others."""
        matters = (sums.rise > sums.tolerated) & (sums.rise >= self.least_rise)
        # Harm to most rows is the whole model's, unless the overall checks cannot see it.
        is_a_part = (sums.rows <= self.most_rows * self.mass.size) | sums.is_hidden(self._whole)
        fits = (sums.rows >= LEAST_ROWS) & is_a_part
        merit = sums.excess(self._whole) / np.sqrt(sums.weight) * _HANDICAP ** (depth - 1)
        return np.where((z > self._limit(depth)) & matters & fits, merit, 0)

    # Screening

    @np.errstate(all="ignore")
    def _shortlist(self, bins: Bins) -> list[Clauses]:
        singles, pairs = dict[Clauses, float](), dict[Clauses, float]()
        promise = {}
        for feature in bins:
            z, merits = self._roughly([feature], *self._changes([feature], bins))
            promise[feature] = np.nan_to_num(z).max()
            singles |= {(feature.clause(at),): merits[at] for at in np.flatnonzero(merits).tolist()}
        # Where all pairs would take too long, one of the two must have shown most by itself.
        affordable = _PAIRED_ROWS // (len(self.changed) * max(len(bins), 1))
        anchors = set(nlargest(max(affordable, _LEAST_ANCHORS), bins, key=promise.__getitem__))
        for pair in combinations_with_replacement(bins, 2):  # With itself, a column makes a band.
            if not anchors.isdisjoint(pair):
                pairs.update(self._best_of(pair, bins))
        return [
            *nlargest(_BEST_SINGLES, singles, key=singles.__getitem__),
            *nlargest(_BEST_PAIRS, pairs, key=pairs.__getitem__),
        ]

    def _best_of(self, pair: Sequence[Feature], bins: Bins) -> Iterator[tuple[Clauses, float]]:
        rise, square = self._changes(pair, bins)
        # No z is above rise / sqrt(square), which clears most pairs before any size is needed.
        if not (rise > self._limit(2) * np.sqrt(square)).any():
            return
        _, merits = self._roughly(pair, rise, square)
        if merits.any():
            first, second = divmod(int(merits.argmax()), merits.shape[1])
            yield (pair[0].clause(first), pair[1].clause(second)), merits.max()

    def _changes(self, features: Sequence[Feature], bins: Bins) -> tuple[Array, Array]:
        cells = _cells([bins[feature] for feature in features])
        return _by_slice(features, cells, self.rises), _by_slice(features, cells, self._squares)

    def _roughly(
        self, features: Sequence[Feature], rise: Array, square: Array
    ) -> tuple[Array, Array]:
        """The z and the merit of each slice."""
        cells, whole = _cells([feature.sampled_bins for feature in features]), self._whole
        scale = whole.rows / len(cells)

        def estimated(values: Array) -> Array:
            return np.asarray(scale * _by_slice(features, cells, values[spread_rows(whole.rows)]))

        # A slice that the sample missed is taken to be as large as one sampled row.
        weight = rows = scale * np.maximum(_by_slice(features, cells, None), 1)
        if self.mass.weight is not None:
            weight = estimated(self.mass.weight)
            weight = np.where(weight > 0, weight, rows * whole.weight / whole.rows)
        tolerated = 0 if self.tolerances is None else estimated(self.tolerances)
        sums = Sums(rows, weight, rise, square, tolerated)
        z = sums.excess(whole) / sums.error(whole)
        return z, self._merit(sums, z, len(features))

    # Counting exactly

    @np.errstate(all="ignore")
    def _exactly(self, clauses: Clauses) -> TestedSlice:
        rows, mass = np.logical_and.reduce([one.holds() for one in clauses]), self.mass
        is_inside, size = rows[self.changed], np.float64(np.count_nonzero(rows))
        weight = size if mass.weight is None else _sum(mass.weight, rows)
        rise, square = _sum(self.rises, is_inside), _sum(self._squares, is_inside)
        tolerated = 0 if self.tolerances is None else _sum(self.tolerances, rows)
        sums, whole = Sums(size, weight, rise, square, tolerated), self._whole
        error = sums.error(whole)
        if any(one.feature.is_grouping and one.operator == "=" for one in clauses):
            error = max(error, *self._errors_of_one_group(rows))
        elif mass.groups is not None:
            pulls = self.rises * np.where(is_inside, 1, -sums.odds(whole))
            error = np.linalg.norm(np.bincount(mass.groups[self.changed], pulls))
        z, depth = float(sums.excess(whole) / error), len(clauses)
        merit = self._merit(sums._replace(tolerated=tolerated * (1 + 1e-9)), z, depth)
        return TestedSlice(clauses, rows, sums, z, self._limit(depth), float(merit))

    def _errors_of_one_group(self, rows: Array) -> Iterator[float]:
        """One group has no spread of its own, so it is held against how far the others moved.

        It may move in proportion to its weight, or to its tolerance, which can follow its loss.
        """
        groups = self.mass.groups
        assert groups is not None
        is_other = groups != groups[rows.argmax()]
        moves = np.bincount(groups[self.changed], self.rises * is_other[self.changed])
        for sizes in (self.mass.weights, self.tolerances):
            if sizes is not None and sizes[is_other].any():
                others = np.bincount(groups, sizes * is_other)
                yield float(_sum(sizes, rows) * np.linalg.norm(moves) / np.linalg.norm(others))


def _cells(bins: Sequence[Array]) -> Array:
    cells = bins[0] if len(bins) == 1 else bins[0].astype(np.uint16) * MOST_BINS + bins[1]
    return cells.astype(np.intp)


def _by_slice(features: Sequence[Feature], cells: Array, values: Array | None) -> Array:
    """The sum of some values for each term of one feature, or for each pair of terms of two."""
    by_cell = sum_by(cells, values, MOST_BINS ** len(features))
    sums: Array = features[0].membership @ by_cell.reshape([MOST_BINS] * len(features))
    return sums if len(features) == 1 else sums @ features[1].membership.T


def _are_akin(clauses: Clauses, found: Clauses) -> bool:
    """What a slice left just outside is the same trouble, and not another."""
    cut = {one.feature.column for one in found if one.operator != "="}
    return any(one in found or one.feature.column in cut for one in clauses)


def _may_crowd(feature: Feature, changed: Array) -> bool:
    """Whether a term holds most of the changes and leaves out rows, as each of a crowd's must."""
    changes, rows = (
        _by_slice([feature], bins, None) / len(bins) for bins in (changed, feature.sampled_bins)
    )
    return bool(((changes >= _CROWD) & (rows < 0.9 * changes)).any())


def _sum(values: Array, where: Array) -> np.float64:
    return np.float64(np.einsum("i,i", values, where))
