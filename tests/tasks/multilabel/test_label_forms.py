import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import exactly, refusal
from scipy import sparse
from sklearn import ensemble, linear_model, metrics, multiclass, multioutput, pipeline, svm
from taggers import NAMES, Tags, lists, tagger

import pytest_modelquality as mq

TAGS = Tags.draw()
RECALLS = list(metrics.recall_score(TAGS.truth, TAGS.predicted, average=None))


def recalls(preds):
    return [mq.measure(preds, "recall", cls=name) for name in NAMES]


def frame(matrix, pattern="{}"):
    return pd.DataFrame(matrix, columns=[pattern.format(name) for name in NAMES])


FORMS = {
    "booleans": np.asarray,
    "floats": lambda m: np.asfortranarray(m, np.float32),
    "rows of 0 and 1": lambda m: m.astype(int).tolist(),
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "frame": frame,
    "reversed frame": lambda m: frame(m).iloc[:, ::-1],
    "numbered frame": pd.DataFrame,
    "polars frame": lambda m: pl.from_pandas(frame(m, "pred_{}")),
    "mapping": lambda m: dict(zip(NAMES, m.T, strict=True)),
    "lists": lists,
    "sets": lambda m: list(map(frozenset, lists(m))),
    "repeats": lambda m: [row * 2 for row in lists(m)],
    "pandas lists": lambda m: pd.Series(lists(m)),
    "polars lists": lambda m: pl.Series(lists(m)),
    "text": lambda m: [" | ".join(row) for row in lists(m)],
    "text with NaN": lambda m: pd.Series(["|".join(row) or np.nan for row in lists(m)]),
    "printed lists": lambda m: list(map(str, lists(m))),
    "printed arrays": lambda m: [str(np.array(row)) for row in lists(m)],
    "printed tuples": lambda m: [str(tuple(row)) for row in lists(m)],
    "printed sets": lambda m: [str(set(row)) for row in lists(m)],
    "printed frozensets": lambda m: [str(frozenset(row)) for row in lists(m)],
    "printed numpy scalars": lambda m: [str(list(np.array(row))) for row in lists(m)],
    "reprs of arrays": lambda m: [repr(np.array(row)) for row in lists(m)],
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_beside_any_other(form):
    write, options = FORMS[form], {"classes": NAMES, "label_sep": "|" if "text" in form else None}
    for truth, predicted in (write, np.asarray), (lists, write):
        preds = tagger(truth(TAGS.truth), predicted(TAGS.predicted), **options)
        assert recalls(preds) == exactly(RECALLS)


def test_a_frames_columns_name_the_labels_of_a_bare_matrix():
    assert recalls(tagger(frame(TAGS.truth), TAGS.predicted)) == exactly(RECALLS)
    assert recalls(tagger(TAGS.truth, frame(TAGS.predicted))) == exactly(RECALLS)


def test_a_frame_of_one_label():
    preds = tagger(frame(TAGS.truth)[["bee"]], TAGS.predicted[:, [1]])
    assert mq.measure(preds, "recall", average="macro") == exactly(RECALLS[1])


def test_rows_of_0_and_1_are_labels_beside_other_lists():
    preds = tagger([[0], [0, 1], [2]], [[0, 1], [1, 0], [0, 1]])
    assert mq.measure(preds, "recall", average="micro") == 0.75


def test_a_later_change_to_the_matrix_is_not_seen():
    predicted, scores = sparse.csr_matrix(TAGS.predicted), np.asfortranarray(TAGS.scores)
    preds = tagger(TAGS.truth, predicted, scores, classes=NAMES)
    predicted.indices[:] = scores[:] = 0
    assert recalls(preds.at_threshold(0.5)) == exactly(RECALLS)
    assert recalls(preds) == exactly(RECALLS)


@pytest.mark.parametrize("extension", ["csv", "parquet", "jsonl", "xlsx"])
@pytest.mark.parametrize("layout", ["text", "lists", "columns"])
def test_files(tmp_path, layout, extension):
    sides = {"label": TAGS.truth, "pred": TAGS.predicted}
    if layout == "columns":
        table = pd.concat([frame(1 * m, name + "_{}") for name, m in sides.items()], axis=1)
    else:
        write = FORMS["text" if layout == "text" else "lists"]
        table = pd.DataFrame({name: write(matrix) for name, matrix in sides.items()})
    table, path = table.join(frame(TAGS.scores, "score_{}")), tmp_path / f"p.{extension}"
    if extension == "jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        getattr(table, f"to_{extension}".replace("xlsx", "excel"))(path, index=False)
    preds = mq.read_predictions(
        path, task="multilabel", label_sep="|" if layout == "text" else None
    )
    assert recalls(preds) == exactly(RECALLS)
    assert mq.measure(preds, "auc", average="macro") == exactly(
        metrics.roc_auc_score(TAGS.truth, TAGS.scores)
    )


def test_named_columns(read_text):
    text = "ant,bee,bee_hat,ant_hat\n1,0,1,1\n1,1,1,0\n"
    for y_pred in ["bee_hat", "ant_hat"], {"bee": "bee_hat", "ant": "ant_hat"}:
        preds = read_text(text, task="multilabel", y_true=["ant", "bee"], y_pred=y_pred)
        assert [mq.measure(preds, "recall", cls=name) for name in preds.classes] == [0.5, 1]


@pytest.mark.parametrize("sep", ["|", ", ", "→"])
def test_many_distinct_rows_of_text(tmp_path, sep):
    names, random = np.array([f"é{n:02}" for n in range(30)]), np.random.default_rng(0)
    truth, predicted = random.random((2, 3000, len(names))) < 0.1
    texts = ([sep.join(names[row]) for row in side] for side in (truth, predicted))
    pl.DataFrame(list(texts), ["label", "pred"]).write_parquet(path := tmp_path / "p.parquet")
    preds = mq.read_predictions(path, task="multilabel", label_sep=sep)
    assert [mq.measure(preds, "recall", cls=name) for name in names] == exactly(
        list(metrics.recall_score(truth, predicted, average=None))
    )


def test_rows_with_no_label_are_kept(read_text):
    preds = read_text("label,pred\nant|bee,bee\n,\n,ant\n", task="multilabel", label_sep="|")
    assert (len(preds), mq.measure(preds, "subset_accuracy")) == (3, exactly(1 / 3))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,label\n2,bee\n1,ant|bee\n", {}),
        ("id,ant,bee\n2,0,1\n1,1,1\n", {"y_true": ["ant", "bee"]}),
    ],
)
def test_labels_from_a_second_file(read_text, tmp_path, text, options):
    (tmp_path / "t.csv").write_text(text)
    preds = read_text(
        "id,pred\n1,ant\n2,bee\n", task="multilabel", label_sep="|", truth="t.csv", **options
    )
    assert mq.measure(preds, "recall", cls="bee") == 0.5


