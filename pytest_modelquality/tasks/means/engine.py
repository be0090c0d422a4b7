"""Columns of numbers in an engine: each term is one group-by, and no row is collected."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import Record
from ...base.results import SliceKey
from ...base.wording import printable
from ...core.dataset import Sides, TallySpec, kept
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.slicing import By
from ...core.statistic import Statistic
from ...engines.counting import (
    Expressions,
    GroupBy,
    Groups,
    first_count,
    refuse_totals,
    too_many_groups,
)
from ...engines.dataset import EngineDataset, Scope
from ...engines.engine import Frame
from ...engines.formulas import Formula
from ...engines.joins import BaselineJoin
from ...engines.table import EngineTable, flag
from ...inference.bounds import Moments
from ...io.roles import Roles
from .tallies import (
    MOST_CANCELLED,
    CountOf,
    HighestOf,
    LowestOf,
    MeanOf,
    MomentsOf,
    TermTally,
    VarianceOf,
)
from .values import RELABELLED, Fetched, Term, Values, both_sides, other_weights, values_of

T = TypeVar("T")


def sums_query(keys: Expressions, term: nw.Expr, weight: nw.Expr | None, centre: float) -> GroupBy:
    """The sums are of distances from a centre, which must be near if squares are to be exact."""
    is_defined = flag(term.is_finite()) == 1
    counts = is_defined if weight is None else is_defined & (weight > 0)
    value = nw.when(counts).then(term)
    offset = nw.when(counts).then(term - centre).otherwise(0.0)
    pull = offset if weight is None else offset * weight
    sums = {
        "true": flag(term != 0),
        "undefined": flag(~is_defined if weight is None else ~is_defined & (weight > 0)),
        "pulls": pull,
        "squares": pull * offset,
    }
    if weight is not None:
        sums |= {"weighted_pulls": pull * weight, "squared_pulls": pull * pull}
    return GroupBy(keys, {"lowest": value}, {"highest": value}, sums)


class Sums(Record):
    """One slice's entries of a `sums_query`."""

    entries: Rows
    centre: float

    @property
    def count(self) -> int:
        return int(self._total("true"))

    @property
    def highest(self) -> float:
        return self._end("highest", np.fmax)

    @property
    def mean(self) -> float:
        """Rounding cannot take it outside the values, so a constant is its own mean."""
        return float(np.clip(self.centre + self._offset, self.lowest, self.highest))

    @property
    def variance(self) -> float:
        if self.lowest == self.highest:
            return 0.0
        return self._total("squares") / self._weight - self._offset**2

    @property
    def is_centred(self) -> bool:
        """Whether subtracting the mean's square leaves the variance enough digits."""
        if self.lowest == self.highest or not math.isfinite(self.mean):
            return True
        return bool(self._offset**2 < MOST_CANCELLED * self.variance)

    @property
    def moments(self) -> Moments:
        mass, offset = self.entries.mass, self._offset
        if mass.groups is not None:
            offsets = self._column("pulls") / np.where(mass.weights > 0, mass.weights, 1)
            of_groups = Moments.of(offsets, mass)
            return replace(of_groups, mean=self.mean, lowest=self.lowest, highest=self.highest)
        is_weighted, squared_weights = mass.weight is not None, mass.squares.sum()
        pulls = self._total("weighted_pulls" if is_weighted else "pulls")
        squares = self._total("squared_pulls" if is_weighted else "squares")
        return Moments(
            mean=np.float64(self.mean),
            lowest=np.float64(self.lowest),
            highest=np.float64(self.highest),
            units=mass.rows,
            weight=self._weight,
            heaviest=mass.heaviest_rows.max(),
            squared_weights=squared_weights,
            weighted_pulls=pulls - offset * squared_weights,
            squared_pulls=squares - offset * (2 * pulls - offset * squared_weights),
        )

    @cached_property
    def _offset(self) -> float:
        offset = self._total("pulls") / self._weight
        return offset if math.isfinite(offset) else math.nan

    @property
    def lowest(self) -> float:
        return self._end("lowest", np.fmin)

    @property
    def _weight(self) -> np.float64:
        return np.float64(self.entries.mass.weights.sum())

    def _end(self, name: str, extreme: np.ufunc) -> float:
        return math.nan if self._total("undefined") else float(extreme.reduce(self._column(name)))

    def _total(self, name: str) -> np.float64:
        return np.float64(self._column(name).sum())

    def _column(self, name: str) -> Array:
        return self.entries.pick(values_of(self.entries).columns[name])


