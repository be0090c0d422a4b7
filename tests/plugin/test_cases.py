import json
from xml.etree import ElementTree

import pytest
from suites import REQUIRE, UPDATE

HEAD = "import os, pytest, pytest_modelquality as mq\n"
# The first WRONG of 20 answers are wrong, and MISHAP runs in the eighth case.
ANSWERS = f"""{HEAD}
@pytest.mark.predictions(task="per_item", values={{"ok": "higher"}})
@pytest.mark.gate("mean", min=0.9)
@pytest.mark.gate("no_regression", baseline="b.csv")
@pytest.mark.parametrize("n", range(20), ids="q{{}}".format)
def test_answer(n, record_prediction, request):
    if n != 7 or eval(os.environ.get("MISHAP", "None")) != "quiet":
        record_prediction(ok=n >= int(os.environ.get("WRONG", 1)))
"""
BASELINE = (
    "# modelquality baseline, format 2; task=per_item; rows=20; ids=1; values=ok; better=higher\n"
    "id,value_ok\nq0,0.0\n" + "".join(f"q{n},1.0\n" for n in range(1, 20))
)


@pytest.fixture
def answers(project):
    project.write("test_it.py", ANSWERS)
    project.write("b.csv", BASELINE)
    return project


def run(project, *flags, **env):
    """The run, and its JSON report."""
    ended = project.pytest("--modelquality-json=r.json", *flags, **env)
    return ended, json.loads(project.read("r.json"))


def values(report):
    return [check["value"] for check in report["checks"]]


MODES = ["load", "loadscope", "loadfile", "loadgroup", "worksteal", "each"]


@pytest.mark.parametrize("flags", [[], *(["-n2", f"--dist={mode}"] for mode in MODES)], ids=str)
def test_each_gate_is_one_test_on_all_the_rows(answers, flags):
    ended, report = run(answers, "--junitxml=j.xml", *flags, WRONG="8")
    assert (ended.returncode, report["verdict"], values(report)) == (1, "blocked", [0.6, 0.6])
    assert "broken for mean[ok]: test_it.py::test_answer[q1], " in ended.stdout
    assert "to see the rows: pytest --modelquality-rows=" in ended.stdout
    tests = ElementTree.parse(answers.root / "j.xml").iter("testcase")
    failed = [test.get("name") for test in tests if test.find("failure") is not None]
    assert failed == ["gate-mean", "gate-no_regression"]


def test_the_order_of_tests_does_not_reach_the_baseline(answers):
    (answers.root / "b.csv").unlink()
    answers.write("conftest.py", "def pytest_collection_modifyitems(items): items.reverse()")
    assert answers.pytest(UPDATE, "-n2").returncode == 0
    assert answers.read("b.csv") == BASELINE


def test_of_reruns_only_the_last_counts(answers):
    flaky = "request.node.execution_count > 1 or (record_prediction(ok=False), 1 / 0)"
    ended, report = run(answers, "--reruns=2", MISHAP=flaky, WRONG="3")
    assert values(report) == [0.85, 0.85]
    assert "21 passed, 1 rerun" in ended.stdout


@pytest.mark.parametrize(("mishap", "flags", "said"), [
    ("1 / 0", [], "[q7] failed"),
    ("record_prediction(ok=True), 1 / 0", [], "[q7] failed"),
    ("pytest.skip()", [], "[q7] was skipped"),
    ("pytest.xfail()", ["-n2"], "[q7] xfailed"),
    ("'quiet'", [], "[q7] recorded nothing"),
    ("request.addfinalizer(lambda: 1 / 0)", [], "[q7] failed in teardown"),
    ("os._exit(9)", ["-n2"], "[q7] did not finish"),
    ("os._exit(9)", ["-n1", "--max-worker-restart=0"], "12 never reported"),
    ("1 / 0", ["-x"], "Not every test ran"),
    ("record_prediction(ok=object())", [], "record_prediction takes text, numbers"),
    ("record_prediction(ok=__import__('numpy').timedelta64(1, 'ns'))", [], "not a timedelta64"),
    ("request.applymarker(pytest.mark.gate('mean', min=1))", [], "added after it was collected"),
])  # fmt: skip
def test_a_missing_case_checks_no_gate_and_stores_nothing(answers, mishap, flags, said):
    ended, report = run(answers, UPDATE, *flags, MISHAP=mishap, WRONG="0")
    assert (ended.returncode, report["passed"], report["checks"]) == (1, False, [])
    assert said in ended.stdout
    assert answers.read("b.csv") == BASELINE


@pytest.mark.parametrize("selection", [
    ["-k", "q7"], ["-k", "q7", "-n2"], ["test_it.py::test_answer[q7]"],
    ["--deselect=test_it.py::test_answer[q7]"],
], ids=str)  # fmt: skip
def test_some_of_the_cases_skip_the_gates(answers, selection):
    ended, report = run(answers, REQUIRE, *selection)
    assert (ended.returncode, report["verdict"], report["checks"]) == (1, "blocked", [])
    assert "of the 20 cases were selected" in ended.stdout


