import re

from suites import FAILING_GATE

THREADS = f"""
    import threading, pytest, pytest_modelquality as mq
    from concurrent.futures import ThreadPoolExecutor
    from multiprocessing.pool import ThreadPool

    def failing():
        {FAILING_GATE}

    def submitted(function, *arguments):
        with ThreadPoolExecutor() as pool:
            return pool.submit(function, *arguments)

    def test_lost_in_a_future():
        submitted(failing)

    def test_lost_in_a_thread():
        thread = threading.Thread(target=failing)
        thread.start()
        thread.join()

    def test_lost_in_a_pool():
        with ThreadPool(1) as pool:
            pool.apply_async(failing).wait()

    @pytest.mark.xfail(raises=mq.GateFailed)
    def test_lost_bad_input():
        submitted(failing)
        submitted(mq.read_predictions, "missing.csv")

    @pytest.fixture
    def future():
        return submitted(failing)

    def test_lost_in_a_fixture(future):
        pass

    def test_caught_around_result(future):
        with pytest.raises(mq.GateFailed):
            future.result()

    def test_caught_in_the_thread():
        def catching():
            with pytest.raises(mq.GateFailed):
                failing()
        submitted(catching).result()

    @pytest.mark.xfail(raises=mq.GateFailed, strict=True)
    def test_expected():
        submitted(failing)
"""


def test_a_failure_that_is_lost_in_a_thread_fails_its_test(project):
    project.write("test_a.py", THREADS)
    run = project.pytest("-k", "lost")
    assert re.search(r"= 5 failed, 3 deselected(, 1 warning)? in", run.stdout)
    assert "blocked. 5 gates failed. 1 gate could not be checked." in run.stdout
    assert "lost there" in run.stdout


def test_a_failure_in_a_thread_may_be_caught_or_expected(project):
    project.write("test_a.py", THREADS)
    run = project.pytest("-k", "not lost")
    assert (run.returncode, "2 passed, 5 deselected, 1 xfailed" in run.stdout) == (0, True)


def test_a_misspelt_keyword_that_is_lost_in_a_thread_fails_its_test(project):
    project.write("test_model.py", """
        from concurrent.futures import ThreadPoolExecutor
        from pytest_modelquality import assert_no_regression, read_predictions

        def test_model():
            with ThreadPoolExecutor() as pool:
                pool.submit(assert_no_regression, read_predictions("new.csv"), basline="old.csv")
    """)  # fmt: skip
    run = project.pytest()
    assert (run.returncode, "basline" in run.stdout) == (1, True)


def test_a_lost_failure_is_told_once(project):
    project.write("test_a.py", THREADS)
    assert project.pytest("-k", "lost_in_a_future").stdout.count("rows of class C were found") == 1
