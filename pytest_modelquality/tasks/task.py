"""The seam: all that the rest of the package asks of a kind of model.

The abstract methods are enough for a task to be read, gated, stored, compared and searched. The
others have defaults.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from ..base.arguments import Option
from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.results import Matrix, NoSkill, TextTable
from ..base.wording import number
from ..core.dataset import Dataset, Tallies
from ..core.inputs import Inputs, Role
from ..core.metric import TASK_KINDS, Metric, Query, find_metric, metrics_of
from ..core.pair import Pair
from ..core.rows import Rows
from ..core.source import Source
from ..core.statistic import Statistic
from ..evidence import Evidence, Pictures, Scene
from ..gates.findings import Finding
from ..gates.gate import ComparisonGate, Gate
from ..gates.rules import Allowance, Rule
from ..io.baselines import Stored, StoredFile
from ..io.roles import ColumnMatcher, Peek, Roles

if TYPE_CHECKING:
    from ..engines.dataset import EngineDataset
    from ..engines.table import EngineTable

Keywords = Mapping[str, Any]
"""The values that were given for a task's `options`."""
Imagined = Callable[[Tallies], Tallies]
"""Puts another model in the place of the real one, on the same rows."""

_ONE_CLASS_EACH = 'This is for task="classification", in which each row has one class.'


