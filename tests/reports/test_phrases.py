import re

import numpy as np
import pytest
from cases import changed, failure
from records import check

import pytest_modelquality as mq
from pytest_modelquality.base.results import Entry, Run
from pytest_modelquality.reports.outline import Detail, Outline
from pytest_modelquality.reports.phrases import cells


def test_gates_that_a_model_without_skill_would_pass_are_called_out(project):
    project.write("test_model.py", """
        import pytest
        from pytest_modelquality import assert_accuracy, assert_auc, assert_recall, Predictions

        pytestmark = pytest.mark.predictions("old.csv")

        def test_accuracy(preds):
            assert_accuracy(preds, min=0.9)

        def test_rare(preds):
            assert_recall(preds, cls="C", min=0.7)

        def test_scores():
            assert_auc(Predictions([0, 1], y_score=[0.2, 0.7]), min=0.5)
    """)  # fmt: skip
    assert "(always predicting A) would pass" in project.pytest("-k", "accuracy").stdout
    assert "(always predicting C) would pass" in project.pytest("-k", "rare").stdout
    assert re.findall(r"no-skill model \((.*?)\)", project.pytest("-n2").stdout) == [
        "constant scores"
    ]


def test_the_totals_count_unchecked_gates():
    entries = [Entry(f"test_{n}", "a.py", n, error="bad input") for n in range(3)]
    totals = Outline(Run(entries), Detail.BRIEF).totals
    assert totals == "0 checks; 3 gates could not be checked"


@pytest.mark.parametrize(("value", "limit", "row"), [
    (1.234e-5, 1e-5, ("1.23e-05", ">= 1e-05", "+2.3e-06")),
    (31_234_567.8, 3e7, ("31,234,568", ">= 30,000,000", "+1,234,568")),
    (0.9997, 0.9995, ("0.9997", ">= 0.9995", "+0.0002")),
    (0.89996, 0.9, ("0.89996", ">= 0.90000", "-4e-05")),
])  # fmt: skip
def test_numbers_read_well_at_any_magnitude(value, limit, row):
    assert cells(check(value=value, min=limit))[1:4] == row


def test_a_tested_rise_has_its_margin_to_the_tolerance():
    error = check("mae", 2.1, None, verdict="passed", baseline=2.0, drop=0.1, tolerance=0.25)
    assert cells(error)[2:4] == ("rise <= 0.250 or noise", "+0.150")


def test_a_small_tolerance_keeps_its_figures():
    brier = check("brier", 0.02, None, verdict="passed", baseline=0.02, drop=0, tolerance=0.0004)
    assert "<= 0.0004 " in cells(brier).limit


def test_noise_excuses_nothing_where_no_test_ran():
    assert "or noise" in str(mq.compare(*changed(10), metrics=["accuracy"]))
    assert "or noise" not in str(mq.compare(*changed(9), metrics=["accuracy"]))


def off_by(errors):
    truth = np.arange(len(errors)) + 10.0
    return mq.Predictions(truth, truth + errors, task="regression")


def test_an_error_that_held_still_may_not_rise():
    assert "rise <= 0.050" in str(mq.compare(off_by(np.ones(20)), off_by(np.ones(20))))


def test_an_error_that_fell_is_an_improvement():
    new, old = off_by(np.tile([0, 18.0], 10)), off_by(np.full(20, 10.0))
    text = failure(mq.assert_mae, new, baseline=old, max_drop=0.1, confidence=0.95)
    assert "fell from 10.000 to 9.000, an improvement of 1.000 (a rise of up to " in text


def test_a_bias_moves_away_from_0():
    new, old = off_by(np.full(20, -9.0)), off_by(np.full(20, -1.0))
    text = failure(mq.assert_no_regression, new, old, metrics=["bias"])
    assert "bias moved away from 0, from -1.000 to -9.000, a shift of 8.000" in text
