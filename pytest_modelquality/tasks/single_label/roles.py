"""Which columns hold a classifier's labels, predictions and scores."""

from collections.abc import Sequence
from dataclasses import replace

from ...base.errors import InputError
from ...base.records import record
from ...base.wording import named, printable
from ...core.inputs import Role
from ...io.roles import Filled, Finder, Peek, Roles, found_column, no_truth
from ...table.column import Column
from ...table.naming import canonical, header_key
from ..classes.classes import Classes
from .labels import Labels, starts_with_a_class, unwrapped
from .options import Options
from .scores.columns import class_columns, lone_bare_column

ROLES = (
    Role("y_true", "truth", is_coded=True),
    Role("y_pred", "prediction", is_coded=True),
    Role("y_score", "score", is_numeric=True, takes_several=True),
    Role("y_confidence", "confidence", is_numeric=True),
)

_LIST_NAMES = ("logits", "probs", "probabilities")


@record
class RoleSearch:
    finder: Finder
    options: Options
    peek: Peek

    def roles(self) -> Roles:
        finder = self.finder
        if (truth := finder.fill("y_true")) is None:
            raise no_truth(finder.table)
        labels, answers = self.peek(truth.names[0], False), finder.candidates("y_pred")
        as_scores = [name for name in answers if self._holds_scores(name, labels)]
        prediction = found_column(finder.only("y_pred", [n for n in answers if n not in as_scores]))
        roles = finder.roles(y_true=truth, y_pred=prediction)
        scores = finder.fill("y_score") if finder.named["y_score"] else None
        if finder.is_sought("y_score") and not finder.named["y_confidence"]:
            scores = self._find_scores(roles, as_scores)
        confidence = None
        if finder.named["y_confidence"] or (prediction and not scores):
            confidence = finder.fill("y_confidence")
        if scores and scores.found and len(scores.names) == 1 and not prediction:
            self._refuse_pipeline_output(scores.names[0])
        roles = finder.roles(
            y_true=truth, y_pred=prediction, y_score=scores, y_confidence=confidence
        )
        return replace(roles, spare=self._like(scores)) if scores else roles

    def _holds_scores(self, name: str, labels: Column) -> bool:
        """A prediction column that nobody named may hold fractions, or a list in every row."""
        if self.finder.named["y_pred"]:
            return False
        sample = unwrapped(self.finder.table.sample(name))
        if sample.width is not None:
            if isinstance(sample.array[0], str | bytes) and starts_with_a_class(
                sample, self._known(labels)
            ):
                return False
            return not self.options.allow_invalid
        fractions = sample.holds_fractions() or unwrapped(self.peek(name, False)).holds_fractions()
        return fractions and not labels.holds_fractions()

    def _known(self, labels: Column) -> set[str]:
        declared = self.options.declared
        return {*declared, *Labels.of(labels, "label", known=declared).values}

    def _find_scores(self, roles: Roles, as_scores: Sequence[str]) -> Filled | None:
        finder, table = self.finder, self.finder.table
        single = [*finder.candidates("y_score"), *as_scores]
        taken = {*roles.text, *roles.numbers, *single}
        spare = [name for name in finder.free if name not in taken]
        if any(header_key(name) == "y_score" for name in single) or (not spare and len(single) < 2):
            return found_column(finder.only("y_score", single))
        classes = self._classes(roles)
        families = class_columns(table, spare, classes)
        if len(single) + len(families) > 1:
            raise finder.ambiguous("y_score", [*single, *(next(iter(one)) for one in families)])
        if families:
            return Filled(list(families[0]), list(families[0].values()), found=True)
        lists = [n for n in spare if header_key(n) in _LIST_NAMES and table.sample(n).width]
        return found_column(
            finder.only("y_score", single or lists or lone_bare_column(table, spare, classes))
        )

    def _classes(self, roles: Roles) -> Classes:
        if self.options.classes is not None:
            return Classes.declare(self.options.classes)
        names = Labels.of(self.peek(roles.names("y_true")[0], False), "label").values
        if (prediction := roles.name("y_pred")) and not self.options.allow_invalid:
            names += Labels.of(self.peek(prediction, False), "prediction", known=names).values
        if self.options.pos_label is not None:
            names.append(canonical(self.options.pos_label))
        return Classes.found(filter(None, names))

    def _like(self, scores: Filled) -> list[str]:
        """Columns that may yet turn out to be the scores of classes that a sample lacks."""
        if len(scores.names) < 2 or not scores.found:
            return []
        others = sorted(set(self.finder.free) - set(scores.names))
        return [name for name in others if self.finder.table.sample(name).holds_fractions()]

    def _refuse_pipeline_output(self, score: str) -> None:
        """A text pipeline writes its answer as "label", and its confidence in that as "score"."""
        finder = self.finder
        unused = [name for name in finder.free if header_key(name) == "label"]
        if not (unused and finder.named["y_true"] and finder.is_sought("y_pred")):
            return
        values = finder.table.sample(score).floats()
        if values is not None and len(values) and values.min() >= 0.5:
            raise InputError(
                f"{printable(finder.table.origin.name)}: {named(score)} is never below 0.5 and "
                f"{named(unused[0])} is unused, so they look like a prediction and its confidence. "
                f"Pass y_pred={named(unused[0])}, y_confidence={named(score)}; or y_pred=False."
            )
