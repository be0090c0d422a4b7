"""A project's life, from `init` to `history`, for each kind of model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from jsonschema import Draft7Validator
from repositories import commit

from pytest_modelquality import check
from pytest_modelquality.cli.main import main
from pytest_modelquality.gate_files.schema import schema
from pytest_modelquality.tasks import FOLDERS

ROWS = 600
TRUTH, NOISE = np.random.default_rng(0).normal(size=(2, 2, ROWS))


def tags(values):
    return ["|".join(tag for tag, on in zip("ab", row, strict=True) if on) for row in values.T > 0]


# For each task: its columns, given the model's answers, and its flags.
MODELS = {
    "classification": (lambda guess: {"label": TRUTH[0] > 0, "pred": guess[0] > 0}, []),
    "regression": (lambda guess: {"label": 5e4 + 1e4 * TRUTH[0], "pred": 5e4 + 1e4 * guess[0]}, []),
    "per_item": (
        lambda guess: {"close": abs(guess[0] - TRUTH[0]) < 0.5},
        ["--values", "close", "--better", "higher", "--scan", "region"],
    ),
    "multilabel": (lambda guess: {"label": tags(TRUTH), "pred": tags(guess)}, ["--label-sep", "|"]),
}


def predict(task, noise):
    columns = MODELS[task][0](TRUTH + noise * NOISE)
    rows = pd.DataFrame({"id": range(ROWS), **columns, "region": ["EU", "US"] * (ROWS // 2)})
    rows.to_csv("p.csv", index=False)


@pytest.mark.parametrize("task", FOLDERS)
def test_gates_start_tighten_and_are_seen_to_give_way(task, project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    file = Path("modelquality.yaml")
    predict(task, noise=0.6)
    assert main(["init", "p.csv", "--task", task, *MODELS[task][1]]) == 0
    written = yaml.safe_load(file.read_text())
    assert list(Draft7Validator(schema()).iter_errors(written)) == []
    assert written["predictions"].get("task", "classification") == task
    assert (written["gates"][-1]["scan"], check(file).passed) == (["region"], True)

    predict(task, noise=0.2)
    assert (main(["tighten"]), check(file).passed) == (0, True)
    commit(project.root)

    predict(task, noise=1.5)
    assert not check(file).passed
    file.unlink()
    Path("baselines/model.csv").unlink()
    main(["init", "p.csv", "--task", task, *MODELS[task][1]])
    run = project.pytest("--modelquality-base=HEAD", "--modelquality-json=r.json")
    kinds = {one["kind"] for one in json.loads(project.read("r.json"))["concessions"]}
    assert (run.returncode, kinds) == (0, {"accepted drop", "loosened gate", "renewed baseline"})

    capsys.readouterr()
    assert main(["history", "baselines/model.csv"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 4  # With the header and a note.
