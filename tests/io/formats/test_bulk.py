"""Large delimited files, whose head shows nothing of what comes later."""

from random import Random

import pytest
from cases import failure, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

import pytest_modelquality as mq
from pytest_modelquality.io.formats import files
from pytest_modelquality.io.formats.bulk import BulkFile
from pytest_modelquality.io.formats.files import Format
from pytest_modelquality.io.sources import open_file

ROWS = "".join(f"{n},{n % 2},{n % 2},0.{n % 10}5\n" for n in range(1, 140_001))


LATE = {
    "long-row": ("0,1,1,0.5,extra\n", "5 values"),
    "header": ("id,label,pred,score\n", "header is repeated"),
    "stray-quotes": ('0,1,1,"0.5\n-1,1,1,0.5\n-2,1,1,"0.5\n', "a quote"),
    "nul-bytes": ("\0\0\n", "NUL"),
    "blank-label": ("0,,1,0.5\n", "blank"),
    "only-a-nan": (",,,NaN\n", "blank"),
    "word-as-score": ("0,1,1,high\n", "not a number"),
    "repeated-id": ("7.0,1,1,0.5\n", "repeated"),
}


@pytest.mark.parametrize(("fault", "cause"), LATE.values(), ids=LATE)
def test_a_fault_deep_in_a_large_file(tmp_path, fault, cause):
    rows = ROWS.splitlines(keepends=True)
    (tmp_path / "p.csv").write_text(
        "".join(["id,label,pred,score\n", *rows[:131_072], fault, *rows[131_072:]])
    )
    message = refusal(lambda: mq.measure(mq.read_predictions(tmp_path / "p.csv"), "auc"))
    assert "line 131074" in message
    assert cause in message


def test_surprises_deep_in_a_large_file_are_read_right(tmp_path):
    long_ids = f"{'x' * 90}a,1,0,0.5,,,\n\n{'x' * 90}b,1,1,0.5\n"
    (tmp_path / "p.csv").write_text(f"id,label,pred,score\n{ROWS}{long_ids}0,0,0,0.5\n")
    preds = mq.read_predictions(tmp_path / "p.csv")
    assert len(preds) == 140_003
    assert "first missed rows of 1: line 140002" in failure(mq.assert_recall, preds, min=1)


def test_a_huge_file_is_read_in_pieces_that_keep_their_spelling(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PIECE", 50_000)
    (tmp_path / "p.csv").write_text("label,pred\n" + "a,a\n" * 200_000 + "007,7\n7,7\n" * 100_000)
    preds = mq.read_predictions(tmp_path / "p.csv")
    assert (set(preds.classes), mq.measure(preds, "accuracy")) == ({"a", "007", "7"}, 0.75)


def test_a_large_file_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "p.csv").write_text(f"id,label,pred,score\n{ROWS}0,1,1")
    assert "line 140002: the last row has 3" in refusal(mq.read_predictions, tmp_path / "p.csv")


def outcome(path, small, piece, sep=","):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "SMALL_FILE", small)
        patch.setattr(files, "PIECE", piece)
        try:
            table = open_file(path, Format(sep=sep))
            columns = [table.column(name) for name in table.names]
        except mq.InputError:
            return "refused"
    return [column.names().decoded().tolist() for column in columns], list(
        map(table.origin.at, range(len(columns[0])))
    )


ODD_TEXT = ["a,b\n", '"a","b"\n', "label,pred\n", *'a1,"\n\r \t\\\ufeff\0']


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(ODD_TEXT), max_size=12), st.sampled_from([1, 9, 999]))
def test_size_never_changes_what_text_means(tmp_path_factory, tail, piece):
    path = tmp_path_factory.getbasetemp() / "odd.csv"
    path.write_bytes(("label,pred\n" + ("a" * 700 + ",b\n") * 101 + "".join(tail)).encode())
    assert outcome(path, 0, piece) == outcome(path, 1 << 20, piece)


CELLS = ["a", '"a"', '"a\nb"', '"\r\n\n"', '"a, ""b""\n"', '"a\tb\nc\td"', '""']
SPOILT_CELLS = ['5"', ' "a"', '"a\nb"c', '"a\rb"', '"a', '"a\\"\n"']


@pytest.mark.parametrize("seed", range(60))
def test_size_never_changes_what_values_of_several_lines_mean(tmp_path, seed):
    random = Random(seed)
    sep, end = random.choice(",,\t"), random.choice(["\n", "\r\n"])
    cells = [*random.choices(CELLS, k=60 - seed % 3), *random.sample(SPOILT_CELLS, seed % 3)]
    random.shuffle(cells)
    rows = [
        ("label", "pred"),
        *[("a" * 700, "b")] * 101,
        *zip(cells[::2], cells[1::2], strict=True),
    ]
    path = tmp_path / "p.csv"
    path.write_bytes((end.join(map(sep.join, rows)) + random.choice(["", end])).encode())
    whole = outcome(path, 1 << 20, 1, sep)
    assert [outcome(path, 0, piece, sep) for piece in (1, 40, 99_999)] == [whole] * 3


def test_values_of_several_lines_need_no_tidying(tmp_path, monkeypatch):
    monkeypatch.delattr(BulkFile, "_tidied")
    rows = "".join(f'"Text {n}, ""quoted"",\non\nthree lines",a,a\n' for n in range(60_000))
    (path := tmp_path / "p.csv").write_text(f"text,label,pred\n{rows}last,b,a\n")
    preds = mq.read_predictions(path)
    assert "missed rows of b: line 180002" in failure(mq.assert_recall, preds, cls="b", min=1)


@pytest.mark.parametrize("late", [",,", " ,\u00a0,", "id,label,pred", "id ,label,pred", "id,,"])
def test_a_blank_row_or_a_header_is_found_where_no_column_repeats(tmp_path, late):
    rows = [f"k{n},a{n},b{n}" for n in range(8000)]
    rows.insert(7000, late)
    (path := tmp_path / "p.csv").write_text("\n".join(["id,label,pred", *rows, ""]), "utf-8")
    assert outcome(path, 0, 50_000) == outcome(path, 1 << 20, 50_000)


def test_a_small_file_of_many_rows_is_held_whole(tmp_path):
    rows = "".join(f"{n % 2},1,{n % 600}\n" for n in range(30_000))
    (path := tmp_path / "p.csv").write_text(f"label,pred,shop\n{rows}")
    preds = mq.read_predictions(path)
    path.unlink()
    assert mq.measure(preds.where(shop=[1, 2, 3]), "accuracy") == pytest.approx(2 / 3)
