"""Where scikit-learn would substitute a number, a metric is undefined and never passes."""

import numpy as np
import pytest
from cases import Sample, exactly, failure, parameters_of, refusal
from internals import METRICS

import pytest_modelquality as mq

OF_SCORES = [name for name, metric in METRICS.items() if metric.needs_scores]
OF_A_CLASS = [
    name for name, metric in METRICS.items() if metric.has_class and metric.needs_predictions
]


@pytest.mark.parametrize("name", OF_SCORES)
@pytest.mark.parametrize("label", [0, 1])
def test_score_metrics_are_undefined_on_one_class(name, label):
    preds = mq.Predictions([label] * 3, y_score=[0.2, 0.5, 0.9])
    parameters = parameters_of(METRICS[name])
    assert "undefined" in failure(mq.assert_metric, preds, name, min=0, **parameters)
    assert "undefined" in refusal(mq.measure, preds, name, **parameters)


@pytest.mark.parametrize("name", OF_A_CLASS)
@pytest.mark.parametrize("scope", [{"cls": 2}, {"per_class": True}, {"average": "macro"}], ids=str)
def test_a_class_without_rows_never_passes(name, scope):
    sample, scope = Sample.draw(0), {"cls": 2} if name == "bias" and "average" in scope else scope
    preds = sample.take(sample.y != 2).preds(classes=[0, 1, 2])
    text = failure(mq.assert_metric, preds, name, min=0, **parameters_of(METRICS[name]), **scope)
    assert 'the classes present are "0", "1"' in text


@pytest.mark.parametrize(
    ("name", "y", "pred"),
    [
        ("recall", [0, 0], [0, 1]),
        ("fnr", [0, 0], [0, 1]),
        ("informedness", [0, 0], [0, 1]),
        ("precision", [0, 1], [0, 0]),
        ("npv", [0, 1], [1, 1]),
        ("markedness", [0, 1], [1, 1]),
        ("specificity", [1, 1], [0, 1]),
        ("fpr", [1, 1], [0, 1]),
        ("f1", [0, 0], [0, 0]),
        ("mcc", [0, 1], [1, 1]),
        ("mcc", [1, 1], [0, 1]),
        ("kappa", [1, 1], [1, 1]),
    ],
)
@pytest.mark.parametrize("weights", [None, [0.1, 0.7]])
def test_a_zero_denominator_is_undefined(name, y, pred, weights):
    preds = mq.Predictions(y, pred, sample_weight=weights)
    assert "undefined" in failure(mq.assert_metric, preds, name, max=1)


def test_mcc_of_a_constant_model_is_undefined_whatever_the_weights():
    random = np.random.default_rng(0)
    for _ in range(50):
        y, weights = random.integers(0, 5, 40), random.random(40)
        for preds in (
            mq.Predictions(y, 0 * y, sample_weight=weights),
            mq.Predictions(0 * y, y, sample_weight=weights),
        ):
            assert "undefined" in refusal(mq.measure, preds, "mcc")


def test_a_vanished_class_has_no_precision(worked):
    assert "no row was predicted as C" in refusal(
        mq.measure, worked("documents_new"), "precision", cls="C"
    )


def test_the_top_k_of_fewer_rows_is_undefined():
    preds = mq.Predictions([1, 1, 0, 0, 0], y_score=[0.9, 0.5, 0.5, 0.5, 0.1])
    assert "fewer than k rows" in refusal(mq.measure, preds, "recall_at_k", k=6)


class TestAnUndefinedMemberOfAnAverage:
    def test_counts_as_zero_and_is_named(self):
        preds = mq.Predictions(list("AAB"), list("AAA"))
        text = failure(mq.assert_precision, preds, average="macro", min=0.9)
        assert 'undefined for "B", which counts as 0' in text

    def test_counts_as_one_where_lower_is_better(self):
        preds = mq.Predictions(list("AB"), list("AX"))
        assert mq.measure(preds, "fnr", average="macro") == exactly(2 / 3)

    def test_leaves_it_undefined_where_the_labels_are_the_cause(self):
        preds = mq.Predictions(list("AA"), list("AB"))
        assert "undefined" in refusal(mq.measure, preds, "specificity", average="macro")
