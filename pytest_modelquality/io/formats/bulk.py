"""Large delimited files, which Arrow parses a piece at a time, copies to Parquet, and writes.

Arrow takes a piece as it is if each line, or each well-quoted record, is one full row. Any other
piece is first tidied by the rules for small files, so a file's size never changes what it means.
"""

import csv
import io
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...base.arrays import Array
from ...table.arrow import array_of, array_of_texts, cells_of
from ...table.coding import SHORT_TEXT, Cells, Coded, GrowingCells, repeats
from ...table.column import Column, RowLocator
from ...table.naming import as_number, canonical, canonical_bytes
from ...table.table import SAMPLE_ROWS, ColumnTable, Table
from .dialect import RecordReader, read_head
from .files import Format, LargeFile, open_text, parsed_ahead, pieces
from .grid import Grid, NumberedRow
from .layout import Layout, layout_of

_SLICE_COLUMNS_KEPT = 16
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())

Types = Mapping[int, Any]
"""The Arrow type of some columns, by their places."""


class BulkFile(LargeFile):
    def __init__(self, path: Path, head: Grid) -> None:
        super().__init__(head.header, RowLocator(head.origin.name, "line", head.origin.first), path)
        self._path, self._head, self._sep = path, head, head.written.sep or ","
        self.last_row = head.last_row

    def sample_at(self, at: int) -> Column:
        return self._head.sample_at(at)

    def _fetch(self, text: set[int], numbers: set[int]) -> None:
        floats = set(filter(self._is_plain_numbers, numbers))
        is_first_pass = not self._as_text and not self._as_numbers
        wanted = {*text, *numbers, *(self._likely_slices() if is_first_pass else ())}
        types = {at: pa.float64() if at in floats else self.text_type(at) for at in wanted}
        lines, parts = [], {at: GrowingCells() for at in types}
        for rows, piece in self.parsed_pieces(types):
            lines.append(rows)
            for at, part in parts.items():
                part.append(cells_of(piece[str(at)]))
        pa.default_memory_pool().release_unused()  # Or Arrow keeps its threads' scratch space.
        self.origin = self.origin.numbered(lines)
        for at in types:
            held = self._as_numbers if at in floats else self._as_text
            cells = parts.pop(at).joined()
            held[at] = Column(self._header[at], cells, self.origin, self._head.decimal)

    def _likely_slices(self) -> Iterable[int]:
        """Short, repeating text costs a byte a row to keep, and a whole pass to fetch later."""
        samples = ((at, self.sample_at(at).array.tolist()) for at in range(len(self._header))[:200])
        likely = (
            at
            for at, texts in samples
            if any(texts) and repeats(texts) and max(map(len, texts)) <= SHORT_TEXT
        )
        return islice(likely, _SLICE_COLUMNS_KEPT)

    def _is_plain_numbers(self, at: int) -> bool:
        values = self.sample_at(at).floats()
        return values is not None and values.ndim == 1

    def text_type(self, at: int) -> Any:
        return _CODED_TEXT if repeats(self.sample_at(at).array.tolist()) else pa.string()

    def parsed_pieces(self, types: Types) -> Iterator[tuple[Sequence[int], Any]]:
        """For each piece: the line of each row, and the rows as an Arrow table."""
        reader = RecordReader(self.origin, self._head.written)
        with open_text(self._path, self._head.written, newline="") as stream:
            for line, _ in reader.records(stream):
                if line == self._head.header_line:
                    break
            parsed = parsed_ahead(pieces(stream, '"'), partial(self._plain, types=types))
            for text, plain in parsed:
                if plain:
                    table, layout = plain
                    yield layout.lines_from(reader.lines_read + 1), table
                    reader.lines_read += layout.lines
                    self.last_row = layout.last_row
                    continue
                records = reader.records(io.StringIO(text, newline=""), (t for t, _ in parsed))
                lines, table = self._tidied(reader.rows(records, self._header), types)
                if lines:
                    yield lines, table

    def _plain(self, text: str, types: Types) -> tuple[Any, Layout] | None:
        """The rows and where they lie; or None if the text needs tidying."""
        content = text.encode()
        if self._head.written.thousands or not (layout := layout_of(content, self._sep)):
            return None
        try:
            table = self._parse(content, self._sep, range(len(self._header)), types)
        except pa.ArrowInvalid:
            return None
        if len(table) != layout.records:
            return None
        cheapest_first = sorted(types, key=lambda at: types[at] == pa.string())
        if all(_may_hold(table[str(at)], {"", self._header[at]}) for at in cheapest_first):
            return None  # A blank row, or the header again.
        return table, layout

    def _tidied(self, rows: Iterable[NumberedRow], types: Types) -> tuple[Sequence[int], Any]:
        lines, tidy = array("q"), io.StringIO()
        writer = csv.writer(tidy, quoting=csv.QUOTE_ALL)
        for line, row in rows:
            writer.writerow([row[at] if at < len(row) else "" for at in types])
            lines.append(line)
            self.last_row = row
        if not (content := tidy.getvalue().encode()):
            return lines, None
        try:
            return lines, self._parse(content, ",", types, types)
        except pa.ArrowInvalid:
            # Some cell is no number. As text, its column can say which if it is ever used.
            return lines, self._parse(content, ",", types, dict.fromkeys(types, pa.string()))

    def _parse(self, content: bytes, sep: str, places: Iterable[int], types: Types) -> Any:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, places)), block_size=len(content) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=sep),
            pyarrow.csv.ConvertOptions(
                column_types={str(at): kind for at, kind in types.items()},
                include_columns=list(map(str, types)),
                null_values=[""],
                decimal_point=self._head.decimal,
                check_utf8=False,
            ),
        )


