"""Rows that were relabelled, removed or added since the baseline; in memory and in an engine."""

import numpy as np
import polars as pl
import pytest
from cases import failure, passes, refusal
from internals import comparison_of, outcome_of

import pytest_modelquality as mq

# 1,000 rows of A, 100 of B and 20 of C, all predicted right.
LABELS = np.repeat(list("ABC"), [1000, 100, 20])
OLD = pl.DataFrame({"id": np.arange(len(LABELS)), "label": LABELS, "pred": LABELS, "region": "EU"})


@pytest.fixture(params=["memory", "engine"])
def read(request):
    return lambda frame: mq.read_predictions(frame.lazy() if request.param == "engine" else frame)


def relabelled(ids, label):
    changed = pl.when(pl.col("id").is_in(list(ids))).then(pl.lit(label)).otherwise("label")
    return OLD.with_columns(label=changed, pred=changed)


def without(ids):
    return OLD.filter(~pl.col("id").is_in(list(ids)))


def grown(rows, label="A", region="EU"):
    added = {"id": np.arange(rows) + 5000, "label": label, "pred": label, "region": region}
    return pl.concat([OLD, pl.DataFrame(added)])


class TestRelabelling:
    @pytest.mark.parametrize(
        ("ids", "label"),
        [(range(1100, 1102), "A"), (range(1000, 1010), "A"), (range(2), "C"), (range(10), "B")],
        ids=["two-rows-out", "a-tenth-out", "two-rows-in", "a-tenth-in"],
    )
    @pytest.mark.filterwarnings("ignore:excused drop")
    def test_a_few_rows_may_move(self, read, ids, label):
        assert passes(mq.assert_no_regression, read(relabelled(ids, label)), read(OLD))

    @pytest.mark.parametrize(
        ("ids", "label", "cause"),
        [
            (range(1100, 1103), "A", 'Class "C" had 20 rows in the baseline, and 3 are gone'),
            (range(1000, 1011), "A", 'Class "B" had 100 rows in the baseline, and 11 are gone'),
            (range(1100, 1120), "A", "and 20 are gone"),
            (range(3), "C", "3 were relabelled into it"),
            (range(3), "D", 'Class "D" had 0 rows'),
        ],
        ids=["three-out", "over-a-tenth-out", "vanished", "three-in", "new-class"],
    )
    def test_more_than_that_is_refused(self, read, ids, label, cause):
        assert cause in refusal(mq.assert_no_regression, read(relabelled(ids, label)), read(OLD))

    def test_a_view_cannot_hide_the_rows_that_left_it(self, read):
        view = read(relabelled(range(1100, 1110), "A")).where(label="C")
        assert 'Class "C"' in refusal(
            mq.assert_recall, view, cls="C", baseline=read(OLD), max_drop=0
        )

    def test_a_view_is_judged_by_its_own_rows_too(self, read):
        is_inside = pl.col("id").is_between(1000, 1019) | (pl.col("id") < 200)
        view = read(relabelled(range(1000, 1005), "A").with_columns(inside=is_inside))
        assert "had 20 rows" in refusal(mq.assert_no_regression, view.where(inside=True), read(OLD))


class TestRemovedRows:
    @pytest.mark.parametrize(
        ("allowed", "is_allowed"),
        [(None, False), (11, True), (10, False), ("1%", True), ("0.9%", False)],
    )
    def test_a_count_or_a_share_may_be_gone(self, read, allowed, is_allowed):
        models = read(without(range(11))), read(OLD)
        if is_allowed:
            assert passes(mq.assert_no_regression, *models, allow_removed=allowed)
        else:
            assert "11 rows" in refusal(mq.assert_no_regression, *models, allow_removed=allowed)

    def test_the_report_counts_them(self, read):
        keywords = {"baseline": read(OLD), "max_drop": 0, "allow_removed": 5}
        assert "3 removed" in outcome_of(read(without(range(3))), "accuracy", **keywords).notes[0]

    def test_they_count_against_their_class(self, read):
        models = read(without(range(1100, 1103))), read(OLD)
        assert 'Class "C"' in refusal(mq.assert_no_regression, *models, allow_removed="1%")

    @pytest.mark.parametrize(
        ("gone", "is_allowed"),
        [
            (range(0, 1120, 3), True),
            (range(400), True),
            (range(1000, 1050), True),
            (range(1000, 1060), False),
            (range(1100, 1120), False),
        ],
        ids=["a-third-of-each", "of-one-class", "a-little-more", "much-more", "a-whole-class"],
    )
    def test_a_class_may_lose_about_the_share_that_is_allowed(self, read, gone, is_allowed):
        models = read(without(gone)), read(OLD)
        if is_allowed:
            assert passes(mq.assert_no_regression, *models, allow_removed="40%")
        else:
            assert "are gone" in refusal(mq.assert_no_regression, *models, allow_removed="40%")

    def test_it_excuses_no_relabelling(self, read):
        models = read(relabelled(range(1000, 1020), "A")), read(OLD)
        assert 'Class "B"' in refusal(mq.assert_no_regression, *models, allow_removed="40%")

    def test_no_row_in_common_is_refused(self, read):
        models = read(OLD.with_columns(id=pl.col("id") + 5000)), read(OLD)
        assert "1,120 rows" in refusal(mq.assert_no_regression, *models, allow_removed="100%")

    @pytest.mark.parametrize("allowed", [0.01, -1, "101%", "some", True])
    def test_anything_else_is_refused(self, read, allowed):
        text = refusal(mq.assert_no_regression, read(OLD), read(OLD), allow_removed=allowed)
        assert "allow_removed takes" in text

    def test_it_needs_a_baseline(self, read):
        assert "baseline=" in refusal(mq.assert_accuracy, read(OLD), min=0.5, allow_removed=1)


class TestAddedRows:
    @pytest.mark.parametrize(("rows", "verdict"), [(10, "failed"), (9, "skipped")])
    def test_a_new_class_has_no_baseline(self, read, rows, verdict):
        checks = comparison_of(read(grown(rows, label="D")), read(OLD)).checks
        assert [check.verdict for check in checks if check.cls == "D"] == [verdict]

    @pytest.mark.parametrize(("rows", "verdict"), [(10, "failed"), (9, "skipped")])
    def test_a_new_slice_has_no_baseline(self, read, rows, verdict):
        checks = comparison_of(read(grown(rows, region="JP")), read(OLD), by="region").checks
        assert [check.verdict for check in checks if check.slice == "region=JP"] == [verdict]

    @pytest.mark.parametrize(
        ("name", "keywords"),
        [("recall", {"per_class": True}), ("macro_f1", {}), ("accuracy", {"by": "region"})],
    )
    def test_so_it_is_for_one_metric(self, read, name, keywords):
        new = read(grown(10, label="D", region="JP"))
        text = failure(mq.assert_metric, new, name, baseline=read(OLD), max_drop=0.1, **keywords)
        assert "it has no baseline: its 10 rows came after" in text

    def test_a_gate_on_another_class_is_not_held_up(self, read):
        new = read(grown(10, label="D"))
        assert passes(mq.assert_recall, new, cls="B", baseline=read(OLD), max_drop=0)

    def test_skip_below_covers_a_new_slice(self, read):
        models = read(grown(15, region="JP")), read(OLD)
        assert passes(mq.assert_no_regression, *models, by="region", skip_below=16)
