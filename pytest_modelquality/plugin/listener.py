"""What is heard of every run, in case it turns out to hold a gate."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..base import recording
from .options import asks_for_reports, is_gate_file, requires_gates

if TYPE_CHECKING:
    from .case_gates import Judge
    from .session import Session
    from .verdict import Ending


class Listener:
    """Follows the run for the session, which exists only once the run uses the plugin."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._session: Session | None = None
        self._judge: Judge | None = None
        self._failed: list[str] = []
        self._collected = self._finished = 0
        self._was_stopped = False

    def _start(self) -> Session:
        from .session import Session

        if self._session is None:
            self._session = Session(self._config)
        return self._session

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self) -> None:
        option = self._config.option
        named = option.modelquality_predictions, option.modelquality_base, option.modelquality_rows
        has_flag = set(named) != {None} or option.modelquality_update
        if has_flag or asks_for_reports(option) or requires_gates(self._config):
            self._start().check_usage()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._failed.append(report.nodeid)
        if report.failed and is_gate_file(Path(report.fspath)):
            self._start().add_broken_gate_file(report)
        elif report.skipped and self._session:
            self._session.add_skipped(report)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._tests = session
        result = yield
        if self._judge:
            self._judge.run_gates()
        return result

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self._session:
            self._session.begin_attempt(nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._failed.append(report.nodeid)
        if self._session or hasattr(report, recording.ATTRIBUTE):
            self._start().add(report)
        if hasattr(report, recording.CASE_ATTRIBUTE):
            from .case_gates import Judge

            self._start()  # Even a run that stops before the gates gets a verdict.
            self._judge = self._judge or Judge(self._tests)
            self._judge.add(report)

    def pytest_runtest_logfinish(self) -> None:
        self._finished += 1

    def pytest_keyboard_interrupt(self) -> None:
        self._was_stopped = True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._collected = session.testscollected
        if self._session:
            self._session.finish()

    @pytest.hookimpl(optionalhook=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, exitstatus: int
    ) -> None:
        if self._session:
            self._session.summarize(terminalreporter, self._ending(exitstatus))

    def conclude(self, status: int) -> int:
        return self._session.conclude(self._ending(status)) if self._session else status

    def _ending(self, status: int) -> Ending:
        from .verdict import Ending

        is_cut_short = self._was_stopped or self._finished < self._collected
        return Ending(status, self._failed, is_cut_short)


def status_of(error: BaseException) -> int:
    if isinstance(error, pytest.UsageError):
        return pytest.ExitCode.USAGE_ERROR
    if isinstance(error, KeyboardInterrupt):
        return pytest.ExitCode.INTERRUPTED
    return pytest.ExitCode.INTERNAL_ERROR
