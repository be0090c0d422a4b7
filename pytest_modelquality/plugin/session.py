"""A whole run: it gathers what the tests found, and concludes once pytest has."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import installing, located, writing
from ..base.results import Concession, Entry, Figures, Run
from ..base.wording import printable
from ..io.git import commit_of
from ..reports.files import ReportFile
from ..reports.terminal import summary_lines
from . import publishing
from .options import BASE, requires_gates
from .reporting import detach, report_path
from .updating import Updates
from .verdict import Ending, decide, flag_gaps, required_gaps

# With any of these options pytest only lists things, and no gate is due.
_LISTINGS = (
    "cacheshow",
    "collectonly",
    "help",
    "markers",
    "setuponly",
    "show_fixtures_per_test",
    "showfixtures",
)


def _is_clean(run: Run, ending: Ending) -> bool:
    return run.exit_status == pytest.ExitCode.OK and not ending.is_cut_short


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._requires_gates = config, requires_gates(config)
        self._base = config.stash.get(BASE, None)
        self._conceded: list[Concession] = []
        self._base_errors: list[str] = []
        self._folder = config.invocation_params.dir
        self._files: list[ReportFile] = []
        self._predictions: Path | None = None
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._figures: list[Figures] = []
        self._skipped: set[str] = set()
        self._to_rerun: set[str] = set()
        self._updates = Updates()
        self._started = datetime.now(UTC).isoformat(timespec="seconds")

    def check_usage(self) -> None:
        option = self._config.option
        # Again, since a conftest.py may have loaded the plugin or set its options.
        self._files = publishing.claim_reports(option, self._folder)
        if (flag := option.modelquality_predictions) is not None:
            try:
                self._predictions = located(flag, self._folder)
            except InputError as error:
                raise pytest.UsageError(f"--modelquality-predictions: {error}") from None
        if option.modelquality_rows:
            try:
                with writing(folder := located(option.modelquality_rows, self._folder)):
                    folder.mkdir(parents=True, exist_ok=True)
            except InputError as error:
                raise pytest.UsageError(f"--modelquality-rows: {error}") from None
        if option.modelquality_update and self._requires_gates and os.environ.get("CI"):
            raise pytest.UsageError(
                "--modelquality-update would accept any model, so it is refused on CI when gates "
                "are required. Update on your own machine, and commit the baselines."
            )
        if option.modelquality_html:
            from ..reports.html import require_libraries

            try:
                require_libraries()
            except InputError as error:
                self._files = [file for file in self._files if file.kind != "html"]
                raise pytest.UsageError(str(error)) from None

    def add(self, report: pytest.TestReport) -> None:
        test = report.nodeid
        entries, figures, baselines, may_skip = detach(report)
        self._entries[test] += entries
        self._figures += figures
        self._updates.add(test, baselines)
        if report.skipped and not may_skip:
            self.add_skipped(report)
        if report.outcome not in ("passed", "failed", "skipped"):  # A plugin will run it again.
            self._forget(test)
            self._to_rerun.add(test)

    def begin_attempt(self, test: str) -> None:
        """The last attempt's teardown is reported after the news that there will be another."""
        if test in self._to_rerun:
            self._to_rerun.remove(test)
            self._forget(test)

    def add_skipped(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        self._skipped.add(report.nodeid)

    def add_broken_gate_file(self, report: pytest.CollectReport) -> None:
        file = report_path(self._config.rootpath / report.fspath)
        message = printable(report.longreprtext, 1000)
        line = int(found[1]) if (found := re.search(r":(\d+): ", message)) else 1
        self._entries[report.nodeid] = [Entry(report.nodeid, file, line, None, message, "failed")]

    def finish(self) -> None:
        """Every test has reported, and the merge base is still open."""
        if self._base is None or self._only_lists():
            return
        from .concessions import concessions

        entries = self._gathered().entries
        folders = self._config.rootpath.resolve(), self._folder.resolve()
        try:
            self._conceded = concessions(entries, self._base, folders, self._updates.targets)
        except InputError as error:
            self._base_errors = [f"--modelquality-base: {error.for_reports}"]

    def summarize(self, terminal: pytest.TerminalReporter, ending: Ending) -> None:
        """`ending` is as it stands: a plugin may yet change it."""
        run = self._gathered()
        if terminal.no_summary or self._only_lists() or not (run.entries or run.skipped):
            return
        run = decide(run, ending, self._gaps(run, ending), faults=[])
        if not _is_clean(run, ending):
            run = self._without_update(run)
        terminal.section("model quality")
        publishing.write_lines(terminal, summary_lines(run, terminal.verbosity))

    def conclude(self, ending: Ending) -> int:
        """Reach the verdict, act on it and tell it. Returns the exit status."""
        if self._only_lists():
            return ending.status
        gathered = self._gathered()
        if self._files or os.environ.get("GITHUB_STEP_SUMMARY"):
            gathered = replace(gathered, commit=commit_of(self._config.rootpath))
        gaps = self._gaps(gathered, ending)
        run = decide(gathered, ending, gaps, faults=[])
        try:
            run = self._write(run, ending)
        except InputError as error:
            run = decide(gathered, ending, gaps, faults=[error.for_reports])
            run = self._without_update(run)
            with suppress(InputError):
                publishing.write_reports(self._files, run)
        publishing.append_job_summary(run, self._folder)
        publishing.announce(self._config, run)
        return ending.status if run.exit_status is None else run.exit_status

    def _write(self, run: Run, ending: Ending) -> Run:
        changes = {}
        if self._config.option.modelquality_update and _is_clean(run, ending):
            changes = self._updates.changes()
            run = replace(run, notes=self._updates.done(changes))
        else:
            run = self._without_update(run)
        # A report that cannot be written fails the run, and so takes the update back.
        with installing(changes):
            publishing.write_reports(self._files, run)
        return run

    def _without_update(self, run: Run) -> Run:
        if self._config.option.modelquality_update:
            return replace(run.with_update_withheld(), notes=self._updates.withheld(run))
        return run

    def _gathered(self) -> Run:
        entries = [entry for entries in self._entries.values() for entry in entries]
        entries.sort(key=lambda entry: (entry.file, entry.line, entry.test))
        return Run(
            [entry for entry in entries if not entry.is_skipped],
            skipped=[entry for entry in entries if entry.is_skipped],
            figures=self._figures,
            started=self._started,
            concessions=[*self._conceded, *_excused_drops(entries)],
            base=self._base.name if self._base else "",
        )

    def _gaps(self, run: Run, ending: Ending) -> list[str]:
        gaps = list(self._base_errors)
        if self._predictions:
            flag = self._config.option.modelquality_predictions
            gaps += flag_gaps(run, ending, flag, self._predictions)
        if self._requires_gates:
            gaps += required_gaps(run, ending, sorted(self._skipped))
        return gaps

    def _forget(self, test: str) -> None:
        self._entries.pop(test, None)
        self._skipped.discard(test)
        self._updates.forget(test)

    def _only_lists(self) -> bool:
        return any(self._config.getoption(name, None) for name in _LISTINGS)


def _excused_drops(entries: list[Entry]) -> list[Concession]:
    """They need no merge base: the baseline has its own labels."""
    return [
        Concession("excused drop", entry.file, entry.line, entry.outcome.excused)
        for entry in entries
        if entry.outcome and entry.outcome.excused
    ]
