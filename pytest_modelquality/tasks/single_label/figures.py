"""A single-label classifier's pictures: the part of its matrix worth showing, and its charts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.results import Chart, Line, Matrix
from ...base.wording import amount, number, whole_name
from ...core.dataset import Dataset
from ...evidence import Pictures, Scene, Side, largest, led_by
from ..classes.count_metrics import f1, precision, recall
from ..classes.curves import POINTS, curve, failing_classes, ranking_charts, titled
from ..classes.statistic import LabelStatistic
from .confusion import INVALID, Confusion
from .metrics import accuracy, calibration_bins
from .output import classifier
from .statistics import ONE_CLASS_EACH
from .tallies import ConfusionOf, ScoredOf
from .thresholds import class_of_interest, sweep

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


def weakest_classes(confusion: Confusion) -> Array:
    """The true classes, lowest F1 first."""
    present = np.flatnonzero(confusion.actual)
    counts = confusion.counts.of(present)
    return present[np.lexsort((-counts.fn, f1(counts)))]


def matrix_of(confusion: Confusion, shown: Array, focus: Sequence[int], title: str) -> Matrix:
    counts = confusion.counts.of(shown)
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


def draw(scene: Scene) -> Pictures:
    failing = failing_classes(scene)
    scored = {side: data for side, data in scene.sides.items() if classifier(data).has_scores}
    wanted: list[Pictures] = [_matrices(scene, failing)]
    if scored:
        wanted.append(ranking_charts(scored, ONE_CLASS_EACH, failing))
        wanted += _cutoffs(scored), _calibration(scene, scored)
    if scene.gated:
        wanted.append(_costs(scene.data, cast(LabelStatistic, scene.gated)))
    for pictures in wanted:
        with suppress(InputError):  # A picture is never a reason for a gate to fail.
            yield from pictures


def _matrices(scene: Scene, failing: Sequence[int]) -> Iterator[Matrix]:
    new, *baseline = confusions = [data.tally(ConfusionOf()) for data in scene.sides.values()]
    fallen = largest(confusions[-1].right - new.right, len(new.classes))
    shown = classes_to_show(new, led_by(failing, fallen), _CLASSES_IN_MATRIX)
    for side, confusion in zip(scene.sides, confusions, strict=True):
        yield matrix_of(confusion, shown, failing, scene.name_of(side, alone=""))
    yield from (change_matrix(old, new, shown, failing) for old in baseline)


def _cutoffs(sides: Mapping[Side, Dataset]) -> Iterator[Chart]:
    lines = []
    for side, data in sides.items():
        cutoffs, confusion = sweep(data, points=POINTS)
        counts = confusion.counts.of(class_of_interest(data))
        for metric in (recall, precision, f1):
            title = titled(metric.name, side)
            lines.append(curve(title, cutoffs[::-1], metric(counts)[::-1], side))
    description = f"Recall, precision and F1 at each cut-off.{_extreme('F1 peaks', max, lines[2])}"
    yield Chart("Metrics by cut-off", "cut-off", "value", lines, description=description)


def _costs(data: Dataset, statistic: LabelStatistic) -> Iterator[Chart]:
    cutoffs, confusion = sweep(data, statistic.amounts, points=POINTS)
    is_relative = statistic.parameters["normalize"]
    unit = "cost relative to the best constant" if is_relative else "cost per row"
    line = curve(unit, cutoffs[::-1], statistic.values(confusion)[::-1], "model")
    description = f"The {unit} at each cut-off.{_extreme('It is lowest', min, line)}"
    title = f"Cost by cut-off: {statistic.label}"
    yield Chart(title, "cut-off", unit, [line], description=description)


def _extreme(opening: str, pick: Callable[..., Any], line: Line) -> str:
    if not line.x:
        return ""
    y, x = pick(zip(line.y, line.x, strict=True))
    return f" {opening} at {number(y)}, with a cut-off of {number(x)}."


def _calibration(scene: Scene, sides: Mapping[Side, Dataset]) -> Iterator[Chart]:
    lines = [Line("calibrated", [0, 1], [0, 1], "reference")]
    for side, data in sides.items():
        weight, stated, observed = calibration_bins(data.tally(ScoredOf("confidence")), 10)
        lines.append(curve(scene.name_of(side), stated / weight, observed / weight, side))
    gap = max((abs(x - y) for x, y in zip(lines[1].x, lines[1].y, strict=True)), default=0)
    description = f"Observed frequency differs from stated probability by up to {number(gap)}."
    yield Chart("Calibration", "stated probability", "observed frequency", lines, True, description)
