"""Parquet files, and Arrow's own: Feather, IPC files and streams."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...table.arrow import cells_of, field_of, is_text, is_vector
from ...table.coding import repeats
from ...table.column import Column, RowLocator
from ...table.containers import periods, to_column
from ...table.naming import canonical
from ...table.table import SAMPLE_ROWS, Table, duplicates
from . import files
from .files import Format, compression, open_seekable

_SMALL_ROWS = 20_000
_SAMPLED_AT_ONCE = 32
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def read_parquet(path: Path, name: str, written: Format) -> Table:
    with _open(path) as stream, _parquet(stream) as file:
        is_small = stream.size() < files.SMALL_FILE and file.metadata.num_rows < _SMALL_ROWS
        return ParquetFile(path, name, file.schema_arrow, file.read() if is_small else None)


def read_feather(path: Path, name: str, written: Format) -> Table:
    with _open(path) as stream:
        reader = _ipc_reader(stream)
        whole = reader.read_all() if stream.size() < files.SMALL_FILE else None
        return FeatherFile(path, name, reader.schema, whole)


class ColumnarFile(files.LargeFile):
    """Only the columns in use are ever read, unless the file is small."""

    def __init__(self, path: Path, name: str, schema: Any, whole: Any) -> None:
        # For each name: a column's place in the file, and the way from it to a field inside.
        self._fields = [(at, way) for at, field in enumerate(schema) for way in _ways(field.type)]
        self._stored_names: list[str] = schema.names
        names = [canonical(".".join([self._stored_names[at], *way])) for at, way in self._fields]
        super().__init__(names, RowLocator(name), path if whole is None else None)
        self.nested = {name for name, (_, way) in zip(names, self._fields, strict=True) if way}
        self._path, self._schema, self._whole = path, schema, whole
        self._period_types = period_types(schema)

    @abstractmethod
    def _read(self, names: Sequence[str]) -> Any:
        """An Arrow table of every column that has one of these names."""

    def index(self) -> list[Column]:
        """pandas stores a range in the metadata, and any other index as columns."""
        with files.reading(self.origin.name, Exception):
            match _of_pandas(self._schema).get("index_columns"):
                case [{"start": start, "stop": stop, "step": step}]:
                    rows = len(self.column_at(0))
                    return [to_column(np.array(range(start, stop, step)[:rows]), "index")]
                case [*levels] if set(map(canonical, levels)) <= set(self.names):
                    return [self.column(canonical(level)) for level in levels]
        return []

    def _fetch(self, text: set[int], numbers: set[int]) -> None:
        names = sorted({self._stored_names[self._fields[at][0]] for at in text | numbers})
        table = self._read(names) if self._whole is None else self._whole
        self._as_text |= {at: self._column(at, table) for at in text | numbers}
        del table
        pa.default_memory_pool().release_unused()  # Or Arrow keeps as much again as the columns.

    def _column(self, at: int, table: Any) -> Column:
        place, way = self._fields[at]
        stored = self._stored_names[place]
        twin = self._schema.get_all_field_indices(stored).index(place)
        values = table.column(table.schema.get_all_field_indices(stored)[twin])
        values.validate(full=True)  # A damaged file may point outside its own buffers.
        name, cells = self._header[at], cells_of(reduce(field_of, way, values))
        if name in self._period_types:
            cells = periods(cells, self._period_types[name])
        return to_column(cells, name, self.origin, copy=False)


class ParquetFile(ColumnarFile):
    def __init__(self, path: Path, name: str, schema: Any, whole: Any) -> None:
        super().__init__(path, name, schema, whole)
        self._heads: dict[str, Any] = {}

    def sample_at(self, at: int) -> Column:
        if self._whole is not None or at in self._as_text:
            return super().sample_at(at)
        with self._reading_again(at):
            return self._column(at, self._head(self._stored_names[self._fields[at][0]]))

    def _read(self, names: Sequence[str]) -> Any:
        # Parquet keeps repeating text as a dictionary, which need not be spelt out.
        texts = {field.name for field in self._schema if is_text(field.type)}
        texts = texts.intersection(names) - duplicates(self._stored_names)
        coded = [name for name in texts if repeats(self._head(name)[name].to_pylist())]
        with _open(self._path) as stream:
            return _parquet(stream, read_dictionary=coded).read(names)

    def _head(self, name: str) -> Any:
        """Opening a wide file is slow, so a column's neighbours are sampled with it."""
        if name not in self._heads:
            first = self._stored_names.index(name) // _SAMPLED_AT_ONCE * _SAMPLED_AT_ONCE
            names = sorted(set(self._stored_names[first : first + _SAMPLED_AT_ONCE]))
            with _open(self._path) as stream:
                file = _parquet(stream, buffer_size=1 << 16)
                batch = next(file.iter_batches(SAMPLE_ROWS, columns=names), None)
                head = pa.Table.from_batches([batch]) if batch else file.read(names)
            self._heads |= dict.fromkeys(names, head)
        return self._heads[name]


class FeatherFile(ColumnarFile):
    def _read(self, names: Sequence[str]) -> Any:
        places = sorted(at for name in names for at in self._schema.get_all_field_indices(name))
        with _open(self._path) as stream:
            return _ipc_reader(stream, pa.ipc.IpcReadOptions(included_fields=places)).read_all()


def _of_pandas(schema: Any) -> Any:
    return json.loads((schema.metadata or {}).get(b"pandas", b"{}"))


def period_types(schema: Any) -> dict[str, str]:
    """The columns that hold pandas' periods, each with its type, such as period[M]."""
    columns = _of_pandas(schema).get("columns", ())
    types = {canonical(one.get("field_name")): str(one.get("numpy_type")) for one in columns}
    return {name: kind for name, kind in types.items() if kind.startswith("period[")}


def _open(path: Path) -> Any:
    if not compression(path):
        return pa.OSFile(str(path))
    with open_seekable(path) as stream:
        return pa.BufferReader(stream.read())


def _parquet(stream: Any, **options: Any) -> Any:
    from pyarrow import parquet

    # Reading ahead is for remote files. On a local one it takes longer than decoding.
    return parquet.ParquetFile(stream, pre_buffer=False, **options)


def _ipc_reader(stream: Any, options: Any = None) -> Any:
    if stream.read_at(6, 0) == b"ARROW1":
        return pa.ipc.open_file(stream, options=options)
    # A stream that is cut between two batches would read as a whole one.
    if stream.read_at(8, max(stream.size() - 8, 0)) != _END_OF_STREAM:
        raise EOFError("it is neither an Arrow file nor a finished Arrow stream")
    stream.seek(0)
    return pa.ipc.open_stream(stream, options=options)


def _ways(kind: Any) -> Iterator[tuple[str, ...]]:
    """To a value itself, and to every field inside it."""
    yield ()
    if pa.types.is_struct(kind) and not is_vector(kind):
        for field in kind:
            yield from ((field.name, *way) for way in _ways(field.type))
