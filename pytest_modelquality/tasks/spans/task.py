"""Span tagging, as the rest of the package sees it. A row is a sentence."""

from collections.abc import Iterator, Sequence
from operator import is_not
from types import MappingProxyType
from typing import cast

import numpy as np
from msgspec.structs import replace

from ...base.errors import InputError
from ...core.dataset import Dataset
from ...core.inputs import Inputs, Role
from ...core.metric import Metric
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.statistic import MIN_GROUPS
from ...gates.findings import Finding
from ...io.roles import ColumnMatcher, Peek, Roles, no_truth
from ..classes.classes import CLASS_OPTIONS
from ..classes.count_metrics import Support, f1, macro_f1, precision, recall
from ..classes.kinds import ClassQuery, CountsMetric
from ..classes.of_counts import CountsStatistic
from ..classes.statistic import ClassifierStatistic
from ..taggers.sets import Spans
from ..taggers.statistics import LabelSetEach, RowMetric, subset_accuracy
from ..taggers.tallies import TagChanges
from ..taggers.task import TaggerTask
from ..task import Imagined, Keywords, Review, but_for_wild_rows, overruled
from . import parsing
from .evidence import SpansExplainer

_METRICS = "Use precision, recall, f1, fbeta, macro_f1, support or subset_accuracy."
_LEAST_WILD = 10
"""How many of a row's spans must change, for it to be wild."""
_MOST_WILD_ROWS = 4
"""The test itself sees a fall in more."""


class SpansEach(LabelSetEach):
    noun, counted_in = Spans.noun, Spans.counted_in

    def kind_of(self, query: ClassQuery) -> type[ClassifierStatistic]:
        metric = query.metric
        if metric.minds("tn", query.parameters):
            raise InputError(
                f"{metric.name} counts true negatives, and spans have none. {_METRICS}"
            )
        return CountsStatistic if isinstance(metric, Support) else super().kind_of(query)


class SpanTagging(TaggerTask):
    name = "spans"
    roles = Role("y_true", "truth", takes_sets=True), Role("y_pred", "prediction", takes_sets=True)
    options = MappingProxyType({"classes": CLASS_OPTIONS["classes"]})
    kinds = RowMetric, CountsMetric
    sets, counted_in = Spans, Spans.counted_in
    scheme = SpansEach()
    explainer = SpansExplainer()
    advice = "Add a gate on macro_f1, which needs every type to be found and to be right."
    usual = (
        *(metric.query(average="micro") for metric in (precision, recall, f1)),
        *(macro_f1.query(), subset_accuracy.query()),
    )

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        if not (truth := matcher.fill("y_true")):
            raise no_truth(matcher.table)
        return matcher.roles(y_true=truth, y_pred=matcher.fill("y_pred"))

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parsing.parse(inputs, options.get("classes"))

    def metric(self, asked: Metric) -> Metric:
        if not isinstance(asked, self.kinds):
            raise InputError(f'{asked.name} is not a metric of task="spans". {_METRICS}')
        return asked

    def constant_answers(
        self, data: Dataset, gated: ClassifierStatistic
    ) -> Iterator[tuple[str, Imagined]]:
        yield "predicting no span", self.scheme.constant_model

    def safeguarded(self, findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
        """A sentence that a model floods with spans would swell the error, and so hide a fall."""
        findings = super().safeguarded(findings, review)
        if review.gate.max_drop or any(finding.check.failed for finding in findings):
            return findings
        tamed = list(map(_without_wild_rows, review.pairs))
        if not any(map(is_not, tamed, review.pairs)):
            return findings
        return overruled(findings, review.judge(tamed), but_for_wild_rows)


def _without_wild_rows(pair: Pair) -> Pair:
    """Without the few rows that each changed by more than all the others together."""
    old, new = cast(Rows, pair.old), cast(Rows, pair.new)
    changes = np.sum([spans.lengths for spans in TagChanges.of(pair).kinds], axis=0)
    order = np.argsort(changes)
    squares = np.square(changes * new.mass.weights)[order]
    is_wild = (2 * squares > squares.cumsum()) & (changes[order] >= _LEAST_WILD)
    wild = np.flatnonzero(is_wild[-_MOST_WILD_ROWS:][::-1])
    if new.size <= MIN_GROUPS or not len(wild):
        return pair
    kept = np.sort(order[: -1 - wild[-1]])
    return replace(pair, old=old.take(kept), new=new.take(kept))


TASK = SpanTagging()
