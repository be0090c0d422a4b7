"""Stored baselines, and ordinary files as baselines."""

import gzip
import os

import numpy as np
import pandas as pd
import pytest
from cases import DATA, Sample, failure, passes, refusal
from internals import open_stored

import pytest_modelquality as mq

ODD = ['a,"b', "two\nlines\rhere", "x|y; z=1%", "NA"]


def first_release():
    """The predictions behind tests/data/baseline_format_1.csv, which must never change."""
    return mq.Predictions(
        ["cat", "dog, wild", "dog, wild", "007"],
        ["cat", "no idea", "dog, wild", "cat"],
        np.float32([[2.1, 0.1, -1], [0.3, 0.2, 0], [-5, 40.7, 1e-9], [1, 0, 0.9]]),
        classes=["cat", "dog, wild", "007"],
        ids={"id": ["007", "7", "7", "\u732b"], "fold": [1, 1, 2, 2]},
        score_type="logits",
        allow_invalid=True,
    )


def measures(preds):
    return [
        mq.measure(preds, name)
        for name in ("support", "accuracy", "invalid_rate", "macro_f1", "log_loss")
    ]


def test_format_1_opens_whole():
    stored = DATA / "baseline_format_1.csv"
    assert measures(open_stored(stored)) == measures(first_release())
    assert passes(mq.assert_no_regression, first_release(), stored, max_drop=0)


