"""Single-label classification, as the rest of the package sees it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from ...base.arguments import finite
from ...base.arrays import Array, distinct
from ...base.errors import InputError
from ...base.wording import printable
from ...core.dataset import Dataset
from ...core.inputs import Inputs
from ...core.metric import Query
from ...core.pair import Pair
from ...core.rows import Rows
from ...core.source import Source
from ...core.statistic import Statistic
from ...gates.rules import Rule
from ...io.baselines import Stored, StoredFile
from ...io.roles import ColumnMatcher, Peek, Roles
from ...table.coding import Coded
from ..classes.baselines import stored, stored_inputs
from ..classes.classes import Options
from ..classes.count_metrics import balanced_accuracy, bias, macro_f1, recall, support
from ..classes.kinds import ClassifierMetric, RankingMetric
from ..classes.output import lost_scores
from ..classes.ranking import misranked
from ..classes.ranking_metrics import auc, average_precision
from ..classes.statistic import ClassifierStatistic
from ..classes.task import LOSS_TOLERANCE, SQUARED_ERROR_TOLERANCE, ClassifierTask, concerned_rows
from ..task import Imagined, Keywords, RowLoss, Starter, Suggestion
from .costs import CostMetric
from .metrics import accuracy, brier, calibration_error, invalid_rate, kappa, log_loss, mcc
from .output import classifier, row_output
from .parsing import parse, rows_of_confusion
from .roles import OPTIONS, ROLES, RoleSearch
from .statistics import ONE_CLASS_EACH, STATISTICS, ScoredStatistic, statistics_of
from .tallies import ConstantClassifier, LabelsOf, RankingOf, ScoredOf

if TYPE_CHECKING:
    from ...engines.dataset import EngineDataset
    from ...engines.table import EngineTable
    from .evidence import MatrixExplainer

_MOST_CLASSES_TRIED = 20
_MOST_STRAY_ANSWERS = 5
_IMBALANCE = 3


class SingleLabel(ClassifierTask):
    name = "classification"
    roles = ROLES
    options = OPTIONS
    kinds = tuple(STATISTICS)
    scheme = ONE_CLASS_EACH
    advice = "Add a gate on the rarest class, or on macro_f1."
    summaries = accuracy, macro_f1
    usual = tuple(one.query() for one in (accuracy, balanced_accuracy, macro_f1, mcc, kappa))

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        return RoleSearch(matcher, Options(**options), peek).roles()

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parse(inputs, Options(**options))

    def at_threshold(self, data: Dataset, threshold: Any) -> Dataset:
        output, cutoff = classifier(data), finite(threshold, "threshold")
        output.layout.check_threshold(cutoff)
        if hasattr(threshold, "refuse_own_rows"):  # It came from `choose_threshold`.
            threshold.refuse_own_rows(data)
        return replace(data, output=replace(output, threshold=cutoff))

    def at_prevalence(self, data: Dataset, prevalence: Any) -> Dataset:
        from .prevalence import at_prevalence

        return at_prevalence(data, prevalence)

    def from_confusion(self, matrix: Any, classes: Any, pos_label: Any) -> Rows:
        return rows_of_confusion(matrix, classes, pos_label)

    def narrowed(self, data: Dataset) -> Dataset:
        output = classifier(data)
        if not output.has_scores or len(output.classes) <= 2:
            return data
        left = np.flatnonzero(data.tally(LabelsOf()).rows).tolist()
        return replace(data, output=replace(output, two_left=left)) if len(left) == 2 else data

    def constant_answers(
        self, data: Dataset, gated: ClassifierStatistic
    ) -> Iterator[tuple[str, Imagined]]:
        commonest = np.argsort(-data.tally(LabelsOf()).actual, kind="stable").tolist()
        tried = commonest if len(commonest) <= _MOST_CLASSES_TRIED else commonest[:3]
        if gated.cls is not None and gated.cls not in tried:
            tried.append(gated.cls)
        for cls in tried:
            name = printable(gated.classes.names[cls])
            yield f"always predicting {name}", partial(ConstantClassifier, prediction=cls)

    def store(self, rows: Rows) -> Stored:
        output, cutoff = row_output(rows), None
        names = [*output.classes.names, ""]  # An invalid prediction, coded -1, is left blank.
        labels = {"y_true": Coded(rows.pick(output.truth), names)}
        if output.has_predictions or not output.has_scores:
            labels["y_pred"] = Coded(rows.pick(output.predictions), names)
            cutoff = next(iter(output.thresholds), None)
        scores = output.scores if output.has_scores else None
        return stored(rows, output.classes, labels, cutoff, scores)

    def restore(self, file: StoredFile) -> Rows:
        facts: Keywords = file.facts
        scores = [name for name in file.names if name.startswith("score_") or name == "confidence"]
        classes, kind = file.name_list("classes"), facts.get("score_type")
        options = Options(classes, score_type=kind, allow_invalid=True, is_stored=True)
        rows = parse(stored_inputs(file, scores), options)
        cutoffs = [float(facts["threshold"])] if "threshold" in facts else []
        return replace(rows, output=replace(row_output(rows), decided_at=cutoffs))

    def align(self, old: Rows, new: Rows) -> Pair:
        from .pairing import align

        return align(old, new)

    def score_metrics(self, pair: Pair) -> list[ClassifierMetric]:
        old, new = classifier(pair.old), classifier(pair.new)
        if not (old.has_scores and old.layout.owners):
            return []
        if not (new.has_scores and new.layout.owners):
            raise lost_scores("none", "AUC")
        # Of two classes, one score ranks both.
        if len(new.classes) > 2 and len(old.layout.owners) > len(new.layout.owners) == 1:
            raise lost_scores("them for only one class", "AUC")
        of_probabilities = [brier, bias] if self._can_compare_probabilities(pair) else []
        return [auc, average_precision, *of_probabilities]

    def rules_of(self, metric: ClassifierMetric, pair: Pair, is_named: bool) -> list[Rule]:
        if metric is bias and (rarer := _rarer_of_two(pair.new)):  # The other's is its opposite.
            return [self.rule_for(bias.query(**rarer), pair)]
        if isinstance(metric, RankingMetric) and _has_one_ranking(pair):
            return [self.rule_for(metric.query(), pair)]
        return super().rules_of(metric, pair, is_named)

    def _can_compare_probabilities(self, pair: Pair) -> bool:
        """Not if a class has no score, or an engine holds too many to give every class's."""
        if not all(classifier(side).has_probabilities for side in (pair.old, pair.new)):
            return False
        (statistic,) = self.bind(brier.query(), pair.new)
        try:
            statistic.read_both(pair.sides((), statistic)[()])
        except InputError:
            return False
        return True

    def row_classes(self, rows: Rows, cls: int | None) -> Array:
        truth = rows.pick(row_output(rows).truth)
        return truth if cls is None else np.asarray(truth == cls)

    def loss_of(self, rows: Rows, statistic: ClassifierStatistic) -> RowLoss:
        if isinstance(statistic, ScoredStatistic):
            return _loss_of_scores(rows, statistic)
        output = row_output(rows)
        truth, predictions = rows.pick(output.truth), rows.pick(output.predictions)
        is_wrong, concerned = (truth != predictions).view(np.int8), None
        if (cls := statistic.cls) is not None:
            is_own = truth == cls
            concerned = concerned_rows(statistic, is_own, (predictions == cls) & ~is_own)
        return RowLoss(is_wrong, LOSS_TOLERANCE, "error_rate", concerned, classes=truth)

    def misranked(self, rows: Rows) -> Array:
        """A row is ranked for its own class."""
        truth, loss = rows.pick(row_output(rows).truth), np.zeros(rows.size)
        for one in distinct(truth).tolist():
            # Not kept, since the entries' places in every class's ranking outweigh the scores.
            np.copyto(loss, misranked(RankingOf(one).count(rows)), where=truth == one)
        return loss

    def row_values(self, rows: Rows, entries: Array) -> tuple[Array, Array]:
        output, chosen = row_output(rows), rows.take(entries)
        names = np.array([*output.classes.names, "<invalid>"], object)
        truth = names[chosen.pick(output.truth)]
        if output.has_predictions:
            return truth, names[chosen.pick(output.predictions)]
        return truth, chosen.pick(output.scores.values[0])

    @property
    def explainer(self) -> "MatrixExplainer":
        from .evidence import MatrixExplainer

        return MatrixExplainer()

    def is_drawn(self, statistic: Statistic) -> bool:
        return isinstance(statistic.metric, CostMetric)

    def usual_queries(self, data: Dataset, options: Keywords) -> Iterator[Query]:
        output, average = classifier(data), None
        yield from self.usual
        if output.has_scores:
            with suppress(InputError):  # Each metric will say what is wrong with the scores.
                average = "macro" if output.layout.default_class is None else None
            yield from (metric.query(average=average) for metric in (auc, average_precision))
            yield from (metric.query() for metric in (log_loss, brier, calibration_error))
        if options.get("allow_invalid"):
            yield invalid_rate.query()

    def starter(self, data: Dataset, source: Source, options: Keywords) -> Starter:
        output = classifier(data)
        if (strays := output.classes.only_predicted) > _MOST_STRAY_ANSWERS:
            raise InputError(
                f"{strays:,} distinct predictions in {printable(source.name)} "
                "match no label. If they are off-list answers, pass --allow-invalid; if they are "
                "classes, pass --classes."
            )
        pinned, remarks = self.pinned(data, source, options), []
        compared, scope = [], _score_scope(data)
        skills = [Suggestion("kappa")] if scope is None or output.has_predictions else []
        if scope is not None:
            skills.append(Suggestion("auc", keywords=scope))
            if "y_score" in source.roles:
                pinned["score_type"] = output.layout.kind
        elif output.has_scores:
            compared = ["accuracy", "macro_f1", "recall", "f1"]
            remarks.append("No gate on the scores: `modelquality show` says what they lack.")
            if "y_pred" in pinned and "y_score" not in options:
                pinned["y_score"] = False  # Scores that cannot be used cannot be stored either.
        # A class with no rows leaves averages undefined.
        if not data.tally(LabelsOf()).actual.all():
            compared = ["accuracy", "recall", "f1"]
        return Starter(pinned, list(self._gates(data, options)), remarks, compared, skills)

    def _gates(self, data: Dataset, options: Keywords) -> Iterator[Suggestion]:
        actual, scope = data.tally(LabelsOf()).actual, _score_scope(data)
        is_balanced = actual.max() <= _IMBALANCE * actual[actual > 0].min()
        rarer = _rarer_of_two(data)
        if scope is None or classifier(data).has_predictions:
            if is_balanced:
                reason = "The classes are of similar size, so accuracy is a fair summary."
                yield Suggestion("accuracy", reason)
            if actual.all():  # A listed class that has no rows leaves an average undefined.
                reason = "Every class counts alike, so a lost rare class shows."
                yield Suggestion("macro_f1", reason)
            yield from self.class_gates(data, recall)
            if rarer and not is_balanced:
                reason = "Recall of the rare class must not be bought with false alarms."
                yield Suggestion("precision", reason, rarer)
            if options.get("allow_invalid"):
                yield Suggestion("invalid_rate", "Answers that are blank or off the list.")
        if scope is not None:
            yield Suggestion("auc", "How well the scores rank, whatever the cut-off.", scope)
            if not is_balanced:
                reason = "With a rare class, this falls long before AUC does."
                yield Suggestion("average_precision", reason, rarer or scope)
            if _has_probabilities(data):
                yield Suggestion("brier", "The probabilities must be right, and not only in order.")
        yield from self.class_gates(data, support)

    def survey(
        self, table: "EngineTable", matcher: ColumnMatcher, options: Keywords
    ) -> "EngineDataset":
        from .engine.opening import survey

        return survey(table, matcher, options)


