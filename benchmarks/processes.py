"""Races between whole processes, with their start-up and their reading."""

import contextlib
import io
import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import binary_scores, duration, measured, python, report, row, scratch, side_by_side

import pytest_modelquality as mq
from pytest_modelquality.cli.main import main

OURS = """
import pytest
import pytest_modelquality as mq

pytestmark = pytest.mark.predictions("p.csv", pos_label="fraud")
GATES = ["recall", "precision", "macro_f1", "auc", "average_precision"]

@pytest.mark.parametrize("name", GATES)
def test_gate(preds, name):
    mq.assert_metric(preds, name, min=0.1)
"""
THEIRS = """
import pandas as pd
import pytest
from sklearn import metrics

@pytest.fixture(scope="module")
def data():
    frame = pd.read_csv("p.csv")
    y, pred = ((frame[name] == "fraud").to_numpy() for name in ("label", "pred"))
    return y, pred, frame.score.to_numpy()

GATES = {
    "recall": lambda y, pred, score: metrics.recall_score(y, pred),
    "precision": lambda y, pred, score: metrics.precision_score(y, pred),
    "macro_f1": lambda y, pred, score: metrics.f1_score(y, pred, average="macro"),
    "auc": lambda y, pred, score: metrics.roc_auc_score(y, score),
    "average_precision": lambda y, pred, score: metrics.average_precision_score(y, score),
}

@pytest.mark.parametrize("name", GATES)
def test_gate(data, name):
    value = GATES[name](*data)
    print(f"value={value}")
    assert value >= 0.1
"""
GATE_FILE = "predictions: {path: p.csv, pos_label: fraud}\ngates:\n" + "".join(
    f"  - {{metric: {name}, min: 0.1}}\n"
    for name in ("recall", "precision", "macro_f1", "auc", "average_precision")
)
EMPTY_CASES = """
import pytest

@pytest.mark.parametrize("n", range({cases}))
def test_case(n):
    pass
"""
RECORDED_CASES = """
import pytest

@pytest.mark.gate("accuracy", min=0.9)
@pytest.mark.gate("no_regression", baseline="b.csv")
@pytest.mark.parametrize("n", range({cases}))
def test_case(n, record_prediction):
    record_prediction(label=n % 2, pred=n % 2 if n % 25 else 0)
"""
PYTEST = "-m", "pytest", "-q", "-p", "no:cacheprovider"
WITHOUT_US = "-p", "no:modelquality"

COMPARED_BY_HAND = """
import pandas as pd
from sklearn import metrics

def test_no_regression():
    both = pd.read_csv("p.csv").merge(pd.read_csv("old.csv"), on="id", suffixes=("", "_old"))
    y = both["label"] == "fraud"
    for metric in (metrics.accuracy_score, metrics.recall_score, metrics.precision_score):
        new, old = (metric(y, both[name] == "fraud") for name in ("pred", "pred_old"))
        assert new >= old - 0.02
    for metric in (metrics.roc_auc_score, metrics.average_precision_score):
        new, old = (metric(y, both[name]) for name in ("score", "score_old"))
        assert new >= old - 0.02
"""
AGAINST = """
import pytest_modelquality as mq
mq.assert_no_regression(mq.read_predictions("p.csv", pos_label="fraud"), {!r})
"""
REGRESSION_OURS = """
import pytest_modelquality as mq
new, old = (mq.read_predictions(name, task="regression") for name in ("new.parquet", "old.parquet"))
print(mq.compare(new, old).passed)
"""
REGRESSION_THEIRS = """
import pandas as pd
from sklearn import metrics
both = pd.read_parquet("new.parquet").merge(pd.read_parquet("old.parquet"), on="id")
errors = metrics.mean_absolute_error, metrics.root_mean_squared_error
y, new, old = both.y_true_x, both.y_pred_x, both.y_pred_y
print(all(error(y, new) <= 1.05 * error(y, old) for error in errors))
"""

