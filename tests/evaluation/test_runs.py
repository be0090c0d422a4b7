"""A baseline of several runs."""

import json
from functools import partial

import numpy as np
import pytest
from cases import failure, passes, refusal
from internals import comparison_of
from repositories import commit

import pytest_modelquality as mq

Y = np.arange(10_000) % 2
ACCURACIES = 0.92, 0.88, 0.9, 0.91, 0.89
PATHS = [f"b{at}.csv" for at in range(5)]
GATES = f"gates:\n  - {{metric: no_regression, baseline: [{', '.join(PATHS)}]}}\n"


def right(accuracy):
    return np.random.default_rng(round(accuracy * 1000)).random(len(Y)) < accuracy


def run(accuracy):
    return mq.Predictions(Y, np.where(right(accuracy), Y, 1 - Y), ids=range(len(Y)))


def runs(shift=0):
    return [run(accuracy + shift) for accuracy in ACCURACIES]


def test_a_run_that_failed_to_train_excuses_nothing():
    with_a_dead_seed = [*runs()[:4], run(0.5)]
    assert passes(mq.assert_no_regression, run(0.895), with_a_dead_seed)
    (check,) = comparison_of(run(0.7), with_a_dead_seed, metrics=["accuracy"]).checks
    assert check.failed
    assert check.baseline == pytest.approx(np.mean([right(one) for one in ACCURACIES[:4]]))


@pytest.mark.parametrize(
    "gate",
    [
        partial(mq.assert_recall, cls=1),
        partial(mq.assert_accuracy, max_drop=0.02),
        partial(mq.assert_no_regression, metrics=["recall"]),
    ],
    ids=["one-class", "max_drop", "only-classes"],
)
def test_a_run_that_failed_to_train_is_left_out_of_any_gate(gate):
    with_a_dead_seed = [*runs()[:4], run(0.3)]
    assert passes(gate, run(0.895), baseline=with_a_dead_seed)
    assert "0.90" in failure(gate, run(0.8), baseline=with_a_dead_seed)


@pytest.mark.parametrize("keywords", [{}, {"max_drop": 0.05}])
def test_a_run_that_is_left_out_is_named_in_a_warning(keywords, tmp_path):
    mq.write_baseline(run(0.5), dead := tmp_path / "dead.csv")
    outcome = comparison_of(run(0.895), [*runs()[:2], dead, *runs()[2:]], **keywords)
    (warning,) = outcome.warnings
    assert warning.startswith("run 3 of the baseline (")
    assert "dead.csv) is far worse than the other runs, so it was left out" in warning
    assert any("the mean of 5 runs" in note for note in outcome.notes)
    assert not comparison_of(run(0.895), runs(), **keywords).warnings


def test_z_allows_for_the_rows_and_for_the_runs():
    new, olds = right(0.87), np.array(list(map(right, ACCURACIES)))
    drops, errors = (olds * 1.0 - new).mean(1), np.sqrt((olds != new).sum(1)) / len(Y)
    z = drops.mean() / np.sqrt((errors**2).mean() + olds.mean(1).var(ddof=1) * (1 + 1 / 5))
    (check,) = comparison_of(run(0.87), runs(), metrics=["accuracy"]).checks
    assert (check.baseline, check.drop) == pytest.approx((olds.mean(), drops.mean()))
    assert f"z = {z:.2f}," in check.note


@pytest.mark.parametrize(
    "model",
    [
        run,
        lambda a: mq.Predictions.from_values(right(a), better="higher"),
        lambda a: mq.Predictions(Y, Y + ~right(a) * (-1) ** Y, task="regression"),
        lambda a: mq.Predictions(np.ones((len(Y), 1), int), right(a)[:, None], task="multilabel"),
    ],
    ids=["classification", "per_item", "regression", "multilabel"],
)
def test_a_new_seed_passes_and_a_worse_recipe_fails(model):
    olds = list(map(model, ACCURACIES))
    assert not passes(mq.assert_no_regression, model(0.885), olds[0])
    assert passes(mq.assert_no_regression, model(0.885), olds)
    assert not passes(mq.assert_no_regression, model(0.8), olds)


