"""`compare` and `check`: verdicts as values to look into, for notebooks and training scripts."""

import os
import re
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.files import located, path_name
from ..base.results import Check, Outcome
from ..base.wording import counted, printable
from ..evaluation.baselines import is_missing
from ..evaluation.context import Context
from ..evaluation.outcome import Evaluation
from ..gate_files.parsing import FileGate, GateFile, read_gate_file
from ..gates.gate import ComparisonGate, runs_of
from ..io.formats.files import reading
from ..io.sources import is_path
from ..reports.failure import verdict_lines
from ..reports.json_report import check_fields
from ..reports.notebook import Digest, checks_table
from ..reports.phrases import data_title
from ..search.changes import RowChanges
from ..search.searching import SCAN
from ..search.tables import row_columns, slice_columns
from ..tasks.subject import task_name, unwrap
from .assertions import Baseline, ComparisonKeywords
from .predictions import Predictions

if TYPE_CHECKING:
    import pandas as pd
_ROWS_SHOWN = 5
_OPERATORS = {"<=": ".le.", ">=": ".ge.", "<": ".lt.", ">": ".gt."}
_LONGEST_NAME = 200


class Result(ABC):
    @property
    @abstractmethod
    def passed(self) -> bool: ...

    @abstractmethod
    def _digest(self) -> Digest: ...

    def __bool__(self) -> bool:
        """So that asserting the result itself cannot pass a model that failed."""
        return self.passed

    def __repr__(self) -> str:
        return self._digest().text()

    def _repr_html_(self) -> str:
        return self._digest().html()


