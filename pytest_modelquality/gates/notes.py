"""What a comparison says beside its checks, even when it passes."""

from collections.abc import Iterator, Sequence

from ..base.results import Check
from ..base.wording import alike, counted, roughly
from ..core.estimate import MIN_GROUPS
from ..inference.paired import Power
from .findings import Finding
from .rules import DETAIL_TOLERANCE

_SMALL_FAILURE = 3
"""In tolerances. A new seed seldom moves a model further."""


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
    rows, needed = counted(round(power.rows), "row"), power.rows_needed(aim)
    return f"{size} in {check.title} ({rows}; catching {roughly(aim)} takes {needed:,})"
