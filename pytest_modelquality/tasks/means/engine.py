"""Columns of numbers in an engine: terms are summed by a group-by, and no row is collected."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self, TypeVar, cast

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.results import SliceKey
from ...base.wording import printable
from ...core.dataset import TallySpec
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.slicing import By
from ...engines.counting import GroupBy, Groups, checked, first_count
from ...engines.dataset import EngineDataset, EngineMatch, Scope
from ...engines.engine import Expressions
from ...engines.formulas import Formula
from ...engines.table import EngineTable, flag
from ...inference.bounds import Moments
from ...io.roles import Roles
from ...io.stray_rows import holds_its_sum, sum_of_the_others
from . import tallies
from .values import RELABELLED, Fetched, Term, Values, both_sides, other_weights

T = TypeVar("T")

_MOST_TERMS = 40
"""In one query, since a gate may want only one of a table's many values."""


def in_comparison(term: Term) -> list[Term]:
    """What a comparison sums of a term: both sides, the change, and the size of a wild row."""
    return [term, term.before, term.change, Term.of(np.maximum, abs(term), abs(term.before))]


def _sums_query(name: str, weight: nw.Expr | None, centre: float) -> GroupBy:
    """The sums are of distances from a centre, which must be near if squares are to be exact."""
    term = nw.col(name)
    # Where there are weights, a row that has none is in no sum but the count.
    value = term if weight is None else nw.when(weight > 0).then(term)
    undefined, offset = 1 - flag(term.is_finite()), value - centre
    sums = {"undefined": undefined, "pulls": offset, "squares": offset * offset}
    if weight is not None:
        pull = offset * weight
        sums = {"undefined": undefined * weight, "pulls": pull, "squares": pull * offset}
        sums |= {"weighted_pulls": pull * weight, "squared_pulls": pull * pull}
        sums["units"] = flag(weight > 0)
    sums["true"] = flag(term != 0)
    sums = {f"{name}_{total}": values for total, values in sums.items()}
    return GroupBy({}, {f"{name}_lowest": value}, {f"{name}_highest": value}, sums)


class Sums:
    """What one slice's entries of a `_sums_query` come to."""

    def __init__(self, entries: Rows, totals: Mapping[str, Array], centre: float) -> None:
        self._mass, self._own = entries.mass, {name: entries.pick(totals[name]) for name in totals}
        self._sums = sums = {name: values.sum() for name, values in self._own.items()}
        self.count, self.lowest, self.highest = int(sums["true"]), math.nan, math.nan
        if not sums["undefined"]:
            self.lowest = np.fmin.reduce(self._own["lowest"], initial=math.nan)
            self.highest = np.fmax.reduce(self._own["highest"], initial=math.nan)
        self._weight, is_constant = self._mass.weights.sum(), self.lowest == self.highest
        offset = sums["pulls"] / self._weight
        self._offset = offset = offset if math.isfinite(offset) else math.nan
        self.mean = np.clip(centre + offset, self.lowest, self.highest)
        """Rounding cannot take it outside the values, so a constant is its own mean."""
        self.variance = 0.0 if is_constant else sums["squares"] / self._weight - offset**2
        has_digits = offset**2 < tallies.MOST_CANCELLED * self.variance
        self.is_centred = has_digits or is_constant or not math.isfinite(self.mean)
        """Whether subtracting the mean's square leaves the variance enough digits."""

    def moments(self) -> Moments:
        mass, sums, offset = self._mass, self._sums, self._offset
        if mass.groups is not None:
            offsets = self._own["pulls"] / np.where(mass.weights > 0, mass.weights, 1)
            of_groups = Moments.of(offsets, mass)
            return replace(of_groups, mean=self.mean, lowest=self.lowest, highest=self.highest)
        pulls, squared_weights = sums.get("weighted_pulls", sums["pulls"]), mass.squares.sum()
        squares = sums.get("squared_pulls", sums["squares"])
        return Moments(
            self.mean,
            self.lowest,
            self.highest,
            units=int(sums.get("units", mass.rows)),
            weight=self._weight,
            heaviest=mass.heaviest_rows.max(),
            squared_weights=squared_weights,
            weighted_pulls=pulls - offset * squared_weights,
            squared_pulls=squares - offset * (2 * pulls - offset * squared_weights),
        )


