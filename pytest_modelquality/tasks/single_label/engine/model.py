"""A model's output in an engine: the expressions for what `Scores` computes in memory."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ....base.arrays import Array
from ....base.errors import InputError
from ....core.dataset import Dataset
from ....engines.counting import Groups
from ....engines.engine import Frame
from ....engines.table import EngineTable
from ....io.roles import Roles
from ...classes.classes import Classes
from ...classes.output import no_predictions, no_scores
from ...classes.scores import LOGIT_LIMIT, ScoreFacts, ScoreLayout, Scores
from ..confusion import INVALID
from ..labels import Labels
from ..output import Classifier
from ..score_source import ScoreSource


class Model(Classifier):
    table: EngineTable
    roles: Roles
    own_classes: Classes
    spellings: Mapping[int, Sequence[Any]]
    """How the labels spell each class."""
    answers: Mapping[int, Sequence[Any]]
    """How the predictions spell each class."""
    source: ScoreSource | None
    score_columns: Sequence[str]
    """The table's columns of scores or confidence, in the order of the source."""
    facts: ScoreFacts | InputError | None
    surveyed: Array
    """Some numbers that the first scan gave, in no row order."""
    threshold: float | None = None
    factors: Array | None = None
    """What each true class's weights are multiplied by."""
    shared: tuple[Classes, Array] | None = None
    """In a comparison: the classes of both sides, and where this model's are among them."""
    two_left: Sequence[int] = ()
    """In a view that has only two of the classes: those two."""

    @property
    def classes(self) -> Classes:
        return self.shared[0] if self.shared else self.own_classes

    @property
    def has_scores(self) -> bool:
        return self.source is not None

    @property
    def has_answers(self) -> bool:
        return self.roles.name("y_pred") is not None

    def at_threshold(self, threshold: float) -> Self:
        return replace(self, threshold=threshold)

    def reweighted(self, data: Dataset, factors: Array) -> Dataset:
        factors = factors if self.factors is None else self.factors * factors
        return replace(data, output=replace(self, factors=factors))

    def only_predicted(self) -> list[int]:
        return [cls for cls in self.answers if self.answers[cls] and not self.spellings.get(cls)]

    def contents(self) -> list[Array]:
        return [self.surveyed]

    @cached_property
    def own_layout(self) -> ScoreLayout:
        if self.source is None or self.facts is None:
            raise no_scores(self.table.origin.name)
        if isinstance(self.facts, InputError):
            raise self.facts
        return self.source.judge(self.facts).between(self.two_left)

    @property
    def layout(self) -> ScoreLayout:
        return self.own_layout.among(*self.shared) if self.shared else self.own_layout

    @property
    def predicts_by_column(self) -> bool:
        return self.has_answers and self.threshold is None

    @cached_property
    def score_names(self) -> list[str]:
        """In the order of the layout's owners."""
        if self.source is None or self.roles.name("y_confidence"):
            return list(self.score_columns)
        return [self.score_columns[at] for at in np.argsort(self.source.positions)]

    @property
    def dtype(self) -> Any:
        return self.table.float_type(self.score_names)

    @property
    def scores(self) -> list[nw.Expr]:
        layout, scores = self.own_layout, list(map(self.table.numbers, self.score_names))
        if self.roles.name("y_confidence") and layout.owners:
            answers, own = self.roles.names("y_pred")[0], self.answers.get(layout.owners[0], ())
            agrees = self.table.is_among(answers, own)
            return [nw.when(agrees).then(scores[0]).otherwise(1 - scores[0])]
        return scores

    def key(self, frame: Frame, place: int, name: str) -> Frame:
        """With a column of what ranks the class of one score."""
        scores = self.scores
        own, others = scores[place], [*scores[:place], *scores[place + 1 :]]
        if self.own_layout.kind != "logits" or not others:
            return frame.with_columns(**{name: own})
        if len(others) == 1:
            return frame.with_columns(**{name: own - others[0]})
        frame, top = frame.with_columns(**{name: nw.max_horizontal(*others)}), nw.col(name)
        rest = nw.sum_horizontal(*((other - top).exp() for other in others))
        return frame.with_columns(**{name: own - top - rest.log()})

    def predict(self, frame: Frame, name: str) -> Frame:
        """With a column from which `predictions` can tell each row's predicted class."""
        if self.predicts_by_column:
            return frame.with_columns(**{name: self.table.raw(self.roles.names("y_pred")[0])})
        if self.source is None:
            raise no_predictions(self.table)
        layout = self.own_layout
        if (rule := layout.rule(self.threshold)) is None:
            layout.need_score_for(self.spellings)
            frame = frame.with_columns(**{name: nw.max_horizontal(*self.scores)})
            winners, beyond = zip(self.scores, layout.owners, strict=True), len(self.own_classes)
            ties = (nw.when(s == nw.col(name)).then(k).otherwise(beyond) for s, k in winners)
            return frame.with_columns(**{name: nw.min_horizontal(*ties)})
        cls, cutoff = rule
        frame, key = self.key(frame, layout.owners.index(cls), name), nw.col(name)
        if layout.kind == "logits":
            reached = 1 / (1 + (0 - key).clip(-LOGIT_LIMIT, LOGIT_LIMIT).exp()) >= cutoff
        else:
            reached = key >= float(self.dtype(cutoff))
        other = sum(layout.contenders) - cls
        return frame.with_columns(**{name: nw.when(reached).then(cls).otherwise(other)})

    def predictions(self, counted: Groups, name: str) -> Array:
        if self.predicts_by_column:
            column = self.table.renamed(counted.result, name, self.roles.names("y_pred")[0])
            answers = Labels.of(column, "prediction", free_text=True, known=self.own_classes.names)
            codes = answers.encode(self.own_classes, True)
        else:
            codes = counted.floats(name).astype(np.intp)
        return self.shared[1][codes] if self.shared else codes

    def exact_scores(self, counted: Groups, prefix: str) -> Scores:
        values = [counted.floats(f"{prefix}{at}") for at in range(len(self.score_names))]
        return Scores(self.layout, np.array(values, self.dtype))

    def among(self, classes: Classes, translation: Array | None = None) -> "Model":
        same = np.r_[: len(self.own_classes), INVALID]
        return replace(self, shared=(classes, same if translation is None else translation))
