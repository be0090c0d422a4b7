"""Parquet, Feather, Excel and numpy files."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ...errors import InputError, import_extra
from ...predictions.column import Column
from ...predictions.containers import FrameTable, to_column
from ...predictions.naming import canonical
from ...predictions.origin import Origin
from ...predictions.table import Table
from ...wording import listing, printable, quoted
from ..request import Format
from .delimited import nameless_table
from .files import LargeFile, no_rows, reading
from .grid import Record, data_records, find_header, known_names, table_of

_SMALL_ARROW_FILE = 1 << 20
_SMALL_ARROW_ROWS = 20_000


class ArrowFile(LargeFile):
    """A columnar file, of which only the columns in use are ever read."""

    def __init__(
        self, path: Path, name: str, schema: Any, read: Callable[[Path, list[str]], Any]
    ) -> None:
        super().__init__(list(map(canonical, schema.names)), Origin(name), path)
        self._stored = {canonical(column): column for column in schema.names}
        self._read = read

    def _fetch(
        self, text: Collection[str], numbers: Collection[str]
    ) -> tuple[Mapping[str, Column], Mapping[str, Column]]:
        names = [*text, *numbers]
        with reading(self.origin.name, ValueError):
            table = self._read(self._path, [self._stored[name] for name in names])
        return {n: to_column(table[self._stored[n]], n, self.origin, copy=False) for n in names}, {}


def read_parquet(path: Path, name: str, written: Format) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    with reading(name, ValueError), parquet.ParquetFile(path) as file:
        table = ArrowFile(path, name, file.schema_arrow, _parquet_columns)
        if path.stat().st_size < _SMALL_ARROW_FILE and file.metadata.num_rows < _SMALL_ARROW_ROWS:
            return FrameTable(file.read(), table.origin)
    return table


def _parquet_columns(path: Path, names: list[str]) -> Any:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        return file.read(names)


def read_feather(path: Path, name: str, written: Format) -> Table:
    ipc = import_extra("pyarrow.ipc", "parquet", "Reading Feather")
    with reading(name, ValueError), path.open("rb") as stream:
        file = ipc.open_file(stream)
        if path.stat().st_size < _SMALL_ARROW_FILE:
            return FrameTable(file.read_all(), Origin(name))
        return ArrowFile(path, name, file.schema, _feather_columns)


def _feather_columns(path: Path, names: list[str]) -> Any:
    from pyarrow import OSFile, ipc

    with OSFile(str(path)) as stream:
        fields = [ipc.open_file(stream).schema.get_field_index(name) for name in names]
        return ipc.open_file(stream, options=ipc.IpcReadOptions(included_fields=fields)).read_all()


def read_workbook(path: Path, name: str, written: Format) -> Table:
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    with reading(name, calamine.CalamineError), path.open("rb") as stream:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        if written.sheet is not None and written.sheet not in book.sheet_names:
            problem = f"{printable(name)} has no sheet {quoted(written.sheet)}."
            raise InputError(f"{problem} Its sheets are {listing(book.sheet_names)}.")
        sheets = {
            title: list(
                enumerate(
                    book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                        skip_empty_area=False
                    ),
                    1,
                )
            )
            for title in (book.sheet_names if written.sheet is None else [written.sheet])
        }
    title, at = _the_table(sheets, name, written)
    origin, records = Origin(name, "row", 1), sheets[title]
    rows = list(data_records(records[at + 1 :], records[at][1], origin))
    return table_of(records[at], rows, origin, written.decimal or ".")


def _the_table(
    sheets: Mapping[str, Sequence[Record]], name: str, written: Format
) -> tuple[str, int]:
    """The one sheet that holds a table of predictions, and the place of its header."""
    found = {title: find_header(records, written) for title, records in sheets.items()}
    headers = [(title, at) for title, at in found.items() if at is not None]
    if not headers:
        raise no_rows(name, is_empty=True)
    known = [(title, at) for title, at in headers if known_names(sheets[title][at][1], written)]
    if len(known) > 1:
        titles = listing([title for title, _ in known])
        raise InputError(
            f"{printable(name)} has a table on each of {titles}. Pick one with sheet=."
        )
    return (known or headers)[0]


def read_numpy(path: Path, name: str, written: Format) -> Table:
    try:
        with reading(name, BadZipFile), path.open("rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            arrays = loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"{printable(name)} is damaged, or holds pickled objects, which are never loaded since "
            "they can run code. Save text as array.astype(str)."
        ) from None
    origin = Origin(name)
    if isinstance(arrays, np.ndarray):
        if not arrays.dtype.names:
            return nameless_table(to_column(arrays, name, copy=False).array, origin, written)
        arrays = {field: arrays[field] for field in arrays.dtype.names}
    return FrameTable({key: value for key, value in arrays.items() if value.ndim in (1, 2)}, origin)
