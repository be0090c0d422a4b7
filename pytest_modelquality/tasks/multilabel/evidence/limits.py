"""Why a tagger missed a limit."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from ....base.arrays import Array
from ....base.results import Check
from ....base.wording import amount, counted, number, printable
from ....core.dataset import Tallies
from ....core.rows import Rows
from ....evidence import Evidence
from ....gates.findings import Finding
from ...classes.explaining import (
    ROWS_CITED,
    classes_of,
    is_about_alarms,
    rows_to_mend,
)
from ...classes.level import OfLevel
from ...classes.ranking_evidence import cutoff_table
from ..output import tagger
from ..statistics.base import MultilabelStatistic
from ..statistics.brier import BrierMean
from ..statistics.counts import CountsStatistic
from ..statistics.ranking import RankingStatistic
from ..tallies import Tagging, TaggingOf
from .tables import label_table

_NAMED = 3


def explain_limit(failed: Sequence[Finding], part: Tallies) -> Evidence:
    check, statistic, own_part, *_ = failed[0]
    statistic = cast(MultilabelStatistic, statistic).over(part)
    beside = [finding for finding in failed if finding.check.key.slice == check.key.slice]
    lines, tables, footnotes, focus = [], [], [], classes_of(beside)
    with np.errstate(all="ignore"):
        if isinstance(statistic, RankingStatistic) and check.value is not None:
            focus = focus or _weakest(statistic, part)[0].tolist()
            lines = [*_of_weakest(statistic, part), _of_constant_scores(statistic, part)]
            tables += [cutoff_table(statistic, part, label) for label in focus[:1]]
        elif isinstance(statistic, OfLevel) and check.value is not None:
            lines = [statistic.described(part)]
        elif isinstance(statistic, BrierMean) and check.value is not None:
            lines = [_of_constant_scores(statistic, part)]
        elif statistic.metric.needs_predictions and not statistic.metric.needs_scores:
            focus = focus or _weakest(statistic, part)[0].tolist()
            lines = list(_of_counts(check if own_part else None, statistic, part))
            footnotes = list(_first_errors(part, statistic))
    if len(failed) > 1 and lines:
        lines[0] = f"{check.title}: {lines[0]}"
    if tagger(part).has_predictions:
        where = check.slice if own_part else ""
        tables.insert(
            0, label_table(part.tally(TaggingOf()), statistic.classes.names, focus, where)
        )
    return Evidence(lines, tables=tables, footnotes=footnotes)


def _of_counts(check: Check | None, statistic: MultilabelStatistic, part: Tallies) -> Iterator[str]:
    """`check` is None if its limit is on several slices at once, and so not on these rows."""
    tagging = statistic.tagging(part)
    rows = "rows" if tagging.mass.is_plain else "weighted rows"
    if isinstance(statistic, CountsStatistic) and statistic.cls is not None:
        counts, name = tagging.counts.of(statistic.cls), statistic.class_name
        more = check and rows_to_mend(check, statistic, counts, "fn", "tp")
        fewer = check and rows_to_mend(check, statistic, counts, "fp", "tn")
        if counts.positives and statistic.metric.minds("fn", statistic.parameters):
            needed = f"; {amount(counts.tp + more)} are needed" if more else ""
            found = f"{amount(counts.tp)} of {amount(counts.positives)}"
            yield f"{found} {rows} with the label {name} were given it{needed}."
        if counts.flagged and statistic.metric.minds("fp", statistic.parameters):
            allowed = f"; at most {amount(counts.fp - fewer)} may" if fewer else ""
            false = f"{amount(counts.fp)} of the {amount(counts.flagged)}"
            yield f"{false} {rows} that were given {name} lack it{allowed}."
        return
    yield from _of_weakest(statistic, part)
    counts, wrong = tagging.counts.map(np.sum), tagging.mass.weights[_is_wrong(tagging)].sum()
    yield (
        f"{amount(wrong)} of {amount(tagging.total)} {rows} have a wrong label: "
        f"{amount(counts.fn)} of the {counted(counts.positives, 'true label')} were missed, and "
        f"{amount(counts.fp)} of the {amount(counts.flagged)} predicted were false alarms."
    )


def _weakest(statistic: MultilabelStatistic, part: Tallies) -> tuple[Array, Array]:
    """The few members that pull an average down most, and their values."""
    if statistic.average not in ("macro", "weighted"):
        return np.empty(0, np.intp), np.empty(0)
    if isinstance(statistic, RankingStatistic):
        values = statistic.member_values(statistic.tally(part))
    else:
        counts = statistic.tagging(part).counts.of(statistic.member_classes)
        values = statistic.metric(counts, **statistic.parameters)
    quality = np.nan_to_num(statistic.metric.direction * values, nan=-np.inf)
    order = np.argsort(quality, kind="stable")[:_NAMED]
    return statistic.member_classes[order], values[order]


def _of_weakest(statistic: MultilabelStatistic, part: Tallies) -> Iterator[str]:
    labels, values = _weakest(statistic, part)
    if len(labels):
        pairs = zip(statistic.names_of(labels), values, strict=True)
        yield f"The weakest labels: {', '.join(f'{printable(n)} {number(v)}' for n, v in pairs)}."


def _of_constant_scores(statistic: MultilabelStatistic, part: Tallies) -> str:
    value = statistic.read(statistic.constant_model(part)).value
    return f"Constant scores would give {number(value)}."


def _is_wrong(tagging: Tagging) -> Array:
    return np.asarray(tagging.by_row.fp + tagging.by_row.fn > 0)


def _first_errors(rows: Tallies, statistic: MultilabelStatistic) -> Iterator[str]:
    tagging, label = statistic.tagging(rows), statistic.cls
    if label is None:
        what, entries = "rows with a wrong label", np.flatnonzero(_is_wrong(tagging))
    else:
        missed, false = tagging.missed.rows_with(label), tagging.false_alarms.rows_with(label)
        what, entries = f"rows that missed {statistic.class_name}", missed
        if len(false) and (is_about_alarms(statistic) or not len(missed)):
            what, entries = f"rows wrongly given {statistic.class_name}", false
    if len(entries) and isinstance(rows, Rows) and rows.origin.unit:
        yield f"first {what}: {rows.cite(entries[:ROWS_CITED])}"
