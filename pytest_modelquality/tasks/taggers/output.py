"""A tagger's output: its labels, predictions and scores for each entry of a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
from msgspec.structs import replace

from ...base.arguments import finite
from ...base.arrays import Array
from ...base.wording import name_list, named
from ...core.dataset import Tallies
from ..classes.classes import Classes, Options
from ..classes.output import InMemory
from ..classes.scores import USUAL_CUTOFF, ScoreFacts, ScoreLayout, Scores, judge
from .sets import LabelSets


class TaggerOutput(InMemory[LabelSets]):
    listed: int = 0
    """The first so many labels were listed, by `classes=` or as columns, and not just seen."""

    def decide(self) -> LabelSets:
        reached = np.empty(self.scores.values.shape, bool)
        for label, cutoff in enumerate(self.thresholds):
            reached[label] = self.scores.reach(label, cutoff)
        return LabelSets.of_mask(reached.T)

    @property
    def thresholds(self) -> Sequence[float]:
        if self.given is not None and self.threshold is None:
            return self.decided_at
        return self.threshold or _cutoffs(self.layout, None)

    def at_threshold(self, threshold: Any) -> Self:
        return replace(self, threshold=_cutoffs(self.layout, threshold))

    def laid_out(self, classes: Classes, positions: Array, entries: Array | None) -> Self:
        """With its labels at some positions among `classes`, and its rows in another order."""
        width, scores = len(classes), self.scores if self.has_scores else None
        if scores is not None:
            values = scores.values if entries is None else scores.values[:, entries]
            if not np.array_equal(positions, np.arange(width)):
                # A label that the model never knew gets a constant score.
                own, values = values, np.zeros((width, values.shape[1]), values.dtype)
                values[positions] = own
            layout = replace(scores.layout, classes=classes, owners=range(width))
            scores = replace(scores, layout=layout, values=values)
        truth = self.truth.take(entries).renumbered(positions, width)
        moved = type(self)(self.table, classes, truth, source=scores, listed=self.listed)
        if not self.has_predictions:
            return moved
        given = self.predictions.take(entries).renumbered(positions, width)
        return replace(moved, given=given, decided_at=self.thresholds)

    def only_predicted(self) -> list[int]:
        if self.given is None:
            return []
        strays = (self.given.counts > 0) & (self.truth.counts == 0)
        return [label for label in range(self.listed, len(strays)) if strays[label]]

    def contents(self) -> Iterator[Array]:
        yield from (self.truth.cells, *self.truth.places)
        if self.given is not None:
            yield from (self.given.cells, *self.given.places)
        elif self.has_scores:
            yield self.scores.values[0, :1000]

    def describe(self) -> str:
        return f"{self.truth.noun}s {name_list(self.classes.names, 5)}"


def label_scores(title: str, classes: Classes, values: Array, options: Options) -> Scores:
    """From a row of values for each label, in the labels' order."""
    facts, labels = ScoreFacts.of(values, are_exclusive=False), range(len(classes))
    layout = judge(title, classes, labels, facts, options, values.shape[1], are_exclusive=False)
    return Scores(layout, values)


def _cutoffs(layout: ScoreLayout, threshold: Any) -> list[float]:
    """One for each label. A mapping may leave out labels, if 0.5 makes sense for them."""
    classes, cutoffs = layout.classes, []
    if isinstance(threshold, Mapping):
        given = {classes.index(label, "threshold"): at for label, at in threshold.items()}
    else:
        given = {} if threshold is None else dict.fromkeys(range(len(classes)), threshold)
    for label, name in enumerate(classes.names):
        if label not in given and not layout.decides:
            raise layout.no_cutoff(named(name))
        cutoffs.append(finite(given.get(label, USUAL_CUTOFF), "threshold"))
        layout.check_cutoff(cutoffs[-1])
    return cutoffs


def tagger(data: Tallies) -> TaggerOutput:
    return cast(TaggerOutput, data.output)
