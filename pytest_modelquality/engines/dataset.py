"""A table in an engine. Each question is answered from a group-by, which is made once."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, Self, TypeVar

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ..base.errors import InputError
from ..base.records import Record
from ..base.results import SliceKey
from ..base.wording import named, printable
from ..core.dataset import Dataset, Output, Tallies, TallySpec, kept
from ..core.rows import Amounts, Rows
from ..core.slicing import Axis, By, Range, match_slices
from ..io.roles import Roles
from ..table.table import ColumnTable
from .counting import MAX_ENTRIES, GroupBy, Groups, count
from .engine import Frame
from .ranges import is_within
from .table import EngineTable

T = TypeVar("T")


class Scope(Record):
    """Some rows of a table, with every count of them that has been made."""

    frame: Frame
    roles: Roles
    """Those of the table that has today's labels, weights and groups."""
    is_filtered: bool = False
    counts: dict[Hashable, Any] = {}


class EngineDataset(Dataset):
    """A task subclasses this, to say which group-by answers each of its tallies."""

    table: EngineTable
    scope: Scope

    @abstractmethod
    def rows_by(self, by: By) -> Rows:
        """Any count that keeps these slices apart, as entries that each stand for many rows."""

    @abstractmethod
    def tally_in(self, spec: TallySpec[T], by: By, key: SliceKey) -> T: ...

    @property
    def size(self) -> int:
        return self._counted_by(()).size

    @property
    def is_slice(self) -> bool:
        return self.scope.is_filtered

    def tally(self, spec: TallySpec[T]) -> T:
        with self.table.engine.answering():
            return self.tally_in(spec, (), ())

    def split(self, by: By) -> Mapping[SliceKey, Tallies]:
        if not by:
            return {(): self}
        parts = self._counted_by(by).split(by)
        return {key: _Part(self, by, key, rows.size) for key, rows in parts.items()}

    def where(self, column: str, values: tuple[str, ...] | Range) -> Self:
        key, narrowed = ("where", column, values), partial(self._narrowed, column, values)
        return self.cached(key, lambda: replace(self, scope=kept(self.scope.counts, key, narrowed)))

    def _counted_by(self, by: By) -> Rows:
        with self.table.engine.answering():
            return self.rows_by(by)

    def _narrowed(self, column: str, values: tuple[str, ...] | Range) -> Scope:
        if isinstance(values, Range):
            with self.table.engine.answering():
                frame = self.scope.frame.filter(is_within(self.table, column, values))
            return Scope(frame, self.scope.roles, is_filtered=True)
        rows = self._counted_by((Axis(column),))
        cells = rows.table.column(column)
        slices = cells.names()
        chosen = match_slices(column, slices, values)
        spellings = list({repr(value): value for value in cells.array[chosen]}.values())
        with self.table.engine.answering():
            frame = self.scope.frame.filter(self.table.is_among(column, spellings))
        scope = Scope(frame, self.scope.roles, is_filtered=True)
        # A value of an unusual type may not survive its way out of the engine and back.
        if replace(self, scope=scope).size != rows.mass.counts[chosen].sum():
            raise InputError(
                f"{printable(self.table.origin.name)}: the engine cannot pick rows by the values "
                f"of column {named(column)}. Filter the frame yourself, or cast the column to text."
            )
        return scope

    def count(
        self,
        frame: Frame,
        group_by: GroupBy,
        by: By,
        keep_groups: bool = False,
        amounts: Amounts = (),
        limit: int = MAX_ENTRIES,
    ) -> Groups | None:
        """A task's group-by, with the slices, weights and groups, and any cost columns checked."""
        table, weight = self.table, self.scope.roles.name("sample_weight")
        keys = {**group_by.keys, **{f"by{at}": self._slice_of(axis) for at, axis in enumerate(by)}}
        if keep_groups and (group := self.scope.roles.name("groups")):
            keys["group"] = table.raw(group)
        costs = [table.resolve(name, "a cost") for name, _ in amounts]
        sums = dict(group_by.sums)
        for at, name in enumerate(costs):
            sums[f"amount{at}"] = table.numbers(name) * (table.numbers(weight) if weight else 1.0)
        query = replace(group_by, keys=keys, sums=sums, checked=costs)
        groups = count(table, frame, query, weight, limit)
        if groups is None or not amounts:
            return groups
        totals = {}
        for at, (name, may_be_negative) in enumerate(amounts):
            groups.range_of(costs[at], "cost", may_be_negative)
            totals[name] = groups.floats(f"amount{at}")
        return replace(groups, mass=replace(groups.mass, amounts=totals))

    def rows_of(self, groups: Groups, by: By, output: Output) -> Rows:
        table = self.table
        slices = [table.renamed(groups.result, f"by{at}", a.column) for at, a in enumerate(by)]
        return Rows(ColumnTable(slices, table.origin), output, table.origin, groups.mass)

    def _slice_of(self, axis: Axis) -> nw.Expr:
        """For bands, one number from each, so that they are named as they are in memory."""
        if not axis.edges:
            return self.table.raw(axis.column)
        values = self.table.numbers(axis.column)
        edges = np.array(axis.edges, self.table.float_type([axis.column])).tolist()
        band: nw.Expr = nw.when(values < edges[0]).then(nw.lit(-math.inf))
        for edge, stated in zip(edges, axis.edges, strict=True):
            band = nw.when((values >= edge) & ~values.is_nan()).then(nw.lit(stated)).otherwise(band)
        return band


class _Part(Record):
    """One slice. The count behind it covers all the slices."""

    data: EngineDataset
    by: By
    key: SliceKey
    size: int
    is_slice = True

    @property
    def output(self) -> Output:
        return self.data.output

    def tally(self, spec: TallySpec[T]) -> T:
        with self.data.table.engine.answering():
            return self.data.tally_in(spec, self.by, self.key)
