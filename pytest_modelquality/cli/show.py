"""`modelquality show`: what is in a file. It reports, and never gates."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..base.recording import Recording, Settings
from ..base.results import HARMS, Check, Entry, Matrix, Outcome, Run
from ..base.wording import blanked, number
from ..core.metric import Query
from ..evaluation.context import Context
from ..evaluation.outcome import Evaluation, describe, evaluate
from ..evaluation.reading import read
from ..evidence import Scene, figures_of
from ..gates.findings import WHOLE, Finding
from ..gates.gate import ComparisonGate
from ..reports.failure import failure_text
from ..reports.files import ReportFile
from ..reports.free_text import without_free_text
from ..reports.grids import aligned, matrix_lines, table_lines
from ..reports.html import html_report
from ..reports.phrases import cells, data_title
from ..tasks import UNLABELLED
from ..tasks.agreement import exact_gate
from ..tasks.subject import Subject

_BROKEN_ROWS = 10
_USUAL_TERMINAL = 100, 24


def show(
    file: str, baseline: str | None, broken: bool, page: ReportFile | None = None, **options: Any
) -> None:
    allowed = {key: options.pop(key) for key in ("allow_removed", "allow_relabelled")}
    if any(allowed.values()) and not baseline:
        raise InputError(
            "--allow-removed and --allow-relabelled are about a baseline. Add --baseline."
        )
    if broken and not baseline:
        raise InputError("--broken prints rows that a baseline did better on. Add --baseline.")
    running = Recording(Path(file), Settings(digests=bool(page), figures=bool(page)))
    context = Context(Path.cwd(), running)
    task, data, _ = subject = read(file, options)
    checks, problems = measured(subject, task.usual_queries(data, options))
    if not checks:
        raise problems[0]
    # The outcome's notes are for the page, which may not quote a cell. The user's terminal may.
    notes = [f"not measured: {problem.for_reports}" for problem in problems]
    outcome = Outcome(describe(subject, context), checks, notes=notes)
    lines = [*_lines(subject, outcome), *(f"not measured: {problem}" for problem in problems)]
    compared = None
    if baseline and task.name == UNLABELLED:
        compared = evaluate(exact_gate(subject, baseline, **allowed), subject, context)
        lines += ["", failure_text(compared) if compared.failed else "Every row agrees."]
    elif baseline:
        evaluation = Evaluation(ComparisonGate.of(baseline, **allowed), subject, context)
        if broken:
            evaluation.address_to_a_viewer()
        compared = evaluation.outcome.reworded(blanked)
        lines += _comparison_lines(evaluation.without_slices)
        room = shutil.get_terminal_size(_USUAL_TERMINAL).columns
        for table in evaluation.tables(_BROKEN_ROWS if broken else 0):
            lines += ["", *table_lines(table, room)]
    print("\n".join(lines))
    if page:
        entries = [Entry("show", file, 1, outcome)]
        heading = "no gates"
        if compared:
            name = "agreement" if task.name == UNLABELLED else "no_regression"
            entries.append(Entry(name, file, 1, compared, test_outcome="failed"))
            heading = f"the comparison would {'fail' if compared.failed else 'pass'}"
        alone = task.explainer.draw(Scene(data))
        run = Run(entries, figures=running.figures or [figures_of(outcome.data.key, alone)])
        page.write(html_report(without_free_text(run, run.outcomes), heading))


def measured(subject: Subject, queries: Iterable[Query]) -> tuple[list[Check], list[InputError]]:
    """What the file allows to be measured, and why it does not allow the rest."""
    task, data, _ = subject
    checks, problems = [], dict[str, InputError]()
    for query in queries:
        try:
            for one in task.statistics(query, data):
                (value, note, _), harm = one.read(data), HARMS[one.metric.higher_is_better]
                checks.append(Finding.of(one, WHOLE, "measured", value, note=note, harm=harm).check)
        except InputError as error:
            problems.setdefault(error.for_reports, error)
    return checks, list(problems.values())


def _lines(subject: Subject, outcome: Outcome) -> Iterator[str]:
    yield from (data_title(outcome.data), outcome.data.columns, "")
    for grid in subject.task.overview(subject.data):
        yield from [*(matrix_lines(grid) if isinstance(grid, Matrix) else table_lines(grid)), ""]
    yield from aligned([[c.label, number(c.value), c.note] for c in outcome.checks], left=(0, 2))


def _comparison_lines(outcome: Outcome) -> Iterator[str]:
    verdict = "fail" if outcome.failed else "pass"
    yield f"\nAgainst the baseline, assert_no_regression would {verdict}:"
    if outcome.failed:
        yield failure_text(outcome)
    else:
        rows = [cells(check) for check in outcome.checks[:30]]
        yield from aligned([[row.check, row.value, row.verdict] for row in rows], left=(0, 2))
        yield from [*outcome.finds, *outcome.notes]
