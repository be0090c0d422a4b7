"""Ids in an engine: that each row has its own, and two tables joined by them."""

from collections.abc import Iterable, Sequence

import narwhals as nw
from msgspec.structs import replace

from ..base.errors import InputError
from ..base.wording import printable
from ..table.ids import Ids, repeated_id
from ..table.naming import INVISIBLE, canonical
from ..table.row_order import IdPairs, Names, Span
from .engine import Engine, Frame
from .table import TEXT, EngineTable, flag

_MAY_BE_UNTIDY = r"^[^!-~]|[^!-~]$|^\+|\.0*$| 00:00:00$"
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + INVISIBLE
_MANY_IDS = 1_000_000
_BITS = 48  # A sum of 48 such bits is exact in a float.


def id_key(table: EngineTable, name: str, as_text: bool = False) -> nw.Expr:
    """Ids as labels compare: without outer spaces, 1.0 and +1 as 1, and midnight as its day."""
    ids, kind = table.raw(name), table.type_of(name)
    if kind.is_integer() and not as_text:
        return ids
    if kind.is_integer() or table.fields[name].is_tidy:
        return ids.cast(nw.String)
    if kind.is_float():
        ids = nw.when(ids.is_finite()).then(ids)
        whole = nw.when(ids.abs() < 2.0**62).then(ids).cast(nw.Int64)
        return nw.when(whole == ids).then(whole.cast(nw.String)).otherwise(ids.cast(nw.String))
    if isinstance(kind, nw.Datetime):  # DuckDB and Spark spell every instant in one zone anyway.
        if kind.time_zone and table.frame.implementation.value in ("polars", "dask"):
            ids = ids.dt.convert_time_zone("UTC")
        text = ids.cast(nw.String).str.replace_all(r"\+00(?::00)?$", "")
        short = text.str.replace_all(r"\.?0+$", "")
        text = nw.when(text.str.contains(r"\.\d+$")).then(short).otherwise(text)
        return text.str.replace_all(" 00:00:00$", "")
    text = ids.cast(nw.String).str.strip_chars(_PADDING).str.replace_all(" 00:00:00$", "")
    is_whole = text.str.contains(r"^[+-]?(?:0|[1-9][0-9]*)(?:\.0*)?$")
    return nw.when(is_whole).then(text.str.replace_all(r"^\+|\.0*$", "")).otherwise(text)


def check_ids(table: EngineTable, names: Sequence[str], rows: int = 0) -> None:
    """`rows`, if known, lets row numbers be cleared by a cheaper query."""
    if len(names) == 1 and _are_distinct_row_numbers(table, names[0], rows):
        return
    for name in names:
        if table.type_of(name).is_float():  # If any may have been rounded, the largest may.
            largest = table.frame.select(table.raw(name).abs().max())
            Ids.of([table.read(table.engine.collect(largest, 1), name)])
        elif table.type_of(name) in TEXT:  # One search may spare each join the tidying.
            cells = table.frame.select(text=table.raw(name).cast(nw.String))
            if not table.engine.example(cells.filter(nw.col("text").str.contains(_MAY_BE_UNTIDY))):
                table.fields[name] = replace(table.fields[name], is_tidy=True)
    keys = {table.alias(name): id_key(table, name) for name in names}
    texts = [table.alias(name) for name in names if not table.type_of(name).is_integer()]
    blanks = [*(nw.col(key).is_null() for key in keys), *(nw.col(key) == "" for key in texts)]
    counts = table.frame.select(**keys).group_by(*keys).agg(rows=nw.len())
    faulty = counts.filter(nw.any_horizontal(nw.col("rows") > 1, *blanks, ignore_nulls=True))
    if found := table.engine.example(faulty):  # `Ids` refuses a blank, so any other is a repeat.
        repeated = Ids.of([table.read(found, name) for name in names])
        raise repeated_id(printable(table.origin.name), repeated.name(0))


