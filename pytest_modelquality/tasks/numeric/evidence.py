"""Where a regression model's errors are: by the size of the truth, by sign, and by line."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.results import Chart, Check, Line, TextTable
from ...base.wording import alike, amount, number, short
from ...core.dataset import Tallies
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...evidence import Evidence, Pictures, Scene, Side, is_too_good, place_of, sides_of
from ...gates.findings import Finding
from ..means.statistic import MeanStatistic
from ..means.tallies import CountOf, MeanOf, each_row, with_weight
from ..means.task import moved_rows, worst_rows
from ..means.values import Term
from .metrics import ABSOLUTE_ERROR, ERROR, PREDICTION, TRUTH, coverage, error_of, has_its_own_loss

_PARTS = 10
_BINS = 24
_BINS_A_TICK = 4


def explain_limit(failed: Sequence[Finding], part: Tallies) -> Evidence:
    check, statistic = failed[0].check, failed[0].statistic
    if not isinstance(statistic, MeanStatistic):
        return
    if check.value is None:
        yield from worst_rows(part, ~Term.of(np.isfinite, statistic.term), "undefined first in")
        return
    yield from _by_tenth({"": part}, statistic, place_of(check))
    is_coverage = statistic.metric is coverage
    yield _outside(statistic, part) if is_coverage else _bias(part, place_of(check))
    if not is_too_good(failed[0]):
        loss, limit = _blame(check, statistic)
        title = "outside first in" if is_coverage else "largest errors"
        yield from worst_rows(part, loss, title, above=limit)


def _blame(check: Check, statistic: MeanStatistic) -> tuple[Term, float]:
    """A loss, and what it is above only in the rows that work against the limit."""
    metric, term = statistic.metric, statistic.term
    if metric is coverage:
        return 1 - term, 0
    if metric.is_share_of_rows:  # Every miss is as bad as another, so sizes rank them.
        return Term.of(np.where, term, 0, ABSOLUTE_ERROR), 0
    if metric.divisor:
        return ABSOLUTE_ERROR, 0
    if check.min is not None and (check.max is None or (check.value or 0) < check.min):
        return -term, -check.min
    return Term.of(np.sqrt, term) if metric.finish is math.sqrt else term, check.max or 0


def explain_drop(failed: Sequence[Finding], pair: Pair) -> Evidence:
    statistic = failed[0].statistic
    sides, where = sides_of(failed[0], pair, statistic)
    loss = statistic.loss if has_its_own_loss(statistic) else error_of(statistic)[1]
    moved = moved_rows(sides.new, loss, "row", where)
    yield from _by_tenth({"old ": sides.old, "new ": sides.new}, statistic, where)
    if statistic.metric is coverage:
        yield f"{moved} {_outside(statistic, sides.new)}"
    else:
        was, now = alike(*(side.tally(MeanOf(ERROR)) for side in (sides.old, sides.new)))
        yield f"{moved} The bias went from {was} to {now}."


def draw(scene: Scene) -> Pictures:
    data, pair = scene.data, scene.pair
    if not isinstance(data, Rows) or not with_weight(data).size:
        return
    if pair and not with_weight(cast(Rows, pair.old)).size:
        scene = replace(scene, pair=None)
    drawn = {side: with_weight(cast(Rows, rows)) for side, rows in scene.sides.items()}
    yield _errors_by_tenth(scene, drawn)
    yield from _predicted_against_true(drawn)
    if not scene.failed:
        sides = {"old ": pair.old, "new ": pair.new} if pair else {"": data}
        yield from _by_tenth(sides, scene.gated)


def _outside(statistic: Statistic, data: Tallies) -> str:
    below = data.tally(CountOf(Term.further(statistic.parameters["lower"]) > TRUTH))
    above = data.size - data.tally(CountOf(error_of(statistic)[1])) - below
    return f"{below:,} of {data.size:,} true values are below their interval, and {above:,} above."


def _bias(data: Tallies, where: str = "") -> str:
    high, low = data.tally(CountOf(ERROR > 0)), data.tally(CountOf(ERROR < 0))
    return (
        f"The bias (prediction less truth){where} is {number(data.tally(MeanOf(ERROR)))}: "
        f"{high:,} of {data.size:,} predictions are too high, and {low:,} too low."
    )


def _by_tenth(
    sides: Mapping[str, Tallies], statistic: Statistic | None, where: str = ""
) -> Iterator[TextTable]:
    """Each side's error. An engine cannot sort its rows into exact tenths, so it gets no table."""
    models = [with_weight(side) for side in sides.values() if isinstance(side, Rows)]
    if not models or not models[0].size:
        return
    truth, rows = each_row(models[0], TRUTH), []
    name, error = error_of(statistic)
    own, digits = (_decimals(models[-1].tally(MeanOf(term))) for term in (error, ABSOLUTE_ERROR))
    for members in _tenths(truth):
        parts = [model.take(members) for model in models]
        errors = [number(part.tally(MeanOf(error)), own) for part in parts]
        biases = [number(part.tally(MeanOf(ERROR)), digits) for part in parts]
        rows.append([_span(truth[members], truth, digits), amount(len(members)), *errors, *biases])
    header = ["truth", "rows", *(side + what for what in (name, "bias") for side in sides)]
    yield TextTable(f"error by tenth of the truth{where}", header, rows)


