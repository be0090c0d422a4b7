import pytest
from suites import FAILING_GATE, HEAD, UPDATE, closing_table

BASELINE_SUITE = """
    from pytest_modelquality import assert_no_regression, assert_recall

    def test_whole(preds):
        assert_no_regression(preds, baseline="baselines/b.csv")

    def test_part(preds):
        rare = preds.where(y_true="C")
        assert_recall(rare, cls="C", baseline="baselines/b.csv", max_drop=0.1, min=0.5)
"""


def test_an_update_never_picks_between_two_models_or_touches_a_users_file(project):
    project.write("test_model.py", """
        import pytest
        from pytest_modelquality import assert_no_regression

        @pytest.mark.parametrize("name", ["old.csv", "new.csv"])
        def test_shared(load_predictions, name):
            assert_no_regression(load_predictions(name), baseline="b.csv")

        def test_own(load_predictions):
            assert_no_regression(load_predictions("new.csv"), baseline="old.csv")
    """)  # fmt: skip
    before = project.read("old.csv")
    run = project.pytest("--modelquality-update", "-n2", "-k", "shared")
    assert (run.returncode, "different data" in run.stdout) == (1, True)
    assert not (project.root / "b.csv").exists()
    run = project.pytest("--modelquality-update", "-k", "own")
    assert (run.returncode, "was not updated" in run.stdout) == (1, True)
    assert project.read("old.csv") == before


def test_a_gate_that_could_not_be_checked_stores_nothing(project):
    project.write("test_model.py", """
        import pytest
        from pytest_modelquality import assert_no_regression

        @pytest.mark.no_gate
        @pytest.mark.xfail
        def test_a(load_predictions):
            assert_no_regression(load_predictions("old.csv"), baseline="b.csv", by="misspelt")
    """)  # fmt: skip
    assert project.pytest(UPDATE).returncode == 0
    assert not (project.root / "b.csv").exists()


OLD, NEW = "--modelquality-predictions=old.csv", "--modelquality-predictions=new.csv"
STORED = "suite/baselines/b.csv"


@pytest.fixture
def stored(project):
    """The text of a baseline that an update has stored from old.csv."""
    project.write("suite/test_model.py", BASELINE_SUITE)
    assert project.pytest(OLD, UPDATE).returncode == 0
    return project.read(STORED)


def test_a_missing_baseline_fails_and_names_the_flag(project):
    project.write("suite/test_model.py", BASELINE_SUITE)
    run = project.pytest(OLD)
    assert ("2 failed" in run.stdout, UPDATE in run.stdout) == (True, True)


def test_an_update_accepts_a_worse_model_and_shows_old_against_new(project, stored):
    update = project.pytest(NEW, UPDATE, "-k", "whole", "-n1")
    assert "0.800 -> 0.000" in closing_table(update)
    assert f"baseline {STORED}: updated" in update.stdout
    assert project.read(STORED) != stored
    assert project.pytest(NEW, "-k", "whole").returncode == 0


def test_an_update_repairs_a_damaged_baseline(project, stored):
    project.write(STORED, stored[:-20])
    assert project.pytest(OLD, UPDATE).returncode == 0
    assert project.read(STORED) == stored


@pytest.mark.parametrize(("code", "flags"), [
    (FAILING_GATE, []),
    ("raise KeyboardInterrupt", []),
    ("pytest.exit('enough', returncode=0)", []),
    ("pass", ["--modelquality-json=old.csv/r.json"]),
], ids=["failed", "interrupted", "stopped", "unwritable-report"])  # fmt: skip
def test_an_update_that_does_not_end_well_writes_nothing_anywhere(project, code, flags):
    project.write("suite/test_model.py", BASELINE_SUITE)
    project.write("suite/test_z.py", f"{HEAD}def test_z(): {code}")
    (temporary := project.root / "temporary").mkdir()
    run = project.pytest(OLD, UPDATE, *flags, TMPDIR=str(temporary))
    assert f"baseline {STORED}: not updated" in run.stdout
    assert "wrote nothing: it takes a whole run that exits 0" in run.stdout
    assert [*project.root.glob("suite/baselines/*"), *temporary.iterdir()] == []
