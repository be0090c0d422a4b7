"""A metric of one class's ranking, or an average of those; and their influences."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...core.dataset import Tallies
from ...core.mass import Mass
from ...core.rows import Stack
from ...core.statistic import BucketEnd, Estimate, ImaginedRow, NoInfluence, Reading
from .kinds import RankingMetric
from .ranking import Entries, Ranking
from .ranking_metrics import AtCutoff, Slopes, auc, auc_by_slice
from .statistic import ONE_CLASS, ClassifierStatistic

Rankings = Sequence[Ranking | None]
"""One for each member of an average, and None for a member that has no rows."""


class RankingStatistic(ClassifierStatistic):
    metric: RankingMetric

    def tally(self, data: Tallies, end: BucketEnd = "worst", entries: Entries = "any") -> Rankings:
        if self.members is None or self.average == "micro":
            return [data.tally(self.scheme.ranking(self.cls, end, entries=entries))]
        actual, balanced = self.margins(data).actual, self.metric.is_balanced(self.parameters)
        return [
            data.tally(self.scheme.ranking(cls, end, balanced, entries)) if actual[cls] else None
            for cls in self.members.tolist()
        ]

    def ranking_of(self, data: Tallies, cls: int | None) -> Ranking:
        return data.tally(self.scheme.ranking(cls))

    def read(self, data: Tallies) -> Reading:
        if self.metric.needs_one_list and self.margins(data, keep_groups=True).mass.group_count > 1:
            raise InputError(
                f"{self.metric.name} would take the top of the whole table, and its rows are in "
                'groups. For the top of each query, pass by="that column" with reduce="mean"; for '
                "one list, leave out groups=."
            )
        return super().read(data)

    def read_stack(self, stack: Stack) -> Sequence[Reading]:
        if self.cls is None or self.metric is not auc or self.parameters.get("max_fpr", 1) != 1:
            return ()
        entries = self.ranking_of(stack.rows, self.cls).entries
        values, positives = auc_by_slice(entries, stack).tolist(), stack.totals(entries.is_positive)
        return [
            Reading(value) if math.isfinite(value) else self._one_sided(found)
            for value, found in zip(values, positives.tolist(), strict=True)
        ]

    def reading(self, data: Tallies) -> Reading:
        worst = self.evaluate(tally := self.tally(data))
        if not any(ranking.bucketed for ranking in tally if ranking):
            return worst
        return self.from_buckets(worst, lambda: self.evaluate(self.tally(data, "best")))

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> "RankingEstimate":
        if self.average == "micro":
            raise NoInfluence
        rankings = self.tally(data, end, "rows" if self.average else "groups")
        mass = next(ranking for ranking in rankings if ranking).entries.mass
        return RankingEstimate(self, rankings, mass, self.metric.range)

    def evaluate(self, tally: Rankings) -> Reading:
        rankings = [ranking for ranking in tally if ranking]
        if self.cls is not None and not (rankings[0].positives and rankings[0].negatives):
            return self._one_sided(rankings[0].positives)
        if not rankings or not all(ranking.positives and ranking.negatives for ranking in rankings):
            one_sided = Reading(math.nan, f"it needs rows with and rows without each {self.noun}")
            return ONE_CLASS if self.scheme.is_exclusive else one_sided
        if self.average in (None, "micro"):
            value = self.apply(rankings[0])
            return self.defined_or(value, value.note if isinstance(value, AtCutoff) else "")
        values = self.member_values(tally)
        if not np.isfinite(values[[bool(ranking) for ranking in tally]]).all():
            return self.defined_or(math.nan)
        return self.defined_or(*self.averaged(values, member_weights(tally)))

    def member_values(self, tally: Rankings) -> Array:
        return np.array([self.apply(one) if one else np.nan for one in tally])

    def _one_sided(self, positives: float) -> Reading:
        which, name = "every" if positives else "no", f"{self.noun} {self.class_name}"
        return Reading(math.nan, f"it needs positives and negatives, and {which} row is of {name}")


class RankingEstimate(Estimate):
    statistic: RankingStatistic
    rankings: Rankings
    entries: Mass
    scale: tuple[float, float]
    added: ImaginedRow | None = None

    @cached_property
    def value(self) -> float:
        return self.statistic.evaluate(self.rankings).value

    @cached_property
    def mass(self) -> Mass:
        return self.entries.plus(self.added.weight) if self.added else self.entries

    def slopes(self) -> Array:
        total = np.zeros(self.entries.size + bool(self.added))
        for member, ranking, slopes in self._member_slopes():
            cells = ranking.entries.cells
            total[: len(cells)] += np.concatenate(slopes)[cells]
            if self.added:
                total[-1] += _slope_of_added(member, self.added, slopes)
        return total

    def variance(self) -> float:
        """One class of independent rows needs only the tally, and no row's place in it."""
        if len(self.rankings) > 1 or self.entries.groups is not None:
            return super().variance()
        ((member, ranking, slopes),) = self._member_slopes()
        variance = ranking.entries_variance(slopes)
        if self.added:
            variance += (self.added.weight * _slope_of_added(member, self.added, slopes)) ** 2
        return variance

    def extreme_rows(self, sign: int, heaviest: Array) -> Sequence[ImaginedRow]:
        """A row of the class hurts as a positive, and one of another class as a negative."""
        members = self.statistic.member_classes
        if self.statistic.cls is not None:
            other = np.argmax(np.where(np.arange(len(heaviest)) == members[0], -1, heaviest))
            classes = {members[0], other}
        else:
            weights = member_weights(self.rankings)
            leverage = np.where(weights > 0, heaviest[members] / weights, 0)
            classes = {members[np.argmax(leverage)], members[np.argmax(weights)]}
        is_right = sign == self.statistic.metric.direction
        return [ImaginedRow(int(cls), heaviest[cls], is_right) for cls in sorted(classes)]

    def corrected(self, row: ImaginedRow) -> ImaginedRow:
        return row._replace(outcome=True)

    def plus(self, row: ImaginedRow) -> Self:
        rankings = [
            ranking and ranking.plus(*_place(member, row), row.weight)
            for member, ranking in zip(self.statistic.member_classes, self.rankings, strict=True)
        ]
        return replace(self, rankings=rankings, added=row)

    def _member_slopes(self) -> Iterator[tuple[int, Ranking, Slopes]]:
        statistic, weights = self.statistic, member_weights(self.rankings)
        influence = statistic.metric.influence
        members, shares = statistic.member_classes, statistic.shares(weights)
        for member, ranking, share in zip(members, self.rankings, shares, strict=True):
            if ranking is None:
                continue
            if not influence or (slopes := influence(ranking, **statistic.parameters)) is None:
                raise NoInfluence
            positive, tied, above = slopes if share == 1 else (share * slope for slope in slopes)
            if statistic.average == "weighted":
                lead = statistic.apply(ranking) - self.value
                positive = positive + lead / weights.sum()
            yield member, ranking, (positive, tied, above)


def _slope_of_added(member: int, row: ImaginedRow, slopes: Slopes) -> float:
    is_positive, on_top = _place(member, row)
    return float(slopes[0 if is_positive else 1][0 if on_top else -1])


def _place(member: int, row: ImaginedRow) -> tuple[bool, bool]:
    """In one class's ranking: whether the row is a positive, and whether it is on top."""
    return row.stratum == member, (row.stratum == member) == row.outcome


def member_weights(tally: Rankings) -> Array:
    return np.array([ranking.positives if ranking else 0.0 for ranking in tally])
