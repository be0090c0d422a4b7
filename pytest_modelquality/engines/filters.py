"""The rows of an engine's table that have some values, or that are in a range."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

import narwhals as nw
import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.wording import named, printable, quoted
from ..core.slicing import AS_ISO, Range, as_time
from ..table.naming import canonical, may_be_gap
from .counting import GroupBy, count
from .table import TEXT, EngineTable

_LOCAL_TIME = r"^\d{4}-[01]\d-[0-3]\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_MOST_OFFSETS = 200
_TICK = timedelta(microseconds=1)


def is_among(table: EngineTable, name: str, cells: Array) -> nw.Expr:
    """Never null itself. `cells` are as the engine returned them, and may include a blank."""
    column, kind = table.raw(name), table.type_of(name)
    values = list({repr(cell): cell for cell in cells}.values())
    if table.fields[name].period:
        values = [value and value.ordinal for value in values]
    plain = [_plain(value, kind) for value in values]
    known = [value for value in plain if isinstance(value, str) or canonical(value)]
    blank = column.is_null() | column.is_nan() if kind.is_float() else column.is_null()
    if not known:
        return blank if values else blank & ~blank
    if kind == nw.Datetime:  # Times come back in UTC, and are named to the microsecond.
        instants = (_is_during(table, name, time, time) for time in known)
        found = nw.any_horizontal(*instants, ignore_nulls=True)
    else:
        found = column.is_in(known)
    return blank | found if len(known) < len(values) else ~blank & found


def _plain(value: Any, kind: nw.dtypes.DType) -> Any:
    if isinstance(value, np.datetime64) and kind == nw.Datetime:
        value = value.astype("M8[us]")
    value = value.item() if hasattr(value, "item") else value
    # Many short texts are held as bytes.
    return value.decode() if isinstance(value, bytes) and kind in TEXT else value


def is_within(table: EngineTable, name: str, wanted: Range) -> nw.Expr:
    wanted.values_of(table.sample(name))  # The first rows mostly show a column of the wrong kind.
    if wanted.is_of_times:
        return _is_during(table, name, wanted.low, wanted.high)
    values, precision = table.numbers(name), table.float_type([name])
    low = -np.inf if wanted.low is None else float(precision(wanted.low))
    high = np.inf if wanted.high is None else float(precision(wanted.high))
    return values.is_between(low, high)


def _is_during(table: EngineTable, name: str, first: Any, last: Any) -> nw.Expr:
    column, kind = table.raw(name), table.type_of(name)
    # The calendar's first and last days leave no room for an offset, and exclude nothing.
    start = first if first and first.date() > date.min else None
    end = last + _TICK if last and last.date() < date.max else None
    if kind in TEXT:
        return _is_text_during(table, name, start, end)
    if kind == nw.Date:  # A day stands for its midnight.
        days = (one and (one + timedelta(days=1) - _TICK).date() for one in (start, end))
        return _from_until(column, *days)
    if not isinstance(kind, nw.Datetime):
        raise _not_times(table, name, f"it is of type {printable(kind)}")
    if kind.time_zone:
        start, end = (one and one.replace(tzinfo=UTC) for one in (start, end))
    if table.frame.implementation.is_polars():  # It would round the ends to the column's unit.
        column = column.cast(nw.Datetime("us", kind.time_zone and "UTC"))
    return _from_until(column, start, end)


def _is_text_during(table: EngineTable, name: str, start: Any, end: Any) -> nw.Expr:
    """Engines parse times differently; but ISO text of one offset sorts as its times do."""
    text = table.raw(name).cast(nw.String).str.strip_chars()
    suffix = text.str.replace_all(_LOCAL_TIME, "@")
    found = count(table, table.frame, GroupBy({"suffix": suffix}), None, _MOST_OFFSETS)
    if found is None:
        raise _not_times(table, name, "many of its cells are not dates")
    local = text.str.replace_all("T", " ", literal=True).str.replace_all("Z", "+", literal=True)
    parts, day = [text.is_null() & ~text.is_null()], datetime(2000, 1, 1)
    for written in found.result.column("suffix").names().values:
        if not written or may_be_gap(written):
            continue
        if not written.startswith("@") or not (utc := as_time(f"{day}{written[1:]}")):
            raise _not_times(table, name, f"a cell ends in {quoted(written.lstrip('@'))}")
        ends = (one and _shortest(one + (day - utc)) for one in (start, end))
        parts.append((suffix == written) & _from_until(local, *ends))
    return nw.any_horizontal(*parts, ignore_nulls=True)


def _shortest(instant: datetime) -> str:
    """What every spelling of it starts with."""
    clock = instant.time().isoformat("microseconds").rstrip("0:.")
    return f"{instant.date()} {clock}".strip()


def _from_until(values: nw.Expr, start: Any, end: Any) -> nw.Expr:
    is_after = ~values.is_null() if start is None else values >= nw.lit(start)
    return is_after if end is None else is_after & (values < nw.lit(end))


def _not_times(table: EngineTable, name: str, reason: str) -> InputError:
    return table.error(
        f"column {named(name)} has no range of dates: {reason}. Cast it to a timestamp. {AS_ISO}"
    )
