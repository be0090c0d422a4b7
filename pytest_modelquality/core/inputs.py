"""Raw columns by role, and the checks on them that every task shares."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..base.arguments import Option
from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record, ValueRecord
from ..base.wording import name_list, printable
from ..table.column import ONE_NUMBER, Column
from ..table.table import Table, check_length
from .mass import Mass


class Role(ValueRecord):
    """A keyword that takes one or more columns, such as `y_true`."""

    keyword: str
    title: str = ""
    """What reports call it. They leave out a role that has no title."""
    is_numeric: bool = False
    takes_several: bool = False
    is_coded: bool = False
    """Whether only codes for its values are kept, so that the user's array needs no copy."""
    takes_sets: bool = False
    """Whether a row may have any number of values, so that lists and matrices keep their shape."""
    takes_all: bool = False
    """Whether all that is given counts: any number of dimensions, and a column with no name."""

    @property
    def option(self) -> Option:
        return Option("columns", "a column, or several" if self.takes_several else "a column")


IDS = Role("ids", takes_several=True)
SHARED_ROLES = (IDS, Role("sample_weight", "weight", is_numeric=True), Role("groups", "groups"))


class Input(Record):
    """The columns that fill one role."""

    columns: Sequence[Column]
    keys: Sequence[object] | None = None
    """What each column stands for, if they came as a mapping."""
    found: bool = False
    """Nobody named these columns, so what is wrong with them may matter only if they are used."""
    matrix: Any = None
    """In place of columns, for a role that takes sets: the user's own, dense or sparse."""

    @property
    def title(self) -> str:
        if len(self.columns) == 1:
            return self.columns[0].title
        return f"columns {name_list([column.name for column in self.columns], 4)}"


class Inputs(Record):
    table: Table
    by_role: Mapping[str, Input]
    is_of_a_table: bool = False
    """Whether the roles' columns were read from the table, and not handed over one by one."""
    trust_rows: bool = False
    """Whether the user vouches for every row, however much it looks like something else."""

    def columns(self, role: str) -> Sequence[Column]:
        return self.by_role[role].columns if role in self.by_role else ()

    def column(self, role: str) -> Column | None:
        return next(iter(self.columns(role)), None)

    @property
    def size(self) -> int:
        main = next(iter(self.by_role.values()))
        return len(main.columns[0]) if main.matrix is None else int(main.matrix.shape[0])

    def check_lengths(self) -> None:
        refuse_no_rows(self.size, self.table)
        for role, given in self.by_role.items():
            if given.matrix is not None:
                check_length(role, given.matrix.shape[0], self.size)
            for column in given.columns:
                check_length(column.title, len(column), self.size)

    def mass(self) -> Mass:
        weights = None
        if (column := self.column("sample_weight")) is not None:
            weights = non_negative(column, "weight")
            check_weight_scale(weights.max(), column)
        return Mass(self.size, weight=weights, groups=group_codes(self.column("groups")))


def group_codes(column: Column | None) -> Array | None:
    if column is None:
        return None
    groups = column.names()
    if "" in groups.values:
        row = groups.first_row(groups.values.index(""))
        raise column.error(row, f"the group in {column.title} is blank. Give every row a group.")
    return groups.codes


def non_negative(column: Column, noun: str) -> Array:
    values = single_numbers(column, noun)
    if values.min() < 0:
        problem = f"the {noun} in {column.title} is negative. It must be 0 or more."
        raise column.error(int(np.argmax(values < 0)), problem)
    return values


def single_numbers(column: Column, noun: str) -> Array:
    if column.width is not None:
        raise column.error(0, f"{column.title} must hold one {noun} for each row. {ONE_NUMBER}")
    return column.numbers(noun).astype(float, copy=False)


def refuse_no_rows(rows: int, table: Table) -> None:
    if not rows:
        raise InputError(
            f"{printable(table.origin.name)} has no rows, at most a header. "
            "Check the step that makes it."
        )


def check_weight_scale(heaviest: float, column: Column) -> None:
    if not 1e-100 < heaviest < 1e100:
        raise InputError(
            f"{printable(column.origin.name)}: the largest weight in {column.title} is "
            f"{heaviest:g}. Give some rows a weight above 0, on a scale from 1e-100 to 1e100."
        )
