"""Label sets and scores: parsed from any source by one path, and stored as a baseline."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...base.errors import InputError
from ...base.wording import listing
from ...core.inputs import Inputs
from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from ...table.coding import Coded
from ...table.column import Column
from ...table.lists import SPANS, are_span_tags
from ..classes.baselines import stored, stored_inputs
from ..classes.classes import UNLESS, Classes, Options, refuse_near_twins
from ..classes.scores import score_values
from ..taggers.output import TaggerOutput, label_scores, tagger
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


def store(rows: Rows) -> Stored:
    """A stored set is its labels' places in `classes`, as [0 3]."""
    output, cutoffs = tagger(rows), None
    labels = {"y_true": _written(output.truth.take(rows.index))}
    if output.has_predictions or not output.has_scores:
        labels["y_pred"] = _written(output.predictions.take(rows.index))
        cutoffs = list(map(repr, sorted(set(output.thresholds)))) or None
    return stored(rows, output.classes, labels, cutoffs, output.scores if output.can_rank else None)


def restore(file: StoredFile) -> Rows:
    facts: Mapping[str, Any] = file.facts
    classes = replace(Classes.declare(file.name_list("classes")), declared=False)
    numbers = [f"score_{name}" for name in classes.names] if "score_dtype" in facts else []
    inputs = stored_inputs(file, numbers)
    sides = [*inputs.columns("y_true"), *inputs.columns("y_pred")]
    truth, *answers = (_read(column, len(classes)) for column in sides)
    origin, scores = sides[0].origin, None
    if numbers:
        values = score_values(inputs.by_role["y_score"], origin.name)
        options = Options(score_type=facts["score_type"], is_stored=True)
        scores = label_scores(origin.name, classes, values, options)
    output = TaggerOutput(inputs.table, classes, 0, truth, answers[0] if answers else None, scores)
    if "threshold" in facts:
        output = replace(output, decided_at=list(map(float, file.name_list("threshold"))))
    return Rows.of(inputs, output, origin)


def _written(sets: LabelSets) -> Coded:
    lists = sets.lists(list(map(str, range(sets.width))))
    return Coded(np.arange(sets.size), [f"[{' '.join(labels)}]" for labels in lists])


def _read(column: Column, width: int) -> LabelSets:
    texts = column.names()
    if not all(text.startswith("[") and text.endswith("]") for text in texts.values):
        raise column.error(0, f"{column.title} does not hold a set in every row")
    lists = [text[1:-1].split() for text in texts.values]
    places = {str(label): label for label in range(width)}
    labels = np.array([places[item] for items in lists for item in items], np.intp)
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    return LabelSets.of(rows, labels, len(lists), width).take(texts.codes)
