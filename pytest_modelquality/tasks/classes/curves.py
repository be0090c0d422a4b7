"""The curves of the HTML report, thinned so that their size does not grow with the rows."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from ...base.arrays import Array
from ...base.results import Chart, Line
from ...base.wording import whole_name
from ...core.dataset import Dataset
from ...evidence import Pictures, Scene, Side
from .output import classes_output
from .ranking import Ranking
from .ranking_metrics import auc, average_precision
from .statistic import Scheme

POINTS = 160
_CLASSES_DRAWN = 6


def failing_classes(scene: Scene) -> list[int]:
    classes = classes_output(scene.sides["model"]).classes
    named = dict.fromkeys(one.cls for one in scene.failed if one.cls and one.cls in classes)
    return [classes.index(name, "cls") for name in named]


def ranking_charts(
    sides: Mapping[Side, Dataset], scheme: Scheme, failing: Sequence[int]
) -> Pictures:
    """Of the classes that can be ranked: the failing, then the weakest. The candidate is first."""
    candidate, ranking_of = next(iter(sides.values())), scheme.ranking
    counts, layout = scheme.labels(candidate).counts, classes_output(candidate).layout
    has_both = (counts.positives > 0) & (counts.negatives > 0)
    ranked = [cls for cls in layout.owners if has_both[cls]]
    if scheme.is_exclusive and len(layout.classes) == 2 and layout.default_class is not None:
        ranked = [layout.default_class] if ranked else []

    def strength(cls: int) -> tuple[bool, float]:
        return cls not in failing, average_precision(candidate.tally(ranking_of(cls)))

    if not (drawn := sorted(sorted(ranked, key=strength)[:_CLASSES_DRAWN])):
        return
    roc, pr, names = [], [], classes_output(candidate).classes.names
    for (side, data), cls in product(sides.items(), drawn):
        ranking = data.tally(ranking_of(cls))
        title = titled(f"{scheme.noun} {whole_name(names[cls])}", side)
        recall, fpr, precision = _corners(ranking)
        roc.append(curve(f"{title} (AUC {auc(ranking):.3f})", fpr, recall, side))
        pr.append(curve(f"{title} (AP {average_precision(ranking):.3f})", recall, precision, side))
    roc.append(Line("chance", [0, 1], [0, 1], "reference"))
    if len(drawn) == 1:
        share = candidate.tally(ranking_of(drawn[0])).prevalence
        pr.append(Line(f"prevalence {share:.3g}", [0, 1], [share, share], "reference"))
    scope = f": the weakest {len(drawn)} of {len(ranked):,}" if len(drawn) < len(ranked) else ""
    for title, x, y, lines in (
        ("ROC", "false positive rate", "recall", roc),
        ("Precision and recall", "recall", "precision", pr),
    ):
        description = f"{title} curves: {'; '.join(line.name for line in lines)}."
        yield Chart(title + scope, x, y, lines, description=description)


def titled(title: str, side: Side) -> str:
    return f"{title}, baseline" if side == "baseline" else title


def curve(name: str, x: Array, y: Array, side: Side) -> Line:
    """At most a fixed number of points, evenly spaced along the curve so that its bends survive."""
    drawable = np.isfinite(x) & np.isfinite(y)
    x, y = x[drawable], y[drawable]
    if len(x) > 2 * POINTS:
        along = np.cumsum(np.hypot(np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0]) / 2))
        kept = np.searchsorted(along, np.linspace(0, along[-1], POINTS))
        by_x = np.searchsorted(x, np.linspace(x[0], x[-1], POINTS // 2))
        kept = np.unique(np.clip(np.concatenate([kept, by_x, [len(x) - 1]]), 0, len(x) - 1))
        x, y = x[kept], y[kept]
    return Line(name, _rounded(x), _rounded(y), side)


def _rounded(values: Array) -> Sequence[float]:
    return [float(f"{value:.5g}") for value in values]


def _corners(ranking: Ranking) -> tuple[Array, Array, Array]:
    """Recall, false positive rate and precision, just before and at each cut-off."""
    tp = np.column_stack([ranking.tp - ranking.positive, ranking.tp]).ravel()
    fp = np.column_stack([ranking.fp_above, ranking.fp]).ravel()
    return tp / ranking.positives, fp / ranking.negatives, tp / (tp + fp)
