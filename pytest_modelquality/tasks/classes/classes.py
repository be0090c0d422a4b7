"""Which classes there are: those that the options declare, and those that an input uses."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, Literal, cast

from msgspec.structs import replace

from ...base.arguments import Option, flag, one_of
from ...base.errors import InputError
from ...base.records import Record
from ...base.wording import listing, named, printable, quoted, suggestion
from ...table.containers import to_column
from ...table.naming import NEAR_TWINS, TRUTH_VALUES, canonical, loose, may_be_gap, natural_order

MAX_CLASSES = 100_000
UNLESS = "If these are classes, list them in classes=."

_CODE = re.compile(r"[0-9]{1,18}")
_SEPARATOR = re.compile(r"\s*[|,;]\s*")
ScoreType = Literal["probabilities", "logits", "raw"]
SCORE_TYPES = ("probabilities", "logits", "raw")

CLASS_OPTIONS = {
    "classes": Option("names", "every class, or a mapping from code to name"),
    "threshold": Option("numbers", "predict a class from this score up; multilabel: or by label"),
    "score_type": Option("text", "what the scores are", SCORE_TYPES),
}


class Classes(Record):
    names: Sequence[str]
    declared: bool = False
    codes: Mapping[str, str] = {}
    """From a model's code to the class's name."""
    pos_label: str | None = None
    only_predicted: int = 0
    """How many are classes only because the model gave them as answers."""

    @classmethod
    def declare(cls, classes: Any) -> "Classes":
        """From a user's `classes=`: a list, or a mapping from code to name."""
        if hasattr(classes, "detach"):
            classes = to_column(classes, "classes").array
        if isinstance(classes, str | bytes | Set) or not isinstance(classes, Iterable):
            raise InputError(
                "classes= takes a list, in the order of the score columns, or a mapping from "
                f"code to name; not a {type(classes).__name__}."
            )
        codes: dict[str, str] = {}
        if isinstance(classes, Mapping):
            codes = {canonical(code): canonical(name) for code, name in classes.items()}
            if all(code.isdecimal() for code in codes):
                codes = dict(sorted(codes.items(), key=lambda item: int(item[0])))
            elif all(name.isdecimal() for name in codes.values()):  # A model's label2id.
                codes = dict(sorted(codes.items(), key=lambda item: int(item[1])))
        names = list(codes.values() if codes else map(canonical, classes))
        repeated = [name for name, times in Counter(names).items() if times > 1]
        if repeated or "" in names or not 0 < len(names) <= MAX_CLASSES:
            raise InputError(
                f"classes= must name from 1 to {MAX_CLASSES:,} classes, each once and none blank."
                + (f" It repeats {listing(repeated)}." if repeated else "")
            )
        return cls(names, declared=True, codes=codes)

    @classmethod
    def found(cls, names: Iterable[str]) -> "Classes":
        names = list(names)
        if names and all(name.casefold() in TRUTH_VALUES for name in names):
            if names[0].isdecimal():
                return cls(["0", "1"])
            words = {TRUTH_VALUES[n.casefold()]: n for n in reversed(names) if not n.isdecimal()}
            return cls([words.get(0, "False"), words.get(1, "True")])
        are_codes = all(map(_CODE.fullmatch, names))  # Those sort alike, and faster, as numbers.
        return cls(sorted(sorted(set(names)), key=int if are_codes else natural_order))

    def __len__(self) -> int:
        return len(self.names)

    def including(self, names: Iterable[str]) -> "Classes":
        """With further classes, such as those that only have a score column."""
        new = [name for name in names if self.find(name) is None]
        return replace(self, names=Classes.found([*self.names, *new]).names) if new else self

    def with_pos_label(self, pos_label: object) -> "Classes":
        name = None if pos_label is None else self.names[self.index(pos_label, "pos_label")]
        return self if name is None else replace(self, pos_label=name)

    @property
    def positive(self) -> int | None:
        """The class that was named positive, or "1" of 0/1, or "true" of false/true."""
        if self.pos_label is not None:
            return self._positions[self.pos_label]
        return self._truth_values.get(1) if len(self) == 2 else None

    def find(self, value: object) -> int | None:
        name = canonical(value)
        position = self._positions.get(self.codes.get(name, "") if name not in self else name)
        if position is None and name.casefold() in TRUTH_VALUES:
            return self._truth_values.get(TRUTH_VALUES[name.casefold()])
        return position

    def find_all(self, names: Sequence[str]) -> list[int | None]:
        """The classes of one column's values."""
        if (names := self.decoded(names)) == self.names:
            return list(range(len(names)))
        positions = self._positions
        return [positions[n] if n in positions else self.find(n) for n in names]

    def decoded(self, names: Sequence[str]) -> Sequence[str]:
        """Values that belong together are codes only if they all are."""
        are_codes = all(name in self.codes for name in names)
        return [self.codes[name] for name in names] if are_codes else names

    def index(self, value: object, keyword: str) -> int:
        position = self.find(value)
        if position is None:
            raise InputError(
                f"{keyword}: there is no class {named(value)}.{suggestion(value, self.names)} "
                f"The classes are {listing(self.names)}."
            )
        return position

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _truth_values(self) -> dict[int, int]:
        """The positions of false and of true, if those are the only classes."""
        for spellings in (self.names, list(self.codes)) if len(self) <= 2 else ():
            values = [TRUTH_VALUES.get(name.casefold(), -1) for name in spellings]
            if values and -1 not in values and len(set(values)) == len(values):
                return {value: position for position, value in enumerate(values)}
        return {}