def test_scores_by_name_in_each_row(read_text):
    rows = [
        {"labels": ["ant"], "scores": {"bee": 0.2, "ant": 0.9}},
        {"labels": ["bee"], "scores": {"ant": 0.6, "bee": 0.7}},
    ]
    preds = read_text("\n".join(map(json.dumps, rows)), "p.jsonl", task="multilabel")
    assert mq.measure(preds, "precision", cls="ant") == 0.5


@pytest.mark.parametrize(
    ("threshold", "cutoffs"),
    [(None, 0.5), (0.4, 0.4), ({"bee": 0.3, "dog": 0.7}, [0.5, 0.3, 0.5, 0.7])],
)
def test_thresholds(threshold, cutoffs):
    expected = metrics.hamming_loss(TAGS.truth, TAGS.scores >= cutoffs)
    preds = tagger(TAGS.truth, None, TAGS.scores, classes=NAMES, threshold=threshold)
    assert mq.measure(preds, "hamming_loss") == exactly(expected)
    assert ("threshold" in repr(preds)) == (threshold is not None)


def test_each_logit_has_its_own_sigmoid():
    preds = tagger([[1, 1], [0, 1]], y_score=[[2.0, 0.1], [-0.1, 3.0]], score_type="logits")
    assert mq.measure(preds, "subset_accuracy") == 1
    assert mq.measure(preds.at_threshold(0.6), "subset_accuracy") == 0.5


ONE = [[1, 0], [0, 1]]
SCORES = [[0.1, 0.2], [0.3, 0.4]]


