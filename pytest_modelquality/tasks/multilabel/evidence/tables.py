"""The labels' counts, worst first."""

from collections.abc import Sequence

import numpy as np

from ....base.arrays import Array
from ....base.results import TextTable
from ....base.wording import amount, number, printable
from ....evidence import TABLE_ROWS
from ...classes.count_metrics import f1, precision, recall
from ..tallies import Changes, Tagging


def weakest_labels(tagging: Tagging) -> Array:
    """Those that are true or predicted somewhere, lowest F1 first."""
    present = np.flatnonzero(tagging.counts.positives + tagging.counts.flagged)
    counts = tagging.counts.of(present)
    return present.take(np.lexsort((-counts.fn - counts.fp, f1(counts))))


def label_table(
    tagging: Tagging, names: Sequence[str], focus: Sequence[int] = (), of: str = ""
) -> TextTable:
    order = _led_by(focus, weakest_labels(tagging))
    counts = tagging.counts.of(order[:TABLE_ROWS])
    with np.errstate(all="ignore"):
        rates = recall(counts), precision(counts), np.where(counts.positives, f1(counts), np.nan)
    columns = [
        [printable(names[label]) for label in order[:TABLE_ROWS]],
        *(list(map(amount, one)) for one in (counts.positives, counts.tp, counts.fn, counts.fp)),
        *(list(map(number, rate)) for rate in rates),
    ]
    title = "each label" if len(order) <= TABLE_ROWS else f"the worst of {len(order):,} labels"
    weighted = "" if tagging.mass.is_plain else " (sums of weights)"
    return TextTable(
        f"{title}, {of}{weighted}" if of else f"{title}{weighted}",
        ["label", "rows", "found", "missed", "false alarms", "recall", "precision", "f1"],
        list(map(list, zip(*columns, strict=True))),
    )


def change_table(
    changes: Changes, names: Sequence[str], focus: Sequence[int], where: str = ""
) -> TextTable:
    counts = [sets.totals() for sets in changes.kinds]
    broken, fixed, raised, ended = counts
    changed = np.flatnonzero(np.any(counts, axis=0))
    order = _led_by(focus, changed[np.argsort((fixed + ended - broken - raised)[changed])])
    columns = [changes.new.unweighted.positives, *counts]
    cut = f" (the worst {TABLE_ROWS} of {len(order):,})" if len(order) > TABLE_ROWS else ""
    return TextTable(
        f"labels that changed{where}{cut}",
        ["label", "rows", "newly missed", "newly found", "new false alarms", "false alarms gone"],
        [
            [printable(names[label]), *(amount(column[label]) for column in columns)]
            for label in order[:TABLE_ROWS]
        ],
    )


def _led_by(focus: Sequence[int], labels: Array) -> Array:
    return np.array(list(dict.fromkeys([*focus, *labels.tolist()])), np.intp)