class EngineValues(EngineDataset):
    output: Values
    sources: Mapping[str, str]
    """The table's column behind each of the output's."""
    usual: Sequence[Term]
    """What a comparison is likely to sum. Each query repeats its join, so these share one."""
    compared: Values | None = None
    """For either side of a comparison: the candidate's values, beside the baseline's."""

    @classmethod
    def of(
        cls,
        survey: Groups,
        roles: Roles,
        sources: Mapping[str, str],
        kind: Callable[..., Values],
        usual: Sequence[Term],
    ) -> "EngineValues":
        table = survey.table
        values = kind(**_columns(table, sources))
        data = cls(table, values, roles, survey, Scope(table.frame), sources, usual[:_MOST_TERMS])
        return data.remembering(survey.rows(values))

    def tally_in(self, spec: TallySpec[T], by: By, key: SliceKey) -> T:
        with np.errstate(all="ignore"):
            return cast(T, self._answer(spec, by, key))

    def _answer(self, spec: TallySpec[Any], by: By, key: SliceKey) -> object:
        match spec:
            case tallies.CountOf(term):
                return self._sums(term, by, key).count
            case tallies.MeanOf(term):
                self._sum_ahead(term, by)
                return float(self._sums(term, by, key).mean)
            case tallies.HighestOf(term):
                return float(self._sums(term, by, key).highest)
            case tallies.LowestOf(term):
                return float(self._sums(term, by, key).lowest)
            case tallies.VarianceOf(term):
                return float(self._centred(term, by, key).variance)
            case tallies.MomentsOf(term):
                return self._centred(term, by, key, self.has_groups).moments()
            case tallies.RowsWith(term):
                return self.filtered(self._formula(term).expression != 0)
            case tallies.RowsWithWeight():
                return self.cached(spec, self._with_weight)
            case tallies.TermTally():
                raise self.table.error(
                    "an exact median or percentile needs every row, and rows are never collected "
                    "from an engine. Gate a mean or a share, such as mae or within, or read the "
                    "rows into memory."
                )
        return self.rows_by(by).split(by)[key].tally(spec)

    def _with_weight(self) -> Self:
        name = self.roles.name("sample_weight")
        if not name or self.survey.range_of(name, "weight")[0] > 0:
            return self
        view = self.filtered(self.table.numbers(name) > 0)
        return view if view.size < self.size else self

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
        """They are kept by formula, so terms that come to the same numbers are summed once."""
        formula, kept = self._formula(term), self.scope.counts
        if (formula.key, by, keep_groups, centre) not in kept:
            self._sum([formula], by, keep_groups, centre)
        entries, totals = kept[formula.key, by, keep_groups, centre]
        return Sums(entries.split(by)[key], totals, centre)

    def _sum_ahead(self, term: Term, by: By) -> None:
        """A comparison starts from the baseline's mean, and that is seldom all that it wants."""
        wanted, is_baseline = self._formula(term).key, self.compared and not self.output.baseline
        if is_baseline and (wanted, by, False, 0) not in self.scope.counts:
            usual = self._formulas(self.usual)
            is_usual = any(formula.key == wanted for formula in usual)
            self._sum(usual if is_usual else self._formulas(in_comparison(term)), by)

    def _sum(
        self, formulas: Iterable[Formula], by: By, keep_groups: bool = False, centre: float = 0
    ) -> Rows:
        """Keeps the sums of some formulas, from one query, and gives its entries."""
        column = self.roles.name("sample_weight")
        weight = self.table.numbers(column) if column else None
        distinct = {formula.key: formula for formula in formulas}.values()
        terms = {f"term{at}": formula for at, formula in enumerate(distinct)}
        query = GroupBy(steps=[{name: one.expression for name, one in terms.items()}])
        for name in terms:
            query |= _sums_query(name, weight, float(centre))
        counted = self.count(query, by, keep_groups)
        entries = counted.rows(self.output)
        for name, formula in terms.items():
            own = (total for total in counted.totals if total.startswith(f"{name}_"))
            totals = {total.removeprefix(f"{name}_"): counted.totals[total] for total in own}
            self.scope.counts[formula.key, by, keep_groups, centre] = entries, totals
        return entries

    def _formulas(self, terms: Iterable[Term]) -> list[Formula]:
        """Those that this comparison has. Any other is refused if a gate does ask for it."""
        formulas = []
        for term in terms:
            with suppress(InputError, KeyError):
                formulas.append(_formula_of(term, cast(Values, self.compared)))
        return formulas

    def _formula(self, term: Term) -> Formula:
        return self.cached(term, partial(_formula_of, term, self.output))

    def aligned(self, match: EngineMatch) -> Pair:
        old = cast(EngineValues, match.old)
        values = self.output.beside(replace(old.output, **_columns(match.old_table, old.sources)))
        shared = replace(self, output=values, scope=match.shared, compared=values)
        shared.remembering(shared._sum(shared._formulas(self.usual), ()))
        match.refuse_if_empty(shared.size)
        relabelled = shared.tally(tallies.CountOf(RELABELLED)) if values.truth else 0
        stored = replace(shared, output=values.as_stored) if self.is_slice else old
        strata, doubts = values.strata(shared, stored), list(values.doubts())
        was, now = (side.roles.name("sample_weight") for side in (old, self))
        if not values.truth and was and now:
            both = self.table.numbers(now) + match.old_table.numbers(was)
            part = self.table.numbers(now) / both
            ends = shared.filtered(both > 0).count(GroupBy({}, {"low": part}, {"high": part}), ())
            lows, highs = ends.totals["low"], ends.totals["high"]
            doubts += other_weights(lows.min(initial=1), highs.max(initial=0))
        return Pair(
            *both_sides(shared, values),
            self,
            match.overlap(shared.size, relabelled, doubts, strata),
            with_old_labels=lambda: both_sides(shared, values.under_old_truth),
        )


