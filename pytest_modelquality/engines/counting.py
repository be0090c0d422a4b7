"""The one query, which sums the mass of the rows in each group; and the input rules on it."""

from collections.abc import Mapping, Sequence

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import named, printable
from ..core.inputs import check_weight_scale, group_codes, refuse_no_rows
from ..core.mass import Mass
from ..io.stray_rows import holds_its_sum, sum_of_the_others
from ..table.ids import Ids, repeated_id
from ..table.naming import INVISIBLE
from ..table.table import Table
from .engine import Frame
from .table import EngineTable, flag

MAX_ENTRIES = 6_000_000
"""The most groups that a query may send back."""

Expressions = Mapping[str, nw.Expr]
_MANY_IDS = 1_000_000
_BITS = 48  # A sum of 48 such bits is exact in a float.


class GroupBy(Record):
    keys: Expressions
    lowest: Expressions = {}
    highest: Expressions = {}
    sums: Expressions = {}
    checked: Sequence[str] = ()
    """The columns of numbers that `Groups.range_of` may be asked about."""


class Groups(Record):
    table: EngineTable
    result: Table
    mass: Mass

    def floats(self, name: str) -> Array:
        return _floats(self.result, name)

    def range_of(self, name: str, noun: str, may_be_negative: bool = True) -> tuple[float, float]:
        """A checked column's lowest and highest value, if every row has a valid one."""
        alias = self.table.aliases[name]
        where = f"{printable(self.table.origin.name)}: a {noun} in column {named(name)} is"
        if not self.floats(f"finite_{alias}").all():
            raise InputError(
                f"{where} blank, NaN or infinite. No row is dropped silently: "
                f"give every row a finite {noun}."
            )
        low, high = self.floats(f"least_{alias}").min(), self.floats(f"most_{alias}").max()
        if low < 0 and not may_be_negative:
            raise InputError(f"{where} negative. It must be 0 or more.")
        return float(low), float(high)


def count(
    table: EngineTable, frame: Frame, group_by: GroupBy, weight: str | None, limit: int
) -> Groups | None:
    """None if there are more groups than the limit. A key called "group" becomes the groups."""
    lowest, highest, sums = dict(group_by.lowest), dict(group_by.highest), dict(group_by.sums)
    for name in group_by.checked:
        alias, values = table.aliases[name], table.numbers(name)
        lowest |= {f"least_{alias}": values, f"finite_{alias}": flag(values.is_finite())}
        highest |= {f"most_{alias}": values}
    if weight:
        sums |= {"weight": table.numbers(weight), "square": table.numbers(weight) ** 2}
        highest |= {"heaviest": table.numbers(weight)}
    totals = [
        nw.len().alias("count"),
        *(nw.col(name).min() for name in lowest),
        *(nw.col(name).max() for name in highest),
        *(nw.col(name).sum() for name in sums),
    ]
    # Expressions are computed first: not every engine takes them inside an aggregation.
    with table.engine.answering():
        columns = frame.select(**group_by.keys, **lowest, **highest, **sums)
        result = table.engine.collect(columns.group_by(*group_by.keys).agg(*totals), limit)
    if result is None:
        return None
    rows = _floats(result, "count")
    mass = Mass(len(rows), rows)
    if weight:
        total, square, heaviest = (_floats(result, n) for n in ("weight", "square", "heaviest"))
        mass = Mass(len(rows), rows, total, square, heaviest)
    if "group" in group_by.keys:
        mass = replace(mass, groups=group_codes(result.column("group")))
    return Groups(table, result, mass)


def first_count(table: EngineTable, group_by: GroupBy, weight: str | None, limit: int) -> Groups:
    """A count of the whole table, which also shows that it has rows, and valid weights."""
    checked = [*group_by.checked, *filter(None, [weight])]
    counted = count(table, table.frame, replace(group_by, checked=checked), weight, limit)
    if counted is None:
        remedy = "Check that neither is an id or a score."
        raise too_many_groups(table, "The labels and predictions", remedy)
    refuse_no_rows(counted.mass.size, table)
    if weight:
        check_weight_scale(counted.range_of(weight, "weight", False)[1], table.sample(weight))
    return counted


def _floats(result: Table, name: str) -> Array:
    return np.asarray(result.column(name).floats(), float)


