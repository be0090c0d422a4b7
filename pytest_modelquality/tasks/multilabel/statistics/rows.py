"""Statistics of whole rows: the mean of a value for each, and their number."""

import numpy as np

from ....base.arrays import Array
from ....core.dataset import Sides, Tallies
from ....core.statistic import WEIGHTLESS, BucketEnd, Reading
from ....inference.means import MeanEstimate
from .base import MultilabelStatistic


class RowMean(MultilabelStatistic):
    """For `average="samples"`, and for the metrics of a row's whole set."""

    def row_values(self, data: Tallies) -> Array:
        """A row with no label on either side is perfect; any other undefined one is the worst."""
        counts, metric = self.tagging(data).by_row, self.metric
        with np.errstate(all="ignore"):
            values = np.asarray(metric(counts, **self.parameters), float)
        otherwise = np.where(counts.tn == counts.total, metric.best, metric.worst)
        return np.where(np.isfinite(values), values, otherwise)

    def reading(self, data: Tallies) -> Reading:
        if not self.tagging(data).total:
            return WEIGHTLESS
        return self.defined_or(self.estimate(data).value)

    def effective_rows(self, data: Tallies) -> float | None:
        return self.tagging(data).units.effective(-1) if self.metric.is_share_of_rows else None

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> MeanEstimate:
        mass, metric = self.tagging(data).mass, self.metric
        return MeanEstimate(self.row_values(data), mass, metric.range, metric.direction)

    def variance_of_change(self, sides: Sides) -> float:
        tagging = self.tagging(sides.new)
        change = self.row_values(sides.old) - self.row_values(sides.new)
        return tagging.mass.variance(change / tagging.total)


class RowTotal(MultilabelStatistic):
    """`support` with no label named: a row counts once, however many labels it has."""

    def reading(self, data: Tallies) -> Reading:
        return Reading(float(data.size))
