"""How one class's scores rank its rows against the rest."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, count_at_most, distinct, runs
from ...base.records import Record
from ...core.dataset import TallySpec
from ...core.mass import Mass
from ...core.statistic import BucketEnd

Entries = Literal["any", "groups", "rows"]
"""What an engine must keep apart, for influences: the groups, or also every class's score."""

_WORTH_THREADS = 200_000
_PIECE = 1 << 16


class Ranked(Record):
    """The entries behind a ranking, kept for influences."""

    is_positive: Array
    score: Array
    mass: Mass
    cuts: Array  # Rising, and including every positive's score.

    @cached_property
    def cells(self) -> Array:
        """Each entry's place in a (3, steps) array: positive, tied negative, negative above."""
        steps = len(self.cuts) + 2
        at_most = count_at_most(self.cuts, self.score)
        above = np.insert(self.cuts, 0, -np.inf)[at_most] != self.score
        kind = np.add(~self.is_positive, above, dtype=np.int8)
        cells: Array = np.multiply(kind, steps, dtype=np.intp)
        cells += steps - 1
        cells -= at_most
        return cells

    def total_by_cell(self, values: Array | None) -> Array:
        totals = np.bincount(self.cells, values, 3 * (len(self.cuts) + 2))
        return totals.astype(float, copy=False).reshape(3, -1)


class Ranking(Record):
    """Weights at each cut-off, from infinity (flag nothing) down to minus infinity.

    Cut-offs stand only at the positives' scores unless more were asked for: between two of
    those, negatives are all alike to a ranking metric, so rare classes make short arrays.
    """

    positive: Array
    """The positive weight at exactly each score."""
    tp: Array
    """The positive weight at or above each score."""
    fp: Array
    """The negative weight at or above each score."""
    fp_above: Array
    """The negative weight strictly above each score."""
    entries: Ranked
    to_cutoff: Callable[[Any], Any] = np.asarray
    """Turns `scores` into the cut-offs that a user would pass as a threshold."""
    bucketed: bool = False
    spread: Array | None = None
    """The steps whose positives share a bucket, and so may not really be tied."""
    base: "Ranking | None" = None
    """The ranking of the entries alone, if a row has been added to them."""

    @classmethod
    def of(
        cls, is_positive: Array, score: Array, mass: Mass, every_score: bool = False
    ) -> "Ranking":
        if mass.is_plain and not every_score:
            return _count_by_sorting(is_positive, score, mass)
        cuts = distinct(score if every_score else score[is_positive])
        entries = Ranked(is_positive, score, mass, cuts)
        positive, tied, above = entries.total_by_cell(None if mass.is_plain else mass.weights)
        fp = np.cumsum(tied + above)
        return cls(positive, np.cumsum(positive), fp, fp - tied, entries)

    @cached_property
    def scores(self) -> Array:
        return np.concatenate([[np.inf], self.entries.cuts[::-1], [-np.inf]], dtype=float)

    @cached_property
    def flagged(self) -> Array:
        return np.asarray(self.tp + self.fp)

    @cached_property
    def precision(self) -> Array:
        """The precision at each score, and 0 where nothing is flagged."""
        flagged = self.tp + self.fp  # One new array, and not three.
        np.maximum(flagged, np.finfo(float).tiny, out=flagged)
        return np.asarray(np.divide(self.tp, flagged, out=flagged))

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    @property
    def prevalence(self) -> float:
        return self.positives / (self.positives + self.negatives)

    def plus(self, is_positive: bool, on_top: bool, weight: float) -> "Ranking":
        """With one more row, above or below every score."""
        step = 0 if on_top else -1
        if is_positive:
            positive, tp = self.positive.copy(), self.tp.copy()
            positive[step] += weight
            tp[step:] += weight
            return replace(self, positive=positive, tp=tp, base=self)
        fp, fp_above = self.fp.copy(), self.fp_above.copy()
        fp[step:] += weight
        fp_above[1:] += weight * on_top
        return replace(self, fp=fp, fp_above=fp_above, base=self)

    def entries_variance(self, slopes: tuple[Array, Array, Array]) -> float:
        """The variance over independent entries, from a slope for each of their cells."""
        squares = (self.base or self).squares
        return sum(float(np.einsum("i,i,i", n, s, s)) for n, s in zip(squares, slopes, strict=True))

    @cached_property
    def squares(self) -> Sequence[Array]:
        """The sum of squared weights in each of the entries' cells."""
        if self.entries.mass.weight is not None:
            return list(self.entries.total_by_cell(self.entries.mass.squares))
        above = self.fp_above.copy()
        above[1:] -= self.fp[:-1]
        return self.positive, self.fp - self.fp_above, above


