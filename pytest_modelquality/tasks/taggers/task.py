"""What every tagger's task does alike: comparing, explaining, and the loss of a row."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...core.dataset import Dataset
from ...core.metric import Metric
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.source import Source
from ...core.statistic import Statistic
from ...gates.rules import Rule
from ...table.coding import objects
from ..classes.count_metrics import bias, f1, macro_f1, recall, support
from ..classes.kinds import ClassifierMetric
from ..classes.output import lost_scores
from ..classes.ranking import misranked
from ..classes.ranking_metrics import average_precision
from ..classes.statistic import ClassifierStatistic
from ..classes.task import LOSS_TOLERANCE, SQUARED_ERROR_TOLERANCE, ClassifierTask, concerned_rows
from ..task import Keywords, RowLoss, Starter, Suggestion
from . import baselines, evidence
from .output import tagger
from .sets import LabelSets
from .statistics import BrierMean, brier
from .tallies import LabelRankingOf, LabelSetsOf, TaggingOf


class TaggerTask(ClassifierTask):
    explainer = evidence.LabelsExplainer()
    summaries = (macro_f1,)

    def score_metrics(self, pair: Pair) -> list[ClassifierMetric]:
        old, new = tagger(pair.old), tagger(pair.new)
        if old.can_rank and not new.can_rank:
            raise lost_scores("none", "average precision")
        if old.has_probabilities and new.has_probabilities:
            return [average_precision, brier, bias]
        return [average_precision] if old.can_rank else []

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
            wrong, name = tagging.by_row.fp + tagging.by_row.fn, f"wrong {tagging.truth.mark}s"
            return RowLoss(wrong, LOSS_TOLERANCE, f"{name} per row", classes=classes)
        false = tagging.false_alarms.count_of(statistic.cls)
        return RowLoss(
            tagging.missed.count_of(statistic.cls) + false,
            LOSS_TOLERANCE,
            f"the error rate of {statistic.class_name}",
            concerned_rows(statistic, tagging.truth.has(statistic.cls), false > 0),
            classes=classes,
        )

    def misranked(self, rows: Rows) -> Array:
        """The mean over the labels."""
        labels = len(tagger(rows).classes)
        each = (misranked(LabelRankingOf(k).count(rows)) for k in range(labels))
        return np.asarray(sum(each) / labels)

    def row_values(self, rows: Rows, entries: Array) -> tuple[Array, Array]:
        output, index = tagger(rows), rows.entries[entries]

        def named(sets: LabelSets) -> Array:
            return objects(list(sets.lists(output.classes.names)))

        truth = named(output.truth.take(index))
        if output.has_predictions:
            return truth, named(output.predictions.take(index))
        return truth, objects(output.scores.values[:, index].T.tolist())

    align = staticmethod(baselines.align)
    draw = staticmethod(evidence.draw)

    def starter(self, data: Dataset, source: Source, options: Keywords) -> Starter:
        output, gates = tagger(data), list(self._suggestions(data))
        pinned = self.pinned(data, source, options)
        if output.can_rank:
            pinned["score_type"] = output.layout.kind
        skills = [gate for gate in gates if gate.metric in ("f1", "macro_f1", "average_precision")]
        return Starter(pinned, gates, skills=skills)

    def _suggestions(self, data: Dataset) -> Iterator[Suggestion]:
        output, all_have_rows = tagger(data), data.tally(LabelSetsOf()).actual.all()
        noun, mark = output.truth.noun, output.truth.mark
        # A pinned label that has no rows leaves a macro average undefined.
        average = {"average": "macro" if all_have_rows else "weighted"}
        if output.has_predictions or not output.can_rank:
            yield Suggestion("f1", f"Every {mark} of every row counts alike.", {"average": "micro"})
            reason = "Recall must not be bought with false alarms."
            yield Suggestion("precision", reason, {"average": "micro"})
            if all_have_rows:
                reason = f"Every {noun} counts alike, so a lost rare {noun} shows."
                yield Suggestion("macro_f1", reason)
            yield from self.class_gates(data, recall)
        if output.can_rank:
            reason = "How well the scores rank each label's rows, whatever the cut-off."
            yield Suggestion("average_precision", reason, average)
        yield from self.class_gates(data, support)
