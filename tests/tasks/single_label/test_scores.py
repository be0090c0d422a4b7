"""What scores mean, and which class each column belongs to."""

import numpy as np
import pandas as pd
import pytest
from cases import Sample, exactly, refusal
from scipy.special import softmax
from sklearn import metrics as sk

import pytest_modelquality as mq
from pytest_modelquality import Predictions, measure

Y = [0, 1]
SCORE = [0.2, 0.7]
MATRIX = [[0.8, 0.2], [0.3, 0.7]]


def accuracy(y, y_score, **options):
    return measure(Predictions(y, y_score=y_score, **options), "accuracy")


@pytest.mark.parametrize(
    ("scores", "options", "cause"),
    [
        ([0.1, np.nan], {"y_pred": Y}, "row 1"),
        ([-2.0, 3.0], {}, "threshold="),
        ([-2.0, 3.0], {"score_type": "probabilities"}, "not probabilities"),
        (SCORE, {"score_type": "logit"}, "logits"),
        (SCORE, {"y_pred": Y, "y_confidence": [0.9, 0.9]}, "not both"),
        ({0: SCORE, 1: [0.5]}, {}, "same length"),
        ({0: MATRIX, 1: SCORE}, {}, "one column of lists"),
        ([[], []], {}, "empty list"),
    ],
)
def test_unusable_scores_are_refused(scores, options, cause):
    assert cause in refusal(accuracy, Y, scores, **options)


@pytest.mark.parametrize(
    ("y", "scores", "options", "cause"),
    [
        ([-1, 1], SCORE, {}, "pos_label="),
        ([0, 1, 2], [0.1, 0.9, 0.3], {"pos_label": 1}, "3 classes"),
        (["a", "b"], MATRIX, {}, "classes="),
        (["a", "b"], MATRIX, {"y_pred": ["a", "b"]}, "order of the scores"),
        (["a", "b"], MATRIX, {"classes": ["a", "b"], "threshold": 0.5}, "needs a positive class"),
        ([1, 2, 3], np.eye(3) * 0.7 + 0.1, {}, "classes="),
        ([1, 2, 3], pd.DataFrame(np.eye(3) * 0.7 + 0.1), {}, "classes="),
        (Y, MATRIX, {"classes": [0, 1, 2]}, "one class for each score"),
        (list("abc"), {"a": [3, 1, 1], "b": [1, 3, 0]}, {}, 'no score for class "c"'),
        (Y, {1: SCORE, "true": SCORE}, {}, "two columns for class 1"),
    ],
)
def test_the_class_of_a_score_is_never_guessed(y, scores, options, cause):
    assert cause in refusal(accuracy, y, scores, **options)


@pytest.mark.parametrize(
    ("arguments", "name", "cause"),
    [
        ({"y_true": [0, 1], "y_score": [0, 1]}, "auc", "hard predictions"),
        ({"y_true": [0, 1], "y_score": [[1, 0], [0, 1]]}, "log_loss", "one-hot"),
        ({"y_true": [0, 1], "y_score": [[2.0, -1], [0, 3]]}, "auc", 'score_type="logits"'),
        ({"y_true": [0, 1], "y_score": [[0.9, 0.3], [0.1, 0.9]]}, "auc", "sum"),
        ({"y_true": [0, 1], "y_pred": [0, 1], "y_score": [0.8, 0.7]}, "auc", "y_confidence="),
        ({"y_true": [0, 1], "y_score": [-2.0, 3]}, "brier", "needs probabilities"),
        ({"y_true": [0, 1], "y_confidence": [0.8, 0.7]}, "auc", "y_pred"),
        ({"y_true": [0, 1], "y_pred": [0, 1], "y_confidence": [80, 70]}, "auc", "from 0 to 1"),
        (
            {"y_true": [0, 1, 2], "y_pred": [0, 1, 2], "y_confidence": [0.8, 0.7, 0.9]},
            "log_loss",
            "each class",
        ),
    ],
)
def test_doubtful_scores_give_no_score_metric(arguments, name, cause):
    assert cause in refusal(lambda: measure(Predictions(**arguments), name))


@pytest.mark.parametrize("scores", [[[2.0, -1], [0, 3]], [0, 1]], ids=["unscaled", "hard"])
def test_doubtful_scores_still_give_predictions(scores):
    assert accuracy(Y, scores) == 1


@pytest.mark.parametrize(
    ("scores", "kind"), [([0, 1], "probabilities"), ([[2.0, -1], [0, 3]], "raw")]
)
def test_score_type_settles_a_doubt(scores, kind):
    assert measure(Predictions(Y, y_score=scores, score_type=kind), "auc") == 1


