"""Why a tagger failed, in counts of its labels; and its pictures, which grow with neither."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.results import Chart, Check, Line, TextTable
from ...base.wording import amount, counted, number, printable
from ...core.dataset import Sides, Tallies
from ...core.pair import Pair
from ...core.rows import Rows
from ...evidence import (
    TABLE_ROWS,
    Evidence,
    Pictures,
    Scene,
    Side,
    led_by,
    sides_of,
    table_of,
    worst_table,
)
from ...gates.findings import Finding
from ..classes.count_metrics import f1, precision, recall
from ..classes.curves import curve, failing_classes, ranking_charts
from ..classes.evidence import Explainer, Wrong, found_and_false, of_the_weakest
from ..classes.statistic import ClassifierStatistic
from .output import tagger
from .statistics import LabelSetEach
from .tallies import TagChanges, Tagging, TaggingOf

_POINTS = 300


class LabelsExplainer(Explainer):
    found, false = "{} with the label {} were given it", "{} that were given {} lack it"

    def errors(self, check: Check, statistic: ClassifierStatistic, part: Tallies) -> Iterator[str]:
        if not statistic.metric.needs_predictions:
            return
        tagging, label = part.tally(TaggingOf()), statistic.cls
        marks = f"{'' if tagging.mass.is_plain else 'weighted '}{statistic.scheme.counted_in}s"
        if label is None:
            yield from of_the_weakest(statistic, part)
        else:
            words = (one.format(marks, statistic.class_name) for one in (self.found, self.false))
            counts = tagging.counts.of(label)
            yield from filter(None, found_and_false(check, statistic, counts, *words))
        yield from self.totals(statistic, tagging, marks)

    def totals(self, statistic: ClassifierStatistic, tagging: Tagging, marks: str) -> Iterator[str]:
        if statistic.cls is not None:
            return
        counts, wrong = tagging.counts.map(np.sum), tagging.mass.weights[tagging.errors > 0].sum()
        yield (
            f"{amount(wrong)} of {amount(tagging.total)} {marks} have a wrong label: "
            f"{amount(counts.fn)} of the {counted(counts.positives, 'true label')} were missed, "
            f"and {amount(counts.fp)} of the {amount(counts.flagged)} predicted were false alarms."
        )

    def wrong_rows(self, statistic: ClassifierStatistic, rows: Rows, focus: Sequence[int]) -> Wrong:
        tagging, label, name = rows.tally(TaggingOf()), statistic.cls, statistic.class_name
        if label is None:
            yield f"rows with a wrong {tagging.truth.mark}", np.flatnonzero(tagging.errors)
        else:
            yield f"rows that missed {name}", tagging.missed.once.rows_with(label)
            yield f"rows wrongly given {name}", tagging.false_alarms.once.rows_with(label)

    def overview(self, part: Tallies, focus: Sequence[int], title: str) -> Evidence:
        if tagger(part).has_predictions:
            yield _label_table(part, focus, title)

    def changes(self, failed: Finding, pair: Pair, focus: Sequence[int]) -> Evidence:
        have_predictions = tagger(pair.old).has_predictions and tagger(pair.new).has_predictions
        if failed.check.drop is None or not have_predictions:
            return
        sides, where = sides_of(failed, pair, failed.statistic)
        yield from self.breakdown(cast(ClassifierStatistic, failed.statistic), sides, focus, where)
        changes = TagChanges.of(sides)
        broken, fixed, raised, ended = map(len, changes.kinds)
        missed = counted(broken, f"true {changes.new.truth.mark}")
        yield (
            f"The candidate misses {missed}{where} that the baseline found, "
            f"and finds {amount(fixed)} that it missed. It raises "
            f"{counted(raised, 'new false alarm')}, and drops {amount(ended)}."
        )

    def breakdown(
        self, statistic: ClassifierStatistic, sides: Sides, focus: Sequence[int], where: str
    ) -> Evidence:
        """What changed, label by label."""
        yield _change_table(sides, focus, where)

    def draw(self, scene: Scene) -> Pictures:
        sides, failing = scene.sides, failing_classes(scene)
        if all(tagger(data).has_predictions for data in sides.values()):
            yield _label_table(sides["model"], failing)
            if scene.pair:
                yield _change_table(scene.pair, failing)
            yield from _label_charts(scene, failing)
        if tagger(sides["model"]).can_rank:
            scored = {side: data for side, data in sides.items() if tagger(data).can_rank}
            yield from ranking_charts(scored, LabelSetEach(), failing)


def _weakest_labels(tagging: Tagging, focus: Sequence[int]) -> Array:
    """Those in focus; then those that are true or predicted somewhere, lowest F1 first."""
    present = np.flatnonzero(tagging.counts.positives + tagging.counts.flagged)
    counts = tagging.counts.of(present)
    return np.array(led_by(focus, present[np.lexsort((-counts.fn - counts.fp, f1(counts)))]), int)


def _label_table(part: Tallies, focus: Sequence[int], of: str = "") -> TextTable:
    tagging, names = part.tally(TaggingOf()), tagger(part).classes.names
    noun, order = tagging.truth.noun, _weakest_labels(tagging, focus)
    counts = tagging.counts.of(order[:TABLE_ROWS])
    columns = {
        noun: [printable(names[label]) for label in order[:TABLE_ROWS]],
        f"{tagging.truth.counted_in}s": map(amount, counts.positives),
        "found": map(amount, counts.tp),
        "missed": map(amount, counts.fn),
        "false alarms": map(amount, counts.fp),
        "recall": map(number, recall(counts)),
        "precision": map(number, precision(counts)),
        "f1": map(number, np.where(counts.positives, f1(counts), np.nan)),
    }
    title = f"each {noun}" if len(order) <= TABLE_ROWS else f"the worst of {len(order):,} {noun}s"
    weighted = "" if tagging.mass.is_plain else " (sums of weights)"
    return table_of(f"{title}, {of}{weighted}" if of else f"{title}{weighted}", columns)


def _change_table(sides: Sides | Pair, focus: Sequence[int], where: str = "") -> TextTable:
    changes, names = TagChanges.of(sides), tagger(sides.new).classes.names
    broken, fixed, raised, ended = counts = [sets.counts for sets in changes.kinds]
    changed, truth = np.flatnonzero(np.any(counts, axis=0)), changes.new.truth
    cells = np.column_stack([truth.counts, *counts])
    kinds = "newly missed", "newly found", "new false alarms", "false alarms gone"
    return worst_table(
        f"{truth.noun}s that changed{where}",
        [truth.noun, f"{truth.counted_in}s", *kinds],
        led_by(focus, changed[np.argsort((fixed + ended - broken - raised)[changed])]),
        lambda label: [printable(names[label]), *map(amount, cells[label])],
    )


def _label_charts(scene: Scene, focus: Sequence[int]) -> Iterator[Chart]:
    sides = {side: data.tally(TaggingOf()) for side, data in scene.sides.items()}
    tagging, names = sides["model"], tagger(scene.sides["model"]).classes.names
    noun, order = tagging.truth.noun, _weakest_labels(tagging, focus)
    if not len(labels := order[tagging.actual[order] > 0]):
        return

    def points(side: Side, x: Array, y: Array) -> Line:
        return replace(curve(scene.name_of(side), x, y, side), is_scatter=True)

    few, many = labels[:TABLE_ROWS], labels[:: -(-len(labels) // _POINTS)]
    of_first = f"{printable(names[few[0]])} has {number(f1(tagging.counts.of(few[0])))}"
    yield Chart(
        f"F1 by {noun}" if len(few) == len(labels) else f"F1 of the {len(few)} worst {noun}s",
        noun,
        "f1",
        [points(side, np.arange(len(few)), f1(one.counts.of(few))) for side, one in sides.items()],
        description=f"The F1 of {len(few)} of {len(labels):,} {noun}s; {of_first}.",
        x_names=[printable(names[label], 24) for label in few],
    )
    each = {side: one.counts.of(many) for side, one in sides.items()}
    total = tagging.counts.map(np.sum)
    yield Chart(
        f"Precision and recall of each {noun}",
        "recall",
        "precision",
        [points(side, recall(counts), precision(counts)) for side, counts in each.items()],
        description=(
            f"A point for each of {len(many)} {noun}s. Over all {noun}s, recall is "
            f"{number(recall(total))} and precision {number(precision(total))}."
        ),
    )