def _are_distinct_row_numbers(table: EngineTable, name: str, rows: int) -> bool:
    """Prove it with one group for 48 ids in a row, not one for each.

    Each id adds its own bit to its group's sum. A repeat carries, which leaves fewer bits than ids.
    """
    if rows < _MANY_IDS or not _fits_int64(table, name):
        return False
    sample = table.sample(name).floats()
    if sample is None or not 0 <= sample.min() <= sample.max() < 8 * rows:
        return False
    ids = table.raw(name).cast(nw.Int64)
    place = ids % _BITS
    blocks = (
        table.frame.select(block=ids - place, place=place, bit=2.0**place)
        .group_by("block")
        .agg(nw.len().alias("count"), nw.col("bit").sum(), nw.col("place").min())
    )
    total, count = nw.col("bit"), nw.col("count")
    bits = total - nw.sum_horizontal(*((total / 2**shift).floor() for shift in range(1, _BITS + 6)))
    doubts = nw.col("block").is_null(), nw.col("place") < 0, count > _BITS, bits != count
    return not table.engine.example(blocks.filter(nw.any_horizontal(*doubts, ignore_nulls=True)))


def _fits_int64(table: EngineTable, name: str) -> bool:
    kind = table.type_of(name)
    return kind.is_integer() and kind not in (nw.UInt64, nw.Int128, nw.UInt128)


class IdJoin(IdPairs):
    """Predictions with their labels, or with a baseline. Each frame is some rows of its table."""

    tables: Sequence[EngineTable]
    frames: Sequence[Frame]
    ids: Sequence[Sequence[str]]

    def __post_init__(self) -> None:
        both = " and ".join(printable(table.origin.name) for table in self.tables)
        if self.frames[0].implementation != self.frames[1].implementation:
            raise InputError(f"{both} are in different engines, so they cannot be joined. Use one.")
        if not self.ids[0] or len(self.ids[0]) != len(self.ids[1]):
            raise InputError(
                f"{both} must be joined by id, since rows in an engine have no order. "
                "Give both the same id columns, with ids=."
            )

    @property
    def engine(self) -> Engine:
        return self.tables[0].engine

    @property
    def inner(self) -> Frame:
        with self.engine.answering():  # Relations of two DuckDB connections fail here.
            left, right = (self._keyed(side) for side in (0, 1))
            return left.join(right, on=self._keys).drop(self._keys)

    def missing_from(self, side: int) -> tuple[int, str] | None:
        """How many of the other side's ids this side lacks, and one of them."""
        with self.engine.answering():
            this, other = (self._keyed(at).select(self._keys) for at in (side, 1 - side))
            lacking = other.join(this, on=self._keys, how="anti")
        if not (example := self.engine.example(lacking)):
            return None
        name = " / ".join(canonical(example.column(key).array[0]) for key in self._keys)
        return self.engine.integers(lacking, nw.len())[0], name

    def agreement(self, names: Names) -> tuple[int, int]:
        mine, theirs = self._as_text(names)
        pairs = self.inner.select(same=flag(mine == theirs))
        paired, stayed = self.engine.integers(pairs, nw.len(), nw.col("same").sum())
        return paired, stayed

    def spans(self, names: Names) -> Sequence[Span]:
        return [self._span(frame, "key") for frame in self._alone(names)]

    def in_both(self, names: Names) -> int:
        mine, theirs = self._alone(names)
        return self.engine.integers(mine.join(theirs, on="key"), nw.len())[0]

    def id_spans(self, side: int) -> Iterable[Span]:
        return (self._span(self._keyed(side), key) for key in self._keys)

    @property
    def _keys(self) -> list[str]:
        return [f"id{at}" for at in range(len(self.ids[0]))]

    def _keyed(self, side: int) -> Frame:
        """With its ids in a form that compares with the other side's."""
        keys = {}
        for key, *names in zip(self._keys, *self.ids, strict=True):
            is_text = not all(map(_fits_int64, self.tables, names))
            ids = id_key(self.tables[side], names[side], is_text)
            keys[key] = ids if is_text else ids.cast(nw.Int64)
        return self.frames[side].with_columns(**keys)

    def _as_text(self, names: Names) -> list[nw.Expr]:
        return [id_key(table, name, True) for table, name in zip(self.tables, names, strict=True)]

    def _alone(self, names: Names) -> list[Frame]:
        sides = zip(self.frames, self._as_text(names), strict=True)
        return [frame.select(key=values) for frame, values in sides]

    def _span(self, frame: Frame, name: str) -> Span:
        values, text = frame.group_by(name).agg(rows=nw.len()), nw.col(name).cast(nw.String)
        digits = nw.when(text.str.contains(r"^[0-9]{1,15}$")).then(text).otherwise(nw.lit("-1"))
        numbers = values.select("rows", number=digits.cast(nw.Int64))
        totals = nw.col("rows").sum(), nw.len(), nw.col("number").min(), nw.col("number").max()
        return Span(*self.engine.integers(numbers, *totals))
