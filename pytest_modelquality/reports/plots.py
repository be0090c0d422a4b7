"""Where the marks of a chart go. The page draws them, in the colours of its theme."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from ..base.records import value_record
from ..base.results import Chart, Check, Line
from ..base.wording import number
from .grids import width

WIDTH, _HEIGHT = 360, 260
_COLOURS = 6
_LETTER_WIDTH = 6.5
_NAMES_ON_AN_AXIS = 20
_LEAST_RADIUS, _MOST_RADIUS = 1.5, 6
_ROOM_FOR_NAMES = 270
_SUFFIXES = {1e12: "T", 1e9: "G", 1e6: "M", 1e3: "k"}


@value_record
class Ruler:
    """From the numbers between `low` and `high` to places between `start` and `end`."""

    low: float
    high: float
    step: float = 1
    start: float = 0
    end: float = 100

    @classmethod
    def covering(cls, values: Iterable[float]) -> Self:
        """Its ends are round numbers."""
        known = [value for value in values if abs(value) < 1e300]
        low, high = min(known, default=0), max(known, default=1)
        if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-300):
            room = abs(low) / 10 if abs(low) > 1e-300 else 1
            low, high = low - room, high + room
        step = _step(high - low)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls(first * step, last * step, step)

    def between(self, start: float, end: float) -> Self:
        return replace(self, start=start, end=end)

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + min(max(share, 0), 1) * (self.end - self.start), 1)

    def ticks(self) -> dict[float, str]:
        counts = range(round(self.low / self.step), round(self.high / self.step) + 1)
        return {count * self.step: _tick_label(count * self.step) for count in counts}


class Trace(NamedTuple):
    line: Line
    colour: int
    path: str
    dots: str
    bubbles: Sequence[tuple[float, float, float]]
    """The centre and the radius of each."""


@value_record
class Plot:
    x: Ruler
    y: Ruler
    x_ticks: dict[float, str]
    is_upright: bool
    """Whether the names under the x axis are turned, to fit."""
    height: int
    traces: Sequence[Trace]
    description: str


def plot(chart: Chart) -> Plot:
    xs, ys = ([v for line in chart.lines for v in getattr(line, axis)] for axis in "xy")
    names = _axis_names(chart)
    longest = _LETTER_WIDTH * max(map(width, names.values()), default=0)
    is_upright = longest * len(names) > _ROOM_FOR_NAMES
    depth = round(longest) if is_upright else 0
    y = Ruler.covering(ys).between(_HEIGHT - 40, 8)
    left = 26 + _LETTER_WIDTH * max(map(len, y.ticks().values()))
    x = Ruler(-0.5, len(chart.x_names) - 0.5) if names else Ruler.covering(xs)
    x = x.between(left, WIDTH - 16)
    # A baseline's line has the colour of the candidate's line that it stands beside.
    drawn, traces = Counter[str](), []
    for line in chart.lines:
        points = [f"{x(a):g} {y(b):g}" for a, b in _points(line)]
        has_dots = line.is_scatter or (chart.marks_points and line.role != "reference")
        path = "M" + "L".join(points) if points and not line.is_scatter else ""
        dots = "".join(f"M{point}h0" for point in points) if has_dots and not line.counts else ""
        traces.append(Trace(line, drawn[line.role] % _COLOURS, path, dots, _bubbles(line, x, y)))
        drawn[line.role] += 1
    description = chart.description or _described(chart)
    return Plot(x, y, names or x.ticks(), is_upright, _HEIGHT + depth, traces, description)


def slice_scale(checks: Sequence[Check]) -> Ruler:
    """One that holds every value, bound, baseline and limit."""
    marks = [(c.value, c.baseline, c.min, c.max, *(bound_of(c) or ())) for c in checks]
    return Ruler.covering(mark for each in marks for mark in each if mark is not None)


def bound_of(check: Check) -> tuple[float, float] | None:
    """From the value to what was held against its limits. A comparison's bound is on the drop."""
    if check.value is None or check.low is None or check.high is None:
        return None
    low = check.value if check.min is None else check.low
    return low, check.value if check.max is None else check.high


def _axis_names(chart: Chart) -> dict[float, str]:
    """All of a few; and of many, some at even steps back from the last."""
    every = math.ceil(len(chart.x_names) / _NAMES_ON_AN_AXIS) or 1
    return dict(list(enumerate(chart.x_names))[::-every])


def _points(line: Line) -> list[tuple[float, float]]:
    return [(x, y) for x, y in zip(line.x, line.y, strict=True) if math.isfinite(x + y)]


def _bubbles(line: Line, x: Ruler, y: Ruler) -> list[tuple[float, float, float]]:
    """Areas go with the counts, but a single row stays large enough to see."""
    most = max(line.counts, default=1)
    radii = (max(_MOST_RADIUS * math.sqrt(count / most), _LEAST_RADIUS) for count in line.counts)
    return [(x(a), y(b), round(r, 1)) for r, a, b in zip(radii, line.x, line.y, strict=False)]


def _described(chart: Chart) -> str:
    sentences = [f"{chart.y_label} against {chart.x_label}."]
    for line in chart.lines:
        if line.role != "reference" and (heights := [y for _, y in _points(line)]):
            lowest, highest = number(min(heights)), number(max(heights))
            sentences.append(f"{line.name} lies between {lowest} and {highest}.")
    return " ".join(sentences)


def _step(span: float) -> float:
    """1, 2 or 5 times a power of ten, that divides a span in five or fewer."""
    power = 10.0 ** math.floor(math.log10(span / 5))
    return next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) < 5.001)


def _tick_label(value: float) -> str:
    for size, suffix in _SUFFIXES.items():
        if size <= abs(value) < 1e15:
            return f"{value / size:.9g}{suffix}"
    return f"{value + 0.0:.9g}"
