"""From several rows for an item to one, which holds their mean."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ...base.arrays import Array, combine
from ...base.errors import InputError
from ...base.records import record
from ...core.inputs import Input, Inputs
from ...table.coding import Coded
from ...table.column import Column
from ...table.ids import Ids
from ...table.table import Table


@record
class _Repeats:
    item_of: Array
    firsts: Array
    """Each item's first row. Items are in the order of these."""

    @classmethod
    def of(cls, ids: Ids) -> Self:
        _, codes = combine(*(np.unique(part, return_inverse=True)[1] for part in ids.parts))
        _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return cls(np.argsort(order)[codes], firsts[order])

    @property
    def tries(self) -> Array:
        return np.bincount(self.item_of)

    def means(self, values: Array, fill: float | None) -> Array:
        """Summed in rising order and from the lowest, so that neither the order of the repeats nor
        their number moves the last digit of an item that did not change."""
        order = np.argsort(values, kind="stable")
        items, rising = self.item_of[order], values[order]
        lowest = np.full(len(self.firsts), np.inf)
        np.minimum.at(lowest, items, rising)
        with np.errstate(over="ignore"):
            above = np.bincount(items, rising - lowest[items])
        means, tries = lowest + above / self.tries, self.tries
        return np.asarray(means if fill is None else filled(means, tries, tries.max(), fill))

    def strays(self, column: Column) -> Array:
        """The rows whose cell is not that of their item's first row."""
        cells = column.cells.codes if isinstance(column.cells, Coded) else column.cells
        if cells.dtype == object:
            cells = np.array(list(map(str, cells)), object)
        differs = cells != cells[self.firsts[self.item_of]]
        return np.flatnonzero(differs.reshape(len(cells), -1).any(1))


class _ItemTable(Table):
    """A cell for each item. It is blank where the item's repeats disagree."""

    def __init__(self, rows: Table, repeats: _Repeats) -> None:
        super().__init__(rows.names, rows.origin.take(repeats.firsts))
        self.nested, self._rows, self._repeats = rows.nested, rows, repeats

    def expect(self, text: Collection[str], numbers: Collection[str]) -> None:
        self._rows.expect(text, numbers)

    def column(self, name: str, numeric: bool = False) -> Column:
        column = self._rows.column(name, numeric)
        firsts, strays = column.take(self._repeats.firsts), self._repeats.strays(column)
        if not len(strays):
            return firsts
        cells = firsts.array.astype(object)
        cells[self._repeats.item_of[strays]] = None
        return replace(firsts, cells=cells)


def filled(means: Any, tries: Any, most: int, fill: float) -> Any:
    """The items' means, once each has the most tries. It takes an engine's columns too."""
    return means + (fill - means) * ((most - tries) / most)


def by_item(
    inputs: Inputs, values: Mapping[str, Array], fills: Mapping[str, float]
) -> tuple[Inputs, dict[str, Array], Array]:
    """The items, their values, and their numbers of tries."""
    if not (ids := inputs.columns("ids")):
        raise no_ids()
    keys = Ids.unique([*ids, *inputs.columns("repeats")])
    repeats = _Repeats.of(Ids(keys.parts[: len(ids)]))
    for role in ("sample_weight", "groups"):
        for column in inputs.columns(role):
            if len(strays := repeats.strays(column)):
                raise column.error(int(strays[0]), disagreement(column))
    by_role = {
        role: Input([column.take(repeats.firsts) for column in given.columns])
        for role, given in inputs.by_role.items()
    }
    means = {name: repeats.means(column, fills.get(name)) for name, column in values.items()}
    return Inputs(_ItemTable(inputs.table, repeats), by_role), means, repeats.tries


def no_ids() -> InputError:
    return InputError("repeats= needs ids=, which says what item each row is a repeat of.")


def disagreement(column: Column) -> str:
    return (
        f"the repeats of one item differ in {column.title}, and an item counts once. "
        "Give all its repeats the same."
    )
