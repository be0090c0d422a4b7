"""Honest retrainings: each run has a new seed and nine tenths of the training rows.

Half of a table is for training and half for testing. Predictions are kept in the temporary
directory; delete `CACHE` after a change to this file or to data.py.
"""

import hashlib
import tempfile
import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

RUNS = 8
CACHE = Path(tempfile.gettempdir()) / "modelquality-real-models"


class Trained(NamedTuple):
    """The test rows' truth, and every run's output: as it should be, and from damaged features."""

    truth: np.ndarray
    outputs: np.ndarray
    from_reordered: np.ndarray
    from_rescaled: np.ndarray


@cache
def trained(data, model, target):
    """`target` is "numbers", "classes" or "labels"."""
    key = hashlib.sha256(repr((data, model, target)).encode()).hexdigest()[:16]
    path = CACHE / f"{key}.npz"
    if not path.exists():
        arrays = _train(data, model, target)._asdict()
        CACHE.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=CACHE, delete=False) as file:
            np.savez(file, **arrays)
        Path(file.name).replace(path)
    with np.load(path) as arrays:
        return Trained(**arrays)


def _train(data, model, target):
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    features, truth = getattr(data, target)()
    half = len(truth) // 2
    test = features[half:]
    inputs = test, np.roll(test, 1, axis=1), test / 10
    runs = []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for seed in range(RUNS):
            rows = np.random.default_rng(seed).permutation(half)[: half * 9 // 10]
            predict = _fit(model, target, seed, features[rows], truth[rows])
            runs.append([predict(given) for given in inputs])
    return Trained(truth[half:], *np.swapaxes(runs, 0, 1))


def _fit(model, target, seed, features, truth):
    from sklearn.multiclass import OneVsRestClassifier

    regressor, classifier = _estimators(model, seed)
    if target == "numbers":
        scale = truth.std()
        regressor.fit(features, truth / scale)
        return lambda given: regressor.predict(given) * scale
    if target == "labels":
        classifier = OneVsRestClassifier(classifier)
    return classifier.fit(features, truth).predict_proba


def _estimators(model, seed):
    """A regressor and a classifier of one family."""
    from sklearn import ensemble, linear_model, neural_network, pipeline, preprocessing

    def scaled(estimator):
        return pipeline.make_pipeline(preprocessing.StandardScaler(), estimator)

    match model:
        case "forest":
            options = {"max_features": "sqrt", "min_samples_leaf": 5, "random_state": seed}
            return (
                ensemble.RandomForestRegressor(80, **options),
                ensemble.RandomForestClassifier(80, **options),
            )
        case "boosting" | "Poisson boosting":
            options = {
                "max_iter": 80,
                "learning_rate": 0.07,
                "max_leaf_nodes": 10,
                "min_samples_leaf": 60,
                "max_features": 0.6,
                "l2_regularization": 5,
                "early_stopping": False,
                "random_state": seed,
            }
            loss = "squared_error" if model == "boosting" else "poisson"
            return (
                ensemble.HistGradientBoostingRegressor(loss=loss, **options),
                ensemble.HistGradientBoostingClassifier(**options),
            )
        case "linear":
            return (
                scaled(linear_model.Ridge()),
                scaled(linear_model.LogisticRegression(max_iter=300)),
            )
        case "network":
            options = {
                "hidden_layer_sizes": (32,),
                "learning_rate_init": 0.01,
                "max_iter": 30,
                "alpha": 0.01,
                "random_state": seed,
            }
            return (
                scaled(neural_network.MLPRegressor(**options)),
                scaled(neural_network.MLPClassifier(**options)),
            )
    raise ValueError(f"unknown model: {model}")
