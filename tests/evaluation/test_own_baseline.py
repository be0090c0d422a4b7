"""A file is not its own baseline, however it is named."""

import pytest
from cases import failure, passes, refusal

import pytest_modelquality as mq

TWO_MODELS = (
    "id,label,pred,was,score,model\n1,1,0,1,0.4,a\n2,0,0,0,0.1,a\n3,1,1,1,0.8,b\n4,0,0,0,0.2,b\n"
)


@pytest.fixture
def path(project):
    return project.write("out/p.csv", TWO_MODELS)


@pytest.mark.parametrize(
    "baseline",
    [
        lambda path: path,
        lambda path: path.parent,
        lambda path: path.parent / "*.csv",
        lambda path: path.parent / ".." / "out" / "p.csv",
        mq.read_predictions,
        lambda path: mq.read_predictions(path, pos_label=1),
    ],
    ids=["path", "folder", "pattern", "detour", "read-again", "read-with-an-idle-option"],
)
def test_the_file_under_test_is_refused(path, baseline):
    text = refusal(mq.assert_no_regression, mq.read_predictions(path), baseline(path))
    assert "the very file under test" in text


def test_a_link_to_it_is_refused(path, project):
    (project.root / "link.csv").hardlink_to(path)
    text = refusal(mq.assert_no_regression, mq.read_predictions(path), project.root / "link.csv")
    assert "the very file" in text


@pytest.mark.parametrize("view", [lambda p: p.where(model="a"), lambda p: p.at_threshold(0.3)])
def test_a_view_of_it_is_refused(path, view):
    assert "the very file" in refusal(
        mq.assert_no_regression, view(mq.read_predictions(path)), path
    )


def test_another_column_is_another_model(path):
    old, new = mq.read_predictions(path, y_pred="was"), mq.read_predictions(path)
    assert "fell" in failure(mq.assert_recall, new, baseline=old, max_drop=0)


def test_another_threshold_is_another_model(path):
    preds = mq.read_predictions(path)
    assert "fell" in failure(mq.assert_recall, preds, baseline=preds.at_threshold(0.3), max_drop=0)


def test_other_rows_are_another_model(path):
    preds = mq.read_predictions(path, ids=False)
    old, new = preds.where(model="b"), preds.where(model="a")
    assert "fell" in failure(mq.assert_recall, new, baseline=old, max_drop=0)


def test_a_copy_is_another_file(path, project):
    copy = project.write("copy.csv", TWO_MODELS)
    assert passes(mq.assert_no_regression, mq.read_predictions(path), copy)


def test_a_file_that_was_written_anew_is_another_model(path):
    old = mq.read_predictions(path)
    path.write_text(TWO_MODELS.replace("0.8", "0.85"))
    assert passes(mq.assert_no_regression, mq.read_predictions(path), old)


def test_a_view_of_it_is_no_baseline_for_the_whole(path):
    preds = mq.read_predictions(path)
    assert "the very file" in refusal(mq.assert_no_regression, preds, preds.where(model="a"))
