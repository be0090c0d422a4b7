"""An unlabelled row of totals, where one real row holds much of the sum."""

import numpy as np
import pandas as pd
import pytest
from cases import refusal

import pytest_modelquality as mq

SALES = np.r_[np.arange(1, 40) * 3.17, 2012.45]


@pytest.mark.parametrize("engine", [None, "duckdb"])
@pytest.mark.parametrize(
    ("truth", "is_total"),
    [
        (np.r_[SALES, SALES.sum()].round(2), True),
        (SALES, False),
        (np.r_[[10] * 10, 400, 500], False),
    ],
    ids=["total", "no-total", "round-by-chance"],
)
def test_a_sum_to_the_last_digit_is_a_total(tmp_path, engine, truth, is_total):
    pd.DataFrame({"y_true": truth, "y_pred": truth + 1}).to_csv(tmp_path / "p.csv", index=False)
    options = {"task": "regression", "engine": engine}
    if is_total:
        assert "row of totals" in refusal(mq.read_predictions, tmp_path / "p.csv", **options)
    else:
        assert len(mq.read_predictions(tmp_path / "p.csv", **options)) == len(truth)
