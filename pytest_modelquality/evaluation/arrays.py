"""The arguments of `Predictions`, as columns by role."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..base.arguments import flag
from ..base.errors import InputError
from ..base.wording import named
from ..core.inputs import Input, Inputs, Role
from ..table.coding import objects
from ..table.column import Column
from ..table.containers import FrameTable, refuse_shuffled_indexes, to_column
from ..table.libraries import is_frame, library_of
from ..table.locator import RowLocator
from ..table.table import check_length


def inputs_of_arrays(roles: Sequence[Role], arrays: Mapping[str, Any], columns: Any) -> Inputs:
    given = {name: one for name, one in arrays.items() if one is not None and one is not False}
    if (main := roles[0].keyword) not in given:
        raise InputError(f"{main} is missing. Give it a value for every row.")
    further = dict(columns) if isinstance(columns, Mapping) else {"columns": columns}
    for value in given.values():
        further |= value if isinstance(value, Mapping) else {}
    refuse_shuffled_indexes(further | given)
    table = FrameTable({} if columns is None else columns, RowLocator("predictions"))
    by_role = {}
    for role in roles:
        if (value := given.get(role.keyword)) is not None:
            by_role[role.keyword] = _input_of(value, role)
    inputs = Inputs(table, by_role, trust_rows=flag(arrays.get("trust_rows", False), "trust_rows"))
    for name, length in table.lengths.items():
        check_length(f"column {named(name)}", length, inputs.size)
    return inputs


def _input_of(value: Any, role: Role) -> Input:
    if role.takes_sets and isinstance(value, list | tuple):
        if value and len(getattr(value[0], "shape", ())) == 2:
            raise InputError(
                f"{role.keyword} is a list of matrices, as predict_proba gives one for each label. "
                "Pass np.column_stack([p[:, 1] for p in that list]), or use "
                "Predictions.from_model. If these are batches, concatenate them."
            )
        return Input([to_column(objects(value), role.keyword, copy=False)])
    if role.takes_sets and not is_frame(value) and len(getattr(value, "shape", ())) == 2:
        return Input([], matrix=value)
    return Input(columns_of(value, role), list(value) if isinstance(value, Mapping) else None)


def columns_of(value: Any, role: Role) -> list[Column]:
    name = role.keyword
    if name == "ids" and hasattr(value, "levels"):
        value = value.to_frame(index=False)
    if role.takes_several and (is_frame(value) or (isinstance(value, Mapping) and value)):
        table = FrameTable(
            value.reset_index(drop=True) if library_of(value) == "pandas" else value,
            RowLocator(name),
        )
        if len(set(table.lengths.values())) != 1 or not any(table.lengths):
            raise InputError(f"{name} needs one or more named columns, all of the same length.")
        return [table.column(column) for column in table.lengths if column]
    column = to_column(value, name, copy=not role.is_coded)
    if name == "ids" and column.array.ndim == 2:
        return [to_column(part, name) for part in column.array.T]
    return [column]
