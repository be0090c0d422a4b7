"""Directions, ranges and missing tries, in memory and in an engine."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import failure, refusal
from internals import outcome_of

import pytest_modelquality as mq

LOG = pd.DataFrame(
    {"id": [1, 1, 1, 2, 2, 3], "epoch": [1, 2, 3, 1, 2, 1], "ok": [1, 1, 0, 1, None, 1], "s": 2.0}
)
SECONDS = np.linspace(0.8, 1.2, 40)


@pytest.fixture(
    params=[lambda frame: frame, lambda frame: pl.from_pandas(frame).lazy()],
    ids=["memory", "engine"],
)
def read(request):
    return lambda frame, **options: mq.read_predictions(
        request.param(frame), task="per_item", **options
    )


def test_missing_and_blank_tries_count_as_stated(read):
    evals = read(LOG, values=["ok"], repeats="epoch", missing={"ok": 0})
    outcome = outcome_of(evals, "mean", min=0)
    assert outcome.checks[0].value == pytest.approx(4 / 9)
    assert outcome.warnings == ["4 missing tries of ok counted as 0"]


def test_skip_is_for_absent_tries_and_never_for_blanks(read):
    assert "blank" in refusal(read, LOG, values=["ok"], repeats="epoch", missing="skip")
    evals = read(LOG.dropna(), values=["ok"], repeats="epoch", missing="skip")
    assert mq.measure(evals, "mean") == pytest.approx(8 / 9)


def test_a_value_that_missing_does_not_name_is_not_measured(read):
    evals = read(LOG, values=["ok", "s"], repeats="epoch", missing={"ok": 0})
    assert 'missing={"s": 0}' in refusal(mq.measure, evals, "mean", of="s")


def test_a_pass_warns_if_every_item_has_fewer_tries_than_it_had(read):
    log = pd.DataFrame({"id": np.arange(60) // 3 * 7, "epoch": np.arange(60) % 3, "ok": 1.0})
    fewer, more = (read(one, values="ok", repeats="epoch") for one in (log[log.epoch > 0], log))
    assert "2 tries where the baseline's have 3" in str(mq.compare(fewer, more))
    assert "tries" not in str(mq.compare(more, fewer))


def test_a_blank_without_repeats_counts_as_stated(read):
    assert mq.measure(read(LOG[["ok", "s"]], values=["ok"], missing=0), "mean") == pytest.approx(
        4 / 6
    )


@pytest.mark.parametrize("stray", [-1, 6])
def test_a_value_outside_its_range_is_refused(read, stray):
    frame = pd.DataFrame({"judge": [4, stray, 5]})
    assert f"{stray} is outside" in refusal(read, frame, values="judge", ranges={"judge": (1, 5)})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ranges": (5, 1)}, "lowest and highest"),
        ({"ranges": {"w": (1, 5)}}, 'no value "w"'),
        ({"ranges": (1, 5), "missing": 0}, "outside the range"),
        ({"missing": "drop"}, '"skip"'),
        ({"better": "up"}, '"higher"'),
    ],
)
def test_a_senseless_declaration_is_refused(options, cause):
    assert cause in refusal(mq.Predictions.from_values, {"v": [2, 3]}, **options)


def test_the_candidates_range_holds_for_a_stored_baseline(tmp_path):
    mq.write_baseline(mq.Predictions.from_values([4, -1, 5] * 9), tmp_path / "b.csv")
    new = mq.Predictions.from_values([3, 3, 3] * 9, ranges=(1, 5), better="higher")
    assert "In the baseline, -1" in refusal(mq.assert_no_regression, new, tmp_path / "b.csv")


def test_a_declared_range_lets_a_model_pass_its_baselines_best():
    old, new = (mq.Predictions.from_values(v * 20, better="higher") for v in ([3, 3], [2, 5]))
    assert "ranges=" in refusal(mq.assert_no_regression, new, old)
    mq.assert_no_regression(
        mq.Predictions.from_values([2, 5] * 20, better="higher", ranges=(1, 5)), old
    )


@pytest.mark.parametrize(("way", "factor"), [("higher", 3), ("lower", 1 / 3)])
def test_stating_a_direction_needs_no_new_baseline(tmp_path, way, factor):
    mq.write_baseline(mq.Predictions.from_values(SECONDS), path := tmp_path / "b.csv")
    failure(mq.assert_no_regression, mq.Predictions.from_values(SECONDS * factor), path)
    mq.assert_no_regression(mq.Predictions.from_values(SECONDS * factor, better=way), path)


def test_a_gate_file_declares_them_too(tmp_path):
    LOG.to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "g.yaml").write_text(
        "predictions: {path: log.csv, task: per_item, values: [ok, s], repeats: epoch,\n"
        "  better: higher, ranges: {ok: [0, 1]}, missing: {ok: 0, s: skip}}\n"
        "gates: [{metric: mean, of: ok, min: 40%}]"
    )
    assert mq.check(tmp_path / "g.yaml").metrics() == {"mean.ok": pytest.approx(4 / 9)}