class EngineValues(EngineDataset):
    output: Values
    sources: Mapping[str, str]
    """The table's column behind each of the output's."""

    def rows_by(self, by: By, keep_groups: bool = False) -> Rows:
        def counted() -> Rows:
            return self._entries(self.scope.frame, GroupBy(self._one_key), by, keep_groups)

        return kept(self.scope.counts, ("rows", by, keep_groups), counted)

    def tally_in(self, spec: TallySpec[T], by: By, key: SliceKey) -> T:
        if not isinstance(spec, TermTally):
            return self.rows_by(by).split(by)[key].tally(spec)
        with np.errstate(all="ignore"):
            return cast(T, self._summary(spec, by, key))

    def _summary(self, spec: TermTally[Any], by: By, key: SliceKey) -> object:
        match spec:
            case CountOf(term):
                return self._sums(term, by, key).count
            case MeanOf(term):
                return self._sums(term, by, key).mean
            case HighestOf(term):
                return self._sums(term, by, key).highest
            case LowestOf(term):
                return self._sums(term, by, key).lowest
            case VarianceOf(term):
                return float(self._centred(term, by, key).variance)
            case MomentsOf(term):
                return self._centred(term, by, key, self.has_groups).moments
        raise InputError(
            f"{printable(self.table.origin.name)}: an exact median or percentile needs every row, "
            "and rows are never collected from an engine. Gate a mean or a share, such as mae or "
            "within, or read the rows into memory."
        )

    def only(self, term: Term) -> "EngineValues":
        """The rows in which a term is true."""
        frame = self.scope.frame.filter(self._formula(term).expression != 0)
        return replace(self, scope=Scope(frame, self.scope.roles, is_filtered=True))

    @property
    def has_groups(self) -> bool:
        return self.scope.roles.name("groups") is not None

    def _centred(self, term: Term, by: By, key: SliceKey, keep_groups: bool = False) -> Sums:
        """Values that are large and close together are summed again, from a centre among them."""
        sums = self._sums(term, by, key, keep_groups)
        if by and not sums.is_centred:  # One more scan may then serve every slice.
            shared = self._sums(term, (), ()).mean
            sums = self._sums(term, by, key, keep_groups, shared if np.isfinite(shared) else 0)
        return sums if sums.is_centred else self._sums(term, by, key, keep_groups, sums.mean)

    def _sums(
        self, term: Term, by: By, key: SliceKey, keep_groups: bool = False, centre: float = 0
    ) -> Sums:
        def counted() -> Rows:
            name = self.scope.roles.name("sample_weight")
            weight = self.table.numbers(name) if name else None
            # Under a name, the formula is in the query once, however many sums use it.
            frame = self.scope.frame.with_columns(term=self._formula(term).expression)
            query = sums_query(self._one_key, nw.col("term"), weight, centre)
            return self._entries(frame, query, by, keep_groups)

        entries = self.cached(("sums", term, by, keep_groups, centre), counted)
        return Sums(entries.split(by)[key], centre)

    def _formula(self, term: Term) -> Formula:
        try:
            return cast(Formula, term(self.output))
        except (AttributeError, TypeError) as error:  # Such as a method that only arrays have.
            raise InputError(
                f"This metric does not run in an engine ({printable(error, 200)}). Write it row "
                "by row with arithmetic and numpy's functions, or read the rows into memory."
            ) from None

    def _entries(self, frame: Frame, query: GroupBy, by: By, keep_groups: bool) -> Rows:
        groups = self.count(frame, query, by, keep_groups)
        if groups is None:
            raise too_many_groups(self.table, "These slices or groups", "Use coarser ones.")
        names = *query.lowest, *query.highest, *query.sums
        return self.rows_of(groups, by, _Totals({name: groups.floats(name) for name in names}))

    @property
    def _one_key(self) -> Expressions:
        return _one_key(self.table, next(iter(self.sources.values())))


class _Totals(Values):
    def describe(self) -> str:
        return "sums"


