"""Frozen records of what was checked. They hold no rows, and every report is drawn from them."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from msgspec.structs import asdict, replace

from .records import ValueRecord
from .wording import counted, printable, whole_name


class Condition(NamedTuple):
    column: str
    value: str
    """A value of the column; or for a band of its numbers, the band, as "25<=age<40"."""
    is_band: bool = False

    def __str__(self) -> str:
        if self.is_band:
            return printable(self.value, 120)
        return f"{printable(self.column)}={whole_name(self.value) or '(blank)'}"


SliceKey = tuple[Condition, ...]
"""Empty for the whole data set."""


class CheckKey(ValueRecord):
    """Two checks on one data set have the same key only if they measure the same thing."""

    metric: str
    parameters: str = ""
    cls: str | None = None
    average: str | None = None
    slice: SliceKey = ()
    reducer: str = ""


def slice_name(key: Iterable[Condition]) -> str:
    return ", ".join(map(str, key))


Verdict = Literal["passed", "failed", "skipped", "updated", "withheld", "inconclusive", "measured"]
RunVerdict = Literal["passed", "blocked", "incomplete"]
ConcessionKind = Literal[
    "accepted drop",
    "excused drop",
    "loosened gate",
    "removed gate",
    "changed truth",
    "renewed baseline",
    "removed baseline",
    "new baseline",
    "untracked baseline",
]
HARMS: Mapping[bool | None, Literal["drop", "rise", "shift"]] = {
    True: "drop",
    False: "rise",
    None: "shift",
}
"""By whether higher is better."""
_UNVERIFIED = ("new baseline", "untracked baseline")


class Check(ValueRecord):
    """One number against its limits. An undefined number is None."""

    key: CheckKey
    label: str
    verdict: Verdict
    value: float | None
    slice: str = ""
    """Where it was made, in words."""
    min: float | None = None
    max: float | None = None
    # What is held against `min` and `max` when the value is not certain.
    low: float | None = None
    high: float | None = None
    confidence: float | None = None
    baseline: float | None = None
    drop: float | None = None
    max_drop: float | None = None
    # The drop that a regression check allows without asking whether it is noise.
    tolerance: float | None = None
    # How far inside its limits the check is; negative when outside.
    margin: float | None = None
    note: str = ""
    # It is `updated`, and would have failed against the baseline that was replaced.
    accepted: bool = False
    # It rose by as much as would have failed as a drop.
    improved: bool = False
    # The smallest drop that its test catches four times in five.
    detectable: float | None = None
    # What a change for the worse is called: of an error, a rise; of a bias, a shift.
    harm: Literal["drop", "rise", "shift"] = "drop"
    # The tolerance alone decided, where a paired test was asked for.
    is_untested: bool = False

    @property
    def metric(self) -> str:
        return self.key.metric

    @property
    def cls(self) -> str | None:
        return self.key.cls

    @property
    def is_in_a_slice(self) -> bool:
        return bool(self.key.slice) and not self.key.reducer

    @property
    def failed(self) -> bool:
        return self.verdict == "failed"

    @property
    def title(self) -> str:
        return f"{self.label} {self.slice}".rstrip()


class Matrix(ValueRecord):
    """Counts of one thing against another, with agreement on the diagonal; or a part of them."""

    title: str
    """Which one it is, if there are several: "baseline"."""
    classes: Sequence[str]
    predicted: Sequence[str]
    cells: Sequence[Sequence[float]]
    # Columns of text beside the cells: a row of `margins` for each class.
    margin_names: Sequence[str] = ()
    margins: Sequence[Sequence[str]] = ()
    # The rows to look at first.
    marked: Sequence[int] = ()
    footer: str = ""
    caption: str = "Confusion matrix"
    axes: Sequence[str] = ("true", "predicted")
    is_change: bool = False
    """Whether the cells are differences, of which a rise is good only on the diagonal."""


class TextTable(ValueRecord):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = ()
    """The columns after the first that hold words, and are set to the left."""


class Line(ValueRecord):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    role: Literal["model", "baseline", "reference", "fall"] = "model"
    is_scatter: bool = False
    """Whether the points stand alone. Thin them to a few hundred."""
    counts: Sequence[int] = ()
    """The rows that each point stands for, if it is a bin. Its size shows them."""


class Chart(ValueRecord):
    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    marks_points: bool = False
    description: str = ""
    """What the chart shows, in a sentence with its numbers, for those who cannot see it."""
    x_names: Sequence[str] = ()
    """Words for x = 0, 1, 2..., where x is not a quantity. An empty one gets no tick."""
    y_names: Sequence[str] = ()
    is_of_sizes: bool = False
    """Then y starts at 0; or goes by powers of ten, if a few large ones would flatten the rest."""


class DataSummary(ValueRecord):
    """What a gate was run on. Views of one table differ in `key` and share `family`."""

    key: str
    family: str
    name: str
    rows: int
    columns: str = ""
    source: str = ""
    truth: str = ""
    """The path of the labels, if they are not in the source."""
    sha256: Mapping[str, str] = {}
    free_text: Mapping[str, bool] = {}
    """The classes whose names could be free text, and whether only predictions have each."""


class Figures(ValueRecord):
    """The pictures of a data set, and of its baseline, for the HTML report."""

    key: str
    matrices: Sequence[Matrix] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[TextTable] = ()
    # Of the gate that they were drawn for. Whoever asked a task to draw fills these in.
    baseline: DataSummary | None = None
    failures: int = 0


class NoSkill(ValueRecord):
    """The useless models that would pass a gate, each as a phrase: "always predicting A"."""

    models: Sequence[str] = ()
    advice: str = ""
    passes_any: bool = False
    """Whether the models that other gates name would pass this one too."""


class Renewal(ValueRecord):
    """A baseline that the change under test has replaced. The checks are against the old one."""

    paths: Sequence[str]
    """Its file; or those of its runs."""
    caveats: Sequence[str] = ()
    """Why the old one would have refused the candidate, or could not be compared with it."""
    rows: str = ""
    """How the test set differs from the old one's: "400 rows added, 8 rows relabelled"."""


