"""Files in the embedded DuckDB."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from cases import refusal
from frames import two_classes

import pytest_modelquality as mq


def test_the_embedded_engine_in_a_gate_file(project):
    (project.root / "out [1]").mkdir()
    for part in (0, 1):
        two_classes()[part::2].to_parquet(project.root / "out [1]" / f"part-{part}.parquet")
    two_classes(skill=3).to_csv(project.root / "was.csv", sep=";", decimal=",", index=False)
    project.write("modelquality.yaml", """
        predictions: {path: "out [1]/*.parquet", engine: duckdb}
        gates:
          - {metric: auc, by: region, min: 0.8}
          - {metric: no_regression, baseline: was.csv}
    """)  # fmt: skip
    run = project.pytest("--modelquality-html=r.html")
    assert "1 failed, 1 passed" in run.stdout
    assert "auc[fraud] fell" in run.stdout
    assert "part-1.parquet: SHA-256" in project.read("r.html")


@pytest.mark.parametrize(("low", "other"), [(2**53, np.float64), (2**24, np.float32)])
def test_integers_that_another_shard_would_round_are_refused_where_used(tmp_path, low, other):
    for part, shops in enumerate([np.array([low, low + 1]), np.array([1, 2], other)]):
        shard = pd.DataFrame({"label": [0, 1], "pred": [0, 0], "shop": shops})
        shard.to_parquet(tmp_path / f"{part}.parquet")
    preds = mq.read_predictions(tmp_path, engine="duckdb")
    assert mq.measure(preds, "accuracy") == 0.5
    assert "would round" in refusal(mq.measure, preds, "accuracy", by="shop")


def test_other_formats_are_refused(project):
    assert "Parquet" in refusal(mq.read_predictions, project.write("p.json", "[]"), engine="duckdb")


def test_a_file_that_changed_is_read_again(project):
    for text, expected in ("a,a\nb,a\n", 0.5), ("a,a\nb,b\nb,b\n", 1):
        path = project.write("p.csv", "label,pred\n" + text)
        assert mq.measure(mq.read_predictions(path, engine="duckdb"), "accuracy") == expected


def test_a_duplicate_name_is_refused_once_it_is_used(project):
    path = project.write("p.csv", "label,pred,pred\na,a,b\nb,b,b\n")
    assert "duplicate" in refusal(mq.read_predictions, path, engine="duckdb")


def test_each_file_keeps_its_own_decimal_mark(project):
    truth = project.write("truth.csv", "id;label;sample_weight\n1;a;0,5\n2;b;1,5\n")
    path = project.write("p.csv", "id,pred\n1,a\n2,a\n")
    assert mq.measure(mq.read_predictions(path, truth=truth, engine="duckdb"), "accuracy") == 0.25


def test_a_null_in_an_enum_is_blank():
    rows = "SELECT 'a' AS label, unnest(['a', NULL, 'b'])::ENUM('a', 'b') AS pred"
    assert "blank" in refusal(mq.read_predictions, duckdb.sql(rows))


def test_times_with_a_zone_join_in_utc_on_any_machine(project, monkeypatch):
    times = pd.date_range("2026-01-01", periods=30, freq="10h")
    frame = two_classes(30).assign(id=times)
    frame.to_csv(project.root / "was.csv", index=False)
    frame.assign(id=times.tz_localize("UTC")).to_parquet(project.root / "now.parquet")
    project.write("modelquality.yaml", """
        predictions: {path: now.parquet, engine: duckdb}
        gates: [{metric: no_regression, baseline: was.csv}]
    """)  # fmt: skip
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert "1 passed" in project.pytest().stdout
