import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from pytest_modelquality import (
    GateFailed,
    InputError,
    Predictions,
    assert_agreement,
    assert_no_regression,
    check,
    read_predictions,
    write_baseline,
)

BIG, INF, NAN = 2**53, np.inf, np.nan
IMAGES = np.arange(24).reshape(4, 2, 3)
GATE = "predictions: p.csv\ngates:\n  - {metric: agreement, baseline: b.csv, min: 0.9%s}\n"


def assert_share(share, new, old, **keywords):
    assert_agreement(new, old, min=share, **keywords)
    if share < 1:
        with pytest.raises(GateFailed):
            assert_agreement(new, old, min=share + 1e-6, **keywords)


def unlabelled(answers, **keywords):
    return Predictions(y_pred=answers, task="unlabelled", **keywords)


def write(path, answers, **columns):
    ids = [f"r{at}" for at in range(len(answers))]
    pd.DataFrame({"id": ids, "pred": answers, **columns}).to_csv(path, index=False)


CASES = [
    (["a", "b", "b", "c"], np.array(["a", "b", "c", "c"]), {}, 0.75),
    ([1, "1", 1.0, True, "true"], ["1", 1.0, True, 1, 1], {}, 1),
    (["007", "7"], [7, 7], {}, 0.5),
    (np.array([True, False]), pd.Series([1, 1]), {}, 0.5),
    (["a", None, NAN, ""], ["a", None, NAN, ""], {}, 0.25),
    ([1, NAN], [1, NAN], {}, 0.5),
    (np.ma.array([1, 2], mask=[0, 1]), [1, 2], {}, 0.5),
    ([BIG + 1, 1], np.array([BIG, 1], float), {}, 0.5),
    ([BIG + 2, 2**70 + 1], [BIG, 2**70], {"atol": 1}, 0.5),
    ([BIG + 1, 1, 2], np.array([BIG, 1.25, INF]), {"atol": 0.5}, 1 / 3),
    (np.uint8([0, 3]), np.uint8([255, 4]), {"atol": 1}, 0.5),
    ([INF, 1, INF, INF], [INF, INF, -INF, 1], {"rtol": 0.1}, 0.25),
    ([110.0, 100.0], [100.0, 110.0], {"rtol": 0.095}, 0.5),
    (np.float32([0.1, 0.5]), [0.1, 0.5], {"atol": 0}, 0.5),
    (np.float32([0.1, 0.5]), np.float32([0.1, 0.5]), {"atol": 0}, 1),
    ([[1, 2], [3, 4]], np.array([[1, 2], [3, 5]]), {}, 0.5),
    (np.array([[1], [2]]), [1, 2], {}, 1),
    (pd.DataFrame({"a": [1, 2], "b": [3, 4]}), pd.DataFrame({"b": [3, 4], "a": [1, 2]}), {}, 1),
    ([{"a": 0.1, "b": 0.9}], [{"b": 0.9, "a": 0.1}], {"atol": 0}, 1),
    ([BIG + 1, 0.5, 1.2345678e30, -INF], [BIG, 0.5, 1.2345678e30, -INF], {"atol": 0}, 0.75),
    ([str(BIG), "0.5"], [str(BIG + 1), "0.5"], {"atol": 0}, 0.5),
    (pd.Series([[BIG, 0.5], [1, 2]]), pd.Series([[BIG + 1, 0.5], [1, 2]]), {"atol": 0}, 0.5),
    (pd.DataFrame({"": [1, 2], "a": [3, 4]}), pd.DataFrame({"": [1, 0], "a": [3, 4]}), {}, 0.5),
    (IMAGES, np.minimum(IMAGES, 22), {}, 0.75),
    (IMAGES / 7, np.minimum(IMAGES, 16) / 7, {"atol": 0.2}, 0.75),
    (IMAGES.tolist(), np.minimum(IMAGES, 22), {}, 0.75),
    (IMAGES.astype(str), np.minimum(IMAGES, 22).astype(str), {}, 0.75),
    (np.ones((2, 1, 1)), [1, 2], {}, 0.5),
    (["=1+1", "a,b"], ["=1+1", "a"], {}, 0.5),
]


