"""Regression, as the rest of the package sees it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, number, printable
from ...core.dataset import Dataset, Tallies
from ...core.inputs import Inputs, Role
from ...core.metric import Metric
from ...core.pair import Pair, Strata
from ...core.rows import Rows
from ...core.statistic import Statistic
from ...gates.findings import Finding
from ...gates.rules import LOSS_TOLERANCE, Rule
from ...io.baselines import Stored, StoredFile
from ...io.roles import ColumnMatcher, Peek, Roles, no_truth
from ...table.column import Column
from ...table.table import Table
from ..means.statistic import Constants, SizeMetric
from ..means.tallies import CountOf, MeanOf, MedianOf, each_row
from ..means.task import MeansTask, judged_with, own_row_loss
from ..means.values import RELABELLED, Numbers, Values, further_numbers, values_of
from ..task import Keywords, Review, RowLoss, Suggestion, overruled
from . import evidence, metrics
from .metrics import COMPARED, PREDICTION, TRUTH, ErrorsMetric, error_of, has_its_own_loss

if TYPE_CHECKING:
    from ...engines.dataset import EngineDataset
    from ...engines.table import EngineTable

_NOUNS = {"y_true": "true value", "y_pred": "prediction"}

_TOO_MANY_TO_GUESS = 30
_ROUNDING = 1e-14  # What text of 15 digits, as spreadsheets write it, loses of a float.


class Regressor(Values):
    truth = ("y_true",)

    def describe(self) -> str:
        return "regression"

    def is_relabelled(self) -> Numbers:
        """Not where one side only lost digits, as a float32 or as text."""
        now, was = self.columns["y_true"], self.as_stored.columns["y_true"]
        differs = now != was
        if isinstance(differs, np.ndarray) and not differs.any():
            return differs
        is_close = abs(now - was) <= _ROUNDING * abs(now)
        return ~(is_close | (now.astype(np.float32) == was) | (was.astype(np.float32) == now))

    def strata(self, shared: Tallies, old: Tallies) -> Sequence[Strata]:
        """Where nearly every true value is 0, the few others are like a classifier's rare class."""
        if shared.size == old.size and not shared.tally(CountOf(RELABELLED)):
            return ()
        mean = old.tally(MeanOf(TRUTH))
        sides = mean < TRUTH, mean > TRUTH
        had = np.array([old.tally(CountOf(side)) for side in sides])
        stayed, left = (
            np.array([shared.tally(CountOf(side.as_stored & rows)) for side in sides])
            for rows in (~RELABELLED, RELABELLED)
        )
        titles = "The truth above its mean", "The truth below its mean"
        return [Strata(titles.__getitem__, had, had - stayed - left, left, 0 * had, most_moved=0.5)]


