"""A comparison's search: on the columns of `scan=` it blocks, and on the others it explains."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.results import Check, CheckKey, Condition, SliceKey, slice_name
from ..base.wording import counted, decimals_for, digits_to_separate, named, number, printable
from ..core.pair import Pair
from ..core.statistic import MIN_GROUPS, Statistic
from ..gates.findings import Finding, worst_first
from ..gates.gate import ComparisonGate
from ..gates.rules import Allowance
from ..io.roles import TRUTH_SUFFIX
from ..table.naming import canonical
from ..table.table import SAMPLE_ROWS
from ..tasks.subject import Subject
from ..tasks.task import Task
from .changes import PairedRows, RowChanges
from .columns import (
    MOST_VALUES_SCANNED,
    Giveaways,
    named_features,
    other_features,
    tells_right_from_wrong,
)
from .features import LEAST_ROWS, Categorical, Clause, Feature, Ordered, spread_rows
from .slices import TestedSlice, blocking_slices, notable_slices

SCAN = "scan"
"""The metric of the check that a blocking slice fails."""
_PARTS_EXPLAINED = 5


class WorseSlice(Record):
    tested: TestedSlice
    changes: RowChanges
    tolerances: Array | None = None
    """Each row's, if the slice blocks."""

    @property
    def key(self) -> SliceKey:
        # A band reads best from its lower end.
        terms = self.tested.terms
        if len({term.column for term in terms}) == 1:
            terms = sorted(terms, key=lambda term: term.operator != ">")
        return tuple(map(_condition, terms))

    @property
    def name(self) -> str:
        return slice_name(self.key)

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.tested.rows))

    @cached_property
    def broken(self) -> Array:
        return self.changes.broken(self.tested.rows)

    @cached_property
    def fixed(self) -> Array:
        return self.changes.fixed(self.tested.rows)

    @cached_property
    def losses(self) -> tuple[float, float]:
        return self.changes.mean_losses(self.tested.rows)

    @property
    def drop(self) -> float:
        rise = self.losses[1] - self.losses[0]
        return -rise if self.changes.new.is_negated else rise

    def repeats(self, other: "WorseSlice") -> bool:
        """Whether four fifths of what broke here is what broke there."""
        is_one_loss = self.changes.new.name == other.changes.new.name
        return is_one_loss and bool(other.tested.rows[self.broken].sum() >= 0.8 * len(self.broken))

    def sentence(self, named: Collection[str], way_to_look: str) -> str:
        columns = list(dict.fromkeys(term.column for term in self.tested.terms))
        parts = (str(one) if one.column in named else _vaguely(one) for one in self.key)
        counts = f"{len(self.broken):,} of {counted(self.size, 'row')} broke"
        counts += f" and {len(self.fixed):,} got better"
        if self.tested.is_crowd:
            counts += f", of {len(self.changes.changed):,} that changed in all"
        inside = _from_to(*self.losses)
        outside = _from_to(*self.changes.mean_losses(~self.tested.rows))
        ending = "."
        if not set(columns) <= set(named):
            names = json.dumps(list(map(printable, columns)), ensure_ascii=False)
            ending = f"; gate such slices with scan={names}, and see this one with {way_to_look}"
        return (
            f"For {' and '.join(dict.fromkeys(parts))}, {counts}, so "
            f"{self.changes.name} went {inside} (elsewhere {outside}){ending}"
        )

    def finding(self) -> Finding:
        """The failure of a slice that blocks."""
        (old, new), z, limit = self.losses, self.tested.z, self.tested.limit
        digits = digits_to_separate(z, limit, 2)
        is_defined = np.isfinite(self.drop)  # A ratio may have no denominator in the slice.
        check = Check(
            CheckKey(SCAN, self.changes.statistic.key.parameters, slice=self.key),
            self.changes.name,
            "failed",
            new if np.isfinite(new) else None,
            self.name,
            baseline=old if np.isfinite(old) else None,
            drop=self.drop if is_defined else None,
            tolerance=self._tolerance() if is_defined else None,
            harm="drop" if self.changes.new.is_negated else "rise",
            note=f"found by scan= (z = {z:.{digits}f}, limit {limit:.{digits}f})",
        )
        part = self.changes.rows.new.take(np.flatnonzero(self.tested.rows))
        return Finding(check, self.changes.statistic, part)

    def _tolerance(self) -> float:
        """In the units of `drop`, to which the rows' rises add up."""
        rises, rows = self.changes.rises, self.tested.rows
        assert self.tolerances is not None
        rise = rises.values[rows[self.changes.changed]].sum()
        return float(self.drop * self.tolerances[rows].sum() / rise)


def _condition(term: Clause) -> Condition:
    is_time = isinstance(term.value, np.datetime64)
    value = canonical(term.value.astype("M8[us]").item() if is_time else term.value)
    if term.operator == "=":
        return Condition(term.column, value)
    return Condition(term.column, f"{term.column}{term.operator}{value}", is_band=True)


