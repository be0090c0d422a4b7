"""A comparison's search: on the columns of `scan=` it blocks, and on the others it explains."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.results import Check, CheckKey, Condition, SliceKey, slice_name
from ..base.wording import counted, decimals_for, digits_to_separate, named, number, printable
from ..core.dataset import Sides
from ..core.pair import Pair, RowPair
from ..core.statistic import MIN_GROUPS, Statistic
from ..gates.changes import Change
from ..gates.findings import WHOLE, Finding, worst_first
from ..gates.gate import ComparisonGate
from ..gates.rules import Allowance, exceeds
from ..io.roles import TRUTH_SUFFIX
from ..tasks.subject import Subject
from ..tasks.task import Task
from .changes import RowChanges, row_pair
from .columns import MOST_VALUES_SCANNED, named_features, other_features, safe_to_scan
from .features import LEAST_ROWS, Categorical, Feature
from .slices import SliceFinder, TestedSlice

SCAN = "scan"
"""The metric of the check that a blocking slice fails."""
_PARTS_EXPLAINED = 5


class WorseSlice(Record):
    tested: TestedSlice
    changes: RowChanges

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(clause.feature.column for clause in self.tested.clauses))

    @property
    def key(self) -> SliceKey:
        clauses = list(self.tested.clauses)
        if len(self.columns) == 1:  # A band reads best from its lower end.
            clauses.sort(key=lambda clause: clause.operator != ">")
        return tuple(clause.condition() for clause in clauses)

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
        parts = (str(one) if one.column in named else _vaguely(one) for one in self.key)
        counts = f"{len(self.broken):,} of {counted(self.tested.sums.rows, 'row')} broke"
        counts += f" and {len(self.fixed):,} got better"
        if self.tested.is_crowd:
            counts += f", of {len(self.changes.changed):,} that changed in all"
        inside = _from_to(*self.losses)
        outside = _from_to(*self.changes.mean_losses(~self.tested.rows))
        ending = "."
        if not set(self.columns) <= set(named):
            names = json.dumps(list(map(printable, self.columns)), ensure_ascii=False)
            ending = f"; gate such slices with scan={names}, and see this one with {way_to_look}"
        return (
            f"For {' and '.join(dict.fromkeys(parts))}, {counts}, so "
            f"{self.changes.name} went {inside} (elsewhere {outside}){ending}"
        )

    def finding(self) -> Finding:
        """The failure of a slice that blocks."""
        (old, new), sums, z, limit = self.losses, self.tested.sums, self.tested.z, self.tested.limit
        digits = digits_to_separate(z, limit, 2)
        is_defined = np.isfinite(self.drop)  # A ratio may have no denominator in the slice.
        check = Check(
            CheckKey(SCAN, self.changes.statistic.key.parameters, slice=self.key),
            self.changes.name,
            "failed",
            new if np.isfinite(new) else None,
            slice_name(self.key),
            baseline=old if np.isfinite(old) else None,
            drop=self.drop if is_defined else None,
            tolerance=float(self.drop * sums.tolerated / sums.rise) if is_defined else None,
            harm="drop" if self.changes.new.is_negated else "rise",
            note=f"found by scan= (z = {z:.{digits}f}, limit {limit:.{digits}f})",
        )
        part = self.changes.pair.new.take(np.flatnonzero(self.tested.rows))
        return Finding(check, self.changes.statistic, part)


def _vaguely(condition: Condition) -> str:
    return f"{'a range' if condition.is_band else 'one value'} of {printable(condition.column)}"


def _from_to(old: float, new: float) -> str:
    digits = decimals_for(old, new)
    return f"from {number(old, digits)} to {number(new, digits)}"


class Search(Record):
    gate: ComparisonGate
    task: Task
    pair: RowPair
    compared: Sequence[Finding]
    """Those of all the rows. A slice blocks only if one of their statistics got worse in it."""

    @classmethod
    def of(
        cls, gate: ComparisonGate, task: Task, pair: Pair, findings: Sequence[Finding]
    ) -> "Search | None":
        """None if the two sides have no rows in memory."""
        if rows := row_pair(pair):
            compared = [f for f in findings if f.check.drop is not None and not f.check.key.slice]
            return cls(gate, task, rows, compared)
        if gate.scan:
            raise InputError(
                "scan= searches rows in memory, and a confusion matrix or a table in an engine "
                "has none. Name the columns in by= instead."
            )
        return None

    @cached_property
    def statistics(self) -> list[Statistic]:
        """Those whose losses are searched: the whole output's first, or else each part's."""
        first: dict[str | None, Statistic] = {}
        for finding in self.compared:
            if finding.check.cls is None:
                return [finding.statistic]
            first.setdefault(finding.check.cls, finding.statistic)
        parts = dict.fromkeys(finding.check.cls for finding in worst_first(self.compared))
        return [first[part] for part in parts]

    @property
    def scanned(self) -> list[str]:
        table = self.pair.new.table
        return list(dict.fromkeys(table.resolve(name, "scan=") for name in self.gate.scan or ()))

    @property
    def named(self) -> list[str]:
        """The columns whose values a report may hold."""
        return [*self.scanned, *(axis.column for axis in self.gate.slicing.axes(self.pair.new))]

    @cached_property
    def _explained(self) -> Sequence[Statistic]:
        """Where only the scores failed, the predictions would not show which rows broke."""
        leading = self.statistics[:_PARTS_EXPLAINED]
        failed = [one.statistic for one in worst_first(f for f in self.compared if f.check.failed)]
        if not failed or leading[0] in failed:
            return leading
        is_of_scores = self.task.row_loss(self.pair.new, failed[0]).scores is not None
        return [failed[0], *leading] if is_of_scores else leading

    @cached_property
    def worst_changes(self) -> RowChanges:
        return RowChanges.of(self.task, self.pair, self._explained[0])

    def blocking(self) -> list[WorseSlice]:
        def search() -> list[WorseSlice]:
            self._refuse_too_little()
            features, searched = self._named_features, self._changes_in(self.statistics)
            return self._slices(features, searched, must_block=True)

        return self.pair.old.cached(("blocking", self.gate), search) if self.gate.scan else []

    def worse_slices(self, new: Subject, old: Subject) -> list[WorseSlice]:
        """Those that block, and then any others."""
        if self.gate.scan is None or not self.pair.new.table.names:
            return []
        if refused := [name for name in self.scanned if name in _unsliceable(new)]:
            raise InputError(
                f"scan= names column {named(refused[0])}, which holds the ids, weights, truth or "
                "model's output. A slice of it says nothing, so remove it from scan=."
            )
        blocking = self.blocking()
        if not (searched := self._changes_in(self._explained)):
            return blocking
        left_out = {*self.scanned, *role_columns(new), *role_columns(old)}
        features = [*self._named_features, *other_features(self.task, self.pair, left_out)]
        return self._slices(features, searched, must_block=False)

    def scannable(self, subject: Subject, statistic: Statistic) -> list[str]:
        """The columns that are safe to name in `scan=`."""
        try:
            self._refuse_too_little()
        except InputError:
            return []
        features = list(other_features(self.task, self.pair, role_columns(subject)))
        return list(safe_to_scan(self.task, self.pair.new, statistic, features))

    def notes(self) -> Iterator[str]:
        """A scan that passed has no check to show for it."""
        if not self.gate.scan or self.blocking():
            return
        yield f"scanned {', '.join(map(printable, self.scanned))}: no slice blocks"
        of_names = [one for one in self._named_features if isinstance(one, Categorical)]
        tried = Counter(one.column for one in of_names for _ in one.terms)
        for column, count in tried.items():
            if count == MOST_VALUES_SCANNED:
                yield f"of {printable(column)}, only the {count} commonest values were scanned"

    def _slices(
        self, features: Sequence[Feature], searched: Sequence[RowChanges], must_block: bool
    ) -> list[WorseSlice]:
        found = [] if must_block else list(self.blocking())
        for one in searched:
            # In a unit whose squares neither overflow nor vanish. A power of 2 changes no digit.
            unit = math.ldexp(0.5, math.frexp(max(one.rises.max(), -one.rises.min()))[1])
            finder = SliceFinder(features, one.mass, one.changed, one.rises / unit, len(searched))
            if must_block:
                tested = finder.blocking(self._tolerances(one) / unit, self._any_got_worse)
            else:
                tested = finder.notable()
            worse = [WorseSlice(each, one) for each in tested]
            found += [each for each in worse if not any(map(each.repeats, found))]
        return found

    def _changes_in(self, statistics: Sequence[Statistic]) -> list[RowChanges]:
        """Of each different loss that moved at all, under each of its weightings."""
        by_loss: dict[str, RowChanges] = {}
        for statistic in statistics:
            if len((changes := RowChanges.of(self.task, self.pair, statistic)).changed):
                by_loss.setdefault(changes.new.name, changes)
        return [weighted for changes in by_loss.values() for weighted in changes.weightings()]

    @cached_property
    def _named_features(self) -> list[Feature]:
        return named_features(self.pair.new, self.scanned)

    def _any_got_worse(self, among: Array) -> bool:
        """Whether a compared statistic fell in the rows that are marked, or lost its value."""
        entries = np.flatnonzero(among)
        sides = Sides(self.pair.old.take(entries), self.pair.new.take(entries), aligned=True)
        changes = (Change.of(finding.statistic, WHOLE, sides) for finding in self.compared)
        return any(
            one.old.defined and exceeds(one.worsening, 0, one.old.value, unit=0) for one in changes
        )

    def _tolerances(self, changes: RowChanges) -> Array:
        """For each row, the rise that does not matter, times its weight."""
        tolerance, loss = self._tolerance(changes), changes.old
        allowed = tolerance.size * changes.mass.weights
        sizes = np.abs(loss.values) if tolerance.is_relative else loss.denominators
        return np.asarray(allowed if sizes is None else allowed * sizes)

    def _tolerance(self, changes: RowChanges) -> Allowance:
        """What the user allows the metric to lose, or else the task's own tolerance."""
        statistic, usual = changes.statistic, self._usual_tolerance(changes)
        if not (stated := self.gate.allowed(statistic.metric)):
            return usual
        was = statistic.read(self.pair.old).value
        are_shares = statistic.metric.range == (0, 1) and not usual.is_relative
        if are_shares or statistic.label == changes.new.name:
            return Allowance(stated.of_value(was))
        # In other units, as an mse is beside absolute errors, only the proportion carries over.
        return Allowance(stated.of_value(was) / abs(was), is_relative=True) if was else usual

    def _usual_tolerance(self, changes: RowChanges) -> Allowance:
        """Where the loss is the statistic itself, that of its own rule in a slice."""
        statistic, old = changes.statistic, self.pair.old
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
        mass = self.pair.new.mass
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


def _unsliceable(subject: Subject) -> set[str]:
    """The columns that fill a role, but for the groups and the parts of an id that has several."""
    has_one_id = isinstance(subject.source.roles.get("ids", ""), str)
    keys = ["groups"] if has_one_id else ["groups", "ids"]
    return role_columns(subject) - role_columns(subject, keys)


def role_columns(subject: Subject, roles: Iterable[str] | None = None) -> set[str]:
    """The columns that fill some roles, or any role."""
    filled, columns = subject.source.roles, set[str]()
    for role in filled if roles is None else filled.keys() & roles:
        names = filled[role].values() if isinstance(filled[role], dict) else filled[role]
        columns.update([names] if isinstance(names, str) else names)
    return columns | {name + TRUTH_SUFFIX for name in columns}
