"""Each item's values, and what the user declared of each: direction, range and missing tries."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
from msgspec import field
from msgspec.structs import replace

from ...base.arguments import Option, finite, one_of
from ...base.errors import InputError
from ...base.records import Record
from ...base.wording import counted, name_list, named, printable, private, suggestion
from ...core.dataset import Tallies
from ...core.pair import RENEW
from ...table.naming import canonical, header_key
from ..means.values import Numbers, Term, Values
from ..task import Keywords

T = TypeVar("T")
Range = tuple[float, float]

ROUNDING = 1e-6  # A float32 cosine can be 1.0000001, and is a share all the same.
OPTIONS = {
    "ratios": Option("names", "ratios of sums, each of two columns, as wer=errors/words"),
    "better": Option("names", 'which way is better, "higher" or "lower": for all values, or each'),
    "ranges": Option("numbers", "the lowest and the highest that each value can be"),
    "missing": Option("amounts", 'what each value counts as in a missing try; or "skip"'),
}


def ratios_of(options: Keywords) -> dict[str, tuple[Any, Any]]:
    """Each ratio's numerator and denominator, as the user gave them."""
    given, ratios = options.get("ratios", {}), {}
    for name, counts in given.items() if isinstance(given, Mapping) else [("", given)]:
        pair = counts.split("/") if isinstance(counts, str) else counts
        if not (canonical(name) and isinstance(pair, list | tuple) and len(pair) == 2):
            raise InputError(
                "ratios= takes each ratio's name with its numerator and its denominator, such as "
                '{"wer": ("errors", "words")}; or as text, wer=errors/words.'
            )
        ratios[canonical(name)] = pair[0], pair[1]
    return ratios


def count_columns(options: Keywords, resolve: Callable[[object], str]) -> dict[str, str]:
    """The column behind each count of each ratio."""
    columns: dict[str, str] = {}
    for name, pair in ratios_of(options).items():
        top, bottom = map(resolve, pair)
        if top == bottom:
            raise InputError(f"The ratio {named(name)} is of a column over itself. Name two.")
        columns.update(zip(counts_of(name), (top, bottom), strict=True))
    return columns


def counts_of(ratio: str) -> tuple[str, str]:
    """What a ratio's two columns are called among the items' own."""
    return f"numerator of {ratio}", f"denominator of {ratio}"


def named_counts(values: Any, ratios: Any) -> tuple[Any, dict[str, tuple[Any, Any]] | None]:
    """The same values and ratios, once any counts that came as arrays are among the values."""
    pairs, arrays = ratios_of({} if ratios is None else {"ratios": ratios}), dict[str, Any]()
    for name, pair in pairs.items():
        if not all(isinstance(count, str | int) for count in pair):
            arrays |= dict(zip(counts_of(name), pair, strict=True))
            pairs[name] = counts_of(name)
    if arrays and not isinstance(values, Mapping | None):
        raise InputError("Beside ratios= of arrays, give values as a mapping from name to array.")
    return {**(values or {}), **arrays} if arrays else values, pairs or None


class Declared(Record):
    values: Sequence[str]
    ratios: Sequence[str]
    better: Mapping[str, str] = {}
    ranges: Mapping[str, Range] = {}
    missing: Mapping[str, float | None] = {}
    """None where an item's value is the mean of the tries that it has."""

    @classmethod
    def of(cls, options: Keywords, columns: Iterable[str]) -> Self:
        ratios = list(ratios_of(options))
        values = [name for name in columns if not any(name in counts_of(one) for one in ratios)]
        if both := [name for name in ratios if name in values]:
            raise InputError(f"{name_list(both)} is both a value and a ratio. Rename the ratio.")
        names = [*values, *ratios]

        def each(keyword: str, check: Callable[[Any], T]) -> dict[str, T]:
            given = options.get(keyword, {})
            given = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
            return {resolved(name, names, f"{keyword}="): check(v) for name, v in given.items()}

        missing = each("missing", _fill)
        if filled := [name for name in ratios if missing.get(name) is not None]:
            raise InputError(
                f"missing= gives a number for the ratio {named(filled[0])}. {_LOG_ALL}"
            )
        declared = cls(
            values, ratios, each("better", direction_of), each("ranges", _range), missing
        )
        for name, fill in declared.fills.items():
            if problem := declared.outside(name, fill, fill):
                raise InputError(f"missing=: {problem}")
        return declared

    @property
    def names(self) -> list[str]:
        return [*self.values, *self.ratios]

    @property
    def counts(self) -> list[str]:
        return [column for name in self.ratios for column in counts_of(name)]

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


