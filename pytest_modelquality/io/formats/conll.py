"""CoNLL: a token a line, with its tags last, and a blank line between sentences.

A row of the table is a sentence.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from sys import intern

import numpy as np

from ...base.errors import InputError
from ...base.wording import counted, printable, quoted
from ...table.coding import objects
from ...table.column import Column, RowLocator
from ...table.lists import SPAN_TAG, are_span_tags
from ...table.table import SAMPLE_ROWS, ColumnTable, Table
from .files import Format, empty_file, open_text, refuse_nul_bytes

_DOCUMENT = "-DOCSTART-"
_BOUNDARIES = (_DOCUMENT, "-X-")
_STAND_IN = re.compile(r"[\W_]*|<.*>|\[.*\]|_*unk(nown)?_*", re.IGNORECASE)


class ConllTable(ColumnTable):
    """Its tokens are no column, and are read only to be checked."""

    def __init__(self, columns: Sequence[Column], path: Path, written: Format, width: int) -> None:
        super().__init__(columns, columns[0].origin)
        self._path, self._written, self._width = path, written, width

    def sentences(self) -> Iterator[tuple[str, list[str]]]:
        """Each one's place and tokens: the column with the most different words, if any has one."""
        with open_text(self._path, self._written) as stream:
            lines = list(stream)
        starts, tags = self.origin.numbers, self.column_at(0).array
        assert starts is not None
        each = (lines[at - 1 : at - 1 + len(row)] for at, row in zip(starts, tags, strict=True))
        fields = ([_fields(line, self._width, "") for line in sentence] for sentence in each)
        head = list(islice(fields, SAMPLE_ROWS))
        variety = [_count_words(cells) for cells in zip(*chain(*head), strict=True)]
        column = variety.index(max(variety))
        for row, sentence in enumerate(chain(head, fields) if variety[column] else ()):
            yield self.origin.at(row), [cells[column] for cells in sentence]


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
        raise empty_file(name)
    origin = RowLocator(name, "line", 1, np.array(lines))
    refuse_nul_bytes(line, origin.place(number))
    columns = [
        Column(role, objects([tags[a:b] for a, b in pairwise([*starts, len(tags)])]), origin)
        for role, tags in _roles(before if width > 1 else [], last, name, written)
    ]
    if document:
        columns.append(Column("document", np.array(documents), origin))
    return ConllTable(columns, path, written, width)


def refuse_other_tokens(one: Table, other: Table) -> None:
    """For sources that pair by position. Sentences of unequal lengths are refused by their task."""
    mine, theirs = (
        chain.from_iterable(part.sentences() for part in parts if isinstance(part, ConllTable))
        for parts in (one.parts, other.parts)
    )
    for (place, tokens), (their_place, their_tokens) in zip(mine, theirs, strict=False):
        if len(tokens) != len(their_tokens):
            return
        for number, (token, twin) in enumerate(zip(tokens, their_tokens, strict=True), 1):
            if token != twin and not _may_be_one_token(token, twin):
                raise InputError(
                    f"{place}: token {number} of this sentence is {quoted(token)}, and in "
                    f"{their_place} it is {quoted(twin)}, so the tags are of different text. Give "
                    "both the same sentences in the same order; or pass ids=False if they are."
                )


def _may_be_one_token(*tokens: str) -> bool:
    """Taggers change case, accents and punctuation, write 0 for a digit, and <unk> for a word."""
    if any(map(_STAND_IN.fullmatch, tokens)):
        return True
    one, other = (re.sub(r"\W", "", unicodedata.normalize("NFKD", t).casefold()) for t in tokens)
    return one in (other, re.sub(r"\d", "0", other)) or other == re.sub(r"\d", "0", one)


def _count_words(cells: Sequence[str]) -> int:
    """The different ones, unless the cells are tags. Places and scores have no letter."""
    return 0 if _are_mostly_tags(cells) else sum(any(map(str.isalpha, one)) for one in set(cells))


def _is_token(fields: Sequence[str]) -> bool:
    """A comment starts with #. So does a hashtag, which has tags, and is no `# key = value`."""
    tags = fields[-1:] if fields[0] == "#" else fields[-2:]
    is_comment = fields[0][0] == "#" and ("=" in fields or not any(map(SPAN_TAG.fullmatch, tags)))
    return not is_comment and fields[0] not in _BOUNDARIES


def _fields(line: str, width: int, place: str) -> list[str]:
    if len(fields := line.split()) != width:  # The token may be a space, or hold one.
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
