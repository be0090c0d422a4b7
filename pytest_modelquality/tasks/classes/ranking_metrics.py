"""Metrics of the order that scores put rows in."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec.structs import replace

from ...base.arguments import one_of, positive, share, whole
from ...base.arrays import Array
from ...base.errors import InputError
from ...core.rows import Stack
from .kinds import ClassQuery, RankingMetric
from .ranking import Ranked, Ranking

Share = Annotated[float, share]
Slopes = tuple[Array, Array, Array]
"""At each step: the slope for a positive, for a negative tied with it, and for one just above."""

_SLACK = 1e-12

ranks = partial(RankingMetric.define, range=(0, 1), no_skill="constant", monotone=True)


class AtCutoff(float):
    """The best value over some cut-offs, and a note on the cut-off that gives it."""

    note: str


def _dot(one: Array, other: Array) -> float:
    return float(np.einsum("i,i", one, other))


def _positive_share(value: Any, keyword: str) -> float:
    return positive(share(value, keyword), keyword)


def _strategy(value: Any, keyword: str) -> str:
    return one_of(value, ("ovr", "ovo"), keyword)


class Auc(RankingMetric):
    def query(self, **keywords: Any) -> ClassQuery:
        query = super().query(**keywords)
        if not self.is_balanced(query.parameters):
            return query
        is_scoped = query.cls is not None or query.per_class or query.average not in (None, "macro")
        if is_scoped or "max_fpr" in query.parameters:
            raise InputError(
                'multi_class="ovo" is a macro average over all pairs of classes. '
                "It takes no cls=, per_class=, max_fpr= or other average=."
            )
        return replace(query, average="macro")

    def is_balanced(self, parameters: Mapping[str, Any]) -> bool:
        return parameters.get("multi_class") == "ovo"


def _auc_slopes(ranking: Ranking, max_fpr: float = 1, multi_class: str = "ovr") -> Slopes | None:
    if max_fpr < 1 or multi_class == "ovo":
        return None
    value, positives, negatives = auc(ranking), ranking.positives, ranking.negatives
    pairs = positives * negatives
    positive = (ranking.fp + ranking.fp_above) * (-0.5 / pairs) + (1 - value) / positives
    step = ranking.positive / pairs
    above = ranking.tp / pairs - value / negatives - step
    return positive, above + step / 2, above


@Auc.define(range=(0, 1), no_skill=0.5, monotone=True, influence=_auc_slopes)
def auc(
    ranking: Ranking,
    *,
    max_fpr: Annotated[float, _positive_share] = 1,
    multi_class: Annotated[str, _strategy] = "ovr",
) -> float:
    """The chance that a positive outscores a negative, ties counting half.

    `max_fpr` gives McClish's standardised partial area. "ovo" is Hand and Till's mean over pairs
    of classes, which is the macro average once every class has the same weight.
    """
    pairs = ranking.positives * ranking.negatives
    if max_fpr == 1:
        lost = _dot(ranking.positive, ranking.fp) + _dot(ranking.positive, ranking.fp_above)
        return 1 - lost / (2 * pairs)
    # Each positive raises the curve along its run of tied negatives; count the area to its right.
    limit = max_fpr * ranking.negatives
    start, end = np.minimum(ranking.fp_above, limit), np.minimum(ranking.fp, limit)
    ramp = (end - start) ** 2 / (2 * np.maximum(ranking.fp - ranking.fp_above, 1e-300))
    area, chance = _dot(ranking.positive, ramp + limit - end) / pairs, max_fpr**2 / 2
    return (1 + (area - chance) / (max_fpr - chance)) / 2


def auc_by_slice(entries: Ranked, stack: Stack) -> Array:
    """NaN where a slice has no positive or no negative."""
    is_positive, steps = entries.is_positive, 2 * np.arange(len(entries.cuts) + 2)
    # In this order, a row follows those that outscore it in its slice, and all of earlier slices.
    keys = np.concatenate([steps, steps, steps - 1])[entries.cells]
    keys += stack.slice_of * (2 * len(steps))
    others, found = np.sort(keys[~is_positive]), keys[is_positive]
    positives, negatives = stack.totals(is_positive), stack.totals(~is_positive)
    slice_of, earlier = stack.slice_of[is_positive], np.cumsum(negatives) - negatives
    above = others.searchsorted(found) + others.searchsorted(found, "right") - 2 * earlier[slice_of]
    lost = np.bincount(slice_of, above, len(positives))
    with np.errstate(invalid="ignore"):
        return np.asarray(1 - lost / (2 * positives * negatives))


def _ap_slopes(ranking: Ranking) -> Slopes:
    precision = ranking.precision
    pull = ranking.positive / np.maximum(ranking.flagged, 1e-300) / ranking.positives
    negative = -np.cumsum((pull * precision)[::-1])[::-1]
    own = (precision - average_precision(ranking)) / ranking.positives
    return own + np.cumsum(pull[::-1])[::-1] + negative, negative, negative


@ranks(influence=_ap_slopes)
def average_precision(ranking: Ranking) -> float:
    """The step-wise area under the precision-recall curve, with ties grouped."""
    if ranking.spread is None:
        return _dot(ranking.positive, ranking.precision) / ranking.positives
    # Positives in one bucket may arrive one by one behind its negatives. The integral of their
    # precision along the way is never more than the true sum.
    weight, negatives = ranking.positive, ranking.fp
    before = np.maximum(ranking.flagged - weight, np.maximum(negatives, 1e-150))
    one_by_one = weight - negatives * np.log1p(weight / before)
    steps = np.where(ranking.spread, one_by_one, weight * ranking.precision)
    return float(steps.sum()) / ranking.positives


@ranks(range=(0, math.inf))
def ap_over_prevalence(ranking: Ranking) -> Any:
    """Average precision over the class's share: 1 is no skill, 1 / prevalence is perfect."""
    return average_precision(ranking) / ranking.prevalence


