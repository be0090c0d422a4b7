"""Any classifier's scores: whose and of which kind they are, and what follows from them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import Record, ValueRecord
from ...base.wording import listing, private, quoted
from ...core.inputs import Input
from .classes import Classes, Options, ScoreType

PROBABILITY_SLACK = 0.01
"""Real files hold 1.00001."""
_SUM_SLACK_PER_CLASS = 0.005
"""Real files hold rows that were rounded."""
_VALUES_BEYOND_CHANCE = 20

LOGIT_LIMIT = 700
"""Logits are clipped to it, so that `exp` cannot overflow and no probability is 0."""

USUAL_CUTOFF = 0.5
IF_PERCENT = "If these are percentages, divide them by 100."


class ScoreFacts(ValueRecord):
    """All that must be known of the values in order to judge them."""

    low: float
    high: float
    worst_sum: float
    """How far from 1 a row's sum gets, where its scores compete."""
    all_zero_or_one: bool
    is_falling: bool
    """Whether no row has a score above the one before it, and not all are tied."""
    lows: Array
    highs: Array
    """The first score's ends in each entry, which in an engine stands for many rows."""

    @classmethod
    def of(cls, values: Array, are_exclusive: bool = True) -> Self:
        low, high = float(values.min()), float(values.max())
        hard = {low, high} <= {0, 1} and all(((row == 0) | (row == 1)).all() for row in values)
        if len(values) == 1 or not are_exclusive:
            return cls(low, high, 0.0, hard, False, values[0], values[0])
        worst_sum = float(np.abs(values.sum(0, float) - 1).max())
        never_rises = all((before >= after).all() for before, after in pairwise(values))
        falls = never_rises and bool((values[0] > values[-1]).any())
        return cls(low, high, worst_sum, hard, falls, values[0], values[0])

    @property
    def span(self) -> str:
        return private(f"from {self.low:g} to {self.high:g}")

    def are_probabilities(self, width: int) -> bool:
        in_range = self.low >= -PROBABILITY_SLACK and self.high <= 1 + PROBABILITY_SLACK
        return in_range and (width == 1 or self.worst_sum <= _SUM_SLACK_PER_CLASS * width + 1e-9)


