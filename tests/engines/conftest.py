"""Every engine, each of which must give what the same rows give in memory."""

import os
from itertools import count

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import pytest_modelquality as mq
from pytest_modelquality.tasks.single_label.engine import queries

CLUSTERS = [
    pytest.param(name, marks=[pytest.mark.cluster, pytest.mark.filterwarnings("default")])
    for name in ("dask", "spark")
]


@pytest.fixture(scope="session", params=["polars", "duckdb", *CLUSTERS])
def lazy(request, tmp_path_factory):
    """Turns a pandas frame or an Arrow table into the engine's, by way of Parquet."""
    folder, numbers = tmp_path_factory.mktemp(request.param), count()

    def through(read):
        def convert(frame):
            path = str(folder / f"{next(numbers)}.parquet")
            if isinstance(frame, pd.DataFrame):
                frame = pa.Table.from_pandas(frame, preserve_index=False)
            parquet.write_table(frame, path, row_group_size=max(len(frame) // 3, 1))
            return read(path)

        return convert

    if request.param == "polars":
        yield through(pl.scan_parquet)
    elif request.param == "duckdb":
        with duckdb.connect() as connection:
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
            yield through(connection.read_parquet)
    elif request.param == "dask":
        import dask.dataframe

        # The same task graphs as on a cluster, at a fifth of the cost. test_clusters.py has one.
        with dask.config.set(scheduler="synchronous"):
            yield through(lambda path: dask.dataframe.read_parquet(path, split_row_groups=True))
    else:
        from pyspark.sql import SparkSession

        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.sql.shuffle.partitions": 2,
            # Each query runs once, on a few rows: compiling it well costs more than running it.
            "spark.sql.codegen.wholeStage": False,
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        }
        spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield through(spark.read.parquet)
        spark.stop()


@pytest.fixture(scope="session")
def both(lazy):
    return lambda frame, **options: (
        mq.read_predictions(frame, **options),
        mq.read_predictions(lazy(frame), **options),
    )


@pytest.fixture
def few_exact(monkeypatch):
    """Make a few thousand rows count as too many to tally score by score."""
    monkeypatch.setattr(queries, "MAX_EXACT", 200)
