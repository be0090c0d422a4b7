"""What a report says of a run, and what it leaves out. The terminal and the pages only draw it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Literal, NamedTuple

from ..base.results import Check, Concession, Entry, NoSkill, Outcome, Run
from ..base.wording import counted, printable
from .phrases import (
    Cells,
    abridged,
    baseline_name,
    cells,
    data_title,
    gate_names,
    headline,
    headroom,
    in_short,
    the_rest,
)

_ROWS_IN_BRIEF = 10
_ROWS_ON_A_PAGE = 20
_FAILURES_IN_FULL = 20
_LINES_IN_A_LIST = 20


class Detail(Enum):
    FAILURES = auto()
    """What blocks, and what would have but for a renewed baseline."""
    BRIEF = auto()
    """What is out of the ordinary in each gate; or if nothing is, its closest check."""
    PAGE = auto()
    """Each gate's worst checks, and its failure in full, which pytest prints for the others."""
    EVERY = auto()


class Row(NamedTuple):
    check: Check
    cells: Cells
    note: str
    test: str
    """Only in a gate's first row."""


class Listing:
    """One gate in a table of checks."""

    def __init__(
        self, entry: Entry, outcome: Outcome, name: str, detail: Detail, names_baseline: bool
    ) -> None:
        self.entry, self.outcome, self.name, self._detail = entry, outcome, name, detail
        self._shown, self.notes = self._chosen(), []
        if 0 < len(self._shown) < len(outcome.checks):
            self.notes.append(the_rest(outcome.checks, self._shown))
        if names_baseline and outcome.baseline:
            self.notes.append(f"baseline: {data_title(outcome.baseline)}")
        if entry.reason:
            self.notes.append(f"expected to fail: {entry.reason}")
        if detail is not Detail.FAILURES:
            self.notes += outcome.notes

    @property
    def is_listed(self) -> bool:
        is_news = self.entry.blocks or any(check.accepted for check in self.outcome.checks)
        return bool(self.outcome.checks) and (is_news or self._detail is not Detail.FAILURES)

    @cached_property
    def rows(self) -> list[Row]:
        checks = self.outcome.checks
        if not self._shown:
            return [self._row(min(checks, key=headroom), self.name + _standing_for(checks))]
        return [self._row(check, "" if at else self.name) for at, check in enumerate(self._shown)]

    def _chosen(self) -> Sequence[Check]:
        checks = self.outcome.checks
        if self._detail is Detail.EVERY:
            return checks
        if self._detail is Detail.PAGE:
            return abridged(checks, _ROWS_ON_A_PAGE)[0]
        if self._detail is Detail.FAILURES:
            return [check for check in checks if check.failed or check.accepted][:_ROWS_IN_BRIEF]
        most = 1 if self.entry.expects_failure else _ROWS_IN_BRIEF
        return list(filter(stands_out, checks))[:most]

    def _row(self, check: Check, test: str) -> Row:
        """Why a gate blocks is told with its failure, and not again in its rows."""
        is_told = check.failed and self.entry.blocks and check.value is not None
        note = "" if is_told and self._detail is not Detail.EVERY else check.note
        return Row(check, cells(check, self.entry), note, test)


def stands_out(check: Check) -> bool:
    return check.failed or check.accepted or check.verdict == "inconclusive"


def _standing_for(checks: Sequence[Check]) -> str:
    if skipped := sum(check.verdict == "skipped" for check in checks):
        return f" (closest of {len(checks):,}; {skipped:,} skipped)"
    return f" (closest of {len(checks):,})" if len(checks) > 1 else ""


class Section:
    """The gates on one data set, those that block first."""

    def __init__(self, gates: list[tuple[Entry, Outcome]], whose: str, detail: Detail) -> None:
        self.data, gates = gates[0][1].data, sorted(gates, key=_gravity, reverse=True)
        self.blocks = any(entry.blocks for entry, _ in gates)
        self.is_expected_to_fail = all(entry.expects_failure for entry, _ in gates)
        self.rank = not self.blocks, self.is_expected_to_fail
        self.name, self.title = self.data.name + whose, data_title(self.data) + whose
        baselines = {o.baseline.key: baseline_name(o) for _, o in gates if o.baseline}
        if len(baselines) == 1:
            self.title += f", against {next(iter(baselines.values()))}"
        if self.is_expected_to_fail:
            self.title += ", expected to fail"
        names = gate_names(entry for entry, _ in gates)
        self.gates = [Listing(e, o, names[e.test], detail, len(baselines) > 1) for e, o in gates]
        self.listings = [gate for gate in self.gates if gate.is_listed]


