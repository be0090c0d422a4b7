"""Multilabel classification, as the rest of the package sees it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from ...base.arguments import Option
from ...base.errors import InputError
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.inputs import Inputs, Role
from ...core.metric import Metric, Query
from ...core.rows import Rows
from ...io.roles import ColumnMatcher, Filled, Peek, Roles, no_truth
from ..classes.binding import after_prefix
from ..classes.classes import CLASS_OPTIONS, Options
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
from .naming import PREFIXES

_LABEL_SEP = Option("text", "what is between a row's labels, in text")
_MOST_CELLS = 2_000_000


class Multilabel(TaggerTask):
    name = "multilabel"
    roles = (
        Role("y_true", "truth", takes_several=True, takes_sets=True),
        Role("y_pred", "prediction", takes_several=True, takes_sets=True),
        Role("y_score", "score", is_numeric=True, takes_several=True, takes_sets=True),
    )
    options = CLASS_OPTIONS | {"label_sep": _LABEL_SEP}
    kinds = RowMetric, CountsMetric, RankingMetric, BrierMetric, LevelMetric
    scheme = LabelSetEach()
    advice = "Add a gate on macro_f1, which needs every label to be found and to be right."

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        truth = matcher.fill("y_true") or _family(matcher, "y_true")
        if truth is None:
            raise no_truth(matcher.table)
        prediction = matcher.fill("y_pred") or _family(matcher, "y_pred")
        scores = matcher.fill("y_score")
        # One number in a row is not a score for each label, whatever its column is called.
        if scores is None or (scores.found and not matcher.table.sample(scores.names[0]).width):
            scores = _family(matcher, "y_score")
        return matcher.roles(y_true=truth, y_pred=prediction, y_score=scores)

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


def _family(matcher: ColumnMatcher, role: str) -> Filled | None:
    """A column for each label after one usual prefix, as in pred_ant and pred_bee."""
    if not matcher.is_sought(role):
        return None
    families: list[list[str]] = []
    free = matcher.free
    for prefix in sorted(PREFIXES[role], key=len, reverse=True):
        if len(family := [name for name in free if after_prefix(prefix, name)]) > 1:
            families.append(family)
            free = [name for name in free if not after_prefix(prefix, name)]
    if len(families) > 1:
        raise matcher.ambiguous(role, [family[0] for family in families])
    return Filled(families[0], found=True) if families else None


TASK = Multilabel()
