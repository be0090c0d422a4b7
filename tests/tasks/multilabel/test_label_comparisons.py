import json
import math

import numpy as np
import pandas as pd
import pytest
from cases import failure, passes, refusal
from internals import comparison_of, outcome_of, paired_standard_error
from scipy import sparse
from taggers import NAMES, Tags, lists, tagger

import pytest_modelquality as mq

TAGS = Tags.draw(rows=600)
IDS = np.arange(600)


def model(predicted=TAGS.predicted, truth=TAGS.truth, **options):
    return tagger(lists(truth), lists(predicted), **{"ids": IDS[: len(truth)], **options})


def failed(outcome):
    return {check.title for check in outcome.checks if check.failed}


def test_the_usual_checks():
    each = {f"{metric}[{name}]" for metric in ("recall", "f1", "bias") for name in NAMES}
    outcome = comparison_of(TAGS.preds(), TAGS.preds())
    titles = {check.title for check in outcome.checks}
    assert titles == {"f1[micro]", "macro_f1", "average_precision[macro]", "brier", *each}
    assert not outcome.failed


@pytest.mark.parametrize("groups", [None, IDS // 5])
def test_a_rows_influence_is_summed_over_its_labels_before_it_is_squared(groups):
    y, old = TAGS.truth, 1.0 * TAGS.predicted
    new = np.where((IDS % 9 == 0)[:, None], 1 - old, old)
    mean = (old + new) / 2
    total = (y + mean).sum(0)
    u = ((2 * y - 2 * (y * mean).sum(0) / total) * (old - new) / total).mean(1)
    expected = math.hypot(*(u if groups is None else np.bincount(groups, u)))
    pair = tagger(y, new, groups=groups), tagger(y, old)
    assert paired_standard_error(*pair, "macro_f1") == pytest.approx(expected)


@pytest.mark.parametrize("groups", [None, IDS // 5])
def test_a_labels_test_is_a_binary_classifiers(groups):
    new, weights = TAGS.predicted ^ (IDS % 9 == 0)[:, None], 1 + IDS % 3
    how = {"groups": groups, "sample_weight": weights}
    tagged = tagger(TAGS.truth, new, **how), tagger(TAGS.truth, TAGS.predicted)
    y, now, was = (1 * matrix[:, 1] for matrix in (TAGS.truth, new, TAGS.predicted))
    binary = mq.Predictions(y, now, **how), mq.Predictions(y, was)
    assert paired_standard_error(*tagged, "f1", cls=1) == pytest.approx(
        paired_standard_error(*binary, "f1", cls=1)
    )


def test_a_small_label_that_is_lost_blocks():
    truth = [["big", "tiny"]] * 3 + [["big"]] * 500
    text = failure(mq.assert_no_regression, tagger(truth, [["big"]] * 503), tagger(truth, truth))
    assert "recall[tiny]" in text
    assert "misses 3 true labels that the baseline found" in text


def test_a_fall_in_one_slice_blocks_with_by():
    region = np.where(IDS < 40, "EU", "US")
    worse = TAGS.predicted & ~((IDS < 40)[:, None] & [True, False, False, False])
    outcome = comparison_of(model(worse, columns={"region": region}), model(), by="region")
    assert "recall[ant] region=EU" in failed(outcome)


def test_a_bounded_drop():
    same = {"average": "micro", "baseline": model(), "confidence": 0.95}
    assert passes(mq.assert_f1, model(), max_drop=0.03, **same)
    assert not passes(mq.assert_f1, model(), max_drop=0.001, **same)


def test_rows_and_labels_pair_by_name():
    order = np.random.default_rng(0).permutation(600)
    flipped = (matrix[order, ::-1] for matrix in (TAGS.truth, TAGS.predicted, TAGS.scores))
    old = tagger(*flipped, classes=NAMES[::-1], ids=order)
    assert {check.drop for check in comparison_of(TAGS.preds(ids=IDS), old).checks} == {0}


def test_relabelling_is_limited_for_each_label():
    truth = TAGS.truth.copy()
    truth[np.flatnonzero(truth[:, 3])[:15], 3] = False
    assert '"dog" had' in refusal(mq.assert_no_regression, model(truth=truth), model())


def test_without_ids_the_labels_must_be_the_same():
    truth = TAGS.truth ^ (IDS == 7)[:, None]
    pair = model(truth=truth, ids=None), model(ids=None)
    assert "row 7" in refusal(mq.assert_no_regression, *pair)


def test_a_new_label_has_no_baseline_and_hides_no_loss():
    without_dog = [True, True, True, False]
    old = model(TAGS.predicted & without_dog, TAGS.truth & without_dog)
    outcome = comparison_of(model(np.where(without_dog, TAGS.predicted, TAGS.truth)), old)
    assert failed(outcome) == {"recall[dog]"}
    assert "it has no baseline" in outcome.checks[0].note
    assert {check.drop for check in outcome.checks[1:]} == {0}


def test_a_label_that_only_the_candidate_predicts_counts_against_it():
    noisy = [[*row, "junk"] for row in lists(TAGS.predicted)]
    assert "f1[micro]" in failed(comparison_of(tagger(lists(TAGS.truth), noisy), model()))


def test_rows_with_no_true_label_are_not_compared():
    preds = tagger([[], []], [["a"], []])
    assert "has a true label" in refusal(mq.assert_no_regression, preds, preds)


def test_scores_must_not_go_missing():
    assert "has none" in refusal(mq.assert_no_regression, model(), TAGS.preds())


@pytest.mark.parametrize("ids", [None, IDS])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_stored_baseline_is_exact(tmp_path, dtype, ids):
    names, scores = ["=1+1", "a|b", 'c, "d"', "é 100%"], (TAGS.scores / 3).astype(dtype)
    preds = tagger(TAGS.truth, None, scores, classes=names, threshold={"a|b": 0.1}, ids=ids)
    mq.write_baseline(preds, tmp_path / "b.csv")
    assert {check.drop for check in comparison_of(preds, tmp_path / "b.csv").checks} == {0}


def test_a_stored_baseline_grows_with_the_labels_given(tmp_path):
    truth = sparse.eye(2000, 5000, format="csr")
    mq.write_baseline(tagger(truth, truth), tmp_path / "b.csv")
    assert (tmp_path / "b.csv").stat().st_size < 60_000


@pytest.mark.parametrize("rows", [100_000, 150_000, 300_000])
def test_the_last_cells_of_a_large_table_are_counted(rows):
    """Either side of what 32 bits can number."""

    def last_row(*labels):
        entries = np.ones(len(labels)), ([rows - 1] * len(labels), labels)
        return sparse.csr_array(entries, shape=(rows, 10_000))

    preds = tagger(last_row(0, 9998, 9999), last_row(1, 9999), columns={"n": np.arange(rows) > 0})
    for view in preds, preds.where(n=True):
        assert mq.measure(view, "f1", average="micro") == 2 / 5
        assert mq.measure(view, "recall", cls=9999) == 1


def test_format_2_opens(tmp_path):
    path = tmp_path / "b.csv"
    about = "# modelquality baseline, format 2; task=multilabel; rows=2; ids=0; classes=a|b\n"
    preds = tagger([["a", "b"], []], [["b"], []])
    path.write_text(about + "y_true,y_pred\n[0 1],[1]\n[],[]\n")
    assert not comparison_of(preds, path).failed
    path.write_text(about + "y_true,y_pred\n[0 1],[2]\n[],[]\n")
    assert "damaged" in refusal(mq.assert_no_regression, preds, path)


def test_a_missed_limit_is_explained_in_counts():
    preds = tagger([["a", "b"], ["a"], ["a"], []], [["a"], ["b"], [], []])
    outcome = outcome_of(preds, "recall", cls="a", min=0.6)
    assert outcome.explanation == ["1 of 3 rows with the label a were given it; 2 are needed."]
    assert outcome.tables[0].rows[0] == ["a", "3", "1", "2", "0", "0.333", "1.000", "0.500"]
    assert outcome.footnotes == ["first rows that missed a: positions 1, 2 (counting from 0)"]


@pytest.mark.parametrize(
    "keywords",
    [
        {"name": "macro_f1", "min": 0.99},
        {"name": "auc", "average": "macro", "min": 0.99},
        {"name": "auc", "average": "micro", "min": 0.99},
        {"name": "auc", "cls": "bee", "min": 0.99},
        {"name": "hamming_loss", "max": 0.01},
        {"name": "precision", "per_class": True, "by": "half", "min": 0.99},
        {"name": "f1", "average": "samples", "by": "half", "reduce": "mean", "min": 0.99},
    ],
    ids=str,
)
def test_every_failure_shows_the_labels(keywords):
    outcome = outcome_of(TAGS.preds(columns={"half": IDS % 2}), **keywords)
    (table,) = [table for table in outcome.tables if table.header[0] == "label"]
    assert sorted(row[0] for row in table.rows) == NAMES
    assert outcome.explanation


def test_from_init_to_a_blocked_run(project):
    def write(predicted):
        text = {"label": lists(TAGS.truth), "pred": lists(predicted)}
        table = pd.DataFrame({name: list(map("|".join, rows)) for name, rows in text.items()})
        table.to_csv(project.root / "p.csv", index_label="id")

    write(TAGS.predicted)
    reading = ["p.csv", "--task", "multilabel", "--label-sep", "|"]
    assert "false alarms" in project.run("modelquality", "show", *reading).stdout
    assert project.run("modelquality", "init", *reading).returncode == 0
    passing = project.pytest()
    assert (passing.returncode, "no-skill" in passing.stdout) == (0, False)
    write(TAGS.predicted & [True, True, True, False])
    run = project.pytest("--modelquality-json=r.json", "--modelquality-html=r.html")
    assert (run.returncode, "recall[dog]" in run.stdout) == (1, True)
    assert "newly missed" in project.read("r.html")
    assert json.loads(project.read("r.json"))["verdict"] == "blocked"


def test_gates_that_a_useless_tagger_passes_are_warned_of(project):
    project.write("p.csv", "label,pred\n" + "a,a\n,\n,\nb,b\n" * 5)
    project.write(
        "modelquality.yaml",
        """
        predictions: {path: p.csv, task: multilabel, label_sep: "|"}
        gates:
          - {metric: hamming_loss, max: 0.3}
        """,
    )
    assert "predicting no label" in project.pytest().stdout


def test_false_alarms_of_a_new_label_count():
    truth, noisy = lists(TAGS.truth), [[*row, "new"] for row in lists(TAGS.predicted)]
    truth[0].append("new")
    assert "f1[micro]" in failed(comparison_of(tagger(truth, noisy, ids=IDS), model()))


def test_probabilities_that_keep_their_order_are_judged_by_brier():
    scores = np.where(TAGS.predicted, 0.8, 0.1) + IDS[:, None] / 1e4
    flat = 0.5 + (scores - 0.5) / 50
    old, new = (tagger(TAGS.truth, y_score=one) for one in (scores, flat))
    failed = {check.title: check.value for check in comparison_of(new, old).checks if check.failed}
    assert failed["brier"] == pytest.approx(np.mean((flat - TAGS.truth) ** 2))
    mq.assert_no_regression(new, old, tolerance={"brier": 0.5, "bias": 0.5})
    raw = tagger(TAGS.truth, TAGS.predicted, y_score=scores, score_type="raw")
    assert "by their order alone" in str(mq.compare(raw, old))


def test_the_cut_offs_are_said_and_stored(tmp_path):
    old = tagger(TAGS.truth, y_score=TAGS.scores, classes=NAMES, threshold={"dog": 0.3})
    mq.write_baseline(old, tmp_path / "b.csv")
    said = str(mq.compare(TAGS.preds(), tmp_path / "b.csv"))
    assert "cut-off: 0.3 to 0.5 by label for the baseline, its own predictions for the" in said