def _gravity(gate: tuple[Entry, Outcome]) -> tuple[bool, bool, bool]:
    entry, outcome = gate
    return entry.blocks, not entry.expects_failure, any(map(stands_out, outcome.checks))


class Model(NamedTuple):
    """One of several, in a line."""

    verdict: Literal["failed", "not checked", "passed"]
    name: str
    summary: str


class Outline:
    def __init__(self, run: Run, detail: Detail) -> None:
        self._run, self._detail, self._is_quiet = run, detail, detail is Detail.FAILURES
        self._tests = tests = gate_names([*run.entries, *run.skipped])
        self.data_sets = {one.data.key: one for one in _sections(run, detail)}
        """By their keys, in the order of the run."""
        self._ranked = sorted(self.data_sets.values(), key=lambda section: section.rank)
        self.sections = [section for section in self._ranked if section.listings]
        failed = [(s.name, gate) for s in self._ranked for gate in s.gates if gate.entry.blocks]
        self.failures = failed[:_FAILURES_IN_FULL] if detail is Detail.PAGE else []
        """Each gate with the name of its model."""
        more = counted(len(failed) - _FAILURES_IN_FULL, "more gate")
        further = f"{more} failed; the tables below have them."
        self.further_failures = further if len(failed) > _FAILURES_IN_FULL else ""
        told = {find for _, gate in self.failures for find in gate.outcome.finds}
        finds = ((one, find) for _, one in run.judged for find in one.finds if find not in told)
        self.finds = self._listed(f"{self._name(one)}: {find}" for one, find in finds)
        errors = (entry for entry in run.entries if not entry.outcome)
        self.unchecked = self._listed(f"{tests[entry.test]}: {entry.error}" for entry in errors)
        skipped = (f"{tests[e.test]}: {e.reason or 'no reason was given'}" for e in run.skipped)
        self.skipped = [] if self._is_quiet else self._listed(skipped)
        self.warnings = [] if self._is_quiet else self._listed(self._warnings())

    @property
    def faults(self) -> dict[str, Sequence[str]]:
        """What a page lists, by heading, between the concessions and the failures."""
        return {"What is wrong with the run": self._run.problems, "Not checked": self.unchecked}

    @property
    def remarks(self) -> dict[str, Sequence[str]]:
        """What it lists after the failures."""
        return {
            "Where the model got worse": self.finds,
            "Skipped gates": self.skipped,
            "Notes": [*self.warnings, *self._run.notes],
        }

    @property
    def totals(self) -> str:
        run = self._run
        verdicts = Counter(
            "failed as expected" if check.failed and entry.expects_failure else check.verdict
            for entry in run.entries
            if entry.outcome
            for check in entry.outcome.checks
        )
        text = counted(verdicts.total(), "check")
        if verdicts:
            text += ": " + ", ".join(f"{n:,} {verdict}" for verdict, n in sorted(verdicts.items()))
        if errors := sum(entry.outcome is None for entry in run.entries):
            text += f"; {counted(errors, 'gate')} could not be checked"
        if run.skipped:
            text += f"; {counted(len(run.skipped), 'gate')} skipped"
        return text

    @property
    def stamp(self) -> str:
        run = self._run
        parts = [f"{run.started[:16].replace('T', ' ')} UTC"] if run.started else []
        parts += [f"commit {run.commit[:10]}"] if run.commit else []
        parts += [f"against {run.base}"] if run.base else []
        return ", ".join(parts)

    def _name(self, outcome: Outcome) -> str:
        return self.data_sets[outcome.data.key].name

    def _listed(self, lines: Iterable[str]) -> list[str]:
        return self._cut(list(dict.fromkeys(lines)))

    def _cut(self, lines: list[str]) -> list[str]:
        if self._detail is Detail.EVERY or len(lines) <= _LINES_IN_A_LIST:
            return lines
        rest = f"and {len(lines) - _LINES_IN_A_LIST:,} more, which -v and --modelquality-json list"
        return [*lines[:_LINES_IN_A_LIST], rest]

    @property
    def concessions(self) -> Iterator[str]:
        """No kind crowds out another, and an edit of a gate is never left out."""
        by_kind: dict[str, list[Concession]] = defaultdict(list)
        for one in self._run.concessions:
            by_kind[one.kind].append(one)
        for kind, alike in by_kind.items():
            lines = [f"{kind}: {one.text} ({printable(one.file, 200)}:{one.line})" for one in alike]
            yield from lines if alike[0].edits_a_gate else self._cut(lines)

    def _warnings(self) -> Iterator[str]:
        """With the accuracy paradox: gates that a useless model would clear."""
        for outcome in self._run.outcomes:
            yield from (f"{self._name(outcome)}: {text}." for text in outcome.warnings)
        families: dict[str, tuple[str, list[NoSkill]]] = {}
        for _, one in self._run.judged:
            if one.no_skill is not None:
                families.setdefault(one.data.family, (self._name(one), []))[1].append(one.no_skill)
        for name, gates in families.values():
            first, *others = [gate for gate in gates if not gate.passes_any] or gates[:1]
            if passing := [one for one in first.models if all(one in g.models for g in others)]:
                warning = f"A no-skill model ({passing[0]}) would pass every gate on {name}."
                yield f"{warning} {first.advice}"

    @cached_property
    def closest(self) -> str:
        checks = [(check, entry) for entry, outcome in self._run.judged for check in outcome.checks]
        if len(checks) < 2 or self._run.headline != "passed" or self._is_quiet:
            return ""
        check, entry = min(checks, key=lambda one: headroom(one[0]))
        closest = f"Closest to failing: {in_short(check)}, in {self._tests[entry.test]}."
        return "" if math.isinf(headroom(check)) else closest

    @cached_property
    def models(self) -> list[Model]:
        """If there are several; those that block first. Views of one table are one model."""
        families: dict[str, list[Section]] = defaultdict(list)
        for section in self._ranked:
            if not section.is_expected_to_fail:
                families[section.data.family].append(section)
        # A gate that could not be checked has only its file.
        unchecked = Counter(entry.file for entry in self._run.blocking if not entry.outcome)
        judged = {entry.file for entry, _ in self._run.judged}
        models = [
            Model("not checked", printable(file, 200), counted(count, "gate"))
            for file, count in unchecked.items()
            if file not in judged
        ]
        models += [_model(views, unchecked) for views in families.values()]
        models.sort(key=lambda model: model.verdict == "passed")
        return models if len(models) > 1 and not self._is_quiet else []


