"""What a failure says, word for word, with counts worked out by hand."""

import re

import numpy as np
import pytest
from cases import Sample, failure

import pytest_modelquality as mq


def says(preds, name, **keywords):
    """The failure's lines, with single spaces."""
    text = failure(mq.assert_metric, preds, name, **keywords)
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("name", "keywords", "lines"),
    [
        (
            "recall",
            {"cls": "B", "min": 0.8},
            ["65 of 90 rows of class B were found; 72 are needed. 20 were predicted as A, 5 as C."],
        ),
        (
            "precision",
            {"cls": "C", "min": 0.5},
            [
                "10 of the 18 rows predicted as C went wrong; at most 8 may. 5 were really A, "
                "5 really B.",
                "first rows wrongly predicted as C: lines 897, 898, 899, 900, 901",
            ],
        ),
        (
            "fnr",
            {"cls": "C", "max": 0.1},
            ["8 of 10 rows of class C were found; 9 are needed. 2 were predicted as B."],
        ),
        (
            "accuracy",
            {"min": 0.95},
            [
                "77 of 1,000 rows are wrong; at most 50 may be. Most often: 45 of class A "
                "predicted as B, 20 of class B predicted as A, 5 of class A predicted as C.",
                "> A 850 45 5 | 900 0.944 0.977 0.960",
            ],
        ),
        (
            "macro_f1",
            {"min": 0.8},
            [
                "The weakest classes: C at 0.571 (8 of 10 found), B at 0.644 (65 of 90 found), "
                "A at 0.960 (850 of 900 found).",
                "> C 0 2 8 | 10 0.800 0.444 0.571",
                "accuracy 0.923 (always predicting A: 0.900) macro_f1 0.725",
            ],
        ),
        (
            "expected_cost",
            {"costs": {"C": 100}, "max": 0.2},
            [
                "1,000 rows cost 275, of which 200 for the 2 of class C predicted as B and 45 for "
                "the 45 of class A predicted as B."
            ],
        ),
        (
            "support",
            {"cls": "C", "min": 30},
            ["support[C] = 10, needs >= 30", "There are 1,000 rows: 900 of A, 90 of B, 10 of C."],
        ),
    ],
)
def test_a_label_metric_is_explained_in_rows(worked, name, keywords, lines):
    said = says(worked("documents_old"), name, **keywords)
    assert [line for line in lines if line not in said] == []


def test_invalid_answers_have_a_column_and_no_text():
    preds = mq.Predictions(list("aabb"), ["a", "hm", "a", "b"], allow_invalid=True)
    said = says(preds, "invalid_rate", max=0)
    assert (
        "1 of 4 rows have an invalid prediction. Most often: 1 of class a predicted as <invalid>."
        in said
    )
    assert "true \\ predicted a b <invalid> | rows recall precision f1" in said


def test_of_many_classes_the_failing_one_is_shown_with_those_it_is_taken_for():
    y, pred = np.r_[:40, [7] * 6], np.r_[:40, 30, 30, 30, 12, 13, 14]
    said = says(mq.Predictions(y, pred), "recall", cls=7, min=0.5)
    assert said[1].endswith("3 were predicted as 30, 1 as 12, 1 as 13, 1 as another class.")
    assert "true \\ predicted 7 12 13 14 30 | rows recall precision f1" in said
    assert said[-2].endswith("(5 of 40 classes shown)")


def test_a_ranking_shows_the_prevalence_and_what_no_skill_gives(worked):
    said = says(worked("churn"), "average_precision", min=0.99)
    assert "4 of 10 rows are of class 1 (prevalence 0.4). Constant scores would give 0.400." in said


def test_a_ranking_shows_some_cut_offs(worked):
    assert "0.39 4 0 3 1.000 0.571" in says(worked("churn"), "average_precision", min=0.99)


def test_an_operating_point_names_its_cut_off(worked):
    assert "at cut-off 0.39" in says(worked("churn"), "precision_at_recall", recall=1, min=0.9)[0]


def test_a_limit_beyond_a_perfect_model_is_called_so(worked):
    text = failure(mq.assert_ap_over_prevalence, worked("churn"), min=3)
    assert "never be met: a perfect model gives 1 / prevalence = 2.500" in text


def test_a_limit_that_a_perfect_model_meets_is_not(worked):
    assert "never" not in failure(mq.assert_ap_over_prevalence, worked("churn"), min=2.5)


def test_reversed_scores_are_called_worse_than_chance():
    preds = mq.Predictions([0, 1], y_score=[0.9, 0.1])
    assert "worse than chance" in failure(mq.assert_auc, preds, min=0.5)


def test_an_average_of_rankings_names_the_weakest_classes():
    said = says(Sample.draw(0).preds(), "auc", average="macro", min=1)
    assert said[1].startswith("The weakest classes: ")


def test_probabilities_are_set_against_constants_and_frequencies(worked):
    said = says(worked("churn"), "brier", max=0.01)
    assert {"Constant scores would give 0.240.", "stated against observed:"} <= set(said)


def test_too_few_rows_for_a_bound_on_probabilities_is_said(worked):
    assert "Even a perfect model" in failure(
        mq.assert_brier, worked("churn"), max=0.01, confidence=0.95
    )


@pytest.mark.parametrize(
    "row",
    ["> C +10 -2 -8", "accuracy 0.923 0.965 +0.042 ", "C 10 8 0"],
    ids=["change", "passed-check", "broken-and-fixed"],
)
def test_a_regression_shows_both_sides(worked, row):
    text = failure(mq.assert_no_regression, worked("documents_new"), worked("documents_old"))
    assert row in re.sub(" +", " ", text)


def test_a_mean_over_folds_shows_each_fold(worked):
    said = says(worked("folds"), "precision", by="fold", reduce="mean", min=0.7)
    assert said[0].endswith("5 slices from 0.455 (fold=3) to 0.667 (fold=1), sd 0.105")
    assert [line for line in said if re.match(r"fold=\d 200", line)][:2] == [
        "fold=3 200 0.455",
        "fold=5 200 0.500",
    ]
    assert "each slice:" in said


def test_a_view_is_named(worked):
    view = worked("folds", threshold=0.3).where(fold=2)
    assert "folds.csv, fold=2, threshold 0.3 (200 rows)" in " ".join(says(view, "recall", min=1))
