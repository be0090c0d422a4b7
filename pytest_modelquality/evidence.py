"""What a failure shows, for any task. Counts and names only, and no other cell."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from .base.records import ValueRecord
from .base.results import Check, Matrix, Outcome, TextTable
from .base.wording import amount, decimals_for, number
from .core.dataset import Sides, Tallies
from .core.pair import Pair
from .core.rows import Rows
from .core.slicing import Axis
from .core.statistic import Statistic
from .gates.findings import Finding
from .gates.slices import Parts


class Evidence(ValueRecord):
    explanation: Sequence[str] = ()
    matrices: Sequence[Matrix] = ()
    tables: Sequence[TextTable] = ()
    footnotes: Sequence[str] = ()

    def added_to(self, outcome: Outcome) -> Outcome:
        return replace(
            outcome,
            explanation=[*outcome.explanation, *self.explanation],
            matrices=[*outcome.matrices, *self.matrices],
            tables=[*outcome.tables, *self.tables],
            footnotes=[*outcome.footnotes, *self.footnotes],
        )


def sides_of(finding: Finding, pair: Pair, statistic: Statistic) -> tuple[Sides, str]:
    """Ready for a statistic to read; and which rows they are, as " in region=EU", if not all."""
    check, part = finding.check, finding.part
    if check.is_in_a_slice and part is not None:
        where = f" in {check.slice}"
        if isinstance(pair.old, Rows) and isinstance(pair.new, Rows):
            return Sides(*within(pair.old, pair.new, part), aligned=True), where
        # A key does not hold a band's edges, so an engine cannot be asked for it again.
        if not any(condition.is_band for condition in check.key.slice):
            by = tuple(Axis(condition.column) for condition in check.key.slice)
            if sides := pair.sides(by, statistic).get(check.key.slice):
                return sides, where
    return pair.sides((), statistic)[()], ""


def within(old: Rows, new: Rows, part: Tallies | None) -> tuple[Rows, Rows]:
    """The paired rows that are in a slice of the candidate, which may also have added rows."""
    if not isinstance(part, Rows) or part is new:
        return old, new
    shared = np.flatnonzero(np.isin(new.entries, part.entries))
    return old.take(shared), new.take(shared)


TABLE_ROWS = 15
_CHECKS_LISTED = 10


def slice_values(statistic: Statistic, parts: Parts) -> TextTable:
    values = {where: statistic.read(part).value for where, part in parts.items()}
    sign = statistic.metric.direction
    order = sorted(values, key=lambda where: np.nan_to_num(sign * values[where], nan=-np.inf))
    shown = order if len(order) <= TABLE_ROWS else [*order[: TABLE_ROWS - 3], *order[-3:]]
    rows = [[where.name, amount(parts[where].size), number(values[where])] for where in shown]
    title = "each slice" if shown == order else f"the worst and the best of {len(order):,} slices"
    return TextTable(title, ["slice", "rows", statistic.label], rows)


def _compared(check: Check) -> list[str]:
    old, new = check.baseline, check.value
    digits, change = decimals_for(old, new), ""
    if old is not None and new is not None:
        change = f"{'-' if new < old else '+'}{number(abs(new - old), digits)}"
    return [check.title, number(old, digits), number(new, digits), change, check.verdict]


def old_against_new(checks: Sequence[Check]) -> TextTable:
    compared = [check for check in checks if check.baseline is not None]
    rows = list(map(_compared, compared[:_CHECKS_LISTED]))
    cut = f" (the worst {len(rows)} of {len(compared):,})" if len(rows) < len(compared) else ""
    return TextTable(
        f"old against new{cut}", ["check", "baseline", "candidate", "change", "verdict"], rows
    )
