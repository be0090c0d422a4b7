"""Which labels there are, and which label each column is for."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import ValueRecord
from ...base.wording import counted, listing, printable, quoted, suggestion
from ...core.inputs import Input
from ...io.roles import USUAL_NAMES
from ...table.naming import canonical
from ..classes.binding import PREFIXES as SCORE_PREFIXES
from ..classes.binding import NameMatcher, after_prefix
from ..classes.classes import MAX_CLASSES, Classes

PREFIXES = {
    "y_true": [f"{name}_" for name in (*USUAL_NAMES["y_true"], "true")],
    "y_pred": [f"{name}_" for name in USUAL_NAMES["y_pred"]],
    "y_score": [p for p in SCORE_PREFIXES if p.endswith("_") and "pred" not in p.split("_")[0]],
}
"""How the names of a role's columns usually start, where there is a column for each label."""

_FIRST_WORD = re.compile(r"\A[^\W_]+[\W_]")
_LAST_WORD = re.compile(r"[\W_][^\W_]+\Z")


class LabelNames(ValueRecord):
    """What an input calls its labels."""

    subject: str
    names: Sequence[str]
    kind: Literal["values", "keys", "columns", "positions"]
    """Values are only the labels that some row has. The other kinds list every label."""

    @property
    def width(self) -> int:
        return len(self.names)

    @classmethod
    def unnamed(cls, subject: str, width: int) -> Self:
        return cls(subject, list(map(str, range(width))), "positions")

    @classmethod
    def of_columns(cls, given: Input) -> Self:
        subject = f"{printable(given.columns[0].origin.name)}: {given.title}"
        if given.keys is not None:
            return cls(subject, list(map(canonical, given.keys)), "keys")
        names = [column.name for column in given.columns]
        unnamed = cls.unnamed(subject, len(names))
        return unnamed if names == unnamed.names else cls(subject, names, "columns")


def identify_labels(truth: LabelNames, answers: Sequence[LabelNames], declared: Any) -> Classes:
    """Those of `classes=`; or else the truth's, with any that only the model has."""
    if declared is not None:
        return Classes.declare(declared)
    if truth.kind == "positions":
        named = (one for one in answers if one.kind in ("keys", "columns"))
        truth = next((one for one in named if one.width == truth.width), truth)
    if truth.kind != "values":
        return Classes(_without_usual_prefix(truth))
    names, known = set(truth.names), Classes(truth.names)
    for naming in answers:
        theirs = _names(naming, known)
        if naming.kind != "positions" and theirs and truth.names and names.isdisjoint(theirs):
            raise InputError(
                f"{naming.subject} has the labels {listing(theirs)}, and none is among the true "
                f"ones, {listing(truth.names)}. Map one to the other with classes={{code: name}}."
            )
        if naming.kind != "positions" or names <= set(theirs):
            names.update(theirs)
    if not 0 < len(names) <= MAX_CLASSES:
        raise InputError(
            f"{truth.subject} and the model have {counted(len(names), 'label')} between them, and "
            f"there must be from 1 to {MAX_CLASSES:,}. Check the columns, and label_sep=."
        )
    return Classes(Classes.found(names).names if len(names) > 2 else sorted(names))


def positions_of(naming: LabelNames, classes: Classes, may_be_in_order: bool) -> Array:
    """The position of each of an input's labels. Raises InputError unless each has one.

    Args:
        may_be_in_order: Whether the classes' order is one that a bare matrix can be taken to have.
    """
    if naming.kind == "positions" and may_be_in_order and naming.width == len(classes):
        return np.arange(naming.width)
    names = _names(naming, classes)
    found = classes.find_all(names)
    if naming.kind == "positions" and (None in found or naming.width != len(classes)):
        raise InputError(
            f"{naming.subject} has {counted(naming.width, 'value')} in a row, and nothing says "
            f"which is for which of the {len(classes):,} labels, {listing(classes.names)}. Give "
            "it a column for each, and pass classes= in their order."
        )
    if None in found:
        stray = names[found.index(None)]
        raise InputError(
            f"{naming.subject} has the label {quoted(stray)}, and the labels are "
            f"{listing(classes.names)}.{suggestion(stray, classes.names)} Correct it, or list "
            "every label in classes=."
        )
    positions = np.array(found, np.intp)
    if naming.kind != "values":
        times = np.bincount(positions, minlength=len(classes))
        if (times != 1).any():
            label = int(np.argmax(times != 1))
            raise InputError(
                f"{naming.subject} has {counted(times[label], 'column')} for the label "
                f"{quoted(classes.names[label])}. Give it exactly one for each label."
            )
    return positions


def _names(naming: LabelNames, known: Classes) -> Sequence[str]:
    """Columns such as pred_ant or ant_score name a label beside a word that they all have."""
    if naming.kind != "columns":
        return naming.names
    matcher, names = NameMatcher(known), naming.names
    readings = [names, _without_usual_prefix(naming)]
    for affix in (_FIRST_WORD, _LAST_WORD):
        if len({found and found[0] for found in map(affix.search, names)}) == 1:
            readings.append([affix.sub("", name) for name in names])
    best = max(readings, key=lambda some: sum(bool(matcher.class_after("", n)) for n in some))
    return [matcher.class_after("", name) or name for name in best]


def _without_usual_prefix(naming: LabelNames) -> Sequence[str]:
    every = (prefix for prefixes in PREFIXES.values() for prefix in prefixes)
    for prefix in sorted(every, key=len, reverse=True) if naming.kind == "columns" else ():
        if all(rests := [after_prefix(prefix, name) for name in naming.names]):
            return rests
    return naming.names
