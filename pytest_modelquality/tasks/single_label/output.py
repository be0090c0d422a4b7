"""A classifier's output: what is known of it anywhere, and its columns in memory."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, cast

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import listing, name_list, printable
from ...core.dataset import Dataset, Tallies
from ...core.rows import Rows
from ...table.table import Table
from ..classes.classes import Classes
from ..classes.output import HasClasses
from ..classes.score_layout import ScoreLayout
from ..classes.scores import Scores


class Classifier(HasClasses):
    if TYPE_CHECKING:  # A subclass may have this as a field.

        @property
        def threshold(self) -> float | None:
            """The threshold that was asked for, if any."""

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
    def at_threshold(self, threshold: float) -> Self: ...

    @abstractmethod
    def reweighted(self, data: Any, factors: Array) -> Dataset:
        """Its data set, with each row's weight multiplied by its true class's factor."""

    @property
    def has_predictions(self) -> bool:
        is_settled = self.has_answers or self.threshold is not None
        return is_settled or (self.has_scores and self.layout.decides)

    @property
    def cutoff(self) -> float | None:
        """The threshold that makes the predictions, if one does."""
        if self.has_answers or self.threshold is not None:
            return self.threshold
        return self.layout.default_cutoff if self.has_scores else None

    def describe(self) -> str:
        return f"classes {name_list(self.classes.names, 5)}"


class HasScores(Protocol):
    """Scores stay unread until something needs them."""

    @property
    def scores(self) -> Scores: ...


@record
class RowOutput(Classifier):
    """Each array has one value for each entry of the table."""

    table: Table
    classes: Classes
    truth: Array
    given: Array | None = None
    """The predictions that came with the data."""
    source: HasScores | None = None
    threshold: float | None = None
    given_cutoff: float | None = None
    """The threshold that once made the given predictions, as a baseline remembers it."""
    is_reweighted: bool = False
    two_left: Sequence[int] = ()
    """In a view that has only two of the classes: those two."""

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
    def cutoff(self) -> float | None:
        return self.given_cutoff if self.has_answers and self.threshold is None else super().cutoff

    @property
    def scores(self) -> Scores:
        if self.source is None:
            raise no_scores(self.table.origin.name)
        scores = self.source.scores
        if len(owners := scores.layout.owners) == 1 and owners[0] in self.two_left:
            return replace(scores, layout=replace(scores.layout, two_left=self.two_left))
        return scores

    @cached_property
    def predictions(self) -> Array:
        if self.given is not None and self.threshold is None:
            return self.given
        if self.source is None:
            raise no_predictions(self.table)
        if len(self.scores.values) > 1:
            self.scores.layout.need_score_for(np.flatnonzero(np.bincount(self.truth)))
        return self.scores.decide(self.threshold)

    def at_threshold(self, threshold: float) -> Self:
        return replace(self, threshold=threshold)

    def reweighted(self, data: Rows, factors: Array) -> Rows:
        mass = data.all_mass.scaled(factors[self.truth])
        return replace(data, all_mass=mass, output=replace(self, is_reweighted=True))

    def only_predicted(self) -> list[int]:
        return [] if self.given is None else list(np.setdiff1d(self.given, self.truth))

    def contents(self) -> Iterator[Array]:
        yield self.truth
        if self.given is not None:
            yield self.given
        else:
            with suppress(InputError):
                yield self.scores.values[0, :1000]


def classifier(data: Tallies) -> Classifier:
    if not isinstance(data.output, Classifier):
        raise InputError('This is for task="classification", in which each row has one class.')
    return data.output


def row_output(rows: Rows) -> RowOutput:
    return cast(RowOutput, rows.output)


def no_scores(source: str) -> InputError:
    return InputError(
        f"{printable(source)} has no scores, and this needs them. Give y_score=: a column "
        "for the positive class, or one for each class."
    )


def no_predictions(table: Table) -> InputError:
    columns = f" Its columns are {listing(table.names, 30)}." if table.names else ""
    return InputError(
        f"{printable(table.origin.name)} has neither predictions nor scores. "
        f"Give y_pred= or y_score=.{columns}"
    )
