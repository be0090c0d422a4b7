"""compare() gives what assert_no_regression finds, as tables."""

import sys

import pandas as pd
import pytest
from cases import refusal

import pytest_modelquality as mq

NEW = """id,label,pred,zip,km,new,sample_weight
a,x,y,007,1.5,<b>,1
b,x,x,010,2,-,1
c,y,x,020,,-,3
d,y,y,030,4,-,1
"""


@pytest.fixture
def diff(read_text):
    old = mq.Predictions(list("yyxx"), list("xyxx"), ids=list("dcba"))
    return mq.compare(read_text(NEW), old, max_drop=0)


def test_broken_rows_come_worst_first_with_their_columns(diff):
    expected = {
        "id": ["c", "a"],
        "y_true": ["y", "x"],
        "old": ["y", "x"],
        "new": ["x", "y"],
        "zip": ["020", "007"],
        "km": [None, 1.5],
        "new (column)": ["-", "<b>"],
        "sample_weight": [3, 1],
    }
    pd.testing.assert_frame_equal(diff.broken, pd.DataFrame(expected), check_dtype=False)


def test_fixed_rows(diff):
    assert diff.fixed[["id", "old", "new"]].to_numpy().tolist() == [["d", "x", "y"]]


def test_rows_without_ids_are_numbered():
    diff = mq.compare(mq.Predictions([0, 1, 1], [0, 1, 0]), mq.Predictions([0, 1, 1], [0, 1, 1]))
    assert (diff.broken.row.tolist(), len(diff.fixed)) == ([2], 0)


def test_the_checks_and_the_verdict(diff):
    accuracy = diff.checks.set_index("label").loc["accuracy"]
    assert (accuracy.baseline, accuracy.value) == pytest.approx((5 / 6, 2 / 6))
    assert (accuracy.passed, diff.passed, bool(diff)) == (False, False, False)


def test_no_slice_is_an_empty_table(diff):
    assert diff.slices.empty
    assert list(diff.slices) == ["slice", "rows", "broken", "fixed", "drop", "z"]


def test_a_notebook_gets_cells_as_text(diff):
    assert "&lt;b&gt;" in diff._repr_html_()


def test_printing_it_needs_no_pandas(project):
    script = """
        import sys, pytest_modelquality as mq
        print(mq.compare(mq.read_predictions("new.csv"), "old.csv"), "pandas" in sys.modules)
    """
    lines = project.run(sys.executable, project.write("s.py", script)).stdout.splitlines()
    assert lines[0] == "new.csv (1,000 rows) against old.csv: failed"
    assert lines[-1].endswith(" False")


def test_counts_have_checks_and_no_rows():
    new, old = (mq.Predictions.from_confusion([[9, 1], [k, 10 - k]], [0, 1]) for k in (9, 1))
    diff = mq.compare(new, old)
    assert "recall[1] fell" in repr(diff)
    assert "in memory" in refusal(getattr, diff, "broken")
