"""Choosing a cut-off, against trying every one; and applying it."""

import copy
import pickle
from functools import partial

import numpy as np
import polars as pl
import pytest
from cases import Sample, refusal
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from strategies import QUICK, samples

import pytest_modelquality as mq


@pytest.fixture(params=[np.float64, np.float32])
def scored(request):
    s = Sample.draw(0, 2, rows=80, weighted=True)
    score, amount = s.scores[:, 1].astype(request.param), np.arange(80) % 7
    preds = mq.Predictions(s.y, y_score=score, sample_weight=s.weights, columns={"amount": amount})
    return preds, np.append(np.unique(score).astype(float), 1.0)


def values_at(preds, cuts, name, **keywords):
    def value(cut):
        try:
            return mq.measure(preds.at_threshold(cut), name, **keywords)
        except mq.InputError:
            return np.nan

    return np.array([value(cut) for cut in cuts])


@pytest.mark.parametrize(
    ("goal", "name", "keywords"),
    [
        ("maximize", "fbeta", {"beta": 2}),
        ("maximize", "informedness", {}),
        ("maximize", "mcc", {}),
        ("maximize", "f1", {"cls": 0}),
        ("maximize", "macro_f1", {}),
        ("maximize", "accuracy", {}),
        ("maximize", "precision", {"average": "weighted"}),
        ("maximize", "kappa", {}),
        ("minimize", "expected_cost", {"fn": 5, "fp": 1}),
        ("minimize", "expected_cost", {"fn": 0.001, "tp": 1}),
        ("minimize", "expected_cost", {"fn": "amount", "fp": 2, "normalize": True}),
    ],
)
def test_the_sweep_finds_what_trying_every_cut_off_finds(scored, goal, name, keywords):
    preds, cuts = scored
    values = values_at(preds, cuts, name, **keywords)
    best = np.nanmax(values) if goal == "maximize" else np.nanmin(values)
    cut = float(mq.choose_threshold(preds, **{goal: name}, **keywords))
    assert values_at(preds, [cut], name, **keywords)[0] == pytest.approx(best)


def test_min_recall_takes_the_highest_cut_off_that_meets_it(scored):
    preds, cuts = scored
    recall = values_at(preds, cuts, "recall")
    assert mq.choose_threshold(preds, min_recall=0.8) == cuts[recall >= 0.8].max()


def test_min_recall_of_the_negative_class_takes_the_lowest(scored):
    preds, cuts = scored
    recall = values_at(preds, cuts, "recall", cls=0)
    assert mq.choose_threshold(preds, min_recall=0.8, cls=0) == cuts[recall >= 0.8].min()


def test_min_precision_takes_the_best_recall_that_meets_it(scored):
    preds, cuts = scored
    recall, precision = values_at(preds, cuts, "recall"), values_at(preds, cuts, "precision")
    is_best = recall == recall[precision >= 0.7].max()
    assert mq.choose_threshold(preds, min_precision=0.7) == cuts[is_best].max()


@QUICK
@given(samples(classes=2), st.lists(st.floats(0, 1), min_size=2, max_size=5))
def test_a_higher_cut_off_never_finds_more(sample, cuts):
    recall = values_at(sample.preds(), sorted(cuts), "recall")
    assert np.all(np.diff(recall) <= 1e-12)


@pytest.fixture
def tied():
    return mq.Predictions([1, 0, 1, 0], y_score=[0.9, 0.9, 0.5, 0.1])


@pytest.mark.parametrize(("k", "cut"), [(2, 0.9), (3, 0.5), (9, 0.1)])
def test_top_k_flags_at_most_k_rows(tied, k, cut):
    assert mq.choose_threshold(tied, top_k=k) == cut


@pytest.mark.parametrize(
    ("goal", "cause"),
    [({"top_k": 1}, "share the top score"), ({"min_precision": 0.9}, "the best is 0.667")],
)
def test_a_goal_that_no_cut_off_meets_is_refused(tied, goal, cause):
    assert cause in refusal(mq.choose_threshold, tied, **goal)


def test_rows_of_one_class_choose_no_cut_off():
    preds = mq.Predictions([1, 1], y_score=[0.2, 0.7])
    assert "all of one class" in refusal(mq.choose_threshold, preds, top_k=1)


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({}, "exactly one"),
        ({"maximize": "f1", "top_k": 3}, "exactly one"),
        ({"maximize": "auc"}, "label metric"),
        ({"minimize": "f1"}, "maximize="),
        ({"maximize": "expected_cost", "fn": 2}, "minimize="),
        ({"min_recall": 80}, "0 to 1"),
    ],
)
def test_a_senseless_goal_is_refused(worked, goal, cause):
    assert cause in refusal(mq.choose_threshold, worked("churn"), **goal)