class Options(Record):
    """How to understand any classifier's output, whatever holds it."""

    classes: Any = None
    pos_label: Any = None
    threshold: Any = None
    score_type: ScoreType | None = None
    allow_invalid: bool = False
    label_sep: str | None = None
    is_stored: bool = False
    """A stored baseline was judged when it was written, and must open under any later rule."""

    def __post_init__(self) -> None:
        if self.score_type is not None:
            one_of(self.score_type, SCORE_TYPES, "score_type")
        flag(self.allow_invalid, "allow_invalid")
        if self.label_sep is not None and not (isinstance(self.label_sep, str) and self.label_sep):
            raise InputError(
                'label_sep is the text between two labels, such as "|"; '
                f"not {printable(repr(self.label_sep))}."
            )

    @property
    def declared(self) -> Sequence[str]:
        return () if self.classes is None else Classes.declare(self.classes).names


class Vocabulary(Record):
    """The labels that one input uses, and the guards on them that hold for every classifier.

    `classes=` vouches for a value that would otherwise be taken for something other than a label.
    """

    @property
    @abstractmethod
    def values(self) -> Sequence[str]:
        """The distinct labels, by name."""

    @abstractmethod
    def error(self, name: str, problem: str) -> InputError:
        """`problem` goes on from "the label 'x'", and is placed at the first row that has it."""

    def mentioning(self, *marks: str) -> list[str]:
        """The labels that hold any of some lower-case marks. One search clears thousands."""
        every = "".join(self.values).casefold()
        if not any(mark in every for mark in marks):
            return []
        return [name for name in self.values if any(mark in name.casefold() for mark in marks)]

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
        return cast(list[int], found)

    def refuse_gaps(self, declared: Classes | None, remedy: str) -> None:
        for name in filter(may_be_gap, self.values):
            if declared is None or declared.find(name) is None:
                raise self.error(
                    name,
                    "could be a class or a missing value. If it is a class, list it in classes=; "
                    f"if not, {remedy}.",
                )

    def refuse_joined(self, names: Collection[str], remedy: str) -> None:
        for name in self.mentioning(*"|,;"):
            parts = set(_SEPARATOR.split(name))
            if len(parts) > 1 and all(part in names for part in parts):
                raise self.error(name, f"is a set, made of other labels. {remedy} {UNLESS}")


def refuse_near_twins(classes: Classes, sides: Sequence[Vocabulary]) -> None:
    """The later of two spellings is the one that is blamed."""
    used = set().union(*(side.values for side in sides))
    every = used.union(classes.names)
    if len(set(map(loose, every))) == len(every):  # Nobody to blame, as is usual.
        return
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
