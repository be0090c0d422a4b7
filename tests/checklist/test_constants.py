"""The numbers that decide verdicts, each pinned by a case just either side of it.

The limits on one class's relabelling are in core/test_overlap.py.
"""

import numpy as np
import pytest
from cases import changed, refusal
from sklearn.metrics import brier_score_loss

import pytest_modelquality as mq


def check(new, old, label, **keywords):
    checks = mq.compare(new, old, **keywords).checks
    return checks.set_index((checks.label + " " + checks.slice).str.strip()).loc[label]


def either_side(under, over):
    return pytest.mark.parametrize(("size", "is_over"), [(under, False), (over, True)])


def classifier():
    """Far from perfect and from no skill, so that no tolerance is capped."""
    random = np.random.default_rng(0)
    y = (np.arange(2000) % 5 < 2) * 1
    scores = 1 / (1 + np.exp(1.1 - 2 * y - random.normal(size=2000)))
    return (
        y,
        scores,
        mq.Predictions(y, y_score=scores, columns={"half": np.repeat(["a", "b"], 1000)}),
    )


def errors(sizes):
    """A regression whose errors have these sizes, and no bias."""
    truth = np.arange(len(sizes)) * 100.0
    return mq.Predictions(truth, truth + sizes * (-1) ** np.arange(len(sizes)), task="regression")


def items(values, better="higher", **options):
    return mq.Predictions.from_values(values, better=better, **options)


ACCURACY_EDGES = {
    # Less half a standard error, these are 12 - sqrt(12) / 2 = 10.3 rows, and then 9.3.
    "real": (changed(1000, broken=12, both_wrong=100), "failed"),
    "within-the-margin": (changed(1000, broken=11, both_wrong=100), "inconclusive"),
    "at-tolerance": (changed(1000, broken=10, both_wrong=100), "passed"),
    "noise": (changed(1000, broken=60, fixed=40, both_wrong=100), "inconclusive"),
    "near-perfect": (changed(100_000, broken=600, both_wrong=100), "failed"),
    "four-rows": (changed(100, broken=4, both_wrong=10), "inconclusive"),
    "five-rows": (changed(100, broken=5, both_wrong=10), "failed"),
    # z is 11 / sqrt(43) = 1.68, then 11 / sqrt(45) = 1.64, then 10 / sqrt(30) = 1.83.
    "ceiling": (changed(100, broken=27, fixed=16), "failed"),
    "ceiling-within-chance": (changed(100, broken=28, fixed=17), "inconclusive"),
    "at-ceiling": (changed(100, broken=20, fixed=10), "inconclusive"),
    "hard-ceiling": (changed(11, broken=7, fixed=4), "failed"),
    "at-hard-ceiling": (changed(12, broken=7, fixed=4), "inconclusive"),
}
CLASS_EDGES = {
    "collapse": (changed(3, broken=3, others=1000), "failed"),
    "two-rows": (changed(2, broken=2, others=1000), "inconclusive"),
    "half-lost": (changed(6, broken=3, others=1000), "failed"),
    "under-half-lost": (changed(7, broken=3, others=1000), "inconclusive"),
    "unsure-collapse": (changed(8, broken=5, fixed=1, others=1000), "inconclusive"),
    "at-tolerance": (changed(1000, broken=50, both_wrong=100, others=9000), "passed"),
    "real": (changed(1000, broken=54, both_wrong=100, others=9000), "failed"),
    "within-the-margin": (changed(1000, broken=53, both_wrong=100, others=9000), "inconclusive"),
}


@pytest.mark.parametrize(("models", "verdict"), ACCURACY_EDGES.values(), ids=ACCURACY_EDGES)
def test_each_rule_for_accuracy_at_its_edge(models, verdict):
    assert check(*models, "accuracy").verdict == verdict


@pytest.mark.parametrize(("models", "verdict"), CLASS_EDGES.values(), ids=CLASS_EDGES)
def test_each_rule_for_a_class_at_its_edge(models, verdict):
    assert check(*models, "recall[1]").verdict == verdict


