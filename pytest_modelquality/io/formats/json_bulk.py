"""Large JSON files, of lines or of one array of records, parsed by Arrow a piece at a time.

Arrow is told the types, since it would guess dates from text and floats from large integers. A
piece that does not have those types goes to the standard parser, and shows the types for the next.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.json

from ...table.arrow import cells_of, field_of
from ...table.coding import Cells, Coded, GrowingCells, code, fits_a_float
from ...table.column import Column, RowLocator
from ...table.containers import to_column
from ...table.lists import DEEPEST, Way, dotted, values_by_key
from ...table.naming import header_key
from ...table.table import SAMPLE_ROWS, ColumnTable, Table
from ..roles import ROLE_OF
from . import files
from .files import Format, LargeFile, count_lines, open_text, parsed_ahead, pieces
from .json_records import Records, records_of_lines

_WIDE_TEXT = 100
_COLUMNS_KEPT = 50
_SPARSEST = 10
_BETWEEN_RECORDS = re.compile(r"(?<=\})\s*,(?=\s*\{)")
_BEFORE_RECORD = re.compile(r"\s*[\[,]\s*(?=\{)")
_PLAIN_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class BulkJsonLines(LargeFile):
    """Only a pass over every line can tell the keys, so the first keeps the likely columns too."""

    def __init__(self, path: Path, name: str, written: Format, head: Sequence[Any]) -> None:
        self._shape: Any = None
        self._path, self._written, self._head = path, written, Records(head)
        self.origin = RowLocator(name, "line", 1)
        ways = list(self._head.ways)
        likely = [way for way in ways if self._is_named(way)]
        likely += filter(self._is_narrow, ways[:_COLUMNS_KEPT])
        self._ways, columns = self._read(set(likely))
        super().__init__(list(map(dotted, self._ways)), self.origin, path)
        self.nested = {dotted(way) for way in self._ways if len(way) > 1}
        self._as_text |= {at: columns[way] for at, way in enumerate(self._ways) if way in columns}

    def sample_at(self, at: int) -> Column:
        return self._head.column(self._ways[at], self.origin)

    def _fetch(self, text: set[int], numbers: set[int]) -> None:
        _, columns = self._read({self._ways[at] for at in text | numbers})
        self._as_text |= {at: columns[self._ways[at]] for at in text | numbers}

    def _is_named(self, way: Way) -> bool:
        key = header_key(dotted(way))
        return key in ROLE_OF or key in self._written.named

    def _is_narrow(self, way: Way) -> bool:
        cells = self._head.column(way, self.origin).array
        has_objects = any(isinstance(cell, dict) for cell in cells)
        return not has_objects and len(str(cells.tolist())) <= _WIDE_TEXT * len(cells)

    def _read(self, wanted: Collection[Way]) -> tuple[list[Way], dict[Way, Column]]:
        """Every key in the file, and the columns of some."""
        ways, line = dict(self._head.ways), 1
        self._shape = _type_of(self._head.objects)
        lines: list[Sequence[int]] = []
        parts = {way: GrowingCells() for way in wanted}
        with open_text(self._path, self._written) as stream:
            parsed = parsed_ahead(pieces(stream), partial(self._plain, wanted=wanted))
            for text, (count, columns) in parsed:
                numbers: Sequence[int] = range(line, line + count)
                if columns is None:
                    numbers, objects = records_of_lines(text, self.origin, line)
                    records = Records(objects)
                    ways |= records.ways
                    self._shape = _type_of(objects) if objects else None
                    columns = {way: _compact(records.column(way, self.origin)) for way in wanted}
                lines.append(numbers)
                for way, cells in columns.items():
                    parts[way].append(cells)
                line += count
        self.origin = self.origin.numbered(lines)
        return list(ways), {
            way: to_column(parts.pop(way).joined(), dotted(way), self.origin, copy=False)
            for way in wanted
        }

    def _plain(self, text: str, wanted: Collection[Way]) -> tuple[int, dict[Way, Cells] | None]:
        """The count of lines, and their cells if each line is one row of the known shape."""
        content = text.encode()
        count, table = count_lines(content), _parse(content, self._shape)
        if table is None or len(table) != count:
            return count, None
        columns = {way: _cells_in_table(table, way) for way in wanted}
        return count, None if any(map(_may_be_rounded, columns.values())) else columns


def table_of_array(text: str, origin: RowLocator) -> Table | None:
    """None unless the text is an array of records that all have the shape of the first ones."""
    head = Records(_first_records(text))
    if not head.objects or (shape := _type_of(head.objects)) is None:
        return None
    parts = {way: GrowingCells() for way in head.ways}
    for _, table in parsed_ahead(_shorter_arrays(text), partial(_parse_array, shape=shape)):
        if table is None:
            return None
        for way, part in parts.items():
            if _may_be_rounded(cells := _cells_in_table(table, way)):
                return None
            part.append(cells)
    columns = [to_column(parts[way].joined(), dotted(way), origin, copy=False) for way in parts]
    records = ColumnTable(columns, origin)
    records.nested = {dotted(way) for way in parts if len(way) > 1}
    return records


def _shorter_arrays(text: str) -> Iterator[str]:
    """A cut that falls inside a record leaves a piece that is no JSON, so it cannot mislead."""
    opening, start = "", 0
    size = files.PIECE // 4  # Arrow takes no object of over a million bytes.
    while cut := _BETWEEN_RECORDS.search(text, start + size):
        yield f"{opening}{text[start : cut.start()]}]"
        opening, start = "[", cut.end()
    yield opening + text[start:]


def _parse_array(text: str, shape: Any) -> Any:
    # Arrow reads only objects, so the array becomes the one field of one.
    whole = _parse(f'{{"rows": {text}}}'.encode(), pa.struct({"rows": pa.list_(shape)}))
    if whole is None or len(whole) != 1 or (rows := whole["rows"].chunk(0).values).null_count:
        return None
    return pa.Table.from_struct_array(rows)


def _first_records(text: str) -> list[Any]:
    records: list[Any] = []
    decoder, end = json.JSONDecoder(), 0
    with suppress(ValueError, RecursionError):  # The standard parser will say what is wrong.
        while len(records) < SAMPLE_ROWS and (gap := _BEFORE_RECORD.match(text, end)):
            record, end = decoder.raw_decode(text, gap.end())
            records.append(record)
    return records


def _parse(content: bytes, shape: Any) -> Any:
    # Older versions of Arrow take a bare null for a row, or crash on it.
    if shape is None or b"\nnull" in content or not content.startswith(b"{"):
        return None
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(content),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            pyarrow.json.ParseOptions(pa.schema(shape), unexpected_field_behavior="error"),
        )
    except (pa.ArrowException, OverflowError):  # A block holds under 2 GB.
        return None


def _type_of(values: Sequence[Any], depth: int = 0) -> Any:
    """The one Arrow type that holds these values as they are, or None."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        kinds = {float}
    if len(kinds) > 1 or depth > DEEPEST:
        return None
    if kinds == {list}:
        item = _type_of([item for value in values for item in value or ()], depth + 1)
        return None if item is None else pa.list_(item)
    if kinds == {dict}:
        by_key = values_by_key(values)
        # Arrow stores a cell for every key in every row.
        if len(by_key) * len(values) > _SPARSEST * (len(values) + sum(map(len, by_key.values()))):
            return None
        fields = {key: _type_of(inner, depth + 1) for key, inner in by_key.items()}
        return None if any(kind is None for kind in fields.values()) else pa.struct(fields)
    return _PLAIN_TYPES[kinds.pop() if kinds else str]


def _cells_in_table(table: Any, way: Way) -> Cells:
    kind = pa.struct(table.schema)
    for key in way:
        if not pa.types.is_struct(kind) or kind.get_field_index(key) < 0:
            return Coded.constant(None, len(table))
        kind = kind.field(key).type
    return cells_of(reduce(field_of, way[1:], table[way[0]]))


def _may_be_rounded(cells: Cells) -> bool:
    """Among fractions, Arrow reads a large integer as a float too."""
    return not isinstance(cells, Coded) and cells.dtype.kind == "f" and not fits_a_float(cells)


def _compact(column: Column) -> Cells:
    """Text, and values with gaps between them, without a Python object for each row."""
    if column.was_nested:  # Another piece may have longer lists, or come from Arrow.
        return column.array[:, None]
    cells = column.cells
    if isinstance(cells, Coded) or cells.dtype != object:
        return cells
    try:
        return code(cells)
    except TypeError:  # Lists and objects have no codes.
        return cells
