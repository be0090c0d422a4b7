import json
import sys

import pytest
from suites import FAILING_GATE, HEAD, PASSING, SUITE


def test_a_suite_without_gates_loads_and_prints_nothing(project):
    project.write("test_other.py", """
        import sys, pytest
        def test_fails():
            pytest.fail("for its own reasons")
        def test_light():
            assert not {"numpy", "pandas", "scipy", "yaml", "msgspec"} & set(sys.modules)
            assert len([name for name in sys.modules if "modelquality" in name]) == 6
    """)  # fmt: skip
    project.write("modelquality.yaml", "gates: [{metric: mcc, min: 0.1}]")
    run = project.pytest("test_other.py", GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY="summary.md")
    assert "1 failed, 1 passed" in run.stdout
    assert "model quality" not in run.stdout
    assert not (project.root / "summary.md").exists()


def test_a_small_run_loads_only_numpy(project):
    project.write("tests/test_model.py", SUITE.format("old") + """
    def test_light():
        import sys
        assert not {"pandas", "scipy", "matplotlib", "narwhals", "yaml"} & set(sys.modules)
    """)  # fmt: skip
    assert project.pytest("--modelquality-require-gates").returncode == 0


def test_a_classifiers_run_loads_no_other_task(project):
    project.write("modelquality.yaml", """
        predictions: {path: old.csv, task: classification, encoding: utf-8}
        gates: [{metric: accuracy, min: 0.5}]
    """)  # fmt: skip
    project.write("test_z.py", """
        import sys
        def test_light():
            loaded = {name.split(".")[2] for name in sys.modules if "modelquality.tasks." in name}
            assert loaded == {"task", "subject", "classes", "single_label"}
    """)  # fmt: skip
    assert "2 passed" in project.pytest().stdout


def test_the_import_hook_leaves_with_pytest(project):
    project.write("test_ok.py", PASSING)
    code = "import sys, pytest; pytest.main([]); print('finders:', sys.meta_path)"
    finders = project.run("python", "-c", code).stdout.partition("finders:")[2]
    assert "PathFinder" in finders
    assert "modelquality" not in finders


def test_a_run_without_a_terminal_still_reports(project):
    project.write("test_model.py", f"{HEAD}def test_a(): {FAILING_GATE}")
    assert project.pytest("-p", "no:terminal", "--modelquality-json=r.json").returncode == 1
    assert json.loads(project.read("r.json"))["verdict"] == "blocked"


@pytest.mark.parametrize(("flags", "status"), [
    ([], 1), (["--ignore=modelquality.yaml"], 0), (["--ignore-glob=*.yaml", "-n1"], 0),
], ids=["added", "ignored", "glob"])  # fmt: skip
def test_a_root_gate_file_joins_testpaths_unless_it_is_ignored(project, flags, status):
    project.write("pytest.ini", "[pytest]\ntestpaths = tests")
    project.write("tests/test_ok.py", PASSING)
    project.write("modelquality.yaml", "predictions: new.csv\ngates: [{metric: mcc, min: 0.99}]")
    assert project.pytest(*flags).returncode == status


@pytest.mark.parametrize("testpaths", [".", "tests/..", "tests *.yaml", "tests"])
def test_a_root_gate_file_runs_once_and_hides_no_other_test(project, testpaths):
    project.write("pytest.ini", f"[pytest]\ntestpaths = {testpaths}")
    project.write("tests/test_other.py", "def test_other(): assert False")
    project.write("modelquality.yaml", "predictions: old.csv\ngates: [{metric: mcc, min: 0.1}]")
    assert "1 failed, 1 passed" in project.pytest().stdout


@pytest.mark.parametrize("flag", ["json", "predictions"])
def test_a_url_in_a_flag_is_a_usage_error(project, flag):
    run = project.pytest(f"--modelquality-{flag}=s3://bucket/file")
    assert (run.returncode, "is a URL" in run.stdout) == (4, True)
    assert not (project.root / "s3:").exists()


def test_paths_are_shown_from_where_pytest_started(project):
    project.write("test_it.py", """
        import pytest_modelquality as mq

        def test_it(monkeypatch, tmp_path, load_predictions):
            monkeypatch.chdir(tmp_path)
            mq.assert_no_regression(load_predictions("new.csv"), "old.csv")
    """)  # fmt: skip
    assert project.pytest("--modelquality-json=r.json", "--modelquality-markdown=r.md").returncode
    assert '"file": "test_it.py"' in project.read("r.json")
    assert project.root.name not in project.read("r.json") + project.read("r.md").replace("\\", "")


def test_any_name_runs_and_is_reported_under_an_ascii_locale(project):
    gates = "[{metric: mcc, min: 0.1, name: pr\u00e9cis}, {metric: mcc, min: 0.99, name: \u7cbe}]"
    project.write("modelquality.yaml", f"predictions: old.csv\ngates: {gates}")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = project.pytest("-v", "--modelquality-markdown=r.md", **ascii_only)
    assert (run.returncode, "1 failed, 1 passed" in run.stdout) == (1, True)
    assert project.read("r.md").startswith("## Model quality: blocked")
    project.write("modelquality.yaml", f"predictions: \u00e9.csv\ngates: {gates}")
    assert sys.platform != "linux" or "Set PYTHONUTF8=1" in project.pytest(**ascii_only).stdout


def test_a_gate_file_of_any_name_is_reported_under_an_ascii_locale(project):
    """pytest's own cache, JUnit and xdist cannot take such a name, even of a Python file."""
    gates = "predictions: old.csv\ngates: [{metric: mcc, min: 0.99}]"
    project.write("pr\u00e9cis.modelquality.yaml", gates)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = project.pytest("-p", "no:cacheprovider", "--modelquality-json=r.json", **ascii_only)
    assert (run.returncode, json.loads(project.read("r.json"))["verdict"]) == (1, "blocked")
