"""A baseline and a candidate in one engine, joined by id."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Self

import narwhals as nw

from ..base.errors import InputError
from ..base.records import record
from ..core.dataset import Dataset
from ..core.pair import Overlap, Strata
from .dataset import EngineDataset
from .joins import IdJoin, whole_numbers
from .table import EngineTable, Frame

_WAS = "was_"  # The two may be views of one table, so the baseline's columns need other aliases.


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
        differences = (
            _text(one.table, own) != _text(table, its)
            for own, its in zip(mine, theirs, strict=True)
        )
        differing = shared.filter(reduce(or_, differences))
        return not whole_numbers(table, differing.head(1), nw.len())[0]


def _plain_columns(data: EngineDataset, roles: Sequence[str]) -> list[str]:
    names = (name for role in roles for name in data.scope.roles.names(role))
    return [name for name in names if not data.table.type_of(name).is_nested()]


def _text(table: EngineTable, name: str) -> nw.Expr:
    return table.raw(name).cast(nw.String).fill_null("")


def _ids(*sides: EngineDataset) -> list[Sequence[str]]:
    return [side.scope.roles.names("ids") for side in sides]


@record
class BaselineJoin:
    """The rows that both have, with the baseline's columns under aliases of their own."""

    old_table: EngineTable
    shared: Frame
    """Those that the candidate's view holds."""
    all_shared: Frame
    """With those that the view hides, which are not gone."""
    removed: int = 0
    a_removed_id: str = ""

    @classmethod
    def of(cls, old: EngineDataset, new: EngineDataset) -> Self:
        with new.table.engine.answering():
            table, frame = old.table.prefixed(_WAS, old.scope.frame)
            tables, ids = [new.table, table], _ids(new, old)
            whole = IdJoin.of(tables, [new.table.frame, frame], ids)
            shared = IdJoin.of(tables, [new.scope.frame, frame], ids).inner
            return cls(table, shared, whole.inner, *whole.missing_from(0) or ())

    def overlap(
        self,
        old: Dataset,
        new: Dataset,
        shared: int,
        relabelled: int,
        doubts: Sequence[InputError] = (),
        strata: Sequence[Strata] = (),
    ) -> Overlap:
        overlap = Overlap(
            shared,
            new.size - shared,
            self.removed,
            self.a_removed_id,
            old.size,
            relabelled,
            doubts,
            strata,
        )
        overlap.refuse_if_empty()
        return overlap
