"""Items: what the user declared of each value, and the columns that are read and held to that."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self, TypeVar, cast

import numpy as np
from msgspec.structs import replace

from ...base.arguments import Option, finite, one_of
from ...base.arrays import Array, combine
from ...base.errors import InputError
from ...base.records import Record
from ...base.wording import counted, name_list, named, printable, private, suggestion
from ...core.dataset import Dataset, Tallies
from ...core.inputs import Input, Inputs, single_numbers
from ...core.pair import RENEW
from ...core.rows import Rows
from ...table.coding import Coded
from ...table.column import Column
from ...table.ids import Ids
from ...table.naming import TRUTH_VALUES, canonical, find_name
from ...table.table import Table
from ..means.tallies import CountOf
from ..means.values import Numbers, Term, Values, further_numbers
from ..task import Keywords

D = TypeVar("D", bound=Dataset)
Range = tuple[float, float]

OPTIONS = {
    "ratios": Option("names", "ratios of sums, each of two columns, as wer=errors/words"),
    "better": Option("names", 'which way is better, "higher" or "lower": for all values, or each'),
    "ranges": Option("numbers", "the lowest and the highest that each value can be"),
    "missing": Option("amounts", 'what each value counts as in a missing try; or "skip"'),
}
NO_IDS = "repeats= needs ids=, which says what item each row is a repeat of."
ONE_NAME = (
    "If these are two models of one value, give it one name on both sides, as "
    'Predictions.from_values({"correct": frame["model_a"]}).'
)
_LOG_ALL = (
    "No one number stands for a try's two counts: log every try with both, and name only values "
    'in missing=; or give the ratio "skip" if the numbers of tries differ by design.'
)
_ROUNDING = 1e-6  # A float32 cosine can be 1.0000001, and is a share all the same.


class Value(Record):
    """A number that each item has, or a ratio of two. What the user did not declare is None."""

    name: str
    is_ratio: bool
    better: str | None = None
    range: Range | None = None
    missing: float | Literal["skip"] | None = None
    seen: tuple[float, ...] = ()
    """Its lowest and highest, in all the rows of the table."""
    blanks: int = 0

    @property
    def columns(self) -> tuple[str, ...]:
        return counts_of(self.name) if self.is_ratio else (self.name,)

    @property
    def own(self) -> Term:
        """Each item's value or ratio. One whose denominator is 0 has no finite ratio."""
        terms = map(Term.column, self.columns)
        return Term.of(np.true_divide, *terms) if self.is_ratio else next(terms)

    @property
    def way(self) -> str:
        """For limits. A comparison assumes nothing of a direction that was not declared."""
        return self.better or "higher"

    @property
    def fill(self) -> float | None:
        return None if self.missing == "skip" else self.missing

    @property
    def ends(self) -> Range:
        """What bounds take it to be: in its range, a share, of one sign, or any number."""
        if self.range or self.is_ratio:
            return self.range or (0, math.inf)
        lowest, highest = self.seen
        if lowest >= -_ROUNDING * highest and highest <= 1 + _ROUNDING:
            return 0, 1
        if lowest >= 0:
            return 0, math.inf
        return -math.inf, 0 if highest <= 0 else math.inf

    def seeing(self, *numbers: float) -> Self:
        return replace(self, seen=(min(*self.seen, *numbers), max(*self.seen, *numbers)))

    def objection(self, number: float, column: str = "") -> str:
        """What is wrong, if anything, with a number in one of its columns."""
        if self.is_ratio and number < 0:
            return (
                f"a count in {column} is negative. If it marks an item that failed, give the item "
                "the counts that it earned."
            )
        if self.is_ratio or not self.range or not _is_outside(number, 1, *self.range):
            return ""
        return (
            f"{private(f'{number:g}')} is outside the range of {named(self.name)}, "
            f"{self.range[0]:g} to {self.range[1]:g}. If it marks an item that failed, give it "
            "the value that it counts as; otherwise mend the scale, or ranges=."
        )


def _is_outside(top: Numbers, bottom: Numbers, low: float, high: float) -> Numbers:
    slack = _ROUNDING * (high - low)
    return (top < (low - slack) * bottom) | (top > (high + slack) * bottom)


