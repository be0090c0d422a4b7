"""`Predictions`: a model's output beside the truth."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypedDict, Unpack
from weakref import WeakValueDictionary

from ..base.errors import InputError
from ..base.files import installing, located
from ..base.wording import counted
from ..core.source import Source
from ..evaluation.context import watched
from ..evaluation.reading import of_arrays, read
from ..table.containers import library_of
from ..table.row_order import refuse_shuffled_indexes
from ..tasks import find_task
from ..tasks.subject import BasePredictions, Subject, unwrap

ArrayLike = Any
"""A list, numpy array, pandas or Polars series, Arrow array or CPU tensor."""
ScoreType = Literal["probabilities", "logits", "raw"]
Threshold = float | Mapping[Any, float]
Direction = Literal["higher", "lower"]
Ranges = tuple[float, float] | Mapping[str, tuple[float, float]]
Fills = float | Literal["skip"] | Mapping[str, float | Literal["skip"]]
StrPath = str | os.PathLike[str]
ColumnName = str | int | Literal[False] | None
ColumnNames = ColumnName | Sequence[str] | Mapping[Any, str]


class ReadOptions(TypedDict, total=False):
    task: str | None
    y_true: ColumnNames
    y_pred: ColumnNames
    y_score: ColumnNames
    y_confidence: ColumnName
    values: str | Sequence[str] | Mapping[str, Direction]
    ratios: Mapping[str, Sequence[str]]
    better: Direction | Mapping[str, Direction] | None
    ranges: Ranges | None
    missing: Fills | None
    repeats: ColumnName
    ids: ColumnName | Sequence[str]
    trust_ids: bool
    sample_weight: ColumnName
    groups: ColumnName
    classes: Iterable[Any] | Mapping[Any, Any] | None
    pos_label: object
    threshold: Threshold | None
    score_type: ScoreType | None
    allow_invalid: bool
    label_sep: str | None
    trust_rows: bool
    sheet: str | None
    engine: Literal["duckdb"] | None


class Predictions(BasePredictions):
    """Labels, with a model's predictions or scores for the same rows. Immutable.

    Args:
        y_true: The true class of each row. With task="unlabelled" there is none.
        y_pred: The predicted class. Without it, `y_score` decides.
        y_score: The positive class's score; or a score for each class, as a matrix, a frame
            whose columns name the classes, or a mapping from class to scores.
        task: The kind of model. It is "classification" unless named, and never guessed.
        y_confidence: The probability of the predicted class, in place of `y_score`.
        classes: Every class, in the order of a matrix's columns; or a mapping from code to name.
        pos_label: The positive class. It is inferred only for 0/1 and false/true.
        threshold: Predict the positive class where its score is at least this, ignoring `y_pred`.
            For "multilabel" it is for every label, or a mapping by label.
        score_type: "probabilities", "logits" or "raw", where the values alone do not tell.
        allow_invalid: Count a blank or off-list prediction as wrong, instead of refusing it.
        trust_rows: Take every row for data, even one that looks like a row of totals.
        label_sep: For "multilabel", what is between a row's labels where they are text.
        ids: What identifies a row, for baselines and `assert_disjoint`.
        sample_weight: How much each row counts.
        groups: Rows of one group (a patient, a user) are not independent.
        columns: A frame or mapping of further columns, for slices and per-row costs.
    """

    __slots__ = ()

    def __init__(
        self,
        y_true: ArrayLike = None,
        y_pred: ArrayLike = None,
        y_score: ArrayLike = None,
        *,
        task: str | None = None,
        y_confidence: ArrayLike = None,
        classes: Iterable[Any] | Mapping[Any, Any] | None = None,
        pos_label: object = None,
        threshold: Threshold | None = None,
        score_type: ScoreType | None = None,
        allow_invalid: bool = False,
        trust_rows: bool = False,
        label_sep: str | None = None,
        ids: ArrayLike = None,
        trust_ids: bool = False,
        sample_weight: ArrayLike = None,
        groups: ArrayLike = None,
        columns: Any = None,
    ) -> None:
        if task == "per_item":
            raise InputError("Per-item values have no labels. Use Predictions.from_values(...).")
        self._subject = of_arrays(
            find_task(task),
            columns,
            y_true=y_true,
            y_pred=y_pred,
            y_score=y_score,
            y_confidence=y_confidence,
            classes=classes,
            pos_label=pos_label,
            threshold=threshold,
            score_type=score_type,
            allow_invalid=allow_invalid,
            trust_rows=trust_rows,
            label_sep=label_sep,
            ids=ids,
            trust_ids=trust_ids,
            sample_weight=sample_weight,
            groups=groups,
        )

    @classmethod
    def from_confusion(
        cls, matrix: ArrayLike, classes: Iterable[Any], *, pos_label: object = None
    ) -> Self:
        """From counts whose rows are the true classes. They are never expanded into rows."""
        task, source = find_task(), Source("confusion matrix", {"pos_label": pos_label})
        return cls._of(Subject(task, task.from_confusion(matrix, classes, pos_label), source))

    @classmethod
    def from_model(cls, model: Any, X: Any, y: ArrayLike, **options: Any) -> Self:
        """Run a scikit-learn style model on `X`. A pandas index on `X` gives the ids."""
        from ..tasks.models import ModelRun

        refuse_shuffled_indexes({"X": X, "y": y})
        ids = X.index if library_of(X) == "pandas" else None
        made = cls(y, **{"ids": ids, **ModelRun(model, X, options).keywords()})._subject
        return cls._of(made.viewed(made.data, name=type(model).__name__))

    @classmethod
    def from_values(
        cls,
        values: Any = None,
        *,
        ratios: Mapping[str, Sequence[Any]] | None = None,
        better: Direction | Mapping[str, Direction] | None = None,
        ranges: Ranges | None = None,
        missing: Fills | None = None,
        ids: ArrayLike = None,
        trust_ids: bool = False,
        trust_rows: bool = False,
        repeats: ArrayLike = None,
        sample_weight: ArrayLike = None,
        groups: ArrayLike = None,
        columns: Any = None,
    ) -> Self:
        """From items that are already scored, as task="per_item". There are no labels.

        Args:
            values: A frame, or a mapping from each value's name to its number in every row.
            ratios: Each ratio's numerator and denominator: two arrays, or two names in `values`,
                which are then no values of their own.
            better: "higher" or "lower", for all values or for each. A comparison guesses neither.
            ranges: The lowest and the highest that a value can be. Any other is an error.
            missing: What a value counts as in a blank or missing try; or "skip".
            repeats: Which try at its item each row is. An item's value is the mean of its tries.
        """
        if isinstance(name := getattr(values, "name", None), str) and name:  # A named series.
            values = {name: values}
        task = find_task("per_item")
        if ratios is not None:
            values, ratios = _with_counts(values, task.spelled_out({"ratios": ratios})["ratios"])
        made = of_arrays(
            task,
            columns,
            values=values,
            ratios=ratios,
            better=better,
            ranges=ranges,
            missing=missing,
            ids=ids,
            trust_ids=trust_ids,
            trust_rows=trust_rows,
            repeats=repeats,
            sample_weight=sample_weight,
            groups=groups,
        )
        options = {**made.source.options, **task.settled(made.data)}
        return cls._of(made.viewed(made.data, name="values", options=options))

    @property
    def classes(self) -> Sequence[str]:
        """The names of the classes."""
        return tuple(self._subject.data.output.class_names())

    def where(self, /, **values: Any) -> Self:
        """The rows that have a value, or one of a list of values, in each named column.

        A range of numbers or dates is `{"min": ..., "max": ...}`, with either end or both. The
        ends are included, and so is the whole day of a `max` that is a date.
        """
        return self._of(self._subject.where(values))

    def at_threshold(self, threshold: Threshold) -> Self:
        """Predict the score's class (of two scores, the positive one) from `threshold` up."""
        if threshold is None:
            raise InputError("threshold must be a finite number, not None.")
        return self._of(self._subject.at_threshold(threshold))

    def at_prevalence(self, prevalence: float | Mapping[Any, float]) -> Self:
        """Reweight to the positive class's share in deployment, or to a mapping of shares."""
        return self._of(self._subject.at_prevalence(prevalence))

    def __len__(self) -> int:
        return self._subject.data.size

    def __repr__(self) -> str:
        _, data, source = self._subject
        return (
            f"<Predictions {source.title}: {counted(data.size, 'row')}, {data.output.describe()}>"
        )

    @classmethod
    def _of(cls, subject: Subject) -> Self:
        made = cls.__new__(cls)
        made._subject = subject
        return made


