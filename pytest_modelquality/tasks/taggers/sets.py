"""A set of labels for each row, in memory that grows only with the labels given."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, combine, distinct, narrow, sum_by
from ...base.errors import InputError
from ...base.records import Record
from ...table.coding import Coded, objects
from ...table.column import Column


class LabelSets(Record):
    """The marked cells of a table of rows by labels."""

    cells: Array
    """Each is `row * width + label`. Unless they have places, they rise, and none repeats."""
    size: int
    width: int
    places: Sequence[Array] = ()
    """Where in its row each cell is, if a row can have one label several times, as with spans."""

    noun: ClassVar[str] = "label"
    mark: ClassVar[str] = "label"
    """What reports call one marked cell."""
    counted_in: ClassVar[str] = "row"
    """What they call the marks of one label."""
    stored_places: ClassVar[int] = 0

    @classmethod
    def of(cls, rows: Array, labels: Array, size: int, width: int, *places: Array) -> Self:
        """From cells in any order, some perhaps repeated."""
        cells = np.multiply(rows, width, dtype=_cell_type(size, width))
        cells += labels
        if places:
            kept = np.unique(combine(rows, *places, labels)[1], return_index=True)[1]
            return cls(cells, size, width, places)._picked(kept)
        if (cells[1:] <= cells[:-1]).any():
            cells.sort(kind="stable")
            cells = cells[np.append(True, cells[1:] > cells[:-1])]
        return cls(cells, size, width)

    @classmethod
    def of_mask(cls, mask: Array) -> Self:
        return cls(np.flatnonzero(mask).astype(_cell_type(*mask.shape)), *mask.shape)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def rows(self) -> Array:
        return self.cells // self.width

    @cached_property
    def labels(self) -> Array:
        return np.asarray(self.cells - self.rows * self.width)  # Much quicker than a remainder.

    @cached_property
    def lengths(self) -> Array:
        """How many labels each row has."""
        return np.bincount(self.rows, minlength=self.size)

    @cached_property
    def counts(self) -> Array:
        """How many cells each label has."""
        return sum_by(self.labels, None, self.width)

    @cached_property
    def mask(self) -> Array:
        """Whether each label is in each row. It takes less memory than scores for them do."""
        mask = np.zeros((self.width, self.size), bool)
        mask[self.labels, self.rows] = True
        return mask

    @cached_property
    def rarest(self) -> Array:
        """For each row, a code for its rarest label, which is 0 if it has none."""
        rarity = narrow(1 + np.argsort(np.argsort(-self.counts, kind="stable")), self.width)
        codes = np.zeros(self.size, rarity.dtype)
        np.maximum.at(codes, self.rows, rarity[self.labels])
        return codes

    @property
    def once(self) -> "LabelSets":
        """With each of a row's labels only once."""
        return LabelSets(distinct(self.cells), self.size, self.width) if self.places else self

    @property
    def emptied(self) -> Self:
        return self._picked(np.empty(0, np.intp))

    def weighed(self, weights: Array) -> Array:
        """For each label, the sum of its rows' weights."""
        return sum_by(self.labels, weights[self.rows], self.width)

    def rows_with(self, label: int) -> Array:
        return self.rows.compress(self.labels == label)

    def count_of(self, label: int) -> Array:
        """For each row, how often it has a label."""
        return np.bincount(self.rows_with(label), minlength=self.size)

    def venn(self, other: Self) -> tuple[Self, Self, Self]:
        """The cells that both have, those that only these have, and those that only `other` has."""
        if self.places:
            own, others = ranked((self.cells, *self.places), (other.cells, *other.places))
            is_shared = np.isin(own, others)
            return self.only(is_shared), self.only(~is_shared), other.only(~np.isin(others, own))
        if np.array_equal(self.cells, other.cells):
            return self, self.emptied, self.emptied
        # A stable sort merges two rising runs in one pass. The last bit says whose each cell is.
        merged = np.concatenate([self.cells, other.cells])
        merged <<= 1
        merged[len(self) :] += 1
        merged.sort(kind="stable")
        repeats = np.concatenate([[False], merged[1:] ^ merged[:-1] == 1, [False]])
        alone = merged.compress(~(repeats[1:] | repeats[:-1]))
        is_mine = alone & 1 == 0
        parts = merged.compress(repeats[1:]), alone.compress(is_mine), alone.compress(~is_mine)
        both, mine, theirs = (replace(self, cells=part >> 1) for part in parts)
        return both, mine, theirs

    def only(self, mask: Array) -> Self:
        """Those of the cells that a mask picks."""
        return self if mask.all() else self._picked(np.flatnonzero(mask))

    def take(self, index: Array | None) -> Self:
        """Some rows, in the order given; all for None. Row -1 has no label."""
        if index is None or (len(index) == self.size and (index == np.arange(self.size)).all()):
            return self
        lengths = np.where(index < 0, 0, self.lengths[index])
        cells = np.arange(len(index), dtype=_cell_type(len(index), self.width)).repeat(lengths)
        cells *= self.width
        picked = (self._starts[index] + lengths - lengths.cumsum()).repeat(lengths)
        picked += np.arange(len(picked))
        cells += self.labels[picked]
        return type(self)(cells, len(index), self.width, [one[picked] for one in self.places])

    def renumbered(self, positions: Array, width: int) -> Self:
        """With each label at a new position."""
        if width == self.width and np.array_equal(positions, np.arange(width)):
            return self
        if not self.places:
            return self.of(self.rows, positions[self.labels], self.size, width)
        cells = self.rows.astype(np.int64) * width + positions[self.labels]
        return replace(self, cells=cells, width=width)

    def lists(self, names: Sequence[str]) -> Array:
        """Each row's labels by name, and after their places if they have any."""
        items = objects(names)[self.labels].tolist()
        if self.places:
            items = list(zip(*(one.tolist() for one in self.places), items, strict=True))
        return objects([items[start:end] for start, end in pairwise(self._starts.tolist())])

    def written(self) -> Coded:
        """As a baseline stores them: labels by number, as [0 3]; after places, as [0:2:1 5:6:0]."""
        columns, codes = combine(*self.places, self.labels)
        numbers = zip(*(column.tolist() for column in columns), strict=True)
        words = objects([" " + ":".join(map(str, one)) for one in numbers])[codes]
        text = "".join(np.insert(words, self._starts[1:-1], "]\n[").tolist())
        return Coded(np.arange(self.size), f"[{text}]".replace("[ ", "[").split("\n"))

    @classmethod
    def read(cls, column: Column, width: int) -> Self:
        """What `written` gave."""
        texts, fields = column.names(), cls.stored_places + 1
        row = re.compile(rf"\[(?:(?:[0-9]{{1,10}}:){{{fields - 1}}}[0-9]{{1,6}} ?\b)*+\]")
        if not all(map(row.fullmatch, texts.values)):
            raise InputError(f"{column.title} does not hold a set of {cls.mark}s in every row")
        lists = [text[1:-1].split() for text in texts.values]
        numbers = np.array(re.findall("[0-9]+", "".join(texts.values)), np.int64)
        *places, labels = numbers.reshape(-1, fields).T
        if (labels >= width).any() or (np.diff(places, axis=0) <= 0).any():
            raise InputError(f"{column.title} holds an empty or unknown {cls.mark}")
        rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        return cls.of(rows, labels, len(lists), width, *places).take(texts.codes)

    def _picked(self, index: Array) -> Self:
        return replace(self, cells=self.cells[index], places=[one[index] for one in self.places])

    @cached_property
    def _starts(self) -> Array:
        return np.append(0, np.cumsum(self.lengths))


class Spans(LabelSets):
    """A span's label is its type, and its places are its start and its end, which is excluded."""

    noun = "type"
    mark = counted_in = "span"
    stored_places = 2


def ranked(*tables: Sequence[Array]) -> list[Array]:
    """One integer for each entry of some tables with the same columns, that sorts as they do."""
    codes = combine(*map(np.concatenate, zip(*tables, strict=True)))[1]
    return np.split(codes, np.cumsum([len(table[0]) for table in tables[:-1]]))


def _cell_type(size: int, width: int) -> type[np.integer[Any]]:
    """Half the memory, wherever that holds every cell and the bit that `venn` adds."""
    return np.int32 if size * width < 2**30 else np.int64