class ScoreLayout(Record):
    title: str
    classes: Classes
    owners: Sequence[int]
    """The class of each score. Empty for confidence in the predicted one of several classes."""
    kind: ScoreType
    doubt: str = ""
    """Why these scores give predictions at most, and no score metric."""
    is_stated: bool = False
    """Whether the kind was given as `score_type`, and not told from the values."""
    are_exclusive: bool = True
    """Whether a row has one class, so that its scores compete. A multilabel model's do not."""
    sole_owner: bool = True
    """Whether the data says whose a single score is. One made from confidence could be either's."""
    two_left: Sequence[int] = ()
    """The class of a single score and the only other, in a view that leaves out the rest."""

    @property
    def contenders(self) -> Sequence[int]:
        """The classes among which the scores choose, in rising order."""
        return self.two_left or range(len(self.classes))

    def between(self, two_left: Sequence[int]) -> "ScoreLayout":
        """For a view that has only these classes."""
        is_single = len(self.owners) == 1 and self.owners[0] in two_left
        return replace(self, two_left=two_left) if is_single else self

    @property
    def default_class(self) -> int | None:
        """The class that score metrics and thresholds are about when none is named."""
        if len(self.owners) == 1 and self.sole_owner and self.classes.pos_label is None:
            return self.owners[0]
        return self.classes.positive

    @property
    def decides(self) -> bool:
        """Whether the scores give predictions with no threshold named."""
        if not self.are_exclusive:
            return self.kind != "raw"
        return len(self.owners) > 1 or self.default_cutoff is not None

    @property
    def default_cutoff(self) -> float | None:
        has_one = len(self.owners) == 1 and len(self.contenders) == 2 and self.kind != "raw"
        return USUAL_CUTOFF if has_one else None

    @property
    def cut_class(self) -> int:
        """The class that a row is given when its score reaches the threshold."""
        is_owned = len(self.owners) == 1 and self.sole_owner
        cls = self.owners[0] if is_owned else self.classes.positive
        if len(self.contenders) != 2:
            raise self.error(
                f"one cut-off cannot choose among {len(self.classes)} classes "
                f"({listing(self.classes.names)}). "
                "Give y_pred or a score for each class, and no threshold; or pick the rows of two "
                "classes with where, and then use at_threshold."
            )
        if cls is None:
            raise self.error("a cut-off needs a positive class. Pass pos_label=.")
        return cls

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.title}: {problem}")

    def no_cutoff(self, whom: str) -> InputError:
        return self.error(
            f"these scores are not probabilities, so 0.5 is no cut-off for {whom}. "
            f'Pass threshold=, give y_pred, or pass score_type="logits". {IF_PERCENT}'
        )

    def trust(self) -> None:
        if self.doubt:
            raise self.error(self.doubt)

    def need_probabilities(self) -> None:
        self.trust()
        if self.kind == "raw":
            raise self.error(
                "this metric needs probabilities, and these scores are not. "
                f'Give probabilities, or pass score_type="logits" if they are logits. {IF_PERCENT}'
            )

    def need_score_for(self, classes: Iterable[int]) -> None:
        """An arg-max over some of the classes is a prediction only if the others have no chance."""
        if self.kind != "probabilities":
            for cls in set(classes) - set(self.owners):
                self.place_of(cls)

    def place_of(self, cls: int) -> tuple[int, bool]:
        """Which score ranks a class, and whether it must be reversed to do so."""
        if cls in self.owners:
            return self.owners.index(cls), False
        if len(self.owners) == 1 and len(self.contenders) == 2 and cls in self.contenders:
            return 0, True
        raise self.error(
            f"there is no score for class {quoted(self.classes.names[cls])}. "
            "Give y_score a column for each class."
        )

    def check_threshold(self, threshold: float) -> None:
        self.place_of(self.cut_class)
        self.trust()
        self.check_cutoff(threshold)

    def check_cutoff(self, threshold: float) -> None:
        """A probability's cut-off may lie just above them all, so that it flags nothing."""
        if self.kind == "logits" and not 0 < threshold < 1:
            raise self.error(
                f"a threshold is a probability, also for logits, and {threshold:g} is not "
                "between 0 and 1. The logit 0 is threshold=0.5; to cut the logits as they are, "
                'pass score_type="raw".'
            )
        if self.kind != "raw" and not -PROBABILITY_SLACK <= threshold <= 1 + 2 * PROBABILITY_SLACK:
            raise self.error(
                f"the threshold {threshold:g} is not a probability, and the scores are. "
                'Give one from 0 to 1, or pass score_type="raw".'
            )

    def rule(self, threshold: float | None) -> tuple[int, float] | None:
        """How to predict: the class that a cut-off gives, and the cut-off; None for the arg-max."""
        if threshold is None and len(self.owners) > 1:
            return None
        cls, cutoff = self.cut_class, self.default_cutoff if threshold is None else threshold
        if cutoff is None:
            raise self.no_cutoff("them")
        return cls, cutoff

    def among(self, classes: Classes, translation: Array) -> "ScoreLayout":
        """Under the class list of a comparison."""
        owners, left = (translation[list(some)].tolist() for some in (self.owners, self.two_left))
        return replace(self, classes=classes, owners=owners, two_left=sorted(left))


