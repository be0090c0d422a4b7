"""From a gate and predictions to an outcome.

Comparing, explaining and drawing are imported where they are used: most gates need none of them.
"""

from collections.abc import Sequence
from dataclasses import replace

from .. import recording
from ..metrics.statistic import Reading
from ..predictions.predictions import Predictions, unwrap
from ..results import Outcome
from .describing import describe
from .gate import Gate, RegressionGate
from .limits import limit_findings
from .no_skill import passing_constants
from .slices import Finding, fail_if_all_skipped, parts_of, spread, worst_first


def evaluate(gate: Gate | RegressionGate, preds: Predictions) -> Outcome:
    outcome, pair = Outcome(describe(preds), [], no_skill=[]), None
    if isinstance(gate, Gate) and gate.has_limits:
        outcome = _against_limits(outcome, gate, preds)
    if gate.baseline is not None:
        from .against_baseline import against_baseline

        outcome, pair = against_baseline(outcome, gate, gate.baseline, preds)
    if (running := recording.current()) and running.settings.portraits:
        from .portraits import portray_once

        portray_once(running, outcome, gate, unwrap(preds)[0], pair)
    return outcome


def _against_limits(outcome: Outcome, gate: Gate, preds: Predictions) -> Outcome:
    data = unwrap(preds)[0]
    statistics, parts = gate.query.statistics(data), parts_of(data, gate.slicing)
    findings = worst_first(fail_if_all_skipped([*limit_findings(gate, statistics, parts)]))
    outcome = replace(outcome, checks=[finding.check for finding in findings])
    if len(statistics) == 1 and not gate.slicing.reduce:
        outcome = replace(outcome, notes=_spread_of(findings))
    if recording.current() and gate.baseline is None:
        outcome = replace(outcome, no_skill=passing_constants(gate, statistics, data, parts))
    if not outcome.failed:
        return outcome
    from .evidence import with_evidence

    return with_evidence(outcome, findings, data, parts)


def _spread_of(findings: Sequence[Finding]) -> list[str]:
    checks = (finding.check for finding in findings)
    values = {check.slice: Reading(check.value) for check in checks if check.value is not None}
    return [f"{findings[0].check.label}: {spread(values)}"] if len(values) > 1 else []
