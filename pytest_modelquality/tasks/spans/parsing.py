"""Raw columns, or a stored baseline's, become spans.

A stored span is its start, its end and its type's place in `classes`, as [0:2:1 5:6:0].
"""

import re
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...base.errors import InputError
from ...base.wording import counted, listing
from ...core.inputs import Input, Inputs
from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from ...table.coding import Coded, objects
from ...table.column import Column, RowLocator
from ...table.naming import natural_order
from ..classes.baselines import stored, stored_inputs
from ..classes.classes import MAX_CLASSES, Classes, refuse_near_twins
from ..taggers.output import TaggerOutput, tagger
from ..taggers.sets import LabelSets
from .forms import NamedSpans, read_spans
from .spans import Spans

_MANY = 10
"""So many spans do not all miss the true types by chance."""
_STORED_ROW = re.compile(r"\[(?:[0-9]{1,10}:[0-9]{1,10}:[0-9]{1,6} ?\b)*+\]")


def parse(inputs: Inputs, declared: Any) -> Rows:
    if "y_pred" not in inputs.by_role:
        raise InputError("Spans are judged by a model's predictions. Give y_pred=.")
    sides = [read_spans(_column(inputs.by_role[role], role)) for role in ("y_true", "y_pred")]
    _refuse_other_sentences(*sides)
    classes = _types_of(*sides) if declared is None else Classes.declare(declared)
    truth, given = (
        side.spans.renumbered(np.array(side.positions(classes), np.intp), len(classes))
        for side in sides
    )
    listed = len(classes) if classes.declared else 0
    output = TaggerOutput(inputs.table, classes, listed, truth, given)
    return Rows.of(inputs, output, sides[1].column.origin)


def _column(given: Input, role: str) -> Column:
    if given.matrix is None:
        return given.columns[0]
    return Column(role, objects(list(given.matrix)), RowLocator(role))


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
            if len(beyond := spans.rows[spans.ends > tags.tokens[spans.rows]]):
                raise offsets.column.error(
                    int(beyond[0]),
                    f"a span in {offsets.column.title} ends after the sentence's last tag. Beside "
                    "tags, offsets count tokens from 0, and not characters.",
                )


def store(rows: Rows) -> Stored:
    output = tagger(rows)
    sides = {"y_true": output.truth, "y_pred": output.predictions}
    columns = {role: _written(spans.take(rows.index)) for role, spans in sides.items()}
    return stored(rows, output.classes, columns, None, None)


def restore(file: StoredFile) -> Rows:
    classes = replace(Classes.declare(file.name_list("classes")), declared=False)
    inputs = stored_inputs(file, [])
    columns = [inputs.by_role[role].columns[0] for role in ("y_true", "y_pred")]
    truth, given = (_read(column, len(classes)) for column in columns)
    return Rows.of(inputs, TaggerOutput(inputs.table, classes, 0, truth, given), columns[0].origin)


def _written(spans: LabelSets) -> Coded:
    lists = spans.lists(list(map(str, range(spans.width))))
    texts = (" ".join(f"{start}:{end}:{label}" for start, end, label in row) for row in lists)
    return Coded(np.arange(spans.size), [f"[{text}]" for text in texts])


def _read(column: Column, width: int) -> Spans:
    texts = column.names()
    if not all(map(_STORED_ROW.fullmatch, texts.values)):
        raise InputError(f"{column.title} does not hold spans in every row")
    numbers = np.array(re.findall("[0-9]+", "".join(texts.values)), np.int64)
    starts, ends, types = numbers.reshape(-1, 3).T
    if (types >= width).any() or (ends <= starts).any():
        raise InputError(f"{column.title} holds a span that is empty, or of no known type")
    size = len(texts.values)
    rows = np.repeat(np.arange(size), [text.count(":") // 2 for text in texts.values])
    return Spans.at(rows, starts, ends, types, size, width).take(texts.codes.astype(np.intp))
