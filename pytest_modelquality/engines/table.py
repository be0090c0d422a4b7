"""A lazy frame with its columns as expressions, and what is particular to an engine taken out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from importlib import import_module
from typing import Any

import narwhals as nw
import numpy as np

from ..base.errors import InputError
from ..base.records import ValueRecord
from ..base.wording import named, printable
from ..table.column import Column
from ..table.containers import FrameTable, period_type, periods
from ..table.lists import VECTOR_FIELDS
from ..table.naming import canonical
from ..table.table import SAMPLE_ROWS, Table, duplicate_name
from .engine import Engine, Frame

TEXT = (nw.String, nw.Categorical, nw.Enum)


class Origins(ValueRecord):
    """What the files behind a table showed, and its frame cannot."""

    commas: Collection[str] = ()
    """The columns whose decimal mark is a comma."""
    duplicates: Collection[str] = ()
    """The names that a file has more than once."""
    rounded: Collection[str] = ()
    """Those that are floats in one file, and in another integers that no float holds."""
    ends: Sequence[Table] = ()
    """The first and last rows of each text file."""
    periods: Mapping[str, str] = {}
    """The type of each column of pandas' periods, which an engine knows only as counts."""


class EngineTable(Table):
    """Columns go by plain aliases, since engines disagree about dots, spaces and letter case."""

    def __init__(
        self, frame: Frame, aliases: Mapping[str, str], engine: Engine, origins: Origins
    ) -> None:
        super().__init__(list(aliases), engine.origin)
        self.frame, self.aliases, self.engine, self.origins = frame, aliases, engine, origins
        self._types = frame.collect_schema()
        self._head: FrameTable | None = None

    @classmethod
    def of(
        cls, frame: Frame, engine: Engine, prefix: str, names: Sequence[str], origins: Origins
    ) -> "EngineTable":
        """`names` are those of the frame's columns, in order."""
        stored = [f"{prefix}{at}" for at in range(len(names))]
        frame = renamed(frame, stored)
        aliases = {name: alias for name, alias in zip(names, stored, strict=True) if name}
        kinds, inner = frame.collect_schema(), {}
        for name, alias in list(aliases.items()):
            for at, (dotted, values) in enumerate(fields_of(name, nw.col(alias), kinds[alias])):
                inner[f"{alias}_{at}"] = values
                aliases.setdefault(dotted, f"{alias}_{at}")
        return cls(frame.with_columns(**inner) if inner else frame, aliases, engine, origins)

    @property
    def parts(self) -> Sequence[Table]:
        return self.origins.ends

    def spread(self, names: Sequence[str]) -> tuple["EngineTable", Sequence[str]]:
        """If the names are of one column of lists: with a column for each item, and their names."""
        if len(names) != 1 or not self.type_of(names[0]).is_nested():
            return self, names
        name, alias = names[0], self.aliases[names[0]]
        items = items_of(nw.col(alias), self.type_of(name), self.sample(name).width or 0)
        if not items:
            return self, names
        new = {f"{name}[{at}]": f"{alias}_item{at}" for at in range(len(items))}
        frame = self.frame.with_columns(**dict(zip(new.values(), items, strict=True)))
        return EngineTable(frame, {**self.aliases, **new}, self.engine, self.origins), list(new)

    def over(self, frame: Frame) -> "EngineTable":
        """A table of other rows, with those of this one's columns that the frame has."""
        kept = set(frame.collect_schema().names())
        aliases = {name: alias for name, alias in self.aliases.items() if alias in kept}
        return EngineTable(frame, aliases, self.engine, self.origins)

    def prefixed(self, prefix: str, view: Frame) -> tuple["EngineTable", Frame]:
        """This table, and a view of it, under other aliases."""
        names = {alias: prefix + alias for alias in self.aliases.values()}
        whole, view = (frame.select(*names).rename(names) for frame in (self.frame, view))
        aliases = {name: names[alias] for name, alias in self.aliases.items()}
        return EngineTable(whole, aliases, self.engine, self.origins), view

    def column(self, name: str, numeric: bool = False) -> Column:
        raise InputError(
            f"{printable(self.origin.name)}: this needs every row of column {named(name)}, and "
            "rows are never collected from an engine. Collect the table yourself if it fits."
        )

    def sample(self, name: str) -> Column:
        if self._head is None:
            self._head = self.engine.first(self.frame.select(*self.aliases.values()), SAMPLE_ROWS)
        return self.renamed(self._head, self.aliases[name], name)

    def renamed(self, result: Table, alias: str, name: str) -> Column:
        decimal = "," if name in self.origins.commas else "."
        cells = result.column(alias).cells
        if name in self.origins.periods:
            cells = periods(cells, self.origins.periods[name])
        return Column(name, cells, self.origin, decimal)

    def type_of(self, name: str) -> nw.dtypes.DType:
        return self._types[self.aliases[name]]

    def float_type(self, names: Sequence[str]) -> Any:
        """The precision in which some columns' numbers compare with a limit."""
        return np.float32 if all(self.type_of(n) == nw.Float32 for n in names) else np.float64

    def raw(self, name: str) -> nw.Expr:
        if name in self.origins.duplicates:
            raise duplicate_name(name, self.origin)
        if name in self.origins.rounded:
            raise InputError(
                f"{printable(self.origin.name)}: column {named(name)} holds floats in some files, "
                "and in others integers that a float would round. Write them all as integers."
            )
        if self.type_of(name).is_nested():
            raise InputError(
                f"{printable(self.origin.name)}: column {named(name)} holds several values in a "
                "row, and an engine needs one here. Give each class its own column, reduce each "
                "list to one number, or name a field with a dot. For sets of labels, pass "
                'task="multilabel".'
            )
        return nw.col(self.aliases[name])

    def numbers(self, name: str) -> nw.Expr:
        values, kind = self.raw(name), self.type_of(name)
        if kind.is_temporal() or kind == nw.Binary:
            raise InputError(
                f"{printable(self.origin.name)}: column {named(name)} does not hold numbers. "
                "Cast it, or name the right column."
            )
        if kind in TEXT:
            # A cast that fails names no remedy. The first rows mostly show what would fail.
            if (sample := self.sample(name)).floats() is None:
                raise sample.not_a_number("value")
            values = values.cast(nw.String).str.strip_chars()
            if name in self.origins.commas:
                # Beside decimal commas, 1.000 is no number. Doubling its point makes the cast fail.
                values = values.str.replace_all(".", "..", literal=True)
                values = values.str.replace_all(",", ".", literal=True)
            values = nw.when(values != "").then(values)
        return values.cast(nw.Float64)

    def is_among(self, name: str, values: Sequence[Any]) -> nw.Expr:
        """Never null itself. `values` are as the engine returned them, and may include a blank."""
        column, kind = self.raw(name), self.type_of(name)
        if name in self.origins.periods:
            values = [value and value.ordinal for value in values]
        plain = [_plain(value, kind) for value in values]
        known = [value for value in plain if isinstance(value, str) or canonical(value)]
        blank = column.is_null() | column.is_nan() if kind.is_float() else column.is_null()
        if not known:
            return blank if values else blank & ~blank
        found = self._is_at(column, kind, known) if kind == nw.Datetime else column.is_in(known)
        return blank | found if len(known) < len(values) else ~blank & found

    def _is_at(self, column: nw.Expr, kind: Any, times: Sequence[datetime]) -> nw.Expr:
        """Times come back in UTC, and are named to the microsecond."""
        if kind.time_zone:
            times = [time.replace(tzinfo=UTC) for time in times]
            if self.frame.implementation.is_polars():
                column = column.dt.convert_time_zone("UTC")
        step = timedelta(microseconds=1)
        matches = (
            (column >= time) & (column < time + step) if kind.time_unit == "ns" else column == time
            for time in times
        )
        return nw.any_horizontal(*matches, ignore_nulls=True)


