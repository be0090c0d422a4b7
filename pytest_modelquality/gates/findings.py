"""A check, with what is needed to explain it."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..base.results import Check, CheckKey, SliceKey, Verdict
from ..core.dataset import Tallies
from ..core.statistic import Statistic
from ..inference.paired import Power

_VERDICTS = ("failed", "inconclusive", "updated", "passed", "skipped")


class Slice(NamedTuple):
    """Where a check was made: in one slice, or over several that a reducer made one number of."""

    key: SliceKey = ()
    name: str = ""
    reducer: str = ""


WHOLE = Slice()


class Finding(NamedTuple):
    check: Check
    statistic: Statistic
    part: Tallies | None = None
    """None for a check that is about several slices at once."""
    power: Power | None = None
    is_unseen: bool = False
    """Whether it is of a class or a slice that the baseline has no rows of."""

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
        if where is not WHOLE:
            key = CheckKey(
                key.metric, key.parameters, key.cls, key.average, where.key, where.reducer
            )
        known = value if math.isfinite(value) else None
        return cls(
            Check(key, statistic.label, verdict, known, where.name, **facts), statistic, part
        )

    def amended(self, **facts: Any) -> "Finding":
        return self._replace(check=replace(self.check, **facts))


def fail_if_all_skipped(findings: list[Finding]) -> list[Finding]:
    """With a failure for each statistic, such as one class's recall, that no slice measured."""
    measured = {f.statistic.key for f in findings if f.check.verdict != "skipped"}
    unmeasured = {f.statistic.key: f.statistic for f in findings if f.statistic.key not in measured}
    note = "every slice was skipped, so nothing was measured. Lower skip_below"
    return findings + [Finding.of(one, WHOLE, "failed", note=note) for one in unmeasured.values()]


def badness(check: Check) -> tuple[int, bool, float]:
    """A sort key that puts the worst check first."""
    margin = -(check.drop or 0) if check.margin is None else check.margin
    return _VERDICTS.index(check.verdict), check.value is not None, margin


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: badness(finding.check))
