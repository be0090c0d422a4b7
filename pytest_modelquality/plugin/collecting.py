"""Gates as tests: those of a gate file, and those of a function's cases."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from ..base.errors import GateFailed, InputError
from ..base.wording import printable
from ..evaluation.context import Context, enforce
from ..gate_files.parsing import FileGate, read_gate_file
from ..tasks.subject import Subject
from .loading import configured_path


def gates_of(collector: pytest.File) -> Iterator[pytest.Item]:
    try:
        file = read_gate_file(collector.path)
    except InputError as error:
        raise collector.CollectError(str(error)) from None

    def load() -> list[Subject]:
        with file.source.blamed():
            return [file.predictions(None if file.path else configured_path(collector.config))]

    for gate in file.gates:
        # Without an explicit id, --lf cannot find a test whose name has brackets.
        nodeid = f"{collector.nodeid}::{name_of(gate)}"
        yield GateItem.from_parent(collector, nodeid=nodeid, gate=gate, load=load)


def name_of(gate: FileGate) -> str:
    """pytest puts a test's id in the environment, whose encoding may be ASCII."""
    encoding = sys.getfilesystemencoding()
    return gate.name.encode(encoding, "backslashreplace").decode(encoding)


class GateItem(pytest.Item):
    def __init__(self, *, gate: FileGate, load: Callable[[], list[Subject]], **node: Any) -> None:
        super().__init__(name=node["nodeid"].partition("::")[2], **node)
        self._gate, self._load = gate, load
        self.add_marker("predictions")
        if gate.xfail is not None:
            # Only the gate may fail: bad input must not hide behind the mark.
            self.add_marker(pytest.mark.xfail(reason=printable(gate.xfail, 200), raises=GateFailed))

    def runtest(self) -> None:
        for subject in self._load():
            enforce(self._gate.evaluate(subject, Context.current()))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._gate.node.line - 1, self.name
