"""What a report says of a run, and what it leaves out. The terminal and the pages only draw it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Literal, NamedTuple

from ..base.records import ValueRecord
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
    gate_names,
    headline,
    margin_of,
    owners,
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


class Row(ValueRecord):
    check: Check
    cells: Cells
    note: str


class Listing(ValueRecord):
    """One gate in a table of checks."""

    entry: Entry
    test: str
    rows: Sequence[Row]
    notes: Sequence[str]


def _listing(
    entry: Entry, outcome: Outcome, test: str, detail: Detail, names_baseline: bool
) -> Listing:
    checks = outcome.checks
    shown = _chosen(checks, detail)
    if entry.expects_failure and detail is Detail.BRIEF:
        shown = shown[:1]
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


class Section(ValueRecord):
    """The gates on one data set, those that block first."""

    data: DataSummary
    name: str
    title: str
    gates: Gates
    tests: dict[str, str]
    """What each gate is called here."""
    listings: Sequence[Listing]

    @property
    def blocks(self) -> bool:
        return any(entry.blocks for entry, _ in self.gates)

    @property
    def is_expected_to_fail(self) -> bool:
        return all(entry.expects_failure for entry, _ in self.gates)


class Failure(NamedTuple):
    test: str
    model: str
    entry: Entry
    outcome: Outcome


class Model(NamedTuple):
    """One of several, in a line."""

    verdict: Literal["failed", "not checked", "passed"]
    name: str
    summary: str


class Outline(ValueRecord):
    totals: str
    stamp: str
    closest: str
    models: Sequence[Model]
    """Those that block come first. Empty if there is only one."""
    concessions: Sequence[str]
    failures: Sequence[Failure]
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
    sections, tests = _sections(run, detail), gate_names([*run.entries, *run.skipped])
    failed = [
        Failure(section.tests[entry.test], section.name, entry, outcome)
        for section in sections
        for entry, outcome in section.gates
        if entry.blocks and detail is Detail.PAGE
    ]
    failures = failed[:_FAILURES_IN_FULL]
    told = {find for failure in failures for find in failure.outcome.finds}
    names = {section.data.key: section.name for section in sections}
    models = _models(run, sections)
    skipped = (f"{tests[e.test]}: {e.reason or 'no reason was given'}" for e in run.skipped)
    return Outline(
        totals=totals(run),
        stamp=_stamp(run),
        closest=_closest(run, tests) if run.headline == "passed" and not is_quiet else "",
        models=models if len(models) > 1 and not is_quiet else [],
        concessions=list(_concession_lines(run.concessions, detail)),
        failures=failures,
        further_failures=_further(len(failed) - len(failures)),
        unchecked=listed(f"{tests[e.test]}: {e.error}" for e in run.entries if not e.outcome),
        finds=listed(
            f"{names[outcome.data.key]}: {find}"
            for _, outcome in run.judged
            for find in outcome.finds
            if find not in told
        ),
        skipped=[] if is_quiet else listed(skipped),
        warnings=[] if is_quiet else listed(warnings(run)),
        sections=[section for section in sections if section.listings],
    )


def _models(run: Run, sections: Sequence[Section]) -> list[Model]:
    """Views of one table are one model. A gate that could not be checked has only its file."""
    families: dict[str, list[Section]] = {}
    for section in sections:
        if not section.is_expected_to_fail:
            families.setdefault(section.data.family, []).append(section)
    files = Counter(entry.file for entry in run.blocking if not entry.outcome)
    for entry, _ in run.judged:
        del files[entry.file]
    unchecked = [
        Model("not checked", printable(file, 200), counted(count, "gate"))
        for file, count in files.items()
    ]
    models = [*unchecked, *(_model(views, run) for views in families.values())]
    return sorted(models, key=lambda model: model.verdict == "passed")


def _model(views: Sequence[Section], run: Run) -> Model:
    name = min((view.name for view in views), key=len)
    gates = [(e, o) for view in views for e, o in view.gates if not e.expects_failure]
    size = counted(len(gates), "gate")
    if failed := [outcome for entry, outcome in gates if entry.blocks]:
        worst = headline(failed[0].checks[0]).partition("; ")[0]
        return Model("failed", name, f"{len(failed):,} of {size} failed: {worst}")
    files = {entry.file for entry, _ in gates}
    if unchecked := sum(entry.file in files and not entry.outcome for entry in run.blocking):
        return Model("not checked", name, f"{size} passed; its file has {unchecked:,} unchecked")
    closest = min((check for _, outcome in gates for check in outcome.checks), key=_headroom)
    return Model("passed", name, f"{size}; closest: {_in_short(closest)}")


def _in_short(check: Check) -> str:
    row = cells(check)
    return f"{row.check} at {row.value}" + (f" ({row.limit})" if row.limit else "")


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


def _stamp(run: Run) -> str:
    parts = []
    if run.started:
        parts.append(f"{run.started[:16].replace('T', ' ')} UTC")
    if run.commit:
        parts.append(f"commit {run.commit[:10]}")
    if run.base:
        parts.append(f"against {run.base}")
    return ", ".join(parts)


def _closest(run: Run, tests: dict[str, str]) -> str:
    passing = [
        (_headroom(check), check, entry)
        for entry, outcome in run.judged
        for check in outcome.checks
    ]
    if len(passing) < 2:
        return ""
    room, check, entry = min(passing, key=lambda one: one[0])
    if math.isinf(room):
        return ""
    return f"Closest to failing: {_in_short(check)}, in {tests[entry.test]}."


def _sections(run: Run, detail: Detail) -> list[Section]:
    whose = owners(run)
    sections = [_section(data, whose[data.key], gates, detail) for data, gates in by_data_set(run)]
    return sorted(sections, key=lambda one: (not one.blocks, one.is_expected_to_fail))


def _section(data: DataSummary, whose: str, gates: Gates, detail: Detail) -> Section:
    gates, title = sorted(gates, key=_gravity, reverse=True), data_title(data) + whose
    baselines = {o.baseline.key: baseline_name(o) for _, o in gates if o.baseline}
    if len(baselines) == 1:
        (baseline,) = baselines.values()
        title += f", against {baseline}"
    if all(entry.expects_failure for entry, _ in gates):
        title += ", expected to fail"
    tests = gate_names(entry for entry, _ in gates)
    listings = [
        _listing(entry, outcome, tests[entry.test], detail, names_baseline=len(baselines) > 1)
        for entry, outcome in gates
        if outcome.checks
        and (
            detail is not Detail.FAILURES or entry.blocks or any(c.accepted for c in outcome.checks)
        )
    ]
    return Section(data, data.name + whose, title, gates, tests, listings)


def _gravity(gate: tuple[Entry, Outcome]) -> tuple[bool, bool, bool]:
    entry, outcome = gate
    return entry.blocks, not entry.expects_failure, any(map(stands_out, outcome.checks))
