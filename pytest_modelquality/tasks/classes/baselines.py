"""What every classifier's baseline shares: how it is stored, and one class list for both sides."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, named
from ...core.inputs import Input, Inputs
from ...core.pair import RENEW, Strata
from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from ...table.coding import Coded
from .classes import Classes
from .scores import Scores


def stored(
    rows: Rows, classes: Classes, labels: Mapping[str, Coded], threshold: Any, scores: Scores | None
) -> Stored:
    """`labels` has the truth, and the predictions if there are any, as the task writes them."""
    facts, columns = {"threshold": threshold}, dict[str, Array | Coded](labels)
    if scores is not None:
        layout = scores.layout
        facts["score_type"] = None if layout.doubt else layout.kind
        facts["score_dtype"] = scores.values.dtype.name
        titles = [f"score_{classes.names[owner]}" for owner in layout.owners] or ["confidence"]
        columns |= zip(titles, rows.pick(scores.values), strict=True)
    return Stored({**facts, "classes": list(classes.names)}, columns)


def stored_inputs(file: StoredFile, scores: Sequence[str]) -> Inputs:
    """What `stored` wrote, with the named scores in the precision that they had."""
    facts: Mapping[str, Any] = file.facts
    text = ["y_true", "y_pred"] if "y_pred" in file.names else ["y_true"]
    if bool(scores) != ("score_dtype" in facts):
        raise KeyError
    columns = file.read(text, scores)
    by_role = {name: Input([columns[name]]) for name in text}
    if scores:
        given, dtype = [columns[name] for name in scores], facts["score_dtype"]
        exact = [replace(column, cells=column.numbers("score").astype(dtype)) for column in given]
        role = "y_confidence" if scores == ["confidence"] else "y_score"
        by_role[role] = Input(exact, [name.removeprefix("score_") for name in scores])
    return file.inputs(columns, **by_role)


def shared_classes(old: Classes, new: Classes) -> tuple[Classes, Array]:
    """One class list for both sides, and the place in it of each of the baseline's classes.

    The code -1, which is no class, stays -1.
    """
    positions = new.find_all(old.names)
    extra = [name for name, at in zip(old.names, positions, strict=True) if at is None]
    if len(extra) == len(old):
        raise InputError(
            f"The baseline's classes ({listing(old.names)}) are not the candidate's "
            f"({listing(new.names)}). Give both the same classes=. {RENEW}"
        )
    further = iter(range(len(new), len(new) + len(extra)))
    translation = np.array([next(further) if at is None else at for at in positions] + [-1])
    if not extra:
        return new, translation
    positive = None if new.positive is None else new.names[new.positive]
    return replace(new, names=[*new.names, *extra], declared=False, pos_label=positive), translation


def strata_of_labels(
    classes: Classes, had: Array, was: Array, now: Array, rows: Array | None = None
) -> Strata:
    """For classes of which each row has one.

    Args:
        had: Each class's rows in the baseline, including any that are now removed.
        was, now: The old and today's label of the rows that both sides have.
        rows: How many rows each of those entries stands for, if not one.
    """
    size, same = len(classes), was == now
    stayed = np.bincount(was, same if rows is None else same * rows, size)
    had = np.pad(had, (0, size - len(had)))
    kept, has = (np.bincount(labels, rows, size) for labels in (was, now))
    return strata_of(classes, had, kept, stayed, has)


def strata_of(classes: Classes, had: Array, kept: Array, stayed: Array, has: Array) -> Strata:
    """Each array counts a class's rows: all of the baseline's; and, of those that both sides have,
    under the old label, under both, and under today's."""

    def title(cls: int) -> str:
        return f"Class {named(classes.names[cls])}"

    return Strata(title, had, had - kept, kept - stayed, has - stayed)
