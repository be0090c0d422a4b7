"""Parquet, Feather and Arrow streams, small and large."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import failure, refusal
from pyarrow import feather, parquet

import pytest_modelquality as mq


def accuracy(source, **options):
    return mq.measure(mq.read_predictions(source, **options), "accuracy")


@pytest.fixture(params=["parquet", "feather"])
def save(request, tmp_path, csv_reader):
    def write(table):
        path = tmp_path / f"p.{request.param}"
        (parquet.write_table if request.param == "parquet" else feather.write_feather)(table, path)
        return path

    return write


@pytest.mark.parametrize("classes", [[0, 1], ["a", "b"]])
def test_a_null_among_categories_is_blank(save, classes):
    frame = pd.DataFrame({"label": classes, "pred": pd.Categorical([classes[0], None], classes)})
    assert "row 1 (counting from 0): the prediction" in refusal(accuracy, save(pa.table(frame)))


def test_a_field_of_a_struct_has_a_dotted_name(save):
    path = save(pa.table({"label": [0, 1], "ml": [{"out": 0, "ms": 3}, {"out": 0, "ms": 4}]}))
    assert accuracy(path, y_pred="ml.out") == 0.5


@pytest.mark.parametrize(
    "last",
    [
        {"type": 1, "size": None, "indices": None, "values": [0.0, 1.0]},
        {"type": 0, "size": 2, "indices": [1], "values": [1.0]},
    ],
    ids=["dense", "sparse"],
)
def test_a_spark_vector_is_a_list_of_scores(save, last):
    first = {"type": 1, "size": None, "indices": None, "values": [0.8, 0.2]}
    path = save(pa.table({"label": [0.0, 1.0], "probability": [first, last]}))
    assert mq.measure(mq.read_predictions(path), "log_loss") == pytest.approx(-np.log(0.8) / 2)


def test_a_duplicate_name_matters_only_if_it_is_used(save):
    path = save(pa.table([[0, 1], [5, 6], [0, 0], [7, 8]], names=["label", "x", "pred", "x"]))
    assert accuracy(path) == 0.5
    assert "duplicate" in refusal(mq.read_predictions(path).where, x=5)


def test_a_zoned_time_gives_the_slices_that_its_frame_does(save):
    times = pd.to_datetime(["2024-01-01", "2024-01-02"]).tz_localize("Europe/Paris")
    frame = pd.DataFrame({"label": [0, 1], "pred": [0, 0], "day": times})
    for source in (frame, save(pa.table(frame))):
        preds = mq.read_predictions(source)
        assert mq.measure(preds.where(day=times[1]), "accuracy") == 0
        assert "2024-01-01 23:00:00" in failure(mq.assert_accuracy, preds, by="day", min=1)


def test_a_stream_that_ends_between_batches_is_refused(tmp_path):
    table, sink = pa.table({"label": [0, 1], "pred": [0, 1]}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    (tmp_path / "p.arrow").write_bytes(sink.getvalue().to_pybytes()[:-8])
    assert "cut short" in refusal(accuracy, tmp_path / "p.arrow")


@pytest.mark.parametrize("extension", ["parquet", "feather"])
def test_periods_keep_their_names(tmp_path, extension):
    months = pd.PeriodIndex(["2020-01", "2020-01", "2020-02", None], freq="M")
    frame = pd.DataFrame({"label": [0, 1, 1, 0], "pred": [0, 0, 1, 0], "month": months})
    getattr(frame, f"to_{extension}")(tmp_path / f"p.{extension}")
    for source in frame, tmp_path / f"p.{extension}":
        assert mq.measure(mq.read_predictions(source).where(month="2020-01"), "accuracy") == 0.5


def test_periods_keep_their_names_in_engines_and_other_frames(tmp_path):
    months = pd.PeriodIndex(["2020-01", "2020-01", "1970-01", None], freq="M")
    frame = pd.DataFrame({"label": [0, 1, 1, 0], "pred": [0, 0, 1, 0], "month": months})
    frame.to_parquet(path := tmp_path / "p.parquet")
    frames = [pa.table(frame)]
    if hasattr(pl, "Extension"):  # Before it had that type, Polars could not open such a file.
        frames += [pl.scan_parquet(path), pl.read_parquet(path)]
    for preds in mq.read_predictions(path, engine="duckdb"), *map(mq.read_predictions, frames):
        by_month = dict(mq.measure(preds, "accuracy", by="month"))
        assert by_month == {"": 1, "1970-01": 1, "2020-01": 0.5}
        assert len(preds.where(month=["1970-01", ""])) == 2
