"""Annotations for GitHub Actions."""

from ..base.results import Concession, Entry, Run
from .failure import failure_text
from .phrases import finds, gate_names

MAX_SUMMARY_BYTES = 1 << 20
_MAX_ANNOTATIONS = 10
_MAX_CHARACTERS = 4096


def annotations(run: Run) -> list[str]:
    """Warnings of what does not block and must be seen; then an error on each gate that blocks."""
    warnings = [_command("warning", one.text, one.kind, one) for one in run.concessions]
    warnings += [_command("warning", text, "worse", e) for e, text in finds(run) if not e.blocks]
    errors, tests = (
        [_command("error", problem) for problem in run.problems],
        gate_names(run.entries),
    )
    if run.verdict == "incomplete" and run.exit_status:
        errors.insert(0, _command("error", f"incomplete: {run.cause}"))
    for entry in run.blocking:
        message = failure_text(entry.outcome) if entry.outcome else entry.error
        errors.append(_command("error", message, tests[entry.test], entry))
    return [*_fitted(warnings, "warning", "warnings"), *_fitted(errors, "error", "failures")]


def _fitted(lines: list[str], level: str, what: str) -> list[str]:
    """GitHub shows no more than ten of each level."""
    if len(lines) <= _MAX_ANNOTATIONS:
        return lines
    rest = f"{len(lines) - _MAX_ANNOTATIONS + 1:,} more {what} are in the log and the job summary."
    return [*lines[: _MAX_ANNOTATIONS - 1], _command(level, rest)]


def _command(
    level: str, message: str, title: str = "model quality", at: Entry | Concession | None = None
) -> str:
    place = f"file={_property(at.file)},line={at.line}," if at else ""
    line = f"::{level} {place}title={_property(title)}::{_escaped(message)}"
    if len(line) <= _MAX_CHARACTERS:
        return line
    cut = line[: _MAX_CHARACTERS - 6]
    return (cut[: cut.rindex("%")] if "%" in cut[-2:] else cut) + "%0A..."


def _property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
