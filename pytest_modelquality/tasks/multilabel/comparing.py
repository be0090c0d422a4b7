"""What `assert_no_regression` checks of a tagger."""

from collections.abc import Iterator, Sequence
from typing import cast

from ...base.errors import InputError
from ...core.dataset import Sides
from ...core.metric import Metric, Query
from ...core.pair import Pair
from ...core.statistic import Statistic
from ...gates.findings import Finding
from ...gates.rules import Rule
from ..classes import rules as shared
from ..classes.collapse import ClassChanges, class_notes
from ..classes.count_metrics import f1, macro_f1, recall
from ..classes.kinds import ClassifierMetric, CountsMetric
from ..classes.level import bias
from ..classes.ranking_metrics import average_precision
from ..classes.rules import class_rule, protects_classes, uncompared_scores
from ..classes.unseen import unseen_classes
from ..task import Review
from .output import tagger
from .statistics.binding import statistics_of
from .statistics.brier import brier
from .tallies import Census, Changes


def rules(pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
    """A metric of one label's counts or level is checked for each, and F1 over all of them too."""
    found: list[Rule] = []
    weights = pair.new.tally(Census()).counts.positives
    if not weights.any():
        raise InputError("None of the compared rows has a true label. Check the labels.")
    for metric in cast(Sequence[ClassifierMetric], metrics) or _usual_metrics(pair):
        if metric is f1:
            found.insert(0, rule(statistics_of(f1.query(average="micro"), pair.new)[0], pair))
        if metric is bias or (isinstance(metric, CountsMetric) and metric.has_class):
            each = statistics_of(metric.query(per_class=True), pair.new)
            found += [class_rule(one, pair, bool(metrics)) for one in each if weights[one.cls]]
        else:
            query = metric.query(average="macro" if metric.has_class else None)
            found.append(rule(statistics_of(query, pair.new)[0], pair))
    return found


def rule(statistic: Statistic, pair: Pair) -> Rule:
    """Micro-F1 is to a tagger what accuracy is to a classifier."""
    is_headline = statistic.metric is f1 and statistic.key.average == "micro"
    return Rule.headline(statistic) if is_headline else shared.rule(statistic, pair)


def safeguarded(findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
    return shared.safeguarded(findings, review, _label_changes)


def unseen(pair: Pair, query: Query | None) -> Iterator[Finding]:
    """A new label may come with new rows, or be given to rows that were there before."""
    return unseen_classes(
        pair, query, statistics_of, lambda side: side.tally(Census()).unweighted.positives
    )


def notes(findings: Sequence[Finding], review: Review) -> Iterator[str]:
    pair = review.pairs[0]
    metrics = {cast(ClassifierMetric, finding.statistic.metric) for finding in findings}
    old, new = tagger(pair.old), tagger(pair.new)
    if any(metric.needs_predictions and not metric.needs_scores for metric in metrics):
        if old.decided_at or new.decided_at:
            was, now = _cutoffs(old.decided_at), _cutoffs(new.decided_at)
            yield f"cut-off: {was} for the baseline, {now} for the candidate"
        is_protected = protects_classes(findings, review)
        yield from class_notes(new.classes.names, _label_changes(pair), is_protected)
    yield from uncompared_scores(findings, review, new.can_rank, old.has_chances)


def _cutoffs(by_label: Sequence[float]) -> str:
    if not by_label:
        return "its own predictions"
    lowest, highest = min(by_label), max(by_label)
    return f"{lowest:g}" if lowest == highest else f"{lowest:g} to {highest:g} by label"


def changes_of(pair: Pair) -> Changes:
    return Changes.of(Sides(pair.old, pair.new, aligned=True))


def _label_changes(pair: Pair) -> ClassChanges:
    changes = changes_of(pair)
    old, new = changes.old.unweighted, changes.new.unweighted
    broken, fixed = changes.broken.totals(), changes.fixed.totals()
    return ClassChanges(old.positives, old.tp, broken, fixed, old.flagged > 0, new.flagged > 0)


def _usual_metrics(pair: Pair) -> list[ClassifierMetric]:
    old, new = tagger(pair.old), tagger(pair.new)
    if old.can_rank and not new.can_rank:
        raise InputError(
            "The baseline has scores and the candidate has none, so a fall in average precision "
            "would go unseen. Give the candidate's y_score; or name the metrics with metrics=."
        )
    of_scores: list[ClassifierMetric] = [average_precision] if old.can_rank else []
    if old.has_chances and new.has_chances:
        of_scores += [brier, bias]
    if old.has_predictions or new.has_predictions or not of_scores:
        return [macro_f1, *of_scores, recall, f1]
    return of_scores
