"""Two tables of one engine joined by id: predictions with labels, or with a baseline."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Self

import narwhals as nw

from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import printable
from ..core.dataset import Dataset
from ..core.pair import Overlap, Strata
from ..table.naming import canonical
from ..table.row_order import IdPairs, Names, Span
from .counting import fits_int64, id_key
from .dataset import EngineDataset
from .engine import Engine, Frame
from .table import EngineTable, flag

_WAS = "was_"  # The two may be views of one table, so the baseline's columns need other aliases.


class IdJoin(IdPairs):
    tables: Sequence[EngineTable]
    left: Frame
    right: Frame
    keys: list[str]

    @classmethod
    def of(
        cls, tables: Sequence[EngineTable], frames: Sequence[Frame], ids: Sequence[Sequence[str]]
    ) -> "IdJoin":
        names = " and ".join(printable(table.origin.name) for table in tables)
        if frames[0].implementation != frames[1].implementation:
            raise InputError(
                f"{names} are in different engines, so they cannot be joined. Use one."
            )
        if not ids[0] or len(ids[0]) != len(ids[1]):
            raise InputError(
                f"{names} must be joined by id, since rows in an engine have no order. "
                "Give both the same id columns, with ids=."
            )
        keys: list[dict[str, nw.Expr]] = [{}, {}]
        for at, pair in enumerate(zip(*ids, strict=True)):
            kinds = [table.type_of(name) for table, name in zip(tables, pair, strict=True)]
            is_text = not all(map(fits_int64, kinds))
            for side, table, name in zip(keys, tables, pair, strict=True):
                key = id_key(table, name, is_text)
                side[f"id{at}"] = key if is_text else key.cast(nw.Int64)
        left, right = (frame.with_columns(**side) for frame, side in zip(frames, keys, strict=True))
        return cls(tables, left, right, list(keys[0]))

    @property
    def engine(self) -> Engine:
        return self.tables[0].engine

    @property
    def inner(self) -> Frame:
        with self.engine.answering():  # Relations of two DuckDB connections fail here.
            return self.left.join(self.right, on=self.keys).drop(*self.keys)

    def missing_from(self, side: int) -> tuple[int, str] | None:
        """How many of the other side's ids this side (0 is the left) lacks, and one of them."""
        this, other = (self.left, self.right) if side == 0 else (self.right, self.left)
        lacking = other.select(self.keys).join(this.select(self.keys), on=self.keys, how="anti")
        example = self.engine.first(lacking)
        if not len(example.column(self.keys[0])):
            return None
        name = " / ".join(canonical(example.column(key).array[0]) for key in self.keys)
        return self.engine.integers(lacking, nw.len())[0], name

    def agreement(self, names: Names) -> tuple[int, int]:
        mine, theirs = self._as_text(names)
        pairs = self.inner.select(same=flag(mine == theirs))
        paired, stayed = self.engine.integers(pairs, nw.len(), nw.col("same").sum())
        return paired, stayed

    def spans(self, names: Names) -> Sequence[Span]:
        return [self._span(frame, "key") for frame in self._keys(names)]

    def in_both(self, names: Names) -> int:
        mine, theirs = self._keys(names)
        return self.engine.integers(mine.join(theirs, on="key"), nw.len())[0]

    def id_spans(self, side: int) -> Iterable[Span]:
        return (self._span((self.left, self.right)[side], key) for key in self.keys)

    def _as_text(self, names: Names) -> list[nw.Expr]:
        return [id_key(table, name, True) for table, name in zip(self.tables, names, strict=True)]

    def _keys(self, names: Names) -> tuple[Frame, Frame]:
        mine, theirs = self._as_text(names)
        return self.left.select(key=mine), self.right.select(key=theirs)

    def _span(self, frame: Frame, name: str) -> Span:
        values, text = frame.group_by(name).agg(rows=nw.len()), nw.col(name).cast(nw.String)
        digits = nw.when(text.str.contains(r"^[0-9]{1,15}$")).then(text).otherwise(nw.lit("-1"))
        numbers = values.select("rows", number=digits.cast(nw.Int64))
        totals = nw.col("rows").sum(), nw.len(), nw.col("number").min(), nw.col("number").max()
        return Span(*self.engine.integers(numbers, *totals))


def whole_tables_joined(old: EngineDataset, new: EngineDataset) -> IdJoin:
    with new.table.engine.answering():
        table, frame = old.table.prefixed(_WAS, old.table.frame)
        return IdJoin.of([new.table, table], [new.table.frame, frame], _ids(new, old))


def agree(one: Dataset, other: Dataset, roles: Sequence[str]) -> bool:
    """Whether the columns of some roles are the same in every row that both tables have."""
    assert isinstance(one, EngineDataset)
    assert isinstance(other, EngineDataset)
    mine, theirs = (_plain_columns(side, roles) for side in (one, other))
    if not mine or len(mine) != len(theirs):
        return False
    with one.table.engine.answering():
        table, frame = other.table.prefixed(_WAS, other.scope.frame)
        shared = IdJoin.of([one.table, table], [one.scope.frame, frame], _ids(one, other)).inner
        pairs = zip(mine, theirs, strict=True)
        differences = (_text(one.table, own) != _text(table, its) for own, its in pairs)
        return table.engine.is_empty(shared.filter(reduce(or_, differences)))


def _plain_columns(data: EngineDataset, roles: Sequence[str]) -> list[str]:
    names = (name for role in roles for name in data.scope.roles.names(role))
    return [name for name in names if not data.table.type_of(name).is_nested()]


def _text(table: EngineTable, name: str) -> nw.Expr:
    return table.raw(name).cast(nw.String).fill_null("")


def _ids(*sides: EngineDataset) -> list[Sequence[str]]:
    return [side.scope.roles.names("ids") for side in sides]


class BaselineJoin(Record):
    """The rows that both have, with the baseline's columns under aliases of their own."""

    old_table: EngineTable
    shared: Frame
    """Those that the candidate's view holds."""
    all_shared: Frame
    """With those that the view hides, which are not gone."""
    removed: tuple[int, str]
    """How many of the baseline's ids are gone, and one of them."""

    @classmethod
    def of(cls, old: EngineDataset, new: EngineDataset) -> Self:
        with new.table.engine.answering():
            table, frame = old.table.prefixed(_WAS, old.scope.frame)
            tables, ids = [new.table, table], _ids(new, old)
            whole = IdJoin.of(tables, [new.table.frame, frame], ids)
            shared = IdJoin.of(tables, [new.scope.frame, frame], ids).inner
            return cls(table, shared, whole.inner, whole.missing_from(0) or (0, ""))

    def overlap(
        self,
        old: Dataset,
        new: Dataset,
        shared: int,
        relabelled: int,
        doubts: Sequence[InputError] = (),
        strata: Sequence[Strata] = (),
    ) -> Overlap:
        added = new.size - shared
        overlap = Overlap(shared, added, *self.removed, old.size, relabelled, doubts, strata)
        overlap.refuse_if_empty()
        return overlap
