"""Checks on the value of a keyword. Each returns the value, or says what is wrong with it."""

import math
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

from .errors import InputError
from .wording import name_list, named, printable, suggestion


class Option(NamedTuple):
    """A keyword, as gate files and the command line must know it to read its value from text."""

    kind: Literal[
        "text",
        "flag",
        "number",
        "numbers",
        "amount",
        "amounts",
        "names",
        "columns",
        "filters",
        "by",
        "any",
    ]
    help: str
    choices: tuple[str, ...] = ()


def finite(value: Any, keyword: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or not math.isfinite(value):
        raise InputError(f"{keyword} must be a finite number, not {printable(repr(value))}.")
    return float(value)


def is_percent(value: object) -> bool:
    return isinstance(value, str) and value.strip().endswith("%")


def number_or_percent(value: Any, keyword: str) -> float:
    """A number, or text such as "2%"."""
    with suppress(ArithmeticError):
        # As a float, 0.7 / 100 is not quite 0.007.
        value = Decimal(value.strip()[:-1]) / 100 if is_percent(value) else value
    return finite(value, keyword)


def open_share(value: Any, keyword: str) -> float:
    """A share that may be over 100%. A bare 10 is far more often meant as 10%, so it must say."""
    number = number_or_percent(value, keyword)
    if number > 1 and not is_percent(value):
        raise InputError(
            f"{keyword}={number:g} is a share, and so means {100 * number:g}%. Write "
            f'"{number:g}%", or "{100 * number:g}%" if you mean that.'
        )
    return number


def share(value: Any, keyword: str) -> float:
    if not 0 <= (number := number_or_percent(value, keyword)) <= 1:
        raise InputError(f"{keyword} is a share from 0 to 1 (0.7 for 70%), not {number:g}.")
    return number


def not_negative(value: Any, keyword: str) -> float:
    if (number := finite(value, keyword)) < 0:
        raise InputError(f"{keyword} must be 0 or more, not {number:g}.")
    return number


def positive(value: Any, keyword: str) -> float:
    if not 0 < (number := finite(value, keyword)) < 1e100:
        raise InputError(f"{keyword} must be above 0 and below 1e100, not {number:g}.")
    return number


def whole(value: Any, keyword: str) -> int:
    if not (number := positive(value, keyword)).is_integer():
        raise InputError(f"{keyword} must be a whole number, not {number:g}.")
    return int(number)


def flag(value: Any, keyword: str) -> bool:
    if value not in (True, False):
        raise InputError(f"{keyword} must be true or false, not {printable(repr(value))}.")
    return bool(value)


def one_of(value: Any, choices: tuple[str, ...], keyword: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            f"{keyword} must be one of {name_list(choices)}, not {printable(repr(value))}."
            f"{suggestion(value, choices, named)}"
        )
    return value
