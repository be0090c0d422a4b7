"""A gate against a baseline: block a drop that is real and matters, or is simply too large."""

from collections.abc import Iterator, Sequence
from itertools import compress, groupby
from typing import Literal, NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.results import Check, CheckKey
from ..base.wording import alike, counted, roughly
from ..core.dataset import Sides, Tallies
from ..core.pair import Pair
from ..core.statistic import MIN_GROUPS, Statistic
from ..inference.paired import Power, critical_z, lone_critical_z
from .changes import Change, PairedTest
from .findings import WHOLE, Finding, Slice, fail_if_all_skipped
from .gate import ComparisonGate, Gate
from .rules import DETAIL_TOLERANCE, Allowance, Rule
from .slices import Slicing

_FAR = 5
"""In median distances from the median run; and for a class or a slice, in tolerances and errors."""
_SMALL_FAILURE = 3
"""In tolerances. A new seed seldom moves a model further."""
LEAST_ROWS = 10

Run = tuple[Sequence[Rule], Pair]
"""One of the baseline's runs beside the candidate, and what is checked of the two."""


class Planned(NamedTuple):
    """A check that is measured, and not yet judged."""

    tier: Literal["overall", "detail", "slices"]
    """Each has its own allowance for false blocks, so asking for slices loosens no other check."""
    rule: Rule
    change: Change


def comparison_findings(gate: Gate | ComparisonGate, runs: Sequence[Run]) -> list[Finding]:
    plan = _every_check if isinstance(gate, ComparisonGate) else _one_metric
    plans = [list(plan(gate.slicing, *run)) for run in runs]
    planned = _over_runs([[one for one in each if isinstance(one, Planned)] for each in plans])
    findings = [one for one in plans[0] if isinstance(one, Finding)]
    if isinstance(gate, Gate):
        return fail_if_all_skipped([*findings, *_judged(gate, planned)])
    if not any(one.tier == "slices" for one in planned):
        findings = fail_if_all_skipped(findings)
    for tier in ("overall", "detail", "slices"):
        findings += _judged(gate, [one for one in planned if one.tier == tier])
    if all(finding.check.verdict == "skipped" for finding in findings):
        return [finding.amended(verdict="failed") for finding in findings]
    return findings


def _every_check(
    slicing: Slicing, rules: Sequence[Rule], pair: Pair
) -> Iterator[Planned | Finding]:
    """Each rule on all the rows, and some again in each slice. A finding is a skipped slice's."""
    for rule in rules:
        change = Change.of(rule.statistic, WHOLE, pair.sides((), rule.statistic)[()])
        yield Planned("detail" if rule.is_detail else "overall", rule, change)
    repeated = [rule for rule in rules if rule.in_slices and slicing.by]
    for _, group in groupby(repeated, lambda rule: rule.statistic.metric):
        alike = list(group)
        for where, sides in slicing.sides(pair, alike[0].statistic).items():
            for rule in alike:
                if not rule.is_detail or _occurs(rule.statistic, sides):
                    yield _in_slice(slicing, rule, where, sides)


def _one_metric(slicing: Slicing, rules: Sequence[Rule], pair: Pair) -> Iterator[Planned | Finding]:
    """As its limits would be checked: on all the rows, in each slice, or over the slices."""
    for rule in rules:
        each = slicing.sides(pair, rule.statistic).items()
        checks = [_in_slice(slicing, rule, where, sides) for where, sides in each]
        if not (reducer := slicing.reducer):
            yield from checks
            continue
        yield from (one for one in checks if isinstance(one, Finding))
        changes = [one.change for one in checks if isinstance(one, Planned)]
        change = Change.over_slices(rule.statistic, changes, reducer, slicing.reduced)
        if reducer.name == "ratio":  # It has no unit, whatever the metric's is.
            rule = Rule(rule.statistic, Allowance(DETAIL_TOLERANCE))
        yield Planned("overall", rule, change)


def _in_slice(slicing: Slicing, rule: Rule, where: Slice, sides: Sides) -> Planned | Finding:
    if small := slicing.too_small(rule.statistic, where, sides.old, sides.new):
        return small
    change = Change.of(rule.statistic, where, sides)
    return Planned("slices", rule.in_a_slice if where.key else rule, change)


def _occurs(statistic: Statistic, sides: Sides) -> bool:
    """Whether a slice has any row of one part of the output, such as a class."""
    return bool(statistic.rests_on(sides.new)[0] or statistic.rests_on(sides.old)[0])


def _over_runs(plans: Sequence[Sequence[Planned]]) -> Sequence[Planned]:
    """Each check once, against the mean of the runs, and by the strictest of their rules."""
    if len(plans) == 1:
        return plans[0]
    plans = _without_failed_runs(plans)
    checks = _by_check(plans)
    for each in checks:
        if len(each) < len(plans) and each[0].tier == "overall":
            raise InputError(
                f"Only {len(each)} of the baseline's {len(plans)} runs have "
                f"{each[0].rule.statistic.label}, so they are not of one recipe. Store them alike."
            )
    return [
        Planned(
            each[0].tier,
            min((one.rule for one in each), key=lambda rule: rule.width),
            Change.over_runs([one.change for one in each]),
        )
        for each in checks
    ]


def _by_check(plans: Sequence[Sequence[Planned]]) -> list[list[Planned]]:
    by_check: dict[tuple[CheckKey, Slice], list[Planned]] = {}
    for one in (one for plan in plans for one in plan):
        by_check.setdefault((one.rule.statistic.key, one.change.where), []).append(one)
    return list(by_check.values())


