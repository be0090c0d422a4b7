"""A gate against the baseline that it names; and, if that is renewed, against the one replaced."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import is_same_text, located, path_name, shown
from ..base.recording import Before
from ..base.results import Renewal
from ..gates.findings import Finding
from ..gates.gate import ComparisonGate, Gate, is_agreement, not_a_baseline
from ..io.baselines import RENEW_RUNS, is_stored_baseline
from ..io.sources import is_path
from ..tasks.subject import BasePredictions, Subject, unwrap
from .against_baseline import BaselineChecks, align, check_against_runs, judged, objections, pair_of
from .baselines import is_missing, load_baseline, refuse_mixed_runs, stored_content
from .context import Context


def check_against_baseline(
    gate: Gate | ComparisonGate, new: Subject, context: Context
) -> BaselineChecks:
    assert gate.against
    runs = [_located(run, context.folder) for run in gate.against.runs]
    paths = [run for run in runs if isinstance(run, Path)]
    is_alone = len(paths) == len(runs) == 1
    if context.stage and is_alone and (is_missing(paths[0]) or is_stored_baseline(paths[0])):
        # A `where` view stores all its table's rows, so it can share a baseline with the whole.
        content = stored_content(new.task, new.data.whole, paths[0], gate.against.columns)
        updating = _updating(paths[0], content, gate, new, context.base)
        context.stage(paths[0], content)  # Last, so that a gate which raised stores nothing.
        return updating
    if len(runs) > 1:
        refuse_mixed_runs(paths)
    today = check_against_runs([load_baseline(run, new) for run in runs], gate, new)
    if context.stage and paths:
        why = (
            "it is not a stored baseline"
            if is_alone
            else f"it is one of several runs. {RENEW_RUNS}"
        )
        today = today.noting(f"{path_name(paths[0])} was not updated: {why}")
    # Today's baseline still has to be met, so naming a base never turns a failure into a pass.
    if context.base and paths and not any(finding.check.failed for finding in today.findings):
        return _since(context.base, paths, today, gate, new)
    return today


def _located(run: Any, folder: Path) -> Subject | Path:
    if isinstance(run, BasePredictions):
        return unwrap(run)
    if not is_path(run):
        raise not_a_baseline(run)
    return located(run, folder)


def _updating(
    path: Path,
    content: bytes,
    gate: Gate | ComparisonGate,
    new: Subject,
    base: Before | None,
) -> BaselineChecks:
    """The file changes only when the run ends, and so still holds the old baseline."""
    if not path.exists():
        return _unopposed(gate, new)
    if base is None or base.is_new(path):
        return replace(_renewed({path: path}, gate, new), renewal=None)
    earlier = base.replaced(path) or path
    renewed = _as_of(base, _renewed({path: earlier}, gate, new), [path])
    return (
        replace(renewed, renewal=None) if is_same_text(earlier.read_bytes(), content) else renewed
    )


def _since(
    base: Before,
    paths: Sequence[Path],
    today: BaselineChecks,
    gate: Gate | ComparisonGate,
    new: Subject,
) -> BaselineChecks:
    """The comparison that the change would have met, had it left the baseline alone."""
    earlier = {path: base.replaced(path) or path for path in paths if not base.is_new(path)}
    if list(earlier.values()) == list(earlier):
        return today
    renewed = _as_of(base, _renewed(earlier, gate, new), list(earlier))
    if renewed.runs and any(one.check.drop for one in today.findings):
        # The new baseline is not the candidate's output. If it is worse, later changes may be too.
        for pair in today.pairs:
            between = [align(new.task, run.data, pair.old) for run in renewed.runs]
            renewed = _with_drops_of_a_file(renewed, judged(gate, new.task, between)[0])
    # A run that git did not hold was compared with nothing, and must still be reported.
    unheld = [run for run in today.runs if Path(run.source.path) not in earlier]
    return replace(renewed, runs=[*renewed.runs, *unheld]) if renewed.runs else renewed


def _renewed(
    earlier: Mapping[Path, Path], gate: Gate | ComparisonGate, new: Subject
) -> BaselineChecks:
    """Against the earlier content of each path. Nothing fails, and what would have is said."""
    try:
        runs = [load_baseline(copy, new) for copy in earlier.values()]
        pairs = [pair_of(run, new) for run in runs]
        findings, notes = judged(gate, new.task, pairs)
    except InputError as error:
        reason = error.for_reports
        for path, copy in earlier.items():
            reason = reason.replace(path_name(copy), path_name(path))
        outcome = _unopposed(gate, new)
        caveats, rows = [f"the old baseline could not be compared: {reason}"], ""
    else:
        outcome = BaselineChecks(list(_updated(findings)), notes, runs, pairs)
        untold = [pair for pair in pairs if not pair.overlap.is_telling]
        refusals = dict.fromkeys(one.for_reports for one in objections(untold, gate))
        caveats = [f"this would have been refused: {one}" for one in refusals]
        rows = pairs[0].overlap.changes()
    changed = [path for path, copy in earlier.items() if path != copy] or list(earlier)
    if len(changed) < len(earlier):
        caveats.append(f"only {len(changed)} of its {len(earlier)} runs were renewed")
    renewal = Renewal([str(path.resolve()) for path in changed], caveats, rows)
    return replace(outcome.noting(*caveats), renewal=renewal)


def _as_of(base: Before, renewed: BaselineChecks, paths: Sequence[Path]) -> BaselineChecks:
    """With each run named for the file that it was, and not for its scratch copy."""

    def renamed(run: Subject, path: Path) -> Subject:
        name, place = f"{shown(path)} at {base.name}", f"{path}@{base.name}"
        return run._replace(source=replace(run.source, name=name, path=place, files=()))

    return replace(renewed, runs=list(map(renamed, renewed.runs, paths)))


def _with_drops_of_a_file(renewed: BaselineChecks, findings: Iterable[Finding]) -> BaselineChecks:
    """Where the new baseline would have failed and the candidate would not, show the former."""
    checks = {finding.check.key: finding for finding in renewed.findings}
    for finding in _updated(findings):
        own = checks.get(finding.check.key)
        if finding.check.accepted and not (own and own.check.accepted):
            note = "this would have failed: it is the new baseline's, and the model is better"
            checks[finding.check.key] = finding.amended(note=note)
    return replace(renewed, findings=list(checks.values()))


def _unopposed(gate: Gate | ComparisonGate, new: Subject) -> BaselineChecks:
    findings, _ = judged(gate, new.task, [align(new.task, new.data, new.data)])
    bare = {"baseline": None, "drop": None, "note": "", "accepted": False}
    if is_agreement(gate):  # It has no value without a baseline.
        bare |= {"value": None, "low": None}
    return BaselineChecks([finding.amended(**bare) for finding in _updated(findings)], [])


def _updated(findings: Iterable[Finding]) -> Iterator[Finding]:
    for finding in findings:
        if finding.statistic.metric.is_of_two_models and finding.check.value is not None:
            # The old baseline agreed with itself, so this is how far the new one has moved.
            finding = finding.amended(baseline=1.0, drop=1 - finding.check.value)
        if finding.is_unseen and finding.check.failed:  # It is new, so it has not dropped.
            yield finding.amended(verdict="updated", note="its rows came after the old baseline")
        elif finding.check.verdict != "skipped":
            yield finding.amended(
                verdict="updated",
                accepted=finding.check.failed,
                note="this would have failed" if finding.check.failed else "",
                margin=None,
                tolerance=None,
                high=None,
                confidence=None,
            )
