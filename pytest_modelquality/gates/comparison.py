"""A gate against a baseline: block a drop that is real and matters, or is simply too large."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial
from itertools import compress, groupby
from typing import Literal, get_args

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.results import Check, CheckKey
from ..base.wording import alike, counted, roughly
from ..core.dataset import Sides, Tallies
from ..core.pair import Pair
from ..core.statistic import MIN_GROUPS, Statistic
from ..inference.paired import Power, critical_z, lone_critical_z
from .changes import Change, PairedTest
from .findings import Finding, Slice, fail_if_all_skipped
from .gate import ComparisonGate, Gate
from .rules import DETAIL_TOLERANCE, Allowance, Rule
from .slices import Reducer, Slicing

_FAR = 5
"""In median distances from the median run; and for a class or a slice, in tolerances and errors."""
_SMALL_FAILURE = 3
"""In tolerances. A new seed seldom moves a model further."""
_MANY_CLASSES = 30
LEAST_ROWS = 10

Tier = Literal["overall", "detail", "slices"]
"""Each has its own allowance for false blocks, so asking for slices loosens no other check."""
Run = tuple[Sequence[Rule], Pair]
"""One of the baseline's runs beside the candidate, and what is checked of the two."""


class Planned(Record):
    """A check that is measured, and not yet judged.

    Of thousands of small classes, most have the same numbers as an earlier one. They share its
    rule and its change, and so are measured and judged only once.
    """

    statistic: Statistic
    tier: Tier
    rule: Rule
    change: Change


Step = Planned | Finding
"""A finding is a skipped slice's."""


def comparison_findings(gate: Gate | ComparisonGate, runs: Sequence[Run]) -> list[Finding]:
    steps = [_plan(gate, *run) for run in runs]
    findings = [one for one in steps[0] if isinstance(one, Finding)]
    plans = [[one for one in of_a_run if isinstance(one, Planned)] for of_a_run in steps]
    planned, left_out = _over_runs(plans)
    if isinstance(gate, Gate):
        findings = fail_if_all_skipped([*findings, *_judged(gate, planned)])
    else:
        if not any(one.tier == "slices" for one in planned):
            findings = fail_if_all_skipped(findings)
        for tier in get_args(Tier):
            findings += _judged(gate, [one for one in planned if one.tier == tier])
    if all(finding.check.verdict == "skipped" for finding in findings):
        findings = [finding.amended(verdict="failed") for finding in findings]
    return [replace(one, runs_left_out=left_out) for one in findings] if left_out else findings


def _plan(gate: Gate | ComparisonGate, rules: Sequence[Rule], pair: Pair) -> list[Step]:
    slicing = gate.slicing
    if isinstance(gate, ComparisonGate):
        repeated = [rule for rule in rules if rule.in_slices] if slicing.by else []
        return [*_measured(gate, Slicing(), rules, pair), *_measured(gate, slicing, repeated, pair)]
    if slicing.reducer:
        return [step for rule in rules for step in _reduced(gate, slicing.reducer, rule, pair)]
    return list(_measured(gate, slicing, rules, pair))


def _reduced(gate: Gate, reducer: Reducer, rule: Rule, pair: Pair) -> Iterator[Step]:
    statistic, old, new = rule.statistic, {}, {}
    for step in _measured(gate, gate.slicing, [rule], pair):
        if isinstance(step, Planned):
            old[step.change.where], new[step.change.where] = step.change.old, step.change.new
        else:
            yield step
    was, now = (reducer.reduce(statistic.metric, side) for side in (old, new))
    higher_is_better = reducer.applied_to(statistic.metric).higher_is_better
    change = Change(statistic, gate.slicing.reduced, was, now, higher_is_better)
    if reducer.name == "ratio":  # It has no unit, whatever the metric's is.
        rule = Rule(statistic, Allowance(DETAIL_TOLERANCE))
    yield Planned(statistic, "overall", rule, change)


def _measured(
    gate: Gate | ComparisonGate, slicing: Slicing, rules: Sequence[Rule], pair: Pair
) -> Iterator[Step]:
    for _, group in groupby(rules, lambda rule: rule.statistic.metric):
        of_one_metric = list(group)
        for where, sides in slicing.sides(pair, of_one_metric[0].statistic).items():
            yield from _in_one_place(gate, of_one_metric, where, sides)


