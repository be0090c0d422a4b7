"""The options that say how to understand any classifier's output, whatever holds it."""

from collections.abc import Sequence
from typing import Any, Literal

from ...base.arguments import Option, flag, one_of
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import printable
from .classes import Classes

ScoreType = Literal["probabilities", "logits", "raw"]
SCORE_TYPES = ("probabilities", "logits", "raw")

CLASS_OPTIONS = {
    "classes": Option("names", "every class, or a mapping from code to name"),
    "threshold": Option("numbers", "predict a class from this score up; multilabel: or by label"),
    "score_type": Option("text", "what the scores are", SCORE_TYPES),
}


@record
class Options:
    classes: Any = None
    pos_label: Any = None
    threshold: Any = None
    score_type: ScoreType | None = None
    allow_invalid: bool = False
    label_sep: str | None = None
    is_stored: bool = False
    """A stored baseline was judged when it was written, and must open under any later rule."""

    def __post_init__(self) -> None:
        if self.score_type is not None:
            one_of(self.score_type, SCORE_TYPES, "score_type")
        flag(self.allow_invalid, "allow_invalid")
        if self.label_sep is not None and not (isinstance(self.label_sep, str) and self.label_sep):
            raise InputError(
                'label_sep is the text between two labels, such as "|"; '
                f"not {printable(repr(self.label_sep))}."
            )

    @property
    def declared(self) -> Sequence[str]:
        return () if self.classes is None else Classes.declare(self.classes).names
