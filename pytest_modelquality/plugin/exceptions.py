"""The library's exceptions: how they are shown, and those that another thread lost."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from ..base.errors import GateFailed, InputError
from ..base.recording import Recording, current

_HOME = str(Path(__file__).parent.parent) + os.sep
_THREAD_RUNNERS = ("threading", "concurrent", "multiprocessing", "asyncio")
_REMEDY = "This was raised in another thread and lost there. Call result() on its future."


def trim_traceback(item: pytest.Item, excinfo: pytest.ExceptionInfo[Any]) -> None:
    """Our frames would bury the message, and pytest would print rows among their arguments."""
    is_own = [str(entry.path).startswith(_HOME) for entry in excinfo.traceback]
    if not any(is_own):
        return
    error, kept = excinfo.value, is_own.index(True)
    if running := current():
        running.last_error = error
    is_keyword_mistake = isinstance(error, TypeError) and "keyword" in str(error)
    is_plain = isinstance(error, GateFailed | InputError) or is_keyword_mistake
    if is_plain and not item.config.getoption("fulltrace", False):
        last = excinfo.tb
        for _ in range(kept - 1):
            last = last.tb_next or last
        last.tb_next, excinfo.traceback = None, excinfo.traceback[:kept]


def lead_with_the_message(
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


def raise_lost_error(running: Recording) -> None:
    errors, running.errors_in_threads = running.errors_in_threads, []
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
