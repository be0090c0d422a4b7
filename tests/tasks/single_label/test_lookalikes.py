"""What only looks like classes or scores is refused; what merely resembles that is read."""

import numpy as np
import pandas as pd
import pytest
from cases import Sample, refusal

import pytest_modelquality as mq
from pytest_modelquality import Predictions, measure


def accuracy(*arguments, **options):
    return measure(Predictions(*arguments, **options), "accuracy")


@pytest.mark.parametrize(
    ("y", "pred", "cause"),
    [
        ([0, 1, -100, -100], [0, 0, -100, -100], "padding"),
        ([0, 1, -100, -100], [0, 0, 1, 1], "padding"),
        ([0, 0, 1, 1], [-1, 1, 1, 1], "number the classes differently"),
        ([-1, -1, 1, 1], [0, 1, 1, 1], "number the classes differently"),
        ([False, False, True], [-1, 1, 1], "number the classes differently"),
        ([1, 2, 3], [0, 1, 2], "number the classes differently"),
        ([3, 4, 5] * 7, [4, 5, 6] * 7, "number the classes differently"),
        (["ant|bee", "ant", "bee"], ["ant"] * 3, 'task="multilabel"'),
        (["ant, bee", "ant", "ant"], ["ant", "ant", "bee"], 'task="multilabel"'),
        (np.arange(30) / 4, np.arange(30) / 4, 'task="regression"'),
    ],
)
def test_what_is_no_class_is_refused_unless_listed(y, pred, cause):
    assert cause in refusal(Predictions, y, pred)
    expected = np.mean([one == other for one, other in zip(y, pred, strict=True)])
    if not isinstance(y[0], bool):
        assert accuracy(y, pred, classes=list({*y, *pred})) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "pred", "expected"),
    [
        ([-100, 0, 100, 100], [-100, 0, 0, 0], 0.5),
        ([0, 1, 0, 1], [0, 1, -1, -1], 0.5),
        ([3, 4], [4, 5], 0),
        ([0, 1, 2] * 9, [1, 2, 0] * 9, 0),
        (["a|b", "c|d"], ["a|b", "a|b"], 0.5),
        (["cat, tabby", "cat"], ["cat", "cat"], 0.5),
        (["total", "date"], ["total", "total"], 0.5),
    ],
    ids=["scale", "abstains", "few-ratings", "always-one-off", "bars", "commas", "receipts"],
)
def test_ordinary_classes_are_read(y, pred, expected):
    assert accuracy(y, pred) == expected


@pytest.mark.parametrize(
    ("y", "pred", "codes"),
    [
        ([1, 0, 0, 1], [-1, 1, 1, 1], {-1: 1, 1: 0}),
        ([1, 2, 3, 3], [0, 1, 2, 1], {0: 1, 1: 2, 2: 3}),
    ],
)
def test_mapping_the_codes_is_a_remedy(y, pred, codes):
    assert accuracy(y, pred, classes=codes) == 0.75


@pytest.mark.parametrize("cells", [["[0]", "[1]", "[1]", "[1]"], [[0], [1], [1], [1]]])
def test_lists_of_one_class_are_classes(cells):
    preds = mq.read_predictions(pd.DataFrame({"label": [0, 1, 1, 0], "pred": cells}))
    assert (preds.classes, measure(preds, "accuracy")) == (("0", "1"), 0.75)
    assert "no scores" in refusal(measure, preds, "auc")


def test_lists_of_one_fraction_are_scores():
    frame = pd.DataFrame({"label": [0, 1, 1], "pred": ["[0.1]", "[0.4]", "[0.9]"]})
    assert measure(mq.read_predictions(frame), "auc") == 1


class Tensor:
    def __init__(self, values):
        self.values = values

    def detach(self):
        return np.array(self.values)

    def __len__(self):
        return len(self.values)

    def __iter__(self):
        return map(Tensor, self.values)


def test_a_tensor_can_list_the_classes():
    assert Predictions([7, 3], [7, 7], classes=Tensor([7, 3])).classes == ("7", "3")


@pytest.mark.parametrize("scores", [[0.3, 0.1] * 10, [[0.7, 0.3], [0.1, 0.9]] * 10])
def test_probabilities_are_not_logits(scores):
    assert "valid probabilities" in refusal(
        accuracy, [0, 1] * 10, None, scores, score_type="logits"
    )


def test_a_few_logits_may_lie_between_0_and_1():
    assert accuracy([0, 1], None, [0.3, 0.1], score_type="logits") == 0.5


def test_a_stored_baseline_of_such_logits_still_opens(tmp_path):
    y, logits = [0, 1] * 15, [0.3, 0.6] * 14 + [-4, 4]
    preds = Predictions(y, None, logits, score_type="logits", columns={"x": np.abs(logits) < 1})
    mq.write_baseline(preds.where(x=True), tmp_path / "b.csv")
    mq.assert_auc(preds.where(x=True), baseline=tmp_path / "b.csv", max_drop=0)


def test_the_advice_names_percent():
    assert "percent" in refusal(accuracy, [0, 1, 1, 0], None, [10, 80, 40, 30])


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_sorted_by_rank_are_refused_unless_named(classes):
    y, ranked = np.arange(240) % classes, -np.sort(-Sample.draw(0, classes).scores)
    assert "falling order" in refusal(accuracy, y, None, ranked)
    assert accuracy(y, None, dict(enumerate(ranked.T))) == pytest.approx(1 / classes)


def test_a_rare_class_need_never_reach_a_half():
    scores = [[0.9, 0.1]] * 27 + [[0.6, 0.4]] * 3
    assert measure(Predictions([0] * 27 + [1] * 3, None, scores), "auc") == 1


def test_a_wide_matrix_needs_vouching_for():
    y, matrix = [0, 1], [[3.0, 1, -2], [0, 2, 1]]
    assert "embeddings" in refusal(accuracy, y, None, matrix)
    assert accuracy(y, None, matrix, score_type="logits") == 1
    assert accuracy(y, None, matrix, classes=[0, 1, 2]) == 1


def long_table(items=4):
    rows = [(f"{n}.jpg", "abc"[n % 2], guess, 0.3) for n in range(items) for guess in "abc"]
    return pd.DataFrame(rows, columns=["image_id", "label", "pred", "prob"])


@pytest.mark.parametrize(
    "options", [{}, {"ids": ["image_id", "pred"], "y_pred": "pred"}, {"classes": list("abc")}]
)
def test_a_long_table_is_refused(options):
    assert '"image_id" has 3 rows' in refusal(mq.read_predictions, long_table(), **options)


@pytest.mark.parametrize("column", [np.arange(12), np.arange(12) % 4 // 2, [[1, 2]] * 12])
def test_a_model_at_chance_is_no_long_table(column):
    frame = long_table().assign(image_id=column)
    assert measure(mq.read_predictions(frame), "accuracy") == pytest.approx(1 / 3)


def test_classes_may_share_the_numbers_that_pandas_gives_to_columns():
    frame = pd.DataFrame([[0, 1], [1, 1], [0, 0], [1, 1]])
    assert mq.measure(mq.read_predictions(frame, y_true=0, y_pred=1), "accuracy") == 3 / 4
