"""Each class against the rest: its counts, and what each row adds to them.

Every bound and paired test of a function of counts comes from one `Contributions`. A task says
only which of a row's classes end up in which count.
"""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ...base.arrays import Array, combine
from ...base.records import Record
from ...core.mass import Mass


class Counts(NamedTuple):
    """One class against the rest. Each field is a number, or an array with one per class."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    void: Any
    """Rows of other classes with an invalid prediction: not flagged, yet never right."""

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn + self.void

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def unflagged(self) -> Any:
        return self.fn + self.tn + self.void

    @property
    def total(self) -> Any:
        return self.positives + self.negatives

    def of(self, classes: Any) -> "Counts":
        """Those of one class, or of an array of classes."""
        return Counts(*(count[classes] for count in self))

    def map(self, function: Callable[[Any], Any]) -> "Counts":
        return Counts(*map(function, self))

    def plus(self, more: Array) -> "Counts":
        return Counts(*map(np.add, self, more))

    def perfect(self) -> "Counts":
        """Those of a model that is right on the same rows."""
        none = 0 * self.fp
        return Counts(self.positives, none, none, self.negatives, none)

    def as_shares(self) -> "Counts":
        """Of the total, so that products of weights neither overflow nor vanish."""
        total = np.real(self.total)
        return self.map(lambda count: count / total)

    def slopes(self, function: Callable[["Counts"], Any]) -> "Counts":
        """A smooth function's slope in each count, and 0 where it is undefined.

        A step along the imaginary axis gives a derivative with no cancellation, so these are
        exact, and no formula has to be differentiated by hand.
        """
        step, defined, slopes = 1e-30 * self.total, np.isfinite(function(self)), []
        for name, count in self._asdict().items():
            nudged = function(self._replace(**{name: count + 1j * step}))
            slopes.append(np.where(defined, np.imag(nudged) / step, 0))
        return Counts(*slopes)


def over_classes(terms: Array) -> Any:
    """Their sum. Under `Counts.slopes` it is one sum for each class, with that class's step.

    So one pass gives every class's slope, as long as no such sum is part of another's terms.
    """
    return terms.real.sum(0) + 1j * terms.imag if np.iscomplexobj(terms) else terms.sum(0)


class Move(NamedTuple):
    """Some entries, each of which takes its weight from one count of a class to another.

    An entry that is there twice with one class counts twice.
    """

    source: str | None
    """A field of `Counts`; or None, for no count at all."""
    target: str | None
    entries: Array
    classes: Array | None = None
    """One for each of the entries. None stands for every class, and keeps the table sparse."""

    def reversed(self) -> "Move":
        return self._replace(source=self.target, target=self.source)

    def gains(self, slopes: Counts) -> Array:
        """For each class, how far a unit of weight moves a function with these slopes."""
        lost, won = (getattr(slopes, name) if name else 0 for name in (self.source, self.target))
        return np.asarray(won - lost)


class Contributions(Record):
    """What each entry adds to each class's counts, or to their change between two models."""

    mass: Mass
    moves: Sequence[Move]
    has_repeats: bool = True
    """Whether an entry may be in several moves, or twice in one, with the same class."""

    def slopes(self, slopes: Counts) -> Array:
        """Each entry's pull on one function of all the counts, given its slope in each."""
        total = np.zeros(self.mass.size)
        for move in self.moves:
            gains = move.gains(slopes)
            if move.classes is None:
                total[move.entries] += gains.sum()
            else:
                total += np.bincount(move.entries, gains[move.classes], len(total))
        return total

    def variances(self, slopes: Counts) -> Array:
        """For every class at once, the variance of a function of its own counts alone.

        Each row or group first counts as it does for the classes that it does not touch, and
        each class is then corrected for its own few.
        """
        mass, width = self.mass, len(slopes.tp)
        weights = np.sqrt(mass.squares) if mass.groups is None else mass.weights
        common, own = [], []
        for move in self.moves:
            gains, moved = move.gains(slopes), weights[move.entries]
            units = move.entries if mass.groups is None else mass.groups[move.entries]
            if move.classes is not None:
                own.append((move.classes, units, moved * gains[move.classes]))
            elif len(units):
                size = mass.size if mass.groups is None else mass.groups.max() + 1
                common.append((gains, np.bincount(units, moved, size)))
        if self.has_repeats or mass.groups is not None:
            classes, units, pulls = map(np.concatenate, zip(*own, strict=True))
            (classes, units), cells = combine(classes, units)
            own = [(classes, units, np.bincount(cells, pulls, len(classes)))]
        total = np.zeros(width)
        for (gains, moved), (other_gains, other_moved) in product(common, repeat=2):
            total += gains * other_gains * np.einsum("i,i", moved, other_moved)
        for classes, units, pulls in own:
            total += np.bincount(classes, pulls**2, width)
            for gains, moved in common:
                total += 2 * gains * np.bincount(classes, pulls * moved[units], width)
        return np.asarray(np.maximum(total, 0))


class _Remembering(Record):
    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """What has been worked out for every class at once, for each class's statistic to find."""
        return {}


class ClassTally(_Remembering):
    """One model's answers on some entries, from which each class's counts follow."""

    if TYPE_CHECKING:  # A subclass has this as a field.

        @property
        def mass(self) -> Mass: ...

    @property
    @abstractmethod
    def total(self) -> Any:
        """The weight of all the rows."""

    @property
    @abstractmethod
    def counts(self) -> Counts: ...

    @property
    @abstractmethod
    def without_weights(self) -> Self: ...

    @property
    @abstractmethod
    def contributions(self) -> Contributions: ...

    @property
    @abstractmethod
    def units(self) -> Mass:
        """The independent rows, or groups, of each class."""

    @abstractmethod
    def heaviest_by_class(self) -> tuple[Array, Array]:
        """For each class, the heaviest unit among its positives, and among its negatives."""

    @cached_property
    def actual(self) -> Array:
        """The weight of each true class."""
        return np.asarray(self.counts.positives)

    @cached_property
    def unweighted(self) -> Counts:
        return self.without_weights.counts

    @cached_property
    def rows(self) -> Array:
        """The number of rows of each true class, whatever their weights."""
        return np.asarray(self.unweighted.positives)

    @cached_property
    def flagged_rows(self) -> Array:
        """The same, of each predicted class."""
        return np.asarray(self.unweighted.flagged)


class PairedTally(_Remembering):
    """Two models' answers, as tallies whose entries line up."""

    old: ClassTally
    new: ClassTally

    @property
    @abstractmethod
    def contributions(self) -> Contributions:
        """The moves that turn the old model's counts into the new one's."""

    @cached_property
    def midpoint(self) -> Counts:
        """Halfway between the two models' counts."""
        return Counts(*np.add(self.old.counts, self.new.counts) / 2)

    @property
    def churn(self) -> Array:
        """For each class, the sum over rows of the squared change in their right answers."""
        return np.asarray(self.rows_moved("tp", "fn") + self.rows_moved("fn", "tp"))

    def rows_moved(self, source: str, target: str) -> Array:
        """How many rows of each class went from one count to another, whatever their weights."""
        rows, total = self.new.mass.count, np.zeros(len(self.new.actual))
        for move in self.contributions.moves:
            if (move.source, move.target) == (source, target) and move.classes is not None:
                moved = None if rows is None else rows[move.entries]
                total += np.bincount(move.classes, moved, len(total))
        return total
