"""Cases as tests, where their reports meet: each gate is a test that runs after all the others."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest

from ..base.errors import InputError
from ..base.files import install, located
from ..base.recording import CASE_ATTRIBUTE
from ..base.wording import counted, printable
from ..core.source import InputFile
from ..io.formats.files import stamp
from ..io.formats.json_files import RecordTable
from ..table.column import RowLocator
from ..table.naming import header_key
from ..tasks.subject import Subject
from .cases import SET_ASIDE, Case, Suite
from .collecting import GateItem

_CASES_NAMED = 5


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
        self._passes: dict[object, dict[int, Case]] = defaultdict(dict)

    def add(self, report: pytest.TestReport, case: Case) -> None:
        is_repeated = self._config.getoption("dist", None) == "each"
        worker = getattr(report, "worker_id", None) if is_repeated else None
        self._passes[worker][case.position] = case  # Of reruns, the last counts.

    def items(self, session: pytest.Session) -> Iterator[GateItem]:
        node = {"path": Path(self.suite.path), "subjects": cache(self._subjects)}
        for test, gate in self.suite.gates(self._config).items():
            name = test.partition("::")[2]
            item = GateItem.from_parent(session, name=name, nodeid=test, gate=gate, **node)
            if reason := self._why_skipped():
                item.add_marker(pytest.mark.skip(reason))
            if self._config.pluginmanager.has_plugin(
                "rerunfailures"
            ):  # The rows would be the same.
                item.add_marker(pytest.mark.flaky(reruns=0))
            yield item

    def _why_skipped(self) -> str:
        suite = self.suite
        if suite.selected < suite.cases:
            return f"only {suite.selected:,} of the {suite.cases:,} cases were selected"
        faults = {one.fault for cases in self._passes.values() for one in cases.values()}
        return "every case was skipped" if faults == {SET_ASIDE} else ""

    def _subjects(self) -> list[Subject]:
        """One for each pass that has other rows."""
        if error := self.suite.missing_baseline(self._config):
            raise error
        file, tables = self.suite.gate_file(), dict[str, RecordTable]()
        for _, cases in sorted(self._passes.items()):
            self._refuse_missing(cases)
            tests, rows = zip(*_rows(cases, file.options), strict=True)
            lines = "".join(f"{json.dumps(row)}\n" for row in rows)
            tables[lines] = RecordTable(rows, CaseLocator(self.suite.test, "case", tests=tests))
        subjects = []
        for number, (lines, table) in enumerate(tables.items(), 1):
            about = self._saved(lines, number)  # First, so that a mistake in reading loses no row.
            subject = file.predictions(table)
            subjects.append(subject.viewed(subject.data, **about))
        return subjects

    def _refuse_missing(self, cases: Mapping[int, Case]) -> None:
        missing = [one for _, one in sorted(cases.items()) if one.fault]
        causes = [f"{printable(one.test, 300)} {one.fault}" for one in missing[:_CASES_NAMED]]
        if len(missing) > _CASES_NAMED:
            causes.append(f"{len(missing) - _CASES_NAMED:,} more")
        if unheard := self.suite.cases - len(cases):
            causes.append(f"{unheard:,} never reported")
        if causes:
            raise InputError(
                f"rows are missing for {len(missing) + unheard:,} of "
                f"{counted(self.suite.cases, 'case')}: {'; '.join(causes)}. Every case must call "
                "record_prediction and pass, so record a wrong answer and do not assert on it."
            )

    def _saved(self, lines: str, number: int) -> dict[str, Any]:
        """Where the rows can be seen."""
        if not (folder := self._config.option.modelquality_rows):
            return {"way_to_look": "pytest --modelquality-rows=rows, then modelquality show"}
        stem = quote(self.suite.test.replace(".py::", "::").replace("::", ".")).lstrip("./")
        name = f"{stem}.jsonl" if number == 1 else f"{stem}-{number}.jsonl"
        path = located(folder, self._config.invocation_params.dir) / name.replace("/", ".")
        install(lines.encode(), path)
        return {"path": str(path), "files": [InputFile(path, stamp(path))]}


def _rows(cases: Mapping[int, Case], options: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each with its test, and with its case's id unless a column gives one."""
    ids = options.get("ids", "id")
    ids = ids if isinstance(ids, list) else [ids]
    is_told_apart = len(ids) > 1 or "repeats" in options
    for _, case in sorted(cases.items()):
        for number, row in enumerate(map(json.loads, case.rows), 1):
            if "id" in ids and "id" not in map(header_key, row):
                suffix = "" if number == 1 or is_told_apart else f"#{number}"
                row = {"id": f"{case.id}{suffix}", **row}
            yield case.test, row


class Judge:
    """Hears every case, and then runs the gates."""

    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._results: dict[Suite, Results] = {}

    def add(self, report: pytest.TestReport) -> None:
        # Off the report, so that no other plugin keeps or logs the rows.
        fields, *rest = vars(report).pop(CASE_ATTRIBUTE)
        case = Case(suite := Suite(*fields), *rest)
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
        items = [
            item for suite in sorted(self._results) for item in self._results[suite].items(session)
        ]
        expected = sum(len(json.loads(suite.markers)["gates"]) for suite in self._results)
        session.testscollected = count - expected + len(items)  # Some may be deselected.
        for item, following in zip_longest(items, items[1:]):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
