"""Each item's values, with what is known of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import NamedTuple, Self, cast

from ...base.errors import InputError
from ...base.records import record
from ...base.wording import counted, name_list, named, printable
from ...core.dataset import Tallies
from ...core.pair import RENEW
from ..means.values import Numbers, Values
from .declared import ROUNDING, Declared, Range, resolved

ONE_NAME = (
    "If these are two models of one value, give it one name on both sides, as "
    'Predictions.from_values({"correct": frame["model_a"]}).'
)


class Gaps(NamedTuple):
    """The tries that the rows lack."""

    absent: int = 0
    most_tries: int = 1
    blank: Mapping[str, int] = {}

    def error(self, name: str) -> InputError:
        return InputError(
            f"Items have up to {self.most_tries:,} tries, and {self.absent:,} are missing. If "
            f"failures were not logged, the mean of {named(name)} would flatter the model. Say "
            f'what a missing try counts as, with missing={{{named(name)}: 0}}; or missing="skip" '
            "if the numbers of tries differ by design."
        )


@record
class Items(Values):
    seen: Mapping[str, Range]
    """Each value's lowest and highest, in all the rows of the table."""
    declared: Declared
    gaps: Gaps = field(default_factory=Gaps)

    def __post_init__(self) -> None:
        if self.gaps.absent and not self.declared.missing:
            raise self.gaps.error(next(iter(self.columns)))

    def describe(self) -> str:
        return f"values {name_list(list(self.columns), 6)}"

    def notes(self) -> Iterator[str]:
        for name, fill in self.declared.missing.items():
            if count := self.gaps.absent + self.gaps.blank.get(name, 0):
                how = "left out" if fill is None else f"counted as {fill:g}"
                yield f"{counted(count, 'missing try', 'missing tries')} of {printable(name)} {how}"

    def column(self, name: str) -> Numbers:
        if name not in self.columns:
            raise InputError(
                f"The baseline has no value {named(name)} to compare with, only "
                f"{name_list(list(self.columns))}. {ONE_NAME} {RENEW}"
            )
        if self.gaps.absent and name not in self.declared.missing:
            raise self.gaps.error(name)
        return self.columns[name]

    def chosen(self, of: object) -> str:
        names = list(self.columns)
        if of is not None:
            return resolved(of, names, "of=")
        if len(names) > 1:
            raise InputError(f"There are several values: {name_list(names)}. Pick one with of=.")
        return names[0]

    def range(self, name: str) -> Range:
        """What bounds take the values to be: in their range, shares, of one sign, or any number."""
        if name in self.declared.ranges:
            return self.declared.ranges[name]
        lowest, highest = self.seen[name]
        if lowest >= -ROUNDING * highest and highest <= 1 + ROUNDING:
            return 0, 1
        if lowest >= 0:
            return 0, math.inf
        return -math.inf, 0 if highest <= 0 else math.inf

    def beside(self, baseline: Self) -> Self:
        """A range that either side declares holds for both."""
        seen, ranges = dict(self.seen), {**baseline.declared.ranges, **self.declared.ranges}
        declared = replace(self.declared, ranges=ranges)
        for name in seen.keys() & baseline.seen.keys():
            for side, items in (("baseline", baseline), ("candidate", self)):
                if problem := declared.outside(name, *items.seen[name]):
                    raise InputError(f"In the {side}, {problem}")
            ends = *seen[name], *baseline.seen[name]
            seen[name] = min(ends), max(ends)
        return replace(self, baseline=baseline, seen=seen, declared=declared)

    def doubts(self) -> Sequence[InputError]:
        return [
            InputError(
                f"For {named(name)}, {way} is better in the baseline and {self.better(name)} in "
                "the candidate, so a drop would pass for a rise. Give both the same direction, "
                f"with better=. {RENEW}"
            )
            for name, way in self.as_stored.declared.better.items()
            if name in self.columns and way != self.better(name)
        ]

    def better(self, name: str) -> str:
        """For limits. A comparison assumes nothing of a direction that was not declared."""
        return self.declared.better.get(name, "higher")


def items_of(data: Tallies) -> Items:
    return cast(Items, data.output)
