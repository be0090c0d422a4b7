"""JSON Lines as Arrow parses them, which is quickly, but only if they have a known shape.

Arrow is told the types, since it would guess dates from text and floats from large integers.
"""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from ...table.arrow import cells_of, field_of
from ...table.coding import Cells, Coded, fits_a_float
from ...table.lists import DEEPEST, Way, values_by_key

_SPARSEST = 10
_PLAIN_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def shape_of(values: Sequence[Any], depth: int = 0) -> Any:
    """The one Arrow type that holds these values as they are, or None."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        kinds = {float}
    if len(kinds) > 1 or depth > DEEPEST or not (values or depth):
        return None
    if kinds == {list}:
        item = shape_of([item for value in values for item in value or ()], depth + 1)
        return None if item is None else pa.list_(item)
    if kinds == {dict}:
        by_key = values_by_key(values)
        # Arrow stores a cell for every key in every row.
        if len(by_key) * len(values) > _SPARSEST * (len(values) + sum(map(len, by_key.values()))):
            return None
        fields = {key: shape_of(inner, depth + 1) for key, inner in by_key.items()}
        return None if any(kind is None for kind in fields.values()) else pa.struct(fields)
    return _PLAIN_TYPES[kinds.pop() if kinds else str]


def parse_lines(
    content: bytes, shape: Any, wanted: Collection[Way]
) -> tuple[int, dict[Way, Cells] | None]:
    """The count of lines, and some of their fields if each line is one row of that shape."""
    letters = np.frombuffer(content, np.uint8)
    starts = np.append(0, np.flatnonzero(letters[:-1] == ord("\n")) + 1)
    # Older versions of Arrow take a bare null for a row, or crash on it.
    if shape is None or (letters[starts] != ord("{")).any():
        return len(starts), None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(content),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            pyarrow.json.ParseOptions(pa.schema(shape), unexpected_field_behavior="error"),
        )
    except (pa.ArrowException, OverflowError):  # A block holds under 2 GB.
        return len(starts), None
    fields = {way: _field(table, shape, way) for way in wanted}
    is_exact = len(table) == len(starts) and not any(map(_may_be_rounded, fields.values()))
    return len(starts), fields if is_exact else None


def _field(table: Any, kind: Any, way: Way) -> Cells:
    for key in way:
        if not pa.types.is_struct(kind) or kind.get_field_index(key) < 0:
            return Coded.constant(None, len(table))
        kind = kind.field(key).type
    return cells_of(reduce(field_of, way[1:], table[way[0]]))


def _may_be_rounded(cells: Cells) -> bool:
    """Among fractions, Arrow reads a large integer as a float too."""
    return not isinstance(cells, Coded) and cells.dtype.kind == "f" and not fits_a_float(cells)
