"""Where the marks of a chart go. The page draws them, in the colours of its theme."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from msgspec.structs import replace

from ..base.records import ValueRecord
from ..base.results import Chart, Check, Line
from ..base.wording import number, short
from .grids import width

WIDTH, _HEIGHT = 360, 260
SHAPES = (
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-2.7-2.7h5.4v5.4h-5.4z",
    "m0-3.6l3.4 6h-6.8z",
    "m0-3.8l3.8 3.8l-3.8 3.8l-3.8-3.8z",
    "m0 3.6l3.4-6h-6.8z",
    "m-3-3h6l-6 6h6z",
)
"""One for each colour, so that no two lines differ by colour alone."""
_MARKS_ON_A_CURVE = 3
_SKEW = 5
_POWERS_OF_TEN = 6
_LETTER_WIDTH = 6.5
_NAMES_ON_AN_AXIS = 20
_LEAST_RADIUS, _MOST_RADIUS = 0.9, 5
_ROOM_FOR_NAMES = 270


class Ruler(ValueRecord):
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

    def __call__(self, value: float) -> float:
        low, at, high = map(self._stretched, (self.low, value, self.high))
        share = (at - low) / (high - low)
        return round(self.start + min(max(share, 0), 1) * (self.end - self.start), 1)

    def _stretched(self, value: float) -> float:
        return value

    def ticks(self) -> dict[float, str]:
        counts = range(round(self.low / self.step), round(self.high / self.step) + 1)
        return _named([count * self.step for count in counts])


class PowersOfTen(Ruler):
    """Logarithmic down to `step`, and straight from there through 0."""

    @staticmethod
    def suit(values: Sequence[float]) -> bool:
        """Whether the largest would flatten half of them."""
        sizes = [abs(value) for value in values if 1e-100 < abs(value) < 1e300]
        return bool(sizes) and max(sizes) > _SKEW * statistics.median(sizes)

    @classmethod
    def covering(cls, values: Iterable[float]) -> Self:
        known = [value for value in values if abs(value) < 1e300]
        sizes = [abs(value) for value in known if value]
        least = max(min(sizes), max(sizes) / 10**_POWERS_OF_TEN)
        step = 10.0 ** math.floor(math.log10(least))
        ends = _powers_of_ten(step)
        low = max(end for end in ends if end <= min(known))
        return cls(low, min(end for end in ends if end >= max(known)), step)

    def _stretched(self, value: float) -> float:
        return math.asinh(5 * value / self.step)

    def ticks(self) -> dict[float, str]:
        return _named([n for n in _powers_of_ten(self.step) if self.low <= n <= self.high])


def _named(ticks: Sequence[float]) -> dict[float, str]:
    return dict(zip(ticks, short(*ticks, figures=9), strict=True))


def _powers_of_ten(least: float) -> list[float]:
    sizes = (least * 10**power for power in range(_POWERS_OF_TEN + 3))
    return [0, *(sign * size for size in sizes for sign in (-1, 1))]


class Plot:
    def __init__(self, chart: Chart) -> None:
        xs, ys = ([v for line in chart.lines for v in getattr(line, axis)] for axis in "xy")
        x_names, y_names = _axis_names(chart.x_names), _axis_names(chart.y_names)
        longest = _LETTER_WIDTH * max(map(width, x_names.values()), default=0)
        self.is_upright = (longest + _LETTER_WIDTH) * len(x_names) > _ROOM_FOR_NAMES
        """Whether the names under the x axis are turned, to fit."""
        self.height = _HEIGHT + round(longest) if self.is_upright else _HEIGHT
        y = Ruler(-0.5, len(chart.y_names) - 0.5) if y_names else Ruler.covering(ys)
        if chart.is_of_sizes:
            y = PowersOfTen.covering(ys) if PowersOfTen.suit(ys) else Ruler.covering([0, *ys])
        self.y, self.y_ticks = replace(y, start=_HEIGHT - 40, end=8), y_names or y.ticks()
        left = 26 + _LETTER_WIDTH * max(map(len, self.y_ticks.values()))
        x = Ruler(-0.5, len(chart.x_names) - 0.5) if x_names else Ruler.covering(xs)
        self.x, self.x_ticks = replace(x, start=left, end=WIDTH - 16), x_names or x.ticks()
        self.description = chart.description or _described(chart)
        # A baseline's line has the colour of the candidate's line that it stands beside.
        drawn, self.traces = Counter[str](), []
        for line in chart.lines:
            self.traces.append(Trace(line, drawn[line.role] % len(SHAPES), chart, self.x, self.y))
            drawn[line.role] += 1


class Trace:
    def __init__(self, line: Line, colour: int, chart: Chart, x: Ruler, y: Ruler) -> None:
        self.line, self.colour = line, colour
        points = [f"{x(a):g} {y(b):g}" for a, b in _points(line)]
        self.path = "M" + "L".join(points) if points and not line.is_scatter else ""
        self.marks = "".join(f"M{p}{SHAPES[colour]}" for p in _marked(points, line, chart, colour))
        # Areas go with the counts, but a single row stays large enough to see.
        most = max(line.counts, default=1)
        radii = (max(_MOST_RADIUS * math.sqrt(n / most), _LEAST_RADIUS) for n in line.counts)
        self.bubbles = [(x(a), y(b), r) for r, a, b in zip(radii, line.x, line.y, strict=False)]


def _marked(points: list[str], line: Line, chart: Chart, colour: int) -> list[str]:
    """Each of a few points. On curves of several colours, some that no other curve marks."""
    if line.role in ("reference", "fall") or line.counts:
        return []
    if line.is_scatter or chart.marks_points:
        return points
    if (colours := sum(one.role == "model" for one in chart.lines)) == 1:
        return []
    every = math.ceil(len(points) / _MARKS_ON_A_CURVE) or 1
    return points[every * (colour + 1) // (colours + 1) :: every]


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


def _axis_names(names: Sequence[str]) -> dict[float, str]:
    """All of a few; and of many, some at even steps back from the last."""
    named = [(at, name) for at, name in enumerate(names) if name]
    return dict(named[:: -math.ceil(len(named) / _NAMES_ON_AN_AXIS) or 1])


def _points(line: Line) -> list[tuple[float, float]]:
    return [(x, y) for x, y in zip(line.x, line.y, strict=True) if math.isfinite(x + y)]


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
