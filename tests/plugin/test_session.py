import pytest
from suites import PASSING, PASSING_GATE, REQUIRE, UPDATE


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_only_the_last_attempt_of_a_test_counts(project):
    project.write("test_model.py", f"""
        import pytest, pytest_modelquality as mq

        @pytest.fixture
        def checked_after():
            yield
            {PASSING_GATE}

        def test_flaky(request, subtests, checked_after):
            with subtests.test():
                {PASSING_GATE}
            assert request.node.execution_count == 2
    """)  # fmt: skip
    run = project.pytest("--reruns=1")
    assert (run.returncode, "2 checks: 2 passed\n" in run.stdout) == (0, True)


def test_required_gates_refuse_an_update_on_ci(project):
    project.write("test_ok.py", PASSING)
    run = project.pytest(REQUIRE, UPDATE, CI="true")
    assert (run.returncode, "would accept any model" in run.stdout) == (4, True)
    assert project.pytest(REQUIRE, UPDATE).returncode == 0


@pytest.mark.parametrize("scope", ["function", "module", "session"])
def test_a_gate_in_a_fixture_counts_once_after_a_rerun(project, scope):
    project.write("test_it.py", f"""
        import pytest, pytest_modelquality as mq

        @pytest.fixture(scope="{scope}")
        def gated():
            mq.assert_no_regression(mq.read_predictions("old.csv"), "b.csv")

        def test_flaky(gated, request): assert request.node.execution_count == 3
        def test_next(): pass
    """)  # fmt: skip
    for flag in UPDATE, REQUIRE:
        run = project.pytest("--reruns=2", flag)
        assert (run.returncode, "with 1 gate checked" in run.stdout) == (0, True)
