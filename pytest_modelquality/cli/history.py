"""`modelquality history`: the metrics of every version of a stored baseline. Git is the store."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import nlargest
from itertools import chain
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..base.errors import InputError
from ..base.files import is_same_text, located, path_name
from ..base.results import Chart, Check, Figures, Line, Run, TextTable
from ..base.wording import alike, counted, number, printable
from ..core.metric import find_metric
from ..evaluation.against_baseline import align
from ..evaluation.baselines import open_stored
from ..io.baselines import is_stored_baseline
from ..io.git import Repository, Version
from ..reports.files import ReportFile
from ..reports.grids import aligned
from ..reports.html import html_report
from ..tasks.subject import Subject
from .show import measured

_SIGNS = {"drop": -1, "rise": 1, "shift": 0}


class Measured(NamedTuple):
    version: Version
    rows: int
    usual: Mapping[str, Check]
    recalls: Mapping[str, Check]
    """Of each class, if the model has any."""

    @classmethod
    def of(cls, version: Version, subject: Subject) -> "Measured":
        task, data, _ = subject
        usual, problems = measured(subject, task.usual_queries(data, {}))
        if not usual:
            raise problems[0]
        recalls, _ = measured(subject, [find_metric("recall", task.name).query(per_class=True)])
        return cls(version, data.size, *({c.label: c for c in each} for each in (usual, recalls)))

    @property
    def commit(self) -> str:
        return self.version.commit[:7] or "on disk"


class Trend:
    """One metric, at each version that defines it."""

    def __init__(self, label: str, read: Sequence[Measured]) -> None:
        self.label, self._commits = label, [one.commit for one in read]
        checks = [one.usual.get(label) or one.recalls.get(label) for one in read]
        self.values = {at: c.value for at, c in enumerate(checks) if c and c.value is not None}
        sign = _SIGNS[next(filter(None, checks)).harm]
        steps = {at: sign * (now - self.values.get(at - 1, now)) for at, now in self.values.items()}
        self._worst = max(steps, key=steps.__getitem__, default=0)
        self.worsening = steps.get(self._worst, 0)

    @property
    def worst_step(self) -> str:
        old, new = self.values[self._worst - 1], self.values[self._worst]
        verb, (was, now) = "fell" if new < old else "rose", alike(old, new)
        return f"{verb} from {was} to {now} ({self._commits[self._worst]})"

    def chart(self) -> Chart:
        label, values = self.label, list(self.values.values())
        lines = [Line(label, list(self.values), values)]
        if self.worsening:
            ends = [self._worst - 1, self._worst]
            step = f"worst step: {self.worst_step}"
            lines.append(Line(step, ends, [self.values[at] for at in ends], "fall"))
        first, last, low, high = alike(values[0], values[-1], min(values), max(values))
        told = f"{label} went from {first} to {last}; its lowest was {low} and its highest {high}."
        return Chart(label, "version", label, lines, True, told, x_names=self._commits)


def history(baseline: str, page: ReportFile | None = None) -> None:
    path = located(baseline).resolve()
    name, notes = path_name(path), list[str]()
    repository = Repository.around(next(filter(Path.is_dir, path.parents)))
    read = list(_versions(repository, path, notes))
    if not any(one.version.commit for one in read):
        reason = notes[0] if notes else "Check the path, or commit the file."
        raise InputError(f"git has no stored baseline at {name}. {reason}")
    notes.append("Each is measured on its own rows, without weights: a baseline stores none.")
    if repository.is_shallow:
        notes.append("This clone is shallow. For the older versions, run `git fetch --unshallow`.")
    labels = list(dict.fromkeys(label for one in reversed(read) for label in one.usual))
    classes = (Trend(label, read) for label in dict.fromkeys(chain(*(one.recalls for one in read))))
    fallen = nlargest(1, (one for one in classes if one.worsening), attrgetter("worsening"))
    lead = [f"The largest fall of a class: {one.label} {one.worst_step}." for one in fallen]
    grid = [["commit", "date", "rows", *labels, "subject"], *(_row(one, labels) for one in read)]
    print(*aligned(grid, left=(0, 1, len(labels) + 3)), *lead, *notes, sep="\n")
    if page:
        drawn = dict.fromkeys([*(one.label for one in fallen), *labels])
        charts = [trend.chart() for label in drawn if (trend := Trend(label, read)).values]
        opening = Figures(name, charts=charts, tables=_narrower(grid))
        run = Run([], notes=notes, cause=" ".join(lead))
        page.write(html_report(run, f"{counted(len(read), 'version')} of {name}", opening))


def _versions(repository: Repository, path: Path, notes: list[str]) -> Iterator[Measured]:
    """Oldest first, and then the file on disk."""
    on_disk = [Version("", "", "(not committed)", path)] if path.is_file() else []
    last, previous = b"", None
    for version in (*repository.versions(path), *on_disk):
        commit = version.commit
        try:
            content = repository.read(commit, version.path) if commit else path.read_bytes()
            if is_same_text(content, last):  # A mere change of name is no new version.
                continue
            last = content
            subject = _opened(content, version.path.name, path_name(path))
            one = Measured.of(version, subject)
        except InputError as error:
            notes.append(f"{commit[:7] or 'On disk'} is left out: {error.for_reports}")
            continue
        if previous and (changes := _changed_rows(previous, subject)):
            notes.append(f"The test set changed ({one.commit}): {changes}.")
        previous = subject
        yield one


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


def _row(one: Measured, labels: Sequence[str]) -> list[str]:
    values = (number(one.usual[label].value) if label in one.usual else "" for label in labels)
    subject = printable(one.version.subject, 1000)
    return [one.commit, one.version.date, f"{one.rows:,}", *values, subject]


def _narrower(grid: Sequence[Sequence[str]]) -> list[TextTable]:
    """On a page, the commits and the metrics do not fit side by side."""
    commits = [[*line[:3], line[-1]] for line in grid]
    metrics = [[line[0], *line[3:-1]] for line in grid]
    return [
        TextTable("Versions", commits[0], commits[1:], words=(1, 3)),
        TextTable("Metrics of each version", metrics[0], metrics[1:]),
    ]
