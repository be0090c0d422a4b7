"""The confusion matrix, kept as its occupied cells so that many classes cost little."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import field
from msgspec.structs import replace

from ...base.arrays import Array, count_bit_pairs
from ...base.errors import InputError
from ...base.records import Record
from ...core.mass import Mass
from ..classes.counts import ClassTally, Contributions, Counts, Move, PairedTally

INVALID = -1
"""The code of a blank or off-list prediction."""
MAX_DENSE_CLASSES = 5000


class Confusion(ClassTally):
    """Entries of (true class, predicted class), with their mass."""

    classes: Sequence[str]
    truth: Array
    prediction: Array
    mass: Mass

    @classmethod
    def of(
        cls,
        classes: Sequence[str],
        truth: Array,
        prediction: Array,
        mass: Mass,
        keep_groups: bool = False,
    ) -> "Confusion":
        is_bare = mass.is_plain and not mass.amounts and not keep_groups
        if is_bare and len(classes) == 2 and prediction.min(initial=0) != INVALID:
            cells = np.flatnonzero(counts := count_bit_pairs(truth, prediction))
            return cls(classes, cells // 2, cells % 2, Mass(len(cells), counts[cells]))
        (truth, prediction), mass = mass.merged(truth, prediction, keep_groups=keep_groups)
        return cls(classes, truth, prediction, mass)

    @cached_property
    def right(self) -> Array:
        """The weight predicted correctly, by class."""
        return self._sum_by(self.truth, self.truth == self.prediction)

    @cached_property
    def actual(self) -> Array:
        return self._sum_by(self.truth, self.truth != INVALID)

    @cached_property
    def predicted(self) -> Array:
        """The weight predicted as each class."""
        return self._sum_by(self.prediction, self.prediction != INVALID)

    @cached_property
    def invalid(self) -> Array:
        """The weight with an invalid prediction, by true class."""
        return self._sum_by(self.truth, self.prediction == INVALID)

    @cached_property
    def total(self) -> Any:
        return self.actual.sum(axis=0)

    @property
    def present(self) -> Array:
        """Whether each class is among the labels or the predictions."""
        return (self.actual > 0) | (self.predicted > 0)

    @cached_property
    def rows(self) -> Array:
        return np.bincount(self.truth, self.mass.counts, len(self.classes))

    @cached_property
    def counts(self) -> Counts:
        wrong = self.truth != self.prediction
        fp = self._sum_by(self.prediction, wrong & (self.prediction != INVALID))
        void = self.invalid.sum(axis=0) - self.invalid
        tn = self.total - self.actual - fp - void
        # Subtracting weights leaves dust where there should be an exact, undefining zero.
        tn[tn < 1e-14 * self.total] = 0
        return Counts(self.right, fp, self._sum_by(self.truth, wrong), tn, void)

    @cached_property
    def cells(self) -> Array:
        """The whole matrix, with true classes as rows. Invalid predictions are in no column."""
        if len(self.classes) > MAX_DENSE_CLASSES:
            raise InputError(
                f"A full matrix of {len(self.classes):,} classes is over the limit of "
                f"{MAX_DENSE_CLASSES:,}. Gate or measure the classes instead."
            )
        size, weights = len(self.classes), self.mass.weights
        cells = np.zeros((size, size + 1, *weights.shape[1:]))
        np.add.at(cells, (self.truth, self.prediction), weights)
        return cells[:, :-1]

    @cached_property
    def units(self) -> Mass:
        return self.mass.units_by(self.truth, len(self.classes))

    @cached_property
    def without_weights(self) -> Self:
        if self.mass.weight is None:
            return self
        return replace(self, mass=Mass(self.mass.size, self.mass.count))

    @property
    def contributions(self) -> Contributions:
        every = np.arange(self.mass.size)
        unanswered = [Move(None, "tn", every), Move("tn", "fn", every, self.truth)]
        return Contributions(self.mass, [*unanswered, *self.moves(every)])

    def moves(self, entries: Array) -> list[Move]:
        """What some entries' answers do to the counts of a model that flags nothing."""
        truth, prediction = self.truth[entries], self.prediction[entries]
        is_right, is_void = truth == prediction, prediction == INVALID
        is_false = ~(is_right | is_void)
        return [
            Move("fn", "tp", entries[is_right], truth[is_right]),
            Move("tn", "fp", entries[is_false], prediction[is_false]),
            # An invalid answer is void for every class but its own.
            Move("tn", "void", entries[is_void]),
            Move("void", "tn", entries[is_void], truth[is_void]),
        ]

    def heaviest_by_class(self) -> tuple[Array, Array]:
        own = self.units.heaviest_or_any
        second, first = np.sort(np.append(own, 0))[-2:]
        return own, np.asarray(np.where(own == first, second, first))

    @property
    def pooled(self) -> "Confusion":
        """With one entry for each cell, and no groups."""
        return Confusion.of(self.classes, self.truth, self.prediction, self.mass)

    def plus(self, truth: int, prediction: int, weight: float) -> "Confusion":
        return Confusion(
            self.classes,
            np.append(self.truth, truth),
            np.append(self.prediction, prediction),
            self.mass.plus(weight),
        )

    def always(self, prediction: int) -> "Confusion":
        """The same rows under a model that always predicts one class."""
        return replace(self, prediction=np.full_like(self.truth, prediction))

    def dense(self, rows: Array, columns: Array) -> Array:
        """Part of the matrix, with a last column for all the other predictions."""
        row_of = np.full(len(self.classes), len(rows))
        row_of[rows] = np.arange(len(rows))
        column_of = np.full(len(self.classes) + 1, len(columns))
        column_of[columns] = np.arange(len(columns))
        cells = np.zeros((len(rows) + 1, len(columns) + 1))
        np.add.at(cells, (row_of[self.truth], column_of[self.prediction]), self.mass.weights)
        return cells[:-1]

    def _sum_by(self, codes: Array, among: Array) -> Array:
        weights = self.mass.weights
        if weights.ndim == 1:
            return np.bincount(codes[among], weights[among], len(self.classes)).astype(float)
        # A sweep over cut-offs gives each cell a row of weights, one for each cut-off.
        return np.array([weights[among & (codes == k)].sum(0) for k in range(len(self.classes))])


