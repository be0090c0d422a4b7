"""The one verdict of a run. Every report shows it, and none works out its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest
from msgspec.structs import replace

from ..base.records import ValueRecord
from ..base.results import Run
from ..base.wording import counted, name_list, printable

_STATUS_CAUSES: dict[int, str] = {
    pytest.ExitCode.INTERRUPTED: "The run was interrupted",
    pytest.ExitCode.INTERNAL_ERROR: "pytest met an internal error",
    pytest.ExitCode.USAGE_ERROR: "pytest met a usage error",
    pytest.ExitCode.NO_TESTS_COLLECTED: "No test was selected",
}


class Ending(ValueRecord):
    """How the run ended in pytest's eyes."""

    status: int
    failed: Sequence[str] = ()
    is_cut_short: bool = False

    @property
    def looks_harmless(self) -> bool:
        return self.status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


def decide(run: Run, ending: Ending, gaps: Sequence[str], faults: Sequence[str]) -> Run:
    """`gaps` are gates that were due and not checked; `faults`, files that cannot be written."""
    status = ending.status
    if ending.looks_harmless and (run.blocking or gaps or faults):
        status = pytest.ExitCode.TESTS_FAILED
    run = replace(run, problems=[*gaps, *faults], exit_status=status)
    if run.blocking or gaps:
        return replace(run, verdict="blocked", cause=_why_blocked(run, ending))
    if status == pytest.ExitCode.OK and run.outcomes and not ending.is_cut_short:
        cause = f"pytest exited 0, with {counted(len(run.outcomes), 'gate')} checked."
        return replace(run, verdict="passed", cause=cause)
    return replace(run, verdict="incomplete", cause=_why_incomplete(run, ending))


def _why_blocked(run: Run, ending: Ending) -> str:
    failed = sum(entry.outcome is not None for entry in run.blocking)
    causes = []
    if failed:
        causes.append(f"{counted(failed, 'gate')} failed.")
    if unchecked := len(run.blocking) - failed:
        causes.append(f"{counted(unchecked, 'gate')} could not be checked.")
    if not causes:
        causes.append("Something that had to be gated was not.")
    if ending.is_cut_short:
        causes.append("Not every test ran.")
    return " ".join(causes)


def _why_incomplete(run: Run, ending: Ending) -> str:
    if ending.failed:
        cause = f"pytest reports a failure in {name_list(list(dict.fromkeys(ending.failed)), 3)}"
    elif ending.status in _STATUS_CAUSES:
        cause = _STATUS_CAUSES[ending.status]
    elif ending.status != pytest.ExitCode.OK:
        cause = "pytest or a plugin failed the run"
    elif run.problems:
        cause = "A file could not be written"
    elif not run.outcomes:
        cause = "No gate was checked"
    else:
        cause = "The run was stopped"
    rest = " Not every test ran." if ending.is_cut_short else ""
    return f"{cause} (exit status {run.exit_status:d}).{rest}"


def required_gaps(run: Run, ending: Ending, skipped: Sequence[str]) -> Iterator[str]:
    if skipped:
        yield (
            f"gates are required, and these were skipped: {name_list(skipped)}. Mark a test that "
            "holds no gate with @pytest.mark.no_gate, or leave it out with --deselect or --ignore."
        )
    elif ending.looks_harmless and not run.outcomes:
        yield "gates are required, and no gate was checked. Check the paths, -k and -m."
    elif ending.looks_harmless and ending.is_cut_short:
        yield "gates are required, and the run was stopped before its last test."


def flag_gaps(run: Run, ending: Ending, flag: str, path: Path) -> Iterator[str]:
    sources = {outcome.data.source for outcome in run.outcomes}
    gated = {Path(source).resolve() for source in sources if source}
    is_gated = bool(flag) and path.resolve() in gated
    if ending.looks_harmless and not is_gated:
        yield (
            f"no gate checked {printable(flag, 200) or 'the empty path'}, which "
            "--modelquality-predictions names. Pass `preds` to an assertion. A marker, a gate "
            "file's `predictions:` or a `preds` fixture of your own wins over the flag."
        )
