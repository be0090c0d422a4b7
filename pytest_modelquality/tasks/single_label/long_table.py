"""A table with a row for each class of each item, on which any model's accuracy is 1/K."""

from collections.abc import Callable, Sequence

import numpy as np

from ...base.arrays import Array, combine
from ...base.errors import InputError
from ...base.wording import named, printable
from ...core.mass import Mass
from ...table.column import Column
from .output import RowOutput

# Two items of two classes are no pattern yet.
_FEWEST_ROWS = 6


def refuse_long_table(
    output: RowOutput, mass: Mass, names: Sequence[str], is_item: Callable[[str, int], bool]
) -> None:
    """`is_item`: whether each value of a column has one label, and each of K predictions once."""
    if not names or output.given is None or mass.rows < _FEWEST_ROWS:
        return
    if not (width := _even_width(output.truth, output.given, mass)):
        return
    for name in names:
        if is_item(name, width):
            raise InputError(
                f"{printable(output.table.origin.name)}: each value of {named(name)} has {width} "
                f"rows, one for each predicted class, so any model's accuracy would be 1/{width}. "
                "Give an item one row, with a column of scores for each class; or, if these rows "
                "are separate items, pass trust_rows=True."
            )


def is_item_column(column: Column, output: RowOutput, width: int) -> bool:
    try:
        items = column.names().codes
    except InputError:  # Lists and dicts name no item.
        return False
    if (np.bincount(items) != width).any():
        return False
    labels, answers = (
        len(np.unique(combine(items, classes)[1])) for classes in (output.truth, output.predictions)
    )
    return labels * width == answers == len(items)


def _even_width(truth: Array, predictions: Array, mass: Mass) -> int:
    """How many classes are predicted, if each true class's rows are spread evenly; else 0."""
    (truth, _), cells = Mass(mass.size, mass.count).merged(truth, predictions)
    width = int(np.count_nonzero(truth == truth[0]))
    is_even = np.array_equal(cells.counts * width, np.bincount(truth, cells.counts)[truth])
    return width if is_even and width > 1 else 0