def too_many_groups(table: Table, what: str, remedy: str) -> InputError:
    return InputError(
        f"{printable(table.origin.name)}: {what} would bring too many distinct rows back from the "
        f"engine, and rows are never collected. {remedy}"
    )


def refuse_totals(table: EngineTable, name: str, ends: tuple[float, float], total: float) -> None:
    def beyond(size: float) -> int:
        rows = table.frame.filter(table.numbers(name).abs() > size)
        return table.engine.integers(rows, nw.len())[0]

    if holds_its_sum(*ends, total, beyond):
        raise sum_of_the_others(printable(table.origin.name), name)


def has_each_once(table: EngineTable, names: Sequence[str], other: str, times: int) -> bool:
    """Whether each combination of some columns has so many rows, which differ in another."""
    if any(table.type_of(name).is_nested() for name in names):
        return False
    keys = {f"key{at}": table.raw(name) for at, name in enumerate(names)}
    columns = table.frame.select(**keys, other=table.raw(other))
    rows = columns.group_by(*keys, "other").agg(nw.len().alias("rows"))
    items = rows.group_by(*keys).agg(nw.len().alias("count"), nw.col("rows").max())
    odd = items.filter((nw.col("count") != times) | (nw.col("rows") > 1))
    return table.engine.is_empty(odd)


def fits_int64(kind: nw.dtypes.DType) -> bool:
    return kind.is_integer() and kind not in (nw.UInt64, nw.Int128, nw.UInt128)


def id_key(table: EngineTable, name: str, as_text: bool = False) -> nw.Expr:
    """Ids as labels compare: without outer spaces, and with 1.0 and +1 as 1."""
    ids, kind = table.raw(name), table.type_of(name)
    if kind.is_integer() and not as_text:
        return ids
    if kind.is_float():
        ids = nw.when(ids.is_finite()).then(ids)
        whole = nw.when(ids.abs() < 2.0**62).then(ids).cast(nw.Int64)
        return nw.when(whole == ids).then(whole.cast(nw.String)).otherwise(ids.cast(nw.String))
    text = ids.cast(nw.String).str.strip_chars().str.strip_chars(INVISIBLE).str.strip_chars()
    is_whole = text.str.contains(r"^[+-]?(?:0|[1-9][0-9]*)(?:\.0*)?$")
    return nw.when(is_whole).then(text.str.replace_all(r"^\+|\.0*$", "")).otherwise(text)


def check_ids(table: EngineTable, names: Sequence[str], rows: int = 0) -> None:
    """`rows`, if known, lets row numbers be cleared by a cheaper query."""
    if len(names) == 1 and _are_distinct_row_numbers(table, names[0], rows):
        return
    for name in names:
        if table.type_of(name).is_float():  # If any may have been rounded, the largest may.
            largest = table.frame.select(id=table.raw(name).abs()).select(nw.col("id").max())
            Ids.of([table.renamed(table.engine.first(largest), "id", name)])
    keys = {f"id{at}": id_key(table, name) for at, name in enumerate(names)}
    name_of = dict(zip(keys, names, strict=True))
    blanks = [nw.col(key).is_null() for key in keys]
    blanks += [nw.col(key) == "" for key in keys if not table.type_of(name_of[key]).is_integer()]
    counts = table.frame.select(**keys).group_by(*keys).agg(nw.len().alias("count"))
    faulty = counts.filter(nw.any_horizontal(nw.col("count") > 1, *blanks, ignore_nulls=True))
    found = table.engine.first(faulty)
    if len(found.column("count")):  # `Ids` refuses a blank one, so any other is a repeat.
        columns = [table.renamed(found, key, name) for key, name in name_of.items()]
        raise repeated_id(printable(table.origin.name), Ids.of(columns).name(0))


def _are_distinct_row_numbers(table: EngineTable, name: str, rows: int) -> bool:
    """Prove it with one group for 48 ids in a row, not one for each.

    Each id adds its own bit to its group's sum. A repeat carries, which leaves fewer bits than ids.
    """
    if rows < _MANY_IDS or not fits_int64(table.type_of(name)):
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
    doubtful = blocks.filter(nw.any_horizontal(*doubts, ignore_nulls=True))
    return table.engine.is_empty(doubtful)
