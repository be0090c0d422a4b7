"""The one verdict of a run. Every report shows it, and none works out its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest
from msgspec.structs import replace

from ..base.files import located, path_name
from ..base.results import Concession, Run
from ..base.wording import counted, name_list, printable
from .session import SETTINGS, Session, requires_gates

_STATUS_CAUSES: dict[int, str] = {
    pytest.ExitCode.INTERRUPTED: "The run was interrupted",
    pytest.ExitCode.INTERNAL_ERROR: "pytest met an internal error",
    pytest.ExitCode.USAGE_ERROR: "pytest met a usage error",
    pytest.ExitCode.NO_TESTS_COLLECTED: "No test was selected",
}
_HARMLESS = pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED


def decide(session: Session, status: int, faults: Sequence[str] = ()) -> Run:
    """`status` is pytest's own, and `faults` are files that cannot be written."""
    run = _gathered(session)
    gaps = [*session.gaps, *_gaps(session, run, status in _HARMLESS)]
    # A gate that was caught may still be why its test failed, so no plugin may excuse that test.
    is_in_doubt = any(one.was_caught and one.test_outcome == "failed" for one in run.entries)
    is_overruled = status in _HARMLESS and (run.blocking or is_in_doubt or gaps or faults)
    exit_status = pytest.ExitCode.TESTS_FAILED if is_overruled else status
    run = replace(run, problems=[*gaps, *faults], exit_status=exit_status)
    rest = " Not every test ran." if session.is_cut_short else ""
    if run.blocking or gaps:
        run = replace(run, verdict="blocked", cause=f"{_why_blocked(run)}{rest}")
    elif exit_status == pytest.ExitCode.OK and run.outcomes and not session.is_cut_short:
        cause = f"pytest exited 0, with {counted(len(run.outcomes), 'gate')} checked."
        run = replace(run, verdict="passed", cause=cause)
    else:
        cause = _why_incomplete(run, status, session.failed)
        run = replace(run, cause=f"{cause} (exit status {exit_status:d}).{rest}")
    if session.config.option.modelquality_update and not may_update(session, run):
        notes = [f"baseline {path_name(target)}: not updated" for target in session.baselines]
        why = f"it takes a whole run that exits 0, and this one is {run.verdict}"
        notes.append(f"--modelquality-update wrote nothing: {why}")
        return replace(run.with_update_withheld(), notes=notes)
    return run


def may_update(session: Session, run: Run) -> bool:
    is_clean = run.exit_status == pytest.ExitCode.OK and not session.is_cut_short
    return is_clean and bool(session.config.option.modelquality_update)


def _gathered(session: Session) -> Run:
    entries, base = session.entries, session.config.stash[SETTINGS].base
    # These need no merge base: the baseline has its own labels.
    excused = [
        Concession("excused drop", entry.file, entry.line, entry.outcome.excused)
        for entry in entries
        if entry.outcome and entry.outcome.excused
    ]
    return Run(
        [entry for entry in entries if not entry.is_skipped],
        skipped=[entry for entry in entries if entry.is_skipped],
        figures=session.figures,
        started=session.started.isoformat(timespec="seconds"),
        concessions=[*session.concessions, *excused],
        base=base.name if base else "",
    )


def _gaps(session: Session, run: Run, looks_harmless: bool) -> Iterator[str]:
    """The gates that were due and not checked."""
    config = session.config
    if looks_harmless and (flag := config.option.modelquality_predictions) is not None:
        gated = {Path(one.data.source).resolve() for one in run.outcomes if one.data.source}
        if not flag or located(flag, config.invocation_params.dir).resolve() not in gated:
            yield (
                f"no gate checked {printable(flag, 200) or 'the empty path'}, which "
                "--modelquality-predictions names. Pass `preds` to an assertion. A marker, a gate "
                "file's `predictions:` or a `preds` fixture of your own wins over the flag."
            )
    if not requires_gates(config):
        return
    if skipped := sorted(session.skipped):
        yield (
            f"gates are required, and these were skipped: {name_list(skipped)}. Mark a test that "
            "holds no gate with @pytest.mark.no_gate, or leave it out with --deselect or --ignore."
        )
    elif looks_harmless and not run.outcomes:
        yield "gates are required, and no gate was checked. Check the paths, -k and -m."
    elif looks_harmless and session.is_cut_short:
        yield "gates are required, and the run was stopped before its last test."


def _why_blocked(run: Run) -> str:
    failed = sum(entry.outcome is not None for entry in run.blocking)
    counts = {"failed": failed, "could not be checked": len(run.blocking) - failed}
    causes = [f"{counted(count, 'gate')} {how}." for how, count in counts.items() if count]
    return " ".join(causes) or "Something that had to be gated was not."


def _why_incomplete(run: Run, status: int, failed: Sequence[str]) -> str:
    if failed:
        return f"pytest reports a failure in {name_list(list(dict.fromkeys(failed)), 3)}"
    if status != pytest.ExitCode.OK:
        return _STATUS_CAUSES.get(status, "pytest or a plugin failed the run")
    if run.problems:
        return "A file could not be written"
    return "The run was stopped" if run.outcomes else "No gate was checked"