def _vaguely(condition: Condition) -> str:
    return f"{'a range' if condition.is_band else 'one value'} of {printable(condition.column)}"


def _from_to(old: float, new: float) -> str:
    digits = decimals_for(old, new)
    return f"from {number(old, digits)} to {number(new, digits)}"


class Search(Record):
    gate: ComparisonGate
    task: Task
    pair: Pair
    rows: PairedRows
    statistics: Sequence[Statistic]
    """Those whose losses are searched, the one that did worst first."""
    compared: Sequence[Statistic]
    """A slice blocks only if one of these got worse in it."""
    failed: Sequence[Statistic]
    """Of those compared, worst first."""

    @classmethod
    def of(
        cls, gate: ComparisonGate, task: Task, pair: Pair, findings: Sequence[Finding]
    ) -> "Search | None":
        """None if the two sides have no rows in memory."""
        if rows := PairedRows.of(pair):
            compared = [f for f in findings if f.check.drop is not None and not f.check.key.slice]
            statistics = [one.statistic for one in compared]
            failed = [one.statistic for one in worst_first(compared) if one.check.failed]
            return cls(gate, task, pair, rows, _leading(compared), statistics, failed)
        if gate.scan:
            raise InputError(
                "scan= searches rows in memory, and a confusion matrix or a table in an engine "
                "has none. Name the columns in by= instead."
            )
        return None

    @property
    def scanned(self) -> list[str]:
        table = self.rows.new.table
        return list(dict.fromkeys(table.resolve(name, "scan=") for name in self.gate.scan or ()))

    @property
    def named(self) -> list[str]:
        """The columns whose values a report may hold."""
        return [*self.scanned, *(axis.column for axis in self.gate.slicing.axes(self.rows.new))]

    @cached_property
    def _explained(self) -> Sequence[Statistic]:
        """Where only the scores failed, the predictions would not show which rows broke."""
        leading = self.statistics[:_PARTS_EXPLAINED]
        if not self.failed or leading[0] in self.failed:
            return leading
        is_of_scores = self.task.row_loss(self.rows.new, self.failed[0]).scores is not None
        return [self.failed[0], *leading] if is_of_scores else leading

    @cached_property
    def worst_changes(self) -> RowChanges:
        return RowChanges.of(self.task, self.rows, self._explained[0])

    def blocking(self) -> list[WorseSlice]:
        if not self.gate.scan:
            return []
        return self.rows.old.cached(("blocking", self.gate), self._blocking)

    def _blocking(self) -> list[WorseSlice]:
        self._refuse_too_little()
        features, searched = self._named_features, list(self._changes_in(self.statistics))
        confirms = partial(self.rows.any_got_worse, self.compared)
        found: list[WorseSlice] = []
        for changes in searched:
            tolerances = changes.tolerances(self._tolerance(changes))
            slices = blocking_slices(features, changes.rises, len(searched), tolerances, confirms)
            found += _unrepeated([WorseSlice(one, changes, tolerances) for one in slices], found)
        return found

    def worse_slices(self, new: Subject, old: Subject) -> list[WorseSlice]:
        """Those that block, and then any others."""
        if self.gate.scan is None or not self.rows.new.table.names:
            return []
        if refused := [name for name in self.scanned if name in _unsliceable(new)]:
            raise InputError(
                f"scan= names column {named(refused[0])}, which holds the ids, weights, truth or "
                "model's output. A slice of it says nothing, so remove it from scan=."
            )
        found = list(self.blocking())
        if searched := list(self._changes_in(self._explained)):
            left_out = {*self.scanned, *role_columns(new), *role_columns(old)}
            others = other_features(self.rows.new, left_out, self._giveaways())
            features = [*self._named_features, *others]
            for changes in searched:
                slices = notable_slices(features, changes.rises, len(searched))
                found += _unrepeated([WorseSlice(one, changes) for one in slices], found)
        return found

    def scannable(self, subject: Subject, statistic: Statistic) -> list[str]:
        """The columns that are safe to name in `scan=`: those of names first, then of numbers."""
        try:
            self._refuse_too_little()
        except InputError:
            return []
        features = other_features(self.rows.new, set(role_columns(subject)), self._giveaways())
        in_order = sorted(features, key=lambda feature: isinstance(feature, Ordered))
        rows = self.rows.new
        losses = self.task.row_loss(rows, statistic).values
        truth, answers = self.task.row_values(rows, np.arange(rows.size))
        is_high = answers > truth if truth is not None and truth.dtype.kind == "f" else None

        def is_safe(feature: Feature) -> bool:
            # An error in other units, such as a ratio, need not follow the loss. It keeps its sign.
            has_sign = is_high is not None and isinstance(feature, Ordered)
            errors = [losses, is_high] if has_sign else [losses]
            return not any(tells_right_from_wrong(feature, np.asarray(one)) for one in errors)

        return [one.terms[0].column for one in in_order if len(one.terms) > 1 and is_safe(one)]

    def notes(self) -> Iterator[str]:
        """A scan that passed has no check to show for it."""
        if not self.gate.scan or self.blocking():
            return
        yield f"scanned {', '.join(map(printable, self.scanned))}: no slice blocks"
        of_names = [one for one in self._named_features if isinstance(one, Categorical)]
        tried = Counter(term.column for one in of_names for term in one.terms)
        for column, count in tried.items():
            if count == MOST_VALUES_SCANNED:
                yield f"of {printable(column)}, only the {count} commonest values were scanned"

    def _changes_in(self, statistics: Sequence[Statistic]) -> Iterator[RowChanges]:
        """Of each different loss that moved at all, under each of its weightings."""
        seen = set()
        for statistic in statistics:
            changes = RowChanges.of(self.task, self.rows, statistic)
            if changes.new.name not in seen and len(changes.changed):
                seen.add(changes.new.name)
                yield from changes.weightings()

    @cached_property
    def _named_features(self) -> list[Feature]:
        return named_features(self.rows.new, self.scanned)

    def _giveaways(self) -> Giveaways:
        old, new = self.rows
        sample = spread_rows(new.size, SAMPLE_ROWS)
        truth, now = self.task.row_values(new, sample)
        _, was = self.task.row_values(old, sample)
        return Giveaways(new, sample, [was, now] if truth is None else [truth, was, now])

    def _tolerance(self, changes: RowChanges) -> Allowance:
        """What the user allows the metric to lose, or else the task's own tolerance."""
        statistic, usual = changes.statistic, self._usual_tolerance(changes)
        if not (stated := self.gate.allowed(statistic.metric)):
            return usual
        was = statistic.read(self.rows.old).value
        are_shares = statistic.metric.range == (0, 1) and not usual.is_relative
        if are_shares or statistic.label == changes.new.name:
            return Allowance(stated.of_value(was))
        # In other units, as an mse is beside absolute errors, only the proportion carries over.
        return Allowance(stated.of_value(was) / abs(was), is_relative=True) if was else usual

    def _usual_tolerance(self, changes: RowChanges) -> Allowance:
        """Where the loss is the statistic itself, that of its own rule in a slice."""
        statistic, old = changes.statistic, self.rows.old
        if statistic.label != changes.new.name:
            return changes.new.tolerance
        rule = self.task.rule(statistic, self.pair).in_a_slice
        was = statistic.read(old).value
        capped = rule.tolerance_from(was, old)
        # Of rare hits, no slice has as many to lose. The cap carries over as a share of them.
        is_rare = rule.scale and not rule.scale.worst and 0 < abs(was) < rule.width / 2
        if is_rare and capped < rule.tolerance.of_value(was):
            return Allowance(capped / abs(was), is_relative=True)
        return rule.tolerance

    def _refuse_too_little(self) -> None:
        mass = self.rows.new.mass
        if mass.rows < 2 * LEAST_ROWS or 0 < mass.group_count < MIN_GROUPS:
            groups = f" in {counted(mass.group_count, 'group')}" if mass.group_count else ""
            raise InputError(
                f"scan= could never block on {counted(mass.rows, 'row')}{groups}: it needs "
                f"{2 * LEAST_ROWS} rows, and {MIN_GROUPS} groups if there are any. "
                "Name the columns in by= instead."
            )


