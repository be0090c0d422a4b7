"""A check in words and figures, the same in every report."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..base.results import Check, DataSummary, Entry, Matrix, Outcome, Run
from ..base.wording import amount, counted, decimals_for, digits_to_separate, number, printable

_COUNTS = ("support", "disjoint")


class Cells(NamedTuple):
    """One row of the table of checks."""

    check: str
    value: str
    limit: str
    margin: str
    verdict: str


def digits_for(check: Check) -> int:
    """Enough decimals that a failing number never looks equal to its limit."""
    limits = [limit for limit in (check.min, check.max, check.max_drop) if limit is not None]
    numbers = [check.value, *limits]
    if check.metric in _COUNTS and all(n is None or n == round(n) for n in numbers):
        return 0
    numbers.append(check.baseline)
    digits = min(decimals_for(*numbers), decimals_for(*numbers, check.tolerance))
    for limit in (check.min, check.max):  # A limit of 0.9995 must not print as 1.000.
        exact = (d for d in range(digits, digits + 3) if limit and round(limit, d) == limit)
        digits = next(exact, digits)
    if check.failed and check.margin is not None:
        for held in (check.value, check.low, check.high, check.drop):
            for limit in limits if held is not None else ():
                digits = digits_to_separate(held or 0, limit, digits)
        return digits_to_separate(check.margin, 0, digits)
    if check.failed and check.drop is not None and check.tolerance is not None:
        digits = digits_to_separate(check.drop, check.tolerance, digits)
    if check.failed and check.baseline is not None and check.value is not None:
        return digits_to_separate(check.baseline, check.value, digits)
    return digits


def headline(check: Check) -> str:
    """`recall[C] = 0.000, needs >= 0.700`"""
    digits = digits_for(check)
    subject = f"{check.label} in {check.slice}" if check.is_in_a_slice else check.title
    if check.value is None or (check.drop is None and check.min is None and check.max is None):
        needs = f", needs {_limit(check, digits)}" if _limit(check, digits) else ""
        state = "is undefined" if check.value is None else f"= {number(check.value, digits)}"
        return f"{subject} {state}{needs}: {check.note}"
    note = f"; {check.note}" if check.note else ""
    if check.drop is None:
        return f"{subject} = {_value(check, digits)}, needs {_limit(check, digits)}{note}"
    over = "" if check.max_drop is None else f", over the {number(check.max_drop, digits)} allowed"
    return f"{subject} {_change(check, digits)}{over}{note}"


def _change(check: Check, digits: int) -> str:
    """`fell from 0.800 to 0.700, a drop of 0.100`"""
    old, new, drop = check.baseline or 0, check.value or 0, check.drop or 0
    verb = "rose" if new > old else "fell" if new < old else "went"
    if check.metric == "bias" and abs(new) > abs(old):
        verb = "moved away from 0,"
    size = f"a {_harm(check)} of {number(drop, digits)}"
    most = f"up to {number(check.high, digits)}"
    if drop < 0:
        size, most = f"an improvement of {number(-drop, digits)}", f"a {check.harm} of {most}"
    bound = f" ({most} at {_level(check)})" if check.confidence else ""
    ends = f"from {number(check.baseline, digits)} to {number(check.value, digits)}"
    return f"{verb} {ends}, {size}{bound}"


def cells(check: Check, entry: Entry | None = None) -> Cells:
    digits = digits_for(check)
    value = "" if check.verdict == "skipped" and check.value is None else _value(check, digits)
    if check.baseline is not None:
        value = f"{number(check.baseline, digits)} -> {number(check.value, digits)}"
    limit = _limit(check, digits)
    if check.tolerance is not None:
        tolerance = number(check.tolerance, max(digits, decimals_for(check.tolerance, check.value)))
        limit = f"{_harm(check)} <= {tolerance}{'' if check.is_untested else ' or noise'}"
    margin = _margin(check)
    room = "" if margin is None else ("-" if margin < 0 else "+") + number(abs(margin), digits)
    return Cells(check.title, value, limit, room, _verdict(check, entry))


def _margin(check: Check) -> float | None:
    """For a drop that is tested, how far inside its tolerance it is."""
    if check.margin is not None or check.tolerance is None or check.drop is None:
        return check.margin
    margin = check.tolerance - check.drop
    # Another rule may have failed it, and rounding may put a pass a hair outside.
    if check.failed:
        return margin if margin < 0 else None
    return margin if check.verdict == "inconclusive" else max(margin, 0.0)


def headroom(check: Check) -> float:
    """The margin as a share of the number, so that an error in dollars compares with a recall."""
    margin = _margin(check)
    has_held = check.tolerance is not None and (check.drop or 0) <= 0
    if margin is None or check.value is None or has_held or check.metric in _COUNTS:
        return math.inf
    return margin / ((abs(check.value) + abs(margin)) or 1)


def in_short(check: Check) -> str:
    row = cells(check)
    return f"{row.check} at {row.value}" + (f" ({row.limit})" if row.limit else "")


def abridged(checks: Sequence[Check], limit: int) -> tuple[Sequence[Check], str]:
    """The worst checks, with room kept for skipped ones; and a line about the rest."""
    if len(checks) <= limit:
        return checks, ""
    skipped = [check for check in checks if check.verdict == "skipped"][: limit // 3]
    shown = [*[c for c in checks if c.verdict != "skipped"][: limit - len(skipped)], *skipped]
    return shown, the_rest(checks, shown)


def the_rest(checks: Sequence[Check], shown: Sequence[Check]) -> str:
    rest = Counter(check.verdict for check in checks) - Counter(check.verdict for check in shown)
    return "and " + ", ".join(f"{count:,} more {verdict}" for verdict, count in rest.items())


def caption(matrix: Matrix) -> str:
    if matrix.is_change:
        return matrix.title.replace("change", "Change from the baseline", 1)
    return f"{matrix.caption}: {matrix.title}" if matrix.title else matrix.caption


def data_title(data: DataSummary) -> str:
    return f"{data.name} ({counted(data.rows, 'row')})"


def baseline_name(outcome: Outcome) -> str:
    """Predictions in memory all have one name."""
    name = outcome.baseline.name if outcome.baseline else ""
    return "a baseline in memory" if name == outcome.data.name else name


def gate_names(entries: Iterable[Entry]) -> dict[str, str]:
    """By test. Gates of several files need their files, since each may have a `macro_f1`."""
    files = {entry.test: entry.file for entry in entries}
    if len(set(files.values())) > 1:
        return {test: printable(test, 200) for test in files}
    return {test: printable(test.partition("::")[2] or test, 80) for test in files}


def finds(run: Run) -> list[tuple[Entry, str]]:
    return [(entry, find) for entry, outcome in run.judged for find in outcome.finds]


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + amount(value + 0.0)


def _verdict(check: Check, entry: Entry | None) -> str:
    if check.failed:
        return "failed (expected)" if entry and entry.expects_failure else "FAILED"
    return "improved" if check.improved and check.verdict == "passed" else check.verdict


def _value(check: Check, digits: int) -> str:
    value = number(check.value, digits)
    if check.low is None or check.high is None:
        return value
    if not check.confidence:
        digits = max(digits, 7)
        return f"{number(check.low, digits)} to {number(check.high, digits)} (bucketed)"
    ends = [f"at least {number(check.low, digits)}"] if check.min is not None else []
    ends += [f"at most {number(check.high, digits)}"] if check.max is not None else []
    return f"{value} ({' and '.join(ends)} at {_level(check)})"


def _harm(check: Check) -> str:
    """A value with no stated direction fails on a rise as on a drop."""
    change = (check.value or 0) - (check.baseline or 0)
    has_risen = check.harm == "drop" and change > 0 and math.isclose(check.drop or 0, change)
    return "rise" if has_risen else check.harm


def _level(check: Check) -> str:
    return f"{100 * (check.confidence or 0):g}% confidence"


def _limit(check: Check, digits: int) -> str:
    limits = {">=": check.min, "<=": check.max, f"{_harm(check)} <=": check.max_drop}
    stated = (f"{sign} {number(n, digits)}" for sign, n in limits.items() if n is not None)
    return " and ".join(stated)
