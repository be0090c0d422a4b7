"""The part of the seam that is the same for every task whose metrics are means."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import ClassVar

from ...base.errors import InputError
from ...base.results import NoSkill
from ...core.dataset import Dataset
from ...core.metric import TASK_KINDS, Query
from ...core.statistic import Statistic
from ..classes.count_metrics import support
from ..classes.kinds import ClassQuery
from ..task import Imagined, Task
from .statistic import ConstantModel, Constants, MeanStatistic, RowCount


class MeansTask(Task):
    advice: ClassVar[str]
    """What to do about gates that a useless model would pass."""

    def __init__(self) -> None:
        TASK_KINDS[self.name] = (*self.kinds, type(support))

    @abstractmethod
    def bind_mean(self, query: Query, data: Dataset) -> MeanStatistic: ...

    @abstractmethod
    def useless_models(self, data: Dataset) -> Iterable[tuple[str, Constants]]:
        """Each under the phrase that a warning gives it."""

    def bind(self, query: Query, data: Dataset) -> Sequence[Statistic]:
        if not isinstance(query, ClassQuery):
            return [self.bind_mean(query, data)]
        if query.cls is not None or query.per_class or query.average:
            raise InputError(
                f'task="{self.name}" has no classes, so support is the number of rows. '
                "Remove cls=, per_class= or average=."
            )
        return [RowCount(support, {}, query.key(), query.label())]

    def no_skill(
        self, data: Dataset, statistics: Sequence[Statistic], passes: Callable[[Imagined], bool]
    ) -> NoSkill:
        models = [
            phrase
            for phrase, constants in self.useless_models(data)
            if passes(partial(ConstantModel, constants=constants))
        ]
        return NoSkill(models, self.advice)
