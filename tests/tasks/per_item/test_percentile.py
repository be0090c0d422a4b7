"""A value's percentile, with its order-statistic bounds and its sign test."""

import numpy as np
import polars as pl
import pytest
from cases import exactly, failure, passes, refusal
from scipy import stats

import pytest_modelquality as mq

SECONDS = np.random.default_rng(0).lognormal(0, 0.7, 1000)


def timed(seconds, better="lower", **options):
    return mq.Predictions.from_values({"seconds": seconds}, better=better, **options)


@pytest.mark.parametrize("q", [0, 0.5, 0.95, 1])
@pytest.mark.parametrize("weights", [None, np.full(1000, 0.3)])
def test_it_is_numpys(q, weights):
    found = mq.measure(timed(SECONDS, sample_weight=weights), "percentile", q=q)
    assert found == exactly(np.quantile(SECONDS, q))


@pytest.mark.parametrize("q", [0, 0.5, 0.95, 1])
def test_with_unequal_weights_it_is_the_first_value_to_reach_the_share(q):
    weights = np.arange(1000) % 4
    expected = np.quantile(np.repeat(SECONDS, weights), q, method="inverted_cdf")
    assert mq.measure(timed(SECONDS, sample_weight=weights), "percentile", q=q) == expected


def test_q_is_a_share_and_an_engine_is_refused():
    assert "from 0 to 1" in refusal(mq.assert_percentile, timed(SECONDS), q=95, max=9)
    lazy = mq.read_predictions(pl.LazyFrame({"v": SECONDS}), task="per_item", values="v")
    assert "into memory" in refusal(mq.assert_percentile, lazy, q=0.95, max=9)


@pytest.mark.parametrize("q", [0.1, 0.5, 0.95])
def test_its_bounds_are_the_binomials_order_statistics(q):
    low, high = stats.binom.ppf([0.025, 0.975], 1000, q).astype(int)
    expected = tuple(np.sort(SECONDS)[[low - 1, high]])
    assert mq.interval(timed(SECONDS), "percentile", q=q) == expected


def test_a_95th_percentile_takes_59_items_to_bound():
    gate = {"q": 0.95, "max": 99, "confidence": 0.95}
    assert passes(mq.assert_percentile, timed(SECONDS[:59]), **gate)
    assert "Add items" in refusal(mq.assert_percentile, timed(SECONDS[:58]), **gate)


def test_its_test_counts_the_items_that_crossed():
    slower = SECONDS * np.random.default_rng(1).lognormal(0.15, 0.1, 1000)
    middle = np.quantile([SECONDS, slower], 0.95, axis=1).mean()
    crossed = (slower > middle) * 1 - (middle < SECONDS)
    text = failure(mq.assert_percentile, timed(slower), q=0.95, baseline=timed(SECONDS))
    assert f"z = {crossed.sum() / np.sqrt(crossed @ crossed):.2f}" in text
    assert passes(mq.assert_percentile, timed(SECONDS), q=0.95, baseline=timed(slower))


def test_a_tail_of_a_few_items_has_no_test():
    new, old = timed(SECONDS[:50] * 1.1), timed(SECONDS[:50])
    assert "no paired test" in failure(mq.assert_percentile, new, q=0.95, baseline=old)


def test_no_direction_is_guessed():
    new, old = timed(SECONDS * 2, None), timed(SECONDS, None)
    assert "which way is better" in failure(mq.assert_percentile, new, q=0.95, baseline=old)


def test_a_drop_is_bounded():
    new, old = timed(SECONDS * 1.01), timed(SECONDS)
    gate = {"q": 0.5, "baseline": old, "confidence": 0.95}
    assert [passes(mq.assert_percentile, new, max_drop=m, **gate) for m in ("2%", "20%")] == [0, 1]


@pytest.mark.parametrize(("better", "sign", "q"), [("lower", 1, 0.95), ("higher", -1, 0.05)])
def test_a_failure_cites_the_items_in_the_tail(better, sign, q):
    old = np.repeat([1.0, 10.0], [37, 3])
    new = np.repeat([9.0, 1.0, 16.0], [6, 31, 3])
    new, old = (timed(sign * seconds, better) for seconds in (new, old))
    assert "positions 37, 38, 39 (" in failure(mq.assert_percentile, new, q=q, baseline=old)
