"""JSON Lines, and JSON as records or as columns."""

import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import msgspec

from ...base.errors import InputError
from ...base.wording import listing, printable
from ...table.column import RowLocator
from ...table.containers import to_column
from ...table.naming import canonical, header_key
from ...table.table import SAMPLE_ROWS, ColumnTable, Table
from ..roles import ROLE_OF
from . import files
from .files import Format
from .json_records import BulkRecords, RecordTable, parse, records_of_lines

_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*\{")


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
    def pieces() -> Iterator[bytes]:
        with files.open_text(path, written) as stream:
            yield from map(str.encode, files.pieces(stream))

    with files.open_text(path, written) as stream:
        lines, is_small = files.first_lines(stream)
    numbers, records = records_of_lines(lines if is_small else lines[:SAMPLE_ROWS], origin)
    head = RecordTable(records, origin.numbered([numbers]))
    return head if is_small else BulkRecords(head, pieces, path, written)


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
    head = RecordTable(records_of_lines(lines, origin)[1], origin)
    return BulkRecords(head, lambda: pieces, None, written)


def _table_of(text: str, origin: RowLocator) -> Table:
    """Records, lists by column, or what pandas writes by default or as "split" or "table"."""
    document = parse(text, RowLocator(origin.name, "line", 1), 1)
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
