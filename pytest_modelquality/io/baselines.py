"""Stored baselines: a plain CSV under one comment line that says how to read it.

Text that a spreadsheet would run, or git would change, is percent-encoded so that it stays text.
"""

import csv
import gzip
import io
import os
import re
import string
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.files import path_name
from ..base.records import Record
from ..base.wording import printable
from ..core.inputs import Input, Inputs
from ..core.rows import Rows
from ..core.source import InputFile, Source
from ..table.coding import Cells, Coded
from ..table.column import Column
from ..table.ids import Ids
from ..table.table import Table
from .formats.files import Format, compression, extension, open_bytes, reading, stamp
from .formats.text import read_delimited

FORMAT = 2
_FORMAT_1_TASK = "classification"
_MARK = "# modelquality baseline, format "
_MANY_ROWS = 1 << 16
RENEW_RUNS = "Store all the runs at once, with `modelquality renew` or write_baseline(runs, paths)."
_RENEW = "Restore it from version control, or renew it with --modelquality-update."
_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"
# Some locales split a CSV file at semicolons or tabs, so a cell can start after one of those too.
_BREAK, _START = "[;\t\r\n]", f'"*[{_SIGNS}]'
_FORMULA = re.compile(f"(?:^|(?<={_BREAK})){_START}")
_AFTER_BREAK = re.compile(_BREAK + _START)  # Much quicker on a whole column.
_PLAIN_BYTES = f"{string.ascii_letters}{string.digits}-_.:/ \0".encode()
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


class Stored(NamedTuple):
    """What a task keeps of a model's output."""

    facts: Mapping[str, object]
    """For the first line, which leaves out those that are None. A list is of names."""
    columns: Mapping[str, Cells]
    """Numbers, or coded text."""


class StoredFile(Record):
    """A stored baseline, for its task to rebuild rows from."""

    facts: Mapping[str, str]
    table: Table
    ids: Sequence[str]
    is_escaped: bool
    has_crlf: bool
    """Whether git has converted its line ends, and so those inside its cells."""

    @property
    def names(self) -> list[str]:
        """The task's own columns."""
        return [self._plain(name) for name in self.table.names[len(self.ids) :]]

    def name_list(self, fact: str) -> list[str]:
        return [unquote(name) for name in self.facts[fact].split("|")]

    def read(self, text: Sequence[str], numbers: Sequence[str]) -> dict[str, Column]:
        """The ids and the task's columns, which must be all that the file has."""
        if self.names != [*text, *numbers] or self.table.names[: len(self.ids)] != self.ids:
            raise KeyError
        written = dict(zip([*self.ids, *self.names], self.table.names, strict=True))
        text = [*self.ids, *text]
        self.table.expect([written[name] for name in text], [written[name] for name in numbers])
        columns = {name: self._text(self.table.column(written[name])) for name in text}
        return columns | {name: self.table.column(written[name], True) for name in numbers}

    def inputs(self, columns: Mapping[str, Column], **own: Input | None) -> Inputs:
        ids = Input([columns[name] for name in self.ids]) if self.ids else None
        every = own | {"ids": ids}
        inputs = Inputs(self.table, {role: one for role, one in every.items() if one})
        if inputs.size != int(self.facts["rows"]):
            raise InputError(f"it should have {int(self.facts['rows']):,} whole rows")
        return inputs

    def _plain(self, text: str) -> str:
        if self.has_crlf:
            text = text.replace("\r\n", "\n")
        return unquote(text) if self.is_escaped else text

    def _text(self, column: Column) -> Column:
        if not self.is_escaped and not self.has_crlf:
            return column
        if isinstance(cells := column.cells, np.ndarray) and cells.dtype.kind == "S":
            letters = cells.tobytes()  # Many ids, which would each become a string.
            if b"%" not in letters and b"\r" not in letters:
                return column
        names = column.names()
        return replace(column, cells=Coded(names.codes, list(map(self._plain, names.values))))


def is_stored_baseline(path: Path) -> bool:
    return _first_line(path).startswith(_MARK)


def facts_of(path: Path) -> dict[str, str]:
    """With the `recipe`, a mark that the runs of one baseline share if they were stored at once."""
    pairs = (fact.partition("=") for fact in _first_line(path).strip().split("; ")[1:])
    return {"task": _FORMAT_1_TASK, "recipe": ""} | {key: value for key, _, value in pairs}


def check_target(path: Path, is_a_run: bool = False) -> None:
    """Refuse to write where that would lose anything but an older baseline."""
    name = path_name(path)
    if path.resolve().suffix.lower() != path.suffix.lower():
        raise InputError(
            f"{name} is a link into a cache, which is never written to. Replace the link with a "
            "copy, as `dvc unprotect` does, and run again."
        )
    if path.exists():
        if not is_stored_baseline(path):
            raise InputError(
                f"{name} is not a stored baseline (its first line does not say so), and is never "
                "overwritten. Choose another path, or remove the file yourself."
            )
        _refuse_newer_format(_first_line(path), name)
        if facts_of(path)["recipe"] and not is_a_run:
            raise InputError(
                f"{name} is one of several runs, and never renewed alone. {RENEW_RUNS}"
            )
    if extension(path) != ".csv":
        raise InputError(
            f"A stored baseline is a .csv or .csv.gz file, and {name} is not. Rename it."
        )


def serialize(task: str, rows: Rows, stored: Stored, path: Path) -> bytes:
    try:
        content = _content(task, rows, stored)
    except UnicodeEncodeError:
        raise InputError(
            f"{path_name(path)} cannot be written: an id or a label is not valid "
            "Unicode, as when a file's name is in another encoding. Decode or rename it."
        ) from None
    return _gzip(content) if compression(path) == ".gz" else content


