"""What all of a tagger's statistics share: which labels count, and when one has no rows."""

from dataclasses import replace
from typing import Self

import numpy as np

from ....base.arrays import Array
from ....base.wording import name_list
from ....core.dataset import Tallies
from ...classes.statistic import ClassifierStatistic
from ..imagined import ConstantModel
from ..tallies import Census, Tagging, TaggingOf


class MultilabelStatistic(ClassifierStatistic):
    noun = "label"

    def tagging(self, data: Tallies) -> Tagging:
        """With the predictions, if they count."""
        is_needed = self.metric.needs_predictions and not self.metric.needs_scores
        return data.tally(TaggingOf() if is_needed else Census())

    def present(self, data: Tallies) -> Array:
        """Which labels a macro or weighted average covers."""
        return np.asarray(self.tagging(data).counts.positives > 0)

    def constant_model(self, data: Tallies) -> Tallies:
        return ConstantModel(data, range(0))

    def over(self, *sides: Tallies) -> Self:
        if self.cls is not None or self.members is not None:
            return self
        if self.average not in ("macro", "weighted"):
            return replace(self, members=np.arange(len(self.classes)))
        return replace(self, members=np.flatnonzero(np.any(list(map(self.present, sides)), axis=0)))

    def missing_class(self, data: Tallies) -> str:
        if data.is_slice or not self.metric.needs_predictions:
            return ""
        positives = self.tagging(data).counts.positives
        if self.cls is not None:
            return "" if positives[self.cls] else f"no row has the label {self.class_name}"
        is_wanted = self.average == "macro" and self.classes.declared and self.members is None
        if not is_wanted or positives.all():
            return ""
        absent = name_list(self.names_of(np.flatnonzero(positives == 0)), 5)
        return f"classes= lists {absent}, which no row has"

    def rests_on(self, data: Tallies) -> tuple[float, str]:
        if self.cls is None:
            return super().rests_on(data)
        counts = self.tagging(data).unweighted.of(self.cls)
        if counts.flagged > counts.positives:
            return counts.flagged, f" predicted as {self.class_name}"
        return counts.positives, f" of label {self.class_name}"

    def heaviest_units(self, data: Tallies) -> Array:
        """For each label; and last, for a row that has none."""
        tagging = data.tally(Census())
        self.check_groups(tagging)
        return tagging.units.heaviest_or_any

    def check_groups(self, tagging: Tagging) -> None:
        if tagging.mass.groups is None:
            return
        groups = tagging.units.number
        self.need_groups(groups[-1], None)
        if self.cls is not None or self.average in ("macro", "weighted"):
            for label in self.member_classes.tolist():
                self.need_groups(groups[label], label)
