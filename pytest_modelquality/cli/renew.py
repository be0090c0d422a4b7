"""`modelquality renew`: new runs in place of all the runs of a baseline."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from ..base.errors import InputError
from ..base.files import installing, located, path_name
from ..base.results import Check, CheckKey
from ..base.wording import counted, number, printable
from ..evaluation.against_baseline import pair_of
from ..evaluation.baselines import load_baseline, refuse_repeated_runs, stored_runs
from ..evaluation.context import Context
from ..evaluation.outcome import evaluate
from ..gate_files.parsing import FileGate, predictions_of, read_gate_file
from ..gates.rules import Allowance
from ..tasks.subject import Subject


def renew(path: Path, files: Sequence[str]) -> None:
    file = read_gate_file(path)
    if not (gates := [gate for gate in file.gates if paths_of_runs(gate, path.parent)]):
        raise InputError(
            f"No gate of {path_name(path)} has a list of runs as its baseline. "
            "`pytest --modelquality-update` renews a single one."
        )
    runs = [predictions_of(file, path.parent, name) for name in files]
    refuse_unlike_runs(runs)
    contents: dict[Path, bytes] = {}
    for gate in gates:
        if len(targets := paths_of_runs(gate, path.parent)) != len(runs):
            raise gate.node.error(
                f"this baseline has {len(targets)} runs, which are renewed all at once. Name "
                f"{len(targets)} files and not {len(runs)}, or first edit the list."
            )
        if gate.gate.against and not contents.keys() >= set(targets):
            contents |= stored_runs(runs, targets, gate.gate.against.columns)
    changes = [line for gate in gates for line in _old_against_new(gate, runs, path.parent)]
    with installing(contents):
        names = ", ".join(path_name(target) for target in contents)
        print(*changes, f"Wrote {names}. Commit them all.", sep="\n")


def paths_of_runs(gate: FileGate, folder: Path) -> list[Path]:
    """Empty, unless the gate's baseline has several runs."""
    runs = gate.gate.against.runs if gate.gate.against else ()
    return [located(run, folder) for run in runs] if len(runs) > 1 else []


def refuse_unlike_runs(runs: Sequence[Subject]) -> None:
    """They must be different runs on one test set, in whatever order their rows come."""
    pairs = [pair_of(run, runs[0]) for run in runs]
    for run, pair in zip(runs, pairs, strict=True):
        if pair.overlap.changes():
            raise InputError(
                f"{run.source.title} and {runs[0].source.title} differ in their rows or labels, "
                "and runs share one test set. If they are parts of one file, name their folder."
            )
    refuse_repeated_runs(runs, pairs)


def _old_against_new(gate: FileGate, runs: Sequence[Subject], folder: Path) -> Iterator[str]:
    """The means of the overall metrics, and of whatever would have failed."""
    try:
        old = load_baseline(paths_of_runs(gate, folder)[0], runs[0])
        overlap = pair_of(old, gate.view_of(runs[0])).overlap
        if overlap.changes() and overlap.is_telling:
            yield f"{gate.name}: {overlap.changes()}; compared on the shared rows"
            removed, relabelled = Allowance(overlap.removed), Allowance(overlap.relabelled)
            gate = gate.against(allow_removed=removed, allow_relabelled=relabelled)
        outcomes = [evaluate(gate.gate, gate.view_of(run), Context(folder)) for run in runs]
    except InputError as error:
        yield f"{gate.name}: the old runs could not be compared: {printable(error, 1000)}"
        return
    by_key: dict[CheckKey, list[Check]] = {}
    for outcome in outcomes:
        for check in outcome.checks:
            if check.baseline is not None and check.value is not None:
                by_key.setdefault(check.key, []).append(check)
    has_overall = any(key.cls is None for key in by_key)
    for key, checks in by_key.items():
        failures = sum(check.failed for check in checks)
        if failures or not (key.slice or (key.cls and has_overall)):
            was, now = checks[0].baseline, fmean(check.value or 0 for check in checks)
            drop = f" ({counted(failures, 'run')} would have failed)" if failures else ""
            yield f"{gate.name}: {checks[0].title} {number(was)} -> {number(now)}{drop}"