def _content(task: str, rows: Rows, stored: Stored) -> bytes:
    """In format 1 if that can hold it: a classifier's output, with no text to escape."""
    ids = rows.ids.parts if rows.ids else []
    id_columns = {_id_name(at): _id_cells(part) for at, part in enumerate(ids)}
    columns = {**id_columns, **stored.columns}
    texts = [list(columns), *(c.values for c in columns.values() if isinstance(c, Coded))]
    facts = {"rows": rows.size, "ids": len(ids), **stored.facts}
    version = 1
    if task != _FORMAT_1_TASK or any(map(needs_escapes, texts)):
        version, facts = 2, {"task": task, **facts}
        columns = {inert(name): _inert_cells(cells) for name, cells in columns.items()}
    about = "".join(f"; {key}={_fact(value)}" for key, value in facts.items() if value is not None)
    return f"{_MARK}{version}{about}\n".encode() + _csv(columns, rows.size)


def _id_cells(ids: Array) -> Cells:
    """Integers, and bytes that need no escape, are written without a string for each."""
    is_plain = ids.dtype.kind == "S" and not ids.tobytes().translate(None, _PLAIN_BYTES)
    if ids.dtype.kind == "i" or (is_plain and b"-" not in ids.astype("S1")):
        return ids
    return Coded(np.arange(len(ids)), Ids([ids]).texts()[0])


def read_baseline(
    path: Path, name: str, restore: Callable[[StoredFile], Rows]
) -> tuple[Rows, Source]:
    line, file = _first_line(path), InputFile(path, stamp(path))
    _refuse_newer_format(line, printable(name, 200))
    try:
        facts = facts_of(path)
        ids = [_id_name(at) for at in range(int(facts["ids"]))]
        with reading(name):
            if not _ends_with_a_line_end(path):
                raise InputError(f"it should have {int(facts['rows']):,} whole rows")
            table = read_delimited(path, name, Format(sep=",", decimal=".", header_line=2))
            rows = restore(StoredFile(facts, table, ids, _format_of(line) > 1, line.endswith("\r")))
    except (ValueError, KeyError, TypeError) as error:
        reason = "its first line or its header is not whole"
        if isinstance(error, InputError):
            reason = error.marked
        raise InputError(
            f"The baseline {printable(name, 200)} is truncated or damaged ({reason}). {_RENEW}"
        ) from None
    return rows, Source(name, {}, "stored baseline", str(path), [file], is_stored_baseline=True)


def _fact(value: object) -> str:
    # No quote or comma may reach the comment: CSV readers would take it for the start of a value.
    if isinstance(value, list):
        return "|".join(quote(name, safe=" /:") for name in value)
    return str(value)


def _inert_cells(cells: Cells) -> Cells:
    if isinstance(cells, Coded) and ("%" in "".join(cells.values) or needs_escapes(cells.values)):
        return Coded(cells.codes, list(map(inert, cells.values)))
    return cells


def _csv(columns: Mapping[str, Cells], rows: int) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    if rows > _MANY_ROWS:
        from .formats.bulk import unquoted_csv

        if pieces := unquoted_csv(list(columns.values()), _MANY_ROWS):
            return b"".join([text.getvalue().encode(), *pieces])
    arrays = [cells.decoded() if isinstance(cells, Coded) else cells for cells in columns.values()]
    arrays = [array.astype(str) if array.dtype.kind == "S" else array for array in arrays]
    for start in range(0, rows, _MANY_ROWS):
        chunks = (values[start : start + _MANY_ROWS].tolist() for values in arrays)
        writer.writerows(zip(*chunks, strict=True))
    return text.getvalue().encode()


def _gzip(content: bytes) -> bytes:
    """With no date, name or platform in the header, so that the same data gives the same bytes."""
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=4, mtime=0) as stream:
        stream.write(content)
    return buffer.getvalue()


def _id_name(position: int) -> str:
    return f"id_{position + 1}" if position else "id"


def _first_line(path: Path) -> str:
    try:
        with open_bytes(path) as stream:
            line: bytes = stream.readline(1 << 24)
    except (OSError, EOFError, zlib.error):
        return ""
    return line.decode("utf-8-sig", "replace").lstrip().removesuffix("\n")


def _ends_with_a_line_end(path: Path) -> bool:
    """A file cut within its last number still has all its rows. Gzip notices that by itself."""
    with path.open("rb") as stream:
        stream.seek(-1, os.SEEK_END)
        return compression(path) == ".gz" or stream.read(1) == b"\n"


def _format_of(line: str) -> int:
    found = re.match(r"\d{1,9}", line.removeprefix(_MARK))
    return int(found[0]) if found else 0


def _refuse_newer_format(line: str, name: str) -> None:
    if (version := _format_of(line)) > FORMAT:
        raise InputError(
            f"{name} is a baseline of format {version}, newer than this release's format "
            f"{FORMAT}. Upgrade pytest-modelquality."
        )


def needs_escapes(texts: Sequence[str]) -> bool:
    whole = "\n".join(["", *texts])
    return "\r" in whole or (bool(_AFTER_BREAK.search(whole)) and any(map(_is_formula, texts)))


def inert(text: str) -> str:
    """Percent-encoded just enough to stay text. `urllib.parse.unquote` gives it back exactly."""
    text = text.replace("%", "%25").replace("\r", "%0D")
    if not _is_formula(text):
        return text
    return _FORMULA.sub(lambda start: quote(start[0]).replace("-", "%2D"), text)


def _is_formula(text: str) -> bool:
    return _FORMULA.search(text) is not None and not _NEGATIVE_NUMBER.fullmatch(text)
