"""A gate as the user stated it. One that could mean nothing is refused before any data is read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

from msgspec.structs import replace

from ..base.arguments import is_percent, number_or_percent, open_share
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import name_list
from ..core.metric import TEST_KEYWORDS, Metric, Query, find_metric, parameters_of
from .rules import SLACK, Allowance
from .slices import Slicing

USUAL_ALPHA = 0.05
LEAST_RUNS = 3


class Against(Record):
    """What a gate compares with."""

    runs: Sequence[Any]
    """One model's predictions or their path; or those of several runs of one recipe."""
    allow_removed: Allowance
    allow_relabelled: Allowance
    columns: frozenset[str] = frozenset()
    """Those that its metrics name, which a baseline keeps when it is stored."""

    @classmethod
    def of(cls, baseline: Any, allow_removed: Any, allow_relabelled: Any) -> "Against":
        runs, removed = runs_of(baseline), _rows_allowed(allow_removed, "allow_removed")
        return cls(runs, removed, _rows_allowed(allow_relabelled, "allow_relabelled"))

    def removable(self, rows: int) -> float:
        """How many of so many rows may be gone."""
        return self.allow_removed.of_value(rows) * (1 + SLACK)

    def relabellable(self, rows: int) -> float:
        return self.allow_relabelled.of_value(rows) * (1 + SLACK)


class DropLimits(Record, kw_only=True):
    """How a gate judges a drop from its baseline."""

    max_drop: Allowance | None = None
    tolerances: Mapping[str | None, Allowance] = {}
    """By the metric's name; or under None, for all of them."""
    alpha: float = USUAL_ALPHA

    def allowed(self, metric: Metric) -> Allowance | None:
        """The drop that the user allows a metric, if they said."""
        return self.max_drop or self.tolerances.get(metric.name, self.tolerances.get(None))

    def check_fits(self, metrics: Sequence[Metric]) -> None:
        """Refuse what could only be judged once the task had suited the metrics to the rows."""
        names = list(dict.fromkeys(metric.name for metric in metrics))
        if unused := [name for name in self.tolerances if name and name not in names]:
            raise InputError(
                f"tolerance= names {name_list(unused)}, and the metrics compared are "
                f"{name_list(names)}. Remove it, or add it to metrics=."
            )
        for metric in metrics:
            self._check_fits(self.allowed(metric), metric)

    def _check_fits(self, stated: Allowance | None, metric: Metric) -> None:
        """Refuse a drop larger than any that can happen."""
        if stated is None:
            return
        keyword, (low, high) = "max_drop" if self.max_drop else "tolerance", metric.range
        most_share = 1 if metric.higher_is_better and low == 0 else math.inf
        if stated.size > (most_share if stated.is_relative else high - low):
            size = f"{stated.size:.0%}" if stated.is_relative else f"{stated.size:g}"
            raise InputError(
                f"{keyword}={size} is no drop that {metric.name} can have: it runs from {low:g} to "
                f'{high:g}. Give a number such as 0.02, or a share of the baseline such as "2%".'
            )
        if metric.is_open_share and not stated.is_relative:
            open_share(stated.size, keyword)


