"""Excel workbooks."""

import io
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import digits
from xml.etree import ElementTree
from zipfile import ZipFile

from msgspec.structs import replace

from ...base.errors import InputError, import_extra
from ...base.wording import listing, printable, quoted
from ...table.column import FailedCell, RowLocator
from ...table.table import Table
from .files import Format, empty_file, open_seekable
from .grid import Grid, NumberedRow, data_records, from_header, known_names


def read_workbook(path: Path, name: str, written: Format) -> Table:
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    with open_seekable(path) as stream:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        if written.sheet is not None and written.sheet not in book.sheet_names:
            problem = f"{printable(name)} has no sheet {quoted(written.sheet)}."
            raise InputError(f"{problem} Its sheets are {listing(book.sheet_names)}.")
        sheets = {}
        for title in book.sheet_names if written.sheet is None else [written.sheet]:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            sheets[title] = list(enumerate(sheet.to_python(skip_empty_area=False), 1))
    title, header = _the_table(sheets, name, written)
    origin, records = RowLocator(name, "row", 1), sheets[title]
    for row, place in _cells_with_no_value(path, title):
        if row < header[0] or place >= len(header[1]):
            continue
        records.extend((number + 1, []) for number in range(len(records), row + 1))
        cells = records[row][1]
        cells.extend([""] * (place + 1 - len(cells)))
        cells[place] = FailedCell("#N/A")
    rows = data_records(records[header[0] :], header[1], origin, written)
    return Grid(header, rows, origin, replace(written, sep=None))


def _cells_with_no_value(path: Path, title: str) -> Iterator[tuple[int, int]]:
    """The row and column, from 0, of each error or uncalculated formula. calamine shows a blank."""
    with open_seekable(path) as stream, ZipFile(stream) as book:
        sheet = book.read(_sheet_file(book, title))
    if not any(mark in sheet for mark in (b'"e"', b"f>", b"<f ")):
        return
    number = 0
    for _, row in ElementTree.iterparse(io.BytesIO(sheet)):
        if row.tag.endswith("}row"):
            number, column = int(row.get("r", number + 1)), 0
            for cell in row:
                column = _column_number(cell.get("r", "")) or column + 1
                if _has_no_value(cell):
                    yield number - 1, column - 1
            row.clear()


def _column_number(reference: str) -> int:
    """28 for AB7."""
    letters = reference.rstrip(digits)
    return sum(26**at * (ord(letter) - ord("A") + 1) for at, letter in enumerate(letters[::-1]))


def _has_no_value(cell: ElementTree.Element) -> bool:
    is_uncalculated = cell.find("{*}f") is not None and not cell.findtext("{*}v")
    return cell.get("t") == "e" or (is_uncalculated and cell.get("t") != "str")


def _sheet_file(book: ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    return posixpath.join("/xl", target).lstrip("/")


def _the_table(
    sheets: Mapping[str, Sequence[NumberedRow]], name: str, written: Format
) -> tuple[str, NumberedRow]:
    """The one sheet that holds a table of predictions, and its header."""
    found = {title: next(from_header(records, written), None) for title, records in sheets.items()}
    headers = [(title, header) for title, header in found.items() if header]
    if not headers:
        raise empty_file(name)
    known = [(title, header) for title, header in headers if known_names(header[1], written)]
    if len(known) > 1:
        titles = listing([title for title, _ in known])
        raise InputError(
            f"{printable(name)} has a table on each of {titles}. Pick one with sheet=."
        )
    return (known or headers)[0]
