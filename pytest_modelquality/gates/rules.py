"""How large a drop in one statistic may be. A task picks a rule for each that it compares."""

import math
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from ..base.arguments import is_percent, number_or_percent
from ..base.errors import InputError
from ..base.records import Record, ValueRecord
from ..base.wording import printable
from ..core.dataset import Tallies
from ..core.statistic import Statistic

SLACK = 1e-12

_HEADLINE_TOLERANCE = 0.01
_OVERALL_TOLERANCE = 0.02
DETAIL_TOLERANCE = 0.05
_LEVEL_TOLERANCE = 0.25
_CEILING = 0.10
_HARD_CEILING = 0.25
_FEW_ROWS = 100
_SHARE_OF_LEAD = 0.2
_MOST_OF_LEAD = 0.8


class Allowance(ValueRecord):
    size: float
    is_relative: bool = False

    @classmethod
    def of(cls, value: Any, keyword: str, example: float = 0.02) -> "Allowance":
        """From a number, or from text such as "2%"."""
        with suppress(ValueError):
            if (size := number_or_percent(value, keyword)) >= 0:
                return cls(size, is_percent(value))
        raise InputError(
            f'{keyword} takes a number such as {example:g}, or a share such as "2%"; '
            f"not {printable(repr(value))}."
        )

    def of_value(self, base: float) -> float:
        return self.size * abs(base) if self.is_relative else self.size


def exceeds(drop: float, allowed: float, scale: float = 1, unit: float = 1) -> bool:
    return math.isnan(drop) or drop > allowed + SLACK * max(abs(scale), unit)


LOSS_TOLERANCE = Allowance(0.05, is_relative=True)
_UNLIMITED = Allowance(math.inf)


class Scale(Record):
    """The ends of a value that is in the user's own units."""

    best: float
    worst: float
    worst_is_known: bool = True
    """Whether a model with no skill would be there. A cost has no such end."""
    best_is_known: bool = True

    @property
    def width(self) -> float:
        return abs(self.best - self.worst)


class Rule(Record):
    statistic: Statistic
    tolerance: Allowance
    """The drop that never fails, before `tolerance_from` caps it."""
    ceiling: Allowance = _UNLIMITED
    """The drop that fails on weaker evidence than the test asks for."""
    hard_ceiling: Allowance = _UNLIMITED
    """The drop that fails whatever chance explains."""
    stands_alone: bool = False
    """Whether it has an allowance for false blocks to itself."""
    is_detail: bool = False
    """Whether it is one of many, such as each class's recall."""
    in_slices: bool = True
    """Whether `by=` repeats it in each slice."""
    scale: Scale | None = None
    """In place of the metric's own range."""

    @classmethod
    def overall(cls, statistic: Statistic, tolerance: float = _OVERALL_TOLERANCE) -> "Rule":
        """In points of a rate; for any other metric, in shares of the baseline's value."""
        if statistic.metric.is_share_of_rows:
            return cls.headline(statistic)
        if statistic.metric.is_best_at_zero:
            return cls(statistic, Allowance(_LEVEL_TOLERANCE, is_relative=True))
        sizes, is_relative = (tolerance, _CEILING, _HARD_CEILING), not statistic.metric.is_rate
        allowed, ceiling, hard_ceiling = (Allowance(size, is_relative) for size in sizes)
        return cls(statistic, allowed, ceiling, hard_ceiling)

    @classmethod
    def headline(cls, statistic: Statistic, scale: Scale | None = None) -> "Rule":
        """Accuracy's rule, for the one number that people look at first."""
        sizes, width = (_HEADLINE_TOLERANCE, _CEILING, _HARD_CEILING), scale.width if scale else 1
        allowed, ceiling, hard_ceiling = (Allowance(size * width) for size in sizes)
        return cls(statistic, allowed, ceiling, hard_ceiling, stands_alone=True, scale=scale)

    @classmethod
    def loss(cls, statistic: Statistic, rows: int, size: float | None = None) -> "Rule":
        """For a mean loss. Its ceiling is a share of the baseline's value, or of another size."""
        is_shaky = [rows < _FEW_ROWS, statistic.metric.has_outliers]
        ceiling = _HARD_CEILING * 2 ** sum(is_shaky)
        most = Allowance(ceiling, is_relative=True) if size is None else Allowance(ceiling * size)
        return cls(statistic, LOSS_TOLERANCE, hard_ceiling=most)

    @classmethod
    def detail(cls, statistic: Statistic) -> "Rule":
        tolerance = Allowance(DETAIL_TOLERANCE, is_relative=not statistic.metric.is_rate)
        return cls(statistic, tolerance, is_detail=True)

    @property
    def width(self) -> float:
        """How far one row can fall, where the tolerance is no share of the baseline."""
        return self.scale.width if self.scale else 1

    @property
    def in_a_slice(self) -> "Rule":
        least = DETAIL_TOLERANCE * (1 if self.tolerance.is_relative else self.width)
        tolerance = replace(self.tolerance, size=max(self.tolerance.size, least))
        return Rule(self.statistic, tolerance, is_detail=True, scale=self.scale)

    def base(self, start: float, data: Tallies | None) -> float:
        """What an allowance that is a share is a share of."""
        is_bias = self.statistic.metric.is_best_at_zero
        return self.statistic.level(data) if is_bias and data is not None else abs(start)

    def tolerance_from(self, start: float, data: Tallies | None) -> float:
        """The default tolerance, for a baseline that has some value on some rows.

        Near perfection, doubling the errors is a smaller drop than any fixed tolerance; and near
        no skill, so is losing all of it.
        """
        tolerance = self.tolerance.of_value(self.base(start, data))
        if data is None:
            return tolerance
        best = self.scale.best if self.scale else self.statistic.metric.best
        if self.scale and not self.scale.best_is_known:
            best = math.inf
        return min(tolerance, _SHARE_OF_LEAD * self._lead(start, data), abs(best - start))

    def ceiling_from(self, start: float, data: Tallies | None) -> float:
        """To lose nearly all the lead over no skill is a large drop, however small that lead."""
        ceiling = self.ceiling.of_value(start)
        if data is None or self.is_detail:
            return ceiling
        return min(ceiling, _MOST_OF_LEAD * self._lead(start, data))

    def _lead(self, start: float, data: Tallies) -> float:
        """Over a model with no skill. Infinite if there is none, so that it caps nothing."""
        if self.scale:
            no_skill = self.scale.worst if self.scale.worst_is_known else math.nan
        else:
            no_skill = self.statistic.over(data).without_skill(data)
        lead = self.statistic.metric.direction * (start - no_skill)
        return lead if lead > 0 else math.inf
