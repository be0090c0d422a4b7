import os

import pytest

from pytest_modelquality import InputError
from pytest_modelquality.base.results import Concession, Run
from pytest_modelquality.reports.files import KINDS, ReportFile

OTHER_FILES = [
    "label,pred\na,a\n",
    "# modelquality baseline, format 1; rows=1\n",
    '[{"label": "a", "pred": "a"}]',
    '{"format": 1, "passed": true, "students": 30}',
    "## Model quality: our notes\n\nWhat we learnt.",
    '<!doctype html>\n<html lang="en">\n<head>\n<title>Home</title>',
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("text", OTHER_FILES)
def test_any_other_file_is_left_alone(tmp_path, kind, text):
    (path := tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match="never overwritten"):
        ReportFile(kind, path).write("a report")
    assert path.read_text() == text


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_file_or_an_earlier_report_is_replaced(tmp_path, kind):
    file = ReportFile(kind, tmp_path / "file")
    file.path.touch()
    file.claim()
    file.write(file.render(Run([], verdict="blocked")))
    file.claim()
    assert "blocked" not in file.path.read_text()


def test_a_report_of_another_kind_is_left_alone(tmp_path):
    ReportFile("json", tmp_path / "file").claim()
    with pytest.raises(InputError, match="not an earlier markdown report"):
        ReportFile("markdown", tmp_path / "file").claim()


def test_show_writes_its_page_over_no_other_file(project):
    before = project.read("old.csv")
    assert project.run("modelquality", "show", "new.csv", "--html", "old.csv").returncode == 2
    assert project.read("old.csv") == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_that_was_cut_anywhere_is_replaced(tmp_path, kind):
    file = ReportFile(kind, tmp_path / "file")
    conceded = [Concession("new baseline", "b.csv", 1, "text")]
    whole = file.render(Run([], verdict="passed", concessions=conceded))
    for length in range(400):
        file.path.write_text(whole[:length])
        file.write("new")
        assert file.path.read_text() == "new"


def test_a_reader_of_the_earlier_report_is_not_disturbed(tmp_path):
    file = ReportFile("json", tmp_path / "file")
    file.claim()
    before = file.path.read_text()
    os.link(file.path, tmp_path / "opened")
    file.write(file.render(Run([], verdict="blocked")))
    assert (tmp_path / "opened").read_text() == before != file.path.read_text()