class Gate(DropLimits):
    """Limits on one metric."""

    query: Query
    slicing: Slicing
    min: float | None = None
    max: float | None = None
    confidence: float | None = None
    against: Against | None = None
    is_in_percent: bool = False
    """Whether a limit was written as a percentage."""

    @classmethod
    def of(
        cls,
        metric: Metric,
        /,
        *,
        min: Any = None,
        max: Any = None,
        by: Any = None,
        reduce: Any = None,
        skip_below: Any = None,
        confidence: Any = None,
        baseline: Any = None,
        max_drop: Any = None,
        allow_removed: Any = None,
        allow_relabelled: Any = None,
        **keywords: Any,
    ) -> "Gate":
        tolerance, alpha = (
            None if word in metric.parameters else keywords.pop(word, None)
            for word in TEST_KEYWORDS
        )
        if metric.is_of_two_models:
            _check_agreement(min, baseline, [max, max_drop, tolerance, alpha])
        query, slicing = metric.query(**keywords), Slicing.of(by, reduce, skip_below)
        reducer, checked = slicing.reducer, slicing.checked(metric)
        low, high = _limit(min, "min", checked), _limit(max, "max", checked)
        if low is not None and high is not None and low > high:
            raise InputError(
                f"min={low:g} is above max={high:g}, so nothing could pass. Swap them."
            )
        if confidence is not None and reducer and not (reducer.has_bound and max_drop is None):
            subject = f"A {reducer.name}" if max_drop is None else f"A drop in a {reducer.name}"
            raise InputError(
                f"{subject} over slices has no valid confidence bound. Remove reduce= to bound "
                "each slice, or by= to bound all the rows together."
            )
        gate = cls(query, slicing, low, high, confidence_level(confidence))
        gate = replace(gate, is_in_percent=is_percent(min) or is_percent(max))
        if baseline is not None:
            how = _drop_limits(max_drop, tolerance, alpha, None if gate.has_limits else confidence)
            columns = frozenset(metric.columns_named(query.parameters).values())
            against = Against.of(baseline, allow_removed, allow_relabelled)
            gate = replace(gate, against=replace(against, columns=columns), **how)
            gate.check_fits([metric])
            return gate
        unused = {"max_drop": max_drop, "tolerance": tolerance, "alpha": alpha}
        unused |= {"allow_removed": allow_removed, "allow_relabelled": allow_relabelled}
        if keyword := next((word for word in unused if unused[word] is not None), None):
            raise InputError(f"{keyword}= is about a baseline. Add baseline=.")
        if not gate.has_limits:
            raise InputError(
                f"This {metric.name} gate has no limit, so it could never fail. "
                "Give min=, max= or baseline=."
            )
        return gate

    @property
    def has_limits(self) -> bool:
        return self.min is not None or self.max is not None

    def check_fits(self, metrics: Sequence[Metric]) -> None:
        for metric in metrics:
            self._check_fits(self.allowed(metric), self.slicing.checked(metric))

    def check_unit(self, metric: Metric) -> None:
        """Of the metric as it suits the data: 90% of a score that runs to 100 is not 0.9."""
        is_ratio = self.slicing.reducer and self.slicing.reducer.name == "ratio"
        if self.is_in_percent and not (metric.is_rate or metric.is_open_share or is_ratio):
            raise InputError(
                f"A limit in % is for a share or a rate, and {metric.name} is neither here. "
                "Give a number in its own unit."
            )


class ComparisonGate(DropLimits):
    """`assert_no_regression`."""

    against: Against
    metrics: Sequence[Metric] | None
    slicing: Slicing
    confidence: float | None
    scan: tuple[str, ...] | None = ()
    """The columns in which a slice that got worse blocks. None if there is no search at all."""

    @classmethod
    def of(
        cls,
        baseline: Any = None,
        *,
        metrics: Any = None,
        by: Any = None,
        max_drop: Any = None,
        tolerance: Any = None,
        alpha: Any = None,
        confidence: Any = None,
        skip_below: Any = None,
        allow_removed: Any = None,
        allow_relabelled: Any = None,
        scan: Any = None,
    ) -> "ComparisonGate":
        how = _drop_limits(max_drop, tolerance, alpha, confidence)
        return cls(
            Against.of(baseline, allow_removed, allow_relabelled),
            None if metrics is None else _metrics(metrics),
            Slicing.of(by, None, skip_below),
            confidence_level(confidence),
            _scanned(scan),
            **how,
        )


def runs_of(baseline: Any) -> list[Any]:
    runs = list(baseline) if isinstance(baseline, list | tuple) else [baseline]
    if isinstance(baseline, list | tuple) and len(runs) < LEAST_RUNS:
        raise InputError(
            f"baseline= takes one model, or a list of {LEAST_RUNS} or more runs of it: "
            f"{len(runs)} cannot show how far runs differ. Name one, or add runs."
        )
    for run in runs:
        if run is None or (isinstance(run, str) and not run):
            raise not_a_baseline(run)
    return runs


def _rows_allowed(value: Any, keyword: str) -> Allowance:
    allowed = Allowance.of(0 if value is None else value, keyword, 3)
    if allowed.size > 1 if allowed.is_relative else allowed.size % 1:
        raise InputError(
            f'{keyword} takes a whole number of rows, or a share up to "100%", such as "1%".'
        )
    return allowed


