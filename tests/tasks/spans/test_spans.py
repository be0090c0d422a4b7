"""Span taggers: seqeval's values from every form, what is refused, and what a failure says."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import exactly, failure, refusal
from seqeval.metrics import classification_report, f1_score
from seqeval.metrics.sequence_labeling import get_entities, precision_recall_fscore_support

import pytest_modelquality as mq

TRUTH = [["B-PER", "I-PER", "O", "B-LOC"], ["O", "B-ORG", "I-ORG", "B-ORG"], ["O", "O"]]
TAGGED = [["B-PER", "O", "O", "B-LOC"], ["O", "B-ORG", "I-ORG", "B-LOC"], ["O", "O"]]
RECALLS = {"LOC": 1, "ORG": 0.5, "PER": 0}


def spans(truth, tagged, **options):
    return mq.Predictions(truth, tagged, task="spans", **options)


def offsets(sentences):
    return [[(a, b + 1, kind) for kind, a, b in get_entities(tags)] for tags in sentences]


def records(sentences):
    keys = "start", "end", "label"
    return [[dict(zip(keys, one, strict=True)) for one in row] for row in offsets(sentences)]


def recalls(preds):
    return mq.measure(preds, "recall", per_class=True).to_dict()


def noisy(seed, places="BIES", rows=80):
    """Tags in no legal order, so that every rule of chunking is met."""
    random = np.random.default_rng(seed)
    tags = ["O"] * 4 + [f"{place}-{kind}" for place in places for kind in ("A", "B", "C-D")]
    truth = [random.choice(tags, size).tolist() for size in random.integers(0, 9, rows)]
    return truth, [
        [str(random.choice([*tags, "B-X"])) if random.random() < 0.2 else tag for tag in row]
        for row in truth
    ]


@pytest.mark.parametrize("places", ["BI", "I", "BIES", "IE"])
@pytest.mark.parametrize("seed", range(4))
def test_values_are_seqevals(places, seed):
    truth, tagged = noisy(seed, places)
    report = classification_report(truth, tagged, output_dict=True, zero_division=0)
    for preds in spans(truth, tagged), spans(offsets(truth), offsets(tagged)):
        for scope, values in report.items():
            keywords = {"average": scope[:-4]} if scope.endswith(" avg") else {"cls": scope}
            if values["support"]:
                for name in "precision", "recall", "f1-score":
                    found = mq.measure(preds, name.removesuffix("-score"), **keywords)
                    assert found == exactly(values[name])
        assert mq.measure(preds, "support") == report["micro avg"]["support"]
        assert mq.measure(preds, "support", cls="A") == report["A"]["support"]
        assert mq.measure(preds, "macro_f1") == exactly(report["macro avg"]["f1-score"])
        f2 = precision_recall_fscore_support(truth, tagged, beta=2, average="micro")[2]
        assert mq.measure(preds, "fbeta", beta=2, average="micro") == exactly(f2)


def test_bilou_is_iobes():
    truth, tagged = noisy(0)
    renamed = (
        [[tag.replace("E-", "L-").replace("S-", "U-") for tag in row] for row in side]
        for side in (truth, tagged)
    )
    assert mq.measure(spans(*renamed), "f1", average="micro") == exactly(f1_score(truth, tagged))


def test_a_weight_repeats_a_sentence_and_a_slice_is_its_sentences():
    truth, tagged = noisy(1)
    weights = np.arange(80) % 3
    preds = spans(truth, tagged, sample_weight=weights, columns={"times": weights})
    repeated = (
        [row for row, times in zip(side, weights, strict=True) for _ in range(times)]
        for side in (truth, tagged)
    )
    assert mq.measure(preds, "f1", average="micro") == exactly(f1_score(*repeated))
    in_slice = mq.measure(preds.where(times=2), "f1", average="micro")
    assert in_slice == exactly(f1_score(truth[2::3], tagged[2::3]))


FORMS = {
    "tags": lambda side: side,
    "offsets": offsets,
    "records": records,
    "text": lambda side: list(map(" ".join, side)),
}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [slice(None), slice(2), slice(1)], ids=str)
def test_every_form_in_every_file(tmp_path, form, kind, rows):
    sides = {"label": FORMS[form](TRUTH[rows]), "pred": FORMS[form](TAGGED[rows])}
    if (form, kind) == ("offsets", "parquet"):  # Its lists hold one type of value.
        sides = {k: [[list(map(str, one)) for one in row] for row in v] for k, v in sides.items()}
    WRITERS[kind](pd.DataFrame(sides), path := tmp_path / f"p.{kind}")
    for source in path, sides, pd.DataFrame(sides):
        value = mq.measure(mq.read_predictions(source, task="spans"), "f1", average="micro")
        assert value == exactly(f1_score(TRUTH[rows], TAGGED[rows]))


def test_rows_that_numpy_would_flatten():
    for one in ["B-A"], [(0, 1, "A")], [{"start": 0, "end": 1, "type": "A"}]:
        frame = {"label": [one, one], "pred": [one, one]}
        assert recalls(mq.read_predictions(frame, task="spans")) == {"A": 1}
    assert recalls(spans(np.array(TRUTH[:2]), np.array(TAGGED[:2]))) == RECALLS


def test_offsets_may_nest_repeat_and_stand_beside_tags():
    nested = [[(0, 9, "ORG"), (4, 9, "LOC"), (0, 3, "ORG")]]
    preds = spans(nested, [[(4, 9, "LOC"), (0, 9, "ORG"), (0, 9, "ORG")]])
    assert recalls(preds) == {"LOC": 1, "ORG": 0.5}
    assert recalls(spans(TRUTH, offsets(TAGGED))) == RECALLS
    assert mq.measure(spans(nested, [[]]), "f1", average="micro") == 0


@pytest.mark.parametrize(
    ("truth", "tagged", "cause"),
    [
        (TRUTH, [tags[1:] for tags in TAGGED], "4 true tags and 3 predicted"),
        (TRUTH, [[], [], []], "4 true tags and 0 predicted"),
        (TRUTH, [None, *TAGGED[1:]], "blank"),
        (TRUTH, None, "y_pred"),
        (TRUTH[0], TAGGED[0], "one tag in each row"),
        ([["B-A", "O"]], [["B-A", "A"]], "token 2"),
        ([["B-A", "O"]], [["B-A", None]], "token 2"),
        ([["B-A", "O"]], [["B-A", "B-"]], "token 2"),
        ([["B-A", "O"]], [["B-A", [0, 1, "A"]]], "mixes"),
        ([[1, 0, -100]], [[1, 0, 0]], "numbered"),
        ([["B-PER", "O"]], [["B-per", "O"]], "letter case"),
        ([["B-NP", "B-VP"]] * 5, [["B-PER", "B-LOC"]] * 5, "none is among"),
        ([["O", "O"]], [["O", "O"]], "0 types"),
        ([["B-A", "O"]], [[(0, 5, "A")]], "not characters"),
        *(
            ([[(0, 1, "A")]], [[span]], "is no span")
            for span in [(1, 1, "A"), (-1, 1, "A"), (0, 1.5, "A"), (0, 2**40, "A"), ("A", 0, 1)]
        ),
        ([[(0, 1, "A")]], [[(0, 1)]], "is no span"),
        ([[(0, 1, "A")]], [[(0, 1, None)]], "is no span"),
        ([[(0, 1, "A")]], [[{"start": 0, "end": 1, "type": "span", "label": "A"}]], "exactly one"),
    ],
)
def test_refusals(truth, tagged, cause):
    assert cause in refusal(spans, truth, tagged)


def test_listed_types():
    assert "not in classes=" in refusal(spans, TRUTH, TAGGED, classes=["PER", "LOC"])
    listed = spans(TRUTH, TAGGED, classes=["PER", "LOC", "ORG", "DATE"])
    assert "DATE" in failure(mq.assert_recall, listed, per_class=True, min=0)


@pytest.mark.parametrize("name", ["accuracy", "specificity", "fpr", "hamming_loss", "auc"])
def test_no_metric_counts_true_negatives(name):
    assert "Use precision" in refusal(mq.measure, spans(TRUTH, TAGGED), name)


@pytest.mark.parametrize("task", [None, "multilabel"])
def test_other_tasks_point_here(task):
    assert 'task="spans"' in refusal(mq.Predictions, TRUTH, TAGGED, task=task)


def conll(*sides, sep=" ", word="word"):
    return "\n".join(
        "".join(sep.join([word, *tags]) + "\n" for tags in zip(*rows, strict=True))
        for rows in zip(*sides, strict=True)
    )


def read_conll(folder, text, **options):
    (folder / "p.conll").write_bytes(text.encode())
    return mq.read_predictions(folder / "p.conll", task="spans", **options)


PLAIN = conll(TRUTH, TAGGED)
WRITTEN = {
    "tabs": conll(TRUTH, TAGGED, sep="\t"),
    "aligned": conll(TRUTH, TAGGED, sep="   ", word="word NNP\tB-NP"),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "no last line end": PLAIN.rstrip(),
    "more blank lines": "\n" + PLAIN.replace("\n\n", "\n \t\n\n") + "\n\n",
    "documents": "\ufeff-DOCSTART- -X- O O\n\n" + PLAIN.replace("\n\n", "\n-DOCSTART-\n"),
    "comments": "# id = 1\n" + PLAIN.replace("\n\n", "\n\n# newdoc id\n"),
    "comments that end like tags": "# id = S-1\n" + PLAIN.replace("\n\n", "\n\n# text = So am I\n"),
    "hashtags": conll(TRUTH, TAGGED, word="#"),
    "a space in a token": conll(TRUTH, TAGGED, sep="\t").replace("word", "New York", 1),
    "a token that is a space": PLAIN.replace("word", "\u00a0", 1),
}


@pytest.mark.parametrize("text", WRITTEN.values(), ids=WRITTEN)
def test_conll(tmp_path, text):
    preds = read_conll(tmp_path, text)
    assert (len(preds), recalls(preds)) == (3, RECALLS)


def test_conll_with_its_truth_in_another_file(tmp_path):
    truth = tmp_path / "gold.conll"
    truth.write_text(conll(TRUTH, word="word B-NP"))
    for text in conll(TAGGED), conll(TAGGED, TAGGED):
        assert recalls(read_conll(tmp_path, text, truth=truth)) == RECALLS
    assert "truth=" in refusal(read_conll, tmp_path, conll(TAGGED))
    assert "2 values" in refusal(read_conll, tmp_path, conll(TAGGED[:2]), truth=truth)
    assert "its own" in refusal(read_conll, tmp_path, conll(TAGGED), truth=tmp_path / "p.conll")
    truth.write_text(PLAIN)
    assert "two columns" in refusal(read_conll, tmp_path, conll(TAGGED), truth=truth)


GOLD = "Zoë B-PER\nleft O\n( O\n\nRome B-LOC\nin O\n1999 O\n"
SAME_TEXT = {
    "as it is": GOLD,
    "normalized": "zoe B-PER\n<unk> O\n-LRB- O\n\nROME B-LOC\nin O\n0000 O\n",
    "numbered": "1 Zoë N B-PER\n2 left V O\n3 ( P O\n\n1 Rome N B-LOC\n2 in P O\n3 1999 N O\n",
    "only tags": "B-PER\nO\nO\n\nB-LOC\nO\nO\n",
    "both tags": "B-PER B-PER\nO O\nO O\n\nB-LOC B-LOC\nO O\nO O\n",
    "only places": "1 B-PER\n2 O\n3 O\n\n1 B-LOC\n2 O\n3 O\n",
}


@pytest.mark.parametrize("text", SAME_TEXT.values(), ids=SAME_TEXT)
def test_conll_tokens_may_be_written_otherwise_than_the_truths(tmp_path, text):
    (truth := tmp_path / "gold.conll").write_text(GOLD, encoding="utf-8")
    assert mq.measure(read_conll(tmp_path, text, truth=truth), "subset_accuracy") == 1


@pytest.mark.parametrize(("was", "now", "token"), [("Rome", "Oslo", 1), ("1999", "2001", 3)])
def test_conll_files_of_different_text_are_refused(tmp_path, was, now, token):
    (truth := tmp_path / "gold.conll").write_text("# about\n" + GOLD, encoding="utf-8")
    text = refusal(read_conll, tmp_path, GOLD.replace(was, now), truth=truth)
    assert f'p.conll, line 5: token {token} of this sentence is "{now}"' in text
    assert f'gold.conll, line 6 it is "{was}"' in text
    assert len(read_conll(tmp_path, GOLD.replace(was, now), truth=truth, ids=False)) == 2


def test_conll_errors_name_the_line(tmp_path):
    assert "line 12: this line has 2 fields" in refusal(read_conll, tmp_path, PLAIN[:-9] + "I O")
    assert "line 6: token 2" in refusal(read_conll, tmp_path, PLAIN.replace("B-ORG\n", "ORG\n"))


def test_a_hashtag_whose_prediction_is_no_tag_is_no_comment(tmp_path):
    assert "line 1: token 1" in refusal(read_conll, tmp_path, "#oslo B-LOC PAD\n" + PLAIN)


def test_conll_that_ends_in_zeros_is_cut_short(tmp_path):
    assert "line 12: there are NUL bytes" in refusal(read_conll, tmp_path, PLAIN[:-1] + "\0" * 99)


def test_conll_documents_are_a_column(tmp_path):
    assert len(read_conll(tmp_path, WRITTEN["documents"]).where(document=2)) == 1


RIGHT = [(0, 2, "PER"), (5, 7, "ORG")]
HARMS = {
    "missed": RIGHT[:1],
    "invented": [*RIGHT, (7, 8, "ORG")],
    "wrong type": [RIGHT[0], (5, 7, "PER")],
    "wrong boundary": [RIGHT[0], (5, 6, "ORG"), (6, 8, "ORG")],
}


@pytest.mark.parametrize("kind", HARMS)
def test_a_failure_says_which_errors_grew(tmp_path, kind):
    truth = [RIGHT] * 100
    mq.write_baseline(spans(truth, [HARMS[kind]] * 2 + truth[2:]), tmp_path / "b.csv")
    worse = spans(truth, [HARMS[kind]] * 30 + truth[30:])
    text = failure(mq.assert_no_regression, worse, tmp_path / "b.csv")
    assert f"that grew: {kind} 2 to 30." in text
    assert f"Errors: 30 {kind}." in failure(mq.assert_f1, worse, average="micro", min=0.99)


def test_a_lost_type_fails_however_rare():
    truth = [RIGHT] * 1000 + [[(0, 1, "LAW")]] * 3
    new, old = spans(truth, [*truth[:1000], [], [], []]), spans(truth, truth)
    assert "recall[LAW] fell" in failure(mq.assert_no_regression, new, old)


def test_a_sentence_is_one_unit_however_many_spans_it_has():
    def model(wrong, each):
        row = [(at, at + 1, "PER") for at in range(each)]
        return spans([row] * 40, [[]] * wrong + [row] * (40 - wrong))

    for each in 1, 20:
        assert mq.compare(model(2, each), model(0, each)).passed
        assert not mq.compare(model(6, each), model(0, each)).passed
    for scope in {"cls": "PER"}, {"average": "micro"}:
        one, many = (mq.interval(model(4, each), "recall", **scope) for each in (1, 20))
        assert many == pytest.approx(one)


def test_one_crowded_sentence_is_no_lost_type():
    truth = [RIGHT] * 1000 + [[(0, 1, "LAW")]] * 5 + [[(at, at + 1, "LAW") for at in range(8)]]
    assert mq.compare(spans(truth, [*truth[:-1], []]), spans(truth, truth)).passed


@pytest.mark.parametrize("floods", [1, 2, 4])
@pytest.mark.parametrize("side", [0, 1], ids=["candidate", "baseline"])
def test_a_flood_of_spans_hides_no_fall(floods, side):
    truth, flood = [RIGHT] * 400, [*RIGHT, *((at, at + 1, "ORG") for at in range(10, 40))]
    sides = [[[]] * 10 + truth[10:], list(truth)]
    sides[side][-floods:] = [flood] * floods
    assert not mq.compare(*(spans(truth, one) for one in sides)).passed
    assert mq.compare(spans(truth, truth), spans(truth, sides[1])).passed


def test_a_stored_baseline_holds_places_and_no_text(project):
    words = [[{**span, "text": "Alice"} for span in row] for row in records(TAGGED)]
    mq.write_baseline(spans(TRUTH, words), path := project.root / "b.csv")
    assert path.read_text().splitlines() == [
        "# modelquality baseline, format 2; task=spans; rows=3; ids=0; classes=LOC|ORG|PER",
        "y_true,y_pred",
        "[0:2:2 3:4:0],[0:1:2 3:4:0]",
        "[1:3:1 3:4:1],[1:3:1 3:4:0]",
        "[],[]",
    ]
    whole = path.read_text()
    for damage in "[0:2:2 3:4]", "[0:2:3]", "[2:2:2]", "[0:2:23:4:0]":
        path.write_text(whole.replace("[0:2:2 3:4:0]", damage))
        assert "damaged" in refusal(mq.compare, spans(TRUTH, TAGGED), path)


def test_a_moved_boundary_is_a_changed_label():
    moved = [[(0, 3, "PER"), RIGHT[1]]] * 20 + [RIGHT] * 80
    for options in {}, {"ids": np.arange(100) * 3 + 7}:
        new, old = (spans(side, side, **options) for side in (moved, [RIGHT] * 100))
        assert "differ" in refusal(mq.compare, new, old)


def test_a_conll_file_from_init_to_the_reports(project):
    truth, tagged = noisy(0, "BI", 300)
    project.write("p.conll", conll(truth, tagged, word="secret"))
    assert project.run("modelquality", "init", "p.conll", "--task=spans").returncode == 0
    assert project.pytest().returncode == 0
    lost = [["O" if tag.endswith("-A") else tag for tag in row] for row in tagged]
    project.write("p.conll", conll(truth, lost, word="secret"))
    reports = {"json": "r.json", "html": "r.html", "markdown": "r.md"}
    run = project.pytest(*(f"--modelquality-{kind}={name}" for kind, name in reports.items()))
    assert run.returncode == 1
    assert json.loads(project.read("r.json"))["checks"]
    for name in "r.html", "r.md":
        assert "that grew: missed" in project.read(name)
    files = [*reports.values(), Path("baselines/model.csv")]
    assert not any("secret" in project.read(name) for name in files)
