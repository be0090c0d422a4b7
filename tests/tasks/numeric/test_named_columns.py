"""Metrics that name a column: mase, coverage, and a user's own."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import exactly, failure, passes, refusal

import pytest_modelquality as mq

ENDS = {"lower": "low", "upper": "high"}


def forecast(width=2, noise=1, rows=400):
    random = np.random.default_rng(0)
    y, step = random.normal(50, 10, rows), random.uniform(1, 3, rows)
    pred = y + noise * random.normal(size=rows)
    file = pd.DataFrame({"id": np.arange(rows) * 3, "y_true": y, "y_pred": pred, "step": step})
    return file.assign(low=pred - width, high=pred + width, shop=np.resize(["a", "b"], rows))


def read(frame, lazy=False, **options):
    source = pl.from_pandas(frame).lazy() if lazy else frame
    return mq.read_predictions(source, task="regression", **options)


in_memory_and_an_engine = pytest.mark.parametrize("lazy", [False, True])


@in_memory_and_an_engine
def test_their_values_in_a_weighted_slice(lazy):
    file = forecast(rows=150_000).assign(sample_weight=np.arange(150_000) % 5)
    preds, rows = read(file, lazy).where(shop="b"), file[file.shop == "b"]
    scaled, inside = (
        abs(rows.y_pred - rows.y_true) / rows.step,
        rows.y_true.between(rows.low, rows.high),
    )
    found = mq.measure(preds, "mase", scale="step"), mq.measure(preds, "coverage", **ENDS)
    assert found == pytest.approx(tuple(np.average([scaled, inside], 1, rows.sample_weight)))


def test_the_ends_are_included_and_the_rows_outside_are_cited():
    ends = {"low": [1, 0, 4, 9], "high": [5, 2, 9, 0]}
    preds = mq.Predictions([1, 2, 3, 4], [2, 1, 3, 4], task="regression", columns=ends)
    assert mq.measure(preds, "coverage", **ENDS) == 0.5
    assert "outside first in: positions 2, 3" in failure(mq.assert_coverage, preds, min=0.9, **ENDS)


@in_memory_and_an_engine
@pytest.mark.parametrize(("step", "cause"), [(0, "above 0"), (-1, "above 0"), (np.nan, "blank")])
def test_a_scale_that_cannot_divide_is_refused_on_either_side(step, cause, lazy):
    good, bad = forecast(), forecast()
    bad.loc[7, "step"] = step
    for new, old in (bad, good), (good, bad):
        gate = {"scale": "step", "baseline": read(old, lazy)}
        assert cause in refusal(mq.assert_mase, read(new, lazy), **gate)


def test_a_parameter_must_name_a_column():
    assert "no column" in refusal(mq.assert_mase, read(forecast()), scale="steps", max=1)
    assert "names a column" in refusal(mq.assert_mase, read(forecast()), scale=[1, 2], max=1)


@in_memory_and_an_engine
def test_a_comparison_takes_each_sides_own_columns(lazy):
    wide, narrow = read(forecast(2), lazy), read(forecast(1)[::-1], lazy)
    assert "coverage" in failure(mq.assert_coverage, narrow, baseline=wide, **ENDS)
    assert passes(mq.assert_coverage, wide, baseline=narrow, **ENDS)


@in_memory_and_an_engine
@pytest.mark.parametrize("limit", [{}, {"max_drop": "5%"}], ids=str)
def test_a_larger_scale_excuses_no_larger_errors(limit, lazy):
    gate = {"scale": "step", "baseline": read(forecast(), lazy), **limit}
    same, worse = (read(forecast(noise=n).eval("step = 2 * step"), lazy) for n in (1, 2))
    assert passes(mq.assert_mase, same, **gate)
    assert "the scale has changed" in failure(mq.assert_mase, worse, **gate)


def test_a_stored_baseline_that_lacks_them_says_how_to_keep_them(tmp_path):
    path, new = tmp_path / "b.csv", read(forecast(1))
    mq.write_baseline(read(forecast()), path)
    assert 'columns=["low"]' in refusal(mq.assert_coverage, new, baseline=path, **ENDS)
    mq.write_baseline(read(forecast()), path, columns=["low", "high"])
    assert not passes(mq.assert_coverage, new, baseline=path, **ENDS)
    assert passes(mq.assert_no_regression, new, path)


def test_the_gates_of_a_file_store_one_baseline_with_what_they_all_read(project):
    forecast().to_csv(project.root / "p.csv", index=False)
    project.write(
        "modelquality.yaml",
        """
        predictions: {path: p.csv, task: regression}
        gates:
          - {metric: no_regression, baseline: b.csv}
          - {metric: mase, scale: step, baseline: b.csv}
          - {metric: coverage, lower: low, upper: high, baseline: b.csv}
        """,
    )
    assert project.pytest("--modelquality-update").returncode == 0
    header = "id,y_true,y_pred,column_high,column_low,column_step"
    assert project.read("b.csv").splitlines()[1] == header
    forecast(1).to_csv(project.root / "p.csv", index=False)
    assert "1 failed, 2 passed" in project.pytest().stdout


@pytest.mark.usefixtures("own_metrics")
def test_a_metric_of_ones_own_names_a_column(tmp_path):
    @mq.metric(higher_is_better=False)
    def lost(errors, price: mq.PerRow):
        return errors.absolute * price

    @mq.metric(range=(0, 1))
    def in_budget(values, budget: "mq.PerRow"):
        return values <= budget

    file = forecast()
    expected = (abs(file.y_pred - file.y_true) * file.step).mean()
    for lazy in (False, True):
        assert mq.measure(read(file, lazy), "lost", price="step") == exactly(expected)
    old, new = (
        mq.Predictions.from_values({"s": [1, 2, 3, 4]}, columns={"most": [most] * 4})
        for most in (3, 1)
    )
    mq.write_baseline(old, tmp_path / "b.csv", columns="most")
    text = failure(mq.assert_metric, new, "in_budget", budget="most", baseline=tmp_path / "b.csv")
    assert "0.75" in text


@in_memory_and_an_engine
def test_a_column_may_have_a_default_or_be_optional(lazy):
    @mq.metric(higher_is_better=False)
    def charged(errors, price: mq.PerRow = "step", fee: mq.PerRow | None = None):
        return errors.absolute * price + (0 if fee is None else fee)

    file = forecast()
    cost = (abs(file.y_pred - file.y_true) * file.step).mean()
    found = [mq.measure(read(file, lazy), "charged", **fee) for fee in ({}, {"fee": "low"})]
    assert found == pytest.approx([cost, cost + file.low.mean()])