@pytest.mark.parametrize(("new", "old", "keywords", "share"), CASES)
def test_the_share_in_memory_and_against_a_stored_baseline(new, old, keywords, share, tmp_path):
    assert_share(share, new, old, **keywords)
    write_baseline(unlabelled(old), tmp_path / "b.csv")
    assert_share(share, new, tmp_path / "b.csv", **keywords)


def test_images_pair_by_id_and_take_slices():
    old = unlabelled(IMAGES[::-1], ids=list("dcba"))
    new = unlabelled(np.minimum(IMAGES, 20), ids=list("abcd"), columns={"site": list("xxyy")})
    assert_share(0.5, new, old, by="site")
    assert_share(1, new.where(site="x"), old)
    with pytest.raises(GateFailed, match=r"largest differences[\s\S]*d.* 3\n"):
        assert_agreement(new, old, min=1)


def test_numbers_agree_as_numpy_says():
    old = np.random.default_rng(0).normal(size=(30_000, 3))
    new = old.astype(np.float16)
    share = np.isclose(new.astype(float), old, atol=1e-5, rtol=3e-4).all(axis=1).mean()
    assert 0.1 < share < 0.9
    assert_share(share, new, old, atol=1e-5, rtol=3e-4)


@pytest.mark.parametrize(
    ("new", "old", "keywords", "message"),
    [
        ([], [], {}, "no rows"),
        ([1, 1], [1], {}, "1 row and the candidate 2"),
        ([1, 1], 1, {}, "array-like"),
        ([[1, 1], [1, 1]], [1, 1], {}, "same columns"),
        (IMAGES, IMAGES.reshape(4, 3, 2), {}, "same columns"),
        (np.ones((2, 3, 0)), np.ones((2, 3, 0)), {}, "numbers in every row"),
        (np.ones((0, 3, 2)), np.ones((0, 3, 2)), {}, "no rows"),
        ([0.5], [0.5], {}, "atol"),
        (["a"], ["a"], {"atol": 1}, "are for numbers"),
        ([1], [1], {"atol": -1}, "0 or more"),
        ([1], [1], {"rtol": INF}, "finite"),
        ([1], [1], {"min": None}, "min="),
        ([1], [1], {"min": 99}, "0.99"),
        (pd.Series([1, 2]), pd.Series([1, 2], [1, 0]), {}, "another order"),
        (unlabelled([1], ids=["a"]), unlabelled([1, 1], ids=["a", "b"]), {}, "cannot be found"),
        (unlabelled([1, 1], ids=["a", "b"]), unlabelled([1], ids=["a"]), {}, "lacks 1 row"),
        (Predictions.from_confusion([[1, 0], [0, 1]], [0, 1]), [0, 1], {}, "row with row"),
    ],
)
def test_refusals(new, old, keywords, message):
    with pytest.raises(InputError, match=message):
        assert_agreement(new, old, **{"min": 0.5, **keywords})


def test_an_output_is_not_compared_with_itself(tmp_path):
    write(path := tmp_path / "p.csv", answers := ["a", "b"])
    array, preds = np.arange(3), read_predictions(path, task="unlabelled")
    for new, old in (
        (answers, answers),
        (array[:], array),
        (preds, path),
        (preds.where(id="r0"), preds),
    ):
        with pytest.raises(InputError, match="could never fail"):
            assert_agreement(new, old, min=1)


def test_ids_weights_slices_and_views():
    old = unlabelled(list("abab"), ids=list("wxyz"))
    more = {"ids": list("zyxw"), "columns": {"g": [0, 0, 1, 1]}}
    assert_share(0.75, new := unlabelled(list("baaa"), **more), old)
    assert_share(0.5, new, old, by="g")
    assert_share(1, new.where(g=0), old)
    assert_share(0.4, unlabelled(list("baaa"), sample_weight=[1, 1, 6, 2], **more), old)
    with pytest.raises(GateFailed, match="nothing was measured"):
        assert_agreement(new, old, by="g", skip_below=3, min=0.1)