def _model(views: Sequence[Section], unchecked: Counter[str]) -> Model:
    name = min((view.name for view in views), key=len)
    gates = [gate for view in views for gate in view.gates if not gate.entry.expects_failure]
    size = counted(len(gates), "gate")
    if failed := [gate.outcome for gate in gates if gate.entry.blocks]:
        worst = headline(failed[0].checks[0]).partition("; ")[0]
        return Model("failed", name, f"{len(failed):,} of {size} failed: {worst}")
    if others := sum(unchecked[file] for file in {gate.entry.file for gate in gates}):
        return Model("not checked", name, f"{size} passed; its file has {others:,} unchecked")
    closest = min((check for gate in gates for check in gate.outcome.checks), key=headroom)
    return Model("passed", name, f"{size}; closest: {in_short(closest)}")


def _sections(run: Run, detail: Detail) -> Iterator[Section]:
    """A data set in memory has no name of its own, so it gets " of " the first test to gate it."""
    groups: dict[str, list[tuple[Entry, Outcome]]] = defaultdict(list)
    for entry in run.entries:
        if entry.outcome:
            groups[entry.outcome.data.key].append((entry, entry.outcome))
    firsts = [gates[0] for gates in groups.values()]
    uses, seen = Counter(outcome.data.name for _, outcome in firsts), Counter[tuple[str, str]]()
    tests = gate_names(entry for entry, _ in firsts)
    for gates in groups.values():
        test, data = gates[0][0].test, gates[0][1].data
        is_nameless = not data.source and len(groups) > 1 and not test.startswith(data.name)
        whose = f" of {tests[test]}" if is_nameless or uses[data.name] > 1 else ""
        seen[data.name, whose] += 1
        count = seen[data.name, whose]
        yield Section(gates, whose if count == 1 else f"{whose}, no. {count}", detail)
