"""Ratios of sums: their values, what is refused, their test and their bounds."""

import json

import jiwer
import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import exactly, failure, passes, refusal
from scipy import stats

import pytest_modelquality as mq

WER = {"ratios": {"wer": ("errors", "words")}, "better": "lower"}


def read(frame, lazy=False, **options):
    source = pl.from_pandas(frame).lazy() if lazy else frame
    return mq.read_predictions(source, task="per_item", **WER | options)


def speech(rate, items=300, seed=0):
    words = np.random.default_rng(0).integers(0, 30, items)
    errors = np.random.default_rng(seed).poisson(rate * (words + 1))
    return pd.DataFrame({"id": np.arange(items) * 3, "errors": errors, "words": words})


def tagged(precision, eagerness, seed):
    random = np.random.default_rng(seed)
    found = random.poisson(eagerness, 400)
    return random.binomial(found, precision), found


def counts(top, bottom, better="higher", **options):
    return mq.Predictions.from_values(ratios={"r": (top, bottom)}, better=better, **options)


in_memory_and_an_engine = pytest.mark.parametrize("lazy", [False, True])


@in_memory_and_an_engine
def test_a_word_error_rate_is_jiwers(lazy):
    random = np.random.default_rng(0)
    said, heard = (
        [" ".join(random.choice(list("abc"), random.integers(1, 12))) for _ in range(60)]
        for _ in range(2)
    )
    rows = [
        (one.substitutions + one.deletions + one.insertions, len(one.references[0]))
        for one in map(jiwer.process_words, said, heard)
    ]
    evals = read(pd.DataFrame(rows, columns=["errors", "words"]), lazy)
    assert mq.measure(evals, "ratio") == exactly(jiwer.wer(said, heard))


@in_memory_and_an_engine
def test_tries_are_averaged_before_the_sums_and_missing_ones_are_refused(lazy):
    tries = pd.DataFrame({"id": [1, 1, 2, 2], "try": [1, 2, 1, 2], "errors": [1, 3, 0, 8]})
    tries["words"] = [4, 6, 10, 20]
    assert mq.measure(read(tries, lazy, repeats="try"), "ratio") == exactly(12 / 40)
    assert "log every try" in refusal(read, tries[:3], lazy, repeats="try")
    assert "log every try" in refusal(read, tries[:3], lazy, repeats="try", missing=0)
    skipping = read(tries[:3], lazy, repeats="try", missing="skip")
    assert mq.measure(skipping, "ratio") == exactly(2 / 15)


@in_memory_and_an_engine
@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"errors": -1}, {}, "negative"),
        ({"words": -1}, {}, "negative"),
        ({"errors": 40}, {"ranges": (0, 1)}, "outside its range"),
        ({}, {"ratios": {"wer": ("errors", "Errors")}}, "over itself"),
        ({}, {"ratios": {"wer": ("errors", "word")}}, "no column"),
        ({}, {"ratios": ("errors", "words")}, "numerator and its denominator"),
        ({}, {"ratios": {"errors": ("errors", "words")}, "values": "errors"}, "Rename the ratio"),
    ],
)
def test_what_is_refused(change, options, cause, lazy):
    assert cause in refusal(read, speech(0.1).assign(**change), lazy, **options)


@in_memory_and_an_engine
def test_a_total_of_zero_is_undefined_and_fails(lazy):
    old, new = read(speech(0.1), lazy), read(speech(0).assign(words=0), lazy)
    assert "every denominator is 0" in failure(mq.assert_ratio, new, max=0.5)
    assert "every denominator is 0" in failure(mq.assert_no_regression, new, old)


def test_a_ratio_stands_beside_values_and_each_is_gated_as_what_it_is():
    def both(rate, seconds):
        return read(speech(rate).assign(seconds=seconds), values={"seconds": "lower"})

    old = both(0.1, 1)
    assert list(mq.compare(old, both(0.1, 1)).checks.label) == ["mean[seconds]", "ratio[wer]"]
    assert "ratio[wer]" in failure(mq.assert_no_regression, both(0.2, 1), old)
    assert "mean[seconds]" in failure(mq.assert_no_regression, both(0.1, 2), old)
    assert "assert_ratio" in refusal(mq.assert_mean, old, of="wer", max=1)
    assert "is no ratio" in refusal(mq.assert_ratio, old, of="seconds", max=1)
    assert "go unseen" in refusal(mq.assert_no_regression, read(speech(0.1)), old)
    only_values = read(speech(0.1).assign(seconds=1), ratios=None, values="seconds")
    assert "no ratio" in refusal(mq.assert_no_regression, old, only_values)


