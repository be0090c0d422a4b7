"""The confusion matrix, kept as its occupied cells so that many classes cost little."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, count_bit_pairs, sum_by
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
    def actual(self) -> Array:
        return self._sum_by(self.truth, len(self.classes))

    @cached_property
    def total(self) -> Any:
        return self.actual.sum(0)

    @cached_property
    def rows(self) -> Array:
        return np.bincount(self.truth, self.mass.counts, len(self.classes))

    @cached_property
    def counts(self) -> Counts:
        size, (tp, mistaken, invalid) = len(self.classes), self._by_outcome
        alarms = np.where(self.prediction == self.truth, INVALID, self.prediction)
        fp, void = self._sum_by(alarms + 1, size + 1)[1:], invalid.sum(0) - invalid
        tn = self.total - self.actual - fp - void
        # Subtracting weights leaves dust where there should be an exact, undefining zero.
        tn[tn < 1e-14 * self.total] = 0
        return Counts(tp, fp, mistaken + invalid, tn, void)

    @property
    def right(self) -> Any:
        return self.counts.tp

    @property
    def predicted(self) -> Any:
        return self.counts.flagged

    @property
    def invalid(self) -> Any:
        """The weight with an invalid prediction, by true class."""
        return self._by_outcome[2]

    @property
    def present(self) -> Array:
        """Whether each class is among the labels or the predictions."""
        return np.asarray(self.actual + self.predicted > 0)

    @cached_property
    def cells(self) -> Array:
        """The whole matrix, with true classes as rows. Invalid predictions are in no column."""
        if len(self.classes) > MAX_DENSE_CLASSES:
            raise InputError(
                f"A full matrix of {len(self.classes):,} classes is over the limit of "
                f"{MAX_DENSE_CLASSES:,}. Gate or measure the classes instead."
            )
        return self.among(np.arange(len(self.classes)))[:, :-2]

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

    def always(self, prediction: int) -> "Confusion":
        """The same rows under a model that always predicts one class."""
        return replace(self, prediction=np.full_like(self.truth, prediction))

    def among(self, shown: Array) -> Array:
        """Some classes' matrix, with a column for invalid answers and one for all others."""
        size, weights = len(shown), self.mass.weights
        place = np.full(len(self.classes) + 1, size + 1)
        place[shown], place[INVALID] = np.arange(size), size
        cells = np.zeros((size + 2, size + 2, *weights.shape[1:]))
        np.add.at(cells, (place[self.truth], place[self.prediction]), weights)
        return cells[:size]

    @cached_property
    def _by_outcome(self) -> Array:
        """Each true class's weight that was predicted rightly, as another class, and invalidly."""
        size = len(self.classes)
        outcome = np.where(self.prediction == INVALID, 2, self.prediction != self.truth)
        sums = self._sum_by(outcome * size + self.truth, 3 * size)
        return sums.reshape(3, size, *sums.shape[1:])

    def _sum_by(self, codes: Array, size: int) -> Array:
        weights = self.mass.weights
        if weights.ndim == 1:
            return sum_by(codes, weights, size)
        # A sweep over cut-offs gives each cell a row of weights, one for each cut-off.
        return np.array([weights[codes == code].sum(0) for code in range(size)])


class Joint(PairedTally):
    """Two models' predictions on the same rows, as confusions whose entries line up."""

    old: Confusion
    new: Confusion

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


class CellValues(Record):
    """A number for every cell, such as a cost or a slope, without the K x K array.

    An error is worth `by_truth[true] + by_prediction[predicted]`, unless its cell is among
    `pairs` (sorted, as `true * K + predicted`). Right and invalid answers go by the true class.
    """

    right: Array
    by_truth: Array
    by_prediction: Array
    invalid: Array
    pairs: Array = np.empty(0, np.intp)
    pair_values: Array = np.empty(0)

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
        by_class = self.right, self.by_truth, self.invalid
        right, wrong, invalid = ((values + shifts) / divisor for values in by_class)
        named = (self.pair_values + shifts[self.pairs // len(shifts)]) / divisor
        return CellValues(right, wrong, self.by_prediction / divisor, invalid, self.pairs, named)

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
