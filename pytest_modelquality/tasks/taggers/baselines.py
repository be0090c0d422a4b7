"""A tagger's baseline, laid out as the candidate is."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...core.pair import Match, RowPair, Strata
from ...core.rows import Rows
from ..classes.baselines import shared_classes, strata_of
from ..classes.classes import Classes
from ..classes.scores import Scores
from .output import TaggerOutput, tagger
from .sets import LabelSets


def align(old: Rows, new: Rows) -> RowPair:
    before, after = tagger(old), tagger(new)
    classes, translation = shared_classes(before.classes, after.classes)
    match, width, theirs = Match.of(old, new), len(classes), translation[:-1]
    today = _as_known(_laid_out(after, classes, np.arange(len(after.classes)), None), theirs)
    baseline = _laid_out(before, classes, theirs, match.source)
    was, now = baseline.truth, today.truth
    differs = (was - now).lengths + (now - was).lengths > 0
    had = before.truth.take(old.index).renumbered(theirs, width).totals()
    overlap = match.overlap(differs, strata=list(_strata(match, classes, had, was, now)))

    def under(truth: LabelSets) -> tuple[Rows, Rows]:
        return (
            replace(match.shared, output=replace(baseline, truth=truth, listed=today.listed)),
            replace(match.shared, output=replace(today, truth=truth)),
        )

    return RowPair(*under(now), new, overlap, with_old_labels=partial(under, was))


def _as_known(output: TaggerOutput, known: Array) -> TaggerOutput:
    """Without the true cells of labels that the baseline never knew. Their false alarms stay.

    Finding them would be a gain for the candidate that could hide a loss in other labels.
    """
    if len(known) == output.truth.width:
        return output
    novel = output.truth.only(~np.isin(output.truth.labels, known))
    given = None if output.given is None else output.given - novel
    return replace(output, truth=output.truth - novel, given=given)


def _laid_out(
    output: TaggerOutput, classes: Classes, positions: Array, entries: Array | None
) -> TaggerOutput:
    def moved(sets: LabelSets) -> LabelSets:
        return sets.take(entries).renumbered(positions, len(classes))

    scores = output.given_scores
    return replace(
        output,
        classes=classes,
        truth=moved(output.truth),
        given=moved(output.predictions) if output.has_predictions else None,
        given_scores=scores and _scores_laid_out(scores, classes, positions, entries),
        threshold=None,
        decided_at=output.thresholds if output.has_predictions else (),
    )


def _scores_laid_out(
    scores: Scores, classes: Classes, positions: Array, entries: Array | None
) -> Scores:
    """A label that the model never knew gets a constant score."""
    values = scores.values if entries is None else scores.values[:, entries]
    if not np.array_equal(positions, np.arange(len(classes))):
        placed = np.zeros((len(classes), values.shape[1]), values.dtype)
        placed[positions] = values
        values = placed
    layout = replace(scores.layout, classes=classes, owners=range(len(classes)))
    return replace(scores, layout=layout, values=values)


def _strata(
    match: Match, classes: Classes, had: Array, was: LabelSets, now: LabelSets
) -> Iterator[Strata]:
    """A view is judged by itself too, and with its whole table, since it may hide what moved."""

    def of(had: Array, was: LabelSets, now: LabelSets) -> Strata:
        stayed = was.only(was.are_in(now))
        return strata_of(classes, had, was.totals(), stayed.totals(), now.totals())

    if match.source is not None:
        was, now = (sets.only(match.source[sets.rows] >= 0) for sets in (was, now))
    yield of(had, was, now)
    if match.new.is_slice:
        was, now = was.take(match.shared.index), now.take(match.shared.index)
        yield of(was.totals(), was, now)
