"""A baseline's output, laid beside the candidate's under one list of classes."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, narrow
from ...base.errors import InputError
from ...base.records import Record
from ...core.mass import Mass
from ...core.pair import Match, Overlap, RowPair, Strata
from ...core.rows import Rows
from ..classes.baselines import shared_classes, strata_of_labels
from ..classes.classes import Classes
from ..classes.scores import Scores
from .confusion import INVALID
from .output import RowOutput, row_output
from .prevalence import in_proportion
from .tallies import LabelsOf


class _Moved(Record):
    """A model's output under both sides' classes, with its entries in the candidate's order."""

    model: RowOutput
    classes: Classes
    translation: Array
    move: Callable[[Array], Array] = np.asarray

    def codes(self, own: Array) -> Array:
        is_same = np.array_equal(self.translation[:-1], np.arange(len(self.model.classes)))
        codes = self.move(own)
        return codes if is_same else narrow(self.translation, len(self.classes))[codes]

    @cached_property
    def scores(self) -> Scores:
        """They are validated, and moved, only if a comparison needs them."""
        layout = self.model.layout.among(self.classes, self.translation)
        return Scores(layout, self.move(self.model.scores.values))

    def on(self, rows: Rows, truth: Array) -> Rows:
        model = self.model
        output = replace(
            row_output(rows),
            classes=self.classes,
            truth=truth,
            given=self.codes(model.predictions) if model.has_predictions else None,
            source=self if model.has_scores else None,
            threshold=None,
            decided_at=model.thresholds,
        )
        return replace(rows, output=output)


def align(old: Rows, new: Rows) -> RowPair:
    before, after = row_output(old), row_output(new)
    classes, translation = shared_classes(before.classes, after.classes)
    candidate = _Moved(after, classes, np.r_[: len(after.classes), INVALID])

    def today(rows: Rows) -> Rows:
        return rows if classes is after.classes else candidate.on(rows, after.truth)

    if old.mass.count is not None or new.mass.count is not None:
        old = _Moved(before, classes, translation).on(old, translation[before.truth])
        now = today(new)
        return RowPair(_weighted_as(now, old), now, new, Overlap(new.size), aligned=False)
    match = Match.of(old, new)
    baseline, shared = _Moved(before, classes, translation, match.moved), match.shared
    was = baseline.codes(before.truth)
    strata = list(_strata(match, classes, translation, was))
    overlap = match.overlap(was != after.truth, strata=strata)
    if shared is not new and after.is_reweighted:
        shared = in_proportion(shared, new.tally(LabelsOf()).actual)

    def with_old_labels() -> tuple[Rows, Rows]:
        return baseline.on(shared, was), candidate.on(shared, was)

    sides = baseline.on(shared, after.truth), today(shared)
    return RowPair(*sides, new, overlap, with_old_labels=with_old_labels)


def _strata(match: Match, classes: Classes, translation: Array, was: Array) -> Iterator[Strata]:
    """A view is judged by itself too, and with its whole table, since it may hide what moved."""
    now = row_output(match.new).truth
    entries = slice(None) if match.source is None else match.source >= 0
    if not len(match.removed) and np.array_equal(was[entries], now[entries]):
        return
    had = np.bincount(translation[:-1], match.old.tally(LabelsOf()).rows)
    yield strata_of_labels(classes, had, was[entries], now[entries])
    if match.new.is_slice:
        was, now = match.shared.pick(was), match.shared.pick(now)
        yield strata_of_labels(classes, np.bincount(was), was, now)


def _weighted_as(new: Rows, old: Rows) -> Rows:
    """A confusion matrix has no rows to line up. Only a weight for each class can carry over."""
    labelled = new.tally(LabelsOf())
    if not np.array_equal(old.tally(LabelsOf()).rows, labelled.rows):
        raise InputError(
            "The baseline and the candidate have different numbers of rows in some class, so "
            "they were not measured on the same test set. Measure both on one."
        )
    mass = Mass(old.all_mass.size, old.all_mass.count)
    if new.mass.weight is None:
        return replace(old, all_mass=mass)
    factors = labelled.actual / np.maximum(labelled.rows, 1)
    evenly = factors[new.pick(row_output(new).truth)] * new.mass.counts
    if not np.allclose(new.mass.weight, evenly, rtol=1e-6, atol=0):
        raise InputError(
            "The candidate's rows have weights, which a confusion matrix cannot be given. Compare "
            "with the baseline's rows, or leave out sample_weight."
        )
    return replace(old, all_mass=mass.scaled(factors[row_output(old).truth]))
