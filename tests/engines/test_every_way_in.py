"""One table of cases, good and bad. Every way in gives the same number, or the same refusal."""

import gzip
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import refusal
from pyarrow import parquet

import pytest_modelquality as mq
from pytest_modelquality.io.formats import files


@dataclass(frozen=True)
class Case:
    data: Mapping
    """Columns by name; or, for a case of files, each file's content by its path."""
    expected: float | str
    """A number, or words of the refusal."""
    metric: str = "accuracy"
    options: Mapping = field(default_factory=dict)
    where: Mapping = field(default_factory=dict)
    is_typed: bool = False
    """Whether writing it as text would lose the point."""

    def check(self, source, **how):
        def measure():
            preds = mq.read_predictions(source, **self.options, **how)
            return mq.measure(preds.where(**self.where) if self.where else preds, self.metric)

        if isinstance(self.expected, str):
            assert self.expected in refusal(measure)
        else:
            assert measure() == pytest.approx(self.expected)


def rows(**columns):
    """Three rows, of which the second is wrong."""
    return {"label": list("aab"), "pred": list("abb"), **columns}


def times(unit, zone=None):
    moments = [datetime(2026, 3, 1, hour, tzinfo=zone and ZoneInfo(zone)) for hour in (9, 9, 10)]
    return pa.array(moments, pa.timestamp(unit, zone))


def vector(*values):
    return {"type": 1, "size": None, "indices": None, "values": values}


BIG = pa.array([2**63 + 1, 2**63 + 1, 2**63 + 2], pa.uint64())
VECTOR = pa.struct(
    {
        "type": pa.int8(),
        "size": pa.int32(),
        "indices": pa.list_(pa.int32()),
        "values": pa.list_(pa.float64()),
    }
)
LOSS = -np.log([0.8, 0.7]).mean()
RANKED = {
    "label": [0, 1, 2, 1],
    "first": [0.7, 0.5] * 2,
    "second": [0.2, 0.4] * 2,
    "third": [0.1] * 4,
}

TRUSTED = {"trust_rows": True}
NUMBERS = {"task": "regression"}
VERDICTS = {"task": "per_item", "values": "ok"}
SUMMED = {"label": [*range(10), 45, *[0] * 9], "pred": [*range(10), 25, *[0] * 9]}
COPIED = {"label": np.arange(30) + 0.5, "pred": np.arange(30) + 0.5}

