"""Raw columns become spans, from a tag for each token or from offsets."""

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import counted, listing, quoted
from ...core.inputs import Input, Inputs
from ...core.rows import Rows
from ...table.coding import Coded, numbering, objects
from ...table.column import Column, RowLocator
from ...table.lists import SPAN_TAG, printed_items
from ...table.naming import canonical, natural_order
from ..classes.classes import MAX_CLASSES, Classes, Vocabulary, refuse_near_twins
from ..taggers.output import TaggerOutput
from ..taggers.sets import Spans

_LARGEST_OFFSET = 2**31 - 1
_MANY = 10
"""So many spans do not all miss the true types by chance."""
_TYPE_KEYS = ("type", "label", "entity", "entity_group", "entity_type", "tag")
_NO_TYPE = "_"
"""Of the spans that bare B and I mark."""
_FORMS = 'Give each row a list of tags, as ["B-PER", "O"], or of (start, end, type).'


class NamedSpans(Vocabulary):
    """One side's spans, with its own names for their types."""

    spans: Spans
    types: Sequence[str]
    column: Column
    tokens: Array | None = None
    """How many each row has, unless the spans came as offsets."""

    @property
    def values(self) -> Sequence[str]:
        return self.types

    def error(self, name: str, problem: str) -> InputError:
        row = int(self.spans.rows_with(self.types.index(name))[0])
        return self.column.error(row, f"the type {quoted(name)} in {self.column.title} {problem}")


def parse(inputs: Inputs, declared: Any) -> Rows:
    if "y_pred" not in inputs.by_role:
        raise InputError("Spans are judged by a model's predictions. Give y_pred=.")
    sides = [_read_spans(inputs.by_role[role], role) for role in ("y_true", "y_pred")]
    _refuse_other_sentences(*sides)
    classes = _types_of(*sides) if declared is None else Classes.declare(declared)
    truth, given = (
        side.spans.renumbered(np.array(side.positions(classes), np.intp), len(classes))
        for side in sides
    )
    listed = len(classes) if classes.declared else 0
    output = TaggerOutput(inputs.table, classes, truth, given, listed=listed)
    return Rows.of(inputs, output, sides[1].column.origin)


def _types_of(truth: NamedSpans, given: NamedSpans) -> Classes:
    names = {*truth.types, *given.types}
    if not 0 < len(names) <= MAX_CLASSES:
        raise InputError(
            f"{truth.column.subject} and the model have {counted(len(names), 'type')} of span, "
            f"and there must be from 1 to {MAX_CLASSES:,}. Check the columns."
        )
    are_apart = len(names) == len(truth.types) + len(given.types)
    if are_apart and min(len(truth.types), len(given.types)) > 1 and len(given.spans) >= _MANY:
        raise InputError(
            f"{given.column.subject} has the types {listing(given.types)}, and none is among the "
            f"true ones, {listing(truth.types)}. Check the columns; give a .conll file that has no "
            "true tags truth=; or map one to the other with classes={code: name}."
        )
    classes = Classes(sorted(names, key=lambda name: (natural_order(name), name)))
    refuse_near_twins(classes, [truth, given])
    return classes


def _refuse_other_sentences(truth: NamedSpans, given: NamedSpans) -> None:
    """Tags say how long a sentence is, and the other side must fit that."""
    if truth.tokens is not None and given.tokens is not None:
        if (differs := truth.tokens != given.tokens).any():
            row = int(differs.argmax())
            raise given.column.error(
                row,
                f"the sentence has {counted(truth.tokens[row], 'true tag')} and "
                f"{given.tokens[row]:,} predicted. Give each token one of each, with no padding, "
                "truncation or pieces of words.",
            )
        return
    for tags, offsets in (truth, given), (given, truth):
        if tags.tokens is not None and tags.tokens.any():
            spans = offsets.spans
            if len(beyond := spans.rows[spans.places[1] > tags.tokens[spans.rows]]):
                raise offsets.column.error(
                    int(beyond[0]),
                    f"a span in {offsets.column.title} ends after the sentence's last tag. Beside "
                    "tags, offsets count tokens from 0, and not characters.",
                )


def _read_spans(given: Input, role: str) -> NamedSpans:
    if given.matrix is None:
        column = given.columns[0]
    else:
        column = Column(role, objects(list(given.matrix)), RowLocator(role))
    sentences = _sentences(column)
    lengths = np.fromiter(map(len, sentences), np.intp, len(sentences))
    first = next(chain.from_iterable(sentences), None)
    has_offsets = isinstance(first, Mapping | list | tuple | np.ndarray)
    return (_of_offsets if has_offsets else _of_tags)(column, sentences, lengths)


def _sentences(column: Column) -> list[Any]:
    cells = column.array.tolist()
    if column.was_nested:
        return [[cell] for cell in cells]
    if all(isinstance(cell, str | bytes) and _is_one_tag(canonical(cell)) for cell in cells):
        raise InputError(
            f"{column.subject} has one tag in each row, and a span may run over several. A row is "
            f"a sentence: group the tokens, or write a .conll file. {_FORMS}"
        )
    return [
        cell if isinstance(cell, list) else _listed(cell, column, row)
        for row, cell in enumerate(cells)
    ]


def _is_one_tag(text: str) -> bool:
    return len(text.split()) == 1 and SPAN_TAG.fullmatch(text) is not None


