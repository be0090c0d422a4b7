"""Medical screening: a floor on recall, with the cut-off chosen on validation patients.

The data is the Wisconsin breast cancer set that ships with scikit-learn.
"""

import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytest_modelquality import (
    Predictions,
    assert_npv,
    assert_recall,
    assert_specificity,
    choose_threshold,
)


@pytest.fixture(scope="module")
def preds():
    cancer = load_breast_cancer(as_frame=True)
    diagnosis = cancer.target.map(dict(enumerate(cancer.target_names)))
    train, held_out = train_test_split(cancer.data, test_size=0.6, random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(train, diagnosis[train.index])
    validation, test = (
        Predictions.from_model(model, patients, diagnosis[patients.index], pos_label="malignant")
        for patients in train_test_split(held_out, test_size=0.5, random_state=0)
    )
    return test.at_threshold(choose_threshold(validation, min_recall=0.98))


def test_few_cancers_are_missed(preds):
    assert_recall(preds, min=0.85, confidence=0.95)


def test_few_healthy_patients_are_recalled(preds):
    assert_specificity(preds, min=0.8)


def test_an_all_clear_can_be_trusted_in_the_population(preds):
    assert_npv(preds.at_prevalence(0.01), min=0.999)
