"""Raw columns become label sets and scores: the one path by which any source is validated."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ...base.errors import InputError
from ...base.wording import listing, quoted, suggestion
from ...core.inputs import Inputs
from ...core.rows import Rows
from ...table.lists import SPANS, are_span_tags
from ...table.naming import NEAR_TWINS, loose, may_be_gap
from ..classes.classes import Classes
from ..classes.score_layout import refuse_as_logits
from .forms import Marks, read_marks
from .naming import Heads, identify_labels, positions_of
from .options import Options
from .output import TaggerOutput
from .scores import Scores, read_scores
from .sets import LabelSets

_SEPARATOR = re.compile(r"\s*[|,;]\s*")
_PIECE_OF_A_LIST = re.compile(r"""[\[({](?:['"]|[^\[\](){}]+\Z)""")


def parse(inputs: Inputs, options: Options) -> Rows:
    given = inputs.by_role
    roles = [role for role in ("y_true", "y_pred") if role in given]
    truth, *answers = _read_alike([read_marks(given[r], r, options.label_sep) for r in roles])
    if options.classes is None and truth.heads.kind == "values":
        _refuse_span_tags(truth.heads)
    scored = [read_scores(given["y_score"])] if "y_score" in given else []
    others = [*(marks.heads for marks in answers), *(heads for heads, _ in scored)]
    classes = identify_labels(truth.heads, others, options.classes)
    is_listed = classes.declared or truth.heads.kind != "values"
    scores = None
    for heads, values in scored:
        if options.score_type == "logits" and 0 <= values.min() <= values.max() <= 1:
            refuse_as_logits(heads.subject, values.size)
        order = np.argsort(positions_of(heads, classes, is_listed))
        scores = Scores.of(heads.subject, np.ascontiguousarray(values[order]), options.score_type)
    output = TaggerOutput(
        inputs.table.origin.name,
        classes,
        len(classes) if is_listed else 0,
        _placed(truth, classes, is_listed),
        _placed(answers[0], classes, is_listed) if answers else None,
        scores,
    )
    return Rows.of(inputs, output, (answers or [truth])[0].origin)


def _read_alike(sides: Sequence[Marks]) -> Sequence[Marks]:
    """Rows such as [0, 1] are lists of labels if the other side's are."""
    if any(marks.heads.kind == "values" for marks in sides):
        return [marks.as_lists or marks for marks in sides]
    return sides


def _refuse_span_tags(truth: Heads) -> None:
    if are_span_tags(set(truth.names)):
        raise InputError(
            f"{truth.subject} holds {listing(truth.names)}, which are no sets of labels. {SPANS} "
            "If they are labels, list them in classes=."
        )


def _placed(marks: Marks, classes: Classes, is_listed: bool) -> LabelSets:
    if marks.heads.kind == "values":
        _refuse_strays(marks, classes)
    return marks.sets.renumbered(positions_of(marks.heads, classes, is_listed), len(classes))


def _refuse_strays(marks: Marks, classes: Classes) -> None:
    names = marks.heads.names
    known, spellings = set(classes.names), defaultdict[str, list[str]](list)
    for name in classes.names:
        spellings[loose(name)].append(name)
    for at, (name, found) in enumerate(zip(names, classes.find_all(names), strict=True)):
        if found is None:
            problem = f"is not one of {listing(classes.names)}.{suggestion(name, classes.names)}"
        else:
            problem = "" if classes.declared else _lookalike(name, known, spellings)
        if problem:
            raise InputError(
                f"{marks.origin.at(int(marks.sets.rows_with(at)[0]))}: the label {quoted(name)} "
                f"{problem} Correct it, or list every label in classes=."
            )


def _lookalike(name: str, labels: Collection[str], spellings: Mapping[str, list[str]]) -> str:
    """What else a value that would pass for a label may be."""
    if may_be_gap(name):
        return "may stand for a missing value. A row with no label needs no word for that."
    if name.startswith("-") and name[1:].isdecimal():
        return "looks like padding, or like a matrix's word for no. A matrix holds only 0 and 1."
    if len(twins := spellings[loose(name)]) > 1:
        return f"and {quoted(twins[1] if twins[0] == name else twins[0])} {NEAR_TWINS}"
    if _PIECE_OF_A_LIST.search(name):
        return "looks like a piece of a printed list. Write each row as JSON, or without brackets."
    parts = set(_SEPARATOR.split(name))
    if len(parts) > 1 and all(part in labels for part in parts):
        return "is made of other labels. Name what is between them in label_sep=."
    return ""
