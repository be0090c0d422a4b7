"""A gate file as a collector. It is light: pytest makes one even for files it leaves out."""

import sys
from collections.abc import Iterator

import pytest

from ..base.errors import InputError


class GateFileCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from ..gate_files.parsing import read_gate_file
        from .gate_item import GateItem

        try:
            file = read_gate_file(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for gate in file.gates:
            # pytest puts the id in the environment, whose encoding may be ASCII.
            encoding = sys.getfilesystemencoding()
            name = gate.name.encode(encoding, "backslashreplace").decode(encoding)
            # Without an explicit id, --lf cannot find a test whose name has brackets.
            nodeid = f"{self.nodeid}::{name}"
            yield GateItem.from_parent(self, name=name, nodeid=nodeid, file=file, gate=gate)