def _drop_limits(max_drop: Any, tolerance: Any, alpha: Any, confidence: Any) -> dict[str, Any]:
    """The fields of `DropLimits`."""
    if max_drop is not None and (tolerance is not None or alpha is not None):
        raise InputError(
            "max_drop= replaces the test that tolerance= and alpha= adjust. Give one or the other."
        )
    if confidence is not None and max_drop is None:
        raise InputError(
            "confidence= bounds the drop that max_drop= allows. Add max_drop=; or, to make "
            "the test more or less strict, use alpha=."
        )
    alpha = USUAL_ALPHA if alpha is None else number_or_percent(alpha, "alpha")
    if not 0 < alpha <= 0.5:
        raise InputError(f"alpha is the chance of a false block, such as 0.05; not {alpha:g}.")
    by_name: dict[str | None, Any] = {} if tolerance is None else {None: tolerance}
    if isinstance(tolerance, Mapping):
        by_name = {find_metric(metric).name: size for metric, size in tolerance.items()}
    return {
        "max_drop": None if max_drop is None else Allowance.of(max_drop, "max_drop"),
        "tolerances": {name: Allowance.of(size, "tolerance") for name, size in by_name.items()},
        "alpha": alpha,
    }


def is_agreement(gate: Gate | ComparisonGate) -> TypeGuard[Gate]:
    """Whether its limit is on how alike two models are, and not on how good one is."""
    return isinstance(gate, Gate) and gate.query.metric.is_of_two_models


def _check_agreement(least: Any, baseline: Any, others: Sequence[Any]) -> None:
    is_one_model = baseline is not None and not isinstance(baseline, list | tuple)
    if least is None or not is_one_model or any(other is not None for other in others):
        raise InputError(
            "agreement takes one model as its baseline=, and min=, the share of rows that must "
            "agree, such as 0.99. It has no other limit."
        )


def not_a_baseline(value: object) -> InputError:
    return InputError(
        f"baseline= takes Predictions, the path of a file, or a list of those; not "
        f"{type(value).__name__}. For a fixed number, use min= or max=."
    )


def confidence_level(confidence: Any) -> float | None:
    if confidence is None:
        return None
    if not 0.5 <= (level := number_or_percent(confidence, "confidence")) < 1:
        raise InputError(f"confidence is a level from 0.5 to below 1, such as 0.95; not {level:g}.")
    return level


def _limit(value: Any, keyword: str, metric: Metric) -> float | None:
    if value is None:
        return None
    low, high = metric.range
    limit = (open_share if metric.is_open_share else number_or_percent)(value, keyword)
    if not low <= limit <= high:
        hint = f" For {limit:g}%, write {limit / 100:g}." if high == 1 < limit <= 100 else ""
        raise InputError(
            f"{keyword}={limit:g} is outside the range of {metric.name}, {low:g} to {high:g}.{hint}"
        )
    return limit


def _scanned(scan: Any) -> tuple[str, ...] | None:
    if scan is None:
        return ()
    if scan is False:
        return None
    names = list(scan) if isinstance(scan, list | tuple) else [scan]
    if not names or not all(isinstance(name, str | int) and name is not True for name in names):
        raise InputError(
            'scan= takes the columns in which a slice that got worse blocks, such as ["client", '
            '"age"]; or False, for no search. Without it, the search explains and never blocks.'
        )
    return tuple(map(str, names))


def _metrics(names: Any) -> list[Metric]:
    names = [names] if isinstance(names, str | Metric) else names
    if not isinstance(names, list | tuple) or not names:
        raise InputError(
            'metrics= takes a list of one or more names, such as ["accuracy", "recall"].'
        )
    metrics = list(dict.fromkeys(map(find_metric, names)))
    for metric in metrics:
        if any(p.default is p.empty for p in parameters_of(metric.compute).values()):
            raise InputError(
                f"{metric.name} needs parameters, which metrics= cannot carry. "
                f"Use assert_{metric.name}(..., baseline=)."
            )
    return metrics
