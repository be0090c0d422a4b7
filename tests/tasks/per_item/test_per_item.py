"""Per-item values: their means, their repeats, and their baselines."""

import json

import numpy as np
import pandas as pd
import pytest
from cases import changed, exactly, failure, passes, refusal
from internals import comparison_of

import pytest_modelquality as mq

from_values = mq.Predictions.from_values
GRADES = np.random.default_rng(0).uniform(1, 5, 400)
TRIES = """id,epoch,topic,ok,sample_weight,note
b,1,law,true,1,x
a,1,code,False,3,y
b,2,law,TRUE,1,z
a,2,code,1,3,y
b,3,law,false,1,x
"""


def test_the_mean_is_weighted():
    evals = from_values(pd.DataFrame({"a": GRADES, "b": GRADES > 2}), sample_weight=GRADES)
    assert mq.measure(evals, "mean", of="b") == exactly(np.average(GRADES > 2, weights=GRADES))


def test_of_is_needed_only_for_several_values():
    evals = from_values({"correct": [1, 0], "judge": [4, 5]})
    assert mq.measure(from_values([True, False]), "mean") == 0.5
    assert mq.measure(from_values(pd.Series([1, 0], name="ok")), "mean", of="ok") == 0.5
    assert "Pick one with of=" in refusal(mq.assert_mean, evals, min=1)
    assert 'Did you mean "judge"' in refusal(mq.assert_mean, evals, of="juge", min=1)


def test_an_item_is_the_mean_of_its_repeats_and_counts_once(read_text):
    evals = read_text(TRIES, task="per_item", values="ok", repeats="epoch", missing="skip")
    assert (len(evals), mq.measure(evals, "mean")) == (2, exactly((2 / 3 + 3 / 2) / 4))
    assert mq.measure(evals.where(topic="law"), "mean") == exactly(2 / 3)
    assert "lower it most: lines 3, 2" in failure(mq.assert_mean, evals, min=0.9)


def test_a_column_is_blank_where_an_items_repeats_disagree(read_text):
    evals = read_text(TRIES, task="per_item", values="ok", repeats="epoch", missing="skip")
    assert mq.measure(evals.where(note=""), "mean") == exactly(2 / 3)
    assert "blank in every row" in refusal(mq.assert_mean, evals, by="epoch", min=0)


def test_neither_the_order_nor_the_number_of_repeats_changes_a_steady_item():
    ids, order = np.arange(1200) % 400, np.random.default_rng(1).permutation(1200)
    thrice = from_values({"v": GRADES[ids[order]]}, ids=ids[order], repeats=order)
    diff = mq.compare(thrice, from_values({"v": GRADES}, ids=range(400)), max_drop=0)
    assert (diff.passed, len(diff.broken), len(diff.fixed)) == (True, 0, 0)


@pytest.mark.parametrize(
    ("values", "options", "problem"),
    [
        ([1, None], {}, "blank or NaN"),
        (["true", ""], {}, "blank or NaN"),
        ([1, np.inf], {}, "infinite"),
        (np.array([1, 2], "m8[s]"), {}, "holds durations"),
        (["C", "I"], {}, "is not a number"),
        ([[1, 2], [3, 4]], {}, "one value for each row"),
        ([1, 0], {"ids": [7, 7]}, "repeated"),
        ([1, 0], {"repeats": [1, 2]}, "needs ids="),
        ([1, 0], {"ids": [7, 7], "repeats": [1, 1]}, "repeated"),
        ([1, 0], {"ids": [7, 7], "repeats": [1, 2], "sample_weight": [1, 2]}, "repeats of one"),
        ([1, 0], {"ids": [7, 7], "repeats": [1, 2], "groups": ["a", "b"]}, "repeats of one"),
        ([1, 0], {"better": {"w": "lower"}}, 'no value "w"'),
        ([1, 0], {"better": {"v": "less"}}, '"higher", "lower"'),
    ],
)
def test_bad_input_is_refused(values, options, problem):
    assert problem in refusal(from_values, {"v": values}, **options)


