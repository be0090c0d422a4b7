"""The counts that answer a classifier's tallies. Each is made once, and becomes `Rows`."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, TypeVar, cast

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ....base.arrays import Array, factorize
from ....base.errors import InputError
from ....base.records import Record
from ....base.results import SliceKey
from ....core.dataset import TallySpec, kept
from ....core.rows import Amounts, Rows
from ....core.slicing import By
from ....engines.counting import MAX_ENTRIES, GroupBy, Groups, too_many_groups
from ....engines.dataset import EngineDataset
from ....engines.engine import Frame
from ....engines.table import flag
from ...classes.scores import ScoreFacts, ScoreLayout, Scores
from ..labels import Labels
from ..output import RowOutput, row_output
from ..tallies import ConfusionOf, CurveOf, LabelsOf, RankingOf, ScoredOf
from .model import Model

T = TypeVar("T")
R = TypeVar("R", Rows, Rows | None)

MAX_EXACT = 250_000
"""Up to this many distinct scores are counted one by one."""
AUC_WIDTH = 1e-5
_BUCKETS = 360_000
_WIDEST_LOGIT_RANGE = 40
_REFINEMENTS = 4


class EngineQueries(EngineDataset):
    output: Model
    labels: Model
    """The model whose table has the labels: this one, or the other side of a comparison."""

    @property
    def truth_column(self) -> str:
        return self.labels.roles.names("y_true")[0]

    @property
    def has_groups(self) -> bool:
        return self.scope.roles.name("groups") is not None

    @property
    def size(self) -> int:
        surveyed = self.scope.counts.get((self.output.table, ("labels", (), False)))
        return (surveyed or self._counted_by(())).size

    def rows_by(self, by: By) -> Rows:
        return self.with_labels(by)

    def tally_in(self, spec: TallySpec[T], by: By, key: SliceKey) -> T:
        return self._rows_for(spec, by).split(by)[key].tally(spec)

    def _rows_for(self, spec: TallySpec[Any], by: By) -> Rows:
        match spec:
            case LabelsOf():
                return self.with_labels(by, spec.keep_groups)
            case ConfusionOf():
                return self.with_predictions(by, spec.keep_groups, spec.amounts)
            case CurveOf() if spec.amounts:
                return self._exact(by, "A sweep with per-row costs", amounts=spec.amounts)
            case CurveOf():
                return self.with_score(by, spec.cls)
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
            return self.with_score(by, spec.cls, spec.balanced)
        if len(layout.owners) == 1 and len(layout.classes) == 2:
            return self.with_score(by, layout.owners[0])
        return self._exact(by, "A metric of every class's score")

    def remember_survey(self, counted: Groups) -> None:
        """The count that validated the table also answers the first questions about it."""
        has_answers = self.output.predicts_by_column
        key = ("predictions", None, (), False, ()) if has_answers else ("labels", (), False)
        self._rows(key, partial(self.classified, counted, ()))

    def with_labels(self, by: By, keep_groups: bool = False) -> Rows:
        """Any count that has the labels. One with the predictions is likely to be needed anyway."""
        try:
            if self.output.has_predictions:
                return self.with_predictions(by, keep_groups)
        except InputError:
            pass  # What is wrong with the scores is no reason to refuse a question about labels.
        build = partial(self.count_rows, self.scope.frame, {}, by, keep_groups)
        return self._rows(("labels", by, keep_groups), build)

    def with_predictions(self, by: By, keep_groups: bool = False, amounts: Amounts = ()) -> Rows:
        def build() -> Rows:
            frame, keys = self.output.predict(self.scope.frame, "guess"), {"guess": nw.col("guess")}
            return self.count_rows(frame, keys, by, keep_groups, amounts)

        keep_groups = keep_groups and self.has_groups
        return self._rows(("predictions", self.output.threshold, by, keep_groups, amounts), build)

    def with_exact_scores(self, by: By, keep_groups: bool, amounts: Amounts = ()) -> Rows | None:
        """Every class's score, if there are few enough combinations of them."""

        def build() -> Rows | None:
            frame, keys = self.scope.frame, score_keys(self.output, "score")
            if not self.output.layout.owners:
                frame, keys = self.output.predict(frame, "guess"), keys | {"guess": nw.col("guess")}
            limit = min(MAX_EXACT * self._parts(by), MAX_ENTRIES)
            counted = self.count_labelled(frame, GroupBy(keys), by, keep_groups, amounts, limit)
            if counted is None:
                return None
            return self.classified(counted, by, self.output.exact_scores(counted, "score"))

        return self._rows(("scores", by, keep_groups, amounts), build)

    def with_score(self, by: By, cls: int, every_class: bool = False) -> Rows:
        """The score that ranks one class: exact if that is cheap, and else in buckets."""
        place = self.output.layout.place_of(cls)[0]
        if self.size <= MAX_EXACT and (rows := self.with_exact_scores(by, False)):
            return rows
        every_class = every_class or self.output.factors is not None
        key = "buckets", by, place, every_class and len(self.output.classes) > 2
        return self._rows(key, partial(self._bucketed, by, place, every_class))

    def count_labelled(
        self, frame: Frame, group_by: GroupBy, *how: Any, **more: Any
    ) -> Groups | None:
        """`count`, with the labels among the keys."""
        keys = {"truth": self.labels.table.raw(self.truth_column), **group_by.keys}
        return self.count(frame, replace(group_by, keys=keys), *how, **more)

    def count_rows(
        self,
        frame: Frame,
        keys: Mapping[str, nw.Expr],
        by: By,
        keep_groups: bool,
        amounts: Amounts = (),
    ) -> Rows:
        counted = self.count_labelled(frame, GroupBy(keys), by, keep_groups, amounts)
        if counted is None:
            raise too_many_groups(self.table, "These slices or groups", "Use coarser ones.")
        return self.classified(counted, by)

    def classified(
        self,
        counted: Groups,
        by: By,
        scores: Scores | None = None,
        guess: str = "guess",
        truth: Array | None = None,
    ) -> Rows:
        """A count as rows, with their labels and whatever else it has of this model's."""
        truth = self.truth_of(counted) if truth is None else truth
        given = self.output.predictions(counted, guess) if guess in counted.result.names else None
        return self.rows_of(
            counted, by, RowOutput(self.table, self.output.classes, truth, given, scores)
        )

    def truth_of(self, counted: Groups) -> Array:
        column = self.labels.table.renamed(counted.result, "truth", self.truth_column)
        classes = self.labels.own_classes
        codes = Labels.of(column, "label", known=classes.names).encode(classes)
        return self.labels.shared[1][codes] if self.labels.shared else codes

    def weighted(self, rows: Rows) -> Rows:
        factors = self.output.factors
        return rows if factors is None else row_output(rows).reweighted(rows, factors)

    def _rows(self, key: Hashable, build: Callable[[], R]) -> R:
        """Views of one scope share its counts. Reweighting needs no new one."""
        rows = kept(self.scope.counts, (self.output.table, key), build)
        return rows if rows is None else self.cached(key, partial(self.weighted, rows))

    def _exact(self, by: By, what: str, keep_groups: bool = False, amounts: Amounts = ()) -> Rows:
        if (rows := self.with_exact_scores(by, keep_groups, amounts)) is None:
            remedy = "Round the scores in the engine, or gate one class's AUC or average precision."
            raise too_many_groups(self.table, what, remedy)
        return rows

    def _parts(self, by: By) -> int:
        return len(self.with_labels(by).split(by))

    def _bucketed(self, by: By, place: int, every_class: bool) -> Rows:
        layout, key = self.output.layout, nw.col("key")
        owner, frame = layout.owners[place], self.output.key(self.scope.frame, place, "key")
        # Unless the other classes must be told apart, they are counted as one.
        is_coarse = not every_class and len(self.output.classes) > 2
        is_owner = self.labels.table.is_among(
            self.truth_column, self.labels.spellings.get(owner, ())
        )
        truth_key = {"truth": flag(is_owner)} if is_coarse else {}

        def truth_of(counted: Groups) -> Array:
            if not is_coarse:
                return self.truth_of(counted)
            return np.where(counted.floats("truth") > 0, np.int32(owner), np.int32(owner == 0))

        def count_buckets(bucket: nw.Expr, limit: int = MAX_ENTRIES) -> Buckets | None:
            group_by = GroupBy({**truth_key, "bucket": bucket}, {"low": key}, {"high": key})
            counted = self.count_labelled(frame, group_by, by, limit=limit)
            return Buckets.of(counted, truth_of(counted) == owner) if counted else None

        parts = self._parts(by) * (2 if is_coarse else len(self.output.classes))
        facts = cast(ScoreFacts, self.output.facts)
        if self.output.roles.name("y_confidence"):
            facts = replace(
                facts, low=min(facts.low, 1 - facts.high), high=max(facts.high, 1 - facts.low)
            )
        buckets = fine_enough(key, layout, facts, parts, count_buckets)
        if buckets is None:
            raise too_many_groups(self.table, "A score metric in these slices", "Use fewer slices.")
        counted, low = buckets.counted, buckets.low
        high = None if buckets.is_exact else buckets.high
        if high is not None and buckets.size <= MAX_EXACT // 4:
            # So few buckets may hold few scores, some of which are merely very close.
            limit = min(MAX_EXACT * self._parts(by), MAX_ENTRIES)
            by_score = GroupBy({**truth_key, "low": key})
            if exact := self.count_labelled(frame, by_score, by, limit=limit):
                counted, low, high = exact, exact.floats("low"), None
        dtype = np.float64 if layout.kind == "logits" else self.output.dtype
        upper = None if high is None else high.astype(dtype, copy=False)
        scores = Scores(replace(layout, owners=[owner]), low.astype(dtype, copy=False)[None], upper)
        return self.classified(counted, by, scores, truth=truth_of(counted))


