"""What a scikit-learn style model says about each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...base.errors import InputError
from ...table.libraries import is_frame
from ..classes.models import layers, refuse_contrary_scores

_OUTLIER, _INLIER = -1, 1


def estimator_type(model: Any) -> str | None:
    """What a model says it is: "classifier", "regressor", "outlier_detector"..."""
    for layer in layers(model):
        try:
            kind = layer.__sklearn_tags__().estimator_type
        except AttributeError:
            kind = getattr(layer, "_estimator_type", None)
        if kind:
            return str(kind)
    return None


def model_output(
    model: Any, features: Any, predictions: Any, options: Mapping[str, Any]
) -> dict[str, Any]:
    """What a scikit-learn style classifier says about each row, as arguments for `Predictions`."""
    output: dict[str, Any] = {}
    if "y_score" not in options:
        output |= _scores(model, features, options.get("score_type"))
    if isinstance(scores := output.get("y_score"), dict) and predictions is not None:
        answers = np.ravel(predictions)
        by_class = (
            (answers == cls, own) for cls, own in scores.items() if len(own) == len(answers)
        )
        refuse_contrary_scores(model, by_class)
    if not output and predictions is None:
        raise InputError(
            f"A {type(model).__name__} has no predict, predict_proba or decision_function. "
            "Run the model yourself and pass its output to Predictions."
        )
    if _is_outlier_detector(model):
        output["classes"] = [_OUTLIER, _INLIER]
    own_labels = (getattr(layer, "pos_label", None) for layer in layers(model))
    output["pos_label"] = next((label for label in own_labels if label is not None), None)
    return output


def _scores(model: Any, features: Any, stated: str | None) -> dict[str, Any]:
    classes = [_OUTLIER, _INLIER] if _is_outlier_detector(model) else getattr(model, "classes_", [])
    has_probabilities = hasattr(model, "predict_proba")
    if has_probabilities and stated != "logits":
        probabilities = _by_class(model.predict_proba(features), classes, "probabilities")
        return {"y_score": probabilities, "score_type": "probabilities"}
    if hasattr(model, "decision_function") and not _decides_by_pairs(model, len(classes)):
        decisions = _by_class(model.decision_function(features), classes, stated or "raw")
        return {"y_score": decisions, "score_type": "raw"}
    if has_probabilities:
        raise InputError(
            f"A {type(model).__name__} gives probabilities and no logits, since it has no "
            "decision_function for each class. Remove score_type=."
        )
    return {}


def _is_outlier_detector(model: Any) -> bool:
    """In scikit-learn's sense. Those of other libraries give probabilities, of 0 and 1."""
    return estimator_type(model) == "outlier_detector" and not hasattr(model, "predict_proba")


def _decides_by_pairs(model: Any, classes: int) -> bool:
    """One-versus-one decisions have a column for each pair of classes, which ranks no class."""
    shapes = [getattr(layer, "decision_function_shape", None) for layer in layers(model)]
    return classes > 2 and "ovo" in shapes


def _by_class(scores: Any, classes: Any, kind: str) -> Any:
    if is_frame(scores) or not hasattr(scores, "shape"):
        return scores
    scores = np.asarray(scores)
    if scores.shape[1:] == (len(classes),):
        return dict(zip(classes, scores.T, strict=True))
    if scores.ndim > 1 or len(classes) != 2:
        return scores
    # One score is the second class's. As a logit, it is already the difference between the two.
    first = {"probabilities": 1 - scores, "logits": np.zeros_like(scores)}.get(kind, -scores)
    return {classes[0]: first, classes[1]: scores}
