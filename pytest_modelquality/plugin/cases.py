"""Cases as tests, where they run: a function's markers, and the rows that its cases record.

All that the gates need travels on the cases' reports, since under xdist no worker sees every case.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pytest

from ..base.errors import InputError
from ..base.files import located, path_name
from ..base.recording import CASE_ATTRIBUTE
from ..core.metric import REGISTRY, Metric
from ..evaluation.baselines import refuse_missing
from ..evaluation.reading import options_of
from ..gate_files.document import Node, node_of
from ..gate_files.parsing import FileGate, GateFile, gate_file_of
from ..gates.gate import Gate, is_agreement
from ..table.naming import canonical
from ..tasks import find_task
from .collecting import name_of

_NO_BASELINE = "a baseline of its gates is missing"
SET_ASIDE = "was skipped before it began"


class Suite(NamedTuple):
    """A test function. Its cases are judged together."""

    test: str
    path: str
    line: int
    markers: str
    """As a gate file would hold them, in JSON."""
    cases: int
    selected: int = 0
    has_own_metrics: bool = False

    def gate_file(self) -> GateFile:
        root = node_of(json.loads(self.markers), path_name(Path(self.path)), self.line)
        return gate_file_of(root, Path(self.path).parent)

    def gates(self, config: pytest.Config) -> dict[str, FileGate]:
        """By test id, without those that are deselected."""
        every = {f"{self.test}::gate-{name_of(gate)}": gate for gate in self.gate_file().gates}
        unwanted = tuple(config.getoption("deselect") or ())
        return {test: gate for test, gate in every.items() if not test.startswith(unwanted)}

    def missing_baseline(self, config: pytest.Config) -> InputError | None:
        """Judging the rows would tell too, but cases cost money."""
        if config.option.modelquality_update or self.selected < self.cases:
            return None
        try:
            for one in self.gates(config).values():
                for run in one.runs:
                    with one.node.blamed():
                        refuse_missing(located(run, Path(self.path).parent))
        except InputError as error:
            return error
        return None


class Case(NamedTuple):
    suite: Suite
    position: int
    test: str
    id: str
    rows: list[str]
    """Each in JSON."""
    fault: str = ""
    """Why its rows are missing."""


_CASE = pytest.StashKey[Case]()
_MARKS = pytest.StashKey[list[pytest.Mark]]()
_HAS_WRONG_MARKER = pytest.StashKey[bool]()


def enrol(items: Sequence[pytest.Function], report: pytest.CollectReport) -> None:
    """The cases in one module or class. A wrong marker fails its collection."""
    config, functions = items[0].config, defaultdict(list)
    if not config.pluginmanager.has_plugin(__name__):  # Other suites do not pay for these hooks.
        config.pluginmanager.register(sys.modules[__name__])
    for item in items:
        functions[item.originalname].append(item)
    try:
        for cases in functions.values():
            suite = _suite_of(cases)
            for position, item in enumerate(cases):
                item.stash[_CASE] = Case(suite, position, item.nodeid, _id_of(item), [])
                item.stash[_MARKS] = _marks_of(item)
    except InputError as error:
        report.outcome, report.longrepr, report.result = "failed", str(error), []
        config.stash[_HAS_WRONG_MARKER] = True


def pytest_collection_finish(session: pytest.Session) -> None:
    selected = defaultdict(list)
    for item in session.items:
        if case := item.stash.get(_CASE, None):
            selected[case.suite].append(item)
    homes = (one.compute.__module__ for each in REGISTRY.values() for one in each)
    has_own = not all(home.startswith("pytest_modelquality.") for home in homes)
    for enrolled, items in selected.items():
        positions = {item.stash[_CASE].position for item in items}
        suite = enrolled._replace(selected=len(positions), has_own_metrics=has_own)
        lacks_baseline = suite.missing_baseline(session.config)
        for item in items:
            item.stash[_CASE] = item.stash[_CASE]._replace(suite=suite)
            if _HAS_WRONG_MARKER in session.config.stash:  # xdist goes on after such an error.
                item.add_marker(pytest.mark.skip("another test's markers are wrong"))
            elif lacks_baseline and not item.get_closest_marker("skip"):
                item.add_marker(pytest.mark.skip(_NO_BASELINE))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    """A case is announced after its setup, since its worker may die, and is told at its end."""
    report = yield
    if case := item.stash.get(_CASE, None):
        # xdist sends only plain lists and tuples.
        who = tuple(case.suite), case.position, case.test, case.id
        if not (case.fault or report.passed):
            case = item.stash[_CASE] = case._replace(fault=_fault_of(report))
        if report.when == "setup":
            setattr(report, CASE_ATTRIBUTE, [*who, [], "did not finish"])
        elif report.when == "teardown":
            fault = case.fault or ("" if case.rows else "recorded nothing")
            setattr(report, CASE_ATTRIBUTE, [*who, case.rows, fault])
            item.stash[_CASE] = case._replace(rows=[], fault="")
    return report


def _fault_of(report: pytest.TestReport) -> str:
    if not report.skipped:
        return "failed" if report.when == "call" else f"failed in {report.when}"
    if hasattr(report, "wasxfail"):
        return "xfailed"
    if "got empty parameter set" in report.longreprtext:  # As when a pattern matches no file.
        return "stands for an empty list of cases"
    if _NO_BASELINE in report.longreprtext:
        return f"did not run, as {_NO_BASELINE}"
    return SET_ASIDE if report.when == "setup" else "was skipped"


def record(item: pytest.Item, /, **columns: Any) -> None:
    if _marks_of(item) != item.stash.get(_MARKS, None):
        _markers_of(item)  # A wrong marker, or none at all, has a plainer cause.
        raise InputError(
            "This test's markers were added after it was collected, so no gate would heed them. "
            "Put them on the function, its class or its module."
        )
    if not columns:
        raise InputError("record_prediction needs columns, such as label= and pred=.")
    item.stash[_CASE].rows.append(_to_json(columns, "record_prediction"))


def _id_of(item: pytest.Function) -> str:
    """In brackets if a table would take it for a blank or for another, as it would "a " for "a"."""
    name = item.callspec.id if hasattr(item, "callspec") else item.name
    return name if name and name == canonical(name) else f"[{name}]"


def _suite_of(items: Sequence[pytest.Function]) -> Suite:
    first = items[0]
    line = (first.location[1] or 0) + 1
    with Node(path_name(first.path), line).blamed():
        if "record_prediction" not in first.fixturenames:
            raise InputError(
                f"{first.originalname} has a gate marker and records nothing. Give it the "
                "record_prediction fixture, and call that in every case."
            )
        markers, marks = _markers_of(first), _marks_of(first)
        if any(_marks_of(item) != marks and _markers_of(item) != markers for item in items):
            raise InputError(
                "a gate judges all of a function's cases, so its markers go on the function. "
                "For some of the cases, record a column and give the gate where=."
            )
    test = f"{first.nodeid.removesuffix(first.name)}{first.originalname}"
    suite = Suite(test, str(first.path), line, markers, len(items))
    _refuse_misfits(suite.gate_file())
    return suite


def _refuse_misfits(file: GateFile) -> None:
    """What does not suit the task. Reading the rows would tell too, but cases cost money."""
    task = find_task(file.options.get("task"))
    with file.root.blamed():
        options_of(task, task.spelled_out(file.options))
        for gate in (one.gate for one in file.gates if not is_agreement(one.gate)):
            for metric in [gate.query.metric] if isinstance(gate, Gate) else gate.metrics or ():
                task.metric(metric)


def _marks_of(item: pytest.Item) -> list[pytest.Mark]:
    return [mark for mark in item.iter_markers() if mark.name in ("gate", "predictions")]


def _markers_of(item: pytest.Item) -> str:
    # pytest lists the markers from the function outwards, and they are read from the top.
    gates = [_gate_of(mark) for mark in item.iter_markers("gate")][::-1]
    if not gates:
        raise InputError(
            "record_prediction needs a gate to judge the rows. Mark the test function, as "
            '@pytest.mark.gate("accuracy", min=0.9).'
        )
    reading = item.get_closest_marker("predictions")
    if reading and (reading.args or reading.kwargs.keys() & {"path", "source"}):
        raise InputError(
            "the rows come from record_prediction, and the nearest predictions marker names a "
            "file. Give this test a predictions marker with no path."
        )
    options = _given(reading.kwargs) if reading else {}
    return _to_json(_given({"predictions": options or None, "gates": gates}), "a marker")


def _gate_of(mark: pytest.Mark) -> dict[str, Any]:
    if len(mark.args) + ("metric" in mark.kwargs) != 1:
        raise InputError('a gate marker takes one metric, then keywords: gate("recall", min=0.7).')
    return _given({"metric": next(iter(mark.args), None), **mark.kwargs})


def _given(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


def _to_json(values: Mapping[str, Any], taker: str) -> str:
    try:
        return json.dumps(values, default=_plain)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{taker} takes text, numbers, dates, and lists and dicts of them ({error}). "
            "Convert the value, or pass the part of it that matters."
        ) from None


def _plain(value: object) -> object:
    if isinstance(value, Metric):
        return value.name
    if isinstance(value, Enum):
        return value.value
    kind = getattr(getattr(value, "dtype", None), "kind", "")
    if kind == "M":  # tolist() makes a bare number of a date or a duration in nanoseconds.
        return np.asarray(value, "M8[us]").tolist()
    if kind != "m" and hasattr(value, "tolist"):  # Arrays and tensors, and their scalars.
        return value.tolist()
    if not canonical(value):  # pandas' NA and NaT.
        return None
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, date | time | Decimal | PurePath | UUID):
        return str(value)
    raise TypeError(f"not a {type(value).__name__}")