def scan_findings(
    gate: ComparisonGate, task: Task, pair: Pair, findings: Sequence[Finding]
) -> list[Finding]:
    """A failure for each slice of the columns of `scan=` that got worse."""
    search = Search.of(gate, task, pair, findings) if gate.scan else None
    return [one.finding() for one in search.blocking()] if search else []


def _unrepeated(worse: Sequence[WorseSlice], known: Sequence[WorseSlice]) -> list[WorseSlice]:
    return [one for one in worse if not any(one.repeats(other) for other in known)]


def _unsliceable(subject: Subject) -> set[str]:
    """The columns that fill a role, but for the groups and the parts of an id that has several."""
    keys = set(role_columns(subject, ["groups"]))
    if not isinstance(subject.source.roles.get("ids", ""), str):
        keys.update(role_columns(subject, ["ids"]))
    return set(role_columns(subject)) - keys


def _leading(compared: Sequence[Finding]) -> list[Statistic]:
    """The first statistic of the whole output stands for all. Failing that, each part's first."""
    first: dict[str | None, Statistic] = {}
    for finding in compared:
        first.setdefault(finding.check.cls, finding.statistic)
    if None in first:
        return [first[None]]
    return [first[part] for part in dict.fromkeys(one.check.cls for one in worst_first(compared))]


def role_columns(subject: Subject, roles: Iterable[str] | None = None) -> Iterator[str]:
    """The columns that fill some roles, or any role."""
    filled = subject.source.roles
    for role in filled if roles is None else filled.keys() & roles:
        given = filled[role]
        names = given.values() if isinstance(given, dict) else given
        for name in [names] if isinstance(names, str) else names:
            yield from (name, name + TRUTH_SUFFIX)
