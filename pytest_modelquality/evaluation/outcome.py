"""A gate's outcome: its checks against limits and a baseline, with the evidence for them."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import shown
from ..base.recording import Recording
from ..base.results import DataSummary, NoSkill, Outcome, TextTable
from ..core.dataset import Dataset
from ..core.pair import Pair
from ..evidence import Scene, figures_of, slice_values, with_exhibits
from ..gates.findings import Finding, fail_if_all_skipped, trained, worst_first
from ..gates.gate import ComparisonGate, Gate, is_agreement
from ..gates.limits import limit_findings, passes_without_skill, refuse_a_bare_percentage
from ..gates.slices import spread
from ..io.formats.files import stamp
from ..reports.free_text import may_be_free_text
from ..tasks.subject import Subject
from ..tasks.task import Caveat, Setback
from .context import Context

if TYPE_CHECKING:
    from ..search.changes import RowChanges
    from ..search.searching import Search, WorseSlice


def evaluate(gate: Gate | ComparisonGate, subject: Subject, context: Context) -> Outcome:
    return Evaluation(gate, subject, context).outcome


class Evaluation:
    """An outcome, and the rows behind it, which no report may hold."""

    search: "Search | None" = None
    slices: "Sequence[WorseSlice]" = ()
    _of_limits: Sequence[Finding] = ()
    _pair: Pair | None = None

    def __init__(self, gate: Gate | ComparisonGate, subject: Subject, context: Context) -> None:
        self.subject, self._gate, self._context = subject, gate, context
        assumed = list(subject.data.output.notes())
        self.outcome = Outcome(describe(subject, context), [], warnings=assumed)
        if is_agreement(gate):  # It has no picture, and says nothing of skill.
            self._check_baseline()
            return
        self._set(no_skill=NoSkill())
        if isinstance(gate, Gate) and gate.has_limits:
            self._check_limits(gate)
        if gate.against:
            self._check_baseline()
        if context.running and context.settings.figures:
            self._draw(context.running)

    @property
    def has_rows(self) -> bool:
        return bool(self.search and self.search.statistics)

    @property
    def without_slices(self) -> Outcome:
        """For those who show the slices as a table, which says more than a report may."""
        setbacks = [one for one in self.outcome.finds if isinstance(one, Setback)]
        return replace(self.outcome, finds=setbacks)

    def address_to_a_viewer(self) -> None:
        """Who asked to see the rows gets each slice's values, and no advice on how to ask."""
        from ..search.explaining import TO_SEE

        named = {column for one in self.slices for column in one.columns}
        self._set(
            finds=[*self.without_slices.finds, *(one.sentence(named, "") for one in self.slices)],
            footnotes=[line for line in self.outcome.footnotes if not line.startswith(TO_SEE)],
        )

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

    def _set(self, **fields: Any) -> None:
        self.outcome = replace(self.outcome, **fields)

    def _check_limits(self, gate: Gate) -> None:
        task, data, _ = self.subject
        statistics, parts = task.statistics(gate.query, data), gate.slicing.parts(data)
        refuse_a_bare_percentage(gate, statistics[0], data)
        findings = worst_first(fail_if_all_skipped(list(limit_findings(gate, statistics, parts))))
        self._set(checks=[finding.check for finding in findings])
        values = {one.slice: one.value for one in self.outcome.checks if one.value is not None}
        if len(statistics) == 1 and len(values) > 1:
            self._set(notes=[f"{statistics[0].label}: {spread(values)}"])
        if self._context.running and not gate.against:
            passes = partial(passes_without_skill, gate, statistics, parts)
            self._set(no_skill=task.no_skill(data, statistics, passes))
        self._of_limits = findings
        if missed := [finding for finding in findings if finding.check.failed]:
            if missed[0].part is None and len(parts) > 1:
                self._set(tables=[slice_values(missed[0].statistic, parts)])
            evidence = task.explainer.explain_limit(missed, missed[0].part or data)
            self.outcome = with_exhibits(self.outcome, evidence)

    def _check_baseline(self) -> None:
        """The outcome may already have checks against limits."""
        from .against_baseline import Judge
        from .renewal import check_against_baseline

        judge, so_far = Judge(self._gate, self.subject), self.outcome
        compared = check_against_baseline(judge, self._context)
        findings = worst_first([*self._of_limits, *compared.findings])
        runs = [describe(run, self._context) for run in compared.runs]
        caveats = [note for note in compared.notes if isinstance(note, Caveat)]
        self._set(
            checks=[finding.check for finding in findings],
            notes=[*so_far.notes, *(one for one in compared.notes if not isinstance(one, Caveat))],
            warnings=[*so_far.warnings, *caveats],
            baseline=runs[0] if runs else None,
            other_runs=runs[1:],
            renewal=compared.renewal,
        )
        if not self.outcome.failed:  # A failure's text has all its notes, and a quiet pass none.
            setbacks = [note for note in self.outcome.notes if isinstance(note, Setback)]
            notes = [note for note in self.outcome.notes if note not in setbacks]
            self._set(notes=notes, finds=setbacks, excused=judge.excused_drop(compared))
        if runs:
            first = trained(range(len(compared.pairs)), compared.findings)[0]
            self._explain(compared.findings, compared.runs[first], compared.pairs[first])

    def _explain(self, findings: Sequence[Finding], run: Subject, pair: Pair) -> None:
        from ..search.explaining import explained, way_to_look
        from ..search.searching import Search

        gate, (task, _, source) = self._gate, self.subject
        worst = worst_first(one for one in findings if one.check.failed or one.check.accepted)
        if is_agreement(gate):
            from ..tasks.agreement import with_evidence

            self.outcome = with_evidence(self.outcome, worst, gate, task, pair, may_be_free_text)
            return
        self._pair, way = pair, way_to_look(source, run.source)
        missed = [finding for finding in self._of_limits if finding.check.failed]
        self.outcome = explained(self.outcome, task, pair, missed, worst, way)
        if isinstance(gate, ComparisonGate) and (search := Search.of(gate, task, pair, findings)):
            self.search, self.slices = search, search.worse_slices(self.subject, run)
            sentences = [one.sentence(search.named, way) for one in self.slices]
            self._set(finds=[*self.outcome.finds, *sentences])
            self._set(notes=[*self.outcome.notes, *search.notes()])

    def _draw(self, running: Recording) -> None:
        """Each picture is drawn once in a process, however many gates look at its data."""
        gate, (task, data, _) = self._gate, self.subject
        statistics = task.statistics(gate.query, data) if isinstance(gate, Gate) else ()
        gated = next(filter(task.is_drawn, statistics), None)
        key, baseline = self.outcome.data.key, self.outcome.baseline
        failed = [check for check in self.outcome.checks if check.failed]
        classes = frozenset(check.cls for check in failed)
        picture = key, baseline and baseline.key, gated and gated.key, classes
        if picture not in running.settings.drawn:
            running.settings.drawn.add(picture)
            figures = figures_of(key, task.explainer.draw(Scene(data, self._pair, gated, failed)))
            running.figures.append(replace(figures, baseline=baseline, failures=len(failed)))


def describe(subject: Subject, context: Context) -> DataSummary:
    _, data, source = subject
    # The keys must agree between xdist workers, so they come from the contents.
    fingerprint = data.cached("fingerprint", lambda: _fingerprint(data)) if context.running else 0
    family = f"{source.path or source.name}:{fingerprint:x}"
    files = [*source.files, *source.truth_files] if context.settings.digests else []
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
        free_text=data.cached("free text", free_text) if context.running else {},
    )


def _fingerprint(data: Dataset) -> int:
    checksum = 0
    for array in data.contents():
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return checksum
