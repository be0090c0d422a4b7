"""A test's report: how it shows our exceptions, and what it carries to the session."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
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

_Staged = set[tuple[Path, bytes]]
_BAD_CALL = re.compile(r"[\w.]+(\(\))? (got|missing|takes) |\w+= belongs ")
_HOME = str(Path(__file__).parent.parent) + os.sep
_HOOKS = Path(__file__).with_name("hooks.py")  # Any fixture's error passes through it.
_THREAD_RUNNERS = ("threading", "concurrent", "multiprocessing", "asyncio")
_REMEDY = "This was raised in another thread and lost there. Call result() on its future."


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
        _lead_with_the_message(report, item, excinfo)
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
        staged = [(bytes(path), content) for path, content in baselines]
        setattr(report, recording.ATTRIBUTE, [to_json([entries, figures]), staged, may_skip])


def detach(report: pytest.TestReport) -> tuple[list[Entry], list[Figures], _Staged, bool]:
    """Take what was attached off the report, so that no other plugin keeps or logs it."""
    text, staged, may_skip = vars(report).pop(recording.ATTRIBUTE)
    entries, figures = from_json(text)
    entries = [replace(one, test_outcome=_state(report), reason=_reason(report)) for one in entries]
    return entries, figures, {(Path(os.fsdecode(at)), rows) for at, rows in staged}, may_skip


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
    if isinstance(error, BaseExceptionGroup):  # As from a TaskGroup, or from several teardowns.
        return next(filter(None, (_obstacle(one, last_of_ours) for one in error.exceptions)), "")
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


def trim_traceback(item: pytest.Item, excinfo: pytest.ExceptionInfo[Any]) -> None:
    """Our frames would bury the message, and pytest would print rows among their arguments."""
    is_own = [str(one.path).startswith(_HOME) and one.path != _HOOKS for one in excinfo.traceback]
    if not any(is_own):
        return
    error, kept = excinfo.value, is_own.index(True)
    if running := recording.current():
        running.last_error = error
    is_keyword_mistake = isinstance(error, TypeError) and "keyword" in str(error)
    is_plain = isinstance(error, GateFailed | InputError) or is_keyword_mistake
    if is_plain and not item.config.getoption("fulltrace", False):
        last = excinfo.tb
        for _ in range(kept - 1):
            last = last.tb_next or last
        last.tb_next, excinfo.traceback = None, excinfo.traceback[:kept]


def _lead_with_the_message(
    report: pytest.TestReport, item: pytest.Item, excinfo: pytest.ExceptionInfo[Any]
) -> None:
    """The one-line summary would start with a module path, and on CI hold the whole message."""
    if not isinstance(excinfo.value, GateFailed | InputError):
        return
    message = str(excinfo.value)
    has_user_code = any(entry.path == item.path for entry in excinfo.traceback)
    # These attributes are not in pytest's documented API. Without them only the looks suffer.
    with suppress(AttributeError):
        longrepr: Any = report.longrepr
        if not has_user_code:
            longrepr = report.longrepr = excinfo.getrepr(style="value", chain=False)
            line = (item.location[1] or 0) + 1
            place = f"{item.location[0]}:{line}"
            lead = "" if isinstance(excinfo.value, InputError) else f"{place}: "
            entry = longrepr.reprtraceback.reprentries[-1]
            entry.lines = f"{lead}{message}".split("\n")
            longrepr.reprcrash.path, longrepr.reprcrash.lineno = str(item.path), line
        longrepr.reprcrash.message = message.partition("\n")[0]


def raise_lost_error(running: recording.Recording) -> None:
    errors, running.errors_in_threads = dict.fromkeys(running.errors_in_threads), []
    # Bad input comes first, so that it cannot hide behind an expected failure.
    if lost := sorted(filter(_is_lost, errors), key=lambda error: isinstance(error, GateFailed)):
        first, *others = lost
        if isinstance(first, InputError):
            first = InputError(f"{first.marked} {_REMEDY}")
        elif isinstance(first, GateFailed):
            first = GateFailed(f"{first}\n{_REMEDY}")
        for other in others:
            first.add_note(str(other))
        raise first


def _is_lost(error: Exception) -> bool:
    """A traceback starts at the frame that caught it last: the user's, or what ran the thread."""
    if error.__traceback__ is None:
        return False
    module = error.__traceback__.tb_frame.f_globals.get("__name__", "")
    return module.partition(".")[0] in _THREAD_RUNNERS
