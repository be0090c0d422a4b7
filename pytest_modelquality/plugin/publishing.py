"""Where a run's verdict goes: the baselines, the report files, the terminal, and GitHub."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import installing, is_same_text, path_name, remove_leftovers, writing
from ..base.results import Run
from ..base.wording import name_list
from ..reports.terminal import Style, closing_lines, summary_lines
from .session import Session
from .verdict import decide, may_update


def summarize(session: Session, terminal: pytest.TerminalReporter, status: int) -> None:
    """`status` is as it stands: a plugin may yet change it."""
    terminal.section("model quality")
    _write_lines(terminal, summary_lines(decide(session, status), terminal.verbosity))


def publish(session: Session, status: int) -> int:
    """Reach the verdict, act on it and tell it. Returns the exit status."""
    config, summary, commit = session.config, os.environ.get("GITHUB_STEP_SUMMARY"), ""
    if session.files or summary:
        from ..io.git import commit_of

        commit = commit_of(config.rootpath)
    run = replace(decide(session, status), commit=commit)
    try:
        changes = {}
        if may_update(session, run):
            changes = _changed_baselines(session)
            run = replace(run, notes=_notes_on_update(session, changes))
        # A report that cannot be written fails the run, and so takes the update back.
        with installing(changes):
            _write_reports(session, run)
    except InputError as error:
        run = replace(decide(session, status, faults=[error.for_reports]), commit=commit)
        with suppress(InputError):
            _write_reports(session, run)
    if summary:
        _append_job_summary(run, config.invocation_params.dir / summary)
    _announce(config, run)
    return run.exit_status or status


def _changed_baselines(session: Session) -> dict[Path, bytes]:
    """The files to write. Raises InputError if any of them must not be."""
    from ..io.baselines import check_target

    changes = {}
    for target, contents in session.baselines.items():
        if len(contents) > 1:
            raise InputError(
                f"{name_list(sorted(contents.values()))} give the baseline {path_name(target)} "
                "different data. Give each its own path."
            )
        (content,) = contents
        with writing(target):
            check_target(target)
            remove_leftovers(target)
            if not target.exists() or not is_same_text(target.read_bytes(), content):
                changes[target] = content
    return changes


def _notes_on_update(session: Session, changes: Mapping[Path, bytes]) -> list[str]:
    notes = [
        f"baseline {path_name(target)}: {'updated' if target in changes else 'unchanged'}"
        for target in session.baselines
    ]
    return notes or ["--modelquality-update: no selected test names a stored baseline"]


def _write_reports(session: Session, run: Run) -> None:
    """Write all that can be written, then raise an InputError for the rest."""
    # All are drawn first, so that a crash in one leaves none that says "passed".
    errors = []
    for file, text in [(file, file.render(run)) for file in session.files]:
        try:
            file.write(text)
        except InputError as error:
            errors.append(error.marked)
    if errors:
        raise InputError(" ".join(errors))


def _append_job_summary(run: Run, path: Path) -> None:
    from ..reports.github import MAX_SUMMARY_BYTES
    from ..reports.markdown import markdown_report

    # The summary is a courtesy: the verdict must not depend on it.
    with suppress(OSError), path.open("ab") as stream:
        room = MAX_SUMMARY_BYTES - stream.tell() - 1
        stream.write(f"\n{markdown_report(run, room)}".encode(errors="replace"))


def _announce(config: pytest.Config, run: Run) -> None:
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal is None:
        for problem in run.problems:
            print(f"ERROR: {problem}", file=sys.stderr)
        return
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from ..reports.github import annotations

        _write_lines(terminal, [(line, "") for line in annotations(run)])
    # A problem fails the run, and nothing else would say why.
    if run.problems or not terminal.no_summary:
        _write_lines(terminal, closing_lines(run))


def _write_lines(terminal: pytest.TerminalReporter, lines: Iterable[tuple[str, Style]]) -> None:
    # A line at a time: on a terminal that is not UTF-8, one foreign character garbles a write.
    for line, style in lines:
        markup = {style: True} if style else {}
        terminal.write_line(line, **markup)
