"""A metric of one's own gives numpy's value in an engine, or is refused."""

import numpy as np
import pandas as pd
import pytest

import pytest_modelquality as mq

TRUTH, PREDICTED = np.array([1.0, 4, 9, 2, 0.5, 3]), np.array([-1.0, 5, 8, 0, 2.5, 3])
SAME = [
    lambda a, b: (a > b) + (a > 1),
    lambda a, b: (a > b) + (a > 1) + 1,
    lambda a, b: (a > b) * 1 + (a > 1),
    lambda a, b: (a > b) * (a > 1),
    lambda a, b: ((a > b) + (a > 1)) * a,
    lambda a, b: ~((a > b) + (a > 1)),
    lambda a, b: (a > b) | (b > 2) & ~(a == 3),
    lambda a, b: np.where(a > 2, a > b, b > 0) + (a > 1),
    lambda a, b: np.maximum(a > b, a > 1) + (b > 1),
    lambda a, b: (a > b).astype(float) + (a > 1),
    lambda a, b: np.where(b > 0, b**0.5, 0),
    lambda a, b: abs(a - b) ** 1.5 + b**2 + 2**b,
    lambda a, b: np.minimum(np.exp(b), a) / a,
]
SAME_OR_REFUSED = [
    lambda a, b: b**0.5 >= a**0.5,
    lambda a, b: b**0.5 != a,
    lambda a, b: np.sqrt(b) < a,
    lambda a, b: np.log(b) < a,
    lambda a, b: a / b > 1,
    lambda a, b: b**-1.0 > 1,
    lambda a, b: np.minimum(b**0.5, a) > 0,
    lambda a, b: np.where(b**0.5 > 1, a, b),
    lambda a, b: np.exp(a * 200) - np.exp(a * 300) > 0,
    lambda a, b: np.exp(a > b),
    lambda a, b: ~((a > b) * 2),
    lambda a, b: ((a > b) * 2) & ((a > 1) * 1),
    lambda a, b: ((a > b) * 2) | 1,
]


@pytest.mark.parametrize("at", range(len(SAME + SAME_OR_REFUSED)))
def test_a_formula(lazy, at):
    formula, name = (SAME + SAME_OR_REFUSED)[at], f"formula_{at}"
    mq.metric(name=name)(lambda errors: formula(errors.y_true, errors.y_pred))
    frame = pd.DataFrame({"y_true": TRUTH, "y_pred": PREDICTED})
    preds = mq.read_predictions(lazy(frame), task="regression")
    with np.errstate(all="ignore"):
        expected = formula(TRUTH, PREDICTED).astype(float).mean()
    try:
        value = mq.measure(preds, name)
    except mq.InputError:
        value = np.nan
    assert value == pytest.approx(expected, rel=1e-12) or (at >= len(SAME) and np.isnan(value))