def test_a_small_failure_against_one_run_says_that_several_can_be_given():
    assert "list of three or more runs" in failure(mq.assert_accuracy, run(0.9), baseline=run(0.92))
    assert "three or more" not in failure(mq.assert_accuracy, run(0.7), baseline=run(0.92))


def test_a_class_is_lost_only_if_it_is_against_every_run():
    y = np.r_[[2] * 4, Y]

    def model(found, accuracy):
        rare = np.where(np.arange(4) < found, 2, 0)
        return mq.Predictions(y, np.r_[rare, np.where(right(accuracy), Y, 1 - Y)])

    steady, shaky = (
        [model(*one) for one in zip(found, ACCURACIES, strict=False)]
        for found in ([4, 3, 4], [4, 0, 4])
    )
    assert "the class" in failure(mq.assert_recall, model(0, 0.9), cls=2, baseline=steady)
    assert passes(mq.assert_recall, model(0, 0.9), cls=2, baseline=shaky)


def test_a_run_that_failed_to_train_excuses_no_lost_class():
    y = np.r_[[2] * 4, Y]

    def model(rare, accuracy):
        return mq.Predictions(y, np.r_[[rare] * 4, np.where(right(accuracy), Y, 1 - Y)])

    baseline = [model(0, 0.5), *(model(2, accuracy) for accuracy in ACCURACIES)]
    message = failure(
        mq.assert_no_regression,
        model(0, 0.9),
        baseline,
        metrics=["accuracy", "recall"],
        tolerance=1,
    )
    assert "the class lost half its recall or more (4 rows broken" in message


def test_a_run_that_failed_to_train_excuses_no_slice():
    shops = {"shop": np.where(np.arange(len(Y)) < 200, "a", "b")}

    def model(is_right):
        return mq.Predictions(Y, np.where(is_right, Y, 1 - Y), columns=shops)

    broken = right(0.905) & (np.arange(len(Y)) >= 80)
    baseline = [model(right(accuracy)) for accuracy in (*ACCURACIES, 0.5)]
    assert "shop=a" in failure(mq.assert_no_regression, model(broken), baseline, scan="shop")


def test_runs_must_be_three_and_differ(tmp_path):
    first, second, *_ = runs()
    assert "3 or more" in refusal(mq.assert_no_regression, run(0.9), [first, second])
    assert "Runs 1 and 3" in refusal(mq.assert_no_regression, run(0.9), [first, second, run(0.92)])
    paths = [tmp_path / name for name in PATHS[:3]]
    assert "Runs 1 and 3" in refusal(mq.write_baseline, [first, second, run(0.92)], paths)
    assert "of its own" in refusal(mq.write_baseline, runs()[:3], paths[:1] * 3)
    assert list(tmp_path.iterdir()) == []


def test_runs_are_never_a_mix_of_recipes(tmp_path):
    old, new = ([tmp_path / folder / name for name in PATHS] for folder in ("old", "new"))
    mq.write_baseline(runs(), old)
    mq.write_baseline(runs(-0.1), new)
    mq.assert_no_regression(run(0.885), old)
    assert "never renewed alone" in refusal(mq.write_baseline, run(0.5), old[0])
    assert "stored together" in refusal(mq.assert_no_regression, run(0.885), [*old[:4], new[4]])


def test_an_update_renews_no_run_and_excuses_no_drop(project):
    paths = [project.root / name for name in PATHS]
    mq.write_baseline(runs(), paths)
    mq.write_baseline(run(0.8), project.root / "p.csv")
    project.write("modelquality.yaml", GATES)
    rows = (project.root / "p.csv").read_text().partition("\n")[2]
    project.write("p.csv", rows)
    before = [path.read_bytes() for path in paths]
    result = project.pytest("--modelquality-predictions=p.csv", "--modelquality-update")
    assert (result.returncode, [path.read_bytes() for path in paths]) == (1, before)
    assert "modelquality renew" in result.stdout

    commit(project.root)
    mq.write_baseline(runs(-0.1), paths)
    flags = (
        "--modelquality-predictions=p.csv",
        "--modelquality-base=HEAD",
        "--modelquality-json=r.json",
    )
    assert project.pytest(*flags).returncode == 0
    kinds = [
        one["kind"] for one in json.loads((project.root / "r.json").read_text())["concessions"]
    ]
    assert (kinds.count("renewed baseline"), "accepted drop" in kinds) == (5, True)
