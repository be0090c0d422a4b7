"""A result that someone holds in a shell or a notebook: a few lines and some tables."""

from collections.abc import Iterable, Sequence
from html import escape

from ..base.records import ValueRecord
from ..base.results import Check, TextTable
from .grids import table_lines
from .phrases import abridged, cells

_CHECKS_SHOWN = 12


class Digest(ValueRecord):
    heading: str
    lines: Sequence[str]
    tables: Sequence[TextTable]

    def text(self) -> str:
        tables = (line for table in self.tables for line in table_lines(table))
        return "\n".join([self.heading, *self.lines, *tables])

    def html(self) -> str:
        lines = _each("p", [f"<b>{_text(self.heading)}</b>", *map(_text, self.lines)])
        # The classes tell Jupyter that dollar signs in here are no formulas.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}{lines}{''.join(map(_table, self.tables))}</div>"


def checks_table(checks: Sequence[Check], title: str = "checks") -> TextTable:
    shown, others = abridged(checks, _CHECKS_SHOWN)
    rows = [[row.check, row.value, row.limit, row.verdict] for row in map(cells, shown)]
    title = f"{title} ({others})" if others else title
    return TextTable(title, ["check", "value", "limit", "verdict"], rows)


def _table(table: TextTable) -> str:
    rows = (_each("td", map(_text, row)) for row in table.rows)
    header = _each("th", map(_text, table.header))
    return f"<p>{_text(table.title)}</p><table>{_each('tr', [header, *rows])}</table>"


def _each(tag: str, markups: Iterable[str]) -> str:
    return "".join(f"<{tag}>{markup}</{tag}>" for markup in markups)


def _text(text: str) -> str:
    return f"<bdi>{escape(text)}</bdi>"
