"""From score columns as they came to scores that can be used."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...base.arrays import Array, sum_by
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import listing, printable, private
from ...core.inputs import Input
from ...core.mass import Mass
from ..classes.binding import in_class_order, named_owners
from ..classes.classes import Classes
from ..classes.score_layout import (
    IF_PERCENT,
    PROBABILITY_SLACK,
    ScoreFacts,
    ScoreLayout,
    judge,
    refuse_as_logits,
)
from ..classes.scores import Scores, facts_of
from .confusion import INVALID
from .options import Options

_VALUES_BEYOND_CHANCE = 20
_ROWS_BEYOND_CHANCE = 4
_CLEAR_MAJORITY = 0.6


@record
class Beside:
    """What the rows hold beside their scores."""

    classes: Classes
    """Those that were declared or that occur, without any that only have a score."""
    truth: Array
    prediction: Array | None
    mass: Mass


@record
class ScoreSource:
    """Score columns that are validated when first needed."""

    given: Input
    classes: Classes
    options: Options
    beside: Beside
    owners: Sequence[str | None] | InputError
    is_confidence: bool = False

    @property
    def title(self) -> str:
        source, title = printable(self.given.columns[0].origin.name), self.given.title
        return source if source == title else f"{source}, {title}"

    @cached_property
    def values(self) -> Array:
        noun = "confidence" if self.is_confidence else "score"
        columns = [column.numbers(noun) for column in self.given.columns]
        if len(columns) == 1:
            return columns[0].T if columns[0].ndim == 2 else columns[0][None]
        if any(column.ndim > 1 for column in columns):
            raise InputError(f"{self.title}: give one column of lists, or columns of numbers.")
        return np.stack(columns)

    @cached_property
    def scores(self) -> Scores:
        values = self.values
        layout = self.judge(facts_of(values))
        if not self.is_confidence:
            order = in_class_order(self.positions, self.classes)
            in_order = order == sorted(order)
            return Scores(layout, np.ascontiguousarray(values if in_order else values[order]))
        if layout.owners:
            values = np.where(self.beside.prediction == layout.owners[0], values, 1 - values)
        return Scores(layout, values)

    @cached_property
    def positions(self) -> list[int]:
        """The class of each column."""
        if isinstance(self.owners, InputError):
            raise self.owners
        if self.owners[0] is not None:
            return [self.classes.index(owner, self.title) for owner in self.owners]
        if self.classes.positive is not None:
            return [self.classes.positive]
        raise InputError(
            f"{self.title}: nothing says which of {listing(self.classes.names)} this score is "
            "for. Pass pos_label=; or y_confidence= if it is the confidence in the predicted "
            "class; or y_score=False to leave it out."
        )

    def validate(self) -> None:
        """Raise now if the values are unusable, or if their columns cannot be told apart."""
        if self.values.size and isinstance(self.owners, InputError):
            raise self.owners

    def judge(self, facts: ScoreFacts) -> ScoreLayout:
        if self.is_confidence:
            return self._confidence_layout(facts)
        owners, prediction = sorted(self.positions), self.beside.prediction
        predicts_another = (
            prediction is not None
            and len(self.classes) == 2
            and bool(((prediction != owners[0]) & (prediction != INVALID)).any())
        )
        stated = self.options.score_type
        layout = judge(self.title, self.classes, owners, facts, stated, predicts_another)
        if not self.options.is_stored:
            refuse_probabilities_as_logits(layout, facts, self.beside.mass.rows)
        if named_owners(self.given, self.beside.classes) is None:
            refuse_bare_matrix(layout, facts, self.beside, stated is not None)
        return layout

    def _confidence_layout(self, facts: ScoreFacts) -> ScoreLayout:
        prediction = self.beside.prediction
        if prediction is None or (prediction == INVALID).any():
            problem = "confidence in the predicted class needs a valid y_pred in every row."
            raise InputError(f"{self.title}: {problem} Give y_pred=, or pass y_confidence=False.")
        if facts.low < -PROBABILITY_SLACK or facts.high > 1 + PROBABILITY_SLACK:
            span = private(f"from {facts.low:g} to {facts.high:g}")
            raise InputError(
                f"{self.title}: confidence runs {span}. "
                f"Give it as a probability from 0 to 1, or pass y_confidence=False. {IF_PERCENT}"
            )
        if len(self.classes) != 2:
            return ScoreLayout(self.title, self.classes, [], "probabilities")
        positive = self.classes.positive
        owners = [1 if positive is None else positive]
        return ScoreLayout(self.title, self.classes, owners, "probabilities", sole_owner=False)


def refuse_probabilities_as_logits(layout: ScoreLayout, facts: ScoreFacts, rows: int) -> None:
    width = len(layout.owners)
    if layout.kind == "logits" and facts.are_probabilities(width):
        refuse_as_logits(layout.title, rows * width)


def refuse_bare_matrix(
    layout: ScoreLayout, facts: ScoreFacts, beside: Beside, is_stated: bool
) -> None:
    """Only the order of these columns says whose they are, so they must look the part."""
    width = len(layout.owners)
    if width > len(beside.classes) and not is_stated and not facts.are_probabilities(width):
        raise layout.error(
            f"there are {width} numbers in a row for {len(beside.classes)} classes, and they are "
            "not probabilities, so they may be embeddings or features. If each is a class's "
            "score, pass classes= or score_type=."
        )
    if facts.is_falling and _should_vary(beside, width):
        raise layout.error(
            "every row's scores are in falling order, though the labels vary, so they look sorted "
            "by rank, as a top-k list is. Put them in the order of the classes; or, if they are, "
            "name each column, as y_score={class: scores}."
        )


def _should_vary(beside: Beside, width: int) -> bool:
    """Whether it is beyond belief that the first class wins every row, and the next comes next."""
    rows = beside.mass.rows
    shares = sum_by(beside.truth, beside.mass.count, int(beside.truth.max()) + 1) / rows
    always_first = beside.prediction is not None and not beside.prediction.any()
    if rows < _ROWS_BEYOND_CHANCE or np.count_nonzero(shares) < 2 or always_first:
        return False
    # Of two classes, a rare one may well never reach a half.
    return width > 2 or (rows >= _VALUES_BEYOND_CHANCE and shares[0] < _CLEAR_MAJORITY)
