"""One label a line."""

import pytest
from cases import refusal

import pytest_modelquality as mq


def accuracy(source, **options):
    return mq.measure(mq.read_predictions(source, **options), "accuracy")


def test_lines_pair_by_position_under_an_optional_header(project):
    truth = project.write("labels.txt", "a, b\nc\nc\n\n")
    assert accuracy(project.write("p.txt", "pred\na, b\nc\nd\n"), truth=truth) == 2 / 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [("c\nc\n", "3 true labels"), ("c\n\nc\n", "p.txt, line 2"), ("c\nc\nc\0\0", "NUL")],
)
def test_a_missing_line_is_refused(project, text, cause):
    assert cause in refusal(accuracy, project.write("p.txt", text), truth=["c"] * 3)


@pytest.mark.parametrize(
    "text",
    ["1\ta\n2\tb\n3\ta\n", "a,a\nb,a\nb,b\n", "x.jpg 0\ny.jpg 1\nz.jpg 0\n", "0 1\n1 0\n0 1\n"],
)
def test_a_table_is_not_taken_for_labels(project, text):
    path, truth = project.write("p.txt", text), project.write("labels.txt", text)
    assert "looks like a table" in refusal(accuracy, path, truth=truth)
    assert accuracy(path, truth=truth, classes=sorted(set(text.splitlines()))) == 1


@pytest.mark.parametrize("text", ["class 1\nclass 2\nclass 1\n", "New York\nSan Jose\nLas Vegas\n"])
def test_labels_may_hold_spaces(project, text):
    assert accuracy(project.write("p.txt", text), truth=project.write("labels.txt", text)) == 1


def test_a_usual_name_is_a_header_above_numbers_and_a_value_among_words(project):
    assert accuracy(project.write("p.txt", "target\n0\n1\n"), truth=[0, 0]) == 0.5
    assert accuracy(project.write("p.txt", "gold\niron\n"), truth=["gold", "gold"]) == 0.5
