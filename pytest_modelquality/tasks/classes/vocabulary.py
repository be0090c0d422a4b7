"""The labels that one input uses, and the guards on them that hold for every classifier.

`classes=` vouches for a value that would otherwise be taken for something other than a label.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from ...base.errors import InputError
from ...base.wording import listing, quoted, suggestion
from ...table.naming import NEAR_TWINS, loose, may_be_gap
from .classes import Classes

UNLESS = "If these are classes, list them in classes=."

_SEPARATOR = re.compile(r"\s*[|,;]\s*")


class Vocabulary(ABC):
    @property
    @abstractmethod
    def values(self) -> Sequence[str]:
        """The distinct labels, by name."""

    @abstractmethod
    def error(self, name: str, problem: str) -> InputError:
        """`problem` goes on from "the label 'x'", and is placed at the first row that has it."""

    def positions(self, classes: Classes, remedy: str = "") -> list[int]:
        found = classes.find_all(self.values)
        if None in found:
            name = self.values[found.index(None)]
            among = "in classes=" if classes.declared else "among the labels"
            raise self.error(
                name,
                f"is not {among} ({listing(classes.names)}).{suggestion(name, classes.names)} "
                f"Correct it, list it in classes=, or map it with classes={{code: name}}{remedy}.",
            )
        return [at for at in found if at is not None]

    def refuse_gaps(self, declared: Classes | None, remedy: str) -> None:
        for name in filter(may_be_gap, self.values):
            if declared is None or declared.find(name) is None:
                raise self.error(
                    name,
                    "could be a class or a missing value. If it is a class, list it in classes=; "
                    f"if not, {remedy}.",
                )

    def refuse_joined(self, names: Collection[str], remedy: str) -> None:
        for name in self.values:
            parts = set(_SEPARATOR.split(name))
            if len(parts) > 1 and all(part in names for part in parts):
                raise self.error(name, f"is a set, made of other labels. {remedy} {UNLESS}")


def refuse_near_twins(classes: Classes, sides: Sequence[Vocabulary]) -> None:
    """The later of two spellings is the one that is blamed."""
    if not sides:
        return
    used = {name for side in sides for name in side.values}
    seen = {loose(name): name for name in classes.names if name not in used}
    for side in sides:
        for name, position in zip(side.values, classes.find_all(side.values), strict=True):
            twin = seen.setdefault(loose(name), name)
            if twin != name and classes.find(twin) != position:
                raise side.error(
                    name,
                    f"and {quoted(twin)} {NEAR_TWINS} "
                    "Spell them alike, or list both in classes= if they differ.",
                )
