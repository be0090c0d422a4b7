"""A tagger's output in a stored baseline. A set is its labels' places in `classes`, as [0 3]."""

from dataclasses import replace

import numpy as np

from ...base.arrays import Array
from ...core.inputs import Input
from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from ...table.coding import Coded
from ...table.column import Column
from ..classes.classes import Classes
from .options import Options
from .output import TaggerOutput, tagger
from .scores import Scores
from .sets import LabelSets


def store(rows: Rows) -> Stored:
    output, facts = tagger(rows), dict[str, object]()
    columns: dict[str, Array | Coded] = {"y_true": _written(output.truth.take(rows.index))}
    if output.has_predictions or not output.has_scores:
        columns["y_pred"] = _written(output.predictions.take(rows.index))
        if output.thresholds:
            facts["threshold"] = list(map(repr, sorted(set(output.thresholds))))
    if output.can_rank:
        scores = output.scores
        facts |= {"score_type": scores.kind, "score_dtype": scores.values.dtype.name}
        columns |= zip(_score_names(output.classes), rows.pick(scores.values), strict=True)
    return Stored({**facts, "classes": list(output.classes.names)}, columns)


def restore(file: StoredFile) -> Rows:
    classes = Classes.declare(file.name_list("classes"))
    text = ["y_true", "y_pred"] if "y_pred" in file.names else ["y_true"]
    numbers = _score_names(classes) if "score_dtype" in file.facts else []
    columns = file.read(text, numbers)
    inputs = file.inputs(columns, y_true=Input([columns["y_true"]]))
    truth, *answers = (_read(columns[name], len(classes)) for name in text)
    origin, scores = columns["y_true"].origin, None
    if numbers:
        values = np.stack([columns[name].numbers("score") for name in numbers])
        kind = Options(score_type=file.facts["score_type"]).score_type  # type: ignore[arg-type]
        scores = Scores.of(origin.name, values.astype(file.facts["score_dtype"]), kind)
    given = answers[0] if answers else None
    output = TaggerOutput(origin.name, replace(classes, declared=False), 0, truth, given, scores)
    if "threshold" in file.facts:
        output = replace(output, decided_at=list(map(float, file.name_list("threshold"))))
    return Rows.of(inputs, output, origin)


def _score_names(classes: Classes) -> list[str]:
    return [f"score_{name}" for name in classes.names]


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