def _plain(value: Any, kind: nw.dtypes.DType) -> Any:
    if isinstance(value, np.datetime64) and kind == nw.Datetime:
        value = value.astype("M8[us]")
    value = value.item() if hasattr(value, "item") else value
    # Many short texts are held as bytes.
    return value.decode() if isinstance(value, bytes) and kind in TEXT else value


def flag(condition: nw.Expr) -> nw.Expr:
    """1 where the condition holds, and 0 where it does not or is null."""
    return nw.when(condition).then(1).otherwise(0)


def with_plain_columns(frame: Frame) -> Frame:
    """With a named index as a column, as in memory; and vectors and periods as Parquet has them."""
    native = frame.to_native()
    if frame.implementation.is_spark_like():
        unwrap = import_module("pyspark.sql.functions").unwrap_udt
        for one in native.schema.fields:
            if type(one.dataType).__name__ == "VectorUDT":
                column = native["`" + one.name.replace("`", "``") + "`"]
                native = native.withColumn(one.name, unwrap(column))
    elif frame.implementation.is_dask() and native.index.name not in (None, *native.columns):
        native = native.reset_index()
    elif names := periods_in(frame):
        native = native.with_columns(import_module("polars").col(*names).ext.storage())
    return nw.from_native(native)  # type: ignore[no-any-return]


def periods_in(frame: Frame) -> dict[str, str]:
    """Of the engines, only Polars keeps the type of pandas' periods without their names."""
    if not frame.implementation.is_polars():
        return {}
    kinds = frame.to_native().collect_schema().items()
    return {name: kind for name, dtype in kinds if (kind := period_type(dtype))}


def renamed(frame: Frame, aliases: Sequence[str]) -> Frame:
    """Spark and older DuckDB take a dot in a name for a path, so there columns go by position."""
    if frame.implementation.is_spark_like():
        return nw.from_native(frame.to_native().toDF(*aliases))  # type: ignore[no-any-return]
    if frame.implementation.is_duckdb():
        columns = (f"#{at} AS {alias}" for at, alias in enumerate(aliases, 1))
        return nw.from_native(frame.to_native().project(", ".join(columns)))  # type: ignore[no-any-return]
    return frame.rename(dict(zip(frame.collect_schema().names(), aliases, strict=True)))


def is_vector(kind: Any) -> bool:
    return kind == nw.Struct and {one.name for one in kind.fields} == VECTOR_FIELDS


def fields_of(name: str, values: nw.Expr, kind: Any) -> Iterator[tuple[str, nw.Expr]]:
    """Every field inside a column, by its dotted name."""
    if kind == nw.Struct and not is_vector(kind):
        for one in kind.fields:
            inner = f"{name}.{one.name}", values.struct.field(one.name)
            yield inner
            yield from fields_of(*inner, one.dtype)


def items_of(values: nw.Expr, kind: Any, width: int) -> list[nw.Expr] | None:
    """Each item of a column of lists or dense vectors: null in a row of another width."""
    if is_vector(kind):
        is_dense = values.struct.field("indices").is_null()
        values = nw.when(is_dense).then(values.struct.field("values"))
    elif kind == nw.Array:
        values = values.cast(nw.List(kind.inner))
    elif kind != nw.List:
        return None
    whole = nw.when(values.list.len() == width).then(values)
    return [whole.list.get(at) for at in range(width)]
