"""JSON objects as rows: a few in memory, or many a piece at a time.

The standard parser keeps every number exact, and says what is wrong. It reads whatever Arrow does
not take, and so shows Arrow the shape of the next pieces.
"""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ...base.errors import InputError
from ...base.wording import quoted
from ...table.coding import Cells, Coded, GrowingCells, code
from ...table.column import Column, RowLocator
from ...table.containers import to_column
from ...table.lists import Way, dotted, values_at, ways_of
from ...table.naming import header_key
from ...table.table import SAMPLE_ROWS, StoredTable
from ..roles import ROLE_OF
from .files import Format, LargeFile, parsed_ahead

_WIDE_TEXT = 100
_COLUMNS_KEPT = 50


class RecordTable(StoredTable):
    """A column is made only when it is asked for, since each record may have keys of its own."""

    def __init__(self, records: Sequence[Any], origin: RowLocator) -> None:
        self.records, self.ways = records, list(ways_of(records))
        super().__init__(list(map(dotted, self.ways)), origin)
        self.nested = {dotted(way) for way in self.ways if len(way) > 1}

    def column_at(self, at: int, numeric: bool = False) -> Column:
        return self.field(self.ways[at])

    def sample_at(self, at: int) -> Column:
        return self._head.field(self.ways[at])

    def field(self, way: Way) -> Column:
        if (name := dotted(way)) not in self._places:
            return Column(name, Coded.constant(None, len(self.records)), self.origin)
        return to_column(values_at(self.records, way), name, self.origin)

    @cached_property
    def _head(self) -> "RecordTable":
        return RecordTable(self.records[:SAMPLE_ROWS], self.origin)


class BulkRecords(LargeFile):
    """Only a pass over every line can tell the keys, so the first keeps the likely columns too."""

    def __init__(
        self,
        head: RecordTable,
        pieces: Callable[[], Iterable[bytes]],
        path: Path | None,
        written: Format,
    ) -> None:
        """Each call of `pieces` gives all the records anew, one a line."""
        self._head, self._pieces = head, pieces
        self.origin = RowLocator(head.origin.name, head.origin.unit, 1)
        likely = {way for way in head.ways if _is_named(way, written)}
        likely |= {way for way in head.ways[:_COLUMNS_KEPT] if _is_narrow(head.field(way))}
        self._ways, columns = self._read(likely)
        super().__init__(list(map(dotted, self._ways)), self.origin, path)
        self.nested = {dotted(way) for way in self._ways if len(way) > 1}
        self._as_text |= {at: columns[way] for at, way in enumerate(self._ways) if way in columns}

    def sample_at(self, at: int) -> Column:
        return self._head.field(self._ways[at])

    def _fetch(self, text: set[int], numbers: set[int]) -> None:
        _, columns = self._read({self._ways[at] for at in text | numbers})
        self._as_text |= {at: columns[self._ways[at]] for at in text | numbers}

    def _read(self, wanted: Collection[Way]) -> tuple[list[Way], dict[Way, Column]]:
        """Every key in the file, and the columns of some."""
        from .json_arrow import parse_lines, shape_of

        ways, shape, line = dict.fromkeys(self._head.ways), shape_of(self._head.records), 1
        lines, parts = [], {way: GrowingCells() for way in wanted}
        # Each piece is parsed with the latest shape, as the loop below changes it.
        parsed = parsed_ahead(self._pieces(), lambda piece: parse_lines(piece, shape, wanted))
        for piece, (count, fields) in parsed:
            numbers: Sequence[int] = range(line, line + count)
            if fields is None:
                numbers, records = records_of_lines(piece.decode().split("\n"), self.origin, line)
                table, shape = RecordTable(records, self.origin), shape_of(records)
                ways |= dict.fromkeys(table.ways)
                fields = {way: _compact(table.field(way)) for way in wanted}
            lines.append(numbers)
            for way, cells in fields.items():
                parts[way].append(cells)
            line += count
        self.origin = self.origin.numbered(lines)
        return list(ways), {
            way: to_column(parts.pop(way).joined(), dotted(way), self.origin, copy=False)
            for way in wanted
        }


def _is_named(way: Way, written: Format) -> bool:
    key = header_key(dotted(way))
    return key in ROLE_OF or key in written.named


def _is_narrow(column: Column) -> bool:
    cells = column.array.tolist()
    return dict not in map(type, cells) and len(str(cells)) <= _WIDE_TEXT * len(cells)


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


def records_of_lines(
    lines: Iterable[str], origin: RowLocator, first: int = 1
) -> tuple[list[int], list[Any]]:
    """The numbers of the lines that are not blank, and the object on each."""
    filled = {number: line.rstrip("\n") for number, line in enumerate(lines, first) if line.strip()}
    records = []
    for number, line in filled.items():
        if not isinstance(record := parse(line, origin, number), dict):
            raise InputError(
                f"{origin.place(number)}: each {origin.unit} must be an object, as "
                '{"label": "a", "pred": "b"}.'
            )
        records.append(record)
    return list(filled), records


def parse(text: str, origin: RowLocator, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{origin.place(line + error.lineno - 1)}: not valid JSON ({error.msg}, at "
            f"character {error.colno}). JSON has no comments, code fences or trailing commas."
        ) from None
    except KeyError as error:
        problem = f"the key {quoted(error.args[0])} is a duplicate. Keep one."
    except RecursionError:
        problem = "nested too deeply for a table."
    except ValueError:
        problem = "a number has thousands of digits. Write it as text, in quotes."
    raise InputError(f"{origin.place(line)}: {problem}")


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Raises KeyError for a key that has two different values."""
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if value is not record[key] and value != record[key]:
                raise KeyError(key)
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_record)