def _formula_of(term: Term, values: Values) -> Formula:
    try:
        return cast(Formula, term(values))
    except (AttributeError, TypeError) as error:  # Such as a method that only arrays have.
        raise InputError(
            f"This metric does not run in an engine ({printable(error, 200)}). Write it row "
            "by row with arithmetic and numpy's functions, or read the rows into memory."
        ) from None


def survey_of(
    table: EngineTable, roles: Roles, nouns: Mapping[str, str], sums: Expressions
) -> Groups:
    """Validates the weights, and the columns in `nouns`. `sums` are any that the task wants."""
    # A regression's predictions have no say in whether a row is one of totals.
    summed = [] if roles.trust_rows else [n for n in nouns if n != roles.name("y_pred")]
    totals = {f"total{at}": table.numbers(name) for at, name in enumerate(summed)}
    query = GroupBy(sums={**sums, **totals}) | checked(table, nouns)
    counted = first_count(table, query, roles.name("sample_weight"))
    ranges = {name: counted.range_of(name, noun) for name, noun in nouns.items()}
    for name, total in zip(summed, totals, strict=True):
        beyond = partial(_rows_beyond, table, name)
        if holds_its_sum(*ranges[name], float(counted.totals[total].sum()), beyond):
            raise sum_of_the_others(printable(table.origin.name), name)
    return counted


def _rows_beyond(table: EngineTable, name: str, size: float) -> int:
    return table.engine.integers(table.frame.filter(table.numbers(name).abs() > size), nw.len())[0]


def _columns(table: EngineTable, sources: Mapping[str, str]) -> dict[str, Any]:
    """The fields of `Values` that hold a table's numbers."""

    def further(name: str) -> Formula:
        name = table.resolve(name, "this metric")
        first_count(table, checked(table, [name]), None).ends_of(name, "number")
        return Formula(table.numbers(name), table.alias(name))

    columns = {name: Formula(table.numbers(one), table.alias(one)) for name, one in sources.items()}
    return {"columns": columns, "further": Fetched(further)}
