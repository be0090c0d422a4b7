"""The one query, which sums the mass of the rows in each group; and the input rules on it."""

from collections.abc import Iterable, Mapping, Sequence

import narwhals as nw
import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import named
from ..core.dataset import Output
from ..core.inputs import check_weight_scale, group_codes, refuse_no_rows
from ..core.mass import Mass
from ..core.rows import Rows
from ..table.column import Column
from ..table.table import ColumnTable, Table
from .engine import Expressions, Frame
from .table import EngineTable, flag

MAX_ENTRIES = 6_000_000
"""The most groups that a query may send back."""
MAX_CELLS = 2_000_000
"""The most combinations of labels and predictions."""


class GroupBy(Record):
    keys: Expressions = {}
    lowest: Expressions = {}
    highest: Expressions = {}
    sums: Expressions = {}
    steps: Sequence[Expressions] = ()
    """Columns that are made first, in turn. Each is in the query once, however many use it."""

    def __or__(self, other: "GroupBy") -> "GroupBy":
        names = "keys", "lowest", "highest", "sums"
        columns = {name: getattr(self, name) | getattr(other, name) for name in names}
        return GroupBy(**columns, steps=[*self.steps, *other.steps])


class Groups(Record):
    """The result of a group-by: an entry for each group."""

    table: EngineTable
    result: Table
    totals: Mapping[str, Array]
    """The query's `lowest`, `highest` and `sums`."""
    mass: Mass
    slices: Sequence[Column] = ()

    def floats(self, key: str) -> Array:
        return _floats(self.result, key)

    def column(self, name: str) -> Column:
        """One of the table's columns that was a key."""
        return self.table.read(self.result, name)

    def rows(self, output: Output) -> Rows:
        origin = self.table.origin
        return Rows(ColumnTable(self.slices, origin), output, origin, self.mass)

    def ends_of(self, name: str, noun: str, may_be_negative: bool = True) -> tuple[Array, Array]:
        """Each entry's lowest and highest in a `checked` column, if every row has a valid one."""
        alias, where = self.table.alias(name), f"a {noun} in column {named(name)} is"
        if not self.totals[f"finite_{alias}"].all():
            raise self.table.error(
                f"{where} blank, NaN or infinite. No row is dropped silently: "
                f"give every row a finite {noun}."
            )
        lows, highs = self.totals[f"least_{alias}"], self.totals[f"most_{alias}"]
        if not may_be_negative and (lows < 0).any():
            raise self.table.error(f"{where} negative. It must be 0 or more.")
        return lows, highs

    def range_of(self, name: str, noun: str, may_be_negative: bool = True) -> tuple[float, float]:
        lows, highs = self.ends_of(name, noun, may_be_negative)
        return float(lows.min()), float(highs.max())


def checked(table: EngineTable, names: Iterable[str]) -> GroupBy:
    """What `Groups.ends_of` needs to know of some columns of numbers."""
    query = GroupBy()
    for name in names:
        alias, values = table.alias(name), table.numbers(name)
        lowest = {f"least_{alias}": values, f"finite_{alias}": flag(values.is_finite())}
        query |= GroupBy(lowest=lowest, highest={f"most_{alias}": values})
    return query


def count(
    table: EngineTable, frame: Frame, query: GroupBy, weight: str | None, limit: int
) -> Groups | None:
    """None if there are more groups than the limit. A key called "group" becomes the groups."""
    if weight:
        weights = table.numbers(weight)
        query |= GroupBy({}, {}, {"heaviest": weights}, {"weight": weights, "square": weights**2})
    if not query.keys:
        query |= GroupBy({"all": nw.col("all")}, steps=[{"all": nw.lit(0)}])
    keys, columns = query.keys, {**query.lowest, **query.highest, **query.sums}
    aggregates = [
        nw.len().alias("count"),
        *(nw.col(name).min() for name in query.lowest),
        *(nw.col(name).max() for name in query.highest),
        *(nw.col(name).sum() for name in query.sums),
    ]
    with table.engine.answering():
        for step in filter(None, query.steps):
            frame = frame.with_columns(**step)
        # Expressions are computed first: not every engine takes them inside an aggregation.
        grouped = frame.select(**keys, **columns).group_by(*keys).agg(*aggregates)
    result = table.engine.collect(grouped, limit + 1)
    if len(rows := _floats(result, "count")) > limit:
        return None
    totals = {name: _floats(result, name) for name in columns}
    groups = group_codes(result.column("group")) if "group" in keys else None
    total, square, heaviest = map(totals.get, ("weight", "square", "heaviest"))
    return Groups(table, result, totals, Mass(len(rows), rows, total, square, heaviest, groups))


def first_count(table: EngineTable, query: GroupBy, weight: str | None) -> Groups:
    """A count of the whole table, which also shows that it has rows, and valid weights."""
    query |= checked(table, [weight] if weight else [])
    counted = count(table, table.frame, query, weight, MAX_CELLS)
    if counted is None:
        remedy = "Check that neither is an id or a score."
        raise too_many_groups(table, "The labels and predictions", remedy)
    refuse_no_rows(counted.mass.size, table)
    if weight:
        check_weight_scale(counted.range_of(weight, "weight", False)[1], table.sample(weight))
    return counted


def _floats(result: Table, name: str) -> Array:
    return np.asarray(result.column(name).floats(), float)


def too_many_groups(table: EngineTable, what: str, remedy: str) -> InputError:
    return table.error(
        f"{what} would bring too many distinct rows back from the engine, and rows are never "
        f"collected. {remedy}"
    )
