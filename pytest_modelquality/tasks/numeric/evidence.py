"""Where a regression model's errors are: by the size of the truth, by sign, and by line."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, cast

import numpy as np

from ...base.arrays import Array
from ...base.results import Chart, Check, Figures, Line, TextTable
from ...base.wording import amount, number
from ...core.dataset import Dataset, Tallies
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...evidence import Evidence, sides_of
from ...gates.findings import Finding
from ..means.statistic import MeanStatistic
from ..means.tallies import CountOf, MeanOf, each_row, with_weight
from ..means.task import moved_rows, worst_rows
from .metrics import loss_of
from .output import ABSOLUTE_ERROR, ERROR, PREDICTION, TRUTH

_PARTS = 10
_BINS = 30


def explain_limit(failed: Sequence[Finding], part: Tallies) -> Evidence:
    check, statistic = failed[0].check, failed[0].statistic
    if not isinstance(statistic, MeanStatistic):
        return Evidence()
    if check.value is None:
        is_undefined = statistic.term.then(np.isfinite).then(np.invert)
        return Evidence(footnotes=list(worst_rows(part, is_undefined, "undefined first in")))
    # Of a share such as `within`, every miss is as bad as any other, so their sizes rank them.
    loss = loss_of(statistic) if statistic.metric.direction < 0 else ABSOLUTE_ERROR
    return Evidence(
        [_bias(part)],
        tables=list(_by_tenth({"": part}, f" in {check.slice}" if check.is_in_a_slice else "")),
        footnotes=list(worst_rows(part, loss, "largest errors")),
    )


def explain_drop(failed: Sequence[Finding], pair: Pair) -> Evidence:
    sides, where = sides_of(failed[0], pair, failed[0].statistic)
    moved = moved_rows(sides.new, loss_of(failed[0].statistic), "row", where)
    was, now = (number(side.tally(MeanOf(ERROR))) for side in (sides.old, sides.new))
    return Evidence(
        [f"{moved} The bias went from {was} to {now}."],
        tables=list(_by_tenth({"old ": sides.old, "new ": sides.new}, where)),
    )


def draw(
    key: str, data: Dataset, pair: Pair | None, gated: Statistic | None, failed: Sequence[Check]
) -> Figures:
    if not isinstance(data, Rows) or not with_weight(data).size:
        return Figures(key)
    sides = {"old ": pair.old, "new ": pair.new} if pair else {"": data}
    charts = list(_predicted_against_true(with_weight(data), pair))
    return Figures(key, charts=charts, tables=[] if failed else list(_by_tenth(sides)))


def _bias(data: Tallies) -> str:
    high, low = (data.tally(CountOf(ERROR.then(way, 0))) for way in (np.greater, np.less))
    return (
        f"The bias (prediction less truth) is {number(data.tally(MeanOf(ERROR)))}: "
        f"{high:,} of {data.size:,} predictions are too high, and {low:,} too low."
    )


def _by_tenth(sides: Mapping[str, Tallies], where: str = "") -> Iterator[TextTable]:
    """Each side's error. An engine cannot sort its rows into exact tenths, so it gets no table."""
    models = [with_weight(side) for side in sides.values() if isinstance(side, Rows)]
    if not models or not models[0].size:
        return
    truth = each_row(models[0], TRUTH)
    # Equal values stay together, so there may be fewer parts than ten.
    edges = np.quantile(truth, np.arange(1, _PARTS) / _PARTS, method="higher")
    tenths, rows = np.searchsorted(edges, truth, "right"), []
    digits = _decimals(models[-1].tally(MeanOf(ABSOLUTE_ERROR)))
    for tenth in np.flatnonzero(np.bincount(tenths)):
        members = np.flatnonzero(tenths == tenth)
        parts = [model.take(members) for model in models]
        means = [part.tally(MeanOf(term)) for term in (ABSOLUTE_ERROR, ERROR) for part in parts]
        span = _span(truth[members], truth, digits)
        rows.append([span, amount(len(members)), *(number(mean, digits) for mean in means)])
    header = ["truth", "rows", *(side + what for what in ("mae", "bias") for side in sides)]
    yield TextTable(f"error by tenth of the truth{where}", header, rows)


def _span(part: Array, whole: Array, digits: int) -> str:
    """The outer tenths are open, since the most extreme value would single out its row."""
    low, high = number(part.min(), digits), number(part.max(), digits)
    if part.min() == whole.min():
        return "all" if len(part) == len(whole) else f"up to {high}"
    return f"from {low}" if part.max() == whole.max() else f"{low} to {high}"


def _decimals(error: float) -> int:
    """Enough for three figures of a usual error, which suits every number beside it."""
    return max(2 - math.floor(math.log10(error)), 0) if 0 < error < math.inf else 3


def _predicted_against_true(rows: Rows, pair: Pair | None) -> Iterator[Chart]:
    """Counts on a grid, since a row's own values are cells, which no report may hold."""
    sides: dict[Literal["model", "baseline"], Rows] = {"model": rows}
    if pair and (old := with_weight(cast(Rows, pair.old))).size:
        sides["baseline"] = old
    points = {
        role: np.array([each_row(side, TRUTH), each_row(side, PREDICTION)])
        for role, side in sides.items()
    }
    low = float(min(values.min() for values in points.values()))
    high = float(max(values.max() for values in points.values()))
    step = _round_step(high / _BINS - low / _BINS or abs(high) / _BINS or 1)
    ends = [math.floor(low / step) * step, (math.floor(high / step) + 1) * step]
    for role, side in sides.items():
        x, y, counts = _binned(points[role], step)
        lines = [
            Line("rows (more where larger)", x, y, role, is_scatter=True, counts=counts),
            Line("no error", ends, ends, "reference"),
        ]
        title = "Predicted against true" + (", baseline" if role == "baseline" else "")
        description = (
            f"Predicted against true values of {side.size:,} rows, in bins of {step:g}. The mean "
            f"absolute error is {number(side.tally(MeanOf(ABSOLUTE_ERROR)))}. {_bias(side)}"
        )
        yield Chart(title, "true", "predicted", lines, description=description)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next((power * factor for factor in (1, 2, 5) if power * factor >= least), power * 10)


def _binned(points: Array, step: float) -> tuple[list[float], list[float], list[int]]:
    """The centres of the squares that hold rows, and how many each holds."""
    squares = np.floor(points / step)
    first, across = squares.min(), int(np.ptp(squares)) + 1
    column, row = (squares - first).astype(np.intp)
    counts = np.bincount(column * across + row)
    held = np.flatnonzero(counts)
    x, y = (np.array(np.divmod(held, across)) + first + 0.5) * step
    return x.tolist(), y.tolist(), counts[held].tolist()