def _may_hold(values: Any, names: set[str]) -> bool:
    cells = cells_of(values)
    if isinstance(cells, Coded):
        return not names.isdisjoint(map(canonical, cells.values))
    if cells.dtype.kind == "f":
        return bool(np.isnan(cells).any()) or any(as_number(name) is not None for name in names)
    if cells.dtype.kind == "S":
        cells = canonical_bytes(cells)
        return any((cells == name.encode()).any() for name in names)
    return not names.isdisjoint(map(canonical, cells.tolist()))


def copy_as_parquet(path: Path, name: str, written: Format, target: Path) -> tuple[Any, Table, str]:
    """The schema; the first and last rows, where units and totals are; and the decimal mark.

    Every column stays text, so that "007" stays apart from "7". Nameless ones are left out.
    """
    from pyarrow import parquet

    head, *_ = read_head(path, name, written)
    file = BulkFile(path, head)
    names = {at: name for at, name in enumerate(head.header) if name}
    types = {at: file.text_type(at) for at in names}
    stored = pa.schema({str(at): kind for at, kind in types.items()})
    coded = [field.name for field in stored if pa.types.is_dictionary(field.type)]
    ends, lines = pa.Table.from_batches([], stored), list[int]()
    with parquet.ParquetWriter(
        target, stored, use_dictionary=coded, write_statistics=False
    ) as writer:
        for numbers, piece in file.parsed_pieces(types):
            writer.write_table(piece)
            ends = _ends_of(pa.concat_tables([ends, piece]))
            lines = _ends_of_lines([*lines, *_ends_of_lines(numbers)])
    origin = file.origin.numbered([lines])
    columns = [Column(names[at], cells_of(ends[str(at)]), origin, head.decimal) for at in names]
    table = ColumnTable(columns, origin)
    table.last_row = file.last_row
    return pa.schema([(names[at], types[at]) for at in names]), table, head.decimal


def _ends_of(rows: Any) -> Any:
    return pa.concat_tables([rows[:SAMPLE_ROWS], rows[SAMPLE_ROWS:][-SAMPLE_ROWS:]])


def _ends_of_lines(lines: Sequence[int]) -> list[int]:
    return [*lines[:SAMPLE_ROWS], *lines[SAMPLE_ROWS:][-SAMPLE_ROWS:]]


def unquoted_csv(columns: Sequence[Cells], rows_at_once: int) -> list[bytes] | None:
    """The rows as the csv module writes them, in pieces; or None if a cell needs quotes."""
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    texts = {
        at: array_of_texts(cells.values).take(array_of(cells.codes))
        for at, cells in enumerate(columns)
        if isinstance(cells, Coded)
    }

    def write(start: int) -> bytes:
        rows, content = slice(start, start + rows_at_once), io.BytesIO()
        piece = {
            str(at): texts[at][rows] if isinstance(cells, Coded) else _as_written(cells[rows])
            for at, cells in enumerate(columns)
        }
        pyarrow.csv.write_csv(pa.table(piece), content, options)
        return content.getvalue()

    try:
        return [piece for _, piece in parsed_ahead(range(0, len(columns[0]), rows_at_once), write)]
    except pa.ArrowInvalid:
        return None


def _as_written(cells: Array) -> Any:
    from pyarrow import compute

    if cells.dtype.kind in "iuS":
        return array_of(cells)
    # Arrow spells a fraction of ordinary size as Python does, but not 1.0 or 1e-05.
    is_odd = ~((abs(cells) > 1e-3) & (abs(cells) < 1e9)) | (cells == np.floor(cells))
    odd = array_of_texts(map(str, cells[is_odd].tolist()))
    spelt = array_of(cells.astype(float)).cast(pa.large_string())
    return compute.replace_with_mask(spelt, array_of(is_odd.view(np.int8)).cast(pa.bool_()), odd)
