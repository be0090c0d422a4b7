"""Delimited files as people and programs save them. Every test runs on each way to read one."""

import csv
import gzip

import pytest
from cases import refusal

import pytest_modelquality as mq

CLEAN = """id,label,pred,score,region
1,1,1,0.9,EU
2,1,0,0.4,NA
3,0,1,0.5,EU
4,0,0,0.1,NA
5,0,0,0.2,EU
"""


LINES = CLEAN.splitlines()


def summary(preds):
    return len(preds), mq.measure(preds, "auc"), mq.measure(preds.where(region="NA"), "accuracy")


SAME = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no-last-line-end": CLEAN.strip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal-commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs-and-decimal-commas": CLEAN.replace(",", "\t").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "quoted-with-bom": "\ufeff" + "".join('"' + line.replace(",", '","') + '"\n' for line in LINES),
    "spaces-and-quotes": CLEAN.replace(",", ", ").replace("NA", '"NA"'),
    "spaces-before": CLEAN.replace(",", " ,"),
    "blank-rows": "\n" + CLEAN.replace("\n3", "\n\n  \n\t\n,,,,\n3") + "\n,,\n",
    "trailing-commas": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "trailing-commas-everywhere": CLEAN.replace("\n", ",,\n"),
    "index-column": "".join(f"{n or ''},{line}\n" for n, line in enumerate(LINES)),
    "reversed": "".join(",".join(line.split(",")[::-1]) + "\n" for line in LINES),
    "header-case": CLEAN.replace("label,pred,score", " True Label ,Y PRED,SCORE"),
    "title": "Model v2, test set\nexported on Monday\n\n" + CLEAN,
    "separator-line": "sep=;\n" + CLEAN.replace(",", ";"),
    "whole-floats": CLEAN.replace(",1,0,", ",1.0,0.00,").replace("0.9", "9e-1"),
    "booleans": CLEAN.replace(",1,1,", ",TRUE,true,"),
    "text-with-line-ends": CLEAN.replace("region", "region,text").replace(
        "0.9,EU", '0.9,EU,"a,\n""b"""'
    ),
    "text-after-a-quote": CLEAN.replace("region", "region,text").replace(
        "0.9,EU", '0.9,EU,"Hi" she said'
    ),
    "mixed-line-ends": CLEAN.replace("NA\n", "NA\r\n").replace("0.9,EU\n", "0.9,EU\r"),
    "backslash-escapes": CLEAN.replace("region", "region,text").replace(
        "0.9,EU", r'0.9,EU,"\"a\", \\ \"b\""'
    ),
    "backslash-ends-a-value": CLEAN.replace("region", "region,text").replace(
        "0.9,EU", r'0.9,EU,"C:\"'
    ),
    "unused-duplicate": "".join(f"{line},{n or 'x'},{-n or 'x'}\n" for n, line in enumerate(LINES)),
    "equal-duplicate": "".join(f"{line},{line.split(',')[1]}\n" for line in LINES),
    "a-thousand-trailing-commas": CLEAN.replace("0.9,EU", "0.9,EU" + "," * 1000),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_same_result_as_a_clean_file(read_text, text):
    assert summary(read_text(text)) == (5, pytest.approx(5 / 6), 0.5)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("P.CSV", CLEAN, {}),
        ("p.tsv", CLEAN.replace(",", "\t"), {}),
        ("p.txt", CLEAN.replace(",", "\t"), {}),
        ("p.CSV.GZ", gzip.compress(CLEAN.encode()), {}),
        ("p [1].csv", CLEAN, {}),
        ("p.csv", CLEAN.replace(",", "\u00a7"), {"sep": "\u00a7"}),
        ("p.dat", CLEAN.replace(",", " "), {"sep": " "}),
        ("p.csv", CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (
            "p.csv",
            CLEAN.replace("0.9", '"0,9"')
            .replace("0.4", '"0,4"')
            .replace("0.5", '"0,5"')
            .replace("0.1", "0")
            .replace("0.2", "0"),
            {"decimal": ","},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_names_and_options(read_text, name, content, options):
    assert summary(read_text(content, name, **options)) == (5, pytest.approx(5 / 6), 0.5)


REFUSED = {
    "blank-prediction": ("label,pred\na,a\n\nb,\n", "p.csv, line 4"),
    "short-row": ("label,pred\na,a\nb\n", "p.csv, line 3"),
    "line-after-long-text": ('label,pred,text\na,a,"x\ny"\n,b,z\n', "p.csv, line 4"),
    "blank-score": ("label,score\n1,.9\n0,\n", "p.csv, line 3"),
    "word-as-score": ("label,score\n1,.9\n0,about .2\n", '"about .2"'),
    "infinite-score": ("label,score\n1,.9\n0,inf\n", "infinite"),
    "mixed-decimal-marks": ("label;score\n1;0,9\n1;0,8\n0;0.2\n", 'decimal="."'),
    "quoted-decimal-comma": ('label,score\n1,"0,9"\n0,"0,2"\n', 'decimal=","'),
    "repeated-id": (
        "id,label,pred\nk1,a,a\nk2,a,a\nk1 ,b,a\n",
        'line 4: the id "k1" is repeated (first at line 2)',
    ),
    "repeated-whole-id": ("id,label,pred\n1,a,a\n1.0,b,a\n", "ids="),
    "blank-id": ("id,label,pred\n1,a,a\n,b,a\n", "line 3"),
    "na-label": ("label,pred\nNA,NA\nEU,NA\n", "classes="),
    "two-truths": ("label,target,pred\n1,0,1\n", "y_true="),
    "two-scores": ("label,score,prob\n1,.2,.3\n", "y_score="),
    "two-families": ("label,p_a,p_b,logit_a,logit_b\na,.7,.3,1,0\nb,.4,.6,0,1\n", "y_score="),
    "no-truth": ("outcome,pred\n1,1\n", '"outcome", "pred"'),
    "no-header": ("a,a\nb,b\n", "header"),
    "no-positive-class": ("label,score\nfraud,.9\nok,.1\n", "pos_label="),
    "repeated-header": (
        "label,pred\na,a\na,a\na,a\n\ufefflabel,pred\nb,b\n",
        "line 5: the header is repeated",
    ),
    "duplicate-column": (
        "label,pred,pred\na,a,b\n",
        'line 1: the column name "pred" is a duplicate',
    ),
    "long-row": ("label,pred\na,a\nb,b,a\n", "line 3: 3 values"),
    "unclosed-quote": ('label,pred\na,a\nb,"b\na,a\n', "line 3: a quote"),
    "two-stray-quotes": ('label,pred,text\na,a,"x\nb,a,y\nb,b,"z\n', "line 2: a quote"),
    "total-as-a-class": ("label,pred\na,a\nb,b\nTotal,2\n", "row of totals"),
    "total-in-words": ("id,label,pred\n1,a,a\n2,b,b\nTotal of all rows,2,2\n", "row of totals"),
    "total-as-an-id": ("id,label,pred\n1,1,1\n2,0,0\nTOTAL:,1,1\n", "row of totals"),
    "units-row": ("label,pred,score\n(class),(class),(0-1)\na,a,.5\nb,b,.5\n", "line 2"),
    "lists-as-labels": ('label,pred\n"[1, 2]",[1]\n[2],[2]\n', "multilabel"),
    "code-fence": ("```csv\nlabel,pred\na,a\n```\n", "line 4: this is a code fence"),
    "header-only": ("label,pred\n,\n", "no rows"),
    "empty": ("", "is empty"),
    "only-spaces": (" \n\n", "is empty"),
    "lfs": ("version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
    "latin-1": ("label,pred\ncaf\u00e9,x\n".encode("latin-1"), "encoding="),
    "utf-16": ("label,pred\na,a\n".encode("utf-16"), "encoding="),
    "cut-short": ("label,pred,region\na,a,EU\nb,b", "line 3: the last row has 2 values of 3"),
    "cut-inside-quotes": ('label,pred,text\na,a,x\nb,b,"so', "line 3: a quote"),
    "nul-tail": ("label,pred\na,a\n" + "\0" * 99, "line 3: there are NUL bytes"),
    "nul-tail-within-a-row": ("label,pred\na,a\nb,b" + "\0" * 99, "line 3: there are NUL bytes"),
    "no-header-with-ids": ("x.jpg,cat,dog\ny.jpg,cat,cat\n", "line 1: there is no header"),
    "no-header-with-scores": ("1,0.7\n0,0.2\n", "line 1: there is no header"),
    "thousands": ('label,pred,sample_weight\na,a,"1,575.68"\n', 'thousands=","'),
    "thousands-with-points": ("label;pred;sample_weight\na;a;0,5\na;a;1.575,68\n", 'thousands="."'),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_doubtful_file(read_text, text, cause):
    assert cause in refusal(lambda: mq.measure(read_text(text), "accuracy"))


@pytest.mark.parametrize(
    ("sep", "mark", "weight"),
    [
        ("\t", ",", "1,575.5"),
        (";", ".", "1.575,5"),
        (";", " ", "1\xa0575,5"),
        (",", ",", '"1,575.5"'),
    ],
)
def test_thousands_are_dropped_when_named(read_text, sep, mark, weight):
    text = f"label{sep}pred{sep}sample_weight\na{sep}a{sep}{weight}\nb{sep}a{sep}12\n"
    preds = read_text(text, thousands=mark)
    assert mq.measure(preds, "accuracy") == pytest.approx(1575.5 / 1587.5)


def test_a_quote_after_a_backslash_is_part_of_the_value(read_text):
    text = "label,pred\n" + r'"5\" nail","5\" nail"' + "\n" + r'"a \"b\"",x' + "\n"
    assert set(read_text(text).classes) == {'5" nail', 'a "b"', "x"}


def test_a_short_last_row_with_a_line_end_is_whole(read_text):
    assert len(read_text("label,pred,note\na,a,x\nb,b\n")) == 2


@pytest.mark.parametrize(
    "options", [{"encoding": "klingon"}, {"encoding": "hex"}, {"sep": '"'}, {"sep": ",,"}]
)
def test_an_impossible_option_is_named(read_text, options):
    assert next(iter(options)) in refusal(read_text, CLEAN, **options)


def test_stray_quotes_between_tabs_swallow_no_rows(read_text):
    text = 'label\tpred\ttext\n0\t0\t"Well\n{}so"\n1\t1\tx\n'
    assert "line 2: a quote opens" in refusal(read_text, text.format("1\t0\t"), "p.tsv")
    assert len(read_text(text.format("and\n"), "p.tsv")) == 2


@pytest.mark.parametrize("header", ["Label,Pred", "pred,label"])
def test_a_pasted_header_may_be_spelt_or_ordered_otherwise(read_text, header):
    assert "header is repeated" in refusal(read_text, f"label,pred\n0,0\n{header}\n1,0\n")


def test_a_long_cell_leaves_the_limit_of_the_csv_module_alone(read_text):
    preds = read_text(f'label,pred,text\na,a,"{"x" * 200_000}"\nb,a,y\n')
    assert (len(preds), csv.field_size_limit()) == (2, 131_072)
