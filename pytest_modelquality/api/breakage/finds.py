"""A slice that got worse, in words. A value is given only if the user named its column."""

import json
from collections.abc import Collection
from functools import cached_property

import numpy as np

from ...base.arrays import Array
from ...base.records import record
from ...base.results import Check, CheckKey, Condition, SliceKey, slice_name
from ...base.wording import counted, digits_to_separate, number, printable
from ...gates.findings import Finding
from ...inference.search.features import Term
from ...inference.search.worse import Worse
from ...table.naming import canonical
from .changes import Changes

SCAN = "scan"
"""The metric of the check that a blocking slice fails."""


@record
class Find:
    worse: Worse
    changes: Changes

    @property
    def key(self) -> SliceKey:
        # A band reads best from its lower end.
        terms = self.worse.terms
        if len({term.column for term in terms}) == 1:
            terms = sorted(terms, key=lambda term: term.operator != ">")
        return tuple(map(_condition, terms))

    @property
    def name(self) -> str:
        return slice_name(self.key)

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.worse.rows))

    @cached_property
    def broken(self) -> Array:
        return self.changes.broken(self.worse.rows)

    @cached_property
    def fixed(self) -> Array:
        return self.changes.fixed(self.worse.rows)

    @cached_property
    def losses(self) -> tuple[float, float]:
        return self.changes.mean_losses(self.worse.rows)

    @property
    def drop(self) -> float:
        rise = self.losses[1] - self.losses[0]
        return -rise if self.changes.new.is_negated else rise

    def repeats(self, other: "Find") -> bool:
        """Whether four fifths of what broke here is what broke there."""
        is_one_loss = self.changes.new.name == other.changes.new.name
        return is_one_loss and bool(other.worse.rows[self.broken].mean() >= 0.8)

    def sentence(self, named: Collection[str], way_to_look: str) -> str:
        columns = list(dict.fromkeys(term.column for term in self.worse.terms))
        parts = (
            str(one) if one.column in named else f"{_vaguely(one)} {printable(one.column)}"
            for one in self.key
        )
        counts = f"{len(self.broken):,} of {counted(self.size, 'row')} broke"
        counts += f" and {len(self.fixed):,} got better"
        if self.worse.is_crowd:
            counts += f", of {len(self.changes.changed):,} that changed in all"
        inside = _from_to(*self.losses)
        outside = _from_to(*self.changes.mean_losses(~self.worse.rows))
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
        (old, new), z, limit = self.losses, self.worse.z, self.worse.limit
        digits = digits_to_separate(z, limit, 2)
        check = Check(
            CheckKey(SCAN, self.changes.statistic.key.parameters, slice=self.key),
            self.changes.name,
            "failed",
            new,
            self.name,
            baseline=old,
            drop=self.drop,
            note=f"found by scan= (z = {z:.{digits}f}, limit {limit:.{digits}f})",
        )
        part = self.changes.rows.new.take(np.flatnonzero(self.worse.rows))
        return Finding(check, self.changes.statistic, part)


def _condition(term: Term) -> Condition:
    is_time = isinstance(term.value, np.datetime64)
    value = canonical(term.value.astype("M8[us]").item() if is_time else term.value)
    if term.operator == "=":
        return Condition(term.column, value)
    return Condition(term.column, f"{term.column}{term.operator}{value}", is_band=True)


def _vaguely(condition: Condition) -> str:
    return "a range of" if condition.is_band else "one value of"


def _from_to(old: float, new: float) -> str:
    digits = digits_to_separate(max(abs(old), abs(new)) / 10, 0)
    return f"from {number(old, digits)} to {number(new, digits)}"
