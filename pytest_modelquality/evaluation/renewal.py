"""A gate against the baseline that it names; and, if that is renewed, against the one replaced."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import is_same_text, located, path_name, shown
from ..base.recording import Before
from ..base.results import Renewal
from ..gates.findings import Finding
from ..gates.gate import is_agreement, not_a_baseline
from ..io.baselines import RENEW_RUNS, is_stored_baseline
from ..io.sources import is_path
from ..tasks.subject import BasePredictions, Subject, unwrap
from .against_baseline import BaselineChecks, Judge, align, pair_of
from .baselines import is_missing, load_baseline, refuse_mixed_runs, stored_runs
from .context import Context


def check_against_baseline(judge: Judge, context: Context) -> BaselineChecks:
    new, running, settings = judge.new, context.running, context.settings
    runs = [_located(run, context.folder) for run in judge.against.runs]
    paths = [run for run in runs if isinstance(run, Path)]
    is_alone = len(paths) == len(runs) == 1
    is_renewed = settings.update and is_alone
    if running and is_renewed and (is_missing(paths[0]) or is_stored_baseline(paths[0])):
        # A `where` view stores all its table's rows, so it can share a baseline with the whole.
        whole = new.viewed(new.data.whole)
        ((path, content),) = stored_runs([whole], paths, judge.against.columns).items()
        updating = _updating(judge, path, content, settings.base)
        running.stage(path, content)  # Last, so that a gate which raised stores nothing.
        return updating
    if len(runs) > 1:
        refuse_mixed_runs(paths)
    today = judge.check([load_baseline(run, new) for run in runs])
    if settings.update and paths:
        why = "not a stored baseline" if is_alone else f"one of several runs. {RENEW_RUNS}"
        today = today.noting(f"{path_name(paths[0])} was not updated: it is {why}")
    # Today's baseline still has to be met, so naming a base never turns a failure into a pass.
    if settings.base and not any(finding.check.failed for finding in today.findings):
        return _since(judge, settings.base, paths, today)
    return today


def _located(run: Any, folder: Path) -> Subject | Path:
    if isinstance(run, BasePredictions):
        return unwrap(run)
    if not is_path(run):
        raise not_a_baseline(run)
    return located(run, folder)


def _updating(judge: Judge, path: Path, content: bytes, base: Before | None) -> BaselineChecks:
    """The file changes only when the run ends, and so still holds the old baseline."""
    if not path.exists():
        return _unopposed(judge)
    if base is None or base.is_new(path):
        return replace(_renewed(judge, {path: path}), renewal=None)
    earlier = base.replaced(path) or path
    renewed = _renewed(judge, {path: earlier}, base)
    is_unchanged = is_same_text(earlier.read_bytes(), content)
    return replace(renewed, renewal=None) if is_unchanged else renewed


def _since(judge: Judge, base: Before, paths: list[Path], today: BaselineChecks) -> BaselineChecks:
    """The comparison that the change would have met, had it left the baseline alone."""
    earlier = {path: base.replaced(path) or path for path in paths if not base.is_new(path)}
    if list(earlier.values()) == list(earlier):
        return today
    renewed = _renewed(judge, earlier, base)
    if renewed.runs and any(one.check.drop for one in today.findings):
        # The new baseline is not the candidate's output. If it is worse, later changes may be too.
        for pair in today.pairs:
            between = [align(judge.new.task, run.data, pair.old) for run in renewed.runs]
            renewed = _with_drops_of_a_file(renewed, judge.judge(between).findings)
    # A run that git did not hold was compared with nothing, and must still be reported.
    unheld = [run for run in today.runs if Path(run.source.path) not in earlier]
    return replace(renewed, runs=[*renewed.runs, *unheld]) if renewed.runs else renewed


def _renewed(judge: Judge, earlier: dict[Path, Path], base: Before | None = None) -> BaselineChecks:
    """Against the earlier content of each path. Nothing fails, and what would have is said."""
    try:
        runs = [load_baseline(copy, judge.new) for copy in earlier.values()]
        pairs = [pair_of(run, judge.new) for run in runs]
        if base:
            runs = [_as_of(base, run, path) for run, path in zip(runs, earlier, strict=True)]
        checks = judge.judge(pairs, runs)
    except InputError as error:
        reason = error.for_reports
        for path, copy in earlier.items():
            reason = reason.replace(path_name(copy), path_name(path))
        checks = _unopposed(judge)
        caveats, rows = [f"the old baseline could not be compared: {reason}"], ""
    else:
        checks = replace(checks, findings=list(_updated(checks.findings)))
        refusals = dict.fromkeys(one.for_reports for one in judge.objections_to_a_renewal(pairs))
        caveats = [f"this would have been refused: {one}" for one in refusals]
        rows = pairs[0].overlap.changes()
    changed = [path for path, copy in earlier.items() if path != copy] or list(earlier)
    if len(changed) < len(earlier):
        caveats.append(f"only {len(changed)} of its {len(earlier)} runs were renewed")
    renewal = Renewal([str(path.resolve()) for path in changed], caveats, rows)
    return replace(checks.noting(*caveats), renewal=renewal)


def _as_of(base: Before, run: Subject, path: Path) -> Subject:
    """Named for the file that it was, and not for its scratch copy."""
    name, place = f"{shown(path)} at {base.name}", f"{path}@{base.name}"
    return run.viewed(run.data, name=name, path=place, files=())


def _with_drops_of_a_file(renewed: BaselineChecks, findings: Iterable[Finding]) -> BaselineChecks:
    """Where the new baseline would have failed and the candidate would not, show the former."""
    checks = {finding.check.key: finding for finding in renewed.findings}
    for finding in _updated(findings):
        own = checks.get(finding.check.key)
        if finding.check.accepted and not (own and own.check.accepted):
            note = "this would have failed: it is the new baseline's, and the model is better"
            checks[finding.check.key] = finding.amended(note=note)
    return replace(renewed, findings=list(checks.values()))


def _unopposed(judge: Judge) -> BaselineChecks:
    task, data, _ = judge.new
    findings = judge.judge([align(task, data, data)]).findings
    bare = {"baseline": None, "drop": None, "note": "", "accepted": False}
    if is_agreement(judge.gate):  # It has no value without a baseline.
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
