"""The two kinds of frozen dataclass that the package is made of."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Equal only to itself, as whatever holds arrays must be."""
    return dataclass(cls, frozen=True, eq=False, repr=False)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value_record(cls: type[T]) -> type[T]:
    """Equal to any other of its class with equal fields."""
    return dataclass(cls, frozen=True)
