"""Two models' numbers side by side in memory, and the rules for a drop in a mean."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import is_not
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from ...base.errors import InputError
from ...base.wording import number
from ...core.dataset import Dataset
from ...core.estimate import MIN_GROUPS
from ...core.pair import RENEW, Pair
from ...core.pairing import Match, RowPair
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...gates.findings import Finding
from ...gates.rules import Rule
from ..task import Review, RowLoss
from .statistic import MeanStatistic
from .tallies import CountOf, MomentsOf, VarianceOf, each_row
from .values import RELABELLED, Term, Values, values_of

if TYPE_CHECKING:
    from .engine import EngineValues

D = TypeVar("D", bound=Dataset)

_WEIGHTS_ROUNDING = 1e-3


def align(old: Rows, new: Rows) -> RowPair:
    match = Match.of(old, new)
    values = values_of(new).beside(values_of(old).mapped(match.moved))
    shared = replace(match.shared, output=values)
    strata = values.strata(
        shared, replace(shared, output=values.as_stored) if new.is_slice else old
    )
    doubts, was, now = list(values.doubts()), old.all_mass.weight, shared.mass.weight
    if not values.truth and was is not None and now is not None:
        both = now + shared.pick(match.moved(was))
        parts = now[both > 0] / both[both > 0]
        doubts += other_weights(parts.min(initial=1), parts.max(initial=0))
    overlap = match.overlap(RELABELLED(values) if values.truth else None, doubts, strata)
    return RowPair(
        *both_sides(shared, values),
        new,
        overlap,
        with_old_labels=lambda: both_sides(shared, values.under_old_truth),
    )


def both_sides(shared: D, values: Values) -> tuple[D, D]:
    return replace(shared, output=values.before), replace(shared, output=values)


def other_weights(lowest: float, highest: float) -> Iterator[InputError]:
    """Takes the range of the candidate's part in the sum of each item's two weights.

    With no labels, a weight may be the model's own, as the denominator of a precision is.
    """
    if highest - lowest > _WEIGHTS_ROUNDING * min(highest, 1 - lowest):
        yield InputError(
            "The items' weights are not the baseline's. Both sides are compared under today's, "
            "so a change that is in the weights would go unseen. If they depend on the model, "
            "gate the counts behind the ratio as values of their own, such as the errors in each "
            f"item, with no sample_weight. {RENEW}"
        )


def rule(statistic: Statistic, pair: Pair) -> Rule:
    metric, (low, high) = statistic.metric, statistic.metric.range
    if metric.is_rate or metric.is_best_at_zero:
        return Rule.overall(statistic)
    if isinstance(statistic, MeanStatistic) and low < 0 < high:
        # Its mean may be near 0, and then noise alone is any share of it.
        spread = math.sqrt(max(pair.old.tally(VarianceOf(statistic.term)), 0))
        size = max(abs(statistic.read(pair.old).value), 2 * spread)
        return Rule.loss(statistic, pair.new.size, size)
    return Rule.loss(statistic, pair.new.size)


def with_values(pair: Pair, change: Callable[[Any], Values]) -> Pair:
    """The pair, once the candidate's values (and the baseline's beside them) are changed."""
    return _pair_around(pair, replace(pair.new, output=change(values_of(pair.new))))


def _pair_around(pair: Pair, new: Dataset) -> Pair:
    return replace(pair, old=replace(new, output=values_of(new).before), new=new)


def own_row_loss(rows: Rows, statistic: MeanStatistic) -> RowLoss:
    """For a statistic that is the plain mean of its rows."""
    tolerance = Rule.detail(statistic, in_slices=True).tolerance
    losses, is_negated = each_row(rows, statistic.loss), statistic.metric.direction > 0
    return RowLoss(losses, tolerance, statistic.label, is_negated=is_negated)


def safeguarded(findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
    """One wild row must not hide a fall: it would swell the tolerance and the standard error."""
    if review.gate.max_drop:
        return findings
    means = [f.statistic for f in findings if f.power and isinstance(f.statistic, MeanStatistic)]
    for term in dict.fromkeys(one.term for one in means if not one.metric.is_best_at_zero):
        tamed = [_without_wild_row(pair, term) for pair in review.pairs]
        if any(map(is_not, tamed, review.pairs)) and not any(f.check.failed for f in findings):
            findings = overruled(findings, review.judge(tamed), _but_for_one_row)
    return findings


def overruled(
    findings: Sequence[Finding],
    others: Iterable[Finding],
    failure: Callable[[Finding, Finding], Finding],
) -> list[Finding]:
    """The findings, where each that fails by another reading gives way to `failure(own, other)`."""
    by_key = {finding.check.key: finding for finding in findings}
    for other in others:
        own = by_key.get(other.check.key)
        if other.check.failed and not (own and own.check.failed):
            by_key[other.check.key] = failure(own or other, other)
    return list(by_key.values())


def _without_wild_row(pair: Pair, term: Term) -> Pair:
    """Without the row whose change outweighs those of all the others together, if there is one."""
    changes = pair.new.tally(MomentsOf(term.change))
    largest = max(changes.highest, -changes.lowest)
    pull = largest * changes.heaviest / changes.weight
    if pair.new.size <= MIN_GROUPS or not 2 * pull**2 > changes.variance_about(0):
        return pair
    is_tame = term.change.then(abs).then(np.less, largest)
    if pair.new.size - pair.new.tally(CountOf(is_tame)) != 1:
        return pair
    if isinstance(pair.new, Rows):
        return _pair_around(pair, pair.new.take(np.flatnonzero(each_row(pair.new, is_tame))))
    return _pair_around(pair, cast("EngineValues", pair.new).only(is_tame))


def _but_for_one_row(own: Finding, other: Finding) -> Finding:
    was, now = number(other.check.baseline), number(other.check.value)
    note = (
        f"one row's change outweighs all the others', and without it this went from {was} to "
        f"{now}: {other.check.note}"
    )
    return own.amended(verdict="failed", improved=False, note=note)
