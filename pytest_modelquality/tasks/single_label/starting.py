"""What `modelquality show` and `modelquality init` make of a classifier."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from ...base.errors import InputError
from ...base.results import Matrix
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.metric import Query
from ...core.source import Source
from ..classes.count_metrics import balanced_accuracy, macro_f1
from ..classes.kinds import RankingMetric
from ..classes.ranking_metrics import auc, average_precision
from ..classes.suggestions import pinned_options, rarest_first, recall_gates, support_gates
from ..task import Keywords, Starter, Suggestion
from .figures import classes_to_show, matrix_of
from .metrics import accuracy, brier, calibration_error, invalid_rate, kappa, log_loss, mcc
from .output import classifier
from .statistics import statistics_of
from .tallies import ConfusionOf, LabelsOf

_MOST_STRAY_ANSWERS = 5
_IMBALANCE = 3


def usual_queries(data: Dataset, options: Keywords) -> Iterator[Callable[[], Query]]:
    output = classifier(data)

    def ranked(metric: RankingMetric) -> Query:
        return metric.query(average="macro" if output.layout.default_class is None else None)

    yield from (metric.query for metric in (accuracy, balanced_accuracy, macro_f1, mcc, kappa))
    if output.has_scores:
        yield from (partial(ranked, metric) for metric in (auc, average_precision))
        yield from (metric.query for metric in (log_loss, brier, calibration_error))
    if options.get("allow_invalid"):
        yield invalid_rate.query


def overview(data: Dataset) -> list[Matrix]:
    try:
        confusion = data.tally(ConfusionOf())
    except InputError:  # Scores may give no predictions.
        return []
    return [matrix_of(confusion, classes_to_show(confusion, []))]


def starter(data: Dataset, source: Source, options: Keywords) -> Starter:
    output = classifier(data)
    if output.classes.only_predicted > _MOST_STRAY_ANSWERS:
        raise InputError(
            f"{output.classes.only_predicted:,} distinct predictions in {printable(source.name)} "
            "match no label. If they are off-list answers, pass --allow-invalid; if they are "
            "classes, pass --classes."
        )
    pinned, remarks = pinned_options(options, source, output.classes.names), []
    compared, scope = [], _score_scope(data)
    skills = [Suggestion("kappa")] if scope is None or output.has_predictions else []
    if scope is not None:
        skills.append(Suggestion("auc", keywords=scope))
        if "y_score" in source.roles:
            pinned["score_type"] = output.layout.kind
    elif output.has_scores:
        compared = ["accuracy", "macro_f1", "recall", "f1"]
        remarks.append("No gate on the scores: `modelquality show` says what they lack.")
        if "y_pred" in pinned and "y_score" not in options:
            pinned["y_score"] = False  # Scores that cannot be used cannot be stored either.
    if not data.tally(LabelsOf()).actual.all():  # A class with no rows leaves averages undefined.
        compared = ["accuracy", "recall", "f1"]
    gates = list(_suggestions(data, bool(options.get("allow_invalid"))))
    return Starter(pinned, gates, remarks, compared, skills)


def _suggestions(data: Dataset, allows_invalid: bool) -> Iterator[Suggestion]:
    labelled, names = data.tally(LabelsOf()), classifier(data).classes.names
    present = rarest_first(labelled.actual)
    is_balanced = labelled.actual.max() <= _IMBALANCE * labelled.actual[present[0]]
    scores = _score_scope(data)
    if scores is None or classifier(data).has_predictions:
        if is_balanced:
            yield Suggestion(
                "accuracy", "The classes are of similar size, so accuracy is a fair summary."
            )
        # A listed class that has no rows leaves an average undefined.
        if len(present) == len(names):
            yield Suggestion("macro_f1", "Every class counts alike, so a lost rare class shows.")
        yield from recall_gates(names, labelled.actual, labelled.rows)
        if len(present) == 2 and not is_balanced:
            reason = "Recall of the rare class must not be bought with false alarms."
            yield Suggestion("precision", reason, {"cls": names[present[0]]})
        if allows_invalid:
            yield Suggestion("invalid_rate", "Answers that are blank or off the list.")
    if scores is not None:
        yield Suggestion("auc", "How well the scores rank, whatever the cut-off.", scores)
        if not is_balanced:
            reason = "With a rare class, this falls long before AUC does."
            rare = {"cls": names[present[0]]} if len(present) == 2 else scores
            yield Suggestion("average_precision", reason, rare)
        if _has_probabilities(data):
            yield Suggestion("brier", "The probabilities must be right, and not only in order.")
    yield from support_gates(names, labelled.actual)


def _has_probabilities(data: Dataset) -> bool:
    with suppress(InputError):
        (statistic,) = statistics_of(brier.query(), data)
        return statistic.read(data).defined
    return False


def _score_scope(data: Dataset) -> dict[str, str] | None:
    """The class or the average for score gates; None if the scores allow none."""
    with suppress(InputError):
        classifier(data).layout.trust()
        if (cls := classifier(data).layout.default_class) is not None:
            return {"cls": classifier(data).classes.names[cls]}
        if classifier(data).layout.owners and data.tally(LabelsOf()).actual.all():
            return {"average": "macro"}
    return None