READ_OURS = """
import sys, pytest_modelquality as mq
print(mq.measure(mq.read_predictions(sys.argv[1]), "macro_f1"))
"""
_POLARS = """
import sys, polars as pl
scan = {{"csv": pl.scan_csv, "parquet": pl.scan_parquet, "jsonl": pl.scan_ndjson}}
frame = scan[sys.argv[1].rpartition(".")[2]](sys.argv[1])
{}
cells = frame.group_by("label", "pred").len().lazy().collect()
def rows(**where): return cells.filter(**where)["len"].sum()
f1s = [2 * rows(label=c, pred=c) / (rows(label=c) + rows(pred=c)) for c in set(cells["label"])]
print(sum(f1s) / len(f1s))
"""
_CHECKS = """
frame = frame.collect()
assert frame["id"].is_unique().all() and not any(frame.null_count().row(0))
"""
READ_THEIRS = {
    "Polars by hand, two columns": _POLARS.format(""),
    "Polars by hand, ids and blanks checked": _POLARS.format(_CHECKS),
}


def report_cost(work, plainer, ours, theirs):
    """For more work against less, where being faster is not the aim."""
    row(work, plainer, duration(ours), duration(theirs), f"{ours / theirs:.2f} times as long")


def predictions(rows):
    y, score = binary_scores(rows, 0.03)
    names = np.array(["legitimate", "fraud"])
    columns = {
        "id": np.arange(rows),
        "label": names[y],
        "pred": names[1 * (score > 0.5)],
        "score": score,
    }
    return pl.DataFrame(columns).sample(fraction=1, shuffle=True, seed=0)


def write_suites(folder, rows):
    predictions(rows).write_csv(folder / "p.csv")
    for name, text in {
        "test_ours.py": OURS,
        "test_theirs.py": THEIRS,
        "modelquality.yaml": GATE_FILE,
    }.items():
        (folder / name).write_text(text)
    printed = python(*PYTEST, *WITHOUT_US, "-s", "test_theirs.py", cwd=folder)
    for suite in ("test_ours.py", "modelquality.yaml"):
        python(*PYTEST, suite, "--modelquality-json=r.json", cwd=folder)
        checks = json.loads((folder / "r.json").read_text())["checks"]
        np.testing.assert_allclose(
            sorted(check["value"] for check in checks),
            sorted(map(float, re.findall(r"value=(\S+)", printed))),
            atol=1e-12,
        )


def pytest_runs():
    for rows in (2000, 1_000_000):
        with scratch() as folder:
            write_suites(Path(folder), rows)
            run = partial(partial, python, *PYTEST, cwd=folder)
            suites = run("test_ours.py"), run("modelquality.yaml")
            *ours, theirs = side_by_side(*suites, run(*WITHOUT_US, "test_theirs.py"), repeats=9)
        for kind, seconds in zip(("Python gates", "gate file"), ours, strict=True):
            report(f"`pytest` run, {rows:,} rows, {kind}", "pandas, scikit-learn", seconds, theirs)


def retrained(rows, seed):
    """The same rows with text ids, in another order, from a model that is as good."""
    random, frame = np.random.default_rng(seed), predictions(rows)
    score = (frame["score"] * random.lognormal(0, 0.05, rows)).clip(0, 1)
    return frame.with_columns(
        id="user-" + pl.col("id").cast(str),
        pred=pl.when(score > 0.5).then(pl.lit("fraud")).otherwise(pl.lit("legitimate")),
        score=score,
    ).sample(fraction=1, shuffle=True, seed=seed)


def stored_baseline(rows=1_000_000):
    with scratch() as name:
        folder = Path(name)
        for file in ("old.csv", "p.csv"):
            retrained(rows, 0).write_csv(folder / file)
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            main(["init", "p.csv", "--pos-label=fraud"])
        retrained(rows, 1).write_csv(folder / "p.csv")
        (folder / "test_theirs.py").write_text(COMPARED_BY_HAND)
        run = partial(partial, python, *PYTEST, cwd=folder)
        times = side_by_side(run("modelquality.yaml"), run(*WITHOUT_US, "test_theirs.py"))
    work = f"`pytest` run, `init`'s gates and baseline, {rows:,} text ids"
    report(work, "pandas, scikit-learn, no test of chance", *times)