def test_counts_are_no_values_and_an_ordinary_baseline_is_read_for_them(tmp_path):
    speech(0.1).to_csv(tmp_path / "old.csv", index=False)
    new = mq.Predictions.from_values(speech(0.2)[["errors", "words"]], **WER)
    assert list(mq.compare(new, tmp_path / "old.csv").checks.label) == ["ratio[wer]"]


def test_a_bare_percentage_is_no_limit_for_a_share():
    assert 'Write "5%"' in refusal(mq.assert_ratio, read(speech(0.3)), max=5)
    assert passes(mq.assert_ratio, read(speech(0.3)), max="500%")
    assert passes(mq.assert_ratio, read(speech(1.5)), max=5)
    assert passes(mq.assert_ratio, counts([1, 0], [1, 1], ranges=(0, 9)), max=5)


@in_memory_and_an_engine
@pytest.mark.parametrize("reduce", [None, "mean", "gap"])
def test_nor_in_slices_of_which_one_is_all_wrong(lazy, reduce):
    rows = speech(0.3).assign(speaker=np.arange(300) < 3)
    rows.loc[rows.speaker, "errors"] = rows.words + 1
    preds, sliced = read(rows, lazy), {"by": "speaker", "reduce": reduce}
    assert 'Write "5%"' in refusal(mq.assert_ratio, preds, max=5, **sliced)
    assert passes(mq.assert_ratio, preds, max="500%", **sliced)


@in_memory_and_an_engine
@pytest.mark.parametrize("keyword", ["max_drop", "tolerance"])
def test_a_bare_percentage_is_no_drop_in_any_assertion(lazy, keyword):
    old, new = (
        read(speech(rate).eval("ok = errors < 3"), lazy, values={"ok": "higher"})
        for rate in (0.1, 0.6)
    )
    assert 'Write "2%"' in refusal(mq.assert_ratio, new, baseline=old, **{keyword: 2})
    assert "runs from 0 to 1" in refusal(mq.assert_mean, new, baseline=old, **{keyword: 2})
    for assertion in mq.assert_ratio, mq.assert_mean:
        assert not passes(assertion, new, baseline=old, **{keyword: "2%"})


def test_no_direction_is_guessed():
    old, new = (read(speech(rate), better=None) for rate in (0.1, 0.2))
    assert "which way is better" in failure(mq.assert_no_regression, new, old)
    assert not passes(mq.assert_no_regression, old, new)


@pytest.mark.parametrize("grouped", [False, True])
def test_z_is_that_of_the_changes_about_the_pooled_ratio(grouped):
    (n0, d0), (n1, d1) = tagged(0.8, 2, 0), tagged(0.75, 3, 1)
    weights, groups = (
        np.random.default_rng(2).uniform(1, 3, 400),
        np.arange(400) // (1 + 3 * grouped),
    )
    pooled = weights @ (n0 + n1) / (weights @ (d0 + d1))
    u = np.bincount(groups, weights * ((n1 - n0) - pooled * (d1 - d0)))
    new, old = (counts(*one, sample_weight=weights, groups=groups) for one in ((n1, d1), (n0, d0)))
    assert f"z = {-u.sum() / np.sqrt(u @ u):.2f}" in str(mq.compare(new, old))


def test_a_fall_that_is_only_in_the_denominator_fails_and_shows_both_sums():
    right, found = tagged(0.8, 2, 0)
    text = failure(mq.assert_no_regression, counts(right, found + 1), counts(right, found))
    assert f"from {right.sum()} / {found.sum()} to {right.sum()} / {found.sum() + 400:,}" in text


def test_percentages_in_place_of_counts_are_no_improvement():
    old, (right, found) = counts(*tagged(0.8, 2, 0)), tagged(0.4, 2, 1)
    assert "beyond the baseline's best" in refusal(mq.compare, counts(right * 100, found), old)


def test_counts_that_lost_their_denominators_are_no_improvement():
    old, (right, found) = counts(*tagged(0.8, 2, 0)), tagged(0.6, 2, 1)
    new = counts(right, found * (np.arange(400) % 3 > 0))
    assert "such as inf" in refusal(mq.compare, new, old)


def test_a_pass_warns_of_a_denominator_that_moved():
    old = speech(0.1)
    new = old.assign(words=old.words * 2)
    assert "the denominator of wer changed by +100%" in str(mq.compare(read(new), read(old)))


@in_memory_and_an_engine
@pytest.mark.parametrize("limit", [{}, {"max_drop": 0}], ids=str)
def test_items_that_became_0_over_0_are_as_gone_as_removed_rows(limit, lazy):
    file = speech(0.1).query("words > 1")
    failed = file.errors > 4
    old, new = read(file, lazy), read(file.mul(~failed, axis=0).assign(id=file.id), lazy)
    gone, gate = int(failed.sum()), {"baseline": old, **limit}
    assert f"In {gone} items" in refusal(mq.assert_ratio, new, **gate)
    assert "0 over 0" in refusal(mq.assert_no_regression, new, allow_removed=gone - 1, **gate)
    assert passes(mq.assert_no_regression, new, allow_removed=gone, **gate)