def _in_one_place(
    gate: Gate | ComparisonGate, rules: Sequence[Rule], where: Slice, sides: Sides
) -> Iterator[Step]:
    is_one_metric = isinstance(gate, Gate)
    # A bound rests on more than a signature holds.
    may_share = len(rules) > _MANY_CLASSES and not gate.confidence
    signatures = rules[0].statistic.signatures(sides) if may_share else {}
    measured: dict[Hashable, tuple[Tier, Rule, Change]] = {}
    for rule in rules:
        statistic = rule.statistic
        if where.key and rule.is_detail and not is_one_metric and not _occurs(statistic, sides):
            continue
        if small := gate.slicing.too_small(statistic, where, sides.old, sides.new):
            yield small
            continue
        signature = signatures.get(statistic.key.cls, statistic)
        if signature not in measured:
            tier: Tier = "detail" if rule.is_detail or is_one_metric else "overall"
            if where.key:
                tier, rule = "slices", rule.in_a_slice
            measured[signature] = tier, rule, Change.of(statistic, where, sides)
        yield Planned(statistic, *measured[signature])


def _occurs(statistic: Statistic, sides: Sides) -> bool:
    """Whether a slice has any row of one part of the output, such as a class."""
    return bool(statistic.rests_on(sides.new)[0] or statistic.rests_on(sides.old)[0])


def _over_runs(plans: Sequence[list[Planned]]) -> tuple[list[Planned], Sequence[int]]:
    """Each check once, against the mean of the runs; and the runs that were left out of it."""
    if len(plans) == 1:
        return plans[0], ()
    has_failed = _failed_runs(plans)
    kept, planned, mean = list(compress(plans, ~has_failed)), [], cache(Change.over_runs)
    for each in _by_check(kept):
        first = each[0]
        if len(each) < len(kept) and first.tier == "overall":
            raise InputError(
                f"Only {len(each)} of the baseline's {len(kept)} runs have "
                f"{first.statistic.label}, so they are not of one recipe. Store them alike."
            )
        strictest = min((one.rule for one in each), key=lambda rule: rule.width)
        planned.append(replace(first, rule=strictest, change=mean(*(one.change for one in each))))
    return planned, np.flatnonzero(has_failed).tolist()


def _by_check(plans: Sequence[Sequence[Planned]]) -> list[list[Planned]]:
    by_check: dict[tuple[CheckKey, Slice], list[Planned]] = {}
    for one in (one for plan in plans for one in plan):
        by_check.setdefault((one.statistic.key, one.change.where), []).append(one)
    return list(by_check.values())


def _failed_runs(plans: Sequence[Sequence[Planned]]) -> Array:
    """A run that is far worse than the others would lower their mean and swell their spread.

    Any overall check shows that. A gate of only classes or slices, which are noisier, needs half.
    """
    checks = [
        each
        for each in _by_check(plans)
        if len(each) == len(plans) and all(one.change.defined for one in each)
    ]
    overall = [each for each in checks if not each[0].rule.is_detail]
    times = sum(map(_are_far_behind, overall or checks), np.zeros(len(plans)))
    has_failed = times >= (1 if overall else max(len(checks) / 2, 1))
    return np.asarray(has_failed & ~has_failed.all())


