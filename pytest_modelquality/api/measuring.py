"""Values without a verdict."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..base.arguments import finite
from ..base.errors import InputError
from ..core.metric import Metric, Query, find_metric
from ..core.statistic import Reading, Statistic
from ..gates.findings import WHOLE, Slice
from ..gates.slices import Parts, Slicing
from ..inference.bounds import bound
from ..tasks.subject import unwrap
from ..tasks.task import Task
from .predictions import Predictions

if TYPE_CHECKING:
    import pandas as pd


def measure(
    preds: Predictions,
    metric: str | Metric,
    *,
    by: Any = None,
    reduce: str | None = None,
    skip_below: int | None = None,
    **keywords: Any,
) -> Any:
    """A metric's value. It takes `cls`, `average`, and the metric's own parameters.

    One value is a float; if it is undefined, InputError gives the reason. With `per_class=True`,
    or `by` and no `reduce`, it is a pandas Series, in which what is undefined is NaN.
    From bucketed scores a value is the unfavourable end of their interval.
    """
    subject, slicing = unwrap(preds), Slicing.of(by, reduce, skip_below)
    query = _query(metric, subject.task, keywords)
    statistics, parts = subject.task.statistics(query, subject.data), slicing.parts(subject.data)
    levels = [] if slicing.reducer else [axis.column for axis in slicing.axes(subject.data)]
    if not levels and not query.is_several:
        return _defined(statistics[0], _readings(statistics[0], slicing, parts)[WHOLE])
    values = {}
    for statistic in statistics:
        scope = [statistic.key.cls or statistic.label] if query.is_several else []
        for where, reading in _readings(statistic, slicing, parts).items():
            values[*scope, *(condition.value for condition in where.key)] = reading.value
    if query.is_several:
        return _series(values, ["class", *levels], query.label())
    return _series(values, levels, statistics[0].label)


def interval(
    preds: Predictions, metric: str | Metric, *, confidence: float = 0.95, **keywords: Any
) -> tuple[float, float]:
    """A two-sided confidence interval: the two one-sided bounds, each at half the error."""
    if not 0 < finite(confidence, "confidence") < 1:
        raise InputError(
            f"confidence is a level between 0 and 1, such as 0.95; not {confidence:g}."
        )
    subject, level = unwrap(preds), (1 + confidence) / 2
    if (query := _query(metric, subject.task, keywords)).is_several:
        raise InputError("interval gives one interval. In place of per_class=True, name a cls=.")
    statistic, data = subject.task.statistics(query, subject.data)[0], subject.data
    _defined(statistic, statistic.read(data))
    return bound(statistic, data, level, -1), bound(statistic, data, level, 1)


def _query(name: str | Metric, task: Task, keywords: dict[str, Any]) -> Query:
    metric = find_metric(name, task.name)
    if of_gates := keywords.keys() & set(metric.gate_keywords):
        raise TypeError(
            f"{min(of_gates)}= belongs to an assertion, and this only measures. Use assert_metric."
        )
    return metric.query(**keywords)


def _readings(statistic: Statistic, slicing: Slicing, parts: Parts) -> dict[Slice, Reading]:
    readings = slicing.readings(statistic, parts)
    if slicing.reducer:
        return {WHOLE: slicing.reducer.reduce(statistic.metric, readings)}
    return readings


def _series(
    values: Mapping[tuple[str, ...], float], levels: Sequence[str], name: str
) -> "pd.Series[float]":
    import pandas as pd

    index = pd.MultiIndex.from_tuples(list(values), names=list(levels))
    labels = index if len(levels) > 1 else index.get_level_values(0)
    return pd.Series(list(values.values()), labels, float, name)


def _defined(statistic: Statistic, reading: Reading) -> float:
    if not reading.defined:
        raise InputError(f"{statistic.label} is undefined: {reading.note}.")
    return reading.value