class Regression(MeansTask):
    name = "regression"
    roles = Role("y_true", "truth", is_numeric=True), Role("y_pred", "prediction", is_numeric=True)
    kinds = ErrorsMetric, SizeMetric
    advice = "Tighten the limits, or add a gate on r2."
    usual = tuple(metric.query() for metric in metrics.SHOWN)
    suggestions = (
        Suggestion("mae", "The usual size of an error, in the units of the truth."),
        Suggestion("bias", "Predictions must not drift up or down as a whole."),
    )
    skills = Suggestion("r2"), Suggestion("mae")

    def find_roles(
        self, matcher: ColumnMatcher, options: Keywords, peek: Peek | None = None
    ) -> Roles:
        table = matcher.table
        if (truth := matcher.fill("y_true")) is None:
            raise no_truth(table)
        if (prediction := matcher.fill("y_pred")) is None:
            raise InputError(
                f"{printable(table.origin.name)}: no column holds the predictions by a usual name "
                f"(y_pred, pred, prediction...). The columns are {listing(table.names, 30)}. "
                "Name it with y_pred=."
            )
        return matcher.roles(y_true=truth, y_pred=prediction)

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        if (answers := inputs.column("y_pred")) is None:
            raise InputError("y_pred is missing. Give it a value for every row.")
        columns = {role: _numbers(inputs.columns(role)[0], noun) for role, noun in _NOUNS.items()}
        rows = Rows.of(inputs, Regressor(columns, further_numbers(inputs.table)), answers.origin)
        truth, predicted = columns.values()
        # In a table, a job may have written one column over the other.
        is_suspect = inputs.is_of_a_table and not inputs.trust_rows and truth[0] == predicted[0]
        if is_suspect and np.array_equal(truth, predicted):
            _refuse_perfect(inputs.table, rows.size, inputs.columns("y_true")[0])
        return rows

    def useless_models(self, data: Dataset, gated: Metric) -> Iterator[tuple[str, Constants]]:
        if gated is metrics.coverage:  # A constant prediction would keep the real intervals.
            return
        yield "always predicting the mean", {"y_pred": data.tally(MeanOf(TRUTH))}
        if isinstance(data, Rows):
            yield "always predicting the median", {"y_pred": data.tally(MedianOf(TRUTH))}

    def store(self, rows: Rows) -> Stored:
        return Stored({}, values_of(rows).mapped(rows.pick).columns)

    def restore(self, file: StoredFile) -> Rows:
        return self.restored(file, {}, **{role: {role: role} for role in _NOUNS})

    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> Sequence[Rule]:
        queries = (metric.query() for metric in metrics or COMPARED)
        return [self.rule(self.bind(query, pair.new)[0], pair) for query in queries]

    def safeguarded(self, findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
        """A scale is a fact about the rows, so a larger one must not excuse larger errors."""
        findings = super().safeguarded(findings, review)
        if findings[0].statistic.metric is not metrics.mase:
            return findings
        others = judged_with(review, lambda values: replace(values, further=values.before.further))
        return overruled(findings, others, _but_for_the_scale)

    def row_loss(self, rows: Rows, compared: Statistic) -> RowLoss:
        statistic = compared if compared.read(rows).defined else None
        if has_its_own_loss(statistic):
            return own_row_loss(rows, statistic)
        name, error = error_of(statistic)
        return RowLoss(each_row(rows, error), LOSS_TOLERANCE, name)

    def row_values(self, rows: Rows, entries: Array) -> tuple[Array, Array]:
        chosen = rows.take(entries)
        return each_row(chosen, TRUTH), each_row(chosen, PREDICTION)

    explainer = evidence

    def is_drawn(self, statistic: Statistic) -> bool:
        return error_of(statistic) != error_of(None)

    def survey(
        self, table: "EngineTable", matcher: ColumnMatcher, options: Keywords
    ) -> "EngineDataset":
        from ...engines.table import flag
        from ..means.engine import EngineValues, in_comparison, survey_of

        roles = self.find_roles(matcher, options)
        sources = {role: roles.names(role)[0] for role in _NOUNS}
        for name in sources.values():
            if table.type_of(name).is_nested():
                _refuse_several_outputs(table.sample(name))
        truth, predicted = map(table.numbers, sources.values())
        nouns = {sources[role]: noun for role, noun in _NOUNS.items()}
        found = survey_of(table, roles, nouns, {"missed": flag(truth != predicted)})
        if not found.totals["missed"].any() and not roles.trust_rows:
            _refuse_perfect(table, found.mass.rows, table.sample(sources["y_true"]))
        usual = [RELABELLED, TRUTH, abs(TRUTH), abs(PREDICTION).before]
        for term in metrics.ABSOLUTE_ERROR, metrics.SQUARED_ERROR, metrics.ERROR:
            usual += in_comparison(term)
        return EngineValues.of(found, roles, sources, Regressor, usual)


def _but_for_the_scale(own: Finding, other: Finding) -> Finding:
    value = number(other.check.value)
    note = f"the scale has changed, and with the baseline's this is {value}: {other.check.note}"
    return own.amended(verdict="failed", improved=False, note=note.removesuffix(": "))


def _refuse_perfect(table: Table, rows: int, truth: Column) -> None:
    """No model hits many fractions to the last digit."""
    if rows >= _TOO_MANY_TO_GUESS and truth.holds_fractions():
        raise InputError(
            f"{printable(table.origin.name)}: all {rows:,} predictions equal the truth to the "
            "last digit, so one column is a copy of the other. Check the step that writes "
            "them; or, if the model is that good, pass trust_rows=True."
        )


def _refuse_several_outputs(column: Column) -> None:
    if column.width is not None:
        raise InputError(
            f"{column.subject} has {column.width} values in a row, and regression takes one. "
            "For several outputs, make a long table with a row for each output and a column that "
            'names it; then gate with by="that column".'
        )


def _numbers(column: Column, noun: str) -> Array:
    _refuse_several_outputs(column)
    return column.numbers(noun).astype(float, copy=False)


TASK = Regression()
