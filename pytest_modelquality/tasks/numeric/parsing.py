"""Which columns hold the truth and the predictions, and what they must be."""

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, printable
from ...core.inputs import Inputs, Role
from ...core.rows import Rows
from ...io.roles import ColumnMatcher, Roles, no_truth
from ...table.column import Column
from ...table.table import Table
from ..means.values import refuse_durations
from .output import Regressor

ROLES = (Role("y_true", "truth", is_numeric=True), Role("y_pred", "prediction", is_numeric=True))
NOUNS = {"y_true": "true value", "y_pred": "prediction"}

_TOO_MANY_TO_GUESS = 30


def find_roles(matcher: ColumnMatcher) -> Roles:
    table = matcher.table
    if (truth := matcher.fill("y_true")) is None:
        raise no_truth(table)
    if (prediction := matcher.fill("y_pred")) is None:
        raise InputError(
            f"{printable(table.origin.name)}: no column holds the predictions by a usual name "
            f"(y_pred, pred, prediction...). The columns are {listing(table.names, 30)}. "
            "Name it with y_pred=."
        )
    return matcher.roles(y_true=truth, y_pred=prediction)


def parse(inputs: Inputs) -> Rows:
    if (answers := inputs.column("y_pred")) is None:
        raise InputError("y_pred is missing. Give it a value for every row.")
    columns = {role: _numbers(inputs.columns(role)[0], noun) for role, noun in NOUNS.items()}
    return Rows.of(inputs, Regressor(columns), answers.origin)


def refuse_if_copied(inputs: Inputs, rows: Rows) -> None:
    """For columns of a table, where a job may have written one over the other."""
    truth, predicted = rows.output.contents()
    if truth[0] == predicted[0] and np.array_equal(truth, predicted):
        refuse_perfect(inputs.table, rows.size, inputs.columns("y_true")[0])


def refuse_perfect(table: Table, rows: int, truth: Column) -> None:
    """No model hits many fractions to the last digit."""
    if rows >= _TOO_MANY_TO_GUESS and truth.holds_fractions():
        raise InputError(
            f"{printable(table.origin.name)}: all {rows:,} predictions equal the truth to the "
            "last digit, so one column is a copy of the other. Check the step that writes "
            "them; or, if the model is that good, pass trust_rows=True."
        )


def refuse_several_outputs(column: Column) -> None:
    if column.width is not None:
        raise InputError(
            f"{column.subject} has {column.width} values in a row, and regression takes one. "
            "For several outputs, make a long table with a row for each output and a column that "
            'names it; then gate with by="that column".'
        )


def _numbers(column: Column, noun: str) -> Array:
    refuse_several_outputs(column)
    refuse_durations(column)
    return column.numbers(noun).astype(float, copy=False)
