"""`modelquality history`: the metrics of every version of a stored baseline. Git is the store."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..base.errors import InputError
from ..base.files import is_same_text, located, path_name
from ..base.results import Chart, Check, Figures, Line, Outcome, Run, TextTable
from ..base.wording import alike, counted, number, printable
from ..core.metric import find_metric
from ..evaluation.against_baseline import align
from ..evaluation.baselines import open_stored
from ..evaluation.context import Context
from ..gates.findings import WHOLE, Finding
from ..io.baselines import is_stored_baseline
from ..io.git import Repository, Version
from ..reports.files import ReportFile
from ..reports.grids import aligned
from ..reports.html import html_report, require_libraries
from ..tasks.subject import Subject
from .show import measured

_SIGNS = {"drop": -1, "rise": 1, "shift": 0}


class Measured(NamedTuple):
    version: Version
    outcome: Outcome
    recalls: Sequence[Check]
    """Of each class, if the model has any."""

    @property
    def commit(self) -> str:
        return self.version.commit[:7] or "on disk"

    @property
    def values(self) -> dict[str, float | None]:
        return {check.label: check.value for check in self.outcome.checks}


class Step(NamedTuple):
    """From one version to the next."""

    worsening: float
    at: int
    old: Check
    new: Check

    def told(self, read: Sequence[Measured]) -> str:
        was, now = alike(self.old.value, self.new.value)
        verb = "fell" if self.new.harm == "drop" else "rose"
        return f"{self.new.label} {verb} from {was} to {now} ({read[self.at].commit})"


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
            outcome, _ = measured(subject, {}, Context(Path.cwd()))
            read.append(Measured(version, outcome, _recalls(subject)))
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
    table, fallen = _table(read, labels), _worst_step(one.recalls for one in read)
    lead = [f"The largest fall of a class: {fallen.told(read)}."] if fallen else []
    print(
        *aligned([table.header, *table.rows], left=(0, 1, len(labels) + 3)), *lead, *notes, sep="\n"
    )
    if page:
        drawn = dict.fromkeys([fallen.new.label, *labels] if fallen else labels)
        opening = Figures(name, charts=list(_charts(read, drawn)), tables=_narrower(table))
        run = Run([], notes=notes, cause=" ".join(lead))
        page.write(html_report(run, f"{counted(len(read), 'version')} of {name}", opening))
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


def _recalls(subject: Subject) -> list[Check]:
    task, data, _ = subject
    try:
        statistics = task.statistics(task.metric(find_metric("recall")).query(per_class=True), data)
        return [
            Finding.of(one, WHOLE, "measured", one.read(data).value).check for one in statistics
        ]
    except InputError:  # The task has no classes, or the baseline no predictions.
        return []


def _worst_step(versions: Iterable[Sequence[Check]]) -> Step | None:
    """None if nothing ever got worse."""
    steps = []
    for at, (before, after) in enumerate(pairwise(versions), 1):
        earlier = {check.label: check for check in before if check.value is not None}
        for new in after:
            if (old := earlier.get(new.label)) and new.value is not None:
                rise = new.value - (old.value or 0)
                steps.append(Step(_SIGNS[new.harm] * rise, at, old, new))
    worst = max(steps, key=attrgetter("worsening"), default=None)
    return worst if worst and worst.worsening > 0 else None


def _table(read: Sequence[Measured], labels: Sequence[str]) -> TextTable:
    rows = [
        [
            one.commit,
            one.version.date,
            f"{one.outcome.data.rows:,}",
            *(number(one.values[label]) if label in one.values else "" for label in labels),
            printable(one.version.subject, 1000),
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
        TextTable("Versions", commits[0], commits[1:], words=(1, 3)),
        TextTable("Metrics of each version", metrics[0], metrics[1:]),
    ]


def _charts(read: Sequence[Measured], labels: Iterable[str]) -> Iterator[Chart]:
    for label in labels:
        each = [
            [c for c in (*one.outcome.checks, *one.recalls) if c.label == label] for one in read
        ]
        known = {
            at: c.value for at, checks in enumerate(each) for c in checks if c.value is not None
        }
        if not (values := list(known.values())):
            continue
        lines = [Line(label, list(known), values)]
        if step := _worst_step(each):
            ends = [step.at - 1, step.at]
            lines.append(
                Line(
                    f"worst step: {step.told(read).removeprefix(label)}",
                    ends,
                    [known[at] for at in ends],
                    "fall",
                )
            )
        first, last, lowest, highest = alike(values[0], values[-1], min(values), max(values))
        yield Chart(
            label,
            "version",
            label,
            lines,
            marks_points=True,
            description=f"{label} went from {first} to {last}; its lowest was {lowest} and its "
            f"highest {highest}.",
            x_names=[one.commit for one in read],
        )
