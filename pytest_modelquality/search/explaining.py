"""What a failure shows when there is a baseline at hand: first of all, the rows that broke."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import shown
from ..base.results import Outcome
from ..base.wording import printable
from ..core.pair import Pair
from ..core.source import Source
from ..evidence import ROWS_CITED, old_against_new, with_exhibits, within
from ..gates.findings import Finding
from ..tasks.task import Task
from .changes import RowChanges, row_pair
from .searching import SCAN

TO_SEE = "to see the rows"
_IN_PYTHON = "compare(preds, baseline)"
_CANDIDATES_OWN = ("task", "sample_weight", "groups")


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
            outcome = with_exhibits(outcome, task.explainer.explain_drop(drops, pair))
    if line := _broken_rows(task, pair, failed[0]):
        # A limit's footnotes cite wrong rows, which may have been wrong in the baseline too.
        kept = [] if missed_limits else outcome.footnotes
        footnotes = [*kept, f"{TO_SEE}: {way_to_look}"]
        return replace(outcome, explanation=[line, *outcome.explanation], footnotes=footnotes)
    return outcome


def _broken_rows(task: Task, pair: Pair, failed: Finding) -> str:
    """Of the check's class and slice. Empty if none broke, or if rows cannot be named."""
    rows, check, statistic = row_pair(pair), failed.check, failed.statistic
    if not rows or not rows.new.origin.unit or statistic.metric.higher_is_better is None:
        return ""
    old, new = within(rows.old, rows.new, failed.part)
    if not new.size or (check.is_in_a_slice and failed.part is None):
        return ""
    try:
        changes = RowChanges.of(task, replace(rows, old=old, new=new), statistic)
    except InputError:  # A check of the labels alone needs no answers, so there may be none.
        return ""
    was, now, is_scan = changes.old.concerned, changes.new.concerned, check.metric == SCAN
    concerned = None if is_scan or was is None or now is None else was | now
    if not len(worst := changes.broken(concerned, most=ROWS_CITED + 1)):
        return ""
    subject, places = check.slice if is_scan else check.title, new.cite(worst[:ROWS_CITED])
    return f"broken for {subject}: {places}{' and others' if len(worst) > ROWS_CITED else ''}"


def way_to_look(new: Source, old: Source) -> str:
    """A command, if one can read the same rows in the same way."""
    if not all(one.files and not one.views for one in (new, old)):
        return new.way_to_look or _IN_PYTHON
    flags = {name: _flag(name, value) for name, value in new.options.items()}
    theirs = {name: _flag(name, value) for name, value in old.options.items()}
    differing = {name for name, _ in flags.items() ^ theirs.items()}.difference(_CANDIDATES_OWN)
    if "" in flags.values() or (differing and not old.is_stored_baseline):
        return _IN_PYTHON
    now, was = (_operand(shown(Path(one.path))) for one in (new, old))
    words = ["modelquality", "show", now, "--baseline", was, "--broken", *flags.values()]
    command = shlex.join(words)
    return command if printable(command, 400) == command else _IN_PYTHON


def _operand(path: str) -> str:
    """So that no file's name is taken for an option."""
    return f"./{path}" if path.startswith("-") else path


def _flag(name: str, value: Any) -> str:
    """Empty if the command line has no way to say it."""
    flag = f"--{name.replace('_', '-')}"
    if value is True:
        return flag
    if isinstance(value, Path):
        return f"{flag}={shown(value)}"
    if isinstance(value, Mapping) and all(isinstance(item, str) for item in value.values()):
        value = [f"{key}={item}" for key, item in value.items()]
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str | int | float) and "," not in str(item) for item in items):
        return ""
    return f"{flag}={'false' if value is False else ','.join(map(str, items))}"
