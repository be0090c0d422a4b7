"""`modelquality show`: what is in a file. It reports, and never gates."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..base.files import located
from ..base.recording import Recording, Settings
from ..base.results import HARMS, Entry, Matrix, Outcome, Run
from ..base.wording import blanked, number, printable
from ..evaluation.context import Context
from ..evaluation.outcome import Evaluation, describe, evaluate
from ..evaluation.reading import read
from ..gates.findings import WHOLE, Finding
from ..gates.gate import ComparisonGate
from ..reports.failure import failure_text
from ..reports.files import ReportFile
from ..reports.free_text import without_free_text
from ..reports.grids import aligned, matrix_lines, table_lines
from ..reports.html import html_report, require_libraries
from ..reports.phrases import cells, data_title
from ..tasks import UNLABELLED
from ..tasks.agreement import exact_gate
from ..tasks.subject import Subject

_BROKEN_ROWS = 10
_USUAL_TERMINAL = 100, 24


def show(
    file: str,
    options: Mapping[str, Any],
    baseline: str | None,
    html: str | None,
    broken: bool,
    allowed: Mapping[str, Any],
) -> None:
    if any(allowed.values()) and not baseline:
        raise InputError(
            "--allow-removed and --allow-relabelled are about a baseline. Add --baseline."
        )
    if broken and not baseline:
        raise InputError("--broken prints rows that a baseline did better on. Add --baseline.")
    page = ReportFile("html", located(html)) if html else None
    if page:
        page.claim()
        require_libraries()
    running = Recording(Path(file), Settings(digests=bool(page), figures=bool(page)))
    context = Context(Path.cwd(), running)
    task, data, _ = subject = read(file, options)
    outcome, problems = measured(subject, options, context)
    # The outcome's notes are for the page, which may not quote a cell. The user's terminal may.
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
        figures = running.figures or [task.explainer.draw(outcome.data.key, data, None, None, ())]
        run = Run(entries, figures=figures)
        page.write(html_report(without_free_text(run, run.outcomes), heading))
        print(f"\nWrote {printable(html, 200)}")


def measured(
    subject: Subject, options: Mapping[str, Any], context: Context
) -> tuple[Outcome, list[InputError]]:
    """Every usual metric that the file allows, and why it does not allow the others."""
    task, data, _ = subject
    checks, problems = [], dict[str, InputError]()
    for query in task.usual_queries(data, options):
        try:
            (statistic,) = task.statistics(query, data)
            value, note, _ = statistic.read(data)
        except InputError as error:
            problems.setdefault(error.for_reports, error)
        else:
            harm = HARMS[statistic.metric.higher_is_better]
            checks.append(
                Finding.of(statistic, WHOLE, "measured", value, note=note, harm=harm).check
            )
    if not checks:
        raise next(iter(problems.values()))
    notes = [f"not measured: {problem}" for problem in problems]
    return Outcome(describe(subject, context), checks, notes=notes), list(problems.values())


def _lines(subject: Subject, outcome: Outcome) -> Iterator[str]:
    yield from (data_title(outcome.data), outcome.data.columns, "")
    for grid in subject.task.overview(subject.data):
        yield from [*(matrix_lines(grid) if isinstance(grid, Matrix) else table_lines(grid)), ""]
    yield from aligned([[c.label, number(c.value), c.note] for c in outcome.checks], left=(0, 2))


def _comparison_lines(outcome: Outcome) -> Iterator[str]:
    yield (
        "\nAgainst the baseline, assert_no_regression would "
        f"{'fail' if outcome.failed else 'pass'}:"
    )
    if outcome.failed:
        yield failure_text(outcome)
    else:
        rows = [cells(check) for check in outcome.checks[:30]]
        yield from aligned([[row.check, row.value, row.verdict] for row in rows], left=(0, 2))
        yield from [*outcome.finds, *outcome.notes]
