"""Rows of cells as people lay them out, in a text file or on a sheet: a title, a header, rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ...base.errors import InputError
from ...base.wording import counted, listing
from ...table.coding import objects
from ...table.column import Column, RowLocator
from ...table.naming import canonical, grouped_number, header_key, is_fraction
from ...table.table import SAMPLE_ROWS, StoredTable
from ..roles import ROLE_OF
from .files import Format

NumberedRow = tuple[int, list[Any]]
"""The number of a line or a row, and its cells."""

MAX_TITLE_ROWS = 30


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(map(canonical, cells))


def known_names(cells: Sequence[Any], written: Format) -> int:
    """How many different roles the cells would fill as a header."""
    keys = set(map(header_key, cells))
    roles = {ROLE_OF[key] for key in keys - written.named if key in ROLE_OF}
    return len(roles) + len(keys & written.named)


def find_header(records: Sequence[NumberedRow], written: Format) -> int | None:
    """The first record, unless it names nothing known and a later one clearly does."""
    if written.header_line:
        return written.header_line - 1 if len(records) >= written.header_line else None
    filled = [at for at, (_, cells) in enumerate(records[:1000]) if not is_blank(cells)]
    for at in filled[:MAX_TITLE_ROWS]:
        cells = records[at][1]
        names = known_names(cells, written)
        if names > 1 or (names and (at == filled[0] or _is_title(records[filled[0]][1], cells))):
            return at
    return filled[0] if filled else None


def _is_title(first: Sequence[Any], header: Sequence[Any]) -> bool:
    return sum(map(bool, map(canonical, first))) == 1 < sum(map(bool, map(canonical, header)))


def data_records(
    records: Iterable[NumberedRow], header: Sequence[Any], origin: RowLocator, written: Format
) -> Iterator[NumberedRow]:
    """The records that are not blank, refusing any that is too long or repeats the header."""
    names = list(map(canonical, header))
    width = len(names)
    for number, cells in records:
        first = canonical(cells[0]) if cells else ""
        if not first and is_blank(cells) and not _is_data(cells, width, written):
            continue
        if len(cells) > width and not is_blank(cells[width:]):
            raise InputError(
                f"{origin.place(number)}: {counted(len(cells), 'value')}, and the header has "
                f"{width}. Quote any value that holds the separator, or pass sep=. If there is a "
                "title above the header, remove it."
            )
        if first == names[0] and list(map(canonical, cells[:width])) == names:
            raise InputError(
                f"{origin.place(number)}: the header is repeated, as when files are pasted "
                "together. Remove it, or give the files as a glob; or, if the first row is data, "
                "add a header."
            )
        yield number, cells


def _is_data(blanks: Sequence[Any], width: int, written: Format) -> bool:
    return width <= written.widest_blank_row and width <= max(len(blanks), 1)


def without_thousands(rows: Iterable[NumberedRow], mark: str | None) -> Iterable[NumberedRow]:
    """The rows with 1,575.68 spelt 1575.68, if the mark was named."""
    if mark is None:
        return rows
    is_grouped = grouped_number(mark).fullmatch

    def plain(cell: Any) -> Any:
        if isinstance(cell, str) and is_grouped(cell):
            return "".join(cell.replace(mark, "").split())
        return cell

    return ((number, list(map(plain, cells))) for number, cells in rows)


def refuse_headless(
    header: NumberedRow, rows: Sequence[NumberedRow], written: Format, place: str
) -> None:
    """A first row that names nothing known, and holds what the rows below it hold."""
    names = {at: name for at, name in enumerate(map(canonical, header[1])) if name}
    is_numbered = list(names.values()) == list(map(str, range(len(names))))
    if len(names) < 2 or is_numbered or written.header_line or known_names(header[1], written):
        return
    below = (enumerate(map(canonical, cells)) for _, cells in rows[:SAMPLE_ROWS])
    recurs = any(names.get(at) == cell for cells in below for at, cell in cells)
    if recurs or any(map(is_fraction, names.values())):
        raise InputError(
            f"{place}: there is no header, since {listing(list(names.values()))} look like data. "
            "Add a first row that names the columns, such as label,pred,score; or, if it is one, "
            "name a column in y_true=."
        )


class Grid(StoredTable):
    """The rows under a header. A short row is blank to its right."""

    def __init__(
        self, header: NumberedRow, rows: Sequence[NumberedRow], origin: RowLocator, decimal: str
    ) -> None:
        numbers = np.fromiter((number for number, _ in rows), np.int64, len(rows))
        origin = RowLocator(origin.name, origin.unit, header[0] + 1, numbers)
        super().__init__(list(map(canonical, header[1])), origin)
        self._rows, self._decimal = [cells for _, cells in rows], decimal
        self.last_row = rows[-1][1] if rows else ()

    def column_at(self, at: int, numeric: bool = False) -> Column:
        return self._column(at, self._rows)

    def sample_at(self, at: int) -> Column:
        return self._column(at, self._rows[:SAMPLE_ROWS])

    def _column(self, at: int, rows: Sequence[Sequence[Any]]) -> Column:
        cells = objects([row[at] if at < len(row) else "" for row in rows])
        return Column(self._header[at], cells, self.origin, self._decimal)
