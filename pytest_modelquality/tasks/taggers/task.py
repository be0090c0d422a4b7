"""What every tagger's task does alike: comparing, explaining, and the loss of a row."""

from collections.abc import Iterator, Sequence
from functools import partial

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
from ...table.coding import objects
from ..classes.baselines import shared_classes, strata_of
from ..classes.classes import Classes
from ..classes.count_metrics import bias, f1, macro_f1, recall, support
from ..classes.kinds import ClassifierMetric
from ..classes.output import lost_scores
from ..classes.ranking import misranked
from ..classes.ranking_metrics import average_precision
from ..classes.scores import Scores
from ..classes.statistic import ClassifierStatistic
from ..classes.task import LOSS_TOLERANCE, SQUARED_ERROR_TOLERANCE, ClassifierTask, concerned_rows
from ..task import Keywords, RowLoss, Starter, Suggestion
from . import evidence
from .output import TaggerOutput, tagger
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

    def align(self, old: Rows, new: Rows) -> RowPair:
        before, after = tagger(old), tagger(new)
        classes, translation = shared_classes(before.classes, after.classes)
        match, width, theirs = Match.of(old, new), len(classes), translation[:-1]
        today = _as_known(_laid_out(after, classes, np.arange(len(after.classes)), None), theirs)
        baseline = _laid_out(before, classes, theirs, match.source)
        was, now = baseline.truth, today.truth
        differs = (was - now).lengths + (now - was).lengths > 0
        had = before.truth.take(old.index).renumbered(theirs, width).totals()
        overlap = match.overlap(differs, strata=list(_strata(match, classes, had, was, now)))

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


def _as_known(output: TaggerOutput, known: Array) -> TaggerOutput:
    """Without the true cells of labels that the baseline never knew. Their false alarms stay.

    Finding them would be a gain for the candidate that could hide a loss in other labels.
    """
    if len(known) == output.truth.width:
        return output
    novel = output.truth.only(~np.isin(output.truth.labels, known))
    given = None if output.given is None else output.given - novel
    return replace(output, truth=output.truth - novel, given=given)


def _laid_out(
    output: TaggerOutput, classes: Classes, positions: Array, entries: Array | None
) -> TaggerOutput:
    def moved(sets: LabelSets) -> LabelSets:
        return sets.take(entries).renumbered(positions, len(classes))

    scores = output.given_scores
    return replace(
        output,
        classes=classes,
        truth=moved(output.truth),
        given=moved(output.predictions) if output.has_predictions else None,
        given_scores=scores and _scores_laid_out(scores, classes, positions, entries),
        threshold=None,
        decided_at=output.thresholds if output.has_predictions else (),
    )


def _scores_laid_out(
    scores: Scores, classes: Classes, positions: Array, entries: Array | None
) -> Scores:
    """A label that the model never knew gets a constant score."""
    values = scores.values if entries is None else scores.values[:, entries]
    if not np.array_equal(positions, np.arange(len(classes))):
        placed = np.zeros((len(classes), values.shape[1]), values.dtype)
        placed[positions] = values
        values = placed
    layout = replace(scores.layout, classes=classes, owners=range(len(classes)))
    return replace(scores, layout=layout, values=values)


def _strata(
    match: Match, classes: Classes, had: Array, was: LabelSets, now: LabelSets
) -> Iterator[Strata]:
    """A view is judged by itself too, and with its whole table, since it may hide what moved."""

    def of(had: Array, was: LabelSets, now: LabelSets) -> Strata:
        stayed = was.only(was.are_in(now))
        return strata_of(classes, had, was.totals(), stayed.totals(), now.totals())

    if match.source is not None:
        was, now = (sets.only(match.source[sets.rows] >= 0) for sets in (was, now))
    yield of(had, was, now)
    if match.new.is_slice:
        was, now = was.take(match.shared.index), now.take(match.shared.index)
        yield of(was.totals(), was, now)
