"""Columns that give away the truth or a model's output.

A slice of one says only that the wrong rows are wrong, and equal models would always have one.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np

from ...base.arrays import Array
from ...core.rows import Rows
from ...inference.search.features import LEAST_ROWS, Feature, spread_rows
from ...table.naming import canonical

_NAMES = re.compile(r"y|(y )?(true|hat)|(true )?labels?|targets?|(ground )?truth|actual|gold|index")
_WORDS = re.compile(
    r"\b(pred|preds|predicted|predictions?|prob|probs|proba|probabilit(y|ies)|logits?|logprobs?"
    r"|confidence|residuals?|yhat)\b|^scores?\b|\b(model scores?|loss|error|correct|wrong)$"
)
_WORDS_OF_FRACTIONS = re.compile(r"\b(scores?|p|margin|entropy)\b")
_LEAST_VARIETY = 5
_LEAST_WRONG, _STRAYS = 10, 0.02
_TELLING = 0.6
"""A share of the wrong rows less one of the right rows. At its best cut-off, an AUC of 0.88."""


def is_named_like_output(name: str, numbers: Array | None, labels: Collection[str]) -> bool:
    """`credit_score` is a fact about the row; `churn_score` from 0 to 1 is a model's opinion."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    if (name.isascii() and _NAMES.fullmatch(words)) or _WORDS.search(words):
        return True
    if numbers is None or ((numbers < 0) | (numbers > 1)).any():
        return False
    is_fractions = bool((numbers % 1 > 0).any())
    return is_fractions and (name in labels or bool(_WORDS_OF_FRACTIONS.search(words)))


def tells_right_from_wrong(feature: Feature, losses: Array) -> bool:
    """Whether one of its slices holds the worst rows and no others, or most of the wrong ones."""
    sample = spread_rows(len(losses))
    sample = sample[np.argsort(losses[sample], kind="stable")]
    losses, bins = losses[sample], feature.bins(sample)
    is_wrong = losses > losses.mean()
    wrong, right = np.count_nonzero(is_wrong), np.count_nonzero(~is_wrong)
    if min(wrong, right) < _LEAST_WRONG:
        return False
    for holds_in in feature.membership > 0:
        is_inside = holds_in[bins]
        if abs(is_inside[is_wrong].mean() - is_inside[~is_wrong].mean()) > _TELLING:
            return True
        inside, outside = losses[is_inside], losses[~is_inside]
        if min(len(inside), len(outside)) >= LEAST_ROWS:
            least, most = (
                inside[int(_STRAYS * len(inside))],
                outside[-1 - int(_STRAYS * len(outside))],
            )
            if least >= most and least > losses[0]:
                return True
    return False


class Known:
    """What no searched column may repeat, under whatever name, as some of the rows show it."""

    def __init__(self, rows: Rows, sample: Array, outputs: Sequence[Array]) -> None:
        """`outputs` has the sample's truth, if there is one, and then each model's answers."""
        self._sample, chosen = sample, rows.take(sample)
        self.labels = set(map(canonical, outputs[0]))
        ids, mass = chosen.ids, chosen.mass
        numbers = [*outputs, *(ids.parts if ids else ()), mass.weights]
        self._numbers = [one for one in numbers if one.dtype.kind in "iuf" and _is_varied(one)]
        self._partitions = [] if mass.groups is None else [ranks(mass.groups)]
        self._decisions: list[Array] = []
        truth, *answers = (ranks(one) for one in outputs)
        # Where nearly all rows have one label, a column that settles the answer is the find.
        if _is_varied(truth):
            answers = [one for one in answers if _is_varied(one)]
            self._partitions += [truth, *answers]
            self._decisions = [one for one in answers if one.max() == 1 and (one != truth).any()]

    def is_repeated_by(self, column: Array) -> bool:
        values = column[self._sample]
        if values.dtype.kind == "f" and any(np.array_equal(values, one) for one in self._numbers):
            return True
        codes = ranks(values)
        if any(is_renaming(codes, partition) for partition in self._partitions):
            return True
        return values.dtype.kind == "f" and any(_is_cut(codes, one) for one in self._decisions)


def _is_varied(values: Array) -> bool:
    return bool(len(values) - np.bincount(ranks(values)).max() >= _LEAST_VARIETY)


def is_renaming(codes: Array, other: Array) -> bool:
    """Whether the two put the rows into the same classes, of more than a row each."""
    classes = codes.max() + 1
    if classes != other.max() + 1 or classes == len(codes):
        return False
    return bool(len(np.unique(codes * classes + other)) == classes)


def _is_cut(codes: Array, decisions: Array) -> bool:
    """Whether one cut-off gives every decision, as it does on a score."""
    no, yes = codes[decisions == 0], codes[decisions == 1]
    return bool(no.max() < yes.min() or yes.max() < no.min())


def ranks(values: Array) -> Array:
    """Each value's rank among the distinct ones."""
    if values.dtype == object or values.ndim > 1:
        values = np.array([str(value) for value in values])
    return np.asarray(np.unique(values, return_inverse=True)[1])
