"""A file is hashed only for a report, and its digest is never that of other contents."""

import hashlib

import pytest

import pytest_modelquality as mq
from pytest_modelquality.base.recording import Recording, Settings
from pytest_modelquality.evaluation.context import Context
from pytest_modelquality.evaluation.outcome import describe
from pytest_modelquality.tasks.subject import unwrap

TEXT = "label,pred\n0,1\n1,1\n"


@pytest.mark.parametrize("is_rewritten", [False, True])
def test_a_late_digest_is_of_the_file_that_was_read(project, is_rewritten):
    preds = mq.read_predictions(project.write("p.csv", TEXT))
    if is_rewritten:
        project.write("p.csv", TEXT + "0,0\n")
    context = Context(project.root, Recording(project.root, Settings(digests=True)))
    digests = describe(unwrap(preds), context).sha256
    expected = [] if is_rewritten else [hashlib.sha256(TEXT.encode()).hexdigest()]
    assert list(digests.values()) == expected
