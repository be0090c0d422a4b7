import json

import pytest
from suites import ON_GITHUB, closing_table


def test_gates_are_recorded_wherever_they_run(project):
    project.write("test_model.py", """
        import pytest
        from concurrent.futures import ThreadPoolExecutor
        from pytest_modelquality import GateFailed, assert_recall

        pytestmark = pytest.mark.predictions("new.csv")

        def test_thread(preds):
            with ThreadPoolExecutor() as pool:
                pool.submit(assert_recall, preds, cls="A", min=0.9).result()

        def test_caught(preds):
            with pytest.raises(GateFailed):
                assert_recall(preds, cls="C", min=0.7)

        @pytest.mark.xfail(raises=GateFailed)
        def test_known(preds):
            assert_recall(preds, cls="C", min=0.7)

        @pytest.fixture
        def checked(preds):
            yield
            assert_recall(preds, cls="B", min=0.7)

        def test_teardown(checked):
            pass
    """)  # fmt: skip
    run = project.pytest("-n1", "--modelquality-require-gates")
    assert run.returncode == 0
    for row in (
        "passed test_thread",
        "failed (expected) test_caught",
        "failed (expected) test_known",
        "passed test_teardown",
    ):
        assert row in closing_table(run)


@pytest.mark.parametrize(("ending", "blocking"), [
    ("assert 1 == 2", []),
    ("mq.assert_accuracy(new, min=1)", ["accuracy"]),
    ("pytest.fail(f'gathered: {caught.value}')", ["recall"]),
    ("raise KeyError from caught.value", ["recall"]),
])  # fmt: skip
def test_a_caught_gate_blocks_only_if_its_test_fails_for_it(project, ending, blocking):
    project.write("test_it.py", f"""
        import pytest, pytest_modelquality as mq

        def test_it():
            new = mq.read_predictions("new.csv")
            with pytest.raises(mq.GateFailed) as caught:
                mq.assert_recall(new, cls="C", min=0.7)
            {ending}
    """)  # fmt: skip
    run = project.pytest("--modelquality-json=r.json")
    report = json.loads(project.read("r.json"))
    assert (run.returncode, report["verdict"]) == (1, "blocked" if blocking else "incomplete")
    assert [one["metric"] for one in report["checks"] if not one["expected_to_fail"]] == blocking


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_each_subtest_is_recorded_once(project):
    project.write("test_model.py", """
        import pytest
        from pytest_modelquality import assert_recall

        @pytest.mark.predictions("new.csv")
        def test_classes(preds, subtests):
            for cls in "ABC":
                with subtests.test(cls):
                    assert_recall(preds, cls=cls, min=0.7)
    """)  # fmt: skip
    for flags in ([], ["-n1"]):
        run = project.pytest(*flags)
        assert run.returncode == 1
        assert "3 checks: 1 failed, 2 passed\n" in run.stdout
        assert "-0.700 FAILED" in closing_table(run)


def test_only_an_error_from_the_library_is_an_unchecked_gate(project):
    project.write("test_model.py", """
        import pytest, pytest_modelquality as mq

        pytestmark = pytest.mark.predictions("old.csv")

        def test_measures(preds):
            assert mq.measure(preds, "accuracy") > 0.99

        def test_misspelt(preds):
            mq.assert_accuracy(preds, min=0.9)
            mq.assert_recall(preds, clas="C", min=0.7)
    """)  # fmt: skip
    assert "2 failed" in project.pytest("--modelquality-json=r.json").stdout
    errors = json.loads(project.read("r.json"))["errors"]
    assert [error["test"] for error in errors] == ["test_model.py::test_misspelt"]


def test_an_annotations_path_starts_at_the_repository(project):
    project.write("candidate/.git/HEAD", "ref: refs/heads/main")
    gates = "predictions: ../../new.csv\ngates: [{metric: mcc, min: 0.99}]"
    project.write("candidate/gates/modelquality.yaml", gates)
    run = project.pytest(cwd="candidate/gates", GITHUB_WORKSPACE=str(project.root), **ON_GITHUB)
    assert "::error file=gates/modelquality.yaml,line=2," in run.stdout


@pytest.mark.parametrize("flags", [[], ["-n1"]], ids=["plain", "xdist"])
def test_xfail_excuses_a_gate_that_failed_and_none_that_was_not_checked(project, flags):
    project.write("test_it.py", """
        import unittest, pytest, pytest_modelquality as mq
        pytestmark, new = pytest.mark.xfail, mq.read_predictions("new.csv")

        def test_fails(): mq.assert_recall(new, cls="C", min=0.7)
        def test_other_failure(): raise KeyError
        def test_class(): mq.assert_recall(new, cls="Z", min=0.7)
        def test_baseline(): mq.assert_no_regression(new, "missing.csv")
        def test_keyword(): mq.assert_accuracy(new, mni=0.7)
        def test_fixture(preds): pass

        @pytest.mark.no_gate
        def test_no_gate(): mq.read_predictions("missing.csv")

        def test_group():
            with pytest.raises(mq.InputError) as caught: mq.read_predictions("missing.csv")
            raise ExceptionGroup("tasks", [KeyError(), caught.value])
    """)  # fmt: skip
    project.write("test_unit.py", """
        import unittest, pytest_modelquality as mq
        new = mq.read_predictions("new.csv")

        class Tests(unittest.TestCase):
            @unittest.expectedFailure
            def test_unit(self): mq.assert_recall(new, cls="Z", min=0.7)

            @unittest.expectedFailure
            def test_file(self): mq.read_predictions("missing.csv")

            @unittest.expectedFailure
            def test_fails(self): mq.assert_recall(new, cls="C", min=0.7)
    """)  # fmt: skip
    run = project.pytest("--modelquality-json=r.json", *flags)
    report = json.loads(project.read("r.json"))
    assert (run.returncode, report["verdict"], "4 xfailed" in run.stdout) == (1, "blocked", True)
    unchecked = {error["test"].rpartition("test_")[2] for error in report["errors"]}
    assert unchecked == {"class", "baseline", "keyword", "fixture", "unit", "file", "group"}
