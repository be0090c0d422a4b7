"""What holds for the scores of every classifier, single-label or multilabel."""

import numpy as np
import pytest
from cases import passes, refusal

import pytest_modelquality as mq


@pytest.fixture(params=["classification", "multilabel"])
def scored(request):
    """Makes predictions whose scores are some multiple of good probabilities."""
    random = np.random.default_rng(0)
    chances = random.random((200, 2) if request.param == "multilabel" else 200)
    y = (random.random(chances.shape) < chances).astype(int)
    answers = (chances >= 0.5).astype(int)

    def make(times=1, **options):
        return mq.Predictions(y, answers, times * chances, task=request.param, **options)

    return make


def test_probabilities_are_no_logits(scored):
    def auc():
        return mq.measure(scored(score_type="logits"), "auc", average="macro")

    assert "all valid probabilities" in refusal(auc)


def test_raw_scores_have_no_brier_score(scored):
    assert "needs probabilities" in refusal(mq.measure, scored(8), "brier")


def test_a_candidate_may_not_lose_its_probabilities(scored):
    assert "would go unseen" in refusal(mq.assert_no_regression, scored(8), scored())


@pytest.mark.filterwarnings("ignore:.*by their order alone")
def test_scores_that_are_said_to_be_raw_are_compared_by_their_order(scored):
    assert passes(mq.assert_no_regression, scored(8, score_type="raw"), scored())


def test_named_metrics_need_no_probabilities(scored):
    assert passes(mq.assert_no_regression, scored(8), scored(), metrics=["average_precision"])
