"""Excel workbooks."""

import sys

import openpyxl
import pytest
from cases import failure, refusal

import pytest_modelquality as mq

ROWS = [["Test set"], [], [None, "Label", "Pred"], [None, 1, True], [], [None, 1, "0"]]


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.active.append(["Notes on the run"])
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "p.xlsx")
        return tmp_path / "p.xlsx"

    return save


def test_the_one_table_is_found_and_its_rows_keep_their_numbers(workbook):
    preds = mq.read_predictions(workbook(May=ROWS))
    assert "first missed rows of 1: row 6" in failure(mq.assert_recall, preds, min=0.6)


def test_of_several_tables_one_must_be_named(workbook):
    path = workbook(May=ROWS, June=ROWS[:4])
    assert "sheet=" in refusal(mq.read_predictions, path)
    assert len(mq.read_predictions(path, sheet="May")) == 2


def test_an_unknown_sheet_is_refused(workbook):
    assert "no sheet" in refusal(mq.read_predictions, workbook(May=ROWS), sheet="July")


@pytest.mark.parametrize("row", [["Total", 2, 1], [None, "#N/A", "#N/A"], [None, "=B4", "=C4"]])
def test_a_row_that_is_no_prediction_is_refused(workbook, row):
    assert "row 7" in refusal(mq.read_predictions, workbook(May=[*ROWS, row]))


def test_an_error_in_an_unused_cell_does_no_harm(workbook):
    assert len(mq.read_predictions(workbook(May=[*ROWS, ["#N/A", 0, 0]]))) == 3


def test_the_missing_extra_says_how_to_install_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    message = refusal(mq.read_predictions, project.write("p.xlsx", "x"))
    assert 'pip install "pytest-modelquality[excel]"' in message


@pytest.mark.parametrize("failed", ["#N/A", "#REF!", "=B2"])
@pytest.mark.parametrize(
    ("column", "options"),
    [
        (1, {"task": "multilabel", "label_sep": "|"}),
        (2, {"allow_invalid": True}),
        (3, {"groups": "site"}),
    ],
)
def test_an_error_in_a_used_column_is_refused(workbook, failed, column, options):
    row = [2, "a", "a", "EU"]
    row[column] = failed
    path = workbook(May=[["id", "label", "pred", "site"], [1, "a", "b", "EU"], row])
    message = refusal(mq.read_predictions, path, **options)
    assert "row 3" in message
    assert "never calculated" in message


def test_an_error_blocks_a_slice_and_not_a_comparison(workbook):
    rows = [[n, n % 2, n % 2, "EU" if n else "#N/A"] for n in range(200)]
    header = ["id", "label", "pred", "site"]
    old = mq.read_predictions(workbook(May=[header, *rows]))
    new = mq.read_predictions(workbook(May=[header, *([n, y, 0, s] for n, y, _, s in rows)]))
    assert "never calculated" in refusal(new.where, site="EU")
    assert "accuracy" in failure(mq.assert_no_regression, new, old)
