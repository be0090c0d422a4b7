"""The manual's lines, on what the tools wrote for mock models.

Each "new" run has one more case than the "old", at the top. The expected figures are those that
the tool printed. Inspect's frames were saved as CSV, with the logs' folder shortened.
"""

import math
import re
from pathlib import Path

import pandas as pd
import pytest
from cases import refusal

import pytest_modelquality as mq

ROOT = Path(__file__).parents[3]
LINES = dict(
    re.findall(
        r"^\| (\S+) \|.*\| `(values=.*)` \|$", (ROOT / "docs/per-item.md").read_text("utf-8"), re.M
    )
)
HARNESS = "lm-evaluation-harness"


def read(tool, sample, run, **changes):
    (source,) = (ROOT / "tests/data/tools").glob(f"{sample}_{run}.*")
    if tool == "Inspect":
        frame = pd.read_csv(source, dtype={"id": str})
        source = frame.assign(score_match=frame.score_match.map({"C": 1, "I": 0}))
    options = eval(f"dict({LINES[tool]})") | changes
    return mq.read_predictions(source, task="per_item", **options)


SAMPLES = [
    (HARNESS, "harness_words", {"values": {"acc": "higher"}}, 3 / 5, 3 / 6),
    ("Inspect", "inspect", {}, 2 / 5, 2 / 6),
    ("promptfoo", "promptfoo", {}, 4 / 6, 5 / 8),
    ("promptfoo", "promptfoo_repeat", {"repeats": "repeatIndex"}, 8 / 12, 10 / 16),
]


@pytest.mark.parametrize(("tool", "sample", "changes", "was", "now"), SAMPLES)
def test_the_mean_is_the_tools_and_a_new_case_moves_no_pair(tool, sample, changes, was, now):
    old, new = (read(tool, sample, run, **changes) for run in ("old", "new"))
    assert [mq.measure(one, "mean") for one in (old, new)] == pytest.approx([was, now])
    comparison = mq.compare(new, old, max_drop=0)
    assert comparison.passed
    assert len(comparison.broken) == len(comparison.fixed) == 0


@pytest.mark.parametrize(("name", "figure"), [("strict-match", 0.4), ("flexible-extract", 0.8)])
def test_each_filter_of_the_harness_has_its_own_figure(tmp_path, name, figure):
    old, new = (read(HARNESS, "harness_sums", run) for run in ("old", "new"))
    assert mq.measure(old.where(filter=name), "mean") == pytest.approx(figure)
    mq.write_baseline(old, tmp_path / "b.csv")
    checks = mq.compare(new.where(filter=name), tmp_path / "b.csv").checks
    assert [*checks.baseline, *checks.value] == pytest.approx([figure, figure])


def test_the_perplexity_column_holds_log_likelihoods():
    evals = read(HARNESS, "harness_words", "old", values={"perplexity": "higher"})
    assert math.exp(-mq.measure(evals, "mean")) == pytest.approx(2.2255, abs=1e-4)


@pytest.mark.parametrize(
    ("tool", "sample", "changes", "remedy"),
    [
        (HARNESS, "harness_sums", {"ids": ["doc_id", "filter"]}, "only count"),
        (
            HARNESS,
            "harness_words",
            {"ids": "doc_id", "values": {"acc": "higher"}},
            "under different ids",
        ),
        ("Inspect", "inspect_unnamed", {}, 'ids="input"'),
        ("promptfoo", "promptfoo", {"ids": ["testIdx", "promptIdx"]}, "under different ids"),
    ],
)
def test_positions_are_refused_once_a_case_is_put_in(tool, sample, changes, remedy):
    old, new = (read(tool, sample, run, **changes) for run in ("old", "new"))
    assert remedy in refusal(mq.assert_no_regression, new, old)
