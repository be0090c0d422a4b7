"""Bounds on means, against the formulas worked with scipy and against finite differences."""

import numpy as np
import pytest
from cases import passes, refusal
from means import Prices, regression
from msgspec.structs import astuple
from scipy import stats

import pytest_modelquality as mq
from pytest_modelquality.core.mass import Mass
from pytest_modelquality.inference.bounds import Moments

VALUES = np.random.default_rng(0).lognormal(0, 1, 50)


def test_the_variance_is_that_of_the_groups_influences():
    weights, groups = np.random.default_rng(1).uniform(0.2, 3, 50), np.arange(50) // 4

    def nudged(group, step):
        return np.average(VALUES, weights=weights * (1 + step * (groups == group)))

    slopes = [(nudged(group, 1e-6) - nudged(group, -1e-6)) / 2e-6 for group in set(groups)]
    moments = Moments.of(VALUES, Mass(50, weight=weights, groups=groups))
    assert moments.variance_about(moments.mean) == pytest.approx(np.sum(np.square(slopes)))


@pytest.mark.parametrize("weights", [None, np.linspace(0.2, 3, 50)], ids=["plain", "weighted"])
def test_the_moments_of_parts_pool_to_those_of_the_whole(weights):
    mass, parts = Mass(50, weight=weights), np.split(np.arange(50), [7, 30])
    pooled = Moments.pooled([Moments.of(VALUES[part], mass.take(part)) for part in parts])
    whole = Moments.of(VALUES, Mass(50, weight=mass.weights))
    assert astuple(pooled) == pytest.approx(astuple(whole))


def test_a_loss_has_a_gamma_bound():
    def quantile(row, level):
        values = np.append(VALUES, row)
        mean, variance = values.mean(), values.var() / 51
        return stats.gamma.ppf(level, mean**2 / variance, scale=variance / mean)

    expected = quantile(0, 0.05), quantile(1.5 * VALUES.max(), 0.95)
    preds = regression(np.zeros(50), VALUES)
    assert mq.interval(preds, "mae", confidence=0.9) == pytest.approx(expected)


def test_a_signed_mean_has_a_t_bound():
    errors = VALUES - 2
    values = np.append(errors, abs(errors).max())
    expected = stats.t.ppf(0.95, 50, values.mean(), stats.sem(values))
    high = mq.interval(regression(np.zeros(50), errors), "bias", confidence=0.9)[1]
    assert high == pytest.approx(expected)


@pytest.mark.parametrize("right", [0, 17, 20])
def test_a_share_has_the_clopper_pearson_bounds(right):
    evals = mq.Predictions.from_values({"correct": np.arange(20) < right})
    assert mq.interval(evals, "mean") == pytest.approx(stats.binomtest(right, 20).proportion_ci())


def test_wape_allows_for_the_chance_in_its_truth():
    sample = Prices.draw()
    (low, high), scale = mq.interval(sample.preds(), "mae"), sample.y.mean()
    assert mq.interval(sample.preds(), "wape")[0] < low / scale
    assert mq.interval(sample.preds(), "wape")[1] > high / scale


@pytest.mark.parametrize("name", ["mse", "rmse", "rmsle", "r2", "median_ae", "max_error"])
def test_some_have_no_bound(name):
    assert "bound mae instead" in refusal(mq.interval, Prices.draw().preds(), name)


def test_a_few_rows_or_groups_have_no_bound():
    assert "9 rows" in refusal(mq.interval, Prices.draw(rows=9).preds(), "bias")
    assert "9 groups" in refusal(mq.interval, Prices.draw().preds(groups=np.arange(200) % 9), "mae")


@pytest.mark.parametrize("name", ["mae", "bias"])
def test_a_bound_that_overflows_fails(name):
    preds = regression(np.zeros(50), VALUES * 1e200)
    assert not passes(mq.assert_metric, preds, name, max=1e202, confidence=0.95)


@pytest.mark.parametrize(("rows", "does_pass"), [(50, False), (5000, True)])
def test_a_bounded_drop_needs_enough_rows(rows, does_pass):
    old, new = (Prices.draw(seed, rows).preds() for seed in (0, 1))
    keywords = {"baseline": old, "max_drop": "10%", "confidence": 0.95}
    assert passes(mq.assert_mae, new, **keywords) == does_pass
