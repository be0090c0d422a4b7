"""The counts that answer a classifier's tallies and its comparisons. Each becomes `Rows`."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ....base.arrays import Array
from ....base.errors import InputError
from ....base.results import SliceKey
from ....core.dataset import Sides, TallySpec, kept
from ....core.pair import Pair, row_sides
from ....core.rows import Amounts, Rows
from ....core.slicing import By
from ....core.statistic import Statistic
from ....engines.counting import MAX_ENTRIES, GroupBy, Groups, too_many_groups
from ....engines.dataset import EngineDataset, EngineMatch, Scope
from ....engines.table import flag
from ...classes.baselines import shared_classes, strata_of_labels
from ...classes.scores import Scores
from ...classes.statistic import ClassifierStatistic
from ..output import RowOutput, row_output
from ..prevalence import in_proportion
from ..tallies import ConfusionOf, CurveOf, LabelsOf, RankingOf, ScoredOf
from .buckets import Buckets, fine_enough
from .model import Model

T = TypeVar("T")

MAX_EXACT = 250_000
"""Up to this many distinct scores are counted one by one."""


class EngineClassifier(EngineDataset):
    output: Model
    labels: Model
    """The model whose table has the labels: this one, or the other side of a comparison."""

    def tally_in(self, spec: TallySpec[T], by: By, key: SliceKey) -> T:
        return self.weighted(self._rows_for(spec, by)).split(by)[key].tally(spec)

    def _rows_for(self, spec: TallySpec[Any], by: By) -> Rows:
        match spec:
            case LabelsOf():
                return self.rows_by(by, spec.keep_groups)
            case ConfusionOf():
                return self.with_answers(by, spec.keep_groups, spec.amounts)
            case CurveOf() if spec.amounts:
                return self._exact(by, "A sweep with per-row costs", amounts=spec.amounts)
            case CurveOf():
                return self._with_score(by, spec.cls)
            case RankingOf() | ScoredOf():
                return self._scores_for(spec, by)
        raise NotImplementedError(spec)

    def _scores_for(self, spec: RankingOf | ScoredOf, by: By) -> Rows:
        layout = self.output.layout
        if spec.entries == "rows" or (spec.entries == "groups" and self.has_groups):
            what = "A bound on scores with groups, or on their average over classes,"
            return self._exact(by, what, self.has_groups)
        if isinstance(spec, RankingOf):
            layout.trust()
            if spec.cls is None:
                return self._exact(by, "A micro average")
            return self._with_score(by, spec.cls, spec.balanced)
        if len(layout.owners) == 1 and len(layout.classes) == 2:
            return self._with_score(by, layout.owners[0])
        return self._exact(by, "A metric of every class's score")

    def any_count(self, by: By, keep_groups: bool) -> Rows:
        """One with the predictions is likely to be needed anyway."""
        with suppress(InputError):  # What is wrong with the scores has no bearing on the labels.
            if self.output.has_predictions:
                return self.with_answers(by, keep_groups)
        return self.classified(self.count(self.labels.truth, by, keep_groups))

    def with_answers(self, by: By, keep_groups: bool, amounts: Amounts = ()) -> Rows:
        keep_groups = keep_groups and self.has_groups
        is_whole = self.scope.frame is self.table.frame and not (by or keep_groups or amounts)
        if is_whole and self.output.predicts_by_column:
            return self.rows_by(())  # The survey has them.

        def build() -> Rows:
            query = self.labels.truth | self.output.answers
            return self.classified(self.count(query, by, keep_groups, amounts))

        return self._kept(("answers", self.output.threshold, by, keep_groups, amounts), build)

    def classified(self, counted: Groups) -> Rows:
        """A count as rows, with their labels and whatever else it has of this model's."""
        model, truth = self.output, self.labels.truth_in(counted)
        answers, scores = model.answers_in(counted), model.scores_in(counted)
        return counted.rows(RowOutput(self.table, model.classes, truth, answers, scores))

    def weighted(self, rows: Rows) -> Rows:
        if (factors := self.output.factors) is None:
            return rows
        return self.cached(rows, lambda: row_output(rows).reweighted(rows, factors))

    def _kept(self, key: Hashable, build: Callable[[], T]) -> T:
        """Views of one scope share its counts. Reweighting needs no new one."""
        return kept(self.scope.counts, (self.output.table, key), build)

    def _with_exact_scores(self, by: By, keep_groups: bool, amounts: Amounts = ()) -> Rows | None:
        """Every class's score, if there are few enough combinations of them."""

        def build() -> Rows | None:
            query, limit = self.labels.truth | self.output.exact_scores, MAX_EXACT * self._parts(by)
            counted = self.count_up_to(limit, query, by, keep_groups, amounts)
            return self.classified(counted) if counted else None

        return self._kept(("scores", by, keep_groups, amounts), build)

    def _exact(self, by: By, what: str, keep_groups: bool = False, amounts: Amounts = ()) -> Rows:
        if rows := self._with_exact_scores(by, keep_groups, amounts):
            return rows
        remedy = "Round the scores in the engine, or gate one class's AUC or average precision."
        raise too_many_groups(self.table, what, remedy)

    def _with_score(self, by: By, cls: int, every_class: bool = False) -> Rows:
        """The score that ranks one class: exact if that is cheap, and else in buckets."""
        model, place = self.output, self.output.layout.place_of(cls)[0]
        if self.size <= MAX_EXACT and (rows := self._with_exact_scores(by, False)):
            return rows
        # Unless the other classes must be told apart, they are counted as one.
        is_coarse = len(model.classes) > 2 and not every_class and model.factors is None
        key = "buckets", by, place, is_coarse
        return self._kept(key, partial(self._bucketed, by, place, is_coarse))

    def _bucketed(self, by: By, place: int, is_coarse: bool) -> Rows:
        model, layout, key = self.output, self.output.layout, nw.col("key")
        owner, query = layout.owners[place], GroupBy(steps=model.ranking_key(place, "key"))
        if is_coarse:
            query |= GroupBy({"is_owner": flag(self.labels.is_labelled(owner))})
        else:
            query |= self.labels.truth

        def truth_in(counted: Groups) -> Array:
            if not is_coarse:
                return self.labels.truth_in(counted)
            return np.where(counted.floats("is_owner") > 0, np.int32(owner), np.int32(owner == 0))

        def count(bucket: nw.Expr, limit: int = MAX_ENTRIES) -> Buckets | None:
            by_bucket = GroupBy({"bucket": bucket}, {"low": key}, {"high": key})
            counted = self.count_up_to(limit, query | by_bucket, by)
            return Buckets(counted, truth_in(counted) == owner) if counted else None

        parts = self._parts(by)
        buckets = fine_enough(key, model, parts * (2 if is_coarse else len(model.classes)), count)
        if buckets is None:
            raise too_many_groups(self.table, "A score metric in these slices", "Use fewer slices.")
        counted, low, high = buckets.counted, buckets.low, buckets.high
        # So few buckets may hold few scores, some of which are merely very close.
        may_be_few = high is not None and buckets.size <= MAX_EXACT // 4
        by_score = query | GroupBy({"score": key})
        if may_be_few and (exact := self.count_up_to(MAX_EXACT * parts, by_score, by)):
            counted, low, high = exact, exact.floats("score"), None
        dtype = np.float64 if layout.kind == "logits" else model.dtype
        upper = None if high is None else high.astype(dtype, copy=False)
        scores = Scores(replace(layout, owners=[owner]), low.astype(dtype, copy=False)[None], upper)
        return counted.rows(RowOutput(self.table, model.classes, truth_in(counted), None, scores))

    def _parts(self, by: By) -> int:
        return len(self.rows_by(by).split(by))

    def aligned(self, match: EngineMatch) -> Pair:
        """Both models under today's labels, and one list of classes."""
        before = replace(cast(Model, match.old.output), table=match.old_table)
        classes, translation = shared_classes(before.classes, self.output.classes)
        before, after = before.among(classes, translation), self.output.among(classes)
        shared = replace(self, output=after, labels=after, scope=match.shared)

        def labels_in(data: EngineDataset) -> tuple[Array, Array, Array]:
            """Each pair of old and today's label, and its rows."""
            if not (counted := data.count_up_to(MAX_ENTRIES, before.truth | after.truth, ())):
                raise too_many_groups(self.table, "The two sides' labels", "Check the ids.")
            match.refuse_if_empty(counted.mass.rows)
            return before.truth_in(counted), after.truth_in(counted), counted.mass.counts

        was, now, rows = labels_in(shared)
        had, strata = np.bincount(translation[:-1], match.old.tally(LabelsOf()).rows), []
        if self.is_slice:  # It is judged with its whole table too, since it may hide what moved.
            whole = replace(shared, scope=Scope(match.join.inner))
            strata.append(strata_of_labels(classes, had, *labels_in(whole)))
            had = np.bincount(was, rows)
        strata.append(strata_of_labels(classes, had, was, now, rows))
        overlap = match.overlap(int(rows.sum()), int(rows[was != now].sum()), strata=strata)
        if overlap.added:
            shared = replace(shared, scope=replace(shared.scope, is_filtered=True))
            if after.factors is not None:
                shared = in_proportion(shared, self.tally(LabelsOf()).actual)
        baseline = replace(shared, output=replace(before, factors=shared.output.factors))

        def with_old_labels() -> tuple[EngineClassifier, EngineClassifier]:
            relabelled = partial(replace, labels=before, scope=replace(shared.scope, counts={}))
            return relabelled(baseline), relabelled(shared)

        return ClassifierPair(baseline, shared, self, overlap, with_old_labels=with_old_labels)