@pytest.mark.parametrize("eagerness", [0.2, 2])
def test_a_precision_may_rise_by_dropping_its_false_alarms(eagerness):
    right, found = tagged(0.6, eagerness, 0)
    assert mq.compare(counts(right, right), counts(right, found)).passed


def test_an_engine_fills_no_blank_count():
    options = {"values": "errors", "missing": {"errors": 0}}
    assert "a ratio sums too" in refusal(read, speech(0.1), lazy=True, **options)


def test_a_slice_that_lost_its_denominators_blocks_with_no_value():
    old = speech(0.1, 2000).assign(accent=np.resize(list("abcd"), 2000))
    new = old.assign(words=old.words * (old.accent != "c"))
    result = mq.compare(read(new), read(old), scan="accent")
    assert "ratio[wer] in accent=c is undefined" in str(result)


def test_tiny_items_do_not_widen_the_tolerance():
    seconds = np.geomspace(1e-4, 10, 400)
    old, new = (counts(speed * seconds + 1, seconds) for speed in (100, 90))
    assert not mq.compare(new, old).passed


def test_a_slice_that_blocks_is_shown_by_its_own_ratios():
    accent = np.resize(list("abcd"), 2000)
    old = speech(0.1, 2000).assign(accent=accent)
    new = old.assign(errors=old.errors + (accent == "c"))
    checks = mq.compare(read(new), read(old), scan="accent").checks.set_index("metric")
    found, rows = checks.loc["scan"], new[accent == "c"]
    assert (found.slice, found.value) == ("accent=c", exactly(rows.errors.sum() / rows.words.sum()))


@pytest.mark.parametrize("right", [0, 31, 40])
def test_with_one_in_each_denominator_the_bounds_are_clopper_pearsons(right):
    evals = counts(np.arange(40) < right, np.ones(40))
    expected = stats.binomtest(right, 40).proportion_ci(0.95)
    assert mq.interval(evals, "ratio") == pytest.approx(tuple(expected))


@pytest.mark.parametrize("design", [{}, {"sample_weight": "w"}, {"groups": "g"}], ids=str)
def test_an_engine_gives_the_bounds_that_memory_gives(design):
    file = speech(0.1).assign(w=np.arange(300) % 7, g=np.arange(300) // 5)
    low, high = mq.interval(read(file, **design), "ratio")
    assert 0.08 < low < mq.measure(read(file, **design), "ratio") < high < 0.15
    assert mq.interval(read(file, True, **design), "ratio") == pytest.approx((low, high))


def test_a_drop_is_bounded():
    old, new = (read(speech(0.1, seed=seed)) for seed in (0, 1))
    rise = mq.measure(new, "ratio") - mq.measure(old, "ratio")
    within = [rise + 0.005, rise + 0.02]
    found = [
        passes(mq.assert_ratio, new, baseline=old, max_drop=m, confidence=0.95) for m in within
    ]
    assert found == [False, True]


def test_several_runs_are_stored_and_compared(tmp_path):
    paths = [tmp_path / f"{seed}.csv" for seed in range(3)]
    mq.write_baseline([read(speech(0.1, seed=seed)) for seed in range(3)], paths)
    assert [mq.compare(read(speech(r, seed=4)), paths).passed for r in (0.1, 0.15)] == [True, False]


def test_init_pins_the_range_of_a_share(project):
    right, found = tagged(0.8, 2, 0)
    pd.DataFrame({"right": right, "found": found}).to_csv(project.root / "p.csv", index=False)
    reading = "--task=per_item", "--ratios=precision=right/found", "--better=higher"
    assert project.run("modelquality", "init", "p.csv", *reading).returncode == 0
    assert "ranges: {precision: [0, 1]}" in project.read("modelquality.yaml")


def test_every_report_holds_a_failure(project):
    speech(0.1).to_csv(project.root / "old.csv", index=False)
    speech(0.2).to_csv(project.root / "p.csv", index=False)
    project.write(
        "modelquality.yaml",
        """
        predictions: {path: p.csv, task: per_item, ratios: {wer: [errors, words]}, better: lower}
        gates:
          - {metric: ratio, of: wer, max: 15%}
          - {metric: no_regression, baseline: old.csv}
        """,
    )
    run = project.pytest("--modelquality-json=r.json", "--modelquality-html=r.html")
    checks = json.loads(project.read("r.json"))["checks"]
    assert [(one["label"], one["verdict"]) for one in checks] == [("ratio[wer]", "failed")] * 2
    assert "items that raise it most" in run.stdout
    assert "Spread of wer" in project.read("r.html")
