"""The docs' examples run, and print what the docs show. Run this file to renew the metric table.

In a page, a block with a title is saved under that name; a `pycon` block is a doctest; and each
command of a `console` block is run, and must print the lines below it, in a row.
"""

import doctest
import re
import shlex
import shutil
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from cases import DATA, ROOT, Sample, parameters_of
from internals import metrics_of

import pytest_modelquality as mq
from pytest_modelquality.core.metric import GATE_KEYWORDS, every_metric
from pytest_modelquality.evaluation.reading import reading_keywords
from pytest_modelquality.io.roles import ROLE_OF
from pytest_modelquality.tasks.classes.binding import PREFIXES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
METRIC_TABLE = re.compile(r"^\| Metric \| Class .*?\n\n", re.MULTILINE | re.DOTALL)


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_examples_and_links(path, project, monkeypatch, own_metrics):
    shutil.copytree(DATA, project.root, dirs_exist_ok=True)
    for name in ("old.csv", "new.csv"):
        shutil.copy(ROOT / "examples" / "documents" / name, project.root)
    if path.name in ("README.md", "where-it-broke.md"):
        shutil.copytree(ROOT / "examples", project.root / "examples")
    monkeypatch.chdir(project.root)
    text, names = path.read_text(encoding="utf-8"), {"__name__": "docs"}
    for language, title, body in BLOCK.findall(text):
        if title:
            project.write(title, body)
            if language == "python":
                compile(body, title, "exec")
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(body, names, path.name, str(path), 0)
            assert (
                not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
                .run(example, clear_globs=False)
                .failed
            )
            names = example.globs
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ (.*)\n((?:[^$].*\n|\n)*?)(?=^\$|\Z)", body, re.MULTILINE
            ):
                assert f"\n{shown}" in "\n" + project.run(*shlex.split(command)).stdout
        else:
            assert (path.name, language) == ("README.md", "sh")
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / (target or path.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_ci_runs_the_readmes_test_command():
    commands = BLOCK.search((ROOT / "README.md").read_text(encoding="utf-8"))[3].splitlines()
    assert commands[1] in (ROOT / ".ci" / "run").read_text().splitlines()


def test_the_readme_links_every_page():
    linked = re.findall(r"\]\(docs/(.+?\.md)\)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert sorted(linked) == [path.name for path in PAGES[1:]]


def test_every_example_is_listed():
    listed = re.findall(
        r"^\| \[\w+\]\(../examples/(\w+)\)", page("getting-started.md"), re.MULTILINE
    )
    assert sorted(listed) == sorted(path.name for path in (ROOT / "examples").glob("[a-z]*/"))


# examples/parcels has a gate file in place of tests, and where-it-broke.md runs that.
@pytest.mark.parametrize("name", sorted(p.parent.name for p in ROOT.glob("examples/*/test_*.py")))
def test_example_suite(project, name):
    shutil.copytree(ROOT / "examples" / name, project.root / name)
    run = project.pytest(name, "-W", "error")
    assert (run.returncode, "no-skill" in run.stdout) == (0, False)


def spark_vectors(rows):
    return [{"type": 1, "size": None, "indices": None, "values": row} for row in rows]


# Each tool's kind of file and its columns, in the docs' order. The model errs on the third row.
TRUTH, PREDICTED = [0, 0, 1, 1], [0, 0, 0, 1]
P0, P1, CONFIDENCE = [0.9, 0.7, 0.6, 0.2], [0.1, 0.3, 0.4, 0.8], [0.9, 0.7, 0.6, 0.8]
WRITTEN_BY = {
    "scikit-learn": ("csv", [TRUTH, PREDICTED, P1]),
    "Hugging Face `Trainer.predict`": ("npz", [TRUTH, [[3, -1], [2, 0], [1, 0.5], [-2, 2]]]),
    "Hugging Face `pipeline`": ("csv", [TRUTH, PREDICTED, CONFIDENCE]),
    "PyCaret": ("csv", [TRUTH, PREDICTED, CONFIDENCE]),
    "H2O": ("csv", [TRUTH, PREDICTED, P0, P1]),
    "AutoGluon": ("csv", [TRUTH, P0, P1]),
    "R tidymodels, `collect_predictions`": (
        "csv",
        [["Fold1", "Fold2"] * 2, [1, 2, 3, 4], PREDICTED, P0, P1, TRUTH],
    ),
    "Spark ML": ("parquet", [TRUTH, PREDICTED, spark_vectors(zip(P0, P1, strict=True))]),
    "Excel": ("xlsx", [TRUTH, PREDICTED, P1]),
}
WRITERS = {
    "csv": lambda path, columns: pd.DataFrame(columns).to_csv(path, index=False),
    "npz": lambda path, columns: np.savez(path, **columns),
    "parquet": lambda path, columns: pd.DataFrame(columns).to_parquet(path),
    "xlsx": lambda path, columns: pd.DataFrame(columns).to_excel(path, index=False),
}


def tools_in_the_docs():
    table = page("loading.md").partition("| Tool | Columns | Options |\n")[2].partition("\n\n")[0]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[1:]]
    return {tool: (columns.split("`")[1].split(","), options) for tool, columns, options in rows}


@pytest.mark.parametrize("tool", WRITTEN_BY | tools_in_the_docs())
def test_what_other_tools_write(tool, tmp_path):
    names, options = tools_in_the_docs()[tool]
    suffix, columns = WRITTEN_BY[tool]
    path = tmp_path / f"predictions.{suffix}"
    WRITERS[suffix](path, dict(zip(names, columns, strict=True)))
    preds = mq.read_predictions(path, **dict(re.findall(r'(\w+)="(.+?)"', options)))
    assert (mq.measure(preds, "accuracy"), mq.measure(preds, "auc")) == (0.75, 1)


def test_every_name_is_documented():
    loading = page("loading.md")
    assert [
        name
        for name in (*ROLE_OF, *PREFIXES, *reading_keywords())
        if name and f"`{name}`" not in loading
    ] == []
    others = (name for name in mq.__all__ if name.removeprefix("assert_") not in every_metric())
    names = (*others, *GATE_KEYWORDS, *list(signature(mq.assert_no_regression).parameters)[1:])
    assert [name for name in names if f"`{name}" not in page("reference.md")] == []


def metric_table():
    def has_bound(metric):
        try:
            return bool(mq.interval(Sample.draw(0, 2).preds(), metric, **parameters_of(metric)))
        except mq.InputError:
            return False

    lines = [
        "| Metric | Class | Better | Bound | Parameters | Definition |",
        "|---|---|---|---|---|---|",
    ]
    for name, metric in sorted(
        metrics_of("classification").items(), key=lambda item: (item[1].needs_scores, item[0])
    ):
        better = {True: "higher", False: "lower", None: ""}[metric.higher_is_better]
        parameters = ", ".join(f"`{parameter}`" for parameter in metric.parameters)
        cells = (
            f"`{name}`",
            "yes" * metric.has_class,
            better,
            "yes" * has_bound(metric),
            parameters,
            metric.summary,
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n\n"


def test_the_metric_table_is_the_registrys():
    assert METRIC_TABLE.search(page("reference.md"))[0] == metric_table()


if __name__ == "__main__":
    renewed = METRIC_TABLE.sub(lambda _: metric_table(), page("reference.md"))
    (ROOT / "docs" / "reference.md").write_text(renewed, encoding="utf-8")
