"""Classes too small for the test: a collapse, a vanished class, and the noise around them."""

import numpy as np
from cases import failure, passes
from internals import comparison_of

import pytest_modelquality as mq


def models(*classes, weights=None):
    """A new and an old model. Each class is (both right, broken, fixed, both wrong).

    Errors go to a large class of rows that both get right, which keeps the overall metrics still.
    """
    y, old, new = [], [], []
    for cls, counts in enumerate([(2000, 0, 0, 0), *classes, *[(20, 0, 0, 0)] * 60]):
        y += [cls] * sum(counts)
        old += np.repeat([cls, cls, 0, 0], counts).tolist()
        new += np.repeat([cls, 0, cls, 0], counts).tolist()
    return mq.Predictions(y, new, sample_weight=weights and weights(len(y))), mq.Predictions(y, old)


def recall_of_the_first(*classes, **how):
    checks = comparison_of(*models(*classes, **how), metrics=["recall"]).checks
    return next(check for check in checks if check.cls == "1")


HALVED = (4, 4, 0, 0)
UP_AND_DOWN = [(3, 3, 0, 2), (3, 0, 3, 2)]


def test_a_halved_class_among_stable_ones_fails():
    assert "lost half its recall" in recall_of_the_first(HALVED).note


def test_the_same_fall_passes_where_many_classes_move_as_far_both_ways():
    assert not recall_of_the_first(HALVED, *UP_AND_DOWN * 20).failed


def test_classes_that_only_fall_are_no_excuse():
    assert recall_of_the_first(HALVED, *UP_AND_DOWN[:1] * 20).failed


def test_a_fall_that_stands_out_from_the_noise_fails():
    assert recall_of_the_first((1, 9, 0, 0), *UP_AND_DOWN).failed


def test_a_vanished_class_fails_in_any_noise():
    check = recall_of_the_first((0, 4, 0, 4), *UP_AND_DOWN * 20)
    assert (check.failed, "never predicted any more" in check.note) == (True, True)


def test_a_class_that_appeared_is_no_excuse_for_one_that_vanished():
    assert recall_of_the_first((0, 3, 0, 5), (0, 0, 4, 4), *UP_AND_DOWN * 20).failed


def test_a_class_that_is_no_longer_predicted_is_reported_on_a_pass():
    outcome = comparison_of(*models((0, 2, 0, 0)))
    assert (outcome.failed, 'no longer predicted for any row: "1"' in outcome.finds) == (
        False,
        True,
    )


def test_rows_that_weigh_next_to_nothing_are_no_collapse():
    def weights(size):
        return np.where(np.isin(np.arange(size), range(2004, 2008)), 0.001, 1)

    assert not recall_of_the_first(HALVED, weights=weights).failed


def test_equal_models_on_many_tiny_classes_are_rarely_blocked():
    random, y = np.random.default_rng(0), np.arange(400) % 50

    def model():
        return mq.Predictions(y, np.where(random.random(400) < 0.7, y, random.permutation(y)))

    assert sum(not passes(mq.assert_no_regression, model(), model()) for _ in range(80)) <= 5


def test_the_failure_counts_the_rows():
    assert "(4 rows broken, 0 fixed)" in failure(mq.assert_no_regression, *models(HALVED))