@pytest.mark.parametrize("name", ["b.csv", "deep/b.csv.gz"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_baseline_is_exact_and_the_same_bytes_every_time(tmp_path, csv_reader, name, dtype):
    s, path = Sample.draw(0, 4, decimals=15), tmp_path / name
    names = np.array(ODD)
    preds = mq.Predictions(
        names[s.y],
        names[s.pred],
        s.scores.astype(dtype),
        classes=ODD,
        ids=[f"#{n}," for n in range(240)],
    )
    mq.write_baseline(preds, path)
    first, stored = path.read_bytes(), open_stored(path)
    assert measures(stored) == measures(preds)
    assert mq.threshold_table(stored, cls="NA").equals(mq.threshold_table(preds, cls="NA"))
    mq.write_baseline(stored, path)
    assert path.read_bytes() == first
    assert list(path.parent.iterdir()) == [path]


def test_a_baseline_holds_nothing_else(tmp_path):
    frame = pd.DataFrame(
        {"id": [1, 2], "label": [0, 1], "score": [0.25, 0.5], "email": "x@y", "sample_weight": 7}
    )
    mq.write_baseline(mq.read_predictions(frame, threshold=0.2), tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text().splitlines() == [
        "# modelquality baseline, format 1; rows=2; ids=1; threshold=0.2; "
        "score_type=probabilities; "
        "score_dtype=float64; classes=0|1",
        "id,y_true,y_pred,score_1",
        "1,0,1,0.25",
        "2,1,1,0.5",
    ]


def test_every_truncation_is_noticed(tmp_path):
    preds, path = first_release(), tmp_path / "b.csv"
    whole = (DATA / "baseline_format_1.csv").read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        message = refusal(mq.assert_no_regression, preds, path)
        assert "truncated" in message or length < len("# modelquality baseline, format 1")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(whole)[:-12])
    assert "b.csv.gz" in refusal(mq.assert_no_regression, preds, tmp_path / "b.csv.gz")


@pytest.mark.parametrize("role", ["ids", "y_true"])
def test_text_that_is_no_unicode_is_refused(tmp_path, role):
    columns = {"y_true": ["a", "b"], "y_pred": ["a", "a"], role: ["a", "\udc80"]}
    preds = mq.Predictions(**columns)
    assert "not valid Unicode" in refusal(mq.write_baseline, preds, tmp_path / "b.csv")


def test_windows_line_ends_do_no_harm(tmp_path):
    (tmp_path / "b.csv").write_bytes(
        (DATA / "baseline_format_1.csv").read_bytes().replace(b"\n", b"\r\n")
    )
    assert measures(open_stored(tmp_path / "b.csv")) == measures(first_release())


def test_a_newer_format_is_neither_read_nor_overwritten(project):
    path = project.write("b.csv", "# modelquality baseline, format 10; rows=1\n")
    assert "Upgrade" in refusal(mq.assert_no_regression, first_release(), path)
    assert "Upgrade" in refusal(mq.write_baseline, first_release(), path)


def test_only_a_baseline_is_ever_overwritten(project):
    before = project.read("old.csv")
    assert "never overwritten" in refusal(
        mq.write_baseline, first_release(), project.root / "old.csv"
    )
    assert project.read("old.csv") == before
    assert ".csv.gz" in refusal(mq.write_baseline, first_release(), project.root / "b.parquet")
    assert "has none" in refusal(
        mq.write_baseline, mq.Predictions.from_confusion([[1]], ["a"]), project.root / "b.csv"
    )


def test_a_failed_write_leaves_the_old_baseline(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError("No space left on device")

    mq.write_baseline(first_release(), tmp_path / "b.csv")
    before = (tmp_path / "b.csv").read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    assert "No space" in refusal(mq.write_baseline, Sample.draw(0).preds(), tmp_path / "b.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_an_ordinary_file_is_read_with_the_candidates_options(project):
    old = project.write("was.csv", "key;outcome;s\n1;sick;0,35\n2;well;0,1\n")
    new = project.write("now.csv", "key,outcome,s,w\n2,well,0.1,1\n1,sick,0.25,2\n")
    preds = mq.read_predictions(
        new, y_true="outcome", y_score="s", ids="key", pos_label="sick", sample_weight="w"
    )
    assert passes(mq.assert_recall, preds, baseline=old, max_drop=0)
    assert "cut-off: 0.3 for the baseline, 0.3 for the candidate" in failure(
        mq.assert_recall, preds.at_threshold(0.3), baseline=old, max_drop=0
    )
    mq.write_baseline(preds.at_threshold(0.2), project.root / "b.csv")
    text = failure(
        mq.assert_recall, preds.at_threshold(0.3), baseline=project.root / "b.csv", max_drop=0
    )
    assert "cut-off: 0.2 for the baseline, 0.3 for the candidate" in text


def test_todays_labels_may_cover_more_rows_than_an_old_file(project):
    labels = project.write("labels.csv", "id,label\n1,a\n2,b\n3,b\n")
    preds = mq.read_predictions(project.write("now.csv", "id,pred\n1,a\n2,b\n3,a\n"), truth=labels)
    assert passes(
        mq.assert_accuracy,
        preds,
        baseline=project.write("was.csv", "id,pred\n2,b\n1,a\n"),
        max_drop=0,
    )


def test_a_baseline_that_changes_is_read_again(tmp_path, worked):
    for name, verdict in (("documents_new", True), ("documents_old", False)):
        mq.write_baseline(worked(name), tmp_path / "b.csv")
        assert (
            passes(mq.assert_no_regression, worked("documents_new"), tmp_path / "b.csv") == verdict
        )


def test_confidence_among_several_classes_is_stored(tmp_path):
    preds = mq.Predictions(list("abc"), list("abb"), y_confidence=[0.9, 0.8, 0.4])
    mq.write_baseline(preds, tmp_path / "b.csv")
    assert passes(mq.assert_calibration_error, preds, baseline=tmp_path / "b.csv", max_drop=0)


@pytest.mark.parametrize("last_id", ["plain", 'a,"b', "=1"])
def test_many_rows_are_written_as_few_are(tmp_path, monkeypatch, last_id):
    random = np.random.default_rng(0)
    numbers = random.normal(size=20_000) * 10.0 ** random.integers(-8, 18, 20_000)
    values = {"wide": numbers, "single": np.float32(numbers), "round": numbers.round(1)}
    preds = mq.Predictions.from_values(values, ids=[*map(str, range(19_999)), last_id])
    mq.write_baseline(preds, tmp_path / "few.csv")
    monkeypatch.setattr("pytest_modelquality.io.baselines._MANY_ROWS", 100)
    mq.write_baseline(preds, tmp_path / "many.csv")
    assert (tmp_path / "many.csv").read_bytes() == (tmp_path / "few.csv").read_bytes()


@pytest.mark.parametrize("rows_at_once", [2, 100])
@pytest.mark.parametrize("last_id", ["a-long_id/3", "-x", "a;=1", "a,b", "a\0b", "50%"])
def test_ids_in_bytes_are_written_as_text_is(tmp_path, monkeypatch, last_id, rows_at_once):
    ids, values = ["a", "b-1", last_id], {"grade": [1, 2, 3]}
    mq.write_baseline(mq.Predictions.from_values(values, ids=ids), tmp_path / "text.csv")
    monkeypatch.setattr("pytest_modelquality.io.baselines._MANY_ROWS", rows_at_once)
    as_bytes = mq.Predictions.from_values(values, ids=np.array(ids, bytes))
    mq.write_baseline(as_bytes, tmp_path / "bytes.csv")
    assert (tmp_path / "bytes.csv").read_bytes() == (tmp_path / "text.csv").read_bytes()