TABLES = {
    "spellings": Case({"label": ["1", " 0", "1.0"], "pred": [1, 0, 0]}, 2 / 3),
    "leading-zeros": Case({"label": ["007", "7"], "pred": ["7", "7"]}, 0.5),
    "blank-label": Case(rows(label=["a", None, "b"]), "blank"),
    "null-category": Case(rows(pred=pa.array(["a", None, "b"]).dictionary_encode()), "blank"),
    "letter-case": Case(rows(pred=["a", "A", "b"]), "letter case"),
    "maybe-missing": Case(rows(label=["a", "NA", "b"]), "classes="),
    "totals": Case(rows(label=["a", "b", "Grand Total"]), "totals"),
    "sums": Case({"label": [0, 1] * 9 + [9], "pred": [1, 1, 0] * 6 + [12]}, "totals"),
    "totals-predicted": Case({"label": ["a", "Total", "b"], "pred": ["a", "Total", "b"]}, "totals"),
    "totals-trusted": Case(rows(label=["a", "b", "Total"]), 2 / 3, options=TRUSTED),
    "totals-listed": Case(
        rows(label=["a", "b", "Total"]), 2 / 3, options={"classes": ["a", "b", "Total"]}
    ),
    "subtotal-missed": Case(rows(label=["a", "b", "subtotal"]), 2 / 3),
    "total-missed": Case(rows(label=["a", "total", "b"]), 2 / 3),
    "sum-of-few": Case(
        {"label": [0] * 8 + [1] * 5 + [5], "pred": [0] * 14}, 10 / 14, "mae", NUMBERS
    ),
    "sum-predicted": Case({"label": [3] * 11, "pred": [1] * 10 + [10]}, 27 / 11, "mae", NUMBERS),
    "sum": Case(SUMMED, "totals", "mae", NUMBERS),
    "negative-sum": Case({"label": [-1.5] * 8 + [-12], "pred": [0] * 9}, "totals", "mae", NUMBERS),
    "sum-of-values": Case(SUMMED, "totals", "mean", {"task": "per_item", "values": "label"}),
    "sum-by-chance": Case({"label": [4, -4] * 9 + [5, 5], "pred": [0] * 20}, 4.1, "mae", NUMBERS),
    "true-as-a-category": Case(
        {"ok": pa.array(["True", "False"]).dictionary_encode()}, 0.5, "mean", VERDICTS
    ),
    "sum-trusted": Case(SUMMED, 1, "mae", NUMBERS | TRUSTED),
    "copied": Case(COPIED, "trust_rows=True", "mae", NUMBERS),
    "copied-trusted": Case(COPIED, 0, "mae", NUMBERS | TRUSTED),
    "class-in-brackets": Case({"label": ["[1]", "b"], "pred": ["[1]"] * 2}, 0.5),
    "class-in-brackets-later": Case(
        {"label": ["[1]", "b", "[1]"], "pred": ["b", "b", "[1]"]}, 2 / 3
    ),
    "class-in-brackets-listed": Case(
        {"label": ["[1]"] * 2, "pred": ["[1]", "b"]}, 0.5, options={"classes": ["[1]", "b"]}
    ),
    "comment-predicted": Case(rows(label=["a", "#a", "b"], pred=["a", "#a", "b"]), "comment"),
    "class-with-a-hash": Case(rows(label=["# n", "# n", "b"]), 1 / 3),
    "currency": Case({"label": ["$1,200.00"], "pred": [1]}, 'without "$"', "mae", NUMBERS),
    "percent": Case({"label": [0.1], "pred": ["12%"]}, "0.12 for 12%", "mae", NUMBERS),
    "long-table-trusted": Case(
        {"image": list("xxyyzz"), "label": list("aaaabb"), "pred": list("ababab")},
        0.5,
        options=TRUSTED,
    ),
    "far-out-class": Case({"label": [0, 1] * 9 + [99], "pred": [0, 1] * 9 + [0]}, 18 / 19),
    "commented-out": Case(rows(label=["a", "#a", "b"]), "comment"),
    "remark": Case(rows(label=["a", "# checked", "b"], pred=["a", "twice", "b"]), "comment"),
    "remark-as-class": Case(
        rows(label=["a", "# n", "b"]), 2 / 3, options={"classes": ["a", "b", "# n"]}
    ),
    "hashtags": Case({"label": ["#a", "#b", "none"], "pred": ["#a", "none", "none"]}, 2 / 3),
    "header-again": Case(
        {"label": ["a", "label", "b"], "pred": ["a", "pred", "b"]}, "header is repeated"
    ),
    "class-as-header": Case({"target": ["target", "other"], "pred": ["target"] * 2}, 0.5),
    "padding": Case({"label": [0, 1, -100], "pred": [0, 0, -100]}, "padding"),
    "other-codes": Case({"label": [0, 0, 1], "pred": [-1, 1, 1]}, "differently"),
    "shifted": Case({"label": [3, 4] * 10, "pred": [4, 5] * 10}, "differently"),
    "sets": Case(rows(label=["a", "a|b", "b"]), 'task="multilabel"'),
    "wrapped-classes": Case({"label": [0, 1, 1], "pred": ["[0]", "[0]", "[1]"]}, 2 / 3),
    "long-table": Case(
        {"image": list("xxyyzz"), "label": list("aaaabb"), "pred": list("ababab")}, "1/2"
    ),
    "at-chance": Case(
        {"image": list("xyxyzz"), "label": list("aaaabb"), "pred": list("ababab")}, 0.5
    ),
    "pairs-at-chance": Case(
        {"pair": list("wwxxyyzz"), "label": list("ab" * 4), "pred": list("abba" * 2)}, 0.5
    ),
    "newer-names": Case({"label_ids": [0, 1], "pred_label": [0, 0]}, 0.5),
    "newer-names-give-way": Case(rows(label_ids=[7, 8, 9], pred_label=list("xyz")), 2 / 3),
    "id-spellings": Case(rows(id=["1", "1.0 ", "01"]), 'id "1" is repeated'),
    "id-repeated": Case(rows(id=[1, 2, 1]), 'id "1" is repeated'),
    "id-after-a-bom": Case(rows(id=["x", "\ufeffx", "y"]), 'id "x" is repeated'),
    "id-blank": Case(rows(id=["1", None, "2"]), "blank"),
    "id-64-bits": Case(rows(id=pa.array([2**63 + 1, 2**63 + 2, 7], pa.uint64())), 2 / 3),
    "id-64-bits-repeated": Case(rows(id=BIG), f'id "{2**63 + 1}" is repeated'),
    "id-rounded": Case(rows(id=[1.0, 2.0, 2.0**60]), "rounded", is_typed=True),
    "score-nan": Case(rows(p_a=[0.1, np.nan, 0.2]), "NaN", "auc"),
    "score-text": Case(rows(p_a=["0.1", "x", "0.2"]), "number", "auc"),
    "score-times": Case(rows(p_a=times("us")), "number", "auc", is_typed=True),
    "score-hard": Case(rows(p_a=[0.0, 1, 1]), "hard predictions", "auc"),
    "bad-score-unused": Case(rows(p_a=["0.1", "x", None]), 2 / 3),
    "not-logits": Case(
        {"label": [0, 1] * 10, "score": [0.3, 0.1] * 10},
        "valid probabilities",
        options={"score_type": "logits"},
    ),
    "top-k": Case(RANKED, "falling order", options={"y_score": ["first", "second", "third"]}),
    "weight-negative": Case(rows(sample_weight=[1, -1, 1]), "negative"),
    "where-64-bits": Case(rows(shop=BIG), 0.5, where={"shop": 2**63 + 1}),
    "where-beside-null": Case(
        rows(shop=[2**53, 2**53 + 1, None]), 0, where={"shop": 2**53 + 1}, is_typed=True
    ),
    "where-date": Case(
        rows(day=[date(2026, 3, n) for n in (1, 1, 2)]), 0.5, where={"day": "2026-03-01"}
    ),
    "where-time": Case(rows(at=times("ms")), 0.5, where={"at": datetime(2026, 3, 1, 9)}),
    "where-time-ns": Case(rows(at=times("ns")), 0.5, where={"at": "2026-03-01 09:00:00"}),
    "where-zoned-time": Case(
        rows(at=times("us", "Europe/Paris")),
        0.5,
        where={"at": "2026-03-01 08:00:00"},
        is_typed=True,
    ),
}

