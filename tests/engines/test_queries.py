"""How few queries are run, how little they bring back, and how they fail."""

import time

import duckdb
import numpy as np
import pandas as pd
import pytest
from cases import refusal
from frames import two_classes

import pytest_modelquality as mq
from pytest_modelquality.base import recording
from pytest_modelquality.engines import engine, filters, ids
from pytest_modelquality.engines.engine import Engine
from pytest_modelquality.tasks.subject import unwrap


def test_row_numbers_are_cleared_cheaply_and_no_repeat_slips_through(lazy, monkeypatch):
    monkeypatch.setattr(ids, "_MANY_IDS", 0)
    numbers = np.random.default_rng(0).permutation(400)[:300].tolist()
    for extra, is_clear in (
        ([], True),
        (numbers[:1], False),
        ([47] * 64, False),
        ([500, 500], False),
    ):
        frame = pd.DataFrame({"id": numbers + extra, "label": 1, "pred": 1})
        source = unwrap(mq.read_predictions(lazy(frame), ids=False)).data.table
        assert ids._are_distinct_row_numbers(source, "id", len(frame)) == is_clear
    assert 'id "500" is repeated' in refusal(mq.read_predictions, lazy(frame))


@pytest.fixture
def sizes(monkeypatch):
    """The rows that each query brought back."""
    collect, sizes = Engine.collect, []

    def counting(self, query, limit):
        result = collect(self, query, limit)
        sizes.append(max(result.lengths.values()))
        return result

    monkeypatch.setattr(Engine, "collect", counting)
    return sizes


@pytest.mark.parametrize(
    ("options", "most"),
    [({"task": "regression"}, 4), ({"task": "per_item", "values": {"y_pred": "higher"}}, 2)],
)
@pytest.mark.parametrize("weights", [{}, {"sample_weight": np.linspace(1, 2, 500)}])
def test_a_comparison_does_not_join_again_for_each_term(lazy, sizes, options, most, weights):
    truth, error = np.random.default_rng(0).normal(size=(2, 500))
    frame = pd.DataFrame({"id": range(500), "y_true": truth, **weights})
    new, old = (
        mq.read_predictions(lazy(frame.assign(y_pred=y_pred)), trust_ids=True, **options)
        for y_pred in (truth + error, truth + 1.001 * error)
    )
    sizes.clear()
    mq.assert_no_regression(new, old)
    assert len(sizes) <= most + (bool(weights) and "values" in options)  # One compares weights.


def test_rows_are_never_collected_and_twenty_gates_are_not_twenty_scans(lazy, sizes):
    preds = mq.read_predictions(lazy(two_classes(20_000).round(2)), pos_label="fraud")
    for name in ("recall", "macro_f1", "auc", "average_precision", "mcc") * 4:
        mq.assert_metric(preds, name, by="region", min=0.1)
    assert len(sizes) <= 6
    assert max(sizes) <= 1000


def test_what_needs_the_rows_is_refused(lazy, tmp_path):
    preds = mq.read_predictions(lazy(two_classes(50)))
    assert "has none in memory" in refusal(mq.write_baseline, preds, tmp_path / "b.csv")
    assert "engine" in refusal(mq.assert_disjoint, [1], preds)


def test_a_long_scan_shows_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "QUIET_SECONDS", 0)
    with (tmp_path / "terminal").open("wb") as terminal:
        running = recording.Recording(tmp_path, recording.Settings(terminal=terminal.fileno()))
        monkeypatch.setattr(recording, "stack", [running])
        with engine.showing_progress("p.parquet", lambda: 42.0):
            while b"scanning" not in (tmp_path / "terminal").read_bytes():
                time.sleep(0.01)
    assert b"scanning p.parquet: 42%" in (tmp_path / "terminal").read_bytes()


def test_a_query_that_cannot_be_built_is_an_input_error():
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE t AS SELECT 1 AS label, 1 AS pred, 'EU' AS region")
        preds = mq.read_predictions(connection.table("t"))
        connection.execute("DROP TABLE t")
        assert "could not run" in refusal(mq.measure, preds, "accuracy", by="region", reduce="gap")


def test_a_filter_that_finds_other_rows_is_refused(lazy, monkeypatch):
    preds = mq.read_predictions(lazy(two_classes(50)))
    monkeypatch.setattr(filters, "_plain", lambda value, kind: "US")
    assert "cannot pick rows" in refusal(preds.where, region="EU")
