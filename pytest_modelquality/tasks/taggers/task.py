"""What every tagger's task does alike: storing, comparing, and the loss of a row."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...core.dataset import Dataset
from ...core.metric import Metric
from ...core.pair import Match, Pair, RowPair, Strata
from ...core.rows import Rows
from ...core.source import Source
from ...core.statistic import Statistic
from ...gates.rules import Rule
from ...io.baselines import Stored, StoredFile
from ...table.coding import objects
from ..classes.baselines import shared_classes, stored, stored_inputs, strata_of
from ..classes.classes import Classes, Options
from ..classes.count_metrics import bias, f1, macro_f1, recall, support
from ..classes.kinds import ClassifierMetric
from ..classes.output import lost_scores
from ..classes.ranking import misranked
from ..classes.ranking_metrics import average_precision
from ..classes.scores import score_values
from ..classes.statistic import ClassifierStatistic
from ..classes.task import LOSS_TOLERANCE, SQUARED_ERROR_TOLERANCE, ClassifierTask, concerned_rows
from ..task import Keywords, RowLoss, Starter, Suggestion
from .evidence import LabelsExplainer
from .output import TaggerOutput, label_scores, tagger
from .sets import LabelSets
from .statistics import BrierMean, brier
from .tallies import LabelRankingOf, LabelSetsOf, TaggingOf


class TaggerTask(ClassifierTask):
    sets: ClassVar[type[LabelSets]] = LabelSets
    explainer = LabelsExplainer()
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

    def row_classes(self, rows: Rows, cls: int | None) -> Array:
        truth = rows.tally(LabelSetsOf()).truth
        return truth.rarest if cls is None else np.asarray(truth.count_of(cls) > 0)

    def loss_of(self, rows: Rows, statistic: ClassifierStatistic) -> RowLoss:
        """A metric of one label looks at that label alone, since the others may hide its change."""
        if isinstance(statistic, BrierMean):
            return RowLoss(statistic.row_values(rows), SQUARED_ERROR_TOLERANCE, statistic.label)
        tagging, label = rows.tally(TaggingOf()), statistic.cls
        classes = self.row_classes(rows, label)
        if label is None:
            # Not the share of all labels: among thousands, no change in that would seem to matter.
            name = f"wrong {self.sets.mark}s per row"
            return RowLoss(tagging.errors, LOSS_TOLERANCE, name, classes=classes)
        missed, false = tagging.missed.count_of(label), tagging.false_alarms.count_of(label)
        name = f"the error rate of {statistic.class_name}"
        concerned = concerned_rows(statistic, classes, false > 0)
        return RowLoss(missed + false, LOSS_TOLERANCE, name, concerned, classes=classes)

    def misranked(self, rows: Rows) -> Array:
        """The mean over the labels."""
        labels = len(tagger(rows).classes)
        each = (misranked(LabelRankingOf(k).count(rows)) for k in range(labels))
        return np.asarray(sum(each) / labels)

    def row_values(self, rows: Rows, entries: Array) -> tuple[Array, Array]:
        output, index = tagger(rows), rows.entries[entries]
        truth = output.truth.take(index).lists(output.classes.names)
        if output.has_predictions:
            return truth, output.predictions.take(index).lists(output.classes.names)
        return truth, objects(output.scores.values[:, index].T.tolist())

    def store(self, rows: Rows) -> Stored:
        output, cutoffs = tagger(rows), None
        labels = {"y_true": output.truth.take(rows.index).written()}
        if output.has_predictions or not output.has_scores:
            labels["y_pred"] = output.predictions.take(rows.index).written()
            cutoffs = list(map(repr, sorted(set(output.thresholds)))) or None
        scores = output.scores if output.can_rank else None
        return stored(rows, output.classes, labels, cutoffs, scores)

    def restore(self, file: StoredFile) -> Rows:
        facts: Mapping[str, Any] = file.facts
        classes = replace(Classes.declare(file.name_list("classes")), declared=False)
        numbers = [f"score_{name}" for name in classes.names] if "score_dtype" in facts else []
        inputs = stored_inputs(file, numbers)
        sides = [*inputs.columns("y_true"), *inputs.columns("y_pred")]
        truth, *answers = (self.sets.read(column, len(classes)) for column in sides)
        origin, scores = sides[0].origin, None
        if numbers:
            values = score_values(inputs.by_role["y_score"], origin.name)
            options = Options(score_type=facts["score_type"], is_stored=True)
            scores = label_scores(origin.name, classes, values, options)
        output = TaggerOutput(inputs.table, classes, truth, answers[0] if answers else None, scores)
        if "threshold" in facts:
            output = replace(output, decided_at=list(map(float, file.name_list("threshold"))))
        return Rows.of(inputs, output, origin)

    def align(self, old: Rows, new: Rows) -> RowPair:
        before, after = tagger(old), tagger(new)
        classes, translation = shared_classes(before.classes, after.classes)
        match, theirs = Match.of(old, new), translation[:-1]
        today = _as_known(after.laid_out(classes, np.arange(len(after.classes)), None), theirs)
        baseline = before.laid_out(classes, theirs, match.source)
        was, now = baseline.truth, today.truth
        _, left, joined = was.venn(now)
        had = before.truth.take(old.index).renumbered(theirs, len(classes)).counts
        strata = list(_strata(match, classes, had, was, left, joined))
        differs = np.zeros(now.size, bool)
        differs[left.rows] = differs[joined.rows] = True
        overlap = match.overlap(differs, strata=strata)

        def under(truth: LabelSets) -> tuple[Rows, Rows]:
            return (
                replace(match.shared, output=replace(baseline, truth=truth, listed=today.listed)),
                replace(match.shared, output=replace(today, truth=truth)),
            )

        return RowPair(*under(now), new, overlap, with_old_labels=partial(under, was))

    def starter(self, data: Dataset, source: Source, options: Keywords) -> Starter:
        output, gates = tagger(data), list(self._suggestions(data))
        pinned = self.pinned(data, source, options)
        if output.can_rank:
            pinned["score_type"] = output.layout.kind
        skills = [gate for gate in gates if gate.metric in ("f1", "macro_f1", "average_precision")]
        return Starter(pinned, gates, skills=skills)

    def _suggestions(self, data: Dataset) -> Iterator[Suggestion]:
        output, all_have_rows = tagger(data), data.tally(LabelSetsOf()).actual.all()
        noun, mark = self.sets.noun, self.sets.mark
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


def _as_known(output: TaggerOutput, known: Array) -> TaggerOutput:
    """Without the true cells of labels that the baseline never knew. Their false alarms stay.

    Finding them would be a gain for the candidate that could hide a loss in other labels.
    """
    if len(known) == output.truth.width:
        return output
    is_known, given = np.isin(output.truth.labels, known), output.given
    if given is not None:
        _, given, _ = given.venn(output.truth.only(~is_known))
    return replace(output, truth=output.truth.only(is_known), given=given)


def _strata(
    match: Match, classes: Classes, had: Array, was: LabelSets, left: LabelSets, joined: LabelSets
) -> Iterator[Strata]:
    """A view is judged by itself too, and with its whole table, since it may hide what moved."""
    if match.source is not None:
        joined = joined.only(match.source[joined.rows] >= 0)
    for view in [None, match.shared.index] if match.new.is_slice else [None]:
        kept, lost, won = (sets.take(view).counts for sets in (was, left, joined))
        stayed = kept - lost
        yield strata_of(classes, had if view is None else kept, kept, stayed, stayed + won)
