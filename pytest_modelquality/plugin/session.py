"""What a run asks and what is heard of it. Every run has one, so it loads more only as needed."""

from __future__ import annotations

from argparse import Namespace
from collections import defaultdict
from collections.abc import Generator
from datetime import UTC, datetime
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..base import recording

if TYPE_CHECKING:
    from ..base.results import Concession, Entry, Figures
    from ..reports.files import ReportFile
    from .case_gates import Judge

SETTINGS = pytest.StashKey[recording.Settings]()


def requires_gates(config: pytest.Config) -> bool:
    name = "modelquality_require_gates"
    return bool(config.getoption(name) or config.getini(name))


def has_flags(options: Namespace) -> bool:
    given = (value for name, value in vars(options).items() if name.startswith("modelquality_"))
    return any(value not in (None, False) for value in given)


def is_gate_file(path: Path) -> bool:
    return f".{path.name}".lower().endswith((".modelquality.yaml", ".modelquality.yml"))


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.started = config, datetime.now(UTC)
        self.files: list[ReportFile] = []
        self.figures: list[Figures] = []
        self.concessions: list[Concession] = []
        self.gaps: list[str] = []
        self.failed: list[str] = []
        self.skipped: set[str] = set()
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._staged: dict[tuple[Path, bytes], set[str]] = defaultdict(set)
        self._to_rerun: set[str] = set()
        self._judge: Judge | None = None
        self._collected = self._finished = 0
        self._is_used = self._was_stopped = False

    @property
    def entries(self) -> list[Entry]:
        return sorted(chain(*self._entries.values()), key=attrgetter("file", "line", "test"))

    @property
    def baselines(self) -> dict[Path, dict[bytes, str]]:
        """Those to renew: each with its distinct contents, and a test that gave each."""
        wanted: dict[Path, dict[bytes, str]] = defaultdict(dict)
        for (target, content), tests in sorted(self._staged.items()):
            if tests:
                wanted[target][content] = min(tests)
        return wanted

    @property
    def is_cut_short(self) -> bool:
        return self._was_stopped or self._finished < self._collected

    @property
    def needs_a_verdict(self) -> bool:
        """No gate is due in a run that only lists things."""
        listings = "cacheshow", "collectonly", "help", "markers", "setuponly"
        of_fixtures = "showfixtures", "show_fixtures_per_test"
        only_lists = any(self.config.getoption(name, None) for name in (*listings, *of_fixtures))
        return self._is_used and not only_lists

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self) -> None:
        if has_flags(self.config.option) or requires_gates(self.config):
            from .usage import check_usage

            self._is_used = True
            check_usage(self)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.skipped.add(report.nodeid)
        if report.failed:
            self.failed.append(report.nodeid)
        if report.failed and is_gate_file(path := self.config.rootpath / report.fspath):
            from .reporting import broken_gate_file

            self._is_used = True
            self._entries[report.nodeid] = [broken_gate_file(report, path)]

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._tests = session
        result = yield
        if self._judge:
            self._judge.run_gates()
        return result

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """The last attempt's teardown is reported after the news that there will be another."""
        if nodeid in self._to_rerun:
            self._to_rerun.remove(nodeid)
            self._forget(nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test, may_skip = report.nodeid, False
        if hasattr(report, recording.ATTRIBUTE):
            from .reporting import detach

            self._is_used = True
            entries, figures, baselines, may_skip = detach(report)
            self._entries[test] += entries
            self.figures += figures
            for baseline in baselines:
                self._staged[baseline].add(test)
        if hasattr(report, recording.CASE_ATTRIBUTE):
            from .case_gates import Judge

            self._is_used = True  # Even a run that stops before the gates gets a verdict.
            self._judge = self._judge or Judge(self._tests)
            self._judge.add(report)
        if report.failed:
            self.failed.append(test)
        elif report.skipped and not may_skip:
            self.skipped.add(test)
        elif not (report.passed or report.skipped):  # A plugin will run it again.
            self._forget(test)
            self._to_rerun.add(test)

    def _forget(self, test: str) -> None:
        self._entries.pop(test, None)
        for tests in (self.skipped, *self._staged.values()):
            tests.discard(test)

    def pytest_runtest_logfinish(self) -> None:
        self._finished += 1

    def pytest_keyboard_interrupt(self) -> None:
        self._was_stopped = True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Every test has reported, and the merge base is still open."""
        self._collected = session.testscollected
        if self.needs_a_verdict and self.config.option.modelquality_base:
            from .concessions import review

            review(self)

    @pytest.hookimpl(optionalhook=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, exitstatus: int
    ) -> None:
        if self.needs_a_verdict and self.entries and not terminalreporter.no_summary:
            from .publishing import summarize

            summarize(self, terminalreporter, exitstatus)

    def conclude(self, status: int) -> int:
        if not self.needs_a_verdict:
            return status
        from .publishing import publish

        return publish(self, status)
