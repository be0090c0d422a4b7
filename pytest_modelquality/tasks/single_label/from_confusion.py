"""A confusion matrix as a few entries that each stand for many rows."""

from typing import Any

import numpy as np

from ...base.errors import InputError
from ...core.mass import Mass
from ...core.rows import Rows
from ...table.containers import library_of, to_column
from ...table.locator import RowLocator
from ...table.table import ColumnTable
from ..classes.classes import Classes
from .output import RowOutput


def rows_of_confusion(matrix: Any, classes: Any, pos_label: Any) -> Rows:
    declared = Classes.declare(classes)
    if pos_label is not None:
        declared = declared.with_pos_label(pos_label)
    size, origin = len(declared), RowLocator("confusion matrix", unit="")
    if hasattr(matrix, "tocoo"):
        cells = matrix.tocoo()
        shape, truth, prediction, counts = cells.shape, cells.row, cells.col, cells.data
    else:
        dense = to_column(matrix, "matrix", origin).numbers("count").astype(float)
        dense = dense.reshape(len(dense), -1)
        shape, (truth, prediction) = dense.shape, np.nonzero(dense)
        counts = dense[truth, prediction]
    if shape != (size, size):
        raise InputError(f"{size} classes need a {size} x {size} matrix, and its shape is {shape}.")
    if not counts.any() or (counts < 0).any() or (counts != np.rint(counts)).any():
        raise InputError(
            "A confusion matrix holds counts of rows: whole numbers, none negative and not all 0. "
            "Pass it without normalising or weighting."
        )
    if library_of(matrix) == "pandas":
        truth = _by_label(matrix.index, declared)[truth]
        prediction = _by_label(matrix.columns, declared)[prediction]
    mass = Mass(len(counts), count=counts.astype(float))
    output = RowOutput(ColumnTable([], origin), declared, truth.copy(), prediction.copy())
    return Rows(output.table, output, origin, mass)


def _by_label(axis: Any, classes: Classes) -> Any:
    """A labelled matrix binds by name; one that is only numbered, by position."""
    if type(axis).__name__ == "RangeIndex":
        return np.arange(len(axis))
    return np.array([classes.index(label, "the matrix's labels") for label in axis])
