"""A table in an engine. Each question is answered from a group-by, which is made once."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from operator import ne
from typing import Any, Self, TypeVar

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.results import SliceKey
from ..base.wording import named
from ..core.dataset import Dataset, Output, Tallies, TallySpec, kept
from ..core.pair import Overlap, Pair, Strata
from ..core.rows import Amounts, Rows
from ..core.slicing import Axis, By, Range, match_slices
from ..io.roles import Roles
from .counting import MAX_ENTRIES, GroupBy, Groups, checked, count, too_many_groups
from .engine import Frame
from .filters import is_among, is_within
from .ids import IdJoin
from .table import EngineTable

T = TypeVar("T")


class Scope(Record):
    """Some rows of a table, with every count of them that has been made."""

    frame: Frame
    is_filtered: bool = False
    counts: dict[Hashable, Any] = {}


class EngineDataset(Dataset):
    """A task subclasses this, to say which group-by answers each of its tallies."""

    table: EngineTable
    roles: Roles
    """Those of the table, which has today's labels, weights and groups."""
    survey: Groups
    """The count that validated the whole table."""
    scope: Scope

    @abstractmethod
    def tally_in(self, spec: TallySpec[T], by: By, key: SliceKey) -> T: ...

    @abstractmethod
    def aligned(self, match: "EngineMatch") -> Pair: ...

    @property
    def size(self) -> int:
        return self.rows_by(()).size

    @property
    def is_slice(self) -> bool:
        return self.scope.is_filtered

    @property
    def has_groups(self) -> bool:
        return self.roles.name("groups") is not None

    def contents(self) -> Iterable[Array]:
        """Sums are left out: their last digit depends on the order of the rows."""
        totals = self.survey.totals
        ends = [totals[name] for name in totals if name.startswith(("least_", "most_"))]
        return map(np.sort, [self.survey.mass.counts, *ends])

    def tally(self, spec: TallySpec[T]) -> T:
        return self.tally_in(spec, (), ())

    def split(self, by: By) -> Mapping[SliceKey, Tallies]:
        if not by:
            return {(): self}
        parts = self.rows_by(by).split(by)
        return {key: _Part(self, by, key, rows.size) for key, rows in parts.items()}

    def group_counts(self, by: By) -> Mapping[SliceKey, int]:
        return self.rows_by(by, keep_groups=True).group_counts(by) if self.has_groups else {}

    def where(self, column: str, values: tuple[str, ...] | Range) -> Self:
        key, narrowed = ("where", column, values), partial(self._narrowed, column, values)
        return self.cached(key, lambda: replace(self, scope=kept(self.scope.counts, key, narrowed)))

    def filtered(self, condition: nw.Expr) -> Self:
        with self.table.engine.answering():
            return replace(self, scope=Scope(self.scope.frame.filter(condition), is_filtered=True))

    def _narrowed(self, column: str, values: tuple[str, ...] | Range) -> Scope:
        if isinstance(values, Range):
            return self.filtered(is_within(self.table, column, values)).scope
        rows = self.rows_by((Axis(column),))
        cells = rows.table.column(column)
        chosen = match_slices(column, cells.names(), values)
        view = self.filtered(is_among(self.table, column, cells.array[chosen]))
        # A value of an unusual type may not survive its way out of the engine and back.
        if view.size != rows.mass.counts[chosen].sum():
            raise self.table.error(
                f"the engine cannot pick rows by the values of column {named(column)}. Filter the "
                "frame yourself, or cast the column to text."
            )
        return view.scope

    # Counts

    def rows_by(self, by: By, keep_groups: bool = False) -> Rows:
        """Any count that keeps these slices apart, as entries that each stand for many rows."""
        keep_groups = keep_groups and self.has_groups
        build = partial(self.any_count, by, keep_groups)
        return kept(self.scope.counts, ("rows", by, keep_groups), build)

    def remembering(self, rows: Rows) -> Self:
        """The survey's entries answer the first questions about the table."""
        self.scope.counts["rows", (), False] = rows
        return self

    def any_count(self, by: By, keep_groups: bool) -> Rows:
        return self.count(GroupBy(), by, keep_groups).rows(self.output)

    def count(
        self, query: GroupBy, by: By, keep_groups: bool = False, amounts: Amounts = ()
    ) -> Groups:
        if counted := self.count_up_to(MAX_ENTRIES, query, by, keep_groups, amounts):
            return counted
        raise too_many_groups(self.table, "These slices or groups", "Use coarser ones.")

    def count_up_to(
        self, limit: int, query: GroupBy, by: By, keep_groups: bool = False, amounts: Amounts = ()
    ) -> Groups | None:
        """A task's group-by, with the slices, weights and groups, and any cost columns checked."""
        table, weight = self.table, self.roles.name("sample_weight")
        query |= GroupBy({f"by{at}": self._slice_of(axis) for at, axis in enumerate(by)})
        if keep_groups and (group := self.roles.name("groups")):
            query |= GroupBy({"group": table.raw(group)})
        costs = [table.resolve(name, "a cost") for name, _ in amounts]
        for at, name in enumerate(costs):
            weighted = table.numbers(name) * (table.numbers(weight) if weight else 1.0)
            query |= checked(table, [name]) | GroupBy(sums={f"amount{at}": weighted})
        counted = count(table, self.scope.frame, query, weight, min(limit, MAX_ENTRIES))
        if counted is None:
            return None
        sums = {}
        for at, (name, may_be_negative) in enumerate(amounts):
            counted.ends_of(costs[at], "cost", may_be_negative)
            sums[name] = counted.totals[f"amount{at}"]
        slices = [table.read(counted.result, axis.column, f"by{at}") for at, axis in enumerate(by)]
        return replace(counted, mass=replace(counted.mass, amounts=sums), slices=slices)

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

    # Comparisons

    def id_pairs(self, old: Dataset) -> IdJoin | None:
        if not isinstance(old, EngineDataset):
            return None
        return self._joined(self.table.frame, old, old.table.frame)

    def paired_with(self, old: Dataset) -> Pair:
        if not isinstance(old, EngineDataset):
            return super().paired_with(old)
        whole = self._joined(self.table.frame, old, old.scope.frame)
        shared = replace(whole, frames=[self.scope.frame, whole.frames[1]])
        return self.aligned(EngineMatch(old, self, whole, Scope(shared.inner, self.is_slice)))

    def agrees_with(self, other: Self, keywords: Sequence[str]) -> bool:
        def texts(table: EngineTable, roles: Roles) -> list[nw.Expr]:
            names = (name for keyword in keywords for name in roles.names(keyword))
            plain = (name for name in names if not table.type_of(name).is_nested())
            return [table.raw(name).cast(nw.String).fill_null("") for name in plain]

        join = self._joined(self.scope.frame, other, other.scope.frame)
        mine, theirs = map(texts, join.tables, (self.roles, other.roles))
        if not mine or len(mine) != len(theirs):
            return False
        differs = nw.any_horizontal(*map(ne, mine, theirs), ignore_nulls=True)
        with join.engine.answering():
            return not join.engine.example(join.inner.filter(differs))

    def _joined(self, mine: Frame, other: "EngineDataset", theirs: Frame) -> IdJoin:
        """Some of this table's rows with some of another's, which may be the same table."""
        with self.table.engine.answering():
            table, theirs = other.table.realiased(theirs)
        ids = self.roles.names("ids"), other.roles.names("ids")
        return IdJoin((self.table, table), (mine, theirs), ids)


class _Part(Tallies):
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
        return self.data.tally_in(spec, self.by, self.key)


class EngineMatch(Record):
    """The rows that a baseline and a candidate both have."""

    old: EngineDataset
    new: EngineDataset
    join: IdJoin
    """Of the candidate's whole table, since the rows that a view hides are not gone."""
    shared: Scope
    """Those that the candidate's view holds."""

    @property
    def old_table(self) -> EngineTable:
        """With the aliases that its columns have in those rows."""
        return self.join.tables[1]

    def overlap(
        self,
        shared: int,
        relabelled: int = 0,
        doubts: Sequence[InputError] = (),
        strata: Sequence[Strata] = (),
    ) -> Overlap:
        added, had = self.new.size - shared, self.old.size
        removed = (shared < had and self.join.missing_from(0)) or (0, "")
        return Overlap(shared, added, *removed, had, relabelled, doubts, strata)

    def refuse_if_empty(self, shared: int) -> None:
        if not shared:
            self.overlap(shared).refuse_if_empty()
