"""How a comparison treats the statistics of any model that has classes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from ...core.pair import Pair
from ...core.statistic import Statistic
from ...gates.allowance import Allowance
from ...gates.findings import Finding
from ...gates.gate import ComparisonGate
from ...gates.rules import Rule
from ..task import Caveat, Review
from .collapse import ClassChanges, with_lost_classes
from .count_metrics import recall
from .kinds import CountsMetric
from .ranking_metrics import auc
from .statistic import ClassifierStatistic

_AUC_TOLERANCE = 0.01
_BRIER_TOLERANCE = Allowance(0.10, is_relative=True)


def rule(statistic: Statistic, pair: Pair) -> Rule:
    metric = statistic.metric
    if isinstance(metric, CountsMetric) and cast(ClassifierStatistic, statistic).cls is not None:
        return Rule.detail(statistic, in_slices=True)
    if metric.name == "brier":
        return Rule(statistic, _BRIER_TOLERANCE)
    if metric.has_outliers:
        return Rule.loss(statistic, pair.new.size)
    return Rule.overall(statistic, _AUC_TOLERANCE) if metric is auc else Rule.overall(statistic)


def class_rule(statistic: Statistic, pair: Pair, is_named: bool) -> Rule:
    """For one class among many. Slices repeat its recall, and what the user named."""
    in_slices = is_named or statistic.metric is recall
    return replace(rule(statistic, pair), is_detail=True, in_slices=in_slices)


def protects_classes(findings: Sequence[Finding], review: Review) -> bool:
    """Whether the rules for lost classes apply. One metric's plain `max_drop` has none."""
    is_tested = isinstance(review.gate, ComparisonGate) or not review.gate.max_drop
    return is_tested and any(finding.statistic.metric is recall for finding in findings)


def safeguarded(
    findings: Sequence[Finding], review: Review, changes: Callable[[Pair], ClassChanges]
) -> Sequence[Finding]:
    if not protects_classes(findings, review):
        return findings
    return with_lost_classes(findings, list(map(changes, review.pairs)))


def uncompared_scores(
    findings: Sequence[Finding], review: Review, has_scores: bool, had_probabilities: bool
) -> Iterator[str]:
    """What the usual metrics had to leave out, because only one side has it."""
    if not isinstance(review.gate, ComparisonGate) or review.gate.metrics:
        return
    compared = {finding.check.metric for finding in findings}
    if has_scores and "average_precision" not in compared:
        yield Caveat(
            "the scores were not compared, since the baseline has none that rank a class. Renew "
            "it with scores"
        )
    elif had_probabilities and "brier" not in compared:
        yield Caveat(
            "the baseline's probabilities were compared by their order alone, not by brier"
        )
