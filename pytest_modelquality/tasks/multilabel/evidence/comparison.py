"""What a failed comparison shows of the two taggers."""

from collections.abc import Sequence

import numpy as np

from ....base.wording import amount, counted
from ....core.pair import Pair
from ....evidence import Evidence, sides_of
from ....gates.findings import Finding
from ...classes.explaining import classes_of
from ...classes.level import OfLevel
from ...classes.ranking_evidence import explain_fall
from ..output import tagger
from ..statistics.brier import BrierMean
from ..statistics.ranking import RankingStatistic
from ..tallies import Changes
from .tables import change_table


def explain_drop(failed: Sequence[Finding], pair: Pair) -> Evidence:
    check, statistic = failed[0].check, failed[0].statistic
    if check.drop is None:
        return Evidence()
    sides, where = sides_of(failed[0], pair, statistic)
    if isinstance(statistic, RankingStatistic):
        with np.errstate(all="ignore"):
            return explain_fall(statistic, sides, where)
    if isinstance(statistic, OfLevel):
        return Evidence([statistic.described(sides.old, sides.new)])
    if isinstance(statistic, BrierMean):
        return Evidence(
            [f"The probabilities{where} are further from the true labels than they were."]
        )
    if not (tagger(pair.old).has_predictions and tagger(pair.new).has_predictions):
        return Evidence()
    changes, names = Changes.of(sides), tagger(pair.new).classes.names
    broken, fixed, raised, ended = map(len, changes.kinds)
    summary = (
        f"The candidate misses {counted(broken, 'true label')}{where} that the baseline found, "
        f"and finds {amount(fixed)} that it missed. It raises "
        f"{counted(raised, 'new false alarm')}, and drops {amount(ended)}."
    )
    beside = [finding for finding in failed if finding.check.key.slice == check.key.slice]
    return Evidence([summary], tables=[change_table(changes, names, classes_of(beside), where)])