def test_the_bound_is_clopper_and_pearsons_and_groups_widen_it():
    new, old, bound = np.arange(200) < 10, np.zeros(200), beta.ppf(0.05, 190, 11)
    assert_share(bound - 1e-7, new, old, confidence=0.95)
    grouped = unlabelled(new, groups=np.arange(200) // 10)
    with pytest.raises(GateFailed):
        assert_agreement(grouped, old, min=bound - 0.05, confidence=0.95)


@pytest.mark.parametrize(
    ("task", "truth", "new", "old", "shown"),
    [
        ("classification", list("abca"), list("abcc"), list("abca"), r"a +c +1"),
        (
            "spans",
            [["B-A", "O"]] * 4,
            [["B-A", "O"]] * 4,
            [["B-A", "O"]] * 3 + [["O", "B-A"]],
            "1, 2, A",
        ),
        ("regression", [1, 2, 3, 4], [1, 2, 3, 9], [1, 2, 3, 5], r" 3 .* 4\n"),
        ("multilabel", [["a"], ["a", "b"]] * 2, [["a"]] * 4, [["a"]] * 3 + [["b", "a"]], "a, b +a"),
    ],
)
def test_every_task(task, truth, new, old, shown, tmp_path):
    new, old = (Predictions(truth, answers, task=task) for answers in (new, old))
    write_baseline(old, tmp_path / "b.csv")
    for baseline in old, tmp_path / "b.csv":
        assert_share(0.75, new, baseline)
        with pytest.raises(GateFailed, match=shown):
            assert_agreement(new, baseline, min=1)


def test_every_value_of_an_item_must_agree():
    new = Predictions.from_values({"a": [1, 0], "b": [1, 1]})
    assert_share(0.5, new, Predictions.from_values({"b": [1, 0], "a": [1, 0]}))


def test_a_tolerance_brings_in_the_scores_by_class():
    scores = np.array([[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6]])
    old = Predictions(list("abc"), y_score=scores[:, ::-1], classes=list("cba"))
    scores[0] = 0.6, 0.3, 0.1
    new = Predictions(list("abc"), y_score=scores, classes=list("abc"))
    assert_share(1, new, old)
    assert_share(2 / 3, new, old, atol=0.01)
    assert_share(1, new, list("abc"))
    assert_share(1, list("abc"), old)


def test_a_tolerance_never_passes_over_scores_that_were_not_read(tmp_path):
    write(tmp_path / "p.csv", [0, 1], score=[0.1, 0.9])
    write(tmp_path / "b.csv", [0, 1], score=[0.1, 0.6])
    (gates := tmp_path / "modelquality.yaml").write_text(GATE % ", atol: 1e-3")
    with pytest.raises(InputError, match="y_pred="):
        check(gates)
    named = GATE.replace("p.csv", "{path: p.csv, y_pred: [pred, score], task: unlabelled}")
    gates.write_text(named % ", atol: 1e-3")
    assert check(gates).metrics() == {"agreement": 0.5}


def test_answers_with_no_labels_have_no_quality():
    with pytest.raises(InputError, match="assert_agreement"):
        assert_no_regression(unlabelled([1, 2]), unlabelled([1, 2]))


def test_a_stored_baseline_through_its_life(project):
    project.write("modelquality.yaml", GATE % "")
    write(project.root / "p.csv", ["ham"] * 10)
    assert "does not exist" in project.pytest().stdout
    assert project.pytest("--modelquality-update").returncode == 0
    stored = project.read("b.csv")

    write(project.root / "p.csv", ["ham"] * 7 + ["spam", "spam", "Ann Lee lives at 4 Elm Row"])
    run = project.pytest("--modelquality-json=r.json", "--modelquality-markdown=r.md")
    assert (run.returncode, project.read("b.csv")) == (1, stored)
    report = json.loads(project.read("r.json"))
    assert report["verdict"] == "blocked"
    assert report["evidence"][0]["tables"][0]["rows"][0] == ["ham", "spam", "2"]
    assert "spam" in project.read("r.md")
    assert "Ann Lee" not in project.read("r.md") + project.read("r.json")

    run = project.pytest("--modelquality-update")
    assert (run.returncode, "1.000 -> 0.700" in run.stdout) == (0, True)
    assert project.pytest().returncode == 0


@pytest.mark.parametrize(
    ("answers", "shown"),
    [([1, 2], "Every row agrees"), ([1, 3], "commonest flips"), ([1, 2.5], "largest differences")],
)
def test_the_command_line_shows_what_changed(answers, shown, project):
    write(project.root / "b.csv", [1, 2])
    write(project.root / "p.csv", answers)
    flags = "--task=unlabelled", "--baseline=b.csv", "--html=r.html"
    assert shown in project.run("modelquality", "show", "p.csv", *flags).stdout
    assert "agreement" in project.read("r.html")
