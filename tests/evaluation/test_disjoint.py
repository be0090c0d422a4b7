"""assert_disjoint."""

import pytest
from cases import failure, passes, refusal

import pytest_modelquality as mq


@pytest.fixture
def preds():
    return mq.Predictions([0, 1], [0, 1], ids=["007", "8"])


def test_leading_zeros_make_another_id(preds):
    assert passes(mq.assert_disjoint, [7, 7, 9], preds)


def test_a_shared_id_is_found_whatever_its_type(preds):
    assert "1 of the 2 test rows" in failure(mq.assert_disjoint, {8.0, 9}, preds)


def test_row_numbers_do_not_stand_in_for_ids():
    assert "real ids" in refusal(mq.assert_disjoint, [1], mq.Predictions([0], [0]))


@pytest.mark.parametrize(("train", "cause"), [([], "empty"), ([1, None], "blank")])
def test_missing_training_ids_are_refused(train, cause):
    assert cause in refusal(mq.assert_disjoint, train, [2])
