"""Which rows got worse between two models, and which got better."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.records import Record
from ..core.dataset import Sides
from ..core.mass import Mass
from ..core.pair import Pair
from ..core.rows import Rows, single_rows
from ..core.statistic import Statistic
from ..gates.changes import Change
from ..gates.findings import WHOLE
from ..gates.rules import Allowance, exceeds
from ..tasks.task import RowLoss, Task
from .slices import Rises

ROWS_CITED = 5
_ROUNDING = 1e-9
_IMBALANCE = 1.5
"""Between classes that are nearer in weight than this, weighting them alike shows nothing new."""


class PairedRows(NamedTuple):
    """Two models on the same rows, in the same order."""

    old: Rows
    new: Rows

    @classmethod
    def of(cls, pair: Pair) -> Self | None:
        """None for confusion matrices, and for tables in an engine."""
        old, new = single_rows(pair.old), single_rows(pair.new)
        return cls(old, new) if old and new else None

    def any_got_worse(self, statistics: Sequence[Statistic], among: Array) -> bool:
        """Whether one of them fell in the rows that are marked, or lost its value there."""
        entries = np.flatnonzero(among)
        sides = Sides(self.old.take(entries), self.new.take(entries), aligned=True)
        changes = (Change.of(statistic, WHOLE, sides) for statistic in statistics)
        return any(
            one.old.defined and exceeds(one.worsening, 0, one.old.value, unit=0) for one in changes
        )


class RowChanges(Record):
    rows: PairedRows
    old: RowLoss
    new: RowLoss
    statistic: Statistic
    mass: Mass
    """What each row counts for."""

    @classmethod
    def of(cls, task: Task, rows: PairedRows, statistic: Statistic) -> Self:
        old, new = (task.row_loss(side, statistic) for side in rows)
        return cls(rows, old, new, statistic, rows.new.mass)

    @property
    def name(self) -> str:
        is_reweighted = self.mass is not self.rows.new.mass
        return (
            f"{self.new.name} with the classes weighted alike" if is_reweighted else self.new.name
        )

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
    def rises(self) -> Rises:
        mass, changed, (old, new) = self.mass, self.changed, self._losses
        values = new[changed].astype(float, copy=False)
        values -= old[changed]
        if mass.weight is not None:
            values *= mass.weight[changed]
        return Rises(mass.size, changed, values, mass.weight, mass.groups)

    @property
    def concerned(self) -> Array | None:
        old, new = self.old.concerned, self.new.concerned
        return None if old is None or new is None else old | new

    def broken(self, among: Array | None = None) -> Array:
        """The rows that got worse, the worst first. `among` marks those to consider."""
        return self._largest(self.rises.values, among)

    def fixed(self, among: Array | None = None) -> Array:
        return self._largest(-self.rises.values, among)

    def mean_losses(self, among: Array) -> tuple[float, float]:
        """The baseline's and the candidate's, with the sign that their name has."""
        weights = self.mass.weights * among
        old, new = (_overall(side, weights) for side in (self.old, self.new))
        return (-float(old), -float(new)) if self.new.is_negated else (float(old), float(new))

    def tolerances(self, tolerance: Allowance) -> Array:
        """For each row, the rise that does not matter, times its weight."""
        allowed = tolerance.size * self.mass.weights
        sizes = np.abs(self.old.values) if tolerance.is_relative else self.old.denominators
        return np.asarray(allowed if sizes is None else allowed * sizes)

    def cite_broken(self, among: Array | None) -> str:
        """Where the worst few are: "lines 3, 4, 9, 11, 20 and others". Empty if none broke."""
        rises = self.rises.values
        if not len(wanted := self._positive(rises, among)):
            return ""
        others = len(wanted) - ROWS_CITED
        if others > 0:  # Most need not be put in order.
            sizes = rises[wanted]
            sizes.partition(others)
            wanted = wanted[(rises >= sizes[others])[wanted]]
        places = self.rows.new.cite(self._in_order(rises, wanted)[:ROWS_CITED])
        return f"{places} and others" if others > 0 else places

    def _largest(self, values: Array, among: Array | None) -> Array:
        return self._in_order(values, self._positive(values, among))

    def _positive(self, values: Array, among: Array | None) -> Array:
        wanted = values > 0 if among is None else (values > 0) & among[self.changed]
        old, new = self.old.scores, self.new.scores
        if self.new.is_of_ranks and old is not None and new is not None:
            wanted &= old[self.changed] != new[self.changed]  # The rest were only overtaken.
        return np.flatnonzero(wanted)

    def _in_order(self, values: Array, wanted: Array) -> Array:
        return np.asarray(self.changed[wanted[np.argsort(-values[wanted], kind="stable")]])


def _overall(loss: RowLoss, weights: Array) -> float:
    size = 1 if loss.denominators is None else np.average(loss.denominators, weights=weights)
    return float(np.average(loss.values, weights=weights) / size) if size else np.nan