def test_last_failed_reruns_a_failed_case_alone_and_a_failed_gate_whole(answers):
    answers.pytest(MISHAP="1 / 0")
    assert "1 passed, 2 skipped" in answers.pytest("--lf").stdout
    answers.pytest(WRONG="8")
    assert "2 failed, 20 passed" in answers.pytest("--lf", WRONG="8").stdout


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_gates_id_runs_its_cases(answers, workers):
    assert "22 passed" in answers.pytest("test_it.py::test_answer::gate-mean", workers).stdout


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_missing_baseline_fails_the_gates_before_any_case_runs(answers, workers):
    (answers.root / "b.csv").unlink()
    ended, report = run(answers, workers)
    assert (ended.returncode, report["verdict"]) == (1, "blocked")
    assert "2 failed, 20 skipped" in ended.stdout
    assert "b.csv does not exist" in ended.stdout


def test_cases_that_no_gate_will_judge_need_no_baseline(answers):
    (answers.root / "b.csv").unlink()
    assert "1 passed, 2 skipped" in answers.pytest("-k", "q7").stdout
    answers.write("test_it.py", f"{ANSWERS}\npytestmark = pytest.mark.skipif(True, reason='')")
    assert "22 skipped" in answers.pytest().stdout


@pytest.mark.parametrize("label", ["label=n % 2, ", ""])
def test_agreement_is_a_gate_with_or_without_labels(project, label):
    project.write("test_it.py", HEAD + f"""
@pytest.mark.gate("agreement", baseline="b.csv", min=0.9)
@pytest.mark.parametrize("n", range(4))
def test_it(n, record_prediction):
    record_prediction({label}pred=0 if n < int(os.environ["WRONG"]) else n % 2)
""")  # fmt: skip
    assert project.pytest(UPDATE, WRONG="0").returncode == 0
    ended, report = run(project, WRONG="2")
    assert (ended.returncode, values(report)) == (1, [0.75])
    assert "first to disagree: test_it.py::test_it[1]" in ended.stdout


def test_a_gate_can_be_deselected(answers):
    (answers.root / "b.csv").unlink()
    ended, report = run(answers, "--deselect=test_it.py::test_answer::gate-no_regression", REQUIRE)
    assert (ended.returncode, report["verdict"], values(report)) == (0, "passed", [0.95])


def test_a_function_that_is_skipped_whole_skips_its_gates(answers):
    answers.write("test_it.py", f"{ANSWERS}\npytestmark = pytest.mark.skip('no key')")
    ended, report = run(answers)
    assert (ended.returncode, report["passed"], "22 skipped" in ended.stdout) == (0, False, True)


def test_an_empty_list_of_cases_fails_the_gates(answers):
    answers.write("test_it.py", ANSWERS.replace("range(20)", "[]"))
    ended, report = run(answers)
    assert (report["verdict"], "an empty list of cases" in ended.stdout) == ("blocked", True)


def test_a_folder_that_cannot_take_the_rows_is_refused_at_once(answers):
    assert answers.pytest("--modelquality-rows=b.csv").returncode == pytest.ExitCode.USAGE_ERROR


def test_saved_rows_are_shown_by_the_command_that_a_failure_gives(answers):
    ended = answers.pytest("--modelquality-rows=rows", "-n2", WRONG="8")
    command = ended.stdout.partition("to see the rows: ")[2].splitlines()[0].split()
    assert command[:3] == ["modelquality", "show", "rows/test_it.test_answer.jsonl"]
    assert "fell from 0.950 to 0.600" in answers.run(*command).stdout


def test_saved_rows_are_not_their_own_baseline(answers):
    answers.write("test_it.py", ANSWERS.replace("b.csv", "test_it.test_answer.jsonl"))
    answers.write("test_it.test_answer.jsonl", "")
    assert "the very file under test" in answers.pytest("--modelquality-rows=.").stdout


def test_every_worker_of_each_must_pass(answers):
    worse = "os.environ.update(WRONG='20') if os.environ['PYTEST_XDIST_WORKER'] == 'gw1' else 0"
    ended, report = run(answers, "-n2", "--dist=each", MISHAP=worse)
    assert (ended.returncode, set(values(report))) == (1, {0.95, 0.3})


