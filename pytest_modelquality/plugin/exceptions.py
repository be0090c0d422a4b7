"""The library's exceptions: how they are shown, and those that another thread lost."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from ..base.errors import GateFailed, InputError
from ..base.recording import Recording

_HOME = str(Path(__file__).parent.parent) + os.sep
_THREAD_RUNNERS = ("threading", "concurrent", "multiprocessing", "asyncio")
_REMEDY = "This was raised in another thread and lost there. Call result() on its future."


def first_own_frame(excinfo: pytest.ExceptionInfo[BaseException]) -> int | None:
    own = (at for at, entry in enumerate(excinfo.traceback) if str(entry.path).startswith(_HOME))
    return next(own, None)


def hide_own_frames(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    """Our frames would bury the message, and pytest would print rows among their arguments."""
    error, kept = excinfo.value, first_own_frame(excinfo)
    is_keyword_mistake = isinstance(error, TypeError) and "keyword" in str(error)
    if kept is not None and (isinstance(error, GateFailed | InputError) or is_keyword_mistake):
        last = excinfo.tb
        for _ in range(kept - 1):
            last = last.tb_next or last
        last.tb_next, excinfo.traceback = None, excinfo.traceback[:kept]


def lead_with_the_message(
    report: pytest.TestReport, item: pytest.Item, excinfo: pytest.ExceptionInfo[BaseException]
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
    lost = [error for error in errors if _is_lost(error)]
    # Bad input comes first, so that it cannot hide behind an expected failure.
    for error in lost:
        if isinstance(error, InputError):
            raise InputError(f"{error.marked} {_REMEDY}")
        if not isinstance(error, GateFailed):
            raise error
    if lost:
        raise GateFailed(f"{lost[0]}\n{_REMEDY}")


def _is_lost(error: Exception) -> bool:
    """A traceback starts at the frame that caught it last: the user's, or what ran the thread."""
    if error.__traceback__ is None:
        return False
    module = error.__traceback__.tb_frame.f_globals.get("__name__", "")
    return module.partition(".")[0] in _THREAD_RUNNERS
