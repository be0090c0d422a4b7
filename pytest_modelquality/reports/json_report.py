"""The JSON report, format 1."""

import json
import platform
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from typing import Any

from msgspec.structs import asdict

from ..base.results import Check, Run
from .phrases import by_data_set, finds, warnings

FORMAT = 1
_LIBRARIES = ("pytest-modelquality", "pytest", "numpy", "pandas", "scipy", "narwhals")


def json_report(run: Run) -> str:
    groups = by_data_set(run)
    place = {data.key: position for position, (data, _) in enumerate(groups)}
    checks: list[dict[str, Any]] = []
    for entry in run.entries:
        for check in entry.outcome.checks if entry.outcome else ():
            where = {"test": entry.test, "file": entry.file, "line": entry.line}
            state = {
                "passed": not check.failed and check.verdict != "skipped",
                "test_outcome": entry.test_outcome,
                "test_reason": entry.reason,
                "expected_to_fail": entry.expects_failure,
                "data": place[entry.outcome.data.key] if entry.outcome else None,
            }
            checks.append(where | check_fields(check) | state)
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
        "evidence": list(_evidence(run)),
        "skipped": [{"test": entry.test, "reason": entry.reason} for entry in run.skipped],
        "errors": [{"test": e.test, "message": e.error} for e in run.entries if e.outcome is None],
        "problems": run.problems,
        "warnings": list(warnings(run)),
        "data": [{"name": d.name, "rows": d.rows, "columns": d.columns} for d, _ in groups],
        "inputs": [{"path": path, "sha256": digest} for path, digest in inputs(run).items()],
        "versions": versions(),
    }
    return json.dumps(report, allow_nan=False) + "\n"


def _evidence(run: Run) -> Iterator[dict[str, Any]]:
    for entry in run.entries:
        if (one := entry.outcome) and (one.explanation or one.footnotes or one.tables):
            text = [*one.explanation, *one.footnotes]
            tables = [{"title": t.title, "header": t.header, "rows": t.rows} for t in one.tables]
            yield {"test": entry.test, "text": text, "tables": tables}


def check_fields(check: Check) -> dict[str, Any]:
    fields = {"metric": check.metric, "cls": check.cls, **asdict(check)}
    del fields["key"], fields["harm"], fields["is_untested"]
    return fields


def inputs(run: Run) -> dict[str, str]:
    every = (data for outcome in run.outcomes for data in outcome.sides)
    return {path: digest for data in every for path, digest in data.sha256.items()}


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found
