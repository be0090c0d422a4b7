"""Which slice each row is in, and which rows `where` picks."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from itertools import pairwise
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import ValueRecord
from ..base.results import Condition
from ..base.wording import listing, named, printable, quoted, suggestion
from ..table.coding import Coded
from ..table.column import IN_ONE_UNIT, Column
from ..table.naming import TRUTH_VALUES, as_number, canonical, may_be_gap, natural_order
from ..table.table import Table

ENDS = ("min", "max")
AS_ISO = "Write dates as 2026-03-31, and times as 2026-03-31T18:30:00+02:00."


class Axis(ValueRecord):
    """A column to slice by: by each of its values, or in bands between some rising edges."""

    column: str
    edges: tuple[float, ...] = ()

    def slices(self, table: Table) -> Coded:
        """With the values in the order that reports list them in."""
        if not self.edges:
            slices = table.slices(self.column)
            keys = list(map(natural_order, slices.values))
            order = sorted(range(len(keys)), key=keys.__getitem__)
            return Coded(slices.recoded(np.argsort(order)), [slices.values[at] for at in order])
        numbers = _numbers(
            table.column(self.column, numeric=True),
            "cannot be cut into bands",
            "Name it without edges to slice by its values.",
        )
        bands = np.searchsorted(np.array(self.edges, numbers.dtype), numbers, "right")
        bands[np.isnan(numbers)] = len(self.edges) + 1
        return Coded(bands, [*self._band_names(), ""])

    def condition(self, value: str) -> Condition:
        return Condition(self.column, value, is_band=bool(self.edges and value))

    def _band_names(self) -> list[str]:
        name, edges = self.column, [canonical(edge) for edge in self.edges]
        inner = [f"{low}<={name}<{high}" for low, high in pairwise(edges)]
        return [f"{name}<{edges[0]}", *inner, f"{name}>={edges[-1]}"]


By = tuple[Axis, ...]


def match_slices(column: str, slices: Coded, wanted: Sequence[str]) -> Array:
    """Whether each row has one of the wanted values, each of which must be there."""
    present = slices.values
    is_boolean = all(value.casefold() in TRUTH_VALUES for value in present if value)

    def meaning(value: str) -> object:
        return TRUTH_VALUES.get(value.casefold(), value) if is_boolean else value

    meanings = [meaning(value) for value in present]
    chosen = set(map(meaning, wanted))
    if absent := chosen - set(meanings):
        value = min(absent, key=str)
        raise InputError(
            f"where: no row has {named(value)} in column {named(column)}."
            f"{suggestion(value, present)} Its values are {listing(present)}."
        )
    return np.array([value in chosen for value in meanings])[slices.codes]


class Range(ValueRecord):
    """Of numbers, or of times in UTC. Both ends are included. A blank is in no range."""

    low: Any
    high: Any
    """Both floats, or both datetimes; None for an end that is open."""
    name: str
    """As "25<=age<=40"."""

    @classmethod
    def of(cls, column: str, ends: Mapping[Any, Any]) -> "Range":
        given = {key: str(end).strip() for key, end in ends.items() if end is not None}
        if not given or ends.keys() - set(ENDS):
            raise InputError(
                f'where: a range of {named(column)} takes "min", "max" or both; '
                f"not {printable(dict(ends), 200)}."
            )
        low, high = (_end(given[key], key, column) if key in given else None for key in ENDS)
        name = "<=".join(filter(None, [given.get("min"), column, given.get("max")]))
        if low is not None and high is not None:
            if isinstance(low, datetime) != isinstance(high, datetime):
                raise InputError(f"where: {printable(name, 120)} mixes a number and a date.")
            if low > high:
                raise InputError(f"where: {printable(name, 120)} is empty. Swap min and max.")
        return cls(low, high, printable(name, 200))

    @property
    def is_of_times(self) -> bool:
        return isinstance(self.low or self.high, datetime)

    def holds(self, table: Table, name: str) -> Array:
        """Whether each row's value in a column is in the range."""
        values = self.values_of(table.column(name, numeric=not self.is_of_times))
        inside = np.ones(len(values), bool)
        if self.low is not None:
            inside &= values >= np.array(self.low, values.dtype)
        if self.high is not None:
            inside &= values <= np.array(self.high, values.dtype)
        return inside

    def values_of(self, column: Column) -> Array:
        if self.is_of_times:
            return _times(column)
        remedy = "For a column of dates, give dates such as 2026-03-31."
        return _numbers(column, f"has no range {self.name}", remedy)


def _numbers(column: Column, problem: str, remedy: str) -> Array:
    """Of a column that is held against the user's own numbers. A blank is NaN."""
    if column.holds_durations():
        remedy = IN_ONE_UNIT
    elif (numbers := column.floats()) is not None and numbers.ndim == 1:
        return numbers
    raise InputError(
        f"{column.subject} does not hold one number in each row, so it {problem}. {remedy}"
    )


def _end(text: str, key: str, column: str) -> Any:
    """Every library's numbers, dates and times print as text that this reads."""
    if (number := as_number(text)) is not None and math.isfinite(number):
        if text.lstrip("+-").isdecimal() and abs(number) >= 2**53:
            raise InputError(
                f"where: the {key} of {named(column)} has more digits than a range can tell apart. "
                f"If that is close enough, give it as {number!r}."
            )
        return number
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time.max if key == "max" else time.min)
    if instant := as_time(text):
        return instant
    raise InputError(
        f"where: the {key} of {named(column)} is {named(text)}, which is neither a finite number "
        f"nor a date. {AS_ISO}"
    )


def as_time(text: str) -> datetime | None:
    try:
        instant = datetime.fromisoformat(text)
        return instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant
    except (ValueError, OverflowError):
        return None


def _times(column: Column) -> Array:
    if isinstance(column.cells, np.ndarray) and column.cells.dtype.kind == "M":
        return column.cells.astype("M8[us]")
    names = column.names()
    times = list(map(as_time, names.values))
    for at, name in enumerate(names.values):
        if times[at] is None and name and not may_be_gap(name):
            problem = f"{quoted(name)} in {column.title} is not a date. {AS_ISO}"
            raise column.error(names.first_row(at), problem)
    return np.array(times, "M8[us]")[names.codes]
