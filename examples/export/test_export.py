"""A scikit-learn network against its export to plain arrays. No gate here sees a label."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from pytest_modelquality import GateFailed, assert_agreement


@pytest.fixture(scope="module")
def digits():
    pixels, digit = load_digits(return_X_y=True)
    return train_test_split(pixels / 16, digit, test_size=0.5, random_state=0)


@pytest.fixture(scope="module")
def model(digits):
    train, _, truth, _ = digits
    return MLPClassifier([32], solver="lbfgs", alpha=1, tol=0.01, random_state=0).fit(train, truth)


@pytest.fixture(scope="module")
def images(digits):
    return digits[1]


def exported(model, images, dtype):
    """The probabilities, as a device that has only this type would compute them."""
    first, second = (weights.astype(dtype) for weights in model.coefs_)
    first_bias, second_bias = (bias.astype(dtype) for bias in model.intercepts_)
    hidden = np.maximum(images.astype(dtype) @ first + first_bias, 0)
    logits = hidden @ second + second_bias
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def test_float32_keeps_every_probability(model, images):
    probabilities = exported(model, images, np.float32)
    assert_agreement(probabilities, model.predict_proba(images), atol=1e-5, min=1)


def test_float16_keeps_the_digits(model, images):
    answers = exported(model, images, np.float16).argmax(axis=1)
    assert_agreement(answers, model.predict(images), min=0.99, confidence=0.95)


def test_an_export_that_forgets_to_scale_is_blocked(model, images):
    probabilities = exported(model, images * 16, np.float32)
    with pytest.raises(GateFailed, match="largest differences"):
        assert_agreement(probabilities, model.predict_proba(images), atol=1e-5, min=1)
