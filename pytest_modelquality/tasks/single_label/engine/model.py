"""A model's output in an engine: the expressions for what `Scores` computes in memory."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, cast

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ....base.arrays import Array
from ....base.errors import InputError
from ....core.dataset import Dataset
from ....engines.counting import GroupBy, Groups
from ....engines.engine import Expressions
from ....engines.filters import is_among
from ....engines.table import EngineTable
from ....io.roles import Roles
from ...classes.classes import Classes
from ...classes.output import no_predictions, no_scores
from ...classes.scores import LOGIT_LIMIT, ScoreFacts, ScoreLayout, Scores
from ..labels import Labels
from ..output import Classifier, RowOutput
from ..score_source import ScoreSource


class Model(Classifier):
    """`truth`, `answers` and `exact_scores` are parts of a query, each with a reader of its result.

    Their columns are named after the table's aliases, so that one query can count two models.
    """

    table: EngineTable
    roles: Roles
    survey: Groups
    own: RowOutput
    """The survey's entries, under the classes that this model has by itself."""
    score_columns: Sequence[str]
    """The table's columns of scores or confidence, in the order of the source."""
    facts: ScoreFacts | InputError | None
    """What the scores are, or why they are unusable."""
    classes: Classes
    """In a comparison, those of both sides."""
    translation: Array | None = None
    """Where each of its own is among them, if it may be elsewhere."""
    factors: Array | None = None
    """What each true class's weights are multiplied by."""

    @property
    def has_scores(self) -> bool:
        return self.own.has_scores

    @property
    def has_answers(self) -> bool:
        return self.own.has_answers

    @property
    def predicts_by_column(self) -> bool:
        return self.has_answers and self.threshold is None

    def reweighted(self, data: Dataset, factors: Array) -> Dataset:
        factors = factors if self.factors is None else self.factors * factors
        return replace(data, output=replace(self, factors=factors))

    def only_predicted(self) -> Iterable[int]:
        return self.own.only_predicted()

    def contents(self) -> Iterable[Array]:
        return ()  # Its data set has them.

    def among(self, classes: Classes, translation: Array | None = None) -> "Model":
        extra = 0, len(classes) - len(self.classes)
        factors = None if self.factors is None else np.pad(self.factors, extra, constant_values=1)
        return replace(self, classes=classes, translation=translation, factors=factors)

    def _translated(self, codes: Array) -> Array:
        return codes if self.translation is None else self.translation[codes]

    # Labels and predictions

    @property
    def truth(self) -> GroupBy:
        return GroupBy(self.table.keys(*self.roles.names("y_true")))

    def truth_in(self, counted: Groups) -> Array:
        column = self.table.read(counted.result, self.roles.names("y_true")[0])
        labels = Labels.of(column, "label", known=self.own.classes.names)
        return self._translated(labels.encode(self.own.classes))

    def is_labelled(self, cls: int) -> nw.Expr:
        return self._is_as_in("y_true", self._translated(self.own.truth) == cls)

    def _is_as_in(self, role: str, entries: Array) -> nw.Expr:
        """Whether a role's column is spelt as in any of the marked entries of the survey."""
        name = self.roles.names(role)[0]
        return is_among(self.table, name, self.survey.column(name).array[entries])

    @property
    def answers(self) -> GroupBy:
        if self.predicts_by_column:
            return GroupBy(self.table.keys(*self.roles.names("y_pred")))
        if not self.has_scores:
            raise no_predictions(self.table)
        layout, name, step = self._own_layout, self._named("answer"), self._named("key")
        if (rule := layout.rule(self.threshold)) is None:
            layout.need_score_for(self.own.truth.tolist())
            winners, beyond = zip(self._scores, layout.owners, strict=True), len(layout.classes)
            ties = (nw.when(s == nw.col(step)).then(k).otherwise(beyond) for s, k in winners)
            top = {step: nw.max_horizontal(*self._scores)}
            return GroupBy({name: nw.min_horizontal(*ties)}, steps=[top])
        (cls, cutoff), key = rule, nw.col(step)
        if layout.kind == "logits":
            reached = 1 / (1 + (0 - key).clip(-LOGIT_LIMIT, LOGIT_LIMIT).exp()) >= cutoff
        else:
            reached = key >= float(self.dtype(cutoff))
        answer = nw.when(reached).then(cls).otherwise(sum(layout.contenders) - cls)
        return GroupBy({name: answer}, steps=self.ranking_key(layout.owners.index(cls), step))

    def answers_in(self, counted: Groups) -> Array | None:
        if self._named("answer") in counted.result.names:
            return self._translated(counted.floats(self._named("answer")).astype(np.intp))
        name = self.roles.name("y_pred")
        if not name or self.table.alias(name) not in counted.result.names:
            return None
        column, classes = self.table.read(counted.result, name), self.own.classes
        answers = Labels.of(column, "prediction", free_text=True, known=classes.names)
        return self._translated(answers.encode(classes, True))

    def _named(self, column: str) -> str:
        return f"{column}_{self.table.alias(self.roles.names('y_true')[0])}"

    # Scores

    @cached_property
    def _own_layout(self) -> ScoreLayout:
        if self.facts is None:
            raise no_scores(self.table.origin.name)
        if isinstance(self.facts, InputError):
            raise self.facts
        return cast(ScoreSource, self.own.source).judge(self.facts).between(self.two_left)

    @cached_property
    def layout(self) -> ScoreLayout:
        places = self._translated(np.arange(len(self.own.classes)))
        return self._own_layout.among(self.classes, places)

    @property
    def dtype(self) -> Any:
        return self.table.float_type(self.score_columns)

    @property
    def score_range(self) -> tuple[float, float]:
        low, high = cast(ScoreFacts, self.facts).low, cast(ScoreFacts, self.facts).high
        if self.roles.name("y_confidence"):
            return min(low, 1 - high), max(high, 1 - low)
        return low, high

    @cached_property
    def _scores(self) -> list[nw.Expr]:
        """In the order of the layout's owners."""
        owners, scores = self._own_layout.owners, list(map(self.table.numbers, self.score_columns))
        if not self.roles.name("y_confidence"):
            return [scores[at] for at in np.argsort(cast(ScoreSource, self.own.source).positions)]
        if not owners:
            return scores
        agrees = self._is_as_in("y_pred", self.own.predictions == owners[0])
        return [nw.when(agrees).then(scores[0]).otherwise(1 - scores[0])]

    @property
    def exact_scores(self) -> GroupBy:
        """Confidence in one of several classes says nothing without the answer."""
        scores = GroupBy({self._named(f"score{at}"): one for at, one in enumerate(self._scores)})
        return scores if self.layout.owners else scores | self.answers

    def scores_in(self, counted: Groups) -> Scores | None:
        if self._named("score0") not in counted.result.names:
            return None
        values = [counted.floats(self._named(f"score{at}")) for at in range(len(self._scores))]
        return Scores(self.layout, np.array(values, self.dtype))

    def ranking_key(self, place: int, name: str) -> list[Expressions]:
        """The steps to a column of what ranks the class of one score."""
        own, others = self._scores[place], [*self._scores[:place], *self._scores[place + 1 :]]
        if self.layout.kind != "logits" or not others:
            return [{name: own}]
        if len(others) == 1:
            return [{name: own - others[0]}]
        top = nw.col(f"top_{name}")
        rest = nw.sum_horizontal(*((other - top).exp() for other in others))
        return [{f"top_{name}": nw.max_horizontal(*others)}, {name: own - top - rest.log()}]
