from pathlib import Path

import numpy as np

import pytest_modelquality as mq
from pytest_modelquality.base import recording

TRUTH = np.repeat(np.arange(100), 20)


def predictions(weak, missed=5):
    """Each weak class loses some of its rows to the next."""
    is_missed = np.isin(TRUTH, weak) & (np.arange(len(TRUTH)) % 20 < missed)
    return mq.Predictions(TRUTH, TRUTH + is_missed)


def drawn(assertion, *arguments, **keywords):
    recording.stack.append(recording.Recording(Path(__file__), recording.Settings(figures=True)))
    try:
        assertion(*arguments, **keywords)
    except mq.GateFailed:
        pass
    finally:
        (figures,) = recording.stack.pop().figures
    return figures


def test_the_failing_classes_are_marked_beside_those_they_are_taken_for():
    weak = range(0, 90, 6)
    (matrix,) = drawn(mq.assert_recall, predictions(weak), per_class=True, min=0.8).matrices
    assert {int(matrix.classes[row]) for row in matrix.marked} == set(weak)
    assert set(map(int, matrix.classes)) == {*weak, *(cls + 1 for cls in weak)}


def test_the_change_shows_a_class_that_fell_even_if_others_are_weaker():
    always = list(range(0, 60, 2))
    old = predictions(always, missed=10)
    guesses = TRUTH + (np.isin(TRUTH, always) & (np.arange(2000) % 20 < 10))
    guesses[77 * 20] = 90
    change = drawn(mq.assert_no_regression, mq.Predictions(TRUTH, guesses), old).matrices[-1]
    assert change.cells[change.classes.index("77")][change.predicted.index("90")] == 1


def test_a_normalised_cost_is_not_called_a_cost_per_row():
    preds = mq.Predictions([0, 0, 1, 1], y_score=[0.1, 0.6, 0.4, 0.9])
    charts = [
        drawn(mq.assert_expected_cost, preds, fn=5, max=9, normalize=flag).charts[-1]
        for flag in (False, True)
    ]
    assert [chart.y_label for chart in charts] == [
        "cost per row",
        "cost relative to the best constant",
    ]


def test_a_view_of_two_classes_is_cut_between_those_two():
    truth, scores = list("bbccca"), np.array([0.1, 0.6, 0.4, 0.7, 0.9, 0.5])
    whole = mq.Predictions(truth, truth, {"c": scores}, columns={"kind": truth})
    alone = mq.Predictions(truth[:5], truth[:5], {"c": scores[:5]})
    view, two = (
        drawn(mq.assert_expected_cost, preds, costs={"b": 3, "c": 7}, max=9).charts
        for preds in (whole.where(kind=["b", "c"]), alone)
    )
    assert view[-1].title.startswith("Cost")
    assert view[-1] == two[-1]
