"""What every task with classes does alike: binding, comparing, and the loss of a row."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.results import Matrix, NoSkill, TextTable
from ...base.wording import counted, printable
from ...core.dataset import Dataset
from ...core.metric import Metric, Query
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.source import Source
from ...core.statistic import Statistic
from ...evidence import by_kind
from ...gates.comparison import without_baseline
from ...gates.findings import WHOLE, Finding, trained
from ...gates.gate import ComparisonGate
from ...gates.rules import DETAIL_TOLERANCE, Allowance, Rule
from ..task import Caveat, Imagined, Keywords, Review, RowLoss, Suggestion, Task
from .classes import Classes
from .collapse import ClassChanges, class_notes, with_lost_classes
from .count_metrics import bias, f1, recall, support
from .kinds import ClassifierMetric, ClassQuery, CountsMetric
from .of_rankings import RankingStatistic
from .output import classes_output
from .ranking import misranked
from .ranking_metrics import auc
from .scores import Scores
from .statistic import ClassifierStatistic, LevelStatistic, Scheme

if TYPE_CHECKING:
    from .evidence import Explainer

LOSS_TOLERANCE = Allowance(DETAIL_TOLERANCE)
SQUARED_ERROR_TOLERANCE = Allowance(0.10, is_relative=True)
"""A share, since where a class is rare, even a useless model has a small squared error."""
_AUC_TOLERANCE = 0.01
_CLASSES_GATED = 50
_MAX_PINNED = 300_000


class ClassifierTask(Task):
    scheme: ClassVar[Scheme]
    advice: ClassVar[str]
    """What to gate as well, where a useless model would pass."""
    summaries: ClassVar[Sequence[ClassifierMetric]]
    """The usual metrics of all the predictions at once."""

    def declared_names(self, options: Keywords) -> Sequence[str]:
        return Classes.declare(options["classes"]).names if "classes" in options else ()

    def bind(self, query: Query, data: Dataset) -> Sequence[ClassifierStatistic]:
        return self.scheme.statistics(cast(ClassQuery, query), data)

    @abstractmethod
    def constant_answers(
        self, data: Dataset, gated: ClassifierStatistic
    ) -> Iterable[tuple[str, Imagined]]:
        """The useless models that are worth trying on a gate, each with its name."""

    def no_skill(
        self, data: Dataset, statistics: Sequence[Statistic], passes: Callable[[Imagined], bool]
    ) -> NoSkill:
        gated = cast(ClassifierStatistic, statistics[0])
        tried = self.constant_answers(data, gated)
        if gated.metric.reads_answers:
            return NoSkill([name for name, model in tried if passes(model)], self.advice)
        # Whatever such a model predicts, this gate sees the same.
        does_pass = passes(next(iter(tried))[1])
        return NoSkill(["constant scores"] if does_pass else [], self.advice, does_pass)

    # Comparing

    @abstractmethod
    def score_metrics(self, pair: Pair) -> list[ClassifierMetric]:
        """The usual ones that the scores allow. Raises InputError if the candidate lost any."""

    def usual_metrics(self, pair: Pair) -> Sequence[ClassifierMetric]:
        old, new = classes_output(pair.old), classes_output(pair.new)
        of_scores, is_raw = self.score_metrics(pair), new.can_rank and not new.has_probabilities
        if old.has_probabilities and is_raw and not new.layout.is_stated:
            raise new.layout.error(
                "the baseline has probabilities and these scores are not, so a rise in brier or "
                'bias would go unseen. Give probabilities; or pass score_type="logits" or "raw" if '
                "that is what they are; or name the metrics to compare with metrics=."
            )
        if old.has_predictions or new.has_predictions or not of_scores:
            return [*self.summaries, *of_scores, recall, f1]
        return of_scores

    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
        chosen = cast(Sequence[ClassifierMetric], metrics) or self.usual_metrics(pair)
        return [rule for one in chosen for rule in self.rules_of(one, pair, bool(metrics))]

    def rules_of(self, metric: ClassifierMetric, pair: Pair, is_named: bool) -> list[Rule]:
        """A metric of one class's counts or level is checked for every class; any other, once."""
        if not (metric is bias or (isinstance(metric, CountsMetric) and metric.has_class)):
            query = metric.query(average="macro" if metric.has_class else None)
            return [self.rule_for(query, pair)]
        each = self.bind(metric.query(per_class=True), pair.new)
        actual, in_slices = self.scheme.labels(pair.new).actual, is_named or metric is recall
        rule = replace(self.rule(each[0], pair), is_detail=True, in_slices=in_slices)
        return [replace(rule, statistic=one) for one in each if actual[one.cls]]

    def rule_for(self, query: ClassQuery, pair: Pair) -> Rule:
        return self.rule(self.bind(query, pair.new)[0], pair)

    def rule(self, statistic: Statistic, pair: Pair) -> Rule:
        metric = statistic.metric
        if isinstance(metric, CountsMetric) and statistic.key.cls is not None:
            return Rule.detail(statistic)
        if metric.name == "brier":
            return Rule(statistic, SQUARED_ERROR_TOLERANCE)
        if metric.has_outliers:
            return Rule.loss(statistic, pair.new.size)
        return Rule.overall(statistic, _AUC_TOLERANCE) if metric is auc else Rule.overall(statistic)

    def safeguarded(self, findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
        if not _protects_classes(findings, review):
            return findings
        runs = map(self._class_changes, trained(review.pairs, findings))
        return with_lost_classes(findings, list(runs))

    def unseen(self, pair: Pair, query: Query | None) -> Iterator[Finding]:
        if isinstance(query, ClassQuery) and query.cls is not None:
            return
        if not (isinstance(query, ClassQuery) and query.per_class):
            metric = recall if classes_output(pair.candidate).has_predictions else support
            query = metric.query(per_class=True)
        rows, compared = (self.scheme.labels(side).rows for side in (pair.candidate, pair.new))
        if not rows[compared[: len(rows)] == 0].any():  # The baseline may add classes of its own.
            return
        for statistic in self.bind(query, pair.candidate):
            if (cls := statistic.cls) is not None and rows[cls] and not compared[cls]:
                yield without_baseline(statistic, WHOLE, pair.candidate, rows[cls])

    def notes(self, findings: Sequence[Finding], review: Review) -> Iterator[str]:
        pair = trained(review.pairs, findings)[0]
        metrics = {cast(ClassifierMetric, finding.statistic.metric) for finding in findings}
        if any(metric.reads_answers for metric in metrics):
            was, now = (classes_output(side).thresholds for side in (pair.old, pair.new))
            if was or now:
                before, after = _cutoffs(was), _cutoffs(now)
                yield f"cut-off: {before} for the baseline, {after} for the candidate"
            names, changes = classes_output(pair.new).classes.names, self._class_changes(pair)
            yield from class_notes(names, changes, _protects_classes(findings, review))
        if isinstance(review.gate, ComparisonGate) and not review.gate.metrics:
            yield from self._uncompared_scores(pair, {metric.name for metric in metrics})

    def _uncompared_scores(self, pair: Pair, compared: set[str]) -> Iterator[str]:
        """What the usual metrics had to leave out, because only one side has it."""
        old, new = classes_output(pair.old), classes_output(pair.new)
        if "average_precision" not in compared:
            if new.can_rank or (new.has_scores and self.scheme.is_exclusive):
                yield Caveat(
                    "the scores were not compared, since the baseline has none that rank a class. "
                    "Renew it with scores"
                )
        elif "brier" not in compared and old.has_probabilities:
            yield Caveat(
                "the baseline's probabilities were compared by their order alone, not by brier"
            )

    def _class_changes(self, pair: Pair) -> ClassChanges:
        (of_answers,) = self.bind(recall.query(average="micro"), pair.new)
        return ClassChanges.of(self.scheme, pair.sides((), of_answers)[()])

    @property
    @abstractmethod
    def explainer(self) -> "Explainer": ...

    # Showing, and suggesting gates

    def overview(self, data: Dataset) -> Sequence[Matrix | TextTable]:
        matrices, tables = by_kind(self.explainer.overview(data, [], ""), Matrix, TextTable)
        return matrices + tables

    def pinned(self, data: Dataset, source: Source, options: Keywords) -> dict[str, Any]:
        """With the classes, unless they would make the file unreadable."""
        pinned, names = {**options, **source.roles}, data.output.class_names()
        if "classes" not in options and sum(map(len, names)) + 4 * len(names) < _MAX_PINNED:
            pinned["classes"] = list(names)
        return pinned

    def class_gates(self, data: Dataset, metric: ClassifierMetric) -> Iterator[Suggestion]:
        """On the recall or the support of the rarest classes; and of all, if those are not all."""
        labels, names, noun = self.scheme.labels(data), data.output.class_names(), self.scheme.noun
        present = np.flatnonzero(labels.actual)
        for cls in present[np.argsort(labels.actual[present], kind="stable")][:_CLASSES_GATED]:
            name = printable(names[cls])
            if metric is recall:
                rows = counted(labels.unweighted.positives[cls], self.scheme.counted_in)
                reason = f"The share found of the {rows} of {noun} {name}."
            else:
                reason = f"{noun.capitalize()} {name} must keep its rows."
            yield Suggestion(metric.name, reason, {"cls": names[cls]})
        if len(present) == len(names) > _CLASSES_GATED:
            harm = "fall below the worst" if metric is recall else "shrink below the rarest"
            yield Suggestion(metric.name, f"No {noun} may {harm}.", {"per_class": True})

    # Searching

    @abstractmethod
    def row_classes(self, rows: Rows, cls: int | None) -> Array:
        """Whether each row is of a class; or with none named, a code for its class."""

    @abstractmethod
    def loss_of(self, rows: Rows, statistic: ClassifierStatistic) -> RowLoss:
        """For a statistic that is neither a level nor of a ranking."""

    def misranked(self, rows: Rows) -> Array:
        """Each row's share of misranked pairs, where no class is named."""
        raise NotImplementedError

    def row_loss(self, rows: Rows, compared: Statistic) -> RowLoss:
        statistic = cast(ClassifierStatistic, compared)
        cls = statistic.cls
        if isinstance(statistic, LevelStatistic):  # A wrong level costs squared error.
            errors, name = np.square(bias(statistic.forecast(rows))), statistic.class_name
            loss = RowLoss(errors, SQUARED_ERROR_TOLERANCE, f"the squared error of {name}")
        elif isinstance(statistic, RankingStatistic):
            if cls is None:
                shares = self.misranked(rows)
            else:
                shares = misranked(statistic.ranking_of(rows, cls))
            name, classes = "the share of misranked pairs", self.row_classes(rows, cls)
            loss = RowLoss(shares, LOSS_TOLERANCE, name, is_of_ranks=True, classes=classes)
        else:
            loss = self.loss_of(rows, statistic)
        if statistic.metric.needs_scores:
            return loss._replace(scores=self.row_scores(rows, cls))
        return loss

    def row_scores(self, rows: Rows, cls: int | None) -> Array | None:
        """The only score, or else a class's. With none named, each row's for its own, if any."""
        scores: Scores = cast(Any, rows.output).scores  # Only rows in memory have each score.
        keys, owners = rows.pick(scores.keys), scores.layout.owners
        if scores.keys is not scores.values:  # One logit of several says nothing by itself.
            keys = scores.probabilities(keys)
        if len(owners) == 1 or cls is not None:
            return np.asarray(keys[owners.index(cls) if cls in owners else 0])
        if not self.scheme.is_exclusive:
            return None
        places = np.zeros(len(scores.layout.classes), np.intp)
        places[list(owners)] = range(len(owners))
        return np.asarray(keys[places[self.row_classes(rows, None)], np.arange(rows.size)])


def concerned_rows(statistic: ClassifierStatistic, is_own: Array, is_alarm: Array) -> Array | None:
    """The rows whose errors a metric of one class counts."""
    metric = statistic.metric
    if statistic.cls is None or not isinstance(metric, CountsMetric):
        return None
    if not metric.minds("fp", statistic.parameters):
        return is_own
    return is_alarm | is_own if metric.minds("fn", statistic.parameters) else is_alarm


def _protects_classes(findings: Sequence[Finding], review: Review) -> bool:
    """Whether the rules for lost classes apply. One metric's plain `max_drop` has none."""
    is_tested = isinstance(review.gate, ComparisonGate) or not review.gate.max_drop
    return is_tested and any(finding.statistic.metric is recall for finding in findings)


def _cutoffs(by_label: Sequence[float]) -> str:
    if not by_label:
        return "its own predictions"
    lowest, highest = min(by_label), max(by_label)
    return f"{lowest:g}" if lowest == highest else f"{lowest:g} to {highest:g} by label"
