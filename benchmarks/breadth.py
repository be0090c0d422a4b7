"""Every feature and format at a usual size and at ten times that: `python benchmarks/breadth.py`.

A growth near 10x or below means that the time follows the job.
"""

import contextlib
import io
import json
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from timing import binary_scores, duration, machine, python, row, scratch, side_by_side

import pytest_modelquality as mq
from pytest_modelquality.cli.main import main

ROWS = 100_000
CASES = {}


def case(title, rows=ROWS):
    return lambda prepare: CASES.setdefault(title, (prepare, rows))[0]


def table(rows, skill=2.0):
    y, score = binary_scores(rows, 0.1, skill=skill)
    random, names = np.random.default_rng(1), np.array(["ok", "fraud"])
    return pd.DataFrame(
        {
            "id": np.char.add("user-", random.permutation(rows).astype(str)),
            "label": names[y],
            "pred": names[1 * (score > 0.5)],
            "p_fraud": score,
            "region": random.choice(list("abcdefghij"), rows),
        }
    )


def tolerating_failure(assertion, *arguments, **keywords):
    with contextlib.suppress(mq.GateFailed):
        assertion(*arguments, **keywords)


def scores_case(title, work, make=lambda y, score: {"y_score": score}):
    @case(title)
    def prepare(rows, folder):
        y, score = binary_scores(rows, 0.1)
        arguments = make(y, score)
        return lambda: work(mq.Predictions(y, **arguments))


def paired_case(title, work):
    @case(title)
    def prepare(rows, folder):
        (y, old), (_, new) = (binary_scores(rows, 0.1, skill=skill) for skill in (2.0, 1.8))
        return lambda: tolerating_failure(
            work, mq.Predictions(y, y_score=new), baseline=mq.Predictions(y, y_score=old)
        )


def uniform(y, high):
    return np.random.default_rng(2).integers(1, high + 1, len(y))


def auc(preds):
    return mq.measure(preds, "auc")


