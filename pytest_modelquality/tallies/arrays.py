"""Faster forms of `numpy.unique` and `numpy.searchsorted` for the cases that tallies meet."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def factorize(keys: Array) -> tuple[Array, Array]:
    """The distinct integers in rising order, and the position of each key among them."""
    low, high = (int(keys.min()), int(keys.max())) if len(keys) else (0, 0)
    if high - low > 4 * len(keys) + 256 or high >= 2**63:
        return np.unique(keys, return_inverse=True)
    offsets = np.subtract(keys, low, dtype=np.intp, casting="unsafe")
    present = np.bincount(offsets) > 0
    codes = offsets if present.all() else (np.cumsum(present) - 1)[offsets]
    return np.flatnonzero(present) + low, codes


def combine(first: Array, *others: Array) -> tuple[Array, Array]:
    """Number the distinct combinations of some codes.

    Returns one row that shows each combination, and the combination of every row.
    """
    keys = first.astype(np.int64)
    for other in others:
        span = int(other.max(initial=0)) + 2  # Codes start at -1.
        if int(keys.max(initial=0)) * span >= 2**62:
            keys = factorize(keys)[1]
        keys *= span
        keys += other
    distinct, codes = factorize(keys)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return examples, codes


def narrow(codes: Array, count: int) -> Array:
    """Codes from -1 to `count` in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(-count - 2))


def count_at_most(cuts: Array, values: Array) -> Array:
    """For each value, how many of the sorted, distinct `cuts` are at or below it.

    A binary search misses the cache at every step. A grid sends most values straight to their
    place instead, and only those in a crowded cell are searched for.
    """
    if len(values) < 20_000 or len(cuts) < 16 or float(cuts[-1]) - float(cuts[0]) > 1e30:
        return np.searchsorted(cuts, values, "right")
    size = min(4 * len(cuts), len(values))

    def cell(of: Array) -> Array:
        # The root gives finer cells to the low scores, where probabilities crowd.
        place = np.clip(of, cuts[0], cuts[-1])
        place -= cuts[0]
        place /= cuts[-1] - cuts[0]
        np.sqrt(place, out=place)
        place *= size
        return np.asarray(place, np.intp)

    per_cell = np.bincount(cell(cuts))
    found: Array = (np.cumsum(per_cell) - per_cell)[cell(values)]
    padded = np.append(cuts, cuts.dtype.type(np.inf))
    found += padded[found] <= values
    crowded = np.flatnonzero(padded[found] <= values)
    for _ in range(3):
        found[crowded] += 1
        crowded = crowded[padded[found[crowded]] <= values[crowded]]
    found[crowded] = np.searchsorted(cuts, values[crowded], "right")
    return found
