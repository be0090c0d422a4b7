"""The part of the seam that is the same for every task whose metrics are means."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, ClassVar, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.results import Check, NoSkill
from ...base.wording import counted, named
from ...core.dataset import Dataset, Tallies
from ...core.inputs import Input, single_numbers
from ...core.metric import Metric, Query
from ...core.pair import Match, Pair, RowPair
from ...core.rows import Rows
from ...core.statistic import MIN_GROUPS, Statistic
from ...evidence import Evidence, cited
from ...gates.findings import Finding
from ...gates.rules import SLACK, Rule
from ...io.baselines import StoredFile
from ...table.column import Column
from ..task import Imagined, Keywords, Review, RowLoss, Task, but_for_wild_rows, overruled
from .statistic import ConstantModel, Constants, MeanMetric, MeanStatistic
from .tallies import (
    CountOf,
    HighestOf,
    MomentsOf,
    RowsWith,
    RowsWithWeight,
    VarianceOf,
    each_row,
    with_weight,
)
from .values import RELABELLED, Fetched, Numbers, Term, Values, both_sides, other_weights, values_of

_DWARFS = 10
_FEW_ROWS = 2
_HANDFUL = 10
_FEW_OF_ROWS = 0.002
_MOST_THAT_DWARF = 0.1
_FURTHER = "column_"


class MeansTask(Task):
    advice: ClassVar[str] = ""
    """What to do about gates that a useless model would pass."""

    def useless_models(self, data: Dataset, gated: Metric) -> Iterable[tuple[str, Constants]]:
        """Each under the phrase that a warning gives it."""
        return ()

    def bind(self, query: Query, data: Dataset) -> Sequence[Statistic]:
        return [cast(MeanMetric, query.metric).statistic(query, data)]

    def no_skill(
        self, data: Dataset, statistics: Sequence[Statistic], passes: Callable[[Imagined], bool]
    ) -> NoSkill:
        models = [
            phrase
            for phrase, constants in self.useless_models(data, statistics[0].metric)
            if passes(partial(ConstantModel, constants=constants))
        ]
        return NoSkill(models, self.advice)

    def store_further(self, rows: Rows, names: Sequence[str]) -> Mapping[str, Array]:
        return {_FURTHER + name: rows.pick(values_of(rows).further[name]) for name in names}

    def restored(self, file: StoredFile, options: Keywords, **roles: Mapping[str, str]) -> Rows:
        """Each role maps its stored columns, in the file's order, to their names in `parse`."""
        further = [name for name in file.names if name.startswith(_FURTHER)]
        columns = file.read([], [*chain(*roles.values()), *further])
        given = {
            role: Input([replace(columns[stored], name=name) for stored, name in names.items()])
            for role, names in roles.items()
            if names
        }
        rows = self.parse(file.inputs(columns, **given), options)
        kept = Fetched(partial(_stored_further, columns))
        return replace(rows, output=replace(values_of(rows), further=kept))

    def align(self, old: Rows, new: Rows) -> RowPair:
        match = Match.of(old, new)
        values = values_of(new).beside(values_of(old).mapped(match.moved))
        shared = replace(match.shared, output=values)
        strata = values.strata(
            shared, replace(shared, output=values.as_stored) if new.is_slice else old
        )
        doubts, was, now = list(values.doubts()), old.all_mass.weight, shared.mass.weight
        if not values.truth and was is not None and now is not None:
            both = now + shared.pick(match.moved(was))
            parts = now[both > 0] / both[both > 0]
            doubts += other_weights(parts.min(initial=1), parts.max(initial=0))
        overlap = match.overlap(RELABELLED(values) if values.truth else None, doubts, strata)
        return RowPair(
            *both_sides(shared, values),
            new,
            overlap,
            with_old_labels=lambda: both_sides(shared, values.under_old_truth),
        )

    def rule(self, statistic: Statistic, pair: Pair) -> Rule:
        metric, (low, high) = statistic.metric, statistic.metric.range
        if metric.is_rate or metric.is_best_at_zero:
            return Rule.overall(statistic)
        if isinstance(statistic, MeanStatistic) and low < 0 < high:
            # Its mean may be near 0, and then noise alone is any share of it.
            spread = math.sqrt(max(pair.old.tally(VarianceOf(statistic.term)), 0))
            size = max(abs(statistic.read(pair.old).value), 2 * spread)
            return Rule.loss(statistic, pair.new.size, size)
        return Rule.loss(statistic, pair.new.size)

    def safeguarded(self, findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
        return _past_wild_rows(findings, review)


def _stored_further(columns: Mapping[str, Column], name: str) -> Array:
    if _FURTHER + name not in columns:
        raise InputError(
            f"The stored baseline lacks column {named(name)}, and each side is measured by its "
            "own. Store it again: --modelquality-update keeps the columns that a gate reads, "
            f"and so does write_baseline(..., columns=[{named(name)}])."
        )
    return single_numbers(columns[_FURTHER + name], "number")


def judged_with(review: Review, change: Callable[[Any], Values]) -> Sequence[Finding]:
    """What the gate finds once the values are changed, with a second look past any wild rows."""
    pairs = [with_values(pair, change) for pair in review.pairs]
    return _past_wild_rows(review.judge(pairs), review._replace(pairs=pairs))


def with_values(pair: Pair, change: Callable[[Any], Values]) -> Pair:
    """The pair, once the candidate's values (and the baseline's beside them) are changed."""
    return _pair_around(pair, replace(pair.new, output=change(values_of(pair.new))))


def _pair_around(pair: Pair, new: Dataset) -> Pair:
    return replace(pair, old=replace(new, output=values_of(new).before), new=new)


def own_row_loss(rows: Rows, statistic: MeanStatistic) -> RowLoss:
    """For a statistic that is the plain mean of its rows."""
    tolerance = Rule.detail(statistic).tolerance
    losses, is_negated = each_row(rows, statistic.loss), statistic.metric.direction > 0
    return RowLoss(losses, tolerance, statistic.label, is_negated=is_negated)


@np.errstate(all="ignore")
def _past_wild_rows(findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
    """A wild row must not hide a fall: it would swell the tolerance and the standard error."""
    exposed = dict.fromkeys(one.statistic for one in findings if _is_exposed(one.check))
    means = [one for one in exposed if isinstance(one, MeanStatistic)]
    # A bias has the wild rows of any other error, so they are sought only if it stands alone.
    biases = [one.term for one in means if one.metric.is_best_at_zero]
    for term in dict.fromkeys([term for one in means for term in one.summed] or biases):
        if any(one.check.failed for one in findings):
            break
        runs = [[pair, *_ever_tamer(pair, term)] for pair in review.pairs]
        for depth in range(max(map(len, runs)), 1, -1):
            tamed = [run[:depth][-1] for run in runs]
            findings = overruled(findings, review.judge(tamed), but_for_wild_rows)
    return findings


def _is_exposed(check: Check) -> bool:
    """A plain `max_drop` means what it says, unless the value is so large as to round it away."""
    is_rounded_away = 0 < (check.max_drop or 0) < SLACK * abs(check.baseline or 0)
    may_overflow = check.verdict == "skipped" and not check.is_in_a_slice
    return check.tolerance is not None or is_rounded_away or may_overflow


def _ever_tamer(pair: Pair, term: Term) -> Iterator[Pair]:
    """Without a row whose change outweighs those of all the others together; and then without the
    few that dwarf all the others, on either side, such as the same 999 in both."""
    if (weighted := pair.new.tally(RowsWithWeight())) is not pair.new:
        pair = _pair_around(pair, weighted)
    if pair.new.size <= _FEW_ROWS:
        return
    changes = pair.new.tally(MomentsOf(term.change))
    largest = max(changes.highest, -changes.lowest)
    pull = largest * changes.heaviest / changes.weight
    # Among a handful of changes, one often outweighs the others by chance.
    if pair.new.size > MIN_GROUPS and pull > math.sqrt(changes.variance_about(0) / 2):
        is_usual = abs(term.change) < largest
        others = pair.new.size - pair.new.tally(CountOf(is_usual))
        if 0 < others <= max(_FEW_ROWS, _FEW_OF_ROWS * pair.new.size):
            pair = _pair_around(pair, pair.new.tally(RowsWith(is_usual)))
            yield pair
    sizes = Term.of(np.maximum, abs(term), abs(term.before))
    for gap in _gaps(pair.new, sizes):
        yield _pair_around(pair, pair.new.tally(RowsWith(sizes < gap)))


def _gaps(data: Dataset, sizes: Term) -> Iterator[float]:
    """Where sizes jump tenfold, from the top. Up to a tenth of the rows may be above a gap if they
    are of one size, or a handful of any sizes: more of those are a tail, and not wild."""
    edge, passed = data.tally(HighestOf(sizes)) / 3, 0
    most = min(max(_FEW_ROWS, _MOST_THAT_DWARF * data.size), (data.size - 1) // 2)
    while (near := data.tally(CountOf(Term.of(_is_near, sizes, edge), _HANDFUL))) <= _HANDFUL:
        edge /= _DWARFS
        wild = data.size - data.tally(CountOf(sizes < edge))
        if wild > most or (near and wild > passed + _HANDFUL):
            return
        if not near:
            # Rare hits among zeros are all that there is to compare.
            if not (highest := data.tally(HighestOf(sizes * (sizes < edge)))):
                return
            yield edge
            edge, passed = highest / 3, wild


def _is_near(sizes: Numbers, edge: float) -> Numbers:
    return (sizes >= edge / _DWARFS) & (sizes < edge)


def worst_rows(data: Tallies, loss: Term, title: str, above: float = 0) -> Evidence:
    """The places of the rows with the largest loss. An engine's rows have none."""
    if not isinstance(data, Rows):
        return
    rows = with_weight(data)
    losses = np.nan_to_num(each_row(rows, loss).astype(float), nan=np.inf)
    worst = np.flatnonzero(losses > above)
    yield from cited(title, rows, worst[np.argsort(-losses[worst], kind="stable")])


def moved_rows(data: Tallies, loss: Term, noun: str, where: str) -> str:
    worse, better = data.tally(CountOf(loss.change > 0)), data.tally(CountOf(loss.change < 0))
    same = data.size - worse - better
    worsened = f"{counted(worse, noun)}{where} got worse"
    return f"{worsened}, {better:,} better, and {same:,} did not change."
