import json
import re

import pytest
from suites import EARLIER_REPORTS, FAILING_GATE, HEAD, ON_GITHUB, PASSING, REPORTS, Page


def hook(signature, body):
    return f"import pytest\ndef pytest_{signature}:\n    {body}\n"


def case(status, verdict, test="def test_z(): pass", conftest="", flags=()):
    return status, verdict, {"test_z.py": HEAD + test, "conftest.py": conftest}, flags


GATE_FAILS = f"def test_z(): {FAILING_GATE}"
CAUGHT = f"""
def test_z():
    with pytest.raises(mq.GateFailed): {FAILING_GATE}
    pytest.fail("the model is not good enough")
"""
IN_A_FIXTURE = """
@pytest.fixture
def device(): {}
def test_z(device): pass
"""
CASES = """
@pytest.mark.gate("accuracy", min=0.7)
@pytest.mark.parametrize("n", range(4))
def test_z(n, record_prediction): record_prediction(label=n % 2, pred={})
"""
# Beside one gate that passes. A pair of statuses is that without xdist, and that with it.
ENDINGS = {
    "passed": case(0, "passed"),
    "nothing-checked": case(0, "incomplete", flags=["-k", "test_z"]),
    "gate-failed": case(1, "blocked", GATE_FAILS),
    "bad-input": case(1, "blocked", "def test_z(): mq.read_predictions('missing.csv')"),
    "cases-passed": case(0, "passed", CASES.format("n % 2")),
    "cases-failed": case(1, "blocked", CASES.format("0")),
    "case-missing": case(1, "blocked", CASES.format("n % 2 if n else pytest.skip()")),
    "some-cases": case(0, "incomplete", CASES.format("n % 2"), flags=["test_z.py::test_z[0]"]),
    "wrong-marker": case((2, 1), "incomplete", CASES.format("0").replace("min", "mni")),
    "stopped-early": case((1, 2), "incomplete", "def test_y(): assert 0", flags=["-x"]),
    "import-error": case((2, 1), "incomplete", "import not_installed"),
    "ctrl-c": case(2, "incomplete", "def test_z(): raise KeyboardInterrupt"),
    "killed": case((9, 1), "incomplete", "def test_z(): os._exit(9)"),
    "internal-error": case(3, "incomplete", conftest=hook("runtest_logfinish()", "1 / 0")),
    "broken-conftest": case(4, "incomplete", conftest="import not_installed"),
    "unknown-flag": case(4, "incomplete", flags=["--no-such-flag"]),
    "nothing-selected": case(5, "incomplete", flags=["-k", "no_such_test"]),
    "failed-by-a-plugin": case(
        7, "incomplete", conftest=hook("sessionfinish(session)", "session.exitstatus = 7")
    ),
    "excused-by-a-plugin": case(
        1, "blocked", GATE_FAILS, hook("sessionfinish(session)", "session.exitstatus = 0")
    ),
    "caught-and-excused": case(
        1, "incomplete", CAUGHT, hook("sessionfinish(session)", "session.exitstatus = 0")
    ),
    "fixture-failed": case(1, "incomplete", IN_A_FIXTURE.format("1 / 0")),
    "fixture-xfailed": case(0, "passed", IN_A_FIXTURE.format("pytest.xfail('no GPU')")),
    "crash-at-the-very-end": case(1, "incomplete", conftest=hook("unconfigure()", "1 / 0")),
}  # fmt: skip
# These happen before the workers start, or after they have ended.
WITHOUT_WORKERS = {
    "broken-conftest", "unknown-flag", "failed-by-a-plugin", "crash-at-the-very-end",
}  # fmt: skip


@pytest.mark.parametrize(("ending", "workers"), [
    *((ending, 0) for ending in ENDINGS),
    *((ending, 1) for ending in ENDINGS if ending not in WITHOUT_WORKERS),
])  # fmt: skip
def test_every_report_agrees_with_the_exit_status(project, ending, workers):
    status, verdict, files, flags = ENDINGS[ending]
    for name, text in {"test_ok.py": PASSING, **files, **EARLIER_REPORTS}.items():
        project.write(name, text)
    run = project.pytest(*REPORTS, *flags, f"-n{workers}", **ON_GITHUB)
    assert run.returncode == (status[workers] if isinstance(status, tuple) else status)

    report = json.loads(project.read("out/r.json"))
    assert (report["verdict"], report["passed"]) == (verdict, verdict == "passed")
    texts = [project.read("out/r.md"), Page(project.read("out/r.html")).text]
    if report["exit_status"] is not None:
        texts += [project.read("summary.md"), run.stdout]
        assert ("\n::error " in run.stdout) == (run.returncode != 0)
    for text in texts:
        assert set(re.findall(r"Model quality: (\w+)", text)) == {verdict}
        assert report["cause"] in text.replace("\\", "")


def test_a_run_that_is_stopped_with_status_0_has_not_passed(project):
    project.write("test_ok.py", PASSING + "def test_stop(): pytest.exit('enough', returncode=0)")
    assert "Model quality: incomplete. The run was stopped" in project.pytest().stdout
