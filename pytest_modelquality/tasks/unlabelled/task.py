"""Answers that have no labels. They can be read, stored and paired, and gated on agreement."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import numpy as np

from ...base.arguments import not_negative
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, printable
from ...core.inputs import Input, Inputs, Role
from ...core.metric import GATE_KEYWORDS
from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from ...io.roles import ColumnMatcher, Peek, Roles
from ...table.coding import Cells, Coded, fits_a_float
from ...table.column import Column
from ...table.containers import to_column
from ...table.lists import as_list
from ...table.naming import TRUTH_VALUES, canonical, is_fraction, may_be_gap
from ...table.table import Table, duplicate_name
from ..means.statistic import MeanMetric, SizeMetric, support
from ..means.task import MeansTask
from ..means.values import Numbers, Values, values_of
from ..task import Keywords

_WHOLE = re.compile("0|-?[1-9][0-9]{0,99}")  # Not 007, which is a name.
Tolerance = Annotated[float | None, not_negative]


def _refuse(*arguments: Any, **keywords: Any) -> NoReturn:
    raise InputError(
        "Without labels no answer is right or wrong. Gate how many are as they were, with "
        "assert_agreement(new, old, min=0.99), or in a gate file with "
        "{metric: agreement, baseline: old.csv, min: 0.99}."
    )


class AgreementMetric(MeanMetric):
    is_of_two_models = True
    statistic = _refuse

    @property
    def gate_keywords(self) -> tuple[str, ...]:
        return tuple(word for word in GATE_KEYWORDS if word not in ("max", "max_drop"))


@AgreementMetric.define(range=(0, 1), is_share_of_rows=True, is_ratio_of_sums=True)
def agreement(agrees: Numbers, atol: Tolerance = None, rtol: Tolerance = None) -> Numbers:
    """The share of rows in which the model answers as its baseline does. It needs no labels."""
    return agrees


class Answers(Values):
    """Each column holds numbers, or coded names. A lone array stays whole, with its rows last."""

    def describe(self) -> str:
        return "no labels"

    def contents(self) -> Iterator[Array]:
        for cells in self.columns.values():
            yield cells.codes if isinstance(cells, Coded) else cells.astype(float)


class Unlabelled(MeansTask):
    name = "unlabelled"
    roles = (Role("y_pred", "prediction", takes_several=True, takes_all=True),)
    kinds = AgreementMetric, SizeMetric
    usual = (support.query(),)

    def widest_blank_row(self, keywords: Keywords) -> float:
        return 1

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        if (answers := matcher.fill("y_pred") or matcher.fill("y_score")) is None:
            raise InputError(
                f"{printable(matcher.table.origin.name)}: name the column of the model's answers, "
                f"or several, with y_pred=. The columns are {listing(matcher.table.names, 30)}."
            )
        return matcher.roles(y_pred=answers)

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        given = inputs.by_role["y_pred"]
        names = given.keys or [column.name for column in given.columns]
        first = given.columns[0]
        if len(names) == 1 and _are_numbers(first.cells) and first.array[:1].size > 1:
            whole = np.moveaxis(first.array, 0, -1)
            return Rows.of(inputs, Answers({"y_pred": whole}), first.origin)
        columns: dict[str, Cells] = {}
        for name, column in zip(names, given.columns, strict=True):
            title = f"y_pred_{name}" if len(names) > 1 else "y_pred"
            for suffix, part in _split(column).items():
                if title + suffix in columns:
                    raise duplicate_name(f"{name}{suffix}", column.origin)
                columns[title + suffix] = numbers_or_names(part)
        if given.found and len(columns) == 1 and _are_beside_scores(first, inputs.table):
            # As classes, so that a tolerance cannot pass while the scores go unread.
            columns["y_pred"] = to_column(columns["y_pred"], "y_pred").names()
        return Rows.of(inputs, Answers(columns), first.origin)

    def store(self, rows: Rows) -> Stored:
        answers = Answers(one_by_one(values_of(rows).columns))
        return Stored({}, answers.mapped(_written).mapped(rows.pick).columns)

    def restore(self, file: StoredFile) -> Rows:
        columns = file.read(file.names, [])
        inputs = file.inputs(columns, y_pred=Input([columns[name] for name in file.names]))
        answers = Answers({name: numbers_or_names(columns[name]) for name in file.names})
        return Rows.of(inputs, answers, file.table.origin)

    def row_values(self, rows: Rows, entries: Array) -> tuple[None, Array]:
        columns = values_of(rows).columns.values()
        cells = next((one for one in columns if isinstance(one, Coded)), next(iter(columns)))
        while isinstance(cells, np.ndarray) and cells.ndim > 1:
            cells = cells[0]
        return None, to_column(cells[rows.entries[entries]], "y_pred").array

    rules = row_loss = starter = _refuse


def _are_beside_scores(answers: Column, table: Table) -> bool:
    others = (table.sample(name) for name in table.names if name != answers.name)
    return not answers.holds_fractions() and any(other.holds_fractions() for other in others)


def _split(column: Column) -> dict[str, Column]:
    """A matrix, or lists or mappings of numbers, as a column for each place."""
    if column.width is None:
        return {"": column}
    if (matrix := _matrix(column)) is None or matrix.ndim < 2 or not matrix.size:
        raise column.not_a_number("answer")
    places = _places(np.moveaxis(matrix, 0, -1), column.keys)
    return {place: Column(column.name, cells, column.origin) for place, cells in places.items()}


def _matrix(column: Column) -> Array | None:
    if column.array.ndim > 1:
        return column.array
    if (floats := column.floats()) is not None and fits_a_float(floats):
        return floats
    with suppress(ValueError):
        return np.array([as_list(cell, column.keys) for cell in column.array], object)
    return None


def _places(array: Array, keys: list[str] | None = None) -> dict[str, Array]:
    """Each place in a row, as "_2" or "_0_1", with its value in every row."""
    places = keys or ["_".join(map(str, place)) for place in np.ndindex(array.shape[:-1])]
    columns = np.ascontiguousarray(array.reshape(len(places), -1))
    return {
        f"_{place}" if len(places) > 1 else "": cells
        for place, cells in zip(places, columns, strict=True)
    }


def one_by_one(answers: Mapping[str, Cells]) -> Mapping[str, Cells]:
    """With one value for each row in every column, as a file has them."""
    if isinstance(array := answers.get("y_pred"), np.ndarray) and array.ndim > 1:
        return {f"y_pred{place}": cells for place, cells in _places(array).items()}
    return answers


def numbers_or_names(column: Column) -> Cells:
    """Numbers if every cell is one, however it is spelt; or else names."""
    if _are_numbers(column.cells):
        return column.cells
    if column.holds_fractions() and (floats := column.floats()) is not None:
        return _unrounded(floats, column)
    names, numbers = column.names(), list[float]()
    for name in names.values:
        if (number := _number(name)) is None:
            return names
        numbers.append(number)
    return to_column(numbers, column.name).array[names.codes]


def _are_numbers(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"


def _unrounded(floats: Array, column: Column) -> Array:
    """With each whole number that a float would round, as Python's own."""
    large = np.flatnonzero(np.isfinite(floats) & (abs(floats) >= 2**53))
    if not large.size:
        return floats
    numbers = floats.astype(object)
    for row, name in zip(large, map(canonical, column.take(large).array), strict=True):
        if _WHOLE.fullmatch(name):
            numbers[row] = int(name)
    return numbers


def _number(name: str) -> float | None:
    if _WHOLE.fullmatch(name):
        return int(name)
    if is_fraction(name) or name in ("inf", "-inf"):
        return float(name)
    return np.nan if not name or may_be_gap(name) else TRUTH_VALUES.get(name.casefold())


def _written(cells: Cells) -> Cells:
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        return cells.astype(float)  # A float32's own digits would be read back as another number.
    names = to_column(cells, "y_pred").names()
    return Coded(names.codes, [name or "nan" for name in names.values])  # A blank line is no row.


TASK = Unlabelled()
