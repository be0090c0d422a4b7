"""A column as its distinct values and a code for each row."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..base.arrays import Array, factorize, narrow, sum_by
from ..base.records import Record
from .naming import canonical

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


class TooManyValues(Exception):
    """A column has more distinct values than its role allows."""


def objects(values: Sequence[Any]) -> Array:
    """One cell for each value, even where the values are lists."""
    return np.fromiter(values, object, len(values))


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
        positions = _Positions()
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


def code(cells: Cells, limit: int | None) -> Coded:
    """The distinct raw values that occur. Raises TypeError if the cells are containers."""
    if isinstance(cells, Coded):
        whole = code(cells.codes, limit)
        return Coded(whole.codes, [cells.values[code] for code in whole.values])
    if cells.ndim > 1:
        raise TypeError
    if cells.dtype.kind == "S" and cells.itemsize in (1, 2, 4, 8) and cells.flags.c_contiguous:
        distinct, codes = factorize(cells.view(f"u{cells.itemsize}"))
        if limit and len(distinct) > 2 * limit:
            raise TooManyValues
        texts = distinct.astype(f"u{cells.itemsize}").view(cells.dtype).tolist()
        return Coded(narrow(codes, len(texts)), texts)
    if cells.dtype.kind == "S" and len(cells) > _CHUNK and not limit:
        return _code_many_texts(np.ascontiguousarray(cells))
    if cells.dtype.kind in "biuf" and (small := _code_small_numbers(cells)) is not None:
        return small
    if cells.dtype.kind in "biufM":
        if limit and len(cells) > 4 * limit and len(np.unique(cells[: 2 * limit])) > limit:
            raise TooManyValues
        distinct, codes = (
            factorize(cells) if cells.dtype.kind in "iu" else np.unique(cells, return_inverse=True)
        )
        if limit and len(distinct) > limit:
            raise TooManyValues
        values = distinct.tolist() if cells.dtype.kind in "iu" else list(_values(distinct))
        return Coded(narrow(codes, len(values)), values)
    positions = _Positions()
    codes = np.empty(len(cells), np.int32)
    for start in range(0, len(cells), _CHUNK):
        chunk = cells[start : start + _CHUNK].tolist()
        codes[start : start + _CHUNK] = list(map(positions.__getitem__, chunk))
        # Every NaN is a value of its own, so only names can count against the limit.
        if limit and len(positions) > limit and len(set(map(canonical, positions))) > limit:
            raise TooManyValues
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
    is_signed = cells.dtype.kind == "i"
    sizes = cells.view(cells.dtype.str.replace("i", "u")) if is_signed else cells
    if not len(cells) or not (high := sizes.max()) < 127 or not (is_signed or cells.min() >= 0):
        return None
    codes = cells.astype(np.int8)
    if cells.dtype.kind == "f" and not np.array_equal(codes, cells):
        return None
    if high == 1 and codes.min() == 0:
        return Coded(codes, np.arange(2).astype(cells.dtype).tolist())
    present = sum_by(codes, None, int(high) + 1) > 0
    values = np.flatnonzero(present).astype(cells.dtype).tolist()
    return Coded(Coded(codes, values).recoded(np.cumsum(present) - 1), values)


class _Positions(dict[Any, int]):
    def __missing__(self, value: Any) -> int:
        position = self[value] = len(self)
        return position