def five_runs(rows=1_000_000):
    with scratch() as name:
        folder, runs = Path(name), [f"run{seed}.csv" for seed in range(5)]
        models = [mq.read_predictions(retrained(rows, n), pos_label="fraud") for n in range(5)]
        mq.write_baseline(models, [folder / run for run in runs])
        mq.write_baseline(models[0], folder / "one.csv")
        retrained(rows, 5).write_csv(folder / "p.csv")
        run = partial(partial, python, "-c", cwd=folder)
        times = side_by_side(*(run(AGAINST.format(baseline)) for baseline in (runs, "one.csv")))
    report_cost(f"Process: {rows:,} text ids against five stored runs", "against one run", *times)


def reading(rows=1_000_000):
    frame = predictions(rows)
    writers = {
        ("CSV", "p.csv"): frame.write_csv,
        ("Parquet", "p.parquet"): frame.write_parquet,
        ("JSON Lines", "p.jsonl"): frame.write_ndjson,
    }
    for (kind, name), write in writers.items():
        with scratch() as folder:
            write(Path(folder) / name)
            scripts = READ_OURS, *READ_THEIRS.values()
            sides = [partial(python, "-c", script, name, cwd=folder) for script in scripts]
            values = [float(side()) for side in sides]
            np.testing.assert_allclose(values, values[0], atol=1e-12)
            ours, *theirs = side_by_side(*sides, repeats=15)
        for peer, seconds in zip(READ_THEIRS, theirs, strict=True):
            report(f"Process: macro-F1 of {rows:,} rows of {kind}", peer, ours, seconds)


def peak_memory(rows=10_000_000):
    with scratch() as folder:
        write_suites(Path(folder), rows)
        ours = measured(*PYTEST, "test_ours.py", cwd=folder)[2]
        theirs = measured(*PYTEST, *WITHOUT_US, "test_theirs.py", cwd=folder)[2]
    work = f"Peak memory, {rows:,} rows of CSV"
    report(work, "pandas, scikit-learn", ours, theirs, "{:,.0f} MB".format)


def regression_memory(rows=10_000_000):
    """The candidate is worse, so that the comparison explains itself too. The ids are shuffled."""
    random = np.random.default_rng(0)
    y = random.lognormal(3, 0.5, rows)
    with scratch() as folder:
        for name, noise in (("old", 0.1), ("new", 0.15)):
            predicted = y * random.lognormal(0, noise, rows)
            frame = pl.DataFrame({"id": np.arange(rows), "y_true": y, "y_pred": predicted})
            frame[random.permutation(rows)].write_parquet(Path(folder) / f"{name}.parquet")
        ours, theirs = (measured("-c", s, cwd=folder) for s in (REGRESSION_OURS, REGRESSION_THEIRS))
    np.testing.assert_equal(ours[0], theirs[0])
    work = f"Peak memory, a regression comparison of {rows:,} rows"
    report(work, "pandas, scikit-learn", ours[2], theirs[2], "{:,.0f} MB".format)


def idle_plugin():
    with scratch() as folder:
        tests = "".join(f"def test_{n}(): assert True\n" for n in range(50))
        (Path(folder) / "test_idle.py").write_text(tests)
        run = partial(partial, python, *PYTEST, "test_idle.py", cwd=folder)
        loaded, without = side_by_side(run(), run(*WITHOUT_US), repeats=81)
    added = f"{1000 * (loaded - without):+.1f} ms"
    row(
        "A suite of 50 tests with no gate", "plugin off", duration(loaded), duration(without), added
    )


def recorded_cases(cases=5000):
    """They should take at most 1.6 times as long as empty tests."""
    with scratch() as folder:
        (Path(folder) / "test_recorded.py").write_text(RECORDED_CASES.format(cases=cases))
        (Path(folder) / "test_empty.py").write_text(EMPTY_CASES.format(cases=cases))
        run = partial(partial, python, *PYTEST, cwd=folder)
        run("test_recorded.py", "--modelquality-update")()
        recorded, empty = side_by_side(run("test_recorded.py"), run("test_empty.py"), repeats=5)
    report_cost(f"{cases:,} recorded cases", "empty tests", recorded, empty)


RACES = (
    pytest_runs,
    stored_baseline,
    five_runs,
    reading,
    peak_memory,
    regression_memory,
    idle_plugin,
    recorded_cases,
)
