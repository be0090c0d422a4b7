"""The rows in which two models of any task answer alike, and how the others differ."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.results import Outcome, TextTable
from ..base.wording import counted, name_list, printable
from ..core.dataset import Dataset
from ..core.metric import Query
from ..core.pair import Pair
from ..core.rows import Rows, single_rows
from ..evidence import ROWS_CITED, TABLE_ROWS, cited, place_of, slice_values, with_exhibits
from ..gates.findings import Finding, fail_if_all_skipped
from ..gates.gate import Gate
from ..gates.limits import limit_findings
from ..table.coding import Cells, Coded, fits_a_float
from ..table.containers import to_column
from ..table.naming import canonical
from .means.statistic import MeanStatistic
from .means.values import Term, Values
from .subject import Subject
from .task import Task
from .unlabelled.task import TASK, Answers, numbers_or_names, one_by_one
from .unlabelled.task import agreement as agreement

Columns = tuple[Array, Array]
"""One column of the baseline's answers, and the candidate's."""

_PIECE = 1 << 16
_NO_ANSWER = ("", "nan")
_AGREES = Term.of(np.float64, Term.column("agrees"))


class Agreement(Values, kw_only=True):
    """Its one value, "agrees", is true in each row where two models do."""

    numbers: Sequence[Columns]
    names: Sequence[Columns]
    """Both sides give a name one code, and a missing answer a code of their own."""

    def describe(self) -> str:
        return "agreement"


def agreement_findings(gate: Gate, task: Task, pair: Pair) -> list[Finding]:
    """Agreement is the mean of a value, so its slices, weights and bounds are any mean's."""
    query = gate.query
    rows = replace(pair.new, output=_compared(query, task, pair))
    statistic = MeanStatistic(agreement, {}, query.key(), query.label(), _AGREES)
    findings = limit_findings(gate, [statistic], gate.slicing.parts(rows))
    return fail_if_all_skipped([replace(one, part=one.part or rows) for one in findings])


def exact_gate(subject: Subject, baseline: str, **allowed: Any) -> Gate:
    """The gate that fails if any answer has changed at all."""
    answers = _answers(subject.task, subject.data, with_scores=False).values()
    has_fractions = any(not isinstance(one, Coded) and _has_fractions(one) for one in answers)
    return Gate.of(
        agreement, baseline=baseline, min=1, atol=0 if has_fractions else None, **allowed
    )


def without_labels(subject: Subject) -> Subject:
    """So that a model of any task can be held against answers that have none."""
    answers = _answers(subject.task, subject.data, with_scores=False)
    columns = {
        name if len(answers) > 1 else "y_pred": numbers_or_names(to_column(cells, name))
        for name, cells in answers.items()
    }
    return Subject(TASK, replace(subject.data, output=Answers(columns)), subject.source)


def _compared(query: Query, task: Task, pair: Pair) -> Agreement:
    tolerances = query.parameters
    old, new = (_answers(task, side, bool(tolerances)) for side in (pair.old, pair.candidate))
    # Arrays whose rows have one shape are compared whole, however wide.
    if len({getattr(side.get("y_pred"), "shape", ())[:-1] for side in (old, new)}) > 1:
        old, new = one_by_one(old), one_by_one(new)
    if old.keys() != new.keys():
        raise InputError(
            f"The baseline answers in {counted(len(old), 'column')} ({name_list(list(old), 4)}) "
            f"and the candidate in {len(new):,} ({name_list(list(new), 4)}). Give both the same "
            "columns: those of a matrix pair by position, and those of a frame by name."
        )
    numbers, names = list[Columns](), list[Columns]()
    for was, now in ((old[name], new[name]) for name in new):
        if isinstance(was, Coded) or isinstance(now, Coded):
            names.append(_shared_codes(was, now))
        else:
            numbers.append(_exact(was, now))
    if tolerances and not numbers:
        raise InputError(
            "atol= and rtol= are for numbers, and these answers are names or classes. Remove "
            "them; or give both sides their scores (with no labels, name those as y_pred=)."
        )
    if not tolerances and any(_has_fractions(side) for both in numbers for side in both):
        raise InputError(
            "The answers hold fractions, which rounding moves. Say how far apart two may be, "
            "with atol= or rtol=, such as atol=1e-5; or atol=0 if they must be equal."
        )
    agrees = np.ones(pair.candidate.whole.size, bool)
    for was, now in names:
        agrees &= was == now
    for was, now in numbers:
        agrees &= _rows_are_close(was, now, **tolerances)
    return Agreement({"agrees": agrees}, numbers=numbers, names=names)


def _answers(task: Task, data: Dataset, with_scores: bool) -> Mapping[str, Cells]:
    """What a baseline would keep of the model, for every entry of the table."""
    if (rows := single_rows(data)) is None:
        raise InputError(
            "Agreement compares row with row, and a confusion matrix or a table in an engine has "
            "none in memory. Read the rows, or a part of them, into memory."
        )
    if isinstance(rows.output, Answers):
        return rows.output.columns
    stored = task.store(rows.whole).columns
    if "y_pred" in stored and not with_scores:
        return {"y_pred": stored["y_pred"]}
    return {name: stored[name] for name in stored if name not in ("y_true", "sample_weight")}


def _shared_codes(old: Cells, new: Cells) -> Columns:
    was, now = (
        cells if isinstance(cells, Coded) else to_column(cells, "y_pred").names()
        for cells in (old, new)
    )
    names = [*was.values, *now.values]
    codes = {name: code for code, name in enumerate(names) if name not in _NO_ANSWER}
    return (
        was.recoded([codes.get(name, len(names)) for name in was.values]),
        now.recoded([codes.get(name, len(names) + 1) for name in now.values]),
    )


