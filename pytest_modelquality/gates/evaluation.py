"""From a gate and predictions to an outcome."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .. import recording
from ..metrics.statistic import Reading, Statistic
from ..predictions.data import Pair
from ..predictions.predictions import Predictions, unwrap
from ..results import Outcome
from .comparing import Comparison, compare_with
from .describing import describe
from .drops import drop_findings
from .evidence import with_comparison, with_evidence
from .gate import Gate, RegressionGate
from .limits import limit_findings
from .no_skill import passing_constants
from .regression import regression_findings, regression_notes
from .slices import Finding, fail_if_all_skipped, parts_of, spread, worst_first


def evaluate(gate: Gate | RegressionGate, preds: Predictions) -> Outcome:
    return _regression(gate, preds) if isinstance(gate, RegressionGate) else _metric(gate, preds)


def _metric(gate: Gate, preds: Predictions) -> Outcome:
    data = unwrap(preds)[0]
    statistics, parts = gate.query.statistics(data), parts_of(data, gate.slicing)
    limits = []
    if gate.has_limits:
        limits = worst_first(fail_if_all_skipped([*limit_findings(gate, statistics, parts)]))
    comparison = Comparison([], [])
    if gate.baseline is not None and (max_drop := gate.max_drop):
        comparison = compare_with(
            gate.baseline,
            preds,
            lambda pair: fail_if_all_skipped([*drop_findings(gate, max_drop, pair)]),
        )
    outcome = _outcome(preds, limits, comparison, statistics[0])
    if len(parts) > 1 and len(statistics) == 1 and not gate.slicing.reduce:
        values = {
            f.check.slice: Reading(f.check.value) for f in limits if f.check.value is not None
        }
        notes = [f"{statistics[0].label}: {spread(values)}"] if len(values) > 1 else []
        outcome = replace(outcome, notes=[*outcome.notes, *notes])
    if recording.current() and gate.baseline is None:
        outcome = replace(outcome, no_skill=passing_constants(gate, statistics, data, parts))
    if limits and limits[0].check.failed:
        return with_evidence(outcome, limits, data, parts)
    return _with_baseline(outcome, comparison)


def _regression(gate: RegressionGate, preds: Predictions) -> Outcome:
    unwrap(preds)
    comparison = compare_with(gate.baseline, preds, partial(regression_findings, gate))
    if comparison.pair:
        notes = regression_notes(gate, comparison.findings, comparison.pair)
        comparison = replace(comparison, notes=[*comparison.notes, *notes])
    return _with_baseline(_outcome(preds, [], comparison, None), comparison)


def _with_baseline(outcome: Outcome, comparison: Comparison) -> Outcome:
    if not outcome.failed or comparison.pair is None:
        return outcome
    return with_comparison(outcome, worst_first(comparison.findings), comparison.pair)


def _outcome(
    preds: Predictions,
    limits: Sequence[Finding],
    comparison: Comparison,
    statistic: Statistic | None,
) -> Outcome:
    checks = [finding.check for finding in worst_first([*limits, *comparison.findings])]
    baseline = None if comparison.baseline is None else describe(comparison.baseline)
    outcome = Outcome(
        describe(preds), checks, notes=comparison.notes, no_skill=[], baseline=baseline
    )
    _portray(outcome, preds, comparison.pair, statistic)
    return outcome


def _portray(
    outcome: Outcome, preds: Predictions, pair: Pair | None, statistic: Statistic | None
) -> None:
    """Each picture is drawn once in a process, and only if the HTML report was asked for."""
    running = recording.current()
    costs = statistic.label if statistic and "costs" in statistic.parameters else None
    subject = outcome.data.key, outcome.baseline and outcome.baseline.key, costs
    if running and running.settings.portraits and subject not in running.settings.portrayed:
        from .portraits import portray

        running.settings.portrayed.add(subject)
        running.portraits.append(portray(outcome.data.key, unwrap(preds)[0], pair, statistic))
