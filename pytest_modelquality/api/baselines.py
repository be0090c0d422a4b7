"""Finding the baseline that a gate names, and storing one."""

import os
from pathlib import Path

from ..base.errors import InputError
from ..base.files import install, located, shown
from ..base.wording import printable
from ..core.dataset import Dataset
from ..core.pair import RENEW
from ..core.rows import Rows
from ..io.baselines import check_target, is_stored_baseline, read_baseline, serialize, stored_task
from ..io.request import Request
from ..table.row_order import refuse_other_order
from ..tasks import find_task
from ..tasks.task import Task
from .cache import load, remembered
from .predictions import Predictions, unwrap, wrap
from .subject import Subject

_CHANGE_PREDICTIONS = ("threshold", "score_type", "sheet")


def write_baseline(preds: Predictions, path: str | os.PathLike[str]) -> None:
    """Store ids, labels, predictions and exact scores as a .csv or .csv.gz, for `baseline=`.

    The same data gives the same bytes. The write is atomic, and never replaces a file that is
    not a stored baseline.
    """
    target, (task, data, _) = located(path), unwrap(preds)
    install(stored_content(task, data, target), target)


def stored_content(task: Task, data: Dataset, target: Path) -> bytes:
    check_target(target)
    if not isinstance(data, Rows) or data.mass.count is not None:
        raise InputError(
            "A stored baseline holds rows, and a confusion matrix or a table in an engine has none "
            "in memory. Keep the old predictions where they are, and pass them as baseline=."
        )
    return serialize(task.name, data, task.storing.store(data), target)


def open_stored(path: Path, name: str = "") -> Predictions:
    """`name` is what to call a file that is only a copy."""
    task = find_task(stored_task(path))
    return wrap(Subject(task, *read_baseline(path, name or shown(path), task.storing.restore)))


def is_missing(path: Path) -> bool:
    """A pattern that matches nothing is left to the reader, whose error says so."""
    below = path.relative_to(next(folder for folder in path.parents if folder.is_dir()))
    return not path.exists() and not set(str(below)) & set("*?[")


def load_baseline(baseline: Predictions | Path, candidate: Subject) -> Subject:
    old = unwrap(baseline if isinstance(baseline, Predictions) else _load(baseline, candidate))
    if old.task.name != candidate.task.name:
        raise InputError(
            f'The baseline {old.source.title} is of task="{old.task.name}", and the candidate of '
            f'task="{candidate.task.name}". Compare like with like. {RENEW}'
        )
    if _is_the_candidate(old, candidate):
        raise InputError(
            f"The baseline is {printable(old.source.name, 200)}, the very file under test and read "
            "the same way, so the comparison could never fail. Name a stored baseline instead, "
            'such as "baseline.csv", and write it with --modelquality-update.'
        )
    return old


def refuse_other_row_order(old: Subject, new: Subject) -> None:
    """Without ids on both sides, rows pair by position, unless a key that both have says no."""
    was, now, sides = old.data, new.data, (old, new)
    if not isinstance(was, Rows) or not isinstance(now, Rows) or was.table is now.table:
        return
    have_ids = was.all_ids is not None and now.all_ids is not None
    is_vouched = any(side.source.options.get("ids") is False for side in sides)
    if have_ids or is_vouched or old.source.is_stored_baseline:
        return
    # Two models may well give the same ranks or scores, to different rows.
    compared = [
        name
        for side in sides
        for role in side.task.roles
        for name in Request(side.task.roles, side.source.roles).columns(role)
    ]
    refuse_other_order(was.table, now.table, ignoring=compared)


def _load(path: Path, candidate: Subject) -> Predictions:
    if is_missing(path):
        raise InputError(
            f"The baseline {printable(shown(path), 200)} does not exist. To accept today's "
            "predictions as the baseline, run pytest with --modelquality-update and commit "
            "the file."
        )
    if is_stored_baseline(path):
        return remembered(path.resolve(), [path], lambda: open_stored(path))
    # An ordinary file is read as the candidate was; but weights and groups are the candidate's.
    options = {**candidate.source.options, "sample_weight": False, "groups": False}
    return load(path, {**options, "task": candidate.task.name}, is_baseline=True)


def _is_the_candidate(old: Subject, new: Subject) -> bool:
    """Other columns, other rows or another threshold of one file may well be another model."""
    was, now = old.source, new.source
    if not was.files or {file.stamp for file in was.files} != {file.stamp for file in now.files}:
        return False
    return was.is_stored_baseline or (
        (was.filters <= now.filters or now.filters <= was.filters)
        and all(was.roles.get(r.keyword) == now.roles.get(r.keyword) for r in new.task.roles)
        and all(was.options.get(name) == now.options.get(name) for name in _CHANGE_PREDICTIONS)
    )
