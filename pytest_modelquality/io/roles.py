"""Which column holds what. A doubt is an error that lists the columns and the keyword."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..base.arguments import flag
from ..base.errors import InputError
from ..base.records import Record, ValueRecord
from ..base.wording import listing, printable
from ..core.inputs import SHARED_ROLES, Input, Inputs, Role
from ..table.column import Column
from ..table.naming import header_key
from ..table.table import Table

# The first name of each role wins over the others.
USUAL_NAMES = {
    "y_true": (
        *("y_true", "label", "labels", "target", "targets", "truth", "true_label"),
        *("ground_truth", "actual", "gold", "obs", "references", "label_ids"),
    ),
    "y_pred": (
        *("y_pred", "pred", "preds", "prediction", "predictions", "predicted", "predict"),
        *("predicted_label", "prediction_label", "estimate", ".pred_class", "pred_label"),
    ),
    "y_score": ("y_score", "score", "scores", "prob", "proba", "probability"),
    "y_confidence": ("y_confidence", "confidence", "prediction_score"),
    "ids": ("id",),
    "sample_weight": ("sample_weight",),
    "groups": (),
}
LAST_RESORTS = frozenset({"label_ids", "pred_label"})
"""Usual names that give way to any other, since files often have them beside one."""
ROLE_OF = {name: role for role, names in USUAL_NAMES.items() for name in names}
NO_LABELS = 'To gate only agreement, which needs none, pass task="unlabelled".'
TRUTH_SUFFIX = " (truth)"
"""Tells the labels of `truth=` from a column of the same name beside the predictions."""
Peek = Callable[[str, bool], Column]
"""Gives some or all of a column's values, by its name and whether it is wanted as numbers."""


class Request(Record):
    roles: Sequence[Role]
    given: Mapping[str, Any]
    """For each role: its columns, or False for none. A role that is left out is looked for."""

    def only(self, *keywords: str) -> "Request":
        return Request(self.roles, {k: v for k, v in self.given.items() if k in keywords})

    def columns(self, role: Role) -> list[Any]:
        """The columns that were named for a role."""
        given = self.given.get(role.keyword, False)
        if given is False:
            return []
        names = [given]
        if role.takes_several and isinstance(given, Iterable) and not isinstance(given, str):
            names = list(given.values() if isinstance(given, Mapping) else given)
        if not names or not all(isinstance(n, str | int) and n is not True for n in names):
            what = "a column, or several" if role.takes_several else "a column"
            raise InputError(
                f"Here {role.keyword}= names {what}, and it is a {type(given).__name__}. "
                "To pass the values themselves, use Predictions(...)."
            )
        return names

    @property
    def header_keys(self) -> frozenset[str]:
        return frozenset(header_key(name) for role in self.roles for name in self.columns(role))


class Filled(ValueRecord):
    """The names of the columns that fill one role; an `Input` before it is read."""

    names: Sequence[str]
    keys: Sequence[object] | None = None
    found: bool = False


class Roles(ValueRecord):
    filled: Mapping[Role, Filled]
    spare: Sequence[str] = ()
    """Columns of numbers that all the rows may yet show to be needed, though a sample did not."""
    trust_rows: bool = False

    def names(self, keyword: str) -> Sequence[str]:
        return next((one.names for role, one in self.filled.items() if role.keyword == keyword), ())

    def name(self, keyword: str) -> str | None:
        return next(iter(self.names(keyword)), None)

    @property
    def text(self) -> list[str]:
        return [n for role, one in self.filled.items() if not role.is_numeric for n in one.names]

    @property
    def numbers(self) -> list[str]:
        return [n for role, one in self.filled.items() if role.is_numeric for n in one.names]

    def inputs(self, table: Table, fetch: Peek) -> Inputs:
        by_role = {}
        for role, one in self.filled.items():
            columns = [fetch(name, role.is_numeric) for name in one.names]
            by_role[role.keyword] = Input(columns, one.keys, one.found)
        return Inputs(table, by_role, is_of_a_table=True, trust_rows=self.trust_rows)

    def keywords(self) -> dict[str, Any]:
        """The keywords that would pin these roles."""
        pinned: dict[str, Any] = {}
        for role, one in self.filled.items():
            names = [name.removesuffix(TRUTH_SUFFIX) for name in one.names]
            if one.keys:
                pinned[role.keyword] = dict(zip(one.keys, names, strict=True))
            else:
                pinned[role.keyword] = names[0] if len(names) == 1 else names
        return pinned

    def describe(self) -> str:
        parts = []
        for role, one in self.filled.items():
            if role.title:
                noun = "column" if len(one.names) == 1 else "columns"
                more = f" and {len(one.names) - 4:,} more" if len(one.names) > 4 else ""
                shown = ", ".join(map(printable, one.names[:4]))
                parts.append(f"{role.title}: {noun} {shown}{more}")
        return "; ".join(parts)