class TestTolerances:
    @pytest.mark.parametrize(
        ("label", "tolerance"),
        [
            ("accuracy", 0.01),
            ("auc[1]", 0.01),
            ("macro_f1", 0.02),
            ("average_precision[1]", 0.02),
            ("recall[1]", 0.05),
            ("f1[1]", 0.05),
            ("accuracy half=a", 0.05),
        ],
    )
    def test_of_a_rate(self, label, tolerance):
        new, old = classifier()[2], classifier()[2]
        assert check(new, old, label, by="half").tolerance == pytest.approx(tolerance)

    def test_of_probabilities(self):
        (y, scores, new), old = classifier(), classifier()[2]
        brier, level = brier_score_loss(y, scores), max(y.mean(), scores.mean())
        assert check(new, old, "brier").tolerance == pytest.approx(brier / 10)
        assert check(new, old, "bias[1]").tolerance == pytest.approx(level / 4)

    @either_side(1.049, 1.052)
    @pytest.mark.parametrize("label", ["mae", "rmse"])
    def test_an_error_may_grow_by_a_twentieth(self, label, size, is_over):
        found = check(errors(np.full(200, size)), errors(np.ones(200)), label)
        assert (found.verdict == "failed") == is_over

    @either_side(1.049, 1.052)
    def test_so_may_a_cost(self, size, is_over):
        costs = np.linspace(1, 2, 200)
        assert mq.compare(items(costs * size, "lower"), items(costs, "lower")).passed != is_over

    @either_side(0.039, 0.042)
    def test_a_grade_may_lose_a_hundredth_of_its_range(self, size, is_over):
        new, old = (items(np.full(200, 4 - lost), ranges=(1, 5)) for lost in (size, 0))
        assert mq.compare(new, old).passed != is_over

    @either_side(20, 21)
    def test_none_is_over_the_distance_from_perfect(self, size, is_over):
        found = check(*changed(10_000, broken=size, both_wrong=20), "accuracy")
        assert (found.verdict != "passed") == is_over

    @either_side(20, 21)
    def test_none_is_over_a_fifth_of_the_lead_over_no_skill(self, size, is_over):
        found = check(*changed(10_000, broken=size, both_wrong=9900), "accuracy")
        assert (found.verdict != "passed") == is_over


class TestTheTest:
    @either_side(112, 111)
    def test_accuracy_stands_alone_at_2_005(self, size, is_over):
        """z is 32 / sqrt(256) = 2, and then 32 / sqrt(254) = 2.008."""
        found = check(*changed(2000, size + 32, size, both_wrong=200), "accuracy")
        assert found.verdict == ("failed" if is_over else "inconclusive")

    @either_side(92, 91)
    def test_a_tier_of_four_checks_shares_half_of_alpha(self, size, is_over):
        """The quantile at 1 - 0.05 / 8 is 2.498. z is 37 / sqrt(221) = 2.489, and then 2.500."""
        found = check(
            *changed(600, size + 37, size, both_wrong=60, others=600), "recall[1]", tolerance=0.05
        )
        assert found.verdict == ("failed" if is_over else "inconclusive")

    @either_side(16, 17)
    def test_four_fifths_of_the_lead_is_a_ceiling(self, size, is_over):
        """Of 20 hits some are lost. z is about 4, which the test at this alpha would excuse."""
        new, old = (items(np.arange(1000) < hits) for hits in (20 - size, 20))
        assert mq.compare(new, old, alpha=1e-6).passed != is_over

    @either_side(10, 9)
    def test_it_takes_ten_rows(self, size, is_over):
        found = check(*changed(size, broken=1, both_wrong=2), "accuracy")
        assert found.verdict == ("failed" if is_over else "inconclusive")

    @either_side(10, 9)
    def test_it_takes_ten_groups(self, size, is_over):
        models = changed(100, broken=3, both_wrong=20, groups=np.arange(100) % size)
        assert check(*models, "accuracy").verdict == ("failed" if is_over else "inconclusive")

    @either_side(0.99, 1.01)
    @pytest.mark.parametrize(
        ("label", "rows", "ceiling"),
        [("mae", 100, 0.25), ("mae", 99, 0.5), ("rmse", 100, 0.5), ("rmse", 99, 1)],
    )
    def test_an_errors_ceiling_needs_no_proof(self, label, rows, ceiling, size, is_over):
        """Three rows carry the whole rise, so z is the root of 3."""
        power, sizes = 1 if label == "mae" else 2, np.ones(rows)
        sizes[:3] = (1 + ((1 + ceiling * size) ** power - 1) * rows / 3) ** (1 / power)
        found = check(errors(sizes), errors(np.ones(rows)), label)
        assert found.verdict == ("failed" if is_over else "inconclusive")

    def test_several_runs_are_three(self):
        new, *runs = (changed(100, broken=n)[0] for n in range(4))
        assert mq.compare(new, runs).passed
        assert "runs" in refusal(mq.compare, new, runs[:2])


def recall_of_class_1(*classes):
    """Each class is (both right, broken, fixed, both wrong). Errors go to a large class 0."""
    y, old, new = [], [], []
    for cls, counts in enumerate([(2000, 0, 0, 0), *classes]):
        y += [cls] * sum(counts)
        old += np.repeat([cls, cls, 0, 0], counts).tolist()
        new += np.repeat([cls, 0, cls, 0], counts).tolist()
    models = mq.Predictions(y, new), mq.Predictions(y, old)
    return check(*models, "recall[1]", metrics=["recall"], max_drop=1)


