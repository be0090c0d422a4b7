"""What is known of any classifier's output, single-label or multilabel."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from msgspec.structs import replace

from ...base.errors import InputError
from ...base.wording import listing, printable
from ...core.dataset import Output, Tallies
from ...table.table import Table
from .classes import Classes
from .scores import ScoreLayout, Scores

T = TypeVar("T")


class HasClasses(Output, kw_only=True):
    threshold: Any = None
    """What was asked for, if anything: one cut-off, or one for each label."""
    decided_at: Sequence[float] = ()
    """The thresholds that once made the given predictions, as a baseline remembers them."""
    two_left: Sequence[int] = ()
    """In a view that has only two of the classes: those two."""

    if TYPE_CHECKING:  # A subclass has this as a field.

        @property
        def classes(self) -> Classes: ...

    @property
    @abstractmethod
    def thresholds(self) -> Sequence[float]:
        """Those that decide the predictions; none if these are the model's own."""

    @property
    @abstractmethod
    def has_scores(self) -> bool: ...

    @property
    @abstractmethod
    def has_answers(self) -> bool:
        """Whether predictions came with the data, as opposed to following from its scores."""

    @property
    @abstractmethod
    def layout(self) -> ScoreLayout:
        """What the scores are. Raises InputError if there are none, or they cannot be read."""

    @abstractmethod
    def only_predicted(self) -> Iterable[int]:
        """The classes that are among the given predictions, and not among the labels."""

    def class_names(self) -> Sequence[str]:
        return self.classes.names

    def free_text(self, is_suspect: Callable[[str], bool], is_stored: bool) -> dict[str, bool]:
        names = self.classes.names
        suspects = [cls for cls, name in enumerate(names) if is_suspect(name)]
        # A stored baseline lists all its classes, wherever they came from.
        is_vouched = self.classes.declared and not is_stored
        strays = set(self.only_predicted()) if suspects and not is_vouched else set()
        return {names[cls]: cls in strays for cls in suspects}

    @property
    def has_predictions(self) -> bool:
        is_settled = self.has_answers or self.threshold is not None
        return is_settled or (self.has_scores and self.layout.decides)

    @property
    def can_rank(self) -> bool:
        return self.has_scores and bool(self.layout.owners) and not self.layout.doubt

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores are probabilities, or logits that give them."""
        return self.can_rank and self.layout.kind != "raw"


class HasScores(Protocol):
    """Scores stay unread until something needs them."""

    @property
    def scores(self) -> Scores: ...


class InMemory(HasClasses, Generic[T]):
    """The labels, predictions and scores of every entry of a table."""

    table: Table
    classes: Classes
    truth: T
    given: T | None = None
    """The predictions that came with the data."""
    source: HasScores | None = None

    @abstractmethod
    def decide(self) -> T:
        """The predictions that follow from the scores."""

    @property
    def has_scores(self) -> bool:
        return self.source is not None

    @property
    def has_answers(self) -> bool:
        return self.given is not None

    @property
    def layout(self) -> ScoreLayout:
        return self.scores.layout

    @property
    def scores(self) -> Scores:
        if self.source is None:
            raise no_scores(self.table.origin.name)
        scores, left = self.source.scores, self.two_left
        return replace(scores, layout=scores.layout.between(left)) if left else scores

    @cached_property
    def predictions(self) -> T:
        if self.given is not None and self.threshold is None:
            return self.given
        if self.source is None:
            raise no_predictions(self.table)
        return self.decide()


def classes_output(data: Tallies) -> HasClasses:
    if not isinstance(data.output, HasClasses):
        raise InputError('Only task="classification", "multilabel" and "spans" have classes.')
    return data.output


def lost_scores(left: str, metric: str) -> InputError:
    return InputError(
        f"The baseline has scores and the candidate has {left}, so a fall in {metric} would go "
        "unseen. Give the candidate's y_score; or name the metrics to compare with metrics=."
    )


def no_scores(source: str) -> InputError:
    return InputError(
        f"{printable(source)} has no scores, and this needs them. Give y_score=: a column "
        "for each class or label, or one for the positive class of two."
    )


def no_predictions(table: Table) -> InputError:
    columns = f" Its columns are {listing(table.names, 30)}." if table.names else ""
    return InputError(
        f"{printable(table.origin.name)} has neither predictions nor scores. "
        f"Give y_pred= or y_score=.{columns}"
    )
