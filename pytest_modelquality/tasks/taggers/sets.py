"""A set of labels for each row, in memory that grows only with the labels given."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, narrow, sum_by
from ...base.records import Record
from ...table.coding import objects

# Up to this many cells for each marked one, a table of them all is quicker than a search.
_CELLS_PER_MARK = 64


class LabelSets(Record):
    """The marked cells of a table of rows by labels."""

    cells: Array
    """Each is `row * width + label`. They rise, and none is there twice."""
    size: int
    width: int

    may_repeat: ClassVar[bool] = False
    """Whether a row can have one label several times, as a sentence has a type of span."""
    noun: ClassVar[str] = "label"
    mark: ClassVar[str] = "label"
    """What reports call one marked cell."""
    counted_in: ClassVar[str] = "row"
    """What they call the marks of one label."""

    @classmethod
    def of(cls, rows: Array, labels: Array, size: int, width: int) -> Self:
        """From cells in any order, some perhaps repeated."""
        cells = np.multiply(rows, width, dtype=np.int64)
        cells += labels
        if (cells[1:] <= cells[:-1]).any():
            cells.sort(kind="stable")
            cells = cells[np.append(True, cells[1:] > cells[:-1])]
        return cls(cells, size, width)

    @classmethod
    def of_mask(cls, mask: Array) -> Self:
        return cls(np.flatnonzero(mask), *mask.shape)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def rows(self) -> Array:
        return self.cells // self.width

    @cached_property
    def labels(self) -> Array:
        labels: Array = self.cells // self.width  # Several times quicker than a remainder.
        labels *= -self.width
        labels += self.cells
        return labels

    @cached_property
    def lengths(self) -> Array:
        """How many labels each row has."""
        return np.bincount(self.rows, minlength=self.size)

    @property
    def once(self) -> "LabelSets":
        """With each of a row's labels only once."""
        return self

    def totals(self, weights: Array | None = None) -> Array:
        """For each label, the number of its rows, or the sum of their weights."""
        return sum_by(self.labels, None if weights is None else weights[self.rows], self.width)

    def rows_with(self, label: int) -> Array:
        rows, starts = self._by_label
        return rows[starts[label] : starts[label + 1]]

    def has(self, label: int) -> Array:
        """For each row, whether it has a label."""
        mask = np.zeros(self.size, bool)
        mask[self.rows_with(label)] = True
        return mask

    def count_of(self, label: int) -> Array:
        """For each row, how often it has a label."""
        return np.bincount(self.rows_with(label), minlength=self.size)

    def lists(self, names: Sequence[str]) -> Iterator[list[Any]]:
        """Each row's labels, by name."""
        return self.by_row(objects(names)[self.labels].tolist())

    def by_row(self, items: list[Any]) -> Iterator[list[Any]]:
        """Something of each cell, as a list for each row."""
        return (items[start:end] for start, end in pairwise(self._starts.tolist()))

    def contents(self) -> Iterator[Array]:
        yield self.cells

    def are_in(self, other: "LabelSets") -> Array:
        """For each of these cells, whether the other sets have it too."""
        if not len(other):
            return np.zeros(len(self), bool)
        if np.array_equal(self.cells, other.cells):
            return np.ones(len(self), bool)
        if self.size * self.width <= _CELLS_PER_MARK * len(self):
            table = np.zeros(self.size * self.width, bool)
            table[other.cells] = True
            return np.asarray(table[self.cells])
        nearest = other.cells.take(other.cells.searchsorted(self.cells), mode="clip")
        return np.asarray(nearest == self.cells)

    def only(self, mask: Array) -> Self:
        """Those of the cells that a mask picks."""
        return self if mask.all() else self._picked(mask, self.cells.compress(mask), self.size)

    def __sub__(self, other: "LabelSets") -> Self:
        return self.only(~self.are_in(other))

    def take(self, index: Array | None) -> Self:
        """Some rows, in the order given; all for None. Row -1 has no label."""
        if index is None or (len(index) == self.size and (index == np.arange(self.size)).all()):
            return self
        lengths = np.where(index < 0, 0, self.lengths[index])
        picked = np.repeat(self._starts[index] - (np.cumsum(lengths) - lengths), lengths)
        picked += np.arange(len(picked))
        cells = np.repeat(np.arange(len(index)) * self.width, lengths)
        cells += self.labels[picked]
        return self._picked(picked, cells, len(index))

    def renumbered(self, positions: Array, width: int) -> "LabelSets":
        """With each label at a new position."""
        if width == self.width and np.array_equal(positions, np.arange(width)):
            return self
        return LabelSets.of(self.rows, positions[self.labels], self.size, width)

    def _picked(self, which: Array, cells: Array, size: int) -> Self:
        """With `cells` in the place of some of these, which keep whatever else they have."""
        return replace(self, cells=cells, size=size)

    @cached_property
    def _starts(self) -> Array:
        return np.append(0, np.cumsum(self.lengths))

    @cached_property
    def _by_label(self) -> tuple[Array, Array]:
        starts = np.append(0, np.cumsum(np.bincount(self.labels, minlength=self.width)))
        return self.rows[np.argsort(narrow(self.labels, self.width), kind="stable")], starts