@pytest.mark.parametrize(
    ("text", "options", "problem"),
    [
        (TRIES, {}, "values=["),
        (TRIES, {"values": "ok", "truth": "p.csv"}, "need no truth="),
        (TRIES, {"values": ["id"], "ids": "id"}, "both identify a row"),
        ("id,ok\na,1\nb,0\nTotal,1\n", {"values": "ok"}, "row of totals"),
    ],
)
def test_bad_files_are_refused(read_text, text, options, problem):
    assert problem in refusal(read_text, text, task="per_item", **options)


def test_labels_are_refused():
    assert "from_values" in refusal(mq.Predictions, [1, 0], task="per_item")


@pytest.mark.parametrize(("broken", "fixed"), [(4, 0), (5, 0), (20, 10), (24, 10), (30, 18)])
def test_right_and_wrong_take_accuracys_rule(broken, fixed):
    classifiers = changed(100, broken, fixed, both_wrong=10)
    sizes = [broken, 10, fixed, 90 - broken - fixed]
    new, old = (from_values(np.repeat(right, sizes)) for right in ([0, 0, 1, 1], [1, 0, 0, 1]))
    (mean,) = comparison_of(new, old).checks
    (accuracy,) = comparison_of(*classifiers, metrics=["accuracy"]).checks
    assert (mean.verdict, mean.note) == (accuracy.verdict, accuracy.note)


@pytest.mark.parametrize(
    ("better", "factor", "does_pass"),
    [
        ("higher", 0.99, True),
        ("higher", 0.94, False),
        ("lower", 1.06, False),
        ("lower", 1.04, True),
    ],
)
def test_a_grade_may_lose_a_hundredth_of_its_scale_and_a_cost_gain_a_twentieth(
    better, factor, does_pass
):
    old, new = (from_values({"v": GRADES * k}, better={"v": better}) for k in (1, factor))
    assert passes(mq.assert_no_regression, new, old) == does_pass
    assert passes(mq.assert_no_regression, new, old, tolerance={"mean": "7%"})
    assert passes(mq.assert_mean, new, baseline=old, max_drop="5%") == does_pass


def test_a_mean_near_zero_is_not_blocked_by_noise():
    old, new = (np.random.default_rng(seed).normal(size=400) for seed in (0, 1))
    new, old = from_values(new - new.mean()), from_values(old - old.mean() + 0.01)
    assert passes(mq.assert_no_regression, new, old)


def test_both_sides_need_the_same_values_and_directions(tmp_path):
    one, both = from_values({"a": GRADES}), from_values({"a": GRADES, "b": GRADES})
    assert 'no value "b"' in refusal(mq.assert_no_regression, both, one)
    assert "would go unseen" in refusal(mq.assert_no_regression, one, both)
    assert passes(mq.assert_mean, both, of="a", baseline=one, max_drop=0)
    mq.write_baseline(from_values({"a": GRADES}, better={"a": "lower"}), tmp_path / "b.csv")
    assert "same direction" in refusal(mq.assert_no_regression, one, tmp_path / "b.csv")


def test_a_stored_baseline_keeps_odd_names_and_every_digit(tmp_path):
    evals = from_values({"id": GRADES, "=a|b, c; 5%": GRADES / 7}, better={"id": "lower"})
    mq.write_baseline(evals, tmp_path / "b.csv")
    checks = comparison_of(evals, tmp_path / "b.csv").checks
    assert [(check.verdict, check.drop) for check in checks] == [("passed", 0)] * 2


def test_an_ordinary_file_is_a_baseline_for_values_in_memory(tmp_path):
    pd.DataFrame({"id": range(400), "v": GRADES}).to_csv(tmp_path / "b.csv", index=False)
    worse = from_values({"v": GRADES - 0.5}, ids=range(400))
    assert "400 items got worse" in failure(mq.assert_no_regression, worse, tmp_path / "b.csv")


def test_the_search_covers_every_value():
    topic = np.resize(list("abcdefghij"), 400)
    fallen = np.where(topic == "c", GRADES - 1, GRADES)
    old = from_values({"first": GRADES > 2, "second": GRADES})
    new = from_values({"first": GRADES > 2, "second": fallen}, columns={"topic": topic})
    diff = mq.compare(new, old, scan=["topic"])
    assert (diff.passed, diff.slices["drop"][0]) == (False, pytest.approx(1))
    assert np.allclose(diff.broken.old - diff.broken.new, [1] * 40)
    assert "mean[second] in topic=c fell" in failure(
        mq.assert_no_regression, new, old, scan="topic"
    )


