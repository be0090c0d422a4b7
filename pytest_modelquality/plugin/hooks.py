"""The entry point. Every pytest run loads it, so all else is imported only once it is needed."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

import pytest

from ..base import recording
from .session import SETTINGS, Session, has_flags, is_gate_file, requires_gates

if TYPE_CHECKING:
    from ..api.predictions import Predictions


class _PlainImports:
    """Keeps pytest from rewriting this package's modules, which have no assert to explain.

    A rewritten module ignores its compiled bytecode: a third of a second on a fresh CI machine.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        is_ours = name.startswith("pytest_modelquality.")
        return PathFinder.find_spec(name, path) if is_ours else None

    def uninstall(self) -> None:
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]


_MARKERS = (
    "predictions(path, **options): the file behind the `preds` fixture, relative to the test's "
    "file, with the options of read_predictions",
    "gate(metric, **keywords): judge the rows that this function's cases give to "
    "record_prediction, with the keys of a gate file's gate",
    "no_gate: the test checks no gate, so it may be skipped when gates are required",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("modelquality", "model quality gates")
    predictions = "the predictions for the `preds` fixture and for gate files that name none"
    require = "fail the run if no gate was checked, or if a test not marked no_gate was skipped"
    group.addoption("--modelquality-predictions", metavar="PATH", help=predictions)
    group.addoption("--modelquality-require-gates", action="store_true", help=require)
    update = "rewrite the stored baselines that the selected tests name"
    group.addoption("--modelquality-update", action="store_true", help=update)
    base = "report the baselines renewed and the gates loosened since the merge base with REF"
    group.addoption("--modelquality-base", metavar="REF", help=base)
    rows = "save the rows of record_prediction in this folder, a file for each test function"
    group.addoption("--modelquality-rows", metavar="FOLDER", help=rows)
    for kind in ("json", "markdown", "html"):
        group.addoption(f"--modelquality-{kind}", metavar="PATH", help=f"write the {kind} report")
    parser.addini("modelquality_predictions", predictions)
    parser.addini("modelquality_require_gates", require, type="bool", default=False)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """The last moment before any of the user's code runs, and so before it can end the run."""
    imports = _PlainImports()
    sys.meta_path.insert(0, imports)
    early_config.add_cleanup(imports.uninstall)
    if has_flags(options := early_config.known_args_namespace):
        from .usage import claim_reports

        claim_reports(options, early_config.invocation_params.dir)
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    """Only here is the exit status final: plugins change it as late as the session's last hook."""
    if hasattr(config, "workerinput"):  # An xdist worker leaves the last word to its controller.
        return (yield)
    config.pluginmanager.register(session := Session(config), "modelquality-session")
    try:
        status = yield
    except BaseException as error:
        session.conclude(_status_of(error))
        raise
    return session.conclude(status)


def _status_of(error: BaseException) -> int:
    if isinstance(error, pytest.UsageError):
        return pytest.ExitCode.USAGE_ERROR
    is_interrupted = isinstance(error, KeyboardInterrupt)
    return pytest.ExitCode.INTERRUPTED if is_interrupted else pytest.ExitCode.INTERNAL_ERROR


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    option, base, terminal = config.option, None, None
    if option.modelquality_base is not None:
        from .usage import open_base

        base = open_base(config)
    if os.isatty(2):
        terminal = os.dup(2)
        config.add_cleanup(partial(os.close, terminal))
    config.stash[SETTINGS] = recording.Settings(
        update=option.modelquality_update,
        digests=bool(option.modelquality_json or option.modelquality_html),
        figures=bool(option.modelquality_html),
        terminal=terminal,
        base=base,
    )
    recording.starting_folders.append(config.invocation_params.dir)
    config.add_cleanup(recording.starting_folders.pop)  # type: ignore[arg-type]
    # A gate needs all its function's cases, so its test id selects them.
    config.args = [re.sub(r"(\.py(::\w+)+)::gate-.*", r"\1", argument) for argument in config.args]
    if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
        # `testpaths` would silently leave out the file that `modelquality init` writes.
        config.args += _root_gate_files(config)


def _root_gate_files(config: pytest.Config) -> list[str]:
    """Those that no argument covers. Given a file and its folder, pytest 8 runs only the file."""
    given = [os.path.normpath(config.rootpath / argument) for argument in config.args]
    return [
        str(path)
        for path in sorted(config.rootpath.iterdir())
        if is_gate_file(path)
        and not any(map(path.is_relative_to, given))
        and not config.hook.pytest_ignore_collect(collection_path=path, config=config)
    ]


class GateFileCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from .collecting import gates_of  # pytest makes a collector even for a file it leaves out.

        return gates_of(self)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not is_gate_file(file_path):
        return None
    return GateFileCollector.from_parent(parent, path=file_path)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Only here are all of a function's cases seen, whichever of them are selected."""
    report = yield
    # The session lists the selected cases once more, as if they were its own.
    if cases := [node for node in report.result if node.parent is collector and _is_a_case(node)]:
        from .cases import enrol

        enrol(cases, report)
    return report


def _is_a_case(node: object) -> TypeGuard[pytest.Function]:
    """A bare `gate` marker may be a project's own, from before it had this plugin."""
    return isinstance(node, pytest.Function) and (
        "record_prediction" in node.fixturenames
        or any(mark.args or mark.kwargs for mark in node.iter_markers("gate"))
    )


@pytest.fixture
def record_prediction(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Record a row, a keyword for each column. The test's `gate` markers judge all its cases."""
    from .cases import record

    return partial(record, request.node)


@pytest.fixture(scope="session")
def load_predictions() -> Callable[..., Predictions]:
    """`read_predictions` with a cache. Relative paths start at the file that holds the test."""
    from .loading import load_predictions

    return load_predictions


@pytest.fixture
def preds(request: pytest.FixtureRequest) -> Predictions:
    """The predictions of the nearest `predictions` marker, else the flag, else the ini file."""
    from .loading import load_marked

    return load_marked(request.node)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, Any]:
    recording.stack.append(recording.Recording(item.path, item.config.stash[SETTINGS]))
    try:
        return (yield)
    finally:
        recording.stack.pop()


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
    """A fixture that outlives its test is not set up again when the test is rerun."""
    running = recording.current()
    if running is None or fixturedef.scope == "function":
        return (yield)
    outcomes, baselines = len(running.outcomes), set(running.baselines)
    value = yield
    running.lasting[fixturedef] = running.outcomes[outcomes:], running.baselines - baselines
    return value


@pytest.hookimpl(trylast=True)
def pytest_runtest_call() -> None:
    running = recording.current()
    if running and running.errors_in_threads:
        from .reporting import raise_lost_error

        raise_lost_error(running)


pytest_runtest_teardown = pytest_runtest_call


@pytest.hookimpl(specname="pytest_runtest_makereport")
def pytest_trim_traceback(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """After the unittest plugin has put its exception on the call, and before it is formatted."""
    if call.excinfo and _may_gate(item.config):
        from .reporting import trim_traceback

        trim_traceback(item, call.excinfo)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if (running := recording.current()) and _may_gate(item.config):
        from .reporting import complete

        complete(report, item, call.excinfo, running)
    return report


def _may_gate(config: pytest.Config) -> bool:
    """Most suites never load the library, and their tests can have nothing to report."""
    return "pytest_modelquality.base.errors" in sys.modules or requires_gates(config)
