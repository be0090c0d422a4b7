"""The pictures of the HTML report. Their size grows with neither the rows nor the labels."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np

from ....base.arrays import Array
from ....base.results import Chart, Check, Figures, Line
from ....base.wording import number, printable, whole_name
from ....core.dataset import Dataset
from ....core.pair import Pair
from ....core.statistic import Statistic
from ....evidence import TABLE_ROWS
from ...classes.count_metrics import f1, precision, recall
from ...classes.curves import CLASSES_IN_CURVES, ranking_charts
from ...classes.ranking_metrics import average_precision
from ..comparing import changes_of
from ..output import tagger
from ..tallies import Census, RankingOf, Tagging, TaggingOf
from .tables import change_table, label_table, weakest_labels

_POINTS = 300

Side = Literal["model", "baseline"]


def is_drawn(statistic: Statistic) -> bool:
    return False


def draw(
    key: str, data: Dataset, pair: Pair | None, gated: Statistic | None, failed: Sequence[Check]
) -> Figures:
    shown = data if pair is None else pair.new
    sides: Mapping[Side, Dataset] = {"model": shown}
    if pair:
        sides = {"model": shown, "baseline": pair.old}
    classes, tables, charts = tagger(shown).classes, [], list[Chart]()
    focus = [classes.index(check.cls, "cls") for check in failed if check.cls is not None]
    with np.errstate(all="ignore"):
        if all(tagger(side).has_predictions for side in sides.values()):
            taggings = {name: side.tally(TaggingOf()) for name, side in sides.items()}
            tables.append(label_table(taggings["model"], classes.names, focus))
            if pair:
                tables.append(change_table(changes_of(pair), classes.names, focus))
            charts += _label_charts(taggings, classes.names, focus)
        if tagger(shown).can_rank:
            charts += _curves(
                {n: side for n, side in sides.items() if tagger(side).can_rank}, focus
            )
    return Figures(key, charts=charts, tables=[table for table in tables if table.rows])


def _curves(sides: Mapping[str, Dataset], focus: Sequence[int]) -> Iterator[Chart]:
    data = sides["model"]
    counts, names = data.tally(Census()).counts, tagger(data).classes.names
    ranked = np.flatnonzero(counts.positives * counts.negatives).tolist()
    ranked.sort(key=lambda one: (one not in focus, average_precision(data.tally(RankingOf(one)))))
    if labels := sorted(ranked[:CLASSES_IN_CURVES]):
        rankings = {
            name: {f"label {whole_name(names[at])}": side.tally(RankingOf(at)) for at in labels}
            for name, side in sides.items()
        }
        scope = f": the weakest {len(labels)} of {len(ranked):,}"
        yield from ranking_charts(rankings, scope if len(labels) < len(ranked) else "")


def _label_charts(
    sides: Mapping[Side, Tagging], names: Sequence[str], focus: Sequence[int]
) -> Iterator[Chart]:
    tagging = sides["model"]
    has_rows = tagging.counts.positives > 0
    order = dict.fromkeys([*focus, *weakest_labels(tagging).tolist()])
    if not len(labels := np.array([label for label in order if has_rows[label]], np.intp)):
        return
    few, many = labels[:TABLE_ROWS], labels[:: -(-len(labels) // _POINTS)]
    of_first = f"{printable(names[few[0]])} has {number(f1(tagging.counts.of(few[0])))}"
    yield Chart(
        "F1 by label" if len(few) == len(labels) else f"F1 of the {len(few)} worst labels",
        "label",
        "f1",
        [_points(side, np.arange(len(few)), f1(one.counts.of(few))) for side, one in sides.items()],
        description=f"The F1 of {len(few)} of {len(labels):,} labels; {of_first}.",
        x_names=[printable(names[label], 24) for label in few],
    )
    each = {side: one.counts.of(many) for side, one in sides.items()}
    total = tagging.counts.map(np.sum)
    yield Chart(
        "Precision and recall of each label",
        "recall",
        "precision",
        [_points(side, recall(counts), precision(counts)) for side, counts in each.items()],
        description=(
            f"A point for each of {len(many)} labels. Over all labels, recall is "
            f"{number(recall(total))} and precision {number(precision(total))}."
        ),
    )


def _points(side: Side, x: Array, y: Array) -> Line:
    x, y = (values[np.isfinite(x + y)].round(4).tolist() for values in (x, y))
    return Line(side, x, y, side, is_scatter=True)
