"""Raw columns, or a confusion matrix, become classes and scores. Every source comes this way."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...base.arrays import Array, combine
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
from .score_source import ScoreSource

# Two items of two classes are no pattern yet.
_FEWEST_ROWS = 6


def parse(inputs: Inputs, options: Options) -> Rows:
    mass = Mass(inputs.size)
    output, source = encode(inputs, options, mass)
    if not options.is_stored and not inputs.trust_rows:
        _refuse_long_table(inputs, output, mass)
    if source and not source.given.found:
        source.validate()
    given = filter(None, map(inputs.columns, ("y_pred", "y_score", "y_confidence", "y_true")))
    return Rows.of(inputs, output, next(given)[0].origin)


def encode(inputs: Inputs, options: Options, mass: Mass) -> tuple[RowOutput, ScoreSource | None]:
    """Settle the classes, then give the labels and the predictions as their positions.

    An entry is a row; or, from an engine, as many alike rows as `mass` says.
    """
    scores, confidence = inputs.by_role.get("y_score"), inputs.by_role.get("y_confidence")
    if scores and confidence:
        raise InputError("Give y_score or y_confidence, not both.")
    truth, predicted = Labels.of(inputs.columns("y_true")[0], "label", known=options.declared), None
    if (answers := inputs.column("y_pred")) is not None:
        known = {*options.declared, *truth.values}
        answers = unwrapped(answers, known)
        if not starts_with_a_class(answers, known):
            _refuse_matrix(answers, options)
        predicted = Labels.of(answers, "prediction", options.allow_invalid, known)
    if options.classes is None and not inputs.trust_rows:
        refuse_stray_classes(truth, predicted, mass)
    with_a_say = None if options.allow_invalid else predicted
    classes = seen = identify_classes(truth, with_a_say, options.classes, mass.rows)
    owners = _bind_or_defer(scores, seen) if scores else [None]
    if not classes.declared:
        classes = _completed(classes, owners, options, has_one_score=scores is not None)
    if options.pos_label is not None:
        classes = classes.with_pos_label(options.pos_label)
    prediction = predicted.encode(classes, options.allow_invalid) if predicted else None
    labels, source = truth.encode(classes), None
    if given := scores or confidence:
        source = ScoreSource(
            given, classes, options, seen, labels, prediction, mass, owners, scores is None
        )
    return RowOutput(inputs.table, classes, labels, prediction, source), source


def _refuse_long_table(inputs: Inputs, output: RowOutput, mass: Mass) -> None:
    keys = {one.name: one for role in ("ids", "groups") for one in inputs.columns(role)}
    used = {one.name for given in inputs.by_role.values() for one in given.columns}

    def is_item(name: str, width: int) -> bool:
        column = keys[name] if name in keys else inputs.table.column(name)
        return is_item_column(column, output, width)

    others = (name for name in inputs.table.names if name not in used)
    refuse_long_table(output, mass, [*keys, *others], is_item)


def _refuse_matrix(prediction: Column, options: Options) -> None:
    is_text = isinstance(next(iter(prediction.take(np.arange(1)).array)), str | bytes)
    if prediction.width is not None and not (is_text and options.allow_invalid):
        raise InputError(
            f"{prediction.subject} has {prediction.width} "
            "values in a row, and a prediction is one class. Pass scores as y_score=; "
            'or, for several labels in a row, task="multilabel".'
        )


def _bind_or_defer(scores: Input, classes: Classes) -> Sequence[str | None] | InputError:
    try:
        return bind(scores, classes)
    except InputError as error:
        return error.with_traceback(None)


def _completed(
    classes: Classes,
    owners: Sequence[str | None] | InputError,
    options: Options,
    has_one_score: bool,
) -> Classes:
    """Add the classes that no row has, but that scores or the positive label speak of."""
    if isinstance(owners, InputError):
        return classes
    classes = classes.including(owner for owner in owners if owner)
    if len(classes) == 1 and options.pos_label is not None:
        classes = classes.including([canonical(options.pos_label)])
    if len(classes) == 1 and has_one_score:
        classes = classes.including([f"not {classes.names[0]}"])
    return classes


def refuse_long_table(
    output: RowOutput, mass: Mass, names: Sequence[str], is_item: Callable[[str, int], bool]
) -> None:
    """`is_item`: whether each value of a column has one label, and each of K predictions once."""
    if not names or output.given is None or mass.rows < _FEWEST_ROWS:
        return
    if not (width := _even_width(output.truth, output.given, mass)):
        return
    for name in names:
        if is_item(name, width):
            raise InputError(
                f"{printable(output.table.origin.name)}: each value of {named(name)} has {width} "
                f"rows, one for each predicted class, so any model's accuracy would be 1/{width}. "
                "Give an item one row, with a column of scores for each class; or, if these rows "
                "are separate items, pass trust_rows=True."
            )


def is_item_column(column: Column, output: RowOutput, width: int) -> bool:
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


def _even_width(truth: Array, predictions: Array, mass: Mass) -> int:
    """How many classes are predicted, if each true class's rows are spread evenly; else 0."""
    (truth, _), cells = Mass(mass.size, mass.count).merged(truth, predictions)
    width = int(np.count_nonzero(truth == truth[0]))
    is_even = np.array_equal(cells.counts * width, np.bincount(truth, cells.counts)[truth])
    return width if is_even and width > 1 else 0


def rows_of_confusion(matrix: Any, classes: Any, pos_label: Any) -> Rows:
    declared = Classes.declare(classes)
    if pos_label is not None:
        declared = declared.with_pos_label(pos_label)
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
