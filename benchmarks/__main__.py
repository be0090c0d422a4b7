"""Speed against the fastest peers, side by side: `python benchmarks`.

Both sides must give the same values before either is timed.
"""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import rapidstats
from timing import binary_scores, duration, machine, measured, python, row, scratch, side_by_side

import pytest_modelquality as mq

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
PYTEST = "-m", "pytest", "-q", "-p", "no:cacheprovider"
WITHOUT_US = "-p", "no:modelquality"


def report(work, peer, ours, theirs, must, goal, show=duration):
    ratio = theirs / ours
    verdict = "goal met" if ratio >= goal else "goal missed" if ratio >= must else "BELOW THE FLOOR"
    row(work, peer, show(ours), show(theirs), f"{ratio:,.1f}x", f"{must:g}x / {goal:,g}x", verdict)


def write_suites(folder, rows):
    y, score = binary_scores(rows, 0.03)
    names = np.array(["legitimate", "fraud"])
    columns = {
        "id": np.arange(rows),
        "label": names[y],
        "pred": names[1 * (score > 0.5)],
        "score": score,
    }
    pd.DataFrame(columns).sample(frac=1, random_state=0).to_csv(folder / "p.csv", index=False)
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


def whole_runs(folder):
    for rows, must, goal in ((2000, 2.3, 3), (1_000_000, 2.5, 4)):
        write_suites(folder, rows)
        run = partial(partial, python, *PYTEST, cwd=folder)
        suites = run("test_ours.py"), run("modelquality.yaml"), run(*WITHOUT_US, "test_theirs.py")
        *ours, theirs = side_by_side(*suites, repeats=9)
        for kind, seconds in zip(("Python gates", "gate file"), ours, strict=True):
            report(
                f"`pytest` run, {rows:,} rows, {kind}",
                "pandas, scikit-learn",
                seconds,
                theirs,
                must,
                goal,
            )


def ranking(rows, share, must, goal):
    y, score = binary_scores(rows, share)

    def ours():
        preds = mq.Predictions(y, y_score=score)
        return mq.measure(preds, "auc"), mq.measure(preds, "average_precision")

    def theirs():
        return rapidstats.metrics.roc_auc(y, score), rapidstats.metrics.average_precision(y, score)

    np.testing.assert_allclose(ours(), theirs(), atol=1e-9)
    work = f"AUC and AP, {rows:,} rows, {share:.0%} positive"
    report(work, "rapidstats", *side_by_side(ours, theirs), must, goal)


def auc_interval(rows=100_000):
    y, score = binary_scores(rows, 0.03)

    def ours():
        return mq.interval(mq.Predictions(y, y_score=score), "auc")

    def theirs():
        return rapidstats.Bootstrap(iterations=1000, seed=0).roc_auc(y, score)[::2]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-3)
    work = f"AUC interval, {rows:,} rows"
    report(work, "rapidstats, 1,000 resamples", *side_by_side(ours, theirs, repeats=3), 200, 1000)


def peak_memory(folder):
    write_suites(folder, 10_000_000)
    ours = measured(*PYTEST, "test_ours.py", cwd=folder)[2]
    theirs = measured(*PYTEST, *WITHOUT_US, "test_theirs.py", cwd=folder)[2]
    report(
        "Peak memory, 10,000,000 rows of CSV",
        "pandas, scikit-learn",
        ours,
        theirs,
        1,
        2,
        "{:,.0f} MB".format,
    )


def idle_cost(folder):
    folder.mkdir()
    (folder / "test_idle.py").write_text(
        "".join(f"def test_{n}(): assert True\n" for n in range(50))
    )
    run = partial(partial, python, *PYTEST, "test_idle.py", cwd=folder)
    loaded, without = side_by_side(run(), run(*WITHOUT_US), repeats=81)
    added = 1000 * (loaded - without)
    verdict = "goal met" if added < 5 else "goal missed" if added < 20 else "BELOW THE FLOOR"
    row(
        "A suite of 50 tests with no gate",
        "plugin off",
        duration(loaded),
        duration(without),
        f"{added:+.1f} ms",
        "20 ms / 5 ms",
        verdict,
    )


machine("numpy", "pandas", "pytest", "scikit-learn", "rapidstats")
row("Work", "Peer", "Ours", "Peer's", "Ratio", "Floor / goal", "Verdict", is_header=True)
with scratch() as name:
    whole_runs(Path(name))
    for size in (1_000_000, 10_000_000):
        ranking(size, 0.03, 4, 10)
        ranking(size, 0.5, 2, 3)
    auc_interval()
    idle_cost(Path(name) / "idle")
    peak_memory(Path(name))