def _rarer_of_two(data: Dataset) -> Keywords:
    """The keyword that names it, if just two classes have rows."""
    labels = data.tally(LabelsOf())
    if len(present := np.flatnonzero(labels.actual)) != 2:
        return {}
    return {"cls": labels.classes[present[labels.actual[present].argmin()]]}


def _has_one_ranking(pair: Pair) -> bool:
    new = classifier(pair.new).layout
    if new.default_class is None:
        return False
    return len(new.classes) == 2 or 1 in (len(new.owners), len(classifier(pair.old).layout.owners))


def _loss_of_scores(rows: Rows, statistic: ScoredStatistic) -> RowLoss:
    scored = rows.tally(ScoredOf(statistic.metric.form))
    if statistic.metric.form == "order":
        outranking = (scored.values > scored.of_truth).mean(0)
        name = "the share of classes above the true one"
        return RowLoss(outranking, LOSS_TOLERANCE, name, classes=scored.own)
    # The true probabilities have the least squared error, but not if the classes are reweighted.
    return RowLoss(brier(scored), SQUARED_ERROR_TOLERANCE, "the squared error")


def _has_probabilities(data: Dataset) -> bool:
    with suppress(InputError):
        (statistic,) = statistics_of(brier.query(), data)
        return statistic.read(data).defined
    return False


def _score_scope(data: Dataset) -> dict[str, str] | None:
    """The class or the average for score gates; None if the scores allow none."""
    with suppress(InputError):
        layout = classifier(data).layout
        layout.trust()
        if layout.default_class is not None:
            return {"cls": layout.classes.names[layout.default_class]}
        if layout.owners and data.tally(LabelsOf()).actual.all():
            return {"average": "macro"}
    return None


TASK = SingleLabel()
