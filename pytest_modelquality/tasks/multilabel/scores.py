"""A score for each label in each row, and the labels that follow from cut-offs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ...base.arguments import finite
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import named, private
from ...core.inputs import Input
from ...table.containers import to_column
from ...table.naming import canonical
from ..classes.classes import Classes
from ..classes.options import ScoreType
from ..classes.score_layout import PROBABILITY_SLACK, check_cutoff, reach, sigmoid
from .naming import Heads
from .sets import LabelSets

_USUAL_CUTOFF = 0.5


@record
class Scores:
    subject: str
    values: Array
    """One row for each label, and one column for each entry."""
    kind: ScoreType
    are_hard: bool = False
    """Whether each is 0 or 1, and nobody said that they are scores all the same."""

    @classmethod
    def of(cls, subject: str, values: Array, stated: ScoreType | None) -> Self:
        low, high = float(values.min()), float(values.max())
        in_range = low >= -PROBABILITY_SLACK and high <= 1 + PROBABILITY_SLACK
        if stated == "probabilities" and not in_range:
            raise InputError(
                f"{subject}: the scores are not probabilities: they run "
                f'{private(f"from {low:g} to {high:g}")}. Pass score_type="logits" or "raw".'
            )
        if stated:
            return cls(subject, values, stated)
        are_hard = {low, high} <= {0, 1} and all(((row == 0) | (row == 1)).all() for row in values)
        return cls(subject, values, "probabilities" if in_range else "raw", are_hard)

    @property
    def decide_alone(self) -> bool:
        """Whether they give predictions with no threshold named."""
        return self.kind != "raw"

    @property
    def to_cutoff(self) -> Callable[[Any], Any]:
        """From scores to the scale of thresholds."""
        return sigmoid if self.kind == "logits" else np.asarray

    def for_ranking(self) -> Array:
        if self.are_hard:
            raise InputError(
                f"{self.subject}: every score is exactly 0 or 1, so these are predictions. Pass "
                'them as y_pred=; or pass score_type="probabilities" if they are (a grown tree).'
            )
        return self.values

    def cutoffs(self, threshold: Any, classes: Classes) -> list[float]:
        """One for each label. A mapping may leave out labels, if 0.5 makes sense for them."""
        if isinstance(threshold, Mapping):
            given = {classes.index(label, "threshold"): at for label, at in threshold.items()}
        else:
            given = {} if threshold is None else dict.fromkeys(range(len(classes)), threshold)
        if not self.decide_alone and len(given) < len(classes):
            label = next(name for at, name in enumerate(classes.names) if at not in given)
            raise InputError(
                f"{self.subject}: these scores are not probabilities, so 0.5 is no cut-off for "
                f'{named(label)}. Pass threshold=, give y_pred, or pass score_type="logits".'
            )
        cutoffs = [finite(given.get(at, _USUAL_CUTOFF), "threshold") for at in range(len(classes))]
        for cutoff in cutoffs:
            check_cutoff(cutoff, self.kind, self.subject)
        return cutoffs

    def decide(self, cutoffs: Sequence[float]) -> LabelSets:
        reached = np.empty(self.values.shape, bool)
        for label, cutoff in enumerate(cutoffs):
            reached[label] = reach(self.to_cutoff(self.values[label]), cutoff)
        return LabelSets.of_mask(reached.T)

    def laid_out(self, entries: Array | None, positions: Array, width: int) -> Self:
        """For some entries, with each label at a new position. Any other label's are constant."""
        values = self.values if entries is None else self.values[:, entries]
        if not np.array_equal(positions, np.arange(width)):
            placed = np.zeros((width, values.shape[1]), values.dtype)
            placed[positions] = values
            values = placed
        return replace(self, values=values)


def read_scores(given: Input) -> tuple[Heads, Array]:
    """What the scores call their labels, and a row of scores for each."""
    if hasattr(given.matrix, "tocsr"):
        raise InputError(
            "y_score is sparse, and every label needs a score in every row. Pass "
            "y_score.toarray() if what it leaves out is 0; or pass the top labels as y_pred=."
        )
    if given.matrix is not None:
        given = Input([to_column(given.matrix, "y_score", copy=False)])
    columns, first = [column.numbers("score") for column in given.columns], given.columns[0]
    if len(columns) == 1 and columns[0].ndim == 2:
        heads = Heads.unnamed(first.subject, columns[0].shape[1])
        if first.keys:
            heads = replace(heads, names=list(map(canonical, first.keys)), kind="keys")
        return heads, columns[0].T
    heads = Heads.of_columns(given)
    if any(column.ndim > 1 for column in columns):
        raise InputError(f"{heads.subject}: give one column of lists, or columns of numbers.")
    is_bare = len(columns) == 1 and first.name == first.origin.name
    return Heads.unnamed(first.subject, 1) if is_bare else heads, np.stack(columns)