_LOG_ALL = (
    "No one number stands for a try's two counts: log every try with both, and name only values "
    'in missing=; or give the ratio "skip" if the numbers of tries differ by design.'
)
ONE_NAME = (
    "If these are two models of one value, give it one name on both sides, as "
    'Predictions.from_values({"correct": frame["model_a"]}).'
)


class Gaps(NamedTuple):
    """The tries that the rows lack."""

    absent: int = 0
    most_tries: int = 1
    blank: Mapping[str, int] = {}

    def error(self, name: str, is_ratio: bool) -> InputError:
        gaps = f"Items have up to {self.most_tries:,} tries, and {self.absent:,} are missing."
        if is_ratio:
            return InputError(f"{gaps} That could flatter {named(name)}. {_LOG_ALL}")
        return InputError(
            f"{gaps} If failures were not logged, the mean of {named(name)} would flatter the "
            f"model. Say what a missing try counts as, with missing={{{named(name)}: 0}}; or "
            'missing="skip" if the numbers of tries differ by design.'
        )


class Items(Values, kw_only=True):
    seen: Mapping[str, Range]
    """Each value's lowest and highest, in all the rows of the table."""
    declared: Declared
    gaps: Gaps = field(default_factory=Gaps)

    def __post_init__(self) -> None:
        if self.gaps.absent and not self.declared.missing:
            raise self.gaps.error(self.declared.names[0], is_ratio=not self.declared.values)

    def describe(self) -> str:
        return f"values {name_list(self.declared.names, 6)}"

    def notes(self) -> Iterator[str]:
        for name, fill in self.declared.missing.items():
            if count := self.gaps.absent + self.gaps.blank.get(name, 0):
                how = "left out" if fill is None else f"counted as {fill:g}"
                yield f"{counted(count, 'missing try', 'missing tries')} of {printable(name)} {how}"

    def column(self, name: str, part: int | None = None) -> Numbers:
        """A value; or a ratio's numerator (0) or denominator (1)."""
        column = name if part is None else counts_of(name)[part]
        if column not in self.columns:
            raise InputError(
                f"The baseline has no {'value' if part is None else 'ratio'} {named(name)} to "
                f"compare with, only {name_list(self.declared.names)}. {ONE_NAME} {RENEW}"
            )
        if self.gaps.absent and name not in self.declared.missing:
            raise self.gaps.error(name, is_ratio=part is not None)
        return self.columns[column]

    def own(self, name: str) -> Term:
        """Each item's value or ratio. One whose denominator is 0 has no finite ratio."""
        if name not in self.declared.ratios:
            return Term.column(name)
        top, bottom = map(Term.column, counts_of(name))
        return top.combined(bottom, np.true_divide)

    def chosen(self, of: object, is_ratio: bool) -> str:
        declared, noun = self.declared, "ratio" if is_ratio else "value"
        names = declared.ratios if is_ratio else declared.values
        if of is None and len(names) > 1:
            raise InputError(f"There are several {noun}s: {name_list(names)}. Pick one with of=.")
        name = (names or declared.names)[0] if of is None else resolved(of, declared.names, "of=")
        if name not in names:
            remedy = "Gate its mean, or add ratios=" if is_ratio else "Gate it with assert_ratio"
            raise InputError(f"{named(name)} is no {noun}. {remedy}.")
        return name

    def range(self, name: str) -> Range:
        """What bounds take the values to be: in their range, shares, of one sign, or any number."""
        if name in self.declared.ranges:
            return self.declared.ranges[name]
        if name in self.declared.ratios:
            return 0, math.inf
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
            if name in self.declared.names and way != self.better(name)
        ]

    def better(self, name: str) -> str:
        """For limits. A comparison assumes nothing of a direction that was not declared."""
        return self.declared.better.get(name, "higher")


def items_of(data: Tallies) -> Items:
    return cast(Items, data.output)
