"""How a value is spread over the items, and which items are to blame."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from ...base.arrays import Array
from ...base.results import Chart, Line, TextTable
from ...base.wording import alike, amount, counted, number, printable
from ...core.dataset import Tallies
from ...core.pair import Pair
from ...core.rows import Rows
from ...evidence import Evidence, Pictures, Scene, place_of, sides_of
from ...gates.findings import Finding
from ..means.tallies import HighestOf, LowestOf, MeanOf, TotalWeight, each_row, with_weight
from ..means.task import moved_rows, worst_rows
from .items import Value, items_of
from .metrics import RatioStatistic, ValueStatistic

_BANDS = 10
_PERCENTILES = (0, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1)
"""Close together in the tails, where a tenth would hide a doubling."""
_POINTS_DRAWN = 400
_VALUES_DRAWN = 6


def explain_limit(failed: Sequence[Finding], part: Tallies) -> Evidence:
    check, statistic = failed[0].check, failed[0].statistic
    if not isinstance(statistic, ValueStatistic) or check.value is None:
        return
    is_too_high = check.max is not None and (check.min is None or check.value > check.max)
    pull, limit = statistic.term, (check.max if is_too_high else check.min) or 0
    if isinstance(statistic, RatioStatistic):
        pull, limit = statistic.excess(limit), 0
    blamed, limit = (pull, limit) if is_too_high else (-pull, -limit)
    title = f"items that {'raise' if is_too_high else 'lower'} it most"
    items = counted(part.size, "item") + place_of(check)
    yield f"Across {items}, {printable(check.cls)} {_extent(statistic, part)}."
    yield from _spread(statistic.value, {"items": part}, place_of(check))
    yield from worst_rows(part, blamed, title, above=limit)


def explain_drop(failed: Sequence[Finding], pair: Pair) -> Evidence:
    if not isinstance(statistic := failed[0].statistic, ValueStatistic):
        return
    name, (sides, where) = printable(statistic.value.name), sides_of(failed[0], pair, statistic)
    loss, sums = statistic.loss, ""
    if isinstance(statistic, RatioStatistic):
        sums = f" It went from {_sums(statistic, sides.old)} to {_sums(statistic, sides.new)}."
        if failed[0].check.drop is None or not statistic.read(sides.new).defined:
            yield f"{name} has no denominator{where}.{sums}"
            return
        loss = statistic.linearized(sides)[0] * -statistic.metric.direction
    yield f"In {name}, {moved_rows(sides.new, loss, 'item', where)}{sums}"
    yield from _spread(statistic.value, {"baseline": sides.old, "candidate": sides.new}, where)


def draw(scene: Scene) -> Pictures:
    if not isinstance(data := scene.data, Rows):
        return
    blamed = {check.cls for check in scene.failed}
    drawable = [value for value in items_of(data).declared.values() if len(_sorted(value, data))]
    drawable.sort(key=lambda value: value.name not in blamed)
    yield from (_chart(value, data, scene.pair) for value in drawable[:_VALUES_DRAWN])


def _extent(statistic: ValueStatistic, part: Tallies) -> str:
    if isinstance(statistic, RatioStatistic):
        return f"is {_sums(statistic, part)}"
    own = statistic.value.own
    lowest, highest = alike(part.tally(LowestOf(own)), part.tally(HighestOf(own)))
    return f"runs from {lowest} to {highest}"


def _sums(statistic: RatioStatistic, part: Tallies) -> str:
    weight = part.tally(TotalWeight())
    sums = (part.tally(MeanOf(term)) * weight for term in statistic.summed)
    return " / ".join(amount(float(f"{one:.12g}")) for one in sums)  # So that counts stay whole.


def _spread(value: Value, sides: Mapping[str, Tallies], where: str) -> Iterator[TextTable]:
    """The items at each of a few whole values; or else in bands."""
    each = [_sorted(value, side) for side in sides.values() if isinstance(side, Rows)]
    if not each or not len(distinct := np.unique(np.concatenate(each))):
        return
    are_grades = len(distinct) <= _BANDS + 1 and np.array_equal(distinct, distinct.round())
    if are_grades or len(distinct) == 1:
        starts, names = distinct, list(map(amount, distinct))
    else:
        edges = _edges(np.concatenate(each))
        starts, names = edges[:-1], [f"{low} to {high}" for low, high in pairwise(alike(*edges))]
    counts = [np.diff(np.searchsorted(values, starts), append=len(values)) for values in each]
    rows = [
        [band, *map(amount, cells)]
        for band, *cells in zip(names, *counts, strict=True)
        if any(cells)
    ]
    name = printable(value.name)
    yield TextTable(f"items by {name}{where}", [name, *sides], rows)


def _edges(values: Array) -> Array:
    """Of one width; or at percentiles, if most values would then share a band."""
    shares = np.linspace(0, 1, _BANDS + 1)
    even = values.min() * (1 - shares) + values.max() * shares
    if np.bincount(np.searchsorted(even[1:-1], values, "right")).max() <= len(values) / 2:
        return np.asarray(even)
    return np.unique(np.quantile(values, _PERCENTILES))


def _chart(value: Value, data: Rows, pair: Pair | None) -> Chart:
    values, title = _sorted(value, data), printable(value.name)
    lines = [Line("candidate" if pair else title, *_curve(values), "model")]
    was = items_of(pair.old).declared.get(value.name) if pair else None
    if pair and was and len(old := _sorted(was, cast(Rows, pair.old))):
        lines.append(Line("baseline", *_curve(old), "baseline"))
    description = (
        f"The items in rising order of {title}: from {number(values[0])} to {number(values[-1])}, "
        f"with {number(values[len(values) // 2])} in the middle."
    )
    return Chart(
        f"Spread of {title}",
        "share of the items",
        title,
        lines,
        description=description,
        is_of_sizes=True,
    )


def _curve(values: Array) -> tuple[list[float], list[float]]:
    shown = np.linspace(0, len(values) - 1, min(len(values), _POINTS_DRAWN)).round().astype(np.intp)
    return ((shown + 0.5) / len(values)).tolist(), values[shown].tolist()


def _sorted(value: Value, rows: Rows) -> Array:
    values = each_row(with_weight(rows), value.own)
    return np.sort(values[np.isfinite(values)])
