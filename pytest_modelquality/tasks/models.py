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


class ModelRun:
    """A model on some features, with the user's keywords of `Predictions`."""

    def __init__(self, model: Any, features: Any, options: Mapping[str, Any]) -> None:
        self.model, self.features, self.options = model, features, options
        self.name, self.layers = type(model).__name__, list(_layers(model))
        self.estimator_type = next(filter(None, map(_estimator_type, self.layers)), None)
        self.predictions: Any = model.predict(features) if hasattr(model, "predict") else None
        # Only a model that was fitted on a 0/1 matrix predicts several columns.
        shape: tuple[int, ...] = getattr(self.predictions, "shape", ())
        self.predicts_sets = len(shape) == 2 and shape[1] > 1

    def keywords(self) -> dict[str, Any]:
        """The model's task and output, and then the user's own."""
        of_labels = "multilabel" if self.predicts_sets else None
        own_task = "regression" if self.estimator_type == "regressor" else of_labels
        task, output = self.options.get("task") or own_task, {}
        if task not in ("regression", "spans"):
            output = self._of_a_tagger() if task == "multilabel" else self._of_a_classifier()
        return {"y_pred": self.predictions, **output, **self.options, "task": task}

    def _of_a_classifier(self) -> dict[str, Any]:
        positives = (getattr(layer, "pos_label", None) for layer in self.layers)
        output = {"pos_label": next((label for label in positives if label is not None), None)}
        classes = getattr(self.model, "classes_", [])
        # In scikit-learn's sense. Detectors of other libraries give probabilities, of 0 and 1.
        if self.estimator_type == "outlier_detector" and not hasattr(self.model, "predict_proba"):
            classes = output["classes"] = [_OUTLIER, _INLIER]
        scores, kind = self._scores(len(classes))
        if not kind:
            return output
        scale = (self.options.get("score_type") or kind) if kind == "raw" else kind
        if isinstance(scores := _by_class(scores, classes, scale), dict):
            answers = np.ravel(self.predictions)
            aligned = {cls: own for cls, own in scores.items() if len(own) == len(answers)}
            self._refuse_contrary_scores((answers == cls, own) for cls, own in aligned.items())
        return output | {"y_score": scores, "score_type": kind}

    def _of_a_tagger(self) -> dict[str, Any]:
        """Each label is a choice between two classes."""
        (scores, kind), flags = self._scores(classes=2), self.predictions
        if not kind:
            return {}
        if kind == "probabilities" and isinstance(scores, list):
            # A forest has a matrix for each label, with no column for 1 if no training row had it.
            each = zip(scores, map(np.asarray, self.model.classes_), strict=False)
            scores = np.column_stack([matrix[:, classes == 1].sum(1) for matrix, classes in each])
        is_dense = not hasattr(scores, "toarray")
        if self.predicts_sets and is_dense and flags.shape == np.shape(scores):
            flags = flags.toarray() if hasattr(flags, "toarray") else np.asarray(flags)
            self._refuse_contrary_scores(zip(flags.T == 1, np.asarray(scores).T, strict=True))
        return {"y_score": scores, "score_type": kind}

    def _scores(self, classes: int) -> tuple[Any, str]:
        """The scores and their kind, which is empty if the model has none or the user gave some."""
        if "y_score" not in self.options:
            has_probabilities = hasattr(self.model, "predict_proba")
            if has_probabilities and self.options.get("score_type") != "logits":
                return self.model.predict_proba(self.features), "probabilities"
            # One-versus-one decisions have a column for each pair of classes, which ranks no class.
            shapes = [getattr(layer, "decision_function_shape", None) for layer in self.layers]
            if hasattr(self.model, "decision_function") and not (classes > 2 and "ovo" in shapes):
                return self.model.decision_function(self.features), "raw"
            if has_probabilities:
                raise InputError(
                    f"A {self.name} gives probabilities and no logits, since it has no "
                    "decision_function for each class. Remove score_type=."
                )
        if self.predictions is None:
            raise InputError(
                f"A {self.name} has no predict, predict_proba or decision_function. "
                "Run the model yourself and pass its output to Predictions."
            )
        return None, ""

    def _refuse_contrary_scores(self, verdicts: Iterable[tuple[Array, Array]]) -> None:
        """Each pair is of one class: whether the model predicted it in each row, and its scores.

        No true label has a say. Scores that rank every other row first are of the class's absence.
        """
        are_contrary = [
            scores[is_given].max() < scores[~is_given].min()
            for is_given, scores in verdicts
            if len(scores) >= _ROWS_BEYOND_CHANCE and is_given.any() and not is_given.all()
        ]
        if are_contrary and all(are_contrary):
            raise InputError(
                f"The scores of this {self.name} run against its own predictions: a class scores "
                "lowest in the rows where it is predicted. Pass the right ones as y_score=, such "
                "as 1 - model.predict_proba(X); or y_score=False to leave them out."
            )


def _layers(model: Any) -> Iterator[Any]:
    """A model, then the one that decides for it (a pipeline's last, a search's best), and so on."""
    while model is not None:
        yield model
        if isinstance(steps := getattr(model, "steps", None), list):
            model = steps[-1][1]
        else:
            model = next((getattr(model, n) for n in _INNER_MODELS if hasattr(model, n)), None)


def _estimator_type(model: Any) -> Any:
    """What a model says it is: "classifier", "regressor", "outlier_detector"..."""
    try:
        return model.__sklearn_tags__().estimator_type
    except AttributeError:
        return getattr(model, "_estimator_type", None)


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
