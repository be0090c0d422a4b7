"""Which edits to a gate file make it easier to pass."""

import pytest

from pytest_modelquality.gate_files.loosening import WrittenFile, loosenings

LIMIT, COMPARISON = "metric: recall, cls: C", "metric: no_regression, baseline: b.csv"
DROP = f"{LIMIT}, baseline: b.csv"


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*gates, predictions="p.csv", name="modelquality.yaml", renamed=None):
        listed = "".join(f"  - {{{gate}}}\n" for gate in gates)
        (tmp_path / "text").write_text(f"predictions: {predictions}\ngates:\n{listed}")
        return WrittenFile.read(tmp_path / "text", tmp_path / name, renamed or {})

    return write


def texts(old, new, others=()):
    return [one.text for one in loosenings(old, new, others, lambda gate: True)]


@pytest.mark.parametrize(
    ("gate", "strict", "loose"),
    [
        (LIMIT, "min: 0.7", "min: 0.5"),
        (LIMIT, "min: -0.1", "min: -2e-1"),
        (LIMIT, "min: 0, max: 0.9", "max: 0.9"),
        (LIMIT, "max: 0.5", "max: 0.7"),
        (LIMIT, "min: 90%", "min: 0.85"),
        (LIMIT, "max: 0.2", "max: 30%"),
        (LIMIT, "confidence: 99%", "confidence: 95%"),
        (LIMIT, "min: 0.5, baseline: b.csv, tolerance: 0.1, alpha: 1%", "min: 0.5"),
        (DROP, "alpha: 10%", ""),
        (DROP, "max_drop: 0", ""),
        (DROP, "tolerance: 0.01", "tolerance: 0.1"),
        *((f"metric: {name}", "by: a", "") for name in ("accuracy", "f1", "mae", "rmse", "mean")),
        (LIMIT, "confidence: 0.99", "confidence: 0.9"),
        (LIMIT, "confidence: 0.9", ""),
        (LIMIT, "by: region", ""),
        (LIMIT, "by: [region, sex]", "by: sex"),
        (LIMIT, "by: {age: [30]}", ""),
        (LIMIT, "by: a, skip_below: 5", "by: a, skip_below: 50"),
        (LIMIT, "by: a", "by: a, skip_below: 5"),
        (LIMIT, "", "xfail: later"),
        (LIMIT, "min: 0.5, baseline: b.csv, max_drop: 0.1", "min: 0.5"),
        (DROP, "max_drop: 0.01", "max_drop: 0.1"),
        (DROP, "max_drop: 1%", "max_drop: 2%"),
        (COMPARISON, "", "allow_removed: 3"),
        (COMPARISON, "allow_removed: 1%", "allow_removed: 5%"),
        (COMPARISON, "tolerance: 0", ""),
        (COMPARISON, "tolerance: {f1: 0.01, auc: 0.1}", "tolerance: {f1: 0.02, auc: 0.1}"),
        (COMPARISON, "", "alpha: 0.001"),
        (COMPARISON, "metrics: [f1, auc]", "metrics: f1"),
        (COMPARISON, "scan: [a, b]", "scan: a"),
        (COMPARISON, "scan: a", ""),
        (COMPARISON, "", "scan: false"),
    ],
)
def test_an_edit_loosens_one_way_and_not_the_other(written, gate, strict, loose):
    strict, loose = written(f"{gate}, {strict}"), written(f"{gate}, {loose}")
    assert (len(texts(strict, loose)), texts(loose, strict)) == (1, [])