class Outcome(ValueRecord):
    """One gate's checks, worst first, with what explains them."""

    data: DataSummary
    checks: Sequence[Check]
    explanation: Sequence[str] = ()
    matrices: Sequence[Matrix] = ()
    tables: Sequence[TextTable] = ()
    footnotes: Sequence[str] = ()
    # What a reader must know even of a gate that passed.
    notes: Sequence[str] = ()
    # What was assumed, or not compared. Every report warns of these.
    warnings: Sequence[str] = ()
    # Where the model got worse, a sentence each. Every report shows them, even on a pass.
    finds: Sequence[str] = ()
    # None if the gate is not about the model.
    no_skill: NoSkill | None = None
    baseline: DataSummary | None = None
    other_runs: Sequence[DataSummary] = ()
    renewal: Renewal | None = None
    # What would have failed under the baseline's own labels, if the gate passed under today's.
    excused: str = ""

    @property
    def failed(self) -> bool:
        return any(check.failed for check in self.checks)

    def reworded(self, reword: Callable[[str], str]) -> "Outcome":
        """Its evidence may name rows by their ids, which are private: revealed, or blanked."""
        return replace(
            self,
            explanation=list(map(reword, self.explanation)),
            tables=[replace(t, rows=[list(map(reword, r)) for r in t.rows]) for t in self.tables],
            footnotes=list(map(reword, self.footnotes)),
        )

    @property
    def sides(self) -> list[DataSummary]:
        """The candidate, and then each run of its baseline."""
        return [data for data in (self.data, self.baseline, *self.other_runs) if data]


