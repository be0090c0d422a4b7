"""Multilabel classification, as the rest of the package sees it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from ...base.errors import InputError
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Metric, Query
from ...core.rows import Rows
from ...io.roles import ColumnMatcher, Peek, Roles
from ..classes.classes import Options
from ..classes.count_metrics import f1, macro_f1, precision, recall
from ..classes.kinds import CountsMetric, LevelMetric, RankingMetric
from ..classes.ranking_metrics import auc, average_precision
from ..classes.statistic import ClassifierStatistic
from ..taggers.output import tagger
from ..taggers.statistics import BrierMetric, LabelSetEach, RowMetric, hamming_loss, subset_accuracy
from ..taggers.tallies import ConstantTagger, LabelSetsOf
from ..taggers.task import TaggerTask
from ..task import Imagined, Keywords
from . import parsing
from .naming import OPTIONS, ROLES, find_roles

_MOST_CELLS = 2_000_000


class Multilabel(TaggerTask):
    name = "multilabel"
    roles = ROLES
    options = OPTIONS
    kinds = RowMetric, CountsMetric, RankingMetric, BrierMetric, LevelMetric
    scheme = LabelSetEach()
    advice = "Add a gate on macro_f1, which needs every label to be found and to be right."

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        return find_roles(matcher)

    def widest_blank_row(self, keywords: Keywords) -> float:
        """A truth and a prediction may both be empty. Beside other columns, that is no row."""
        return 2 if "label_sep" in keywords else 0

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parsing.parse(inputs, Options(**options))

    def at_threshold(self, data: Dataset, threshold: Any) -> Dataset:
        return replace(data, output=tagger(data).at_threshold(threshold))

    def metric(self, asked: Metric) -> Metric:
        if asked.name in ("accuracy", "error_rate") and not isinstance(asked, self.kinds):
            raise InputError(
                f'{asked.name} could mean two things for task="multilabel". Use subset_accuracy '
                "for the rows that are wholly right, or hamming_loss for the (row, label) pairs "
                "that are wrong."
            )
        return super().metric(asked)

    def constant_answers(
        self, data: Dataset, gated: ClassifierStatistic
    ) -> Iterator[tuple[str, Imagined]]:
        names = gated.classes.names
        yield "predicting no label", partial(ConstantTagger, prediction=range(0))
        if data.size * len(names) <= _MOST_CELLS:
            yield "predicting every label", partial(ConstantTagger, prediction=range(len(names)))
        label = int(data.tally(LabelSetsOf()).actual.argmax()) if gated.cls is None else gated.cls
        always = partial(ConstantTagger, prediction=range(label, label + 1))
        yield f"always predicting {printable(names[label])}", always

    def usual_queries(self, data: Dataset, options: Keywords) -> Iterator[Query]:
        yield from (metric.query(average="micro") for metric in (precision, recall, f1))
        yield from (macro_f1.query(), f1.query(average="samples"))
        yield from (subset_accuracy.query(), hamming_loss.query())
        if tagger(data).has_scores:
            yield from (metric.query(average="macro") for metric in (auc, average_precision))


TASK = Multilabel()
