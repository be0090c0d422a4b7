"""What all of a classifier's statistics share: which classes count, and when one is missing."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np

from ....base.arrays import Array
from ....base.wording import name_list
from ....core.dataset import Sides, Tallies
from ....core.rows import Amounts
from ....core.statistic import Reading
from ...classes.statistic import ClassifierStatistic
from ..confusion import Confusion
from ..imagined import ConstantModel
from ..output import classifier
from ..tallies import Census, ConfusionOf


class SingleLabelStatistic(ClassifierStatistic):
    @abstractmethod
    def margins(self, data: Tallies) -> Confusion:
        """The cheapest tally that has each class's rows; with the predictions, if they count."""

    def present(self, data: Tallies, is_alone: bool) -> Array:
        """Which classes an average covers. `is_alone` if there is no other side to agree with."""
        return self.margins(data).present

    def constant_model(self, data: Tallies) -> Tallies:
        return ConstantModel(data, int(data.tally(Census()).actual.argmax()))

    @property
    def amounts(self) -> Amounts:
        return self.metric.amounts(self.parameters)

    def over(self, *sides: Tallies) -> Self:
        if self.average is None or self.members is not None:
            return self
        if self.classes.declared and len(sides) == 1 and not sides[0].is_slice:
            return replace(self, members=np.arange(len(self.classes)))
        present = [self.present(side, is_alone=len(sides) == 1) for side in sides]
        return replace(self, members=np.flatnonzero(np.any(present, axis=0)))

    def read_both(self, sides: Sides) -> tuple[Self, Reading, Reading]:
        if self.average and (missing := self.missing_class(sides.new)):
            return self, Reading(math.nan, missing), Reading(math.nan, missing)
        return super().read_both(sides)

    def rests_on(self, data: Tallies) -> tuple[float, str]:
        if self.cls is None:
            return super().rests_on(data)
        rows, predicted = self.margins(data).rows[self.cls], 0
        if classifier(data).has_predictions:
            predicted = data.tally(ConfusionOf()).unweighted.predicted[self.cls]
        if predicted > rows:
            return predicted, f" predicted as {self.class_name}"
        return rows, f" of class {self.class_name}"

    def heaviest_units(self, data: Tallies) -> Array:
        census = data.tally(Census(keep_groups=True))
        self.check_groups(census)
        return census.units.heaviest_or_any

    def check_groups(self, tally: Confusion) -> None:
        if tally.mass.groups is None:
            return
        groups = tally.units.number
        for cls in range(len(groups)) if self.cls is None or len(groups) == 2 else [self.cls]:
            self.need_groups(groups[cls], cls)

    def missing_class(self, data: Tallies) -> str:
        if data.is_slice or not self.metric.needs_predictions:
            return ""
        if self.cls is not None:
            wanted = [] if self.cls == self.classes.positive else [self.cls]
        else:
            every = self.average and self.classes.declared and self.members is None
            wanted = list(range(len(self.classes))) if every else []
        if not wanted:
            return ""
        actual = self.margins(data).actual
        absent = [self.classes.names[cls] for cls in wanted if not actual[cls]]
        if not absent:
            return ""
        present = self.names_of(np.flatnonzero(actual)[:13])
        shown = name_list(present[:12]) + (", ..." if len(present) > 12 else "")
        return f"no row is of class {name_list(absent, 5)}; the classes present are {shown}"
