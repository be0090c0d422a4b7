"""The part of the seam that is the same for every task whose metrics are means."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from ...base.results import NoSkill
from ...core.dataset import Dataset
from ...core.metric import Query
from ...core.pair import Pair
from ...core.statistic import Statistic
from ..task import Imagined, Task
from . import comparing
from .statistic import ConstantModel, Constants, MeanStatistic, RowCount, support

if TYPE_CHECKING:
    from ...engines.dataset import EngineDataset
    from ...engines.joins import BaselineJoin


class MeansTask(Task):
    advice: ClassVar[str]
    """What to do about gates that a useless model would pass."""

    @abstractmethod
    def bind_mean(self, query: Query, data: Dataset) -> MeanStatistic: ...

    @abstractmethod
    def useless_models(self, data: Dataset) -> Iterable[tuple[str, Constants]]:
        """Each under the phrase that a warning gives it."""

    def bind(self, query: Query, data: Dataset) -> Sequence[Statistic]:
        if query.metric is support:
            return [RowCount(support, {}, query.key(), query.label())]
        return [self.bind_mean(query, data)]

    def no_skill(
        self, data: Dataset, statistics: Sequence[Statistic], passes: Callable[[Imagined], bool]
    ) -> NoSkill:
        models = [
            phrase
            for phrase, constants in self.useless_models(data)
            if passes(partial(ConstantModel, constants=constants))
        ]
        return NoSkill(models, self.advice)

    align = staticmethod(comparing.align)
    rule = staticmethod(comparing.rule)
    safeguarded = staticmethod(comparing.safeguarded)

    def align_in_engine(
        self, old: "EngineDataset", new: "EngineDataset", join: "BaselineJoin"
    ) -> Pair:
        from .engine import align

        return align(old, new, join)
