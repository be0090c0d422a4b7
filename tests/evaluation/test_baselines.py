"""A baseline that is given as a path."""

import pytest
from cases import refusal

import pytest_modelquality as mq


@pytest.fixture
def preds():
    return mq.Predictions([0, 1], y_score=[0.2, 0.7])


def test_a_missing_one_says_how_to_make_it(preds, tmp_path):
    assert "--modelquality-update" in refusal(mq.assert_no_regression, preds, tmp_path / "no/b.csv")


def test_one_that_lost_a_column_is_damaged(preds, tmp_path):
    path = tmp_path / "b.csv"
    mq.write_baseline(preds, path)
    header, *rows = path.read_text().splitlines()
    shortened = [row.rpartition(",")[0] for row in rows]
    path.write_text("\n".join([header, *shortened, ""]))
    assert "damaged" in refusal(mq.assert_no_regression, preds, path)