NESTED = {
    "lists": Case({"label": [0, 1], "probs": [[0.8, 0.2], [0.3, 0.7]]}, LOSS, "log_loss"),
    "ragged-lists": Case(
        {"label": [0, 1], "probs": [[0.8, 0.2], [0.3, 0.6, 0.1]]}, "every row", "log_loss"
    ),
    "vectors": Case(
        {
            "label": [0.0, 1.0],
            "probability": pa.array([vector(0.8, 0.2), vector(0.3, 0.7)], VECTOR),
        },
        LOSS,
        "log_loss",
    ),
    "trainer": Case(
        {"label_ids": [1, 1], "predictions": [[-1.0, 2], [3, 1]]},
        0.5,
        options={"score_type": "logits"},
    ),
    "lists-of-verdicts": Case({"ok": [[True, False], [True]]}, "one number", "mean", VERDICTS),
    "labels-in-lists": Case({"label": [[0, 1], [1, 2]], "pred": [0, 1]}, 'task="multilabel"'),
}

HEAD = "label,pred,score\n"
MANY = HEAD + "".join(f"{n % 2},{n % 3 % 2},0.{n:05}\n" for n in range(6000))
RIGHT, WRONG = {"label": [1, 0], "pred": [1, 0]}, {"label": [1, 0], "pred": [0, 1]}


def text(content, expected, *more, **keywords):
    return Case({"p.csv": content}, expected, *more, **keywords)


