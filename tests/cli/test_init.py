"""modelquality init."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from cases import DATA
from internals import gate_file_outcomes

from pytest_modelquality import check
from pytest_modelquality.cli.main import main
from pytest_modelquality.tasks import FOLDERS


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def failed_gates():
    outcomes = gate_file_outcomes("modelquality.yaml")
    return [name for name, outcome in outcomes.items() if outcome.failed]


def test_from_a_csv_to_a_guarded_run_in_two_commands(project):
    assert project.run("modelquality", "init", "old.csv").returncode == 0
    run = project.pytest()
    assert run.returncode == 0
    assert "no-skill" not in run.stdout


def test_it_never_overwrites_a_gate_file(project):
    main(["init", "old.csv"])
    written = project.read("modelquality.yaml")
    assert project.run("modelquality", "init", "new.csv").returncode == 2
    assert project.read("modelquality.yaml") == written


def test_its_gates_catch_a_file_that_was_cut_short(project):
    main(["init", "old.csv", "--no-baseline"])
    lines = project.read("old.csv").splitlines(keepends=True)
    project.write("old.csv", "".join(lines[:1] + lines[200:]))
    assert "support" in failed_gates()


def test_its_gates_catch_a_vanished_class():
    main(["init", "old.csv"])
    shutil.copyfile("new.csv", "old.csv")
    assert failed_gates() == ["macro_f1", "recall[C]", "no_regression"]


@pytest.mark.parametrize("name", ["churn", "folds", "fraud", "screening_lr", "screening_rf"])
def test_its_gates_pass_today_and_catch_reversed_scores(name):
    frame = pd.read_csv(DATA / f"{name}.csv")
    frame.to_csv("p.csv", index=False)
    assert main(["init", "p.csv"]) == 0
    assert failed_gates() == []
    frame.assign(y_score=1 - frame.y_score).to_csv("p.csv", index=False)
    assert "auc[1]" in failed_gates()


NAMES = ["no", "010", "a: b", "#c", "x\ny", "false"]
OK_BAD = ["ok", "bad"] * 9
LOGITS = {"label": [0, 1, 2] * 9} | {
    f"logit_{k}": np.tile(np.eye(3)[k] * 4 - 1, 9) for k in range(3)
}
AWKWARD = {
    "names-that-need-quotes": ({"label": [*NAMES, "\u732b"] * 5, "Pred": [*NAMES, "z"] * 5}, []),
    "scores-of-no-class": ({"label": OK_BAD, "pred": OK_BAD, "score": [0.9, 0.8] * 9}, []),
    "raw-scores": ({"label": OK_BAD, "score": [-2, 3] * 9}, ["--pos-label", "bad"]),
    "named-score": ({"label": OK_BAD, "p_bad": [0.1, 0.8] * 9}, []),
    "confidence": (
        {"label": [True, False] * 9, "pred": [1, 0] * 9, "confidence": [0.9, 0.8] * 9},
        [],
    ),
    "invalid-answers": (
        {"label": ["a", "b", "a"] * 9, "answer": ["a", "b", "hm"] * 9},
        ["--y-pred", "answer", "--allow-invalid"],
    ),
    "logits": (LOGITS, []),
    "declared-logits": (LOGITS, ["--score-type", "logits"]),
}


@pytest.mark.parametrize(("columns", "options"), AWKWARD.values(), ids=AWKWARD)
def test_its_gates_pass_on_an_awkward_file(columns, options):
    pd.DataFrame(columns).to_csv("my predictions.csv", index=False)
    assert main(["init", "my predictions.csv", *options]) == 0
    assert failed_gates() == []


def test_bad_input_is_a_message_and_an_exit_status(capsys):
    assert main(["init", "olde.csv"]) == 2
    assert 'Did you mean "old.csv"' in capsys.readouterr().err
    assert not Path("modelquality.yaml").exists()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,b\nb,a\n", "too few right answers"),
        ("a,a\n" + "".join(f"a,answer {n}\n" for n in range(6)), "--allow-invalid"),
    ],
    ids=["all-wrong", "free-text"],
)
def test_a_file_that_gives_nothing_to_go_on_is_refused(project, capsys, rows, cause):
    project.write("p.csv", "label,pred\n" + rows)
    assert main(["init", "p.csv"]) == 2
    assert cause in capsys.readouterr().err


def test_it_stores_a_baseline_and_says_what_that_holds(capsys):
    assert main(["init", "old.csv"]) == 0
    assert "baselines/model.csv, which holds the rows' ids" in capsys.readouterr().out
    assert "no_regression" in gate_file_outcomes("modelquality.yaml")


def test_without_a_baseline_it_writes_no_row():
    assert main(["init", "old.csv", "--no-baseline"]) == 0
    assert not Path("baselines").exists()
    assert "no_regression" not in gate_file_outcomes("modelquality.yaml")


def test_it_never_overwrites_a_baseline(project):
    project.write("baselines/model.csv", "mine\n")
    assert main(["init", "old.csv"]) == 2
    assert project.read("baselines/model.csv") == "mine\n"
    assert not Path("modelquality.yaml").exists()


def test_its_limits_catch_a_class_that_loses_its_rows():
    main(["init", "old.csv", "--no-baseline"])
    rows = pd.read_csv("old.csv")
    rows.drop(rows.index[rows.y_true == "C"][:3]).to_csv("old.csv", index=False)
    assert failed_gates() == ["support[C]"]


def test_its_limits_catch_probabilities_that_only_keep_their_order():
    rows = pd.read_csv(DATA / "screening_lr.csv")
    rows.to_csv("p.csv", index=False)
    main(["init", "p.csv", "--no-baseline"])
    rows.assign(y_score=0.45 + rows.y_score / 10).to_csv("p.csv", index=False)
    assert failed_gates() == ["brier"]


def test_it_lists_the_columns_that_group_the_rows(project):
    rows = pd.read_csv("old.csv")
    extra = {"region": ["EU", "US"] * 500, "email": [f"{n}@example.com" for n in range(1000)]}
    rows.assign(**extra, run="one", correct=rows.y_true == rows.y_pred).to_csv("p.csv", index=False)
    main(["init", "p.csv"])
    assert "scan: [region]}" in project.read("modelquality.yaml")


def written():
    return yaml.safe_load(Path("modelquality.yaml").read_text())


def answers(seed, rows=3000):
    """A classifier that is right on four rows in five, and much less often in the south."""
    random, row = np.random.default_rng(seed), np.arange(rows)
    label, region = row % 2, np.where(row % 7, "north", "south")
    is_wrong = random.random(rows) < np.where(region == "north", 0.15, 0.6)
    return pd.DataFrame({"id": row, "label": label, "pred": label ^ is_wrong, "region": region})


@pytest.mark.parametrize(
    "telling",
    [
        lambda is_right, noise: is_right,
        lambda is_right, noise: np.where(is_right, 0.6 + 0.4 * noise, 0.7 * noise),
        lambda is_right, noise: np.where(~is_right & (noise < 0.1), "length", "stop"),
    ],
    ids=["match", "judge", "finish-reason"],
)
def test_it_scans_no_column_that_tells_right_rows_from_wrong(telling):
    rows, noise = answers(0), np.random.default_rng(1).random(3000)
    rows.assign(x=telling(rows.label == rows.pred, noise)).to_csv("p.csv", index=False)
    main(["init", "p.csv"])
    assert written()["gates"][-1]["scan"] == ["region"]


def test_it_scans_a_regressions_facts_and_not_its_errors():
    random = np.random.default_rng(0)
    size = random.uniform(1, 3, 3000)
    miss = size * random.normal(size=3000)
    columns = {"label": 9 * size, "pred": 9 * size + miss, "zone": size.round(), "gap": miss}
    pd.DataFrame(columns).assign(near=abs(miss) < 0.5).to_csv("p.csv", index=False)
    main(["init", "p.csv", "--task", "regression"])
    assert written()["gates"][-1]["scan"] == ["zone"]


@pytest.mark.parametrize(
    ("flags", "scan"), [([], None), (["--scan", "Region"], ["region"]), (["--scan", "false"], None)]
)
def test_per_item_values_are_scanned_only_by_what_is_named(flags, scan):
    answers(0).to_csv("p.csv", index=False)
    reading = ["--task", "per_item", "--values", "pred", "--better", "pred=higher"]
    assert main(["init", "p.csv", *reading, *flags]) == 0
    assert written()["gates"][-1].get("scan") == scan


@pytest.mark.parametrize("column", ["absent", "label"])
def test_a_scan_that_the_gate_would_refuse_is_refused(column, capsys):
    answers(0).to_csv("p.csv", index=False)
    assert main(["init", "p.csv", "--scan", column]) == 2
    assert column in capsys.readouterr().err
    assert not Path("modelquality.yaml").exists()


def test_no_later_model_is_refused_by_a_guess_about_its_scores():
    rows = answers(0)
    rows.assign(score=0.2 + 0.6 * rows.pred).to_csv("p.csv", index=False)
    main(["init", "p.csv"])
    assert written()["predictions"]["score_type"] == "probabilities"
    rows.assign(pred=rows.label, score=rows.label).to_csv("p.csv", index=False)
    assert failed_gates() == []


def test_paths_are_pinned_as_every_system_reads_them(project):
    rows = answers(0)
    rows[["id", "pred"]].to_csv("p.csv", index=False)
    rows[["id", "label"]].to_csv("t.csv", index=False)
    main(["init", f".{os.sep}p.csv", "--truth", str(project.root / "t.csv")])
    assert written()["predictions"].items() >= {"path": "p.csv", "truth": "t.csv"}.items()


@pytest.mark.parametrize("has_skill", [False, True])
@pytest.mark.parametrize("kind", ["labels", "scores", "numbers", "tags"])
def test_it_says_when_the_model_is_no_better_than_a_constant(kind, has_skill, capsys):
    truth, noise = np.random.default_rng(0).random((2, 2, 1000))
    guess = (2 * truth + noise) / 3 if has_skill else noise
    columns, flags = {
        "labels": ({"label": truth[0] > 0.7, "pred": guess[0] > 0.7}, []),
        "scores": ({"label": truth[0] > 0.7, "score": guess[0]}, []),
        "numbers": ({"label": truth[0], "pred": guess[0]}, ["--task", "regression"]),
        "tags": (
            {
                "a": truth[0] > 0.7,
                "b": truth[1] > 0.7,
                "pred_a": guess[0] > 0.7,
                "pred_b": guess[1] > 0.7,
            },
            ["--task", "multilabel", "--y-true", "a,b", "--y-pred", "pred_a,pred_b"],
        ),
    }[kind]
    pd.DataFrame(columns).to_csv("p.csv", index=False)
    assert main(["init", "p.csv", *flags]) == 0
    assert ("no better than a constant" in capsys.readouterr().out) != has_skill


def log(seed=0, items=4000):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"q{item}" for item in range(items)],
            "em": 1 * (random.random(items) < 0.7),
            "judge": random.integers(1, 6, items),
            "dollars": random.uniform(0.2, 0.95, items),
        }
    )


PER_ITEM = ["--task", "per_item", "--values", "em,judge,dollars"]
BETTER = ["--better", "em=higher,judge=higher,dollars=lower"]


@pytest.mark.parametrize("flags", [[], ["--better", "em=higher,judge=higher"]])
def test_it_never_guesses_a_direction(flags, capsys):
    log().to_csv("p.csv", index=False)
    assert main(["init", "p.csv", *PER_ITEM, *flags]) == 2
    assert '"dollars", and a wrong guess' in capsys.readouterr().err
    assert not Path("modelquality.yaml").exists()


def test_it_pins_what_is_known_of_each_value():
    log().to_csv("p.csv", index=False)
    assert main(["init", "p.csv", *PER_ITEM, *BETTER, "--missing", "em=0,judge=skip"]) == 0
    pinned = written()["predictions"]
    assert pinned["better"] == {"em": "higher", "judge": "higher", "dollars": "lower"}
    assert pinned["ranges"] == {"em": [0, 1], "judge": [1, 5]}
    assert pinned["missing"] == {"em": 0, "judge": "skip"}
    assert failed_gates() == []


def many_rows(kind):
    random = np.random.default_rng(0)
    truth, noise = random.random((2, 2, 30_000))
    guess = (2 * truth + noise) / 3
    labels = {"a": truth[0] > 0.7, "b": truth[1] > 0.7}
    return {
        "classification": ({"label": truth[0] > 0.8, "score": guess[0]}, []),
        "regression": ({"label": 1e4 * truth[0], "pred": 1e4 * guess[0]}, []),
        "spans": (
            {
                "label": np.where(truth[0] > 0.7, "B-a O", "O O"),
                "pred": np.where(guess[0] > 0.6, "B-a O", "O O"),
            },
            [],
        ),
        "per_item": (log(items=30_000), [*PER_ITEM[2:], *BETTER]),
        "multilabel": (
            {**labels, "pred_a": guess[0] > 0.6, "pred_b": guess[1] > 0.6},
            ["--y-true", "a,b", "--y-pred", "pred_a,pred_b"],
        ),
    }[kind]


@pytest.mark.parametrize("task", [task for task in FOLDERS if task != "unlabelled"])
def test_no_limit_is_nearer_than_twice_the_comparisons_tolerance(task):
    columns, flags = many_rows(task)
    pd.DataFrame(columns).to_csv("p.csv", index=False)
    assert main(["init", "p.csv", "--task", task, *flags]) == 0
    checks = check("modelquality.yaml").checks
    is_compared = checks.test == "no_regression"
    tolerances = checks[is_compared].set_index("label").tolerance
    rooms = checks[~is_compared].set_index("label").margin / tolerances
    assert rooms.count() > 1
    assert rooms.min() == pytest.approx(2.05, abs=0.050001)


def test_it_says_what_a_taggers_size_counts(project):
    pd.DataFrame(many_rows("spans")[0])[:500].to_csv("p.csv", index=False)
    main(["init", "p.csv", "--task", "spans"])
    assert re.search(r"must not pass. At first: \d+ spans\.", project.read("modelquality.yaml"))


def test_a_class_that_is_barely_found_gets_no_limit(project):
    project.write("p.csv", "label,pred\n" + "a,a\n" * 200 + "b,a\n" * 37 + "b,b\n")
    main(["init", "p.csv"])
    assert [gate["cls"] for gate in written()["gates"] if gate["metric"] == "recall"] == ["a"]


def write_runs(*accuracies):
    label = np.arange(20_000) % 2
    for at, accuracy in enumerate(accuracies):
        is_wrong = np.random.default_rng(int(1000 * accuracy)).random(len(label)) > accuracy
        rows = pd.DataFrame({"id": range(len(label)), "label": label, "pred": label ^ is_wrong})
        rows.sample(frac=1, random_state=at).to_csv(f"run{at}.csv", index=False)
    return [f"run{at}.csv" for at in range(len(accuracies))]


def test_several_runs_make_one_baseline_and_limits_that_suit_them_all():
    *runs, reseeded, ruined = write_runs(0.93, 0.87, 0.9, 0.88, 0.75)
    assert main(["init", *runs]) == 0
    assert written()["gates"][-1]["baseline"] == [f"baselines/model-{run}.csv" for run in (1, 2, 3)]
    verdicts = [check("modelquality.yaml", run).passed for run in (*runs, reseeded, ruined)]
    assert verdicts == [True, True, True, True, False]


@pytest.mark.parametrize("flags", [[], ["--no-baseline"]])
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("run0 run1", "3 or more"),
        ("run0 run1 run0", "the same in every row"),
        ("run0 run1 run2", "the same in every row"),
        ("run0 run1 short", "differ in their rows"),
        ("run0 run1 absent", "absent.csv"),
    ],
)
def test_runs_that_make_no_baseline_write_nothing(files, cause, flags, capsys):
    write_runs(0.9, 0.91, 0.9)
    pd.read_csv("run1.csv")[100:].to_csv("short.csv", index=False)
    before = set(Path().rglob("*"))
    assert main(["init", *(f"{name}.csv" for name in files.split()), *flags]) == 2
    assert cause in capsys.readouterr().err
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize("spread", [0.2, 2])
def test_a_signed_error_is_not_scanned(tmp_path, monkeypatch, spread):
    rng = np.random.default_rng(1)
    truth = rng.lognormal(4, spread, 1000)
    answers = truth + rng.normal(0, 5, 1000)
    facts = {"region": rng.choice(list("abcde"), 1000), "age": rng.uniform(18, 80, 1000)}
    errors = {"delta": answers - truth, "ratio": answers / truth}
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"y_true": truth, "y_pred": answers, **facts, **errors}).to_csv(
        "p.csv", index=False
    )
    assert main(["init", "p.csv", "--task", "regression"]) == 0
    assert "scan: [region, age]" in (tmp_path / "modelquality.yaml").read_text()