class ClassifierPair(Pair):
    old: EngineClassifier
    new: EngineClassifier

    def sides(self, by: By, statistic: Statistic) -> Mapping[SliceKey, Sides]:
        gated = cast(ClassifierStatistic, statistic)
        if gated.metric.needs_scores:
            return self.old.cached(("scores", by), partial(self._scores, by))
        answers = partial(self._answers, by, gated.amounts)
        return self.old.cached(("answers", by, gated.amounts), answers)

    def _answers(self, by: By, amounts: Amounts) -> Mapping[SliceKey, Sides]:
        query = self.new.labels.truth | self.old.output.answers | self.new.output.answers
        return self._sides_in(self.new.count(query, by, True, amounts), by)

    def _scores(self, by: By) -> Mapping[SliceKey, Sides]:
        """Both models' scores together, for a paired test, if their combinations are few."""
        old, new = self.old, self.new
        if self._may_be_few():
            query = new.labels.truth | old.output.exact_scores | new.output.exact_scores
            if counted := new.count_up_to(MAX_EXACT, query, by, True):
                return self._sides_in(counted, by)
        parts = old.split(by)
        return {key: Sides(parts[key], part) for key, part in new.split(by).items()}

    def _sides_in(self, counted: Groups, by: By) -> Mapping[SliceKey, Sides]:
        old, new = (side.weighted(side.classified(counted)) for side in (self.old, self.new))
        return row_sides(old, new, by)

    def _may_be_few(self) -> bool:
        sides = self.old, self.new
        if not all(side.output.layout.owners for side in sides):
            return False
        rankings = (side.tally(RankingOf(side.output.layout.owners[0])) for side in sides)
        return self.new.size <= MAX_EXACT or all(
            r.entries.mass.size <= MAX_EXACT // 4 for r in rankings
        )
