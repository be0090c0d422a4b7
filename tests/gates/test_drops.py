"""baseline= and max_drop= on one metric."""

import numpy as np
import pandas as pd
import pytest
from cases import DATA, Sample, changed, every_metric, failure, passes, refusal

import pytest_modelquality as mq


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [
        ("accuracy", {"min": 0.1, "max_drop": 0.1}, "Add baseline="),
        ("accuracy", {"baseline": "old.csv", "confidence": 0.9}, "Add max_drop="),
        ("accuracy", {"baseline": "old.csv", "max_drop": 0, "alpha": 0.1}, "one or the other"),
        ("accuracy", {"min": 0.1, "tolerance": 0.1}, "Add baseline="),
        ("accuracy", {"baseline": 0.9, "max_drop": 0.1}, "min="),
        ("accuracy", {"baseline": "old.csv", "max_drop": 2}, '"2%"'),
        ("accuracy", {"baseline": "old.csv", "max_drop": -0.1}, "max_drop"),
        ("accuracy", {"baseline": "old.csv", "max_drop": "two%"}, "max_drop"),
        ("accuracy", {"baseline": "old.csv", "max_drop": "200%"}, "max_drop"),
    ],
)
def test_a_senseless_drop_is_refused(worked, name, keywords, cause):
    assert cause in refusal(mq.assert_metric, worked("documents_old"), name, **keywords)


@pytest.fixture
def old(worked):
    return worked("documents_old")


@pytest.fixture
def new(worked):
    return worked("documents_new")


@every_metric
def test_a_model_has_not_dropped_from_itself(name, keywords):
    model, copy = Sample.draw(6, skill=2.5).preds(), Sample.draw(6, skill=2.5).preds()
    assert passes(mq.assert_metric, model, name, baseline=copy, max_drop=0, **keywords)


@every_metric
def test_a_worse_model_has_dropped_wherever_its_value_differs(name, keywords):
    good, bad = Sample.draw(6, skill=2.5).preds(), Sample.draw(6, skill=0.3).preds()
    change = mq.measure(bad, name, **keywords) - mq.measure(good, name, **keywords)
    is_passed = passes(mq.assert_metric, bad, name, baseline=good, max_drop=0, **keywords)
    assert is_passed == (abs(change) < 1e-12)


def test_a_percentage_is_a_share_of_the_baselines_value(new, old):
    # Macro F1 falls from 0.725 to 0.610, which is 15.9%.
    assert passes(mq.assert_macro_f1, new, baseline=old, max_drop="16%")
    assert not passes(mq.assert_macro_f1, new, baseline=old, max_drop="15%")


def test_for_a_cost_a_drop_is_a_rise(new, old):
    text = failure(mq.assert_expected_cost, new, costs={"C": 100}, baseline=old, max_drop=0.7)
    assert "rose from 0.275 to 1.025" in text


def test_an_undefined_baseline_fails(new, old):
    assert "undefined" in failure(mq.assert_precision, old, cls="C", baseline=new, max_drop=1)


def test_a_limit_holds_beside_a_baseline(new, old):
    assert "needs >= 0.990" in failure(mq.assert_accuracy, new, baseline=old, max_drop=0, min=0.99)


def test_with_confidence_it_is_the_bound_on_the_drop_that_must_clear():
    # The drop is 0.0075. By the normal approximation it is at most 0.0223, and the bound is warier.
    new, old = changed(400, broken=8, fixed=5, both_wrong=20, others=10)
    gate = {"baseline": old, "confidence": 0.95}
    assert passes(mq.assert_recall, new, max_drop=0.026, **gate)
    assert "up to 0.025" in failure(mq.assert_recall, new, max_drop=0.0223, **gate)


@pytest.mark.parametrize(("broken", "fixed"), [(0.02, 0), (0.1, 0.05), (0.3, 0.3)])
def test_a_bound_on_the_drop_rarely_hides_the_true_drop(broken, fixed):
    trials = np.random.default_rng(0).multinomial(150, [broken, fixed, 1 - broken - fixed], 150)
    hidden = 0
    for lost, gained, _ in trials:
        new, old = changed(150, lost, gained)
        hidden += passes(
            mq.assert_recall, new, baseline=old, max_drop=broken - fixed, confidence=0.9
        )
    assert hidden / len(trials) <= 0.13


def test_no_sample_proves_that_labels_have_not_dropped_at_all():
    _, old = changed(400, broken=8, fixed=5, both_wrong=20, others=10)
    assert not passes(mq.assert_no_regression, old, old, max_drop=0, confidence=0.95)


def test_a_small_sample_does_not_prove_that_scores_have_not_dropped(worked):
    copy = mq.read_predictions(pd.read_csv(DATA / "screening_rf.csv"))
    forest = worked("screening_rf")
    assert not passes(mq.assert_auc, forest, baseline=copy, max_drop=0.01, confidence=0.95)


def test_a_fall_in_an_average_of_rankings_over_slices_is_explained():
    truth, folds = np.tile([0, 1, 2], 20), {"fold": np.arange(60) % 2}
    scores = 0.1 + 0.7 * np.eye(3)
    old = mq.Predictions(truth, y_score=scores[truth])
    new = mq.Predictions(truth, y_score=scores[np.minimum(truth, 1)], columns=folds)
    gate = {"average": "macro", "by": "fold", "reduce": "mean", "baseline": old, "max_drop": 0.1}
    text = failure(mq.assert_auc, new, **gate)
    assert "fell from 1.000 to 0.750" in text
    assert "rows of class 2 score below" in text
