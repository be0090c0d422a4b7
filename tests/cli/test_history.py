"""modelquality history."""

import re

import pytest
from repositories import commit, git
from suites import Page

from pytest_modelquality import read_predictions, write_baseline
from pytest_modelquality.cli.main import main


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def accept(model, path="b.csv.gz"):
    write_baseline(read_predictions(f"{model}.csv"), path)


def printed(capsys):
    return [re.split(r"  +", line) for line in capsys.readouterr().out.splitlines()]


def test_each_version_has_its_commit_date_and_metrics(project, capsys):
    accept("old", "a.csv.gz")
    first = commit(project.root, "First model")
    git(project.root, "mv", "a.csv.gz", "b.csv.gz")
    commit(project.root, "Only a new name")
    accept("new")
    second = commit(project.root, "Second model")
    accept("old")
    assert main(["history", "b.csv.gz"]) == 0
    header, *rows, (fall,), (note,) = printed(capsys)
    assert "without weights" in note
    assert fall.endswith(f"recall[C] fell from 0.800 to 0.000 ({second[:7]}).")
    date = git(project.root, "log", "-1", "--format=%cs", first)
    assert (header[:4], rows[0][1]) == (["commit", "date", "rows", "accuracy"], date)
    assert [(row[0], row[-6], row[-1]) for row in rows] == [
        (first[:7], "0.923", "First model"),
        (second[:7], "0.965", "Second model"),
        ("on disk", "0.923", "(not committed)"),
    ]


def test_a_damaged_version_is_named_and_left_out(project, capsys):
    accept("old", "b.csv")
    project.write("b.csv", project.read("b.csv")[:500])
    damaged = commit(project.root)
    accept("new", "b.csv")
    commit(project.root)
    assert main(["history", "b.csv"]) == 0
    assert f"{damaged[:7]} is left out: The baseline b.csv is truncated" in capsys.readouterr().out


def test_a_shallow_clone_says_that_there_may_be_more(project, capsys):
    accept("old")
    commit(project.root)
    git(project.root, "clone", "--depth=1", project.root.as_uri(), "shallow")
    assert main(["history", "shallow/b.csv.gz"]) == 0
    assert "git fetch --unshallow" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["old.csv", "no/such.csv", "b.csv.gz"])
def test_what_is_no_committed_baseline_is_refused(project, capsys, name):
    commit(project.root)
    accept("old")
    assert main(["history", name]) == 2
    assert f"git has no stored baseline at {name}" in capsys.readouterr().err


def test_the_page_has_every_version_and_can_be_written_again(project):
    accept("old")
    commit(project.root, "<script>alert(1)</script>")
    accept("new")
    commit(project.root)
    assert [main(["history", "b.csv.gz", "--html", "h.html"]) for _ in range(2)] == [0, 0]
    page = Page(project.read("h.html"))
    assert "script" not in page.tags
    assert [part for part in ("0.923", "0.965", "<script>alert") if part not in page.text] == []


def test_the_page_starts_with_the_charts_and_marks_the_step(project):
    accept("old")
    commit(project.root)
    accept("new")
    subject = "Replace the tokenizer with the shared one, and drop the old table of rare words"
    step = commit(project.root, subject)[:7]
    assert main(["history", "b.csv.gz", "--html", "h.html"]) == 0
    page = project.read("h.html")
    assert page.index("<figcaption>recall[C]") < page.index("<svg") < page.index("<table")
    assert f"worst step: fell from 0.800 to 0.000 ({step})" in " ".join(page.split())
    assert subject in page
