"""`modelquality history`: the metrics of every version of a stored baseline. Git is the store."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..base.errors import InputError
from ..base.files import is_same_text, located, path_name
from ..base.results import Chart, Entry, Figures, Line, Outcome, Run, TextTable
from ..base.wording import counted, number, printable
from ..evaluation.against_baseline import align
from ..evaluation.baselines import open_stored
from ..evaluation.context import Context
from ..io.baselines import is_stored_baseline
from ..io.git import Repository, Version
from ..reports.files import ReportFile
from ..reports.grids import aligned
from ..reports.html import html_report, require_libraries
from ..tasks.subject import Subject
from .show import measured


class Measured(NamedTuple):
    version: Version
    outcome: Outcome

    @property
    def commit(self) -> str:
        return self.version.commit[:7] or "on disk"

    @property
    def values(self) -> dict[str, float | None]:
        return {check.label: check.value for check in self.outcome.checks}


def history(path: Path, html: str | None) -> None:
    page = ReportFile("html", located(html)) if html else None
    if page:
        page.claim()
        require_libraries()
    name = path_name(path)
    repository = Repository.around(next(filter(Path.is_dir, path.parents)))
    read, notes = list[Measured](), list[str]()
    previous = None
    for version, content in _contents(repository, path, notes):
        try:
            subject = _opened(content, version.path.name, name)
            read.append(Measured(version, measured(subject, {}, Context(Path.cwd()))[0]))
        except InputError as error:
            notes.append(f"{version.commit[:7] or 'On disk'} is left out: {error.for_reports}")
            continue
        if previous and (changes := _changed_rows(previous, subject)):
            notes.append(f"The test set changed ({read[-1].commit}): {changes}.")
        previous = subject
    if not any(one.version.commit for one in read):
        reason = notes[0] if notes else "Check the path, or commit the file."
        raise InputError(f"git has no stored baseline at {name}. {reason}")
    notes.append("Each is measured on its own rows, without weights: a baseline stores none.")
    if repository.is_shallow:
        notes.append("This clone is shallow. For the older versions, run `git fetch --unshallow`.")
    labels = list(dict.fromkeys(label for one in reversed(read) for label in one.values))
    table = _table(read, labels)
    print(*aligned([table.header, *table.rows], left=(0, 1, len(labels) + 3)), *notes, sep="\n")
    if page:
        latest, charts = read[-1].outcome, list(_charts(read, labels))
        figures = [Figures(latest.data.key, charts=charts, tables=_narrower(table))]
        run = Run([Entry("history", name, 1, latest)], notes=notes, figures=figures)
        page.write(html_report(run, f"{counted(len(read), 'version')} of {name}"))
        print(f"\nWrote {printable(html, 200)}")


def _contents(
    repository: Repository, path: Path, notes: list[str]
) -> Iterator[tuple[Version, bytes]]:
    """Oldest first, and then the file on disk. A mere change of name is no new version."""
    last = b""
    for version in repository.versions(path):
        try:
            content = repository.read(version.commit, version.path)
        except InputError as error:
            notes.append(error.for_reports)
            continue
        if not is_same_text(content, last):
            yield version, (last := content)
    if path.is_file() and not is_same_text(content := path.read_bytes(), last):
        yield Version("", "", "(not committed)", path), content


def _opened(content: bytes, file_name: str, name: str) -> Subject:
    with TemporaryDirectory(prefix="modelquality-") as folder:
        copy = Path(folder, file_name)
        copy.write_bytes(content)
        if not is_stored_baseline(copy):
            raise InputError("it is not a stored baseline.")
        return open_stored(copy, name)


def _changed_rows(old: Subject, new: Subject) -> str:
    with suppress(InputError):
        if old.task is new.task:
            return align(new.task, old.data, new.data).overlap.changes()
    return "its rows do not pair with the last version's"


def _table(read: Sequence[Measured], labels: Sequence[str]) -> TextTable:
    rows = [
        [
            one.commit,
            one.version.date,
            f"{one.outcome.data.rows:,}",
            *(number(one.values[label]) if label in one.values else "" for label in labels),
            printable(one.version.subject, 50),
        ]
        for one in read
    ]
    return TextTable("Every version", ["commit", "date", "rows", *labels, "subject"], rows)


def _narrower(table: TextTable) -> list[TextTable]:
    """On a page, the commits and the metrics do not fit side by side."""
    lines = [table.header, *table.rows]
    commits = [[*line[:3], line[-1]] for line in lines]
    metrics = [[line[0], *line[3:-1]] for line in lines]
    return [
        TextTable("Versions", commits[0], commits[1:]),
        TextTable("Their metrics", metrics[0], metrics[1:]),
    ]


def _charts(read: Sequence[Measured], labels: Sequence[str]) -> Iterator[Chart]:
    for label in labels:
        every = (one.values.get(label) for one in read)
        known = {at: value for at, value in enumerate(every) if value is not None}
        if values := list(known.values()):
            yield Chart(
                label,
                "version",
                label,
                [Line(label, list(known), values)],
                marks_points=True,
                description=f"{label} went from {number(values[0])} to {number(values[-1])}; "
                f"its lowest was {number(min(values))} and its highest {number(max(values))}.",
                x_names=[one.commit for one in read],
            )
