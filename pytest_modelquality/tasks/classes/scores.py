"""Any classifier's scores, and the ranks and probabilities that follow from them."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import record
from ...core.inputs import Input
from .score_layout import ScoreFacts, ScoreLayout

LOGIT_LIMIT = 700
"""Logits are clipped to it, so that `exp` cannot overflow and no probability is 0."""


@record
class Scores:
    layout: ScoreLayout
    values: Array
    """One row for each of the layout's owners, and one column for each entry."""
    upper: Array | None = None
    """Where entries are buckets of one score: the highest in each. `values` is then the lowest."""

    @property
    def scores(self) -> "Scores":
        return self

    @cached_property
    def keys(self) -> Array:
        """What ranks each class. For logits it is the log-odds, which never saturate."""
        if self.layout.kind == "logits" and self.layout.are_exclusive and len(self.values) > 1:
            return _log_odds(self.values.astype(float))
        return self.values

    def for_ranking(self) -> Array:
        self.layout.trust()
        return self.keys

    def to_cutoff(self, keys: Array, reverse: bool = False) -> Array:
        """Keys on the scale of thresholds. `reverse` if they are another class's, negated."""
        if self.layout.kind == "logits":
            return np.asarray(1 / (1 + np.exp(-np.maximum(keys, -LOGIT_LIMIT, dtype=float))))
        return keys + 1 if reverse and self.layout.kind == "probabilities" else keys

    def probabilities(self, keys: Array) -> Array:
        return np.asarray(np.clip(self.to_cutoff(keys).astype(float, copy=False), 0, 1))

    def reach(self, place: int, threshold: float) -> Array:
        """Whether each entry's score does: in its own precision, where float32's 0.7 is 0.7."""
        cutoffs = self.to_cutoff(self.keys[place])
        with np.errstate(over="ignore"):
            return np.asarray(cutoffs >= cutoffs.dtype.type(threshold))


def score_values(given: Input, title: str, noun: str = "score") -> Array:
    """A row for each score, from one column of lists or from columns of numbers."""
    columns = [column.numbers(noun) for column in given.columns]
    if len(columns) == 1:
        return columns[0].T if columns[0].ndim == 2 else columns[0][None]
    if any(column.ndim > 1 for column in columns):
        raise InputError(f"{title}: give one column of lists, or columns of numbers.")
    return np.stack(columns)


def facts_of(values: Array, are_exclusive: bool = True) -> ScoreFacts:
    low, high = float(values.min()), float(values.max())
    hard = {low, high} <= {0, 1} and all(((row == 0) | (row == 1)).all() for row in values)
    if len(values) == 1 or not are_exclusive:
        return ScoreFacts(low, high, 0.0, hard, False)
    worst_sum = float(np.abs(values.sum(0, float) - 1).max())
    never_rises = all((before >= after).all() for before, after in pairwise(values))
    falls = never_rises and bool((values[0] > values[-1]).any())
    return ScoreFacts(low, high, worst_sum, hard, falls)


def argmax(values: Array) -> Array:
    """The first highest row. `argmax(0)` would first copy the whole matrix."""
    best, winner = values[0].copy(), np.zeros(values.shape[1], np.int32)
    for position, row in enumerate(values[1:], 1):
        np.putmask(winner, row > best, position)
        np.maximum(best, row, out=best)
    return winner


def _log_odds(logits: Array) -> Array:
    if len(logits) == 2:
        return np.asarray(logits - logits[::-1])
    top = argmax(logits), np.arange(logits.shape[1])
    logits -= logits[top]
    # The top class is left out of the sums: beside it the others could round to nothing.
    logits[top] = -np.inf
    second = logits.max(0)
    others = np.exp(logits - second)
    rest = others.sum(0)
    np.subtract(rest, others, out=others)
    others *= np.exp(second)
    logits -= np.log1p(others, out=others)
    logits[top] = -second - np.log(rest)
    return logits
