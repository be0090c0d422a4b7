"""What `modelquality show` and `modelquality init` make of per-item values."""

from collections.abc import Callable, Iterator
from functools import partial

from ...base.results import Matrix
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.metric import Query
from ...core.source import Source
from ..task import Keywords, Starter, Suggestion
from .metrics import mean
from .output import items_of


def usual_queries(data: Dataset, options: Keywords) -> Iterator[Callable[[], Query]]:
    for name in items_of(data).columns:
        yield partial(mean.query, of=name)


def overview(data: Dataset) -> list[Matrix]:
    return []


def starter(data: Dataset, source: Source, options: Keywords) -> Starter:
    items = items_of(data)
    gates = [
        Suggestion(
            "mean",
            f"The mean of {printable(name)}, where {items.better(name)} is better.",
            {"of": name},
        )
        for name in items.columns
    ]
    return Starter({**options, **source.roles}, gates, skills=gates, guesses_scan=False)
