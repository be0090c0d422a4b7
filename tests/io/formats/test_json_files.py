"""JSON and JSON Lines, small and large."""

import json
import pickle
import tracemalloc

import pytest
from cases import failure, refusal

import pytest_modelquality as mq
from pytest_modelquality.io.formats import files, json_files
from pytest_modelquality.io.formats.files import Format
from pytest_modelquality.io.sources import open_file


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("p.jsonl", '{"label": 1, "pred": 1}\n\n{"label": 0}\n', "p.jsonl, line 3: the prediction"),
        (
            "p.jsonl",
            '{"label": 1, "pred": 1}\n{"label": 0, "pred": 0},\n',
            "line 2: not valid JSON",
        ),
        ("p.jsonl", '{"label": 1, "pred": 1}\n7\n', "line 2: each line must be an object"),
        ("p.jsonl", '{"label": 1, "pred": 1, "pred": 0}\n', "duplicate"),
        ("p.jsonl", '{"label": [1, 2], "pred": [1]}\n', "ultilabel"),
        ("p.jsonl", '{"label": 1, "score": 0.5}\n{"label": 0, "score": NaN}\n', "line 2"),
        ("p.jsonl", "\n", "empty"),
        ("p.json", '[{"label": 1, "pred": 1},\n {"label": 0, "pred": null}]', "record 2"),
        ("p.json", '{"label": [1, 0], "pred": [1]}', "differ in length"),
        ("p.json", "[1, 2]", "not a table"),
        ("p.json", "[" * 100_000, "nested"),
        ("p.json", "[]", "empty"),
        ("p.jsonl", '{"label": 1, "pred": ' + "9" * 5000 + "}", "thousands of digits"),
        ("p.jsonl", '{"label": 1, "pred": 1}\nnull\n', "line 2: each line must be an object"),
    ],
    ids=lambda value: value[:20],
)
def test_doubtful_file(project, csv_reader, name, text, cause):
    assert cause in refusal(
        lambda: mq.measure(mq.read_predictions(project.write(name, text + " ")), "accuracy")
    )


def accuracy(source, **options):
    return mq.measure(mq.read_predictions(source, **options), "accuracy")


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(("name", "dump"), [("p.jsonlines", lines), ("p.json", json.dumps)])
def test_a_nested_field_has_a_dotted_name(project, csv_reader, name, dump):
    rows = [{"label": y, "ml": {"out": {"class": p}}} for y, p in ["aa", "bb", "ba", "aa"]]
    assert accuracy(project.write(name, dump(rows)), y_pred="ml.out.class") == 0.75


@pytest.mark.parametrize("name", ["part-00000.json", "one.json"])
def test_one_line_with_a_list_is_one_row(project, name):
    assert accuracy(project.write(name, '{"label": 1, "probs": [0.2, 0.8]}\n')) == 1


def test_a_column_of_mappings_beside_score_columns_is_only_data(project, csv_reader):
    rows = [
        {"label": y, "a": p, "b": 1 - p, "meta": {"by": "x"}} for y, p in [("a", 0.9), ("b", 0.2)]
    ]
    assert accuracy(project.write("p.jsonl", lines(rows))) == 1


@pytest.mark.parametrize("late", [2**63 + 1, "007", 0.5, "2024-01-02T00:00:00"])
def test_a_late_value_of_another_type_is_unchanged(project, monkeypatch, late):
    monkeypatch.setattr(files, "SMALL_FILE", 0)
    monkeypatch.setattr(files, "PIECE", 5000)
    rows = [{"x": 2**53 + 1}] * 1500 + [{"x": late}]
    names = open_file(project.write("p.jsonl", lines(rows)), Format()).column("x").names()
    assert names.decoded()[-2:].tolist() == [str(2**53 + 1), str(late)]


@pytest.mark.parametrize("dumps", [json.dumps, lines])
def test_a_large_file_survives_pickling(project, monkeypatch, dumps):
    monkeypatch.setattr(files, "SMALL_FILE", 0)
    path = project.write("p.json", dumps([{"label": 1, "pred": 1}, {"label": 0, "pred": 1}]))
    assert mq.measure(pickle.loads(pickle.dumps(mq.read_predictions(path))), "accuracy") == 0.5


