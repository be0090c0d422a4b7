"""A tagger's output: its labels, predictions and scores for each entry of a table."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import cast

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import name_list, printable
from ...core.dataset import Tallies
from ..classes.classes import Classes
from ..classes.output import HasClasses
from .scores import Scores
from .sets import LabelSets


@record
class TaggerOutput(HasClasses):
    source: str
    classes: Classes
    listed: int
    """The first so many labels were listed, by `classes=` or as columns, and not just seen."""
    truth: LabelSets
    given: LabelSets | None = None
    """The predictions that came with the data."""
    given_scores: Scores | None = None
    cutoffs: Sequence[float] | None = None
    """Each label's threshold, if one was asked for."""
    decided_at: Sequence[float] = ()
    """The thresholds from which `given` was made, if they are known."""

    @property
    def has_scores(self) -> bool:
        return self.given_scores is not None

    @property
    def can_rank(self) -> bool:
        return self.has_scores and not self.scores.are_hard

    @property
    def has_chances(self) -> bool:
        """Whether the scores are probabilities, or logits that give them."""
        return self.can_rank and self.scores.kind != "raw"

    @property
    def has_predictions(self) -> bool:
        is_settled = self.given is not None or self.cutoffs is not None
        return is_settled or (self.has_scores and self.scores.decide_alone)

    @property
    def scores(self) -> Scores:
        if self.given_scores is None:
            raise InputError(
                f"{printable(self.source)} has no scores, and this needs them. "
                "Give y_score= a column for each label."
            )
        return self.given_scores

    @cached_property
    def predictions(self) -> LabelSets:
        if self.given is not None and self.cutoffs is None:
            return self.given
        if not self.has_scores:
            raise InputError(
                f"{printable(self.source)} has neither predictions nor scores. "
                "Give y_pred= or y_score=."
            )
        return self.scores.decide(self.thresholds)

    @property
    def thresholds(self) -> Sequence[float]:
        """Those that decide the predictions; none if these are the model's own."""
        if self.given is not None and self.cutoffs is None:
            return self.decided_at
        return self.cutoffs or self.scores.cutoffs(None, self.classes)

    def only_predicted(self) -> list[int]:
        if self.given is None:
            return []
        strays = (self.given.totals() > 0) & (self.truth.totals() == 0)
        return [label for label in range(self.listed, len(strays)) if strays[label]]

    def contents(self) -> Iterator[Array]:
        yield self.truth.cells
        if self.given is not None:
            yield self.given.cells
        elif self.has_scores:
            yield self.scores.values[0, :1000]

    def describe(self) -> str:
        return f"labels {name_list(self.classes.names, 5)}"


def tagger(data: Tallies) -> TaggerOutput:
    return cast(TaggerOutput, data.output)
