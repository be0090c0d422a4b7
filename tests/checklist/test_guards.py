"""Bad input is refused alike, whatever the task and whichever way it comes in."""

import numpy as np
import pandas as pd
import pytest
from cases import refusal
from checklist.tasks import TASKS, every_task
from checklist.ways import FILES, WAYS, every_way, for_ways

import pytest_modelquality as mq

TABLES = [way for way in WAYS if way != "arrays"]


def with_cell(frame, column, value):
    return frame.assign(**{column: frame[column].mask(frame.index == 5, value)})


def with_row(frame, cells):
    return pd.concat([frame, pd.DataFrame([cells])], ignore_index=True)


def assert_refused(answer, *causes):
    assert answer.verdict == "refused", answer.text
    assert any(cause in answer.text for cause in causes), answer.text


DAMAGE = {
    "blank": (lambda task, file: with_cell(file, task.first_column, None), "blank"),
    "blank-id": (lambda task, file: with_cell(file, "id", None), "blank"),
    "repeated-id": (lambda task, file: with_cell(file, "id", file.id[0]), "is repeated"),
    "negative-weight": (
        lambda task, file: with_cell(file.assign(sample_weight=1), "sample_weight", -1),
        "negative",
    ),
    "missing-row": (lambda task, file: file[:-1], "cannot be found"),
    "no-rows": (lambda task, file: file[:0], "no rows"),
}


@every_way
@pytest.mark.parametrize(("damage", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_candidate(task, compare, damage, cause):
    old = task.model(1, rows=60)
    assert_refused(compare(task, damage(task, old), old), cause)


@every_way
def test_a_row_of_totals(task, compare):
    file = task.model(1, rows=60)
    file = with_row(file, file.sum().to_dict())
    assert_refused(compare(task, file, file.copy()), "totals" if task.amounts else "")


@for_ways(TABLES)
def test_a_pasted_header(task, compare):
    file = task.model(1, rows=60)
    file = with_row(file, {name: name for name in file})
    assert_refused(compare(task, file, file.copy()), "header is repeated", f'"{task.first_column}"')


@every_way
def test_a_key_that_sits_under_other_ids(task, compare):
    old = task.model(1, rows=60).assign(prompt=[f"question {n}" for n in range(60)])
    assert_refused(compare(task, old.assign(prompt=np.roll(old.prompt, 1)), old), "prompt")


@for_ways(FILES)
def test_a_file_as_its_own_baseline(task, compare):
    file = task.model(1, rows=60)
    assert_refused(compare(task, file, file), "the very file under test")


@for_ways(["arrays", "frame", "csv"])
def test_unequal_lengths_without_ids(task, compare):
    old = task.model(1, rows=60).drop(columns="id")
    assert_refused(compare(task, old[:-1], old), "59")


@every_task
@pytest.mark.parametrize("role", ["ids", "sample_weight", "groups"])
def test_arrays_of_unequal_lengths(task, role):
    arrays = task.arrays(task.model(1, rows=60)) | {role: np.arange(1, 60)}
    assert "59" in refusal(task.build, **arrays)


@every_task
def test_a_baseline_of_another_task(task):
    other = next(one for one in TASKS[TASKS.index(task) - 1 :: -1] if one.name != task.name)
    mq.write_baseline(other.read(other.model(1)), "stored.csv")
    for old in ("stored.csv", other.read(other.model(1))):
        text = refusal(mq.compare, task.read(task.model(1)), old)
        assert task.name in text
        assert "like with like" in text


@every_task
@pytest.mark.parametrize("last_cell", ["", ",stray"])
def test_a_stored_row_that_lost_its_last_cell(task, last_cell, csv_reader, tmp_path):
    """Read as a wrong answer, it would lower the bar."""
    file, path = task.model(1), tmp_path / "baseline.csv"
    preds = task.read(file.drop(columns=file.filter(like="score").columns))
    mq.write_baseline(preds, path)
    lines = path.read_text().splitlines()
    lines[9] = lines[9].rpartition(",")[0] + last_cell
    path.write_text("\n".join(lines) + "\n")
    assert "damaged" in refusal(mq.compare, preds, path)
