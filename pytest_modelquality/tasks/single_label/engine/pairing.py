"""Two classifiers in one engine, under today's labels."""

from collections.abc import Mapping
from functools import partial
from typing import cast

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ....base.arrays import Array
from ....base.results import SliceKey
from ....core.dataset import Sides
from ....core.pair import Pair, row_sides
from ....core.rows import Amounts
from ....core.slicing import By
from ....core.statistic import Statistic
from ....engines.counting import GroupBy, too_many_groups
from ....engines.dataset import EngineDataset, Scope
from ....engines.engine import Frame
from ....engines.joins import BaselineJoin
from ...classes.baselines import shared_classes, strata_of_labels
from ...classes.statistic import ClassifierStatistic
from ..labels import Labels
from ..prevalence import factors_to_match
from ..tallies import LabelsOf, RankingOf
from .model import Model
from .queries import MAX_EXACT, EngineQueries, score_keys


class ClassifierPair(Pair):
    old: EngineQueries
    new: EngineQueries

    def sides(self, by: By, statistic: Statistic) -> Mapping[SliceKey, Sides]:
        gated = cast(ClassifierStatistic, statistic)
        with self.new.table.engine.answering():
            if gated.metric.needs_scores:
                return self.old.cached(("scores", by), partial(self._scores, by))
            answers = partial(self._answers, by, gated.amounts)
            return self.old.cached(("answers", by, gated.amounts), answers)

    def _answers(self, by: By, amounts: Amounts) -> Mapping[SliceKey, Sides]:
        old, new = self.old, self.new
        frame = new.output.predict(old.output.predict(new.scope.frame, "was"), "now")
        keys = {name: nw.col(name) for name in ("was", "now")}
        counted = new.count_labelled(frame, GroupBy(keys), by, True, amounts)
        if counted is None:
            raise too_many_groups(new.table, "These slices or groups", "Use coarser ones.")
        before = old.classified(counted, by, guess="was")
        after = new.classified(counted, by, guess="now")
        return row_sides(new.weighted(before), new.weighted(after), by)

    def _scores(self, by: By) -> Mapping[SliceKey, Sides]:
        """Both models' scores together, for a paired test, if their combinations are few."""
        old, new, counted = self.old, self.new, None
        if self._may_be_few():
            keys = score_keys(old.output, "was") | score_keys(new.output, "now")
            counted = new.count_labelled(new.scope.frame, GroupBy(keys), by, True, limit=MAX_EXACT)
        if counted is None:
            parts = old.split(by)
            return {key: Sides(parts[key], part) for key, part in new.split(by).items()}
        before = old.classified(counted, by, old.output.exact_scores(counted, "was"))
        after = new.classified(counted, by, new.output.exact_scores(counted, "now"))
        return row_sides(new.weighted(before), new.weighted(after), by)

    def _may_be_few(self) -> bool:
        sides = self.old, self.new
        if not all(side.output.layout.owners for side in sides):
            return False
        rankings = (side.tally(RankingOf(side.output.layout.owners[0])) for side in sides)
        return self.new.size <= MAX_EXACT or all(
            r.entries.mass.size <= MAX_EXACT // 4 for r in rankings
        )


def align(old: EngineDataset, new: EngineDataset, join: BaselineJoin) -> ClassifierPair:
    before, after = cast(Model, old.output), cast(Model, new.output)
    classes, translation = shared_classes(before.classes, after.classes)
    model = after.among(classes)
    if after.factors is not None:
        extra = len(classes) - len(after.factors)
        model = replace(model, factors=np.pad(after.factors, (0, extra), constant_values=1))
    shared = EngineQueries(
        new.table, model, Scope(join.shared, new.scope.roles, new.is_slice), after
    )

    def labels_in(frame: Frame) -> tuple[Array, Array, Array]:
        """Each pair of old and today's label, and its rows."""
        column = before.roles.names("y_true")[0]
        counted = shared.count_labelled(frame, GroupBy({"was": join.old_table.raw(column)}), ())
        if counted is None:
            raise too_many_groups(new.table, "The two sides' labels", "Check the ids.")
        if not counted.mass.size:
            join.overlap(old, new, 0, 0)
        cells = join.old_table.renamed(counted.result, "was", column)
        was = Labels.of(cells, "label", known=before.classes.names).encode(before.classes)
        return translation[was], shared.truth_of(counted), counted.mass.counts

    was, now, rows = labels_in(join.shared)
    had = np.bincount(translation[:-1], old.tally(LabelsOf()).rows)
    strata = []
    if new.is_slice:  # It is judged with its whole table too, since it may hide what moved.
        strata.append(strata_of_labels(classes, had, *labels_in(join.all_shared)))
        had = np.bincount(was, rows)
    strata.append(strata_of_labels(classes, had, was, now, rows))
    overlap = join.overlap(old, new, int(rows.sum()), int(rows[was != now].sum()), strata=strata)
    if overlap.added:
        shared = replace(shared, scope=replace(shared.scope, is_filtered=True))
        if after.factors is not None:
            factors = factors_to_match(shared, new.tally(LabelsOf()).actual)
            shared = cast(EngineQueries, shared.output.reweighted(shared, factors))
    moved = replace(before, table=join.old_table, factors=shared.output.factors)
    baseline = replace(shared, output=moved.among(classes, translation))

    def with_old_labels() -> tuple[EngineQueries, EngineQueries]:
        spellings = {int(translation[cls]): ways for cls, ways in before.spellings.items()}
        labels = replace(baseline.output, spellings=spellings)
        scope = replace(shared.scope, counts={})
        relabelled = partial(replace, labels=labels, scope=scope)
        return relabelled(baseline), relabelled(shared)

    return ClassifierPair(baseline, shared, new, overlap, with_old_labels=with_old_labels)
