"""What `modelquality show` and `modelquality init` make of a regression model."""

from collections.abc import Callable, Iterator

from ...core.dataset import Dataset
from ...core.metric import Query
from ...core.source import Source
from ..task import Keywords, Starter, Suggestion
from .metrics import bias, mae, mape, max_error, median_ae, r2, rmse, wape


def usual_queries(data: Dataset, options: Keywords) -> Iterator[Callable[[], Query]]:
    for metric in (mae, rmse, median_ae, max_error, mape, wape, r2, bias):
        yield metric.query


def starter(data: Dataset, source: Source, options: Keywords) -> Starter:
    gates = [
        Suggestion("mae", "The usual size of an error, in the units of the truth."),
        Suggestion("bias", "Predictions must not drift up or down as a whole."),
    ]
    return Starter({**options, **source.roles}, gates, skills=[Suggestion("r2"), Suggestion("mae")])
