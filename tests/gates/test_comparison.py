"""assert_no_regression: its options, scores and slices."""

from dataclasses import replace

import numpy as np
import pytest
from cases import Sample, changed, failure, passes, refusal, with_errors
from hypothesis import given
from hypothesis import strategies as st
from internals import comparison_of
from strategies import QUICK, row_orders, samples

import pytest_modelquality as mq


def verdicts(new, old, **options):
    return {check.title: check.verdict for check in comparison_of(new, old, **options).checks}


# Accuracy falls by 0.0075, beyond doubt; and by 0.024, with z = 2.45.
SMALL_DROP = changed(1000, broken=15, both_wrong=100, others=1000)
NOISY_DROP = changed(1000, broken=60, fixed=36, both_wrong=100)
OPTIONS = {
    "within-the-default-tolerance": (SMALL_DROP, {}, True),
    "tighter-tolerance": (SMALL_DROP, {"tolerance": {"accuracy": 0.005}}, False),
    "significant-by-default": (NOISY_DROP, {}, False),
    "smaller-alpha": (NOISY_DROP, {"alpha": 0.01}, True),
    "looser-tolerance": (NOISY_DROP, {"tolerance": 0.03}, True),
    "tolerance-over-the-ceiling": (changed(1000, broken=150), {"tolerance": 0.2}, True),
    "tolerance-over-the-hard-ceiling": (changed(1000, broken=300), {"tolerance": 0.3}, True),
    "over-a-wide-tolerance": (changed(1000, broken=201), {"tolerance": 0.2}, False),
    "tolerance-as-a-share": (changed(1000, broken=60, both_wrong=500), {"tolerance": "10%"}, False),
    "at-max-drop": (changed(100, broken=20), {"max_drop": 0.2}, True),
    "over-max-drop": (changed(100, broken=21), {"max_drop": 0.2}, False),
}


@pytest.mark.parametrize(("models", "options", "is_passed"), OPTIONS.values(), ids=OPTIONS)
def test_options_move_the_edge(models, options, is_passed):
    assert passes(mq.assert_no_regression, *models, metrics=["accuracy"], **options) == is_passed


def test_no_max_drop_excuses_a_collapse():
    assert "lost half" in failure(
        mq.assert_no_regression, *changed(4, broken=4, others=9), max_drop=1
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_drop": 0.1, "alpha": 0.01}, "one or the other"),
        ({"max_drop": 0.1, "tolerance": 0.1}, "one or the other"),
        ({"confidence": 0.9}, "max_drop="),
        ({"metrics": []}, "one or more"),
        ({"metrics": ["fbeta"]}, "assert_fbeta"),
        ({"alpha": 0.95}, "false block"),
        ({"tolerance": {"mcc": 0.1}}, "metrics="),
        ({"tolerance": 5}, "0 to 1"),
    ],
)
def test_senseless_options_are_refused(options, cause):
    assert cause in refusal(mq.assert_no_regression, *changed(10), **options)


@QUICK
@given(samples(), st.sampled_from([{}, {"max_drop": 0}, {"tolerance": 0}]), st.data())
def test_a_model_never_regresses_from_a_shuffled_copy(sample, options, data):
    ids, order = np.arange(len(sample.y)), data.draw(row_orders(sample))
    copy = sample.take(order).preds(ids=order)
    assert passes(mq.assert_no_regression, copy, sample.preds(ids=ids), **options)


@QUICK
@given(samples(), st.integers(0, 60))
def test_correcting_rows_is_never_a_regression(sample, rows):
    is_corrected = np.arange(len(sample.y)) < rows
    better = replace(sample, pred=np.where(is_corrected, sample.y, sample.pred))
    assert passes(mq.assert_no_regression, better.preds(), sample.preds(), max_drop=0)


