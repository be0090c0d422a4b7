"""How much each entry of a tally counts for."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array, combine, factorize, sum_by
from ..base.records import Record


class Mass(Record):
    """The rows and the weight behind each entry.

    An entry is one row, or stands for `count` rows that a metric cannot tell apart. Arrays that
    would say nothing (all ones, or a copy of another) are left as None.
    """

    size: int
    count: Array | None = None
    weight: Array | None = None
    square: Array | None = None  # The sum of the rows' squared weights.
    heaviest: Array | None = None  # The largest of the rows' weights.
    groups: Array | None = None
    amounts: Mapping[str, Array] = {}  # Weighted sums of cost columns.

    @property
    def is_plain(self) -> bool:
        """Whether every entry is one row of weight 1."""
        return self.count is None and self.weight is None

    @property
    def counts(self) -> Array:
        return np.ones(self.size) if self.count is None else self.count

    @property
    def weights(self) -> Array:
        return self.counts if self.weight is None else self.weight

    @property
    def squares(self) -> Array:
        if self.square is not None:
            return self.square
        return self.counts if self.weight is None else self.weight**2

    @property
    def heaviest_rows(self) -> Array:
        if self.heaviest is not None:
            return self.heaviest
        return np.minimum(self.counts, 1.0) if self.weight is None else self.weight

    @property
    def heaviest_or_any(self) -> Array:
        """An entry with no row borrows the heaviest of all."""
        return np.where(self.heaviest_rows > 0, self.heaviest_rows, self.heaviest_rows.max())

    @cached_property
    def rows(self) -> int:
        return self.size if self.count is None else int(self.count.sum())

    @cached_property
    def group_count(self) -> int:
        return 0 if self.groups is None else int(np.count_nonzero(np.bincount(self.groups)))

    def take(self, index: Array) -> "Mass":
        count, weight, square, heaviest = (
            None if values is None else values[index]
            for values in (self.count, self.weight, self.square, self.heaviest)
        )
        groups = None if self.groups is None else factorize(self.groups[index])[1]
        amounts = {name: values[index] for name, values in self.amounts.items()}
        return Mass(len(index), count, weight, square, heaviest, groups, amounts)

    def scaled(self, factor: Array) -> "Mass":
        """Each entry's weight multiplied by its factor."""
        merged = self.count is not None
        return replace(
            self,
            weight=factor.astype(float, copy=False) if self.is_plain else self.weights * factor,
            square=self.squares * factor**2 if merged else None,
            heaviest=self.heaviest_rows * factor if merged else None,
            amounts={name: values * factor for name, values in self.amounts.items()},
        )

    def repeated(self, times: float | Array) -> "Mass":
        """As if every row were there so many times."""
        weight = None if self.weight is None else self.weight * times
        square = None if self.weight is None else self.squares * times
        return Mass(self.size, self.counts * times, weight, square, self.heaviest, self.groups)

    def pooled(self, codes: Array, size: int) -> "Mass":
        """One entry for each code."""
        count = sum_by(codes, self.count, size)
        amounts = {name: sum_by(codes, sums, size) for name, sums in self.amounts.items()}
        if self.weight is None:
            return Mass(size, count, amounts=amounts)
        heaviest = np.zeros(size)
        np.maximum.at(heaviest, codes, self.heaviest_rows)
        weight, square = sum_by(codes, self.weight, size), sum_by(codes, self.squares, size)
        return Mass(size, count, weight, square, heaviest, None, amounts)

    def merged(self, *keys: Array, keep_groups: bool = False) -> tuple[list[Array], "Mass"]:
        """One entry for each combination of the keys, with those combinations."""
        groups = [self.groups] if keep_groups and self.groups is not None else []
        columns, codes = combine(*groups, *keys)
        mass = self.pooled(codes, len(columns[0]))
        occupied = np.flatnonzero(mass.counts)
        columns = [column[occupied] for column in columns]
        mass = mass.take(occupied)
        return (columns[1:], replace(mass, groups=columns[0])) if groups else (columns, mass)

    def plus(self, weight: float) -> "Mass":
        """With one more row, in a group of its own, as the last entry."""
        groups = self.groups
        return Mass(
            self.size + 1,
            np.append(self.counts, 1),
            np.append(self.weights, weight),
            np.append(self.squares, weight**2),
            np.append(self.heaviest_rows, weight),
            None if groups is None else np.append(groups, groups.max() + 1),
        )

    def variance(self, slopes: Array) -> float:
        """The variance of a metric that moves by `slopes` per unit of each entry's weight."""
        if self.groups is not None:
            slopes = np.bincount(self.groups, self.weights * slopes)
        elif not self.is_plain:
            return float(np.einsum("i,i,i", self.squares, slopes, slopes))
        return float(np.einsum("i,i", slopes, slopes))

    def units_by(self, codes: Array, size: int) -> "Mass":
        """One entry for each code, as if each of its groups were a single row."""
        if self.groups is None:
            return self.pooled(codes, size)
        (owners,), groups = self.merged(codes, keep_groups=True)
        return Mass(groups.size, groups.weights > 0, groups.weights).pooled(owners, size)

    def effective(self, entry: int) -> float:
        """How many rows of equal weight an entry is worth."""
        weight = self.weights[entry]
        return float(weight**2 / self.squares[entry]) if weight else 0.0
