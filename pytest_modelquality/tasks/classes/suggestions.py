"""The gates that `modelquality init` suggests for each class."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.wording import counted, printable
from ...core.source import Source
from ..task import Keywords, Suggestion

_CLASSES_GATED = 50
_MAX_PINNED = 300_000


def pinned_options(options: Keywords, source: Source, names: Sequence[str]) -> dict[str, Any]:
    """With the classes, unless they would make the file unreadable."""
    pinned = {**options, **source.roles}
    if "classes" not in options and sum(map(len, names)) + 4 * len(names) < _MAX_PINNED:
        pinned["classes"] = list(names)
    return pinned


def rarest_first(weights: Array) -> Array:
    """The classes that have rows."""
    present = np.flatnonzero(weights)
    return present[np.argsort(weights[present], kind="stable")]


def recall_gates(
    names: Sequence[str], weights: Array, rows: Array, noun: str = "class", unit: str = "row"
) -> Iterator[Suggestion]:
    for cls in rarest_first(weights)[:_CLASSES_GATED]:
        whose = f"{counted(rows[cls], unit)} of {noun} {printable(names[cls])}"
        yield Suggestion("recall", f"The share found of the {whose}.", {"cls": names[cls]})
    if _needs_one_for_all(weights):
        yield Suggestion("recall", f"No {noun} may fall below the worst.", {"per_class": True})


def support_gates(
    names: Sequence[str], weights: Array, noun: str = "class"
) -> Iterator[Suggestion]:
    for cls in rarest_first(weights)[:_CLASSES_GATED]:
        reason = f"{noun.capitalize()} {printable(names[cls])} must keep its rows."
        yield Suggestion("support", reason, {"cls": names[cls]})
    if _needs_one_for_all(weights):
        yield Suggestion("support", f"No {noun} may shrink below the rarest.", {"per_class": True})


def _needs_one_for_all(weights: Array) -> bool:
    return bool(weights.all()) and len(weights) > _CLASSES_GATED
