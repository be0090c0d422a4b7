"""The options that say how to understand a classifier's output, whatever holds it."""

from collections.abc import Sequence
from typing import Any

from ...base.arguments import Option, flag, one_of
from ...base.records import record
from ..classes.classes import Classes
from ..classes.options import CLASS_OPTIONS, SCORE_TYPES, ScoreType


@record
class Options:
    classes: Any = None
    pos_label: Any = None
    threshold: float | None = None
    score_type: ScoreType | None = None
    allow_invalid: bool = False
    is_stored: bool = False
    """A stored baseline was judged when it was written, and must open under any later rule."""

    def __post_init__(self) -> None:
        if self.score_type is not None:
            one_of(self.score_type, SCORE_TYPES, "score_type")
        flag(self.allow_invalid, "allow_invalid")

    @property
    def declared(self) -> Sequence[str]:
        return () if self.classes is None else Classes.declare(self.classes).names


OPTIONS = {
    **CLASS_OPTIONS,
    "pos_label": Option("text", "the positive class"),
    "allow_invalid": Option("flag", "count blank and off-list predictions as wrong"),
}
