"""The HTML report: one file, with no script and no use of the network."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ..base.errors import import_extra
from ..base.results import Check, Figures, Run
from ..base.wording import amount, counted, number, printable
from . import phrases, plots
from .failure import verdict_lines
from .grids import RIGHT_TO_LEFT, headings
from .json_report import inputs, versions
from .outline import Detail, Outline, Section
from .phrases import abridged, baseline_name

_DATA_SETS = 6
_CHARTS = 12
_SLICES = 20
_SIGNS = {"->": "→", ">= ": "≥\N{NO-BREAK SPACE}", "<= ": "≤\N{NO-BREAK SPACE}"}


class Pictures:
    """Those that are shown of a data set, of all that its gates had drawn."""

    def __init__(self, section: Section, run: Run, report: Outline) -> None:
        figures = [one for one in run.figures if one.key == section.data.key]
        main, *others = sorted(figures, key=_urgency, reverse=True) or [Figures(section.data.key)]
        charts = {chart.title: chart for chart in main.charts}
        for other in others:
            if other.baseline in (None, main.baseline):
                charts |= {one.title: one for one in other.charts if one.title not in charts}
        slices = list(_slices(section))
        self.charts, self.slices, self.left_out = [*charts.values()][:_CHARTS], slices[:_CHARTS], []
        if excess := len(charts) - len(self.charts) + len(slices) - len(self.slices):
            self.left_out.append(f"Not shown: {counted(excess, 'more chart')}.")
        baselines, self.baseline = _baselines(section), ""
        """Which of several they compare with."""
        if main.baseline and baselines.keys() - {main.baseline.key}:
            self.baseline = baselines.pop(main.baseline.key, "")
            self.left_out.append(f"Not drawn: the comparison with {'; '.join(baselines.values())}.")
        told = [gate.outcome for _, gate in report.failures if gate.outcome.data == section.data]
        drawn = [(matrix.classes, matrix.cells) for outcome in told for matrix in outcome.matrices]
        self.matrices = [one for one in main.matrices if (one.classes, one.cells) not in drawn]
        self.tables = [one for one in main.tables if all(one not in o.tables for o in told)]


def _baselines(section: Section) -> dict[str, str]:
    """Each by its name, and by a test that names it, the failing ones first."""
    names: dict[str, str] = {}
    for gate in section.gates:
        if baseline := gate.outcome.baseline:
            names.setdefault(baseline.key, f"{baseline_name(gate.outcome)} ({gate.name})")
    return names


def _urgency(figures: Figures) -> tuple[bool, bool, bool, int]:
    """A failed comparison; then many failures, since one alone has its own evidence above."""
    is_compared = figures.baseline is not None
    failures = figures.failures
    return is_compared and failures > 0, failures > 1, is_compared, failures


def _slices(section: Section) -> Iterator[tuple[Sequence[Check], str]]:
    """One metric in each of a gate's slices, worst first; and a line about the rest."""
    for gate in section.gates:
        sliced = [check for check in gate.outcome.checks if check.is_in_a_slice]
        alike = [check for check in sliced if check.label == sliced[0].label]
        if len(alike) > 1 and any(check.value is not None for check in alike):
            yield abridged(alike, _SLICES)


def require_libraries() -> Any:
    return import_extra("jinja2", "html", "The HTML report")


def html_report(run: Run, heading: str | None = None, opening: Figures | None = None) -> str:
    """A page that no test run stands behind has a heading of its own, in place of a verdict.

    Its `opening` pictures belong to no gate, and come before all else.
    """
    report = Outline(run, Detail.PAGE)
    pictures = [Pictures(section, run, report) for section in report.sections[:_DATA_SETS]]
    page = {"run": run, "heading": heading, "opening": opening, "report": report}
    return str(_template().render(page, pictures=pictures, inputs=inputs(run), versions=versions()))


@cache
def _template() -> Any:
    jinja = require_libraries()
    environment = jinja.Environment(
        loader=jinja.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja.StrictUndefined,
    )
    filters = amount, number, printable, phrases.signed, signs, prose, headings, verdict_lines
    environment.filters |= {function.__name__: function for function in filters}
    environment.globals |= {"phrases": phrases, "plots": plots}
    return environment.get_template("page.html.jinja")


def signs(figures: str) -> str:
    for typed, sign in _SIGNS.items():
        figures = figures.replace(typed, sign)
    return figures


def prose(text: str) -> Any:
    """Escaped, with each name that is written from the right kept apart from what is around it."""
    from markupsafe import Markup, escape

    return Markup(RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(escape(text))))
