"""What a failure shows when there is a baseline at hand: first of all, the rows that broke."""

from collections.abc import Sequence
from dataclasses import replace

from ...base.errors import InputError
from ...base.results import Outcome
from ...core.pair import Pair
from ...evidence import old_against_new, within
from ...gates.findings import Finding
from ...tasks.task import Task
from .changes import Changes, PairedRows
from .finds import SCAN


def explained(
    outcome: Outcome,
    task: Task,
    pair: Pair,
    missed_limits: Sequence[Finding],
    compared: Sequence[Finding],
    way_to_look: str,
) -> Outcome:
    """Both kinds of finding come worst first. A missed limit has its evidence already."""
    failed = missed_limits or [finding for finding in compared if finding.check.failed]
    if not failed:
        return outcome
    if not missed_limits:
        outcome = replace(outcome, tables=[old_against_new(outcome.checks)])
        # A slice that a scan found comes with a sentence of its own.
        if drops := [finding for finding in failed if finding.check.metric != SCAN]:
            outcome = task.explain_drop(drops, pair).added_to(outcome)
    if line := _broken_rows(task, pair, failed[0]):
        # A limit's footnotes cite wrong rows, which may have been wrong in the baseline too.
        kept = [] if missed_limits else outcome.footnotes
        footnotes = [*kept, f"to see the rows: {way_to_look}"]
        return replace(outcome, explanation=[line, *outcome.explanation], footnotes=footnotes)
    return outcome


def _broken_rows(task: Task, pair: Pair, failed: Finding) -> str:
    """Of the check's class and slice. Empty if none broke, or if rows cannot be named."""
    paired = PairedRows.of(pair)
    if not paired or not paired.new.origin.unit or failed.statistic.metric.higher_is_better is None:
        return ""
    rows = PairedRows(*within(*paired, failed.part))
    if not rows.new.size or (failed.check.is_in_a_slice and failed.part is None):
        return ""
    try:
        changes = Changes.of(task, rows, failed.statistic)
    except InputError:  # A check of the labels alone needs no answers, so there may be none.
        return ""
    concerned = None if failed.check.metric == SCAN else changes.concerned
    if not (places := changes.cite_broken(concerned)):
        return ""
    subject = failed.check.slice if failed.check.metric == SCAN else failed.check.title
    return f"broken for {subject}: {places}"
