"""Numbers that would pass for the scores that they are said to be, and are something else."""

import numpy as np

from ....base.arrays import Array, sum_by
from ....base.records import record
from ....core.mass import Mass
from ...classes.classes import Classes
from ...classes.probability import refuse_as_logits
from .layout import ScoreFacts, ScoreLayout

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
