"""Fraud: ranking against the base rate, cost by the amount at stake, and every region.

The transactions and their scores are simulated.
"""

import numpy as np
import pytest

from pytest_modelquality import (
    Predictions,
    assert_ap_over_prevalence,
    assert_auc,
    assert_expected_cost,
    assert_recall,
    choose_threshold,
)

REVIEW_COST = 5


def transactions(seed, rows=40_000):
    random = np.random.default_rng(seed)
    is_fraud = random.random(rows) < 0.02
    return Predictions(
        is_fraud,
        y_score=1 / (1 + np.exp(5 - 2.2 * random.normal(2.2 * is_fraud))),
        columns={
            "amount": random.lognormal(4.5, 1, rows).round(2),
            "region": random.choice(["EU", "US", "APAC"], rows, p=[0.5, 0.4, 0.1]),
        },
    )


@pytest.fixture(scope="module")
def preds():
    costs = {"fn": "amount", "fp": REVIEW_COST, "tp": REVIEW_COST}
    cheapest = choose_threshold(transactions(seed=0), minimize="expected_cost", **costs)
    return transactions(seed=1).at_threshold(cheapest)


def test_ranking_beats_the_base_rate(preds):
    assert_ap_over_prevalence(preds, min=15)


def test_saves_half_of_the_cheapest_blanket_policy(preds):
    assert_expected_cost(
        preds, fn="amount", fp=REVIEW_COST, tp=REVIEW_COST, normalize=True, max=0.5
    )


def test_every_region(preds):
    assert_auc(preds, by="region", min=0.88)


def test_regions_are_protected_alike(preds):
    assert_recall(preds, by="region", reduce="gap", max=0.15)
