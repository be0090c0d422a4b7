"""Races on a million tagged tokens: from Python lists, and from a .conll file."""

import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
from processes import PYTEST
from seqeval.metrics import f1_score
from timing import python, report, scratch, side_by_side

import pytest_modelquality as mq

SENTENCES, LENGTH = 50_000, 20
LEAST_RATIO = 10
GATE_FILE = """
predictions: {path: p.conll, task: spans}
gates:
  - {metric: f1, average: micro, min: 0.1}
  - {metric: f1, per_class: true, min: 0.1}
"""
SHOW = "import sys, pytest_modelquality.cli.main as cli; sys.exit(cli.main(sys.argv[1:]))"
THEIRS = """
from seqeval.metrics import classification_report
blocks = open("p.conll").read().strip().split("\\n\\n")
sentences = [[line.split() for line in block.splitlines()] for block in blocks]
truth, tagged = ([[fields[at] for fields in one] for one in sentences] for at in (-2, -1))
print(classification_report(truth, tagged, digits=3))
"""


def tag_lists():
    """A sixth of the tokens are in entities, and the model redraws a twentieth of the tags."""
    random = np.random.default_rng(0)
    tags = np.array(["O", *(f"{p}-{t}" for t in ("LOC", "MISC", "ORG", "PER") for p in "BI")])
    truth, other = random.choice(9, (2, SENTENCES, LENGTH), p=[5 / 6, *[1 / 48] * 8])
    tagged = np.where(random.random(truth.shape) < 0.05, other, truth)
    return tags[truth].tolist(), tags[tagged].tolist()


def spans_from_lists():
    truth, tagged = tag_lists()

    def ours():
        return mq.measure(mq.Predictions(truth, tagged, task="spans"), "f1", per_class=True)

    theirs = partial(f1_score, truth, tagged, average=None)
    np.testing.assert_allclose(ours(), theirs(), atol=1e-12)
    mine, peers = side_by_side(ours, theirs)
    report(f"Entity F1 by type, {SENTENCES * LENGTH:,} tokens in lists", "seqeval", mine, peers)
    if peers < LEAST_RATIO * mine:
        sys.exit(f"Target missed: {LEAST_RATIO} times as fast as seqeval.")


def spans_from_conll():
    sentences = (zip(*pair, strict=True) for pair in zip(*tag_lists(), strict=True))
    text = "\n".join("".join(f"word {a} {b}\n" for a, b in tokens) for tokens in sentences)
    with scratch() as folder:
        (Path(folder) / "p.conll").write_text(text)
        (Path(folder) / "modelquality.yaml").write_text(GATE_FILE)
        run = partial(partial, python, cwd=folder)
        show, peer = run("-c", SHOW, "show", "p.conll", "--task=spans"), run("-c", THEIRS)
        assert re.search(r"micro avg +\S+ +\S+ +(\S+)", peer())[1] in show()
        *ours, theirs = side_by_side(run(*PYTEST), show, peer, repeats=3)
    for way, seconds in zip(("`pytest`, a gate file", "`modelquality show`"), ours, strict=True):
        work = f"{way}, {SENTENCES * LENGTH:,} tokens of CoNLL"
        report(work, "seqeval's report", seconds, theirs)


RACES = spans_from_lists, spans_from_conll
