"""Which columns hold a classifier's labels, predictions and scores."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ...base.arguments import Option
from ...base.errors import InputError
from ...base.records import Record
from ...base.wording import named, printable
from ...core.inputs import Role
from ...io.roles import ROLE_OF, ColumnMatcher, Filled, Peek, Roles, found_column, no_truth
from ...table.column import Column
from ...table.naming import canonical, header_key
from ...table.table import Table
from ..classes.binding import PREFIXES, NameMatcher, after_prefix
from ..classes.classes import CLASS_OPTIONS, Classes, Options
from ..classes.scores import ScoreFacts
from .labels import Labels, starts_with_a_class, unwrapped

ROLES = (
    Role("y_true", "truth", is_coded=True),
    Role("y_pred", "prediction", is_coded=True),
    Role("y_score", "score", is_numeric=True, takes_several=True),
    Role("y_confidence", "confidence", is_numeric=True),
)

OPTIONS = {
    **CLASS_OPTIONS,
    "pos_label": Option("text", "the positive class"),
    "allow_invalid": Option("flag", "count blank and off-list predictions as wrong"),
}

_LIST_NAMES = ("logits", "probs", "probabilities")


class RoleSearch(Record):
    matcher: ColumnMatcher
    options: Options
    peek: Peek

    def roles(self) -> Roles:
        matcher = self.matcher
        if (truth := matcher.fill("y_true")) is None:
            raise no_truth(matcher.table)
        labels, answers = self.peek(truth.names[0], False), matcher.candidates("y_pred")
        as_scores = [name for name in answers if self._holds_scores(name, labels)]
        as_classes = [name for name in answers if name not in as_scores]
        prediction = found_column(matcher.only("y_pred", as_classes))
        own = {"y_true": truth, "y_pred": prediction}
        if matcher.is_sought("y_score") and not matcher.named["y_confidence"]:
            own["y_score"] = self._find_scores(matcher.roles(**own), as_scores)
        elif matcher.named["y_score"]:
            own["y_score"] = matcher.fill("y_score")
        scores = own.get("y_score")
        if matcher.named["y_confidence"] or (prediction and not scores):
            own["y_confidence"] = matcher.fill("y_confidence")
        found = scores.names if scores and scores.found else ()
        if len(found) == 1 and not prediction:
            self._refuse_pipeline_output(found[0])
        if len(found) < 2:
            return matcher.roles(**own)
        # Other fractions may yet turn out to be the scores of classes that a sample lacks.
        others = sorted(set(matcher.free) - set(found))
        spare = [name for name in others if matcher.table.sample(name).holds_fractions()]
        return replace(matcher.roles(**own), spare=spare)

    def _holds_scores(self, name: str, labels: Column) -> bool:
        """A prediction column that nobody named may hold fractions, or a list in every row."""
        if self.matcher.named["y_pred"]:
            return False
        sample = unwrapped(self.matcher.table.sample(name))
        if sample.width is not None:
            is_text = isinstance(sample.array[0], str | bytes)
            is_class = is_text and starts_with_a_class(sample, self._known(labels))
            return not (is_class or self.options.allow_invalid)
        fractions = sample.holds_fractions() or unwrapped(self.peek(name, False)).holds_fractions()
        return fractions and not labels.holds_fractions()

    def _known(self, labels: Column) -> set[str]:
        declared = self.options.declared
        return {*declared, *Labels.of(labels, "label", known=declared).values}

    def _find_scores(self, roles: Roles, as_scores: Sequence[str]) -> Filled | None:
        matcher, table = self.matcher, self.matcher.table
        single = [*matcher.candidates("y_score"), *as_scores]
        taken = {*roles.text, *roles.numbers, *single}
        spare = [name for name in matcher.free if name not in taken]
        if any(header_key(name) == "y_score" for name in single) or (not spare and len(single) < 2):
            return found_column(matcher.only("y_score", single))
        classes = self._classes(roles)
        families = _class_columns(table, spare, classes)
        if len(single) + len(families) > 1:
            raise matcher.ambiguous("y_score", [*single, *(next(iter(one)) for one in families)])
        if families:
            return Filled(list(families[0]), list(families[0].values()), found=True)
        lists = [n for n in spare if header_key(n) in _LIST_NAMES and table.sample(n).width]
        names = single or lists or _lone_bare_column(table, spare, classes)
        return found_column(matcher.only("y_score", names))

    def _classes(self, roles: Roles) -> Classes:
        if self.options.classes is not None:
            return Classes.declare(self.options.classes)
        names = list(Labels.of(self.peek(roles.names("y_true")[0], False), "label").values)
        if (prediction := roles.name("y_pred")) and not self.options.allow_invalid:
            names += Labels.of(self.peek(prediction, False), "prediction", known=names).values
        if self.options.pos_label is not None:
            names.append(canonical(self.options.pos_label))
        return Classes.found(filter(None, names))

    def _refuse_pipeline_output(self, score: str) -> None:
        """A text pipeline writes its answer as "label", and its confidence in that as "score"."""
        matcher = self.matcher
        unused = [name for name in matcher.free if header_key(name) == "label"]
        if not (unused and matcher.named["y_true"] and matcher.is_sought("y_pred")):
            return
        values = matcher.table.sample(score).floats()
        if values is not None and len(values) and values.min() >= 0.5:
            raise InputError(
                f"{printable(matcher.table.origin.name)}: {named(score)} is never below 0.5 and "
                f"{named(unused[0])} is unused, so they look like a prediction and its confidence. "
                f"Pass y_pred={named(unused[0])}, y_confidence={named(score)}; or y_pred=False."
            )


def _class_columns(table: Table, names: Sequence[str], classes: Classes) -> list[dict[str, str]]:
    """Every set of columns that name classes after one prefix, and the class of each column."""
    matcher, families = NameMatcher(classes), []
    keys = {name: header_key(name) for name in names}
    for prefix in PREFIXES:
        usable = [name for name in names if keys[name].startswith(prefix)]
        # A bare class name may be anything, but "pred" is not the score of class "red".
        usable = [name for name in usable if not prefix or keys[name] not in ROLE_OF]
        matches = {name: matcher.class_after(prefix, name) for name in usable}
        family = {name: owner for name, owner in matches.items() if owner}
        if len(family) == 1 and not (prefix and matcher.sole_owner(*family)):
            continue
        if family and not any(table.sample(name).width for name in family):
            others = [name for name in usable if name not in family and after_prefix(prefix, name)]
            further = _classes_without_rows(table, prefix, list(family), others, len(classes))
            families.append(family | {name: after_prefix(prefix, name) for name in further})
            names = [name for name in names if name not in families[-1]]
    return families


def _lone_bare_column(table: Table, names: Sequence[str], classes: Classes) -> list[str]:
    """Of two classes, a column of fractions that has just one's name."""
    matcher = NameMatcher(classes)
    bare = (name for name in names if len(classes) == 2 and matcher.class_after("", name))
    return [one for one in filter(matcher.sole_owner, bare) if table.sample(one).holds_fractions()]


