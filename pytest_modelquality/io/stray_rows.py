"""Rows that are no predictions: totals, units, and the lines of a table taken as labels.

A row of totals says so, or adds up. Only the truth is asked, so no model decides whether its file
is read; and only a text file's last row is asked by place, so an engine finds what memory does.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array, sum_by
from ..base.errors import InputError
from ..base.wording import named, quoted
from ..core.inputs import Inputs, Role
from ..table.coding import Coded
from ..table.column import Column
from ..table.naming import as_number, canonical
from ..table.table import Table
from .roles import TRUTH_SUFFIX, Roles

_UNLESS_DATA = "Remove it; or, if it is data, pass trust_rows=True."
_TOTAL = re.compile(r"(?:grand )?totals?\b\W*(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_FEWEST_SUMMED = 6
_FAR = 3


def refuse_stray_rows(table: Table, roles: Roles, main: Role, declared: Collection[str]) -> None:
    """What only the order of a file's lines shows. An engine keeps each file's ends for this."""
    if roles.trust_rows:
        return
    truths = [name.removesuffix(TRUTH_SUFFIX) for name in roles.names(main.keyword)]
    for part in table.parts:
        if part.is_lines:
            _refuse_table_of_lines(part.sample(part.names[0]), declared)
        names = [name for name in (*truths, *roles.names("y_pred")) if name in part.names]
        if part.last_row and names:
            _refuse_last_row(part, names[0], declared)
            _refuse_units(part, names[0], declared)


def refuse_total_among_classes(truth: Column, names: Coded, count: Array | None) -> None:
    """`count` is how many rows each entry stands for, if that is not one."""
    numbers = np.array([as_number(name) or 0 for name in names.values], float)
    # A spreadsheet gives the word a capital, and a class such as a receipt's "total" has none.
    words = [_says_total(name) and not name.islower() for name in names.values]
    if not any(words) and abs(numbers).max() < _FEWEST_SUMMED:
        return
    rows = sum_by(names.codes, count, len(numbers))
    if lone := np.flatnonzero(words & (rows == 1)).tolist():
        place, label = truth.origin.at(names.first_row(lone[0])), names.values[lone[0]]
        raise _totals(place, f"one row has the label {quoted(label)}")
    if (at := _place_of_sum(numbers, rows)) is not None:
        raise sum_of_the_others(truth.origin.at(names.first_row(at)), truth.name)


def refuse_total_among_numbers(inputs: Inputs, main: Role) -> None:
    if inputs.trust_rows or not main.is_numeric:
        return
    for truth in inputs.columns(main.keyword):
        values = truth.floats()
        if values is not None and (row := _place_of_sum(values, None)) is not None:
            raise sum_of_the_others(truth.origin.at(row), truth.name)


def holds_its_sum(low: float, high: float, total: float, beyond: Callable[[float], int]) -> bool:
    """Whether one of some numbers is the sum of all the others, by more than chance.

    `beyond` counts the rows that are further from 0 than a size, and is seldom needed.
    """
    largest = max(low, high, key=abs)
    return (
        largest != 0
        and _is_close(largest, total - largest)
        and (_is_beyond_chance(largest, total - largest) or beyond(abs(largest) / _FAR) == 1)
        and beyond(0) > _FEWEST_SUMMED
    )


def sum_of_the_others(place: str, column: str) -> InputError:
    return _totals(place, f"one value of {named(column)} is the sum of all the others")


def _place_of_sum(values: Array, rows: Array | None) -> int | None:
    def beyond(size: float) -> int:
        is_beyond = abs(values) > size
        return int(is_beyond.sum() if rows is None else rows[is_beyond].sum())

    with np.errstate(all="ignore"):  # Unlike @, einsum starts no threads.
        total = values.sum(dtype=float) if rows is None else np.einsum("i,i", values, rows)
    if holds_its_sum(float(values.min()), float(values.max()), float(total), beyond):
        return int(abs(values).argmax())
    return None


def _refuse_last_row(table: Table, truth: str, declared: Collection[str]) -> None:
    first = next(filter(None, map(canonical, table.last_row)), "")
    is_fence = first.startswith("```")
    if not is_fence and (first in declared or not _TOTAL.match(first)):
        return
    column = table.column(truth)
    place = column.origin.at(len(column) - 1)
    if is_fence:
        raise InputError(f"{place}: this is a code fence, not a row. {_UNLESS_DATA}")
    above = (map(canonical, table.column(name).array[:-1]) for name in (table.names[0], truth))
    # "Total Energies" may be a customer, and a "total" that other rows have is a slice or a class.
    is_name = any(first in cells for cells in above)
    is_label = first == canonical(column.array[-1])
    if _tops_the_others(column) or (not is_name and (is_label or _says_total(first))):
        raise _totals(place, f"the last row starts with {quoted(first)}")


def _tops_the_others(column: Column) -> bool:
    """Whether the last value could be a sum or a count of those above it."""
    names = column.names()
    numbers = np.array([as_number(name) or 0 for name in names.values], float)[names.codes]
    last, others = numbers[-1], numbers[:-1]
    if len(others) < 2 or not last > others.max():
        return False
    return bool(_is_close(last, others.sum()) or last > _FAR * abs(others).max())


def _says_total(text: str) -> bool:
    word = _TOTAL.match(text)
    return word is not None and not word["rest"]


def _is_beyond_chance(value: float, total: float) -> bool:
    """Small counts and round amounts may well add up, but hardly to four digits and more."""
    is_round = math.isclose(value, float(f"{value:.3g}"), rel_tol=1e-6)
    return not is_round and math.isclose(value, total, rel_tol=1e-6)


def _is_close(value: float, total: float) -> bool:
    return math.isclose(value, total, rel_tol=1e-3)  # The values that were summed may be rounded.


def _totals(place: str, sign: str) -> InputError:
    return InputError(f"{place}: {sign}, so it looks like a row of totals. {_UNLESS_DATA}")


def _refuse_table_of_lines(lines: Column, declared: Collection[str]) -> None:
    texts = lines.names().values
    if len(lines) < 2 or set(texts) <= set(declared):
        return
    for sep in "\t,;| ":
        rows = [text.split(None if sep == " " else sep) for text in texts]
        if min(map(len, rows)) > 1 and _is_table(rows, sep, len(lines)):
            raise lines.error(
                0,
                f"every line holds several values, as {quoted(texts[0])} does, so this looks like "
                "a table and not one label a line. Give it a header, such as label,pred, and pass "
                "sep=; or, if these are classes, list them in classes=.",
            )


def _is_table(rows: Sequence[Sequence[str]], sep: str, lines: int) -> bool:
    """Names hold spaces too, so there it takes numbers throughout, or a key before a value."""
    if sep == "\t":
        return True
    if len(set(map(len, rows))) > 1:
        return False
    if sep != " " or all(as_number(cell) is not None for cell in rows[-1]):
        return True
    return len({row[0] for row in rows}) == lines > len({row[-1] for row in rows})


def _refuse_units(table: Table, truth: str, declared: Collection[str]) -> None:
    """A first row with no number, a class that no other row has, and text above fractions."""

    def starts_alone(column: Column) -> bool:
        names = column.names()
        first = names.codes[0]
        return names.values[first] not in declared and not (names.codes[1:] == first).any()

    labels = table.sample(truth)
    if len(labels) < 3 or not starts_alone(labels) or labels.floats() is not None:
        return
    samples = list(map(table.sample, table.names))
    tops = [sample.head(1).floats() for sample in samples]
    if any(top is not None and np.isfinite(top).all() for top in tops):
        return
    for sample, top in zip(samples, tops, strict=True):
        rest = replace(sample, cells=sample.cells[1:])
        if top is None and rest.holds_fractions() and sample.name != truth:
            if not starts_alone(table.column(truth)):
                return
            raise labels.error(
                0,
                f"{sample.title} has text here and numbers below, so this looks like a row of "
                f"units or a second header. {_UNLESS_DATA}",
            )
