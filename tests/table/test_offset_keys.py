"""A forecast that is one step off, where the key is a count or a clock."""

import numpy as np
import pandas as pd
import pytest
from cases import refusal

import pytest_modelquality as mq

STEPS = np.arange(51)
CLOCKS = {"count": STEPS, "hours": STEPS / 2 + 0.25, "seconds": 1.7e9 + STEPS / 2}


@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
def test_two_tables(clock):
    truth = pd.DataFrame({"t": clock[:-1], "y_true": STEPS[1:] ** 2})
    late = pd.DataFrame({"t": clock[1:], "y_pred": STEPS[1:] ** 2 + 1})
    assert 'ids="t"' in refusal(mq.read_predictions, late, truth=truth, task="regression")
    for rows, options in ((late, {"ids": False}), (late.assign(t=truth.t), {})):
        preds = mq.read_predictions(rows, truth=truth, task="regression", **options)
        assert mq.measure(preds, "mae") == 1


def test_a_count_is_a_key_only_under_a_name():
    one, other = pd.Series(STEPS**2, STEPS), pd.Series(STEPS**2 + 1, STEPS + 1)
    assert mq.measure(mq.Predictions(one, other, task="regression"), "mae") == 1
    named = one.rename_axis("t"), other.rename_axis("t")
    assert "offset" in refusal(mq.Predictions, *named, task="regression")
