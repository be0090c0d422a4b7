"""Expected cost, and the ways in which costs can be stated."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from ...base.arguments import finite, flag
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.records import Record
from ...base.wording import listing, quoted
from ...core.metric import parameters_of
from ...core.rows import Amounts
from ...core.statistic import NoInfluence
from ...table.containers import library_of
from ..classes.classes import Classes
from .confusion import CellValues, Confusion
from .metrics import ConfusionMetric


class Costs(Record):
    cells: CellValues
    columns: Mapping[tuple[int, bool], str] = {}
    """For a true class and whether it was predicted right: the column that holds the cost."""

    @property
    def amounts(self) -> Amounts:
        errors = {name for (_, right), name in self.columns.items() if not right}
        return tuple((name, name not in errors) for name in dict.fromkeys(self.columns.values()))

    def by_entry(self, confusion: Confusion) -> Array:
        """The total cost of each of a confusion's entries."""
        truth, mass = confusion.truth, confusion.mass
        costs: Array = (self.cells.at(truth, confusion.prediction) * mass.weights.T).T
        for (cls, right), name in self.columns.items():
            paying = (truth == cls) & ((confusion.prediction == cls) == right)
            costs[paying] = mass.amounts[name][paying]
        return costs

    def of_constants(self, confusion: Confusion) -> Array:
        """For each class, the total cost of always predicting it."""
        cells, size = self.cells, len(confusion.classes)
        if size == 2:
            return np.array([self.by_entry(confusion.always(k)).sum(0) for k in range(2)])
        actual, (truth, prediction) = confusion.actual, np.divmod(cells.pairs, size)
        named = actual[truth] * (cells.pair_values - cells.by_truth[truth])
        own = actual * (cells.right - cells.by_truth)
        return np.asarray(actual @ cells.by_truth + own + np.bincount(prediction, named, size))


def _state_costs(
    classes: Classes,
    *,
    costs: Any = None,
    fn: float | str | None = None,
    fp: float | str | None = None,
    tp: float | str | None = None,
    tn: float | str | None = None,
    normalize: Annotated[bool, flag] = False,
) -> dict[str, Any]:
    outcomes = {"fn": fn, "fp": fp, "tp": tp, "tn": tn}
    named = {name: cost for name, cost in outcomes.items() if cost is not None}
    if bool(named) == (costs is not None):
        raise InputError(
            'expected_cost needs either costs= (as {"C": 100}) or, for two classes, fn= and fp=.'
        )
    stated = _by_outcome(classes, named) if named else _by_class(classes, costs)
    return {"costs": stated, "normalize": normalize}


def _by_outcome(classes: Classes, named: Mapping[str, float | str]) -> Costs:
    positive = classes.positive
    if positive is None or len(classes) != 2:
        raise InputError(
            f"fn= and fp= need two classes, one of them positive; these are "
            f"{listing(classes.names)}. Pass pos_label=, or state costs= by class."
        )
    right, wrong, columns = np.zeros(2), np.ones(2), {}
    for name, cost in named.items():
        cls, is_right = positive if name in ("tp", "fn") else 1 - positive, name[0] == "t"
        if isinstance(cost, str):
            columns[cls, is_right] = cost
        else:
            (right if is_right else wrong)[cls] = _cost(cost, name, is_right)
    return Costs(CellValues(right, wrong, np.zeros(2), wrong), columns)


def _by_class(classes: Classes, costs: Any) -> Costs:
    if library_of(costs) == "pandas":
        if not all(axis.is_unique for axis in costs.axes):
            raise InputError("costs names a class twice. Name each once.")
        costs = costs.to_dict("index") if costs.ndim == 2 else costs.to_dict()
    if not isinstance(costs, Mapping):
        raise InputError(
            'Costs bind by name, never by position: give costs={"C": 100}, '
            '{"C": {"A": 100}}, or a DataFrame labelled by class.'
        )
    size = len(classes)
    right, wrong, pairs = np.zeros(size), np.ones(size), {}
    for truth, (name, stated) in zip(_each_once(classes, costs), costs.items(), strict=True):
        if not isinstance(stated, Mapping):
            wrong[truth] = _cost(stated, f"The cost of {quoted(name)}", False)
            continue
        for prediction, cost in zip(_each_once(classes, stated), stated.values(), strict=True):
            cost = _cost(cost, f"A cost of {quoted(name)}", truth == prediction)
            if truth == prediction:
                right[truth] = cost
            else:
                pairs[truth * size + prediction] = cost
    cells = np.array(sorted(pairs), np.intp)
    values = np.array([pairs[cell] for cell in cells], float)
    # An invalid answer is charged the dearest error of its true class.
    all_named = np.bincount(cells // size, minlength=size) == size - 1
    dearest = np.where(all_named & (size > 1), 0, wrong)
    np.maximum.at(dearest, cells // size, values)
    return Costs(CellValues(right, wrong, np.zeros(size), dearest, cells, values))


def _each_once(classes: Classes, costs: Mapping[Any, Any]) -> list[int]:
    positions = [classes.index(name, "costs") for name in costs]
    if len(set(positions)) < len(positions):
        raise InputError(f"costs names a class twice among {listing(list(costs))}. Name each once.")
    return positions


def _cost(value: Any, what: str, is_right: bool) -> float:
    cost = finite(value, what)
    if cost < 0 and not is_right:
        raise InputError(
            f"{what} is {cost:g}. Only a right answer can be a gain: make it 0 or more."
        )
    return cost


class CostMetric(ConfusionMetric):
    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return parameters_of(_state_costs)

    def settle(self, classes: Classes, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        return _state_costs(classes, **parameters)

    def amounts(self, parameters: Mapping[str, Any]) -> Amounts:
        costs: Costs = parameters["costs"]
        return costs.amounts

    def gradient(self, confusion: Confusion, **parameters: Any) -> CellValues:
        """Of a ratio: the model's cost over the rows' weight, or over the best constant's cost."""
        costs: Costs = parameters["costs"]
        if costs.columns:
            raise NoInfluence
        cells, value = costs.cells, self(confusion, **parameters)
        if not parameters["normalize"]:
            return cells.shifted(-value, confusion.total)
        totals, classes = costs.of_constants(confusion), np.arange(len(confusion.classes))
        of_best = cells.at(classes, np.full_like(classes, totals.argmin()))
        return cells.shifted(-value * of_best, totals.min())

    def scale(self, tally: Any, **parameters: Any) -> tuple[float, float]:
        # Neither a ratio of costs nor a column of them has a ceiling, and so neither has a bound.
        if parameters["normalize"] or self.amounts(parameters):
            return self.range
        cells = parameters["costs"].cells
        values = np.append(cells.at(*cells.extremes()), cells.invalid)
        return values.min(), values.max()


@CostMetric.define(
    higher_is_better=False,
    no_skill="constant",
    has_outliers=True,
    undefined="the best constant prediction costs nothing, so there is nothing to normalise by",
)
def expected_cost(confusion: Confusion, costs: Costs, normalize: bool) -> Any:
    """The mean cost of a row. Errors that are not named cost 1, and right answers 0."""
    total = costs.by_entry(confusion).sum(0)
    if not normalize:
        return total / confusion.total
    return total / np.maximum(costs.of_constants(confusion).min(0), 0)
