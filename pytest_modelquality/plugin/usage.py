"""What the flags ask for, claimed or refused before any test runs."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..base.errors import InputError
from ..base.files import located, writing
from ..io.git import MergeBase
from ..reports.files import KINDS, ReportFile
from .session import Session, requires_gates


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


def open_base(config: pytest.Config) -> MergeBase:
    with _blamed("base"):
        base = MergeBase(config.option.modelquality_base, config.rootpath)
    config.add_cleanup(base.close)
    return base


def check_usage(session: Session) -> None:
    option, folder = session.config.option, session.config.invocation_params.dir
    # Again, since a conftest.py may have loaded the plugin or set its options.
    files = claim_reports(option, folder)
    session.files = [file for file in files if file.kind != "html"]
    if option.modelquality_html:
        from ..reports.html import require_libraries

        with _blamed("html"):
            require_libraries()
        session.files = files
    with _blamed("predictions"):
        located(option.modelquality_predictions or "", folder)
    if option.modelquality_rows:
        with _blamed("rows"), writing(rows := located(option.modelquality_rows, folder)):
            rows.mkdir(parents=True, exist_ok=True)
    if option.modelquality_update and requires_gates(session.config) and os.environ.get("CI"):
        raise pytest.UsageError(
            "--modelquality-update would accept any model, so it is refused on CI when gates "
            "are required. Update on your own machine, and commit the baselines."
        )


@contextmanager
def _blamed(flag: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(f"--modelquality-{flag}: {error}") from None
