"""Every regression metric in the registry, against scikit-learn and under changes of form."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import exactly, failure, passes, refusal
from means import PARAMETERS, Prices, every_regression_metric, measured, regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import pytest_modelquality as mq


@every_regression_metric
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", [200, 201])
def test_equals_the_oracle(name, weighted, rows):
    sample = Prices.draw(rows=rows, weighted=weighted)
    assert measured(sample.preds(), name) == exactly(sample.expected(name))


@pytest.mark.parametrize("name", ["mae", "r2", "max_error"])
def test_many_rows_are_summed_in_pieces_to_the_same_value(name):
    sample = Prices.draw(rows=70_001, weighted=True)
    assert measured(sample.preds(), name) == exactly(sample.expected(name))


@every_regression_metric
def test_has_an_assertion_with_inclusive_limits(name):
    preds, assertion = Prices.draw().preds(), getattr(mq, f"assert_{name}")
    value, keywords = measured(preds, name), PARAMETERS.get(name, {})
    assert passes(assertion, preds, min=value, max=value, **keywords)
    assert not passes(assertion, preds, max=value - abs(value) / 1e6, **keywords)


@every_regression_metric
def test_order_and_container_change_nothing(name):
    sample = Prices.draw(weighted=True)
    order = np.random.default_rng(0).permutation(200)
    for form in (list, pd.Series, pl.Series, pa.array, lambda values: values[:, None]):
        y, pred, weights = (form(values[order]) for values in sample)
        value = measured(regression(y, pred, sample_weight=weights), name)
        assert value == exactly(sample.expected(name))


@every_regression_metric
def test_a_whole_weight_is_so_many_rows_and_0_is_none(name):
    y, pred, _ = Prices.draw(rows=40)
    times = np.arange(40) % 4
    y[0], pred[0] = 0, -1e9
    weighted = measured(regression(y, pred, sample_weight=times), name)
    repeated = measured(regression(y.repeat(times), pred.repeat(times)), name)
    assert weighted == exactly(40 if name == "support" else repeated)


@every_regression_metric
def test_a_slice_is_its_rows_alone(name):
    sample, is_odd = Prices.draw(weighted=True), np.arange(200) % 2
    part = Prices(*(values[1::2] for values in sample))
    preds = sample.preds(columns={"odd": is_odd})
    assert measured(preds.where(odd=1), name) == exactly(part.expected(name))


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int8])
def test_narrow_types_are_computed_in_float64(dtype):
    preds = regression(np.array([100, 3], dtype), np.array([0, 120], dtype))
    assert (mq.measure(preds, "mse"), mq.measure(preds, "bias")) == (11844.5, 8.5)


def test_r2_of_large_close_values():
    y, pred = np.arange(100.0), np.arange(100.0) + np.resize([3, -2], 100)
    far = mq.measure(regression(y + 1e13, pred + 1e13), "r2")
    assert far == exactly(Prices(y, pred, None).expected("r2"))


@pytest.mark.parametrize(
    ("name", "y", "pred", "reason"),
    [
        ("r2", [0.1] * 3, [0.1] * 3, "the same in every row"),
        ("r2", [5], [4], "the same in every row"),
        ("r2", [1e200, -1e200], [1e200, -1e200], "too large"),
        ("mape", [1, 0], [1, 0], "undefined first in: position 1"),
        ("wape", [0, 0], [0, 0], "every true value is 0"),
        ("rmsle", [1, 2], [1, -1], "has no log"),
        ("rmsle", [-3, 2], [-3, 2], "has no log"),
        ("mse", [1e200, 0], [-1e200, 0], "no finite value"),
        ("mae", [1e308, 0], [-1e308, 0], "no finite value"),
    ],
)
def test_what_is_undefined_fails(name, y, pred, reason):
    limit = {"min": -1e300} if name == "r2" else {"max": 1}
    assert reason in failure(mq.assert_metric, regression(y, pred), name, **limit)


@every_regression_metric
def test_a_slice_with_no_weight_fails(name):
    preds = regression([1, 2, 3], [1, 2, 4], sample_weight=[0, 1, 1], columns={"c": list("abb")})
    keywords = {"by": "c", "max": 1, **PARAMETERS.get(name, {})}
    text = failure(mq.assert_metric, preds, name, **keywords)
    assert ("every row has weight 0" in text) == (name != "support")


def test_tiny_units_get_no_slack():
    preds = regression([1e-19, 2e-19], [2e-19, 3e-19])
    assert not passes(mq.assert_mae, preds, max=5e-20)


@pytest.mark.parametrize(
    ("y", "pred", "problem"),
    [
        ([1, None], [1, 2], "row 1 (counting from 0): the true value in y_true is blank"),
        ([1, 2], [1, np.nan], "the prediction in y_pred is blank or NaN"),
        ([1, 2], [np.inf, 2], "infinite"),
        (["cat", "dog"], [1, 2], "is not a number"),
        ([[1, 2], [3, 4]], [[1, 2], [3, 4]], "make a long table"),
        (pd.to_timedelta([1, 2], unit="s"), [1, 2], "holds durations"),
        ([1, 2], None, "y_pred is missing"),
    ],
)
def test_bad_input_is_refused(y, pred, problem):
    assert problem in refusal(regression, y, pred)


def test_what_belongs_to_classifiers_is_refused():
    preds = Prices.draw().preds()
    assert "mae, mse" in refusal(mq.assert_accuracy, preds, min=0.5)
    assert "no classes" in refusal(mq.assert_support, preds, cls=1, min=1)
    assert "classes= is for" in refusal(regression, [1], [1], classes=[1])
    assert 'task="classification"' in refusal(mq.assert_mae, mq.Predictions([1], [1]), max=1)


def test_within_needs_a_margin():
    preds = Prices.draw().preds()
    assert "abs=, rel= or both" in refusal(mq.assert_within, preds, min=0.5)
    assert "0 or more" in refusal(mq.assert_within, preds, abs=-1, min=0.5)


def test_a_regressor_brings_its_task():
    features = pd.DataFrame({"x": np.arange(20.0)}, index=range(100, 120))
    y = 2 * features.x + np.resize([1, -1], 20)
    model = make_pipeline(Ridge()).fit(features, y)
    preds = mq.Predictions.from_model(model, features, y)
    assert mq.measure(preds, "r2") == exactly(model.score(features, y))
    assert not passes(mq.assert_disjoint, [119], preds)


def test_a_users_metric_is_the_mean_of_its_rows(own_metrics):
    @mq.metric(range=(0, 1), higher_is_better=False)
    def too_low(errors, by_over=0):
        return errors.signed < -by_over

    @mq.metric
    def reduced(errors):
        return errors.absolute.mean()

    preds = regression([5, 5, 5, 5], [1, 4, 5, 9], sample_weight=[1, 1, 1, 2])
    assert [mq.measure(preds, "too_low", by_over=n) for n in (0, 2)] == [0.4, 0.2]
    assert "one number for each row" in refusal(mq.measure, preds, "reduced")


def test_a_users_metric_sees_all_the_rows_at_once(own_metrics):
    @mq.metric
    def spread(errors):
        return (errors.y_true - errors.y_true.mean()) ** 2

    y = np.arange(70_000.0)
    assert mq.measure(regression(y, y), "spread") == exactly(y.var())
