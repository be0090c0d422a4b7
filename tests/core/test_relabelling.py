"""A pass under today's labels that would have failed under the baseline's own."""

import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import failure
from internals import comparison_of, outcome_of

import pytest_modelquality as mq

ROWS = np.arange(1000)
TRUTHS = {
    "classification": (np.array(list("abcd"))[ROWS % 4], np.array(list("bcda"))[ROWS % 4]),
    "multilabel": (np.array(["a", "b|c"])[ROWS % 2], np.array(["b|c", "a"])[ROWS % 2]),
    "regression": (ROWS % 5, ROWS % 5 + 3),
}


def table(task, wrong, overwritten=0):
    """The model misses the last 20 rows, and the first `wrong`."""
    right, off = TRUTHS[task]
    return pd.DataFrame(
        {
            "id": ROWS,
            "label": np.where(overwritten > ROWS, off, right),
            "pred": np.where((wrong > ROWS) | (ROWS >= 980), off, right),
        }
    )


@pytest.fixture(params=[*TRUTHS, "classification in an engine", "regression in an engine"])
def model(request):
    task, _, engine = request.param.partition(" in ")
    options = {"label_sep": "|"} if task == "multilabel" else {}

    def read(**how):
        frame = table(task, **how).sample(frac=1, random_state=how["wrong"])
        source = pl.from_pandas(frame).lazy() if engine else frame
        return mq.read_predictions(source, task=task, **options)

    return read


def test_predictions_written_over_the_labels_are_listed(model):
    outcome = comparison_of(model(wrong=40, overwritten=40), model(wrong=0))
    honest = comparison_of(model(wrong=40), model(wrong=0))
    worst = honest.checks[0]
    assert honest.failed
    assert not outcome.failed
    assert f"{worst.title} {worst.baseline:.3f} -> {worst.value:.3f}" in outcome.excused
    assert "40 rows" in outcome.excused


def test_a_correction_that_decides_nothing_is_not(model):
    outcome = comparison_of(model(wrong=1, overwritten=1), model(wrong=1))
    assert not outcome.failed
    assert not outcome.excused


def test_a_failure_under_todays_labels_stays_one(model):
    assert failure(mq.assert_no_regression, model(wrong=200, overwritten=5), model(wrong=0))


def test_a_gate_on_one_metric_and_compare_say_so_too():
    new, old = (mq.read_predictions(table("classification", n, n)) for n in (40, 0))
    assert "0.980 -> 0.940" in outcome_of(new, "accuracy", baseline=old, max_drop=0).excused
    assert "baseline's own labels" in str(mq.compare(new, old))


@pytest.mark.parametrize("is_lazy", [False, True])
def test_scores_are_judged_under_the_old_labels(is_lazy):
    y, flipped = ROWS % 2, (ROWS + (ROWS < 60)) % 2
    frames = (
        pl.DataFrame({"id": ROWS, "label": one, "score": one * 0.8 + 0.1}) for one in (flipped, y)
    )
    new, old = (mq.read_predictions(frame.lazy() if is_lazy else frame) for frame in frames)
    assert "auc[1] 1.000 -> 0.940" in outcome_of(new, "auc", baseline=old, max_drop=0).excused


@pytest.mark.parametrize("more", [[], ["--modelquality-update"]])
def test_it_is_in_the_verdict_line_of_a_quiet_run(project, more):
    mq.write_baseline(mq.read_predictions(table("classification", 0)), project.root / "b.csv")
    table("classification", 40, 40).to_csv(project.root / "p.csv", index=False)
    gates = "predictions: p.csv\ngates:\n  - {metric: no_regression, baseline: b.csv}\n"
    project.write("modelquality.yaml", gates)
    run = project.pytest("-q", "--modelquality-json=r.json", *more)
    assert run.returncode == 0
    assert "passed, with 1 excused drop" in run.stdout
    (concession,) = json.loads((project.root / "r.json").read_text())["concessions"]
    assert concession["kind"] == "excused drop"


def test_a_script_is_told_too(project):
    for name, rows in ("b.csv", 0), ("p.csv", 40):
        table("classification", rows, rows).to_csv(project.root / name, index=False)
    project.write("g.yaml", "predictions: p.csv\ngates: [{metric: no_regression, baseline: b.csv}]")
    assert "baseline's own labels" in str(mq.check(project.root / "g.yaml"))
    call = "mq.assert_no_regression(mq.read_predictions('p.csv'), 'b.csv')"
    run = project.run(sys.executable, "-c", f"import pytest_modelquality as mq; {call}")
    assert run.returncode == 0
    assert "UserWarning: excused drop" in run.stdout
