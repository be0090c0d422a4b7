import gc
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from cases import DATA

from pytest_modelquality import read_predictions
from pytest_modelquality.core.metric import REGISTRY, every_metric
from pytest_modelquality.io.formats import bulk, files

# Of the outer run's surroundings, what a user's run would not have.
OUTER = (
    "GITHUB_", "PYTEST_", "CI", "BUILD_NUMBER", "FORCE_COLOR", "PY_COLORS",
    "PYTHONDONTWRITEBYTECODE",
)  # fmt: skip
SURROUNDINGS = {
    "COLUMNS": "100",
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONUTF8": "1",
    # Starting is most of what a run costs, so it starts nothing that no test needs.
    "OPENBLAS_NUM_THREADS": "1",
    "PYTEST_ADDOPTS": "-p no:hypothesispytest -p no:pytest_cov -p no:unraisableexception",
}


def pytest_collection_finish():
    """Thousands of tests, and all that they import, need not be searched for garbage again."""
    gc.freeze()


class Project:
    """A user's folder, with the document classifier's old.csv and new.csv in it."""

    def __init__(self, root):
        self.root = root
        for name in ("old", "new"):
            shutil.copyfile(DATA / f"documents_{name}.csv", root / f"{name}.csv")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def run(self, *command, cwd=".", **env):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(OUTER)
        }
        return subprocess.run(
            command,
            cwd=self.root / cwd,
            env=inherited | SURROUNDINGS | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )

    def pytest(self, *arguments, **how):
        return self.run(sys.executable, "-m", "pytest", *arguments, **how)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def worked():
    """Read one of the synthetic files in tests/data."""
    return lambda name, **options: read_predictions(DATA / f"{name}.csv", **options)


@pytest.fixture(params=["small", "large", "in-pieces"])
def csv_reader(request, monkeypatch):
    """Small files are held whole, and large ones parsed by Arrow in pieces. Test each way."""
    if request.param != "small":
        monkeypatch.setattr(files, "SMALL_FILE", 0)
    if request.param == "in-pieces":
        monkeypatch.setattr(files, "PIECE", 20)
        monkeypatch.setattr(bulk, "repeats", lambda sample: True)


@pytest.fixture
def read_text(tmp_path, monkeypatch, csv_reader):
    """Save some text as a file in the working directory, and read it."""
    monkeypatch.chdir(tmp_path)

    def read(text, name="p.csv", **options):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_predictions(name, **options)

    return read


@pytest.fixture
def own_metrics():
    """Forget the metrics that a test defines."""
    before = dict(every_metric())
    yield
    REGISTRY.clear()
    REGISTRY.update(before)
