"""What a report says of a run, and what it leaves out. The terminal and the pages only draw it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..base.records import value_record
from ..base.results import Concession, DataSummary, Entry, Outcome, Run
from ..base.wording import counted, printable
from .listing import Detail, Listing, headroom, listing, stands_out
from .phrases import (
    baseline_name,
    by_data_set,
    cells,
    data_title,
    short_name,
    totals,
    warnings,
)

_FAILURES_IN_FULL = 20
_LINES_IN_A_LIST = 20

Gates = Sequence[tuple[Entry, Outcome]]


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
        (headroom(check), check, entry)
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
        listing(entry, outcome, detail, names_baseline=len(baselines) > 1)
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
