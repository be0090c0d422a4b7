"""Cases as tests, where their reports meet: each gate is a test that runs after all the others."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple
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


Passes = dict[object, dict[int, Case]]
"""A function's cases by position: in one pass, or with --dist=each in one for each worker."""


class Results(NamedTuple):
    """What the cases of one function have reported."""

    suite: Suite
    passes: Passes
    config: pytest.Config

    def gates(self, session: pytest.Session) -> Iterator[GateItem]:
        path, load = Path(self.suite.path), cache(self._subjects)
        for test, gate in self.suite.gates(self.config).items():
            item = GateItem.from_parent(session, path=path, nodeid=test, gate=gate, load=load)
            if reason := self._why_skipped():
                item.add_marker(pytest.mark.skip(reason))
            if self.config.pluginmanager.has_plugin("rerunfailures"):
                item.add_marker(pytest.mark.flaky(reruns=0))  # The rows would be the same.
            yield item

    def _why_skipped(self) -> str:
        suite = self.suite
        if suite.selected < suite.cases:
            return f"only {suite.selected:,} of the {suite.cases:,} cases were selected"
        faults = {one.fault for cases in self.passes.values() for one in cases.values()}
        return "every case was skipped" if faults == {SET_ASIDE} else ""

    def _subjects(self) -> list[Subject]:
        """One for each pass that has other rows."""
        if error := self.suite.missing_baseline(self.config):
            raise error
        file, tables = self.suite.gate_file(), dict[str, RecordTable]()
        for _, cases in sorted(self.passes.items()):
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
        if not (folder := self.config.option.modelquality_rows):
            return {"way_to_look": "pytest --modelquality-rows=rows, then modelquality show"}
        stem = quote(self.suite.test.replace(".py::", "::").replace("::", ".")).lstrip("./")
        name = f"{stem}.jsonl" if number == 1 else f"{stem}-{number}.jsonl"
        path = located(folder, self.config.invocation_params.dir) / name.replace("/", ".")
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
        self._session, self._tests = session, session.testscollected
        self._is_repeated = session.config.getoption("dist", None) == "each"
        self._heard: dict[Suite, Passes] = {}

    def add(self, report: pytest.TestReport) -> None:
        # Off the report, so that no other plugin keeps or logs the rows.
        fields, *rest = vars(report).pop(CASE_ATTRIBUTE)
        case = Case(suite := Suite(*fields), *rest)
        if suite not in self._heard:
            self._heard[suite] = defaultdict(dict)
            self._session.testscollected += len(json.loads(suite.markers)["gates"])
        worker = getattr(report, "worker_id", None) if self._is_repeated else None
        self._heard[suite][worker][case.position] = case  # Of reruns, the last counts.

    def run_gates(self) -> None:
        session = self._session
        if not session.items and any(suite.has_own_metrics for suite in self._heard):
            # xdist's controller has imported none of the code that defines them.
            with pytest.MonkeyPatch.context() as quietly:
                quietly.setattr(session.config.option, "verbose", -1)
                session.perform_collect()
        results = (Results(*heard, session.config) for heard in sorted(self._heard.items()))
        items = [item for one in results for item in one.gates(session)]
        session.testscollected = self._tests + len(items)  # Some may be deselected.
        for item, following in zip_longest(items, items[1:]):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
