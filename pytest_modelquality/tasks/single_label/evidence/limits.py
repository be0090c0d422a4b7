"""Why a classifier missed a limit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ....base.errors import InputError
from ....base.results import Check
from ....base.wording import whole_name
from ....core.dataset import Tallies
from ....core.rows import Rows
from ....evidence import Evidence
from ....gates.findings import Finding
from ...classes.explaining import ROWS_CITED, classes_of, is_about_alarms
from ..output import row_output
from ..statistics.base import SingleLabelStatistic
from ..statistics.matrix import LabelStatistic
from ..tallies import ConfusionOf
from .labels import explain_labels, focus_of
from .matrices import classes_to_show, matrix_of
from .perfect import beyond_reach
from .scores import explain_scores, score_focus, score_tables


def explain_limit(failed: Sequence[Finding], part: Tallies) -> Evidence:
    check, statistic, own_part, *_ = failed[0]
    statistic = cast(SingleLabelStatistic, statistic).over(part)
    if own_part is None:  # The limit is on several slices at once, and says nothing of these rows.
        check = replace(check, min=None, max=None)
    with np.errstate(all="ignore"):
        lines, focus = _explain(check, statistic, part)
        is_scored = statistic.metric.needs_scores and check.value is not None
        tables = list(score_tables(statistic, part)) if is_scored else []
    if len(failed) > 1 and lines:
        lines[0] = f"{check.title}: {lines[0]}"
    beside = [finding for finding in failed if finding.check.key.slice == check.key.slice]
    focus = list(dict.fromkeys([*focus, *classes_of(beside)]))
    try:
        confusion = part.tally(ConfusionOf())
    except InputError:  # Scores may be gated where they give no predictions.
        return Evidence(lines, tables=tables)
    title = "" if own_part is None else check.slice
    matrix = matrix_of(confusion, classes_to_show(confusion, focus), focus, title)
    footnotes = []
    if focus and isinstance(part, Rows) and isinstance(statistic, LabelStatistic):
        footnotes = list(_first_errors(part, focus[0], statistic))
    return Evidence(lines, [matrix], tables, footnotes)


def _explain(
    check: Check, statistic: SingleLabelStatistic, part: Tallies
) -> tuple[list[str], list[int]]:
    """Some sentences, and the classes that a reader should look at first."""
    if isinstance(statistic, LabelStatistic):
        confusion = statistic.tally(part)
        if not confusion.total:
            return [], []
        lines, focus = (
            [*explain_labels(check, statistic, confusion)],
            focus_of(statistic, confusion),
        )
    elif check.value is None:
        return [], [] if statistic.cls is None else [statistic.cls]
    else:
        lines, focus = [*explain_scores(check, statistic, part)], score_focus(statistic, part)
    if check.value is not None:
        lines += beyond_reach(check, statistic, part)
    return lines, focus


def _first_errors(rows: Rows, cls: int, statistic: LabelStatistic) -> Iterator[str]:
    if not rows.origin.unit:
        return
    output = row_output(rows)
    is_own, is_flagged = rows.pick(output.truth) == cls, rows.pick(output.predictions) == cls
    missed, false = is_own & ~is_flagged, is_flagged & ~is_own
    wants_alarms = (is_about_alarms(statistic) or not missed.any()) and false.any()
    entries = np.flatnonzero(false if wants_alarms else missed)[:ROWS_CITED]
    if len(entries):
        what = "rows wrongly predicted as" if wants_alarms else "missed rows of"
        yield f"first {what} {whole_name(output.classes.names[cls])}: {rows.cite(entries)}"
