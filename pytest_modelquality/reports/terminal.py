"""The table of checks, and the verdict that closes a run. What failed comes last."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from ..base.results import Run
from ..base.wording import printable
from .grids import aligned
from .outline import Detail, Listing, Outline, Section, stands_out
from .phrases import Cells

Style = Literal["", "bold", "green", "red", "yellow"]
Lines = Iterator[tuple[str, Style]]

_RUN_STYLES: dict[str, Style] = {"passed": "green", "blocked": "red", "incomplete": "yellow"}
_CHECK_STYLES: dict[str, Style] = {"failed": "red", "inconclusive": "yellow"}


def summary_lines(run: Run, verbosity: int = 0) -> Lines:
    detail = Detail.FAILURES if verbosity < 0 else Detail.EVERY if verbosity else Detail.BRIEF
    report = Outline(run, detail)
    yield from _each("", report.concessions, "yellow")
    yield from _tables(section for section in report.sections if not section.blocks)
    yield from _each("skipped ", report.skipped, "yellow")
    yield from _each("", report.warnings, "yellow")
    yield from _tables(section for section in report.sections if section.blocks)
    yield from _each("worse in ", report.finds, "yellow")
    yield from _each("not checked in ", report.unchecked, "red")
    models = report.models[::-1]
    for model, line in zip(models, aligned(models, left=(0, 1, 2)), strict=True):
        yield line, "" if model.verdict == "passed" else "red"
    yield report.totals, ""
    if report.closest:
        yield report.closest, ""


def closing_lines(run: Run) -> Lines:
    yield from _each("", run.notes, "yellow")
    yield from _each("ERROR: ", run.problems, "red")
    style = "yellow" if run.concessions and run.verdict == "passed" else _RUN_STYLES[run.verdict]
    yield f"Model quality: {run.headline}. {run.cause}", style


def _each(opening: str, lines: Iterable[str], style: Style) -> Lines:
    return ((opening + line, style) for line in lines)


def _tables(sections: Iterable[Section]) -> Lines:
    for section in sections:
        yield section.title, "bold"
        if section.data.columns:
            yield section.data.columns, ""
        yield from _table(sorted(section.listings, key=_gravity))
        yield "", ""


def _gravity(gate: Listing) -> tuple[bool, bool]:
    return gate.entry.blocks, stands_out(gate.rows[0].check)


def _table(gates: Sequence[Listing]) -> Lines:
    grid = [[*Cells._fields, "test"], *([*row.cells, row.test] for g in gates for row in g.rows)]
    lines = iter(aligned(grid, left=(0, 2, 4, 5)))
    yield next(lines), ""
    for gate in gates:
        for row in gate.rows:
            style = "" if gate.entry.expects_failure else _CHECK_STYLES.get(row.check.verdict, "")
            yield next(lines), style
            if row.note:
                yield f"    {printable(row.note, 300)}", ""
        yield from _each("    ", gate.notes, "")
