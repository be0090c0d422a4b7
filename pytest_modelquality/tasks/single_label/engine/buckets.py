"""Scores too many to count one by one, in buckets fine enough that the metrics hardly notice.

Each bucket reports its lowest and highest score. Metrics are then taken with every row at its
worse end, and at its better end, so the bounds hold however the buckets were drawn.
"""

import math
from collections.abc import Callable

import narwhals as nw
import numpy as np

from ....base.arrays import Array, factorize
from ....engines.counting import MAX_ENTRIES, Groups
from .model import Model

AUC_WIDTH = 1e-5
_BUCKETS = 360_000
_WIDEST_LOGIT_RANGE = 40
_REFINEMENTS = 4


class Buckets:
    def __init__(self, counted: Groups, is_positive: Array) -> None:
        distinct, bucket = factorize(counted.floats("bucket").astype(np.int64))
        # One range for a bucket, whatever the class and the slice, so that no two ranges overlap.
        low, high = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        np.minimum.at(low, bucket, counted.totals["low"])
        np.maximum.at(high, bucket, counted.totals["high"])
        weights = counted.mass.weights
        positive = np.bincount(bucket, weights * is_positive)
        negative = np.bincount(bucket, weights * ~is_positive)
        hidden, pairs = (positive * negative)[low < high].sum(), positive.sum() * negative.sum()
        self.counted, self.size, self.low = counted, len(distinct), low[bucket]
        self.high = None if (low == high).all() else high[bucket]
        """None if no bucket holds two scores."""
        self.auc_width = hidden / pairs if pairs else 0
        """The share of (positive, negative) pairs whose order the buckets hide."""


def fine_enough(
    key: nw.Expr, model: Model, parts: int, count: Callable[[nw.Expr], Buckets | None]
) -> Buckets | None:
    """Count in buckets; again in finer ones while that is needed and there is room for it.

    `parts` is how many groups the other keys split a bucket into.
    """
    layout, (low, high) = model.layout, model.score_range
    if layout.kind == "probabilities":
        # Log-odds spread out the scores that crowd near 0 and near 1.
        least, most = (min(max(end, 1e-300), 1 - 1e-16) for end in (low, high))
        share = key if (least, most) == (low, high) else key.clip(1e-300, 1 - 1e-16)
        place, reach = (share / (1 - share)).log(), 700.0
        span = min(math.log(most / (1 - most)) - math.log(least / (1 - least)), _WIDEST_LOGIT_RANGE)
    else:
        is_log_odds = layout.kind == "logits" and len(layout.owners) > 1
        place, span = key, (high - low) * (1 + is_log_odds)
        reach = 2 * max(abs(low), abs(high)) + 20 * is_log_odds
    finest = 2.0**60 / max(reach, 1e-200)
    scale = min(min(_BUCKETS, 1.5 * MAX_ENTRIES / parts) / (span or 1), finest)
    best = None
    for _ in range(1 + _REFINEMENTS):
        buckets = count((place * scale).floor())
        if buckets is None and best is None:
            scale /= 16
            continue
        best = buckets or best
        # A bucket cut into r pieces gives at most r buckets.
        room = MAX_ENTRIES / buckets.counted.mass.size if buckets else 0
        if buckets is None or buckets.auc_width <= AUC_WIDTH or room < 2 or scale == finest:
            break
        scale = min(scale * min(room, 2 * buckets.auc_width / AUC_WIDTH), finest)
    return best