def _listed(cell: Any, column: Column, row: int) -> Any:
    """The items of a cell that is no list: an array, a printed list, or tags between spaces."""
    if isinstance(cell, tuple):
        return cell
    if isinstance(cell, set | frozenset) and not any(isinstance(item, str) for item in cell):
        return list(cell)  # Offsets need no order.
    if getattr(cell, "ndim", 0):
        return cell.tolist()
    if not (text := canonical(cell)):
        raise column.error(row, f"{column.title} is blank. A row with no span has an empty list.")
    if isinstance(cell, str | bytes) and text[0] not in "[(":
        return text.split()
    if isinstance(cell, str | bytes):
        for parse in (json.loads, printed_items, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(items := parse(text), list | tuple):
                    return items
    raise column.error(row, f"{column.title} holds {quoted(text)}, which is no list. {_FORMS}")


def _of_tags(column: Column, sentences: Sequence[Any], lengths: Array) -> NamedSpans:
    """As conlleval has it, a span starts at any tag that cannot go on from the one before."""
    tags, types = _coded(column, chain.from_iterable(sentences)), dict[str, int]()
    rows = np.repeat(np.arange(len(lengths)), lengths)
    kinds = np.zeros((3, len(tags.values)), np.int32)
    for at, tag in enumerate(tags.values):
        if not (parts := SPAN_TAG.fullmatch(tag)):
            raise _not_a_tag(column, tag, rows, tags.first_row(at))
        if place := parts[1]:
            label = types.setdefault(canonical(parts[2] or _NO_TYPE), len(types))
            kinds[:, at] = label + 1, place in "BSU", place in "ESLU"
    inside = np.flatnonzero((kinds[0] > 0).take(tags.codes))
    (labels, opens, closes), rows = kinds[:, tags.codes[inside]], rows[inside]
    is_first = opens > 0
    is_first[:1] = True
    is_first[1:] |= (
        (np.diff(inside) > 1) | (np.diff(rows) > 0) | (np.diff(labels) != 0) | (closes[:-1] > 0)
    )
    places, width = inside - (np.cumsum(lengths) - lengths)[rows], max(len(types), 1)
    cells, is_last = rows * width + labels - 1, np.roll(is_first, -1)
    spans = Spans(cells[is_first], len(lengths), width, (places[is_first], places[is_last] + 1))
    return NamedSpans(spans, list(types), column, lengths)


def _not_a_tag(column: Column, tag: str, rows: Array, at: int) -> InputError:
    row, remedy = int(rows[at]), "A tag is O; or B, I, E, S, L or U, a hyphen and a type, as B-PER."
    if tag.lstrip("-").isdecimal():
        remedy += " Give numbered tags their names, and leave out padding such as -100."
    token = at - rows.searchsorted(row) + 1
    return column.error(row, f"token {token} has {quoted(tag)} in {column.title}. {remedy}")


def _of_offsets(column: Column, sentences: Sequence[Any], lengths: Array) -> NamedSpans:
    triples = [_triple(item, column, row) for row, items in enumerate(sentences) for item in items]
    firsts, lasts, types = (_coded(column, map(itemgetter(at), triples)) for at in range(3))
    rows = np.repeat(np.arange(len(lengths)), lengths)
    starts, ends = _offsets(firsts), _offsets(lasts)
    is_blank = np.array([not name for name in types.values])[types.codes]
    if (is_wrong := (starts < 0) | (ends <= starts) | is_blank).any():
        raise _not_a_span(column, triples[is_wrong.argmax()], int(rows[is_wrong.argmax()]))
    spans = Spans.of(rows, types.codes, len(column), len(types.values), starts, ends)
    return NamedSpans(spans, types.values, column)


def _triple(item: Any, column: Column, row: int) -> Sequence[Any]:
    if isinstance(item, list | tuple | np.ndarray) and len(item) == 3:
        return tuple(item)
    if not isinstance(item, Mapping):
        raise _not_a_span(column, item, row)
    keys = [key for key in _TYPE_KEYS if item.get(key) is not None]
    if len(keys) != 1 or "start" not in item or "end" not in item:
        raise column.error(
            row,
            f'a span in {column.title} has the keys {listing(list(item))}. It needs "start", '
            f'"end", and exactly one of {", ".join(_TYPE_KEYS)}.',
        )
    return item["start"], item["end"], item[keys[0]]


def _offsets(names: Coded) -> Array:
    """With -1 for whatever is no offset."""
    numbers = [int(name) if name.isdecimal() and len(name) < 20 else -1 for name in names.values]
    return np.array([one if one <= _LARGEST_OFFSET else -1 for one in numbers])[names.codes]


def _not_a_span(column: Column, item: Any, row: int) -> InputError:
    return column.error(
        row,
        f"{quoted(item)} in {column.title} is no span. One is (start, end, type): whole numbers "
        "from 0, with the end excluded and so above the start, and a type that is not blank.",
    )


def _coded(column: Column, items: Iterable[Any]) -> Coded:
    """By their canonical names."""
    positions = numbering()
    try:
        codes = np.fromiter(map(positions.__getitem__, items), np.intp)
    except TypeError:
        raise InputError(f"{column.subject} mixes tags with lists or mappings. {_FORMS}") from None
    names = numbering()
    places = np.array([names[canonical(value)] for value in positions], np.intp)
    return Coded(places.take(codes), list(names))
