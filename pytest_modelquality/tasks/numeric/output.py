"""A regression model's predictions beside the truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.dataset import Tallies
from ...core.pair import Strata
from ..means.tallies import CountOf, MeanOf
from ..means.values import RELABELLED, Numbers, Term, Values

_ROUNDING = 1e-14  # What text of 15 digits, as spreadsheets write it, loses of a float.


class Errors(NamedTuple):
    """What a metric is given: a number for each row in each field."""

    y_true: Numbers
    y_pred: Numbers

    @property
    def signed(self) -> Numbers:
        """The prediction less the truth."""
        return self.y_pred - self.y_true

    @property
    def absolute(self) -> Numbers:
        return abs(self.signed)


class Regressor(Values):
    truth = ("y_true",)

    def describe(self) -> str:
        return "regression"

    def is_relabelled(self) -> Numbers:
        return ~_is_same(self.columns["y_true"], self.as_stored.columns["y_true"])

    def strata(self, shared: Tallies, old: Tallies) -> Sequence[Strata]:
        """Where nearly every true value is 0, the few others are like a classifier's rare class."""
        if shared.size == old.size and not shared.tally(CountOf(RELABELLED)):
            return ()
        mean = old.tally(MeanOf(TRUTH))
        sides = TRUTH.then(np.greater, mean), TRUTH.then(np.less, mean)
        had = np.array([old.tally(CountOf(side)) for side in sides])
        stayed, left = (
            np.array([shared.tally(CountOf(_in_baseline(side, is_relabelled))) for side in sides])
            for is_relabelled in (False, True)
        )
        titles = "The truth above its mean", "The truth below its mean"
        return [Strata(titles.__getitem__, had, had - stayed - left, left, 0 * had, most_moved=0.5)]


def errors_of(values: Values) -> Errors:
    return Errors(values.columns["y_true"], values.columns["y_pred"])


def _in_baseline(rows: Term, is_relabelled: bool) -> Term:
    """Those of the baseline's rows whose truth has changed, or those whose truth has not."""

    def formula(values: Values) -> Numbers:
        changed = values.is_relabelled()
        return rows.formula(values.as_stored) & (changed if is_relabelled else ~changed)

    return Term((rows.key, "in the baseline", is_relabelled), formula)


def _is_same(one: Numbers, other: Numbers) -> Numbers:
    """Equal, but for what one of them lost as a float32 or as text."""
    is_close = abs(one - other) <= _ROUNDING * abs(one)
    return is_close | (one.astype(np.float32) == other) | (other.astype(np.float32) == one)


TRUTH, PREDICTION = Term.column("y_true"), Term.column("y_pred")
ERROR = Term("error", lambda values: errors_of(values).signed)
ABSOLUTE_ERROR = ERROR.then(abs)
