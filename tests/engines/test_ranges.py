"""`where` with a range picks the rows that pandas does, in memory and in every engine."""

from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import refusal

import pytest_modelquality as mq

TIMES = pd.Series(pd.date_range("2026-03-27", periods=48, freq="3h")).mask(lambda t: t.index == 20)
BERLIN = TIMES.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")  # Its offset changes here.
ROWS = pd.DataFrame(
    {
        "y_true": 0.0,
        "y_pred": 2.0 ** np.arange(48),  # The sum of some errors says which rows they are of.
        "naive": TIMES,
        "zoned": BERLIN,
        "milliseconds": TIMES.dt.as_unit("ms"),
        "text": TIMES.dt.strftime("%Y-%m-%d %H:%M"),
        "zulu": TIMES.dt.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
        "offsets": BERLIN.map(lambda time: time.isoformat(), na_action="ignore"),
        "day": TIMES.dt.date.astype(object).where(TIMES.notna(), None),
        "day_text": TIMES.dt.strftime("%Y-%m-%d"),
        "share": (np.arange(48) / 10).astype(np.float32),
        "count": np.where(TIMES.isna(), np.nan, np.arange(48) - 5),
        "american": TIMES.dt.strftime("%m/%d/%Y"),
    }
)


@pytest.fixture(scope="module")
def sources(both):
    return both(ROWS, task="regression")


def picked(preds, **ranges):
    view = preds.where(**ranges)
    total = round(mq.measure(view, "mae") * len(view))
    return [row for row in range(48) if total >> row & 1]


def rows(first, last):
    return [row for row in range(first, last + 1) if row != 20]


TIME_RANGES = [
    ({"min": "2026-03-28", "max": "2026-03-29"}, 8, 23),
    ({"min": date(2026, 3, 30)}, 24, 47),
    ({"min": None, "max": np.datetime64("2026-03-27")}, 0, 7),
    ({"max": datetime(2026, 3, 28)}, 0, 8),
    ({"min": "2026-03-29T05:00+02:00", "max": pd.Timestamp("2026-03-30 03:00", tz=UTC)}, 17, 25),
    ({"min": datetime(2026, 3, 26, 22, 0, 1, tzinfo=timezone(timedelta(hours=-5)))}, 2, 47),
    ({"min": "2026-04-01", "max": date.max}, 40, 47),
]


@pytest.mark.parametrize("column", ["naive", "zoned", "milliseconds", "text", "zulu", "offsets"])
def test_times(sources, column):
    for preds in sources:
        for ends, first, last in TIME_RANGES:
            assert picked(preds, **{column: ends}) == rows(first, last), ends


@pytest.mark.parametrize("column", ["naive", "zoned", "milliseconds"])
def test_an_instant_is_a_value(sources, column):
    for preds in sources:
        assert picked(preds, **{column: ROWS[column][9]}) == [9]


@pytest.mark.parametrize("column", ["day", "day_text"])
def test_a_day_stands_for_its_midnight(sources, column):
    for preds in sources:
        assert picked(preds, **{column: {"min": "2026-03-28", "max": "2026-03-29"}}) == rows(8, 23)
        noons = {"min": "2026-03-27 12:00", "max": "2026-03-28 12:00"}
        assert picked(preds, **{column: noons}) == rows(8, 15)


def test_numbers(sources):
    for preds in sources:
        assert picked(preds, share={"min": 0.1, "max": 0.3}) == [1, 2, 3]
        assert picked(preds, count={"min": 0}) == rows(5, 47)
        assert picked(preds, count={"max": 0}, share={"min": "0.4"}) == [4, 5]


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ({"count": {}}, '"min", "max" or both'),
        ({"count": {"min": 1, "below": 3}}, '"min", "max" or both'),
        ({"count": {"min": 3, "max": 1}}, "is empty"),
        ({"count": {"min": 100}}, "selects no rows"),
        ({"text": {"min": "2027-01-01"}}, "selects no rows"),
        ({"count": {"min": np.nan}}, "neither a finite number nor a date"),
        ({"count": {"max": 2**60 + 1}}, "more digits"),
        ({"count": {"min": True}}, "neither a finite number nor a date"),
        ({"naive": {"max": "2026-02-30"}}, "neither a finite number nor a date"),
        ({"naive": {"min": 1, "max": "2026-01-01"}}, "mixes a number and a date"),
        ({"naive": {"min": 2026}}, "give dates"),
        ({"count": {"min": "2026-01-01"}}, "is not a date"),
        ({"american": {"min": "2026-01-01"}}, "is not a date"),
    ],
)
def test_refusals(sources, ranges, cause):
    for preds in sources:
        assert cause in refusal(preds.where, **ranges)


def test_a_duration_has_no_unit():
    preds = mq.read_predictions(ROWS.assign(wait=TIMES - TIMES[0]), task="regression")
    assert "has no range" in refusal(preds.where, wait={"min": 3})


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_a_duration_has_no_bands_and_is_no_cost_or_weight(unit):
    wait = np.array([500, 9000] * 10, "m8[ms]").astype(f"m8[{unit}]")
    rows = pd.DataFrame({"label": [1, 1, 0, 0] * 5, "pred": [0, 1, 0, 0] * 5, "wait": wait})
    for frame in rows, pl.from_pandas(rows):
        preds = mq.read_predictions(frame)
        assert "in one unit" in refusal(mq.assert_accuracy, preds, by={"wait": [1]}, min=0.7)
        assert "in one unit" in refusal(mq.measure, preds, "expected_cost", fn="wait", fp=1)
        assert "in one unit" in refusal(mq.read_predictions, frame, sample_weight="wait")


def test_a_file_and_the_name_of_its_view(tmp_path):
    ROWS.to_csv(path := tmp_path / "rows.csv", index=False)
    for engine in (None, "duckdb"):
        preds = mq.read_predictions(path, task="regression", engine=engine)
        assert picked(preds, zoned={"min": "2026-03-28", "max": "2026-03-29"}) == rows(8, 23)
        assert picked(preds, count={"min": -1, "max": 1}) == [4, 5, 6]
        assert "-1<=count<=1" in repr(preds.where(count={"min": -1, "max": 1}))