class TestATunedCutOff:
    @pytest.fixture
    def folds(self, worked):
        return worked("folds")

    @pytest.fixture
    def cut(self, folds):
        return mq.choose_threshold(folds.where(fold=[1, 2]), maximize="f1")

    def test_applies_to_other_rows_of_the_file(self, folds, cut):
        assert len(folds.where(fold=3).at_threshold(cut)) == 200

    def test_applies_to_another_file(self, worked, cut):
        assert len(worked("holdout").at_threshold(cut)) == 200

    @pytest.mark.parametrize(
        "view",
        [
            lambda folds: folds,
            lambda folds: folds.where(fold=2),
            lambda folds: folds.at_prevalence(0.5),
        ],
        ids=["more-rows", "fewer-rows", "reweighted"],
    )
    def test_is_refused_on_the_rows_that_it_was_tuned_on(self, folds, cut, view):
        assert "very rows" in refusal(view(folds).at_threshold, cut)

    def test_knows_its_rows_when_they_are_read_again(self, worked, cut):
        assert "very rows" in refusal(worked("folds").where(fold=[1, 2]).at_threshold, cut)

    def test_knows_its_rows_when_it_is_copied(self, worked, cut):
        assert "very rows" in refusal(worked, "folds", threshold=copy.deepcopy(cut))

    def test_survives_pickling(self, cut):
        assert pickle.loads(pickle.dumps(cut)) == cut


def test_rows_without_ids_are_known_by_their_contents():
    s = Sample.draw(0, 2)
    cut = mq.choose_threshold(s.preds(), maximize="f1")
    assert "very rows" in refusal(s.take(slice(None, None, -1)).preds().at_threshold, cut)
    assert len(Sample.draw(1, 2).preds().at_threshold(cut)) == len(s.y)


def test_the_table_is_the_roc_curve():
    s = Sample.draw(0, 3, weighted=True)
    table = mq.threshold_table(s.preds(), cls=2)
    curve = sk.roc_curve(s.y == 2, s.scores[:, 2], sample_weight=s.weights, drop_intermediate=False)
    assert np.allclose(table[["fpr", "recall", "threshold"]].T, np.array(curve)[:, 1:])


def test_thresholds_on_logits_are_probabilities():
    preds = mq.Predictions([0, 1, 1], y_score=[-3.0, -1, 2], score_type="logits")
    assert mq.choose_threshold(preds, maximize="f1") == pytest.approx(1 / (1 + np.e))
    assert mq.measure(preds.at_threshold(0.25), "recall") == 1


@pytest.mark.parametrize(
    ("file", "cut", "cause"),
    [
        ("churn", 50, "not a probability"),
        ("churn", float("nan"), "finite"),
        ("documents_old", 0.5, "no scores"),
    ],
)
def test_a_cut_off_that_is_not_on_the_scale_of_the_scores_is_refused(worked, file, cut, cause):
    assert cause in refusal(worked(file).at_threshold, cut)


def test_one_cut_off_cannot_part_three_classes():
    assert "3 classes" in refusal(Sample.draw(0).preds().at_threshold, 0.5)


def test_the_bayes_threshold_is_where_both_errors_cost_the_same():
    assert mq.bayes_threshold(fn=100, fp=1) == 1 / 101


def test_the_bayes_threshold_takes_no_negative_cost():
    assert "negative" in refusal(mq.bayes_threshold, fn=-1, fp=1)


@pytest.mark.parametrize("threshold", [0, 1, -2, 1.01])
def test_a_threshold_for_logits_is_a_probability(threshold):
    table = {"label": [0, 1, 1, 0], "score": [2.0, -1, -3, 4]}
    for source in table, pl.LazyFrame(table):
        read = partial(mq.read_predictions, source, score_type="logits")
        assert "threshold=0.5" in refusal(read, threshold=threshold)
        assert "threshold=0.5" in refusal(read().at_threshold, threshold)
    assert mq.measure(mq.read_predictions(table, score_type="raw", threshold=0), "recall") == 0


@pytest.mark.parametrize(
    ("goal", "recall"),
    [({"top_k": 2}, 0.5), ({"min_precision": 1}, 0.5), ({"min_recall": 1}, 1)],
    ids=str,
)
def test_a_threshold_chosen_on_large_logits_can_be_applied(goal, recall):
    y, logits = [1, 1, 0, 0, 1, 1], [900, 50, 1, -50, -60, -900]
    preds = mq.Predictions(y, y_score=logits, score_type="logits")
    threshold = float(mq.choose_threshold(preds, **goal))
    assert mq.measure(preds.at_threshold(threshold), "recall") == recall


def test_a_threshold_for_logits_stays_below_one_where_flagging_nothing_is_best():
    preds = mq.Predictions([0, 0, 0, 1], y_score=[900, -1, -2, -3], score_type="logits")
    threshold = float(mq.choose_threshold(preds, maximize="accuracy"))
    assert mq.measure(preds.at_threshold(threshold), "accuracy") == 0.5
