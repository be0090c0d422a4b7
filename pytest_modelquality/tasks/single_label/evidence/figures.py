"""A classifier's pictures in the HTML report."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np

from ....base.errors import InputError
from ....base.results import Chart, Check, Figures, Line, Matrix
from ....base.wording import number, whole_name
from ....core.dataset import Dataset
from ....core.pair import Pair
from ....core.statistic import Statistic
from ...classes import count_metrics
from ...classes import ranking_metrics as ranks
from ...classes.curves import CLASSES_IN_CURVES, POINTS, curve, ranking_charts, titled
from ..cutoffs import sweep
from ..metrics.costs import CostMetric
from ..metrics.probabilities import calibration_bins
from ..output import classifier
from ..tallies import Census, ConfusionOf, RankingOf, ScoredOf
from .matrices import change_matrix, classes_to_show, matrix_of

_CLASSES_IN_MATRIX = 32


def is_drawn(statistic: Statistic) -> bool:
    return isinstance(statistic.metric, CostMetric)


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
    classes, names = _classes_to_draw(data, failing), classifier(data).classes.names
    if not classes:
        return
    scored = len(classifier(data).layout.owners)
    scope = f": the weakest {len(classes)} of {scored:,}" if scored > max(len(classes), 2) else ""
    rankings = {
        name: {f"class {whole_name(names[cls])}": side.tally(RankingOf(cls)) for cls in classes}
        for name, side in sides.items()
    }
    yield from ranking_charts(rankings, scope)


def _classes_to_draw(data: Dataset, failing: Sequence[int]) -> list[int]:
    actual, layout = data.tally(Census()).actual, classifier(data).layout
    scored = [cls for cls in layout.owners if 0 < actual[cls] < actual.sum()]
    if len(classifier(data).classes) == 2 and scored and layout.default_class is not None:
        return [layout.default_class]

    def strength(cls: int) -> tuple[bool, float]:
        return cls not in failing, ranks.average_precision(data.tally(RankingOf(cls)))

    return sorted(sorted(scored, key=strength)[:CLASSES_IN_CURVES])


def _cutoff_charts(sides: Mapping[str, Dataset]) -> Iterator[Chart]:
    lines = []
    for name, side in sides.items():
        cls = classifier(side).layout.cut_class
        cutoffs, confusion = sweep(side, points=POINTS)
        shown = classifier(side).layout.default_class
        counts = confusion.counts.map(itemgetter(cls if shown is None else shown))
        for metric in (count_metrics.recall, count_metrics.precision, count_metrics.f1):
            title = titled(metric.name, name)
            lines.append(curve(title, cutoffs[::-1], metric(counts)[::-1], name))
    f1 = lines[2]
    description = f"Recall, precision and F1 at each cut-off.{_extreme('F1 peaks', max, f1)}"
    yield Chart("Metrics by cut-off", "cut-off", "value", lines, description=description)


def _cost_chart(data: Dataset, statistic: Any) -> Chart:
    cutoffs, confusion = sweep(data, statistic.amounts, points=POINTS)
    unit = (
        "cost relative to the best constant"
        if statistic.parameters["normalize"]
        else "cost per row"
    )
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
