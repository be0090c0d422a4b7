"""Lists, arrays, series, tensors and frames as columns that their owner can no longer change."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.wording import cause, printable
from .coding import Cells, Coded, code, fits_a_float, objects
from .column import Column, RowLocator
from .lists import Way, dotted, values_at, ways_of
from .naming import canonical
from .table import SAMPLE_ROWS, StoredTable


def library_of(value: object) -> str:
    """The package that a value's type, or the type that it extends, comes from."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def is_frame(value: Any) -> bool:
    return hasattr(value, "column_names") or (bool(library_of(value)) and hasattr(value, "columns"))


def to_column(
    values: Any, name: str, origin: RowLocator | None = None, copy: bool = True
) -> Column:
    """A column of `values`, which may be a matrix. Shape (n, 1) counts as (n,)."""
    cells = _cells(values, name, copy)
    if isinstance(cells, np.ndarray) and cells.ndim == 2 and cells.shape[1] == 1:
        return Column(name, cells[:, 0], origin or RowLocator(name), was_nested=True)
    return Column(name, cells, origin or RowLocator(name))


def to_tensor(values: Any, name: str, copy: bool = True) -> Column:
    """A column whose rows may have any shape, as images do."""
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) <= 2:
        return to_column(values, name, copy=copy)
    flat = to_column(values.reshape(len(values), math.prod(shape[1:])), name, copy=copy)
    return Column(name, flat.array.reshape(shape), flat.origin)


class FrameTable(StoredTable):
    """A pandas, Polars or Arrow frame, or a mapping from name to array-like."""

    def __init__(self, frame: Any, origin: RowLocator, copy: bool = True) -> None:
        series = _series_of(frame)
        names = [canonical(name) for name, _ in series]
        self._series = [_snapshot(values, str(name)) if copy else values for name, values in series]
        self._index = frame.index if library_of(frame) == "pandas" else None
        self.lengths = dict(zip(names, map(len, self._series), strict=True))
        # For each name: a column's position in the frame, and the way from it to a field inside.
        self._fields: list[tuple[int, Way]] = [(at, ()) for at in range(len(names))]
        inner = {
            dotted((name, *way)): (at, way)
            for at, name in enumerate(names)
            for way in _ways_into(self._series[at])
        }
        self.nested = [name for name in inner if name not in self.lengths]
        self._fields += [inner[name] for name in self.nested]
        super().__init__([*names, *self.nested], origin)

    def column_at(self, at: int, numeric: bool = False) -> Column:
        return self._column(at, self._series[self._fields[at][0]])

    def sample_at(self, at: int) -> Column:
        return self._column(at, _head(self._series[self._fields[at][0]]))

    def index(self) -> list[Column]:
        return [] if self._index is None else index_levels(self._index)

    def _column(self, at: int, values: Any) -> Column:
        if way := self._fields[at][1]:
            values = values_at(_as_list(values), way)
        return to_column(values, self._header[at], self.origin, copy=False)


def periods(cells: Cells, dtype: str) -> Coded:
    """pandas stores a period as a count from 1970, and only pandas knows its name."""
    pandas = import_module("pandas")
    freq, ordinals = pandas.api.types.pandas_dtype(dtype).freq, code(cells)
    values = [None if n is None else pandas.Period(ordinal=n, freq=freq) for n in ordinals.values]
    return Coded(ordinals.codes, values)


def period_type(dtype: Any) -> str | None:
    """pandas' name for a Polars or Arrow type, if that holds its periods."""
    if getattr(dtype, "extension_name", None) == "pandas.period":
        return f"period[{dtype.freq}]"
    if hasattr(dtype, "ext_name") and dtype.ext_name() == "pandas.period":
        return f"period[{json.loads(dtype.ext_metadata())['freq']}]"
    return None


def index_levels(index: Any) -> list[Column]:
    levels = map(index.get_level_values, range(index.nlevels))
    return [to_column(level, "index", copy=False) for level in levels]


def _series_of(frame: Any) -> list[tuple[Any, Any]]:
    if library_of(frame) == "pandas":
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        return [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]
    if isinstance(frame, Mapping):
        return list(frame.items())
    if not is_frame(frame):
        raise InputError(
            f"Columns come as a data frame or as a mapping from name to values, "
            f"not as a {type(frame).__name__}."
        )
    if library_of(frame) == "pyarrow":
        return list(zip(frame.column_names, frame.columns, strict=True))
    return [(name, frame[name]) for name in getattr(frame, "column_names", None) or frame.columns]


def _head(series: Any) -> Any:
    return getattr(series, "iloc", series)[:SAMPLE_ROWS]


def _as_list(series: Any) -> list[Any]:
    return list(series.to_pylist() if library_of(series) == "pyarrow" else series)


