"""Which columns hold the values, and what they must be."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, combine
from ...base.errors import InputError
from ...base.records import Record
from ...base.wording import counted, listing, named, printable
from ...core.dataset import Dataset
from ...core.inputs import Input, Inputs, Role, single_numbers
from ...core.rows import Rows
from ...io.roles import ColumnMatcher, Filled, Roles
from ...table.coding import Coded
from ...table.column import Column
from ...table.ids import Ids
from ...table.naming import TRUTH_VALUES
from ...table.table import Table
from ..means.tallies import CountOf
from ..means.values import Fetched, Numbers, Term, numbers_in, refuse_durations
from ..task import Keywords
from .items import (
    ROUNDING,
    Declared,
    Gaps,
    Items,
    Range,
    count_columns,
    counts_of,
    items_of,
    ratios_of,
    resolved,
)

D = TypeVar("D", bound=Dataset)

NEGATIVE = "negative. If it marks an item that failed, give the item the counts that it earned."
ROLES = (
    Role("values", "values", is_numeric=True, takes_several=True),
    Role("repeats", "repeats"),
)


def find_roles(matcher: ColumnMatcher, options: Keywords) -> Roles:
    """The columns of any ratios follow the values, and then each has a key that says what it is."""
    table, values = matcher.table, matcher.fill("values")
    if counts := count_columns(options, lambda name: table.resolve(name, "ratios=")):
        sources = {name: name for name in (values.names if values else ())} | counts
        values = Filled(list(sources.values()), list(sources))
    if values is None:
        raise InputError(
            f"{printable(table.origin.name)}: name the columns that hold each item's values, as "
            f'values=["correct"], or its ratios=. The columns are {listing(table.names, 30)}.'
        )
    roles = matcher.roles(values=values, repeats=matcher.fill("repeats"))
    if both := set(values.names) & {*roles.names("ids"), *roles.names("repeats")}:
        raise InputError(
            f"Column {named(min(both))} cannot both identify a row and be its value. "
            "Remove it from values=."
        )
    return roles


def parse(inputs: Inputs, options: Keywords) -> Rows:
    given = _by_name(inputs, options)
    declared, columns, seen, blank = Declared.of(options, given), {}, {}, {}
    for name, column in given.items():
        values, blank[name] = _numbers(column, declared.fills.get(name))
        columns[name], seen[name] = values, (float(values.min()), float(values.max()))
        if name in declared.counts and seen[name][0] < 0:
            raise column.error(int(values.argmin()), f"a count in {column.title} is {NEGATIVE}")
        if problem := declared.outside(name, *seen[name]):
            is_low = declared.outside(name, seen[name][0], seen[name][0])
            raise column.error(int(values.argmin() if is_low else values.argmax()), problem)
    gaps = Gaps(blank=blank)
    if inputs.columns("repeats"):
        inputs, columns, tries = by_item(inputs, columns, declared.fills)
        gaps = Gaps(int((tries.max() - tries).sum()), int(tries.max()), blank)
    further = Fetched(partial(numbers_in, inputs.table))
    items = Items(columns, further, seen=with_fills(seen, declared), declared=declared, gaps=gaps)
    return with_ratios_checked(Rows.of(inputs, items, inputs.table.origin))


def _by_name(inputs: Inputs, options: Keywords) -> dict[str, Column]:
    """Among arrays, the columns that a ratio names are no values of their own."""
    given = inputs.by_role["values"]
    if ratios_of(options) and inputs.is_of_a_table:
        return dict(zip(map(str, given.keys or ()), given.columns, strict=True))
    columns = {column.name: column for column in given.columns}
    counts = count_columns(options, lambda name: resolved(name, list(columns), "ratios="))
    sources = {name: name for name in columns if name not in counts.values()} | counts
    return {name: columns[source] for name, source in sources.items()}


def with_ratios_checked(data: D) -> D:
    """Once no item's own ratio is outside its range."""
    items = items_of(data)
    for name in items.declared.ranges.keys() & items.declared.ratios:
        (low, high), (top, bottom) = items.range(name), map(Term.column, counts_of(name))
        if count := data.tally(CountOf(top.combined(bottom, _is_outside, low, high))):
            raise InputError(
                f"{printable(data.table.origin.name)}: in {counted(count, 'item')}, {named(name)} "
                f"is outside its range, {low:g} to {high:g}. Mend the counts, or ranges=."
            )
    return data


def _is_outside(top: Numbers, bottom: Numbers, low: float, high: float) -> Numbers:
    slack = ROUNDING * (high - low)
    return (top < (low - slack) * bottom) | (top > (high + slack) * bottom)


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


class _Repeats(Record):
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