def _with_counts(values: Any, ratios: Mapping[str, Sequence[Any]]) -> tuple[Any, Any]:
    """The same values and ratios, once any counts that came as arrays are among the values."""
    arrays, pairs = dict[str, Any](), dict(ratios)
    for name, pair in ratios.items():
        if not all(isinstance(count, str | int) for count in pair):
            pairs[name] = f"numerator of {name}", f"denominator of {name}"
            arrays.update(zip(pairs[name], pair, strict=True))
    if arrays and not isinstance(values, Mapping | None):
        raise InputError("Beside ratios= of arrays, give values as a mapping from name to array.")
    return {**(values or {}), **arrays} if arrays else values, pairs or None


_in_use: WeakValueDictionary[Subject, Predictions] = WeakValueDictionary()


def wrap(subject: Subject) -> Predictions:
    """The same `Predictions` for as long as it is in use, so that a cached file has one."""
    return _in_use.setdefault(subject, Predictions._of(subject))


@watched
def read_predictions(
    source: Any,
    *,
    truth: Any = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    **options: Unpack[ReadOptions],
) -> Predictions:
    """Read predictions from a file, a glob or folder of shards, a data frame or a lazy frame.

    The options are those of `Predictions`, except that `y_true`, `y_pred`, `y_score`,
    `y_confidence`, `ids`, `sample_weight` and `groups` name columns: None finds a column by its
    usual name, and False says that there is none. Every other column can be sliced by.

    Args:
        source: The predictions.
        truth: A second source that holds the labels, joined one-to-one by id.
        sep: The separator of a text file, where it is not a comma, semicolon, tab or bar.
        decimal: The decimal mark, where the file does not show it.
        thousands: The mark that groups the digits of a number, as in 1,575.68.
        encoding: The encoding of a text source that is not UTF-8. `truth` is always UTF-8.
        trust_ids: Pair rows by their ids, even if those only count or another column disagrees.
        trust_rows: Take every row for data, even one that looks like a row of totals.
        sheet: The sheet of a workbook that has several tables.
        engine: "duckdb" scans Parquet or CSV files that do not fit in memory.
    """
    written = {"sep": sep, "decimal": decimal, "thousands": thousands, "encoding": encoding}
    return wrap(read(source, {"truth": truth, **written, **options}))


def write_baseline(
    preds: Predictions | Sequence[Predictions],
    path: StrPath | Sequence[StrPath],
    columns: Sequence[str] = (),
) -> None:
    """Store ids, labels, predictions and exact scores as a .csv or .csv.gz, for `baseline=`.

    Several runs of one recipe take a path each, and are written all or none. The same data gives
    the same bytes. The write is atomic, and never replaces a file that is not a stored baseline.
    `columns` are further ones that metrics will name, such as the ends of `coverage`.
    """
    from ..evaluation.baselines import stored_runs

    runs = preds if isinstance(preds, list | tuple) else [preds]
    paths: Sequence[Any] = path if isinstance(path, list | tuple) else [path]
    further = {columns} if isinstance(columns, str) else set(map(str, columns))
    with installing(stored_runs(list(map(unwrap, runs)), list(map(located, paths)), further)):
        pass
