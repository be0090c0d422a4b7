"""Which of the candidate's columns are searched, and reading them for that.

None may give away the truth or a model's output. A slice of such a column says only that the wrong
rows are wrong, and equal models would always have one.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Literal

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.wording import named
from ..core.pair import RowPair
from ..core.rows import Rows
from ..core.statistic import Statistic
from ..table.coding import SHORT_TEXT, Coded
from ..table.column import Column
from ..table.naming import canonical
from ..table.table import SAMPLE_ROWS, Table
from ..tasks.task import Task
from .features import LEAST_ROWS, MOST_VALUES, Categorical, Feature, Ordered, spread_rows

MOST_COLUMNS = 30
MOST_VALUES_SCANNED = 300

_ID_NAME = re.compile(r"(?i:(^|[\W_])id$|^unnamed: 0$)|[a-z]I[dD]$")
_NAMES = re.compile(r"y|(y )?(true|hat)|(true )?labels?|targets?|(ground )?truth|actual|gold|index")
_WORDS = re.compile(
    r"\b(pred|preds|predicted|predictions?|prob|probs|proba|probabilit(y|ies)|logits?|logprobs?"
    r"|confidence|residuals?|yhat)\b|^scores?\b|\b(model scores?|loss|error|correct|wrong)$"
)
_WORDS_OF_FRACTIONS = re.compile(r"\b(scores?|p|margin|entropy)\b")
_LEAST_VARIETY = 5
_LEAST_WRONG, _STRAYS = 10, 0.02
_TELLING = 0.6
"""A share of the wrong rows less one of the right rows. At its best cut-off, an AUC of 0.88."""

_Kind = Literal["numbers", "times", "names"]


class Giveaways:
    """What no searched column may repeat, under whatever name, as some of the rows show it."""

    def __init__(self, task: Task, pair: RowPair) -> None:
        self._sample = sample = spread_rows(pair.new.size, SAMPLE_ROWS)
        (_, was), (true, now) = (task.row_values(side, sample) for side in (pair.old, pair.new))
        outputs, chosen = [was, now] if true is None else [true, was, now], pair.new.take(sample)
        self.labels = set(map(canonical, outputs[0]))
        ids, mass = chosen.ids, chosen.mass
        numbers = [*outputs, *(ids.parts if ids else ()), mass.weights]
        self._numbers = [one for one in numbers if one.dtype.kind in "iuf" and _is_varied(one)]
        self._partitions = [] if mass.groups is None else [ranks(mass.groups)]
        self._decisions: list[Array] = []
        truth, *answers = (ranks(one) for one in outputs)
        # Where nearly all rows have one label, a column that settles the answer is the cause.
        if _is_varied(truth):
            answers = [one for one in answers if _is_varied(one)]
            self._partitions += [truth, *answers]
            self._decisions = [one for one in answers if one.max() == 1 and (one != truth).any()]

    def is_repeated_by(self, column: Array) -> bool:
        values = column[self._sample]
        if values.dtype.kind == "f" and any(np.array_equal(values, one) for one in self._numbers):
            return True
        codes = ranks(values)
        if any(is_renaming(codes, partition) for partition in self._partitions):
            return True
        return values.dtype.kind == "f" and any(_is_cut(codes, one) for one in self._decisions)


def named_features(rows: Rows, names: Sequence[str]) -> list[Feature]:
    """Of the columns of `scan=`, each of which must have slices to try."""
    features: list[Feature] = []
    groups, id_parts = rows.mass.groups, rows.ids.parts if names and rows.ids else ()
    for name in names:
        kind = _kind(rows.table.sample(name))
        if not (kind and (own := _read(rows, name, kind, MOST_VALUES_SCANNED))):
            raise InputError(
                f"scan= cannot search column {named(name)}: it needs numbers, or short values "
                f"of which one has {LEAST_ROWS} rows. Remove it, or name it in by=."
            )
        values = own[0].values
        is_grouping = groups is not None and is_renaming(ranks(values), ranks(groups))
        is_key = is_grouping or any(np.array_equal(values, part) for part in id_parts)
        # Series 42 is a name as well as a number, and among many, no range would single it out.
        if is_key and kind == "numbers" and len(np.unique(values)) > MOST_VALUES:
            own += _read(rows, name, "names", MOST_VALUES_SCANNED)
        for feature in own:
            feature.is_grouping = is_grouping
        features += own
    return features


def other_features(task: Task, pair: RowPair, left_out: Collection[str]) -> Iterator[Feature]:
    """Of the columns that nobody named. One that cannot be read is passed over."""
    table, giveaways = pair.new.table, Giveaways(task, pair)
    kinds = dict(islice(_usable(table, left_out, giveaways.labels), MOST_COLUMNS))
    numbers = [name for name, kind in kinds.items() if kind == "numbers"]
    with suppress(InputError):
        table.expect(kinds.keys() - numbers, numbers)
    for name, kind in kinds.items():
        with suppress(InputError):
            features = _read(pair.new, name, kind, MOST_VALUES)
            if features and not giveaways.is_repeated_by(features[0].values):
                yield from features


def _usable(
    table: Table, left_out: Collection[str], labels: Collection[str]
) -> Iterator[tuple[str, _Kind]]:
    for name in table.names:
        with suppress(InputError):
            if name not in left_out and (kind := _kind(sample := table.sample(name))):
                numbers = sample.floats() if kind == "numbers" else None
                if not _is_an_id(sample, kind) and not is_named_like_output(name, numbers, labels):
                    yield name, kind


def _kind(sample: Column) -> _Kind | None:
    """None for lists, mappings and long text."""
    cells = sample.array
    if sample.width is not None or cells.ndim > 1 or not len(cells):
        return None
    if cells.dtype.kind == "M":
        return "times"
    if not isinstance(cells[0], bool | np.bool_) and sample.floats() is not None:
        return "numbers"
    letters = sum(map(len, map(str, cells.tolist())))
    return "names" if letters <= SHORT_TEXT * len(cells) else None


def _is_an_id(sample: Column, kind: _Kind) -> bool:
    """Text that never repeats; or such numbers, in a column that is called an id."""
    is_suspect = kind == "names" or _ID_NAME.search(sample.name) is not None
    return is_suspect and len(sample.names().values) == len(sample)


def _read(rows: Rows, name: str, kind: _Kind, most_names: int) -> list[Feature]:
    if kind != "names":
        column = rows.table.column(name, numeric=kind == "numbers")
        values = column.floats() if kind == "numbers" else column.array
        if values is not None and values.ndim == 1 and values.dtype.kind in "fM":
            return [Ordered(name, rows.pick(values))]
    coded = rows.table.slices(name)
    return Categorical.commonest(name, Coded(rows.pick(coded.codes), coded.values), most_names)


def is_named_like_output(name: str, numbers: Array | None, labels: Collection[str]) -> bool:
    """`credit_score` is a fact about the row; `churn_score` from 0 to 1 is a model's opinion."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    if (name.isascii() and _NAMES.fullmatch(words)) or _WORDS.search(words):
        return True
    if numbers is None or ((numbers < 0) | (numbers > 1)).any():
        return False
    is_fractions = bool((numbers % 1 > 0).any())
    return is_fractions and (name in labels or bool(_WORDS_OF_FRACTIONS.search(words)))


