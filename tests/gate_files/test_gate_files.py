"""modelquality.yaml: what its text means, its mistakes, and its gates as tests."""

import json
from pathlib import Path

import pytest
from cases import Sample, every_metric, refusal
from internals import gate_file_outcomes

import pytest_modelquality as mq


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Save a gate file, and give the checks of its last gate."""
    monkeypatch.chdir(tmp_path)

    def run(text, preds=None):
        Path("g.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        *_, last = gate_file_outcomes("g.yaml", preds).values()
        return last.checks

    return run


@every_metric
def test_every_metric_gives_the_value_that_python_gives(check, name, keywords):
    preds = Sample.draw(0).preds()
    (found,) = check(json.dumps({"gates": [{"metric": name, "min": 0, **keywords}]}), preds)
    assert found.value == mq.measure(preds, name, **keywords)


class TestTextMeansWhatItsKeySays:
    """By YAML's own rules, `no` would be false, `010` eight, `null` nothing and `1e-3` text."""

    ROWS = (
        "label,false,score,a,1,x\n"
        "no,no,?,p,q,01\n"
        "no,010,?,p,q,no\n"
        "no,no,?,p,q,1\n"
        "010,010,?,p,q,01\n"
        "null,null,?,p,q,1\n"
    )
    READ = (
        "predictions: {path: 010.csv, classes: [no, 010, null], y_score: false, y_pred: 'false'}\n"
    )

    @pytest.fixture(autouse=True)
    def files(self, tmp_path):
        (tmp_path / "010.csv").write_text(self.ROWS)
        preds = mq.read_predictions(
            tmp_path / "010.csv", y_pred="false", y_score=False, classes=["no", "010", "null"]
        )
        mq.write_baseline(preds, tmp_path / "b.csv")

    @pytest.mark.parametrize(("cls", "recall"), [("no", 2 / 3), ("010", 1), ("null", 1)])
    def test_a_class_is_text(self, check, cls, recall):
        (found,) = check(self.READ + f"gates: [{{metric: recall, cls: {cls}, min: 0}}]")
        assert (found.cls, found.value) == (cls, recall)

    @pytest.mark.parametrize(
        ("text", "number"), [("1e-3", 0.001), ("'0.5'", 0.5), (".5", 0.5), ("1_000", 1000)]
    )
    def test_a_limit_is_a_number(self, check, text, number):
        (found,) = check(self.READ + f"gates: [{{metric: support, min: {text}}}]")
        assert found.min == number

    def test_a_threshold_is_a_number(self, check):
        Path("p.csv").write_text("label,pred,score\n1,0,0.6\n0,1,0.4\n")
        (found,) = check(
            "predictions: {path: p.csv, threshold: .5}\ngates: [{metric: accuracy, min: 0}]"
        )
        assert found.value == 1

    def test_a_column_is_text(self, check):
        (found,) = check(self.READ + "gates: [{metric: accuracy, min: 0, by: [a, 1]}]")
        assert found.slice == "a=p, 1=q"

    def test_skip_below_is_a_number(self, check):
        checks = check(self.READ + "gates: [{metric: accuracy, min: 0, by: a, skip_below: 1_000}]")
        assert "skipped" in [found.verdict for found in checks]

    def test_the_values_of_a_view_are_text(self, check):
        (found,) = check(self.READ + "gates: [{metric: support, min: 0, where: {x: [01, no]}}]")
        assert found.value == 3

    def test_costs_are_numbers_by_class(self, check):
        gate = "{metric: expected_cost, costs: {no: {010: 1e2}}, normalize: Yes, max: 99}"
        (found,) = check(self.READ + f"gates: [{gate}]")
        assert found.value == pytest.approx(100 / 2)

    def test_a_percentage_is_a_share_of_the_baseline(self, check):
        (found,) = check(self.READ + "gates: [{metric: accuracy, baseline: b.csv, max_drop: 2%}]")
        assert found.max_drop == pytest.approx(0.02 * 0.8)

    def test_a_tolerance_is_a_number_by_metric(self, check):
        gate = "{metric: no_regression, baseline: b.csv, metrics: [mcc], tolerance: {mcc: 0.1}}"
        checks = check(self.READ + f"gates: [{gate}]")
        assert [found.tolerance for found in checks if found.metric == "mcc"] == [0.1]

    def test_a_merge_keeps_what_it_does_not_replace(self, check):
        gates = "[&strict {metric: recall, cls: no, min: 0.1}, {<<: *strict, cls: 010}]"
        (found,) = check(self.READ + f"gates: {gates}")
        assert (found.cls, found.min) == ("010", 0.1)

    def test_a_file_saved_on_windows_reads_the_same(self, check):
        text = self.READ + "gates:\n  - {metric: accuracy, min: 0.5}  # comment\n"
        assert check("\ufeff---\r\n" + text.replace("\n", "\r\n")) == check(text)


