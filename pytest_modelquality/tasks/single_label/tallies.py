"""The tallies that a classifier's statistics can ask for."""

from dataclasses import field, replace
from functools import lru_cache

import numpy as np

from ...base.records import value_record
from ...core.dataset import Sides, TallySpec
from ...core.rows import Amounts, Rows
from ...core.statistic import BucketEnd
from ..classes.ranking import Ranking
from ..classes.statistic import Entries
from . import scored as from_scores
from .confusion import Confusion, Joint
from .output import row_output
from .scored import Scored, ScoreForm

_MANY_CLASSES = 200


@value_record
class _MatrixSpec(TallySpec[Confusion]):
    keep_groups: bool = field(default=False, kw_only=True)

    def fetch(self, rows: Rows) -> Confusion:
        if self.keep_groups and rows.all_mass.groups is None:
            return replace(self, keep_groups=False).fetch(rows)
        confusion = super().fetch(rows)
        is_heavy = rows.is_slice and len(confusion.classes) > _MANY_CLASSES
        return _working_copy(confusion) if is_heavy else confusion


@lru_cache(maxsize=8)
def _working_copy(confusion: Confusion) -> Confusion:
    """A confusion keeps arrays with a value for each class. Thousands of slices must not."""
    return replace(confusion)


@value_record
class LabelsOf(_MatrixSpec):
    """The labels alone, as the confusion of a perfect model."""

    def count(self, rows: Rows) -> Confusion:
        output = row_output(rows)
        (truth,), mass = rows.mass.merged(rows.pick(output.truth), keep_groups=self.keep_groups)
        return Confusion(output.classes.names, truth, truth, mass)


@value_record
class ConfusionOf(_MatrixSpec):
    amounts: Amounts = ()

    def count(self, rows: Rows) -> Confusion:
        output, mass = row_output(rows), rows.mass_with(self.amounts)
        truth, predictions = rows.pick(output.truth), rows.pick(output.predictions)
        return Confusion.of(output.classes.names, truth, predictions, mass, self.keep_groups)


@value_record
class RankingOf(TallySpec[Ranking]):
    cls: int | None
    """One class against the rest; or None for every (row, class) pair at once."""
    end: BucketEnd = "worst"
    balanced: bool = False
    """Gives every class the same total weight."""
    entries: Entries = field(default="any", compare=False)

    def count(self, rows: Rows) -> Ranking:
        output, mass = row_output(rows), rows.mass
        truth = rows.pick(output.truth)
        if self.balanced:
            mass = mass.scaled(1 / np.maximum(rows.tally(LabelsOf()).actual, 1e-300)[truth])
        return from_scores.ranking(output.scores, rows.pick, truth, mass, self.cls, self.end)


@value_record
class CurveOf(TallySpec[Ranking]):
    """A ranking with a step at every score, on the scale of thresholds."""

    cls: int
    amounts: Amounts = ()

    def count(self, rows: Rows) -> Ranking:
        output, mass = row_output(rows), rows.mass_with(self.amounts)
        return from_scores.curve(output.scores, rows.pick, rows.pick(output.truth), mass, self.cls)

    def fetch(self, rows: Rows) -> Ranking:
        return self.count(rows)  # It is as large as the rows, and is used once.


@value_record
class ScoredOf(TallySpec[Scored]):
    form: ScoreForm
    end: BucketEnd = "worst"
    entries: Entries = field(default="any", compare=False)

    def count(self, rows: Rows) -> Scored:
        output = row_output(rows)
        given = None if output.layout.owners else rows.pick(output.predictions)
        truth = rows.pick(output.truth)
        return from_scores.scored(
            output.scores, rows.pick, truth, rows.mass, given, self.form, self.end
        )


def joint_of(sides: Sides) -> Joint | None:
    """The two sides' predictions row by row, if they can be had."""
    old, new = sides.old, sides.new
    if not (sides.aligned and isinstance(old, Rows) and isinstance(new, Rows)):
        return None

    def count() -> Joint:
        was, now = old.pick(row_output(old).predictions), new.pick(row_output(new).predictions)
        output = row_output(new)
        return Joint.of(output.classes.names, new.pick(output.truth), was, now, new.mass)

    return old.cached("joint", count)
