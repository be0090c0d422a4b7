"""What a test's report carries to the session, which under xdist is in another process."""

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from traceback import format_exception
from typing import Any

import pytest
from msgspec.structs import replace

from ..base import recording
from ..base.errors import GateFailed, InputError
from ..base.files import shown
from ..base.results import Entry, Figures, Outcome, from_json, to_json
from ..base.wording import printable
from ..reports.failure import verdict_lines
from ..reports.free_text import without_free_text
from .exceptions import lead_with_the_message

_BAD_CALL = re.compile(r"[\w.]+(\(\))? (got|missing|takes) |\w+= belongs ")


def complete(
    report: pytest.TestReport,
    item: pytest.Item,
    excinfo: pytest.ExceptionInfo[Any] | None,
    running: recording.Recording,
) -> None:
    """Move what has been recorded so far onto the report, and word its failure."""
    obstacle = _obstacle(excinfo.value, running.last_error) if excinfo else ""
    has_no_gate = report.skipped and item.get_closest_marker("no_gate") is not None
    # A gate may be expected to fail, but bad input must not hide behind the mark.
    if obstacle and _state(report) == "xfailed" and not has_no_gate:
        report.outcome = "failed"
        del report.wasxfail
        report.sections.append(("xfail does not excuse a gate that was not checked", obstacle))
    if excinfo and report.failed:
        lead_with_the_message(report, item, excinfo)
    if report.when == "setup":
        running.begin_attempt()
    # What fixtures checked waits for the test itself, whose outcome it shares.
    if report.passed and (running.is_empty or report.when == "setup"):
        return
    outcomes, running.outcomes = running.outcomes, []
    figures, running.figures = running.figures, []
    baselines, running.baselines = running.baselines, set()
    running.has_checked |= bool(outcomes)
    running.has_failed_a_gate |= any(outcome.failed for outcome, _ in outcomes)
    errors = [excinfo.value, *running.errors_in_threads] if excinfo else []
    if report.failed:
        running.errors_in_threads.clear()  # The test needs no second failure.

    file, first_line = report_path(item.path), (item.location[1] or 0) + 1
    whole = [outcome for outcome, _ in outcomes]
    told, figures = without_free_text((whole, figures), whole)
    entries = [
        Entry(item.nodeid, file, line or first_line, one, was_caught=_was_caught(outcome, errors))
        for one, (outcome, line) in zip(told, outcomes, strict=True)
    ]
    if obstacle and report.failed:
        entries.append(Entry(item.nodeid, file, first_line, error=obstacle))
    # An expected failure that was not a gate's may have come before one, and is as good as a skip.
    was_checked = _state(report) == "xfailed" and running.has_failed_a_gate and not obstacle
    may_skip = was_checked or has_no_gate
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
    entries, figures, encoded, may_skip = from_json(vars(report).pop(recording.ATTRIBUTE))
    entries = [replace(one, test_outcome=_state(report), reason=_reason(report)) for one in entries]
    baselines = [(Path(path), b64decode(content)) for path, content in encoded]
    return entries, figures, baselines, may_skip


def broken_gate_file(report: pytest.CollectReport, path: Path) -> Entry:
    message = printable(report.longreprtext, 1000)
    line = int(found[1]) if (found := re.search(r":(\d+): ", message)) else 1
    return Entry(report.nodeid, report_path(path), line, None, message, "failed")


def report_path(path: Path) -> str:
    """From the working directory; on GitHub from the repository, as an annotation needs it."""
    root: str | Path | None = os.environ.get("GITHUB_WORKSPACE")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        root = next((folder for folder in path.parents if (folder / ".git").exists()), root)
    return path.relative_to(root).as_posix() if root and path.is_relative_to(root) else shown(path)


def _was_caught(outcome: Outcome, errors: Sequence[BaseException]) -> bool:
    """Whether a test got past a failed gate, as in `pytest.raises`, and then failed for its own
    reasons. One that gathers its gates' failures, or raises them anew, still quotes them."""
    if not (outcome.failed and errors):
        return False
    return not any(verdict_lines(outcome)[0] in "".join(format_exception(one)) for one in errors)


def _obstacle(error: BaseException, last_of_ours: Exception | None) -> str:
    """What kept a gate from being checked, if anything did."""
    # unittest's expectedFailure, like pytest.xfail() in an `except`, replaces the exception.
    if isinstance(error, pytest.xfail.Exception) and last_of_ours:
        error = last_of_ours
    if isinstance(error, InputError):
        return printable(error.for_reports, 1000)
    if error is not last_of_ours or isinstance(error, GateFailed):
        return ""
    # A complaint about a call quotes no rows, nor does the system's about a file.
    is_about_a_call = isinstance(error, TypeError) and _BAD_CALL.match(str(error))
    if is_about_a_call or getattr(error, "errno", None):
        return f"{type(error).__name__}: {printable(error, 300)}"
    return f"{type(error).__name__}: its message may quote rows, so only pytest's own output has it"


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