GATE = "gates:\n  - metric: accuracy\n    min: 0.5\n"
LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12)
)
MISTAKES = {
    "empty-file": ("# nothing\n", 1, "empty"),
    "no-gates": ("predictions: p.csv\n", 1, "gates:"),
    "empty-gates": ("predictions: p.csv\ngates: []\n", 2, "one or more"),
    "top-key": ("prediction: p.csv\n" + GATE, 1, 'Did you mean "predictions"'),
    "reading-key": (
        "predictions:\n  path: p.csv\n  pos_lable: a\n" + GATE,
        3,
        'Did you mean "pos_label"',
    ),
    "empty-predictions": ("predictions:\n" + GATE, 1, "empty"),
    "unknown-key": (GATE + "    mxa: 0.9\n", 4, 'Did you mean "max"'),
    "repeated-key": (GATE + "    min: 0.1\n", 4, "repeated"),
    "repeated-gates": (GATE + GATE, 4, "repeated"),
    "empty-value": (GATE + "    max:\n", 4, "empty"),
    "null": (GATE + "    max: null\n", 4, "number"),
    "percent": (GATE + "    max: 90 percent\n", 4, "0.7"),
    "out-of-range": (GATE + "    max: 90\n", 4, "0.9"),
    "decimal-comma": ("gates:\n  - {metric: accuracy, min: 0,7}\n", 2, "with a point"),
    "no-space": ("gates:\n  - {metric: accuracy, min:0.7}\n", 2, "space after"),
    "unknown-metric": ("gates:\n  - min: 1\n    metric: acuracy\n", 3, 'Did you mean "accuracy"'),
    "no-metric": ("gates:\n  - {min: 1}\n", 2, "metric:"),
    "no-limit": (GATE + "  - {metric: mcc}\n", 4, "no limit"),
    "no-baseline": ("gates:\n  - {metric: no_regression}\n", 2, "baseline="),
    "bare-word": ("gates:\n  - accuracy\n", 2, "mapping"),
    "flag": ("gates:\n  - {metric: recall, per_class: maybe, min: 1}\n", 2, "true or false"),
    "xfail-without-reason": (GATE + "    xfail: false\n", 4, "reason"),
    "xfail-empty": (GATE + "    xfail: ''\n", 4, "empty"),
    "list-for-a-number": (GATE + "    max: [1]\n", 4, "one value"),
    "empty-list": (GATE + "    by: []\n", 4, "empty"),
    "merge-of-text": (GATE + "    <<: x\n", 4, "mapping"),
    "list-as-key": (GATE + "    [a]: x\n", 4, "plain text"),
    "nested-21": ("gates: " + "[" * 20 + "]" * 20, 1, "deeper"),
    "near-regression": ("gates:\n  - {metric: no-regression}\n", 2, '"no_regression"'),
    "repeated-name": ("gates:\n" + "  - {metric: mcc, min: 0, name: x}\n" * 2, 3, "repeated"),
    "tab": (GATE + "\tmax: 1\n", 4, "tabs"),
    "two-documents": (GATE + "---\n" + GATE, 4, "YAML"),
    "tag": ("gates: !!python/object/apply:os.getcwd []\n", 1, "one or more"),
    "latin-1": ("# caf\u00e9\n".encode("latin-1"), 1, "UTF-8"),
    "large": (GATE + "#" * 1_000_001, 1, "1 MB"),
    "deep": ("gates: " + "[" * 400_000, 1, "deeper"),
    "aliases": (LAUGHS, 6, "aliases"),
    "cycle": ("gates: &a [*a]\n", 1, "alias"),
}


@pytest.mark.parametrize(("text", "line", "cause"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_names_its_line(check, text, line, cause):
    message = refusal(check, text)
    assert message.startswith(f"g.yaml:{line}: ")
    assert cause in message


GATES = """
    predictions: ../new.csv
    gates:
      - {metric: accuracy, min: 0.9}
      - {metric: accuracy, min: 0.5, where: {y_true: [A, B]}}
      - {metric: recall, cls: C, min: 0.7}
      - {metric: f1, cls: C, min: 0.5, name: known-gap, xfail: more data is coming}
"""


def test_each_gate_is_a_test(project):
    project.write("checks/documents.modelquality.yml", GATES)
    run = project.pytest("-v", "-n1")
    assert "1 failed, 2 passed, 1 xfailed" in run.stdout
    assert "documents.modelquality.yml:5: recall[C] = 0.000" in run.stdout
    assert "::accuracy-2" in run.stdout


def test_a_gate_is_selected_by_its_metric_and_class_and_by_having_failed(project):
    project.write("checks/documents.modelquality.yml", GATES)
    assert "1 failed, 3 deselected" in project.pytest("-k", "recall and C").stdout
    summary = project.pytest("--lf").stdout.splitlines()[-2]
    assert "1 failed" in summary
    assert "passed" not in summary


def test_bad_input_is_not_hidden_by_xfail_and_names_the_line(project):
    project.write("checks/modelquality.yaml", GATES.replace("f1, cls: C", "f1, cls: D"))
    run = project.pytest("-k", "known")
    assert run.returncode == 1
    assert 'modelquality.yaml:6: cls: there is no class "D"' in run.stdout


def test_a_broken_file_stops_the_run_and_is_annotated(project):
    project.write("modelquality.yaml", GATE + "    mxa: 1\n")
    run = project.pytest("-n2", GITHUB_ACTIONS="true")
    assert run.returncode != 0
    assert run.stdout.count("::error file=modelquality.yaml,line=4,") == 1


@pytest.mark.parametrize("flags", [[], ["-n1"]])
def test_testpaths_does_not_leave_out_the_file_at_the_root(project, flags):
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\nmodelquality_predictions = new.csv")
    project.write("tests/test_other.py", "def test_other(): pass")
    project.write("modelquality.yaml", "gates: [{metric: recall, cls: C, min: 0.7}]")
    assert "1 failed, 1 passed" in project.pytest(*flags).stdout
    assert project.pytest("tests", *flags).returncode == 0
