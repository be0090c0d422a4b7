"""The JSON Schema of gate files agrees with the parser."""

import json
import re

import pytest
import yaml
from cases import DATA, ROOT
from jsonschema import Draft7Validator

from pytest_modelquality import InputError, metric
from pytest_modelquality.cli.main import main
from pytest_modelquality.gate_files.parsing import read_gate_file
from pytest_modelquality.gate_files.schema import schema

GATE_FILE = re.compile(r'^```yaml title="[^"]*modelquality[^"]*"\n(.*?)^```', re.M | re.S)


def errors(text):
    return [error.message for error in Draft7Validator(schema()).iter_errors(yaml.safe_load(text))]


def test_the_command_prints_a_valid_schema(capsys):
    assert main(["schema"]) == 0
    Draft7Validator.check_schema(json.loads(capsys.readouterr().out))


def test_every_gate_file_in_the_docs_and_examples_is_valid():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    texts = [text for page in pages for text in GATE_FILE.findall(page.read_text("utf-8"))]
    texts += [path.read_text("utf-8") for path in ROOT.glob("examples/*/*modelquality.y*ml")]
    assert texts
    assert [error for text in texts for error in errors(text)] == []


@pytest.mark.parametrize("name", ["documents_old", "folds", "fraud"])
def test_what_init_writes_is_valid(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init", str(DATA / f"{name}.csv")]) == 0
    assert errors((tmp_path / "modelquality.yaml").read_text("utf-8")) == []


@pytest.mark.parametrize(
    ("gate", "is_valid"),
    [
        ("metric: recall, cls: no, min: 1e-3", True),
        ("metric: recall, per_class: yes, min: 0.5, by: [a, {age: [25, 40]}]", True),
        ("metric: accuracy, baseline: b.csv, max_drop: 2%, where: {a: [1, x]}", True),
        ("metric: fbeta, beta: 2, min: 0.5, at_threshold: 0.3", True),
        ("metric: no_regression, baseline: b.csv, tolerance: {f1: 0.1}, scan: false", True),
        ("metric: acuracy, min: 0.5", False),
        ("metric: accuracy", False),
        ("metric: accuracy, mni: 0.5", False),
        ("metric: accuracy, min: high", False),
        ("metric: accuracy, min: ", False),
        ("metric: accuracy, max_drop: 0.1", False),
        ("metric: accuracy, min: 0.5, beta: 2", False),
        ("metric: accuracy, min: 0.5, by: a, reduce: median", False),
        ("metric: recall, min: 0.5, average: middle", False),
        ("metric: fbeta, min: 0.5", False),
        ("metric: no_regression", False),
        ("metric: no_regression, baseline: b.csv, min: 0.5", False),
        ("metric: no_regression, baseline: b.csv, metrics: [acuracy]", False),
        ("min: 0.5", False),
    ],
)
def test_the_schema_and_the_parser_judge_a_gate_alike(gate, is_valid, tmp_path):
    (path := tmp_path / "modelquality.yaml").write_text(f"gates:\n  - {{{gate}}}\n")
    try:
        is_read = bool(read_gate_file(path))
    except InputError:
        is_read = False
    assert (is_read, not errors(path.read_text())) == (is_valid, is_valid)


def test_a_metric_of_ones_own_is_known_once_it_is_defined(own_metrics):
    text = "gates: [{metric: found, floor: 3, min: 0.5}]"
    assert errors(text)

    @metric
    def found(counts, *, floor):
        return counts.tp / floor

    assert errors(text) == []
