"""What read_predictions refuses, whatever the source."""

import openpyxl
import polars as pl
import pytest
from cases import refusal

from pytest_modelquality import InputError, measure, read_predictions

TABLE = {"id": [1, 2], "label": ["a", "b"], "pred": ["a", "b"], "s": [0.2, 0.7]}
MATRIX = [[0.8, 0.2], [0.3, 0.7]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sep": ", "}, "one character"),
        ({"y_score": "s", "y_confidence": "s"}, "not both"),
        ({"truth": {"id": [1, 2], "x": [0, 1], "z": [0, 1]}}, "true labels"),
    ],
)
def test_senseless_options_are_refused(options, cause):
    assert cause in refusal(read_predictions, TABLE, **options)


def test_a_column_of_score_lists_does_not_say_which_class_is_which():
    assert "which of" in refusal(
        measure, read_predictions(TABLE | {"scores": MATRIX}), "auc", cls="a"
    )


@pytest.mark.parametrize(("name", "text"), [("p.txt", "\n\n"), ("p.json", " "), ("p.parquet", "")])
def test_an_empty_file_of_any_format_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert "is empty" in refusal(read_predictions, tmp_path / name)


def test_an_empty_workbook_is_refused(tmp_path):
    openpyxl.Workbook().save(tmp_path / "p.xlsx")
    assert "is empty" in refusal(read_predictions, tmp_path / "p.xlsx")


class TestALazyFrame:
    def test_without_rows(self):
        assert "has no rows" in refusal(read_predictions, pl.LazyFrame(TABLE).head(0))

    def test_without_scores(self):
        assert "has no scores" in refusal(
            measure, read_predictions(pl.LazyFrame(TABLE)), "auc", cls="a"
        )

    def test_without_predictions(self):
        preds = read_predictions(pl.LazyFrame(TABLE).drop("pred"))
        assert "neither predictions" in refusal(measure, preds, "accuracy")

    @pytest.mark.parametrize(
        ("scores", "cause"), [([0.1, None], "blank, NaN"), (MATRIX, "classes=")]
    )
    def test_with_unusable_scores(self, scores, cause):
        assert cause in refusal(read_predictions, pl.LazyFrame(TABLE | {"s": scores}), y_score="s")


def test_an_unknown_task_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="classification"):
        read_predictions({"y_true": [0, 1], "y_pred": [0, 1]}, task="ranking")
