"""A regression model against its baseline."""

import numpy as np
import pytest
from cases import failure, passes, refusal
from internals import paired_standard_error
from means import Prices, regression

import pytest_modelquality as mq


def with_errors(errors, **options):
    y = np.arange(len(errors)) + 0.5
    return regression(y, y + errors, **options)


@pytest.mark.parametrize("name", ["mae", "mse", "rmse", "r2", "wape"])
def test_z_is_the_sum_of_the_groups_changes_over_the_root_of_their_squares(name):
    old, new, groups = Prices.draw(0, weighted=True), Prices.draw(1, weighted=True), np.arange(200)
    power = 1 if name in ("mae", "wape") else 2
    changes = new.weights * (abs(new.pred - new.y) ** power - abs(old.pred - old.y) ** power)
    by_group = np.bincount(groups // 5, changes)
    error = paired_standard_error(new.preds(groups=groups // 5), old.preds(), name)
    z = abs(new.expected(name) - old.expected(name)) / error
    assert z == pytest.approx(abs(by_group.sum()) / np.linalg.norm(by_group), rel=1e-9)


@pytest.mark.parametrize("scale", [1e-18, 1, 1e12])
@pytest.mark.parametrize(("factor", "does_pass"), [(1.04, True), (1.06, False)])
def test_the_tolerance_is_a_twentieth_in_any_units(scale, factor, does_pass):
    y, pred, _ = Prices.draw(rows=1000)
    old, new = (regression(y * scale, (y + k * (pred - y)) * scale) for k in (1, factor))
    assert passes(mq.assert_no_regression, new, old) == does_pass


@pytest.mark.parametrize(
    ("rows", "rise", "does_pass"),
    [(100, 0.24, True), (100, 0.26, False), (99, 0.49, True), (99, 0.51, False)],
)
def test_one_row_blocks_only_over_the_ceiling(rows, rise, does_pass):
    errors = np.ones(rows)
    worse = np.r_[1 + rise * rows, errors[1:]]
    new, old = with_errors(worse), with_errors(errors)
    assert passes(mq.assert_no_regression, new, old, metrics=["mae"]) == does_pass


def test_squares_that_overflow_excuse_nothing():
    errors = np.full(200, 1e100)
    new, old = with_errors(errors * 1.1), with_errors(errors)
    assert "no paired test" in failure(mq.assert_no_regression, new, old, metrics=["rmse"])


def test_a_median_has_only_the_tolerance():
    new, old = with_errors(np.full(50, 1.1)), with_errors(np.ones(50))
    assert "no paired test" in failure(mq.assert_no_regression, new, old, metrics=["median_ae"])


def test_a_low_r2_may_lose_a_fifth_of_itself():
    y = np.resize([-1.0, 1], 200)
    old, nearly, half = (regression(y, y * k) for k in (0.01, 0.009, 0.005))
    assert passes(mq.assert_no_regression, nearly, old, metrics=["r2"])
    assert not passes(mq.assert_no_regression, half, old, metrics=["r2"])


def test_changed_targets_are_refused():
    y, pred, _ = Prices.draw()
    for ids, problem in ((None, "labels must be identical"), (range(200), "over a tenth")):
        new, old = regression(y * 1.001, pred, ids=ids), regression(y, pred, ids=ids)
        assert problem in refusal(mq.assert_no_regression, new, old)


def test_a_few_corrected_targets_count_for_both_sides():
    y, pred, _ = Prices.draw()
    corrected = np.r_[y[:5] + 100, y[5:]]
    diff = mq.compare(regression(corrected, pred, ids=y), regression(y, pred, ids=y), max_drop=0)
    assert diff.passed
    assert "5 relabelled" in str(diff)


def test_predictions_written_over_all_the_truth_are_refused():
    old, pred = Prices.draw(0).preds(ids=range(200)), Prices.draw(1).pred
    assert "baseline" in refusal(
        mq.assert_no_regression, regression(pred, pred, ids=range(200)), old
    )


def test_one_rating_may_be_corrected_to_what_the_model_predicts():
    y = [1, 2, 3, 4, 5] * 200
    old, new = (regression(truth, [*y[:-1], 4], ids=range(1000)) for truth in ([2, *y[1:]], y))
    assert passes(mq.assert_no_regression, new, old)


def test_a_tail_may_lose_the_share_that_is_allowed():
    y, pred, _ = Prices.draw(rows=1000)
    old, new = (regression(y[at:], pred[at:], ids=range(at, 1000)) for at in (0, 600))
    assert passes(mq.assert_no_regression, new, old, allow_removed="60%")


def test_large_close_targets_are_still_told_apart():
    y = 1.7e9 + 1 + np.arange(200) * 128
    new, old = regression(y + 30, y + 30), regression(y, y + 30)
    assert "200 differ" in refusal(mq.assert_no_regression, new, old)


def test_a_float32_truth_is_the_same_as_its_copies(tmp_path):
    y, pred, _ = Prices.draw()
    narrow = regression(y.astype(np.float32), pred)
    mq.write_baseline(narrow, tmp_path / "b.csv")
    as_text = regression([float(str(value)) for value in y.astype(np.float32)], pred)
    for candidate in (narrow, as_text, regression(y, pred)):
        assert passes(mq.assert_no_regression, candidate, tmp_path / "b.csv", max_drop=0)


def test_compare_names_the_rows_and_the_slice_that_broke():
    y, pred, _ = Prices.draw(rows=1000)
    zone, ids = np.arange(1000) % 10, np.arange(1000)
    worse = np.where(zone == 3, y + 20 + ids / 100, pred)
    new = regression(y, worse, ids=ids, columns={"zone": [f"z{k}" for k in zone]})
    diff = mq.compare(new, regression(y[::-1], pred[::-1], ids=ids[::-1]))
    growth = abs(worse - y) - abs(pred - y)
    first, at = diff.broken.iloc[0], growth.argmax()
    assert (int(first.id), first.y_true, first.old, first.new) == (at, y[at], pred[at], worse[at])
    assert (diff.passed, diff.slices.slice[0]) == (False, "zone=z3")


def test_a_row_breaks_in_the_terms_of_the_metric():
    old, new = with_errors([0.5, 5, 0.5]), with_errors([2, 50, 0.5])
    text = failure(mq.assert_within, new, abs=1, baseline=old, max_drop=0)
    assert "broken for within(abs=1): position 0 " in text


def test_a_truth_that_is_mostly_zero_must_keep_its_other_rows():
    ids = np.arange(1000)
    claims = np.where(ids < 20, 500.0, 0)
    old = regression(claims, claims + 1, ids=ids)
    reshuffled = regression(claims[::-1], np.ones(1000), ids=ids)
    assert "20 are gone or have another label" in refusal(mq.assert_no_regression, reshuffled, old)
    cut = regression(claims[15:], claims[15:] + 1, ids=ids[15:])
    assert "15 are gone" in refusal(mq.assert_no_regression, cut, old, allow_removed="2%")
    mq.assert_no_regression(regression(claims + (ids < 5) / 2, claims + 1, ids=ids), old)


def test_a_rise_in_rmsle_blames_the_rows_that_are_off_by_the_largest_factor():
    y = np.geomspace(10, 1e6, 200)
    new = y * np.where(np.arange(200) < 20, 20, 1.1)
    result = mq.compare(regression(y, new), regression(y, y * 1.05), metrics=["rmsle"])
    assert not result.passed
    assert set(result.broken["row"][:20]) == set(range(20))


def test_a_shift_of_every_row_alike_prints_no_z_that_is_only_rounding():
    y = np.random.default_rng(0).uniform(1, 2, 200)
    with pytest.raises(mq.GateFailed, match="z > 1,000, limit"):
        mq.assert_bias(regression(y, y + 0.9), baseline=regression(y, y + 0.1))
