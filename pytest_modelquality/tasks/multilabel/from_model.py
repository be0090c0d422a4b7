"""What a scikit-learn style model says of each label in each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...base.arrays import Array
from ..classes.models import refuse_contrary_scores


def are_label_sets(predictions: Any) -> bool:
    """Only a model that was fitted on a 0/1 matrix predicts several columns."""
    shape: tuple[int, ...] = getattr(predictions, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def tagger_output(
    model: Any, features: Any, predictions: Any, options: Mapping[str, Any]
) -> dict[str, Any]:
    """As arguments for `Predictions`."""
    if "y_score" in options:
        return {}
    if hasattr(model, "predict_proba") and options.get("score_type") != "logits":
        scores, kind = model.predict_proba(features), "probabilities"
        if isinstance(scores, list):  # A forest has a matrix, and classes, for each label.
            scores = np.column_stack(list(map(_chance_of_one, scores, model.classes_)))
    elif hasattr(model, "decision_function"):
        scores, kind = model.decision_function(features), "raw"
    else:
        return {}
    is_dense = not hasattr(scores, "toarray")
    if are_label_sets(predictions) and is_dense and predictions.shape == np.shape(scores):
        marks = predictions.toarray() if hasattr(predictions, "toarray") else predictions
        by_label = zip(np.asarray(marks).T == 1, np.asarray(scores).T, strict=True)
        refuse_contrary_scores(model, by_label)
    return {"y_score": scores, "score_type": kind}


def _chance_of_one(probabilities: Array, classes: Array) -> Array:
    """A label that no training row had has no column for 1."""
    return np.asarray(probabilities[:, np.asarray(classes) == 1].sum(1))
