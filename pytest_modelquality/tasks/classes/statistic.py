"""A statistic that is about one class, an average over classes, or all of them at once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import counted, listing, name_list, named, number, printable
from ...core.dataset import Sides, Tallies
from ...core.mass import Mass
from ...core.rows import Amounts, Stack
from ...core.statistic import (
    MIN_GROUPS,
    WEIGHTLESS,
    BucketEnd,
    Estimate,
    ImaginedRow,
    MeanEstimate,
    NoInfluence,
    Reading,
    Statistic,
)
from .classes import Classes
from .count_metrics import bias
from .counts import ClassTally, Counts, PairedTally
from .kinds import ClassifierMetric, ClassQuery, Forecast
from .output import classes_output
from .ranking import RankingSpec

ONE_CLASS = Reading(math.nan, "it needs rows of two classes, and the labels hold only one")


class Scheme(ABC):
    """How a task's rows have classes: all that the statistics ask of it.

    The defaults are for rows that may have any number of classes.
    """

    noun: ClassVar[str] = "class"
    counted_in: ClassVar[str] = "row"
    """What a class's counts are counts of."""
    is_exclusive: ClassVar[bool] = False
    """Whether each row is of exactly one class."""
    ranking: ClassVar[type[RankingSpec]]

    @abstractmethod
    def kind_of(self, query: ClassQuery) -> type["ClassifierStatistic"]: ...

    @abstractmethod
    def labels(self, data: Tallies, keep_groups: bool = False) -> ClassTally:
        """The labels alone, as a perfect model's answers."""

    @abstractmethod
    def answers(
        self, data: Tallies, keep_groups: bool = False, amounts: Amounts = ()
    ) -> ClassTally: ...

    def counts_by_slice(self, stack: Stack, cls: int) -> Counts | None:
        """One class's, if they can be had in one pass."""
        return None

    @abstractmethod
    def paired(self, sides: Sides) -> PairedTally | None:
        """The two sides' answers row by row, if they can be had."""

    @abstractmethod
    def constant_model(self, data: Tallies) -> Tallies: ...

    def statistics(self, query: ClassQuery, data: Tallies) -> list["ClassifierStatistic"]:
        """One for each class that the query is about, or else one for all of them."""
        metric, classes, kind = query.metric, classes_output(data).classes, self.kind_of(query)
        targets: Sequence[int | None] = [None]
        if query.per_class:
            is_gated = self.labels(data).rows > 0
            is_gated[: self.listed(data)] = True
            # With no class to gate, the gate must not pass for want of checks.
            targets = np.flatnonzero(is_gated).tolist() or range(len(classes))
        elif query.cls is not None:
            targets = [classes.index(query.cls, "cls")]
        elif metric.has_class and not (query.average or metric.usual_average):
            targets = [self.default_class(metric, data)]
        parameters, made = metric.settle(classes, query.parameters), []
        for cls in targets:
            name = None if cls is None else classes.names[cls]
            average = (query.average or metric.usual_average) if cls is None else None
            key, label = query.key(name, average), query.label(name or query.average)
            made.append(kind(metric, parameters, key, label, self, classes, cls, average))
        return made

    def listed(self, data: Tallies) -> int:
        """The first so many classes are gated even if they have no rows."""
        classes = classes_output(data).classes
        return len(classes) if classes.declared else 0

    def default_class(self, metric: ClassifierMetric, data: Tallies) -> int:
        names = listing(classes_output(data).classes.names)
        raise InputError(
            f"{metric.name} needs to know which of the {self.noun}s {names} it is about. "
            'Pass cls=, average="micro" or average="macro", or to a gate per_class=True.'
        )

    def members(self, statistic: "ClassifierStatistic", sides: Sequence[Tallies]) -> Array:
        """The classes that an average covers."""
        if statistic.average in ("macro", "weighted"):
            return statistic.covered(sides)
        return np.arange(len(statistic.classes))

    def missing_class(self, statistic: "ClassifierStatistic", data: Tallies) -> str:
        """Why a class that the user named or declared was not measured at all, if so."""
        actual, cls = statistic.margins(data).actual, statistic.cls
        if cls is not None:
            return "" if actual[cls] else f"no row has the {self.noun} {statistic.class_name}"
        is_wanted = statistic.average == "macro" and statistic.classes.declared
        if not is_wanted or statistic.members is not None or actual.all():
            return ""
        absent = name_list(statistic.names_of(np.flatnonzero(actual == 0)), 5)
        return f"classes= lists {absent}, which no row has"

    def strata(self, statistic: "ClassifierStatistic") -> Iterable[int | None]:
        """The classes that a bound needs enough groups of. None stands for all the rows."""
        yield None
        if statistic.cls is not None or statistic.average in ("macro", "weighted"):
            yield from statistic.member_classes.tolist()

    @abstractmethod
    def worst_row(self, estimate: Any, sign: int, heaviest: Array) -> ImaginedRow:
        """The one row that moves a `CountsEstimate` furthest up (1) or down (-1)."""

    def forecast(self, data: Tallies, cls: int) -> Forecast:
        raise NotImplementedError  # A task with no scores offers no metric that asks.


