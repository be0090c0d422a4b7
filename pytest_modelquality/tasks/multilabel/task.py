"""Multilabel classification, as the rest of the package sees it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.results import TextTable
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Metric, Query
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.source import Source
from ...core.statistic import Statistic
from ...gates.rules import Rule
from ...io.roles import ColumnMatcher, Peek, Roles
from ...table.coding import objects
from ..classes.count_metrics import bias, f1, macro_f1, precision, recall
from ..classes.kinds import ClassifierMetric, CountsMetric, LevelMetric, RankingMetric
from ..classes.options import Options
from ..classes.output import refuse_lost_probabilities
from ..classes.ranking import misranked
from ..classes.ranking_metrics import auc, average_precision
from ..classes.statistic import ClassifierStatistic
from ..classes.suggestions import pinned_options, recall_gates, support_gates
from ..classes.task import LOSS_TOLERANCE, SQUARED_ERROR_TOLERANCE, ClassifierTask, concerned_rows
from ..task import Imagined, Keywords, RowLoss, Starter, Suggestion
from . import baselines, evidence
from .evidence import label_table
from .naming import OPTIONS, ROLES, find_roles
from .output import tagger
from .parsing import parse
from .sets import LabelSets
from .statistics import (
    BrierMean,
    BrierMetric,
    LabelSetEach,
    RowMetric,
    brier,
    hamming_loss,
    subset_accuracy,
)
from .tallies import ConstantTagger, LabelRankingOf, LabelSetsOf, TaggingOf

_MOST_CELLS = 2_000_000


class Multilabel(ClassifierTask):
    name = "multilabel"
    roles = ROLES
    options = OPTIONS
    kinds = RowMetric, CountsMetric, RankingMetric, BrierMetric, LevelMetric
    scheme = LabelSetEach()
    explainer = evidence.LabelsExplainer()
    advice = "Add a gate on macro_f1, which needs every label to be found and to be right."

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        return find_roles(matcher)

    def widest_blank_row(self, keywords: Keywords) -> float:
        """A truth and a prediction may both be empty. Beside other columns, that is no row."""
        return 2 if "label_sep" in keywords else 0

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parse(inputs, Options(**options))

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

    def usual_metrics(self, pair: Pair) -> list[ClassifierMetric]:
        old, new = tagger(pair.old), tagger(pair.new)
        if old.can_rank and not new.can_rank:
            raise InputError(
                "The baseline has scores and the candidate has none, so a fall in average "
                "precision would go unseen. Give the candidate's y_score; or name the metrics "
                "with metrics=."
            )
        refuse_lost_probabilities(old, new)
        of_scores: list[ClassifierMetric] = [average_precision] if old.can_rank else []
        if old.has_probabilities and new.has_probabilities:
            of_scores += [brier, bias]
        if old.has_predictions or new.has_predictions or not of_scores:
            return [macro_f1, *of_scores, recall, f1]
        return of_scores

    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
        """F1 is checked for each label, and first of all over all of them."""
        if not pair.new.tally(LabelSetsOf()).actual.any():
            raise InputError("None of the compared rows has a true label. Check the labels.")
        rules = super().rules(pair, metrics)
        if any(rule.statistic.metric is f1 for rule in rules):
            rules.insert(0, self.rule_for(f1.query(average="micro"), pair))
        return rules

    def rule(self, statistic: Statistic, pair: Pair) -> Rule:
        """Micro-F1 is to a tagger what accuracy is to a classifier."""
        is_headline = statistic.metric is f1 and statistic.key.average == "micro"
        return Rule.headline(statistic) if is_headline else super().rule(statistic, pair)

    def cutoffs_of(self, data: Dataset) -> Sequence[float]:
        return tagger(data).decided_at

    def row_classes(self, rows: Rows, cls: int | None) -> Array:
        """With no label named, a code for each row's rarest label, which is 0 if it has none."""
        truth = rows.tally(LabelSetsOf()).truth
        if cls is not None:
            return truth.has(cls)
        rarity = 1 + np.argsort(np.argsort(-truth.totals(), kind="stable"))
        codes = np.zeros(truth.size, rarity.dtype)
        np.maximum.at(codes, truth.rows, rarity[truth.labels])
        return codes

    def loss_of(self, rows: Rows, statistic: ClassifierStatistic) -> RowLoss:
        """A metric of one label looks at that label alone, since the others may hide its change."""
        if isinstance(statistic, BrierMean):
            return RowLoss(statistic.row_values(rows), SQUARED_ERROR_TOLERANCE, statistic.label)
        classes = self.row_classes(rows, statistic.cls)
        tagging = rows.tally(TaggingOf())
        if statistic.cls is None:
            # Not the share of all labels: among thousands, no change in that would seem to matter.
            counts = tagging.by_row
            return RowLoss(
                counts.fp + counts.fn, LOSS_TOLERANCE, "wrong labels per row", classes=classes
            )
        is_own, is_flagged = tagging.truth.has(statistic.cls), tagging.predicted.has(statistic.cls)
        return RowLoss(
            (is_own != is_flagged).view(np.int8),
            LOSS_TOLERANCE,
            f"the error rate of {statistic.class_name}",
            concerned_rows(statistic, is_own, is_flagged),
            classes=classes,
        )

    def misranked(self, rows: Rows) -> Array:
        """The mean over the labels."""
        labels = len(tagger(rows).classes)
        return np.asarray(
            sum(misranked(LabelRankingOf(k).count(rows)) for k in range(labels)) / labels
        )

    def row_values(self, rows: Rows, entries: Array) -> tuple[Array, Array]:
        output, index = tagger(rows), rows.entries[entries]

        def named(sets: LabelSets) -> Array:
            return objects(list(sets.lists(output.classes.names)))

        truth = named(output.truth.take(index))
        if output.has_predictions:
            return truth, named(output.predictions.take(index))
        return truth, objects(output.scores.values[:, index].T.tolist())

    store = staticmethod(baselines.store)
    restore = staticmethod(baselines.restore)
    align = staticmethod(baselines.align)
    draw = staticmethod(evidence.draw)

    def usual_queries(self, data: Dataset, options: Keywords) -> Iterator[Callable[[], Query]]:
        yield from (partial(metric.query, average="micro") for metric in (precision, recall, f1))
        yield from (macro_f1.query, partial(f1.query, average="samples"))
        yield from (subset_accuracy.query, hamming_loss.query)
        if tagger(data).has_scores:
            yield from (
                partial(metric.query, average="macro") for metric in (auc, average_precision)
            )

    def overview(self, data: Dataset) -> list[TextTable]:
        output = tagger(data)
        if not output.has_predictions:
            return []
        return [label_table(data.tally(TaggingOf()), output.classes.names)]

    def starter(self, data: Dataset, source: Source, options: Keywords) -> Starter:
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


TASK = Multilabel()
