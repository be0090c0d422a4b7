"""How a gate slices its data, skips small slices, and makes one number of several."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from msgspec.structs import replace

from ..base.arguments import finite, one_of, whole
from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import ValueRecord
from ..base.results import Condition, SliceKey, slice_name
from ..base.wording import counted, named, number, printable
from ..core.dataset import Dataset, Sides, Tallies
from ..core.metric import Metric
from ..core.pair import Pair
from ..core.rows import Stack
from ..core.slicing import Axis, By
from ..core.statistic import Reading, Statistic
from .findings import WHOLE, Finding, Slice

T = TypeVar("T")
Parts = Mapping[Slice, Tallies]


class Reducer(ABC):
    name: ClassVar[str]
    least_slices: ClassVar[int] = 2
    has_bound: ClassVar[bool] = True
    undefined: ClassVar[str] = ""

    @abstractmethod
    def ends(self, lows: Array, highs: Array) -> tuple[float, float]:
        """The lowest and the highest result, if each slice's value lies between two ends."""

    def applied_to(self, metric: Metric) -> Metric:
        """With the name, the range and the direction of the result."""
        return replace(metric, name=f"the {self.name} of {metric.name}")

    def reduce(self, metric: Metric, by_slice: Mapping[Slice, Reading]) -> Reading:
        undefined = [where for where, reading in by_slice.items() if not reading.defined]
        if undefined:
            first, *others = undefined[:50]
            also = f" (also in {'; '.join(where.name for where in others)})" if others else ""
            return Reading(math.nan, f"in {first.name}, {by_slice[first].note}{also}")
        if len(by_slice) < self.least_slices:
            return Reading(
                math.nan,
                f"a {self.name} needs {self.least_slices} or more slices, and "
                f"{counted(len(by_slice), 'slice')} remained",
            )
        low, high = self.ends(*np.array([reading.ends for reading in by_slice.values()]).T)
        if not math.isfinite(low + high):
            return Reading(math.nan, self.undefined)
        worst, best = (high, low) if self.applied_to(metric).direction < 0 else (low, high)
        is_exact = all(reading.best is None for reading in by_slice.values())
        values = {where.name: reading.value for where, reading in by_slice.items()}
        return Reading(float(worst), spread(values), None if is_exact else float(best))


class Mean(Reducer):
    name = "mean"
    least_slices = 1
    has_bound = False

    def ends(self, lows: Array, highs: Array) -> tuple[float, float]:
        return lows.mean(), highs.mean()


class Gap(Reducer):
    """The highest slice minus the lowest."""

    name = "gap"

    def applied_to(self, metric: Metric) -> Metric:
        low, high = metric.range
        return replace(super().applied_to(metric), range=(0, high - low), higher_is_better=False)

    def ends(self, lows: Array, highs: Array) -> tuple[float, float]:
        widest = max(high - low for low, high in _furthest_apart(lows, highs))
        return max(lows.max() - highs.min(), 0), widest


class Ratio(Reducer):
    """The lowest slice over the highest."""

    name = "ratio"
    undefined = "a ratio needs a slice above 0, and none below"

    def applied_to(self, metric: Metric) -> Metric:
        return replace(super().applied_to(metric), range=(0, 1), higher_is_better=True)

    def ends(self, lows: Array, highs: Array) -> tuple[float, float]:
        if highs.max() <= 0 or highs.min() < 0:
            return math.nan, math.nan
        lowest = min(max(low, 0) / high for low, high in _furthest_apart(lows, highs) if high)
        return lowest, 1 if highs.min() >= lows.max() else highs.min() / lows.max()


def _furthest_apart(lows: Array, highs: Array) -> list[tuple[float, float]]:
    """Candidates for one slice's low end with another's high end. No slice differs from itself."""
    lowest, highest = np.argsort(lows)[:2], np.argsort(highs)[-2:]
    return [(lows[one], highs[other]) for one in lowest for other in highest if one != other]


REDUCERS: Mapping[str, Reducer] = {reducer.name: reducer for reducer in (Mean(), Gap(), Ratio())}


def spread(values: Mapping[str, float]) -> str:
    low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    text = (
        f"{counted(len(values), 'slice')} from {number(values[low])} ({low}) "
        f"to {number(values[high])} ({high})"
    )
    if len(values) == 1:
        return text
    return f"{text}, sd {number(float(np.std(list(values.values()), ddof=1)))}"


class Slicing(ValueRecord):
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

    def checked(self, metric: Metric) -> Metric:
        """What a gate's limits are about."""
        return self.reducer.applied_to(metric) if self.reducer else metric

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
        ready = read_at_once([statistic], parts).get(statistic)
        return {
            where: ready[at] if ready else statistic.read(part)
            for at, (where, part) in enumerate(parts.items())
            if not self.too_small(statistic, where, part)
        }


def read_at_once(
    statistics: Sequence[Statistic], parts: Parts
) -> dict[Statistic, Sequence[Reading]]:
    """Those that one pass can give in every slice."""
    stack = Stack.of(parts.values())
    return {one: each for one in statistics if (each := one.read_stack(stack))} if stack else {}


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
