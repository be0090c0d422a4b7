"""A single-label classifier's pictures: the part of its matrix worth showing, and its charts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.results import Chart, Check, Figures, Line, Matrix
from ...base.wording import amount, number, whole_name
from ...core.dataset import Dataset
from ...core.pair import Pair
from ...core.statistic import Statistic
from ..classes.count_metrics import f1, precision, recall
from ..classes.curves import POINTS, curve, ranking_charts, titled
from .confusion import Confusion
from .metrics import accuracy, calibration_bins
from .output import classifier
from .tallies import ConfusionOf, LabelsOf, RankingOf, ScoredOf
from .thresholds import sweep

_CLASSES_IN_TEXT = 10
_SHOWN_OF_MANY = 7
_CLASSES_IN_MATRIX = 32
_MARGINS = ("rows", "recall", "precision", "f1")


def classes_to_show(
    confusion: Confusion, focus: Sequence[int], limit: int = _CLASSES_IN_TEXT
) -> Array:
    """All of a few classes. Of many: those in focus, and those they are most confused with."""
    present = np.flatnonzero(confusion.present)
    if len(confusion.classes) <= 2:
        return np.arange(len(confusion.classes))
    if len(present) <= limit:
        return np.union1d(present, focus[:limit]).astype(np.intp)
    room = limit if limit > _CLASSES_IN_TEXT else _SHOWN_OF_MANY
    chosen = list(focus[: room // 2]) or weakest_classes(confusion)[: room // 2].tolist()
    truth, prediction = confusion.truth, confusion.prediction
    wrong = (truth != prediction) & (prediction >= 0)
    traffic = np.zeros(len(confusion.classes))
    for ours, theirs in ((truth, prediction), (prediction, truth)):
        involved = wrong & np.isin(ours, chosen)
        np.add.at(traffic, theirs[involved], confusion.mass.weights[involved])
    traffic[chosen] = 0
    partners = np.argsort(-traffic, kind="stable")[: room - len(chosen)]
    return np.union1d(chosen, partners[traffic[partners] > 0]).astype(np.intp)


def weakest_classes(confusion: Confusion) -> Array:
    """The true classes, lowest F1 first."""
    present = np.flatnonzero(confusion.actual)
    counts = confusion.counts.of(present)
    return present[np.lexsort((-counts.fn, f1(counts)))]


def matrix_of(
    confusion: Confusion, shown: Array, focus: Sequence[int] = (), title: str = ""
) -> Matrix:
    columns, cells = _cells([confusion], shown)
    counts = confusion.counts.of(shown)
    with np.errstate(all="ignore"):
        rates = [metric(counts) for metric in (recall, precision, f1)]
    margins = [
        [amount(size), *map(number, row)]
        for size, *row in zip(confusion.rows[shown], *rates, strict=True)
    ]
    marked = _marked(shown, focus)
    names = [confusion.classes[cls] for cls in shown]
    footer = _footer(confusion, shown)
    if unshown := len(set(focus)) - len(marked):
        footer += f"   ({unshown:,} more to look at are left out)"
    return Matrix(title, names, columns, cells[0].tolist(), _MARGINS, margins, marked, footer)


def change_matrix(
    old: Confusion, new: Confusion, shown: Array, focus: Sequence[int] = ()
) -> Matrix:
    columns, (before, after) = _cells([old, new], shown)
    names = [new.classes[cls] for cls in shown]
    cells = np.round(after - before, 9).tolist()
    return Matrix("change", names, columns, cells, marked=_marked(shown, focus), is_change=True)


def _marked(shown: Array, focus: Sequence[int]) -> list[int]:
    return [position for position, cls in enumerate(shown) if cls in focus]


def _cells(confusions: Sequence[Confusion], shown: Array) -> tuple[list[str], Array]:
    """The shown columns, then one for all other classes and one for invalid answers, if used."""
    cells = np.array([confusion.among(shown) for confusion in confusions])
    names = [*(confusions[0].classes[cls] for cls in shown), "<invalid>", "<other>"]
    used = np.flatnonzero((np.arange(len(names)) < len(shown)) | cells.any(axis=(0, 1)))
    return [names[column] for column in used], cells[:, :, used]


def _footer(confusion: Confusion, shown: Array) -> str:
    if not confusion.total:
        return ""
    present = confusion.present
    macro_f1 = f1(confusion.counts.of(present)).mean()
    commonest = int(confusion.actual.argmax())
    no_skill = number(confusion.actual[commonest] / confusion.total)
    parts = [
        f"accuracy {number(accuracy(confusion))} "
        f"(always predicting {whole_name(confusion.classes[commonest])}: {no_skill})",
        f"macro_f1 {number(macro_f1)}",
    ]
    if (total := int(present.sum())) > len(shown):
        parts.append(f"({len(shown)} of {total:,} classes shown)")
    if confusion.mass.weight is not None:
        parts.append("(cells are sums of weights)")
    return "   ".join(parts)


def draw(
    key: str, data: Dataset, pair: Pair | None, gated: Statistic | None, failed: Sequence[Check]
) -> Figures:
    """Whatever can be drawn: a picture is never a reason for a gate to fail."""
    sides = {"": data} if pair is None else {"candidate": pair.new, "baseline": pair.old}
    scored = {name: side for name, side in sides.items() if classifier(side).has_scores}
    place = {name: cls for cls, name in enumerate(classifier(_candidate(sides)).classes.names)}
    failing = list(dict.fromkeys(place[check.cls] for check in failed if check.cls in place))
    matrices: list[Matrix] = []
    charts: list[Chart] = []
    with np.errstate(all="ignore"):
        with suppress(InputError):
            matrices += _matrices(sides, failing)
        if scored:
            every = _ranking_charts(scored, failing), _cutoff_charts(scored), _calibration(scored)
            for some in every:
                with suppress(InputError):
                    charts += some
        if gated:
            with suppress(InputError):
                charts.append(_cost_chart(data, gated))
    return Figures(key, matrices, charts)


def _candidate(sides: Mapping[str, Dataset]) -> Dataset:
    return next(iter(sides.values()))


def _matrices(sides: Mapping[str, Dataset], failing: Sequence[int]) -> list[Matrix]:
    new, *baseline = (side.tally(ConfusionOf()) for side in sides.values())
    if not baseline:
        return [matrix_of(new, classes_to_show(new, failing, _CLASSES_IN_MATRIX), failing)]
    (old,) = baseline
    lost = old.right - new.right
    fallen = np.argsort(-lost, kind="stable")[: np.count_nonzero(lost > 0)].tolist()
    shown = classes_to_show(new, list(dict.fromkeys([*failing, *fallen])), _CLASSES_IN_MATRIX)
    return [
        matrix_of(new, shown, failing, "candidate"),
        matrix_of(old, shown, failing, "baseline"),
        change_matrix(old, new, shown, failing),
    ]


def _ranking_charts(sides: Mapping[str, Dataset], failing: Sequence[int]) -> Iterator[Chart]:
    data = _candidate(sides)
    actual, layout = data.tally(LabelsOf()).actual, classifier(data).layout
    ranked = [cls for cls in layout.owners if 0 < actual[cls] < actual.sum()]
    if len(actual) == 2 and ranked and layout.default_class is not None:
        ranked = [layout.default_class]
    yield from ranking_charts(sides, RankingOf, ranked, failing, "class")


def _cutoff_charts(sides: Mapping[str, Dataset]) -> Iterator[Chart]:
    lines = []
    for name, side in sides.items():
        cls = classifier(side).layout.cut_class
        cutoffs, confusion = sweep(side, points=POINTS)
        shown = classifier(side).layout.default_class
        counts = confusion.counts.of(cls if shown is None else shown)
        for metric in (recall, precision, f1):
            title = titled(metric.name, name)
            lines.append(curve(title, cutoffs[::-1], metric(counts)[::-1], name))
    description = f"Recall, precision and F1 at each cut-off.{_extreme('F1 peaks', max, lines[2])}"
    yield Chart("Metrics by cut-off", "cut-off", "value", lines, description=description)


def _cost_chart(data: Dataset, statistic: Any) -> Chart:
    cutoffs, confusion = sweep(data, statistic.amounts, points=POINTS)
    is_relative = statistic.parameters["normalize"]
    unit = "cost relative to the best constant" if is_relative else "cost per row"
    line = curve(unit, cutoffs[::-1], statistic.values(confusion)[::-1], "")
    description = f"The {unit} at each cut-off.{_extreme('It is lowest', min, line)}"
    title = f"Cost by cut-off: {statistic.label}"
    return Chart(title, "cut-off", unit, [line], description=description)


def _extreme(opening: str, pick: Callable[[Iterable[Any]], Any], line: Line) -> str:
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
