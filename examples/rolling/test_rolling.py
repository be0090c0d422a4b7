"""A test set that moves: the last 90 days of payments, whose chargebacks come weeks late.

The payments are simulated. The models are scikit-learn's.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import pytest_modelquality as mq

GATES = Path(__file__).with_name("gates.yaml")
FEATURES = [f"x{at}" for at in range(8)]


def all_payments(rows=24_000):
    """A hundred a day. A fraud is known as one from the day of its chargeback."""
    features, is_fraud = make_classification(
        rows, len(FEATURES), n_informative=5, n_clusters_per_class=1, weights=[0.9], random_state=0
    )
    dates = pd.Timestamp("2025-09-03") + pd.to_timedelta(np.arange(rows) // 100, "D")
    delays = pd.to_timedelta(np.random.default_rng(0).integers(1, 21, rows), "D")
    return pd.DataFrame(features, columns=FEATURES).assign(
        id=[f"payment-{at}" for at in range(rows)],
        date=dates,
        charged_back=(dates + delays).where(is_fraud == 1),
    )


PAYMENTS = all_payments()


def window(day):
    """The test set as it was on a day, with the labels that were known by then."""
    last = pd.Timestamp(day)
    rows = PAYMENTS[PAYMENTS.date.between(last - pd.Timedelta(days=89), last)]
    return rows.assign(label=(rows.charged_back <= last).astype(int))


def trained(day):
    rows = window(day)
    return LogisticRegression().fit(rows[FEATURES], rows.label)


def scored(model, rows):
    scores = model.predict_proba(rows[FEATURES])[:, 1]
    return mq.read_predictions(rows[["id", "date", "label"]].assign(score=scores))


@pytest.fixture(scope="module")
def champion():
    return trained("2025-12-01")


@pytest.fixture(scope="module")
def challenger():
    return trained("2025-12-31")


def test_against_the_champion_on_todays_rows(champion, challenger):
    today = window("2026-04-30")
    result = mq.check(GATES, scored(challenger, today), baseline=scored(champion, today))
    assert result.passed, result


def test_against_predictions_from_a_month_ago(champion, challenger):
    mq.assert_no_regression(
        scored(challenger, window("2026-04-30")),
        baseline=scored(champion, window("2026-03-31")),
        allow_removed="40%",
        allow_relabelled="3%",
    )


def test_a_feature_that_went_missing_is_blocked(champion, challenger):
    today = window("2026-04-30")
    strongest = FEATURES[np.abs(challenger.coef_).argmax()]
    broken = scored(challenger, today.assign(**{strongest: 0.0}))
    assert not mq.check(GATES, broken, baseline=scored(champion, today)).passed