class ClassifierStatistic(Statistic):
    metric: ClassifierMetric
    scheme: Scheme
    classes: Classes
    cls: int | None = None
    average: str | None = None
    members: Array | None = None
    """The classes of an average, once `over` has settled them."""

    @abstractmethod
    def reading(self, data: Tallies) -> Reading:
        """What `read` gives, once the classes are settled and known to be there."""

    def read(self, data: Tallies) -> Reading:
        if missing := self._missing_class(data):
            return Reading(math.nan, missing)
        with np.errstate(all="ignore"):
            return self.over(data).reading(data)

    def read_both(self, sides: Sides) -> tuple[Self, Reading, Reading]:
        is_of_all = self.average and self.scheme.is_exclusive
        if is_of_all and (missing := self._missing_class(sides.new)):
            return self, Reading(math.nan, missing), Reading(math.nan, missing)
        return super().read_both(sides)

    def over(self, *sides: Tallies) -> Self:
        if self.average is None or self.members is not None:
            return self
        return replace(self, members=self.scheme.members(self, sides))

    def margins(self, data: Tallies, keep_groups: bool = False) -> ClassTally:
        """The cheapest tally that has each class's rows; with the predictions, if they count."""
        if self.metric.reads_answers:
            return self.scheme.answers(data, keep_groups, self.amounts)
        return self.scheme.labels(data, keep_groups)

    def covered(self, sides: Sequence[Tallies]) -> Array:
        """The classes of an average, as far as the rows say."""
        return np.flatnonzero(sum(self.margins(side).actual for side in sides))

    def rests_on(self, data: Tallies) -> tuple[float, str]:
        if self.cls is None:
            return super().rests_on(data)
        rows, is_exclusive = self.margins(data).rows[self.cls], self.scheme.is_exclusive
        if classes_output(data).has_predictions if is_exclusive else self.metric.reads_answers:
            predicted = self.scheme.answers(data).flagged_rows[self.cls]
            if predicted > rows:
                return predicted, f" predicted as {self.class_name}"
        return rows, f" of {self.noun} {self.class_name}"

    def effective_rows(self, data: Tallies) -> float | None:
        if not self.metric.is_share_of_rows:
            return None
        mass = self.margins(data, keep_groups=True).mass
        return mass.units_by(np.zeros(mass.size, np.intp), 1).effective(0)

    def constant_model(self, data: Tallies) -> Tallies:
        return self.scheme.constant_model(data)

    def heaviest_units(self, data: Tallies) -> Array:
        return self.enough_units(self.scheme.labels(data, keep_groups=True)).heaviest_or_any

    def enough_units(self, tally: ClassTally) -> Mass:
        """Refuses a bound that would rest on too few groups."""
        if tally.mass.groups is None:
            return tally.units
        for cls in self.scheme.strata(self):
            if 0 < (groups := tally.units.counts[-1 if cls is None else cls]) < MIN_GROUPS:
                noun = self.noun
                part = "the data" if cls is None else f"{noun} {named(self.classes.names[cls])}"
                raise InputError(
                    f"confidence= needs at least {MIN_GROUPS} groups in a {noun}, and {part} has "
                    f"{counted(groups, 'group')}. Gate the value itself, or add groups to the "
                    "test set."
                )
        return tally.units

    def has_one_class(self, data: Tallies) -> bool:
        """Whether the rows leave scores nothing to tell apart."""
        return self.scheme.is_exclusive and int(np.count_nonzero(self.margins(data).actual)) < 2

    def from_buckets(self, worst: Reading, best: Callable[[], Reading]) -> Reading:
        """Both ends of a value whose scores an engine has bucketed."""
        if not worst.defined:
            return worst
        if not self.metric.monotone:
            raise InputError(
                f"{self.metric.name} cannot be bounded from bucketed scores, and the table has "
                "too many distinct scores to count exactly. Round the scores in the engine."
            )
        return worst._replace(best=best().value)

    @property
    def amounts(self) -> Amounts:
        return self.metric.amounts(self.parameters)

    @property
    def noun(self) -> str:
        return self.scheme.noun

    @property
    def class_name(self) -> str:
        return f"a {self.noun}" if self.key.cls is None else printable(self.key.cls)

    def defined_or(self, value: Any, note: str = "") -> Reading:
        if math.isfinite(value):
            return Reading(float(value), note)
        return Reading(math.nan, self.metric.undefined.replace("{cls}", self.class_name))

    def apply(self, tally: Any) -> Any:
        return self.metric(tally, **self.parameters)

    def or_worst(self, values: Array) -> Array:
        """In an average, a member that the model left undefined counts as the worst value."""
        return np.where(np.isfinite(values), values, self.metric.worst)

    def averaged(self, values: Array, weights: Array) -> tuple[Any, str]:
        """The members' mean, and a note on those that are undefined."""
        shares = weights if self.average == "weighted" else np.ones_like(weights)
        mean = (np.where(shares > 0, self.or_worst(values), 0) * shares).sum(0) / shares.sum(0)
        if values.ndim > 1 or not (undefined := ~np.isfinite(values) & (shares > 0)).any():
            return mean, ""
        names = self.names_of(self.member_classes[undefined])
        return mean, f"undefined for {name_list(names, 5)}, which counts as {self.metric.worst:g}"

    def shares(self, weights: Array) -> Array:
        """Each member's share of the average, given their weights; 1 for a single value."""
        weights = weights if self.average == "weighted" else np.ones_like(weights)
        return np.asarray(weights / weights.sum())

    @property
    def member_classes(self) -> Array:
        """The classes that the value is made of: the one class, or an average's."""
        return np.array([self.cls]) if self.members is None else self.members

    def names_of(self, classes: Array) -> Sequence[str]:
        return [self.classes.names[cls] for cls in classes]

    def _missing_class(self, data: Tallies) -> str:
        is_excused = data.is_slice or not self.metric.needs_predictions
        return "" if is_excused else self.scheme.missing_class(self, data)


