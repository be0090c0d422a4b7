"""Which class each score column belongs to. Columns bind by name wherever they have one."""

from collections.abc import Sequence

from ...base.errors import InputError
from ...base.wording import listing, printable
from ...core.inputs import Input
from ...table.column import Column
from ...table.naming import canonical, header_key
from .classes import Classes

# Longest first, so that "prediction_score_A" is not read as "prediction_" and "score_A".
PREFIXES = (
    "prediction_score_",
    "probability_",
    "prediction_",
    "y_score_",
    ".pred_",
    "score_",
    "proba_",
    "logit_",
    "prob_",
    "p_",
    "p",
    "",
)


class NameMatcher:
    """Finds the class that a column's name mentions."""

    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._by_key: dict[str, str | None] = {}
        for name in classes.names:
            key = header_key(name)
            self._by_key[key] = None if key in self._by_key else name

    def class_after(self, prefix: str, column: str) -> str | None:
        rest = after_prefix(prefix, column)
        if not rest:
            return None
        if (position := self._classes.find(rest)) is not None:
            return self._classes.names[position]
        return self._by_key.get(header_key(rest))

    def sole_owner(self, column: str) -> str | None:
        """The class that a lone score column names, if it does so beyond doubt."""
        for prefix in PREFIXES:
            rest = after_prefix(prefix, column)
            is_default_name = prefix == "" and rest.isdecimal()  # A frame's first column is "0".
            is_one_word = prefix == "p" and rest.islower()  # "price" is not the score of "rice".
            if not (is_default_name or is_one_word) and (owner := self.class_after(prefix, column)):
                return owner
        return None


def after_prefix(prefix: str, column: str) -> str:
    """What follows the prefix in a column's name; empty if the name starts otherwise."""
    start = column[: len(prefix)].casefold().replace(" ", "_")
    return canonical(column[len(prefix) :]) if start == prefix else ""


def bind(scores: Input, classes: Classes) -> list[str | None]:
    """The class of each score, or [None] for one score that names no class."""
    if (owners := named_owners(scores, classes)) is not None:
        return owners
    width = len(scores.columns) if len(scores.columns) > 1 else scores.columns[0].width or 1
    return [*_by_position(width, scores, classes)]


def named_owners(scores: Input, classes: Classes) -> list[str | None] | None:
    """As `bind`; or None for several scores that only their order tells apart."""
    if scores.keys is not None:
        return [*classes.decoded(list(map(canonical, scores.keys)))]
    first = scores.columns[0]
    matcher = NameMatcher(classes)
    if len(scores.columns) == 1:
        if first.keys:
            return [*_by_key(first, first.keys, classes)]
        if (first.width or 1) > 1:
            return None
        return [matcher.sole_owner(first.name) if first.name != first.origin.name else None]
    names = [column.name for column in scores.columns]
    prefix = max(
        (prefix for prefix in PREFIXES if all(after_prefix(prefix, name) for name in names)),
        key=lambda prefix: sum(bool(matcher.class_after(prefix, name)) for name in names),
    )
    owners = [matcher.class_after(prefix, name) for name in names]
    # Columns 0, 1, 2 beside classes 1, 2, 3 are a frame's default names, not the classes'.
    is_numbered = names == [str(position) for position in range(len(names))]
    if any(owners) and not (is_numbered and set(classes.names) - set(owners)):
        return [at or after_prefix(prefix, name) for at, name in zip(owners, names, strict=True)]
    return None


def _by_key(column: Column, keys: Sequence[str], classes: Classes) -> list[str]:
    """Each row maps names to scores, so their order says nothing."""
    matcher = NameMatcher(classes)
    owners = [matcher.class_after("", key) for key in keys]
    if not any(owners):
        raise InputError(
            f"{column.subject} has scores for {listing(keys)}, and the classes are "
            f"{listing(classes.names)}. Map one to the other with classes={{code: name}}."
        )
    return [owner or key for owner, key in zip(owners, keys, strict=True)]


def _by_position(width: int, scores: Input, classes: Classes) -> list[str]:
    source = f"{printable(scores.columns[0].origin.name)}: {scores.title}"
    if classes.declared:
        if width != len(classes):
            raise InputError(
                f"{source} has {width} scores in a row, and classes= lists {len(classes)} classes. "
                "List one class for each score, in the same order."
            )
        return list(classes.names)
    numbers = [str(position) for position in range(width)]
    if set(classes.names) <= set(numbers) or (width == 2 and classes.positive is not None):
        return numbers
    raise InputError(
        f"{source} has {width} scores in a row, and nothing says which is for which of "
        f"{listing(classes.names)}. Pass classes= in the order of the scores "
        "(in scikit-learn, model.classes_)."
    )


def in_class_order(owners: Sequence[int], classes: Classes) -> list[int]:
    """An order for the columns that does not depend on the file's, so that ties break alike."""
    if len(set(owners)) < len(owners):
        twice = next(classes.names[owner] for owner in owners if owners.count(owner) > 1)
        raise InputError(f"y_score has two columns for class {printable(twice)}. Keep one.")
    return sorted(range(len(owners)), key=owners.__getitem__)
