"""Metrics of the scores themselves. One that returns a value per entry is the mean of them."""

import math
from typing import Annotated, Any

import numpy as np

from ....base.arguments import whole
from ....base.arrays import Array
from ....base.errors import InputError
from ..scores.scored import Scored
from .kinds import ScoredMetric

_MAX_BINS = 1_000_000


@ScoredMetric.define(range=(0, 1), form="order", no_skill="constant")
def top_k_accuracy(scored: Scored, *, k: Annotated[int, whole]) -> Array:
    """The share of rows whose class is among their `k` highest scores, ties pro rata."""
    if k > len(scored.values):
        raise InputError(f"k={k} is more than the {len(scored.values)} classes. Lower it.")
    own = scored.of_truth
    ahead, tied = (scored.values > own).sum(0), (scored.values == own).sum(0)
    return np.asarray(np.clip((k - ahead) / tied, 0, 1))


@ScoredMetric.define(
    range=(0, math.inf), higher_is_better=False, no_skill="constant", monotone=True
)
def log_loss(scored: Scored) -> Array:
    """The mean of minus the natural log of the probability given to the true class."""
    return np.asarray(-np.log(np.clip(scored.of_truth, scored.epsilon, 1 - scored.epsilon)))


class Brier(ScoredMetric):
    def scale(self, tally: Scored, **parameters: Any) -> tuple[float, float]:
        return 0, 1 if len(tally.values) == 2 else 2


@Brier.define(range=(0, 2), higher_is_better=False, no_skill="constant", monotone=True)
def brier(scored: Scored) -> Array:
    """The mean squared error of the probabilities, summed over classes; halved for two."""
    squares = sum((row - (scored.own == place)) ** 2 for place, row in enumerate(scored.values))
    return np.asarray(squares / 2 if len(scored.values) == 2 else squares)


@ScoredMetric.define(range=(0, 1), higher_is_better=False, form="confidence")
def calibration_error(scored: Scored, *, bins: Annotated[int, whole] = 10) -> float:
    """The mean gap between stated and observed frequency, over `bins` of equal width.

    It is about the positive class if there are two classes, else about the top class.
    """
    weight, stated, observed = calibration_bins(scored, bins)
    return float(np.abs(stated - observed).sum() / weight.sum())


def calibration_bins(scored: Scored, bins: int) -> tuple[Array, Array, Array]:
    """Each bin's weight, and its weighted sums of the probability and of the outcome."""
    if bins > _MAX_BINS:
        raise InputError(f"bins={bins:,} is over the limit of {_MAX_BINS:,}. Use fewer.")
    probability, weights = scored.values[1], scored.mass.weights
    bin_of = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], probability)
    return (
        np.bincount(bin_of, weights),
        np.bincount(bin_of, weights * probability),
        np.bincount(bin_of, weights * scored.own),
    )
