"""modelquality renew, and the limits of a baseline of several runs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytest_modelquality import check
from pytest_modelquality.cli.main import main

FILE = Path("modelquality.yaml")
LABEL = np.arange(5000) % 2


def runs(*wrong_rows):
    for wrong in wrong_rows:
        is_wrong = np.random.default_rng(wrong).permutation(len(LABEL)) < wrong
        rows = {"id": range(len(LABEL)), "label": LABEL, "answer": LABEL ^ is_wrong}
        pd.DataFrame(rows).sample(frac=1, random_state=wrong).to_csv(f"{wrong}.csv", index=False)
    return [f"{wrong}.csv" for wrong in wrong_rows]


def stored():
    return [path.read_bytes() for path in sorted(Path("baselines").iterdir())]


@pytest.fixture(autouse=True)
def started(project, monkeypatch):
    monkeypatch.chdir(project.root)
    assert main(["init", *runs(450, 500, 550), "--y-pred", "answer"]) == 0


def test_better_runs_become_the_baseline_and_the_limits_follow_the_worst(capsys):
    assert "modelquality renew" in " ".join(FILE.read_text().replace("#", "").split())
    assert main(["renew", *runs(50, 100, 150)]) == 0
    assert "accuracy 0.900 -> 0.980\n" in capsys.readouterr().out
    assert [check(FILE, run).passed for run in runs(120, 500)] == [True, False]
    assert main(["tighten", "--predictions", "50.csv"]) == 0
    assert "{metric: accuracy, min: 0.950}" in FILE.read_text()


def test_what_init_wrote_is_already_tight():
    written = FILE.read_bytes()
    assert (main(["tighten"]), FILE.read_bytes()) == (0, written)


def test_worse_runs_are_stored_and_said_to_be_worse(capsys):
    before = stored()
    assert main(["renew", *runs(1450, 1500, 1550)]) == 0
    assert "accuracy 0.900 -> 0.700 (3 runs would have failed)" in capsys.readouterr().out
    assert not set(stored()) & set(before)


def test_a_lost_run_is_no_obstacle(capsys):
    Path("baselines/model-2.csv").unlink()
    assert main(["renew", *runs(450, 500, 550)]) == 0
    assert "could not be compared" in capsys.readouterr().out
    assert check(FILE).passed


@pytest.mark.parametrize(
    ("wrong_rows", "flags", "cause"),
    [
        ((50, 100), [], "Name 3 files and not 2"),
        ((50, 100, 50), [], "the same in every row"),
        ((50, 100, 150), ["absent.csv"], "absent.csv"),
        ((50, 100, 150), ["--gates", "absent.yaml"], "There is no absent.yaml"),
        ((50, 100, 150), ["--gates", "single.yaml"], "--modelquality-update"),
    ],
)
def test_bad_input_changes_no_run(wrong_rows, flags, cause, capsys):
    Path("single.yaml").write_text("gates: [{metric: no_regression, baseline: b.csv}]")
    before = stored()
    assert main(["renew", *runs(*wrong_rows), *flags]) == 2
    assert cause in capsys.readouterr().err
    assert stored() == before
