"""Raw columns become sets of labels, from a matrix, a column for each label, lists or text."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, quoted
from ...core.inputs import Input, Inputs
from ...core.rows import Rows
from ...table.coding import Cells, Coded, code, objects
from ...table.column import Column, FailedCell, RowLocator
from ...table.containers import to_column
from ...table.lists import SPANS, are_span_tags, printed_items
from ...table.naming import TRUTH_VALUES, canonical, is_fraction, may_be_gap, natural_order
from ..classes.classes import UNLESS, Classes, Options, Vocabulary, refuse_near_twins
from ..classes.scores import score_values
from ..taggers.output import TaggerOutput, label_scores
from ..taggers.sets import LabelSets
from .naming import LabelNames, identify_labels, positions_of

_LISTS = list, tuple, set, frozenset, np.ndarray
_BRACKET = re.compile(r"[\[({]")
_PIECE_OF_A_LIST = re.compile(r"""[\[({](?:['"]|[^\[\](){}]+\Z)""")
_ROWS_BEYOND_CHANCE = 10
_PADDING = "padding, or like a matrix's word for no. A matrix holds only 0 and 1."
_PRINTED = "a piece of a printed list. Write each row as JSON, or without brackets."
_SCORES = "Pass scores as y_score=."
_UNMEASURED = (
    "A label that was not measured is neither there nor absent: fill it in, or gate each label as "
    "a classifier of its own, on the rows in which it was measured."
)


class NamedSets(Vocabulary):
    """Sets whose labels are not yet matched with those of the other inputs."""

    sets: LabelSets
    naming: LabelNames
    origin: RowLocator
    as_lists: "NamedSets | None" = None
    """The other reading of rows such as [0, 1], which may be a matrix's or the labels 0 and 1."""

    @property
    def values(self) -> Sequence[str]:
        return self.naming.names

    def error(self, name: str, problem: str) -> InputError:
        row = int(self.sets.rows_with(self.values.index(name))[0])
        return InputError(f"{self.origin.at(row)}: the label {quoted(name)} {problem}")


def parse(inputs: Inputs, options: Options) -> Rows:
    given = inputs.by_role
    roles = [role for role in ("y_true", "y_pred") if role in given]
    with ThreadPoolExecutor() as pool:  # Most of the work on a large column frees the interpreter.
        sides = list(pool.map(lambda role: _read_sets(given[role], role, options.label_sep), roles))
    if any(side.naming.kind == "values" for side in sides):
        # Rows such as [0, 1] are lists of labels if the other side's are.
        sides = [side.as_lists or side for side in sides]
    truth, *answers = sides
    is_listed = options.classes is not None or truth.naming.kind != "values"
    if not is_listed and are_span_tags(set(truth.values)):
        raise InputError(
            f"{truth.naming.subject} holds {listing(truth.values)}, which are no sets of labels. "
            f"{SPANS} {UNLESS}"
        )
    scored = [_read_scores(given["y_score"])] if "y_score" in given else []
    others = [*(side.naming for side in answers), *(naming for naming, _ in scored)]
    classes, scores = identify_labels(truth.naming, others, options.classes), None
    for naming, values in scored:
        order = np.argsort(positions_of(naming, classes, is_listed))
        scores = label_scores(naming.subject, classes, np.ascontiguousarray(values[order]), options)
    _check_labels([side for side in sides if side.naming.kind == "values"], classes)
    true, *predicted = (
        side.sets.renumbered(positions_of(side.naming, classes, is_listed), len(classes))
        for side in sides
    )
    listed = len(classes) if is_listed else 0
    output = TaggerOutput(inputs.table, classes, true, next(iter(predicted), None), scores, listed)
    return Rows.of(inputs, output, sides[-1].origin)


def _check_labels(sides: Sequence[NamedSets], classes: Classes) -> None:
    """Of the inputs whose rows spell their labels out."""
    for side in sides:
        side.positions(classes)
    if classes.declared or not sides:
        return
    for side in sides:
        side.refuse_gaps(None, "leave it out: a row with no label needs no word for that")
        side.refuse_joined(set(classes.names), "Name what is between them in label_sep=.")
        for name in side.mentioning(*"-[({"):
            if name.startswith("-") and name[1:].isdecimal():
                raise side.error(name, f"looks like {_PADDING} {UNLESS}")
            if _PIECE_OF_A_LIST.search(name):
                raise side.error(name, f"looks like {_PRINTED} {UNLESS}")
    refuse_near_twins(classes, sides)


def _read_sets(given: Input, role: str, label_sep: str | None) -> NamedSets:
    if given.matrix is not None:
        return _of_matrix(given.matrix, role)
    first = given.columns[0]
    if len(given.columns) > 1 or given.keys is not None:
        return _of_columns(given)
    if isinstance(first.cells, np.ndarray) and first.cells.ndim == 2:
        return _of_lists(first, first.cells.ravel(), np.full(len(first), first.cells.shape[1]))
    try:
        distinct = code(first.cells)
    except TypeError:
        return _of_cells(first, label_sep)
    is_named = first.name != role and not first.was_nested
    if is_named and label_sep is None and -1 not in _truth_values(distinct.values):
        return _of_columns(given)  # There is only one label.
    # Few sets are distinct, so each is taken apart only once.
    firsts = np.full(len(distinct.values), len(first))
    np.minimum.at(firsts, distinct.codes, np.arange(len(first)))
    return _repeated(_of_cells(first.take(firsts), label_sep), distinct.codes, first.origin)


def _read_scores(given: Input) -> tuple[LabelNames, Array]:
    """What the scores call their labels, and a row of scores for each."""
    if hasattr(given.matrix, "tocsr"):
        raise InputError(
            "y_score is sparse, and every label needs a score in every row. Pass "
            "y_score.toarray() if what it leaves out is 0; or pass the top labels as y_pred=."
        )
    if given.matrix is not None:
        given = Input([to_column(given.matrix, "y_score", copy=False)])
    first, naming = given.columns[0], LabelNames.of_columns(given)
    values = score_values(given, naming.subject)
    if len(given.columns) > 1:
        return naming, values
    if first.keys:
        return LabelNames(first.subject, list(map(canonical, first.keys)), "keys"), values
    is_bare = first.width is not None or first.name == first.origin.name
    return LabelNames.unnamed(first.subject, len(values)) if is_bare else naming, values


def _repeated(side: NamedSets, codes: Array, origin: RowLocator) -> NamedSets:
    other = side.as_lists and _repeated(side.as_lists, codes, origin)
    return NamedSets(side.sets.take(codes), side.naming, origin, other)


def _of_matrix(matrix: Any, role: str) -> NamedSets:
    origin, (size, width) = RowLocator(role), matrix.shape
    if not width:
        raise InputError(f"{role} has no columns. Give it one for each label.")
    if hasattr(matrix, "tocsr"):
        sparse = matrix.tocsr(copy=True)
        sparse.sum_duplicates()
        sparse.eliminate_zeros()
        rows = np.repeat(np.arange(size), np.diff(sparse.indptr))
        sets, values = LabelSets.of(rows, sparse.indices, size, width), sparse.data
    else:
        column = to_column(matrix, role, copy=False)
        dense = column.array.reshape(size, width)
        if dense.dtype.kind not in "biuf":
            return _of_lists(column, dense.ravel(), np.full(size, width))
        sets = LabelSets.of_mask(dense.astype(bool, copy=False))
        values = np.ones(0) if dense.dtype == bool else dense.take(sets.cells)
    if (is_other := values != 1).any():
        at = int(is_other.argmax())
        raise InputError(
            f"{origin.at(int(sets.rows[at]))}: a matrix of labels holds only 0 and 1 (labels' "
            "numbers go in a list for each row), and here it "
            f"{_found(canonical(values[at]))}"
        )
    return NamedSets(sets, LabelNames.unnamed(role, width), origin)


def _of_columns(given: Input) -> NamedSets:
    rows = [np.flatnonzero(_flags(column)) for column in given.columns]
    labels = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    first = given.columns[0]
    sets = LabelSets.of(np.concatenate(rows), labels, len(first), len(rows))
    return NamedSets(sets, LabelNames.of_columns(given), first.origin)


def _flags(column: Column) -> Array:
    if column.width is not None:
        raise column.error(0, f"{column.title} is one label's, so it needs a 0 or a 1 in each row.")
    names = column.names()
    flags = _truth_values(names.values)
    if -1 in flags:
        name = names.values[flags.index(-1)]
        raise column.error(
            names.first_row(flags.index(-1)),
            f"{column.title} is one label's, so it needs 0 or 1, or false or true, in each row; "
            f"here it {_found(name)}",
        )
    return np.array(flags, bool)[names.codes]


def _found(name: str) -> str:
    """What is in the place of a 0 or a 1, and what to do about it."""
    if not name or may_be_gap(name):
        return f"is blank or NaN. {_UNMEASURED}"
    return f"is {quoted(name)}. {_SCORES}"


def _truth_values(values: Iterable[object]) -> list[int]:
    """0 or 1 for each value that spells false or true, and -1 for any other."""
    return [TRUTH_VALUES.get(canonical(value).casefold(), -1) for value in values]


def _of_cells(column: Column, label_sep: str | None) -> NamedSets:
    if label_sep is not None and (split := _split(column.array, label_sep)):
        side = _of_lists(column, *split)
    else:
        lists = [
            cell if isinstance(cell, _LISTS) else _items(cell, column, row, label_sep)
            for row, cell in enumerate(column.array.tolist())
        ]
        lengths = np.fromiter(map(len, lists), np.intp, len(lists))
        items = np.fromiter(chain.from_iterable(lists), object, lengths.sum())
        side = _of_lists(column, items, lengths)
    return side if label_sep is None else side.as_lists or side


def _split(cells: Array, label_sep: str) -> tuple[Coded, Array] | None:
    """The labels of plain text, end to end, and how many each row has; None for anything else.

    Only the distinct labels are then looked at, and not every row.
    """
    if cells.dtype.kind == "S":  # As a large file's text comes.
        from ...table.arrow import split_texts

        pieces, lengths = split_texts(cells, label_sep)
    elif set(map(type, values := cells.tolist())) <= {str, bytes, type(None)}:
        texts = [
            cell.decode(errors="backslashreplace") if type(cell) is bytes else cell or ""
            for cell in values
        ]
        lengths = np.array([text.count(label_sep) + 1 for text in texts])
        every = chain.from_iterable(text.split(label_sep) for text in texts)
        pieces = code(np.fromiter(every, object, lengths.sum()))
    else:
        return None
    if any(map(_BRACKET.search, pieces.values)):  # Some rows may be printed lists.
        return None
    is_label = np.array([bool(canonical(piece)) for piece in pieces.values])[pieces.codes]
    return pieces[is_label], np.add.reduceat(is_label, np.cumsum(lengths) - lengths, dtype=np.intp)


def _items(cell: object, column: Column, row: int, label_sep: str | None) -> Sequence[object]:
    """The labels in a cell that is not a list."""
    if isinstance(cell, FailedCell):
        raise column.error(row, f"{column.title} {cell.problem}")
    text = canonical(cell)
    if (printed := printed_items(text)) is not None:
        return printed
    if isinstance(cell, dict):
        raise column.error(row, f"{column.title} holds a mapping. Give a list of labels. {_SCORES}")
    if label_sep is not None:
        return list(filter(str.strip, text.split(label_sep)))
    if not text:
        remedy = "A row with no label has an empty list. If the labels are text, pass label_sep=."
        raise column.error(row, f"{column.title} is blank. {remedy}")
    if isinstance(cell, str | bytes) and not column.was_nested:
        remedy = 'Say what is between two labels, as label_sep="|"; or give each row a list.'
        raise column.error(row, f"{column.title} is text, {quoted(text)}. {remedy}")
    return [cell]


def _of_lists(column: Column, items: Cells, lengths: Array) -> NamedSets:
    """From every row's items, end to end."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    try:
        distinct = code(items if len(items) else objects([]))
    except TypeError:
        raise InputError(
            f"{column.subject} holds lists of lists or of mappings. Give each row a plain list of "
            f"labels. {_SCORES}"
        ) from None
    # A tensor hashes by identity, so its items come here one by one.
    spelled = [canonical(v.item() if hasattr(v, "detach") else v) for v in distinct.values]
    for at, name in enumerate(spelled):
        if not name or (is_fraction(name) and not isinstance(distinct.values[at], str)):
            what = f"the fraction {quoted(name)}. {_SCORES}" if name else f"a blank. {_UNMEASURED}"
            row = int(rows[distinct.first_row(at)])
            raise column.error(row, f"among the labels in {column.title} is {what}")
    # In the order that the classes will have, so that the cells need not be sorted again.
    places = {name: at for at, name in enumerate(sorted(dict.fromkeys(spelled), key=natural_order))}
    labels = np.array([places[name] for name in spelled], np.intp)[distinct.codes]
    sets = LabelSets.of(rows, labels, len(lengths), max(len(places), 1))
    side = NamedSets(sets, LabelNames(column.subject, list(places), "values"), column.origin)
    flags = _truth_values(places)
    if not flags or -1 in flags or np.ptp(lengths):
        _refuse_sequences(column, side, lengths)
        return side
    mask = np.array(flags, bool)[labels].reshape(len(lengths), -1)
    matrix = NamedSets(
        LabelSets.of_mask(mask), LabelNames.unnamed(column.subject, mask.shape[1]), column.origin
    )
    return replace(matrix, as_lists=side) if len(sets) == len(items) else matrix


def _refuse_sequences(column: Column, side: NamedSets, lengths: Array) -> None:
    """Lists that keep repeating a number are a matrix's rows, are padded, or tag each token."""
    if len(side.sets) == lengths.sum() or not all(map(str.isdecimal, side.naming.names)):
        return
    repeating = np.count_nonzero(side.sets.lengths < lengths)
    if repeating >= _ROWS_BEYOND_CHANCE and 2 * repeating > side.sets.size:
        raise InputError(
            f"{column.subject} has lists of numbers, and most rows repeat one, so they are no sets "
            "of labels. A matrix holds only 0 and 1, a list has no padding, and tags of tokens are "
            'for task="spans". If these are labels, give each once in a row.'
        )
