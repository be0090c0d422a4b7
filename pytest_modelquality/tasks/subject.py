"""What stands behind a `Predictions`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.results import Condition
from ..base.wording import printable
from ..core.dataset import Dataset
from ..core.slicing import Range
from ..core.source import Source
from ..table.containers import library_of
from ..table.naming import canonical
from .task import Task


class Subject(NamedTuple):
    task: Task
    data: Dataset
    source: Source

    def viewed(self, data: Dataset, *views: str, **facts: Any) -> "Subject":
        source = replace(self.source, views=(*self.source.views, *views), **facts)
        return Subject(self.task, data, source)

    def where(self, values: Mapping[str, Any]) -> "Subject":
        task, data, source = self
        views, filters = [], set(source.filters)
        for name, wanted in values.items():
            column = data.table.resolve(name, "where")
            if isinstance(wanted, Mapping):
                between = Range.of(column, wanted)
                data = data.where(column, between)
                views.append(between.name)
                filters.add((column, (between.name,)))
                continue
            is_many = isinstance(wanted, Iterable) and not isinstance(wanted, str | bytes)
            names = tuple(map(canonical, wanted if is_many else [wanted]))
            data = data.where(column, names)
            views.append(str(Condition(column, "|".join(names))))
            filters.add((column, tuple(sorted(names))))
        if not views or not data.size:
            raise InputError(f"where({', '.join(views)}) selects no rows. Name values that occur.")
        return self.viewed(task.narrowed(data), *views, filters=frozenset(filters))

    def at_prevalence(self, prevalence: Any) -> "Subject":
        view = self.task.at_prevalence(self.data, prevalence)
        return self.viewed(view, f"prevalence {printable(prevalence)}")

    def at_threshold(self, threshold: Any) -> "Subject":
        """As if it had been read with this threshold. None changes nothing."""
        if threshold is None:
            return self
        options = {**self.source.options, "threshold": threshold}
        return self.viewed(self.task.at_threshold(self.data, threshold), options=options)


class BasePredictions:
    """All that the layers below the API know of a `Predictions`."""

    __slots__ = ("__weakref__", "_subject")
    _subject: Subject


def task_name(preds: object) -> str | None:
    return preds._subject.task.name if isinstance(preds, BasePredictions) else None


def unwrap(preds: object) -> Subject:
    if isinstance(preds, BasePredictions):
        return preds._subject
    is_source = library_of(preds) or isinstance(preds, str)
    way = "read_predictions(...)" if is_source else "Predictions(y_true, y_pred)"
    raise InputError(f"Expected Predictions, not a {type(preds).__name__}. Make them with {way}.")
