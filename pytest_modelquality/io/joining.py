"""Labels from one source beside predictions from another."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.wording import counted, named, printable, quoted
from ..core.inputs import refuse_no_rows
from ..table.column import Column
from ..table.ids import Ids
from ..table.naming import header_key
from ..table.row_order import IdPairs, IdPairsInMemory, refuse_other_order
from ..table.table import Table
from .formats.conll import refuse_other_tokens
from .roles import ROLE_OF, TRUTH_SUFFIX, ColumnMatcher, Request, no_truth


class Join:
    """Which columns of the two sources make the joined table, and which ids join them."""

    def __init__(self, predictions: Table, labels: Table, request: Request) -> None:
        self.predictions, self.labels = predictions, labels
        theirs = ColumnMatcher(labels, request.only("y_true", "ids"))
        mine = ColumnMatcher(predictions, request.only("y_pred", "ids"))
        self.ids = mine.names("ids"), theirs.names("ids")
        if bool(self.ids[0]) != bool(self.ids[1]):
            has, lacks = (predictions, labels) if self.ids[0] else (labels, predictions)
            raise InputError(
                f"{printable(has.origin.name)} has ids and {printable(lacks.origin.name)} has "
                "none, so their rows cannot be matched. Give both an id column; or pass ids=False "
                "if they really are in the same order."
            )
        rest = [name for name in labels.names if name not in self.ids[1]]
        if not (truths := theirs.names("y_true")):
            truths = rest
            if len(truths) != 1:
                raise no_truth(labels)
        self.truths = {
            name + TRUTH_SUFFIX if name in predictions.names else name: name for name in truths
        }
        """The columns that hold the labels, by their names in the joined table."""
        self.truth_name = next(iter(self.truths))
        further = [
            name
            for name in rest
            if name not in (*truths, *predictions.names)
            and ROLE_OF.get(header_key(name)) in (None, "sample_weight")
        ]
        self.theirs = self.truths | {name: name for name in further}
        """Each column that comes from the labels, and its name there."""
        self.own_labels = mine.candidates("y_true") if mine.is_sought("y_pred") else []
        given, joined = request.given.get("y_true"), list(self.truths)
        y_true: object = joined if len(joined) > 1 else joined[0]
        if isinstance(given, Mapping):
            y_true = dict(zip(given, joined, strict=False))
        self.request = Request(request.roles, {**request.given, "y_true": y_true})

    def refuse_moved_keys(self, pairs: IdPairs) -> None:
        """Neither the labels nor the ids themselves can speak for or against the ids."""
        if not self.request.given.get("trust_ids"):
            pairs.refuse_moved_keys([*self.truths.values(), *self.ids[0], *self.ids[1]])

    def unmatched(self, count: int, example: str, lacks_label: bool, place: str) -> InputError:
        other, lack = (self.labels, "label") if lacks_label else (self.predictions, "prediction")
        return InputError(
            f"{place}: the id {quoted(example)} has no {lack} in {printable(other.origin.name)} "
            f"({counted(count, 'such id')}). No row is dropped silently: both need the same ids.",
        )

    def refuse_disguised_predictions(self, fetch: Callable[[str], Column]) -> None:
        """A "label" column beside a score may be the model's, as a text pipeline writes it."""
        for name in self.own_labels:
            own, truth = (fetch(column).names().decoded() for column in (name, self.truth_name))
            if not np.array_equal(own, truth):
                raise InputError(
                    f"{printable(self.predictions.origin.name)}: column {named(name)} differs "
                    "from the labels in truth=. If it holds the predictions, pass "
                    f"y_pred={named(name)}; if it holds outdated labels, pass y_pred=False."
                )


class JoinedTable(Table):
    def __init__(self, join: Join, labels_may_be_more: bool) -> None:
        super().__init__([*join.predictions.names, *join.theirs], join.predictions.origin)
        self._join, self._labels_may_be_more = join, labels_may_be_more

    @property
    def parts(self) -> list[Table]:
        return [*self._join.predictions.parts, *self._join.labels.parts]

    def sample(self, name: str) -> Column:
        if name in self._join.theirs:
            return self._join.labels.sample(self._join.theirs[name])
        return self._join.predictions.sample(name)

    def expect(self, text: Collection[str], numbers: Collection[str]) -> None:
        theirs = self._join.theirs
        self._join.predictions.expect(set(text) - theirs.keys(), set(numbers) - theirs.keys())
        text, numbers = ([theirs[n] for n in names if n in theirs] for names in (text, numbers))
        self._join.labels.expect([*text, *self._join.ids[1]], numbers)

    def column(self, name: str, numeric: bool = False) -> Column:
        if name not in self._join.theirs:
            return self._join.predictions.column(name, numeric)
        column = self._join.labels.column(self._join.theirs[name], numeric)
        return column if self._order is None else column.take(self._order)

    @cached_property
    def _order(self) -> Array | None:
        """The row of the labels that belongs to each prediction; None to go by position."""
        join = self._join
        if not join.ids[0]:
            if join.request.given.get("ids") is not False:
                refuse_other_order(join.predictions, join.labels, ignoring=[*join.truths.values()])
                refuse_other_tokens(join.predictions, join.labels)
            return None
        tables = join.predictions, join.labels
        columns = [list(map(tables[side].column, join.ids[side])) for side in (0, 1)]
        for table, (first, *_) in zip(tables, columns, strict=True):
            refuse_no_rows(len(first), table)
        mine, theirs = map(Ids.unique, columns)
        order = mine.find_in(theirs)
        unused = np.full(len(theirs), not self._labels_may_be_more)
        unused[order[order >= 0]] = False
        for ids, side, missing in ((mine, 0, order < 0), (theirs, 1, unused)):
            if missing.any():
                row = int(np.argmax(missing))
                place = columns[side][0].origin.at(row)
                raise join.unmatched(int(missing.sum()), ids.name(row), side == 0, place)
        join.refuse_moved_keys(IdPairsInMemory(tables, (mine, theirs)))
        return order
