"""Multilabel classification, as the rest of the package sees it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from ...base.errors import InputError
from ...base.results import NoSkill
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Metric, Query
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...io.roles import Finder, Peek, Roles
from ..classes import count_metrics, ranking_metrics
from ..classes.classes import Classes
from ..classes.kinds import ClassQuery
from ..classes.options import Options
from ..classes.statistic import ClassifierStatistic
from ..task import Imagined, Keywords, Task
from . import baselines, comparing, evidence, losses, starting
from .imagined import ConstantModel, constant_predictions
from .naming import OPTIONS, ROLES, find_roles
from .output import tagger
from .parsing import parse
from .statistics.binding import METRIC_KINDS, statistics_of

METRIC_MODULES = count_metrics, ranking_metrics
"""Importing each has registered its metrics."""

_ADVICE = "Add a gate on macro_f1, which needs every label to be found and to be right."


class Multilabel(Task):
    name = "multilabel"
    roles = ROLES
    options = OPTIONS
    kinds = METRIC_KINDS

    def find_roles(self, finder: Finder, options: Keywords, peek: Peek) -> Roles:
        return find_roles(finder)

    def widest_blank_row(self, keywords: Keywords) -> float:
        """A truth and a prediction may both be empty. Beside other columns, that is no row."""
        return 2 if "label_sep" in keywords else 0

    def declared_names(self, options: Keywords) -> Sequence[str]:
        return Classes.declare(options["classes"]).names if "classes" in options else ()

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parse(inputs, Options(**options))

    def at_threshold(self, data: Dataset, threshold: Any) -> Dataset:
        output = tagger(data)
        cutoffs = output.scores.cutoffs(threshold, output.classes)
        return replace(data, output=replace(output, cutoffs=cutoffs))

    def metric(self, asked: Metric) -> Metric:
        if asked.name in ("accuracy", "error_rate") and not isinstance(asked, self.kinds):
            raise InputError(
                f'{asked.name} could mean two things for task="multilabel". Use subset_accuracy '
                "for the rows that are wholly right, or hamming_loss for the (row, label) pairs "
                "that are wrong."
            )
        return super().metric(asked)

    def bind(self, query: Query, data: Dataset) -> Sequence[Statistic]:
        return statistics_of(cast(ClassQuery, query), data)

    def no_skill(
        self, data: Dataset, statistics: Sequence[Statistic], passes: Callable[[Imagined], bool]
    ) -> NoSkill:
        gated = cast(ClassifierStatistic, statistics[0])
        if gated.metric.needs_scores or not gated.metric.needs_predictions:
            # Whichever labels such a model predicts, this gate sees the same.
            does_pass = passes(partial(ConstantModel, prediction=range(0)))
            return NoSkill(["constant scores"] if does_pass else [], _ADVICE, does_pass)
        tried = constant_predictions(data, gated)
        names = [name for name, one in tried if passes(partial(ConstantModel, prediction=one))]
        return NoSkill(names, _ADVICE)

    store = staticmethod(baselines.store)
    restore = staticmethod(baselines.restore)
    rules = staticmethod(comparing.rules)
    usual_queries = staticmethod(starting.usual_queries)
    starter = staticmethod(starting.starter)
    align = staticmethod(baselines.align)
    safeguarded = staticmethod(comparing.safeguarded)
    unseen = staticmethod(comparing.unseen)
    notes = staticmethod(comparing.notes)
    row_loss = staticmethod(losses.row_loss)
    row_values = staticmethod(losses.row_values)
    explain_limit = staticmethod(evidence.EXPLAINER.explain_limit)
    explain_drop = staticmethod(evidence.EXPLAINER.explain_drop)
    draw = staticmethod(evidence.draw)
    is_drawn = staticmethod(evidence.is_drawn)
    overview = staticmethod(starting.overview)
    rule = staticmethod(comparing.rule)


TASK = Multilabel()
