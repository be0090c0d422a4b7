"""The kinds of metric that need one class for each row."""

from ....base.records import record
from ....core.metric import Function
from ...classes.kinds import ClassifierMetric
from ..scores.scored import ScoreForm


@record
class ConfusionMetric(ClassifierMetric, reads="confusion"):
    influence: Function | None = None
    """Gives the slope in each cell; or None, where its parameters leave it without a bound."""


@record
class ScoredMetric(ClassifierMetric, reads="scored"):
    form: ScoreForm = "probabilities"
    monotone: bool = False
    """As for a `RankingMetric`."""

    needs_scores = True
