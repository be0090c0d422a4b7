"""`modelquality renew`: new runs in place of all the runs of a baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from ..base.errors import InputError
from ..base.files import installing, located, path_name
from ..base.results import Check, CheckKey
from ..base.wording import counted, number, printable
from ..evaluation.against_baseline import Judge, pair_of
from ..evaluation.baselines import load_baseline, refuse_repeated_runs, stored_runs
from ..gate_files.parsing import FileGate, read_gate_file
from ..tasks.subject import Subject


def renew(path: Path, files: Sequence[str]) -> None:
    file = read_gate_file(path)
    if not (gates := [gate for gate in file.gates if paths_of_runs(gate, path.parent)]):
        raise InputError(
            f"No gate of {path_name(path)} has a list of runs as its baseline. "
            "`pytest --modelquality-update` renews a single one."
        )
    runs = [file.predictions(name) for name in files]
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
    return [located(run, folder) for run in gate.runs] if len(gate.runs) > 1 else []


def refuse_unlike_runs(runs: Sequence[Subject]) -> None:
    """They must be different runs on one test set, in whatever order their rows come."""
    pairs = [pair_of(run, runs[0]) for run in runs]
    for run, pair in zip(runs, pairs, strict=True):
        if pair.overlap.changes():
            raise InputError(
                f"{run.source.title} and {runs[0].source.title} differ in their rows or labels, "
                "and runs share one test set. If they are parts of one file, name their folder."
            )
    refuse_repeated_runs(runs, [pair.old for pair in pairs])


def _old_against_new(gate: FileGate, runs: Sequence[Subject], folder: Path) -> Iterator[str]:
    """The means of the overall metrics, and of whatever would have failed."""
    by_key: dict[CheckKey, list[Check]] = defaultdict(list)
    try:
        for new in map(gate.view_of, runs):
            judge = Judge(gate.gate, new)
            pairs = [pair_of(load_baseline(old, new), new) for old in paths_of_runs(gate, folder)]
            if objection := next(judge.objections_to_a_renewal(pairs), None):
                raise objection
            for check in (finding.check for finding in judge.judge(pairs).findings):
                if check.baseline is not None and check.value is not None:
                    by_key[check.key].append(check)
    except InputError as error:
        yield f"{gate.name}: the old runs could not be compared: {printable(error, 1000)}"
        return
    if changes := pairs[0].overlap.changes():
        yield f"{gate.name}: {changes}; compared on the shared rows"
    has_overall = any(key.cls is None for key in by_key)
    for key, checks in by_key.items():
        failures = sum(check.failed for check in checks)
        if failures or not (key.slice or (key.cls and has_overall)):
            was, now = checks[0].baseline, fmean(check.value or 0 for check in checks)
            drop = f" ({counted(failures, 'run')} would have failed)" if failures else ""
            yield f"{gate.name}: {checks[0].title} {number(was)} -> {number(now)}{drop}"
