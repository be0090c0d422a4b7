"""A column of labels or predictions, and how its values become classes."""

from collections.abc import Collection
from dataclasses import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import record
from ...base.wording import listing, quoted, suggestion
from ...table.coding import Coded, TooManyValues, objects
from ...table.column import Column
from ...table.lists import as_list
from ...table.naming import canonical, may_be_gap
from ..classes.classes import MAX_CLASSES, Classes
from .confusion import INVALID


@record
class Labels:
    """A column of true or predicted classes, by name."""

    column: Column
    names: Coded
    noun: str

    @classmethod
    def of(
        cls, column: Column, noun: str, free_text: bool = False, known: Collection[str] = ()
    ) -> "Labels":
        column = unwrapped(column, known)
        try:
            names = column.names(None if free_text else MAX_CLASSES)
        except TooManyValues:
            raise InputError(
                f"{column.subject} has over {MAX_CLASSES:,} "
                f"distinct values, the limit on classes. That is an id, a score or a regression "
                f"target, not a {noun}: name the right column with y_true=, y_pred= or y_score=; "
                'or pass task="regression".'
            ) from None
        return cls(column, names, noun)

    @property
    def values(self) -> list[str]:
        return list(self.names.values)

    def error(self, name: str, problem: str) -> InputError:
        return self.column.error(self.names.first_row(self.values.index(name)), problem)

    def encode(self, classes: Classes, allow_invalid: bool = False) -> Array:
        """Every row's class."""
        positions = classes.find_all(self.values)
        if None in positions and not allow_invalid:
            name = self.values[positions.index(None)]
            raise self.error(name, self._off_list(name, classes))
        return self.names.recoded([INVALID if at is None else at for at in positions])

    def refuse_gaps(self, declared: Classes | None) -> None:
        for name in self.values:
            if not name:
                raise self.error(
                    name,
                    f"the {self.noun} in {self.column.title} is blank. No row is dropped "
                    f"silently: fill it in, or remove the row{self._or_allow_invalid}.",
                )
            if may_be_gap(name) and (declared is None or declared.find(name) is None):
                raise self.error(
                    name,
                    f"the {self.noun} {quoted(name)} could be a class or a missing value. "
                    "If it is a class, list it in classes=; if not, fill it in.",
                )

    def _off_list(self, name: str, classes: Classes) -> str:
        return (
            f"the {self.noun} {quoted(name)} is not in classes= ({listing(classes.names)})."
            f"{suggestion(name, classes.names)} Correct it, list it, "
            f"or map it with classes={{code: name}}{self._or_allow_invalid}."
        )

    @property
    def _or_allow_invalid(self) -> str:
        offer = "; or pass allow_invalid=True to count such answers as wrong"
        return offer if self.noun == "prediction" else ""


def starts_with_a_class(column: Column, known: Collection[str]) -> bool:
    """A class may have a name such as [1], and is then no list."""
    return any(
        canonical(cell) in known for cell in column.head(1).array if isinstance(cell, str | bytes)
    )


def unwrapped(column: Column, known: Collection[str] = ()) -> Column:
    """With [0] and [1] as 0 and 1, which is how some models give their predictions.

    Beside plain values they stay as they are, until the `known` classes show that they are none.
    """
    if column.width != 1 or starts_with_a_class(column, known):
        return column
    cells = column.cells
    values = cells.values if isinstance(cells, Coded) else list(cells)
    if not known and any(as_list(value) is None and canonical(value) for value in values):
        return column
    lists = [[value] if (items := as_list(value)) is None else items for value in values]
    if any(len(items) != 1 for items in lists):
        return column
    single = objects([items[0] for items in lists])
    return replace(column, cells=single[cells.codes] if isinstance(cells, Coded) else single)
