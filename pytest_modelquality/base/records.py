"""The two kinds of frozen record that the package is made of.

A msgspec Struct is much cheaper than a dataclass to define, which every run pays for, and to make.
"""

from abc import ABCMeta
from typing import dataclass_transform

from msgspec import Struct, StructMeta, field


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class _RecordMeta(StructMeta, ABCMeta):
    """Lets a record have abstract methods. None has virtual subclasses, which slow `isinstance`."""

    __instancecheck__ = type.__instancecheck__


class Record(Struct, metaclass=_RecordMeta, frozen=True, eq=False, dict=True):
    """Equal only to itself, as whatever holds arrays must be."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # A traceback must not print anyone's rows.


class ValueRecord(Struct, metaclass=_RecordMeta, frozen=True, dict=True):
    """Equal to any other of its class with equal fields."""
