"""check() runs a gate file without pytest."""

import pytest
from cases import refusal

import pytest_modelquality as mq


@pytest.fixture
def gates(project):
    def write(*gates, predictions="predictions: old.csv\n"):
        listed = "".join(f"  - {{{gate}}}\n" for gate in gates)
        return project.write("modelquality.yaml", f"{predictions}gates:\n{listed}")

    return write


def test_paths_start_at_the_file(gates):
    path = gates("metric: no_regression, baseline: old.csv", predictions="predictions: new.csv\n")
    result = mq.check(path)
    assert not result
    assert repr(result).startswith(
        "modelquality.yaml: 1 of 1 gate failed\nno_regression: recall[C]"
    )


def test_other_predictions_replace_the_files(gates, project):
    path, new = gates("metric: recall, cls: C, min: 0.7"), project.root / "new.csv"
    others = None, new, mq.read_predictions(new)
    assert [mq.check(path, preds).passed for preds in others] == [True, False, False]


def test_an_expected_failure_does_not_block(gates):
    result = mq.check(gates("metric: accuracy, min: 0.99, xfail: not yet"))
    assert result.passed
    assert result.checks[["test", "verdict"]].to_numpy().tolist() == [["accuracy", "failed"]]


def test_metrics_are_flat(gates):
    path = gates(
        "metric: recall, per_class: true, min: 0.1",
        "metric: no_regression, baseline: new.csv, metrics: [accuracy]",
    )
    assert mq.check(path).metrics() == pytest.approx(
        {
            "no_regression.accuracy": 0.923,
            "no_regression.accuracy.drop": 0.042,
            "recall.per_class.A": 850 / 900,
            "recall.per_class.B": 65 / 90,
            "recall.per_class.C": 0.8,
        }
    )


def test_names_that_would_look_alike_stay_apart(gates):
    columns = {"to": ["a/b", "a b", "../é", "../é"], "age": [1, 2, 3, 4]}
    preds = mq.Predictions([0, 1, 0, 1], [0, 0, 0, 1], columns=columns)
    path = gates(
        "name: n, metric: accuracy, by: to, min: 0",
        "name: m, metric: accuracy, by: {age: [3]}, min: 0",
    )
    metrics = mq.check(path, preds).metrics()
    assert sorted(value for name, value in metrics.items() if "n.to.a.b." in name) == [0, 1]
    assert (metrics["n.to.é"], metrics["m.age.lt.3"], metrics["m.age.ge.3"]) == (1, 0.5, 1)


def test_a_notebook_gets_names_as_text(gates):
    result = mq.check(gates("name: <i>, metric: accuracy, min: 0.99"))
    assert "&lt;i&gt;: accuracy = 0.923" in result._repr_html_()


def test_what_cannot_be_checked_is_an_error(gates, tmp_path):
    assert "modelquality.yaml:3" in refusal(mq.check, gates("metric: recall, cls: Z, min: 0.5"))
    assert "no predictions" in refusal(mq.check, gates("metric: mcc, min: 0", predictions=""))
    assert "absent.yaml cannot be read" in refusal(mq.check, tmp_path / "absent.yaml")
