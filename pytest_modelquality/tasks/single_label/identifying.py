"""Which classes some labels and predictions have between them."""

from dataclasses import replace
from typing import Any

from ...base.errors import InputError
from ...base.wording import listing, printable, quoted
from ...table.naming import NEAR_TWINS, is_fraction, loose
from ..classes.classes import Classes
from .labels import Labels
from .lookalikes import refuse_lookalikes


def identify_classes(
    truth: Labels, predictions: Labels | None, declared: Any, rows: int
) -> Classes:
    """The classes that were declared, or else those that occur.

    `predictions` is None where they have no say: there are none, or invalid ones are allowed.
    """
    classes = None if declared is None else Classes.declare(declared)
    columns = [truth] if predictions is None else [truth, predictions]
    for labels in columns:
        labels.refuse_gaps(classes)
    if predictions:
        _refuse_scores_as_predictions(truth, predictions, classes)
    if classes is not None:
        return classes
    refuse_lookalikes(truth, predictions, rows)
    classes = Classes.found(truth.values)
    strays = classes.find_all(predictions.values).count(None) if predictions else 0
    if predictions and strays:
        classes = replace(
            Classes.found([*truth.values, *predictions.values]), only_predicted=strays
        )
    _refuse_near_twins(classes, columns)
    if predictions and strays == len(predictions.values):
        raise InputError(
            f"{printable(predictions.column.origin.name)}: the labels ({listing(truth.values)}) "
            f"and the predictions ({listing(predictions.values)}) share no class. If one side "
            "holds codes, pass classes={code: name}; if the model is really never right, "
            "list every class in classes=."
        )
    return classes


def _refuse_scores_as_predictions(
    truth: Labels, predictions: Labels, classes: Classes | None
) -> None:
    for name in predictions.values:
        if is_fraction(name) and (classes is None or classes.find(name) is None):
            if any(map(is_fraction, truth.values)):
                break
            raise predictions.error(
                name,
                f"the prediction {quoted(name)} is a fraction, and no label is. "
                f"If {predictions.column.title} holds scores, pass it as y_score=; if it is a "
                "class, list it in classes=.",
            )


def _refuse_near_twins(classes: Classes, columns: list[Labels]) -> None:
    seen: dict[str, str] = {}
    for labels in columns:
        for name, position in zip(labels.values, classes.find_all(labels.values), strict=True):
            twin = seen.setdefault(loose(name), name)
            if twin != name and classes.find(twin) != position:
                raise labels.error(
                    name,
                    f"{quoted(name)} and {quoted(twin)} {NEAR_TWINS} "
                    "Spell them alike, or list both in classes= if they differ.",
                )