class Survey(Record):
    """What one scan tells of some columns, once they and the weights are known to be valid."""

    counted: Groups
    ranges: Sequence[tuple[float, float]]

    @classmethod
    def of(
        cls, table: EngineTable, roles: Roles, nouns: Mapping[str, str], sums: Expressions
    ) -> "Survey":
        """`nouns` says what each column holds. `sums` are any others that the task wants."""
        # A regression's predictions have no say in whether a row is one of totals.
        summed = [] if roles.trust_rows else [n for n in nouns if n != roles.name("y_pred")]
        totals = {f"total{at}": table.numbers(name) for at, name in enumerate(summed)}
        keys = _one_key(table, next(iter(nouns)))
        query = GroupBy(keys, sums={**sums, **totals}, checked=list(nouns))
        counted = first_count(table, query, roles.name("sample_weight"), 2)
        ranges = {name: counted.range_of(name, noun) for name, noun in nouns.items()}
        for name, total in zip(summed, totals, strict=True):
            refuse_totals(table, name, ranges[name], float(counted.floats(total).sum()))
        return cls(counted, list(ranges.values()))

    @property
    def numbers(self) -> Array:
        return np.append(self.ranges, self.counted.mass.rows)

    def dataset(
        self, table: EngineTable, roles: Roles, values: Values, sources: Mapping[str, str]
    ) -> EngineValues:
        values = replace(values, further=_further(table))
        data = EngineValues(table, values, Scope(table.frame, roles), sources)
        data.scope.counts["rows", (), False] = data.rows_of(self.counted, (), _Totals({}))
        return data


def formulas(table: EngineTable, sources: Mapping[str, str]) -> dict[str, Formula]:
    return {name: Formula(table.numbers(source)) for name, source in sources.items()}


def _further(table: EngineTable) -> Fetched:
    def checked(name: str) -> Formula:
        name = table.resolve(name, "this metric")
        query = GroupBy(_one_key(table, name), checked=[name])
        first_count(table, query, None, 2).range_of(name, "number")
        return Formula(table.numbers(name))

    return Fetched(checked)


class EnginePair(Pair):
    old: EngineValues
    new: EngineValues

    def sides(self, by: By, statistic: Statistic) -> Mapping[SliceKey, Sides]:
        return self.old.cached(("sides", by), partial(self._sides, by))

    def _sides(self, by: By) -> dict[SliceKey, Sides]:
        before, groups = self.old.split(by), {}
        if self.new.has_groups:
            parts = self.new.rows_by(by, keep_groups=True).split(by)
            groups = {key: part.mass.group_count for key, part in parts.items()}
        return {
            key: Sides(before[key], after, True, groups.get(key))
            for key, after in self.new.split(by).items()
        }


def align(old: EngineDataset, new: EngineDataset, join: BaselineJoin) -> EnginePair:
    columns = formulas(join.old_table, cast(EngineValues, old).sources)
    stored = replace(values_of(old), columns=columns, further=_further(join.old_table))
    values = values_of(new).beside(stored)
    scope = Scope(join.shared, new.scope.roles, new.is_slice)
    shared = replace(cast(EngineValues, new), output=values, scope=scope)
    if not shared.size:
        join.overlap(old, new, 0, 0)
    relabelled = shared.tally(CountOf(RELABELLED)) if values.truth else 0
    strata = values.strata(
        shared, replace(shared, output=values.as_stored) if new.is_slice else old
    )
    doubts = list(values.doubts())
    was, now = (side.scope.roles.name("sample_weight") for side in (old, new))
    if not values.truth and was and now:
        both = new.table.numbers(now) + join.old_table.numbers(was)
        parts = join.shared.filter(both > 0).select(part=new.table.numbers(now) / both)
        ends = new.table.engine.first(parts.select(low=nw.min("part"), high=nw.max("part")))
        doubts += other_weights(*(ends.column(end).numbers("weight")[0] for end in ends.names))
    overlap = join.overlap(old, new, shared.size, relabelled, doubts, strata)
    return EnginePair(
        *both_sides(shared, values),
        new,
        overlap,
        with_old_labels=lambda: both_sides(shared, values.under_old_truth),
    )


def _one_key(table: EngineTable, column: str) -> Expressions:
    """A group-by needs a key. This one is the same in every valid row."""
    return {"blank": flag(table.raw(column).is_null())}
