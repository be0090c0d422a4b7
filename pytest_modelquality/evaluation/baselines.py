"""Finding the baseline that a gate names, and storing one. It has one run, or several."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from itertools import combinations
from pathlib import Path
from zlib import crc32

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.files import path_name, shown
from ..base.wording import counted, printable
from ..core.dataset import Dataset
from ..core.inputs import IDS, Role
from ..core.pair import RENEW
from ..core.rows import Rows, single_rows
from ..gates.gate import LEAST_RUNS
from ..io.baselines import (
    RENEW_RUNS,
    Stored,
    check_target,
    facts_of,
    is_stored_baseline,
    read_baseline,
    serialize,
)
from ..io.roles import Request
from ..table.coding import Cells, Coded
from ..table.row_order import refuse_other_order
from ..tasks import UNLABELLED, find_task
from ..tasks.subject import Subject
from ..tasks.task import Task
from .reading import load, remembered

_CHANGE_PREDICTIONS = ("threshold", "score_type", "sheet")


def stored_runs(
    runs: Sequence[Subject], targets: Sequence[Path], further: Collection[str] = ()
) -> dict[Path, bytes]:
    """The files of a baseline, which has one run or several."""
    if not len(runs) == len(targets) == len({target.resolve() for target in targets}):
        raise InputError(f"Give each of the {counted(len(runs), 'run')} a path of its own.")
    if len(runs) != 1 and len(runs) < LEAST_RUNS:
        raise InputError(f"A baseline has one run, or {LEAST_RUNS} or more; not {len(runs)}.")
    for target in targets:
        check_target(target, is_a_run=len(runs) > 1)
    every = [rows for run in runs if (rows := single_rows(run.data))]
    if len(every) < len(runs):
        raise InputError(
            "A stored baseline holds rows, and a confusion matrix or a table in an engine has none "
            "in memory. Keep the old predictions where they are, and pass them as baseline=."
        )
    refuse_repeated_runs(runs, every)
    outputs = [run.task.store(rows) for run, rows in zip(runs, every, strict=True)]
    recipe = _recipe_mark(outputs) if len(runs) > 1 else None
    contents = {}
    for (task, *_), rows, (facts, columns), path in zip(runs, every, outputs, targets, strict=True):
        if further:
            columns = {**columns, **task.store_further(rows, sorted(further))}
        stored = Stored({**facts, "recipe": recipe}, columns)
        contents[path] = serialize(task.name, rows, stored, path)
    return contents


def open_stored(path: Path, name: str = "") -> Subject:
    """`name` is what to call a file that is only a copy."""
    task = find_task(facts_of(path)["task"])
    return Subject(task, *read_baseline(path, name or shown(path), task.restore))


def is_missing(path: Path) -> bool:
    """A pattern that matches nothing is left to the reader, whose error says so."""
    below = path.relative_to(next(folder for folder in path.parents if folder.is_dir()))
    return not path.exists() and not set(str(below)) & set("*?[")


def load_baseline(baseline: Subject | Path, candidate: Subject) -> Subject:
    old = baseline if isinstance(baseline, Subject) else _load(baseline, candidate)
    if candidate.task.name == UNLABELLED != old.task.name:
        from ..tasks.agreement import without_labels

        old = without_labels(old)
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


def refuse_other_rows(old: Subject, new: Subject) -> None:
    """Rows pair by id, or else by position, unless a key that both sides have says no."""
    was, now, sides = old.data, new.data, (old, new)
    if was.table is now.table:
        return
    # Two models may well give the same ranks or scores, to different rows.
    ignoring = [name for side in sides for name in _columns(side, *side.task.roles)]
    is_trusted = any(side.source.options.get("trust_ids") for side in sides)
    if isinstance(was, Rows) and isinstance(now, Rows) and not (was.all_ids and now.all_ids):
        is_vouched = any(side.source.options.get("ids") is False for side in sides)
        if not is_vouched and not old.source.is_stored_baseline:
            refuse_other_order(was.table, now.table, ignoring)
    elif not is_trusted and (pairs := now.id_pairs(was)):
        ignoring += [name for side in sides for name in _columns(side, IDS)]
        ignoring += was.table.names if old.source.is_stored_baseline else []
        pairs.refuse_moved_keys(ignoring)
        # Labels confirm the pairs. Where there are none, ids that only count need a key that does.
        if not _has_labels(new.task) and (was.size != now.size or was.is_slice or now.is_slice):
            pairs.refuse_counted_items(ignoring, RENEW)


def _columns(subject: Subject, *roles: Role) -> list[str]:
    return [name for role in roles for name in Request(roles, subject.source.roles).columns(role)]


def _has_labels(task: Task) -> bool:
    return any(role.keyword == "y_true" for role in task.roles)


def refuse_missing(path: Path) -> None:
    if is_missing(path):
        raise InputError(
            f"The baseline {path_name(path)} does not exist. To accept today's "
            "predictions as the baseline, run pytest with --modelquality-update and commit "
            "the file."
        )


def _load(path: Path, candidate: Subject) -> Subject:
    refuse_missing(path)
    if is_stored_baseline(path):
        return remembered(path.resolve(), [path], lambda: open_stored(path))
    # An ordinary file is read as the candidate was; but weights and groups are the candidate's.
    options = {**candidate.source.options, "groups": False, "task": candidate.task.name}
    if not _has_labels(candidate.task):
        with suppress(InputError):  # If it has weights too, they must be the candidate's.
            return load(path, options, is_baseline=True)
    return load(path, {**options, "sample_weight": False}, is_baseline=True)


def _is_the_candidate(old: Subject, new: Subject) -> bool:
    """Other columns, other rows or another threshold of one file may well be another model."""
    was, now = old.source, new.source
    if not was.files or {file.stamp for file in was.files} != {file.stamp for file in now.files}:
        return False
    return was.is_stored_baseline or (
        was.is_nested_with(now)
        and all(was.roles.get(r.keyword) == now.roles.get(r.keyword) for r in new.task.roles)
        and all(was.options.get(name) == now.options.get(name) for name in _CHANGE_PREDICTIONS)
    )


def _recipe_mark(runs: Sequence[Stored]) -> str:
    """What marks some runs as stored together. The same runs always get the same mark."""
    mark = blake2b(digest_size=6)
    for run in runs:
        content = b"".join(_numbers(cells).tobytes() for cells in run.columns.values())
        mark.update(blake2b(content).digest())
    return mark.hexdigest()


def refuse_mixed_runs(paths: Sequence[Path]) -> None:
    """Old and new recipes together would pass for a wide spread, which excuses any drop."""
    if absent := list(filter(is_missing, paths)):
        raise InputError(f"The run {path_name(absent[0])} does not exist. {RENEW_RUNS}")
    if len({facts_of(path)["recipe"] for path in paths if is_stored_baseline(path)}) > 1:
        raise InputError(
            f"The runs of this baseline, such as {path_name(paths[0])}, were not all "
            f"stored together, so they may be of different recipes. {RENEW_RUNS}"
        )


def refuse_repeated_runs(runs: Sequence[Subject], in_one_order: Sequence[Dataset]) -> None:
    if len(runs) == 1:
        return
    outputs = [_output(run.task, data) for run, data in zip(runs, in_one_order, strict=True)]
    for one, other in combinations(range(len(runs)), 2):
        if isinstance(in_one_order[one], Rows):
            # From the last column, since the first is the truth, which all runs share.
            columns = reversed(list(zip(outputs[one], outputs[other], strict=False)))
            is_same = all(np.array_equal(_numbers(a), _numbers(b)) for a, b in columns)
        else:
            is_same = _agree_in_an_engine(runs[one], runs[other])
        if is_same:
            raise InputError(
                f"Runs {one + 1} and {other + 1} of the baseline are the same in every row, so "
                "they show nothing of how runs differ. Train each with another seed; or, if the "
                "recipe always gives one model, name that one alone."
            )


def _agree_in_an_engine(one: Subject, other: Subject) -> bool:
    if one.source.options.get("threshold") != other.source.options.get("threshold"):
        return False
    outputs = [role.keyword for role in one.task.roles if role.keyword != "y_true"]
    agrees = partial(one.data.agrees_with, other.data, outputs)
    return one.data.cached(("agrees", other.data), agrees)


def _output(task: Task, data: Dataset) -> list[Cells]:
    if rows := single_rows(data):
        return list(task.store(rows).columns.values())
    # A confusion matrix has counts, and an engine has nothing in memory.
    return [data.mass.counts, *data.output.contents()] if isinstance(data, Rows) else []


def _numbers(cells: Cells) -> Array:
    """The same for the same texts, however they are coded."""
    if not isinstance(cells, Coded):
        return cells
    return np.array([crc32(text.encode(errors="replace")) for text in cells.values])[cells.codes]
