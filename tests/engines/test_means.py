"""Regression and per-item values in every engine, against the same rows in memory."""

import numpy as np
import pandas as pd
import pytest
from cases import failure, refusal
from internals import comparison_of
from means import REGRESSION_METRICS, Prices, measured

import pytest_modelquality as mq

ROWS = np.arange(200)


def prices(seed=0, noise=0.1):
    y, pred, weights = Prices.draw(seed, weighted=True, noise=noise)
    y[0], weights[0] = 0, 0
    zone = np.array(["EU", " EU", "NA", None], object)[ROWS % 4]
    columns = {"id": ROWS, "target": y, "pred": pred, "sample_weight": weights}
    return pd.DataFrame({**columns, "zone": zone, "user": ROWS // 5})


def read_both(lazy, frame, task="regression", **options):
    return [mq.read_predictions(source, task=task, **options) for source in (lazy(frame), frame)]


def near(value):
    return pytest.approx(value, rel=1e-10)


def test_every_metric(lazy):
    engine, memory = read_both(lazy, prices())
    for name in REGRESSION_METRICS.keys() - {"median_ae"}:
        assert (name, measured(engine, name)) == (name, near(measured(memory, name)))
    assert "exact median" in refusal(mq.measure, engine, "median_ae")


def test_slices_and_views(lazy):
    engine, memory = read_both(lazy, prices())
    for by in ("zone", {"user": [10, 25]}):
        assert list(measured(engine, "r2", by=by)) == near(list(measured(memory, "r2", by=by)))
    assert measured(engine.where(zone="EU"), "mae") == near(
        measured(memory.where(zone="EU"), "mae")
    )


@pytest.mark.parametrize("options", [{}, {"sample_weight": False}, {"groups": "user"}])
def test_bounds_and_tests(lazy, options):
    new, old = (read_both(lazy, frame, **options) for frame in (prices(1, 0.115), prices()[5:]))
    assert mq.interval(new[0], "mae") == near(mq.interval(new[1], "mae"))
    engine, memory = (comparison_of(*pair, by="zone").checks for pair in zip(new, old, strict=True))
    assert [(c.title, c.verdict, c.note, c.value) for c in engine] == [
        (c.title, c.verdict, c.note, near(c.value)) for c in memory
    ]


def test_large_close_values_keep_their_digits(lazy):
    frame, offsets = prices(), np.array([1e12, -3e11])[ROWS % 2]
    far = frame.assign(target=frame.target + offsets, pred=frame.pred + offsets, side=ROWS % 2)
    engine, memory = read_both(lazy, far)
    expected = list(measured(memory, "r2", by="side"))
    assert list(measured(engine, "r2", by="side")) == near(expected)
    assert measured(engine.where(side=0), "r2") == near(expected[0])


def test_what_is_undefined_fails(lazy):
    frame = pd.DataFrame({"target": [0.1] * 3, "zeros": [0.0, 1, 2], "pred": [0.1, -1, 1e200]})
    constant, zeros = (read_both(lazy, frame, y_true=name)[0] for name in ("target", "zeros"))
    assert "same in every row" in failure(mq.assert_r2, constant, min=0)
    for name in ("mape", "rmsle", "mse"):
        assert "is undefined" in failure(mq.assert_metric, zeros, name, max=1)


def test_bad_tables_are_refused(lazy):
    frame = prices()
    for bad, problem in (
        (frame.assign(pred=frame.pred.where(ROWS != 7)), "blank, NaN or infinite"),
        (frame.assign(pred=frame.target), "a copy of the other"),
    ):
        assert problem in refusal(mq.read_predictions, lazy(bad), task="regression")


def test_the_truth_may_lose_digits_and_is_still_the_same(lazy):
    frame = prices()
    narrow, copied = (
        read_both(lazy, frame.assign(target=target))[0]
        for target in (frame.target.astype(np.float32), frame.target.where(ROWS > 3, frame.pred))
    )
    old = read_both(lazy, frame)[0]
    assert "relabelled" not in str(comparison_of(narrow, old).notes)
    assert "4 relabelled" in str(comparison_of(copied, old).notes)


def test_a_users_metric_runs_or_is_refused(lazy, own_metrics):
    @mq.metric
    def huber(errors):
        return np.where(errors.absolute < 2, errors.signed**2 / 2, 2 * errors.absolute - 2)

    @mq.metric
    def centred(errors):
        return errors.signed - errors.signed.mean()

    @mq.metric
    def ranked(errors):
        return np.sort(errors.signed)

    engine, memory = read_both(lazy, prices())
    assert measured(engine, "huber") == near(measured(memory, "huber"))
    for name in ("centred", "ranked"):
        assert "does not run in an engine" in refusal(mq.measure, engine, name)


def tries(seed, epochs):
    random, item = np.random.default_rng(seed), np.arange(100 * epochs - 30) % 100
    is_right = random.random(len(item)) < 0.7
    columns = {"id": item, "epoch": np.arange(len(item)) // 100, "topic": item % 3}
    values = {"ok": is_right, "text": is_right.astype(str), "at": 1e9 + random.random(len(item))}
    return pd.DataFrame({**columns, **values, "sample_weight": 1.0 + item % 2})


@pytest.mark.parametrize("missing", ["skip", {"ok": 0, "text": 0, "at": "skip"}], ids=str)
def test_repeats(lazy, missing):
    options = {"task": "per_item", "values": ["ok", "text", "at"], "repeats": "epoch"}
    assert "30 are missing" in refusal(mq.read_predictions, lazy(tries(0, 3)), **options)
    options["missing"] = missing
    new, old = (read_both(lazy, frame, **options) for frame in (tries(0, 3), tries(1, 2)))
    assert len(new[0]) == 100
    assert mq.interval(new[0], "mean", of="text") == near(mq.interval(new[1], "mean", of="ok"))
    engine, memory = (
        {c.title: (c.verdict, c.value) for c in comparison_of(*pair, by="topic").checks}
        for pair in zip(new, old, strict=True)
    )
    assert engine == {title: (verdict, near(value)) for title, (verdict, value) in memory.items()}


def test_bad_repeats_are_refused(lazy):
    frame = tries(0, 3)
    for bad, problem in (
        (frame.assign(epoch=0), "repeated"),
        (frame.assign(sample_weight=1.0 + frame.epoch), "repeats of one item differ"),
        (frame.assign(at=frame["at"].where(frame.index != 150)), "blank, NaN or infinite"),
    ):
        options = {"task": "per_item", "values": "at", "repeats": "epoch"}
        assert problem in refusal(mq.read_predictions, lazy(bad), **options)


def test_a_blank_among_an_items_repeats_is_a_disagreement(lazy):
    tries = {"id": [1, 1, 2, 2], "epoch": [1, 2, 1, 2], "zone": ["EU", None, "EU", "EU"]}
    frame = pd.DataFrame({**tries, "ok": [0, 0, 1, 1]})
    for evals in read_both(lazy, frame, "per_item", values="ok", repeats="epoch"):
        assert mq.measure(evals.where(zone="EU"), "mean") == 1


def test_rows_without_weight_do_not_make_enough_for_a_bound(lazy):
    frame = prices().assign(sample_weight=(ROWS % 25 == 1) * 1.0)
    for preds in read_both(lazy, frame):
        assert "it has 8 rows" in refusal(mq.interval, preds, "mae")
