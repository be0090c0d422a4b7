"""What a single score is taken for, in memory and in every engine."""

import numpy as np
import pandas as pd
import pytest
from cases import failure, passes, refusal
from sklearn.metrics import roc_auc_score

import pytest_modelquality as mq


@pytest.mark.parametrize("own", "ac")
def test_it_decides_between_the_two_classes_that_a_view_leaves(both, own):
    other = "ac".replace(own, "")
    labels, scores = [own, own, other, other, "b"] * 20, [0.9, 0.4, 0.2, 0.1, 0.7] * 20
    rows = pd.DataFrame({"id": range(100), "label": labels, f"p_{own}": scores})
    inverted = rows.assign(**{f"p_{own}": 1 - np.array(scores)})
    for whole, worse in zip(both(rows), both(inverted), strict=True):
        preds = whole.where(label=["a", "c"])
        assert "3 classes" in refusal(mq.measure, whole, "accuracy")
        assert mq.measure(preds, "accuracy") == 0.75
        assert mq.measure(preds.at_threshold(0.3), "accuracy") == 1
        assert mq.measure(preds, "auc", cls=other) == 1
        assert mq.measure(preds, "log_loss") == pytest.approx(-np.log([0.9, 0.4, 0.8, 0.9]).mean())
        assert passes(mq.assert_no_regression, preds, worse.where(label=["a", "c"]))
        assert failure(mq.assert_no_regression, worse.where(label=["a", "c"]), preds)


@pytest.mark.parametrize("lowest", [0.49, 0.51])
def test_a_score_that_a_cut_off_turns_into_the_answers_is_no_confidence(both, lowest):
    labels, scores = np.arange(100) % 3 // 2, np.linspace(lowest, 0.9, 100)
    rows = pd.DataFrame({"label": labels, "pred": (scores > 0.7) * 1, "score": scores})
    for preds in both(rows):
        assert mq.measure(preds, "auc") == pytest.approx(roc_auc_score(labels, scores))
    for preds in both(rows.assign(pred=labels, score=scores + 0.02)):
        assert "looks like confidence" in refusal(mq.measure, preds, "auc")
