"""A spreadsheet's row of totals is not a prediction."""

import re
from collections.abc import Collection
from dataclasses import replace

from ..errors import InputError
from ..predictions.column import Column
from ..predictions.naming import canonical
from ..predictions.table import Table
from ..wording import printable, quoted

_TOTAL = re.compile(r"(?:grand |sub)?totals?\b\W*(.*)", re.IGNORECASE | re.DOTALL)


def refuse_total_row(
    table: Table, label_columns: Collection[str], declared: Collection[str]
) -> None:
    cells = list(filter(None, map(canonical, table.last_row)))
    if not cells or cells[0] in declared or not (total := _TOTAL.match(cells[0])):
        return
    columns = [table.column(name) for name in table.names if name in label_columns]
    if not columns:
        return
    names = [column.names() for column in columns]
    last = [coded.values[coded.codes[-1]] for coded in names]
    earlier = {name for column in columns for name in _all_but_last(column).names().values}
    is_class = cells[0] in earlier or last.count(cells[0]) > 1
    # "Total Energies" may be a customer, and a column of ids or slices may often say "total".
    first_column = _all_but_last(table.column(table.names[0]))
    is_data = all(name in earlier for name in last) and (
        bool(total[1]) or cells[0] in first_column.names().values
    )
    if not (is_class or is_data):
        raise InputError(
            f"{columns[0].origin.at(len(columns[0]) - 1)}: the last row starts with "
            f"{quoted(cells[0])}, so it looks like a row of totals. Remove it; or, if "
            f"{printable(cells[0])} is a class, list it in classes=."
        )


def _all_but_last(column: Column) -> Column:
    return replace(column, cells=column.cells[:-1])