def score_keys(model: Model, prefix: str) -> dict[str, nw.Expr]:
    return {f"{prefix}{at}": score for at, score in enumerate(model.scores)}


class Buckets(Record):
    """Scores too many to count one by one, in buckets fine enough that the metrics hardly notice.

    Each bucket reports its lowest and highest score. Metrics are then taken with every row at its
    worse end, and at its better end, so the bounds hold however the buckets were drawn.
    """

    counted: Groups
    low: Array
    high: Array
    size: int
    auc_width: float
    """The share of (positive, negative) pairs whose order the buckets hide."""

    @classmethod
    def of(cls, counted: Groups, is_positive: Array) -> "Buckets":
        distinct, bucket = factorize(counted.floats("bucket").astype(np.int64))
        # One range for a bucket, whatever the class and the slice, so that no two ranges overlap.
        low, high = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        np.minimum.at(low, bucket, counted.floats("low"))
        np.maximum.at(high, bucket, counted.floats("high"))
        weights = counted.mass.weights
        positive = np.bincount(bucket, weights * is_positive)
        negative = np.bincount(bucket, weights * ~is_positive)
        hidden, pairs = (positive * negative)[low < high].sum(), positive.sum() * negative.sum()
        return cls(
            counted, low[bucket], high[bucket], len(distinct), hidden / pairs if pairs else 0
        )

    @property
    def is_exact(self) -> bool:
        return bool((self.low == self.high).all())


