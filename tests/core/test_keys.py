"""Rows that would be paired, though a key says that they are not the same."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import passes, refusal

import pytest_modelquality as mq

DAYS = pd.date_range("2026-03-01", periods=7, name="date")
SALES = pd.Series(np.arange(7.0) * 10, DAYS)


@pytest.fixture(params=["memory", "polars", "duckdb"])
def read(request, tmp_path):
    def reading(frame, **options):
        if request.param != "duckdb":
            source = pl.from_pandas(frame).lazy() if request.param == "polars" else frame
            return mq.read_predictions(source, **options)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        frame.to_csv(path, index=False)
        return mq.read_predictions(path, engine="duckdb", **options)

    return reading


def forecast(truth, predicted):
    return mq.Predictions(truth, predicted, task="regression")


class TestOffsetKeys:
    @pytest.mark.parametrize("days", [1, -1, 5])
    def test_two_series(self, days):
        assert "offset" in refusal(forecast, SALES, SALES.shift(days, freq="D"))

    def test_the_remedies_work(self):
        late = SALES.shift(1, freq="D")
        assert mq.measure(forecast(*SALES.align(late, join="inner", axis=0)), "mae") == 10
        assert mq.measure(forecast(SALES, late.to_numpy()), "mae") == 0

    @pytest.mark.parametrize("index", [DAYS.repeat(2), pd.Index(range(2010, 2024))], ids=len)
    def test_a_panel_and_years(self, index):
        y = pd.Series(np.arange(14.0), index)
        assert "offset" in refusal(forecast, y[2:], y[:-2])

    @pytest.mark.parametrize("index", [range(1, 8), [9, 3, 0, 5, 1, 2, 4], DAYS])
    def test_a_fresh_index_says_nothing(self, index):
        y = pd.Series(SALES.to_numpy(), index)
        assert mq.measure(forecast(y, pd.Series(y.to_numpy() + 1)), "mae") == 1

    @pytest.mark.parametrize(("stores", "ids"), [("a", '"date"'), ("ab", '["store", "date"]')])
    def test_two_files(self, tmp_path, stores, ids):
        rows = pd.MultiIndex.from_product([list(stores), DAYS], names=["store", "date"])
        truth = pd.DataFrame({"actual": np.arange(len(rows))}, rows).reset_index()
        late = truth.assign(date=truth.date + DAYS.freq).rename(columns={"actual": "pred"})
        truth.to_csv(tmp_path / "t.csv", index=False)
        late.to_csv(tmp_path / "p.csv", index=False)
        options = {"truth": tmp_path / "t.csv", "task": "regression"}
        assert f"ids={ids}" in refusal(mq.read_predictions, tmp_path / "p.csv", **options)
        assert len(mq.read_predictions(tmp_path / "p.csv", ids=False, **options)) == len(rows)


def cases(numbers, **columns):
    """Ids that count the rows, as an evaluation tool writes them."""
    rows = {"id": range(len(numbers)), "ok": 1, "prompt": [f"question {n}" for n in numbers]}
    return pd.DataFrame(rows | columns)


PER_ITEM = {"task": "per_item", "values": {"ok": "higher"}}
OLD, ON_TOP, AT_THE_END = cases(range(60)), cases(range(-10, 60)), cases(range(70))


class TestIdsThatOnlyCount:
    @pytest.mark.parametrize("start", [0, 1])
    def test_they_may_not_meet_another_number_of_items(self, read, start):
        frames = [f.drop(columns="prompt").assign(id=f.id + start) for f in (ON_TOP, OLD)]
        new, old = (read(frame, **PER_ITEM) for frame in frames)
        assert "only count" in refusal(mq.assert_no_regression, new, old)
        assert "only count" in refusal(mq.assert_no_regression, old, new, allow_removed=10)
        assert passes(mq.assert_no_regression, read(frames[0], trust_ids=True, **PER_ITEM), old)

    def test_nor_as_one_of_two_id_columns(self, read):
        new, old = (
            read(frame.merge(pd.DataFrame({"way": [0, 1]}), "cross"), ids=["id", "way"], **PER_ITEM)
            for frame in (ON_TOP, OLD)
        )
        assert "has 60 and the candidate 70" in refusal(mq.assert_no_regression, new, old)

    def test_unless_a_key_confirms_the_pairs(self, read):
        assert passes(mq.assert_no_regression, read(AT_THE_END, **PER_ITEM), read(OLD, **PER_ITEM))

    def test_a_stored_baseline_has_no_key(self, tmp_path):
        mq.write_baseline(mq.read_predictions(OLD, **PER_ITEM), path := tmp_path / "b.csv")
        new = mq.read_predictions(AT_THE_END, **PER_ITEM)
        assert "trust_ids=True" in refusal(mq.assert_no_regression, new, path)
        trusted = mq.Predictions.from_values(
            {"ok": [1] * 70}, better={"ok": "higher"}, ids=range(70), trust_ids=True
        )
        assert passes(mq.assert_no_regression, trusted, path)

    def test_labels_confirm_the_pairs(self, read):
        new, old = (pd.DataFrame({"id": range(n), "label": np.arange(n) % 2}) for n in (70, 60))
        assert passes(mq.assert_no_regression, *(read(f.assign(pred=f.label)) for f in (new, old)))


class TestAKeyUnderOtherIds:
    @pytest.mark.parametrize(
        "options",
        [
            PER_ITEM,
            {"y_true": "ok", "y_pred": "guess"},
            {"y_true": "ok", "y_pred": "guess", "task": "regression"},
        ],
        ids=["per_item", "classification", "regression"],
    )
    @pytest.mark.parametrize("numbers", [range(-10, 60), range(-1, 59), [1, 0, *range(2, 60)]])
    def test_it_is_named_as_the_id(self, read, options, numbers):
        frames = cases(numbers, guess=1), OLD.assign(guess=1)
        assert 'ids="prompt"' in refusal(mq.compare, *(read(f, **options) for f in frames))
        assert mq.compare(*(read(f, trust_ids=True, **options) for f in frames)).passed

    def test_that_remedy_works_though_the_row_numbers_move(self, read):
        new, old = (read(frame, ids="prompt", **PER_ITEM) for frame in (ON_TOP, OLD))
        assert passes(mq.assert_no_regression, new, old)

    @pytest.mark.parametrize(
        ("was", "now"),
        [
            (np.arange(60) + 0.5, np.arange(60)[::-1] + 0.5),
            (np.arange(60) * 3 + 100, np.arange(60) * 7 + 100),
            (np.arange(1, 61), np.arange(60, 0, -1)),
        ],
        ids=["latencies", "tokens", "ranks"],
    )
    def test_what_a_model_wrote_is_no_key(self, read, was, now):
        new, old = (read(OLD.assign(extra=extra), **PER_ITEM) for extra in (now, was))
        assert passes(mq.assert_no_regression, new, old)

    def test_a_few_counts_may_come_back_by_chance(self, read):
        frames = (cases(range(4), tokens=n) for n in ([7, 9, 12, 20], [12, 7, 9, 31]))
        assert passes(mq.assert_no_regression, *(read(frame, **PER_ITEM) for frame in frames))

    @pytest.mark.parametrize("engine", [None, "duckdb"])
    def test_between_predictions_and_their_labels(self, tmp_path, engine):
        cases(range(60), label=1).drop(columns="ok").to_csv(tmp_path / "t.csv", index=False)
        cases(range(59, -1, -1), pred=1).to_csv(tmp_path / "p.csv", index=False)
        options = {"truth": tmp_path / "t.csv", "engine": engine}
        assert 'ids="prompt"' in refusal(mq.read_predictions, tmp_path / "p.csv", **options)
        assert len(mq.read_predictions(tmp_path / "p.csv", trust_ids=True, **options)) == 60


class TestPerItemWeights:
    @staticmethod
    def weighted(*weights):
        return cases(range(20), ok=[1, 0] * 10, w=np.resize(weights, 20))

    def test_they_must_be_the_baselines(self, read):
        frames = self.weighted(2, 8), self.weighted(8, 2)
        new, old = (read(frame, sample_weight="w", **PER_ITEM) for frame in frames)
        assert "weights are not" in refusal(mq.assert_mean, new, baseline=old, max_drop=0)

    def test_their_scale_and_order_do_not_matter(self, read):
        frames = self.weighted(0.2, 0.8, 0, 1)[::-1], self.weighted(2, 8, 0, 10)
        new, old = (read(frame, sample_weight="w", **PER_ITEM) for frame in frames)
        assert passes(mq.assert_mean, new, baseline=old, max_drop=0)

    def test_a_file_has_its_own(self, tmp_path):
        was, stored, plain = self.weighted(8, 2), tmp_path / "b.csv", tmp_path / "old.csv"
        new, old = (
            mq.read_predictions(frame, sample_weight="w", **PER_ITEM)
            for frame in (self.weighted(2, 8), was)
        )
        mq.write_baseline(old, stored)
        was.to_csv(plain, index=False)
        for path in stored, plain:
            assert "weights are not" in refusal(mq.assert_no_regression, new, path)
            assert passes(mq.assert_no_regression, old, path)
        was.drop(columns="w").to_csv(tmp_path / "unweighted.csv", index=False)
        assert passes(mq.assert_no_regression, new, tmp_path / "unweighted.csv")
