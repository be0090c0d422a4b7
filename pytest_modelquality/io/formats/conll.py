"""CoNLL: a token a line, with its tags last, and a blank line between sentences.

A row of the table is a sentence.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from sys import intern

import numpy as np

from ...base.errors import InputError
from ...base.wording import counted, printable
from ...table.coding import objects
from ...table.column import Column, RowLocator
from ...table.lists import SPAN_TAG, are_span_tags
from ...table.table import SAMPLE_ROWS, ColumnTable, Table
from .files import Format, no_rows, open_text

_DOCUMENT = "-DOCSTART-"
_BOUNDARIES = (_DOCUMENT, "-X-")


def read_conll(path: Path, name: str, written: Format) -> Table:
    with open_text(path, written) as stream:
        head = [fields for fields in map(str.split, islice(stream, SAMPLE_ROWS)) if fields]
    widths = Counter(len(fields) for fields in head if _is_token(fields))
    width = max(widths, key=lambda one: (widths[one], one), default=0)
    before, last = list[str](), list[str]()
    starts, lines, documents = list[int](), list[int](), list[int]()
    document, is_between = 0, True
    with open_text(path, written) as stream:
        for number, line in enumerate(stream, 1):
            fields = line.split()
            if not fields or fields[0] in _BOUNDARIES:
                document, is_between = document + (_DOCUMENT in fields), True
                continue
            if is_between:
                if not _is_token(fields):
                    continue
                starts.append(len(last))
                lines.append(number)
                documents.append(document)
                is_between = False
            if len(fields) != width:
                fields = _fields(line, width, RowLocator(name, "line", 1).place(number))
            before.append(intern(fields[width - 2]))
            last.append(intern(fields[-1]))
    if not last:
        raise no_rows(name, is_empty=True)
    origin = RowLocator(name, "line", 1, np.array(lines))
    columns = [
        Column(role, objects([tags[a:b] for a, b in pairwise([*starts, len(tags)])]), origin)
        for role, tags in _roles(before if width > 1 else [], last, name, written)
    ]
    if document:
        columns.append(Column("document", np.array(documents), origin))
    return ColumnTable(columns, origin)


def _is_token(fields: Sequence[str]) -> bool:
    """A comment starts with #, and so does the line of a hashtag, which ends with its tag."""
    is_comment = fields[0].startswith("#") and not SPAN_TAG.fullmatch(fields[-1])
    return not is_comment and fields[0] not in _BOUNDARIES


def _fields(line: str, width: int, place: str) -> list[str]:
    """Of a line whose token is a space, or holds one."""
    fields = line.strip(" \n").split("\t" if "\t" in line else " ")
    if len(fields) != width:
        raise InputError(
            f"{place}: this line has {counted(len(line.split()), 'field')}, and most have {width}. "
            "Give each token all its tags, and write tabs between the fields if one holds a space."
        )
    return fields


def _roles(
    before: list[str], last: list[str], name: str, written: Format
) -> Iterator[tuple[str, list[str]]]:
    """The last column is the file's own role. Tags before the predictions are the truth."""
    others = set(before)
    if written.role == "y_pred" and before and _are_mostly_tags(before):
        yield "y_true", before
    if written.role == "y_true" and are_span_tags(others) and others & set(last) - {"O"}:
        raise InputError(
            f"{printable(name, 200)} has two columns of the same tags, so the last may be a "
            "model's. As truth= it needs only the true one: remove the other, or drop truth=."
        )
    yield written.role, last


def _are_mostly_tags(cells: Sequence[str]) -> bool:
    sample = cells[:SAMPLE_ROWS]
    return 2 * sum(SPAN_TAG.fullmatch(cell) is not None for cell in sample) >= len(sample)
