"""Two tables of one engine, joined by id."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

import narwhals as nw

from ..base.errors import InputError
from ..base.records import record
from ..base.wording import printable
from ..table.naming import canonical
from ..table.row_order import has_moved, is_counter, likely_keys, under_other_ids
from .checks import fits_int64, id_key
from .table import EngineTable, Frame, flag


def whole_numbers(table: EngineTable, frame: Frame, *totals: nw.Expr) -> list[int]:
    """Some aggregates of a frame, with 0 for one that has no value."""
    result = table.engine.first(frame.select(**{f"n{at}": one for at, one in enumerate(totals)}))
    return [int(float(canonical(result.column(name).array[0]) or 0)) for name in result.names]


class Span(NamedTuple):
    """What a column holds, as far as that tells whether it is a key."""

    rows: int
    distinct: int
    counts: bool

    @classmethod
    def of(cls, table: EngineTable, frame: Frame, name: str) -> "Span":
        values = frame.group_by(name).agg(rows=nw.len()).filter(~nw.col(name).is_null())
        text = nw.col(name).cast(nw.String)
        digits = nw.when(text.str.contains(r"^[0-9]{1,15}$")).then(text).otherwise(nw.lit("-1"))
        numbers = values.select("rows", number=digits.cast(nw.Int64))
        totals = nw.col("rows").sum(), nw.len(), nw.col("number").min(), nw.col("number").max()
        rows, distinct, lowest, highest = whole_numbers(table, numbers, *totals)
        return cls(rows, distinct, is_counter(lowest, highest, distinct))


@record
class IdJoin:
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

    def check_keys(self, ignoring: Collection[str]) -> bool:
        """Refuse a key whose values sit under other ids, and say whether one confirms the ids."""
        tables, is_confirmed = (self.tables[0], self.tables[1]), False
        for names in likely_keys(*tables, ignoring).items():
            mine, theirs = (id_key(t, name, True) for t, name in zip(tables, names, strict=True))
            agreeing = self.inner.select(same=flag(mine == theirs))
            paired, stayed = whole_numbers(self.table, agreeing, nw.len(), nw.col("same").sum())
            frames = self.left.select(key=mine), self.right.select(key=theirs)
            spans = [Span.of(self.table, frame, "key") for frame in frames]
            if any(one.distinct < one.rows for one in spans) or all(one.counts for one in spans):
                continue
            if stayed < paired:
                (shared,) = whole_numbers(self.table, frames[0].join(frames[1], on="key"), nw.len())
                if has_moved(shared - stayed, min(one.rows for one in spans) - shared):
                    raise under_other_ids(*tables, names[0], shared - stayed)
            is_confirmed |= 2 * stayed > paired
        return is_confirmed

    def counted_items(self) -> Iterator[int | None]:
        """For each side: how many items its most varied id column has, if it only counts them."""
        for frame in (self.left, self.right):
            spans = (Span.of(self.table, frame, key) for key in self.keys)
            widest = max(spans, key=lambda span: span.distinct)
            yield widest.distinct if widest.counts else None

    def _join(self, left: Frame, right: Frame, how: Literal["inner", "anti"]) -> Frame:
        try:
            return left.join(right, on=list(self.keys), how=how)
        except Exception as error:  # Such as relations of two DuckDB connections.
            raise self.table.engine.failure(error) from None
