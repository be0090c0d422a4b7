"""Which kinds of error a span tagger makes, and which of them grew."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.results import Check, TextTable
from ...base.wording import amount, printable
from ...core.dataset import Tallies
from ...core.pair import Pair
from ...evidence import TABLE_ROWS, Evidence, sides_of
from ...gates.findings import Finding
from ..classes.evidence import found_and_false, of_the_weakest
from ..classes.statistic import ClassifierStatistic
from ..taggers.evidence import LabelsExplainer
from ..taggers.output import tagger
from ..taggers.tallies import TaggingOf
from .spans import Spans

KINDS = ("missed", "invented", "wrong type", "wrong boundary")
_MISSED, _INVENTED, _WRONG_TYPE, _WRONG_BOUNDARY = range(len(KINDS))


class Errors(NamedTuple):
    """Counts of each of the `KINDS`, whatever the rows weigh."""

    total: Array
    by_type: Array
    """A confusion of two types counts for both."""

    @classmethod
    def of(cls, data: Tallies) -> Self:
        """A true and a false span that overlap are one error, and not two."""
        tagging = data.tally(TaggingOf())
        missed, false = cast(Spans, tagging.missed), cast(Spans, tagging.false_alarms)
        of_missed, of_false = _kinds(missed, false, _MISSED), _kinds(false, missed, _INVENTED)
        total = np.bincount(np.append(of_missed, of_false[of_false == _INVENTED]), None, len(KINDS))
        is_foreign = ~false.overlap(missed, of_its_type=True)
        by_type = np.zeros((tagging.width, len(KINDS)), int)
        np.add.at(by_type, (missed.labels, of_missed), 1)
        np.add.at(by_type, (false.labels[is_foreign], of_false[is_foreign]), 1)
        return cls(total, by_type)

    def about(self, statistic: ClassifierStatistic) -> Array:
        return self.total if statistic.cls is None else self.by_type[statistic.cls]


def _kinds(wrong: Spans, other: Spans, if_alone: int) -> Array:
    reasons = [wrong.share_a_place(other), wrong.overlap(other)]
    return np.select(reasons, [_WRONG_TYPE, _WRONG_BOUNDARY], if_alone)


class SpansExplainer(LabelsExplainer):
    def errors(self, check: Check, statistic: ClassifierStatistic, part: Tallies) -> Iterator[str]:
        if not statistic.metric.needs_predictions:
            return
        tagging = part.tally(TaggingOf())
        spans = "spans" if tagging.mass.is_plain else "weighted spans"
        if statistic.cls is None:
            yield from of_the_weakest(statistic, part)
        else:
            counts, of = tagging.counts.of(statistic.cls), _of(statistic)
            words = f"{spans}{of} were found", f"predicted {spans}{of} are wrong"
            yield from filter(None, found_and_false(check, statistic, counts, *words))
        kinds = zip(Errors.of(part).about(statistic), KINDS, strict=True)
        if made := [f"{amount(count)} {kind}" for count, kind in kinds if count]:
            yield f"Errors{_of(statistic)}: {', '.join(made)}."

    def changes(self, failed: Finding, pair: Pair, focus: Sequence[int]) -> Evidence:
        shared = super().changes(failed, pair, focus)
        if failed.check.drop is None:
            return shared
        statistic = cast(ClassifierStatistic, failed.statistic)
        sides, where = sides_of(failed, pair, statistic)
        old, new = Errors.of(sides.old), Errors.of(sides.new)
        was, now = old.about(statistic), new.about(statistic)
        order = [kind for kind in np.argsort(was - now, kind="stable") if now[kind] > was[kind]]
        grown = [f"{KINDS[kind]} {_from_to(was[kind], now[kind])}" for kind in order]
        line = f"Errors{_of(statistic)}{where} that grew: {', '.join(grown) or 'none, in number'}."
        table = _growth_table(old.by_type, new.by_type, tagger(pair.new).classes.names, where)
        return replace(shared, explanation=[line, *shared.explanation], tables=[table])


def _of(statistic: ClassifierStatistic) -> str:
    return "" if statistic.cls is None else f" of type {statistic.class_name}"


def _from_to(was: int, now: int) -> str:
    return amount(now) if was == now else f"{amount(was)} to {amount(now)}"


def _growth_table(old: Array, new: Array, names: Sequence[str], where: str) -> TextTable:
    erring = np.flatnonzero((old + new).any(1))
    order = erring[np.argsort((old - new)[erring].sum(1), kind="stable")]
    cut = f" (the worst {TABLE_ROWS} of {len(order):,})" if len(order) > TABLE_ROWS else ""
    rows = [[printable(names[at]), *map(_from_to, old[at], new[at])] for at in order[:TABLE_ROWS]]
    return TextTable(f"errors{where}, baseline to candidate{cut}", ["type", *KINDS], rows)
