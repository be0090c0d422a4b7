"""JSON objects as rows. The standard parser keeps every number exact."""

import json
from collections.abc import Sequence
from typing import Any

from ...base.errors import InputError
from ...base.wording import quoted
from ...table.coding import Coded
from ...table.column import Column, RowLocator
from ...table.containers import to_column
from ...table.lists import Way, dotted, values_at, ways_of
from ...table.table import SAMPLE_ROWS, StoredTable


class Records:
    """A column is made only when it is asked for, since each record may have keys of its own."""

    def __init__(self, objects: Sequence[Any]) -> None:
        self.objects = objects
        self.ways = dict.fromkeys(ways_of(objects))

    def column(self, way: Way, origin: RowLocator) -> Column:
        if way not in self.ways:
            return Column(dotted(way), Coded.constant(None, len(self.objects)), origin)
        return to_column(values_at(self.objects, way), dotted(way), origin)


class RecordTable(StoredTable):
    def __init__(self, objects: Sequence[Any], origin: RowLocator) -> None:
        self._records, self._head = Records(objects), Records(objects[:SAMPLE_ROWS])
        self._ways = list(self._records.ways)
        super().__init__(list(map(dotted, self._ways)), origin)
        self.nested = {dotted(way) for way in self._ways if len(way) > 1}

    def column_at(self, at: int, numeric: bool = False) -> Column:
        return self._records.column(self._ways[at], self.origin)

    def sample_at(self, at: int) -> Column:
        return self._head.column(self._ways[at], self.origin)


def records_of_lines(text: str, origin: RowLocator, first: int) -> tuple[list[int], list[Any]]:
    """The numbers of the lines that are not blank, and the object on each."""
    lines = {number: line for number, line in enumerate(text.split("\n"), first) if line.strip()}
    records = []
    for number, line in lines.items():
        if not isinstance(record := parse(line, origin, number), dict):
            example = '{"label": "a", "pred": "b"}'
            raise InputError(f"{origin.place(number)}: each line must be an object, as {example}.")
        records.append(record)
    return list(lines), records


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
