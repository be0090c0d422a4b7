"""What a failure shows, for any task. Counts and names only, and no other cell.

A task explains and draws by yielding exhibits, which are sorted by kind into a report's places.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

import numpy as np
from msgspec.structs import replace

from .base.arrays import Array
from .base.records import Record
from .base.results import Chart, Check, Figures, Matrix, Outcome, TextTable
from .base.wording import amount, decimals_for, number
from .core.dataset import Dataset, Sides, Tallies
from .core.pair import Pair
from .core.rows import Rows
from .core.slicing import Axis
from .core.statistic import Statistic
from .gates.findings import Finding
from .gates.slices import Parts

T = TypeVar("T")

ROWS_CITED = 5
TABLE_ROWS = 15
_CHECKS_LISTED = 10


class Footnote(Record):
    text: str


Evidence = Iterator[str | Matrix | TextTable | Footnote]
Pictures = Iterator[Matrix | Chart | TextTable]
Side = Literal["model", "baseline"]


def with_exhibits(outcome: Outcome, evidence: Iterable[object]) -> Outcome:
    sentences, matrices, tables, footnotes = by_kind(evidence, str, Matrix, TextTable, Footnote)
    return replace(
        outcome,
        explanation=[*outcome.explanation, *sentences],
        matrices=[*outcome.matrices, *matrices],
        tables=[*outcome.tables, *tables],
        footnotes=[*outcome.footnotes, *(footnote.text for footnote in footnotes)],
    )


def figures_of(key: str, pictures: Pictures) -> Figures:
    matrices, charts, tables = by_kind(pictures, Matrix, Chart, TextTable)
    return Figures(key, matrices, charts, [table for table in tables if table.rows])


def by_kind(exhibits: Iterable[object], *kinds: type) -> list[list[Any]]:
    with np.errstate(all="ignore"):  # What is undefined is shown as that.
        shown = list(exhibits)
    return [[one for one in shown if isinstance(one, kind)] for kind in kinds]


class Scene(Record):
    """What the HTML report is to draw."""

    data: Dataset
    pair: Pair | None = None
    gated: Statistic | None = None
    """A statistic that the task `is_drawn`."""
    failed: Sequence[Check] = ()
    """The pictures must show the parts that these name."""

    @property
    def sides(self) -> dict[Side, Dataset]:
        pair = self.pair
        return {"model": pair.new, "baseline": pair.old} if pair else {"model": self.data}

    def name_of(self, side: Side, alone: str = "model") -> str:
        """What a legend calls a side, which is `alone` if there is no baseline."""
        if self.pair is None:
            return alone
        return "candidate" if side == "model" else side


def cited(what: str, rows: Rows, places: Array) -> Evidence:
    """Where the first few of some rows came from, if there are any."""
    if len(places):
        yield Footnote(f"{what}: {rows.cite(places[:ROWS_CITED])}")


def is_too_good(finding: Finding) -> bool:
    """Whether it is past the limit on its better side, which no wrong row is to blame for."""
    check, metric = finding.check, finding.statistic.metric
    limit = check.max if metric.higher_is_better else check.min
    if limit is None or check.value is None or metric.higher_is_better is None:
        return False
    return metric.direction * (check.value - limit) > 0


def largest(values: Array, count: int) -> Array:
    """The places of so many values, of those above 0."""
    order = np.argsort(-values, kind="stable")[:count]
    return order[values[order] > 0]


def led_by(focus: Iterable[int], others: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(map(int, [*focus, *others])))


def table_of(title: str, columns: Mapping[str, Iterable[str]]) -> TextTable:
    return TextTable(title, list(columns), list(map(list, zip(*columns.values(), strict=True))))


def worst_table(
    title: str,
    header: Sequence[str],
    worst_first: Sequence[T],
    row_of: Callable[[T], list[str]],
    most: int = TABLE_ROWS,
) -> TextTable:
    cut = f" (the worst {most} of {len(worst_first):,})" if len(worst_first) > most else ""
    return TextTable(title + cut, header, list(map(row_of, worst_first[:most])))


def place_of(check: Check) -> str:
    """Which rows it is on, as " in region=EU", if not all."""
    return f" in {check.slice}" if check.is_in_a_slice else ""


def sides_of(finding: Finding, pair: Pair, statistic: Statistic) -> tuple[Sides, str]:
    """Ready for a statistic to read; and their `place_of`, unless they are all the rows."""
    check, part = finding.check, finding.part
    if (where := place_of(check)) and part is not None:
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
    header = ["check", "baseline", "candidate", "change", "verdict"]
    return worst_table("old against new", header, compared, _compared, _CHECKS_LISTED)