class Joint(PairedTally):
    """Two models' predictions on the same rows, as confusions whose entries line up."""

    old: Confusion
    new: Confusion

    @classmethod
    def of(
        cls, classes: Sequence[str], truth: Array, old: Array, new: Array, mass: Mass
    ) -> "Joint":
        (truth, old, new), mass = mass.merged(truth, old, new, keep_groups=True)
        return cls(Confusion(classes, truth, old, mass), Confusion(classes, truth, new, mass))

    @cached_property
    def mean(self) -> Confusion:
        """The mean of the two matrices."""
        halves = np.tile(self.old.mass.weights / 2, 2)
        return Confusion(
            self.old.classes,
            np.tile(self.old.truth, 2),
            np.concatenate([self.old.prediction, self.new.prediction]),
            Mass(len(halves), weight=halves),
        )

    @cached_property
    def contributions(self) -> Contributions:
        changed = np.flatnonzero(self.old.prediction != self.new.prediction)
        undone = [move.reversed() for move in self.old.moves(changed)]
        return Contributions(self.new.mass, [*undone, *self.new.moves(changed)])


def _nothing() -> Array:
    return np.empty(0, np.intp)


class CellValues(Record):
    """A number for every cell, such as a cost or a slope, without the K x K array.

    An error is worth `by_truth[true] + by_prediction[predicted]`, unless its cell is among
    `pairs` (sorted, as `true * K + predicted`). Right and invalid answers go by the true class.
    """

    right: Array
    by_truth: Array
    by_prediction: Array
    invalid: Array
    pairs: Array = field(default_factory=_nothing)
    pair_values: Array = field(default_factory=_nothing)

    @classmethod
    def of(cls, slopes: Counts) -> "CellValues":
        """The gradient of a function of counts, from its slope in each."""
        tp, fp, fn, tn, void = slopes
        # A row is a true negative for every class but the one or two that it touches.
        return cls(tp - tn + tn.sum(), fn - tn + tn.sum(), fp - tn, fn - void + void.sum())

    def at(self, truth: Array, prediction: Array) -> Array:
        values = self.by_truth[truth] + self.by_prediction[prediction]
        if len(self.pairs):
            cells = truth * len(self.right) + prediction
            nearest = np.minimum(np.searchsorted(self.pairs, cells), len(self.pairs) - 1)
            values = np.where(self.pairs[nearest] == cells, self.pair_values[nearest], values)
        values = np.where(truth == prediction, self.right[truth], values)
        return np.where(prediction == INVALID, self.invalid[truth], values)

    def shifted(self, shift: float | Array, divisor: float = 1.0) -> "CellValues":
        """`(value + shift) / divisor`, with one shift, or one for each true class."""
        shifts = np.broadcast_to(shift, self.right.shape)
        return replace(
            self,
            right=(self.right + shifts) / divisor,
            by_truth=(self.by_truth + shifts) / divisor,
            by_prediction=self.by_prediction / divisor,
            invalid=(self.invalid + shifts) / divisor,
            pair_values=(self.pair_values + shifts[self.pairs // len(shifts)]) / divisor,
        )

    def extremes(self) -> tuple[Array, Array]:
        """A few cells for each true class, among which are its lowest and its highest."""
        size = len(self.right)
        classes = np.arange(size)
        order = np.argsort(self.by_prediction, kind="stable")
        columns = np.unique(np.concatenate([order[:2], order[-2:]]))
        truth = [classes, np.repeat(classes, len(columns)), self.pairs // size]
        prediction = [classes, np.tile(columns, size), self.pairs % size]
        # Next to a named pair, or at the edge, lies an unnamed cell if its row has any.
        for step in (1, 2):
            truth.append(self.pairs // size)
            prediction.append((self.pairs + step) % size)
        cells = np.unique(np.concatenate(truth) * size + np.concatenate(prediction))
        return cells // size, cells % size
