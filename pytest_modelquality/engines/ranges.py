"""The rows of an engine's table that are in a range."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

import narwhals as nw
import numpy as np

from ..base.errors import InputError
from ..base.wording import named, printable, quoted
from ..core.slicing import AS_ISO, Range, as_time
from ..table.naming import may_be_gap
from .counting import GroupBy, count
from .table import TEXT, EngineTable

_LOCAL_TIME = r"^\d{4}-[01]\d-[0-3]\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_MOST_OFFSETS = 200
_TICK = timedelta(microseconds=1)


def is_within(table: EngineTable, name: str, wanted: Range) -> nw.Expr:
    wanted.values_of(table.sample(name))  # The first rows mostly show a column of the wrong kind.
    if wanted.is_of_times:
        return _is_during(table, name, wanted)
    values, precision = table.numbers(name), table.float_type([name])
    low = -np.inf if wanted.low is None else float(precision(wanted.low))
    high = np.inf if wanted.high is None else float(precision(wanted.high))
    return values.is_between(low, high)


def _is_during(table: EngineTable, name: str, wanted: Range) -> nw.Expr:
    column, kind = table.raw(name), table.type_of(name)
    # The calendar's first and last days leave no room for an offset, and exclude nothing.
    start = wanted.low if wanted.low and wanted.low.date() > date.min else None
    end = wanted.high + _TICK if wanted.high and wanted.high.date() < date.max else None
    if kind in TEXT:
        return _is_text_during(table, name, start, end)
    if kind == nw.Date:  # A day stands for its midnight.
        days = (one and (one + timedelta(days=1) - _TICK).date() for one in (start, end))
        return _from_until(column, *days)
    if not isinstance(kind, nw.Datetime):
        raise _not_times(table, name, f"it is of type {printable(kind)}")
    if kind.time_zone:
        start, end = (one and one.replace(tzinfo=UTC) for one in (start, end))
        if table.frame.implementation.is_polars():
            column = column.dt.convert_time_zone("UTC")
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
    return InputError(
        f"{printable(table.origin.name)}: column {named(name)} has no range of dates: {reason}. "
        f"Cast it to a timestamp. {AS_ISO}"
    )
