"""A metric of one class against the rest, or an average of those: its value, bounds and test."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.wording import name_list
from ...core.dataset import Sides, Tallies, kept
from ...core.mass import Mass
from ...core.rows import Stack
from ...core.statistic import WEIGHTLESS, Estimate, ImaginedRow, NoInfluence, Reading
from ...inference.bounds import beta_edge
from .counts import ClassTally, Counts, PairedTally
from .kinds import CountsMetric
from .statistic import LabelStatistic

_TN = Counts._fields.index("tn")


class CountsStatistic(LabelStatistic):
    metric: CountsMetric

    def tally(self, data: Tallies, keep_groups: bool = False) -> ClassTally:
        tally = self.margins(data, keep_groups)
        return tally if self.metric.is_weighted else tally.without_weights

    def covered(self, sides: Sequence[Tallies]) -> Array:
        counts = Counts(*np.sum([self.tally(side).counts for side in sides], axis=0))
        return np.flatnonzero(counts.positives + counts.flagged * self.metric.covers_predicted)

    def read(self, data: Tallies) -> Reading:
        if self.cls is not None:
            value = self._for_each_class(self.tally(data), self._values_by_class)[self.cls]
            if math.isfinite(value):
                return Reading(value)
        return super().read(data)

    def read_stack(self, stack: Stack) -> Sequence[Reading]:
        if self.cls is None or not self.metric.reads_answers:
            return ()
        if (counts := self.scheme.counts_by_slice(stack, self.cls)) is None:
            return ()
        with np.errstate(all="ignore"):
            values = np.broadcast_to(self.apply(counts), counts.tp.shape)
        return list(map(self.defined_or, values.tolist()))

    def reading(self, data: Tallies) -> Reading:
        tally, members = self.tally(data), len(self.member_classes)
        if not tally.total:
            return WEIGHTLESS
        value, note = self._value_and_note(tally.counts)
        is_of_positives = self.average in ("micro", "weighted") and not math.isfinite(value)
        if not members or (is_of_positives and not tally.actual.any()):
            return Reading(math.nan, f"no row has any {self.noun}")
        if note and (names := self._hopeless(tally.counts)):
            note = f"no model has a {self.metric.name} for {name_list(names)} on these labels"
            return Reading(math.nan, note)
        is_of_all = self.average == "macro" and not (data.is_slice or self.scheme.is_exclusive)
        if is_of_all and not note and (left_out := len(self.classes) - members):
            note = f"without the {self.noun}s that no row has ({left_out:,})"
        return self.defined_or(value, note)

    @np.errstate(all="ignore")
    def signatures(self, sides: Sides) -> Mapping[str | None, Hashable]:
        is_plain = self.metric.smooth and self.metric.reads_answers and not self.metric.no_skill
        if not is_plain or (paired := self.scheme.paired(sides)) is None:
            return {}
        old, new = (self._values_by_class(self.tally(side)) for side in (sides.old, sides.new))
        units, size = self.tally(sides.new, keep_groups=True).units, len(self.classes)
        variances = self._for_each_class(paired, self._variances_of_change)
        numbers = np.column_stack([old, new, variances, units.weights[:size], units.squares[:size]])
        # Why a value is undefined is said with the class's name.
        defined = np.flatnonzero(np.isfinite(numbers).all(1)).tolist()
        return {self.classes.names[cls]: numbers[cls].tobytes() for cls in defined}

    def rests_on(self, data: Tallies) -> tuple[float, str]:
        if self.cls is None or self.metric.rests_on is None:
            return super().rests_on(data)
        rows = self.margins(data).rows[self.cls]
        return {
            "positives": (rows, f" of {self.noun} {self.class_name}"),
            "negatives": (data.size - rows, f" not of {self.noun} {self.class_name}"),
            "total": (data.size, ""),
        }[self.metric.rests_on]

    def effective_rows(self, data: Tallies) -> float | None:
        if self.cls is None or self.metric.rests_on != "positives":
            return None
        return self.tally(data, keep_groups=True).units.effective(self.cls)

    def ready_bound(self, data: Tallies, confidence: float, sign: int) -> float | None:
        if self.cls is None or not (self.metric.smooth and math.isfinite(sum(self.metric.range))):
            return None
        self.enough_units(tally := self.tally(data, keep_groups=True))
        return float(self._for_each_class(tally, self._bounds, confidence, sign)[self.cls])

    def variance_of_change(self, sides: Sides) -> float:
        """With the slopes taken between the two models, which makes it McNemar's for a rate."""
        if not self.metric.smooth or (paired := self.scheme.paired(sides)) is None:
            raise NoInfluence
        if self.cls is not None:
            return float(self._for_each_class(paired, self._variances_of_change)[self.cls])
        return paired.new.mass.variance(paired.contributions.slopes(self.slopes(paired.midpoint)))

    def estimate_of(self, tally: ClassTally) -> "CountsEstimate":
        return CountsEstimate(self, tally, self.metric.range)

    def values(self, tally: "ClassTally | CountsEstimate") -> Any:
        return self._value_and_note(tally.counts)[0]

    def selected(self, counts: Counts) -> Counts:
        """What the metric is applied to: one class's counts, each member's, or their sum."""
        counts = counts.of(self.members if self.cls is None else self.cls)
        return counts.map(lambda count: count.sum(0)) if self.average == "micro" else counts

    def slopes(self, counts: Counts) -> Counts:
        """How the value moves with each count of each class."""
        selected, members = self.selected(counts), self.member_classes
        slopes = np.reshape(self.metric.slopes(selected, **self.parameters), (len(counts), -1))
        every = np.zeros((len(counts), len(self.classes)))
        every[:, members] = self.shares(selected.positives) * slopes
        tp, fp, fn, tn, void = every
        if self.average != "weighted":
            return Counts(tp, fp, fn, tn, void)
        # A positive also adds to its class's share of the average.
        own = np.zeros(len(tp))
        own[members] = self.or_worst(self.apply(selected))
        lead = (own - self._value_and_note(counts)[0]) / counts.positives.sum()
        return Counts(tp + lead, fp, fn + lead, tn, void)

    def _value_and_note(self, counts: Counts) -> tuple[Any, str]:
        selected = self.selected(counts)
        if self.average in (None, "micro"):
            return self.apply(selected), ""
        return self.averaged(self.apply(selected), selected.positives)

    def _hopeless(self, counts: Counts) -> Sequence[str]:
        """The members for which even a perfect model would leave the metric undefined."""
        perfect = self.selected(counts).perfect()
        is_undefined = ~np.isfinite(self.apply(perfect))
        return self.names_of(self.member_classes[is_undefined & (perfect.tp > 0)])

    def _for_each_class(
        self, tally: ClassTally | PairedTally, work: Callable[..., Any], *how: Any
    ) -> Any:
        """Thousands of classes may ask, and the work for all costs no more than for one."""
        key = work.__name__, self.metric, self.key.parameters, *how
        return kept(tally.memo, key, lambda: work(tally, *how))

    @np.errstate(all="ignore")
    def _values_by_class(self, tally: ClassTally) -> Any:
        """NaN for a class with no rows, which takes the slower path that says why."""
        return np.where(tally.counts.positives > 0, self.apply(tally.counts), np.nan).tolist()

    def _variances_of_change(self, paired: PairedTally) -> Array:
        slopes = self.metric.slopes(paired.midpoint, **self.parameters)
        return paired.contributions.variances(slopes)

    @np.errstate(all="ignore")
    def _bounds(self, tally: ClassTally, confidence: float, sign: int) -> Array:
        """Every class's, as `bound` gives them one by one."""
        counts, (positive, negative) = tally.counts, tally.heaviest_by_class()
        # One more row for each class: a true or a false positive, a false or a true negative.
        rows = np.eye(4, len(counts))[..., None] * np.array([positive, negative] * 2)[:, None]
        values = np.array([self.apply(counts.plus(row)) for row in rows])
        worst = np.nan_to_num(sign * values, nan=-np.inf).argmax(0)
        added, value = np.choose(worst, rows), np.choose(worst, values)
        slopes = self.metric.slopes(counts.plus(added), **self.parameters)
        variance = tally.contributions.variances(slopes) + (added * slopes).sum(0) ** 2
        edges = beta_edge(value, variance, self.metric.range, confidence, sign)
        return np.asarray((np.minimum if sign < 0 else np.maximum)(edges, self.apply(counts)))


