"""One gate of a gate file, as a test."""

from pathlib import Path
from typing import Any

import pytest

from ..base.errors import GateFailed
from ..base.wording import printable
from ..evaluation.context import Context, enforce
from ..gate_files.parsing import FileGate, GateFile
from .loading import load_configured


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
        enforce(self._gate.evaluate(preds, Context.current()))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._gate.node.line - 1, self.name
