"""JSON Lines, and JSON as records or as columns.

The standard parser keeps every number exact, and says what is wrong. In a large file it reads only
the pieces that Arrow does not take, and so shows Arrow the shape of the next.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import msgspec

from ...base.errors import InputError
from ...base.wording import listing, printable, quoted
from ...table.coding import Cells, Coded, GrowingCells, code
from ...table.column import Column, RowLocator
from ...table.containers import to_column
from ...table.lists import Way, dotted, values_at, ways_of
from ...table.naming import canonical, header_key
from ...table.table import SAMPLE_ROWS, ColumnTable, StoredTable, Table
from ..roles import ROLE_OF
from . import files
from .files import Format, LargeFile, parsed_ahead

_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*\{")
_WIDE_TEXT = 100
_COLUMNS_KEPT = 50


def read_json(path: Path, name: str, written: Format) -> Table:
    if _has_lines(path, written):
        table = _read_lines(path, RowLocator(name, "line", 1), written)
    else:
        with files.open_text(path, written) as stream:
            text, origin = stream.read(), RowLocator(name, "record", 1)
        table = _large_array(text, origin, written) or _table_of(text, origin)
    if not table.names:
        raise files.empty_file(name)
    return table


def _has_lines(path: Path, written: Format) -> bool:
    """Spark and Hugging Face datasets write JSON Lines as .json, and others an array as .jsonl."""
    with files.open_text(path, written) as stream:
        if stream.read(1000).lstrip().startswith("["):
            return False
    if files.extension(path) != ".json":
        return True
    with files.open_text(path, written) as stream:
        first, second = islice(chain(filter(None, map(str.strip, stream)), repeat("")), 2)
    is_followed = second.startswith("{") or path.name.startswith("part-")
    return not first or (first.endswith("}") and is_followed)


def _read_lines(path: Path, origin: RowLocator, written: Format) -> Table:
    with files.open_text(path, written) as stream:
        lines, is_small = files.first_lines(stream)
    numbers, records = _records_of_lines(lines if is_small else lines[:SAMPLE_ROWS], origin)
    head = RecordTable(records, origin.numbered([numbers]))
    return head if is_small else BulkRecords(head, partial(_pieces, path, written), path, written)


def _pieces(path: Path, written: Format) -> Iterator[bytes]:
    with files.open_text(path, written) as stream:
        yield from map(str.encode, files.pieces(stream))


def _large_array(text: str, origin: RowLocator, written: Format) -> Table | None:
    """With each record on a line of its own, an array is JSON Lines."""
    if len(text) <= files.SMALL_FILE or not _ARRAY_OF_RECORDS.match(text):
        return None
    try:
        records = msgspec.json.decode(text, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):  # The standard parser takes it, or says why not.
        return None
    step = 1 + files.PIECE * len(records) // len(text)
    # JSON has no line end inside a value, and no NUL byte anywhere.
    joined = (b"\0".join(records[at : at + step]) for at in range(0, len(records), step))
    pieces = [piece.replace(b"\n", b" ").replace(b"\0", b"\n") for piece in joined]
    lines = (bytes(record).decode().replace("\n", " ") for record in records[:SAMPLE_ROWS])
    head = RecordTable(_records_of_lines(lines, origin)[1], origin)
    return BulkRecords(head, pieces.copy, None, written)


def _table_of(text: str, origin: RowLocator) -> Table:
    """Records, lists by column, or what pandas writes by default or as "split" or "table"."""
    document = _parse(text, RowLocator(origin.name, "line", 1), 1)
    match document:
        case {"columns": list(names), "data": list(rows)} if all(
            isinstance(row, list) and len(row) == len(names) for row in rows
        ):
            columns = [(name, [row[at] for row in rows]) for at, name in enumerate(names)]
            index = document.get("index")
            return _columns([("", index), *columns] if isinstance(index, list) else columns, origin)
        case [*records] | {"data": [dict(), *_] as records} if all(
            isinstance(record, dict) for record in records
        ):
            return RecordTable(records, origin)
        case dict() if all(isinstance(column, dict) for column in document.values()):
            return RecordTable(_transposed(document), origin)
        case dict() if _is_one_record(document):
            return RecordTable([document], origin)
        case dict():
            return _columns(
                [pair for pair in document.items() if isinstance(pair[1], list)], origin
            )
    raise InputError(
        f"{printable(origin.name)} is not a table. Write a list of records, "
        '[{"label": ..., "pred": ...}], or columns, {"label": [...], "pred": [...]}.'
    )


def _transposed(columns: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """The keys within the columns are the index, which goes first and has no name."""
    records: dict[str, dict[str, Any]] = {}
    for name, column in columns.items():
        for key, value in column.items():
            records.setdefault(key, {"": key})[name] = value
    return list(records.values())


def _is_one_record(document: dict[str, Any]) -> bool:
    """A row may hold a list of scores, but its truth is one value."""
    lists = [key for key, value in document.items() if isinstance(value, list)]
    truths = [key for key in document if ROLE_OF.get(header_key(key)) == "y_true"]
    return not lists or (bool(truths) and set(truths).isdisjoint(lists))


def _columns(columns: list[tuple[Any, list[Any]]], origin: RowLocator) -> Table:
    if len({len(values) for _, values in columns}) > 1:
        lengths = listing([f"{key}: {len(values)}" for key, values in columns])
        raise InputError(
            f"{printable(origin.name)}: the columns differ in length ({lengths}). Fill them."
        )
    return ColumnTable([to_column(v, canonical(key), origin) for key, v in columns], origin)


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
                numbers, records = _records_of_lines(piece.decode().split("\n"), self.origin, line)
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


def _records_of_lines(
    lines: Iterable[str], origin: RowLocator, first: int = 1
) -> tuple[list[int], list[Any]]:
    """The numbers of the lines that are not blank, and the object on each."""
    filled = {number: line.rstrip("\n") for number, line in enumerate(lines, first) if line.strip()}
    records = []
    for number, line in filled.items():
        if not isinstance(record := _parse(line, origin, number), dict):
            raise InputError(
                f"{origin.place(number)}: each {origin.unit} must be an object, as "
                '{"label": "a", "pred": "b"}.'
            )
        records.append(record)
    return list(filled), records


def _parse(text: str, origin: RowLocator, line: int) -> Any:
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
