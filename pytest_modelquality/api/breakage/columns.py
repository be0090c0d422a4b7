"""Which of the candidate's columns are searched, and reading them for that."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import named
from ...core.rows import Rows
from ...inference.search.features import LEAST_ROWS, MOST_VALUES, Feature, Named, Ordered
from ...table.coding import SHORT_TEXT, Coded
from ...table.column import Column
from ...table.table import Table
from .leaks import Known, is_named_like_output, is_renaming, ranks

MOST_COLUMNS = 30
MOST_VALUES_SCANNED = 300

_ID_NAME = re.compile(r"(?i:(^|[\W_])id$|^unnamed: 0$)|[a-z]I[dD]$")
_Kind = Literal["numbers", "times", "names"]


def named_features(rows: Rows, names: Sequence[str]) -> list[Feature]:
    """Of the columns of `scan=`, each of which must have slices to try."""
    features: list[Feature] = []
    groups, id_parts = rows.mass.groups, rows.ids.parts if names and rows.ids else ()
    for name in names:
        kind = _kind(rows.table.sample(name))
        own, values = _read(rows, name, kind, MOST_VALUES_SCANNED) if kind else ([], np.empty(0))
        if not own:
            raise InputError(
                f"scan= cannot search column {named(name)}: it needs numbers, or short values "
                f"of which one has {LEAST_ROWS} rows. Remove it, or name it in by=."
            )
        is_grouping = groups is not None and is_renaming(ranks(values), ranks(groups))
        is_key = is_grouping or any(np.array_equal(values, part) for part in id_parts)
        # Series 42 is a name as well as a number, and among many, no range would single it out.
        if is_key and kind == "numbers" and len(np.unique(values)) > MOST_VALUES:
            own += _read(rows, name, "names", MOST_VALUES_SCANNED)[0]
        for feature in own:
            feature.is_grouping = is_grouping
        features += own
    return features


def other_features(rows: Rows, left_out: Collection[str], known: Known) -> Iterator[Feature]:
    """Of the columns that nobody named. One that cannot be read is passed over."""
    table = rows.table
    kinds = dict(islice(_usable(table, left_out, known.labels), MOST_COLUMNS))
    numbers = [name for name, kind in kinds.items() if kind == "numbers"]
    with suppress(InputError):
        table.expect(kinds.keys() - numbers, numbers)
    for name, kind in kinds.items():
        with suppress(InputError):
            features, values = _read(rows, name, kind, MOST_VALUES)
            if features and not known.is_repeated_by(values):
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


def _read(rows: Rows, name: str, kind: _Kind, most_names: int) -> tuple[list[Feature], Array]:
    """The column's features, and for each row a number that stands for its value."""
    if kind != "names":
        column = rows.table.column(name, numeric=kind == "numbers")
        values = column.floats() if kind == "numbers" else column.array
        if values is not None and values.ndim == 1 and values.dtype.kind in "fM":
            values = rows.pick(values)
            return [Ordered(name, values)], values
    coded = rows.table.slices(name)
    codes = rows.pick(coded.codes)
    return Named.commonest(name, Coded(codes, coded.values), most_names), codes