def safe_to_scan(
    task: Task, rows: Rows, statistic: Statistic, features: Sequence[Feature]
) -> Iterator[str]:
    """The columns that do not tell right rows from wrong: those of names, then of numbers."""
    sample = spread_rows(rows.size)
    losses = task.row_loss(rows, statistic).values[sample]
    truth, answers = task.row_values(rows, sample)
    # An error in other units, such as a ratio, need not follow the loss. It keeps its sign.
    signs = [answers > truth] if truth is not None and truth.dtype.kind == "f" else []
    for feature in sorted(features, key=lambda feature: isinstance(feature, Ordered)):
        errors = [losses, *signs] if isinstance(feature, Ordered) else [losses]
        if len(feature.terms) > 1 and not any(_is_telling(feature, one) for one in errors):
            yield feature.column


def _is_telling(feature: Feature, losses: Array) -> bool:
    """Whether one of its slices holds the worst sampled rows and no others, or most wrong ones."""
    order = np.argsort(losses, kind="stable")
    losses, bins = losses[order], feature.sampled_bins[order]
    is_wrong = losses > losses.mean()
    if min(np.count_nonzero(is_wrong), np.count_nonzero(~is_wrong)) < _LEAST_WRONG:
        return False
    each = dict(zip(feature.terms, feature.membership > 0, strict=True))
    lows, highs = ([cut for operator, cut in each if operator == way] for way in ("<=", ">"))
    # A signed error is bad at both ends.
    ends = [each["<=", low] | each[">", high] for low, high in product(lows, highs) if low < high]
    for holds_in in (*each.values(), *ends):
        is_inside = holds_in[bins]
        if abs(is_inside[is_wrong].mean() - is_inside[~is_wrong].mean()) > _TELLING:
            return True
        inside, outside = losses[is_inside], losses[~is_inside]
        if min(len(inside), len(outside)) >= LEAST_ROWS:
            least = inside[int(_STRAYS * len(inside))]
            if least >= outside[-1 - int(_STRAYS * len(outside))] and least > losses[0]:
                return True
    return False


def _is_varied(values: Array) -> bool:
    return bool(len(values) - np.bincount(ranks(values)).max() >= _LEAST_VARIETY)


def is_renaming(codes: Array, other: Array) -> bool:
    """Whether the two put the rows into the same classes, of more than a row each."""
    classes = codes.max() + 1
    if classes != other.max() + 1 or classes == len(codes):
        return False
    return bool(len(np.unique(codes * classes + other)) == classes)


def _is_cut(codes: Array, decisions: Array) -> bool:
    """Whether one cut-off gives every decision, as it does on a score."""
    no, yes = codes[decisions == 0], codes[decisions == 1]
    return bool(no.max() < yes.min() or yes.max() < no.min())


def ranks(values: Array) -> Array:
    """Each value's rank among the distinct ones."""
    if values.dtype == object or values.ndim > 1:
        values = np.array([str(value) for value in values])
    return np.asarray(np.unique(values, return_inverse=True)[1])