FILES = {
    "title-and-blanks": text('Title\nid,label,pred\n007,007,7\n\n7,7,"7"\n,,\n', 0.5),
    "spaces-before-quote": text('label,pred\na,  "a"\n"b,c",  "b,c"\n', 1),
    "wrapped-header": text('label,pred,"two\nlines"\na,a,x\nb,a,x\n', 0.5),
    "mixed-line-ends": text("label,pred\r\na,a\nb,a\rb,b\r\nb,b\n", 0.75),
    "row-of-spaces": text("label,pred\na,a\n   \nb,a\n", 0.5),
    "backslashes": text('label,pred\n"a \\"b\\" c","a ""b"" c"\nb,b\n', 1),
    "unused-duplicate": text("label,pred,x,x\na,a,1,2\nb,a,1,2\n", 0.5),
    "cp1252": text(
        "label,pred\n\xe9,\xe9\nb,\xe9\n".encode("cp1252"), 0.5, options={"encoding": "cp1252"}
    ),
    "thousands": text(
        'label,pred,sample_weight\na,a,"3,000"\nb,a,"1,000.0"\n', 0.75, options={"thousands": ","}
    ),
    "thousands-unnamed": text('label,pred,sample_weight\na,a,"1,575.68"\n', 'thousands=","'),
    "decimal-commas": text("label;score\n1;0,9\n0;0,25\n", 1, "auc"),
    "point-among-commas": text("label;pred;sample_weight\n1;1;0,5\n0;1;1.000\n", "number"),
    "header-only": text(HEAD, "no rows"),
    "totals-beside": text("region,label,pred\nEU,1,1\nUS,0,1\nEU,1,0\nGrand Total,2,2\n", "line 5"),
    "totals-far-down": text(MANY + "Total,2000,\n", "line 6002"),
    "units": text(HEAD + "class,class,share\n0,0,0.1\n1,1,0.9\n", "units"),
    "printed-verdicts": text('ok\n"[True, False]"\n[True]\n', "one number", "mean", VERDICTS),
    "units-trusted": text(HEAD + "class,class,share\n0,0,0.1\n1,1,0.9\n", 1, options=TRUSTED),
    "unknown-age": text("id,label,pred,age\n1,x,x,unknown\n2,a,a,1.5\n3,a,x,2.5\n", 2 / 3),
    "company-total": text(
        "firm,label,pred\nBP,1,2\nTotal,3,2\n", "trust_rows=True", "mae", NUMBERS
    ),
    "company-total-trusted": text(
        "firm,label,pred\nBP,1,2\nTotal,3,2\n", 1, "mae", NUMBERS | TRUSTED
    ),
    "company-total-twice": text("firm,label,pred\nTotal,1,2\nTotal,3,2\n", 1, "mae", NUMBERS),
    "header-far-down": text(MANY + HEAD, "header is repeated"),
    "row-too-long": text(MANY + "1,1,0.5,7\n", "line 6002"),
    "cut-short": text("label,pred,region\n0,0,EU\n1,1", "cut short"),
    "nul-tail": text(MANY + "\0" * 50, "NUL"),
    "cut-gzip": Case({"p.csv.gz": gzip.compress(MANY.encode())[:-3000]}, "cut short"),
    "columns-in-any-order": Case({"0.csv": "label,pred\na,a\n", "1.csv": "pred,label\na,b\n"}, 0.5),
    "odd-shard": Case(
        {"0.parquet": RIGHT, "1.parquet": {**WRONG, "x": [1, 2]}}, "differ in the columns"
    ),
    "wider-type": Case(
        {
            "0.parquet": {**RIGHT, "sample_weight": [1, 1]},
            "1.parquet": {**WRONG, "sample_weight": [0.4, 0.4]},
        },
        1 / 1.4,
    ),
    "numbers-then-text": Case(
        {"0.parquet": RIGHT, "1.parquet": {"label": ["1", "01"], "pred": [1, 1]}}, 0.75
    ),
    "folders": Case(
        {"region=EU/0.parquet": RIGHT, "region=US/0.parquet": WRONG}, 1, where={"region": "EU"}
    ),
    "folders-are-text": Case(
        {"shop=01/0.csv": "label,pred\na,a\n", "shop=1/0.csv": "label,pred\nb,a\n"},
        1,
        where={"shop": "01"},
    ),
    "folder-for-blank": Case(
        {
            "label=1/0.parquet": {"pred": [1]},
            "label=__HIVE_DEFAULT_PARTITION__/0.parquet": {"pred": [1]},
        },
        "blank",
    ),
    "nested-field": Case(
        {"p.parquet": {"label": [0, 1], "ml": [{"guess": 0}] * 2}},
        0.5,
        options={"y_pred": "ml.guess"},
    ),
}


def each(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


@pytest.fixture(params=["small", "large", "duckdb"])
def how(request, monkeypatch):
    """Each way to read files: by the csv module or whole, by Arrow in pieces, or by the engine."""
    if request.param != "small":
        monkeypatch.setattr(files, "SMALL_FILE", 0)
        monkeypatch.setattr(files, "PIECE", 10_000)
    return {"engine": "duckdb"} if request.param == "duckdb" else {}


@each(FILES)
def test_files(case, how, tmp_path):
    folder = tmp_path / "label=not a partition"
    for name, content in case.data.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            parquet.write_table(pa.table(content), folder / name)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    case.check(folder, **how)


@each({name: case for name, case in TABLES.items() if not case.is_typed})
def test_as_csv(case, how, tmp_path):
    columns = pa.table(case.data).to_pydict()
    pd.DataFrame(columns, dtype=object).to_csv(tmp_path / "p.csv", index=False)
    case.check(tmp_path / "p.csv", **how)


@each(TABLES | NESTED)
def test_as_parquet(case, how, tmp_path):
    parquet.write_table(pa.table(case.data), tmp_path / "p.parquet")
    case.check(tmp_path / "p.parquet", **how)


@pytest.mark.parametrize(
    "convert",
    [pa.table, pl.from_arrow, lambda table: table.to_pandas(types_mapper=pd.ArrowDtype)],
    ids=["arrow", "polars", "pandas"],
)
@each(TABLES | NESTED)
def test_as_a_frame(case, convert):
    case.check(convert(pa.table(case.data)))


# Dask's own reader turns lists into text, and integers beside a null into floats.
LOST_IN_DASK = [*NESTED.values(), TABLES["where-beside-null"]]


@each(TABLES | NESTED)
def test_as_a_lazy_frame(case, lazy, request):
    engine = request.node.callspec.params["lazy"]
    if engine == "spark" and case is TABLES["where-time-ns"]:
        pytest.skip("Spark cannot open a Parquet file that has nanoseconds.")
    if engine == "dask" and any(case is lost for lost in LOST_IN_DASK):
        case = replace(case, expected="")
    case.check(lazy(pa.table(case.data)))
