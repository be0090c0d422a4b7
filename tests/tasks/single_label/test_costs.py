"""expected_cost, against sums worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from cases import refusal

import pytest_modelquality as mq

COSTS = pd.DataFrame([[0, 2, 3], [4, -1, 5], [60, 70, 0]], list("ABC"), list("ABC"))
# What the old document classifier's confusion matrix costs at these prices.
TOTAL = (45 * 2 + 5 * 3) + (20 * 4 - 65 + 5 * 5) + 2 * 70


@pytest.fixture
def outcomes():
    """A false negative, a true positive, a false positive and a true negative."""
    columns = {"amount": [100, 30, 7, 9], "refund": [-5, -6, 0, 0]}
    return mq.Predictions([1, 1, 0, 0], [0, 1, 1, 0], sample_weight=[1, 2, 3, 4], columns=columns)


def test_costs_by_pair_leave_other_errors_at_one(worked):
    cost = mq.measure(worked("documents_old"), "expected_cost", costs={"C": {"B": 50, "C": -1}})
    assert cost == pytest.approx((75 + 2 * 50 - 8) / 1000)


def test_a_frame_of_costs_binds_by_name(worked):
    cost = mq.measure(worked("documents_old"), "expected_cost", costs=COSTS.iloc[::-1, [1, 2, 0]])
    assert cost == pytest.approx(TOTAL / 1000)


def test_normalize_divides_by_the_best_constant_prediction(worked):
    always_a = 90 * 4 + 10 * 60
    cost = mq.measure(worked("documents_old"), "expected_cost", costs=COSTS, normalize=True)
    assert cost == pytest.approx(TOTAL / always_a)


@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ({"fn": 10}, 13 / 10),
        ({"fn": 10, "fp": 2, "tp": 1, "tn": -1}, 14 / 10),
        ({"fn": "amount", "fp": 2, "tp": "refund"}, 94 / 10),
        ({"fn": "amount", "fp": 2, "normalize": True}, 106 / 14),
    ],
    ids=["one-outcome", "every-outcome", "by-row", "by-row-normalized"],
)
def test_costs_by_outcome(outcomes, costs, expected):
    assert mq.measure(outcomes, "expected_cost", **costs) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("costs", "cause"),
    [
        ({"fn": "refund"}, "negative"),
        ({"fn": 1, "fp": 0, "tp": -1, "normalize": True}, "undefined"),
        ({"costs": {1: 2}, "fn": 3}, "either costs="),
        ({"costs": pd.DataFrame(1, [0, 0], [0, 1])}, "twice"),
    ],
)
def test_senseless_costs_of_two_classes_are_refused(outcomes, costs, cause):
    assert cause in refusal(mq.measure, outcomes, "expected_cost", **costs)


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [
        ("expected_cost", {"max": 1}, "costs="),
        ("expected_cost", {"max": 1, "costs": {"D": 5}}, 'no class "D"'),
        ("expected_cost", {"max": 1, "costs": {"C": {"D": 5}}}, 'no class "D"'),
        ("expected_cost", {"max": 1, "costs": {"C": -5}}, "gain"),
        ("expected_cost", {"max": 1, "costs": {"C": 5, "C ": 6}}, "twice"),
        ("expected_cost", {"max": 1, "costs": 1 - np.eye(3)}, "never by position"),
        ("expected_cost", {"max": 1, "fn": 5}, "two classes"),
    ],
)
def test_senseless_costs_are_refused(worked, name, keywords, cause):
    assert cause in refusal(mq.assert_metric, worked("documents_old"), name, **keywords)


def test_with_no_cost_named_every_error_costs_1(worked):
    assert mq.measure(worked("documents_old"), "expected_cost", costs={}) == pytest.approx(0.077)


def test_costs_by_row_have_no_bound(outcomes):
    alike = {"fn": "amount", "fp": 1, "tp": 1, "tn": 1, "confidence": 0.9}
    for limit in ({"max": 50}, {"baseline": outcomes, "max_drop": 1}):
        assert "no valid" in refusal(mq.assert_expected_cost, outcomes, **alike, **limit)
