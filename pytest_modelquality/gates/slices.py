"""How a gate slices its data, and which slices are too small to judge."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from ..base.arguments import finite, one_of, whole
from ..base.errors import InputError
from ..base.records import value_record
from ..base.results import Condition, SliceKey, slice_name
from ..base.wording import counted, named, printable
from ..core.dataset import Dataset, Sides, Tallies
from ..core.pair import Pair
from ..core.slicing import Axis, By
from ..core.statistic import Reading, Statistic
from .findings import WHOLE, Finding, Slice
from .reducers import REDUCERS, Reducer

T = TypeVar("T")
Parts = Mapping[Slice, Tallies]


@value_record
class Slicing:
    by: By = ()
    reducer: Reducer | None = None
    skip_below: int = 0

    @classmethod
    def of(cls, by: Any = None, reduce: Any = None, skip_below: Any = None) -> "Slicing":
        if by is None:
            if reduce is not None or skip_below is not None:
                raise InputError(
                    "reduce= and skip_below= are about slices. Name a column with by=."
                )
            return cls()
        return cls(
            _axes(by),
            None if reduce is None else REDUCERS[one_of(reduce, tuple(REDUCERS), "reduce")],
            whole(skip_below, "skip_below") if skip_below else 0,
        )

    @property
    def reduced(self) -> Slice:
        """Where the reducer's one check is."""
        name = self.reducer.name if self.reducer else ""
        columns = ", ".join(printable(axis.column) for axis in self.by)
        return Slice(
            tuple(Condition(a.column, "") for a in self.by), f"{name} over {columns}", name
        )

    def axes(self, data: Dataset) -> By:
        """With each column under its exact name."""
        axes = tuple(replace(one, column=data.table.resolve(one.column, "by=")) for one in self.by)
        if len({axis.column for axis in axes}) < len(axes):
            raise InputError("by= names a column twice. Name each once.")
        return axes

    def parts(self, data: Dataset) -> Parts:
        by = self.axes(data)
        parts = data.split(by)
        for at, axis in enumerate(by):
            if not any(key[at].value for key in parts):
                raise InputError(
                    f"Column {named(axis.column)} is blank in every row, so by= would check no "
                    "slice. Fill it in, or name another column."
                )
        return _by_name(parts)

    def sides(self, pair: Pair, statistic: Statistic) -> Mapping[Slice, Sides]:
        return _by_name(pair.sides(self.axes(pair.new), statistic))

    def too_small(self, statistic: Statistic, where: Slice, *parts: Tallies) -> Finding | None:
        """The finding for a slice that is skipped, if this one is in all of some data sets."""
        if not self.skip_below or not where.key:
            return None
        size, which = max(statistic.rests_on(part) for part in parts)
        if size >= self.skip_below:
            return None
        note = f"{counted(size, 'row')}{which}, under skip_below={self.skip_below}"
        return Finding.of(statistic, where, "skipped", note=note)

    def readings(self, statistic: Statistic, parts: Parts) -> dict[Slice, Reading]:
        """The statistic in each slice that is large enough."""
        return {
            where: statistic.read(part)
            for where, part in parts.items()
            if not self.too_small(statistic, where, part)
        }


def _axes(by: Any) -> By:
    axes = []
    for one in by if isinstance(by, list | tuple) else [by]:
        if isinstance(one, Mapping):
            axes += [Axis(str(column), _edges(column, edges)) for column, edges in one.items()]
        elif isinstance(one, str | int):
            axes.append(Axis(str(one)))
        else:
            axes = []
            break
    if not axes:
        raise InputError(
            "by= takes the name of a column, or a list of names. Pass the values themselves "
            "as Predictions(..., columns={name: values})."
        )
    return tuple(axes)


def _edges(column: object, edges: Any) -> tuple[float, ...]:
    stated = list(edges) if isinstance(edges, Iterable) and not isinstance(edges, str) else [edges]
    numbers = tuple(finite(edge, f"by= edge of {named(column)}") for edge in stated)
    if not numbers or list(numbers) != sorted(set(numbers)):
        raise InputError(
            f"by= cuts {named(column)} into bands at rising edges, such as [25, 40, 60]."
        )
    return numbers


def _by_name(parts: Mapping[SliceKey, T]) -> dict[Slice, T]:
    by_name, names = {}, set[str]()
    for key, part in parts.items():
        name = slice_name(key)
        if name in names:  # Long values are shortened, and may then look alike.
            name = f"{name} (#{len(names) + 1})"
        names.add(name)
        by_name[Slice(key, name) if key else WHOLE] = part
    return by_name
