"""Each item's values, and what the user declared of each: direction, range and missing tries."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, NamedTuple, Self, TypeVar, cast

from ...base.arguments import Option, finite, one_of
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import counted, name_list, named, printable, private, suggestion
from ...core.dataset import Tallies
from ...core.pair import RENEW
from ...table.naming import canonical, header_key
from ..means.values import Numbers, Values
from ..task import Keywords

T = TypeVar("T")
Range = tuple[float, float]

ROUNDING = 1e-6  # A float32 cosine can be 1.0000001, and is a share all the same.
OPTIONS = {
    "better": Option("names", 'which way is better, "higher" or "lower": for all values, or each'),
    "ranges": Option("numbers", "the lowest and the highest that each value can be"),
    "missing": Option("amounts", 'what each value counts as in a missing try; or "skip"'),
}


@record
class Declared:
    better: Mapping[str, str] = field(default_factory=dict)
    ranges: Mapping[str, Range] = field(default_factory=dict)
    missing: Mapping[str, float | None] = field(default_factory=dict)
    """None where an item's value is the mean of the tries that it has."""

    @classmethod
    def of(cls, options: Keywords, names: Sequence[str]) -> Self:
        def each(keyword: str, check: Callable[[Any], T]) -> dict[str, T]:
            given = options.get(keyword, {})
            given = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
            return {resolved(name, names, f"{keyword}="): check(v) for name, v in given.items()}

        declared = cls(each("better", direction_of), each("ranges", _range), each("missing", _fill))
        for name, fill in declared.fills.items():
            if problem := declared.outside(name, fill, fill):
                raise InputError(f"missing=: {problem}")
        return declared

    @property
    def fills(self) -> dict[str, float]:
        return {name: fill for name, fill in self.missing.items() if fill is not None}

    def outside(self, name: str, lowest: float, highest: float) -> str:
        """What is wrong, if some values of a name leave its range."""
        if name not in self.ranges:
            return ""
        low, high = self.ranges[name]
        slack = ROUNDING * (high - low)
        if low - slack <= lowest and highest <= high + slack:
            return ""
        stray = lowest if lowest < low - slack else highest
        return (
            f"{private(f'{stray:g}')} is outside the range of {named(name)}, {low:g} to {high:g}. "
            "If it marks an item that failed, give it the value that it counts as; otherwise "
            "mend the scale, or ranges=."
        )


def resolved(wanted: object, names: Sequence[str], keyword: str) -> str:
    if (name := canonical(wanted)) in names:
        return name
    if len(alike := [one for one in names if header_key(one) == header_key(name)]) == 1:
        return alike[0]
    raise InputError(
        f"There is no value {named(name)} for {keyword}. The values are {name_list(names)}."
        f"{suggestion(name, names, named)}"
    )


def direction_of(way: Any) -> str:
    is_listed = isinstance(way, list) and len(way) == 1  # As the command line gives a name.
    return one_of(way[0] if is_listed else way, ("higher", "lower"), "A value's direction")


def _range(ends: Any) -> Range:
    if isinstance(ends, list | tuple) and len(ends) == 2:
        low, high = (finite(end, "An end of a range") for end in ends)
        if low < high:
            return low, high
    raise InputError(
        'ranges= takes each value\'s lowest and highest, such as {"judge": (1, 5)}; '
        f"not {printable(repr(ends))}."
    )


def _fill(fill: Any) -> float | None:
    if isinstance(fill, str):
        one_of(fill, ("skip",), "missing=, where it is no number,")
        return None
    return finite(int(fill) if isinstance(fill, bool) else fill, "missing=")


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
