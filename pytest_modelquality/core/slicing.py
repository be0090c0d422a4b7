"""Which slice each row is in."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..base.errors import InputError
from ..base.records import value_record
from ..base.results import Condition
from ..base.wording import listing, named, suggestion
from ..table.coding import Coded
from ..table.naming import TRUTH_VALUES, canonical
from ..table.table import Table


@value_record
class Axis:
    """A column to slice by: by each of its values, or in bands between some rising edges."""

    column: str
    edges: tuple[float, ...] = ()

    def slices(self, table: Table) -> Coded:
        if not self.edges:
            return table.slices(self.column)
        column = table.column(self.column, numeric=True)
        numbers = column.floats()
        if numbers is None or numbers.ndim > 1:
            raise InputError(
                f"{column.subject} does not hold one number in each row, so it cannot be cut into "
                "bands. Name it without edges to slice by its values."
            )
        bands = np.searchsorted(np.array(self.edges, numbers.dtype), numbers, "right")
        bands[np.isnan(numbers)] = len(self.edges) + 1
        return Coded(bands, [*self._band_names(), ""])

    def condition(self, value: str) -> Condition:
        return Condition(self.column, value, is_band=bool(self.edges and value))

    def _band_names(self) -> list[str]:
        name, edges = self.column, [canonical(edge) for edge in self.edges]
        inner = [f"{low}<={name}<{high}" for low, high in pairwise(edges)]
        return [f"{name}<{edges[0]}", *inner, f"{name}>={edges[-1]}"]


By = tuple[Axis, ...]


def match_slices(column: str, present: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The positions of the wanted values among a column's, each of which must be there."""
    is_boolean = all(value.casefold() in TRUTH_VALUES for value in present if value)

    def meaning(value: str) -> object:
        return TRUTH_VALUES.get(value.casefold(), value) if is_boolean else value

    meanings = [meaning(value) for value in present]
    chosen = set(map(meaning, wanted))
    if absent := chosen - set(meanings):
        value = min(absent, key=str)
        raise InputError(
            f"where: no row has {named(value)} in column {named(column)}."
            f"{suggestion(value, present)} Its values are {listing(present)}."
        )
    return [position for position, value in enumerate(meanings) if value in chosen]