def test_a_key_that_first_occurs_late_is_a_column(project, monkeypatch):
    monkeypatch.setattr(files, "SMALL_FILE", 0)
    monkeypatch.setattr(files, "PIECE", 5000)
    rows = [{"label": 1, "pred": 1}] * 1100 + [{"label": 1, "pred": 0, "hard": "yes"}]
    preds = mq.read_predictions(project.write("p.jsonl", lines(rows)))
    assert "line 1101" in failure(mq.assert_recall, preds.where(hard="yes"), min=1)


@pytest.mark.parametrize(("name", "dump"), [("p.jsonl", lines), ("p.json", json.dumps)])
@pytest.mark.parametrize("small", [0, 1 << 20])
def test_a_key_of_its_own_in_each_row_costs_little(project, monkeypatch, name, dump, small):
    monkeypatch.setattr(files, "SMALL_FILE", small)
    path = project.write(name, dump([{"label": n % 2, "pred": 1, f"k{n}": n} for n in range(4000)]))
    tracemalloc.start()
    try:
        assert accuracy(path) == 0.5
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_large_integers_stay_exact_among_fractions(read_text):
    rows = [{"label": 0, "pred": 0, "shop": shop} for shop in (1.5, 2**60 + 1, 2**60 + 2)]
    preds = read_text("\n".join(map(json.dumps, rows)), "p.jsonl")
    assert len(preds.where(shop=2**60 + 1)) == 1


@pytest.mark.parametrize("rows", [200, 30_000])
@pytest.mark.parametrize("late", [{"note": "x"}, {"y_pred": ["a", "b"]}, {}])
def test_lists_of_one_label_beside_a_late_change(tmp_path, rows, late):
    records = [{"y_true": ["a", "b"], "y_pred": ["a"], "text": "x" * 40}] * rows
    records[-2] = records[-2] | late
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, records)))
    preds = mq.read_predictions(tmp_path / "p.jsonl", task="multilabel")
    assert mq.measure(preds, "recall", cls="b") == ("y_pred" in late) / rows


def test_true_beside_1_is_1_at_any_size(read_text):
    records = ({"label": 1, "pred": 1, "paid": paid} for paid in [True] * 3 + [1, 0, 2])
    preds = read_text("\n".join(map(json.dumps, records)), "p.jsonl")
    assert len(preds.where(paid=1)) == 4
    assert "paid=1" in failure(mq.assert_support, preds, by="paid", min=5)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "last",
    [{}, {"late": 1}, {"n": 2**60 + 1}, {"n": True}, {"note": "},{" * 50}, {"about": None}],
    ids=str,
)
def test_a_large_array_of_records_reads_as_a_small_one(tmp_path, monkeypatch, last, indent):
    records = [{"n": n / 2, "note": "2020-01-01", "about": {"k": n % 2}} for n in range(1200)]
    records[-1] |= last
    (path := tmp_path / "p.json").write_text(json.dumps(records, indent=indent))

    def contents():
        table = open_file(path, Format())
        names = [name for name in table.names if name != "about"]
        return {name: table.column(name).names().decoded().tolist() for name in names}

    small = contents()
    monkeypatch.setattr(files, "SMALL_FILE", 0)
    monkeypatch.setattr(files, "PIECE", 100)
    assert contents() == small


@pytest.mark.parametrize("indent", [None, 1])
def test_arrow_parses_an_array_of_several_megabytes(project, monkeypatch, indent):
    monkeypatch.delattr(json_files, "_compact")  # Which only the standard parser's pieces need.
    text = json.dumps([{"id": f"row-{n}", "label": n % 2} for n in range(100_000)], indent=indent)
    assert open_file(project.write("p.json", text), Format()).column("label").array.sum() == 50_000


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("7", "record 1201: each record must be an object"),
        ('{"label": 1, "pred": 1, "pred": 0}', "record 1201: the key"),
        ('{"label": 1, "pred": NaN}', "record 1201: the prediction"),
        ('{"label": 1, "pred": "a\nb"}', "line 1: not valid JSON"),
        ("", "line 1: not valid JSON"),
    ],
)
def test_a_fault_at_the_end_of_a_large_array(project, monkeypatch, last, cause):
    monkeypatch.setattr(files, "SMALL_FILE", 0)
    text = "[" + '{"label": 1, "pred": 1}, ' * 1200 + last + "]"
    assert cause in refusal(accuracy, project.write("p.json", text))
