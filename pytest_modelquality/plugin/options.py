"""What a run asks of the plugin: its flags, its ini options and its gate files."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..io.git import MergeBase

BASE: pytest.StashKey[MergeBase] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("modelquality", "model quality gates")
    predictions = "the predictions for the `preds` fixture and for gate files that name none"
    require = "fail the run if no gate was checked, or if a test not marked no_gate was skipped"
    group.addoption("--modelquality-predictions", metavar="PATH", help=predictions)
    group.addoption("--modelquality-require-gates", action="store_true", help=require)
    update = "rewrite the stored baselines that the selected tests name"
    group.addoption("--modelquality-update", action="store_true", help=update)
    base = "report the baselines renewed and the gates loosened since the merge base with REF"
    group.addoption("--modelquality-base", metavar="REF", help=base)
    rows = "save the rows of record_prediction in this folder, a file for each test function"
    group.addoption("--modelquality-rows", metavar="FOLDER", help=rows)
    for kind in ("json", "markdown", "html"):
        group.addoption(f"--modelquality-{kind}", metavar="PATH", help=f"write the {kind} report")
    parser.addini("modelquality_predictions", predictions)
    parser.addini("modelquality_require_gates", require, type="bool", default=False)


def requires_gates(config: pytest.Config) -> bool:
    name = "modelquality_require_gates"
    return bool(config.getoption(name) or config.getini(name))


def has_flags(options: Namespace) -> bool:
    given = (value for name, value in vars(options).items() if name.startswith("modelquality_"))
    return any(value not in (None, False) for value in given)


def only_lists(config: pytest.Config) -> bool:
    """Then no gate is due."""
    listings = "cacheshow", "collectonly", "help", "markers", "setuponly"
    of_fixtures = "showfixtures", "show_fixtures_per_test"
    return any(config.getoption(name, None) for name in (*listings, *of_fixtures))


def is_gate_file(path: Path) -> bool:
    return f".{path.name}".lower().endswith((".modelquality.yaml", ".modelquality.yml"))