class Items(Values, kw_only=True):
    declared: Mapping[str, Value]
    most_tries: int = 1
    absent_tries: int = 0

    def describe(self) -> str:
        return f"values {name_list(list(self.declared), 6)}"

    def notes(self) -> Iterator[str]:
        for name, value in self.declared.items():
            if value.missing is not None and (count := self.absent_tries + value.blanks):
                how = "left out" if value.fill is None else f"counted as {value.fill:g}"
                yield f"{counted(count, 'missing try', 'missing tries')} of {printable(name)} {how}"

    def names(self, of_ratios: bool) -> list[str]:
        return [name for name, value in self.declared.items() if value.is_ratio == of_ratios]

    def measured(self, value: Value) -> list[Numbers]:
        """The columns of a value, which may be the other side's, if they are fit to measure."""
        name = value.name
        if name not in self.names(value.is_ratio):
            raise InputError(
                f"The baseline has no {'ratio' if value.is_ratio else 'value'} {named(name)} to "
                f"compare with, only {name_list(list(self.declared))}. {ONE_NAME} {RENEW}"
            )
        if not self.absent_tries or self.declared[name].missing is not None:
            return [self.columns[column] for column in value.columns]
        gaps = f"Items have up to {self.most_tries:,} tries, and {self.absent_tries:,} are missing."
        if value.is_ratio:
            raise InputError(f"{gaps} That could flatter {named(name)}. {_LOG_ALL}")
        raise InputError(
            f"{gaps} If failures were not logged, the mean of {named(name)} would flatter the "
            f"model. Say what a missing try counts as, with missing={{{named(name)}: 0}}; or "
            'missing="skip" if the numbers of tries differ by design.'
        )

    def beside(self, baseline: Self) -> Self:
        """A range that either side declares holds for both."""
        declared = dict(self.declared)
        for name, own in self.declared.items():
            if name in baseline.names(own.is_ratio):
                old = baseline.declared[name]
                declared[name] = replace(own, range=own.range or old.range).seeing(*old.seen)
                for side, value in ("baseline", old), ("candidate", own):
                    if problem := next(filter(None, map(declared[name].objection, value.seen)), ""):
                        raise InputError(f"In the {side}, {problem}")
        return replace(self, baseline=baseline, declared=declared)

    def doubts(self) -> Sequence[InputError]:
        return [
            InputError(
                f"For {named(name)}, {old.better} is better in the baseline and {new.way} in "
                "the candidate, so a drop would pass for a rise. Give both the same direction, "
                f"with better=. {RENEW}"
            )
            for name, new in self.declared.items()
            if (old := self.as_stored.declared.get(name)) and old.better not in (None, new.way)
        ]


def items_of(data: Tallies) -> Items:
    return cast(Items, data.output)


# What the user declared


def declared_values(options: Keywords, columns: Iterable[str]) -> list[Value]:
    ratios = list(ratios_of(options))
    plain = [name for name in columns if not any(name in counts_of(one) for one in ratios)]
    if both := [name for name in ratios if name in plain]:
        raise InputError(f"{name_list(both)} is both a value and a ratio. Rename the ratio.")
    names = [*plain, *ratios]

    def each(keyword: str, check: Callable[[Any], Any]) -> dict[str, Any]:
        given = options.get(keyword, {})
        given = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
        return {resolved(name, names, f"{keyword}="): check(one) for name, one in given.items()}

    better, ranges = each("better", direction_of), each("ranges", _range)
    missing = each("missing", _missing)
    values = [Value(n, n in ratios, better.get(n), ranges.get(n), missing.get(n)) for n in names]
    for value in values:
        if value.fill is not None and value.is_ratio:
            raise InputError(
                f"missing= gives a number for the ratio {named(value.name)}. {_LOG_ALL}"
            )
        if value.fill is not None and (problem := value.objection(value.fill)):
            raise InputError(f"missing=: {problem}")
    return [one if one.fill is None else one.seeing(one.fill, one.fill) for one in values]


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


def resolved(wanted: object, names: Sequence[str], keyword: str) -> str:
    if (found := find_name(wanted, names)) is not None:
        return found
    name = canonical(wanted)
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


def _missing(fill: Any) -> float | str:
    if isinstance(fill, str):
        return one_of(fill, ("skip",), "missing=, where it is no number,")
    return finite(int(fill) if isinstance(fill, bool) else fill, "missing=")


# Reading the rows


def parse(inputs: Inputs, options: Keywords) -> Rows:
    given, declared, columns = _by_name(inputs, options), {}, {}
    for value in declared_values(options, given):
        for name in value.columns:
            numbers, blanks = _numbers(given[name], value.fill)
            ends = int(numbers.argmin()), int(numbers.argmax())
            for row in ends:
                if problem := value.objection(numbers[row], given[name].title):
                    raise given[name].error(row, problem)
            columns[name] = numbers
            declared[value.name] = replace(value, blanks=blanks).seeing(*map(numbers.item, ends))
    items = Items(columns, further_numbers(inputs.table), declared=declared)
    if inputs.columns("repeats"):
        inputs, items = _by_item(inputs, items)
    return checked(Rows.of(inputs, items, inputs.table.origin))


def checked(data: D) -> D:
    """Once something can be measured, and no item's own ratio is outside its range."""
    items = items_of(data)
    values = list(items.declared.values())
    if all(value.missing is None for value in values):
        items.measured(values[0])
    for value in values:
        if value.is_ratio and value.range:
            (low, high), counts = value.range, map(Term.column, value.columns)
            if count := data.tally(CountOf(Term.of(_is_outside, *counts, low, high))):
                raise InputError(
                    f"{printable(data.table.origin.name)}: in {counted(count, 'item')}, "
                    f"{named(value.name)} is outside its range, {low:g} to {high:g}. Mend the "
                    "counts, or ranges=."
                )
    return data


