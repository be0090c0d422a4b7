"""A real scikit-learn model, trained in a fixture on the digits that ship with scikit-learn."""

import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytest_modelquality import (
    Predictions,
    assert_auc,
    assert_disjoint,
    assert_macro_f1,
    assert_recall,
)


@pytest.fixture(scope="module")
def split():
    images, digits = load_digits(return_X_y=True, as_frame=True)
    return train_test_split(images, digits, test_size=0.4, stratify=digits, random_state=0)


@pytest.fixture(scope="module")
def preds(split):
    train_images, test_images, train_digits, test_digits = split
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return Predictions.from_model(model.fit(train_images, train_digits), test_images, test_digits)


def test_no_image_was_trained_on(split, preds):
    assert_disjoint(split[0].index, preds)


def test_every_digit_is_found(preds):
    assert_recall(preds, per_class=True, min=0.85)


def test_macro_f1_beyond_doubt(preds):
    assert_macro_f1(preds, min=0.92, confidence=0.95)


def test_ranking(preds):
    assert_auc(preds, average="macro", min=0.99)
