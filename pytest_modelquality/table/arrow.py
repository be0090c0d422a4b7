"""Arrow arrays as cells and back, with every null and every bit of an integer kept.

The buffers are used directly. pyarrow's own conversions import pandas; and `to_numpy` rounds
integers that have a null among them, and reads a dictionary's null as its last entry.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from ..base.arrays import Array, narrow
from .coding import SHORT_TEXT, Cells, Coded, code, join_cells, objects, repeats
from .lists import VECTOR_FIELDS
from .table import SAMPLE_ROWS

# Fewer texts are coded in less time than it takes to import pyarrow.compute.
_FEW_ROWS = 5000


def cells_of(values: Any) -> Cells:
    """An array or a chunked array, whose memory the cells may share."""
    chunks = [chunk for chunk in getattr(values, "chunks", [values]) if len(chunk)]
    if is_text(values.type) and repeats(values[:SAMPLE_ROWS].to_pylist()):
        if len(values) <= _FEW_ROWS:
            return code(objects(values.to_pylist()))
        return _coded(pa.chunked_array(chunks).dictionary_encode().combine_chunks())
    return join_cells(list(map(_cells, chunks)))


def array_of(cells: Array) -> Any:
    """Numbers; or bytes of one width, as text."""
    from pyarrow import compute

    buffers = [None, pa.py_buffer(np.ascontiguousarray(cells, cells.dtype.newbyteorder("=")))]
    if cells.dtype.kind != "S":
        return pa.Array.from_buffers(pa.from_numpy_dtype(cells.dtype), len(cells), buffers)
    padded = pa.Array.from_buffers(pa.binary(cells.itemsize), len(cells), buffers)
    return compute.ascii_rtrim(padded.cast(pa.large_string(), safe=False), "\0")


def array_of_texts(texts: Iterable[str]) -> Any:
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind))


def is_vector(kind: Any) -> bool:
    return types.is_struct(kind) and {field.name for field in kind} == VECTOR_FIELDS


def field_of(values: Any, name: str) -> Any:
    """One field of a chunked array of structs. It is null wherever the struct is."""
    return values.flatten()[[field.name for field in values.type].index(name)]


def split_texts(texts: Array, sep: str) -> tuple[Coded, Array]:
    """The pieces of some bytes of one width, end to end, and how many each has."""
    from pyarrow import compute

    lists = compute.split_pattern(array_of(texts).cast(pa.large_binary()), sep)
    pieces = _coded(lists.values.dictionary_encode())
    names = [piece.decode(errors="backslashreplace") for piece in pieces.values]
    return Coded(pieces.codes, names), np.diff(_offsets(lists))


def _cells(chunk: Any) -> Cells:
    kind = chunk.type
    if isinstance(kind, pa.BaseExtensionType) and types.is_nested(kind.storage_type):
        return _cells(chunk.storage)
    if types.is_dictionary(kind):
        return _coded(chunk)
    if types.is_floating(kind):
        return _filled(chunk, _buffer(chunk, f"f{kind.byte_width}"), np.nan)
    if types.is_timestamp(kind):
        return _filled(chunk, _buffer(chunk, f"M8[{kind.unit}]"), np.datetime64("NaT", kind.unit))
    if types.is_date32(kind):
        return _filled(chunk, _buffer(chunk, "i4").astype("M8[D]"), np.datetime64("NaT", "D"))
    if types.is_integer(kind) or types.is_boolean(kind):
        whole = _integers(chunk) if types.is_integer(kind) else _bits(chunk, 1)
        return _with_blanks(chunk, code(whole)) if chunk.null_count else whole
    compact = None if chunk.null_count else _compact(chunk)
    return objects(chunk.to_pylist()) if compact is None else compact


def _compact(chunk: Any) -> Array | None:
    """Text or lists without a Python object for each row, if they allow it."""
    kind = chunk.type
    if is_text(kind) and len(chunk) >= SAMPLE_ROWS:
        return _short_text(chunk)
    if is_vector(kind) and chunk.field("indices").null_count == len(chunk):
        return None if chunk.field("values").null_count else _compact(chunk.field("values"))
    if types.is_fixed_size_list(kind):
        return _matrix(chunk, (chunk.offset + np.arange(len(chunk) + 1)) * kind.list_size)
    if types.is_list(kind) or types.is_large_list(kind):
        return _matrix(chunk, _offsets(chunk))
    return None


def _coded(chunk: Any) -> Coded:
    distinct = chunk.dictionary
    are_times = types.is_timestamp(distinct.type) and len(distinct)
    values = code(_cells(distinct)).decoded().tolist() if are_times else distinct.to_pylist()
    return _with_blanks(chunk, Coded(_integers(chunk.indices), values))


def _with_blanks(chunk: Any, coded: Coded) -> Coded:
    codes = narrow(coded.codes, len(coded.values))
    if not chunk.null_count:
        return Coded(codes, coded.values)
    codes[~_bits(chunk, 0)] = len(coded.values)
    return Coded(codes, [*coded.values, None])


def _matrix(chunk: Any, offsets: Array) -> Array | None:
    """Lists of numbers that all have one length."""
    items, width = chunk.values[int(offsets[0]) : int(offsets[-1])], offsets[1] - offsets[0]
    is_numbers = types.is_floating(items.type) or types.is_integer(items.type)
    if not is_numbers or not width or items.null_count or (np.diff(offsets) != width).any():
        return None
    return np.asarray(_cells(items)).reshape(len(chunk), width)


def _short_text(chunk: Any) -> Array | None:
    """Many short texts, such as ids, as bytes of one width."""
    offsets = _offsets(chunk)
    lengths = np.diff(offsets)
    width = max(-(-int(lengths.max()) // 8) * 8, 8)
    if width > SHORT_TEXT:
        return None
    letters = chunk.buffers()[2][int(offsets[0]) : int(offsets[-1])].to_pybytes() + bytes(width)
    windows: Array = np.ndarray(len(letters) - width + 1, f"S{width}", letters, strides=(1,))
    texts: Array = windows[offsets[:-1] - offsets[0]]
    # Each window runs on into the next texts. Row n of the masks keeps the first n bytes.
    masks = (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view(np.uint64)
    words = texts.view(np.uint64)
    words &= masks.take(lengths, axis=0).ravel()
    return texts


def _offsets(chunk: Any) -> Array:
    is_large = types.is_large_string(chunk.type) or types.is_large_list(chunk.type)
    return _buffer(chunk, "i8" if is_large else "i4", extra=1)


def _integers(chunk: Any) -> Array:
    sign = "i" if types.is_signed_integer(chunk.type) else "u"
    return _buffer(chunk, f"{sign}{chunk.type.byte_width}")


def _filled(chunk: Any, values: Array, blank: Any) -> Array:
    return np.where(_bits(chunk, 0), values, blank) if chunk.null_count else values


def _buffer(chunk: Any, dtype: str, extra: int = 0) -> Array:
    start = chunk.offset * np.dtype(dtype).itemsize
    return np.frombuffer(chunk.buffers()[1], dtype, len(chunk) + extra, start)


def _bits(chunk: Any, buffer: int) -> Array:
    """Buffer 0 says which rows are not null."""
    first, skipped = divmod(chunk.offset, 8)
    packed = np.frombuffer(chunk.buffers()[buffer], np.uint8)[first:]
    return np.unpackbits(packed, count=skipped + len(chunk), bitorder="little")[skipped:].view(bool)
