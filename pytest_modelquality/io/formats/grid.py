"""Rows of cells as people lay them out, in a text file or on a sheet: a title, a header, rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import Any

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

FIRST_RECORDS = 100
MAX_TITLE_ROWS = 30

_COMMA_NUMBER = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_POINT_NUMBER = re.compile(r"[+-]?\d*\.\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(map(canonical, cells))


def known_names(cells: Sequence[Any], written: Format) -> int:
    """How many different roles the cells would fill as a header."""
    keys = set(map(header_key, cells))
    roles = {ROLE_OF[key] for key in keys - written.named if key in ROLE_OF}
    return len(roles) + len(keys & written.named)


def from_header(records: Iterable[NumberedRow], written: Format) -> Iterator[NumberedRow]:
    """The header is the first record, unless that names nothing known and a later one does."""
    if written.header_line:
        return islice(records, written.header_line - 1, None)
    rest = dropwhile(lambda record: is_blank(record[1]), records)
    first = list(islice(rest, FIRST_RECORDS))
    filled = ((at, cells) for at, (_, cells) in enumerate(first) if not is_blank(cells))
    for at, cells in islice(filled, MAX_TITLE_ROWS):
        names = known_names(cells, written)
        if names > 1 or (names and (at == 0 or _is_title(first[0][1], cells))):
            return chain(first[at:], rest)
    return chain(first, rest)


def _is_title(first: Sequence[Any], header: Sequence[Any]) -> bool:
    return sum(map(bool, map(canonical, first))) == 1 < sum(map(bool, map(canonical, header)))


def data_records(
    records: Iterable[NumberedRow], header: Sequence[Any], origin: RowLocator, written: Format
) -> Iterator[NumberedRow]:
    """The records that are not blank, refusing any that is too long or repeats the header."""
    names = list(map(canonical, header))
    width, mark = len(names), written.thousands
    is_grouped = grouped_number(mark or ",").fullmatch

    def ungrouped(cell: Any) -> Any:
        """1575.68 for 1,575.68."""
        is_number = isinstance(cell, str) and is_grouped(cell)
        return "".join(cell.replace(mark, "").split()) if is_number else cell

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
        yield number, list(map(ungrouped, cells)) if mark else cells


def _is_data(blanks: Sequence[Any], width: int, written: Format) -> bool:
    return width <= written.widest_blank_row and width <= max(len(blanks), 1)


class Grid(StoredTable):
    """The rows under a header, end to end, so a column is a slice. A short row ends in blanks."""

    def __init__(
        self, header: NumberedRow, rows: Iterable[NumberedRow], origin: RowLocator, written: Format
    ) -> None:
        self.header_line, self.header = header[0], list(map(canonical, header[1]))
        self._width, self._cells, numbers = len(self.header), list[Any](), []
        for number, cells in rows:
            numbers.append(number)
            self._cells += cells[: self._width] + [""] * (self._width - len(cells))
            self.last_row = cells
        origin = RowLocator(origin.name, origin.unit, self.header_line + 1)
        super().__init__(self.header, origin.numbered([numbers]))
        self.written, self.decimal = written, written.decimal or self._decimal_mark(written)
        if not written.header_line and not known_names(self.header, written):
            self._refuse_data_as_header()

    def column_at(self, at: int, numeric: bool = False) -> Column:
        cells = objects(self._cells[at :: self._width])
        return Column(self.header[at], cells, self.origin, self.decimal)

    def _top(self, at: int) -> list[Any]:
        return self._cells[at : SAMPLE_ROWS * self._width : self._width]

    def _decimal_mark(self, written: Format) -> str:
        """Decimal commas go with semicolons or tabs. "1,234" could be either, so it has no vote."""
        if written.thousands == ".":
            return ","
        if written.sep in (None, ",") or written.thousands == ",":
            return "."
        cells = [cell.strip() for at in range(self._width)[:100] for cell in self._top(at)]
        telling = [cell for cell in cells if not _THOUSANDS.fullmatch(cell)]
        for voters in (telling, cells if written.sep == ";" else []):
            commas = sum(bool(_COMMA_NUMBER.fullmatch(cell)) for cell in voters)
            points = sum(bool(_POINT_NUMBER.fullmatch(cell)) for cell in voters)
            if commas or points:
                return "," if commas > points else "."
        return "."

    def _refuse_data_as_header(self) -> None:
        """It names nothing known. Does it hold what the rows below it hold?"""
        names = {at: name for at, name in enumerate(self.header) if name}
        if len(names) < 2 or list(names.values()) == list(map(str, range(len(names)))):
            return
        recurs = any(name in map(canonical, self._top(at)) for at, name in names.items())
        if recurs or any(map(is_fraction, names.values())):
            raise InputError(
                f"{self.origin.place(self.header_line)}: there is no header, since "
                f"{listing(list(names.values()))} look like data. Add a first row that names the "
                "columns, such as label,pred,score; or, if it is one, name a column in y_true=."
            )
