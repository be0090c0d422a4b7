"""Why a score metric failed: what no skill would give, and what a few cut-offs do."""

from collections.abc import Iterator

import numpy as np

from ....base.results import Check, TextTable
from ....base.wording import amount, number, whole_name
from ....core.dataset import Tallies
from ...classes.ranking_evidence import buried, cutoff_table
from ...classes.ranking_metrics import ap_over_prevalence, auc
from ..metrics.probabilities import calibration_bins
from ..statistics.base import SingleLabelStatistic
from ..statistics.ranking import RankingStatistic
from ..statistics.scores import LevelStatistic, ScoredStatistic
from ..tallies import Census, RankingOf, ScoredOf


def explain_scores(check: Check, statistic: SingleLabelStatistic, part: Tallies) -> Iterator[str]:
    if isinstance(statistic, LevelStatistic):
        yield statistic.described(part)
        return
    census, no_skill = part.tally(Census()), statistic.read(statistic.constant_model(part)).value
    constant = f"Constant scores would give {number(no_skill)}."
    if isinstance(statistic, ScoredStatistic) and statistic.metric.form == "confidence":
        return  # Constant scores are calibrated, and that says nothing.
    if statistic.cls is None:
        if ranked := _weakest_members(statistic, part):
            names = [f"{whole_name(census.classes[k])} {number(value)}" for k, value in ranked[:3]]
            constant = f"The weakest classes: {', '.join(names)}. {constant}"
        yield constant
        return
    ranking, name = part.tally(RankingOf(statistic.cls)), statistic.class_name
    yield (
        f"{amount(ranking.positives)} of {amount(census.total)} rows are of class {name} "
        f"(prevalence {ranking.prevalence:.3g}). {constant}"
    )
    if low := buried(ranking):
        yield f"{amount(low)} of them scored below the median of the other rows."
    if statistic.metric is auc and (check.value or 0) < 0.5:
        yield f"Below 0.5 is worse than chance: check that a high score means class {name}."
    if statistic.metric is ap_over_prevalence and (check.min or 0) * ranking.prevalence > 1 + 1e-12:
        best = number(1 / ranking.prevalence)
        yield f"This limit can never be met: a perfect model gives 1 / prevalence = {best}."


def score_focus(statistic: SingleLabelStatistic, part: Tallies) -> list[int]:
    if statistic.cls is not None:
        return [statistic.cls]
    return [cls for cls, _ in _weakest_members(statistic, part)[:1]]


def score_tables(statistic: SingleLabelStatistic, part: Tallies) -> Iterator[TextTable]:
    if isinstance(statistic, RankingStatistic):
        for cls in score_focus(statistic, part):
            yield cutoff_table(statistic, part, cls)
    elif isinstance(statistic, ScoredStatistic) and statistic.metric.form != "order":
        yield _reliability(part)


def _weakest_members(statistic: SingleLabelStatistic, part: Tallies) -> list[tuple[int, float]]:
    if not isinstance(statistic, RankingStatistic) or statistic.average == "micro":
        return []
    values = statistic.member_values(statistic.tally(part))
    order = np.argsort(statistic.metric.direction * values, kind="stable")
    return [
        (int(statistic.member_classes[at]), values[at]) for at in order if np.isfinite(values[at])
    ]


def _reliability(part: Tallies, bins: int = 5) -> TextTable:
    weights, stated, observed = calibration_bins(part.tally(ScoredOf("confidence")), bins)
    rows = [
        [f"{at / bins:.1f} to {(at + 1) / bins:.1f}", amount(w), number(s / w), number(o / w)]
        for at, (w, s, o) in enumerate(zip(weights, stated, observed, strict=True))
        if w
    ]
    return TextTable("stated against observed", ["probability", "rows", "stated", "observed"], rows)
