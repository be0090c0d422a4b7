"""Values that would pass for classes, and are something else. `classes=` vouches for them."""

import re
from collections.abc import Collection, Sequence
from itertools import chain

from ...base.arrays import sum_by
from ...base.errors import InputError
from ...base.wording import listing, printable, quoted
from ...core.mass import Mass
from ...io.stray_rows import refuse_total_among_classes
from ...table.lists import SPANS, are_span_tags, printed_items
from ...table.naming import TRUTH_VALUES, header_key, is_fraction
from .labels import Labels

_MAX_FRACTIONAL_CLASSES = 20
_IGNORE_INDEX = -100
_ROWS_BEYOND_CHANCE = 20
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")
_SET_SEPARATOR = re.compile(r"\s*[|,;]\s*")
_UNLESS = "If these are classes, list them in classes=."


def refuse_lookalikes(truth: Labels, predictions: Labels | None, rows: int) -> None:
    answers = predictions.values if predictions else []
    names = {*truth.values, *answers}
    _refuse_sets(truth, names)
    for labels in filter(None, (truth, predictions)):
        _refuse_measurements(labels)
        _refuse_padding(labels, names)
    if predictions and _is_other_coding(truth.values, answers, rows):
        raise InputError(
            f"{printable(predictions.column.origin.name)}: the labels are "
            f"{listing(sorted(truth.values))} and the predictions {listing(sorted(answers))}, so "
            "the two seem to number the classes differently. Map the model's codes with "
            f"classes={{code: name}}, as {{-1: 1, 1: 0}} for an anomaly detector. {_UNLESS}"
        )


def refuse_stray_classes(truth: Labels, predictions: Labels | None, mass: Mass) -> None:
    """In a frame or an engine, a pasted header, a comment or a total shows only as a class."""
    answers = predictions.values if predictions else []
    headers = {header_key(labels.column.name) for labels in (truth, predictions) if labels}
    pasted = [
        [name for name in side if header_key(name) in headers] for side in (truth.values, answers)
    ]
    if all(pasted) and len(set(map(header_key, chain(*pasted)))) > 1:
        raise truth.error(
            pasted[0][0], f"the header is repeated among the rows. Remove it. {_UNLESS}"
        )
    refuse_total_among_classes(truth.column, truth.names, mass.count)
    _refuse_comments(truth, mass)


def _refuse_comments(truth: Labels, mass: Mass) -> None:
    """A line of a file that was commented out, or a remark that holds the separator."""
    marked = [name for name in truth.values if name.startswith("#")]
    plain = set(truth.values).difference(marked)
    if not marked or not plain:
        return
    rows = dict(
        zip(truth.values, sum_by(truth.names.codes, mass.count, len(truth.values)), strict=True)
    )
    for name in marked:
        if name[1:].strip() in plain or (name.startswith("# ") and rows[name] == 1):
            problem = f"the label {quoted(name)} looks like a comment, and would count as a row."
            raise truth.error(name, f"{problem} Remove the line. {_UNLESS}")


def _refuse_sets(labels: Labels, names: Collection[str]) -> None:
    """Lists, or labels that are made of other labels."""
    are_lists = all(name[0] + name[-1] == "[]" for name in labels.values)
    if are_lists and are_span_tags(
        {str(tag) for tag in printed_items(max(labels.values, key=len)) or ()}
    ):
        raise InputError(f"{labels.column.subject} holds a list in each row. {SPANS} {_UNLESS}")
    for name in labels.values:
        parts = set(_SET_SEPARATOR.split(name))
        is_list = are_lists and ("," in name or " " in name)
        if is_list or (len(parts) > 1 and all(part in names for part in parts)):
            raise labels.error(
                name,
                f"the label {quoted(name)} is a set of labels, and here a row has one class. "
                f'Pass task="multilabel". {_UNLESS}',
            )


def _refuse_measurements(labels: Labels) -> None:
    names = labels.values
    if len(names) <= _MAX_FRACTIONAL_CLASSES or not any(map(is_fraction, names)):
        return
    if all(is_fraction(name) or name.lstrip("-").isdecimal() for name in names):
        raise InputError(
            f"{labels.column.subject} holds {len(names):,} distinct numbers with fractions, which "
            f'looks like a regression target. Pass task="regression". {_UNLESS}'
        )


def _refuse_padding(labels: Labels, names: Collection[str]) -> None:
    if str(_IGNORE_INDEX) not in labels.values:
        return
    codes = _whole_numbers(names)
    small = range(-1, max(100, 2 * len(codes)))
    if codes and all(code in small for code in codes if code != _IGNORE_INDEX):
        raise labels.error(
            str(_IGNORE_INDEX),
            f"the {labels.noun} {_IGNORE_INDEX} is the usual mark for padding, which would count "
            f"as a class. Remove the rows that are to be ignored. {_UNLESS}",
        )


def _is_other_coding(labels: Sequence[str], answers: Sequence[str], rows: int) -> bool:
    ours, theirs = _whole_numbers(labels), _whole_numbers(answers)
    if len(ours) != len(theirs) or len(ours) < 2 or ours == theirs:
        return False
    if sorted([ours, theirs]) == [[-1, 1], [0, 1]]:
        return True
    is_shifted = len({one - other for one, other in zip(ours, theirs, strict=True)}) == 1
    # A few ratings may all be one too high by chance. Counting from 0 and from 1 is no chance.
    return is_shifted and (0 in (ours[0], theirs[0]) or rows >= _ROWS_BEYOND_CHANCE)


def _whole_numbers(names: Collection[str]) -> list[int]:
    """The names as rising numbers; or none, unless they all are whole numbers or truth values."""
    digits = [str(TRUTH_VALUES.get(name.casefold(), name)) for name in names]
    return sorted(set(map(int, digits))) if all(map(_WHOLE.fullmatch, digits)) else []
