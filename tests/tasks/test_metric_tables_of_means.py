"""The tables of regression and per-item metrics are the registry's. Run this file to renew them."""

import re

import pytest
from cases import ROOT
from internals import metrics_of

PAGES = {"regression": ROOT / "docs" / "regression.md", "per_item": ROOT / "docs" / "per-item.md"}
TABLE = re.compile(r"^\| Metric \| Better .*?\n\n", re.MULTILINE | re.DOTALL)
BETTER = {True: "higher", False: "lower", None: ""}


def table(task):
    lines = ["| Metric | Better | Bound | Parameters | Definition |", "|---|---|---|---|---|"]
    defined = sorted(metrics_of(task).items(), key=lambda m: m[1].compute.__code__.co_firstlineno)
    for name, metric in defined:
        if name != "support":
            better = "either" if task == "per_item" else BETTER[metric.higher_is_better]
            bound = "" if metric.unbounded else "yes"
            keywords = ", ".join(f"`{key}`" for key in (*metric.scope_options, *metric.parameters))
            lines.append(f"| `{name}` | {better} | {bound} | {keywords} | {metric.summary} |")
    return "\n".join([*lines, "| `support` | higher |  |  | The number of rows. |\n\n"])


@pytest.mark.parametrize("task", PAGES)
def test_the_table_is_the_registrys(task):
    assert TABLE.search(PAGES[task].read_text(encoding="utf-8"))[0] == table(task)


if __name__ == "__main__":
    for task, page in PAGES.items():
        page.write_text(TABLE.sub(table(task), page.read_text(encoding="utf-8")), encoding="utf-8")
