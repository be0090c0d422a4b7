"""What `assert_no_regression` checks of per-item values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import name_list, named, private
from ...core.dataset import Tallies
from ...core.metric import Metric
from ...core.pair import RENEW, Pair
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...gates.findings import Finding
from ...gates.rules import LOSS_TOLERANCE, Rule, Scale
from ..means import comparing as means
from ..means.comparing import overruled, own_row_loss, with_values
from ..means.statistic import MeanStatistic
from ..means.tallies import CountOf, HighestOf, LowestOf, each_row
from ..means.values import Numbers, Term
from ..task import Review, RowLoss, Task
from .declared import Range
from .metrics import PlainMean, ValuesMetric, mean, statistic_of
from .output import ONE_NAME, Items, items_of


def rules(task: Task, pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
    """Each metric, for every value."""
    names = list(items_of(pair.new).columns)
    if lost := [name for name in items_of(pair.old).columns if name not in names]:
        raise InputError(
            f"The baseline has {name_list(lost)} and the candidate has not, so a fall there would "
            f"go unseen. Name it in values=. {ONE_NAME} {RENEW}"
        )
    found = []
    for metric in metrics or [mean]:
        scopes = [{"of": name} for name in names] if isinstance(metric, ValuesMetric) else [{}]
        found += [rule(task.bind(metric.query(**scope), pair.new)[0], pair) for scope in scopes]
    # With an allowance each, many values would block an equal model too often.
    return found if len(found) == 1 else [replace(one, stands_alone=False) for one in found]


def rule(statistic: Statistic, pair: Pair) -> Rule:
    """On its own scale, a value takes accuracy's rule. Only a cost has another tolerance."""
    if not (isinstance(statistic, MeanStatistic) and isinstance(statistic.metric, PlainMean)):
        is_share = statistic.metric.range == (0, 1)
        return Rule.headline(statistic) if is_share else means.rule(statistic, pair)
    scale = _scale(statistic, pair)
    if scale.best:
        return Rule.headline(statistic, scale)
    # The dearest item is where no skill would be only if it is declared, or if all others are free.
    is_between = statistic.term.then(_is_between, scale.worst)
    is_declared = statistic.key.cls in items_of(pair.new).declared.ranges
    scale = replace(scale, worst_is_known=is_declared or not pair.old.tally(CountOf(is_between)))
    return replace(Rule.headline(statistic, scale), tolerance=LOSS_TOLERANCE)


def _scale(statistic: MeanStatistic, pair: Pair) -> Scale:
    def reach(side: Tallies) -> Range | None:
        lowest, highest = (side.tally(end(statistic.term)) for end in (LowestOf, HighestOf))
        return (min(lowest, 0), max(highest, 0)) if lowest or highest else None

    declared = items_of(pair.new).declared.ranges.get(str(statistic.key.cls))
    low, high = declared or reach(pair.old) or reach(pair.new) or (0, 1)
    return Scale(high, low) if statistic.metric.higher_is_better else Scale(low, high)


def _is_between(values: Numbers, end: float) -> Numbers:
    return (values != 0) & (values != end)


def safeguarded(findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
    """Nothing is assumed in the model's favour: neither a direction nor a scale."""
    findings = means.safeguarded(findings, review)
    declared = items_of(review.pairs[0].new).declared
    compared = {
        f.check.cls: f.statistic for f in findings if isinstance(f.statistic.metric, PlainMean)
    }
    if undirected := [name for name in compared if name and name not in declared.better]:
        findings = _either_way(findings, review, undirected)
    for name, statistic in compared.items():
        if name not in declared.ranges and not any(one.check.failed for one in findings):
            _refuse_a_pass_off_the_scale(_a_mean(review.pairs[0].new, statistic), review)
    return findings


def _either_way(findings: Sequence[Finding], review: Review, names: Sequence[str]) -> list[Finding]:
    """A rise fails too if it would as a drop, or if lower were better."""

    def turned(items: Items) -> Items:
        better = {**items.declared.better, **dict.fromkeys(names, "lower")}
        return replace(items, declared=replace(items.declared, better=better))

    def asking(own: Finding, other: Finding) -> Finding:
        note = (
            f"nobody said which way is better for {named(other.check.cls or other.check.label)}. "
            'If this rise is good, pass better="higher"'
        )
        return other.amended(verdict="failed", improved=False, note=note)

    risen = {f.check.key for f in findings if f.check.improved and f.check.cls in names}
    turned_review = review._replace(pairs=[with_values(pair, turned) for pair in review.pairs])
    others = means.safeguarded(review.judge(turned_review.pairs), turned_review)
    failing = [one.amended(verdict="failed") if one.check.key in risen else one for one in others]
    return overruled(findings, failing, asking)


def _refuse_a_pass_off_the_scale(statistic: MeanStatistic, review: Review) -> None:
    """Such as through percentages in place of fractions, or through one score of 999."""
    name, pairs, is_higher = str(statistic.key.cls), review.pairs, statistic.metric.higher_is_better
    bests = [_scale(statistic, pair).best for pair in pairs]
    best = max(bests) if is_higher else min(bests)
    furthest = pairs[0].new.tally((HighestOf if is_higher else LowestOf)(statistic.term))
    if not statistic.metric.direction * (furthest - best) > 0:
        return

    def cut_back(items: Items) -> Items:
        values = (np.minimum if is_higher else np.maximum)(items.columns[name], best)
        return replace(items, columns={**items.columns, name: values})

    if any(one.check.failed for one in review.judge([with_values(p, cut_back) for p in pairs])):
        raise InputError(
            f"This passes only through values of {named(name)} beyond the baseline's best, "
            f"{private(f'{best:g}')}, such as {private(f'{furthest:g}')}. If the scale has "
            "changed, or that marks a failure, mend the values. If they are right, declare their "
            f"range: ranges={{{named(name)}: (lowest, highest)}}."
        )


def row_loss(rows: Rows, compared: Statistic) -> RowLoss:
    statistic = _a_mean(rows, compared)
    answers = each_row(rows, Term.column(str(statistic.key.cls)))
    return own_row_loss(rows, statistic)._replace(answers=answers)


def row_values(rows: Rows, entries: Array) -> tuple[None, Array]:
    return None, next(iter(items_of(rows).columns.values()))[rows.entries[entries]]


def _a_mean(rows: Tallies, compared: Statistic) -> MeanStatistic:
    """The count of rows is about no value, so the first stands in."""
    if isinstance(compared, MeanStatistic):
        return compared
    items = items_of(rows)
    return statistic_of(mean.query(of=next(iter(items.columns))), items)
