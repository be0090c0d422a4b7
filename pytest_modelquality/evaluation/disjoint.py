"""No row of the test set was trained on."""

from collections.abc import Set
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..base.results import Check, CheckKey, DataSummary, Outcome, Verdict
from ..base.wording import counted
from ..core.inputs import IDS
from ..core.rows import Rows
from ..evidence import ROWS_CITED
from ..table.column import RowLocator
from ..table.ids import Ids
from ..tasks.subject import BasePredictions, unwrap
from .context import Context
from .outcome import describe
from .reading import columns_of


def evaluate_disjoint(train: Any, test: Any, context: Context) -> Outcome:
    (seen, _), (held_out, origin) = _ids(train, "the training ids"), _ids(test, "the test ids")
    leaked = np.flatnonzero(held_out.find_in(seen) >= 0)
    count = float(len(leaked))
    verdict: Verdict = "failed" if count else "passed"
    check = Check(CheckKey("disjoint"), "leaked_rows", verdict, count, max=0, margin=-count)
    data = (
        describe(unwrap(test), context)
        if isinstance(test, BasePredictions)
        else DataSummary("ids", "ids", "test ids", len(held_out))
    )
    if not count:
        return Outcome(data, [check])
    said = f"{len(leaked):,} of the {counted(len(held_out), 'test row')} are also training rows."
    first = f"first leaked: {held_out.cite(leaked[:ROWS_CITED].tolist(), origin)}"
    return Outcome(data, [check], [said], footnotes=[first])


def _ids(source: Any, what: str) -> tuple[Ids, RowLocator]:
    if not isinstance(source, BasePredictions):
        columns = columns_of(list(source) if isinstance(source, Set) else source, IDS)
        if not len(columns[0]):
            raise InputError(
                f"{what.capitalize()} are empty, so no leak could be found. Pass them all."
            )
        return Ids.of(columns), RowLocator(what)
    data = unwrap(source).data
    if not isinstance(data, Rows):
        raise InputError(
            f"{what.capitalize()} are in an engine. Join the two tables there instead."
        )
    if (ids := data.ids) is None:
        raise InputError(
            f"assert_disjoint needs real ids, and {what} are predictions that have none. "
            "Give them ids=."
        )
    return ids, data.origin if data.index is None else data.origin.take(data.index)