class LabelStatistic(ClassifierStatistic):
    """One that reads the predicted classes, and no scores."""

    def tally(self, data: Tallies, keep_groups: bool = False) -> ClassTally:
        return self.margins(data, keep_groups)

    @abstractmethod
    def values(self, tally: Any) -> Any:
        """The value; or one for each cut-off, if the tally is a sweep."""

    @abstractmethod
    def estimate_of(self, tally: Any) -> Estimate: ...

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> Estimate:
        return self.estimate_of(self.tally(data, keep_groups=True))

    def paired_estimates(self, sides: Sides) -> tuple[Estimate, Estimate]:
        if self.metric.needs_predictions and (paired := self.scheme.paired(sides)):
            return self.estimate_of(paired.old), self.estimate_of(paired.new)
        return super().paired_estimates(sides)


class RowMeanStatistic(ClassifierStatistic):
    """The mean of a value for each row."""

    @abstractmethod
    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> MeanEstimate: ...

    def reading(self, data: Tallies) -> Reading:
        has_weight = self.margins(data).total
        return self.defined_or(self.estimate(data).value) if has_weight else WEIGHTLESS

    def variance_of_change(self, sides: Sides) -> float:
        """About 0 and not about the mean change, so that a few large changes cannot look sure."""
        old, new = self.estimate(sides.old), self.estimate(sides.new)
        return new.mass.variance((old.values - new.values) / new.mass.weights.sum())


class LevelStatistic(ClassifierStatistic):
    """Whether a class's probabilities add up to as many rows as it has."""

    def forecast(self, data: Tallies) -> Forecast:
        return self.scheme.forecast(data, int(self.member_classes[0]))

    def reading(self, data: Tallies) -> Reading:
        forecast = self.forecast(data)
        if self.has_one_class(data):
            return ONE_CLASS
        if not forecast.mass.weights.any():
            return WEIGHTLESS
        value = forecast.mean(bias(forecast))
        if forecast.at_most is None:
            return Reading(value)
        return Reading(value, best=forecast.mean(forecast.at_most - forecast.happened))

    def level(self, data: Tallies) -> float:
        forecast = self.forecast(data)
        return max(forecast.mean(forecast.happened), forecast.mean(forecast.probability))

    def estimate(self, data: Tallies, end: BucketEnd = "worst") -> MeanEstimate:
        if (forecast := self.forecast(data)).at_most is not None:
            raise NoInfluence
        return MeanEstimate(bias(forecast), forecast.mass, self.metric.range, 1)

    def described(self, *sides: Tallies) -> str:
        """Of one model; or of the baseline and the candidate."""
        each = list(map(self.forecast, sides))
        means = " to ".join(number(one.mean(one.probability)) for one in each)
        return (
            f"The mean probability of {self.class_name} {'went from' if each[1:] else 'is'} "
            f"{means}, and its share of the rows is {number(each[0].mean(each[0].happened))}."
        )
