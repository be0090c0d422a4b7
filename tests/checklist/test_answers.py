"""Good input gets the same values and verdicts every way in, and from a stored baseline."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import exactly, failure, refusal
from checklist.tasks import TASKS, every_task, for_tasks
from checklist.ways import READERS, command, every_way

import pytest_modelquality as mq

REGIONS = np.where(np.arange(400) % 4, "EU", "US")
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 400)


def assert_same_checks(found, expected):
    pd.testing.assert_frame_equal(
        *(one.checks.set_index("label").sort_index() for one in (found, expected)), rtol=1e-9
    )


def words_about_the_us(text):
    return [line.split() for line in text.splitlines() if "region=EU" not in line]


def test_every_task_has_a_row():
    _, schema = command("schema")
    known = re.search(r'"task": {[^}]*"enum": (\[[^]]*\])', schema)
    # Answers with no labels have no quality to check, and test_agreement.py has their tests.
    assert {task.name for task in TASKS} == set(json.loads(known[1])) - {"unlabelled"}


@every_task
def test_predictions_survive_pickling(task):
    file = task.model(1).assign(sample_weight=WEIGHTS)
    copy = pickle.loads(pickle.dumps(task.read(file)))
    assert mq.measure(copy, task.metric) == pytest.approx(task.oracle(file, WEIGHTS))


@every_way
def test_a_fall_fails_with_the_right_values(task, compare):
    new, old = (task.model(skill).assign(sample_weight=WEIGHTS) for skill in (0.3, 1.5))
    answer = compare(task, new, old)
    assert answer.verdict == "failed"
    shown = [float(one.replace(",", "")) for one in re.findall(r"\d[\d,]*\.\d+", answer.text)]
    for file in (new, old):
        assert pytest.approx(task.oracle(file, WEIGHTS), rel=2e-3) in shown


@every_way
def test_the_same_rows_in_another_order_pass(task, compare):
    old = task.model(1)
    assert compare(task, old[::-1], old).verdict == "passed"


@for_tasks(lambda task: task.has_engines)
@pytest.mark.parametrize("engine", ["polars", "relation"])
def test_an_engine_makes_the_checks_that_memory_makes(task, engine):
    new, old = (task.model(one).assign(sample_weight=WEIGHTS, region=REGIONS) for one in (0.9, 1))
    in_engine, in_memory = (
        mq.compare(READERS[way](task, new), READERS[way](task, old), by="region")
        for way in (engine, "frame")
    )
    assert_same_checks(in_engine, in_memory)
    assert mq.measure(READERS[engine](task, new), task.metric) == exactly(task.oracle(new, WEIGHTS))


@for_tasks(lambda task: not task.has_engines)
def test_a_task_without_engines_refuses_one(task):
    assert "memory" in refusal(READERS["polars"], task, task.model(1))


@every_task
@pytest.mark.parametrize("name", ["stored.csv", "stored.csv.gz"])
@pytest.mark.parametrize("ids", [None, False])
def test_a_stored_baseline_is_the_model_that_it_was_made_from(task, name, ids):
    new, old = (task.read(task.model(skill), ids=ids) for skill in (0.8, 1))
    mq.write_baseline(old, name)
    assert_same_checks(mq.compare(new, name), mq.compare(new, old))
    assert set(mq.compare(old, name, max_drop=0).checks["drop"]) == {0}

    written = Path(name).read_bytes()
    mq.write_baseline(task.read(task.model(1), ids=ids), name)
    assert Path(name).read_bytes() == written


@every_task
def test_a_comparison_that_fails_in_one_slice_shows_that_slices_evidence(task):
    """What follows the verdict must not move with the rows of a slice that passed."""

    def evidence(elsewhere):
        skills = np.where(REGIONS == "US", 0.2, elsewhere), np.where(REGIONS == "US", 2, 1)
        new, old = (task.read(task.model(skill).assign(region=REGIONS)) for skill in skills)
        keywords = {"by": "region", "baseline": old, "max_drop": 0.05}
        return words_about_the_us(failure(mq.assert_metric, new, task.metric, **keywords))

    assert len(evidence(2)) > 8
    assert evidence(2) == evidence(4)


@every_task
def test_a_limit_that_fails_in_one_slice_shows_that_slices_evidence(task):
    def evidence(elsewhere):
        file = task.model(np.where(REGIONS == "US", 0.2, elsewhere)).assign(region=REGIONS)
        name, keywords = task.share_right
        text = failure(mq.assert_metric, task.read(file), name, by="region", min=0.8, **keywords)
        return words_about_the_us(text)

    assert len(evidence(2)) > 2
    assert evidence(2) == evidence(4)
