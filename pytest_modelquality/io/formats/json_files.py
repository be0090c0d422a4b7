"""JSON Lines, and JSON as records or as columns."""

from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ...base.errors import InputError
from ...base.wording import listing, printable
from ...table.column import RowLocator
from ...table.containers import to_column
from ...table.naming import canonical, header_key
from ...table.table import SAMPLE_ROWS, ColumnTable, Table
from ..roles import ROLE_OF
from . import files
from .files import Format
from .json_records import RecordTable, parse, records_of_lines

_HEAD = 1 << 18


def read_json(path: Path, name: str, written: Format) -> Table:
    with files.open_text(path, written) as stream:
        first, second = islice(chain(filter(str.strip, stream), repeat("")), 2)
    if not first:
        raise files.no_rows(name, is_empty=True)
    # Spark and Hugging Face datasets write JSON Lines under the name .json.
    has_more_lines = second.lstrip()[:1] == "{" and first.rstrip()[-1:] == "}"
    is_spark_part = path.name.startswith("part-") and first.rstrip()[-1:] == "}"
    if has_more_lines or is_spark_part:
        return _read_lines(path, name, written)
    with files.open_text(path, written) as stream:
        text, origin = stream.read(), RowLocator(name, "record", 1)
    if len(text) > files.SMALL_FILE:
        from .json_bulk import table_of_array

        if table := table_of_array(text, origin):
            return _filled(table)
    return _filled(_table_of(parse(text, RowLocator(name, "line", 1), 1), origin))


def read_json_lines(path: Path, name: str, written: Format) -> Table:
    with files.open_text(path, written) as stream:
        is_one_array = stream.read(1000).lstrip().startswith("[")
    return read_json(path, name, written) if is_one_array else _read_lines(path, name, written)


def _read_lines(path: Path, name: str, written: Format) -> Table:
    origin = RowLocator(name, "line", 1)
    with files.open_text(path, written) as stream:
        is_small = len(stream.read(files.SMALL_FILE + 1)) <= files.SMALL_FILE
    with files.open_text(path, written) as stream:
        lines = stream.readlines() if is_small else stream.readlines(_HEAD)[:SAMPLE_ROWS]
    numbers, records = records_of_lines("".join(lines), origin, 1)
    if is_small:
        return _filled(RecordTable(records, origin.numbered([numbers])))
    from .json_bulk import BulkJsonLines

    return _filled(BulkJsonLines(path, name, written, records))


def _filled(table: Table) -> Table:
    if not table.names:
        raise files.no_rows(table.origin.name, is_empty=True)
    return table


def _table_of(document: Any, origin: RowLocator) -> Table:
    """Records, lists by column, or what pandas writes by default or as "split" or "table"."""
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
