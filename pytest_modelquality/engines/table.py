"""A lazy frame with its columns as expressions, and what is particular to an engine taken out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import narwhals as nw
import numpy as np
from msgspec import field
from msgspec.structs import replace

from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import named, printable
from ..table.column import Column
from ..table.containers import periods
from ..table.lists import VECTOR_FIELDS
from ..table.table import SAMPLE_ROWS, Table, duplicate_name
from .engine import Engine, Expressions, Frame

TEXT = (nw.String, nw.Categorical, nw.Enum)
_ALIASES = (f"c{number}" for number in count())


class Field(Record):
    """A column of a frame, with what its files showed and the frame cannot."""

    decimal: str = "."
    period: str | None = None
    """Its type, if it holds pandas' periods, which an engine knows only as counts."""
    is_duplicate: bool = False
    is_rounded: bool = False
    """Whether it has floats in one file, and in another integers that no float holds."""
    is_tidy: bool = False
    """Whether it holds ids that were all found to be spelt as they compare."""
    alias: str = field(default_factory=_ALIASES.__next__)
    """A plain one that no other has, since engines disagree about dots, spaces and letter case."""

    def realiased(self) -> "Field":
        return replace(self, alias=next(_ALIASES))


class EngineTable(Table):
    def __init__(
        self, frame: Frame, fields: Mapping[str, Field], engine: Engine, ends: Sequence[Table] = ()
    ) -> None:
        """`ends` are the first and last rows of each text file."""
        super().__init__(list(fields), engine.origin)
        self.frame, self.fields, self.engine, self._ends = frame, dict(fields), engine, ends
        self._types = frame.collect_schema()

    @property
    def parts(self) -> Sequence[Table]:
        return self._ends

    def alias(self, name: str) -> str:
        return self.fields[name].alias

    def type_of(self, name: str) -> nw.dtypes.DType:
        return self._types[self.alias(name)]

    def error(self, problem: str) -> InputError:
        return InputError(f"{printable(self.origin.name)}: {problem}")

    def with_columns(self, columns: Expressions) -> "EngineTable":
        """What a name held before stays in the frame, for the expressions that read it."""
        if not columns:
            return self
        new = {name: self.fields.get(name, Field()).realiased() for name in columns}
        frame = self.frame.with_columns(**{new[name].alias: columns[name] for name in new})
        return EngineTable(frame, {**self.fields, **new}, self.engine, self.parts)

    def flattened(self) -> "EngineTable":
        """With every field that is inside a column, by its dotted name."""
        inner: dict[str, nw.Expr] = {}
        for name in self.names:
            inner.update(_fields_of(name, nw.col(self.alias(name)), self.type_of(name)))
        return self.with_columns({name: inner[name] for name in inner if name not in self.fields})

    def items_of(self, name: str) -> Expressions:
        """Each item of a column of lists or dense vectors: null in a row of another width."""
        values, kind = nw.col(self.alias(name)), self.type_of(name)
        if _is_vector(kind):
            is_dense = values.struct.field("indices").is_null()
            values = nw.when(is_dense).then(values.struct.field("values"))
        elif isinstance(kind, nw.Array):
            values = values.cast(nw.List(kind.inner))
        elif kind != nw.List:
            return {}
        width = self.sample(name).width or 0
        whole = nw.when(values.list.len() == width).then(values)
        return {f"{name}[{at}]": whole.list.get(at) for at in range(width)}

    def realiased(self, view: Frame) -> tuple["EngineTable", Frame]:
        """This table and a view of it, fit to be joined with another view of it."""
        fields = {name: one.realiased() for name, one in self.fields.items()}
        aliases = {self.alias(name): one.alias for name, one in fields.items()}
        whole, view = (frame.select(*aliases).rename(aliases) for frame in (self.frame, view))
        return EngineTable(whole, fields, self.engine, self.parts), view

    def column(self, name: str, numeric: bool = False) -> Column:
        raise self.error(
            f"this needs every row of column {named(name)}, and rows are never collected from an "
            "engine. Collect the table yourself if it fits."
        )

    def sample(self, name: str) -> Column:
        return self.read(self._head, name)

    @cached_property
    def _head(self) -> Table:
        return self.engine.collect(self.frame.select(*map(self.alias, self.names)), SAMPLE_ROWS)

    def read(self, result: Table, name: str, alias: str | None = None) -> Column:
        """A column's cells in the result of a query, under its own alias or another."""
        stored = self.fields[name]
        cells = result.column(alias or stored.alias).cells
        if stored.period:
            cells = periods(cells, stored.period)
        return Column(name, cells, self.origin, stored.decimal)

    def float_type(self, names: Sequence[str]) -> Any:
        """The precision in which some columns' numbers compare with a limit."""
        return np.float32 if all(self.type_of(n) == nw.Float32 for n in names) else np.float64

    def keys(self, *names: str) -> Expressions:
        """Some columns by their aliases, to group by."""
        return {self.alias(name): self.raw(name) for name in names}

    def raw(self, name: str) -> nw.Expr:
        if self.fields[name].is_duplicate:
            raise duplicate_name(name, self.origin)
        if self.fields[name].is_rounded:
            raise self.error(
                f"column {named(name)} holds floats in some files, and in others integers that a "
                "float would round. Write them all as integers."
            )
        if self.type_of(name).is_nested():
            raise self.error(
                f"column {named(name)} holds several values in a row, and an engine needs one "
                "here. Give each class its own column, reduce each list to one number, or name a "
                'field with a dot. For sets of labels, pass task="multilabel".'
            )
        return nw.col(self.alias(name))

    def numbers(self, name: str) -> nw.Expr:
        values, kind = self.raw(name), self.type_of(name)
        if kind.is_temporal() or kind == nw.Binary:
            raise self.error(
                f"column {named(name)} does not hold numbers. Cast it, or name the right column."
            )
        if kind in TEXT:
            # A cast that fails names no remedy. The first rows mostly show what would fail.
            if (sample := self.sample(name)).floats() is None:
                raise sample.not_a_number("value")
            values = values.cast(nw.String).str.strip_chars()
            if self.fields[name].decimal == ",":
                # Beside decimal commas, 1.000 is no number. Doubling its point makes the cast fail.
                values = values.str.replace_all(".", "..", literal=True)
                values = values.str.replace_all(",", ".", literal=True)
            values = nw.when(values != "").then(values)
        return values.cast(nw.Float64)


def flag(condition: nw.Expr) -> nw.Expr:
    """1 where the condition holds, and 0 where it does not or is null."""
    return nw.when(condition).then(1).otherwise(0)


def _is_vector(kind: Any) -> bool:
    return kind == nw.Struct and {one.name for one in kind.fields} == VECTOR_FIELDS


def _fields_of(name: str, values: nw.Expr, kind: Any) -> Iterator[tuple[str, nw.Expr]]:
    if kind == nw.Struct and not _is_vector(kind):
        for one in kind.fields:
            inner = f"{name}.{one.name}", values.struct.field(one.name)
            yield inner
            yield from _fields_of(*inner, one.dtype)
