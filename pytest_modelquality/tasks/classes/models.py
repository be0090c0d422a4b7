"""What any scikit-learn style classifier holds inside, and must agree with itself on."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...base.arrays import Array
from ...base.errors import InputError

_ROWS_BEYOND_CHANCE = 10
_INNER_MODELS = ("best_estimator_", "final_estimator_", "estimator_")


def layers(model: Any) -> Iterator[Any]:
    """A model, then the one that decides for it (a pipeline's last, a search's best), and so on."""
    while model is not None:
        yield model
        if isinstance(steps := getattr(model, "steps", None), list):
            model = steps[-1][1]
        else:
            model = next((getattr(model, n) for n in _INNER_MODELS if hasattr(model, n)), None)


def refuse_contrary_scores(model: Any, verdicts: Iterable[tuple[Array, Array]]) -> None:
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
