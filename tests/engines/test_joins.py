"""Baselines and labels, joined by id in the engine."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from cases import failure, passes, refusal
from frames import agree, three_classes, two_classes
from internals import comparison_of, outcome_of

import pytest_modelquality as mq


def test_regression_joins_by_id(both):
    old = three_classes(skill=2.5).astype({"id": str})
    new = pd.concat([three_classes(), three_classes(1).head(20).assign(id=np.arange(20) + 900)])
    new.iloc[5, new.columns.get_loc("label")] = (new.label.iloc[5] + 1) % 3
    memory, engine = (
        comparison_of(after, before, by="region")
        for before, after in zip(both(old), both(new[::-1]), strict=True)
    )
    assert memory.failed
    assert engine.notes == memory.notes
    assert {c.title: (c.verdict, c.note) for c in engine.checks} == {
        c.title: (c.verdict, c.note) for c in memory.checks
    }
    assert {c.title: c.drop for c in engine.checks} == pytest.approx(
        {c.title: c.drop for c in memory.checks}
    )
    assert engine.tables[1] == memory.tables[1]


def test_regression_on_bucketed_scores_takes_the_plain_tolerance(both, few_exact):
    (_, old), (_, new) = both(two_classes()), both(two_classes(skill=1.4))
    text = failure(mq.assert_no_regression, new, old)
    assert "no paired test for auc, average_precision" in text
    assert passes(mq.assert_no_regression, old, new)
    assert passes(mq.assert_no_regression, new.where(region="EU"), new)


def test_a_baseline_that_cannot_be_joined_is_refused(both):
    in_memory, old = both(two_classes())
    assert "in memory" in refusal(mq.assert_no_regression, old, in_memory)
    assert 'id "0"' in refusal(mq.assert_no_regression, both(two_classes()[1:])[1], old)
    assert "by id" in refusal(mq.assert_no_regression, both(two_classes(), ids=False)[1], old)


def test_each_prevalence_gets_a_comparison_of_its_own(both):
    frame = pd.DataFrame({"id": range(100), "label": [0] * 50 + [1] * 50})
    old = both(frame.assign(pred=frame.label))[1]
    new = both(frame.assign(pred=frame.label | (frame.id < 5)))[1]
    for share in (0.9, 0.01, 0.8, 0.02, 0.7, 0.03, 0.6, 0.04):
        (check,) = outcome_of(
            new.at_prevalence(share), "precision", baseline=old, max_drop=0.2
        ).checks
        assert check.value == pytest.approx(share / (share + 0.1 * (1 - share)))


def test_a_declared_class_without_rows_fails_a_comparison(both):
    frame = pd.DataFrame({"id": [1, 2], "label": [0, 1], "pred": [0, 1]})
    for preds in both(frame, classes=[0, 1, 2]):
        assert "macro_f1 is undefined" in failure(mq.assert_no_regression, preds, preds)


def test_labels_join_by_id(lazy):
    frame = two_classes(50)
    labels, scores = frame[["id", "label", "region"]], frame[["id", "p_fraud"]][::-1]
    joined = mq.read_predictions(lazy(scores), truth=lazy(labels))
    agree(
        [mq.read_predictions(frame), joined],
        lambda preds: mq.measure(preds.where(region="EU"), "auc"),
    )


def test_labels_that_cannot_be_joined_are_refused(lazy):
    frame = two_classes(50)
    labels, scores = frame[["id", "label"]], frame[["id", "p_fraud"]][::-1]
    assert 'id "49" has no prediction' in refusal(
        mq.read_predictions, lazy(scores[1:]), truth=lazy(labels)
    )
    assert "never moved" in refusal(mq.read_predictions, lazy(scores), truth=labels)


def test_ids_of_64_bits_join_exactly(lazy):
    ids = pa.array([2**63 + 1, 2**63 + 2, 7], pa.uint64())
    labels = pa.table({"id": ids, "label": list("abb")})
    answers = pa.table({"id": ids[::-1], "pred": list("bba")})
    assert mq.measure(mq.read_predictions(lazy(answers), truth=lazy(labels)), "accuracy") == 1


def test_a_key_speaks_for_or_against_ids_that_only_count(lazy):
    def cases(numbers, *dropped):
        rows = pd.DataFrame({"id": range(len(numbers)), "ok": 1, "q": [f"q{n}" for n in numbers]})
        frame = lazy(rows.drop(columns=list(dropped)))
        return mq.read_predictions(frame, task="per_item", values={"ok": "higher"})

    old = cases(range(30))
    mq.assert_no_regression(cases(range(35)), old)
    assert 'ids="q"' in refusal(mq.assert_no_regression, cases(range(-5, 30)), old)
    assert "only count" in refusal(mq.assert_no_regression, cases(range(35), "q"), old)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_copy_of_a_run_is_no_other_run(lazy, task):
    truth = np.arange(400) % 2

    def run(seed, order=slice(None)):
        answers = np.where(np.random.default_rng(seed).random(400) < 0.9, truth, 1 - truth)
        frame = pd.DataFrame({"id": np.arange(400), "y_true": truth, "y_pred": answers})
        return mq.read_predictions(lazy(frame[order]), task=task)

    mq.assert_no_regression(run(1), [run(1), run(2), run(3)])
    copies = [run(1), run(2), run(1, slice(None, None, -1))]
    assert "Runs 1 and 3" in refusal(mq.assert_no_regression, run(4), copies)


@pytest.mark.parametrize(
    "spelt", ["{}", " {}", "{}\t", "{}\xa0", "\ufeff{}", "{}\u200b", "+{}", "{}.", "{}.00"]
)
def test_one_untidy_id_still_joins(lazy, spelt):
    frame = pd.DataFrame({"id": list(map(str, range(40))), "label": [0, 1] * 20, "pred": 1})
    old = mq.read_predictions(lazy(frame))
    frame.loc[39, "id"] = spelt.format(39)
    assert passes(mq.assert_accuracy, mq.read_predictions(lazy(frame)), baseline=old, max_drop=0)
    frame.loc[0, "id"] = "39"
    assert "is repeated" in refusal(mq.read_predictions, lazy(frame))


HOURS = pd.Series(pd.date_range("2026-01-01", periods=30, freq="10h"))
DAYS = pd.Series(pd.date_range("2026-01-01", periods=30))
TICKS = HOURS + pd.Timedelta("500ms")


@pytest.mark.parametrize(
    "ids",
    [
        (TICKS.dt.as_unit("ms"), TICKS.dt.as_unit("us")),
        (HOURS, HOURS.astype(str)),
        (DAYS, DAYS.dt.date),
        (DAYS, DAYS.astype(str)),
        (HOURS.dt.tz_localize("UTC"), HOURS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    ],
)
def test_times_join_whatever_their_types(lazy, ids):
    labels = pd.DataFrame({"id": ids[0], "label": np.arange(30) % 7})
    answers = pd.DataFrame({"id": ids[1], "pred": labels.label})[::-1]
    assert mq.measure(mq.read_predictions(lazy(answers), truth=lazy(labels)), "accuracy") == 1
