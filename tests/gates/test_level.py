"""The level of the predictions: `bias`, in a regression and for each class's probabilities."""

import numpy as np
import polars as pl
import pytest
from cases import failure, passes, refusal
from internals import comparison_of, paired_standard_error
from means import regression

import pytest_modelquality as mq

RANDOM = np.random.default_rng(0)
RISK = 1 / (1 + np.exp(3 - RANDOM.normal(size=20_000)))
Y = RANDOM.random(len(RISK)) < RISK


def classifier(factor):
    return mq.Predictions(Y, RISK > 0.2, RISK * factor)


def tagger(factor):
    scores = np.column_stack([RISK * factor, RISK])
    return mq.Predictions(
        np.column_stack([Y, Y]), RISK[:, None] > [0.2, 0.2], scores, task="multilabel"
    )


def spend(factor):
    return regression(Y, RISK * factor)


def in_an_engine(factor):
    columns = {"id": range(len(Y)), "label": Y, "pred": RISK > 0.2, "score": RISK * factor}
    return mq.read_predictions(pl.LazyFrame(columns))


MODELS = pytest.mark.parametrize(
    ("model", "scope"), [(classifier, {}), (tagger, {"cls": 0}), (spend, {}), (in_an_engine, {})]
)


def bias_of(new, old, **keywords):
    return next(c for c in comparison_of(new, old, **keywords).checks if c.metric == "bias")


@MODELS
@pytest.mark.parametrize(("was", "now"), [(1.1, 1.2), (0.8, 1.2), (1.2, 0.5)])
def test_the_check_is_the_hand_made_one(model, scope, was, now):
    old, new = RISK * was - Y, RISK * now - Y
    checks = comparison_of(model(now), model(was)).checks
    check = next(c for c in checks if c.metric == "bias" and c.value == pytest.approx(new.mean()))
    assert check.drop == pytest.approx(abs(new.mean()) - abs(old.mean()))
    assert check.tolerance == pytest.approx(max(Y.mean(), was * RISK.mean()) / 4)
    error = paired_standard_error(model(now), model(was), "bias", **scope)
    assert error == pytest.approx((new - old).std() / len(Y) ** 0.5)


@MODELS
def test_a_level_may_move_towards_the_truth_but_not_away(model, scope):
    assert "bias" in failure(mq.assert_no_regression, model(0.6), model(1))
    assert passes(mq.assert_bias, model(1), baseline=model(0.6), **scope)


@pytest.mark.parametrize(
    "keywords", [{"max_drop": "5%"}, {"tolerance": "5%"}, {"max_drop": 0}], ids=str
)
def test_a_limit_for_all_metrics_does_not_narrow_it(keywords):
    assert bias_of(spend(0.85), spend(1), **keywords).verdict == "passed"


def test_a_limit_that_names_it_does():
    assert bias_of(spend(0.85), spend(1), tolerance={"bias": "5%"}).failed


def test_it_has_no_average():
    assert "cancels out" in refusal(mq.assert_bias, classifier(1), average="macro", max=0.1)


def test_a_taggers_brier_can_be_gated():
    expected = np.mean((np.column_stack([RISK / 2, RISK]) - Y[:, None]) ** 2)
    assert mq.measure(tagger(0.5), "brier") == pytest.approx(expected)
    assert "Constant scores would give" in failure(mq.assert_brier, tagger(0.5), max=0.01)


def test_scores_that_the_baseline_lacks_are_said_to_go_uncompared():
    (warning,) = comparison_of(classifier(1), mq.Predictions(Y, RISK > 0.2)).warnings
    assert "scores were not compared" in warning
