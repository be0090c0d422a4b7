"""A multilabel baseline. A stored set is its labels' places in `classes`, as [0 3]."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from ...table.coding import Coded
from ...table.column import Column
from ..classes.baselines import stored, stored_inputs
from ..classes.classes import Classes
from ..classes.options import Options
from ..classes.scores import score_values
from ..taggers.output import TaggerOutput, label_scores, tagger
from ..taggers.sets import LabelSets


def store(rows: Rows) -> Stored:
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
