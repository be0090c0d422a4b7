"""The HTML report: one file, with no script and no use of the network."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ..base.errors import import_extra
from ..base.records import ValueRecord
from ..base.results import Chart, Check, Figures, Matrix, Run, TextTable
from ..base.wording import amount, counted, number, printable
from . import phrases, plots
from .failure import verdict_lines
from .grids import RIGHT_TO_LEFT, headings
from .json_report import inputs, versions
from .outline import Detail, Outline, Section, outline
from .phrases import abridged, baseline_name

_DATA_SETS = 6
_CHARTS = 12
_SLICES = 20
_SIGNS = {"->": "→", ">= ": "≥\N{NO-BREAK SPACE}", "<= ": "≤\N{NO-BREAK SPACE}"}


class Slices(ValueRecord):
    """One metric in each of a gate's slices, worst first."""

    checks: Sequence[Check]
    rest: str


class Pictures(ValueRecord):
    baseline: str = ""
    """Which of several they compare with."""
    matrices: Sequence[Matrix] = ()
    tables: Sequence[TextTable] = ()
    charts: Sequence[Chart] = ()
    slices: Sequence[Slices] = ()
    left_out: Sequence[str] = ()


def _pictures(run: Run, report: Outline) -> Iterator[Pictures]:
    """For each section of the report: those that are shown, of all that its gates had drawn."""
    for position, section in enumerate(report.sections):
        if position < _DATA_SETS:
            figures = [one for one in run.figures if one.key == section.data.key]
            yield _chosen(section, figures, report)
        else:
            yield Pictures(left_out=[f"Only the first {_DATA_SETS} data sets have pictures."])


def _chosen(section: Section, figures: Sequence[Figures], report: Outline) -> Pictures:
    main, *others = sorted(figures, key=_urgency, reverse=True) or [Figures(section.data.key)]
    charts = {chart.title: chart for chart in main.charts}
    for other in others:
        if other.baseline in (None, main.baseline):
            charts |= {chart.title: chart for chart in other.charts if chart.title not in charts}
    slices = list(_slices(section))
    left_out = []
    if excess := len(list(charts)[_CHARTS:]) + len(slices[_CHARTS:]):
        left_out.append(f"Not shown: {counted(excess, 'more chart')}.")
    baselines = _baselines(section)
    baseline = baselines.pop(main.baseline.key, "") if main.baseline else ""
    if baselines and main.baseline:
        left_out.append(f"Not drawn: the comparison with {'; '.join(baselines.values())}.")
    explained = [outcome for *_, outcome in report.failures if outcome.data == section.data]
    told = [_content(matrix) for outcome in explained for matrix in outcome.matrices]
    tabulated = [table for outcome in explained for table in outcome.tables]
    return Pictures(
        baseline if baselines else "",
        [matrix for matrix in main.matrices if _content(matrix) not in told],
        [table for table in main.tables if table not in tabulated],
        list(charts.values())[:_CHARTS],
        slices[:_CHARTS],
        left_out,
    )


def _baselines(section: Section) -> dict[str, str]:
    """Each by its name, and by a test that names it, the failing ones first."""
    names: dict[str, str] = {}
    for entry, outcome in section.gates:
        if outcome.baseline:
            name = f"{baseline_name(outcome)} ({section.tests[entry.test]})"
            names.setdefault(outcome.baseline.key, name)
    return names


def _urgency(figures: Figures) -> tuple[bool, bool, bool, int]:
    """A failed comparison; then many failures, since one alone has its own evidence above."""
    is_compared = figures.baseline is not None
    failures = figures.failures
    return is_compared and failures > 0, failures > 1, is_compared, failures


def _content(matrix: Matrix) -> object:
    return matrix.classes, matrix.cells


def _slices(section: Section) -> Iterator[Slices]:
    for _, outcome in section.gates:
        sliced = [check for check in outcome.checks if check.is_in_a_slice]
        alike = [check for check in sliced if check.label == sliced[0].label]
        if len(alike) > 1 and any(check.value is not None for check in alike):
            yield Slices(*abridged(alike, _SLICES))


def require_libraries() -> Any:
    return import_extra("jinja2", "html", "The HTML report")


def html_report(run: Run, heading: str | None = None, opening: Figures | None = None) -> str:
    """A page that no test run stands behind has a heading of its own, in place of a verdict.

    Its `opening` pictures belong to no gate, and come before all else.
    """
    report = outline(run, Detail.PAGE)
    template = _templates().get_template("page.html.jinja")
    page: str = template.render(
        run=run,
        heading=heading,
        opening=opening,
        report=report,
        sections=list(zip(report.sections, _pictures(run, report), strict=True)),
        inputs=inputs(run),
        versions=versions(),
    )
    return page


@cache
def _templates() -> Any:
    jinja = require_libraries()
    environment = jinja.Environment(
        loader=jinja.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja.StrictUndefined,
    )
    environment.filters |= {
        "amount": amount,
        "number": number,
        "printable": printable,
        "signed": phrases.signed,
        "signs": _signs,
        "prose": _prose,
    }
    environment.globals |= {
        "phrases": phrases,
        "plots": plots,
        "headings": headings,
        "verdict_lines": verdict_lines,
    }
    return environment


def _signs(figures: str) -> str:
    for typed, sign in _SIGNS.items():
        figures = figures.replace(typed, sign)
    return figures


def _prose(text: str) -> Any:
    """Escaped, with each name that is written from the right kept apart from what is around it."""
    from markupsafe import Markup, escape

    return Markup(RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(escape(text))))
