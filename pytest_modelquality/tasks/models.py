"""What kind a scikit-learn style model is, and what it says about each row."""

from collections.abc import Mapping
from typing import Any

from .classes.from_model import are_label_sets, estimator_type, model_output, tagger_output


def model_arguments(model: Any, features: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The model's task and output, then the user's options, as keywords of `Predictions`."""
    predictions = model.predict(features) if hasattr(model, "predict") else None
    task = options.get("task") or _task_of(model, predictions)
    output_of = tagger_output if task == "multilabel" else model_output
    output = {} if task == "regression" else output_of(model, features, predictions, options)
    return {"y_pred": predictions, **output, **options, "task": task}


def _task_of(model: Any, predictions: Any) -> str | None:
    if estimator_type(model) == "regressor":
        return "regression"
    return "multilabel" if are_label_sets(predictions) else None
