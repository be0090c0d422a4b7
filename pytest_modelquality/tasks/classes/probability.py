"""What counts as a probability, and how a logit becomes one."""

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from .options import ScoreType

PROBABILITY_SLACK = 0.01
"""Real files hold 1.00001."""

_VALUES_BEYOND_CHANCE = 20


def sigmoid(logits: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-np.asarray(logits, float))))


def check_cutoff(threshold: float, kind: ScoreType, subject: str) -> None:
    """A probability's cut-off may lie just above them all, so that it flags nothing."""
    if kind == "logits" and not 0 < threshold < 1:
        raise InputError(
            f"{subject}: a threshold is a probability, also for logits, and {threshold:g} is not "
            "between 0 and 1. The logit 0 is threshold=0.5; to cut the logits as they are, pass "
            'score_type="raw".'
        )
    if kind != "raw" and not -PROBABILITY_SLACK <= threshold <= 1 + 2 * PROBABILITY_SLACK:
        raise InputError(
            f"{subject}: the threshold {threshold:g} is not a probability, and the scores are. "
            'Give one from 0 to 1, or pass score_type="raw".'
        )


def refuse_as_logits(subject: str, values: int) -> None:
    """For so many scores that are said to be logits, and are all valid probabilities."""
    if values >= _VALUES_BEYOND_CHANCE:
        raise InputError(
            f'{subject}: score_type is "logits", yet these are all valid probabilities, and '
            "squashing them again would change every prediction and loss. Remove score_type=; or, "
            "if they are logits, pass their sigmoid or softmax."
        )


def reach(scores: Array, threshold: float) -> Array:
    """Compared in the scores' own precision, where a float32 0.7 is not below 0.7."""
    with np.errstate(over="ignore"):
        return np.asarray(scores >= scores.dtype.type(threshold))
