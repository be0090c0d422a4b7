"""Labels from a second source."""

import pandas as pd
import pytest
from cases import refusal
from pyarrow import feather

import pytest_modelquality as mq

LABELS = "id,label,region\n007,A,EU\n7,A,US\n8,B,US\n"


def test_labels_join_by_id(project, csv_reader):
    labels = project.write("labels.csv", LABELS)
    for text in ("id,pred\n8.0,B\n007,A\n7,B\n", "id,label,prob_A\n8,B,.1\n7,A,.2\n007,A,.9\n"):
        preds = mq.read_predictions(project.write("p.csv", text), truth=labels)
        assert [mq.measure(preds.where(region=region), "accuracy") for region in ("EU", "US")] == [
            1,
            0.5,
        ]
    submission = project.write("p.csv", "id,label\n8,B\n007,A\n7,B\n")
    assert (
        mq.measure(mq.read_predictions(submission, truth=labels, y_pred="label"), "recall", cls="A")
        == 0.5
    )
    numbered = pd.DataFrame({"id": [8, 7], "pred": ["B", "A"]})
    assert (
        mq.measure(
            mq.read_predictions(numbered, truth=project.write("l.csv", "id,kind\n7,A\n8,B\n")),
            "accuracy",
        )
        == 1
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,pred\n8,B\n007,A\n", 'labels.csv, line 3: the id "7" has no prediction'),
        ("id,pred\n8,B\n007,A\n7,A\n9,A\n", 'p.csv, line 5: the id "9" has no label'),
        ("id,pred\n8,B\n007,A\n7,A\n7,A\n7,A\n", 'the id "7" is repeated'),
        ("pred\nA\nA\nB\n", "ids=False"),
        ("id,label,prob_A\n8,A,.6\n007,A,.9\n7,A,.8\n", 'y_pred="label"'),
    ],
)
def test_a_join_is_one_to_one(project, csv_reader, text, cause):
    assert cause in refusal(
        mq.read_predictions, project.write("p.csv", text), truth=project.write("labels.csv", LABELS)
    )


def test_labels_in_another_index_order_are_refused():
    shuffled = pd.DataFrame({"pred": [0, 1]}, index=[1, 0])
    assert "another order" in refusal(mq.read_predictions, shuffled, truth=pd.Series([0, 1]))


def test_a_shared_key_in_another_order_must_be_named(project, csv_reader):
    truth = project.write("y.csv", "filename,label\nw,a\nx,b\ny,a\n")
    path = project.write("p.csv", "filename,pred\nw,a\ny,a\nx,b\n")
    assert 'ids="filename"' in refusal(mq.read_predictions, path, truth=truth)
    assert mq.measure(mq.read_predictions(path, truth=truth, ids="filename"), "accuracy") == 1
    assert mq.measure(mq.read_predictions(path, truth=truth, ids=False), "accuracy") == 1 / 3


SAVERS = {
    "csv": pd.DataFrame.to_csv,
    "parquet": pd.DataFrame.to_parquet,
    "feather": feather.write_feather,
    "json": pd.DataFrame.to_json,
    "split.json": lambda frame, path: frame.to_json(path, orient="split"),
}


@pytest.mark.parametrize("ending", SAVERS)
def test_a_saved_index_in_another_order_is_refused(tmp_path, csv_reader, ending):
    frame = pd.DataFrame({"label": [0, 1, 1, 0], "pred": [0, 1, 1, 0]})
    truth, path = tmp_path / f"y.{ending}", tmp_path / f"p.{ending}"
    SAVERS[ending](frame[["label"]], truth)
    SAVERS[ending](frame[["pred"]].iloc[[2, 0, 3, 1]], path)
    for labels in (truth, frame[["label"]]):
        assert "same index values" in refusal(mq.read_predictions, path, truth=labels)


@pytest.mark.parametrize("index", [[0, 1, 2], pd.MultiIndex.from_tuples([(1, 1), (1, 2), (2, 1)])])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_file_and_a_series_are_held_to_their_indexes(tmp_path, index, ending):
    truth, path = pd.Series([0, 1, 1], index), tmp_path / f"p.{ending}"
    getattr(truth.to_frame("pred"), f"to_{ending}")(path)
    assert mq.measure(mq.read_predictions(path, truth=truth), "accuracy") == 1
    assert "same index values" in refusal(mq.read_predictions, path, truth=truth.iloc[::-1])


def test_the_named_index_of_a_series_can_be_the_ids(project):
    path = project.write("p.csv", "file,pred\nb,0\na,1\n")
    truth = pd.Series([1, 0], pd.Index(["a", "b"], name="file"))
    assert 'ids="file"' in refusal(mq.read_predictions, path, truth=truth)
    assert mq.measure(mq.read_predictions(path, truth=truth, ids="file"), "accuracy") == 1


@pytest.mark.parametrize(
    ("source", "truth"), [("id,pred\n", LABELS), ("id,pred\n7,A\n", "id,label\n")]
)
def test_a_side_with_no_rows_is_refused(project, source, truth):
    paths = project.write("p.csv", source), project.write("y.csv", truth)
    assert "has no rows, at most a header" in refusal(mq.read_predictions, paths[0], truth=paths[1])