def _classes_without_rows(
    table: Table, prefix: str, family: list[str], others: list[str], classes: int
) -> list[str]:
    """The columns of classes that no row has. Leaving them out would change the arg-max."""
    if not others or _sum_to_one(table, family, tightly=True):
        return []
    numeric = {name: table.sample(name).floats() for name in others}
    columns = {n: v for n, v in numeric.items() if v is not None and v.ndim == 1 and len(v)}
    if len(prefix) > 1 and (len(family) > 1 or classes == 1):
        return list(columns)
    # With so weak a prefix, a column belongs only if it completes the probabilities.
    shares = [name for name, values in columns.items() if 0 <= values.min() <= values.max() <= 1]
    fractions = [
        name for name in shares if columns[name].min() < 1 and table.sample(name).holds_fractions()
    ]
    attempts = [fractions, shares, *([name] for name in shares[:100])]
    return next((extra for extra in attempts if _sum_to_one(table, family + extra)), [])


def _sum_to_one(table: Table, names: Sequence[str], tightly: bool = False) -> bool:
    columns = [table.sample(name).floats() for name in names]
    numbers = [column for column in columns if column is not None and len(column)]
    if len(numbers) < max(len(names), 2):
        return False
    facts = ScoreFacts.of(np.stack(numbers))
    return facts.are_probabilities(len(names)) and (not tightly or facts.worst_sum < 0.05)