def fine_enough(
    key: nw.Expr,
    layout: ScoreLayout,
    facts: ScoreFacts,
    parts: int,
    count: Callable[[nw.Expr], Buckets | None],
) -> Buckets | None:
    """Count in buckets; again in finer ones while that is needed and there is room for it.

    `parts` is how many groups the other keys split a bucket into.
    """
    if layout.kind == "probabilities":
        # Log-odds spread out the scores that crowd near 0 and near 1.
        low, high = (min(max(end, 1e-300), 1 - 1e-16) for end in (facts.low, facts.high))
        share = key if (low, high) == (facts.low, facts.high) else key.clip(1e-300, 1 - 1e-16)
        place = (share / (1 - share)).log()
        span = min(math.log(high / (1 - high)) - math.log(low / (1 - low)), _WIDEST_LOGIT_RANGE)
        reach = 700.0
    else:
        is_log_odds = layout.kind == "logits" and len(layout.owners) > 1
        place, span = key, (facts.high - facts.low) * (1 + is_log_odds)
        reach = 2 * max(abs(facts.low), abs(facts.high)) + 20 * is_log_odds
    finest = 2.0**60 / max(reach, 1e-200)
    scale = min(min(_BUCKETS, 1.5 * MAX_ENTRIES / parts) / (span or 1), finest)
    best = None
    for _ in range(1 + _REFINEMENTS):
        buckets = count((place * scale).floor())
        if buckets is None and best is None:
            scale /= 16
            continue
        best = buckets or best
        # A bucket cut into r pieces gives at most r buckets.
        room = MAX_ENTRIES / buckets.counted.mass.size if buckets else 0
        if buckets is None or buckets.auc_width <= AUC_WIDTH or room < 2 or scale == finest:
            break
        scale = min(scale * min(room, 2 * buckets.auc_width / AUC_WIDTH), finest)
    return best
