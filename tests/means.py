"""Seeded regression data, every metric of it from the registry, and their independent answers."""

from typing import NamedTuple

import numpy as np
import pytest
from internals import metrics_of
from sklearn import metrics as sk

import pytest_modelquality as mq

PARAMETERS = {"pinball": {"q": 0.8}, "within": {"abs": 1.0, "rel": 0.05}}


def _within(y, pred, sample_weight):
    near = [p == pytest.approx(t, **PARAMETERS["within"]) for t, p in zip(y, pred, strict=True)]
    return np.average(near, weights=sample_weight)


def _wape(y, pred, sample_weight):
    mae = sk.mean_absolute_error(y, pred, sample_weight=sample_weight)
    return mae / np.average(abs(y), weights=sample_weight)


ORACLES = {
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "rmsle": sk.root_mean_squared_log_error,
    "r2": sk.r2_score,
    "mape": sk.mean_absolute_percentage_error,
    "wape": _wape,
    "bias": lambda y, pred, sample_weight: np.average(pred - y, weights=sample_weight),
    "median_ae": sk.median_absolute_error,
    "max_error": lambda y, pred, sample_weight: sk.max_error(y, pred),
    "pinball": lambda y, pred, **weights: sk.mean_pinball_loss(y, pred, alpha=0.8, **weights),
    "within": _within,
    "support": lambda y, pred, sample_weight: len(y),
}
_OF_COLUMNS = ("mase", "coverage")  # tests/tasks/numeric/test_named_columns.py has their answers.
REGRESSION_METRICS = {
    name: metric for name, metric in metrics_of("regression").items() if name not in _OF_COLUMNS
}
every_regression_metric = pytest.mark.parametrize("name", REGRESSION_METRICS)


class Prices(NamedTuple):
    y: np.ndarray
    pred: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def draw(cls, seed=0, rows=200, weighted=False, noise=0.1):
        """Every seed has the same truth and weights."""
        fixed = np.random.default_rng(1000)
        y, weights = fixed.lognormal(3, 0.5, rows), fixed.uniform(0.2, 3, rows)
        pred = y * np.random.default_rng(seed).lognormal(0, noise, rows)
        return cls(y, pred, weights if weighted else None)

    def preds(self, **options):
        return regression(self.y, self.pred, sample_weight=self.weights, **options)

    def expected(self, name):
        return ORACLES[name](self.y, self.pred, sample_weight=self.weights)


def regression(y, pred, **options):
    return mq.Predictions(y, pred, task="regression", **options)


def measured(preds, name, **keywords):
    return mq.measure(preds, name, **PARAMETERS.get(name, {}), **keywords)