def _ways_into(series: Any) -> Iterable[Way]:
    """To the fields that the first rows have, if the cells are structs or dicts."""
    kind = series.type if library_of(series) == "pyarrow" else getattr(series, "dtype", "")
    may_nest = str(kind).lower().startswith(("object", "struct"))
    return ways_of(_as_list(_head(series))) if may_nest else ()


def _snapshot(values: Any, name: str) -> Any:
    """A copy that is as cheap as can be, since most columns of a frame are never read."""
    library = library_of(values)
    if library == "pandas":
        return values.copy(deep=True)
    # Arrow memory cannot change, except for numbers, which may be a numpy array's own.
    if library == "polars" and not values.dtype.is_numeric():
        return values.clone()
    if library == "pyarrow" and str(values.type).startswith(("string", "large_string", "struct")):
        return values
    return _cells(values, name, copy=True)


def _cells(values: Any, name: str, copy: bool) -> Cells:
    if isinstance(values, Coded):
        return values
    if not _needs_arrow(values):
        return _narrowed(_array(values, name, copy), name)
    import pyarrow as pa

    from .arrow import cells_of

    kind = period_type(values.type if library_of(values) == "pyarrow" else values.dtype)
    if library_of(values) == "polars":
        values = (values.ext.storage() if kind else values).to_arrow()
    elif library_of(values) == "pandas":
        try:
            converted = pa.array(values)
        except (pa.ArrowException, TypeError, ValueError, OverflowError):  # Mixed types.
            return _array_of_list(list(values))
        # Periods and intervals would lose their names.
        if "extension<pandas." in str(converted.type):
            codes, distinct = values.factorize(use_na_sentinel=False)
            return Coded(codes, list(distinct))
        values = converted
    cells = periods(cells_of(values), kind) if kind else cells_of(values)
    return cells.copy() if copy and isinstance(cells, np.ndarray) else cells


def _needs_arrow(values: Any) -> bool:
    """Whether this is a series that numpy would round, or turn into an object for each row."""
    library = library_of(values)
    if not library or is_frame(values) or not hasattr(values, "__len__"):
        return False
    if library == "pyarrow":
        return hasattr(values, "null_count")
    if library == "polars":
        is_plain = values.dtype.is_numeric() and not values.null_count()
        return not is_plain and not str(values.dtype).endswith(("Object", "Int128"))
    if not isinstance(values.dtype, np.dtype):
        return True
    return isinstance(next(iter(values), None), str)


def _narrowed(array: Array, name: str) -> Array:
    """numpy spends four bytes on a letter. Many ASCII texts are held in one."""
    if array.dtype.kind != "U" or not array.nbytes:
        return array
    letters = np.ascontiguousarray(array, array.dtype.newbyteorder("=")).view(np.uint32)
    if (highest := letters.max()) > sys.maxunicode:
        raise InputError(f"{printable(name)} holds text that is damaged. Save it again.")
    if highest > 127 or array.ndim > 1 or len(array) < SAMPLE_ROWS:
        return array
    return letters.astype(np.uint8).view(f"S{array.itemsize // 4}")


def _array(values: Any, name: str, copy: bool) -> Array:
    name = printable(name)
    if isinstance(values, str | bytes | Set | Mapping) or not hasattr(values, "__len__"):
        raise InputError(
            f"{name} must be an array-like with one value for each row, not a "
            f"{type(values).__name__}. To read a file or name a column, use read_predictions."
        )
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and np.any(values.mask):
        return np.where(values.mask, None, values.data)  # type: ignore[call-overload,no-any-return]
    if isinstance(values, list | tuple):
        return _array_of_list(values)
    try:
        array = np.asarray(values.detach() if hasattr(values, "detach") else values)
    except (TypeError, RuntimeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} cannot be read as an array ({cause(error)}). "
            "For a tensor, pass tensor.float().cpu()."
        ) from None
    if array.ndim not in (1, 2) or array.dtype.kind in "cV":
        raise InputError(
            f"{name} must hold one value for each row (or one score for each class), but it is "
            f"a {type(values).__name__} of shape {array.shape} and type {array.dtype}."
        )
    return np.array(array) if copy else array


def _array_of_list(values: list[Any] | tuple[Any, ...]) -> Array:
    """numpy alone would turn [1, "a"] into text, pad all text, and round [2**63 + 1, 7]."""
    if not values or isinstance(values[0], str):
        return objects(values)
    # Beside one long text, numpy would make every cell as long.
    if {str, bytes}.isdisjoint(map(type, values)):
        with suppress(TypeError, RuntimeError, ValueError, OverflowError):
            array = np.array(values)
            if array.dtype.kind == "f" and array.itemsize == 8 and not fits_a_float(array):
                array = np.array(values, object)
            if array.ndim == 2 or (array.ndim == 1 and array.dtype.kind in "biuf"):
                return array
    # A tensor hashes by identity, so each would pass for a value of its own.
    return objects([value.tolist() if hasattr(value, "detach") else value for value in values])
