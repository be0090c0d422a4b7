"""Columns of numbers, and the formulas that make one number for each row of them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Real
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast

import numpy as np
from msgspec.structs import replace
from numpy.lib.mixins import NDArrayOperatorsMixin

from ...base.arrays import Array
from ...base.errors import InputError
from ...core.dataset import Dataset, Output, Tallies
from ...core.inputs import single_numbers
from ...core.pair import RENEW, Strata
from ...table.naming import canonical
from ...table.table import Table

D = TypeVar("D", bound=Dataset)

_WEIGHTS_ROUNDING = 1e-3

Numbers = Any
"""An array of floats; or, for a table in an engine, a `Formula` that behaves as one."""


def _column_name(value: Any, keyword: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise InputError(
            f"{keyword}= names a column, and it is a {type(value).__name__}. With arrays, pass "
            "the values in columns={...}."
        )
    return canonical(value)


PerRow = Annotated[Numbers, _column_name]
"""A metric's parameter for which a gate names a column. The metric gets that column's numbers."""


class Fetched(dict[str, Numbers]):
    """Columns by name, each fetched when it is first asked for."""

    def __init__(self, fetch: Callable[[str], Numbers]) -> None:
        self._fetch = fetch

    def __missing__(self, name: str) -> Numbers:
        return self.setdefault(name, self._fetch(name))


def further_numbers(table: Table) -> Fetched:
    return Fetched(partial(_numbers_in, table))


def _numbers_in(table: Table, name: str) -> Array:
    column = table.column(table.resolve(name, "this metric"), numeric=True)
    return single_numbers(column, "number")


class Values(Output):
    columns: Mapping[str, Numbers]
    further: Mapping[str, Numbers] = {}
    """The table's other columns, for the parameters that are `PerRow`."""
    baseline: Self | None = None
    """In a comparison: what the baseline holds for the same rows."""

    truth: ClassVar[tuple[str, ...]] = ()
    """The columns that are not the model's. A comparison takes today's for both sides."""

    def contents(self) -> Iterable[Array]:
        return self.columns.values()

    def mapped(self, change: Callable[[Numbers], Numbers]) -> Self:
        columns = {name: change(column) for name, column in self.columns.items()}
        baseline = self.baseline and self.baseline.mapped(change)
        further = Fetched(lambda name: change(self.further[name]))
        return replace(self, columns=columns, further=further, baseline=baseline)

    def beside(self, baseline: Self) -> Self:
        return replace(self, baseline=baseline)

    @property
    def as_stored(self) -> Self:
        """The baseline, with the truth that it was made with."""
        return cast(Self, self.baseline)

    @cached_property
    def before(self) -> Self:
        """The baseline, under today's truth."""
        todays = {name: self.columns[name] for name in self.truth}
        return replace(self.as_stored, columns={**self.as_stored.columns, **todays})

    def is_relabelled(self) -> Numbers:
        """Where the truth is not the baseline's."""
        raise NotImplementedError

    @property
    def under_old_truth(self) -> Self:
        stored = {name: self.as_stored.columns[name] for name in self.truth}
        return replace(self, columns={**self.columns, **stored})

    def doubts(self) -> Sequence[InputError]:
        """Reasons not to compare these values with the baseline that is beside them."""
        return ()

    def strata(self, shared: Tallies, old: Tallies) -> Sequence[Strata]:
        """`old` is the baseline as it was stored, with any rows that have been removed since."""
        return ()


@dataclass(frozen=True)
class Term(NDArrayOperatorsMixin):
    """One number for each row. numpy's arithmetic on terms gives a term.

    `==` alone is not by row: two terms with one key are the same term, and share their tallies.
    """

    key: Hashable
    formula: Callable[[Any], Numbers] = field(compare=False)
    is_rowwise: bool = field(default=True, compare=False)
    """Whether a row's number is known to depend on no other row."""

    @classmethod
    def column(cls, name: str) -> "Term":
        return cls(("column", name), lambda values: values.columns[name])

    @classmethod
    def further(cls, name: str) -> "Term":
        return cls(("further", name), lambda values: values.further[name])

    @classmethod
    def of(cls, function: Callable[..., Numbers], *operands: "Term | float") -> "Term":
        terms = [one if isinstance(one, Term) else _constant(one) for one in operands]

        def formula(values: Values) -> Numbers:
            return function(*(term.formula(values) for term in terms))

        key = function, *(term.key for term in terms)
        return cls(key, formula, all(term.is_rowwise for term in terms))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> "Term":
        return Term.of(ufunc, *operands)

    def __call__(self, values: Values) -> Numbers:
        with np.errstate(all="ignore"):
            return self.formula(values)

    @property
    def as_stored(self) -> "Term":
        return self._of_other("as stored", lambda values: values.as_stored)

    @property
    def before(self) -> "Term":
        return self._of_other("before", lambda values: values.before)

    @cached_property
    def change(self) -> "Term":
        """The candidate's number less the baseline's."""
        return Term.of(np.subtract, self, self.before)

    def assuming(self, constants: Mapping[str, float]) -> "Term":
        """As if some columns held one number in every row."""

        def flattened(values: Values) -> Values:
            flat = {name: values.columns[name] * 0 + one for name, one in constants.items()}
            return replace(values, columns={**values.columns, **flat})

        return self._of_other(tuple(constants.items()), flattened)

    def _of_other(self, key: Hashable, other: Callable[[Values], Values]) -> "Term":
        return Term((self.key, key), lambda values: self.formula(other(values)), self.is_rowwise)


def _constant(number: float) -> Term:
    return Term(number, lambda values: number)


RELABELLED = Term("relabelled", lambda values: values.is_relabelled())


def values_of(data: Tallies) -> Values:
    return cast(Values, data.output)


def both_sides(shared: D, values: Values) -> tuple[D, D]:
    return replace(shared, output=values.before), replace(shared, output=values)


def other_weights(lowest: float, highest: float) -> Iterator[InputError]:
    """Takes the range of the candidate's part in the sum of each item's two weights.

    With no labels, a weight may be the model's own, as the denominator of a precision is.
    """
    if highest - lowest > _WEIGHTS_ROUNDING * min(highest, 1 - lowest):
        yield InputError(
            "The items' weights are not the baseline's. Both sides are compared under today's, "
            "so a change that is in the weights would go unseen. If they depend on the model, "
            'name the counts behind the ratio, as ratios={"precision": ("right", "found")}, with '
            f"no sample_weight. {RENEW}"
        )
