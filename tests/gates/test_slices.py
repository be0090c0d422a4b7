"""by= and skip_below=."""

from functools import partial

import numpy as np
import pytest
from cases import failure, passes, refusal, regions

import pytest_modelquality as mq


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [
        ("accuracy", {"min": 0.1, "skip_below": 3}, "by="),
        ("accuracy", {"min": 0.1, "by": []}, "name of a column"),
        ("accuracy", {"min": 0.1, "by": "regoin"}, "no column"),
        ("accuracy", {"min": 0.1, "by": "id", "skip_below": -1}, "above 0"),
    ],
)
def test_senseless_slices_are_refused(worked, name, keywords, cause):
    assert cause in refusal(mq.assert_metric, worked("documents_old"), name, **keywords)


def test_every_failing_slice_is_named_worst_first():
    first, second, third, *_ = failure(
        mq.assert_recall, regions(), by="region", min=0.9
    ).splitlines()
    assert first.startswith("recall[1] in Region=NA is undefined")
    assert second.startswith("recall[1] in Region=(blank) = 0.250")
    assert third.startswith("recall[1] in Region=US = 0.500")


def test_hundreds_of_failing_slices_are_all_named():
    preds = mq.Predictions([1] * 300, [0] * 300, columns={"shop": range(300)})
    words = failure(mq.assert_recall, preds, by="shop", min=0.5).replace(";", " ").split()
    assert set(words) >= {f"shop={n}" for n in range(300)}


@pytest.mark.parametrize("pred", [[0, 1], [1, 0]])
def test_slices_with_long_and_similar_names_are_kept_apart(pred):
    names = [f"{'x' * 60}{middle}{'x' * 60}" for middle in "ab"]
    preds = mq.Predictions([1, 1], pred, columns={"s": names})
    assert not passes(mq.assert_recall, preds, by="s", min=1)


def test_several_columns_make_a_slice_of_each_combination():
    text = failure(mq.assert_accuracy, regions(), by=["region", "web"], min=0.6)
    assert "Region=US, web=False" in text


def test_skip_below_counts_rows_of_the_class():
    assert passes(mq.assert_recall, regions(), by="region", min=0.25, skip_below=1)


def test_skip_below_counts_all_rows_where_the_gate_has_no_class():
    assert passes(mq.assert_accuracy, regions(), by="region", min=0.25, skip_below=4)


def test_a_slice_of_exactly_skip_below_rows_is_checked():
    assert not passes(mq.assert_recall, regions(), by="region", min=0.5, skip_below=4)


def test_a_skipped_slice_is_named():
    text = failure(mq.assert_recall, regions(), by="region", min=1, skip_below=1)
    assert "skipped: recall[1] Region=NA" in text


def test_skipping_every_slice_fails():
    text = failure(mq.assert_recall, regions(), by="region", min=0, skip_below=5)
    assert "every slice was skipped" in text


def test_a_class_that_every_slice_skips_fails():
    preds = mq.Predictions(["a"] * 20 + ["b"] * 8, ["a"] * 28, columns={"r": ["x", "y"] * 14})
    text = failure(mq.assert_recall, preds, per_class=True, by="r", skip_below=5, min=0.9)
    assert "recall[b] is undefined" in text


@pytest.fixture
def one_slice_lacks_c():
    labels = list("ABCAB")
    return mq.Predictions(labels, labels, classes=list("ABC"), columns={"s": [0, 0, 0, 1, 1]})


def test_an_average_in_a_slice_covers_the_classes_that_it_holds(one_slice_lacks_c):
    assert passes(mq.assert_macro_f1, one_slice_lacks_c, by="s", min=1)


def test_per_class_needs_every_class_in_every_slice(one_slice_lacks_c):
    assert not passes(mq.assert_recall, one_slice_lacks_c, by="s", per_class=True, min=0)


@pytest.mark.parametrize("name", ["accuracy", "macro_f1", "auc", "log_loss", "error_rate"])
def test_a_slice_without_weight_is_undefined(name):
    y = [0, 1, 1]
    preds = mq.Predictions(y, y, [0.1, 0.8, 0.9], sample_weight=[1, 1, 0], columns={"s": [0, 0, 1]})
    assert "s=1 is undefined" in failure(mq.assert_metric, preds, name, by="s", max=1)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        *(("recall", 10), ("fnr", 10), ("fpr", 90), ("specificity", 90)),
        *(("flag_rate", 100), ("prevalence", 100), ("precision", 30), ("f1", 30), ("auc", 30)),
    ],
)
def test_skip_below_counts_the_rows_that_the_metric_rests_on(name, rows):
    """Of 100 rows, 10 are positive and 30 are flagged."""
    score = np.linspace(0.8, 0.1, 100)
    y, flagged = 1 * (np.arange(100) < 10), 1 * (np.arange(100) < 30)
    gate = partial(mq.assert_metric, mq.Predictions(y, flagged, score, columns={"s": 0 * y}), name)
    assert passes(gate, by="s", min=0, skip_below=rows)
    assert "every slice was skipped" in failure(gate, by="s", min=0, skip_below=rows + 1)


@pytest.mark.parametrize("by", ["empty", ["full", "empty"]])
def test_a_column_that_is_blank_in_every_row_is_refused(by):
    preds = mq.Predictions([0, 1], [0, 1], columns={"empty": [None, ""], "full": [1, 2]})
    assert "blank in every row" in refusal(mq.assert_accuracy, preds, by=by, min=0.5)


@pytest.mark.parametrize("cls", ["a", "b"])
@pytest.mark.parametrize("name", ["recall", "precision", "specificity", "f1", "auc"])
def test_many_small_slices_read_as_each_does_alone(monkeypatch, name, cls):
    random = np.random.default_rng(0)
    preds = mq.Predictions(
        random.choice(["a", "b"], 600),
        random.choice(["a", "b", ""], 600),
        y_score=random.random(600).round(1),
        pos_label="b",
        allow_invalid=True,
        columns={"shop": random.integers(150, size=600)},
    )

    def results():
        gate = partial(failure, mq.assert_metric, preds, name, cls=cls, by="shop")
        values = mq.measure(preds, name, cls=cls, by="shop")
        return (
            repr(list(values.items())),
            gate(min=0.9),
            gate(min=0.99, reduce="mean", skip_below=3),
        )

    at_once = results()
    monkeypatch.setattr("pytest_modelquality.core.rows._MANY_SLICES", 1000)
    assert at_once == results()