def _without_failed_runs(plans: Sequence[Sequence[Planned]]) -> Sequence[Sequence[Planned]]:
    """A run that is far worse than the others would lower their mean and swell their spread.

    Any overall check shows that. A gate of only classes or slices, which are noisier, needs half.
    """
    checks = [
        each
        for each in _by_check(plans)
        if len(each) == len(plans) and all(one.change.defined for one in each)
    ]
    overall = [each for each in checks if not each[0].rule.is_detail]
    times = np.sum([_are_far_behind(each) for each in overall or checks], axis=0)
    has_failed = times >= (1 if overall else max(len(checks) / 2, 1))
    return list(compress(plans, np.broadcast_to(~has_failed, len(plans)))) or plans


def _are_far_behind(runs: Sequence[Planned]) -> Array:
    # The worse a run is, the less the candidate drops from it.
    drops = np.array([one.change.worsening for one in runs])
    middle = runs[np.argsort(drops)[len(drops) // 2]]
    behind = middle.change.worsening - drops
    return np.asarray(behind > max(_FAR * np.median(np.abs(behind)), _large_drop(middle)))


def _large_drop(planned: Planned) -> float:
    _, rule, change = planned
    start, rows = change.old.value, change.sides.old if change.sides else None
    if rule.is_detail:  # It has no ceiling, and a tiny class swings by chance.
        return _FAR * max(rule.tolerance.of_value(rule.base(start, rows)), change.error() or 0)
    soft = rule.ceiling_from(start, rows)
    return min(soft, rule.hard_ceiling.of_value(start)) if rule.hard_ceiling else soft


def _judged(gate: Gate | ComparisonGate, tier: Sequence[Planned]) -> Iterator[Finding]:
    shared = critical_z(gate.alpha, sum(one.change.defined for one in tier))
    is_usual = isinstance(gate, ComparisonGate) and not gate.metrics
    for _, rule, change in tier:
        metric = rule.statistic.metric
        if not change.defined:
            # A model that mends an undefined value has not regressed, if other checks remain.
            is_lost = not change.new.defined and (not change.where.key or change.old.defined)
            yield change.undefined("failed" if is_lost or isinstance(gate, Gate) else "skipped")
        elif gate.implies(metric):
            yield PairedTest(rule, change, shared, least=gate.allowed(metric)).finding(is_usual)
        elif gate.max_drop:
            yield change.within(gate.max_drop, gate.confidence)
        else:
            critical = lone_critical_z(gate.alpha) if rule.stands_alone else shared
            yield PairedTest(rule, change, critical, gate.allowed(metric)).finding(is_usual)


def without_baseline(
    statistic: Statistic, where: Slice, part: Tallies, rows: float, least: int = 0
) -> Finding:
    value, note = statistic.read(part).value, f"its {counted(rows, 'row')} came after the baseline"
    if rows < max(LEAST_ROWS, least):
        return Finding.of(statistic, where, "skipped", value, note=f"not compared: {note}")
    remedy = "If this value is acceptable, renew the baseline (--modelquality-update)"
    note = f"it has no baseline: {note}. {remedy}"
    return Finding.of(statistic, where, "failed", value, note=note)._replace(is_unseen=True)


def unseen_slices(slicing: Slicing, statistic: Statistic, pair: Pair) -> Iterator[Finding]:
    parts = slicing.parts(pair.candidate)
    if pair.overlap.added:
        compared = pair.sides(slicing.axes(pair.new), statistic)
        for where, part in parts.items():
            if where.key not in compared:
                yield without_baseline(statistic, where, part, part.size, slicing.skip_below)


def comparison_notes(findings: Sequence[Finding], runs: int) -> Iterator[str]:
    """What got better, what could have been missed, and where the rule had to be stricter."""
    yield from _improvements(findings)
    checks = [finding.check for finding in findings]
    failed = [check for check in checks if check.failed]
    if not failed:
        yield from _blind_spots(findings, can_add_rows=runs == 1)
    elif runs == 1 and all(map(_is_small, failed)):
        yield (
            "if only the seed changed: baseline= also takes a list of three or more runs, and "
            "then allows for how far they differ"
        )
    untested = [one.metric for one in checks if one.is_untested and not one.is_in_a_slice]
    if untested:
        yield (
            f"no paired test for {', '.join(dict.fromkeys(untested))} (it needs a smooth metric, "
            f"exact scores, and {MIN_GROUPS} or more rows and groups), so the stricter plain "
            "tolerance applies"
        )


def _is_small(check: Check) -> bool:
    return 0 < (check.drop or 0) <= _SMALL_FAILURE * (check.tolerance or 0)


def _improvements(findings: Sequence[Finding]) -> Iterator[str]:
    if risen := [finding.check for finding in findings if finding.check.improved]:
        shown = [f"{c.title} {' -> '.join(alike(c.baseline, c.value))}" for c in risen[:4]]
        more = f" and {len(risen) - 4:,} more" if len(risen) > 4 else ""
        yield f"improved: {', '.join(shown)}{more}"


def _blind_spots(findings: Sequence[Finding], can_add_rows: bool) -> Iterator[str]:
    """Overall, and where the comparison is weakest."""
    tested = [(finding, finding.power) for finding in findings if finding.power]
    whole = [one for one in tested if not one[0].check.key.slice] or tested
    spots = [one for one in whole if one[0].check.cls is None and not one[0].check.key.slice]
    if of_parts := [one for one in whole if one not in spots]:
        spots.append(max(of_parts, key=lambda one: (one[1].smallest_share, -one[1].rows)))
    if spots:
        each = (_blind_spot(finding, power, can_add_rows) for finding, power in spots)
        yield f"this pass could have missed {', or '.join(each)}"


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
