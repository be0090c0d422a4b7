"""What `assert_no_regression` checks of a classifier."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from ...base.errors import InputError
from ...core.dataset import Sides
from ...core.metric import Metric, Query
from ...core.pair import Pair
from ...gates.findings import Finding
from ...gates.rules import Rule
from ..classes import rules as shared
from ..classes.collapse import ClassChanges, class_notes
from ..classes.count_metrics import f1, macro_f1, recall
from ..classes.kinds import ClassifierMetric, CountsMetric
from ..classes.level import bias
from ..classes.ranking_metrics import auc, average_precision
from ..classes.rules import class_rule, protects_classes, rule, uncompared_scores
from ..classes.unseen import unseen_classes
from ..task import Review
from .metrics.agreement import accuracy
from .metrics.probabilities import brier
from .output import Classifier, classifier
from .statistics.binding import statistics_of
from .tallies import Census, ConfusionOf, joint_of


def rules(pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
    """A metric of one class's counts or level is checked for every class; any other, once."""
    found, weights = [], pair.new.tally(Census()).actual
    for metric in cast(Sequence[ClassifierMetric], metrics) or _usual_metrics(pair):
        if metric is bias and np.count_nonzero(weights) == 2:  # The other's is its opposite.
            rarer = min(np.flatnonzero(weights).tolist(), key=weights.__getitem__)
            query = bias.query(cls=classifier(pair.new).classes.names[rarer])
            found.append(rule(statistics_of(query, pair.new)[0], pair))
        elif metric is bias or (isinstance(metric, CountsMetric) and metric.has_class):
            each = statistics_of(metric.query(per_class=True), pair.new)
            found += [class_rule(one, pair, bool(metrics)) for one in each if weights[one.cls]]
        else:
            average = "macro" if metric.has_class and not _has_one_ranking(pair) else None
            found.append(rule(statistics_of(metric.query(average=average), pair.new)[0], pair))
    return found


def safeguarded(findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
    return shared.safeguarded(findings, review, _changes_of)


def _changes_of(pair: Pair) -> ClassChanges:
    return class_changes(pair.sides((), statistics_of(accuracy.query(), pair.new)[0])[()])


def unseen(pair: Pair, query: Query | None) -> Iterator[Finding]:
    if pair.overlap.added:
        yield from unseen_classes(pair, query, statistics_of, lambda s: s.tally(Census()).rows)


def notes(findings: Sequence[Finding], review: Review) -> Iterator[str]:
    pair = review.pairs[0]
    metrics = {cast(ClassifierMetric, finding.statistic.metric) for finding in findings}
    old, new = classifier(pair.old), classifier(pair.new)
    if any(metric.needs_predictions and not metric.needs_scores for metric in metrics):
        if (old.cutoff, new.cutoff) != (None, None):
            was, now = (
                "its own predictions" if at is None else f"{at:g}"
                for at in (old.cutoff, new.cutoff)
            )
            yield f"cut-off: {was} for the baseline, {now} for the candidate"
        is_protected = protects_classes(findings, review)
        yield from class_notes(new.classes.names, _changes_of(pair), is_protected)
    had_probabilities = auc in metrics and _has_probabilities(old)
    yield from uncompared_scores(findings, review, new.has_scores, had_probabilities)


def class_changes(sides: Sides) -> ClassChanges:
    old, new = (side.tally(ConfusionOf()).unweighted for side in (sides.old, sides.new))
    if joint := joint_of(sides):
        broken, fixed = joint.changes()
    else:  # Only the net change is known.
        broken, fixed = np.maximum(old.right - new.right, 0), np.maximum(new.right - old.right, 0)
    return ClassChanges(old.actual, old.right, broken, fixed, old.predicted > 0, new.predicted > 0)


def _usual_metrics(pair: Pair) -> list[ClassifierMetric]:
    old, new = classifier(pair.old), classifier(pair.new)
    was_ranked, is_ranked = (side.has_scores and bool(side.layout.owners) for side in (old, new))
    if was_ranked and (not is_ranked or _ranks_fewer_classes(old, new)):
        left = "them for only one class" if is_ranked else "none"
        raise InputError(
            f"The baseline has scores and the candidate has {left}, so a fall in AUC would go "
            "unseen. Give the candidate's y_score; or name the metrics to compare with metrics=."
        )
    of_scores: list[ClassifierMetric] = [auc, average_precision] if was_ranked else []
    if was_ranked and _can_compare_probabilities(pair):
        of_scores += [brier, bias]
    if old.has_predictions or new.has_predictions or not of_scores:
        return [accuracy, macro_f1, *of_scores, recall, f1]
    return of_scores


def _ranks_fewer_classes(old: Classifier, new: Classifier) -> bool:
    """Of two classes, one score ranks both."""
    return len(new.classes) > 2 and len(old.layout.owners) > len(new.layout.owners) == 1


def _has_one_ranking(pair: Pair) -> bool:
    new = classifier(pair.new).layout
    if new.default_class is None:
        return False
    return len(new.classes) == 2 or 1 in (len(new.owners), len(classifier(pair.old).layout.owners))


def _has_probabilities(output: Classifier) -> bool:
    return output.layout.kind != "raw"


def _can_compare_probabilities(pair: Pair) -> bool:
    """Not if a class has no score, or an engine holds too many to give every class's."""
    if not all(_has_probabilities(classifier(side)) for side in (pair.old, pair.new)):
        return False
    (statistic,) = statistics_of(brier.query(), pair.new)
    try:
        statistic.read_both(pair.sides((), statistic)[()])
    except InputError:
        return False
    return True
