"""What each cut-off on a score would do, and a cut-off that knows the rows it was tuned on."""

from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...core.dataset import Dataset
from ...core.mass import Mass
from ...core.rows import Amounts, Rows
from ..classes.ranking import Ranking
from .confusion import Confusion
from .output import classifier, row_output
from .tallies import CurveOf


def sweep(
    data: Dataset, amounts: Amounts = (), points: int | None = None
) -> tuple[Array, Confusion]:
    """The confusion matrix at every cut-off at once, which label metrics take as they take one.

    The cut-offs fall from one that flags nothing. For a chart, there are about `points` of them.
    """
    cls = classifier(data).layout.cut_class
    curve = data.tally(CurveOf(cls, amounts))
    cutoffs = curve.scores[:-1].copy()
    cutoffs[0] = np.nextafter(curve.entries.cuts[-1], curve.entries.cuts.dtype.type(np.inf))
    steps: Array | slice = slice(-1)
    if points:
        even = np.searchsorted(-cutoffs, -np.linspace(cutoffs[0], cutoffs[-1], points))
        steps = np.unique(np.minimum(even, len(cutoffs) - 1))
        cutoffs = cutoffs[steps]
    elif classifier(data).layout.kind == "logits" and cutoffs[0] > 1:
        # Large logits round to a probability of 1, and a threshold must be below that. The float
        # just below flags the same rows; none flags nothing.
        steps, cutoffs = slice(1, -1), np.minimum(cutoffs[1:], np.nextafter(1, 0))
    sums = {
        name: _cells(*_cumulated(curve, values), steps)
        for name, values in curve.entries.mass.amounts.items()
    }
    mass = Mass(4, weight=_cells(curve.tp, curve.fp, steps), amounts=sums)
    truth, prediction = np.array([[cls, 1 - cls, cls, 1 - cls], [cls, cls, 1 - cls, 1 - cls]])
    return cutoffs, Confusion(classifier(data).classes.names, truth, prediction, mass)


def _cumulated(curve: Ranking, values: Array) -> tuple[Array, Array]:
    positive, tied, above = curve.entries.total_by_cell(values)
    return np.cumsum(positive), np.cumsum(tied + above)


def _cells(tp: Array, fp: Array, steps: Array | slice) -> Array:
    return np.array([tp[steps], fp[steps], tp[-1] - tp[steps], fp[-1] - fp[steps]])


class TunedThreshold(float):
    """A float from `choose_threshold`. `float(threshold)` forgets the rows."""

    rows: Dataset

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)

    def __deepcopy__(self, memo: object) -> "TunedThreshold":
        return self

    def refuse_own_rows(self, data: Dataset) -> None:
        if _share_rows(self.rows, data):
            raise InputError(
                f"The threshold {self:g} was chosen on these very rows, which flatters the model. "
                "Choose it on validation rows and apply it to the test rows. To apply it here all "
                "the same, pass float(threshold)."
            )


def _share_rows(one: Dataset, other: Dataset) -> bool:
    if isinstance(one, Rows) and isinstance(other, Rows):
        if _same_table(one, other):
            return bool(np.isin(one.entries, other.entries).any())
        mine, theirs = one.ids, other.ids
        if mine and theirs and len(mine.parts) == len(theirs.parts):
            found = mine.find_in(theirs)
            shared = found >= 0
            # Two files may each number their rows from 0: a shared row has its score too.
            return bool(shared.any()) and np.array_equal(
                one.pick(row_output(one).scores.values)[:, shared],
                other.pick(row_output(other).scores.values)[:, found[shared]],
            )
    elif one.table is other.table and not (one.is_slice and other.is_slice):
        return True
    return one.size == other.size and all(map(np.array_equal, _contents(one), _contents(other)))


def _same_table(one: Rows, other: Rows) -> bool:
    mine, theirs = row_output(one), row_output(other)
    return mine.source is theirs.source or (
        (one.all_ids is None or other.all_ids is None)
        and np.array_equal(mine.truth, theirs.truth)
        and np.array_equal(mine.scores.values, theirs.scores.values)
    )


def _contents(data: Dataset) -> tuple[Any, Any]:
    """The distinct scores and the rows at each, which neither order nor weights change."""
    curve = data.tally(CurveOf(classifier(data).layout.cut_class))
    return curve.scores, curve.entries.total_by_cell(curve.entries.mass.counts)
