"""How much is allowed: an amount, or a share of something."""

import math
from contextlib import suppress
from typing import Any

from ..base.arguments import is_percent, number_or_percent
from ..base.errors import InputError
from ..base.records import value_record
from ..base.wording import printable

SLACK = 1e-12


@value_record
class Allowance:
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

    def check_fits(self, keyword: str, what: str, ends: tuple[float, float], falls: bool) -> None:
        """Refuse a drop larger than any that can happen. `falls` if a drop is a fall in value."""
        low, high = ends
        most_share = 1 if falls and low == 0 else math.inf
        if self.size > (most_share if self.is_relative else high - low):
            stated = f"{self.size:.0%}" if self.is_relative else f"{self.size:g}"
            raise InputError(
                f"{keyword}={stated} is no drop that {what} can have: it runs from {low:g} to "
                f'{high:g}. Give a number such as 0.02, or a share of the baseline such as "2%".'
            )


def exceeds(drop: float, allowed: float, scale: float = 1, unit: float = 1) -> bool:
    return math.isnan(drop) or drop > allowed + SLACK * max(abs(scale), unit)
