"""A prediction that is no class is a cell like any other: report files do not hold it."""

import numpy as np
import pandas as pd
import pytest
from suites import ON_GITHUB, REPORTS

from pytest_modelquality import read_predictions, write_baseline

GATES = """
    predictions: {{path: new.csv, {}}}
    gates:
      - {{metric: recall, cls: credit card, min: 0.99}}
      - {{metric: f1, average: macro, min: 0.99}}
      - {{metric: no_regression, baseline: {}}}
"""


def predict(project, name, answers):
    truth = np.resize(["credit card", "loan", "savings"], 300).astype(object)
    predicted = [*answers, *truth[len(answers) :]]
    rows = {"id": range(300), "y_true": truth, "y_pred": predicted}
    pd.DataFrame(rows).to_csv(project.root / name, index=False)


@pytest.mark.parametrize(("options", "baseline"), [
    ({}, "b.csv"), ({"engine": "duckdb"}, "old.csv"),
    ({"task": "multilabel", "label_sep": ";"}, "b.csv"),
])  # fmt: skip
def test_free_text_is_in_the_failure_and_in_no_report(project, options, baseline):
    predict(project, "old.csv", ["Quentin owes us"] * 9)
    long = "Quentin says " + "so " * 200
    predict(project, "new.csv", ["quentin@example.com", long, "Quentin said\tno", "unknown"] * 30)
    if baseline == "b.csv":
        write_baseline(
            read_predictions(project.root / "old.csv", **options), project.root / baseline
        )
    written = ", ".join(f"{key}: {value}" for key, value in options.items())
    project.write("modelquality.yaml", GATES.format(written, baseline))
    run = project.pytest(*REPORTS, **ON_GITHUB)
    assert ("3 failed" in run.stdout, "quentin" in run.stdout.lower()) == (True, True)
    annotations = "".join(line for line in run.stdout.splitlines() if line.startswith("::"))
    reports = [
        project.read(name) for name in ("out/r.json", "out/r.md", "out/r.html", "summary.md")
    ]
    assert "quentin" not in "".join([annotations, *reports]).lower()
    assert all(name in project.read("out/r.md") for name in ("credit card", "unknown", "<answer"))


def test_shows_page_holds_no_free_text_unless_it_is_a_listed_class(project):
    predict(project, "new.csv", ["home loan"] * 30)
    for flags in [], ["--classes=credit card,loan,savings,home loan"]:
        run = project.run("modelquality", "show", "new.csv", "--html=r.html", *flags)
        assert ("home loan" in run.stdout, "home loan" in project.read("r.html")) == (
            True,
            bool(flags),
        )
