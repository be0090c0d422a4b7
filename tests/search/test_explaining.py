"""A failure with a baseline at hand leads with the rows that broke."""

import shlex

import numpy as np
import pytest
from cases import failure

import pytest_modelquality as mq
from pytest_modelquality.cli.main import main

ROW = np.arange(400)
Y = ROW % 2
REGION = {"region": np.where(ROW < 200, "EU", "US")}


def erring(rows, **options):
    return mq.Predictions(Y, Y ^ np.isin(ROW, rows), columns=REGION, **options)


def test_the_rows_are_those_of_the_failing_class(worked):
    text = failure(mq.assert_no_regression, worked("documents_new"), worked("documents_old"))
    assert text.splitlines()[1] == "broken for recall[C]: lines 992, 993, 994, 995, 996 and others"


def test_the_rows_and_the_counts_are_those_of_the_failing_slice():
    new, old = erring([1, 2, *range(300, 340)]), erring([3, 4, 5])
    text = failure(mq.assert_accuracy, new, by="region", baseline=old, max_drop=0.1)
    assert "broken for accuracy region=US: positions 300, 301, 302, 303, 304 (" in text
    assert "40 rows in region=US that the baseline got right went wrong, and 0 went" in text


def test_a_missed_limit_names_rows_that_the_baseline_got_right():
    new, old = erring([1, 3, 4, 7]), erring([1, 3])
    text = failure(mq.assert_recall, new, min=0.99, baseline=old, max_drop=0.5)
    assert "broken for recall[1]: position 7 (" in text
    assert "first missed" not in text


def test_precision_names_the_new_false_alarms():
    text = failure(mq.assert_precision, erring([1, 4]), baseline=erring([]), max_drop=0)
    assert "broken for precision[1]: position 4 (" in text


def test_the_heaviest_row_comes_first():
    new = erring([1, 9], sample_weight=1 + (ROW == 9))
    assert "positions 9, 1 (" in failure(mq.assert_accuracy, new, baseline=erring([]), max_drop=0)


@pytest.fixture
def scored():
    """Ten positives sink to the bottom, and a threshold of 0.99 never predicted them anyway."""
    old = 0.1 + Y / 2 + ROW / 2000
    new = np.where((Y == 1) & (ROW < 20), ROW / 1000, old)
    return [mq.Predictions(Y, y_score=one, threshold=0.99) for one in (new, old)]


def test_a_fall_in_auc_is_explained_by_ranks(scored):
    text = " ".join(failure(mq.assert_auc, scored[0], baseline=scored[1], max_drop=0.01).split())
    assert "broken for auc[1]: positions 1, 3, 5, 7, 9 (" in text
    assert "10 of 200 rows of class 1 score below the median of the other rows; in the bas" in text
    assert "0.90 0 0 1.00 0 200" in text
    assert "went wrong" not in text


def test_a_rise_in_the_brier_score_shows_both_sides_probabilities(scored):
    text = failure(mq.assert_brier, scored[0], baseline=scored[1], max_drop=0)
    assert "baseline, stated against observed" in text
    assert "candidate, stated against observed" in text


def test_the_command_that_prints_the_rows_is_quoted(project, monkeypatch):
    monkeypatch.chdir(project.root)
    new = mq.read_predictions((project.root / "new.csv").rename("my $model.csv"))
    text = failure(mq.assert_no_regression, new, "old.csv")
    assert text.endswith("modelquality show 'my $model.csv' --baseline old.csv --broken")


def test_the_command_reads_the_file_as_the_gate_did(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    options = {"y_true": "y_true", "ids": False, "classes": list("ABC"), "allow_invalid": True}
    text = failure(mq.assert_no_regression, mq.read_predictions("new.csv", **options), "old.csv")
    assert main(shlex.split(text.rpartition("rows: modelquality")[2])) == 0
    assert "8 broken rows:\n  row " in capsys.readouterr().out


def test_rows_in_memory_are_seen_in_python():
    text = failure(mq.assert_no_regression, erring(range(100)), erring([]))
    assert text.endswith("to see the rows: compare(preds, baseline)")
