"""Tables and matrices as aligned text, with users' names whole and the right way round."""

import re
import sys
import unicodedata
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..base.results import Matrix, TextTable
from ..base.wording import amount, counted, whole_name
from .phrases import signed

_NAME_WIDTH = 24
_LEAST_COLUMNS = 4
_LETTER = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
# Words of a script that is written from the right, with any number that is part of the name.
RIGHT_TO_LEFT = re.compile(rf"[{_LETTER}](?:[ _\u200c\u200d-]?[{_LETTER}\d])*")


class Headings(NamedTuple):
    """A matrix's headings. `keys` is empty unless the columns are numbered after the rows."""

    keys: Sequence[str]
    rows: Sequence[str]
    columns: Sequence[str]


def headings(matrix: Matrix, room: int) -> Headings:
    """A name is never cut: where one is wider than a column's room, numbers head the columns."""
    rows, columns = list(map(whole_name, matrix.classes)), list(map(whole_name, matrix.predicted))
    is_square = rows == columns[: len(rows)]
    if not is_square or all(width(name) <= room for name in rows):
        return Headings([], rows, columns)
    keys = [str(position) for position in range(1, len(rows) + 1)]
    return Headings(keys, rows, [*keys, *columns[len(rows) :]])


def isolated(text: str) -> str:
    """For a browser, which would otherwise draw a number on the wrong side of an Arabic name."""
    return RIGHT_TO_LEFT.sub("\u2068\\g<0>\u2069", text)


def width(text: str) -> int:
    """Columns on a terminal, where East Asian characters take two, and marks none."""
    if text.isascii():
        return len(text)
    spacing = [c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf")]
    return len(spacing) + sum(unicodedata.east_asian_width(c) in "WF" for c in spacing)


def aligned(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> list[str]:
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, position: int) -> str:
        gap = " " * (widths[position] - width(cell))
        return cell + gap if position in left else gap + cell

    return ["  ".join(map(padded, row, range(len(row)))).rstrip() for row in rows]


def table_lines(table: TextTable, room: int = sys.maxsize) -> list[str]:
    """With as many of its first columns as there is room for."""
    grid = [table.header, *table.rows]
    ends = accumulate(2 + max(map(width, column)) for column in zip(*grid, strict=True))
    fitting = max(sum(end <= room for end in ends), _LEAST_COLUMNS)
    lines = aligned([row[:fitting] for row in grid], left=(0, *table.words))
    if others := table.header[fitting:]:
        lines.append(f"and {counted(len(others), 'more column')}, which compare() has")
    return [f"{table.title}:", *(f"  {line}" for line in lines)]


def matrix_lines(matrix: Matrix) -> list[str]:
    margins = ["|", *matrix.margin_names] if matrix.margins else []
    keys, names, predicted = headings(matrix, _NAME_WIDTH)
    if keys:
        names = [f"{key}. {name}" for key, name in zip(keys, names, strict=True)]
    rows = [[" \\ ".join(matrix.axes), *predicted, *margins]]
    for position, (name, cells) in enumerate(zip(names, matrix.cells, strict=True)):
        row = [f"{'>' if position in matrix.marked else ' '} {name}"]
        row += map(signed if matrix.is_change else amount, cells)
        if margins:
            row += ["|", *matrix.margins[position]]
        rows.append(row)
    lines = aligned(rows)
    if matrix.title:
        lines.insert(0, f"{matrix.title}:")
    if matrix.footer:
        lines.append(matrix.footer)
    return lines
