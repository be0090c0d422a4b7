"""Which kinds of error a span tagger makes, and which of them grew."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...base.arrays import Array
from ...base.results import TextTable
from ...base.wording import amount, printable
from ...core.dataset import Sides
from ...evidence import Evidence, worst_table
from ..classes.statistic import ClassifierStatistic
from ..taggers.evidence import LabelsExplainer
from ..taggers.sets import LabelSets, ranked
from ..taggers.tallies import Tagging, TaggingOf

KINDS = ("missed", "invented", "wrong type", "wrong boundary")
_MISSED, _INVENTED, _WRONG_TYPE, _WRONG_BOUNDARY = range(len(KINDS))


class SpansExplainer(LabelsExplainer):
    found, false = "{} of type {} were found", "predicted {} of type {} are wrong"

    def totals(self, statistic: ClassifierStatistic, tagging: Tagging, marks: str) -> Iterator[str]:
        kinds = zip(_about(statistic, _errors(tagging)), KINDS, strict=True)
        if made := [f"{amount(count)} {kind}" for count, kind in kinds if count]:
            yield f"Errors{_of(statistic)}: {', '.join(made)}."

    def breakdown(
        self, statistic: ClassifierStatistic, sides: Sides, focus: Sequence[int], where: str
    ) -> Evidence:
        old, new = (_errors(side.tally(TaggingOf())) for side in (sides.old, sides.new))
        was, now = _about(statistic, old), _about(statistic, new)
        order = [kind for kind in np.argsort(was - now, kind="stable") if now[kind] > was[kind]]
        grown = [f"{KINDS[kind]} {_from_to(was[kind], now[kind])}" for kind in order]
        yield f"Errors{_of(statistic)}{where} that grew: {', '.join(grown) or 'none, in number'}."
        yield _growth_table(old[:-1], new[:-1], statistic.classes.names, where)


def _errors(tagging: Tagging) -> Array:
    """How many of each kind each type has, whatever the rows weigh; and last, all types together.

    A true and a false span that overlap are one error, which counts for both their types.
    """
    missed, false = tagging.missed, tagging.false_alarms
    of_missed, of_false = _kinds(missed, false, _MISSED), _kinds(false, missed, _INVENTED)
    is_foreign = ~_overlap(false, missed, of_its_type=True)
    counts = np.zeros((tagging.width + 1, len(KINDS)), int)
    np.add.at(counts, (missed.labels, of_missed), 1)
    np.add.at(counts, (false.labels[is_foreign], of_false[is_foreign]), 1)
    np.add.at(counts[-1], np.append(of_missed, of_false[of_false == _INVENTED]), 1)
    return counts


def _kinds(wrong: LabelSets, other: LabelSets, if_alone: int) -> Array:
    mine, theirs = ranked((wrong.rows, *wrong.places), (other.rows, *other.places))
    reasons = [np.isin(mine, theirs), _overlap(wrong, other)]
    return np.select(reasons, [_WRONG_TYPE, _WRONG_BOUNDARY], if_alone)


def _overlap(spans: LabelSets, others: LabelSets, of_its_type: bool = False) -> Array:
    """For each span, whether one of the others covers any of it."""
    mine, theirs = (one.cells if of_its_type else one.rows for one in (spans, others))
    starts, ends, their_starts, their_ends = ranked(
        *((mine, end) for end in spans.places), *((theirs, end) for end in others.places)
    )
    begun = np.sort(their_starts).searchsorted(ends)
    return np.asarray(begun > np.sort(their_ends).searchsorted(starts, "right"))


def _about(statistic: ClassifierStatistic, errors: Array) -> Array:
    return np.asarray(errors[-1 if statistic.cls is None else statistic.cls])


def _of(statistic: ClassifierStatistic) -> str:
    return "" if statistic.cls is None else f" of type {statistic.class_name}"


def _from_to(was: int, now: int) -> str:
    return amount(now) if was == now else f"{amount(was)} to {amount(now)}"


def _growth_table(old: Array, new: Array, names: Sequence[str], where: str) -> TextTable:
    erring = np.flatnonzero((old + new).any(1))
    return worst_table(
        f"errors{where}, baseline to candidate",
        ["type", *KINDS],
        erring[np.argsort((old - new)[erring].sum(1), kind="stable")].tolist(),
        lambda at: [printable(names[at]), *map(_from_to, old[at], new[at])],
    )
