"""A baseline of several runs: each is another run, and all are of one recipe."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import combinations
from pathlib import Path
from zlib import crc32

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.files import shown
from ..base.wording import printable
from ..core.dataset import Dataset
from ..core.pair import Pair
from ..core.rows import Rows
from ..gates.gate import LEAST_RUNS
from ..io.baselines import RENEW_RUNS, is_stored_baseline, recipe_of
from ..table.coding import Coded
from ..tasks.task import Task
from .subject import Subject


def recipe_mark(runs: Sequence[Subject]) -> str:
    """What marks some runs as stored together. The same runs always get the same mark."""
    if len(runs) < LEAST_RUNS:
        raise InputError(f"A baseline has one run, or {LEAST_RUNS} or more; not {len(runs)}.")
    marks = [_digest(_output(run.task, run.data)) for run in runs]
    for (one, mark), (other, others) in combinations(enumerate(marks), 2):
        if mark == others and isinstance(runs[one].data, Rows):
            raise _repeated(one, other)
    return blake2b(b"".join(marks), digest_size=6).hexdigest()


def refuse_mixed_runs(paths: Sequence[Path]) -> None:
    """Old and new recipes together would pass for a wide spread, which excuses any drop."""
    if absent := [path for path in paths if not path.exists() and not set(str(path)) & set("*?[")]:
        raise InputError(f"The run {printable(shown(absent[0]), 200)} does not exist. {RENEW_RUNS}")
    if len({recipe_of(path) for path in paths if is_stored_baseline(path)}) > 1:
        raise InputError(
            f"The runs of this baseline, such as {printable(shown(paths[0]), 200)}, were not all "
            f"stored together, so they may be of different recipes. {RENEW_RUNS}"
        )


def refuse_repeated_runs(runs: Sequence[Subject], pairs: Sequence[Pair]) -> None:
    """Beside one candidate, the runs' rows are in one order."""
    for one, other in combinations(range(len(runs)), 2):
        files = [{file.stamp for file in runs[at].source.files} for at in (one, other)]
        outputs = [_output(runs[at].task, pairs[at].old) for at in (one, other)]
        if isinstance(pairs[one].old, Rows):
            is_same = all(map(np.array_equal, *outputs))
        else:
            is_same = runs[one].data is runs[other].data or (
                bool(files[0]) and files[0] == files[1]
            )
        if is_same:
            raise _repeated(one, other)


def _output(task: Task, data: Dataset) -> Iterator[Array]:
    if isinstance(data, Rows) and data.mass.count is None:
        for column in task.store(data).columns.values():
            yield _hashed(column.values)[column.codes] if isinstance(column, Coded) else column
    elif isinstance(data, Rows):  # A confusion matrix.
        yield from (data.mass.counts, *data.output.contents())


def _hashed(texts: Sequence[str]) -> Array:
    return np.array([crc32(text.encode(errors="replace")) for text in texts])


def _digest(arrays: Iterable[Array]) -> bytes:
    digest = blake2b()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def _repeated(one: int, other: int) -> InputError:
    return InputError(
        f"Runs {one + 1} and {other + 1} of the baseline are the same in every row, so they show "
        "nothing of how runs differ. Train each with another seed; or, if the recipe always "
        "gives one model, name that one alone."
    )
