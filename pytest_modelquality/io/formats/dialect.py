"""Delimited text as records of cells: its separator, its quoting, and what shows damage."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...base.errors import InputError
from ...base.wording import counted
from ...table.column import RowLocator
from ...table.table import SAMPLE_ROWS
from .files import Format, empty_file, first_lines, open_text, refuse_nul_bytes
from .grid import (
    FIRST_RECORDS,
    MAX_TITLE_ROWS,
    Grid,
    NumberedRow,
    data_records,
    from_header,
    known_names,
)

_MANY_LINES = 25_000  # Beyond these, loading pyarrow costs less than it saves.
_SEPARATORS = ",;\t|"
_MAX_CELL = 1 << 24
_BACKSLASHED = re.compile(r'\\([\\"])')


def _own_csv_parser() -> Any:
    """A second instance of the csv module's parser, since its limit on a cell is process-wide."""
    spec: Any = find_spec("_csv")
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(_MAX_CELL)
    return parser


csv = _own_csv_parser()


def read_head(path: Path, name: str, written: Format) -> tuple[Grid, bool, bool]:
    """The first rows, whether they are all the rows, and whether the file is small."""
    origin = RowLocator(name, "line", 1)
    with open_text(path, written, newline="") as stream:
        lines, is_small = first_lines(stream)
        is_whole = is_small and len(lines) <= _MANY_LINES
        written = replace(written, sep=separator(lines, written))
        reader = RecordReader(origin, written)
        wanted = None if is_whole else max(min(len(lines), SAMPLE_ROWS), FIRST_RECORDS)
        records = from_header(islice(reader.records(chain(lines, stream)), wanted), written)
        if (header := next(records, None)) is None:
            raise empty_file(name)
        return Grid(header, reader.rows(records, header[1]), origin, written), is_whole, is_small


def separator(lines: Sequence[str], written: Format) -> str:
    """The separator under which some line is the most like a header."""
    filled = [line[:100_000] for line in lines[:1000] if line.strip()][:MAX_TITLE_ROWS]
    if written.sep or not filled:
        return written.sep or ","

    def likeness(sep: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=sep, skipinitialspace=True)) for line in filled]
        names = max(known_names(cells, written) if len(cells) > 1 else 0 for cells in rows)
        return names, len(rows[0])

    return max(_SEPARATORS, key=likeness)


def cells_of_line(line: str, sep: str) -> list[str] | None:
    """The cells of a line that is a whole, well-quoted record; None for any other."""
    try:
        return list(next(csv.reader([line], delimiter=sep, skipinitialspace=True, strict=True)))
    except csv.Error:
        return None


class RecordReader:
    """Splits text into records, and counts its lines from one call to the next."""

    def __init__(self, origin: RowLocator, written: Format) -> None:
        self._sep, self._origin, self._written = written.sep or ",", origin, written
        self.lines_read = 0
        self._first_line, self._last_record, self._last_line = 1, 0, ""

    def records(self, lines: Iterable[str], more: Iterable[str] = ()) -> Iterator[NumberedRow]:
        """The records in `lines`, and in as many texts from `more` as it takes to end one."""
        feed = self._feed(lines, more)
        reader = csv.reader(feed, delimiter=self._sep, skipinitialspace=True, strict=True)
        while True:
            self._first_line = self.lines_read + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cells = self._untidy_record(error)
            yield self._first_line, cells

    def rows(self, records: Iterable[NumberedRow], header: Sequence[str]) -> Iterator[NumberedRow]:
        """The records that hold data, refusing a last one that stops short."""
        width = max((at for at, name in enumerate(header, 1) if name.strip()), default=0)
        for number, cells in data_records(records, header, self._origin, self._written):
            if len(cells) < width and self._written.header_line:
                raise InputError(f"line {number} has {counted(len(cells), 'value')} of {width}")
            if len(cells) < width and self._is_unended(number):
                raise InputError(
                    f"{self._origin.place(number)}: the last row has "
                    f"{counted(len(cells), 'value')} of {width} and no line end, so the file looks "
                    "cut short. Export it again; or, if this is a note, a row of totals or a code "
                    "fence, remove it."
                )
            if self._sep == "\t" and _are_whole_rows("\t".join(cells), len(header)):
                raise InputError(
                    f"{self._origin.place(number)}: a quote opens here and takes in the next "
                    "lines, which look like rows of their own. Write the file with a CSV library, "
                    "which quotes such values; or, if this is one value, separate by commas."
                )
            yield number, cells

    def _is_unended(self, number: int) -> bool:
        return number == self._last_record and not self._last_line.endswith(("\n", "\r"))

    def _feed(self, lines: Iterable[str], more: Iterable[str]) -> Iterator[str]:
        for line in lines:
            # On Windows, csv.writer ends a line with \r\r\n unless told otherwise. That is one end.
            is_between_records = self.lines_read < self._first_line
            if line == "\r\n" and self._last_line.endswith("\r") and is_between_records:
                self._last_line += line
            else:
                yield self._taken(line)
        texts = iter(more)
        while self._first_line <= self.lines_read and (text := next(texts, "")):
            yield from self._feed(io.StringIO(text, newline=""), ())

    def _taken(self, line: str) -> str:
        self.lines_read += 1
        if "\0" in line:
            refuse_nul_bytes(line, self._origin.place(self.lines_read))
        if '\\"' in line and self.lines_read == self._first_line:
            line = _with_doubled_quotes(line, self._sep)
        self._last_record, self._last_line = self._first_line, line
        return line

    def _untidy_record(self, error: Exception) -> list[str]:
        """Text after a closing quote does no harm. A stray quote that swallows other rows does."""
        if self.lines_read > self._first_line or "expected after" not in str(error):
            raise InputError(
                f"{self._origin.place(self._first_line)}: a quote opens here and is not closed "
                'where the value ends. Close it, and write a quote inside a value as "".'
            ) from None
        return list(next(csv.reader([self._last_line], delimiter=self._sep, skipinitialspace=True)))


def _are_whole_rows(record: str, width: int) -> bool:
    """Tabs are often written with no quoting, and then two stray quotes can pair up."""
    lines = record.split("\n")
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines)


def _with_doubled_quotes(line: str, sep: str) -> str:
    """Spark puts a backslash before a quote in a value. A line that is sound as it is stays."""
    doubled = _BACKSLASHED.sub(lambda found: '""' if found[1] == '"' else found[1], line)
    is_escaped = cells_of_line(line, sep) is None and cells_of_line(doubled, sep) is not None
    return doubled if is_escaped else line