def _tenths(truth: Array) -> list[Array]:
    """The rows of each. Equal values stay together, so there may be fewer than ten."""
    edges = np.quantile(truth, np.arange(1, _PARTS) / _PARTS, method="higher")
    tenths = np.searchsorted(edges, truth, "right")
    return [np.flatnonzero(tenths == tenth) for tenth in np.flatnonzero(np.bincount(tenths))]


def _span(part: Array, whole: Array, digits: int) -> str:
    """The outer tenths are open, since the most extreme value would single out its row."""
    low, high = number(part.min(), digits), number(part.max(), digits)
    if part.min() == whole.min():
        return "all" if len(part) == len(whole) else f"up to {high}"
    if part.max() == whole.max():
        return f"from {low}"
    return low if low == high else f"{low} to {high}"


def _decimals(error: float) -> int:
    """Enough for three figures of a usual error, which suits every number beside it."""
    return max(2 - math.floor(math.log10(error)), 0) if 0 < error < math.inf else 3


def _errors_by_tenth(scene: Scene, sides: Mapping[Side, Rows]) -> Chart:
    name, error = error_of(scene.gated)
    truth = each_row(sides["model"], TRUTH)
    tenths, lines = _tenths(truth), []
    for side, rows in sides.items():
        errors = [rows.take(members).tally(MeanOf(error)) for members in tenths]
        lines.append(Line(scene.name_of(side, name), list(range(len(tenths))), errors, side))
    return Chart(
        f"{'Error' if error is ABSOLUTE_ERROR else name} by tenth of the truth",
        "middle true value of the tenth",
        name,
        lines,
        marks_points=True,
        x_names=short(*(np.median(truth[members]) for members in tenths)),
        is_of_sizes=True,
    )


def _predicted_against_true(sides: Mapping[Side, Rows]) -> Iterator[Chart]:
    """Counts on a grid, since a row's own values are cells, which no report may hold.

    Its lines are percentiles, so that neither a skew nor a wild row heaps the rest in one square.
    """
    points = {
        side: np.array([each_row(rows, TRUTH), each_row(rows, PREDICTION)])
        for side, rows in sides.items()
    }
    edges = np.unique(np.quantile(list(points.values()), np.arange(1, _BINS) / _BINS))
    names, ends = _tick_names(edges), [-0.5, len(edges) - 0.5]
    for side, rows in sides.items():
        column, row = np.searchsorted(edges, points[side], "right")
        counts = np.bincount(column * _BINS + row)
        held = np.flatnonzero(counts)
        x, y = (np.array(np.divmod(held, _BINS)) - 0.5).tolist()
        lines = [
            Line("rows (more where larger)", x, y, side, True, counts[held].tolist()),
            Line("no error", ends, ends, "reference"),
        ]
        yield Chart(
            "Predicted against true" + (", baseline" if side == "baseline" else ""),
            "true (spaced by percentile)",
            "predicted",
            lines,
            description=f"Predicted against true values of {rows.size:,} rows. The mean absolute "
            f"error is {number(rows.tally(MeanOf(ABSOLUTE_ERROR)))}. {_bias(rows)}",
            x_names=names,
            y_names=names,
        )


def _tick_names(edges: Array) -> list[str]:
    """Blank, but for a few at even steps."""
    every = math.ceil(len(edges) / _BINS * _BINS_A_TICK)
    named = range(every // 2, len(edges), every)
    names = dict(zip(named, short(*edges[named]), strict=True))
    return [names.get(at, "") for at in range(len(edges))]
