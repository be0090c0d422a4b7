"""How a candidate's rows meet the baseline's."""

import numpy as np
import pandas as pd
import pytest
from cases import failure, passes, refusal
from internals import comparison_of

import pytest_modelquality as mq
from pytest_modelquality.table.naming import canonical


@pytest.fixture
def table():
    return pd.DataFrame({"id": range(100), "label": [0, 1] * 50, "pred": [0, 1] * 50})


def relabelled(table, rows):
    return table.assign(label=np.where(table.index < rows, 1 - table.label, table.label))


def grown(table, rows):
    added = pd.DataFrame({"id": range(100, 100 + rows), "label": np.arange(rows) % 2, "pred": 0})
    return pd.concat([table, added])


class TestATestSetThatGrewAndWasCorrected:
    @pytest.fixture
    def outcome(self, table):
        today = grown(relabelled(table, 10), 100).sample(frac=1, random_state=0)
        return comparison_of(mq.read_predictions(today), mq.read_predictions(table), max_drop=0)

    def test_is_no_regression(self, outcome):
        assert not outcome.failed

    def test_judges_the_baseline_by_todays_labels(self, outcome):
        assert {check.baseline for check in outcome.checks if check.metric == "accuracy"} == {0.9}

    def test_says_what_changed(self, outcome):
        assert "100 added since and left out, 10 relabelled" in outcome.notes[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table[table.id != 7], 'such as id "7"'),
        (lambda table: relabelled(table, 11), "over a tenth"),
        (lambda table: grown(table, 101), "under half"),
        (lambda table: table.drop(columns="id").head(99), "pair by position"),
        (lambda table: relabelled(table, 1).drop(columns="id"), "identical"),
    ],
)
def test_another_test_set_is_refused(table, change, cause):
    new, old = mq.read_predictions(change(table)), mq.read_predictions(table)
    assert cause in refusal(mq.assert_no_regression, new, old)


def test_ids_of_one_column_do_not_pair_with_ids_of_two():
    y = [0, 1]
    new, old = mq.Predictions(y, y, ids=y), mq.Predictions(y, y, ids={"a": y, "b": y})
    assert "2 id columns" in refusal(mq.assert_no_regression, new, old)


class TestClasses:
    NAMED = mq.Predictions([0, 1], [0, 1], classes={0: "no", 1: "yes"})

    def test_both_sides_average_over_one_list(self):
        y = list("aabb") * 10
        outcome = comparison_of(mq.Predictions(y, y), mq.Predictions(y, ["x", *y[1:]]))
        (macro_f1,) = (check for check in outcome.checks if check.metric == "macro_f1")
        assert macro_f1.value == pytest.approx(2 / 3)

    def test_names_pair_with_their_codes(self):
        assert passes(
            mq.assert_no_regression, self.NAMED, mq.Predictions([0, 1], [0, 1]), max_drop=0
        )

    def test_other_classes_are_refused(self):
        other = mq.Predictions(["a", "b"], ["a", "b"])
        assert "classes" in refusal(mq.assert_no_regression, self.NAMED, other)


class TestConfusionMatrices:
    """They have no rows to pair."""

    GOOD = mq.Predictions.from_confusion([[900, 100], [100, 900]], [0, 1])
    WORSE = mq.Predictions.from_confusion([[900, 100], [130, 870]], [0, 1])

    def test_a_drop_is_held_to_the_plain_tolerance(self):
        assert "plain tolerance" in failure(mq.assert_no_regression, self.WORSE, self.GOOD)

    def test_a_gain_passes(self):
        assert passes(mq.assert_no_regression, self.GOOD, self.WORSE)

    def test_other_class_sizes_are_refused(self):
        other = mq.Predictions.from_confusion([[1, 0], [0, 1]], [0, 1])
        assert "same test set" in refusal(mq.assert_no_regression, other, self.GOOD)

    def test_a_bound_on_the_drop_is_refused(self):
        gate = {"baseline": self.GOOD, "max_drop": 0.1, "confidence": 0.9}
        assert "row by row" in refusal(mq.assert_recall, self.WORSE, **gate)


@pytest.mark.parametrize("spelling", ["{}.jpg", "{}.0", "+{}", "{}%25", "={}", " {}"])
def test_many_text_ids_pair_with_their_stored_selves(tmp_path, spelling):
    """Among so many, ids are held as bytes, and are still named and unescaped as any text is."""
    rows = np.random.default_rng(0).permutation(40_000)
    ids = [spelling.format(row) for row in rows]
    names = [canonical(name) for name in ids]
    truth, predicted = rows * 0.37, rows * 0.37 + np.sin(rows)
    old = mq.Predictions(truth, predicted, ids=names, task="regression")
    new = mq.Predictions(truth[::-1], predicted[::-1], ids=np.array(ids)[::-1], task="regression")
    mq.write_baseline(old, tmp_path / "b.csv")
    assert (tmp_path / "b.csv").stat().st_size > 1 << 20
    assert mq.compare(new, tmp_path / "b.csv").passed
