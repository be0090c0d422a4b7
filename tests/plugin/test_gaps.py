import re

import pytest
from suites import PASSING, PASSING_GATE, REQUIRE, SUITE


@pytest.mark.parametrize(("flag", "status"), [("new.csv", 1), ("", 1), ("tests/../old.csv", 0)])
def test_a_flag_that_no_test_read_is_not_green(project, flag, status):
    project.write("tests/test_model.py", SUITE.format("old"))
    run = project.pytest(f"--modelquality-predictions={flag}", "-n1")
    assert (run.returncode, "no gate checked" in run.stdout) == (status, bool(status))


def test_required_gates_must_exist(project):
    project.write("pytest.ini", "[pytest]\nmodelquality_require_gates = true")
    project.write("test_other.py", "def test_nothing(): pass")
    run = project.pytest()
    assert (run.returncode, "no gate was checked" in run.stdout) == (1, True)
    assert project.pytest("--collect-only").returncode == 0


def test_a_flag_whose_file_is_only_loaded_is_not_green(project):
    project.write("test_ok.py", PASSING + "def test_loads(preds): pass")
    run = project.pytest("--modelquality-predictions=new.csv")
    assert (run.returncode, "no gate checked new.csv" in run.stdout) == (1, True)


@pytest.mark.parametrize("flags", [[], ["-n2"]], ids=["plain", "xdist"])
def test_every_kind_of_skip_fails_required_gates(project, flags):
    project.write("test_ok.py", PASSING)
    project.write("folder/conftest.py", "import pytest\npytest.importorskip('not_installed')")
    project.write("folder/test_inside.py", "def test_inside(): pass")
    project.write("test_module.py", "import pytest\npytest.importorskip('not_installed')")
    project.write("test_a.py", f"""
        import pytest, pytest_modelquality as mq

        @pytest.mark.skip
        def test_marked(): pass

        def test_halfway():
            {PASSING_GATE}
            pytest.skip()

        @pytest.mark.xfail(run=False)
        def test_not_run(): pass

        @pytest.mark.xfail
        def test_crash():
            {PASSING_GATE}
            raise KeyError
    """)  # fmt: skip
    run = project.pytest(REQUIRE, *flags)
    assert run.returncode == 1
    assert re.findall(r'"(?:test_a.py::)?(.*?)"', run.stdout.partition("were skipped")[2]) == [
        "folder", "test_crash", "test_halfway", "test_marked", "test_not_run",
        "test_module.py",
    ]  # fmt: skip


def test_a_skip_that_is_marked_or_deselected_is_allowed(project):
    project.write("test_ok.py", PASSING)
    project.write("test_a.py", """
        import pytest

        @pytest.mark.no_gate
        @pytest.mark.skip
        def test_marked(): pass

        @pytest.mark.skip
        def test_left_out(): pass
    """)  # fmt: skip
    assert project.pytest(REQUIRE, "--strict-markers", "-k", "not left_out", "-n1").returncode == 0


def test_a_run_that_is_stopped_with_status_0_fails_required_gates(project):
    project.write("test_ok.py", PASSING + "def test_stop(): pytest.exit('enough', returncode=0)")
    run = project.pytest(REQUIRE)
    assert (run.returncode, "stopped before its last test" in run.stdout) == (1, True)
