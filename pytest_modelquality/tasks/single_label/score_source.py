"""From a single-label classifier's score columns, as they came, to scores that can be used."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, sum_by
from ...base.errors import InputError
from ...base.records import Record
from ...base.wording import listing, printable
from ...core.inputs import Input
from ...core.mass import Mass
from ..classes.binding import bind, in_class_order, named_owners
from ..classes.classes import Classes, Options
from ..classes.scores import IF_PERCENT, ScoreFacts, ScoreLayout, Scores, judge, score_values
from .confusion import INVALID

_ROWS_OF_TWO_BEYOND_CHANCE = 20
_ROWS_BEYOND_CHANCE = 4
_CLEAR_MAJORITY = 0.6


class ScoreSource(Record):
    """Score columns that are validated when first needed."""

    given: Input
    classes: Classes
    options: Options
    seen: Classes
    """The classes that were declared or that occur, without any that only have a score."""
    truth: Array
    prediction: Array | None
    mass: Mass

    noun: ClassVar[str] = "score"

    @property
    def title(self) -> str:
        source, title = printable(self.given.columns[0].origin.name), self.given.title
        return source if source == title else f"{source}, {title}"

    @cached_property
    def values(self) -> Array:
        return score_values(self.given, self.title, self.noun)

    @cached_property
    def scores(self) -> Scores:
        values, layout = self.values, self.judge(ScoreFacts.of(self.values))
        order = in_class_order(self.positions, self.classes)
        in_order = order == sorted(order)
        return Scores(layout, np.ascontiguousarray(values if in_order else values[order]))

    @cached_property
    def positions(self) -> list[int]:
        """The class of each column."""
        if (owners := bind(self.given, self.seen))[0] is not None:
            return [self.classes.index(owner, self.title) for owner in owners]
        if self.classes.positive is not None:
            return [self.classes.positive]
        raise InputError(
            f"{self.title}: nothing says which of {listing(self.classes.names)} this score is "
            "for. Pass pos_label=; or y_confidence= if it is the confidence in the predicted "
            "class; or y_score=False to leave it out."
        )

    def judge(self, facts: ScoreFacts) -> ScoreLayout:
        owners = sorted(self.positions)
        layout = judge(self.title, self.classes, owners, facts, self.options, self.mass.rows)
        if named_owners(self.given, self.seen) is None:
            self._check_bare_matrix(layout, facts)
        if facts.low >= 0.5 and self._may_be_confidence(layout, facts):
            return replace(
                layout,
                doubt="no score is below 0.5, yet some rows are not predicted as "
                f"{printable(self.classes.names[owners[0]])}, so this looks like confidence in the "
                'predicted class. Pass it as y_confidence=, or pass score_type="probabilities".',
            )
        return layout

    def _may_be_confidence(self, layout: ScoreLayout, facts: ScoreFacts) -> bool:
        """Whether it is one probability of two classes, of which no cut-off gives the answers."""
        if layout.is_stated or layout.doubt or layout.default_cutoff is None:
            return False
        if (answers := self.prediction) is None:
            return False
        is_own = answers == layout.owners[0]
        others = facts.highs[~is_own & (answers != INVALID)]
        return bool(len(others)) and not (is_own.any() and others.max() < facts.lows[is_own].min())

    def _check_bare_matrix(self, layout: ScoreLayout, facts: ScoreFacts) -> None:
        """Only the order of these columns says whose they are, so they must look the part."""
        width = len(layout.owners)
        if width > len(self.seen) and not layout.is_stated and not facts.are_probabilities(width):
            raise layout.error(
                f"there are {width} numbers in a row for {len(self.seen)} classes, and they are "
                "not probabilities, so they may be embeddings or features. If each is a class's "
                "score, pass classes= or score_type=."
            )
        if facts.is_falling and self._should_vary(width):
            raise layout.error(
                "every row's scores are in falling order, though the labels vary, so they look "
                "sorted by rank, as a top-k list is. Put them in the order of the classes; or, if "
                "they are, name each column, as y_score={class: scores}."
            )

    def _should_vary(self, width: int) -> bool:
        """Whether it is beyond belief that the classes come in one order in every row."""
        rows = self.mass.rows
        shares = sum_by(self.truth, self.mass.count, int(self.truth.max()) + 1) / rows
        always_first = self.prediction is not None and not self.prediction.any()
        if rows < _ROWS_BEYOND_CHANCE or np.count_nonzero(shares) < 2 or always_first:
            return False
        # Of two classes, a rare one may well never reach a half.
        return width > 2 or (rows >= _ROWS_OF_TWO_BEYOND_CHANCE and shares[0] < _CLEAR_MAJORITY)


class ConfidenceSource(ScoreSource):
    """The probability of the predicted class. Of two classes, that gives one's score."""

    noun = "confidence"

    @cached_property
    def scores(self) -> Scores:
        values, layout = self.values, self.judge(ScoreFacts.of(self.values))
        if layout.owners:
            values = np.where(self.prediction == layout.owners[0], values, 1 - values)
        return Scores(layout, values)

    def judge(self, facts: ScoreFacts) -> ScoreLayout:
        prediction = self.prediction
        if prediction is None or (prediction == INVALID).any():
            problem = "confidence in the predicted class needs a valid y_pred in every row."
            raise InputError(f"{self.title}: {problem} Give y_pred=, or pass y_confidence=False.")
        if not facts.are_probabilities(1):
            raise InputError(
                f"{self.title}: confidence runs {facts.span}. "
                f"Give it as a probability from 0 to 1, or pass y_confidence=False. {IF_PERCENT}"
            )
        if len(self.classes) != 2:
            return ScoreLayout(self.title, self.classes, [], "probabilities")
        positive = self.classes.positive
        owners = [1 if positive is None else positive]
        return ScoreLayout(self.title, self.classes, owners, "probabilities", sole_owner=False)
