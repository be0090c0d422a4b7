"""Regression models in files, from `modelquality init` to a blocked run."""

import numpy as np
import pandas as pd
import pytest
from cases import exactly, failure, refusal
from means import Prices, regression

import pytest_modelquality as mq
from pytest_modelquality.evidence import Scene, figures_of
from pytest_modelquality.tasks.subject import unwrap


def frame_of(sample):
    rows = np.arange(len(sample.y))
    return pd.DataFrame({"id": rows, "target": sample.y, "pred": sample.pred, "zone": rows % 4})


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("p.csv", lambda frame, path: frame.to_csv(path, index=False)),
        ("de.csv", lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",")),
        ("p.parquet", pd.DataFrame.to_parquet),
        ("p.xlsx", lambda frame, path: frame.to_excel(path, index=False)),
        ("p.json", lambda frame, path: frame.to_json(path, orient="records", double_precision=15)),
    ],
)
def test_every_reader(tmp_path, name, write):
    sample = Prices.draw()
    write(frame_of(sample), tmp_path / name)
    preds = mq.read_predictions(tmp_path / name, task="regression")
    assert mq.measure(preds, "rmse") == exactly(sample.expected("rmse"))


def test_the_truth_may_be_in_a_second_file(read_text, tmp_path):
    (tmp_path / "t.csv").write_text("id,price\n2,20.5\n1,10.5\n")
    preds = read_text("id,pred\n1,11.5\n2,17.5\n", task="regression", truth="t.csv")
    assert mq.measure(preds, "mae") == 2


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("id,target,pred\n1,1.5,2\n2,,3\n", "line 3: the true value"),
        ("id,target,pred\n1,1.5,2\n2,2.5,3\nTotal,4,5\n", "row of totals"),
        ("id,target,pred\na,1.5,2\nb,2.5,3\nTotal 2025,4,5\n", "row of totals"),
        ("id,target,pred\n-,EUR,EUR\n1,1.5,2\n2,2.5,3\n", "line 2: the true value"),
        ("id,target,guess\n1,1.5,2\n", "Name it with y_pred="),
        ("target,pred\n" + "".join(f"{n}.5,{n}.5\n" for n in range(30)), "a copy of the other"),
    ],
    ids=["blank", "totals", "named totals", "units", "no predictions", "copied"],
)
def test_bad_files_are_refused(read_text, text, problem):
    assert problem in refusal(read_text, text, task="regression")


def test_totals_that_only_a_frames_index_names_are_refused():
    frame = pd.DataFrame({"target": range(20), "pred": range(1, 21)})
    frame.loc["Total"] = frame.sum()
    assert "row of totals" in refusal(mq.read_predictions, frame, task="regression")


def test_predicting_the_mean_of_two_prices_explains_nothing():
    truth = np.resize([9.99, 12.49], 100_000)
    preds = mq.Predictions(truth, np.full(len(truth), truth.mean()), task="regression")
    assert mq.measure(preds, "r2") == pytest.approx(0, abs=1e-12)


def test_an_outlier_in_the_last_row_is_a_row():
    frame = pd.DataFrame({"target": [*range(20), 1000], "pred": range(21)})
    assert mq.measure(mq.read_predictions(frame, task="regression"), "max_error") == 980


def test_a_name_that_starts_with_total_is_a_row(read_text):
    text = "id,target,pred\nBP,1.5,2\nEni,2.5,3\nTotal Energies,7,5\n"
    assert len(read_text(text, task="regression")) == 3


def test_a_failure_shows_the_tenths_the_bias_and_the_worst_lines(read_text):
    rows = "".join(f"{n},{n + (30 if n == 17 else 1)}\n" for n in range(20))
    text = failure(mq.assert_mae, read_text(f"target,pred\n{rows}", task="regression"), max=1)
    assert "is 2.450: 20 of 20 predictions are too high" in text
    assert "16.00 to 17.00 2 15.50 15.50" in " ".join(text.split())
    assert text.endswith("largest errors: line 19")


