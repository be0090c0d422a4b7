"""CSV and TSV; and .txt, which has one value a line unless it starts like a table.

The head of a file shows how it is written. If the head is the whole file, it is also the table,
and pyarrow is never loaded.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ...table.coding import objects
from ...table.column import Column, RowLocator
from ...table.naming import as_number, header_key
from ...table.table import SAMPLE_ROWS, ColumnTable, Table
from ..roles import ROLE_OF
from .dialect import read_head, separator
from .files import Format, empty_file, open_text, refuse_nul_bytes
from .grid import known_names

_LINE_END = re.compile(r"\r{0,2}\n|\r")


def read_delimited(path: Path, name: str, written: Format) -> Table:
    head, is_whole, is_small = read_head(path, name, written)
    if is_whole:
        return head
    from .bulk import BulkFile

    table = BulkFile(path, head)
    if is_small:
        table.expect(table.names, ())  # A small file is held whole, whichever way it is parsed.
    return table


def read_lines(path: Path, name: str, written: Format) -> Table:
    with open_text(path, written, newline="") as stream:
        first = stream.readline(100_000)
        cells = [cell.strip('"\r\n') for cell in first.split(separator([first], written))]
        if written.sep or (len(cells) > 1 and known_names(cells, written)):
            return read_delimited(path, name, written)
        lines = _LINE_END.split((first + stream.read()).rstrip())
    if lines == [""]:
        raise empty_file(name)
    skipped = int(_starts_with_header(lines))
    origin = RowLocator(name, "line", 1 + skipped)
    refuse_nul_bytes(lines[-1], origin.place(len(lines)))
    table = ColumnTable([Column(written.role, objects(lines[skipped:]), origin)], origin)
    table.is_lines = True
    return table


def _starts_with_header(lines: Sequence[str]) -> bool:
    """Of the usual names of columns, "gold" or "target" may as well be a value, among words."""
    key = header_key(lines[0])
    if key not in ROLE_OF:
        return False
    is_above_numbers = all(as_number(line) is not None for line in lines[1:SAMPLE_ROWS])
    return any(word in key for word in ("label", "pred", "y_")) or (
        is_above_numbers and len(lines) > 1
    )
