"""Each gate of a gate file as a test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from ..enforcing import enforce
from ..errors import GateFailed, InputError
from ..gate_files.parsing import FileGate, GateFile, read_gate_file
from ..gates.evaluation import evaluate
from ..wording import printable
from .loading import load_configured


class GateFileCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            file = read_gate_file(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for gate in file.gates:
            # Without an explicit id, --lf cannot find a test whose name has brackets.
            nodeid = f"{self.nodeid}::{gate.name}"
            yield GateItem.from_parent(self, name=gate.name, nodeid=nodeid, file=file, gate=gate)


class GateItem(pytest.Item):
    def __init__(self, *, file: GateFile, gate: FileGate, **node: Any) -> None:
        super().__init__(**node)
        self._file, self._gate = file, gate
        self.add_marker("predictions")
        if gate.xfail is not None:
            # Only the gate may fail: bad input must not hide behind the mark.
            self.add_marker(pytest.mark.xfail(reason=printable(gate.xfail, 200), raises=GateFailed))

    def runtest(self) -> None:
        with self._file.source.blamed():
            preds = load_configured(self.config, self._file.path, self._file.options)
        with self._gate.node.blamed():
            outcome = evaluate(self._gate.gate, self._gate.view_of(preds))
        enforce(outcome)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._gate.node.line - 1, self.name
