"""What a test's report carries to the session, which under xdist is in another process."""

import os
import re
from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from msgspec.structs import replace

from ..base import recording
from ..base.errors import GateFailed, InputError
from ..base.files import shown
from ..base.results import Entry, Figures, from_json, to_json
from ..base.wording import printable
from ..reports.free_text import without_free_text

_BAD_CALL = re.compile(r"[\w.]+(\(\))? (got|missing|takes) |\w+= belongs ")


def attach(
    report: pytest.TestReport, item: pytest.Item, running: recording.Recording, obstacle: str
) -> None:
    """Move what has been recorded so far onto the report."""
    if report.when == "setup":
        running.begin_attempt()
    # What fixtures checked waits for the test itself, whose outcome it shares.
    if report.passed and (running.is_empty or report.when == "setup"):
        return
    if report.failed:
        running.errors_in_threads.clear()  # The test needs no second failure.
    outcomes, running.outcomes = running.outcomes, []
    figures, running.figures = running.figures, []
    baselines, running.baselines = running.baselines, set()
    running.has_checked |= bool(outcomes)
    running.has_failed_a_gate |= any(outcome.failed for outcome, _ in outcomes)

    file, first_line = report_path(item.path), (item.location[1] or 0) + 1
    told = [outcome for outcome, _ in outcomes]
    told, figures = without_free_text((told, figures), told)
    entries = [
        Entry(item.nodeid, file, line or first_line, outcome)
        for outcome, (_, line) in zip(told, outcomes, strict=True)
    ]
    if obstacle and report.failed:
        entries.append(Entry(item.nodeid, file, first_line, error=obstacle))
    # An expected failure that was not a gate's may have come before one, and is as good as a skip.
    was_checked = _state(report) == "xfailed" and running.has_failed_a_gate and not obstacle
    may_skip = report.skipped and (was_checked or item.get_closest_marker("no_gate") is not None)
    if report.skipped and not running.has_checked and _holds_a_gate(item):
        entries.append(Entry(item.nodeid, file, first_line))
    if entries or figures or baselines or may_skip:
        # The rows travel with the report: a file in the temporary folder would outlive a crash.
        encoded = [(str(path), b64encode(content).decode()) for path, content in baselines]
        setattr(report, recording.ATTRIBUTE, to_json([entries, figures, encoded, may_skip]))


def detach(
    report: pytest.TestReport,
) -> tuple[list[Entry], list[Figures], list[tuple[Path, bytes]], bool]:
    """Take what was attached off the report, so that no other plugin keeps or logs it."""
    if (payload := vars(report).pop(recording.ATTRIBUTE, None)) is None:
        return [], [], [], False
    entries, figures, encoded, may_skip = from_json(payload)
    entries = [replace(one, test_outcome=_state(report), reason=_reason(report)) for one in entries]
    baselines = [(Path(path), b64decode(content)) for path, content in encoded]
    return entries, figures, baselines, may_skip


def report_path(path: Path) -> str:
    """From the working directory; on GitHub from the repository, as an annotation needs it."""
    root: str | Path | None = os.environ.get("GITHUB_WORKSPACE")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        root = next((folder for folder in path.parents if (folder / ".git").exists()), root)
    return path.relative_to(root).as_posix() if root and path.is_relative_to(root) else shown(path)


def refuse_to_xfail(report: pytest.TestReport, item: pytest.Item, obstacle: str) -> None:
    """A gate may be expected to fail, but bad input must not hide behind the mark."""
    if _state(report) == "xfailed" and not item.get_closest_marker("no_gate"):
        report.outcome = "failed"
        del report.wasxfail
        report.sections.append(("xfail does not excuse a gate that was not checked", obstacle))


def obstacle_of(
    call: pytest.CallInfo[None], running: recording.Recording, is_library_error: bool
) -> str:
    """What kept a gate from being checked, if anything did."""
    if call.excinfo is None:
        return ""
    error = call.excinfo.value
    # unittest's expectedFailure, like pytest.xfail() in an `except`, replaces the exception.
    if isinstance(error, pytest.xfail.Exception) and running.last_error:
        error, is_library_error = running.last_error, True
    if isinstance(error, InputError):
        return printable(error.for_reports, 1000)
    if is_library_error and not isinstance(error, GateFailed):
        return f"{type(error).__name__}: {_message(error)}"
    return ""


def _message(error: BaseException) -> str:
    """A complaint about a call, or the system's about a file. Any other may quote rows."""
    is_about_a_call = isinstance(error, TypeError) and _BAD_CALL.match(str(error))
    if is_about_a_call or getattr(error, "errno", None):
        return printable(error, 300)
    return "its message may quote rows, so only pytest's own output has it"


def _holds_a_gate(item: pytest.Item) -> bool:
    """As far as can be told of a test that has not run."""
    marks = {mark.name for mark in item.iter_markers()}
    loads = {"preds", "load_predictions"}.intersection(getattr(item, "fixturenames", ()))
    is_gate = bool(loads) or ("predictions" in marks and not isinstance(item, pytest.Function))
    return is_gate and "no_gate" not in marks


def _reason(report: pytest.TestReport) -> str:
    reason = getattr(report, "wasxfail", "")
    if report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2].removeprefix("Skipped: ")
    return printable(reason.removeprefix("reason: "), 200)


def _state(report: pytest.TestReport) -> str:
    return "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
