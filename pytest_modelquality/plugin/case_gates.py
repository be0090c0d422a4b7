"""Cases as tests, where their reports meet: each gate is a test that runs after all the others."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest

from ..base.errors import InputError
from ..base.files import install, located
from ..base.wording import counted, printable
from ..core.source import InputFile
from ..evaluation.context import Context, enforce
from ..gate_files.parsing import GateFile
from ..io.formats.files import stamp
from ..io.formats.json_records import RecordTable
from ..table.column import RowLocator
from ..table.naming import header_key
from ..tasks.subject import Subject
from .cases import NO_BASELINE, Case, Suite, case_of
from .collecting import GateItem

_CASES_NAMED = 5
_WAY_TO_SAVE = "pytest --modelquality-rows=rows, then modelquality show"
_SET_ASIDE = "was skipped before it began"


@dataclass
class Attempt:
    """One run of one case."""

    test: str
    id: str
    rows: list[str] = field(default_factory=list)
    fault: str = ""
    is_finished: bool = False

    @property
    def why_missing(self) -> str:
        if self.fault or not self.is_finished:
            return self.fault or "did not finish"
        return "" if self.rows else "recorded nothing"


class CaseLocator(RowLocator):
    """Names a row by its case's test id, so that the case can be run alone."""

    tests: Sequence[str] = ()

    def place(self, number: int) -> str:
        return printable(self.tests[number], 300)

    @property
    def gives_positions(self) -> bool:
        return False

    def cite(self, rows: Sequence[int]) -> str:
        return ", ".join(dict.fromkeys(map(self.at, rows)))


class Results:
    """What the cases of one function have reported."""

    def __init__(self, suite: Suite, config: pytest.Config) -> None:
        self.suite, self._config = suite, config
        # By position. There is one pass over the cases, or with --dist=each one for each worker.
        self._passes: dict[object, dict[int, Attempt]] = defaultdict(dict)

    def add(self, report: pytest.TestReport, case: Case) -> None:
        is_repeated = self._config.getoption("dist", None) == "each"
        attempts = self._passes[getattr(report, "worker_id", None) if is_repeated else None]
        if report.when == "setup" or case.position not in attempts:  # Of reruns, the last counts.
            attempts[case.position] = Attempt(case.test, case.id)
        attempt = attempts[case.position]
        attempt.rows += case.rows
        attempt.fault = attempt.fault or _fault_of(report)
        attempt.is_finished = report.when == "teardown"

    @cached_property
    def file(self) -> GateFile:
        return self.suite.gate_file()

    @property
    def why_skipped(self) -> str:
        suite = self.suite
        if suite.selected < suite.cases:
            return f"only {suite.selected:,} of the {suite.cases:,} cases were selected"
        faults = {one.fault for attempts in self._passes.values() for one in attempts.values()}
        return "every case was skipped" if faults == {_SET_ASIDE} else ""

    @cached_property
    def subjects(self) -> list[Subject]:
        """One for each pass that has other rows."""
        if error := self.suite.missing_baseline(self._config):
            raise error
        tables: dict[str, RecordTable] = {}
        for _, attempts in sorted(self._passes.items()):
            self._refuse_missing(attempts)
            tests, rows = zip(*self._rows(attempts), strict=True)
            lines = "".join(f"{json.dumps(row)}\n" for row in rows)
            tables[lines] = RecordTable(rows, CaseLocator(self.suite.test, "case", tests=tests))
        return [self._read(table, lines, n) for n, (lines, table) in enumerate(tables.items(), 1)]

    def _refuse_missing(self, attempts: Mapping[int, Attempt]) -> None:
        missing = [one for _, one in sorted(attempts.items()) if one.why_missing]
        causes = [f"{printable(one.test, 300)} {one.why_missing}" for one in missing[:_CASES_NAMED]]
        if len(missing) > _CASES_NAMED:
            causes.append(f"{len(missing) - _CASES_NAMED:,} more")
        if unheard := self.suite.cases - len(attempts):
            causes.append(f"{unheard:,} never reported")
        if causes:
            raise InputError(
                f"rows are missing for {len(missing) + unheard:,} of "
                f"{counted(self.suite.cases, 'case')}: {'; '.join(causes)}. Every case must call "
                "record_prediction and pass, so record a wrong answer and do not assert on it."
            )

    def _rows(self, attempts: Mapping[int, Attempt]) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each with its test, and with its case's id unless a column gives one."""
        ids = self.file.options.get("ids", "id")
        ids = ids if isinstance(ids, list) else [ids]
        is_told_apart = len(ids) > 1 or "repeats" in self.file.options
        for _, attempt in sorted(attempts.items()):
            for number, row in enumerate(map(json.loads, attempt.rows), 1):
                if "id" in ids and "id" not in map(header_key, row):
                    suffix = "" if number == 1 or is_told_apart else f"#{number}"
                    row = {"id": f"{attempt.id}{suffix}", **row}
                yield attempt.test, row

    def _read(self, table: RecordTable, lines: str, number: int) -> Subject:
        """The rows are saved first, so that a mistake in reading them does not lose them."""
        about: dict[str, Any] = {"way_to_look": _WAY_TO_SAVE}
        if folder := self._config.option.modelquality_rows:
            stem = quote(self.suite.test.replace(".py::", "::").replace("::", ".")).lstrip("./")
            name = f"{stem}.jsonl" if number == 1 else f"{stem}-{number}.jsonl"
            path = located(folder, self._config.invocation_params.dir) / name.replace("/", ".")
            install(lines.encode(), path)
            about = {"path": str(path), "files": [InputFile(path, stamp(path))]}
        subject = self.file.predictions(table)
        return subject.viewed(subject.data, **about)


