"""The tallies that are made from scores: rankings, and every class's score for each entry."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from ...base.arrays import Array
from ...base.records import record
from ...core.mass import Mass
from ...core.statistic import BucketEnd
from ..classes.ranking import Ranking
from ..classes.scores import Scores, argmax

ScoreForm = Literal["order", "probabilities", "confidence"]
"""Scores as given; as probabilities; or as the two-class question "is the claim right?"."""


Pick = Callable[[Array], Array]


@record
class Scored:
    values: Array
    """One row for each class that has a score, and one column for each entry."""
    own: Array
    """The row of `values` that belongs to each entry's true class."""
    mass: Mass
    epsilon: float = float(np.finfo(float).eps)
    """The precision in which the model gave its scores."""
    bucketed: bool = False

    @property
    def of_truth(self) -> Array:
        """The score that each entry gave to its true class."""
        return np.asarray(self.values[self.own, np.arange(len(self.own))])


def ranking(
    scores: Scores, pick: Pick, truth: Array, mass: Mass, cls: int | None, end: BucketEnd
) -> Ranking:
    scores.layout.trust()
    if cls is None:
        every = scored(scores, pick, truth, mass, None, "order", end)
        is_own = np.arange(len(every.values))[:, None] == every.own
        entries = np.tile(np.arange(len(truth)), len(every.values))
        pooled = Mass(len(entries)) if mass.is_plain else mass.take(entries)
        tally = Ranking.of(is_own.ravel(), every.values.ravel(), pooled)
        return replace(tally, to_cutoff=scores.to_cutoff)
    place, reverse = scores.layout.place_of(cls)
    is_positive = truth == cls
    keys = _leaning(scores, pick, place, is_positive != reverse, end)
    tally = Ranking.of(is_positive, -keys if reverse else keys, mass)
    tally = replace(tally, to_cutoff=partial(scores.to_cutoff, reverse=reverse))
    if scores.upper is None:
        return tally
    spread = np.zeros(len(tally.scores), bool)
    if end == "worst":
        spread[tally.entries.cells[is_positive & pick(scores.upper > scores.values[0])]] = True
    return replace(tally, bucketed=True, spread=spread)


def curve(scores: Scores, pick: Pick, truth: Array, mass: Mass, cls: int) -> Ranking:
    """Where scores are bucketed, the counts are still exact at each bucket's lowest score."""
    scores.layout.trust()
    place, reverse = scores.layout.place_of(cls)
    keys = pick(scores.keys[place])
    cutoffs = scores.to_cutoff(-keys if reverse else keys, reverse)
    tally = Ranking.of(truth == cls, cutoffs, mass, every_score=True)
    return replace(tally, bucketed=scores.upper is not None)


def scored(
    scores: Scores,
    pick: Pick,
    truth: Array,
    mass: Mass,
    predictions: Array | None,
    form: ScoreForm,
    end: BucketEnd,
) -> Scored:
    layout = scores.layout
    layout.trust() if form == "order" else layout.need_probabilities()
    tally = partial(
        Scored,
        mass=mass,
        epsilon=float(np.finfo(float if layout.kind == "logits" else scores.values.dtype).eps),
        bucketed=scores.upper is not None,
    )
    if form == "confidence" and not layout.owners:
        return tally(*_yes_or_no(scores.probabilities(pick(scores.keys[0])), truth == predictions))
    places = np.zeros(len(layout.classes), np.intp)
    for cls in np.flatnonzero(np.bincount(truth)):
        places[cls] = layout.place_of(int(cls))[0]
    if len(layout.owners) == 1:
        is_owner = truth == layout.owners[0]
        keys = _leaning(scores, pick, 0, is_owner, end)
        if form == "order" and layout.kind != "probabilities":
            return tally(np.stack([-keys, keys]), is_owner.astype(np.intp))
        return tally(*_yes_or_no(scores.probabilities(keys), is_owner))
    keys, own = pick(scores.keys), places[truth]
    if form == "order":
        return tally(keys, own)
    if form == "probabilities":
        return tally(scores.probabilities(keys), own)
    if len(layout.classes) == 2:
        claim = np.full(len(own), 0 if layout.classes.positive == 0 else 1)
    else:
        claim = argmax(keys)
    return tally(*_yes_or_no(scores.probabilities(keys[claim, np.arange(len(own))]), claim == own))


def _yes_or_no(probability: Array, happened: Array) -> tuple[Array, Array]:
    return np.stack([1 - probability, probability]), happened.astype(np.intp)


def _leaning(
    scores: Scores, pick: Pick, place: int, should_be_high: Array, end: BucketEnd
) -> Array:
    """One score. A bucket's rows go to whichever of its ends is worst, or best, for the model."""
    keys = pick(scores.keys[place])
    if scores.upper is None:
        return keys
    return np.where(should_be_high == (end == "worst"), keys, pick(scores.upper))
