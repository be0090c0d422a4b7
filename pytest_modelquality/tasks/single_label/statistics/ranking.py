"""A metric of one class's ranking, or an average of those."""

from ....core.dataset import Tallies
from ....core.estimate import NoInfluence
from ....core.statistic import BucketEnd
from ...classes.kinds import RankingMetric
from ...classes.of_rankings import OfRankings, RankingEstimate, Rankings
from ...classes.ranking import Ranking
from ..tallies import Census, Entries, RankingOf
from .scores import ONE_CLASS, ScoreStatistic


class RankingStatistic(OfRankings, ScoreStatistic[Rankings]):
    metric: RankingMetric
    one_sided = ONE_CLASS.note

    def tally(self, data: Tallies, end: BucketEnd = "worst", entries: Entries = "any") -> Rankings:
        if self.members is None or self.average == "micro":
            return [data.tally(RankingOf(self.cls, end, entries=entries))]
        actual, balanced = self.margins(data).actual, self.metric.is_balanced(self.parameters)
        return [
            data.tally(RankingOf(cls, end, balanced, entries)) if actual[cls] else None
            for cls in self.members.tolist()
        ]

    def group_count(self, data: Tallies) -> int:
        return data.tally(Census(keep_groups=True)).mass.group_count

    def ranking_of(self, data: Tallies, cls: int | None) -> Ranking:
        return data.tally(RankingOf(cls))

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> RankingEstimate:
        if self.average == "micro":
            raise NoInfluence
        return RankingEstimate(self, self.tally(data, end, "rows" if self.average else "groups"))

    def is_bucketed(self, tally: Rankings) -> bool:
        return any(ranking.bucketed for ranking in tally if ranking)