def test_probabilities_just_out_of_range_are_clipped():
    assert measure(Predictions(Y, y_score=[-0.001, 1.00001]), "brier") == 0


def test_rounded_probabilities_need_not_sum_to_exactly_one():
    assert measure(Predictions(Y, y_score=[[0.67, 0.34], [0.33, 0.66]]), "auc") == 1


def test_scores_alone_are_cut_at_a_half():
    assert measure(Predictions([1, 1], y_score=[0.4, 0.5]), "recall") == 0.5


def test_predictions_win_over_scores():
    assert measure(Predictions([1, 1], [0, 0], [0.4, 0.6]), "recall") == 0


def test_a_threshold_wins_over_predictions():
    assert measure(Predictions([1, 1], [0, 0], [0.4, 0.6], threshold=0.4), "recall") == 1


def test_a_float32_score_meets_the_threshold_that_it_prints_as():
    assert measure(Predictions([1], y_score=np.float32([0.7]), threshold=0.7), "recall") == 1


def test_columns_bind_by_name():
    frame = pd.DataFrame(np.eye(3) * 0.7 + 0.1, columns=["prob_low", "prob_mid", "prob_high"])
    assert measure(Predictions(["low", "mid", "high"], y_score=frame), "auc", average="macro") == 1


def test_one_named_column_is_of_the_positive_class():
    assert measure(Predictions(["ok", "fraud"], y_score={"fraud": [0.1, 0.9]}), "auc") == 1


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_tie_does_not_go_by_column_order(order):
    assert accuracy(["a"], pd.DataFrame({name: [0.5] for name in order})) == 1


@pytest.mark.parametrize("classes", [2, 4])
def test_logits_go_through_a_softmax(classes):
    sample = Sample.draw(0, classes, decimals=9)
    logits = np.log(sample.scores) * 3 + 5
    preds, stated = Predictions(sample.y, y_score=logits, score_type="logits"), softmax(logits, 1)
    assert measure(preds, "log_loss") == exactly(sk.log_loss(sample.y, stated))
    assert measure(preds, "auc", cls=1) == exactly(sk.roc_auc_score(sample.y == 1, stated[:, 1]))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("cls", [0, 1])
def test_large_logits_keep_their_order(classes, cls):
    logits = np.zeros((4, classes), np.float32)
    logits[:, 1] = [900, 901, 902, 903]
    assert (
        measure(Predictions([0, 0, 1, 1], y_score=logits, score_type="logits"), "auc", cls=cls) == 1
    )


class TestConfidenceInThePredictedClass:
    @pytest.fixture
    def two_classes(self):
        return Predictions(list("aabb"), list("aaba"), y_confidence=[0.9, 0.8, 0.7, 0.6])

    @pytest.mark.parametrize("cls", ["a", "b"])
    def test_ranks_either_of_two_classes(self, two_classes, cls):
        assert measure(two_classes, "auc", cls=cls) == 1

    def test_names_no_positive_class(self, two_classes):
        assert "cls=" in refusal(measure, two_classes, "auc")

    def test_gives_the_calibration_of_several_classes(self):
        preds = Predictions(list("abc"), list("abb"), y_confidence=[0.95, 0.95, 0.35])
        assert measure(preds, "calibration_error") == pytest.approx((0.1 + 0.35) / 3)


@pytest.mark.parametrize("own", "ac")
def test_one_score_decides_between_the_two_classes_that_a_view_leaves(own, tmp_path):
    other = "ac".replace(own, "")
    labels, scores = [own, own, other, other, "b"] * 20, [0.9, 0.4, 0.2, 0.1, 0.7] * 20
    table = {"id": range(100), "label": labels, f"p_{own}": scores}
    whole = mq.read_predictions(table)
    preds = whole.where(label=["a", "c"])
    assert "3 classes" in refusal(mq.measure, whole, "accuracy")
    assert mq.measure(preds, "accuracy") == 0.75
    assert mq.measure(preds.at_threshold(0.3), "accuracy") == 1
    assert mq.measure(preds, "auc", cls=other) == 1
    assert mq.measure(preds, "log_loss") == pytest.approx(-np.log([0.9, 0.4, 0.8, 0.9]).mean())
    mq.write_baseline(preds, tmp_path / "b.csv")
    worse = mq.read_predictions(table | {f"p_{own}": scores[::-1]}).where(label=["a", "c"])
    for baseline in preds, tmp_path / "b.csv":
        mq.assert_no_regression(preds, baseline)
        with pytest.raises(mq.GateFailed):
            mq.assert_no_regression(worse, baseline)
