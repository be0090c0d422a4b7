"""A single-label classifier's output: what is known of it anywhere, and its columns in memory."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, narrow
from ...base.errors import InputError
from ...base.wording import name_list
from ...core.dataset import Dataset, Tallies
from ...core.rows import Rows
from ...table.table import Table
from ..classes.classes import Classes
from ..classes.output import HasClasses, no_predictions, no_scores
from ..classes.scores import ScoreLayout, Scores, argmax


class Classifier(HasClasses, kw_only=True):
    threshold: float | None = None
    given_cutoff: float | None = None
    """The threshold that once made the given predictions, as a baseline remembers it."""
    two_left: Sequence[int] = ()
    """In a view that has only two of the classes: those two."""

    @abstractmethod
    def reweighted(self, data: Any, factors: Array) -> Dataset:
        """Its data set, with each row's weight multiplied by its true class's factor."""

    @property
    def cutoff(self) -> float | None:
        """The threshold that makes the predictions, if one does."""
        if self.threshold is not None:
            return self.threshold
        is_of_scores = self.has_scores and not self.has_answers
        return self.layout.default_cutoff if is_of_scores else self.given_cutoff

    def describe(self) -> str:
        return f"classes {name_list(self.classes.names, 5)}"


class HasScores(Protocol):
    """Scores stay unread until something needs them."""

    @property
    def scores(self) -> Scores: ...


class RowOutput(Classifier):
    """Each array has one value for each entry of the table."""

    table: Table
    classes: Classes
    truth: Array
    given: Array | None = None
    """The predictions that came with the data."""
    source: HasScores | None = None
    is_reweighted: bool = False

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
        scores = self.source.scores
        if self.two_left:
            return replace(scores, layout=scores.layout.between(self.two_left))
        return scores

    @cached_property
    def predictions(self) -> Array:
        if self.given is not None and self.threshold is None:
            return self.given
        if self.source is None:
            raise no_predictions(self.table)
        scores, layout = self.scores, self.layout
        if len(scores.values) > 1:
            layout.need_score_for(np.flatnonzero(np.bincount(self.truth)))
        if (rule := layout.rule(self.threshold)) is None:
            return narrow(np.array(layout.owners), len(layout.classes))[argmax(scores.values)]
        (cls, cutoff), (first, second) = rule, layout.contenders
        reached = scores.reach(layout.owners.index(cls), cutoff)
        is_second = reached if cls == second else ~reached
        return np.where(is_second, second, first) if layout.two_left else is_second.view(np.int8)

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
