"""`baseline=` alone on an assertion, and limits that are written as percentages."""

import numpy as np
import pytest
from cases import failure, passes, refusal
from internals import outcome_of
from means import Prices, regression

import pytest_modelquality as mq

Y = np.arange(4000) % 10 == 0


def flagging(seed, errors, **options):
    return mq.Predictions(Y, Y ^ (np.random.default_rng(seed).random(len(Y)) < errors), **options)


def test_equal_costs_are_seldom_blocked_and_a_rise_is():
    def blocked(errors):
        pairs = ((flagging(seed, errors), flagging(seed + 100, 0.05)) for seed in range(60))
        return sum(
            not passes(mq.assert_expected_cost, n, fn=20, fp=1, baseline=o) for n, o in pairs
        )

    assert (blocked(0.05) <= 4, blocked(0.1) >= 56) == (True, True)


def test_a_parameter_comes_along():
    old, equal, worse = (
        Prices.draw(*one).preds() for one in [(0, 900), (1, 900), (1, 900, 0, 0.15)]
    )
    mq.assert_pinball(equal, q=0.9, baseline=old)
    assert "pinball(q=0.9) rose" in failure(mq.assert_pinball, worse, q=0.9, baseline=old)
    mq.assert_pinball(worse, q=0.9, baseline=old, tolerance="90%")


def test_alpha_sets_the_limit_of_z():
    (check,) = outcome_of(flagging(1, 0.07), "mcc", baseline=flagging(2, 0.05), alpha=0.2).checks
    assert "limit 1.28" in check.note


@pytest.mark.parametrize(
    "keywords", [{"fn": "half"}, {"fn": 5, "by": "half", "reduce": "mean"}], ids=str
)
def test_without_a_test_the_tolerance_decides_and_that_is_said(keywords):
    model = flagging(1, 0.05, columns={"half": np.arange(len(Y)) // 2000})
    outcome = outcome_of(model, "expected_cost", fp=1, baseline=model, **keywords)
    assert (outcome.failed, "no paired test for expected_cost" in str(outcome.notes)) == (
        False,
        True,
    )


def test_normalizing_a_cost_leaves_its_z_as_it_is():
    new, old = flagging(1, 0.07), flagging(2, 0.05)
    plain, normalized = (
        outcome_of(new, "expected_cost", fn=5, fp=1, normalize=flag, baseline=old).checks[0].note
        for flag in (False, True)
    )
    assert plain.partition("(z = ")[2] == normalized.partition("(z = ")[2] != ""


def test_a_metrics_own_alpha_stays_its_own(own_metrics):
    @mq.metric(higher_is_better=False)
    def tilted(errors, alpha):
        return errors.absolute * alpha

    preds = regression([1, 2], [2, 3])
    assert mq.measure(preds, "tilted", alpha=7) == 7
    assert "7.000" in failure(mq.assert_metric, preds, "tilted", alpha=7, max=6)


def test_a_long_parameter_is_told_from_another(own_metrics):
    @mq.metric(higher_is_better=False)
    def scaled(errors, per):
        return errors.absolute / per

    preds, per = regression(np.arange(2000), np.arange(2000) + 1), np.ones(2000)
    halved = np.r_[per[:1000], 0.5, per[1001:]]
    assert [mq.measure(preds, "scaled", per=one) for one in (per, halved)] == [1, 2001 / 2000]


def test_a_share_may_be_a_percentage():
    preds = regression([100, 200, 400], [160, 80, 640])
    assert [passes(mq.assert_mape, preds, max=m) for m in ("59%", "61%", "150%")] == [
        False,
        True,
        True,
    ]
    assert mq.measure(preds, "within", rel="61%") == 1
    assert [passes(mq.assert_accuracy, flagging(0, 0.05), min=m) for m in ("90%", "99 %")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("mape", {"max": 10}),
        ("wape", {"max": 1.5}),
        ("within", {"rel": 10, "min": 0.9}),
        ("mape", {"baseline": "old.csv", "max_drop": 2}),
    ],
)
def test_a_bare_number_over_1_is_no_share(name, keywords):
    assert '%"' in refusal(mq.assert_metric, regression([1, 2], [2, 3]), name, **keywords)


def test_a_percentage_is_no_limit_on_a_value_in_a_unit():
    assert "own unit" in refusal(mq.assert_mae, regression([1, 2], [1, 2.1]), max="10%")
    assert "own unit" in refusal(mq.assert_mean, mq.Predictions.from_values([45, 55]), min="90%")
    assert not passes(mq.assert_mean, mq.Predictions.from_values([0.45, 0.55]), min="90%")


@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_the_top_k_of_several_queries_is_not_that_of_the_table(task):
    query, relevant, score = np.arange(40) // 4, np.arange(40) % 4 == 0, np.linspace(1, 0, 40)
    sides = (relevant, score) if task == "classification" else (relevant[:, None], score[:, None])
    preds = mq.Predictions(
        sides[0], y_score=sides[1], task=task, groups=query, columns={"q": query}
    )
    scope = {"k": 2, "cls": 1 if task == "classification" else 0}
    assert 'reduce="mean"' in refusal(mq.measure, preds, "precision_at_k", **scope)
    assert mq.measure(preds, "precision_at_k", by="q", reduce="mean", **scope) == 0.5
