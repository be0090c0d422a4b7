"""A metric of one label's ranking, or an average of those."""

from ....core.dataset import Tallies
from ....core.estimate import NoInfluence
from ....core.statistic import BucketEnd, Reading
from ...classes.of_rankings import OfRankings, RankingEstimate, Rankings
from ...classes.ranking import Ranking
from ..tallies import RankingOf
from .base import MultilabelStatistic


class RankingStatistic(OfRankings, MultilabelStatistic):
    one_sided = "it needs rows with and rows without each label"

    def tally(self, data: Tallies) -> Rankings:
        if self.average in (None, "micro"):
            return [data.tally(RankingOf(self.cls))]
        return [data.tally(RankingOf(label)) for label in self.member_classes.tolist()]

    def group_count(self, data: Tallies) -> int:
        return self.tagging(data).mass.group_count

    def ranking_of(self, data: Tallies, cls: int | None) -> Ranking:
        return data.tally(RankingOf(cls))

    def reading(self, data: Tallies) -> Reading:
        return self.evaluate(self.tally(data))

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> RankingEstimate:
        if self.average == "micro":
            raise NoInfluence
        return RankingEstimate(self, self.tally(data))
