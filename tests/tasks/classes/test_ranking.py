"""Rankings, however their work is shared out."""

import numpy as np
import pytest
from sklearn import metrics

import pytest_modelquality as mq
from pytest_modelquality.tasks.classes import ranking


@pytest.mark.parametrize("share", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("digits", [1, 3, 12])
def test_a_ranking_made_on_threads_and_in_pieces_equals_scikit_learns(share, digits, monkeypatch):
    monkeypatch.setattr(ranking, "_WORTH_THREADS", 0)
    monkeypatch.setattr(ranking, "_PIECE", 50)
    random = np.random.default_rng(digits)
    y = random.random(3000) < share
    score = ((random.random(3000) + 0.3 * y) / 1.3).round(digits)
    preds = mq.Predictions(y, y_score=score)
    ours = mq.measure(preds, "auc"), mq.measure(preds, "average_precision")
    theirs = metrics.roc_auc_score(y, score), metrics.average_precision_score(y, score)
    assert ours == pytest.approx(theirs, abs=1e-12)
