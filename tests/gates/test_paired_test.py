"""What a tested check says beyond its verdict, and how often it is wrong."""

import numpy as np
import pytest
from cases import changed, failure, passes, refusal
from internals import comparison_of

import pytest_modelquality as mq


def check_of(models, label, **options):
    return next(c for c in comparison_of(*models, **options).checks if c.title == label)


def drawn(random, rows, churn, drop=0.0):
    """Two models of accuracy 0.85 that differ on `churn` of the rows; then `drop` more go wrong."""
    y, luck = np.arange(rows) % 2, random.random(rows)
    old, new = luck >= 0.15, (luck < churn / 2) | (luck >= 0.15 + churn / 2 + drop)
    return [mq.Predictions(y, np.where(is_right, y, 1 - y)) for is_right in (new, old)]


@pytest.mark.parametrize(("rows", "most"), [(30, 0.10), (100, 0.06), (1000, 0.06)])
def test_equal_models_are_rarely_blocked(rows, most):
    random = np.random.default_rng(0)
    verdicts = [passes(mq.assert_no_regression, *drawn(random, rows, 0.2)) for _ in range(200)]
    assert 1 - np.mean(verdicts) <= most


class TestWhatAPassCouldHaveMissed:
    def test_the_stated_drop_is_caught_about_four_times_in_five(self):
        random = np.random.default_rng(0)
        stated = check_of(changed(1000, 50, 50, 100), "accuracy").detectable
        caught = [check_of(drawn(random, 1000, 0.1, stated), "accuracy").failed for _ in range(200)]
        assert 0.72 <= np.mean(caught) <= 0.9

    def test_the_rows_that_it_asks_for_are_enough(self):
        (note,) = comparison_of(*changed(100, 5, 5, 10, others=5000)).notes
        rows = int(note.rpartition("catching 0.1 takes ")[2].rstrip(")"))
        grown = changed(rows, rows // 20, rows // 20, rows // 10, others=5000)
        assert check_of(grown, "recall[1]").detectable == pytest.approx(0.1, abs=0.002)

    def test_it_names_accuracy_and_the_least_protected_class(self):
        (note,) = comparison_of(*changed(100, 5, 5, 10, others=5000)).notes
        assert note.startswith("this pass could have missed a drop under 0.0")
        assert "in accuracy, or a drop under 0.18 in recall[1] (100 rows;" in note

    def test_a_failure_does_not_say_it(self):
        assert "could have missed" not in failure(mq.assert_no_regression, *changed(100, 30))

    def test_groups_leave_more_unseen(self):
        alone, grouped = (
            changed(1000, both_wrong=100, groups=np.arange(1000) // n) for n in (1, 20)
        )
        assert check_of(grouped, "accuracy").detectable > 5 * check_of(alone, "accuracy").detectable

    def test_it_is_unknown_for_other_metrics(self):
        assert check_of(changed(100, others=100), "macro_f1").detectable is None


@pytest.mark.parametrize(("fixed", "improved"), [(5, True), (4, False)])
def test_a_rise_that_would_have_failed_as_a_drop_is_an_improvement(fixed, improved):
    check = check_of(changed(100, fixed=fixed, both_wrong=10), "accuracy")
    assert (check.verdict, check.improved) == ("passed", improved)


def test_improvements_are_listed():
    notes = comparison_of(*changed(100, fixed=20), metrics=["accuracy"]).notes
    assert "improved: accuracy 0.800 -> 1.000" in notes


class TestSlices:
    Y = np.arange(4000) % 2
    COLUMNS = (("shop", np.arange(4000) // 100),)

    def models(self, broken):
        worse = np.where(np.isin(np.arange(4000), broken), 1 - self.Y, self.Y)
        return mq.Predictions(self.Y, worse, columns=dict(self.COLUMNS)), mq.Predictions(
            self.Y, self.Y
        )

    def test_they_leave_every_other_check_as_it_was(self):
        models = self.models(range(1, 4000, 400))
        whole, sliced = (comparison_of(*models, **by).checks for by in ({}, {"by": "shop"}))
        assert set(whole) < set(sliced)

    def test_each_class_has_its_recall_checked_in_each(self):
        assert check_of(self.models(range(1, 40, 2)), "recall[1] shop=0", by="shop").failed


class TestProbabilities:
    @pytest.fixture
    def scores(self):
        random = np.random.default_rng(0)
        y = random.random(2000) < 0.3
        return y, 1 / (1 + np.exp(2 - 1.5 * random.normal(size=2000) - 3 * y))

    def test_the_same_order_with_wrecked_probabilities_fails(self, scores):
        y, score = scores
        new, old = (
            mq.Predictions(y, y_score=0.5 + (score - 0.5) / 10),
            mq.Predictions(y, y_score=score),
        )
        assert "brier" in [c.label for c in comparison_of(new, old).checks if c.failed]

    def test_brier_may_rise_by_a_tenth_of_the_baselines(self, scores):
        preds = mq.Predictions(scores[0], y_score=scores[1])
        check = check_of((preds, preds), "brier")
        assert check.tolerance == pytest.approx(check.baseline / 10)

    def test_a_candidate_with_raw_scores_is_compared_by_order_and_that_is_said(self, scores):
        y, score = scores
        new, old = (
            mq.Predictions(y, score >= 0.5, 100 * score, score_type="raw"),
            mq.Predictions(y, y_score=score),
        )
        assert any("by their order alone" in note for note in comparison_of(new, old).warnings)


class TestOtherScales:
    """Average precision over prevalence falls from 50 to about 48."""

    @pytest.fixture
    def models(self):
        y, old = np.arange(5000) < 100, np.linspace(1, 0, 5000)
        new = np.where(np.arange(5000) // 4 == 24, 0.0, old)
        return mq.Predictions(y, y_score=new), mq.Predictions(y, y_score=old)

    def test_the_default_tolerance_is_a_share_of_the_baseline(self, models):
        check = check_of(models, "ap_over_prevalence[True]", metrics=["ap_over_prevalence"])
        assert check.tolerance == pytest.approx(0.02 * 50)

    @pytest.mark.parametrize("keyword", ["max_drop", "tolerance"])
    @pytest.mark.parametrize(("size", "is_passed"), [(2, True), (1.5, False)])
    def test_a_stated_one_is_in_the_metrics_units(self, models, keyword, size, is_passed):
        stated = {"metrics": ["ap_over_prevalence"], keyword: size}
        assert passes(mq.assert_no_regression, *models, **stated) == is_passed

    def test_one_that_a_compared_metric_could_never_exceed_is_refused(self, models):
        assert "accuracy" in refusal(mq.assert_no_regression, *models, max_drop=2)


def test_what_a_pass_could_have_missed_is_counted_in_groups():
    rows = np.arange(600)
    y, pred = rows % 2, np.where(rows % 7, rows % 2, 1 - rows % 2)
    sides = (mq.Predictions(y, pred, groups=rows // 20) for _ in range(2))
    assert "(30 groups; catching" in str(comparison_of(*sides).notes)


def test_what_a_pass_could_have_missed_is_found_for_values_whose_squares_overflow():
    new, old = (
        mq.Predictions.from_values(np.r_[1e300, np.full(99, cost)], better="lower")
        for cost in (1.01, 1)
    )
    assert np.isfinite(mq.compare(new, old).checks.detectable).all()
