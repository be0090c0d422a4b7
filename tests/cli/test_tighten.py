"""modelquality tighten."""

import math
from pathlib import Path

import pandas as pd
import pytest
import yaml
from internals import gate_file_outcomes
from scipy.stats import beta

from pytest_modelquality.cli.main import main

FILE = Path("modelquality.yaml")


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def exact_bound(right, rows):
    """Clopper and Pearson's, at 99% and rounded down."""
    return math.floor(1000 * beta.ppf(0.01, right, rows - right + 1)) / 1000


ACCURACY, RECALL_OF_C = exact_bound(923, 1000), exact_bound(8, 10)


def tightened(*gates, predictions="old.csv"):
    listed = "".join(f"  - {gate}\n" for gate in gates)
    FILE.write_text(f"predictions: {predictions}\ngates:\n{listed}")
    assert main(["tighten"]) == 0
    return yaml.safe_load(FILE.read_text())["gates"]


def test_a_limit_moves_to_the_exact_bound_and_never_back():
    gates = tightened("{metric: accuracy, min: 0.5}", "{metric: recall, cls: C, min: 0.75}")
    assert [gate["min"] for gate in gates] == [ACCURACY, 0.75]


def test_on_many_rows_a_limit_keeps_twice_the_comparisons_tolerance():
    rows = "A,A\n" * 9000 + "A,B\n" * 1000 + "B,B\n" * 10_000
    Path("large.csv").write_text(f"y_true,y_pred\n{rows}")
    gates = "{metric: recall, cls: A, min: 0.5}", "{metric: accuracy, min: 0.5}"
    recall, accuracy = (gate["min"] for gate in tightened(*gates, predictions="large.csv"))
    assert (recall, accuracy) == (0.8, 0.93)


def test_a_limit_on_errors_moves_down():
    (gate,) = tightened("{metric: fnr, cls: C, max: 0.9}")
    assert gate["max"] == pytest.approx(1 - RECALL_OF_C)


def test_a_gate_of_several_checks_follows_its_worst():
    (gate,) = tightened("{metric: recall, per_class: true, min: 0.1}")
    assert gate["min"] == RECALL_OF_C


def test_a_count_of_rows_keeps_a_tenth_in_hand():
    assert tightened("{metric: support, min: 10}")[0]["min"] == 900


def test_what_is_no_record_to_beat_stays():
    gates = [
        "{metric: accuracy, max: 0.99}",
        "{metric: flag_rate, cls: A, min: 0.1, max: 0.99}",
        "{metric: accuracy, min: 0.99, xfail: not yet}",
        "{metric: no_regression, baseline: new.csv, metrics: [recall], max_drop: 0.9}",
    ]
    assert tightened(*gates) == list(map(yaml.safe_load, gates))


def test_a_gate_with_confidence_keeps_room_for_noise():
    (gate,) = tightened("{metric: accuracy, min: 0.5, confidence: 0.99}")
    assert gate["min"] == pytest.approx(ACCURACY - (0.923 - ACCURACY), abs=0.002)


def test_slices_and_their_gap_still_pass_and_a_mean_is_left(capsys):
    pd.read_csv("old.csv").assign(half=[0, 1] * 500).to_csv("p.csv", index=False)
    each, gap, mean = tightened(
        "{metric: accuracy, by: half, min: 0.1}",
        "{metric: accuracy, by: half, reduce: gap, max: 0.9}",
        "{metric: accuracy, by: half, reduce: mean, min: 0.1}",
        predictions="p.csv",
    )
    assert (0.8 < each["min"] < ACCURACY, gap["max"] < 0.1, mean["min"]) == (True, True, 0.1)
    assert "accuracy[by-half-mean] stays" in capsys.readouterr().out
    assert not any(outcome.failed for outcome in gate_file_outcomes(FILE).values())


@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "bom"])
def test_only_the_numbers_change(mark, end):
    layout = (
        "gates: [{{name: \u732b \U0001f600 0.5, metric: accuracy, min: '{}'}},  # Agreed: 0.5\n"
        "\n"
        "    {{metric: recall, cls: C,   min: &low {} }}]\n"
        "predictions: old.csv"
    )
    FILE.write_bytes((mark + layout.format(0.5, 0.1).replace("\n", end)).encode())
    assert main(["tighten"]) == 0
    expected = layout.format(f"{ACCURACY:.3f}", f"{RECALL_OF_C:.3f}")
    assert FILE.read_bytes().decode() == mark + expected.replace("\n", end)


def test_a_shared_limit_suits_all_that_share_it():
    gates = tightened("&all {metric: accuracy, min: 0.1}", "{<<: *all, metric: recall, cls: C}")
    assert [gate["min"] for gate in gates] == [RECALL_OF_C, RECALL_OF_C]


def test_a_limit_that_is_also_something_else_stays():
    gates = tightened(
        "{metric: accuracy, min: &half 0.5}", "{metric: fnr, cls: A, min: 0, confidence: *half}"
    )
    assert gates[0]["min"] == 0.5


def test_nothing_moves_while_a_gate_fails(capsys):
    text = "gates:\n  - {metric: accuracy, min: 0.5}\n  - {metric: recall, cls: C, min: 0.5}\n"
    FILE.write_text(text)
    assert (main(["tighten", "--predictions", "new.csv"]), FILE.read_text()) == (1, text)
    assert "modelquality.yaml:3: recall[C]" in capsys.readouterr().out


def test_what_init_wrote_is_already_tight():
    main(["init", "old.csv"])
    written = FILE.read_bytes()
    assert (main(["tighten"]), FILE.read_bytes()) == (0, written)


def test_a_write_that_fails_leaves_the_file_whole(monkeypatch):
    def no_room(_):
        raise OSError(28, "No space left on device")

    text = "predictions: old.csv\ngates: [{metric: accuracy, min: 0.5}]"
    FILE.write_text(text)
    monkeypatch.setattr("os.fsync", no_room)
    assert (main(["tighten"]), FILE.read_text()) == (2, text)


def test_paths_start_at_the_file_and_own_metrics_are_imported(project, own_metrics, monkeypatch):
    monkeypatch.syspath_prepend(project.root)
    project.write(
        "metrics.py",
        """
        from pytest_modelquality import metric

        @metric(range=(0, 1), smooth=True)
        def found(counts):
            return counts.tp / (counts.tp + counts.fn)
        """,
    )
    path = project.write(
        "sub/a.yaml", "predictions: ../old.csv\ngates: [{metric: found, cls: C, min: 0.1}]"
    )
    assert main(["tighten", "sub/a.yaml", "--import", "metrics.py"]) == 0
    assert yaml.safe_load(path.read_text())["gates"][0]["min"] == RECALL_OF_C


def test_a_percentage_stays_one():
    gates = tightened("{metric: accuracy, min: 50%}", "{metric: accuracy, min: 92%}")
    assert [gate["min"] for gate in gates] == [f"{ACCURACY:.1%}", "92%"]
