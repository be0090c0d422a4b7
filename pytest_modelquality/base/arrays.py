"""Faster forms of some numpy functions, for the cases that tallies meet."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# numpy widens codes and masks to 8 bytes a row on the way. In pieces, that stays in the cache.
_PIECE = 1 << 16
_FEW_CODES = 16


def sum_by(codes: Array, values: Array | None, size: int) -> Array:
    """`numpy.bincount`, as floats."""
    if len(codes) <= _PIECE or size > _PIECE // 8:
        return np.bincount(codes, values, size).astype(float, copy=False)
    totals = np.zeros(size)
    if values is None and size <= _FEW_CODES and codes.itemsize == 1:
        totals[1:] = [np.count_nonzero(codes == code) for code in range(1, size)]
        totals[0] = len(codes) - totals.sum()
        return totals
    for start in range(0, len(codes), _PIECE):
        piece = slice(start, start + _PIECE)
        totals += np.bincount(codes[piece], None if values is None else values[piece], size)
    return totals


def count_bit_pairs(one: Array, other: Array) -> Array:
    """How many rows of two arrays of 0s and 1s are 00, 01, 10 and 11."""
    both, first, second = (int(np.count_nonzero(bits)) for bits in (one & other, one, other))
    return np.array([len(one) - first - second + both, second - both, first - both, both], float)


def distinct(values: Array) -> Array:
    """`numpy.unique`, which imports all of `numpy.ma`, for values that are not NaN."""
    return runs(np.sort(values, axis=None))[0]


def runs(rising: Array) -> tuple[Array, Array | None]:
    """The distinct values; and, if any repeats, where each starts and the last ends."""
    if (is_new := rising[1:] != rising[:-1]).all():
        return rising, None
    starts = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
    return rising[starts[:-1]], starts


def factorize(keys: Array) -> tuple[Array, Array]:
    """The distinct integers in rising order, and the position of each key among them."""
    low, high = (int(keys.min()), int(keys.max())) if len(keys) else (0, 0)
    if high - low > 4 * len(keys) + 256 or high >= 2**63:
        return np.unique(keys, return_inverse=True)
    offsets = np.subtract(keys, low, dtype=np.intp, casting="unsafe")
    present = np.bincount(offsets) > 0
    codes = offsets if present.all() else (np.cumsum(present) - 1)[offsets]
    return np.flatnonzero(present) + low, codes


def combine(*keys: Array) -> tuple[list[Array], Array]:
    """Number the combinations of some codes, which may include a few that no row has.

    Returns each key's code in every combination, and the combination of every row.
    """
    lows = [int(key.min(initial=0)) for key in keys]  # -1 is a code too.
    spans = [int(key.max(initial=0)) - low + 1 for key, low in zip(keys, lows, strict=True)]
    if (size := math.prod(spans)) >= 2**62:
        firsts, codes = combine(*keys[:2])
        (inner, *others), codes = combine(codes, *keys[2:])
        return [*(first[inner] for first in firsts), *others], codes
    codes = np.subtract(keys[0], lows[0], dtype=np.min_scalar_type(-size - 1), casting="unsafe")
    for key, low, span in zip(keys[1:], lows[1:], spans[1:], strict=True):
        codes *= span
        np.add(codes, key, out=codes, casting="unsafe")
        if low:
            codes -= low
    distinct, codes = (np.arange(size), codes) if size <= 1024 else factorize(codes)
    columns = np.unravel_index(distinct, spans)
    return [column + low for column, low in zip(columns, lows, strict=True)], codes


def narrow(codes: Array, count: int) -> Array:
    """Codes from -1 to `count` in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(-count - 2))


def count_at_most(cuts: Array, values: Array) -> Array:
    """For each value, how many of the sorted, distinct `cuts` are at or below it.

    A binary search misses the cache at every step. A grid sends most values straight to their
    place instead, and only those in a crowded cell are searched for.
    """
    if (
        len(values) < 20_000
        or len(cuts) < 16
        or not 1e-30 < float(cuts[-1]) - float(cuts[0]) < 1e30
    ):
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
