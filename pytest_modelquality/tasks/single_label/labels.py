"""Columns of labels and predictions, which classes they have, and what only looks like a class."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, printable, quoted
from ...core.mass import Mass
from ...io.stray_rows import refuse_total_among_classes
from ...table.coding import Coded, objects
from ...table.column import Column, TooManyValues
from ...table.lists import SPANS, are_span_tags, as_list, printed_items
from ...table.naming import TRUTH_VALUES, canonical, header_key, is_fraction
from ..classes.classes import MAX_CLASSES, UNLESS, Classes, Vocabulary, refuse_near_twins
from .confusion import INVALID

_MAX_FRACTIONAL_CLASSES = 20
_IGNORE_INDEX = -100
_ROWS_BEYOND_CHANCE = 20
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")


class Labels(Vocabulary):
    """A column of true or predicted classes, by name."""

    column: Column
    names: Coded
    noun: str

    @classmethod
    def of(
        cls, column: Column, noun: str, free_text: bool = False, known: Collection[str] = ()
    ) -> "Labels":
        column = unwrapped(column, known)
        try:
            names = column.names(None if free_text else MAX_CLASSES)
        except TooManyValues:
            raise InputError(
                f"{column.subject} has over {MAX_CLASSES:,} "
                f"distinct values, the limit on classes. That is an id, a score or a regression "
                f"target, not a {noun}: name the right column with y_true=, y_pred= or y_score=; "
                'or pass task="regression".'
            ) from None
        return cls(column, names, noun)

    @property
    def values(self) -> Sequence[str]:
        return self.names.values

    @cached_property
    def fractions(self) -> list[str]:
        return list(filter(is_fraction, self.mentioning(".", "e-")))

    def error(self, name: str, problem: str) -> InputError:
        row = self.names.first_row(self.values.index(name))
        return self.column.error(row, f"the {self.noun} {quoted(name)} {problem}")

    def encode(self, classes: Classes, allow_invalid: bool = False) -> Array:
        """Every row's class."""
        if not allow_invalid:
            return self.names.recoded(self.positions(classes, self._or_allow_invalid))
        found = classes.find_all(self.values)
        return self.names.recoded([INVALID if at is None else at for at in found])

    def refuse_missing(self, declared: Classes | None) -> None:
        if "" in self.values:
            raise self.column.error(
                self.names.first_row(self.values.index("")),
                f"the {self.noun} in {self.column.title} is blank. No row is dropped "
                f"silently: fill it in, or remove the row{self._or_allow_invalid}.",
            )
        self.refuse_gaps(declared, "fill it in")

    @property
    def _or_allow_invalid(self) -> str:
        offer = "; or pass allow_invalid=True to count such answers as wrong"
        return offer if self.noun == "prediction" else ""


def starts_with_a_class(column: Column, known: Collection[str]) -> bool:
    """A class may have a name such as [1], and is then no list."""
    texts = (cell for cell in column.head(1).array if isinstance(cell, str | bytes))
    return any(canonical(text) in known for text in texts)


def unwrapped(column: Column, known: Collection[str] = ()) -> Column:
    """With [0] and [1] as 0 and 1, which is how some models give their predictions.

    Beside plain values they stay as they are, until the `known` classes show that they are none.
    """
    if column.width != 1 or starts_with_a_class(column, known):
        return column
    cells = column.cells
    values = cells.values if isinstance(cells, Coded) else list(cells)
    if not known and any(as_list(value) is None and canonical(value) for value in values):
        return column
    lists = [[value] if (items := as_list(value)) is None else items for value in values]
    if any(len(items) != 1 for items in lists):
        return column
    single = objects([items[0] for items in lists])
    return replace(column, cells=single[cells.codes] if isinstance(cells, Coded) else single)


def identify_classes(
    truth: Labels, predictions: Labels | None, declared: Classes | None, rows: int
) -> Classes:
    """The classes that were declared, or else those that occur.

    `predictions` is None where they have no say: there are none, or invalid ones are allowed.
    """
    columns = [truth] if predictions is None else [truth, predictions]
    for labels in columns:
        labels.refuse_missing(declared)
    if predictions and not truth.fractions:
        _refuse_scores(predictions, declared)
    if declared:
        return declared
    names = [name for labels in columns for name in labels.values]
    _refuse_sets(truth, names)
    for labels in columns:
        _refuse_other_numbers(labels, names)
    classes = Classes.found(truth.values)
    strays = classes.find_all(predictions.values).count(None) if predictions else 0
    if predictions and strays:
        _refuse_other_coding(truth, predictions, rows)
        classes = replace(Classes.found(names), only_predicted=strays)
    refuse_near_twins(classes, columns)
    if predictions and strays == len(predictions.values):
        raise InputError(
            f"{printable(predictions.column.origin.name)}: the labels ({listing(truth.values)}) "
            f"and the predictions ({listing(predictions.values)}) share no class. If one side "
            "holds codes, pass classes={code: name}; if the model is really never right, "
            "list every class in classes=."
        )
    return classes


