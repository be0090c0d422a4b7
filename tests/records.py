"""Results made by hand, for the tests of the reports."""

from pytest_modelquality.base.results import (
    Check,
    CheckKey,
    Condition,
    DataSummary,
    Entry,
    Outcome,
    Run,
)
from pytest_modelquality.reports.html import html_report
from pytest_modelquality.reports.markdown import markdown_report
from pytest_modelquality.reports.terminal import summary_lines


def data(name="p.csv", key=None):
    return DataSummary(key or name, key or name, name, 100, source=name)


def check(label="recall", value=0.9, min=0.5, shop=None, **facts):
    margin = None if value is None or min is None else value - min
    facts.setdefault("verdict", "failed" if margin is None or margin < 0 else "passed")
    key = CheckKey(label, slice=(Condition("shop", shop),) if shop else ())
    where = f"shop={shop}" if shop else ""
    return Check(key, label, value=value, slice=where, min=min, margin=margin, **facts)


def gate(name, *checks, on=None, **facts):
    outcome = Outcome(on or data(), checks or [check()], **facts)
    ending = "failed" if outcome.failed else "passed"
    return Entry(f"test_model.py::{name}", "test_model.py", 1, outcome, test_outcome=ending)


def run_of(*entries, **facts):
    verdict = "blocked" if any(entry.blocks for entry in entries) else "passed"
    return Run(entries, verdict=verdict, cause="A cause.", **facts)


def terminal(run, verbosity=0):
    return [" ".join(line.split()) for line, _ in summary_lines(run, verbosity)]


def every_report(run):
    return ["\n".join(terminal(run)), markdown_report(run).replace("\\", ""), html_report(run)]
