"""Which columns hold the values, and what they must be."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, named, printable
from ...core.inputs import Inputs, Role, single_numbers
from ...core.rows import Rows
from ...io.roles import ColumnMatcher, Roles
from ...table.coding import Coded
from ...table.column import Column
from ...table.naming import TRUTH_VALUES
from ..means.values import refuse_durations
from ..task import Keywords
from .declared import Declared, Range
from .output import Gaps, Items
from .repeats import by_item

ROLES = (
    Role("values", "values", is_numeric=True, takes_several=True),
    Role("repeats", "repeats"),
)


def find_roles(matcher: ColumnMatcher) -> Roles:
    table = matcher.table
    if (values := matcher.fill("values")) is None:
        raise InputError(
            f"{printable(table.origin.name)}: name the columns that hold each item's values, as "
            f'values=["correct"]. The columns are {listing(table.names, 30)}.'
        )
    roles = matcher.roles(values=values, repeats=matcher.fill("repeats"))
    for name in set(values.names) & {*roles.names("ids"), *roles.names("repeats")}:
        raise InputError(
            f"Column {named(name)} cannot both identify a row and be its value. "
            "Remove it from values=."
        )
    return roles


def parse(inputs: Inputs, options: Keywords) -> Rows:
    given = {column.name: column for column in inputs.columns("values")}
    declared, columns, seen, blank = Declared.of(options, list(given)), {}, {}, {}
    for name, column in given.items():
        values, blank[name] = _numbers(column, declared.fills.get(name))
        columns[name], seen[name] = values, (float(values.min()), float(values.max()))
        if problem := declared.outside(name, *seen[name]):
            is_low = declared.outside(name, seen[name][0], seen[name][0])
            raise column.error(int(values.argmin() if is_low else values.argmax()), problem)
    gaps = Gaps(blank=blank)
    if inputs.columns("repeats"):
        inputs, columns, tries = by_item(inputs, columns, declared.fills)
        gaps = Gaps(int((tries.max() - tries).sum()), int(tries.max()), blank)
    items = Items(columns, with_fills(seen, declared), declared, gaps)
    return Rows.of(inputs, items, inputs.table.origin)


def with_fills(seen: Mapping[str, Range], declared: Declared) -> dict[str, Range]:
    ends = {name: (*one, declared.fills.get(name, one[0])) for name, one in seen.items()}
    return {name: (min(each), max(each)) for name, each in ends.items()}


def _numbers(column: Column, fill: float | None) -> tuple[Array, int]:
    """The values, and how many blanks were filled. True and false are 1 and 0, also as text."""
    refuse_durations(column)
    numbers, blanks = column.floats(), 0
    if numbers is None and column.width is None:
        names = column.names()
        read = [TRUTH_VALUES.get(name.casefold(), name) for name in names.values]
        column = replace(column, cells=Coded(names.codes, read))
        numbers = column.floats()
    if numbers is not None and fill is not None:
        blanks = int(np.isnan(numbers).sum())
        numbers = np.where(np.isnan(numbers), np.float64(fill), numbers.astype(float))
    column = column if numbers is None else replace(column, cells=numbers)
    return np.ascontiguousarray(single_numbers(column, "value")), blanks