class Entry(ValueRecord):
    """A gate in a test: its outcome, or the error that kept it from having one."""

    test: str
    file: str
    line: int
    outcome: Outcome | None = None
    error: str = ""
    # A gate inside `pytest.raises` or an xfail test fails, and its test does not.
    test_outcome: str = ""
    reason: str = ""
    """Why the test was skipped, or expected to fail."""
    was_caught: bool = False
    """Whether the test got past the gate's failure, and then failed for another reason."""

    @property
    def is_skipped(self) -> bool:
        return self.outcome is None and not self.error

    @property
    def blocks(self) -> bool:
        failed = self.outcome is None or self.outcome.failed
        return failed and self.test_outcome == "failed" and not self.was_caught

    @property
    def expects_failure(self) -> bool:
        """Then it tests the gate, or records a known fault, and says nothing of the change."""
        is_excused = self.outcome is not None and self.outcome.failed and not self.blocks
        return is_excused or self.test_outcome == "xfailed"


class Concession(ValueRecord):
    """Something that a change allowed itself. It does not block, so a reviewer must see it."""

    kind: ConcessionKind
    file: str
    line: int
    text: str
    """Printable, and whole without the kind: "recall[C]: min 0.7 -> 0.5"."""

    @property
    def edits_a_gate(self) -> bool:
        return self.kind in ("loosened gate", "removed gate")


class Run(ValueRecord):
    """All the gates of a session, and its verdict. Until one is reached, it is incomplete."""

    entries: Sequence[Entry]
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()
    figures: Sequence[Figures] = ()
    verdict: RunVerdict = "incomplete"
    cause: str = "pytest has not finished, or it stopped before it could report. See its output."
    exit_status: int | None = None
    # Edits of gates first. They lead every report, even a quiet one, as "kind: text (file:line)";
    # on GitHub each is a warning annotation, and JSON lists them under "concessions".
    concessions: Sequence[Concession] = ()
    # What they are relative to, such as "origin/main (1a2b3c4)"; empty without --modelquality-base.
    base: str = ""
    # Gates whose tests did not run. They are not among `entries`.
    skipped: Sequence[Entry] = ()
    started: str = ""
    """In ISO 8601, and UTC."""
    commit: str = ""

    @property
    def headline(self) -> str:
        """The verdict as every heading gives it: "passed, with 2 accepted drops"."""
        kinds = Counter(concession.kind for concession in self.concessions)
        conceded = ", ".join(
            counted(kinds[kind], kind) + (" (not verified)" if kind in _UNVERIFIED else "")
            for kind in get_args(ConcessionKind)
            if kind in kinds
        )
        return f"{self.verdict}, with {conceded}" if conceded else self.verdict

    @property
    def outcomes(self) -> list[Outcome]:
        return [entry.outcome for entry in self.entries if entry.outcome]

    @property
    def judged(self) -> list[tuple[Entry, Outcome]]:
        """The gates that were checked, and were meant to pass."""
        return [(e, e.outcome) for e in self.entries if e.outcome and not e.expects_failure]

    @property
    def blocking(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.blocks]

    def with_update_withheld(self) -> "Run":
        """No baseline is written after all, so no check is `updated`."""

        def withheld(outcome: Outcome) -> Outcome:
            checks = [
                replace(check, verdict="withheld") if check.verdict == "updated" else check
                for check in outcome.checks
            ]
            return replace(outcome, checks=checks)

        entries = [replace(e, outcome=e.outcome and withheld(e.outcome)) for e in self.entries]
        return replace(self, entries=entries)


_RECORDS = {kind.__name__: kind for kind in ValueRecord.__subclasses__()}


def to_json(records: object) -> str:
    """Records as one string: the only form that crosses from an xdist worker safely."""
    return json.dumps(records, default=lambda it: {"/record": type(it).__name__, **asdict(it)})


def from_json(text: str) -> Any:
    def revive(fields: dict[str, Any]) -> Any:
        if "/record" not in fields:
            return fields
        kind = _RECORDS[fields.pop("/record")]
        if kind is CheckKey:  # JSON has lists for its tuples.
            fields["slice"] = tuple(Condition(*one) for one in fields["slice"])
        return kind(**fields)

    return json.loads(text, object_hook=revive)
