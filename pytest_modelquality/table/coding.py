"""A column as its distinct values and a code for each row."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, count
from typing import Any

import numpy as np

from ..base.arrays import Array, factorize, narrow, sum_by
from ..base.records import Record

SHORT_TEXT = 64
"""Up to this many bytes, distinct texts are kept in an array of one width."""

_CHUNK = 1 << 17


class Coded(Record):
    """Values stored once each, and for every row the position of its value."""

    codes: Array
    values: Sequence[Any]

    @classmethod
    def constant(cls, value: object, rows: int) -> "Coded":
        return cls(np.zeros(rows, np.int8), [value])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> "Coded":
        return Coded(self.codes[index], self.values)

    def first_row(self, position: int) -> int:
        return int(np.argmax(self.codes == position))

    def decoded(self) -> Array:
        return objects(self.values)[self.codes]

    def recoded(self, new_codes: Sequence[int] | Array) -> Array:
        """Every row's code, given the new code of each value."""
        table = np.asarray(new_codes, np.intp)
        if np.array_equal(table, np.arange(len(table))):
            return self.codes
        return narrow(table, int(table.max())).take(self.codes)


Cells = Array | Coded


def objects(values: Sequence[Any]) -> Array:
    """One cell for each value, even where the values are lists."""
    return np.fromiter(values, object, len(values))


def numbering() -> dict[Any, int]:
    """A dictionary that gives each new key the next position."""
    return defaultdict(count().__next__)


def repeats(sample: Sequence[Any]) -> bool:
    """Whether a column that starts like this is worth coding."""
    return 2 * len(set(sample)) <= len(sample)


def join_cells(parts: Sequence[Cells]) -> Cells:
    """The parts end to end, in a type that changes no value."""
    parts = list(filter(len, parts)) or parts[:1]
    if len(parts) <= 1:
        return parts[0] if parts else objects([])
    coded = [part for part in parts if isinstance(part, Coded)]
    if len(coded) == len(parts):
        positions = numbering()
        codes = [part.recoded([positions[value] for value in part.values]) for part in coded]
        return Coded(np.concatenate(codes), list(positions))
    kinds = {part.dtype.kind for part in parts if not isinstance(part, Coded)}
    arrays = [_as_array(part, kinds) for part in parts]
    if len({(array.dtype.kind, array.shape[1:]) for array in arrays}) == 1:
        return np.concatenate(arrays)
    return np.fromiter(chain.from_iterable(map(_values, arrays)), object, sum(map(len, parts)))


class GrowingCells:
    """A column that arrives in pieces. Like arrays grow in place, so no row is held twice."""

    def __init__(self) -> None:
        self._parts: list[Cells] = []
        self._run = bytearray()
        self._form: tuple[np.dtype[Any], tuple[int, ...]] | None = None

    def append(self, cells: Cells) -> None:
        if isinstance(cells, Coded) or cells.dtype == object or not cells.nbytes:
            self._end_run()
            self._parts.append(cells)
            return
        if self._form != (cells.dtype, cells.shape[1:]):
            self._end_run()
            self._form = cells.dtype, cells.shape[1:]
        self._run += np.ascontiguousarray(cells).view(np.uint8).data

    def joined(self) -> Cells:
        self._end_run()
        return join_cells(self._parts)

    def _end_run(self) -> None:
        if self._form is not None:
            dtype, row = self._form
            self._parts.append(np.frombuffer(self._run, dtype).reshape(-1, *row))
        self._run, self._form = bytearray(), None


def _as_array(part: Cells, kinds: Collection[str]) -> Array:
    """A part as the kind of array that the others are, if that loses nothing."""
    array = part.decoded() if isinstance(part, Coded) else part
    if array.dtype == bool and not set(kinds).isdisjoint("iuf"):
        array = array.astype(np.int8)  # As within one part, true beside a number is 1.
    if "f" in kinds and array.dtype.kind in "iu" and fits_a_float(array):
        return array.astype(float)
    if "S" in kinds and array.dtype == object and set(map(type, array.flat)) == {str}:
        texts = [text.encode(errors="backslashreplace") for text in array.flat]
        if max(map(len, texts)) <= SHORT_TEXT:
            return np.array(texts).reshape(array.shape)
    return array


def _values(array: Array) -> Any:
    return array.astype("M8[us]").tolist() if array.dtype.kind == "M" else array


def fits_a_float(numbers: Array) -> bool:
    """Whether every whole number of this size has a float of its own."""
    return not ((numbers >= 2**53) | (numbers <= -(2**53))).any()


def code(cells: Cells) -> Coded:
    """The distinct raw values that occur. Raises TypeError if the cells are containers."""
    if isinstance(cells, Coded):
        used = code(cells.codes)
        return Coded(used.codes, [cells.values[code] for code in used.values])
    if cells.ndim > 1:
        raise TypeError
    kind = cells.dtype.kind
    if kind == "S" and len(cells) > _CHUNK:
        return _code_many_texts(np.ascontiguousarray(cells))
    if kind in "biuf" and (small := _code_small_numbers(cells)) is not None:
        return small
    if kind in "iu":
        distinct, codes = factorize(cells)
        return Coded(narrow(codes, len(distinct)), distinct.tolist())
    if kind in "bfM":
        distinct, codes = np.unique(cells, return_inverse=True)
        return Coded(narrow(codes, len(distinct)), list(_values(distinct)))
    positions = numbering()
    chunks = (cells[start : start + _CHUNK].tolist() for start in range(0, len(cells), _CHUNK))
    codes = np.fromiter(map(positions.__getitem__, chain.from_iterable(chunks)), np.int32)
    if any(isinstance(value, tuple | frozenset) for value in positions):
        raise TypeError
    return Coded(narrow(codes, len(positions)), list(positions))


def _code_many_texts(cells: Array) -> Coded:
    import pyarrow as pa

    kind, buffers = pa.binary(cells.itemsize), [None, pa.py_buffer(cells)]
    coded = pa.Array.from_buffers(kind, len(cells), buffers).dictionary_encode()
    texts = np.frombuffer(coded.dictionary.buffers()[1], cells.dtype, len(coded.dictionary))
    codes = np.frombuffer(coded.indices.buffers()[1], np.int32, len(cells))
    return Coded(narrow(codes, len(texts)), texts.tolist())


def _code_small_numbers(cells: Array) -> Coded | None:
    """Labels such as 0 and 1 are their own codes, and need neither sorting nor hashing."""
    # Without its sign, a negative integer is a large one.
    kind = cells.dtype.kind
    sizes = cells.view(cells.dtype.str.replace("i", "u")) if kind == "i" else cells
    if not len(cells) or not (high := sizes.max()) < 127 or (kind == "f" and cells.min() < 0):
        return None
    codes = cells.astype(np.int8)
    if kind == "f" and not np.array_equal(codes, cells):
        return None
    if high == 1 and not codes.view(bool).all():
        return Coded(codes, np.arange(2).astype(cells.dtype).tolist())
    present = sum_by(codes, None, int(high) + 1) > 0
    values = np.flatnonzero(present).astype(cells.dtype).tolist()
    return Coded(Coded(codes, values).recoded(np.cumsum(present) - 1), values)