@pytest.mark.parametrize(
    ("arrays", "options", "said"),
    [
        ((["ant|bee", "ant"], ["ant", "ant"]), {}, "label_sep"),
        (([["a"], None], [["a"], []]), {}, "row 1 (counting from 0): y_true is blank"),
        (([["a"], ["a", None]], [["a"], []]), {}, "is a blank"),
        (([["a"], ["b"]], [["a"], ["c"]]), {"classes": ["a", "b"]}, "row 1 (counting from 0): the"),
        (([["a"], ["b"]], [["x"], ["y"]]), {}, "none is among the true"),
        (([["a"], ["b"]], np.eye(2)), {}, "pass classes= in their order"),
        (([[], []], [[], []]), {}, "0 labels"),
        ((["a|b", "NA"], ["a", "NA"]), {"label_sep": "|"}, "could be a class or a missing value"),
        ((ONE, None, sparse.csr_matrix(SCORES)), {}, "y_score is sparse"),
        (([{"a": 1}], [["a"]]), {}, "holds a mapping"),
        ((ONE, np.array(SCORES)), {}, "y_score="),
        ((ONE, SCORES), {}, "y_score="),
        ((ONE, np.array([[1, 0], [np.nan, 1]])), {}, "row 1 (counting from 0): a matrix"),
        ((ONE, np.array([[1, -1], [-1, 1]])), {}, "only 0 and 1"),
        ((ONE, sparse.csr_matrix([[2, 0], [0, 1]])), {}, "only 0 and 1"),
        ((ONE, np.eye(2, 3)), {}, "3 values in a row"),
        ((ONE, np.eye(3, 2)), {}, "y_pred has 3 values"),
        ((ONE, {"a": [1, None], "b": [0, 1]}), {}, "here it is blank"),
        (([["a"], ["b"]], {"a": [1, 0]}), {}, '0 columns for the label "b"'),
        ((ONE, None, [[0.1, np.inf], [0.3, 0.4]]), {}, "infinite"),
        ((ONE, None, [0.1, 0.4]), {}, "1 value in a row"),
        ((ONE, None, SCORES), {"threshold": {"7": 0.5}}, 'no class "7"'),
        ((ONE, None, SCORES), {"threshold": 50}, "not a probability"),
        ((ONE, None, SCORES), {"threshold": {0: 1}, "score_type": "raw"}, 'no cut-off for "1"'),
        ((ONE, ONE), {"threshold": 0.5}, "has no scores"),
        ((ONE, ONE), {"label_sep": ""}, "label_sep is the text"),
        ((ONE, ONE), {"pos_label": 1}, 'is for task="classification"'),
        (([[1, -1], [-1, 1]], [[-1, 1], [1, -1]]), {}, "a matrix's word for no"),
        (([[3, -100], [2, 3]], [[4, -100], [2, 3]]), {}, "looks like padding"),
        (([[2, 0, 0]] * 10, [[0, 0, 2]] * 10), {}, "most rows repeat one"),
        ((["a", "b", "a|b"], ["a", "b", "a"]), {"label_sep": ","}, "made of other labels"),
        (([["login"], ["LOGIN"]], [["login"], []]), {}, "letter case"),
        (([["login"], []], [["login"], ["login."]]), {}, "letter case"),
        ((ONE * 5, None, SCORES * 5), {"score_type": "logits"}, "valid probabilities"),
        (([[0, 1, 2, 0], [0, 0, 3]] * 5, [[0]] * 10), {}, "spans"),
        ((["[a, b]", "[a]"], ["[a]", "[a]"]), {"label_sep": ","}, "piece of a printed list"),
        ((["['a' ... 'z']", "a"], ["a", "a"]), {"label_sep": "|"}, "piece of a printed list"),
        ((np.array([[1, 0], [np.nan, 1]]), ONE), {}, "not measured"),
        (([[1, 0], [np.nan, 1]], ONE), {}, "not measured"),
        (({"a": [1, np.nan], "b": [0, 1]}, ONE), {}, "not measured"),
        ((ONE, None, [np.array(SCORES)] * 3), {}, "np.column_stack"),
        ((ONE, None, SCORES), {"threshold": 0, "score_type": "logits"}, "threshold=0.5"),
        ((ONE, None, SCORES), {"threshold": {0: 1}, "score_type": "logits"}, "threshold=0.5"),
    ],
)
def test_bad_input(arrays, options, said):
    assert said in refusal(tagger, *arrays, **options)


def test_an_engine_is_refused():
    lazy = pl.LazyFrame({"label": [["a"]], "pred": [["a"]]})
    assert "does not run in an engine" in refusal(mq.read_predictions, lazy, task="multilabel")