scores_case("AUC", auc)
scores_case("AUC, heavy ties", auc, lambda y, score: {"y_score": score.round(2)})
scores_case(
    "AUC, weights", auc, lambda y, score: {"y_score": score, "sample_weight": uniform(y, 9)}
)
scores_case("AUC, bound", lambda preds: mq.assert_auc(preds, min=0.5, confidence=0.95))
paired_case("AUC of two models, paired test", partial(mq.assert_no_regression, metrics=["auc"]))
scores_case("Macro-F1", lambda preds: mq.measure(preds, "macro_f1"))
scores_case("Macro-F1, bound", lambda preds: mq.assert_macro_f1(preds, min=0.5, confidence=0.95))
paired_case(
    "Macro-F1 of two models, paired test",
    partial(mq.assert_no_regression, metrics=["macro_f1"], tolerance=0),
)
scores_case(
    "Macro-F1, bound with groups",
    lambda preds: mq.interval(preds, "macro_f1"),
    lambda y, score: {"y_score": score, "groups": uniform(y, len(y) // 10)},
)
scores_case(
    "Log loss, Brier, calibration",
    lambda preds: [mq.measure(preds, name) for name in ("log_loss", "brier", "calibration_error")],
)
scores_case(
    "`choose_threshold`, least cost", partial(mq.choose_threshold, minimize="expected_cost", fn=9)
)
scores_case("`threshold_table`", mq.threshold_table)
scores_case(
    "Recall and AUC in 5,000 slices",
    lambda preds: [
        tolerating_failure(mq.assert_metric, preds, name, by="s", min=0.1)
        for name in ("recall", "auc")
    ],
    lambda y, score: {"y_score": score, "columns": {"s": uniform(y, 5000)}},
)


@case("1,000 classes with scores: macro AUC, top-5", rows=5000)
def many_scores(rows, folder):
    random, y = np.random.default_rng(0), np.arange(rows) % 1000
    logits = random.standard_normal((rows, 1000), np.float32)
    logits[np.arange(rows), y] += 3

    def work():
        preds = mq.Predictions(y, y_score=logits, score_type="logits")
        return mq.measure(preds, "auc", average="macro"), mq.measure(preds, "top_k_accuracy", k=5)

    return work


def many_classes(rows, seed):
    random, y = np.random.default_rng(seed), np.arange(rows) % 20_000
    return y, np.where(random.random(rows) < 0.8, y, random.permutation(y))


@case("20,000 classes: macro-F1, each recall")
def each_class(rows, folder):
    columns = many_classes(rows, 0)

    def work():
        mq.assert_macro_f1(preds := mq.Predictions(*columns), min=0.1)
        tolerating_failure(mq.assert_recall, preds, per_class=True, min=0.5)

    return work


@case("20,000 classes: a bound on each recall")
def bound_of_each_class(rows, folder):
    columns = many_classes(rows, 0)
    return lambda: tolerating_failure(
        mq.assert_recall, mq.Predictions(*columns), per_class=True, min=0.1, confidence=0.95
    )


@case("20,000 classes: comparison")
def regression_of_each_class(rows, folder):
    sides = [many_classes(rows, seed) for seed in (0, 1)]
    return lambda: tolerating_failure(
        mq.assert_no_regression, *(mq.Predictions(*side) for side in sides)
    )


@case("Comparison: shuffled text ids, 10 slices")
def regression_with_slices(rows, folder):
    sides = table(rows, 1.8).sample(frac=1, random_state=0), table(rows)
    return lambda: tolerating_failure(
        mq.assert_no_regression, *map(mq.read_predictions, sides), by="region"
    )


@case("`write_baseline`")
def writing(rows, folder):
    return partial(mq.write_baseline, mq.read_predictions(table(rows)), folder / "b.csv")


def prices(rows, noise):
    random = np.random.default_rng(0)
    y = random.lognormal(3, 0.5, rows)
    return {"y_true": y, "y_pred": y * random.lognormal(0, noise, rows)}


def grades(rows, noise):
    return {"grade": 1 * (np.random.default_rng(0).random(rows) > noise)}


def tags(rows, noise):
    random, names = np.random.default_rng(0), np.array([f"tag{n}" for n in range(50)])
    true, other = random.integers(len(names), size=(2, rows, 3))
    sides = {"y_true": true, "y_pred": np.where(random.random(true.shape) < noise, other, true)}
    return {role: list(map("|".join, names[side].tolist())) for role, side in sides.items()}


def task_cases(title, draw, gate, **options):
    """A candidate that is worse, so that the comparison explains itself too."""

    def write(rows, folder):
        regions = np.random.default_rng(1).choice(list("abcdefghij"), rows)
        for name, noise in (("old.csv", 0.1), ("new.csv", 0.15)):
            columns = {"id": np.arange(rows), **draw(rows, noise), "region": regions}
            pl.DataFrame(columns).write_csv(folder / name)

    @case(f"{title}: read two files and compare")
    def comparing(rows, folder):
        write(rows, folder)
        return lambda: mq.compare(
            mq.read_predictions(folder / "new.csv", **options), folder / "old.csv"
        )

    @case(f"{title}: `pytest`, a gate file with a bound in each slice")
    def gating(rows, folder):
        write(rows, folder)
        gates = [{**gate, "by": "region", "confidence": 0.95}]
        content = {"predictions": {"path": "new.csv", **options}, "gates": gates}
        (folder / "modelquality.yaml").write_text(json.dumps(content))
        return partial(python, "-m", "pytest", "-p", "no:cacheprovider", cwd=folder)

    @case(f"{title}: `modelquality init`, without start-up")
    def starting(rows, folder):
        write(rows, folder)
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items())
        return partial(command, folder, "init", "new.csv", *flags)


task_cases("Regression", prices, {"metric": "mae", "max": 9}, task="regression")
task_cases(
    "Per-item",
    grades,
    {"metric": "mean", "min": 0.5},
    task="per_item",
    values="grade",
    better="higher",
)
task_cases(
    "Multilabel",
    tags,
    {"metric": "f1", "average": "micro", "min": 0.5},
    task="multilabel",
    label_sep="|",
)


def format_case(name, write, rows=ROWS):
    @case(f"Read {name} and measure", rows)
    def prepare(rows, folder):
        write(table(rows), folder / name)
        return lambda: auc(mq.read_predictions(folder / name))


format_case("p.csv", pd.DataFrame.to_csv)
format_case(
    "p.csv.gz", partial(pd.DataFrame.to_csv, compression={"method": "gzip", "compresslevel": 1})
)
format_case("p.parquet", pd.DataFrame.to_parquet)
format_case("p.feather", pd.DataFrame.to_feather)
format_case("p.jsonl", partial(pd.DataFrame.to_json, orient="records", lines=True))
format_case("p.json", partial(pd.DataFrame.to_json, orient="records"))
format_case(
    "p.npz",
    lambda frame, path: np.savez(path, **{n: np.array(c.tolist()) for n, c in frame.items()}),
)
format_case("p.xlsx", pd.DataFrame.to_excel, ROWS // 10)


def run_case(title, gates, *flags):
    @case(title)
    def prepare(rows, folder):
        table(rows).to_csv(folder / "p.csv")
        names = ("recall", "auc", "f1", "average_precision")
        lines = (
            f"  - {{metric: {names[n % 4]}, cls: fraud, min: {n / 1000}}}\n" for n in range(gates)
        )
        (folder / "modelquality.yaml").write_text("predictions: p.csv\ngates:\n" + "".join(lines))
        return partial(python, "-m", "pytest", "-p", "no:cacheprovider", *flags, cwd=folder)


run_case("`pytest`, 1 gate in a file", 1)
run_case("`pytest`, 100 gates in a file", 100)
run_case(
    "The same, with JSON and Markdown",
    100,
    "--modelquality-json=r.json",
    "--modelquality-markdown=r.md",
)
run_case("The same, with HTML", 100, "--modelquality-html=r.html")


def command(folder, *arguments):
    if arguments[0] == "init":
        (folder / "modelquality.yaml").unlink(missing_ok=True)
        shutil.rmtree(folder / "baselines", ignore_errors=True)
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        if main(list(arguments)):
            sys.exit(f"modelquality {arguments[0]} failed")


def command_case(name, *arguments):
    @case(f"`modelquality {name}`, without start-up")
    def prepare(rows, folder):
        table(rows).to_csv(folder / "p.csv")
        if name == "tighten":
            command(folder, "init", "p.csv")
        return partial(command, folder, name, *arguments)


command_case("show", "p.csv")
command_case("init", "p.csv")
command_case("tighten")

if __name__ == "__main__":
    machine("numpy", "pandas", "pytest")
    row("Work", "Rows", "Time", "At 10x the rows", "Growth", is_header=True)
    for title, (prepare, rows) in CASES.items():
        if all(word in title for word in sys.argv[1:]):
            seconds = []
            for size in (rows, 10 * rows):
                with scratch() as folder:
                    seconds += side_by_side(prepare(size, Path(folder)), repeats=3)
            row(title, f"{rows:,}", *map(duration, seconds), f"{seconds[1] / seconds[0]:.1f}x")
