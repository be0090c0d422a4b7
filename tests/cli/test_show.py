"""modelquality show."""

import pytest
from cases import DATA

from pytest_modelquality.cli.main import main


@pytest.fixture
def show(project, monkeypatch, capsys):
    """Run the command, and give what it printed with single spaces."""
    monkeypatch.chdir(project.root)

    def run(*arguments):
        assert main(["show", *arguments]) == 0
        return " ".join(capsys.readouterr().out.split())

    return run


@pytest.mark.parametrize("part", ["A 895 5 0", "accuracy 0.965", "would fail", "recall[C] fell"])
def test_it_prints_the_matrix_the_metrics_and_the_comparison(show, part):
    assert part in show("new.csv", "--baseline", "old.csv")


def test_it_prints_the_metrics_of_scores(show):
    assert "auc[1] 0.833" in show(str(DATA / "churn.csv"))


def test_it_writes_a_page_into_a_new_folder(show, project):
    show("new.csv", "--baseline", "old.csv", "--html", "out/r.html")
    assert "Change from the baseline" in project.read("out/r.html")


def test_a_file_of_labels_alone_is_refused(project, capsys):
    assert main(["show", str(project.write("p.csv", "label\na\n"))]) == 2
    assert "neither predictions nor scores" in capsys.readouterr().err


def test_it_prints_the_broken_rows_only_when_asked(show):
    header = "8 broken rows: id y_true old new 990 C C A"
    assert header in show("new.csv", "--baseline", "old.csv", "--broken")
    assert header not in show("new.csv", "--baseline", "old.csv")


def test_broken_rows_need_a_baseline(project, capsys):
    assert main(["show", str(project.root / "new.csv"), "--broken"]) == 2
    assert "Add --baseline" in capsys.readouterr().err


def test_the_terminal_names_the_classes_of_what_was_not_measured(project):
    project.write(
        "p.csv", "y_true,y_pred,y_score\n" + "cat,cat,0.9\ndog,dog,0.2\ndog,cat,0.6\n" * 9
    )
    said = project.run("modelquality", "show", "p.csv").stdout.partition("not measured")[2]
    assert ('"cat", "dog"' in said, '"..."' in said) == (True, False)