@pytest.mark.parametrize(
    "model",
    [
        ensemble.RandomForestClassifier(5, random_state=0),
        multioutput.MultiOutputClassifier(linear_model.LogisticRegression()),
        multioutput.ClassifierChain(linear_model.LogisticRegression()),
        pipeline.make_pipeline(multiclass.OneVsRestClassifier(svm.LinearSVC())),
        linear_model.RidgeClassifier(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_from_model_knows_a_tagger(model):
    model.fit(TAGS.scores[:100], 1 * TAGS.truth[:100])
    preds = mq.Predictions.from_model(model, TAGS.scores, frame(TAGS.truth))
    expected = metrics.recall_score(TAGS.truth, model.predict(TAGS.scores), average=None)
    assert recalls(preds) == exactly(list(expected))
    assert mq.measure(preds, "auc", average="macro") > 0.7


@pytest.mark.parametrize(
    ("text", "rows"),
    [("label,pred\na,b\n,\nb,b\n", 3), ("label,pred,site\na,a,x\n,,x\n,,\n,,\n", 2)],
)
def test_a_row_with_no_label_is_kept_and_a_spreadsheets_empty_row_is_not(read_text, text, rows):
    assert len(read_text(text, task="multilabel", label_sep="|")) == rows


@pytest.mark.parametrize("label_sep", [None, ",", " "])
@pytest.mark.parametrize("form", [list, tuple, set, np.array])
def test_printed_labels_keep_their_quotes_commas_and_brackets(read_text, form, label_sep):
    names = ["art", "children's", 'say "no"', "one, two", "a (b)", "x' 'y", "z" * 70]
    table = pd.DataFrame({"label": [str(form(names)), str(form([]))], "pred": [str(form([]))] * 2})
    preds = read_text(table.to_csv(index=False), task="multilabel", label_sep=label_sep)
    assert sorted(preds.classes) == sorted(names)
    assert mq.measure(preds, "f1", average="micro") == 0


@pytest.mark.parametrize(
    "tags", [["B-PER", "I-PER", "O", "O"], ["S-LOC", "O"], ["B-X", "I-X"], ["B", "I", "O"]]
)
def test_tag_sequences_are_spans_unless_listed(tags):
    truth, tagged = [tags] * 3, [tags[::-1]] * 3
    assert "spans" in refusal(tagger, truth, tagged)
    assert "spans" in refusal(tagger, [" ".join(tags)] * 3, tagged, label_sep=" ")
    assert "multilabel" not in refusal(mq.Predictions, truth, tagged)
    assert mq.measure(tagger(truth, tagged, classes=sorted(set(tags))), "subset_accuracy") == 1


@pytest.mark.parametrize("names", [["B-cell", "T-cell"], ["B", "O"], ["E-mail", "B-movie"]])
def test_labels_may_resemble_tags(names):
    assert sorted(tagger([names], [names]).classes) == sorted(names)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_a_line_end_is_no_row_without_labels(read_text, tmp_path, end):
    (tmp_path / "t.txt").write_bytes(end.join(["a|b"] * 3 + ["", "b", ""]).encode())
    text = end.join(["pred", *["a|b", "a", "", "", "b"], ""])
    preds = read_text(text, truth="t.txt", task="multilabel", label_sep="|")
    assert (len(preds), mq.measure(preds, "subset_accuracy")) == (5, 0.6)


class Booster:
    """As XGBoost and CatBoost: nothing but the shape of its output says that it tags."""

    classes_ = np.arange(2)

    def predict(self, scores):
        return (scores >= 0.5).astype(float)

    def predict_proba(self, scores):
        return scores


def test_from_model_knows_a_tagger_by_its_output():
    preds = mq.Predictions.from_model(Booster(), TAGS.scores, TAGS.truth)
    expected = metrics.roc_auc_score(TAGS.truth, TAGS.scores)
    assert mq.measure(preds, "auc", average="macro") == exactly(expected)


class OfAbsence(Booster):
    """As scikit-learn's StackingClassifier on a 0/1 matrix."""

    def predict_proba(self, scores):
        return 1 - scores


@pytest.mark.parametrize("labels", [slice(None), 0], ids=["multilabel", "one label"])
def test_scores_that_run_against_the_predictions_are_refused(labels):
    given = OfAbsence(), TAGS.scores[:, labels], 1 * TAGS.truth[:, labels]
    assert "run against" in refusal(mq.Predictions.from_model, *given)
    for scores in False, given[1]:
        assert len(mq.Predictions.from_model(*given, y_score=scores)) == len(TAGS.truth)


@pytest.mark.parametrize("sep", ["|", "||", " "])
def test_text_of_many_distinct_sets_is_read_as_its_lists(sep):
    random = np.random.default_rng(0)
    lists = [[f"t{k}" for k in random.integers(0, 40, random.integers(5))] for _ in range(300)]
    texts = [f" {sep.join(labels)}{sep}" if labels else None for labels in lists]
    preds = mq.Predictions(lists, texts, task="multilabel", label_sep=sep)
    assert mq.measure(preds, "subset_accuracy") == 1