class Task(ABC):
    name: ClassVar[str]
    roles: ClassVar[Sequence[Role]]
    """Its own, beside the ids, weights and groups of every task. The first is the main one."""
    options: ClassVar[Mapping[str, Option]] = MappingProxyType({})
    kinds: ClassVar[tuple[type[Metric], ...]]
    """The kinds of metric whose tallies it offers."""
    counted_in: ClassVar[str] = "row"
    """What its `support` counts."""
    usual: ClassVar[Sequence[Query]] = ()
    """What `show` measures."""
    suggestions: ClassVar[Sequence[Suggestion]] = ()
    """The gates that `init` writes."""
    skills: ClassVar[Sequence[Suggestion]] = ()
    """A model that beats a constant by none of these metrics has learnt nothing."""

    def __init__(self) -> None:
        TASK_KINDS[self.name] = self.kinds

    # Reading

    @abstractmethod
    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        """Which column is what, judged by the rows that `peek` shows: first a sample, then all."""

    @abstractmethod
    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        """Validate columns that are known to be of one length."""

    def spelled_out(self, keywords: Keywords) -> Keywords:
        """The keywords of `read_predictions`, with any shorthand of the task's own expanded."""
        return keywords

    def settled(self, data: Dataset) -> Keywords:
        """What arrays showed by themselves, and a baseline in an ordinary file must be told."""
        return {}

    def widest_blank_row(self, keywords: Keywords) -> float:
        """In a file of up to so many columns, a row of blank cells is data, and must be kept."""
        return 0

    def declared_names(self, options: Keywords) -> Sequence[str]:
        """Values that the user vouched for, so that a row which holds one is no stray row."""
        return ()

    def at_threshold(self, data: Dataset, threshold: Any) -> Dataset:
        raise InputError(f'A threshold means nothing for task="{self.name}". Remove it.')

    def at_prevalence(self, data: Dataset, prevalence: Any) -> Dataset:
        raise InputError(_ONE_CLASS_EACH)

    def from_confusion(self, matrix: Any, classes: Any, pos_label: Any) -> Rows:
        raise InputError(_ONE_CLASS_EACH)

    def narrowed(self, data: Dataset) -> Dataset:
        """Some rows that `where` picked, with whatever those rows alone settle."""
        return data

    # Measuring

    @abstractmethod
    def bind(self, query: Query, data: Dataset) -> Sequence[Statistic]:
        """What `statistics` gives, for a metric that is known to be this task's."""

    @abstractmethod
    def no_skill(
        self, data: Dataset, statistics: Sequence[Statistic], passes: Callable[[Imagined], bool]
    ) -> NoSkill:
        """Which useless models would pass a gate."""

    def statistics(self, query: Query, data: Dataset) -> Sequence[Statistic]:
        """One statistic, or one for each part of the output if the query asks for that."""
        if self.metric(query.metric) is not query.metric:
            raise InputError(f'This {query.metric.name} is not that of task="{self.name}".')
        return self.bind(query, data)

    def metric(self, asked: Metric) -> Metric:
        """Its own metric of that name."""
        own = asked if isinstance(asked, self.kinds) else find_metric(asked.name, self.name)
        if not isinstance(own, self.kinds):
            raise InputError(
                f'{asked.name} is not a metric of task="{self.name}". Its metrics are '
                f"{', '.join(metrics_of(self.name))}."
            )
        return own

    # Comparing

    @abstractmethod
    def store(self, rows: Rows) -> Stored: ...

    @abstractmethod
    def restore(self, file: StoredFile) -> Rows:
        """Raises KeyError or ValueError if the file is not as `store` left it."""

    @abstractmethod
    def align(self, old: Rows, new: Rows) -> Pair:
        """The baseline's output, laid beside the candidate's under today's labels."""

    @abstractmethod
    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> Sequence[Rule]:
        """What `assert_no_regression` checks: the named metrics, or else the usual ones."""

    @abstractmethod
    def row_loss(self, rows: Rows, compared: Statistic) -> RowLoss:
        """How wrong each row of one side is. `compared` is the statistic that did worst."""

    @abstractmethod
    def row_values(self, rows: Rows, entries: Array) -> tuple[Array | None, Array]:
        """The truth, if there is one, and the model's answer in some rows, for people to read."""

    def store_further(self, rows: Rows, names: Sequence[str]) -> Mapping[str, Array]:
        """Columns that metrics name, to be stored after its own."""
        raise InputError(f'No metric of task="{self.name}" reads a stored column. Remove columns=.')

    def rule(self, statistic: Statistic, pair: Pair) -> Rule:
        """How large a drop in a statistic may be."""
        return Rule.overall(statistic)

    def safeguarded(self, findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
        """Its findings, after the task's own rules that no test can excuse."""
        return findings

    def unseen(self, pair: Pair, query: Query | None) -> Iterable[Finding]:
        """A finding for each part of the output, such as a class, that the baseline lacks."""
        return ()

    def notes(self, findings: Sequence[Finding], review: Review) -> Iterable[str]:
        """What a reader must know of a comparison, even of one that passed."""
        return ()

    # Explaining

    @property
    def explainer(self) -> Explainer:
        """Asked for only by a failure or a page, so a run that passes need not import it."""
        return _Silent()

    def is_drawn(self, statistic: Statistic) -> bool:
        """Whether a statistic gets a picture of its own."""
        return False

    # The command line. Override these where the rows decide.

    def usual_queries(self, data: Dataset, options: Keywords) -> Iterable[Query]:
        return self.usual

    def starter(self, data: Dataset, source: Source, options: Keywords) -> Starter:
        return Starter({**options, **source.roles}, self.suggestions, skills=self.skills)

    def overview(self, data: Dataset) -> Sequence[Matrix | TextTable]:
        return ()

    # Engines

    def survey(
        self, table: EngineTable, matcher: ColumnMatcher, options: Keywords
    ) -> EngineDataset:
        """Find the roles and validate a table in an engine, in as few scans as can be."""
        raise InputError(f'task="{self.name}" does not run in an engine. Read it into memory.')


class Explainer(Protocol):
    """A task's evidence and pictures. A module of these functions will do."""

    def explain_limit(self, failed: Sequence[Finding], part: Tallies) -> Evidence:
        """Why the first of some findings, worst first, missed its limit on these rows."""
        return iter(())

    def explain_drop(self, failed: Sequence[Finding], pair: Pair) -> Evidence:
        return iter(())

    def draw(self, scene: Scene) -> Pictures:
        return iter(())


class _Silent(Explainer):
    pass


class RowLoss(NamedTuple):
    values: Array
    """One for each row. Higher is worse."""
    tolerance: Allowance
    """The rise in a slice's mean loss that does not matter."""
    name: str = "the mean loss"
    """What reports call the mean of the values."""
    concerned: Array | None = None
    """Marks the rows that the statistic is about, if it is about a part such as one class."""
    is_negated: bool = False
    """Whether the values are minus what `name` names, which is better when it is higher."""
    answers: Array | None = None
    """What to show in place of `row_values`, if a model has several outputs and this is of one."""
    scores: Array | None = None
    """Each row's score, if the loss is of scores."""
    is_of_ranks: bool = False
    """Whether a row's loss also moves with other rows' scores."""
    denominators: Array | None = None
    """If `name` names no mean of the values, but their sum over the sum of these."""
    classes: Array | None = None
    """Each row's class, if the loss stays a fair one when the classes are weighted alike."""


class Setback(str):
    """A note which says that the model got worse. Even the quietest report shows it."""


class Caveat(str):
    """A note which says that something was assumed, or not compared. Every report warns of it."""


class Review(NamedTuple):
    """A comparison that has been judged, for a task to look at again."""

    gate: Gate | ComparisonGate
    pairs: Sequence[Pair]
    """One for each of the baseline's runs."""
    judge: Callable[[Sequence[Pair]], list[Finding]]
    """What the gate finds of other pairs."""


def overruled(
    findings: Sequence[Finding],
    others: Iterable[Finding],
    failure: Callable[[Finding, Finding], Finding],
) -> list[Finding]:
    """The findings, where each that fails by another reading gives way to `failure(own, other)`."""
    by_key = {finding.check.key: finding for finding in findings}
    for other in others:
        own = by_key.get(other.check.key)
        if other.check.failed and not (own and own.check.failed):
            by_key[other.check.key] = failure(own or other, other)
    return list(by_key.values())


def but_for_wild_rows(own: Finding, other: Finding) -> Finding:
    was, now = number(other.check.baseline), number(other.check.value)
    note = (
        f"one row, or a few, outweigh all the others, and without them this went from {was} "
        f"to {now}: {other.check.note}"
    )
    return own.amended(verdict="failed", improved=False, note=note)


class Suggestion(Record):
    """A gate for `modelquality init`, which finds its limit."""

    metric: str
    reason: str = ""
    keywords: Keywords = {}


class Starter(NamedTuple):
    pinned: Keywords
    """The reading options to write down."""
    gates: Sequence[Suggestion]
    remarks: Sequence[str] = ()
    compared: Sequence[str] = ()
    """The metrics for a comparison, where the usual ones would not do."""
    skills: Sequence[Suggestion] = ()
    guesses_scan: bool = True
    """Whether a file's other columns are likely to be facts about its rows, and not outputs."""