class CountsEstimate(Estimate):
    """An imagined row's outcome is the share of its weight in each count of each class."""

    statistic: CountsStatistic
    tally: ClassTally
    scale: tuple[float, float]
    added: ImaginedRow | None = None

    @cached_property
    def counts(self) -> Counts:
        counts, row = self.tally.counts, self.added
        return counts.plus(row.weight * row.outcome) if row else counts

    @cached_property
    def value(self) -> float:
        return float(self.statistic.values(self))

    @cached_property
    def mass(self) -> Mass:
        mass = self.tally.mass
        return mass if self.added is None else mass.plus(self.added.weight)

    def slopes(self) -> Array:
        slopes = self.statistic.slopes(self.counts)
        of_rows = self.tally.contributions.slopes(slopes)
        if self.added is None:
            return of_rows
        return np.append(of_rows, (self.added.outcome * slopes).sum())

    def extreme_rows(self, sign: int, heaviest: Array) -> Sequence[ImaginedRow]:
        return [self.statistic.scheme.worst_row(self, sign, heaviest)]

    def corrected(self, row: ImaginedRow) -> ImaginedRow:
        return row._replace(outcome=np.array(Counts(*row.outcome).perfect()))

    def plus(self, row: ImaginedRow) -> Self:
        return replace(self, added=row)

    def worst_row_of(self, classes: int, sign: int, heaviest: Array) -> ImaginedRow:
        """One that touches so many classes, each where it pulls most.

        `heaviest` is the weight of each class's heaviest unit, and last of the heaviest of all.
        """
        weight, members = heaviest[-1], self.statistic.member_classes
        own = heaviest[members] / weight  # Over 1 where a row has a class several times.
        shares = np.array([own, np.maximum(own, 1), own, 0 * own])  # In the order of the counts.
        pulls = np.array([sign * self._pull(at, weight, one) for at, one in enumerate(shares)])
        pulls -= pulls[_TN]
        chosen = np.argsort(-pulls.max(0), kind="stable")[:classes]
        kinds = pulls.argmax(0)[chosen]
        outcome = np.zeros((len(Counts._fields), len(self.statistic.classes)))
        outcome[kinds, members[chosen]] = shares[kinds, chosen]
        outcome[_TN] = 1 - outcome.sum(0)
        return ImaginedRow(0, weight, outcome)

    def _pull(self, count: int, weight: float, share: Array) -> Array:
        """Each member's part of the value, once a share of a new row is in one of its counts."""
        statistic, counts = self.statistic, self.statistic.selected(self.counts)
        added = np.zeros((len(counts), len(share)))
        added[count] += weight * share
        added[_TN] += weight * (1 - share)
        values = statistic.or_worst(statistic.apply(counts.plus(added)))
        return np.asarray(values * statistic.shares(counts.positives))