def _exact(old: Array, new: Array) -> Columns:
    """As Python's own numbers, if a float would round any."""
    ends = [np.array([side.min(), side.max()]) for side in (old, new) if side.dtype.kind in "iu"]
    if all(map(fits_a_float, ends)):
        return old, new
    # An integer less a float is a float, so whole floats become integers too.
    exact = np.vectorize(lambda number: int(number) if number % 1 == 0 else number, [object])
    with np.errstate(invalid="ignore"):
        return exact(old), exact(new)


def _has_fractions(numbers: Array) -> bool:
    floats = numbers.astype(float) if numbers.dtype == object else numbers
    return floats.dtype.kind == "f" and bool((np.floor(floats) < floats).any())


def _rows_are_close(old: Array, new: Array, **tolerances: float) -> Array:
    """A few rows at a time, since their differences take more memory than the answers do."""
    width = old[..., 0].size
    step, pieces = max(_PIECE // width, 1), []
    for start in range(0, old.shape[-1], step):
        was, now = (side[..., start : start + step].reshape(width, -1) for side in (old, new))
        pieces.append(np.ascontiguousarray(_are_close(was, now, **tolerances)).all(axis=0))
    return np.concatenate(pieces)


@np.errstate(all="ignore")
def _are_close(old: Array, new: Array, atol: float = 0, rtol: float = 0) -> Array:
    are_equal: Array = old == new
    if not atol and not rtol:
        return are_equal
    distance = _distance(old, new)
    allowed = atol + rtol * np.abs(old.astype(float, copy=False)) if rtol else atol
    return are_equal | ((distance <= allowed) & (distance < np.inf))


@np.errstate(all="ignore")
def _distance(old: Array, new: Array) -> Array:
    """Never in a narrow type, in which a difference can wrap round."""
    wide = object if object in (old.dtype, new.dtype) else float
    return np.asarray(np.abs(np.subtract(new, old, dtype=wide)), float)


def with_evidence(
    outcome: Outcome,
    failed: Sequence[Finding],
    gate: Gate,
    task: Task,
    pair: Pair,
    is_suspect: Callable[[str], bool],
) -> Outcome:
    """Of the first of the failures, worst first. `is_suspect` tells free text from a class."""
    worst = next(iter(failed), None)
    if worst is None or not isinstance(rows := worst.part, Rows):
        return outcome
    output = cast(Agreement, rows.output)
    apart = rows.take(np.flatnonzero(rows.pick(output.columns["agrees"]) == 0))
    where = place_of(worst.check)
    summary = f"The two disagree in {apart.size:,} of {counted(rows.size, 'row')}{where}."
    if not apart.size:
        return with_exhibits(outcome, [summary])
    tables = []
    if worst.check.key.reducer:
        tables.append(slice_values(worst.statistic, gate.slicing.parts(rows)))
    columns = [*output.names, *output.numbers]
    are_integers = not gate.query.parameters and columns[0][1].dtype.kind != "f"
    is_single = len(columns) == 1 and columns[0][1].ndim == 1
    are_classes = len(output.names) == 1 or (is_single and are_integers)
    if are_classes and (flips := list(_flips(columns[0], apart, task, pair))):
        cells = [[_listed(was), _listed(now), f"{count:,}"] for was, now, count in flips]
        tables.append(TextTable("commonest flips", ["baseline", "candidate", "rows"], cells))
        quoted = [name for was, now, _ in flips for name in (*was, *now)]
        free_text = {**dict.fromkeys(filter(is_suspect, quoted), True), **outcome.data.free_text}
        outcome = replace(outcome, data=replace(outcome.data, free_text=free_text))
    if output.numbers and not (are_classes and len(columns) == 1):
        tables.append(_largest_differences(output.numbers, apart))
    first = cited("first to disagree", apart, np.arange(apart.size))
    return with_exhibits(outcome, [summary, *tables, *first])


def _flips(columns: Columns, apart: Rows, task: Task, pair: Pair) -> Iterator[tuple[Any, Any, int]]:
    """The old answer and the new, each as its classes, and how many rows went that way."""
    entries = apart.entries[apart.pick(columns[0]) != apart.pick(columns[1])]
    was, now = (to_column(side[entries], "y_pred").names() for side in columns)
    ways = was.codes.astype(int) * len(now.values) + now.codes
    _, firsts, counts = np.unique(ways, return_index=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:TABLE_ROWS]
    sides = (cast(Rows, side).whole for side in (pair.old, pair.candidate))
    old, new = (task.row_values(side, entries[firsts[commonest]])[1] for side in sides)
    return zip(map(_named, old), map(_named, new), counts[commonest].tolist(), strict=True)


def _named(answer: object) -> list[str]:
    if isinstance(answer, list | tuple):
        return [name for part in answer for name in _named(part)]
    return [canonical(answer)]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(printable, names)) or "(none)"


def _largest_differences(numbers: Sequence[Columns], apart: Rows) -> TextTable:
    largest = np.zeros(apart.size)
    for old, new in (map(apart.pick, both) for both in numbers):
        distances = np.where(old == new, 0, _distance(old, new))
        largest = np.maximum(largest, distances.reshape(-1, apart.size).max(axis=0))
    worst = np.argsort(-np.nan_to_num(largest, nan=np.inf), kind="stable")[:ROWS_CITED]
    cells = [[apart.cite(np.array([at])), f"{largest[at]:.3g}"] for at in worst]
    return TextTable("largest differences", ["where", "difference"], cells)
