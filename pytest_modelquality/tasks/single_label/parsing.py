"""Raw columns, or a confusion matrix, become classes and scores. Every source comes this way."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...base.arrays import combine
from ...base.errors import InputError
from ...base.wording import named, printable
from ...core.inputs import Input, Inputs
from ...core.mass import Mass
from ...core.rows import Rows
from ...table.column import Column, RowLocator
from ...table.containers import library_of, to_column
from ...table.naming import canonical
from ...table.table import ColumnTable
from ..classes.binding import bind
from ..classes.classes import Classes, Options
from .labels import Labels, identify_classes, refuse_stray_classes, starts_with_a_class, unwrapped
from .output import RowOutput
from .score_source import ConfidenceSource, ScoreSource

# Two items of two classes are no pattern yet.
_FEWEST_ROWS = 6


def parse(inputs: Inputs, options: Options) -> Rows:
    mass = Mass(inputs.size)
    output, source = encode(inputs, options, mass)
    if not options.is_stored and not inputs.trust_rows:
        keys = {one.name: one for role in ("ids", "groups") for one in inputs.columns(role)}
        used = {one.name for given in inputs.by_role.values() for one in given.columns}
        others = (name for name in inputs.table.names if name not in used)
        refuse_long_table(output, mass, [*keys, *others], partial(_is_item, output, keys))
    if source and not source.given.found:
        _ = source.values  # What is wrong with scores that were named cannot wait.
    given = filter(None, map(inputs.columns, ("y_pred", "y_score", "y_confidence", "y_true")))
    return Rows.of(inputs, output, next(given)[0].origin)


def encode(inputs: Inputs, options: Options, mass: Mass) -> tuple[RowOutput, ScoreSource | None]:
    """Settle the classes, then give the labels and the predictions as their positions.

    An entry is a row; or, from an engine, as many alike rows as `mass` says.
    """
    scores, confidence = inputs.by_role.get("y_score"), inputs.by_role.get("y_confidence")
    if scores and confidence:
        raise InputError("Give y_score or y_confidence, not both.")
    declared = None if options.classes is None else Classes.declare(options.classes)
    known = declared.names if declared else ()
    truth, predicted = Labels.of(inputs.columns("y_true")[0], "label", known=known), None
    if (answers := inputs.column("y_pred")) is not None:
        predicted = _predictions(answers, {*known, *truth.values}, options.allow_invalid)
    if not declared and not inputs.trust_rows:
        refuse_stray_classes(truth, predicted, mass)
    with_a_say = None if options.allow_invalid else predicted
    seen = identify_classes(truth, with_a_say, declared, mass.rows)
    classes = _completed(seen, scores, options.pos_label).with_pos_label(options.pos_label)
    if options.is_stored and predicted:  # An invalid answer was stored as a blank.
        for name, position in zip(
            predicted.values, classes.find_all(predicted.values), strict=True
        ):
            if name and position is None:
                raise predicted.error(name, "is none of its classes")
    prediction = predicted.encode(classes, options.allow_invalid) if predicted else None
    labels, source = truth.encode(classes), None
    if given := scores or confidence:
        kind = ScoreSource if scores else ConfidenceSource
        source = kind(given, classes, options, seen, labels, prediction, mass)
    return RowOutput(inputs.table, classes, labels, prediction, source), source


def _predictions(answers: Column, known: set[str], allow_invalid: bool) -> Labels:
    answers = unwrapped(answers, known)
    if answers.width is not None and not starts_with_a_class(answers, known):
        is_text = isinstance(answers.head(1).array[0], str | bytes)
        if not (is_text and allow_invalid):
            raise InputError(
                f"{answers.subject} has {answers.width} values in a row, and a prediction is one "
                "class. Pass scores as y_score=; or, for several labels in a row, "
                'task="multilabel".'
            )
    return Labels.of(answers, "prediction", allow_invalid, known)


def _completed(classes: Classes, scores: Input | None, pos_label: object) -> Classes:
    """Add the classes that no row has, but that scores or the positive label speak of."""
    try:
        owners = bind(scores, classes) if scores else []
    except InputError:
        if not (scores and scores.found):
            raise
        return classes  # It is raised again if a gate needs the scores.
    if classes.declared:
        return classes
    classes = classes.including(filter(None, owners))
    if len(classes) == 1 and pos_label is not None:
        classes = classes.including([canonical(pos_label)])
    if len(classes) == 1 and scores:
        classes = classes.including([f"not {classes.names[0]}"])
    return classes


def refuse_long_table(
    output: RowOutput, mass: Mass, names: Sequence[str], is_item: Callable[[str, int], bool]
) -> None:
    """`is_item`: whether each value of a column has one label, and each of K predictions once."""
    if not names or output.given is None or mass.rows < _FEWEST_ROWS:
        return
    # Each true class's rows would be spread evenly over the predicted classes.
    (truth, _), cells = Mass(mass.size, mass.count).merged(output.truth, output.given)
    width, rows = int(np.count_nonzero(truth == truth[0])), np.bincount(truth, cells.counts)
    if width == 1 or not np.array_equal(cells.counts * width, rows[truth]):
        return
    for name in names:
        if is_item(name, width):
            raise InputError(
                f"{printable(output.table.origin.name)}: each value of {named(name)} has {width} "
                f"rows, one for each predicted class, so any model's accuracy would be 1/{width}. "
                "Give an item one row, with a column of scores for each class; or, if these rows "
                "are separate items, pass trust_rows=True."
            )


def _is_item(output: RowOutput, keys: Mapping[str, Column], name: str, width: int) -> bool:
    column = keys[name] if name in keys else output.table.column(name)
    try:
        items = column.names().codes
    except InputError:  # Lists and dicts name no item.
        return False
    if (np.bincount(items) != width).any():
        return False
    labels, answers = (
        len(np.unique(combine(items, classes)[1])) for classes in (output.truth, output.predictions)
    )
    return labels * width == answers == len(items)


def rows_of_confusion(matrix: Any, classes: Any, pos_label: Any) -> Rows:
    declared = Classes.declare(classes).with_pos_label(pos_label)
    size, origin = len(declared), RowLocator("confusion matrix", unit="")
    if hasattr(matrix, "tocoo"):
        cells = matrix.tocoo()
        shape, truth, prediction, counts = cells.shape, cells.row, cells.col, cells.data
    else:
        dense = to_column(matrix, "matrix", origin).numbers("count").astype(float)
        dense = dense.reshape(len(dense), -1)
        shape, (truth, prediction) = dense.shape, np.nonzero(dense)
        counts = dense[truth, prediction]
    if shape != (size, size):
        raise InputError(f"{size} classes need a {size} x {size} matrix, and its shape is {shape}.")
    if not counts.any() or (counts < 0).any() or (counts != np.rint(counts)).any():
        raise InputError(
            "A confusion matrix holds counts of rows: whole numbers, none negative and not all 0. "
            "Pass it without normalising or weighting."
        )
    if library_of(matrix) == "pandas":
        truth = _by_label(matrix.index, declared)[truth]
        prediction = _by_label(matrix.columns, declared)[prediction]
    mass = Mass(len(counts), count=counts.astype(float))
    output = RowOutput(ColumnTable([], origin), declared, truth.copy(), prediction.copy())
    return Rows(output.table, output, origin, mass)


def _by_label(axis: Any, classes: Classes) -> Any:
    """A labelled matrix binds by name; one that is only numbered, by position."""
    if type(axis).__name__ == "RangeIndex":
        return np.arange(len(axis))
    return np.array([classes.index(label, "the matrix's labels") for label in axis])
