"""A gate file's gates as tests. It is light: pytest makes a collector even for files left out."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..base.errors import GateFailed, InputError
from ..base.wording import printable

if TYPE_CHECKING:
    from ..gate_files.parsing import FileGate, GateFile
    from ..tasks.subject import Subject


class GateFileCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from ..gate_files.parsing import read_gate_file

        try:
            file = read_gate_file(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        load = partial(self._subjects, file)
        for gate in file.gates:
            name = name_of(gate)
            # Without an explicit id, --lf cannot find a test whose name has brackets.
            nodeid = f"{self.nodeid}::{name}"
            yield GateItem.from_parent(self, name=name, nodeid=nodeid, gate=gate, subjects=load)

    def _subjects(self, file: GateFile) -> list[Subject]:
        from .loading import configured_path

        with file.source.blamed():
            return [file.predictions(None if file.path else configured_path(self.config))]


def name_of(gate: FileGate) -> str:
    """pytest puts a test's id in the environment, whose encoding may be ASCII."""
    encoding = sys.getfilesystemencoding()
    return gate.name.encode(encoding, "backslashreplace").decode(encoding)


class GateItem(pytest.Item):
    def __init__(
        self, *, gate: FileGate, subjects: Callable[[], list[Subject]], **node: Any
    ) -> None:
        super().__init__(**node)
        self._gate, self._subjects = gate, subjects
        self.add_marker("predictions")
        if gate.xfail is not None:
            # Only the gate may fail: bad input must not hide behind the mark.
            self.add_marker(pytest.mark.xfail(reason=printable(gate.xfail, 200), raises=GateFailed))

    def runtest(self) -> None:
        from ..evaluation.context import Context, enforce

        for subject in self._subjects():
            enforce(self._gate.evaluate(subject, Context.current()))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._gate.node.line - 1, self.name
