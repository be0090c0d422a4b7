"""A gate's outcome: its checks against limits and a baseline, with the evidence for them."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import shown
from ..base.records import Record
from ..base.results import DataSummary, Figures, NoSkill, Outcome, TextTable
from ..core.dataset import Dataset
from ..core.pair import Pair
from ..evidence import slice_values
from ..gates.findings import Finding, badness, fail_if_all_skipped, runs_left_out, worst_first
from ..gates.gate import ComparisonGate, Gate, is_agreement
from ..gates.limits import limit_findings, passes_without_skill
from ..gates.slices import spread
from ..io.formats.files import stamp
from ..reports.free_text import may_be_free_text
from ..tasks.subject import Subject
from ..tasks.task import Caveat, Setback
from .context import Context

if TYPE_CHECKING:
    from ..search.changes import RowChanges
    from ..search.searching import Search, WorseSlice


class Evaluation(Record):
    """An outcome, and the rows behind it, which no report may hold."""

    outcome: Outcome
    subject: Subject
    failed: Sequence[Finding] = ()
    pair: Pair | None = None
    search: "Search | None" = None
    slices: "Sequence[WorseSlice]" = ()

    @property
    def has_rows(self) -> bool:
        return bool(self.search and self.search.statistics)

    @property
    def without_slices(self) -> Outcome:
        """For those who show the slices as a table, which says more than a report may."""
        setbacks = [one for one in self.outcome.finds if isinstance(one, Setback)]
        return replace(self.outcome, finds=setbacks)

    def for_a_viewer(self) -> "Evaluation":
        """Who asked to see the rows gets each slice's values, and no advice on how to ask."""
        from ..search.explaining import TO_SEE

        outcome = self.without_slices
        named = {column for one in self.slices for column in one.columns}
        finds = [*outcome.finds, *(one.sentence(named, "") for one in self.slices)]
        footnotes = [line for line in outcome.footnotes if not line.startswith(TO_SEE)]
        return replace(self, outcome=replace(outcome, finds=finds, footnotes=footnotes))

    def changes(self) -> "RowChanges":
        """How each row's loss moved, for the output that did worst."""
        if self.search is None:
            raise InputError(
                "Broken and fixed rows need rows in memory, and a confusion matrix or a table in "
                "an engine has none. Read the rows, or a part of them, into memory."
            )
        if not self.search.statistics:
            raise InputError("No metric is defined on both sides, so no row can be compared.")
        return self.search.worst_changes

    def tables(self, most_rows: int) -> Iterator[TextTable]:
        from ..search.tables import value_tables

        changes = self.changes() if most_rows else None
        return value_tables(self.subject, self.slices, changes, most_rows)


def evaluate(gate: Gate | ComparisonGate, subject: Subject, context: Context) -> Outcome:
    return examine(gate, subject, context).outcome


def examine(gate: Gate | ComparisonGate, subject: Subject, context: Context) -> Evaluation:
    assumed = list(subject.data.output.notes())
    outcome = Outcome(describe(subject, context), [], warnings=assumed, no_skill=NoSkill())
    so_far = Evaluation(outcome, subject)
    if is_agreement(gate):  # It has no picture, and says nothing of skill.
        so_far = replace(so_far, outcome=replace(outcome, no_skill=None))
        return _against_baseline(so_far, gate, context)
    if isinstance(gate, Gate) and gate.has_limits:
        so_far = _against_limits(so_far, gate, context)
    if gate.against:
        so_far = _against_baseline(so_far, gate, context)
    if context.figures is not None:
        figures = _new_figures(so_far.outcome, gate, subject, so_far.pair, context.drawn)
        context.figures.extend(figures)
    return so_far


def _against_limits(so_far: Evaluation, gate: Gate, context: Context) -> Evaluation:
    outcome, (task, data, _) = so_far.outcome, so_far.subject
    statistics, parts = task.statistics(gate.query, data), gate.slicing.parts(data)
    findings = worst_first(fail_if_all_skipped(list(limit_findings(gate, statistics, parts))))
    outcome = replace(outcome, checks=[finding.check for finding in findings])
    values = {check.slice: check.value for check in outcome.checks if check.value is not None}
    if len(statistics) == 1 and len(values) > 1:
        outcome = replace(outcome, notes=[f"{statistics[0].label}: {spread(values)}"])
    if context.is_reported and not gate.against:
        passes = partial(passes_without_skill, gate, statistics, parts)
        outcome = replace(outcome, no_skill=task.no_skill(data, statistics, passes))
    if failed := [finding for finding in findings if finding.check.failed]:
        statistic, part = failed[0].statistic, failed[0].part
        if part is None and len(parts) > 1:
            outcome = replace(outcome, tables=[slice_values(statistic, parts)])
        outcome = task.explainer.explain_limit(failed, part or data).added_to(outcome)
    return replace(so_far, outcome=outcome, failed=failed)