def frame(columns_or_records: dict[str, Any] | Iterable[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns_or_records)


def compare(
    preds: Predictions, baseline: Baseline, **keywords: Unpack[ComparisonKeywords]
) -> "Comparison":
    """Compare as `assert_no_regression` does, with its keywords, but raise no GateFailed.

    It adds nothing to a test's reports, and never renews a baseline.
    """
    gate, context = ComparisonGate.of(baseline, **keywords), Context(Context.current().folder)
    return Comparison(Evaluation(gate, unwrap(preds), context))


class Comparison(Result):
    """A candidate against its baseline. Unlike a report, it gives the values of every column."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    @property
    def passed(self) -> bool:
        return not self._evaluation.outcome.failed

    @cached_property
    def checks(self) -> "pd.DataFrame":
        """The checks, worst first, with the JSON report's columns."""
        return frame(map(check_fields, self._evaluation.outcome.checks))

    @cached_property
    def broken(self) -> "pd.DataFrame":
        """The rows that got worse, worst first: id (or row), y_true, old, new, and the others."""
        return self._rows(RowChanges.broken)

    @cached_property
    def fixed(self) -> "pd.DataFrame":
        """The rows that got better, with the columns of `broken`."""
        return self._rows(RowChanges.fixed)

    @cached_property
    def slices(self) -> "pd.DataFrame":
        """The slices that got worse: slice, rows, broken, fixed, drop and z. It may be empty."""
        return frame(slice_columns(self._evaluation.slices))

    def _rows(self, choose: Callable[[RowChanges], Array]) -> "pd.DataFrame":
        changes = self._evaluation.changes()
        return frame(row_columns(self._evaluation.subject, changes, choose(changes)))

    def _digest(self) -> Digest:
        evaluation, outcome = self._evaluation, self._evaluation.outcome
        has_broken = evaluation.has_rows and len(evaluation.changes().broken())
        tables = evaluation.tables(_ROWS_SHOWN if has_broken else 0)
        verdict = "passed" if self.passed else "failed"
        against = f" against {outcome.baseline.name}" if outcome.baseline else ""
        lines = verdict_lines(evaluation.without_slices)
        heading = f"{data_title(outcome.data)}{against}: {verdict}"
        return Digest(heading, lines, [*tables, checks_table(outcome.checks)])


def check(
    path: str | os.PathLike[str], preds: Any = None, *, baseline: Any = None
) -> "CheckResult":
    """Run a gate file's gates. It raises InputError as they do, and never GateFailed.

    Args:
        path: The gate file. The paths in it start from its folder.
        preds: In place of the file's own predictions: `Predictions`; or a path or a data frame,
            which is read with the file's options.
        baseline: Likewise, in place of each of the file's baselines; or a list of three or more
            runs. No baseline is ever written.
    """
    location = located(path, Context.current().folder)
    with reading(str(path)):
        file = read_gate_file(location, task_name(preds))
    if isinstance(preds, Predictions):
        subject = unwrap(preds)
    else:
        with file.source.blamed():
            subject = file.predictions(preds)
    context = Context(location.parent)
    gates = file.gates if baseline is None else _against_champion(file, baseline)
    checked = {gate: gate.evaluate(subject, context) for gate in gates}
    return CheckResult(location.name, checked)


def _against_champion(file: GateFile, champion: Any) -> Iterator[FileGate]:
    if not any(gate.gate.against for gate in file.gates):
        raise file.root.error(
            "no gate has a baseline, so baseline= would be compared with nothing. Add one, as "
            "`- {metric: no_regression, baseline: champion.csv}`; that file need not exist."
        )

    def opened(run: Any) -> Path | Predictions:
        if is_path(run):
            if is_missing(path := located(run, Context.current().folder)):
                raise InputError(f"The baseline {path_name(path)} does not exist. Check the path.")
            return path
        return run if isinstance(run, Predictions) else Predictions._of(file.predictions(run))

    runs = list(map(opened, runs_of(champion)))
    for gate in file.gates:
        # A file is read at the gate's cut-off, and so must the champion be.
        cutoff = gate.views.get("at_threshold") if gate.gate.against else None
        yield gate.against(
            runs=[
                run if cutoff is None or isinstance(run, Path) else run.at_threshold(cutoff)
                for run in runs
            ]
        )


class CheckResult(Result):
    """The gates of one file, each with its checks."""

    def __init__(self, name: str, checked: Mapping[FileGate, Outcome]) -> None:
        self._name, self._checked = name, checked
        self._blocking = sum(one.failed for gate, one in checked.items() if gate.xfail is None)

    @property
    def passed(self) -> bool:
        """Whether every gate passed, but for those that are marked `xfail`."""
        return not self._blocking

    @cached_property
    def checks(self) -> "pd.DataFrame":
        """Each gate's name as `test`, and its checks with the JSON report's columns."""
        return frame(
            {"test": gate.name, **check_fields(check)}
            for gate, outcome in self._checked.items()
            for check in outcome.checks
        )

    def metrics(self) -> dict[str, float]:
        """Every value that is defined, under a name that MLflow and DVC accept."""
        values = dict(item for one in self._checked.items() for item in _values(*one))
        plain = {name: _plain(name) for name in values}
        uses = Counter(name.casefold() for name in plain.values())
        return {
            plain[name] if uses[plain[name].casefold()] == 1 else _apart(name): value
            for name, value in sorted(values.items())
        }

    def _digest(self) -> Digest:
        gates = counted(len(self._checked), "gate")
        verdict = f"passed ({gates})" if self.passed else f"{self._blocking:,} of {gates} failed"
        lines = []
        for gate, outcome in self._checked.items():
            said = verdict_lines(outcome) if outcome.failed else [outcome.excused, *outcome.finds]
            lines += [
                f"{gate.name}{' (xfail)' if gate.xfail else ''}: {line}" for line in said if line
            ]
        every = (check for outcome in self._checked.values() for check in outcome.checks)
        worst_first = sorted(every, key=lambda check: not check.failed)
        return Digest(f"{printable(self._name)}: {verdict}", lines, [checks_table(worst_first)])


def _values(gate: FileGate, outcome: Outcome) -> Iterator[tuple[tuple[str, ...], float]]:
    """Each value, under the parts of its name."""
    # A limit is measured on all of today's rows, so it has the last word over a comparison.
    for check in sorted(outcome.checks, key=lambda check: check.drop is None):
        if check.value is not None and check.metric != SCAN:
            name = (gate.name, *_scope(gate, check))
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
