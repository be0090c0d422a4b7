"""A gate against the runs of its baseline: one, or several of one recipe."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.records import Record
from ..base.results import Renewal
from ..base.wording import counted, number
from ..core.dataset import Dataset
from ..core.pair import Overlap, Pair
from ..core.rows import Rows
from ..gates.comparison import Run, comparison_findings, comparison_notes, unseen_slices
from ..gates.findings import Finding, runs_left_out, worst_first
from ..gates.gate import Against, ComparisonGate, Gate, is_agreement
from ..gates.rules import SLACK
from ..search.searching import scan_findings
from ..tasks.subject import Subject
from ..tasks.task import Review, Task
from .baselines import refuse_other_rows, refuse_repeated_runs

_PAIRS_KEPT = 10


class BaselineChecks(Record):
    findings: Sequence[Finding]
    notes: Sequence[str]
    runs: Sequence[Subject] = ()
    pairs: Sequence[Pair] = ()
    renewal: Renewal | None = None

    def noting(self, *notes: str) -> "BaselineChecks":
        return replace(self, notes=[*self.notes, *notes])


def check_against_runs(
    runs: Sequence[Subject], gate: Gate | ComparisonGate, new: Subject
) -> BaselineChecks:
    pairs = [pair_of(run, new) for run in runs]
    if objection := next(objections(pairs, gate), None):
        raise objection
    if is_agreement(gate) and gate.against and not runs[0].source.is_stored_baseline:
        _refuse_added_rows(pairs[0].overlap, gate.against)
    refuse_repeated_runs(runs, pairs)
    return BaselineChecks(*judged(gate, new.task, pairs), runs, pairs)


def _refuse_added_rows(overlap: Overlap, against: Against) -> None:
    """A test set outgrows its stored baseline. But of two outputs, either may have lost rows."""
    if overlap.added > against.allow_removed.of_value(overlap.shared + overlap.added) * (1 + SLACK):
        raise InputError(
            f"The baseline lacks {counted(overlap.added, 'row')} of the candidate, which could "
            "not be compared. Run both models on the same rows, or accept a few with "
            "allow_removed=."
        )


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
    from ..engines.dataset import EngineDataset
    from ..engines.joins import BaselineJoin

    if isinstance(old, EngineDataset) and isinstance(new, EngineDataset):
        return task.align_in_engine(old, new, BaselineJoin.of(old, new))
    raise InputError(
        "One of the baseline and the candidate is in an engine and the other in memory, and "
        "rows are never moved between them. Read the old predictions as the new ones are read."
    )


def objections(pairs: Sequence[Pair], gate: Gate | ComparisonGate) -> Iterator[InputError]:
    against = gate.against
    assert against
    for overlap in (pair.overlap for pair in pairs):
        removable = against.allow_removed.of_value(overlap.baseline_rows)
        relabellable = against.allow_relabelled.of_value(overlap.shared)
        yield from overlap.objections(removable * (1 + SLACK), relabellable * (1 + SLACK))


def judged(
    gate: Gate | ComparisonGate, task: Task, pairs: Sequence[Pair]
) -> tuple[list[Finding], list[str]]:
    """The findings, and the notes that go with them."""
    pair = pairs[0]
    if is_agreement(gate):
        from ..tasks.agreement import agreement_findings

        return agreement_findings(gate, task, pair), list(_what_was_compared(pair.overlap, runs=1))
    review = Review(gate, pairs, partial(_findings, gate, task))
    findings = list(task.safeguarded(review.judge(pairs), review))
    notes = list(_what_was_compared(pair.overlap, len(pairs) - len(runs_left_out(findings))))
    if isinstance(gate, ComparisonGate) or not gate.max_drop:
        notes += comparison_notes(findings, len(pairs))
    notes += task.notes(findings, review)
    unseen = list(task.unseen(pair, gate.query if isinstance(gate, Gate) else None))
    first = min([*findings, *unseen], key=lambda one: one.check.verdict == "skipped").statistic
    return [*findings, *unseen, *unseen_slices(gate.slicing, first, pair)], notes


def excused_drop(gate: Gate | ComparisonGate, task: Task, passed: BaselineChecks) -> str:
    """What would have failed under the baseline's own labels, if anything.

    Corrected labels must not force an update, and overwritten ones look just the same. So the
    gate passes, and the reviewer is told.
    """
    relabelled = max((pair.overlap.relabelled for pair in passed.pairs), default=0)
    if not relabelled:
        return ""
    shown = {finding.check.key for finding in passed.findings if finding.check.accepted}
    try:
        findings, _ = judged(gate, task, [pair.under_old_labels() for pair in passed.pairs])
    except InputError:
        fall = "the gate cannot be judged"
    else:
        checks = (finding.check for finding in worst_first(findings))
        worst = next((check for check in checks if check.failed and check.key not in shown), None)
        if worst is None:
            return ""
        fall = f"{worst.title} {number(worst.baseline, 3)} -> {number(worst.value, 3)} would fail"
    return (
        f"{fall} under the baseline's own labels, which changed in {counted(relabelled, 'row')}: "
        "check that they were not overwritten"
    )


def _findings(gate: Gate | ComparisonGate, task: Task, pairs: Sequence[Pair]) -> list[Finding]:
    findings = comparison_findings(gate, [_run(gate, task, pair) for pair in pairs])
    if isinstance(gate, Gate):
        return findings
    # As a lost class does, a slice blocks only if it would against every run.
    scans = (scan_findings(gate, task, pair, findings) for pair in pairs)
    first = next(scans)
    return [*findings, *first] if first and all(scans) else findings


def _run(gate: Gate | ComparisonGate, task: Task, pair: Pair) -> Run:
    if isinstance(gate, ComparisonGate):
        rules = task.rules(pair, gate.metrics and list(map(task.metric, gate.metrics)))
        gate.check_fits(list(dict.fromkeys(rule.statistic.metric for rule in rules)))
        return rules, pair
    new_keys = {finding.statistic.key for finding in task.unseen(pair, gate.query)}
    statistics = [one for one in task.statistics(gate.query, pair.new) if one.key not in new_keys]
    return [task.rule(statistic, pair) for statistic in statistics], pair


def _what_was_compared(overlap: Overlap, runs: int) -> Iterator[str]:
    if overlap.added or overlap.relabelled or overlap.removed:
        # Items have no labels, so those are mentioned only if some have changed.
        labels = ", with today's labels" if overlap.relabelled else ""
        counts = {
            "added since and left out": overlap.added,
            "relabelled": overlap.relabelled,
            "removed": overlap.removed,
        }
        changes = ", ".join(f"{rows:,} {how}" for how, rows in counts.items() if rows)
        yield f"compared on the baseline's {counted(overlap.shared, 'row')}{labels}: {changes}"
    if runs > 1:
        yield f"the baseline is the mean of {runs} runs; rows are shown against the first"
