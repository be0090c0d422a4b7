"""Predictions in an engine. Each question becomes a count, and the count becomes `Rows`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import narwhals as nw
import numpy as np

from ...errors import InputError
from ...predictions.classes import Classes
from ...predictions.data import Data, SliceKey
from ...predictions.labels import Labels
from ...predictions.layout import ScoreFacts, ScoreLayout
from ...predictions.rows import Rows, match_slices
from ...predictions.scores import Scores
from ...predictions.sheet import Sheet
from ...predictions.table import ColumnTable
from ...tallies.arrays import Array
from ...tallies.confusion import Confusion
from ...tallies.ranking import Ranking
from ...tallies.scored import Scored
from ...tallies.source import Amounts, Lean, ScoreForm, Tallies
from .buckets import Buckets, fine_enough
from .checks import check_numbers, number_checks
from .counting import MAX_ENTRIES, Counted, Grouping, count, too_many_groups
from .model import Model
from .table import EngineTable, Frame, flag

T = TypeVar("T")
R = TypeVar("R", Rows, Rows | None)
By = tuple[str, ...]

MAX_EXACT = 250_000
"""Up to this many distinct scores are counted one by one."""


@dataclass(frozen=True, eq=False)
class Scope:
    """Some rows of a table, with every count of them that has been made."""

    table: EngineTable
    frame: Frame
    is_filtered: bool = False
    counts: dict[Hashable, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class EngineData(Data):
    scope: Scope
    model: Model
    labels: Model
    """The model whose table has today's labels, weights and groups: itself, or the candidate."""
    factors: Array | None = None
    _views: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def classes(self) -> Classes:
        return self.model.shared[0] if self.model.shared else self.model.classes

    @property
    def size(self) -> int:
        surveyed = self.scope.counts.get((self.model.table, ("labels", (), False)))
        return (surveyed or self.with_labels(())).size

    @property
    def table(self) -> EngineTable:
        return self.scope.table

    @property
    def is_slice(self) -> bool:
        return self.scope.is_filtered

    @property
    def has_scores(self) -> bool:
        return self.model.source is not None

    @property
    def has_predictions(self) -> bool:
        if self.model.roles.prediction is not None or self.model.threshold is not None:
            return True
        return self.has_scores and self.layout.decides

    @property
    def layout(self) -> ScoreLayout:
        return self.model.layout

    @property
    def cutoff(self) -> float | None:
        if self.model.threshold is not None or self.model.predicts_by_column:
            return self.model.threshold
        return self.layout.default_cutoff if self.has_scores else None

    @cached_property
    def _whole(self) -> "Part":
        return Part(self, (), ())

    def census(self, keep_groups: bool = False) -> Confusion:
        return self._whole.census(keep_groups)

    def confusion(self, amounts: Amounts | None = None, keep_groups: bool = False) -> Confusion:
        return self._whole.confusion(amounts, keep_groups)

    def ranking(self, cls: int | None, lean: Lean = "worst", balanced: bool = False) -> Ranking:
        return self._whole.ranking(cls, lean, balanced)

    def scored(self, form: ScoreForm, lean: Lean = "worst") -> Scored:
        return self._whole.scored(form, lean)

    def jointly(self, all_classes: bool) -> Tallies:
        return self._whole.jointly(all_classes)

    def curve(self, cls: int, amounts: Amounts | None = None) -> Ranking:
        rows = self.with_exact_scores((), False, amounts) if amounts else self.with_score((), cls)
        return _or_refuse(rows, self, "A sweep with per-row costs").curve(cls, amounts)

    def split(self, by: Sequence[str]) -> Mapping[SliceKey, Tallies]:
        if not by:
            return {(): self}
        return {key: Part(self, tuple(by), key) for key in self.with_labels(tuple(by)).split(by)}

    def where(self, column: str, values: tuple[str, ...]) -> "EngineData":
        def narrowed() -> Scope:
            cells = self.with_labels((column,)).table.column(column)
            slices = cells.names()
            chosen = np.isin(slices.codes, match_slices(column, slices.values, values))
            spellings = list({repr(value): value for value in cells.array[chosen]}.values())
            frame = self.scope.frame.filter(self.table.is_among(column, spellings))
            return Scope(self.table, frame, is_filtered=True)

        return replace(self, scope=_kept(self.scope.counts, ("where", column, values), narrowed))

    def at_threshold(self, threshold: float) -> "EngineData":
        self.layout.check_threshold(threshold)
        return replace(self, model=replace(self.model, threshold=threshold))

    def reweighted(self, factors: Array) -> "EngineData":
        return replace(self, factors=factors if self.factors is None else self.factors * factors)

    def remember_survey(self, counted: Counted) -> None:
        """The count that validated the table also answers the first questions about it."""
        key = ("predictions", None) if self.model.predicts_by_column else ("labels",)
        self._rows((*key, (), False), partial(self.rows_of, counted, ()))

    def with_labels(self, by: By, groups: bool = False) -> Rows:
        """Any count that has the labels. One with the predictions is likely to be needed anyway."""
        try:
            if self.has_predictions:
                return self.with_predictions(by, groups)
        except InputError:
            pass  # What is wrong with the scores is no reason to refuse a question about labels.
        return self._rows(
            ("labels", by, groups), partial(self.count_rows, self.scope.frame, {}, by, groups)
        )

    def with_predictions(
        self, by: By, groups: bool = False, amounts: Amounts | None = None
    ) -> Rows:
        def build() -> Rows:
            frame, keys = self.model.predict(self.scope.frame, "guess"), {"guess": nw.col("guess")}
            return self.count_rows(frame, keys, by, groups, amounts)

        groups = groups and self.labels.roles.groups is not None
        return self._rows(
            ("predictions", self.model.threshold, by, groups, *(amounts or {}).items()), build
        )

    def with_exact_scores(
        self, by: By, groups: bool, amounts: Amounts | None = None
    ) -> Rows | None:
        """Every class's score, if there are few enough combinations of them."""

        def build() -> Rows | None:
            frame, keys = self.scope.frame, score_keys(self.model, "score")
            if not self.layout.owners:
                frame, keys = self.model.predict(frame, "guess"), keys | {"guess": nw.col("guess")}
            limit = min(MAX_EXACT * self._parts(by), MAX_ENTRIES)
            counted = self.count(frame, Grouping(keys), by, groups, amounts, limit)
            if counted is None:
                return None
            return self.rows_of(counted, by, self.model.exact_scores(counted, "score"))

        return self._rows(("scores", by, groups, *(amounts or {}).items()), build)

    def with_score(self, by: By, cls: int, every_class: bool = False) -> Rows:
        """The score that ranks one class: exact if that is cheap, and else in buckets."""
        place = self.layout.place_of(cls)[0]
        if self.size <= MAX_EXACT and (rows := self.with_exact_scores(by, False)):
            return rows
        every_class = every_class or self.factors is not None
        key = "buckets", by, place, every_class and len(self.classes) > 2
        return self._rows(key, partial(self._bucketed, by, place, every_class))

    def count(
        self,
        frame: Frame,
        grouping: Grouping,
        by: By,
        groups: bool = False,
        amounts: Amounts | None = None,
        limit: int = MAX_ENTRIES,
    ) -> Counted | None:
        """Group by the labels and the slices too, and check any cost columns on the way."""
        table, roles = self.table, self.labels.roles
        keys = {"truth": table.raw(roles.truth), **grouping.keys}
        keys |= {f"by{at}": table.raw(name) for at, name in enumerate(by)}
        keys |= {"group": table.raw(roles.groups)} if groups and roles.groups else {}
        weight = table.numbers(roles.weight) if roles.weight else nw.lit(1.0)
        costs = {name: table.resolve(name, "a cost") for name in amounts or ()}
        checks = number_checks(table, list(costs.values()))
        sums = {
            f"amount{at}": table.numbers(name) * weight for at, name in enumerate(costs.values())
        }
        grouping = Grouping(
            keys, {**grouping.lowest, **checks.lowest}, {**grouping.highest, **checks.highest}, sums
        )
        counted = count(table, frame, grouping, roles.weight, limit)
        if counted is None or not amounts:
            return counted
        for at, name in enumerate(amounts):
            check_numbers(table, counted, at, costs[name], "cost", may_be_negative=amounts[name])
        totals = {name: counted.floats(f"amount{at}") for at, name in enumerate(amounts)}
        return replace(counted, mass=replace(counted.mass, amounts=totals))

    def count_rows(
        self,
        frame: Frame,
        keys: Mapping[str, nw.Expr],
        by: By,
        groups: bool,
        amounts: Amounts | None = None,
    ) -> Rows:
        counted = self.count(frame, Grouping(keys), by, groups, amounts)
        if counted is None:
            raise too_many_groups(self.table, "These slices or groups", "Use coarser ones.")
        return self.rows_of(counted, by)

    def rows_of(
        self,
        counted: Counted,
        by: By,
        scores: Scores | None = None,
        guess: str = "guess",
        truth: Array | None = None,
    ) -> Rows:
        table, result = self.table, counted.result
        if truth is None:
            truth = self._truth(counted)
        slices = ColumnTable(
            [table.renamed(result, f"by{at}", name) for at, name in enumerate(by)], table.origin
        )
        given = self.model.predictions(counted, guess) if guess in result.names else None
        return Rows(Sheet(slices, table.origin, self.classes, truth, counted.mass, given, scores))

    def _truth(self, counted: Counted) -> Array:
        column = self.table.renamed(counted.result, "truth", self.labels.roles.truth)
        return Labels.of(column, "label").encode(self.labels.classes)

    def _rows(self, key: Hashable, build: Callable[[], R]) -> R:
        """Views of one scope share its counts. Reweighting needs no new one."""
        rows = _kept(self.scope.counts, (self.model.table, key), build)
        if rows is None or self.factors is None:
            return rows
        return _kept(self._views, key, partial(rows.reweighted, self.factors))

    def _parts(self, by: By) -> int:
        return len(self.with_labels(by).split(by))

    def _bucketed(self, by: By, place: int, every_class: bool) -> Rows:
        layout, key = self.layout, nw.col("key")
        owner, frame = layout.owners[place], self.model.key(self.scope.frame, place, "key")
        # Unless the other classes must be told apart, they are counted as one.
        is_coarse = not every_class or len(self.classes) == 2
        is_owner = self.table.is_among(
            self.labels.roles.truth, self.labels.spellings.get(owner, ())
        )
        truth_key = {"truth": flag(is_owner)} if is_coarse else {}

        def truth_of(counted: Counted) -> Array:
            if not is_coarse:
                return self._truth(counted)
            return np.where(counted.floats("truth") > 0, np.int32(owner), np.int32(owner == 0))

        def count_buckets(bucket: nw.Expr, limit: int = MAX_ENTRIES) -> Buckets | None:
            grouping = Grouping({**truth_key, "bucket": bucket}, {"low": key}, {"high": key})
            counted = self.count(frame, grouping, by, limit=limit)
            return Buckets.of(counted, truth_of(counted) == owner) if counted else None

        parts = self._parts(by) * (2 if is_coarse else len(self.classes))
        facts = cast(ScoreFacts, self.model.facts)
        if self.model.roles.confidence:
            facts = replace(
                facts, low=min(facts.low, 1 - facts.high), high=max(facts.high, 1 - facts.low)
            )
        buckets = fine_enough(key, layout, facts, parts, count_buckets)
        if buckets is None:
            raise too_many_groups(self.table, "A score metric in these slices", "Use fewer slices.")
        counted, low, high = (
            buckets.counted,
            buckets.low,
            None if buckets.is_exact else buckets.high,
        )
        if high is not None and buckets.size <= MAX_EXACT // 4:
            # So few buckets may hold few scores, some of which are merely very close.
            limit = min(MAX_EXACT * self._parts(by), MAX_ENTRIES)
            if exact := self.count(frame, Grouping({**truth_key, "low": key}), by, limit=limit):
                counted, low, high = exact, exact.floats("low"), None
        dtype = np.float64 if layout.kind == "logits" else self.model.dtype
        upper = None if high is None else high.astype(dtype, copy=False)
        scores = Scores(replace(layout, owners=[owner]), low.astype(dtype, copy=False)[None], upper)
        return self.rows_of(counted, by, scores, truth=truth_of(counted))


