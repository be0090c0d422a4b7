"""What a report says of a run, and what it leaves out. The terminal and the pages only draw it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto

from ..base.records import value_record
from ..base.results import Check, Concession, DataSummary, Entry, Outcome, Run
from ..base.wording import counted, printable
from .phrases import (
    COUNTS,
    Cells,
    abridged,
    baseline_name,
    by_data_set,
    cells,
    data_title,
    margin_of,
    short_name,
    the_rest,
    totals,
    warnings,
)

_ROWS_IN_BRIEF = 10
_ROWS_ON_A_PAGE = 20
_FAILURES_IN_FULL = 20
_LINES_IN_A_LIST = 20

Gates = Sequence[tuple[Entry, Outcome]]


class Detail(Enum):
    FAILURES = auto()
    """What blocks, and what would have but for a renewed baseline."""
    BRIEF = auto()
    """What is out of the ordinary in each gate; or if nothing is, its closest check."""
    PAGE = auto()
    """Each gate's worst checks, and its failure in full, which pytest prints for the others."""
    EVERY = auto()


@value_record
class Row:
    check: Check
    cells: Cells
    note: str


@value_record
class Listing:
    """One gate in a table of checks."""

    entry: Entry
    test: str
    rows: Sequence[Row]
    notes: Sequence[str]


def _listing(entry: Entry, outcome: Outcome, detail: Detail, names_baseline: bool) -> Listing:
    checks, test = outcome.checks, short_name(entry)
    shown = _chosen(checks, detail)
    notes = []
    if not shown:
        shown = [min(checks, key=_headroom)]
        test += _standing_for(checks)
    elif len(shown) < len(checks):
        notes.append(the_rest(checks, shown))
    if names_baseline and outcome.baseline:
        notes.append(f"baseline: {data_title(outcome.baseline)}")
    if entry.reason:
        notes.append(f"expected to fail: {entry.reason}")
    if detail is not Detail.FAILURES:
        notes += outcome.notes
    rows = [Row(check, cells(check, entry), _note(check, entry, detail)) for check in shown]
    return Listing(entry, test, rows, notes)


def _headroom(check: Check) -> float:
    """The margin as a share of the number, so that an error in dollars compares with a recall."""
    margin = margin_of(check)
    has_held = check.tolerance is not None and (check.drop or 0) <= 0
    if margin is None or check.value is None or has_held or check.metric in COUNTS:
        return math.inf
    return margin / ((abs(check.value) + abs(margin)) or 1)


def stands_out(check: Check) -> bool:
    return check.failed or check.accepted or check.verdict == "inconclusive"


def _chosen(checks: Sequence[Check], detail: Detail) -> Sequence[Check]:
    if detail is Detail.EVERY:
        return checks
    if detail is Detail.PAGE:
        return abridged(checks, _ROWS_ON_A_PAGE)[0]
    if detail is Detail.FAILURES:
        return [check for check in checks if check.failed or check.accepted][:_ROWS_IN_BRIEF]
    return [check for check in checks if stands_out(check)][:_ROWS_IN_BRIEF]


def _standing_for(checks: Sequence[Check]) -> str:
    skipped = sum(check.verdict == "skipped" for check in checks)
    if skipped:
        return f" (closest of {len(checks):,}; {skipped:,} skipped)"
    return f" (closest of {len(checks):,})" if len(checks) > 1 else ""


def _note(check: Check, entry: Entry, detail: Detail) -> str:
    """Why a gate blocks is told with its failure, and not again in its rows."""
    is_told = check.failed and entry.blocks and check.value is not None
    return "" if is_told and detail is not Detail.EVERY else check.note


@value_record
class Section:
    """The gates on one data set, those that block first."""

    data: DataSummary
    title: str
    gates: Gates
    listings: Sequence[Listing]

    @property
    def blocks(self) -> bool:
        return any(entry.blocks for entry, _ in self.gates)


@value_record
class Outline:
    totals: str
    stamp: str
    closest: str
    concessions: Sequence[str]
    failures: Gates
    further_failures: str
    unchecked: Sequence[str]
    finds: Sequence[str]
    skipped: Sequence[str]
    warnings: Sequence[str]
    sections: Sequence[Section]


