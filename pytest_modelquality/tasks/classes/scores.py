"""Score values, and the predictions, ranks and probabilities that follow from them."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from ...base.arrays import Array, narrow
from ...base.records import record
from .score_layout import ScoreFacts, ScoreLayout, reach, sigmoid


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
        if self.layout.kind != "logits" or len(self.values) == 1:
            return self.values
        return _log_odds(self.values.astype(float))

    def to_cutoff(self, keys: Array, reverse: bool = False) -> Array:
        """Keys on the scale of thresholds. `reverse` if they are another class's, negated."""
        if self.layout.kind == "logits":
            return sigmoid(keys)
        return keys + 1 if reverse and self.layout.kind == "probabilities" else keys

    def probabilities(self, keys: Array) -> Array:
        return np.asarray(np.clip(self.to_cutoff(keys).astype(float, copy=False), 0, 1))

    def decide(self, threshold: float | None) -> Array:
        """The predicted class of every entry."""
        layout = self.layout
        if (rule := layout.rule(threshold)) is None:
            return narrow(np.array(layout.owners), len(layout.classes))[argmax(self.values)]
        cls, threshold = rule
        cutoffs = self.to_cutoff(self.keys[layout.owners.index(cls)])
        reached = reach(cutoffs, threshold)
        first, second = layout.contenders
        is_second = reached if cls == second else ~reached
        return np.where(is_second, second, first) if layout.two_left else is_second.view(np.int8)


def facts_of(values: Array) -> ScoreFacts:
    low, high = float(values.min()), float(values.max())
    worst_sum = float(np.abs(values.sum(0, float) - 1).max()) if len(values) > 1 else 0.0
    hard = {low, high} <= {0, 1} and all(((row == 0) | (row == 1)).all() for row in values)
    never_rises = all((before >= after).all() for before, after in pairwise(values))
    falls = len(values) > 1 and never_rises and bool((values[0] > values[-1]).any())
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