def test_a_users_metric_takes_of(own_metrics):
    @mq.metric(range=(0, 1))
    def pass_rate(values, at=4):
        return values >= at

    evals = from_values({"judge": [3, 4, 5, 5], "other": [0, 0, 0, 0]})
    assert [mq.measure(evals, "pass_rate", of="judge", at=at) for at in (4, 5)] == [0.75, 0.5]


def test_from_init_to_a_blocked_run(project):
    def write(slowdown):
        rows = [
            {"q": item, "try": n, "ok": bool(grade > 2), "secs": grade * slowdown}
            for item, grade in enumerate(GRADES)
            for n in (1, 2)
        ]
        project.write("e.jsonl", "\n".join(map(json.dumps, rows)))

    write(1)
    options = "--task per_item --values ok,secs --better ok=higher,secs=lower --ids q --repeats try"
    assert project.run("modelquality", "init", "e.jsonl", *options.split()).returncode == 0
    assert "{metric: mean, of: secs, max: " in project.read("modelquality.yaml")
    write(1.2)
    run = project.pytest("--modelquality-html=report.html")
    assert "2 failed, 2 passed" in run.stdout
    assert "FAILED modelquality.yaml::mean[secs]" in run.stdout
    assert "Spread of secs" in project.read("report.html")


def test_a_gate_that_the_worst_would_pass_is_warned_of(project):
    project.write("e.csv", "secs\n1.5\n2.5\n")
    project.write(
        "modelquality.yaml",
        """
        predictions: {path: e.csv, task: per_item, values: {secs: lower}}
        gates:
          - {metric: mean, max: 3}
        """,
    )
    assert "no-skill model (the worst value on every item)" in project.pytest().stdout


@pytest.mark.parametrize(
    ("record", "varied", "values", "ids"),
    [
        (
            {"doc": {"q": "?"}, "target": "2", "resps": [[["-1.5", "False"]]], "filter": "none"},
            {"doc_id": [0, 1], "acc": [1.0, 0.0]},
            ["acc"],
            ["doc_id", "filter"],
        ),
        (
            {"promptIdx": 0, "score": 0.5, "response": {"output": "Hi"}, "gradingResult": None},
            {"testIdx": [0, 1], "success": [True, False]},
            ["success", "score"],
            ["testIdx", "promptIdx"],
        ),
    ],
    ids=["lm-evaluation-harness", "promptfoo"],
)
def test_what_other_tools_write(read_text, record, varied, values, ids):
    lines = [json.dumps(record | {key: both[at] for key, both in varied.items()}) for at in (0, 1)]
    evals = read_text("\n".join(lines), "log.jsonl", task="per_item", values=values, ids=ids)
    assert [mq.measure(evals, "mean", of=name) for name in values] == [0.5] * len(values)


@pytest.mark.parametrize("shift", [0, -3], ids=["of one sign", "around 0"])
def test_a_few_wild_values_are_never_taken_for_chance(shift):
    old = GRADES + shift
    new = np.r_[-1000, -1000, old[2:]]
    said = failure(mq.assert_no_regression, from_values(new), from_values(old))
    assert "whatever chance explains" in said


@pytest.mark.parametrize("stray", [1 + 1e-7, -1e-7])
def test_rounding_does_not_loosen_the_rule_for_shares(stray):
    old, new = (np.r_[stray, np.arange(999) < right] for right in (900, 870))
    assert "tolerance of 0.01" in failure(
        mq.assert_no_regression, from_values(new), from_values(old)
    )


@pytest.mark.parametrize("text", ["ok\n1\n\n0\n", 'ok\n1\n""\n0\n', "ok,s\n1,2\n,\n0,2\n"])
def test_an_item_with_no_score_is_not_taken_for_an_empty_row(read_text, text):
    values = text.split()[0].split(",")
    assert "line 3" in refusal(read_text, text, task="per_item", values=values)
    assert len(read_text("id,ok\na,1\n,\n\nb,0\n", task="per_item", values="ok")) == 2


def test_a_value_needs_a_name():
    assert "named columns" in refusal(from_values, {"": [1, 0]})
