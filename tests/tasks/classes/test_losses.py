"""Each row's share of the pairs that are in the wrong order."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pytest_modelquality.core.mass import Mass
from pytest_modelquality.tasks.classes.ranking import Ranking, misranked


def losses(keys, is_own, weights=None):
    return misranked(Ranking.of(is_own, keys, Mass(len(keys), weight=weights)))


def test_a_tie_counts_half():
    keys, is_own = np.array([0.9, 0.5, 0.5, 0.7]), np.array([True, True, False, False])
    assert losses(keys, is_own).tolist() == [0, 0.75, 0.25, 0.5]


@pytest.mark.parametrize("digits", [2, 9])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_mean_over_either_side_is_what_the_auc_lacks(digits, is_weighted):
    random = np.random.default_rng(0)
    is_own = random.random(60_000) < 0.4
    keys = (random.normal(size=len(is_own)) + is_own).round(digits)
    weights = random.lognormal(size=len(keys)) if is_weighted else np.ones(len(keys))
    loss = losses(keys, is_own, weights if is_weighted else None)
    means = [np.average(loss, weights=weights * side) for side in (is_own, ~is_own)]
    assert means == pytest.approx([1 - roc_auc_score(is_own, keys, sample_weight=weights)] * 2)


def test_a_side_with_no_rows_leaves_no_loss():
    assert losses(np.array([0.2, 0.4]), np.array([True, True])).tolist() == [0, 0]
