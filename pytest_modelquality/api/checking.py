"""`check`: a gate file without pytest, for notebooks and training scripts."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..base.files import located
from ..base.results import Check, Outcome
from ..base.wording import counted, printable
from ..gates.gate import ComparisonGate
from ..io.formats.files import reading
from ..io.sources import is_path
from ..reports.failure import verdict_lines
from ..reports.notebook import Digest, checks_table
from .breakage.finds import SCAN
from .cache import load
from .context import Context
from .evaluation import evaluate
from .gate_files.parsing import FileGate, GateFile, read_gate_file
from .predictions import Predictions, task_name
from .result import Result, check_record, frame

if TYPE_CHECKING:
    import pandas as pd

_OPERATORS = {"<=": ".le.", ">=": ".ge.", "<": ".lt.", ">": ".gt."}
_LONGEST_NAME = 200


class Checked(NamedTuple):
    gate: FileGate
    outcome: Outcome

    @property
    def blocks(self) -> bool:
        return self.outcome.failed and self.gate.xfail is None


def check(path: str | os.PathLike[str], preds: Any = None) -> "CheckResult":
    """Run a gate file's gates. It raises InputError as they do, and never GateFailed.

    Args:
        path: The gate file. The paths in it start from its folder.
        preds: In place of the file's own predictions: `Predictions`; or a path or a data frame,
            which is read with the file's options.
    """
    location = located(path, Context.current().folder)
    with reading(str(path)):
        file = read_gate_file(location, task_name(preds))
    if not isinstance(preds, Predictions):
        with file.source.blamed():
            preds = predictions_of(file, location.parent, preds)
    context, checked = Context(location.parent), []
    for gate in file.gates:
        with gate.node.blamed():
            checked.append(Checked(gate, evaluate(gate.gate, gate.view_of(preds), context)))
    return CheckResult(location.name, checked)


class CheckResult(Result):
    """The gates of one file, each with its checks."""

    def __init__(self, name: str, checked: Sequence[Checked]) -> None:
        self._name, self._checked = name, checked

    @property
    def passed(self) -> bool:
        """Whether every gate passed, but for those that are marked `xfail`."""
        return not any(one.blocks for one in self._checked)

    @cached_property
    def checks(self) -> "pd.DataFrame":
        """Each gate's name as `test`, and its checks with the JSON report's columns."""
        return frame(
            {"test": gate.name, **check_record(check)}
            for gate, outcome in self._checked
            for check in outcome.checks
        )

    def metrics(self) -> dict[str, float]:
        """Every value that is defined, under a name that MLflow and DVC accept."""
        values = dict(item for one in self._checked for item in _values(one))
        plain = {name: _plain(name) for name in values}
        uses = Counter(name.casefold() for name in plain.values())
        return {
            plain[name] if uses[plain[name].casefold()] == 1 else _apart(name): value
            for name, value in sorted(values.items())
        }

    def _digest(self) -> Digest:
        failed = sum(one.blocks for one in self._checked)
        gates = counted(len(self._checked), "gate")
        verdict = f"{failed:,} of {gates} failed" if failed else f"passed ({gates})"
        lines = []
        for gate, outcome in self._checked:
            said = verdict_lines(outcome) if outcome.failed else [outcome.excused, *outcome.finds]
            lines += [
                f"{gate.name}{' (xfail)' if gate.xfail else ''}: {line}" for line in said if line
            ]
        every = (check for one in self._checked for check in one.outcome.checks)
        worst_first = sorted(every, key=lambda check: not check.failed)
        return Digest(f"{printable(self._name)}: {verdict}", lines, [checks_table(worst_first)])


def predictions_of(file: GateFile, folder: Path, source: Any) -> Predictions:
    options = dict(file.options)
    if "truth" in options:
        options["truth"] = located(options["truth"], folder)
    if source is not None:
        here = Context.current().folder
        return load(located(source, here) if is_path(source) else source, options)
    if file.path is None:
        raise file.source.error(
            "no predictions are named. Pass them to check(), or add `predictions:`."
        )
    return load(located(file.path, folder), options)


def _values(checked: Checked) -> Iterator[tuple[tuple[str, ...], float]]:
    """Each value, under the parts of its name."""
    # A limit is measured on all of today's rows, so it has the last word over a comparison.
    for check in sorted(checked.outcome.checks, key=lambda check: check.drop is None):
        if check.value is not None and check.metric != SCAN:
            name = (checked.gate.name, *_scope(checked.gate, check))
            yield name, check.value
            if check.drop is not None:
                yield (*name, "drop"), check.drop


def _scope(gate: FileGate, check: Check) -> Iterator[str]:
    """What tells a check from the others of its gate."""
    if isinstance(gate.gate, ComparisonGate):
        yield check.label.partition("[")[0] if check.cls else check.label
    if isinstance(gate.gate, ComparisonGate) or gate.gate.query.is_several:
        yield check.cls or ""
    if check.is_in_a_slice:
        yield from (
            one.value if one.is_band else f"{one.column}={one.value}" for one in check.key.slice
        )


def _plain(name: tuple[str, ...]) -> str:
    """Words between dots. A slash would nest one value inside another in DVC's files."""
    text = re.sub("[<>]=?", lambda operator: _OPERATORS[operator[0]], ".".join(name))
    return ".".join(re.findall(r"[\w-]+", text))[:_LONGEST_NAME] or "gate"


def _apart(name: tuple[str, ...]) -> str:
    """For names that look alike once they are plain. The same name always gets the same end."""
    return f"{_plain(name)}.{zlib.crc32(ascii(name).encode()):08x}"
