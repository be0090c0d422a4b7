"""A single-label classifier's pictures: the part of its matrix worth showing, and its charts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.results import Chart, Figures, Line, Matrix
from ...base.wording import amount, number, whole_name
from ...core.dataset import Dataset
from ...core.pair import Pair
from ..classes.count_metrics import f1, precision, recall
from ..classes.curves import POINTS, curve, ranking_charts, titled
from ..classes.statistic import LabelStatistic
from .confusion import INVALID, Confusion
from .metrics import accuracy, calibration_bins
from .output import classifier
from .tallies import ConfusionOf, LabelsOf, RankingOf, ScoredOf
from .thresholds import class_of_interest, sweep

T = TypeVar("T")

_CLASSES_IN_TEXT = 10
_SHOWN_OF_MANY = 7
_CLASSES_IN_MATRIX = 32
_MARGINS = ("rows", "recall", "precision", "f1")


def classes_to_show(
    confusion: Confusion, focus: Sequence[int], limit: int = _CLASSES_IN_TEXT
) -> Array:
    """All of a few classes. Of many: those in focus, and those they are most confused with."""
    if len(confusion.classes) <= 2:
        return np.arange(len(confusion.classes))
    if len(present := np.flatnonzero(confusion.present)) <= limit:
        return np.union1d(present, focus[:limit]).astype(np.intp)
    room = limit if limit > _CLASSES_IN_TEXT else _SHOWN_OF_MANY
    chosen = list(focus[: room // 2]) or weakest_classes(confusion)[: room // 2].tolist()
    truth, prediction = confusion.truth, confusion.prediction
    traffic = np.zeros(len(confusion.classes) + 1)
    for ours, theirs in ((truth, prediction), (prediction, truth)):
        np.add.at(traffic, theirs, confusion.mass.weights * np.isin(ours, chosen))
    traffic[[*chosen, INVALID]] = 0
    return np.union1d(chosen, largest(traffic, room - len(chosen))).astype(np.intp)


def largest(values: Array, count: int) -> Array:
    """The places of so many values, of those above 0."""
    order = np.argsort(-values, kind="stable")[:count]
    return order[values[order] > 0]


def weakest_classes(confusion: Confusion) -> Array:
    """The true classes, lowest F1 first."""
    present = np.flatnonzero(confusion.actual)
    counts = confusion.counts.of(present)
    return present[np.lexsort((-counts.fn, f1(counts)))]


def matrix_of(confusion: Confusion, shown: Array, focus: Sequence[int], title: str) -> Matrix:
    counts = confusion.counts.of(shown)
    with np.errstate(all="ignore"):
        rates = [map(number, metric(counts)) for metric in (recall, precision, f1)]
    margins = list(map(list, zip(map(amount, confusion.rows[shown]), *rates, strict=True)))
    names, columns, (cells,), marked = _grid([confusion], shown, focus)
    footer = _footer(confusion, shown)
    if unshown := len(set(focus)) - len(marked):
        footer += f"   ({unshown:,} more to look at are left out)"
    return Matrix(title, names, columns, cells.tolist(), _MARGINS, margins, marked, footer)


def change_matrix(
    old: Confusion, new: Confusion, shown: Array, focus: Sequence[int], where: str = ""
) -> Matrix:
    names, columns, (before, after), marked = _grid([old, new], shown, focus)
    cells = np.round(after - before, 9).tolist()
    return Matrix(f"change{where}", names, columns, cells, marked=marked, is_change=True)


def _grid(
    confusions: Sequence[Confusion], shown: Array, focus: Sequence[int]
) -> tuple[list[str], list[str], Array, list[int]]:
    """The names of the rows and of the columns that are used, the cells, and the rows in focus."""
    cells = np.array([confusion.among(shown) for confusion in confusions])
    names = [confusions[0].classes[cls] for cls in shown]
    columns = [*names, "<invalid>", "<other>"]
    used = np.flatnonzero((np.arange(len(columns)) < len(shown)) | cells.any(axis=(0, 1)))
    marked = np.flatnonzero(np.isin(shown, focus)).tolist()
    return names, [columns[at] for at in used], cells[:, :, used], marked


def _footer(confusion: Confusion, shown: Array) -> str:
    if not confusion.total:
        return ""
    present, commonest = confusion.present, int(confusion.actual.argmax())
    constant = f"always predicting {whole_name(confusion.classes[commonest])}"
    parts = [
        f"accuracy {number(accuracy(confusion))} "
        f"({constant}: {number(confusion.actual[commonest] / confusion.total)})",
        f"macro_f1 {number(f1(confusion.counts.of(present)).mean())}",
    ]
    if present.sum() > len(shown):
        parts.append(f"({len(shown)} of {present.sum():,} classes shown)")
    if confusion.mass.weight is not None:
        parts.append("(cells are sums of weights)")
    return "   ".join(parts)


def figures_of(
    key: str, data: Dataset, pair: Pair | None, gated: Any, failing: Sequence[int]
) -> Figures:
    sides = {"": data} if pair is None else {"candidate": pair.new, "baseline": pair.old}
    scored = {name: side for name, side in sides.items() if classifier(side).has_scores}
    charts = [_rankings(scored, failing), _cutoffs(scored), _calibration(scored)] if scored else []
    charts += [_costs(data, gated)] if gated else []
    return Figures(key, _possible(_matrices(sides, failing)), _possible(*charts))


def _possible(*pictures: Iterator[T]) -> list[T]:
    """A picture is never a reason for a gate to fail."""
    drawn: list[T] = []
    for some in pictures:
        with suppress(InputError), np.errstate(all="ignore"):
            drawn += some
    return drawn


def _matrices(sides: Mapping[str, Dataset], failing: Sequence[int]) -> Iterator[Matrix]:
    new, *baseline = confusions = [side.tally(ConfusionOf()) for side in sides.values()]
    fallen = largest(confusions[-1].right - new.right, len(new.classes)).tolist()
    shown = classes_to_show(new, list(dict.fromkeys([*failing, *fallen])), _CLASSES_IN_MATRIX)
    for title, confusion in zip(sides, confusions, strict=True):
        yield matrix_of(confusion, shown, failing, title)
    yield from (change_matrix(old, new, shown, failing) for old in baseline)


def _rankings(sides: Mapping[str, Dataset], failing: Sequence[int]) -> Iterator[Chart]:
    data = next(iter(sides.values()))
    actual, layout = data.tally(LabelsOf()).actual, classifier(data).layout
    ranked = [cls for cls in layout.owners if 0 < actual[cls] < actual.sum()]
    if len(actual) == 2 and ranked and layout.default_class is not None:
        ranked = [layout.default_class]
    yield from ranking_charts(sides, RankingOf, ranked, failing, "class")


def _cutoffs(sides: Mapping[str, Dataset]) -> Iterator[Chart]:
    lines = []
    for name, side in sides.items():
        cutoffs, confusion = sweep(side, points=POINTS)
        counts = confusion.counts.of(class_of_interest(side))
        for metric in (recall, precision, f1):
            title = titled(metric.name, name)
            lines.append(curve(title, cutoffs[::-1], metric(counts)[::-1], name))
    description = f"Recall, precision and F1 at each cut-off.{_extreme('F1 peaks', max, lines[2])}"
    yield Chart("Metrics by cut-off", "cut-off", "value", lines, description=description)


def _costs(data: Dataset, statistic: LabelStatistic) -> Iterator[Chart]:
    cutoffs, confusion = sweep(data, statistic.amounts, points=POINTS)
    is_relative = statistic.parameters["normalize"]
    unit = "cost relative to the best constant" if is_relative else "cost per row"
    line = curve(unit, cutoffs[::-1], statistic.values(confusion)[::-1], "")
    description = f"The {unit} at each cut-off.{_extreme('It is lowest', min, line)}"
    title = f"Cost by cut-off: {statistic.label}"
    yield Chart(title, "cut-off", unit, [line], description=description)


def _extreme(opening: str, pick: Callable[..., Any], line: Line) -> str:
    if not line.x:
        return ""
    y, x = pick(zip(line.y, line.x, strict=True))
    return f" {opening} at {number(y)}, with a cut-off of {number(x)}."


def _calibration(sides: Mapping[str, Dataset]) -> Iterator[Chart]:
    lines = [Line("calibrated", [0, 1], [0, 1], "reference")]
    for name, side in sides.items():
        weight, stated, observed = calibration_bins(side.tally(ScoredOf("confidence")), 10)
        lines.append(curve(name or "model", stated / weight, observed / weight, name))
    gap = max((abs(x - y) for x, y in zip(lines[1].x, lines[1].y, strict=True)), default=0)
    description = f"Observed frequency differs from stated probability by up to {number(gap)}."
    yield Chart("Calibration", "stated probability", "observed frequency", lines, True, description)
