"""Annotations for GitHub Actions."""

from ..base.results import Run
from .failure import failure_text
from .phrases import finds, gate_names

MAX_SUMMARY_BYTES = 1 << 20
_MAX_ANNOTATIONS = 10
_MAX_CHARACTERS = 4096


def annotations(run: Run) -> list[str]:
    """GitHub shows no more than ten of each level."""
    return [*_warnings(run), *_errors(run)]


def _warnings(run: Run) -> list[str]:
    """What does not block, and must be seen all the same."""
    warnings = [(one.text, one.file, one.line, str(one.kind)) for one in run.concessions]
    warnings += [
        (text, entry.file, entry.line, "worse") for entry, text in finds(run) if not entry.blocks
    ]
    lines = [
        _command("warning", text, file=file, line=str(line), title=title)
        for text, file, line, title in warnings
    ]
    return _fitted(lines, len(lines), "warning", "warnings")


def _errors(run: Run) -> list[str]:
    """One for each gate that blocks, on the gate's line."""
    messages = list(run.problems)
    if run.verdict == "incomplete" and run.exit_status:
        messages.insert(0, f"incomplete: {run.cause}")
    lines = [_command("error", message, title="model quality") for message in messages]
    blocking, tests = run.blocking, gate_names(run.entries)
    for entry in blocking[:_MAX_ANNOTATIONS]:
        message = failure_text(entry.outcome) if entry.outcome else entry.error
        title = tests[entry.test]
        lines.append(_command("error", message, file=entry.file, line=str(entry.line), title=title))
    return _fitted(lines, len(messages) + len(blocking), "error", "failures")


def _fitted(lines: list[str], total: int, level: str, what: str) -> list[str]:
    if total <= _MAX_ANNOTATIONS:
        return lines
    rest = f"{total - _MAX_ANNOTATIONS + 1:,} more {what} are in the log and the job summary."
    return [*lines[: _MAX_ANNOTATIONS - 1], _command(level, rest, title="model quality")]


def _command(level: str, message: str, **properties: str) -> str:
    place = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    line = f"::{level} {place}::{_escaped(message)}"
    if len(line) <= _MAX_CHARACTERS:
        return line
    cut = line[: _MAX_CHARACTERS - 6]
    return (cut[: cut.rindex("%")] if "%" in cut[-2:] else cut) + "%0A..."


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
