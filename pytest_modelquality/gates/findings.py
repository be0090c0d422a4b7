"""A check, with what is needed to explain it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from ..base.records import Record
from ..base.results import Check, SliceKey, Verdict
from ..core.dataset import Tallies
from ..core.statistic import Statistic
from ..inference.paired import Power

T = TypeVar("T")

_VERDICTS = ("failed", "inconclusive", "updated", "passed", "skipped")


class Slice(NamedTuple):
    """Where a check was made: in one slice, or over several that a reducer made one number of."""

    key: SliceKey = ()
    name: str = ""
    reducer: str = ""


WHOLE = Slice()


class Finding(Record):
    check: Check
    statistic: Statistic
    part: Tallies | None = None
    """None for a check that is about several slices at once."""
    power: Power | None = None
    is_unseen: bool = False
    """Whether it is of a class or a slice that the baseline has no rows of."""
    runs_left_out: Sequence[int] = ()
    """The places of the baseline's runs that failed to train."""

    @classmethod
    def of(
        cls,
        statistic: Statistic,
        where: Slice,
        verdict: Verdict,
        value: float = math.nan,
        part: Tallies | None = None,
        **facts: Any,
    ) -> "Finding":
        key = statistic.key
        if where.key:
            key = replace(key, slice=where.key, reducer=where.reducer)
        known = value if math.isfinite(value) else None
        check = Check(key, statistic.label, verdict, known, where.name, **facts)
        return cls(check, statistic, part)

    def amended(self, **facts: Any) -> "Finding":
        return replace(self, check=replace(self.check, **facts))

    def about(self, statistic: Statistic) -> "Finding":
        """The same, for any class that has the same numbers."""
        key = self.check.key
        if key.cls == statistic.key.cls:
            return self
        key = replace(key, cls=statistic.key.cls) if key.slice else statistic.key
        check = replace(self.check, key=key, label=statistic.label)
        return Finding(check, statistic, self.part, self.power)


def fail_if_all_skipped(findings: list[Finding]) -> list[Finding]:
    """With a failure for each statistic, such as one class's recall, that no slice measured."""
    measured = {f.statistic.key for f in findings if f.check.verdict != "skipped"}
    unmeasured = {f.statistic.key: f.statistic for f in findings if f.statistic.key not in measured}
    note = "every slice was skipped, so nothing was measured. Lower skip_below"
    return findings + [Finding.of(one, WHOLE, "failed", note=note) for one in unmeasured.values()]


def trained(runs: Sequence[T], findings: Iterable[Finding]) -> list[T]:
    """Of a baseline's runs, or of their pairs: those that the findings did not leave out."""
    left_out = {run for finding in findings for run in finding.runs_left_out}
    return [run for at, run in enumerate(runs) if at not in left_out]


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """By verdict; then the undefined first; then by how far inside its limits each is."""

    def margin(finding: Finding) -> float:
        check = finding.check
        return -(check.drop or 0) if check.margin is None else check.margin

    def rank(finding: Finding) -> int:
        return 2 * _VERDICTS.index(finding.check.verdict) + (finding.check.value is not None)

    return sorted(sorted(findings, key=margin), key=rank)