@pytest.mark.parametrize(
    ("gate", "before", "after", "said"),
    [
        (LIMIT, "", "where: {region: EU}", "where (none) -> {region: EU}"),
        (LIMIT, "by: a", "by: a, reduce: mean", "reduce (none) -> mean"),
        (LIMIT, "by: a, skip_below: 9", "by: [a, b], skip_below: 9", "by a -> [a, b]"),
        ("metric: auc, min: 0.9", "", "by: region", "by (none) -> region"),
        ("metric: not_defined_here", "", "by: region", "by (none) -> region"),
        ("metric: not_defined_here", "alpha: 0.1", "alpha: 0.5", "alpha 0.1 -> 0.5"),
        (DROP, "", "max_drop: 0.5", "max_drop (none) -> 0.5"),
        (DROP, "", "tolerance: 0.5", "tolerance (none) -> 0.5"),
        (DROP, "max_drop: 0.02", "", "max_drop 0.02 -> (none)"),
        (DROP, "max_drop: 0.02", "max_drop: 1%", "max_drop 0.02 -> 1%"),
        (COMPARISON, "", "max_drop: 0.5", "max_drop (none) -> 0.5"),
        (COMPARISON, "", "tolerance: 0.2", "tolerance (none) -> 0.2"),
        (COMPARISON, "", "metrics: [accuracy]", "metrics (none) -> [accuracy]"),
        ("metric: no_regression", "baseline: a", "baseline: b", "baseline a -> b"),
        ("metric: recall", "cls: 10", "cls: 010", "cls 10 -> 010"),
    ],
)
def test_an_edit_that_may_loosen_is_listed(written, gate, before, after, said):
    (text,) = texts(written(f"{gate}, {before}"), written(f"{gate}, {after}"))
    assert text.endswith(f": {said}")


def test_order_names_spelling_and_new_gates_loosen_nothing(written):
    old = written(f"{LIMIT}, min: 0.7", "metric: accuracy, min: 0.9")
    new = written("min: 0.90, metric: accuracy, name: all", COMPARISON, f"{LIMIT}, min: 7e-1")
    assert texts(old, new) == []


def test_a_removed_gate_is_not_taken_for_an_edit_of_its_neighbour(written):
    old = written("metric: recall, cls: A, min: 0.9", f"{LIMIT}, min: 0.7")
    (found,) = loosenings(old, written("metric: recall, cls: A, min: 0.9"), [], lambda gate: True)
    assert (found.kind, found.text) == ("removed gate", "{metric: recall, cls: C, min: 0.7}")


def test_an_edit_is_matched_with_its_own_gate(written):
    old = written("metric: recall, cls: A, min: 0.9", f"{LIMIT}, min: 0.7")
    new = written("metric: recall, cls: A, min: 0.95", f"{LIMIT}, min: 0.5")
    (found,) = loosenings(old, new, [], lambda gate: True)
    assert (found.line, found.text) == (4, "recall[C]: min 0.7 -> 0.5")


def test_other_predictions_are_listed_once(written):
    gates = f"{LIMIT}, min: 0.7", COMPARISON
    new = written(*gates, predictions="{path: p.csv, allow_invalid: true}")
    assert texts(written(*gates), new) == ["predictions: allow_invalid (none) -> true"]


def test_a_gate_may_move_to_a_file_on_the_same_predictions(written):
    old = written(COMPARISON)
    moved = "metric: no_regression, baseline: ../b.csv"
    same = written(moved, predictions="../p.csv", name="sub/modelquality.yaml")
    other = written(moved, predictions="../q.csv", name="sub/modelquality.yaml")
    assert (len(texts(old, None, [same])), len(texts(old, None, [other]))) == (0, 1)


def test_a_gate_may_follow_its_renamed_baseline(written, tmp_path):
    new = written("metric: no_regression, baseline: c.csv")
    assert texts(written(COMPARISON, renamed={tmp_path / "b.csv": tmp_path / "c.csv"}), new) == []


def test_a_list_of_baselines_may_be_reordered_and_respelt_but_not_edited(written):
    def runs(names):
        return written(f"metric: no_regression, baseline: {names}")

    assert texts(runs("[a, b, c]"), runs("[c, ./a, x/../b]")) == []
    for edited in "[a, b, d]", "[a, b, c, d]", "a":
        assert texts(runs("[a, b, c]"), runs(edited)) == [
            f"no_regression: baseline [a, b, c] -> {edited}"
        ]


def test_a_lowered_limit_is_not_taken_for_a_change_of_rows(written):
    eu, us = f"{LIMIT}, where: {{r: EU}}", f"{LIMIT}, where: {{r: US}}"
    old = written(f"{us}, min: 0.8", f"{eu}, min: 0.9")
    new = written(f"{us}, min: 0.9", f"{eu}, min: 0.5")
    assert texts(old, new) == ["recall[C] {where: {r: EU}}: min 0.9 -> 0.5"]
