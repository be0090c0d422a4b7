"""Where a run's verdict goes: the report files, the terminal, and GitHub."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import pytest

from ..base.errors import InputError
from ..base.files import located
from ..base.results import Run
from ..reports import github
from ..reports.files import KINDS, ReportFile
from ..reports.markdown import markdown_report
from ..reports.terminal import Style, closing_lines


def claim_reports(options: Namespace, folder: Path) -> list[ReportFile]:
    """One that is refused keeps no other from losing its earlier verdict."""
    if options.help or options.version:
        return []
    files, refusals = [], []
    for kind in KINDS:
        if path := getattr(options, f"modelquality_{kind}"):
            try:
                files.append(ReportFile(kind, located(path, folder)))
                files[-1].claim()
            except InputError as error:
                refusals.append(f"--modelquality-{kind}: {error}")
    if refusals:
        raise pytest.UsageError(*refusals)
    return files


def write_reports(files: Sequence[ReportFile], run: Run) -> None:
    """Write all that can be written, then raise an InputError for the rest."""
    # All are drawn first, so that a crash in one leaves none that says "passed".
    texts = [file.render(run) for file in files]
    errors = []
    for file, text in zip(files, texts, strict=True):
        try:
            file.write(text)
        except InputError as error:
            errors.append(error.marked)
    if errors:
        raise InputError(" ".join(errors))


def announce(config: pytest.Config, run: Run) -> None:
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal is None:
        for problem in run.problems:
            print(f"ERROR: {problem}", file=sys.stderr)
        return
    if os.environ.get("GITHUB_ACTIONS") == "true":
        write_lines(terminal, [(line, "") for line in github.annotations(run)])
    # A problem fails the run, and nothing else would say why.
    if run.problems or not terminal.no_summary:
        write_lines(terminal, closing_lines(run))


def write_lines(terminal: pytest.TerminalReporter, lines: Iterable[tuple[str, Style]]) -> None:
    # A line at a time: on a terminal that is not UTF-8, one foreign character garbles a write.
    for line, style in lines:
        markup = {style: True} if style else {}
        terminal.write_line(line, **markup)


def append_job_summary(run: Run, folder: Path) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        # The summary is a courtesy: the verdict must not depend on it.
        with suppress(OSError), (folder / summary).open("ab") as stream:
            room = github.MAX_SUMMARY_BYTES - stream.tell() - 1
            stream.write(f"\n{markdown_report(run, room)}".encode(errors="replace"))
