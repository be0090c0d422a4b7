"""What a failed comparison shows of the two models: the failing slice, as its metric sees it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ....base.errors import InputError
from ....base.results import TextTable
from ....base.wording import amount, counted, whole_name
from ....core.dataset import Sides
from ....core.pair import Pair
from ....evidence import Evidence, sides_of
from ....gates.findings import Finding
from ...classes.explaining import classes_of
from ...classes.level import OfLevel
from ...classes.ranking_evidence import explain_fall
from ..comparing import class_changes
from ..metrics.agreement import accuracy
from ..statistics.base import SingleLabelStatistic
from ..statistics.binding import statistics_of
from ..statistics.ranking import RankingStatistic
from ..tallies import ConfusionOf
from .matrices import change_matrix, classes_to_show
from .scores import score_tables

_CLASSES_LISTED = 5


def explain_drop(failed: Sequence[Finding], pair: Pair) -> Evidence:
    statistic = cast(SingleLabelStatistic, failed[0].statistic)
    try:
        if statistic.metric.needs_scores and failed[0].check.drop is not None:
            with np.errstate(all="ignore"):
                return _of_scores(statistic, *sides_of(failed[0], pair, statistic))
        (labels,) = statistics_of(accuracy.query(), pair.new)
        beside = [one for one in failed if one.check.key.slice == failed[0].check.key.slice]
        return _of_labels(classes_of(beside), *sides_of(failed[0], pair, labels))
    except InputError:  # The labels alone may be compared, where there are no predictions.
        return Evidence()


def _of_labels(focus: Sequence[int], sides: Sides, where: str) -> Evidence:
    old, new = sides.old.tally(ConfusionOf()), sides.new.tally(ConfusionOf())
    changes = class_changes(sides)
    broken, fixed = changes.broken, changes.fixed
    summary = (
        f"{counted(broken.sum(), 'row')}{where} that the baseline got right went wrong, "
        f"and {amount(fixed.sum())} went the other way."
    )
    worst = np.argsort(fixed - broken, kind="stable")
    if not len(changed := worst[(broken + fixed)[worst] > 0]):
        return Evidence([summary])
    listed = list(dict.fromkeys([*focus, *changed.tolist()]))
    rows = [
        [whole_name(new.classes[k]), *map(amount, (new.rows[k], broken[k], fixed[k]))]
        for k in listed[:_CLASSES_LISTED]
    ]
    cut = f" ({len(rows)} of {len(listed):,} classes)" if len(rows) < len(listed) else ""
    table = TextTable(f"rows that changed{where}{cut}", ["class", "rows", "broken", "fixed"], rows)
    shown = classes_to_show(new, focus or listed[:1])
    marked = np.flatnonzero(np.isin(shown, focus)).tolist()
    matrix = replace(change_matrix(old, new, shown), title=f"change{where}", marked=marked)
    return Evidence([summary], [matrix], [table])


def _of_scores(statistic: SingleLabelStatistic, sides: Sides, where: str) -> Evidence:
    if isinstance(statistic, OfLevel):
        return Evidence([statistic.described(sides.old, sides.new)])
    if not isinstance(statistic, RankingStatistic):
        return Evidence(
            tables=[
                replace(table, title=f"{side}{where}, {table.title}")
                for side, part in (("baseline", sides.old), ("candidate", sides.new))
                for table in score_tables(statistic, part)
            ]
        )
    return explain_fall(statistic, sides, where)