class TestLostClasses:
    @either_side(49, 50)
    def test_a_collapse_is_half_the_recall(self, size, is_over):
        assert (recall_of_class_1((100 - size, size, 0, 0)).verdict == "failed") == is_over

    @either_side(5, 6)
    def test_a_collapse_is_beyond_chance(self, size, is_over):
        """With one row fixed, z is 4 / sqrt(6) = 1.633, and then 5 / sqrt(7) = 1.89."""
        assert (recall_of_class_1((1, size, 1, 0)).verdict == "failed") == is_over

    @either_side(42, 43)
    def test_a_collapse_stands_out_from_the_other_classes(self, size, is_over):
        """Its z is 8 / sqrt(6) = 3.266. Four classes each move by z = 2, two of them up.

        The limit, 1.5 x sqrt(16 / (K - 1)) x the quantile at 1 - 0.01 / K, is 3.274 for 42
        classes and 3.240 for 43.
        """
        moving, still = [(0, 2, 0, 0), (0, 0, 2, 0)] * 2, [(5, 0, 0, 0)] * (size - 6)
        found = recall_of_class_1((8, 8, 0, 0), *moving, *still)
        assert (found.verdict == "failed") == is_over

    @either_side(2, 3)
    def test_a_class_vanishes_from_three_right_rows(self, size, is_over):
        noise = [(0, 9, 0, 0), (0, 0, 9, 0)] * 2
        assert (recall_of_class_1((0, size, 0, 5), *noise).verdict == "failed") == is_over


class TestTheTestSet:
    @staticmethod
    def regression(truth):
        ids = np.arange(len(truth)) * 7
        return mq.Predictions(truth, np.zeros(len(truth)), task="regression", ids=ids)

    @either_side(20, 21)
    def test_a_tenth_of_the_truth_may_change(self, size, is_over):
        truth = np.arange(200) % 7 + 10.0
        models = self.regression(truth + (np.arange(200) < size) / 2), self.regression(truth)
        assert is_refused(*models) == is_over

    @either_side(200, 201)
    def test_the_baseline_covers_half_of_the_rows(self, size, is_over):
        truth = np.arange(size) % 7 + 10.0
        assert is_refused(self.regression(truth), self.regression(truth[:100])) == is_over

    @either_side(14, 15)
    def test_a_small_class_may_lose_three_deviations_more_than_its_share(self, size, is_over):
        """Of 20 rows, 40% are 8, and three standard deviations 6.6."""
        y, ids = np.arange(1000) < 20, np.arange(1000) * 7
        new, old = (mq.Predictions(y[n:], y[n:], ids=ids[n:]) for n in (size, 0))
        assert is_refused(new, old, allow_removed="40%") == is_over


def is_refused(new, old, **keywords):
    try:
        mq.compare(new, old, **keywords)
    except mq.InputError:
        return True
    return False


def searched(broken, fixed=0, inside=200, rows=4000, elsewhere=0):
    """Three shops. In the first, some rows broke; elsewhere, as many broke as were fixed."""
    row = np.arange(rows)
    shop = np.where(row < inside, "a", np.where(row % 2, "b", "c"))
    is_fixed, is_broken = row >= rows - elsewhere, (row >= inside) & (row < inside + elsewhere)
    is_fixed |= (row >= broken) & (row < broken + fixed)
    new, old = (row >= broken) & ~is_broken, ~is_fixed
    return items(new, columns={"shop": shop}), items(old)


def is_found(models):
    return "shop=a" in mq.compare(*models).slices.slice.tolist()


def blocks(models, **keywords):
    return "scan" in mq.compare(*models, scan="shop", **keywords).checks.metric.tolist()


class TestTheSearch:
    @either_side(5, 6)
    def test_a_find_is_over_the_quantile(self, size, is_over):
        """At 1 - 0.025 / 3 that is 2.394, and z is the root of the rows that broke."""
        assert is_found(searched(size)) == is_over

    @either_side(12, 13)
    def test_a_block_is_half_as_far_again(self, size, is_over):
        assert blocks(searched(size, inside=100)) == is_over

    @either_side(50, 51)
    def test_a_block_is_over_the_tolerance_for_slices(self, size, is_over):
        assert blocks(searched(size, inside=1000, elsewhere=300)) == is_over

    @either_side(29, 30)
    def test_a_slice_has_thirty_rows(self, size, is_over):
        assert is_found(searched(25, inside=size)) == is_over

    @either_side(2001, 2000)
    def test_a_slice_has_at_most_half_of_the_rows(self, size, is_over):
        assert is_found(searched(100, inside=size)) == is_over

    @either_side(11, 10)
    def test_a_crowd_holds_four_fifths_of_the_changes(self, size, is_over):
        assert is_found(searched(41, fixed=39, elsewhere=size)) == is_over

    @either_side(1001, 1000)
    def test_a_crowd_has_at_most_a_quarter_of_the_rows(self, size, is_over):
        assert is_found(searched(41, fixed=39, inside=size)) == is_over

    @either_side(3, 4)
    def test_three_slices_are_named(self, size, is_over):
        row = np.arange(4000)
        shops = {"shop": np.array(list("abcdefghij"))[row % 10]}
        new = items((row % 10 >= size) | (row >= 2000), columns=shops)
        assert len(mq.compare(new, items(row >= 0)).slices) == size - is_over
