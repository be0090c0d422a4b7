"""Parquet files, and Arrow's own: Feather, IPC files and streams."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...table.arrow import cells_of, field_of, is_text, is_vector
from ...table.coding import repeats
from ...table.column import Column, RowLocator
from ...table.containers import periods, to_column
from ...table.naming import canonical
from ...table.table import SAMPLE_ROWS, Table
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
        # For each name: a column's position in the file, and the way from it to a field inside.
        self._fields = [(at, way) for at, field in enumerate(schema) for way in _ways(field.type)]
        self._stored_names: list[str] = schema.names
        names = [canonical(".".join([self._stored_names[at], *way])) for at, way in self._fields]
        super().__init__(names, RowLocator(name), path)
        self.nested = {name for name, (_, way) in zip(names, self._fields, strict=True) if way}
        self._schema, self._whole = schema, whole
        self._period_types = period_types(schema)

    @abstractmethod
    def _read(self, stored: Sequence[int]) -> Sequence[Any]:
        """The file's columns at some rising positions, as chunked arrays."""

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
        wanted = {at: self._fields[at][0] for at in text | numbers}
        stored = sorted(set(wanted.values()))
        read = self._read(stored) if self._whole is None else map(self._whole.column, stored)
        values = dict(zip(stored, read, strict=True))
        self._as_text |= {at: self._column(at, values[place]) for at, place in wanted.items()}
        del read, values
        pa.default_memory_pool().release_unused()  # Or Arrow keeps as much again as the columns.

    def _column(self, at: int, values: Any) -> Column:
        values.validate(full=True)  # A damaged file may point outside its own buffers.
        for name in self._fields[at][1]:
            values = field_of(values, name)
        name, cells = self._header[at], cells_of(values)
        if name in self._period_types:
            cells = periods(cells, self._period_types[name])
        return to_column(cells, name, self.origin, copy=False)


class ParquetFile(ColumnarFile):
    def __init__(self, path: Path, name: str, schema: Any, whole: Any) -> None:
        super().__init__(path, name, schema, whole)
        self._heads: dict[int, Any] = {}

    def sample_at(self, at: int) -> Column:
        if self._whole is not None or at in self._as_text:
            return super().sample_at(at)
        with self._reading_again(at):
            return self._column(at, self._head(self._fields[at][0]))

    def _read(self, stored: Sequence[int]) -> Sequence[Any]:
        # Parquet keeps repeating text as a dictionary, which need not be spelt out.
        texts = [at for at in stored if is_text(self._schema.field(at).type)]
        coded = [at for at in texts if repeats(self._head(at).to_pylist())]
        with _open(self._path) as stream:
            file = _parquet(stream, read_dictionary=self._named(coded))
            return self._picked(file.read(self._named(stored)), stored)

    def _head(self, stored: int) -> Any:
        """Opening a wide file is slow, so a column's neighbours are sampled with it."""
        if stored not in self._heads:
            first = stored - stored % _SAMPLED_AT_ONCE
            group = range(len(self._stored_names))[first : first + _SAMPLED_AT_ONCE]
            with _open(self._path) as stream:
                file = _parquet(stream, buffer_size=1 << 16, pre_buffer=False)
                batch = next(file.iter_batches(SAMPLE_ROWS, columns=self._named(group)), None)
                head = pa.Table.from_batches([batch]) if batch else file.read(self._named(group))
            self._heads |= zip(group, self._picked(head, group), strict=True)
        return self._heads[stored]

    def _named(self, stored: Sequence[int]) -> list[str]:
        return list(dict.fromkeys(self._stored_names[at] for at in stored))

    def _picked(self, table: Any, stored: Sequence[int]) -> list[Any]:
        """Asking for a name gives every column that has it."""
        columns = []
        for at in stored:
            name = self._stored_names[at]
            twin = self._schema.get_all_field_indices(name).index(at)
            columns.append(table.column(table.schema.get_all_field_indices(name)[twin]))
        return columns


class FeatherFile(ColumnarFile):
    def _read(self, stored: Sequence[int]) -> Sequence[Any]:
        with _open(self._path) as stream:
            reader = _ipc_reader(stream, pa.ipc.IpcReadOptions(included_fields=list(stored)))
            return list(reader.read_all().columns)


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

    return parquet.ParquetFile(stream, **options)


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
