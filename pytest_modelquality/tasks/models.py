"""What kind a scikit-learn style model is, and what it says about each row."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..table.containers import is_frame

_ROWS_BEYOND_CHANCE = 10
_INNER_MODELS = ("best_estimator_", "final_estimator_", "estimator_")
_OUTLIER, _INLIER = -1, 1


def model_arguments(model: Any, features: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The model's task and output, then the user's options, as keywords of `Predictions`."""
    predictions = model.predict(features) if hasattr(model, "predict") else None
    task = options.get("task") or _task_of(model, predictions)
    output_of = _tagger_output if task == "multilabel" else _classifier_output
    output = (
        {} if task in ("regression", "spans") else output_of(model, features, predictions, options)
    )
    return {"y_pred": predictions, **output, **options, "task": task}


def _task_of(model: Any, predictions: Any) -> str | None:
    if _estimator_type(model) == "regressor":
        return "regression"
    return "multilabel" if _are_label_sets(predictions) else None


def _estimator_type(model: Any) -> str | None:
    """What a model says it is: "classifier", "regressor", "outlier_detector"..."""
    for layer in _layers(model):
        try:
            kind = layer.__sklearn_tags__().estimator_type
        except AttributeError:
            kind = getattr(layer, "_estimator_type", None)
        if kind:
            return str(kind)
    return None


def _are_label_sets(predictions: Any) -> bool:
    """Only a model that was fitted on a 0/1 matrix predicts several columns."""
    shape: tuple[int, ...] = getattr(predictions, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def _classifier_output(
    model: Any, features: Any, predictions: Any, options: Mapping[str, Any]
) -> dict[str, Any]:
    output: dict[str, Any] = {}
    classes = getattr(model, "classes_", [])
    if _is_outlier_detector(model):
        classes = output["classes"] = [_OUTLIER, _INLIER]
    scores, kind = _scores(model, features, predictions, options, len(classes))
    if kind:
        scale = (options.get("score_type") or kind) if kind == "raw" else kind
        output |= {"y_score": _by_class(scores, classes, scale), "score_type": kind}
    if isinstance(by_class := output.get("y_score"), dict) and predictions is not None:
        answers = np.ravel(predictions)
        aligned = {cls: own for cls, own in by_class.items() if len(own) == len(answers)}
        _refuse_contrary_scores(model, ((answers == cls, own) for cls, own in aligned.items()))
    own_labels = (getattr(layer, "pos_label", None) for layer in _layers(model))
    output["pos_label"] = next((label for label in own_labels if label is not None), None)
    return output


def _tagger_output(
    model: Any, features: Any, predictions: Any, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Each label is a choice between two classes."""
    scores, kind = _scores(model, features, predictions, options, classes=2)
    if not kind:
        return {}
    if kind == "probabilities" and isinstance(
        scores, list
    ):  # A forest has a matrix for each label.
        scores = np.column_stack(list(map(_chance_of_one, scores, model.classes_)))
    is_dense = not hasattr(scores, "toarray")
    if _are_label_sets(predictions) and is_dense and predictions.shape == np.shape(scores):
        flags = predictions.toarray() if hasattr(predictions, "toarray") else predictions
        by_label = zip(np.asarray(flags).T == 1, np.asarray(scores).T, strict=True)
        _refuse_contrary_scores(model, by_label)
    return {"y_score": scores, "score_type": kind}


def _scores(
    model: Any, features: Any, predictions: Any, options: Mapping[str, Any], classes: int
) -> tuple[Any, str]:
    """The model's scores and their kind, which is empty if it has none or the user gave some."""
    if "y_score" not in options:
        has_probabilities = hasattr(model, "predict_proba")
        if has_probabilities and options.get("score_type") != "logits":
            return model.predict_proba(features), "probabilities"
        if hasattr(model, "decision_function") and not _decides_by_pairs(model, classes):
            return model.decision_function(features), "raw"
        if has_probabilities:
            raise InputError(
                f"A {type(model).__name__} gives probabilities and no logits, since it has no "
                "decision_function for each class. Remove score_type=."
            )
    if predictions is None:
        raise InputError(
            f"A {type(model).__name__} has no predict, predict_proba or decision_function. "
            "Run the model yourself and pass its output to Predictions."
        )
    return None, ""


def _layers(model: Any) -> Iterator[Any]:
    """A model, then the one that decides for it (a pipeline's last, a search's best), and so on."""
    while model is not None:
        yield model
        if isinstance(steps := getattr(model, "steps", None), list):
            model = steps[-1][1]
        else:
            model = next((getattr(model, n) for n in _INNER_MODELS if hasattr(model, n)), None)


def _refuse_contrary_scores(model: Any, verdicts: Iterable[tuple[Array, Array]]) -> None:
    """Each pair is of one class: whether the model predicted it in each row, and its scores.

    No true label has a say. Scores that rank every other row first are of the class's absence.
    """
    are_contrary = [
        scores[is_predicted].max() < scores[~is_predicted].min()
        for is_predicted, scores in verdicts
        if len(scores) >= _ROWS_BEYOND_CHANCE and is_predicted.any() and not is_predicted.all()
    ]
    if are_contrary and all(are_contrary):
        raise InputError(
            f"The scores of this {type(model).__name__} run against its own predictions: a class "
            "scores lowest in the rows where it is predicted. Pass the right ones as y_score=, "
            "such as 1 - model.predict_proba(X); or y_score=False to leave them out."
        )


def _is_outlier_detector(model: Any) -> bool:
    """In scikit-learn's sense. Those of other libraries give probabilities, of 0 and 1."""
    return _estimator_type(model) == "outlier_detector" and not hasattr(model, "predict_proba")


def _decides_by_pairs(model: Any, classes: int) -> bool:
    """One-versus-one decisions have a column for each pair of classes, which ranks no class."""
    shapes = [getattr(layer, "decision_function_shape", None) for layer in _layers(model)]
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


def _chance_of_one(probabilities: Array, classes: Array) -> Array:
    """A label that no training row had has no column for 1."""
    return np.asarray(probabilities[:, np.asarray(classes) == 1].sum(1))
