"""What `modelquality show` and `modelquality init` make of per-item values."""

from collections.abc import Callable, Iterator
from functools import partial

from ...base.errors import InputError
from ...base.wording import name_list, printable
from ...core.dataset import Dataset
from ...core.metric import Query
from ...core.source import Source
from ..task import Keywords, Starter, Suggestion
from .declared import Range
from .metrics import mean
from .output import Items, items_of

_NEARLY_ALL = 0.9
_GRADES = (0, 5), (1, 5), (0, 10), (1, 10), (0, 100)


def usual_queries(data: Dataset, options: Keywords) -> Iterator[Callable[[], Query]]:
    for name in items_of(data).columns:
        yield partial(mean.query, of=name)


def starter(data: Dataset, source: Source, options: Keywords) -> Starter:
    items = items_of(data)
    if undirected := [name for name in items.columns if name not in items.declared.better]:
        raise InputError(
            f"Nothing says which way is better for {name_list(undirected)}, and a wrong guess "
            "would pass a worse model. Pass --better higher or --better lower for all values, or "
            "a way for each, as in --better correct=higher,seconds=lower."
        )
    gates = [
        Suggestion(
            "mean",
            f"The mean of {printable(name)}, where {items.better(name)} is better.",
            {"of": name},
        )
        for name in items.columns
    ]
    ranges = {name: ends for name in items.columns if (ends := _plain_range(items, name))}
    declared = {
        "better": items.declared.better,
        "ranges": {**ranges, **items.declared.ranges},
        "missing": {
            name: items.declared.fills.get(name, "skip") for name in items.declared.missing
        },
    }
    pinned = {**options, **source.roles, **{key: one for key, one in declared.items() if one}}
    # Beside the values, an evaluation's log is full of what the model and its judges wrote.
    return Starter(pinned, gates, skills=gates, guesses_scan=False)


def _plain_range(items: Items, name: str) -> Range | None:
    """Of a share or a grade. A cost or a count that happens to end at a round number has none."""
    lowest, highest = seen = items.seen[name]
    if items.better(name) == "lower":
        return (0, 1) if seen == (0, 1) else None
    if lowest >= 0 and _NEARLY_ALL <= highest <= 1:
        return 0, 1
    return next((scale for scale in _GRADES if scale == seen), None)
