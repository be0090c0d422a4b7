"""Two tables of one engine, joined by id."""

from collections.abc import Iterable, Sequence
from typing import Literal

import narwhals as nw

from ..base.errors import InputError
from ..base.records import record
from ..base.wording import printable
from ..table.naming import canonical
from ..table.row_order import IdPairs, Names, Span
from .checks import fits_int64, id_key
from .table import EngineTable, Frame, flag


def whole_numbers(table: EngineTable, frame: Frame, *totals: nw.Expr) -> list[int]:
    """Some aggregates of a frame, with 0 for one that has no value."""
    result = table.engine.first(frame.select(**{f"n{at}": one for at, one in enumerate(totals)}))
    return [int(float(canonical(result.column(name).array[0]) or 0)) for name in result.names]


@record
class IdJoin(IdPairs):
    left: Frame
    right: Frame
    keys: Sequence[str]
    tables: Sequence[EngineTable]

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
        return cls(left, right, list(keys[0]), tables)

    @property
    def table(self) -> EngineTable:
        return self.tables[0]

    @property
    def inner(self) -> Frame:
        return self._join(self.left, self.right, "inner").drop(*self.keys)

    def missing_from(self, side: int) -> tuple[int, str] | None:
        """How many of the other side's ids this side (0 is the left) lacks, and one of them."""
        this, other = (self.left, self.right) if side == 0 else (self.right, self.left)
        lacking = self._join(other.select(*self.keys), this.select(*self.keys), "anti")
        example = self.table.engine.first(lacking)
        if not len(example.column(self.keys[0])):
            return None
        total = self.table.engine.first(lacking.select(nw.len().alias("count")))
        name = " / ".join(canonical(example.column(key).array[0]) for key in self.keys)
        return int(total.column("count").array[0]), name

    def agreement(self, names: Names) -> tuple[int, int]:
        mine, theirs = self._as_text(names)
        pairs = self.inner.select(same=flag(mine == theirs))
        paired, stayed = whole_numbers(self.table, pairs, nw.len(), nw.col("same").sum())
        return paired, stayed

    def spans(self, names: Names) -> Sequence[Span]:
        return [self._span(frame, "key") for frame in self._keys(names)]

    def in_both(self, names: Names) -> int:
        mine, theirs = self._keys(names)
        return whole_numbers(self.table, mine.join(theirs, on="key"), nw.len())[0]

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
        return Span(*whole_numbers(self.table, numbers, *totals))

    def _join(self, left: Frame, right: Frame, how: Literal["inner", "anti"]) -> Frame:
        try:
            return left.join(right, on=list(self.keys), how=how)
        except Exception as error:  # Such as relations of two DuckDB connections.
            raise self.table.engine.failure(error) from None
