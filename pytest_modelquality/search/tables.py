"""Broken rows and worse slices with all their values, for whoever asks. No report holds these."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.results import TextTable, slice_name
from ..base.wording import counted, number, printable
from ..core.rows import Rows
from ..table.coding import Coded, objects
from ..table.column import Column
from ..table.naming import as_number, canonical
from ..tasks.subject import Subject
from .changes import RowChanges
from .searching import WorseSlice, role_columns

_OUTPUTS = ("ids", "y_true", "y_pred")
_CELL_WIDTH = 30


def row_columns(
    subject: Subject, changes: RowChanges, chosen: Array, first: Collection[str] = ()
) -> dict[str, Array]:
    """What names each row, the truth and the two answers, and then the candidate's columns."""
    rows = changes.pair
    task, entries = subject.task, rows.new.entries[chosen]
    # A view takes its rows in rising order.
    rising, back = np.unique(chosen, return_inverse=True)
    truth, new = task.row_values(rows.new, rising)
    _, old = task.row_values(rows.old, rising)
    if changes.old.answers is not None and changes.new.answers is not None:
        old, new = changes.old.answers[rising], changes.new.answers[rising]
    columns = _identity(rows.new, entries)
    for name, values in {"y_true": truth, "old": old, "new": new}.items():
        if values is not None:
            columns[name] = values[back]
    # A model with no predictions has its scores for answers.
    for name, loss, answers in (("old_score", changes.old, old), ("new_score", changes.new, new)):
        if loss.scores is not None and answers.dtype.kind != "f":
            columns[name] = loss.scores[chosen]
    others = _others(rows.new, entries, role_columns(subject, _OUTPUTS))
    for name, values in sorted(others, key=lambda column: column[0] not in first):
        if name not in columns:
            columns[name] = values
        elif list(map(canonical, values)) != list(map(canonical, columns[name])):
            columns[f"{name} (column)"] = values
    return columns


def value_tables(
    subject: Subject, worse: Sequence[WorseSlice], changes: RowChanges | None, most_rows: int
) -> Iterator[TextTable]:
    """The slices, and the first broken rows: those of the gravest slice, if there is one."""
    slices = slice_columns(worse)
    if worse:
        rows = [
            [name, *(f"{count:,}" for count in counts), number(drop), number(z, 1)]
            for name, *counts, drop, z in zip(*slices.values(), strict=True)
        ]
        yield TextTable("slices that got worse", list(slices), rows)
    if changes is None:
        return
    if worse:
        changes, broken, where = worse[0].changes, worse[0].broken, f" in {slices['slice'][0]}"
    else:
        broken, where = changes.broken(), ""
    columns = row_columns(subject, changes, broken[:most_rows], worse[0].columns if worse else ())
    rows = [list(map(_text, row)) for row in zip(*columns.values(), strict=True)]
    cut = f", the first {most_rows}" if len(broken) > most_rows else ""
    title = f"{counted(len(broken), 'broken row')}{where}{cut}"
    yield TextTable(title, [printable(name, _CELL_WIDTH) for name in columns], rows)


def slice_columns(worse: Sequence[WorseSlice]) -> dict[str, Array]:
    return {
        "slice": objects([slice_name(one.key) for one in worse]),
        "rows": np.array([one.tested.sums.rows for one in worse], int),
        "broken": np.array([len(one.broken) for one in worse], int),
        "fixed": np.array([len(one.fixed) for one in worse], int),
        "drop": np.array([one.drop for one in worse], float),
        "z": np.array([one.tested.z for one in worse], float),
    }


def _identity(rows: Rows, entries: Array) -> dict[str, Array]:
    if rows.all_ids is None:
        return {"row": entries}
    ids = rows.all_ids.take(entries)
    if len(ids.parts) == 1 and ids.parts[0].dtype.kind == "i":
        return {"id": ids.parts[0]}
    return {"id": objects([ids.name(at) for at in range(len(ids))])}


def _others(rows: Rows, entries: Array, shown: Collection[str]) -> Iterator[tuple[str, Array]]:
    """A column that can no longer be read is left out."""
    table = rows.table
    names = [name for name in table.names if name not in shown]
    with suppress(InputError):
        table.expect(names, ())
    for name in names:
        with suppress(InputError):
            yield name, _values(table.column(name), entries)


def _values(column: Column, entries: Array) -> Array:
    """A text file has no types, so text that spells only numbers becomes numbers."""
    cells = column.cells[entries]
    cells = cells.decoded() if isinstance(cells, Coded) else cells
    if cells.ndim > 1:
        return objects(cells.tolist())
    if cells.dtype.kind not in "OSU" or not all(isinstance(one, str | bytes) for one in cells):
        return cells
    names = Column(column.name, cells, column.origin, column.decimal).names()
    if not all(map(_is_plain_number, filter(None, names.values))):
        return Coded(names.codes, [name or None for name in names.values]).decoded()
    is_whole = all(name.lstrip("-").isdecimal() for name in names.values)
    numbers = [int(name) if is_whole else float(name or "nan") for name in names.values]
    return np.array(numbers)[names.codes]


def _is_plain_number(name: str) -> bool:
    """Not a code such as 007, nor more digits than a float holds."""
    digits = name.lstrip("-")
    is_code = digits.isdecimal() and (len(digits) > 15 or (digits != "0" and digits[0] == "0"))
    return (
        as_number(name) is not None and digits[-1].isdecimal() and "_" not in name and not is_code
    )


def _text(value: object) -> str:
    is_fraction = isinstance(value, float | np.floating) and float(value) % 1 > 0
    return printable(f"{value:.6g}" if is_fraction else canonical(value), _CELL_WIDTH)
