"""Which rows got worse between two models, and which got better."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.records import Record
from ..core.mass import Mass
from ..core.pair import Pair, RowPair
from ..core.rows import single_rows
from ..core.statistic import Statistic
from ..tasks.task import RowLoss, Task

_ROUNDING = 1e-9
_IMBALANCE = 1.5
"""Between classes that are nearer in weight than this, weighting them alike shows nothing new."""


def row_pair(pair: Pair) -> RowPair | None:
    """None for confusion matrices, and for tables in an engine."""
    is_of_rows = single_rows(pair.old) and single_rows(pair.new)
    return pair if is_of_rows and isinstance(pair, RowPair) else None


class RowChanges(Record):
    """A method's `among` marks the rows to consider."""

    pair: RowPair
    old: RowLoss
    new: RowLoss
    statistic: Statistic
    mass: Mass
    """What each row counts for."""

    @classmethod
    def of(cls, task: Task, pair: RowPair, statistic: Statistic) -> Self:
        old, new = (task.row_loss(side, statistic) for side in (pair.old, pair.new))
        return cls(pair, old, new, statistic, pair.new.mass)

    @property
    def name(self) -> str:
        is_as_given = self.mass is self.pair.new.mass
        return self.new.name if is_as_given else f"{self.new.name} with the classes weighted alike"

    def weightings(self) -> Iterator[Self]:
        """As given; and with the classes alike, since a rare one can vanish as errors fall."""
        yield self
        if self.new.classes is None:
            return
        classes = self.new.classes.astype(np.intp)
        totals = np.bincount(classes, self.mass.weight)
        if totals.max() > _IMBALANCE * totals[totals > 0].min():
            factors = totals.max() / np.where(totals > 0, totals, np.inf)
            yield replace(self, mass=self.mass.scaled(factors[classes]))

    @cached_property
    def _losses(self) -> tuple[Array, Array]:
        """For a ratio, each row's excess over what the ratio of both sides together gives it."""
        old, new = self.old, self.new
        if old.denominators is None or new.denominators is None:
            return old.values, new.values
        weights = self.mass.weights
        total = weights @ (old.denominators + new.denominators)
        pooled = weights @ (old.values + new.values) / total if total else 0
        return old.values - pooled * old.denominators, new.values - pooled * new.denominators

    @cached_property
    def changed(self) -> Array:
        """The rows whose loss moved by more than rounding. One of weight 0 counts for nothing."""
        (old, new), weights = self._losses, self.mass.weight
        moved = ~np.isclose(old, new, _ROUNDING, 0) if new.dtype.kind == "f" else old != new
        return np.flatnonzero(moved if weights is None else moved & (weights > 0))

    @cached_property
    def rises(self) -> Array:
        """In the loss of each changed row, times its weight."""
        old, new = self._losses
        rises: Array = new[self.changed].astype(float, copy=False)
        rises -= old[self.changed]
        return rises if self.mass.weight is None else rises * self.mass.weight[self.changed]

    def broken(self, among: Array | None = None, most: int | None = None) -> Array:
        """The rows that got worse, the worst first."""
        return self._largest(self.rises, among, most)

    def fixed(self, among: Array | None = None) -> Array:
        return self._largest(-self.rises, among, None)

    def mean_losses(self, among: Array) -> tuple[float, float]:
        """The baseline's and the candidate's, with the sign that their name has."""
        weights = self.mass.weights * among
        old, new = _overall(self.old, weights), _overall(self.new, weights)
        return (-old, -new) if self.new.is_negated else (old, new)

    def _largest(self, moves: Array, among: Array | None, most: int | None) -> Array:
        wanted = moves > 0 if among is None else (moves > 0) & among[self.changed]
        old, new = self.old.scores, self.new.scores
        if self.new.is_of_ranks and old is not None and new is not None:
            wanted &= old[self.changed] != new[self.changed]  # The rest were only overtaken.
        if most and np.count_nonzero(wanted) > most:  # The others need not be put in order.
            wanted &= moves >= np.partition(moves.compress(wanted), -most)[-most]
        return np.asarray(self.changed[wanted][np.argsort(-moves[wanted], kind="stable")[:most]])


def _overall(loss: RowLoss, weights: Array) -> float:
    size = 1 if loss.denominators is None else np.average(loss.denominators, weights=weights)
    return float(np.average(loss.values, weights=weights) / size) if size else np.nan