def test_from_init_to_a_blocked_run(project):
    y, pred, _ = Prices.draw(rows=1000)
    frame = frame_of(Prices(y, pred + 1, None))
    frame.to_csv(project.root / "p.csv", index=False)
    assert project.run("modelquality", "init", "p.csv", "--task", "regression").returncode == 0
    frame.assign(pred=pred).to_csv(project.root / "p.csv", index=False)
    assert project.pytest().returncode == 0, "a model that lost its bias is no worse"
    frame.assign(pred=np.where(frame.zone == 2, pred * 0.7, pred)).to_csv(
        project.root / "p.csv", index=False
    )
    run = project.pytest("--modelquality-html=report.html")
    assert (run.returncode, "mae in zone=2 rose" in run.stdout) == (1, True)
    assert "Predicted against true" in project.read("report.html")


def test_a_gate_that_a_constant_would_pass_is_warned_of(project):
    frame_of(Prices.draw()).to_csv(project.root / "p.csv", index=False)
    project.write(
        "modelquality.yaml",
        """
        predictions: {path: p.csv, task: regression}
        gates:
          - {metric: support, min: 100}
          - {metric: mae, by: zone, max: 20}
        """,
    )
    assert "no-skill model (always predicting the mean)" in project.pytest().stdout


def test_a_stored_baseline_is_exact(tmp_path):
    y = np.array([0.1, 1 / 3, -1e-300, 1.2345678901234567e17])
    preds = regression(y, np.nextafter(y, np.inf), ids=["a", "b", "=c", "d"])
    mq.write_baseline(preds, tmp_path / "b.csv")
    assert "format 2; task=regression" in (tmp_path / "b.csv").read_text()
    diff = mq.compare(preds, tmp_path / "b.csv", max_drop=0)
    assert (diff.passed, len(diff.broken), len(diff.fixed)) == (True, 0, 0)


def charts_of(truth, predicted, old=None):
    task, data, _ = unwrap(regression(truth, predicted))
    pair = None if old is None else task.align(unwrap(regression(truth, old)).data, data)
    return figures_of("", task.explainer.draw(Scene(data, pair))).charts


def test_the_chart_counts_rows_on_a_grid_and_holds_none_of_their_values():
    _, chart = charts_of([0.3123, 0.4123, 12.2123, 28.9123], [0.6123, 0.1123, 20.7123, 28.8123])
    assert sum(chart.lines[0].counts) == 4
    assert "123" not in repr([chart.lines, chart.x_names])


@pytest.mark.parametrize("wildest", [1, 1e9])
def test_a_tripled_error_on_skewed_prices_is_plain_to_see(wildest):
    random = np.random.default_rng(0)
    prices, noise = random.lognormal(12, 1.5, 20_000), random.normal(0, 0.1, 20_000)
    prices[0] *= wildest
    tenths, *grids = charts_of(prices, prices * (1 + 3 * noise), prices * (1 + noise))
    new, old = tenths.lines
    assert np.divide(new.y, old.y) == pytest.approx([3] * 10)
    new, old = (grid.lines[0].counts for grid in grids)
    assert max(*new, *old) < 0.05 * len(prices)
    assert len(new) > 1.5 * len(old)


def test_a_point_among_decimal_commas_is_refused_at_any_size(project, csv_reader):
    rows = "".join(f"{n},5;{n},25\n" for n in range(2000))
    path = project.write("p.csv", f"label;pred\n{rows}1,5;2.000\n3,5;4,5\n")
    with pytest.raises(mq.InputError, match=r'line 2002: .*"2\.000"'):
        mq.read_predictions(path, task="regression")


def test_hourly_ids_pair_with_their_own_text_at_midnight_too(tmp_path):
    hours = pd.date_range("2026-01-01", periods=48, freq="h")
    frame = pd.DataFrame({"id": hours, "y_true": np.arange(48.0), "y_pred": np.arange(48.0) + 1})
    frame[::-1].to_csv(path := tmp_path / "old.csv", index=False)
    assert mq.compare(mq.read_predictions(frame, task="regression"), path).passed