def _by_name(inputs: Inputs, options: Keywords) -> dict[str, Column]:
    """Among arrays, the columns that a ratio names are no values of their own."""
    given = inputs.by_role["values"]
    if ratios_of(options) and inputs.is_of_a_table:
        return dict(zip(map(str, given.keys or ()), given.columns, strict=True))
    columns = {column.name: column for column in given.columns}
    counts = count_columns(options, lambda name: resolved(name, list(columns), "ratios="))
    sources = {name: name for name in columns if name not in counts.values()} | counts
    return {name: columns[source] for name, source in sources.items()}


def _numbers(column: Column, fill: float | None) -> tuple[Array, int]:
    """The values, and how many blanks were filled. True and false are 1 and 0, also as text."""
    column.refuse_durations()
    numbers, blanks = column.floats(), 0
    if numbers is None and column.width is None:
        names = column.names()
        read = [TRUTH_VALUES.get(name.casefold(), name) for name in names.values]
        column = replace(column, cells=Coded(names.codes, read))
        numbers = column.floats()
    if numbers is not None and fill is not None:
        blanks = int(np.isnan(numbers).sum())
        numbers = np.where(np.isnan(numbers), np.float64(fill), numbers.astype(float))
    column = column if numbers is None else replace(column, cells=numbers)
    return np.ascontiguousarray(single_numbers(column, "value")), blanks


def _by_item(inputs: Inputs, tries: Items) -> tuple[Inputs, Items]:
    """From a row for each try to one for each item."""
    if not (ids := inputs.columns("ids")):
        raise InputError(NO_IDS)
    table = _ItemTable(inputs.table, Ids.unique([*ids, *inputs.columns("repeats")]).parts[:-1])
    for column in [*inputs.columns("sample_weight"), *inputs.columns("groups")]:
        if len(strays := table.strays(column)):
            raise column.error(int(strays[0]), disagreement(column))
    by_role = {
        role: Input([column.take(table.firsts) for column in given.columns])
        for role, given in inputs.by_role.items()
    }
    means = {
        name: table.means(tries.columns[name], value.fill)
        for value in tries.declared.values()
        for name in value.columns
    }
    most = int(table.tries.max())
    items = replace(tries, columns=means, further=further_numbers(table), most_tries=most)
    absent = most * len(table.tries) - inputs.size
    return Inputs(table, by_role), replace(items, absent_tries=absent)


class _ItemTable(Table):
    """A cell for each item, in the order of their first rows. It is blank where tries disagree."""

    def __init__(self, rows: Table, ids: Sequence[Array]) -> None:
        _, codes = combine(*(np.unique(part, return_inverse=True)[1] for part in ids))
        _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        self.firsts, self._item_of = firsts[order], np.argsort(order)[codes]
        self.tries = np.bincount(self._item_of)
        super().__init__(rows.names, rows.origin.take(self.firsts))
        self.nested, self._rows = rows.nested, rows

    def expect(self, text: Collection[str], numbers: Collection[str]) -> None:
        self._rows.expect(text, numbers)

    def column(self, name: str, numeric: bool = False) -> Column:
        column = self._rows.column(name, numeric)
        firsts, strays = column.take(self.firsts), self.strays(column)
        if not len(strays):
            return firsts
        cells = firsts.array.astype(object)
        cells[self._item_of[strays]] = None
        return replace(firsts, cells=cells)

    def strays(self, column: Column) -> Array:
        """The rows whose cell is not that of their item's first row."""
        cells = column.cells.codes if isinstance(column.cells, Coded) else column.cells
        if cells.dtype == object:
            cells = np.array(list(map(str, cells)), object)
        differs = cells != cells[self.firsts[self._item_of]]
        return np.flatnonzero(differs.reshape(len(cells), -1).any(1))

    def means(self, values: Array, fill: float | None) -> Numbers:
        """Summed in rising order and from the lowest, so that neither the order of the tries nor
        their number moves the last digit of an item that did not change."""
        order = np.argsort(values, kind="stable")
        items, rising = self._item_of[order], values[order]
        lowest = np.full(len(self.firsts), np.inf)
        np.minimum.at(lowest, items, rising)
        with np.errstate(over="ignore"):
            means = lowest + np.bincount(items, rising - lowest[items]) / self.tries
        return means if fill is None else filled(means, self.tries, self.tries.max(), fill)


def filled(means: Any, tries: Any, most: int, fill: float) -> Any:
    """The items' means, once each has the most tries. It takes an engine's columns too."""
    return means + (fill - means) * ((most - tries) / most)


def disagreement(column: Column) -> str:
    return (
        f"the repeats of one item differ in {column.title}, and an item counts once. "
        "Give all its repeats the same."
    )