def _against_baseline(
    so_far: Evaluation, gate: Gate | ComparisonGate, context: Context
) -> Evaluation:
    """Add to an outcome, which may already have checks against limits."""
    from ..search.explaining import explained, way_to_look
    from ..search.searching import Search
    from .against_baseline import excused_drop
    from .renewal import check_against_baseline

    outcome, subject = so_far.outcome, so_far.subject
    compared = check_against_baseline(gate, subject, context)
    findings, runs = worst_first(compared.findings), compared.runs
    caveats: list[str] = [note for note in compared.notes if isinstance(note, Caveat)]
    caveats += [
        f"run {at + 1} of the baseline ({runs[at].source.title}) is far worse than the other runs, "
        "so it was left out as one that failed to train"
        for at in runs_left_out(findings)
    ]
    outcome = replace(
        outcome,
        checks=sorted([*outcome.checks, *(finding.check for finding in findings)], key=badness),
        notes=[*outcome.notes, *(note for note in compared.notes if not isinstance(note, Caveat))],
        warnings=[*outcome.warnings, *caveats],
        baseline=describe(runs[0], context) if runs else None,
        other_runs=[describe(run, context) for run in runs[1:]],
        renewal=compared.renewal,
    )
    if not outcome.failed:  # A failure's text has all its notes, and a quiet pass has none.
        setbacks = [note for note in outcome.notes if isinstance(note, Setback)]
        notes = [note for note in outcome.notes if note not in setbacks]
        excused = excused_drop(gate, subject.task, compared)
        outcome = replace(outcome, notes=notes, finds=setbacks, excused=excused)
    if not runs:
        return replace(so_far, outcome=outcome)
    if is_agreement(gate):
        from ..tasks.agreement import with_evidence

        outcome = with_evidence(
            outcome, findings, gate, subject.task, compared.pairs[0], may_be_free_text
        )
        return replace(so_far, outcome=outcome)
    pair, way = compared.pairs[0], way_to_look(subject.source, runs[0].source)
    outcome = explained(outcome, subject.task, pair, so_far.failed, findings, way)
    search = None
    if isinstance(gate, ComparisonGate):
        search = Search.of(gate, subject.task, pair, compared.findings)
    if search is None:
        return replace(so_far, outcome=outcome, pair=pair)
    slices = search.worse_slices(subject, runs[0])
    sentences = [*outcome.finds, *(one.sentence(search.named, way) for one in slices)]
    outcome = replace(outcome, finds=sentences, notes=[*outcome.notes, *search.notes()])
    return replace(so_far, outcome=outcome, pair=pair, search=search, slices=slices)


def _new_figures(
    outcome: Outcome,
    gate: Gate | ComparisonGate,
    subject: Subject,
    pair: Pair | None,
    drawn: set[object],
) -> Iterator[Figures]:
    """Each picture is drawn once in a process, however many gates look at its data."""
    task, data, _ = subject
    statistics = task.statistics(gate.query, data) if isinstance(gate, Gate) else ()
    gated = next(filter(task.is_drawn, statistics), None)
    key, baseline = outcome.data.key, outcome.baseline
    failed = [check for check in outcome.checks if check.failed]
    picture = key, baseline and baseline.key, gated and gated.key, frozenset(c.cls for c in failed)
    if picture not in drawn:
        drawn.add(picture)
        figures = task.explainer.draw(key, data, pair, gated, failed)
        yield replace(figures, baseline=baseline, failures=len(failed))


def describe(subject: Subject, context: Context) -> DataSummary:
    _, data, source = subject
    # The keys must agree between xdist workers, so they come from the contents.
    fingerprint = (
        data.cached("fingerprint", lambda: _fingerprint(data)) if context.is_reported else 0
    )
    family = f"{source.path or source.name}:{fingerprint:x}"
    files = [*source.files, *source.truth_files] if context.wants_digests else []
    # A digest that is taken after the file has changed would vouch for other rows.
    files = [file for file in files if file.is_hashed or stamp(file.path) == file.stamp]
    free_text = partial(data.output.free_text, may_be_free_text, source.is_stored_baseline)
    return DataSummary(
        key=f"{family}:{source.columns}:{source.title}",
        family=family,
        name=source.title,
        rows=data.size,
        columns=source.columns,
        source=source.path,
        truth=str(source.options["truth"]) if source.truth_files else "",
        sha256={shown(file.path): file.sha256 for file in files},
        free_text=data.cached("free text", free_text) if context.is_reported else {},
    )


def _fingerprint(data: Dataset) -> int:
    checksum = 0
    for array in data.contents():
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return checksum