def _are_far_behind(runs: Sequence[Planned]) -> Array:
    # The worse a run is, the less the candidate drops from it.
    drops = np.array([one.change.worsening for one in runs])
    middle = runs[np.argsort(drops)[len(drops) // 2]]
    behind = middle.change.worsening - drops
    return np.asarray(behind > max(_FAR * np.median(np.abs(behind)), _large_drop(middle)))


def _large_drop(planned: Planned) -> float:
    rule, change = planned.rule, planned.change
    start, rows = change.old.value, change.old_rows
    if rule.is_detail:  # It has no ceiling, and a tiny class swings by chance.
        return _FAR * max(rule.tolerance.of_value(rule.base(start, rows)), change.error() or 0)
    return min(rule.ceiling_from(start, rows), rule.hard_ceiling.of_value(start))


def _judged(gate: Gate | ComparisonGate, tier: Sequence[Planned]) -> list[Finding]:
    critical = critical_z(gate.alpha, sum(one.change.defined for one in tier))
    judge = cache(partial(_judge, gate, critical))
    return [judge(one.rule, one.change).about(one.statistic) for one in tier]


def _judge(gate: Gate | ComparisonGate, critical: float, rule: Rule, change: Change) -> Finding:
    old, new, is_one_metric = change.old, change.new, isinstance(gate, Gate)
    if not change.defined:
        # A model that mends an undefined value has not regressed, if other checks remain.
        is_lost = not new.defined and (not change.where.key or old.defined)
        note = f"the baseline's is undefined: {old.note}" if new.defined else new.note
        return change.finding("failed" if is_lost or is_one_metric else "skipped", note=note)
    metric = rule.statistic.metric
    is_usual, allowed = isinstance(gate, ComparisonGate) and not gate.metrics, gate.allowed(metric)
    # A good bias is near 0, so a limit that was meant for other metrics must not narrow its own.
    if is_usual and metric.is_best_at_zero and metric.name not in gate.tolerances:
        return PairedTest(rule, change, critical, least=allowed).finding(is_usual)
    if gate.max_drop:
        return change.within(gate.max_drop, gate.confidence)
    critical = lone_critical_z(gate.alpha) if rule.stands_alone else critical
    return PairedTest(rule, change, critical, allowed).finding(is_usual)


def without_baseline(
    statistic: Statistic, where: Slice, part: Tallies, rows: float, least: int = 0
) -> Finding:
    value, note = statistic.read(part).value, f"its {counted(rows, 'row')} came after the baseline"
    if rows < max(LEAST_ROWS, least):
        return Finding.of(statistic, where, "skipped", value, note=f"not compared: {note}")
    remedy = "If this value is acceptable, renew the baseline (--modelquality-update)"
    note = f"it has no baseline: {note}. {remedy}"
    return replace(Finding.of(statistic, where, "failed", value, note=note), is_unseen=True)


def unseen_slices(slicing: Slicing, statistic: Statistic, pair: Pair) -> Iterator[Finding]:
    parts = slicing.parts(pair.candidate)
    if pair.overlap.added:
        compared = pair.sides(slicing.axes(pair.new), statistic)
        for where, part in parts.items():
            if where.key not in compared:
                yield without_baseline(statistic, where, part, part.size, slicing.skip_below)


def comparison_notes(findings: Sequence[Finding], runs: int) -> Iterator[str]:
    """What got better, what could have been missed, and where the rule had to be stricter."""
    checks = [finding.check for finding in findings]
    if risen := [check for check in checks if check.improved]:
        shown = [f"{c.title} {' -> '.join(alike(c.baseline, c.value))}" for c in risen[:4]]
        more = f" and {len(risen) - 4:,} more" if len(risen) > 4 else ""
        yield f"improved: {', '.join(shown)}{more}"
    if not (failed := [check for check in checks if check.failed]):
        if spots := [_blind_spot(*one, can_add_rows=runs == 1) for one in _weakest(findings)]:
            yield f"this pass could have missed {', or '.join(spots)}"
    elif runs == 1 and all(map(_is_small, failed)):
        yield (
            "if only the seed changed: baseline= also takes a list of three or more runs, and "
            "then allows for how far they differ"
        )
    if untested := [one.metric for one in checks if one.is_untested and not one.is_in_a_slice]:
        yield (
            f"no paired test for {', '.join(dict.fromkeys(untested))} (it needs a smooth metric, "
            f"exact scores, and {MIN_GROUPS} or more rows and groups), so the stricter plain "
            "tolerance applies"
        )


def _is_small(check: Check) -> bool:
    return 0 < (check.drop or 0) <= _SMALL_FAILURE * (check.tolerance or 0)


def _weakest(findings: Sequence[Finding]) -> list[tuple[Finding, Power]]:
    """The overall tests; and the weakest test of a class, or failing those of a slice."""
    tested = [(finding, finding.power) for finding in findings if finding.power]
    whole = [one for one in tested if not one[0].check.key.slice]
    spots = [one for one in whole if one[0].check.cls is None]
    if of_parts := [one for one in whole if one[0].check.cls is not None] if whole else tested:
        spots.append(max(of_parts, key=lambda one: (one[1].smallest_share, -one[1].rows)))
    return spots


def _blind_spot(finding: Finding, power: Power, can_add_rows: bool) -> str:
    check, metric, drop = finding.check, finding.statistic.metric, power.smallest_drop
    size = f"under {drop:.2g}" if drop < 10 else f"under {roughly(drop)}"
    if metric.higher_is_better:
        size = "most drops" if drop >= (check.baseline or 0) >= 0 else f"a drop {size}"
    else:
        size = f"a {'shift' if metric.higher_is_better is None else 'rise'} {size}"
    aim = max(2 * power.tolerance, 2 * DETAIL_TOLERANCE * power.step)
    if drop <= aim or aim >= power.step or not can_add_rows:
        return f"{size} in {check.title}"
    rows, needed = counted(round(power.rows), power.unit), power.rows_needed(aim)
    return f"{size} in {check.title} ({rows}; catching {roughly(aim)} takes {needed:,})"
