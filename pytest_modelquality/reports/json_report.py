"""The JSON report, format 1."""

import json
import platform
from contextlib import suppress
from importlib import metadata
from typing import Any

from msgspec.structs import asdict

from ..base.results import Check, Run
from .outline import Detail, Outline
from .phrases import finds

FORMAT = 1
_LIBRARIES = ("pytest-modelquality", "pytest", "numpy", "pandas", "scipy", "narwhals")


def json_report(run: Run) -> str:
    outline = Outline(run, Detail.EVERY)
    place = {key: position for position, key in enumerate(outline.data_sets)}
    data = [section.data for section in outline.data_sets.values()]
    checks, evidence = [], []
    for entry in run.entries:
        if one := entry.outcome:
            gate = {
                "test": entry.test,
                "file": entry.file,
                "line": entry.line,
                "test_outcome": entry.test_outcome,
                "test_reason": entry.reason,
                "expected_to_fail": entry.expects_failure,
                "data": place[one.data.key],
            }
            checks += [gate | check_fields(check) for check in one.checks]
            text = [*one.explanation, *one.footnotes]
            tables = [{"title": t.title, "header": t.header, "rows": t.rows} for t in one.tables]
            if text or tables:
                evidence.append({"test": entry.test, "text": text, "tables": tables})
    report = {
        "format": FORMAT,
        "passed": run.verdict == "passed",
        "verdict": run.verdict,
        "cause": run.cause,
        "exit_status": run.exit_status,
        "started": run.started or None,
        "commit": run.commit or None,
        "base": run.base or None,
        "concessions": [asdict(concession) for concession in run.concessions],
        "finds": [{"test": entry.test, "text": text} for entry, text in finds(run)],
        "checks": checks,
        "evidence": evidence,
        "skipped": [{"test": entry.test, "reason": entry.reason} for entry in run.skipped],
        "errors": [{"test": e.test, "message": e.error} for e in run.entries if e.outcome is None],
        "problems": run.problems,
        "warnings": outline.warnings,
        "data": [{"name": d.name, "rows": d.rows, "columns": d.columns} for d in data],
        "inputs": [{"path": path, "sha256": digest} for path, digest in inputs(run).items()],
        "versions": versions(),
    }
    return json.dumps(report, allow_nan=False) + "\n"


def check_fields(check: Check) -> dict[str, Any]:
    fields = {"metric": check.metric, "cls": check.cls, **asdict(check)}
    del fields["key"], fields["harm"], fields["is_untested"]
    return fields | {"passed": not check.failed and check.verdict != "skipped"}


def inputs(run: Run) -> dict[str, str]:
    every = (data for outcome in run.outcomes for data in outcome.sides)
    return {path: digest for data in every for path, digest in data.sha256.items()}


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found