def refuse_stray_classes(truth: Labels, predictions: Labels | None, mass: Mass) -> None:
    """In a frame or an engine, a pasted header, a comment or a total shows only as a class."""
    if predictions:
        headers = {header_key(labels.column.name) for labels in (truth, predictions)}
        ours = _among_headers(truth, headers)
        theirs = _among_headers(predictions, headers) if ours else []
        is_repeated = theirs and len(set(map(header_key, ours + theirs))) > 1
        # pandas numbers the columns that have no names, and classes are numbered alike.
        if is_repeated and not _whole_numbers(truth.values):
            problem = "shows that the header is repeated among the rows."
            raise truth.error(ours[0], f"{problem} Remove it. {UNLESS}")
    refuse_total_among_classes(truth.column, truth.names, mass.count)
    _refuse_comments(truth, mass)


def _among_headers(labels: Labels, headers: Collection[str]) -> list[str]:
    words = (max(header.split("_"), key=len) for header in headers)
    return [name for name in labels.mentioning(*words) if header_key(name) in headers]


def _refuse_comments(truth: Labels, mass: Mass) -> None:
    """A line of a file that was commented out, or a remark that holds the separator."""
    marked = [name for name in truth.mentioning("#") if name.startswith("#")]
    if len(marked) in (0, len(truth.values)):
        return
    plain = set(truth.values).difference(marked)
    rows = dict(zip(truth.values, np.bincount(truth.names.codes, mass.count), strict=True))
    for name in marked:
        if name[1:].strip() in plain or (name.startswith("# ") and rows[name] == 1):
            problem = "looks like a comment, and would count as a row."
            raise truth.error(name, f"{problem} Remove the line. {UNLESS}")


def _refuse_scores(predictions: Labels, declared: Classes | None) -> None:
    for name in predictions.fractions:
        if declared is None or declared.find(name) is None:
            raise predictions.error(
                name,
                f"is a fraction, and no label is. If {predictions.column.title} holds scores, "
                "pass it as y_score=; if it is a class, list it in classes=.",
            )


def _refuse_sets(labels: Labels, names: Sequence[str]) -> None:
    """Lists, or labels that are made of other labels."""
    remedy = 'Here a row has one class: pass task="multilabel".'
    if all(name[0] + name[-1] == "[]" for name in labels.values):
        if are_span_tags(set(map(str, printed_items(max(labels.values, key=len)) or ()))):
            raise InputError(f"{labels.column.subject} holds a list in each row. {SPANS} {UNLESS}")
        if sets := labels.mentioning(",", " "):
            raise labels.error(sets[0], f"is a set of labels. {remedy} {UNLESS}")
    labels.refuse_joined(set(names), remedy)


def _refuse_other_numbers(labels: Labels, names: Sequence[str]) -> None:
    """Measurements, or the padding of a batch."""
    own = labels.values
    has_many = len(own) > _MAX_FRACTIONAL_CLASSES and labels.fractions
    if has_many and all(is_fraction(name) or name.lstrip("-").isdecimal() for name in own):
        raise InputError(
            f"{labels.column.subject} holds {len(own):,} distinct numbers with fractions, which "
            f'looks like a regression target. Pass task="regression". {UNLESS}'
        )
    codes = _whole_numbers(names) if str(_IGNORE_INDEX) in own else []
    small = range(-1, max(100, 2 * len(codes)))
    if codes and all(code in small for code in codes if code != _IGNORE_INDEX):
        raise labels.error(
            str(_IGNORE_INDEX),
            "is the usual mark for padding, which would count as a class. "
            f"Remove the rows that are to be ignored. {UNLESS}",
        )


def _refuse_other_coding(truth: Labels, predictions: Labels, rows: int) -> None:
    ours, theirs = _whole_numbers(truth.values), _whole_numbers(predictions.values)
    if len(ours) != len(theirs) or len(ours) < 2 or ours == theirs:
        return
    is_shifted = len({one - other for one, other in zip(ours, theirs, strict=True)}) == 1
    # A few ratings may all be one too high by chance. Counting from 0 and from 1 is no chance.
    is_no_chance = 0 in (ours[0], theirs[0]) or rows >= _ROWS_BEYOND_CHANCE
    if (is_shifted and is_no_chance) or sorted([ours, theirs]) == [[-1, 1], [0, 1]]:
        labels, answers = (listing(sorted(side.values)) for side in (truth, predictions))
        raise InputError(
            f"{printable(predictions.column.origin.name)}: the labels are {labels} and the "
            f"predictions {answers}, so the two seem to number the classes differently. Map the "
            "model's codes with classes={code: name}, as {-1: 1, 1: 0} for an anomaly detector. "
            f"{UNLESS}"
        )


def _whole_numbers(names: Collection[str]) -> list[int]:
    """The names as rising numbers; or none, unless they all are whole numbers or truth values."""
    digits = [str(TRUTH_VALUES.get(name.casefold(), name)) for name in names]
    return sorted(set(map(int, digits))) if all(map(_WHOLE.fullmatch, digits)) else []