@dataclass(frozen=True, eq=False)
class Part:
    """One slice. The count behind it covers all the slices, and is made once."""

    data: EngineData
    by: By
    key: SliceKey

    @property
    def is_slice(self) -> bool:
        return bool(self.by) or self.data.is_slice

    @property
    def has_predictions(self) -> bool:
        return self.data.has_predictions

    def census(self, keep_groups: bool = False) -> Confusion:
        return self._of(self.data.with_labels(self.by, keep_groups)).census(keep_groups)

    def confusion(self, amounts: Amounts | None = None, keep_groups: bool = False) -> Confusion:
        rows = self.data.with_predictions(self.by, keep_groups, amounts)
        return self._of(rows).confusion(amounts, keep_groups)

    def ranking(self, cls: int | None, lean: Lean = "worst", balanced: bool = False) -> Ranking:
        self.data.layout.trust()
        if cls is None:
            return self._exact("A micro average").ranking(None)
        return self._of(self.data.with_score(self.by, cls, balanced)).ranking(cls, lean, balanced)

    def scored(self, form: ScoreForm, lean: Lean = "worst") -> Scored:
        owners = self.data.layout.owners
        if len(owners) == 1 and len(self.data.classes) == 2:
            return self._of(self.data.with_score(self.by, owners[0])).scored(form, lean)
        return self._exact("A metric of every class's score").scored(form)

    def jointly(self, all_classes: bool) -> Tallies:
        has_groups = self.data.labels.roles.groups is not None
        if not all_classes and not has_groups:
            return self
        return self._exact(
            "A bound on scores with groups, or on their average over classes,", has_groups
        )

    def _exact(self, what: str, groups: bool = False) -> Rows:
        return self._of(_or_refuse(self.data.with_exact_scores(self.by, groups), self.data, what))

    def _of(self, rows: Rows) -> Rows:
        return rows.split(self.by)[self.key]


def score_keys(model: Model, prefix: str) -> dict[str, nw.Expr]:
    return {f"{prefix}{at}": score for at, score in enumerate(model.scores)}


def _or_refuse(rows: Rows | None, data: EngineData, what: str) -> Rows:
    if rows is None:
        raise too_many_groups(
            data.table,
            what,
            "Round the scores in the engine, or gate one class's AUC or average precision.",
        )
    return rows


def _kept(cache: dict[Hashable, Any], key: Hashable, build: Callable[[], T]) -> T:
    if key not in cache:
        cache[key] = build()
    return cache[key]  # type: ignore[no-any-return]
