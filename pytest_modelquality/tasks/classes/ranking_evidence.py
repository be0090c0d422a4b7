"""What a failure shows of a ranking: what a few cut-offs do, and how far it fell."""

import numpy as np

from ...base.arrays import Array
from ...base.results import TextTable
from ...base.wording import amount, counted, number, printable
from ...core.dataset import Sides, Tallies
from ...evidence import Evidence
from .of_rankings import OfRankings
from .ranking import Ranking

_RECALLS = (0.25, 0.5, 0.75, 0.9, 1.0)


def buried(ranking: Ranking) -> float:
    """The positives that score below the median of the negatives."""
    return float(ranking.positive[ranking.fp_above >= ranking.negatives / 2].sum())


def cutoff_table(statistic: OfRankings, part: Tallies, cls: int) -> TextTable:
    ranking = statistic.ranking_of(part, cls)
    steps = np.unique(_steps_at_recalls(ranking))
    rows = [
        [
            f"{ranking.to_cutoff(ranking.scores[step]):.4g}",
            amount(ranking.tp[step]),
            amount(ranking.positives - ranking.tp[step]),
            amount(ranking.fp[step]),
            number(ranking.tp[step] / ranking.positives),
            number(ranking.precision[step]),
        ]
        for step in steps.tolist()
    ]
    header = ["cut-off", "found", "missed", "false alarms", "recall", "precision"]
    return TextTable(f"{_named(statistic, cls)} at some cut-offs", header, rows)


def explain_fall(statistic: OfRankings, sides: Sides, where: str) -> Evidence:
    cls = _most_fallen(statistic.over(sides.old, sides.new), sides)
    old, new = (statistic.ranking_of(side, cls) for side in (sides.old, sides.new))
    of = "" if cls is None else f" of {_named(statistic, cls)}"
    summary = (
        f"{amount(buried(new))} of {counted(new.positives, 'row')}{of}{where} score below the "
        f"median of the other rows; in the baseline, {amount(buried(old))} did."
    )
    return Evidence([summary], tables=[_false_alarms(f"to find rows{of}{where}", old, new)])


def _most_fallen(statistic: OfRankings, sides: Sides) -> int | None:
    if statistic.average in (None, "micro"):
        return statistic.cls
    old, new = (statistic.member_values(statistic.tally(side)) for side in (sides.old, sides.new))
    falls = np.nan_to_num(statistic.metric.direction * (old - new), nan=-np.inf)
    return int(statistic.member_classes[falls.argmax()])


def _false_alarms(purpose: str, old: Ranking, new: Ranking) -> TextTable:
    before, after = (ranking.fp[_steps_at_recalls(ranking)] for ranking in (old, new))
    rows = [
        [number(recall, 2), amount(was), amount(now)]
        for recall, was, now in zip(_RECALLS, before, after, strict=True)
    ]
    return TextTable(f"false alarms {purpose}", ["recall", "baseline", "candidate"], rows)


def _steps_at_recalls(ranking: Ranking) -> Array:
    return np.searchsorted(ranking.tp, np.multiply(_RECALLS, ranking.positives * (1 - 1e-12)))


def _named(statistic: OfRankings, cls: int) -> str:
    return f"{statistic.noun} {printable(statistic.classes.names[cls])}"
