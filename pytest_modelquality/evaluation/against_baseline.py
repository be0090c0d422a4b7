"""A gate against the runs of its baseline: one, or several of one recipe."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.records import Record
from ..base.results import Renewal
from ..base.wording import counted, number
from ..core.dataset import Dataset
from ..core.pair import Overlap, Pair
from ..core.rows import Rows
from ..gates.comparison import comparison_findings, comparison_notes, unseen_slices
from ..gates.findings import Finding, trained, worst_first
from ..gates.gate import Against, ComparisonGate, Gate, is_agreement
from ..gates.rules import Rule
from ..search.searching import scan_findings
from ..tasks.subject import Subject
from ..tasks.task import Caveat, Review, Task
from .baselines import refuse_other_rows, refuse_repeated_runs

_PAIRS_KEPT = 10


class BaselineChecks(Record):
    findings: Sequence[Finding]
    notes: Sequence[str]
    pairs: Sequence[Pair] = ()
    runs: Sequence[Subject] = ()
    renewal: Renewal | None = None

    def noting(self, *notes: str) -> "BaselineChecks":
        return replace(self, notes=[*self.notes, *notes])


class Judge(Record):
    """Holds one candidate against any runs, by one gate."""

    gate: Gate | ComparisonGate
    new: Subject

    @property
    def against(self) -> Against:
        assert self.gate.against
        return self.gate.against

    def check(self, runs: Sequence[Subject]) -> BaselineChecks:
        """Refuses runs that cannot speak for the candidate's rows."""
        pairs = [pair_of(run, self.new) for run in runs]
        if objection := next(self.objections(pairs), None):
            raise objection
        if is_agreement(self.gate) and not runs[0].source.is_stored_baseline:
            self._refuse_added_rows(pairs[0].overlap)
        refuse_repeated_runs(runs, [pair.old for pair in pairs])
        return self.judge(pairs, runs)

    def objections(self, pairs: Sequence[Pair]) -> Iterator[InputError]:
        for overlap in (pair.overlap for pair in pairs):
            removable = self.against.removable(overlap.baseline_rows)
            yield from overlap.objections(removable, self.against.relabellable(overlap.shared))

    def objections_to_a_renewal(self, pairs: Sequence[Pair]) -> Iterator[InputError]:
        """The test set may have moved then, as long as the shared rows speak for the others."""
        return self.objections([pair for pair in pairs if not pair.overlap.is_telling])

    def judge(self, pairs: Sequence[Pair], runs: Sequence[Subject] = ()) -> BaselineChecks:
        gate, task, pair = self.gate, self.new.task, pairs[0]
        notes = list(_rows_compared(pair.overlap))
        if is_agreement(gate):
            from ..tasks.agreement import agreement_findings

            return BaselineChecks(agreement_findings(gate, task, pair), notes, pairs, runs)
        review = Review(gate, pairs, self._findings)
        findings = list(task.safeguarded(review.judge(pairs), review))
        notes += _runs_compared(runs, trained(range(len(runs)), findings))
        if isinstance(gate, ComparisonGate) or not gate.max_drop:
            notes += comparison_notes(findings, len(pairs))
        notes += task.notes(findings, review)
        findings += task.unseen(pair, gate.query if isinstance(gate, Gate) else None)
        first = min(findings, key=lambda one: one.check.verdict == "skipped").statistic
        findings += unseen_slices(gate.slicing, first, pair)
        return BaselineChecks(findings, notes, pairs, runs)

    def excused_drop(self, passed: BaselineChecks) -> str:
        """What would have failed under the baseline's own labels, if anything.

        Corrected labels must not force an update, and overwritten ones look just the same. So the
        gate passes, and the reviewer is told.
        """
        relabelled = max((pair.overlap.relabelled for pair in passed.pairs), default=0)
        if not relabelled:
            return ""
        why = (
            "under the baseline's own labels, which changed in "
            f"{counted(relabelled, 'row')}: check that they were not overwritten"
        )
        shown = {finding.check.key for finding in passed.findings if finding.check.accepted}
        try:
            findings = self.judge([pair.under_old_labels() for pair in passed.pairs]).findings
        except InputError:
            return f"the gate cannot be judged {why}"
        for check in (finding.check for finding in worst_first(findings)):
            if check.failed and check.key not in shown:
                was, now = number(check.baseline, 3), number(check.value, 3)
                return f"{check.title} {was} -> {now} would fail {why}"
        return ""

    def _refuse_added_rows(self, overlap: Overlap) -> None:
        """A test set outgrows its stored baseline. But of two outputs, either may lack rows."""
        if overlap.added > self.against.removable(overlap.shared + overlap.added):
            raise InputError(
                f"The baseline lacks {counted(overlap.added, 'row')} of the candidate, which could "
                "not be compared. Run both models on the same rows, or accept a few with "
                "allow_removed=."
            )

    def _findings(self, pairs: Sequence[Pair]) -> list[Finding]:
        findings = comparison_findings(self.gate, [(self._rules(pair), pair) for pair in pairs])
        if isinstance(self.gate, Gate):
            return findings
        # As a lost class does, a slice blocks only if it would against every run.
        pairs = trained(pairs, findings)
        scans = (scan_findings(self.gate, self.new.task, pair, findings) for pair in pairs)
        first = next(scans)
        return [*findings, *first] if first and all(scans) else findings

    def _rules(self, pair: Pair) -> Sequence[Rule]:
        gate, task = self.gate, self.new.task
        if isinstance(gate, ComparisonGate):
            rules = task.rules(pair, gate.metrics and list(map(task.metric, gate.metrics)))
        else:
            unseen = {finding.statistic.key for finding in task.unseen(pair, gate.query)}
            statistics = task.statistics(gate.query, pair.new)
            rules = [task.rule(one, pair) for one in statistics if one.key not in unseen]
        gate.check_fits(list(dict.fromkeys(rule.statistic.metric for rule in rules)))
        return rules


def pair_of(old: Subject, new: Subject) -> Pair:
    """The last few pairings are kept with the candidate, since many gates name one baseline."""
    kept: dict[Dataset, Pair] = new.data.cached("pairs", dict)
    if old.data not in kept:
        refuse_other_rows(old, new)
        kept[old.data] = align(new.task, old.data, new.data)
        if len(kept) > _PAIRS_KEPT:
            del kept[next(iter(kept))]
    return kept[old.data]


def align(task: Task, old: Dataset, new: Dataset) -> Pair:
    if isinstance(old, Rows) and isinstance(new, Rows):
        return task.align(old, new)
    return new.paired_with(old)


def _rows_compared(overlap: Overlap) -> Iterator[str]:
    counts = {
        "added since and left out": overlap.added,
        "relabelled": overlap.relabelled,
        "removed": overlap.removed,
    }
    if changes := ", ".join(f"{rows:,} {how}" for how, rows in counts.items() if rows):
        # Items have no labels, so those are mentioned only if some have changed.
        labels = ", with today's labels" if overlap.relabelled else ""
        yield f"compared on the baseline's {counted(overlap.shared, 'row')}{labels}: {changes}"


def _runs_compared(runs: Sequence[Subject], kept: Sequence[int]) -> Iterator[str]:
    if len(kept) > 1:
        yield f"the baseline is the mean of {len(kept)} runs; rows are shown against the first"
    for at, run in enumerate(runs):
        if at not in kept:
            yield Caveat(
                f"run {at + 1} of the baseline ({run.source.title}) is far worse than the other "
                "runs, so it was left out as one that failed to train"
            )