GATE = '@pytest.mark.gate("accuracy", min=0.9)'
WRONG_MARKERS = {
    "@pytest.mark.no_gate": "needs a gate",
    '@pytest.mark.gate("acuracy", min=0.9)': 'Did you mean "accuracy"',
    '@pytest.mark.gate("accuracy", mni=0.9)': "has no key",
    '@pytest.mark.gate("accuracy", min=90)': "outside the range",
    '@pytest.mark.gate("accuracy")': "has no limit",
    '@pytest.mark.gate("accuracy", 0.9)': "takes one metric",
    "@pytest.mark.gate": "takes one metric",
    '@pytest.mark.gate("mean", min=0.9)': "not a metric of task",
    '@pytest.mark.gate("no_regression", baseline=object())': "a marker takes text",
    f'{GATE}\n@pytest.mark.predictions("old.csv")': "names a file",
    f'{GATE}\n@pytest.mark.predictions(values="ok")': 'is for task="per_item"',
    f'{GATE}\n@pytest.mark.predictions(tsak="per_item")': "predictions has no key",
    f'{GATE}\n@pytest.mark.predictions(task="per_item", values={{"ok": "up"}})': "direction",
    f'{GATE}\ndef test_silent(): pass\n{GATE}': "records nothing",
    f'{GATE}\n@pytest.mark.parametrize("n", [1, pytest.param(2, marks={GATE[1:]})])': "go on the",
}  # fmt: skip


@pytest.mark.parametrize(("workers", "status"), [("-n0", 2), ("-n1", 1)])
def test_wrong_markers_are_errors_before_any_case_runs(project, workers, status):
    for number, markers in enumerate([GATE, *WRONG_MARKERS]):
        arguments = "n, record_prediction" if "parametrize" in markers else "record_prediction"
        test = f"def test_it({arguments}): open('ran', 'w').close()"
        project.write(f"test_{number}.py", f"{HEAD}{markers}\n{test}")
    ended = project.pytest(workers)
    assert (ended.returncode, (project.root / "ran").exists()) == (status, False)
    for number, said in enumerate(WRONG_MARKERS.values(), 1):
        assert said in ended.stdout.partition(f"\ntest_{number}.py:2: ")[2].partition("\n")[0]


def test_rows_ids_and_keys(project):
    project.write("sub/test_it.py", HEAD + """
import datetime, enum, numpy as np
Kind = enum.Enum("Kind", {"A": "a", "B": "b"})

@mq.metric
def hits(counts): return counts.tp

@pytest.mark.gate(hits, cls=Kind.A, min=2, name="hits")
@pytest.mark.gate("accuracy", where={"size": 1}, min="90%", xfail="small ones are hard")
class TestIt:
    @pytest.mark.parametrize("name", ["x", "y"])
    def test_several(self, name, record_prediction):
        record_prediction(label=Kind.A, pred=np.str_("a"), size=np.int64(2))
        record_prediction(label="b", pred="a", size=1, day=datetime.date(2020, 1, 2))

@pytest.mark.predictions(task="per_item", values="ok", repeats="epoch")
@pytest.mark.gate("support", min=1, max=1)
def test_repeats(record_prediction):
    for epoch in range(3):
        record_prediction(ok=1, epoch=epoch)

@pytest.mark.gate("accuracy", min=1)
def test_own_ids(record_prediction):
    for n in range(2):
        record_prediction(id=n, label=n, pred=n)
""")  # fmt: skip
    ended, report = run(project, "-n2", "--modelquality-rows=rows")
    assert (ended.returncode, values(report)) == (0, [0, 2, 1, 1])
    assert "7 passed, 1 xfailed" in ended.stdout
    assert "collected" not in project.pytest("-n1", "-vv").stdout
    ids = {
        path.name: [json.loads(line)["id"] for line in path.read_text().splitlines()]
        for path in (project.root / "rows").iterdir()
    }
    assert ids == {
        "sub.test_it.TestIt.test_several.jsonl": ["x", "x#2", "y", "y#2"],
        "sub.test_it.test_repeats.jsonl": ["test_repeats"] * 3,
        "sub.test_it.test_own_ids.jsonl": [0, 1],
    }


def test_awkward_cases_and_values_pair_with_their_baseline(project):
    project.write("test_it.py", HEAD + """
import numpy as np, pandas as pd

@pytest.mark.gate("no_regression", baseline="b.csv")
@pytest.mark.gate("accuracy", where={"day": {"max": "2020-01-02"}}, min=1)
@pytest.mark.parametrize("text", ["", " ", "a", "a ", 1, 1.0, None, "nan", "NA"])
def test_it(text, record_prediction):
    day = np.datetime64("2020-01-02T10:00", "ns") if text else pd.NaT
    record_prediction(label=text == 1, pred=text == 1, day=day, note=pd.NA)
""")  # fmt: skip
    assert project.pytest(UPDATE).returncode == 0
    assert "11 passed" in project.pytest().stdout


def test_a_projects_own_gate_marker_is_left_alone_and_loads_nothing(project):
    test = "def test_it(): assert not any('modelquality.plugin.case' in m for m in sys.modules)"
    project.write("test_it.py", f"import sys, pytest\n@pytest.mark.gate\n{test}")
    assert project.pytest().returncode == 0