def _best(ranking: Ranking, values: Array, allowed: Array) -> AtCutoff:
    step = int(np.argmax(np.where(allowed, values, -1)))
    best, cutoff = AtCutoff(values[step]), float(ranking.to_cutoff(ranking.scores[step]))
    best.note = f"at cut-off {cutoff:.6g}" if best else "no cut-off that qualifies finds a row"
    return best


@ranks()
def precision_at_recall(ranking: Ranking, *, recall: Share) -> float:
    """The best precision among the cut-offs whose recall is at least `recall`."""
    enough = ranking.tp >= recall * (1 - _SLACK) * ranking.positives
    return _best(ranking, ranking.precision, enough)


@ranks()
def recall_at_precision(ranking: Ranking, *, precision: Share) -> float:
    """The best recall among the cut-offs whose precision is at least `precision`; 0 if none is."""
    enough = ranking.precision >= precision * (1 - _SLACK)
    return _best(ranking, ranking.tp / ranking.positives, enough)


@ranks()
def recall_at_fpr(ranking: Ranking, *, fpr: Share) -> float:
    """The best recall among the cut-offs whose false positive rate is at most `fpr`."""
    few_enough = ranking.fp <= fpr * (1 + _SLACK) * ranking.negatives
    return _best(ranking, ranking.tp / ranking.positives, few_enough)


_top_k = ranks(needs_one_list=True, undefined="there are fewer than k rows")


def _found_in_top(ranking: Ranking, k: int) -> float:
    if k > ranking.flagged[-1] * (1 + _SLACK):
        return math.nan
    ahead = ranking.tp - ranking.positive + ranking.fp_above
    tied = ranking.positive + ranking.fp - ranking.fp_above
    return _dot(ranking.positive, np.clip(k - ahead, 0, tied) / np.maximum(tied, 1e-300))


@_top_k
def precision_at_k(ranking: Ranking, *, k: Annotated[int, whole]) -> float:
    """The class's share of the `k` highest scores. A tie at the edge counts pro rata."""
    return _found_in_top(ranking, k) / k


@_top_k
def recall_at_k(ranking: Ranking, *, k: Annotated[int, whole]) -> float:
    """The share of the class that is among the `k` highest scores, ties pro rata."""
    return _found_in_top(ranking, k) / ranking.positives
