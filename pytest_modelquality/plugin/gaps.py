"""The ways in which a run can be green, and still not have gated what it was meant to."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.results import Run
from ..base.wording import name_list, printable
from .verdict import Ending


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
