"""The Markdown report, which is also GitHub's job summary."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..base.results import Run
from .failure import failure_text
from .grids import isolated
from .outline import Detail, Outline, Section

_FEW_MODELS = 3
_CUT = "\n\nThe rest does not fit here; `--modelquality-json` has every check.\n"
# Beside markup, GitHub acts on mathematics and bare addresses.
_ACTIVE = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|[<>&]")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# It finds mentions, issues and emoji names in the rendered page, where backslashes are gone.
_REFERENCE = re.compile(r"@|#(?=\d)|:(?=[\w+-]+\\?:(?!\\?:))")


def markdown_report(run: Run, max_bytes: int | None = None) -> str:
    """Failures come first, so that they are what remains if the report must be cut."""
    text: list[str] = []
    size = len(_CUT)
    for block in _blocks(run):
        size += len(block.encode(errors="replace")) + 1
        if max_bytes is not None and size > max_bytes:
            return "\n".join(text) + _CUT if text else ""
        text.append(block)
    return "\n".join(text) + "\n"


def escape(text: str) -> str:
    inert = _ACTIVE.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), text)
    return isolated(_REFERENCE.sub(r"\g<0><!-- -->", inert))


def _blocks(run: Run) -> Iterator[str]:
    report = Outline(run, Detail.PAGE)
    opening = [report.totals, escape(run.cause), escape(report.closest)]
    yield "\n\n".join([f"## Model quality: {run.headline}", *filter(None, opening)])
    if report.models:
        yield "\n| Verdict | Model | Gates |\n|---|---|---|"
    for verdict, name, summary in report.models:
        stressed = verdict if verdict == "passed" else f"**{verdict.upper()}**"
        yield _row([stressed, escape(name), escape(summary)])
    yield from _lists({"What this change allows itself": [*report.concessions], **report.faults})
    for model, gate in report.failures:
        heading = f"### Failed: {escape(gate.name)} on {escape(model)}"
        yield f"\n{heading}\n\n{_fenced(failure_text(gate.outcome))}"
    if report.further_failures:
        yield f"\n{report.further_failures}"
    yield from _lists(report.remarks)
    folded: list[str] = []
    for section in report.sections:
        if section.blocks or len(report.models) <= _FEW_MODELS:
            yield from _checks(section)
        else:
            folded += _checks(section)
    if folded:  # As one block, so that a cut never leaves it open.
        yield "\n".join(["\n<details><summary>The other checks</summary>", *folded, "\n</details>"])
    if report.stamp:
        yield f"\nRun at {escape(report.stamp)}."


def _checks(section: Section) -> Iterator[str]:
    yield f"\n### Checks on {escape(section.title)}\n"
    if section.data.columns:
        yield f"{escape(section.data.columns)}\n"
    yield "| Check | Value | Limit | Margin | Verdict | Test |\n|---|--:|---|--:|---|---|"
    for gate in section.listings:
        for row in gate.rows:
            check, *figures, verdict = map(escape, row.cells)
            if row.note:
                check += f"<br>{escape(row.note)}"
            if row.check.failed and gate.entry.blocks:
                verdict = f"**{verdict}**"
            yield _row([check, *figures, verdict, escape(row.test)])
    for gate in section.listings:
        yield from (f"\n{escape(gate.rows[0].test)}: {escape(note)}" for note in gate.notes)


def _lists(lists: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for title, lines in lists.items():
        if lines:
            yield f"\n### {title}\n"
            yield from (f"- {escape(line)}" for line in lines)


def _row(values: Iterable[str]) -> str:
    return f"| {' | '.join(values)} |"


def _fenced(text: str) -> str:
    """A code block whose fence is longer than any run of backticks inside it."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}text\n{isolated(text)}\n{fence}"
