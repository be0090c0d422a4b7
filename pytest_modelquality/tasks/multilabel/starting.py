"""What `modelquality show` and `modelquality init` make of a tagger."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ...base.results import TextTable
from ...core.dataset import Dataset
from ...core.metric import Query
from ...core.source import Source
from ..classes.count_metrics import f1, macro_f1, precision, recall
from ..classes.ranking_metrics import auc, average_precision
from ..classes.suggestions import pinned_options, recall_gates, support_gates
from ..task import Keywords, Starter, Suggestion
from .evidence import label_table
from .metrics import hamming_loss, subset_accuracy
from .output import tagger
from .tallies import LabelSetsOf, TaggingOf


def usual_queries(data: Dataset, options: Keywords) -> Iterator[Callable[[], Query]]:
    yield from (partial(metric.query, average="micro") for metric in (precision, recall, f1))
    yield from (macro_f1.query, partial(f1.query, average="samples"))
    yield from (subset_accuracy.query, hamming_loss.query)
    if tagger(data).has_scores:
        yield from (partial(metric.query, average="macro") for metric in (auc, average_precision))


def overview(data: Dataset) -> list[TextTable]:
    output = tagger(data)
    if not output.has_predictions:
        return []
    return [label_table(data.tally(TaggingOf()), output.classes.names)]


def starter(data: Dataset, source: Source, options: Keywords) -> Starter:
    output, gates = tagger(data), list(_suggestions(data))
    pinned = pinned_options(options, source, output.classes.names)
    if output.can_rank:
        pinned["score_type"] = output.layout.kind
    skills = [gate for gate in gates if gate.metric in ("f1", "macro_f1", "average_precision")]
    return Starter(pinned, gates, skills=skills)


def _suggestions(data: Dataset) -> Iterator[Suggestion]:
    output, labelled = tagger(data), data.tally(LabelSetsOf())
    weights, rows = labelled.counts.positives, labelled.unweighted.positives
    # A pinned label that has no rows leaves a macro average undefined.
    average = {"average": "macro" if np.all(weights) else "weighted"}
    if output.has_predictions or not output.can_rank:
        yield Suggestion("f1", "Every label of every row counts alike.", {"average": "micro"})
        reason = "Recall must not be bought with false alarms."
        yield Suggestion("precision", reason, {"average": "micro"})
        if np.all(weights):
            yield Suggestion("macro_f1", "Every label counts alike, so a lost rare label shows.")
        yield from recall_gates(output.classes.names, weights, rows, "label")
    if output.can_rank:
        reason = "How well the scores rank each label's rows, whatever the cut-off."
        yield Suggestion("average_precision", reason, average)
    yield from support_gates(output.classes.names, weights, "label")
