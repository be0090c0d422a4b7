"""What the user says of each value: which way is better, its range, and its missing tries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, Self, TypeVar

from ...base.arguments import Option, finite, one_of
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import name_list, named, printable, private, suggestion
from ...table.naming import canonical, header_key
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

        declared = cls(each("better", _direction), each("ranges", _range), each("missing", _fill))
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


def _direction(way: Any) -> str:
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