def outline(run: Run, detail: Detail) -> Outline:
    def listed(lines: Iterable[str]) -> list[str]:
        return _cut(list(dict.fromkeys(lines)), detail)

    is_quiet = detail is Detail.FAILURES
    failed = [(e, e.outcome) for e in run.blocking if e.outcome and detail is Detail.PAGE]
    failures = failed[:_FAILURES_IN_FULL]
    told = {find for _, outcome in failures for find in outcome.finds}
    return Outline(
        totals=totals(run),
        stamp=_stamp(run),
        closest=_closest(run) if run.headline == "passed" and not is_quiet else "",
        concessions=list(_concession_lines(run.concessions, detail)),
        failures=failures,
        further_failures=_further(len(failed) - len(failures)),
        unchecked=listed(f"{short_name(e)}: {e.error}" for e in run.entries if not e.outcome),
        finds=listed(
            f"{outcome.data.name}: {find}"
            for outcome in run.outcomes
            for find in outcome.finds
            if find not in told
        ),
        skipped=[] if is_quiet else listed(map(_skip_line, run.skipped)),
        warnings=[] if is_quiet else listed(warnings(run)),
        sections=_sections(run, detail),
    )


def _concession_lines(concessions: Sequence[Concession], detail: Detail) -> Iterator[str]:
    """No kind crowds out another, and an edit of a gate is never left out."""
    for kind in dict.fromkeys(one.kind for one in concessions):
        alike = [one for one in concessions if one.kind == kind]
        lines = list(map(_concession_line, alike))
        yield from lines if alike[0].edits_a_gate else _cut(lines, detail)


def _concession_line(concession: Concession) -> str:
    place = f"{printable(concession.file, 200)}:{concession.line}"
    return f"{concession.kind}: {concession.text} ({place})"


def _cut(lines: list[str], detail: Detail) -> list[str]:
    if detail is Detail.EVERY or len(lines) <= _LINES_IN_A_LIST:
        return lines
    rest = f"and {len(lines) - _LINES_IN_A_LIST:,} more, which -v and --modelquality-json list"
    return [*lines[:_LINES_IN_A_LIST], rest]


def _further(count: int) -> str:
    return f"{counted(count, 'more gate')} failed; the tables below have them." if count else ""


def _skip_line(entry: Entry) -> str:
    return f"{short_name(entry)}: {entry.reason or 'no reason was given'}"


def _stamp(run: Run) -> str:
    parts = []
    if run.started:
        parts.append(f"{run.started[:16].replace('T', ' ')} UTC")
    if run.commit:
        parts.append(f"commit {run.commit[:10]}")
    if run.base:
        parts.append(f"against {run.base}")
    return ", ".join(parts)


def _closest(run: Run) -> str:
    passing = [
        (_headroom(check), check, entry)
        for entry in run.entries
        if entry.outcome
        for check in entry.outcome.checks
        if not check.failed
    ]
    if len(passing) < 2:
        return ""
    room, check, entry = min(passing, key=lambda one: one[0])
    if math.isinf(room):
        return ""
    row = cells(check)
    return f"Closest to failing: {row.check} at {row.value} ({row.limit}), in {short_name(entry)}."


def _sections(run: Run, detail: Detail) -> list[Section]:
    groups = by_data_set(run)
    sections = [
        _section(data, title, gates, detail)
        for (data, gates), title in zip(groups, _titles(groups), strict=True)
    ]
    return sorted((one for one in sections if one.listings), key=lambda one: not one.blocks)


def _section(data: DataSummary, title: str, gates: Gates, detail: Detail) -> Section:
    gates = sorted(gates, key=_gravity, reverse=True)
    baselines = {o.baseline.key: baseline_name(o) for _, o in gates if o.baseline}
    if len(baselines) == 1:
        (baseline,) = baselines.values()
        title += f", against {baseline}"
    listings = [
        _listing(entry, outcome, detail, names_baseline=len(baselines) > 1)
        for entry, outcome in gates
        if outcome.checks
        and (detail is not Detail.FAILURES or entry.blocks or _has_accepted(outcome))
    ]
    return Section(data, title, gates, listings)


def _gravity(gate: tuple[Entry, Outcome]) -> tuple[bool, bool]:
    entry, outcome = gate
    return entry.blocks, any(map(stands_out, outcome.checks))


def _has_accepted(outcome: Outcome) -> bool:
    return any(check.accepted for check in outcome.checks)


def _titles(groups: Sequence[tuple[DataSummary, Gates]]) -> Iterator[str]:
    """Data sets in memory all have one name, so the first test that gates each tells them apart."""
    uses, seen = Counter(data_title(data) for data, _ in groups), Counter[str]()
    for data, gates in groups:
        title = data_title(data)
        if uses[title] > 1:
            title += f" of {short_name(gates[0][0])}"
        seen[title] += 1
        yield title if seen[title] == 1 else f"{title}, no. {seen[title]}"