class ColumnMatcher:
    """The columns that were named for each role, and those that go by its usual names."""

    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        self.named = {
            role.keyword: [
                table.resolve(name, f"{role.keyword}=") for name in request.columns(role)
            ]
            for role in request.roles
        }
        taken = {name for names in self.named.values() for name in names}
        self.free = [name for name in table.names if name not in taken]
        self._usual = {name: role for name in self.free if (role := ROLE_OF.get(header_key(name)))}

    def is_sought(self, role: str) -> bool:
        """Whether the user left a role to be found."""
        return role not in self.request.given

    def candidates(self, role: str) -> list[str]:
        if not self.is_sought(role):
            return self.named[role]
        return [name for name, usual in self._usual.items() if usual == role]

    def only(self, role: str, names: Sequence[str]) -> str | None:
        """The one that fills a role. A column with the role's own name wins."""
        names = [name for name in names if header_key(name) == role] or names
        names = [name for name in names if header_key(name) not in LAST_RESORTS] or names
        if len(names) > 1:
            raise self.ambiguous(role, names)
        return names[0] if names else None

    def fill(self, role: str) -> Filled | None:
        """The columns that were named, or else the one that has a usual name."""
        if self.is_sought(role):
            return found_column(self.only(role, self.candidates(role)))
        given = self.request.given[role]
        keys = list(given) if isinstance(given, Mapping) else None
        return Filled(self.named[role], keys) if self.named[role] else None

    def names(self, role: str) -> Sequence[str]:
        return filled.names if (filled := self.fill(role)) else ()

    def roles(self, **own: Filled | None) -> Roles:
        """A task's own roles, with the ids, the weights and the groups."""
        every = own | {role.keyword: self.fill(role.keyword) for role in SHARED_ROLES}
        truth, prediction = every.get("y_true"), every.get("y_pred")
        if truth and prediction and (both := set(truth.names) & set(prediction.names)):
            raise InputError(
                f"y_true and y_pred are both column {printable(min(both))}, so every row would be "
                "right. Name the model's column as y_pred=."
            )
        filled = {role: one for role in self.request.roles if (one := every.get(role.keyword))}
        trust_rows = flag(self.request.given.get("trust_rows", False), "trust_rows")
        return Roles(filled, trust_rows=trust_rows)

    def ambiguous(self, role: str, names: Sequence[str]) -> InputError:
        return InputError(
            f"{printable(self.table.origin.name)}: {listing(names)} could each be {role}. "
            f"Say which with {role}=. The columns are {listing(self.table.names, 30)}."
        )


def found_column(name: str | None) -> Filled | None:
    return Filled([name], found=True) if name else None


def no_truth(table: Table) -> InputError:
    advice = ""
    if table.last_row:
        advice = (
            " If those are not the columns, the first row is no header: add one, remove any title "
            "above it, or pass sep=."
        )
    return InputError(
        f"{printable(table.origin.name)}: no column is left for the true labels by a usual name "
        f"(y_true, label, target...). The columns are {listing(table.names, 30)}. Name it with "
        f"y_true=, or give a second file as truth=. {NO_LABELS}{advice}"
    )
