"""Cells that hold several values: lists, vectors, mappings, and dicts with dotted fields."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from ..base.arrays import Array
from .naming import as_number, canonical

VECTOR_FIELDS = frozenset({"type", "size", "indices", "values"})
"""How Spark ML stores a vector."""

# A longer sparse vector is a row of features, and spelling it out would fill the memory.
_LONGEST_SPARSE = 10_000

_LITERAL = r"""b?'(?:[^'\\]|\\.)*'|b?"(?:[^"\\]|\\.)*"|-?[0-9][0-9.e+-]*+|True|False|None"""
_ITEM = re.compile(rf"np\.\w+\(({_LITERAL})\)|({_LITERAL})")
_ITEMS = re.compile(rf"\s*(?:(?:{_ITEM.pattern})(?:\s*,\s*|\s+|\Z))*+")
_CONSTRUCTOR = re.compile(r"(?:set|frozenset|array|tensor)\((.*?)(?:, ?dtype=[^,]+)?\)", re.DOTALL)
SPAN_TAG = re.compile(r"O|([BIESLU])(?:-(.+))?")
"""Gives a token's place in its span, and the span's type."""

SPANS = 'These are the tags of spans, in which order matters. Pass task="spans".'
Way = tuple[Any, ...]
"""A key, and the keys that lead on from it into nested dicts."""
DEEPEST = 8


def as_list(cell: Any, keys: Sequence[str] | None = None) -> Any:
    """A cell's values, or None if it has no list of them. A mapping's come in `keys`' order."""
    if keys is not None:
        mapping = as_mapping(cell)
        is_alike = mapping is not None and mapping.keys() == set(keys)
        return [mapping[key] for key in keys] if mapping and is_alike else None
    if isinstance(cell, list | tuple | np.ndarray):
        return cell
    if isinstance(cell, str | bytes) and (text := canonical(cell))[:1] == "[" and text[-1] == "]":
        items = [as_number(item) for item in text[1:-1].replace(",", " ").split()]
        return None if None in items else items
    if isinstance(cell, Mapping) and cell.keys() >= {"type", "values"}:
        return _vector(cell)
    return cell.toArray() if hasattr(cell, "toArray") and len(cell) <= _LONGEST_SPARSE else None


def as_mapping(cell: Any) -> dict[str, Any] | None:
    """The numbers by name in {"a": 0.9}, [("a", 0.9)] or [{"label": "a", "score": 0.9}]."""
    pairs: list[Any]
    if isinstance(cell, Mapping):
        pairs = [] if _is_labelled(cell) else list(cell.items())
    elif isinstance(cell, list) or (isinstance(cell, np.ndarray) and cell.dtype == object):
        pairs = [(item["label"], item["score"]) if _is_labelled(item) else item for item in cell]
    else:
        return None
    if not all(isinstance(p, tuple) and len(p) == 2 and isinstance(p[1], Real) for p in pairs):
        return None
    mapping = {canonical(key): value for key, value in pairs}
    return mapping if 1 < len(mapping) == len(pairs) else None


def printed_items(text: str) -> list[Any] | None:
    """The items of a list, tuple, set or array as Python prints it; None for any other text.

    They are picked out one by one, since numpy prints no commas, and Python would join 'a' 'b'.
    """
    if call := _CONSTRUCTOR.fullmatch(text):
        text = call[1] or "[]"
    brackets, inside = text[:1] + text[-1:], text[1:-1]
    is_tuple = brackets == "()" and (not inside or "," in inside)
    if not (is_tuple or brackets in ("[]", "{}")) or not _ITEMS.fullmatch(inside):
        return None
    try:
        return [ast.literal_eval(scalar or plain) for scalar, plain in _ITEM.findall(inside)]
    except (SyntaxError, ValueError):
        return None


def are_span_tags(names: Collection[str]) -> bool:
    """Whether these are a sequence tagger's B-PER, I-PER and O, in any of the usual schemes."""
    continues = any(name[0] == "I" and f"B{name[1:]}" in names for name in filter(None, names))
    has_outside = "O" in names and any("-" in name for name in names)
    return (continues or has_outside) and all(map(SPAN_TAG.fullmatch, names))


def stack(rows: list[Any]) -> Array | None:
    """Lists as a matrix of floats, or None if they make none."""
    try:
        values = np.array(rows)
        values = values if values.dtype == np.float32 else values.astype(float)
    except (TypeError, ValueError, OverflowError):
        return None
    return values if values.ndim == 2 else None


def _is_labelled(item: Any) -> bool:
    return isinstance(item, Mapping) and "label" in item and "score" in item


def _vector(cell: Mapping[str, Any]) -> Any:
    if cell.get("indices") is None:
        return as_list(cell["values"])
    try:
        dense = np.zeros(cell["size"] if cell["size"] <= _LONGEST_SPARSE else -1)
        dense[np.asarray(cell["indices"], np.intp)] = cell["values"]
    except (LookupError, TypeError, ValueError):
        return None
    return dense


def dotted(way: Way) -> str:
    return canonical(".".join(map(str, way)))


def ways_of(cells: Iterable[Any], above: Way = ()) -> Iterator[Way]:
    for key, values in values_by_key(cells).items():
        yield (*above, key)
        if len(above) < DEEPEST:
            yield from ways_of(values, (*above, key))


def values_by_key(cells: Iterable[Any]) -> dict[Any, list[Any]]:
    found: dict[Any, list[Any]] = {}
    for cell in cells:
        if isinstance(cell, dict):
            for key, value in cell.items():
                found.setdefault(key, []).append(value)
    return found


def values_at(cells: Sequence[Any], way: Way) -> Sequence[Any]:
    """One field of each cell; None where the cell lacks it."""
    for key in way:
        cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
    return cells