@pytest.mark.parametrize(
    ("size", "verdict"),
    [(1, "failed"), (15, "inconclusive"), (500, "failed")],
    ids=["single-rows", "groups-widen-the-test", "two-groups-excuse-nothing"],
)
def test_rows_in_groups(size, verdict):
    models = changed(1000, broken=30, both_wrong=100, groups=np.arange(1000) // size)
    assert verdicts(*models)["accuracy"] == verdict


class TestScores:
    def test_a_worse_ranking_fails(self, worked):
        assert verdicts(worked("screening_lr"), worked("screening_rf"))["auc[1]"] == "failed"

    def test_a_better_ranking_passes(self, worked):
        assert passes(mq.assert_no_regression, worked("screening_rf"), worked("screening_lr"))

    def test_a_candidate_may_not_lose_its_scores(self):
        new, old = mq.Predictions([0, 1], [0, 1]), mq.Predictions([0, 1], y_score=[0.1, 0.9])
        assert "candidate has none" in refusal(mq.assert_no_regression, new, old)

    def test_a_candidate_may_not_lose_all_but_one_of_its_scores(self):
        y, scores = [0, 1, 2], [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
        new, old = mq.Predictions(y, y, {1: [0.1, 0.8, 0.1]}), mq.Predictions(y, y, scores)
        assert "for only one class" in refusal(mq.assert_no_regression, new, old)

    def test_scores_that_the_baseline_lacks_are_not_compared(self):
        new, old = mq.Predictions([0, 1], y_score=[0.1, 0.9]), mq.Predictions([0, 1], [0, 1])
        assert "auc[1]" not in verdicts(new, old)

    def test_several_classes_are_averaged(self):
        assert "auc[macro]" in verdicts(Sample.draw(0).preds(), Sample.draw(0).preds())

    def test_raw_scores_are_compared_by_their_ranking_alone(self):
        raw = mq.Predictions([0, 1], y_score=[-3.0, 5])
        assert set(verdicts(raw, raw)) == {"auc[1]", "average_precision[1]"}

    def test_a_ranking_of_one_class_fails(self):
        one_class = mq.Predictions([1, 1], y_score=[0.7, 0.9])
        assert verdicts(one_class, one_class)["auc[1]"] == "failed"


class TestSlices:
    """Of 4,000 rows, the 60 of the small shop get worse. The clean shop has no positive."""

    @pytest.fixture
    def models(self):
        sample, row = Sample.draw(0, 2, rows=4000, skill=3), np.arange(4000)
        shop = np.select([row < 60, (row > 3900) & (sample.y == 0)], ["small", "clean"], "large")
        is_broken = (shop == "small") & (row % 3 == 0)
        worse = replace(sample, pred=np.where(is_broken, 1 - sample.y, sample.pred))
        return worse.preds(columns={"shop": shop}), sample.preds(columns={"shop": shop})

    def test_the_whole_hides_a_small_slice(self, models):
        assert passes(mq.assert_no_regression, *models)

    def test_by_finds_it_though_the_baseline_lacks_the_column(self, models):
        old = Sample.draw(0, 2, rows=4000, skill=3).preds()
        assert verdicts(models[0], old, by="shop")["accuracy shop=small"] == "failed"

    def test_a_view_finds_it(self, models):
        new, old = models
        assert not passes(mq.assert_no_regression, new.where(shop="small"), old)

    def test_a_metric_that_a_slice_cannot_have_is_skipped(self, models):
        assert verdicts(*models, by="shop")["auc[1] shop=clean"] == "skipped"

    def test_skip_below_leaves_it_out(self, models):
        assert passes(mq.assert_no_regression, *models, by="shop", skip_below=61)

    def test_skipping_every_slice_fails(self, models):
        text = failure(mq.assert_no_regression, *models, by="shop", skip_below=9999)
        assert "every slice was skipped" in text

    def test_a_wider_gap_is_a_drop(self, models):
        new, old = models
        assert not passes(
            mq.assert_accuracy, new, baseline=old, by="shop", reduce="gap", max_drop=0.1
        )

    def test_a_narrower_gap_is_no_drop(self, models):
        new, old = models
        assert passes(mq.assert_accuracy, old, baseline=new, by="shop", reduce="gap", max_drop=0)


class TestUndefinedMetrics:
    NEVER_FLAGS = mq.Predictions([0, 1], [0, 0])
    RIGHT = mq.Predictions([0, 1], [0, 1])

    def test_undefined_on_both_sides_fails(self):
        found = verdicts(self.NEVER_FLAGS, self.NEVER_FLAGS, metrics=["precision"])
        assert found["precision[1]"] == "failed"

    def test_undefined_in_the_baseline_alone_is_skipped(self):
        assert (
            verdicts(self.RIGHT, self.NEVER_FLAGS, metrics=["precision"])["precision[1]"]
            == "skipped"
        )

    def test_a_comparison_that_skips_everything_fails(self):
        assert not passes(mq.assert_no_regression, self.RIGHT, self.NEVER_FLAGS, metrics=["mcc"])

    def test_a_declared_class_without_rows_fails(self):
        declared = mq.Predictions([0, 1], [0, 1], classes=[0, 1, 2])
        assert verdicts(declared, declared)["macro_f1"] == "failed"


def test_a_pass_names_the_classes_that_it_cannot_protect():
    small = with_errors([50, 3], [0, 1])
    note = 'too small to protect (the baseline gets fewer than 3 rows right): "1"'
    assert note in comparison_of(small, small).notes


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("keywords", [{}, {"by": "half"}, {"metrics": ["precision", "fpr"]}])
def test_classes_with_the_same_numbers_get_what_each_would_alone(runs, keywords, monkeypatch):
    random, y = np.random.default_rng(0), np.arange(800) % 200
    columns = {"half": np.arange(800) // 400}
    new, *olds = (
        mq.Predictions(y, np.where(random.random(800) < 0.7, y, y[::-1]), columns=columns)
        for _ in range(1 + runs)
    )
    baseline = olds if runs > 1 else olds[0]
    shared = comparison_of(new, baseline, **keywords)
    monkeypatch.setattr("pytest_modelquality.gates.comparison._MANY_CLASSES", 1000)
    assert shared == comparison_of(new, baseline, **keywords)
