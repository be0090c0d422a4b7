"""Raw columns become label sets and scores: the one path by which any source is validated."""

import re
from collections.abc import Sequence

import numpy as np

from ...base.errors import InputError
from ...base.wording import listing
from ...core.inputs import Inputs
from ...core.rows import Rows
from ...table.lists import SPANS, are_span_tags
from ..classes.classes import Classes
from ..classes.options import Options
from ..classes.vocabulary import UNLESS, refuse_near_twins
from ..taggers.output import TaggerOutput, label_scores
from ..taggers.sets import LabelSets
from .forms import NamedSets, read_scores, read_sets
from .naming import LabelNames, identify_labels, positions_of

_PIECE_OF_A_LIST = re.compile(r"""[\[({](?:['"]|[^\[\](){}]+\Z)""")


def parse(inputs: Inputs, options: Options) -> Rows:
    given = inputs.by_role
    roles = [role for role in ("y_true", "y_pred") if role in given]
    truth, *answers = _read_alike([read_sets(given[r], r, options.label_sep) for r in roles])
    if options.classes is None and truth.naming.kind == "values":
        _refuse_span_tags(truth.naming)
    scored = [read_scores(given["y_score"])] if "y_score" in given else []
    others = [*(side.naming for side in answers), *(naming for naming, _ in scored)]
    classes = identify_labels(truth.naming, others, options.classes)
    is_listed = classes.declared or truth.naming.kind != "values"
    scores = None
    for naming, values in scored:
        order = np.argsort(positions_of(naming, classes, is_listed))
        scores = label_scores(naming.subject, classes, np.ascontiguousarray(values[order]), options)
    _check_labels([one for one in (truth, *answers) if one.naming.kind == "values"], classes)
    output = TaggerOutput(
        inputs.table,
        classes,
        len(classes) if is_listed else 0,
        _placed(truth, classes, is_listed),
        _placed(answers[0], classes, is_listed) if answers else None,
        scores,
    )
    return Rows.of(inputs, output, (answers or [truth])[0].origin)


def _read_alike(sides: Sequence[NamedSets]) -> Sequence[NamedSets]:
    """Rows such as [0, 1] are lists of labels if the other side's are."""
    if any(side.naming.kind == "values" for side in sides):
        return [side.as_lists or side for side in sides]
    return sides


def _refuse_span_tags(truth: LabelNames) -> None:
    if are_span_tags(set(truth.names)):
        raise InputError(
            f"{truth.subject} holds {listing(truth.names)}, which are no sets of labels. "
            f"{SPANS} {UNLESS}"
        )


def _placed(side: NamedSets, classes: Classes, is_listed: bool) -> LabelSets:
    return side.sets.renumbered(positions_of(side.naming, classes, is_listed), len(classes))


def _check_labels(sides: Sequence[NamedSets], classes: Classes) -> None:
    """Of the inputs whose rows spell their labels out."""
    for side in sides:
        side.positions(classes)
    if classes.declared:
        return
    for side in sides:
        side.refuse_gaps(None, "leave it out: a row with no label needs no word for that")
        side.refuse_joined(set(classes.names), "Name what is between them in label_sep=.")
        for name in side.values:
            if problem := _lookalike(name):
                raise side.error(name, f"{problem} {UNLESS}")
    refuse_near_twins(classes, sides)


def _lookalike(name: str) -> str:
    """What else a value that would pass for a label may be."""
    if name.startswith("-") and name[1:].isdecimal():
        return "looks like padding, or like a matrix's word for no. A matrix holds only 0 and 1."
    if _PIECE_OF_A_LIST.search(name):
        return "looks like a piece of a printed list. Write each row as JSON, or without brackets."
    return ""
