"""Single-label classification, as the rest of the package sees it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ...base.arguments import finite
from ...base.errors import InputError
from ...base.results import NoSkill
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Query
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...io.roles import Finder, Peek, Roles
from ..classes import count_metrics, ranking_metrics
from ..classes.classes import Classes
from ..classes.kinds import ClassQuery
from ..classes.options import Options
from ..classes.rules import rule
from ..classes.statistic import ClassifierStatistic
from ..task import Imagined, Keywords, Task
from . import baselines, comparing, figures, losses, starting
from .evidence import EXPLAINER
from .imagined import ConstantModel
from .metrics import agreement, costs, probabilities
from .output import classifier, row_output
from .parsing import parse
from .roles import OPTIONS, ROLES, RoleSearch
from .statistics.binding import METRIC_KINDS, statistics_of
from .tallies import Census
from .thresholds import TunedThreshold

if TYPE_CHECKING:
    from ...engines.dataset import EngineDataset
    from ...engines.joins import BaselineJoin
    from ...engines.table import EngineTable


METRIC_MODULES = count_metrics, ranking_metrics, agreement, costs, probabilities
"""Importing each has registered its metrics."""

_MOST_CLASSES_TRIED = 20
_ADVICE = "Add a gate on the rarest class, or on macro_f1."


class SingleLabel(Task):
    name = "classification"
    roles = ROLES
    options = OPTIONS
    kinds = METRIC_KINDS

    def find_roles(self, finder: Finder, options: Keywords, peek: Peek) -> Roles:
        return RoleSearch(finder, Options(**options), peek).roles()

    def declared_names(self, options: Keywords) -> Sequence[str]:
        return Classes.declare(options["classes"]).names if "classes" in options else ()

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parse(inputs, Options(**options))

    def at_threshold(self, data: Dataset, threshold: Any) -> Dataset:
        output, cutoff = classifier(data), finite(threshold, "threshold")
        output.layout.check_threshold(cutoff)
        if isinstance(threshold, TunedThreshold):
            threshold.refuse_own_rows(data)
        return replace(data, output=output.at_threshold(cutoff))

    def narrowed(self, data: Dataset) -> Dataset:
        if not isinstance(data, Rows):
            return data
        output = row_output(data)
        if not output.has_scores or len(output.classes) <= 2:
            return data
        left = np.flatnonzero(data.tally(Census()).rows).tolist()
        return replace(data, output=replace(output, two_left=left)) if len(left) == 2 else data

    def bind(self, query: Query, data: Dataset) -> Sequence[Statistic]:
        if cast(ClassQuery, query).average == "samples":
            raise InputError('average="samples" is for task="multilabel". Here, use "micro".')
        return statistics_of(cast(ClassQuery, query), data)

    def no_skill(
        self, data: Dataset, statistics: Sequence[Statistic], passes: Callable[[Imagined], bool]
    ) -> NoSkill:
        gated = cast(ClassifierStatistic, statistics[0])
        commonest = np.argsort(-data.tally(Census()).actual, kind="stable").tolist()
        if gated.metric.needs_scores or not gated.metric.needs_predictions:
            # Whichever class such a model predicts, this gate sees the same.
            does_pass = passes(partial(ConstantModel, prediction=commonest[0]))
            return NoSkill(["constant scores"] if does_pass else [], _ADVICE, does_pass)
        tried = commonest if len(commonest) <= _MOST_CLASSES_TRIED else commonest[:3]
        if gated.cls is not None and gated.cls not in tried:
            tried.append(gated.cls)
        names = [
            gated.classes.names[k] for k in tried if passes(partial(ConstantModel, prediction=k))
        ]
        return NoSkill([f"always predicting {printable(name)}" for name in names], _ADVICE)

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
    explain_limit = staticmethod(EXPLAINER.explain_limit)
    explain_drop = staticmethod(EXPLAINER.explain_drop)
    draw = staticmethod(figures.draw)
    is_drawn = staticmethod(figures.is_drawn)
    overview = staticmethod(starting.overview)
    rule = staticmethod(rule)

    def survey(self, table: "EngineTable", finder: Finder, options: Keywords) -> "EngineDataset":
        from .engine.opening import survey

        return survey(table, finder, options)

    def align_in_engine(
        self, old: "EngineDataset", new: "EngineDataset", join: "BaselineJoin"
    ) -> Pair:
        from .engine.pairing import align

        return align(old, new, join)


TASK = SingleLabel()
