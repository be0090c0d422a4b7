"""The metrics of regression. Each gives a number for every row, in memory or in an engine."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeGuard

import numpy as np

from ...base.arguments import not_negative, open_share, share
from ...base.errors import InputError
from ...base.wording import counted, named
from ...core.dataset import Tallies
from ...core.metric import Query
from ...core.statistic import Statistic
from ..means.statistic import ConstantModel, MeanMetric, MeanStatistic
from ..means.tallies import CountOf, HighestOf, MeanOf, MedianOf, VarianceOf
from ..means.values import Numbers, PerRow, Term, values_of

TRUTH, PREDICTION = Term.column("y_true"), Term.column("y_pred")
ERROR: Term = PREDICTION - TRUTH
ABSOLUTE_ERROR: Term = abs(ERROR)
SQUARED_ERROR = Term.of(np.square, ERROR)

_LEVELS = MeanOf(abs(TRUTH)), MeanOf(abs(PREDICTION))
_OUTLIERS = "rare large errors decide it, and a test set may hold none of them"
_NO_MEAN = "it is no mean"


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


class ErrorsMetric(MeanMetric):
    reads = "errors"

    def statistic(self, query: Query, data: Tallies) -> Statistic:
        if self is mase:
            _refuse_scales_up_to_zero(query.parameters["scale"], data)
        term = self.term(query.key(), lambda values: Errors(**values.columns), query.parameters)
        return ErrorStatistic(self, query.parameters, query.key(), query.label(), term)


class _NeedsAMargin(ErrorsMetric):
    def check_parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        if not (checked := super().check_parameters(given)):
            raise InputError(f"{self.name} needs abs=, rel= or both. {self.summary}")
        return checked


_built_in = partial(ErrorsMetric.define, is_rowwise=True)
_loss = partial(_built_in, range=(0, math.inf), higher_is_better=False)
_share = partial(_loss, is_open_share=True)
_squared = partial(_loss, unbounded=_OUTLIERS, no_skill="constant", has_outliers=True)


@_loss(is_ratio_of_sums=True)
def mae(errors: Errors) -> Numbers:
    """The mean absolute error."""
    return errors.absolute


@_squared()
def mse(errors: Errors) -> Numbers:
    """The mean squared error."""
    return np.square(errors.signed)


@_squared(same_rows_as=mse, finish=math.sqrt, is_ratio_of_sums=True)
def rmse(errors: Errors) -> Numbers:
    """The root of the mean squared error."""
    return mse(errors)


@_squared(finish=math.sqrt, undefined="a value is -1 or less, and has no log")
def rmsle(errors: Errors) -> Numbers:
    """The root of the mean squared error of log(1 + value)."""
    return np.square(np.log1p(errors.y_pred) - np.log1p(errors.y_true))


@_built_in(
    range=(-math.inf, 1),
    same_rows_as=mse,
    divisor=VarianceOf(TRUTH),
    finish=lambda unexplained: 1 - unexplained,
    unbounded=_OUTLIERS,
    undefined="the truth is the same in every row",
)
def r2(errors: Errors) -> Numbers:
    """The share of the truth's variance that is explained: 0 for always predicting the mean."""
    return mse(errors)


@_share(undefined="a true value is 0, so its error is no share of it. wape allows that")
def mape(errors: Errors) -> Numbers:
    """The mean of each absolute error as a share of its true value: 0.1 is 10%."""
    return abs(errors.signed / errors.y_true)


@_share(same_rows_as=mae, divisor=MeanOf(abs(TRUTH)), undefined="every true value is 0")
def wape(errors: Errors) -> Numbers:
    """The sum of the absolute errors as a share of the sum of the absolute true values."""
    return errors.absolute


@_built_in(higher_is_better=None, is_best_at_zero=True)
def bias(errors: Errors) -> Numbers:
    """The mean of the prediction less the truth."""
    return errors.signed


@_loss(summarized=MedianOf, unbounded=_NO_MEAN)
def median_ae(errors: Errors) -> Numbers:
    """The median absolute error. It does not run in an engine."""
    return errors.absolute


@_loss(same_rows_as=mae, summarized=HighestOf, unbounded=_NO_MEAN)
def max_error(errors: Errors) -> Numbers:
    """The largest absolute error."""
    return errors.absolute


@_loss()
def pinball(errors: Errors, q: Annotated[float, share]) -> Numbers:
    """The mean loss of a forecast of the quantile `q`: a unit too low costs q, too high 1 - q."""
    return np.maximum(-q * errors.signed, (1 - q) * errors.signed)


@_NeedsAMargin.define(range=(0, 1), is_rowwise=True, is_share_of_rows=True)
def within(
    errors: Errors,
    abs: Annotated[float, not_negative] = 0,
    rel: Annotated[float, open_share, not_negative] = 0,
) -> Numbers:
    """The share of rows whose error is at most `abs`, or at most `rel` times the true value."""
    return errors.absolute <= np.maximum(abs, rel * np.abs(errors.y_true))


@_loss()
def mase(errors: Errors, scale: PerRow) -> Numbers:
    """The mean of each absolute error over the row's value in the column `scale`."""
    return errors.absolute / scale


@_built_in(range=(0, 1), is_share_of_rows=True)
def coverage(errors: Errors, lower: PerRow, upper: PerRow) -> Numbers:
    """The share of true values from the column `lower` to the column `upper`, ends included."""
    return (lower <= errors.y_true) & (errors.y_true <= upper)


SHOWN = mae, rmse, median_ae, max_error, mape, wape, r2, bias
COMPARED = mae, rmse, bias


def _refuse_scales_up_to_zero(name: str, data: Tallies) -> None:
    scales = {"": Term.further(name)}
    if values_of(data).baseline:
        scales[" of the baseline"] = Term.further(name).as_stored
    for side, scale in scales.items():
        if count := data.tally(CountOf(scale <= 0)):
            raise InputError(
                f"Column {named(name)}{side} is 0 or less in {counted(count, 'row')}, and mase "
                "divides by it. Give every row a scale above 0, or leave those rows out."
            )


class ErrorStatistic(MeanStatistic):
    def constant_model(self, data: Tallies) -> Tallies:
        return ConstantModel(data, {"y_pred": data.tally(MeanOf(TRUTH))})

    def level(self, data: Tallies) -> float:
        return max(map(data.tally, _LEVELS))


def has_its_own_loss(statistic: Statistic | None) -> TypeGuard[MeanStatistic]:
    """Whether it is a plain mean that ranks rows as the absolute error does not, as mape does."""
    if not isinstance(statistic, MeanStatistic) or statistic.metric.higher_is_better is None:
        return False
    return statistic.metric not in (mae, mse, rmse, rmsle, r2, wape, median_ae, max_error)


def error_of(statistic: Statistic | None) -> tuple[str, Term]:
    """What to show of each row. A metric may fail where the absolute errors did not move."""
    if has_its_own_loss(statistic):
        return statistic.metric.name, statistic.term
    if isinstance(statistic, MeanStatistic) and statistic.metric is rmsle:
        return "log error", Term.of(np.sqrt, statistic.term)
    return "mae", ABSOLUTE_ERROR
