"""A single-label classifier's output: what is known of it anywhere, and its columns in memory."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array, narrow
from ...base.errors import InputError
from ...base.wording import name_list
from ...core.dataset import Dataset, Tallies
from ...core.rows import Rows
from ..classes.output import HasClasses, InMemory
from ..classes.scores import argmax


class Classifier(HasClasses):
    @abstractmethod
    def reweighted(self, data: Any, factors: Array) -> Dataset:
        """Its data set, with each row's weight multiplied by its true class's factor."""

    @property
    def thresholds(self) -> Sequence[float]:
        if self.threshold is not None:
            return [self.threshold]
        if self.has_answers or not self.has_scores:
            return self.decided_at
        return [self.layout.default_cutoff] if self.layout.default_cutoff else []

    def describe(self) -> str:
        return f"classes {name_list(self.classes.names, 5)}"


class RowOutput(InMemory[Array], Classifier):
    is_reweighted: bool = False

    def decide(self) -> Array:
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