def _fault_of(report: pytest.TestReport) -> str:
    if report.passed:
        return ""
    if not report.skipped:
        return "failed" if report.when == "call" else f"failed in {report.when}"
    if hasattr(report, "wasxfail"):
        return "xfailed"
    if "got empty parameter set" in report.longreprtext:  # As when a pattern matches no file.
        return "stands for an empty list of cases"
    if NO_BASELINE in report.longreprtext:
        return f"did not run, as {NO_BASELINE}"
    return _SET_ASIDE if report.when == "setup" else "was skipped"


class CaseGateItem(GateItem):
    def __init__(self, *, results: Results, **node: Any) -> None:
        super().__init__(file=results.file, path=Path(results.suite.path), **node)
        self._results = results
        if reason := results.why_skipped:
            self.add_marker(pytest.mark.skip(reason))
        if self.config.pluginmanager.has_plugin("rerunfailures"):  # The rows would be the same.
            self.add_marker(pytest.mark.flaky(reruns=0))

    def runtest(self) -> None:
        for subject in self._results.subjects:
            enforce(self._gate.evaluate(subject, Context.current()))


class Judge:
    """Hears every case, and then runs the gates."""

    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._results: dict[Suite, Results] = {}

    def add(self, report: pytest.TestReport) -> None:
        case = case_of(report)
        suite = case.suite
        if suite not in self._results:
            self._results[suite] = Results(suite, self._session.config)
            self._session.testscollected += len(json.loads(suite.markers)["gates"])
        self._results[suite].add(report, case)

    def run_gates(self) -> None:
        session, count = self._session, self._session.testscollected
        if not session.items and any(suite.has_own_metrics for suite in self._results):
            # xdist's controller has imported none of the code that defines them.
            with pytest.MonkeyPatch.context() as quietly:
                quietly.setattr(session.config.option, "verbose", -1)
                session.perform_collect()
        items = [gate for suite in sorted(self._results) for gate in self._gates_of(suite)]
        expected = sum(len(json.loads(suite.markers)["gates"]) for suite in self._results)
        session.testscollected = count - expected + len(items)  # Some may be deselected.
        for item, following in zip_longest(items, items[1:]):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)

    def _gates_of(self, suite: Suite) -> Iterator[CaseGateItem]:
        results, session = self._results[suite], self._session
        for test, gate in suite.gates(session.config).items():
            name = test.partition("::")[2]
            yield CaseGateItem.from_parent(
                session, name=name, nodeid=test, gate=gate, results=results
            )