def judge(
    title: str,
    classes: Classes,
    owners: Sequence[int],
    facts: ScoreFacts,
    options: Options,
    rows: int,
    are_exclusive: bool = True,
) -> ScoreLayout:
    """Say what any classifier's scores are. Nothing is flipped, squashed or binned on a guess."""
    width, stated = len(owners), options.score_type
    fit, compete = facts.are_probabilities(width), are_exclusive and width > 1
    kind = stated or ("probabilities" if fit else "raw")
    layout = ScoreLayout(title, classes, owners, kind, "", bool(stated), are_exclusive)
    unfit = f"the scores are not probabilities: they run {facts.span}"
    if compete:
        unfit += f", and a row's sum is off 1 by up to {facts.worst_sum:.3g}"
    if stated == "probabilities" and not fit:
        raise layout.error(f'{unfit}. Pass score_type="logits" or "raw". {IF_PERCENT}')
    is_beyond_chance = rows * width >= _VALUES_BEYOND_CHANCE
    if stated == "logits" and fit and is_beyond_chance and not options.is_stored:
        raise layout.error(
            'score_type is "logits", yet these are all valid probabilities, and squashing them '
            "again would change every prediction and loss. Remove score_type=; or, if they are "
            "logits, pass their sigmoid or softmax."
        )
    doubt = ""
    if not stated and facts.all_zero_or_one:
        doubt = (
            "every score is exactly 0 or 1, so these are hard predictions or one-hot labels. "
            'Pass predictions as y_pred=; or score_type="probabilities" for a grown tree.'
        )
    elif not stated and compete and not fit:
        doubt = (
            f'{unfit}. Pass score_type="logits" to take their softmax, or score_type="raw" '
            f"to rank each column as it is. {IF_PERCENT}"
        )
    return replace(layout, doubt=doubt)


class Scores(Record):
    layout: ScoreLayout
    values: Array
    """One row for each of the layout's owners, and one column for each entry."""
    upper: Array | None = None
    """Where entries are buckets of one score: the highest in each. `values` is then the lowest."""

    @property
    def scores(self) -> "Scores":
        return self

    @cached_property
    def keys(self) -> Array:
        """What ranks each class. For logits it is the log-odds, which never saturate."""
        if self.layout.kind == "logits" and self.layout.are_exclusive and len(self.values) > 1:
            return _log_odds(self.values.astype(float))
        return self.values

    def for_ranking(self) -> Array:
        self.layout.trust()
        return self.keys

    def to_cutoff(self, keys: Array, reverse: bool = False) -> Array:
        """Keys on the scale of thresholds. `reverse` if they are another class's, negated."""
        if self.layout.kind == "logits":
            return np.asarray(1 / (1 + np.exp(-np.maximum(keys, -LOGIT_LIMIT, dtype=float))))
        return keys + 1 if reverse and self.layout.kind == "probabilities" else keys

    def probabilities(self, keys: Array) -> Array:
        return np.asarray(np.clip(self.to_cutoff(keys).astype(float, copy=False), 0, 1))

    def reach(self, place: int, threshold: float) -> Array:
        """Whether each entry's score does: in its own precision, where float32's 0.7 is 0.7."""
        cutoffs = self.to_cutoff(self.keys[place])
        with np.errstate(over="ignore"):
            return np.asarray(cutoffs >= cutoffs.dtype.type(threshold))


def score_values(given: Input, title: str, noun: str = "score") -> Array:
    """A row for each score, from one column of lists or from columns of numbers."""
    columns = [column.numbers(noun) for column in given.columns]
    if not columns[0].size:
        raise InputError(f"{title}: every row has an empty list. Give each row its {noun}.")
    if len(columns) == 1:
        return columns[0].T if columns[0].ndim == 2 else columns[0][None]
    if any(column.ndim > 1 for column in columns):
        raise InputError(f"{title}: give one column of lists, or columns of numbers.")
    return np.stack(columns)


def argmax(values: Array) -> Array:
    """The first highest row. `argmax(0)` would first copy the whole matrix."""
    best, winner = values[0].copy(), np.zeros(values.shape[1], np.int32)
    for position, row in enumerate(values[1:], 1):
        np.putmask(winner, row > best, position)
        np.maximum(best, row, out=best)
    return winner


def _log_odds(logits: Array) -> Array:
    if len(logits) == 2:
        return np.asarray(logits - logits[::-1])
    top = argmax(logits), np.arange(logits.shape[1])
    logits -= logits[top]
    # The top class is left out of the sums: beside it the others could round to nothing.
    logits[top] = -np.inf
    second = logits.max(0)
    others = np.exp(logits - second)
    rest = others.sum(0)
    np.subtract(rest, others, out=others)
    others *= np.exp(second)
    logits -= np.log1p(others, out=others)
    logits[top] = -second - np.log(rest)
    return logits