class RankingSpec(TallySpec[Ranking]):
    cls: int | None
    """One class against the rest; or None for every (row, class) pair at once."""
    end: BucketEnd = "worst"
    balanced: bool = False
    """Gives every class the same total weight."""
    entries: Entries = "any"

    def fetch(self, rows: Any) -> Ranking:
        """Rows that are at hand give one tally, whichever entries were asked for."""
        return TallySpec.fetch(replace(self, entries="any"), rows)


def _count_by_sorting(is_positive: Array, score: Array, mass: Mass) -> Ranking:
    """Unweighted rows need no indices, and sorting bare values is several times faster."""

    def in_order(rows: slice, positive: bool) -> Array:
        """Gathered in pieces, since `compress` first lists the places of all that it takes."""
        scores, sides = score[rows], is_positive[rows]
        size = np.count_nonzero(sides)
        values, end = np.empty(size if positive else len(sides) - size, score.dtype), 0
        for piece in _parts(len(scores), 1 + len(scores) // _PIECE):
            some = scores[piece].compress(sides[piece] == positive)
            values[end : end + len(some)] = some
            end += len(some)
        values.sort()
        return values

    def count(part: slice) -> None:
        """Fill in the steps of some cuts, and note the negatives that tie."""
        some, steps = cuts[part], slice(len(cuts) + 1 - part.stop, len(cuts) + 1 - part.start)
        if starts is None:
            positive[steps], tp[steps] = 1, np.arange(steps.start, steps.stop, dtype=float)
        else:
            edges = starts[part.start : part.stop + 1][::-1]
            positive[steps], tp[steps] = edges[:-1] - edges[1:], found - edges[1:]
        fp[steps] = fp[-1]
        for values in filter(len, negatives):
            below = _count_below(values, some)
            fp[steps] -= below[::-1]
            if len(tied := np.flatnonzero(values.take(below, mode="clip") == some)):
                at_most = np.searchsorted(values, some[tied], "right")
                ties.append((len(cuts) - part.start - tied, at_most - below[tied]))

    ties: list[tuple[Array, Array]] = []
    is_large, found = len(score) > _WORTH_THREADS, np.count_nonzero(is_positive)
    # Two threads sort a side each; or, where positives are few, half of the negatives each.
    is_lopsided = 4 * found < len(score)
    shares = _parts(len(score), 2 if is_large and is_lopsided else 1)
    with ThreadPoolExecutor(2) as pool:  # It starts no thread until it is given work.
        run: Callable[..., Iterator[Any]] = pool.map if is_large else map
        positives, *negatives = run(in_order, [slice(None), *shares], [True, False, False])
        cuts, starts = runs(positives)
        positive, tp, fp = counts = np.empty((3, len(cuts) + 2))
        counts[:, 0], counts[:, -1] = 0, (0, found, len(score) - found)
        list(run(count, _parts(len(cuts), 1 + len(cuts) // _PIECE)))
    fp_above = fp.copy() if ties else fp
    for steps, tied in ties:
        fp_above[steps] -= tied
    return Ranking(positive, tp, fp, fp_above, Ranked(is_positive, score, mass, cuts))


def _count_below(values: Array, cuts: Array) -> Array:
    """Both are sorted. Unless the cuts are few, a stable sort merges them faster than a search."""
    start, stop = values.searchsorted(cuts[[0, -1]]) if len(cuts) else (0, 0)
    if stop - start >= 4 * len(cuts):
        return values.searchsorted(cuts)
    merged = np.concatenate([cuts, values[start:stop]]).argsort(kind="stable")
    return np.flatnonzero(merged < len(cuts)) - np.arange(-start, len(cuts) - start)


def _parts(size: int, count: int) -> list[slice]:
    return [slice(size * n // count, size * (n + 1) // count) for n in range(count)]


def misranked(ranking: Ranking) -> Array:
    """The share of the other side's weight that each entry is in the wrong order with.

    A tie counts half, so its mean over either side is 1 - AUC.
    """
    above = (ranking.fp + ranking.fp_above) / (2 * ranking.negatives or 1)
    below, tied = ranking.positives - ranking.tp, ranking.positive
    of_negatives = np.concatenate([below + tied / 2, below + tied]) / (ranking.positives or 1)
    return np.asarray(np.concatenate([above, of_negatives])[ranking.entries.cells])
