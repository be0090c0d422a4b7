"""The text of a failed gate. It travels in the exception, so every log and JUnit file has it."""

import sys
import textwrap

from ..base.results import Check, Outcome
from ..base.wording import revealed
from .grids import matrix_lines, table_lines
from .phrases import abridged, data_title, headline

_IN_FULL = 10
_BY_NAME = 500
_WIDTH = 100


def failure_text(outcome: Outcome) -> str:
    lines, evidence = verdict_lines(outcome, _WIDTH), outcome.reworded(revealed)
    lines.append(f" model quality: {data_title(outcome.data)} ".center(72, "-"))
    if outcome.data.columns:
        lines.append(outcome.data.columns)
    if outcome.baseline:
        lines.append(f"baseline: {data_title(outcome.baseline)}")
    for matrix in evidence.matrices:
        lines += matrix_lines(matrix)
    for table in evidence.tables:
        lines += table_lines(table)
    return "\n".join([*lines, *evidence.footnotes])


def verdict_lines(outcome: Outcome, width: int = sys.maxsize) -> list[str]:
    """What failed, worst first, and why."""
    failed = [check for check in outcome.checks if check.failed]
    lines = [headline(check) for check in failed[:_IN_FULL]]
    if len(failed) > _IN_FULL:
        lines += _further_failures(failed, width)
    lines += filter(None, [outcome.excused])
    lines += [*outcome.finds, *map(revealed, outcome.explanation)]
    if skipped := [check for check in outcome.checks if check.verdict == "skipped"]:
        shown, others = abridged(skipped, 3 * _IN_FULL)
        lines.append(f"skipped: {'; '.join(check.title for check in shown)} {others}".rstrip())
    return [*lines, *outcome.warnings, *outcome.notes]


def _further_failures(failed: list[Check], width: int) -> list[str]:
    further = failed[_IN_FULL:]
    is_one_metric = len({check.label for check in failed}) == 1
    names = [check.slice if is_one_metric else check.title for check in further[:_BY_NAME]]
    if len(further) > _BY_NAME:
        names.append(f"and {len(further) - _BY_NAME:,} that --modelquality-json lists")
    # Lines break between names only.
    unbreakable = "; ".join(name.replace(" ", "\0") for name in names)
    text = f"{len(further):,} more failed: {unbreakable}"
    wrapped = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in wrapped]
