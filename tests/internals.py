"""What tests need and the public names do not give, so that a change inside is met here."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pytest_modelquality import read_predictions
from pytest_modelquality.api.predictions import wrap
from pytest_modelquality.core import metric as registry
from pytest_modelquality.core.metric import find_metric
from pytest_modelquality.core.statistic import NoInfluence
from pytest_modelquality.engines import dataset
from pytest_modelquality.evaluation import baselines
from pytest_modelquality.evaluation.against_baseline import pair_of
from pytest_modelquality.evaluation.context import Context
from pytest_modelquality.evaluation.outcome import evaluate
from pytest_modelquality.gate_files.parsing import read_gate_file
from pytest_modelquality.gates.gate import ComparisonGate, Gate
from pytest_modelquality.inference.paired import standard_error
from pytest_modelquality.tasks import find_task
from pytest_modelquality.tasks.subject import task_name, unwrap


@dataclass(frozen=True)
class MetricFacts:
    range: tuple
    parameters: dict
    has_class: bool
    needs_scores: bool
    needs_predictions: bool


def metrics_of(task):
    """The built-in ones, whatever metrics other tests have defined."""
    every = registry.metrics_of(find_task(task).name).items()
    return {name: one for name, one in every if one.compute.__module__.startswith("pytest_")}


def _facts_of(task):
    return {
        name: MetricFacts(
            metric.range,
            metric.parameters,
            metric.has_class,
            metric.needs_scores,
            metric.needs_predictions,
        )
        for name, metric in metrics_of(task).items()
    }


METRICS = _facts_of("classification")


def outcome_of(preds, name, **keywords):
    """The Outcome record of assert_metric, whether it passes or fails."""
    return evaluate(
        Gate.of(find_metric(name, task_name(preds)), **keywords), unwrap(preds), Context.current()
    )


def comparison_of(new, old, **keywords):
    """The Outcome record of assert_no_regression, whether it passes or fails."""
    return evaluate(ComparisonGate.of(old, **keywords), unwrap(new), Context.current())


def gate_file_outcomes(path, preds=None):
    """Each gate's Outcome record by its name, on `preds` or else on what the file names."""
    file = read_gate_file(Path(path).absolute(), task_name(preds))
    if preds is None:
        preds = read_predictions(file.path, **file.options)
    return {
        gate.name: evaluate(gate.gate, gate.view_of(unwrap(preds)), Context.current())
        for gate in file.gates
    }


def influences(preds, name, **keywords):
    """A metric's slope in the weight of each row, or None. Each row must be a group of its own."""
    task, data, _ = unwrap(preds)
    statistic = task.statistics(find_metric(name, task.name).query(**keywords), data)[0].over(data)
    try:
        with np.errstate(all="ignore"):
            return statistic.estimate(data).slopes()
    except NoInfluence:
        return None


def paired_standard_error(new, old, name, **keywords):
    pair = pair_of(unwrap(old), unwrap(new))
    (statistic,) = unwrap(new).task.statistics(
        find_metric(name, task_name(new)).query(**keywords), pair.new
    )
    sides = pair.sides((), statistic)[()]
    return standard_error(statistic.over(sides.old, sides.new), sides)


def limit_engine_answers(monkeypatch, rows):
    """Lower the number of rows that an engine may send back."""
    count = dataset.count
    monkeypatch.setattr(dataset, "count", lambda *query: count(*query[:-1], rows))


def open_stored(path):
    return wrap(baselines.open_stored(path))
