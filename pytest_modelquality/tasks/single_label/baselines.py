"""A single-label classifier's baseline: stored, restored, and laid out as the candidate is."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, narrow
from ...base.errors import InputError
from ...base.records import Record
from ...core.mass import Mass
from ...core.pair import Match, Overlap, RowPair, Strata
from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from ...table.coding import Coded
from ..classes.baselines import shared_classes, stored, stored_inputs, strata_of_labels
from ..classes.classes import Classes, Options
from ..classes.scores import Scores
from .confusion import INVALID
from .output import RowOutput, row_output
from .parsing import parse
from .prevalence import factors_to_match
from .tallies import LabelsOf


def store(rows: Rows) -> Stored:
    output, cutoff = row_output(rows), None
    names = [*output.classes.names, ""]  # An invalid prediction, coded -1, is left blank.
    labels = {"y_true": Coded(rows.pick(output.truth), names)}
    if output.has_predictions or not output.has_scores:
        labels["y_pred"], cutoff = Coded(rows.pick(output.predictions), names), output.cutoff
    scores = output.scores if output.has_scores else None
    return stored(rows, output.classes, labels, cutoff, scores)


def restore(file: StoredFile) -> Rows:
    facts: Mapping[str, Any] = file.facts
    scores = [name for name in file.names if name.startswith("score_") or name == "confidence"]
    inputs = stored_inputs(file, scores)
    classes, kind = file.name_list("classes"), facts.get("score_type")
    rows = parse(inputs, Options(classes, score_type=kind, allow_invalid=True, is_stored=True))
    cutoff = float(facts["threshold"]) if "threshold" in facts else None
    return replace(rows, output=replace(row_output(rows), given_cutoff=cutoff))


def align(old: Rows, new: Rows) -> RowPair:
    before, after = row_output(old), row_output(new)
    classes, translation = shared_classes(before.classes, after.classes)
    if old.mass.count is not None or new.mass.count is not None:
        return _align_counts(old, new, classes, translation)
    match = Match.of(old, new)
    was = _translated(match.moved(before.truth), translation)
    differs = was != after.truth
    overlap = match.overlap(differs, strata=list(_strata(match, classes, translation, was)))
    shared = match.shared
    if shared is not new and after.is_reweighted:
        shared = after.reweighted(shared, factors_to_match(shared, new.tally(LabelsOf()).actual))
    baseline = _with_answers(shared, before, match.moved, classes, translation)
    today = _in_classes(shared, classes)

    def with_old_labels() -> tuple[Rows, Rows]:
        return _labelled(baseline, was), _labelled(today, was)

    return RowPair(baseline, today, new, overlap, with_old_labels=with_old_labels)


def _labelled(rows: Rows, truth: Array) -> Rows:
    output = row_output(rows)
    given = output.predictions if output.has_predictions else None
    return replace(rows, output=replace(output, truth=truth, given=given, threshold=None))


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


def _translated(codes: Array, translation: Array) -> Array:
    is_same = np.array_equal(translation[:-1], np.arange(len(translation) - 1))
    return codes if is_same else narrow(translation, int(translation.max()))[codes]


def _with_answers(
    rows: Rows,
    model: RowOutput,
    move: Callable[[Array], Array],
    classes: Classes,
    translation: Array,
) -> Rows:
    """Some rows, holding another model's predictions and scores."""
    given = _translated(move(model.predictions), translation) if model.has_predictions else None
    output = replace(
        row_output(rows),
        classes=classes,
        given=given,
        source=_MovedScores(model, move, classes, translation) if model.has_scores else None,
        threshold=None,
        given_cutoff=model.cutoff,
    )
    return replace(rows, output=output)


class _MovedScores(Record):
    """A baseline's scores are validated, and moved, only if a comparison needs them."""

    model: RowOutput
    move: Callable[[Array], Array]
    classes: Classes
    translation: Array

    @cached_property
    def scores(self) -> Scores:
        layout = self.model.layout.among(self.classes, self.translation)
        return Scores(layout, self.move(self.model.scores.values))


def _in_classes(rows: Rows, classes: Classes) -> Rows:
    """The same rows under a class list that may have more classes at its end."""
    output = row_output(rows)
    if classes is output.classes:
        return rows
    return _with_answers(rows, output, np.asarray, classes, np.r_[: len(output.classes), INVALID])


def _align_counts(old: Rows, new: Rows, classes: Classes, translation: Array) -> RowPair:
    """A confusion matrix has no rows to line up, but its class totals must agree."""
    before = row_output(old)
    old = replace(old, output=replace(before, truth=translation[before.truth]))
    old = _with_answers(old, before, np.asarray, classes, translation)
    now = _in_classes(new, classes)
    if not np.array_equal(old.tally(LabelsOf()).rows, now.tally(LabelsOf()).rows):
        raise InputError(
            "The baseline and the candidate have different numbers of rows in some class, so "
            "they were not measured on the same test set. Measure both on one."
        )
    return RowPair(_weighted_as(now, old), now, new, Overlap(new.size), aligned=False)


def _weighted_as(new: Rows, old: Rows) -> Rows:
    """Where rows do not line up, only a weight for each class can be carried over."""
    mass = Mass(old.all_mass.size, old.all_mass.count)
    if new.mass.weight is None:
        return replace(old, all_mass=mass)
    labelled = new.tally(LabelsOf())
    factors = labelled.actual / np.maximum(labelled.rows, 1)
    evenly = factors[new.pick(row_output(new).truth)] * new.mass.counts
    if not np.allclose(new.mass.weight, evenly, rtol=1e-6, atol=0):
        raise InputError(
            "The candidate's rows have weights, which a confusion matrix cannot be given. Compare "
            "with the baseline's rows, or leave out sample_weight."
        )
    return replace(old, all_mass=mass.scaled(factors[row_output(old).truth]))
