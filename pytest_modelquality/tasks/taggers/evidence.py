"""Why a tagger failed, in counts of its labels; and its pictures, which grow with neither."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np

from ...base.arrays import Array
from ...base.results import Chart, Check, Figures, Line, TextTable
from ...base.wording import amount, counted, number, printable
from ...core.dataset import Dataset, Sides, Tallies
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...evidence import TABLE_ROWS, Evidence, sides_of
from ...gates.findings import Finding
from ..classes.count_metrics import f1, precision, recall
from ..classes.curves import ranking_charts
from ..classes.evidence import Explainer, cites_false_alarms, found_and_false, of_the_weakest
from ..classes.statistic import ClassifierStatistic
from .output import tagger
from .tallies import LabelRankingOf, LabelSetsOf, TagChanges, Tagging, TaggingOf

_POINTS = 300

Side = Literal["model", "baseline"]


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

    def first_errors(
        self, statistic: ClassifierStatistic, rows: Rows, focus: Sequence[int]
    ) -> tuple[str, Array]:
        if not statistic.metric.needs_predictions:
            return "", np.empty(0)
        tagging, label = rows.tally(TaggingOf()), statistic.cls
        if label is None:
            return f"rows with a wrong {tagging.truth.mark}", np.flatnonzero(tagging.errors)
        missed = tagging.missed.once.rows_with(label)
        false = tagging.false_alarms.once.rows_with(label)
        if cites_false_alarms(statistic, missed, false):
            return f"rows wrongly given {statistic.class_name}", false
        return f"rows that missed {statistic.class_name}", missed

    def overview(self, part: Tallies, focus: Sequence[int], title: str) -> Evidence:
        if not tagger(part).has_predictions:
            return Evidence()
        names = tagger(part).classes.names
        return Evidence(tables=[label_table(part.tally(TaggingOf()), names, focus, title)])

    def changes(self, failed: Finding, pair: Pair, focus: Sequence[int]) -> Evidence:
        have_predictions = tagger(pair.old).has_predictions and tagger(pair.new).has_predictions
        if failed.check.drop is None or not have_predictions:
            return Evidence()
        sides, where = sides_of(failed, pair, failed.statistic)
        changes, names = TagChanges.of(sides), tagger(pair.new).classes.names
        broken, fixed, raised, ended = map(len, changes.kinds)
        missed = counted(broken, f"true {changes.new.truth.mark}")
        summary = (
            f"The candidate misses {missed}{where} that the baseline found, "
            f"and finds {amount(fixed)} that it missed. It raises "
            f"{counted(raised, 'new false alarm')}, and drops {amount(ended)}."
        )
        return Evidence([summary], tables=[_change_table(changes, names, focus, where)])

    def worse_scores(self, statistic: ClassifierStatistic, sides: Sides, where: str) -> Evidence:
        summary = f"The probabilities{where} are further from the true labels than they were."
        return Evidence([summary])

    def draw(
        self,
        key: str,
        data: Dataset,
        pair: Pair | None,
        gated: Statistic | None,
        failed: Sequence[Check],
    ) -> Figures:
        shown = data if pair is None else pair.new
        sides: dict[Side, Dataset] = {"model": shown}
        if pair:
            sides["baseline"] = pair.old
        classes, tables, charts = tagger(shown).classes, [], list[Chart]()
        focus = [classes.index(check.cls, "cls") for check in failed if check.cls is not None]
        with np.errstate(all="ignore"):
            if all(tagger(side).has_predictions for side in sides.values()):
                taggings = {name: side.tally(TaggingOf()) for name, side in sides.items()}
                tables.append(label_table(taggings["model"], classes.names, focus))
                if pair:
                    tables.append(_change_table(TagChanges.of(pair), classes.names, focus))
                charts += _label_charts(taggings, classes.names, focus)
            if tagger(shown).can_rank:
                scored = {name: side for name, side in sides.items() if tagger(side).can_rank}
                counts = shown.tally(LabelSetsOf()).counts
                ranked = np.flatnonzero(counts.positives * counts.negatives).tolist()
                charts += ranking_charts(scored, LabelRankingOf, ranked, focus, "label")
        return Figures(key, charts=charts, tables=[table for table in tables if table.rows])


def _weakest_labels(tagging: Tagging, focus: Sequence[int]) -> Array:
    """Those in focus; then those that are true or predicted somewhere, lowest F1 first."""
    present = np.flatnonzero(tagging.counts.positives + tagging.counts.flagged)
    counts = tagging.counts.of(present)
    return _led_by(focus, present[np.lexsort((-counts.fn - counts.fp, f1(counts)))])


def _led_by(focus: Sequence[int], labels: Array) -> Array:
    return np.array(list(dict.fromkeys([*focus, *labels.tolist()])), np.intp)


def label_table(
    tagging: Tagging, names: Sequence[str], focus: Sequence[int], of: str = ""
) -> TextTable:
    order = _weakest_labels(tagging, focus)
    counts = tagging.counts.of(order[:TABLE_ROWS])
    with np.errstate(all="ignore"):
        rates = recall(counts), precision(counts), np.where(counts.positives, f1(counts), np.nan)
    columns = [
        [printable(names[label]) for label in order[:TABLE_ROWS]],
        *(map(amount, one) for one in (counts.positives, counts.tp, counts.fn, counts.fp)),
        *(map(number, rate) for rate in rates),
    ]
    noun, marks = tagging.truth.noun, f"{tagging.truth.counted_in}s"
    title = f"each {noun}" if len(order) <= TABLE_ROWS else f"the worst of {len(order):,} {noun}s"
    weighted = "" if tagging.mass.is_plain else " (sums of weights)"
    return TextTable(
        f"{title}, {of}{weighted}" if of else f"{title}{weighted}",
        [noun, marks, "found", "missed", "false alarms", "recall", "precision", "f1"],
        list(map(list, zip(*columns, strict=True))),
    )


def _change_table(
    changes: TagChanges, names: Sequence[str], focus: Sequence[int], where: str = ""
) -> TextTable:
    broken, fixed, raised, ended = counts = [sets.counts for sets in changes.kinds]
    changed, truth = np.flatnonzero(np.any(counts, axis=0)), changes.new.truth
    order = _led_by(focus, changed[np.argsort((fixed + ended - broken - raised)[changed])])
    cells = np.column_stack([truth.counts, *counts])
    kinds = "newly missed", "newly found", "new false alarms", "false alarms gone"
    return TextTable(
        f"{truth.noun}s that changed{where}{cut_short(order)}",
        [truth.noun, f"{truth.counted_in}s", *kinds],
        [[printable(names[label]), *map(amount, cells[label])] for label in order[:TABLE_ROWS]],
    )


def cut_short(order: Array) -> str:
    return f" (the worst {TABLE_ROWS} of {len(order):,})" if len(order) > TABLE_ROWS else ""


def _label_charts(
    sides: Mapping[Side, Tagging], names: Sequence[str], focus: Sequence[int]
) -> Iterator[Chart]:
    tagging = sides["model"]
    noun, order = tagging.truth.noun, _weakest_labels(tagging, focus)
    if not len(labels := order[tagging.actual[order] > 0]):
        return
    few, many = labels[:TABLE_ROWS], labels[:: -(-len(labels) // _POINTS)]
    of_first = f"{printable(names[few[0]])} has {number(f1(tagging.counts.of(few[0])))}"
    yield Chart(
        f"F1 by {noun}" if len(few) == len(labels) else f"F1 of the {len(few)} worst {noun}s",
        noun,
        "f1",
        [_points(side, np.arange(len(few)), f1(one.counts.of(few))) for side, one in sides.items()],
        description=f"The F1 of {len(few)} of {len(labels):,} {noun}s; {of_first}.",
        x_names=[printable(names[label], 24) for label in few],
    )
    each = {side: one.counts.of(many) for side, one in sides.items()}
    total = tagging.counts.map(np.sum)
    yield Chart(
        f"Precision and recall of each {noun}",
        "recall",
        "precision",
        [_points(side, recall(counts), precision(counts)) for side, counts in each.items()],
        description=(
            f"A point for each of {len(many)} {noun}s. Over all {noun}s, recall is "
            f"{number(recall(total))} and precision {number(precision(total))}."
        ),
    )


def _points(side: Side, x: Array, y: Array) -> Line:
    x, y = (values[np.isfinite(x + y)].round(4).tolist() for values in (x, y))
    return Line(side, x, y, side, is_scatter=True)
