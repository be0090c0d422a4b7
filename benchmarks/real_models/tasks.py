"""Each kind of recipe: how a model's output becomes the table that a user would gate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from data import Data
from training import trained


@dataclass
class Recipe:
    """A kind has `target`, the reading `options`, and `table(output)`.

    Its `losses(table)` has a row for each test row, and a column for each way of being wrong. A
    model also has a `constant` output, signed `errors(table)`, and the `sizes` of its truths.
    """

    data: Data
    model: str
    rows: int | None = None
    """The size of a small test set. By default, all the test rows."""
    unit: float = 1

    @property
    def name(self):
        name = f"{type(self).__name__}: {self.data.name}, {self.model}"
        return name if self.unit == 1 else f"{name}, times {self.unit:g}"

    @property
    def trained(self):
        return trained(self.data, self.model, self.target)

    @property
    def truth(self):
        return self.trained.truth

    def test_rows(self, draw):
        """A small test set is drawn anew for each baseline, so that no one draw sets a rate."""
        if self.rows is None:
            return slice(None)
        return np.random.default_rng(draw).permutation(len(self.truth))[: self.rows]

    def _table(self, **columns):
        return pd.DataFrame({"id": np.arange(len(self.truth)), **columns})


class Probabilities(Recipe):
    """What classifiers and taggers share: a column for each class or label."""

    @cached_property
    def shares(self):
        return self.is_true.mean(axis=0)

    @cached_property
    def cut_offs(self):
        """They flag about as many rows as are positive."""
        first = self.trained.outputs[0]
        return np.array([np.quantile(first[:, k], 1 - at) for k, at in enumerate(self.shares)])

    @cached_property
    def rare(self):
        """The rarest class of which the first run finds 20 rows, or else the second commonest."""
        found = (self.decide(self.trained.outputs[0]) & self.is_true).sum(axis=0)
        return max([1, *np.flatnonzero(found >= 20)])

    @property
    def constant(self):
        return np.tile(self.shares, (len(self.truth), 1))

    @property
    def sizes(self):
        return self.shares

    def errors(self, table):
        scores, _ = self._read_back(table)
        return scores - self.is_true

    def losses(self, table):
        """For each class, the squared error of its probability, and its balanced error."""
        scores, is_chosen = self._read_back(table)
        weights = np.where(self.is_true, 1 / self.shares, 1 / (1 - self.shares))
        return np.hstack([(scores - self.is_true) ** 2, (is_chosen != self.is_true) * weights])


class Classifier(Probabilities):
    target = "classes"

    @property
    def options(self):
        return {"score_type": "probabilities"}

    @cached_property
    def is_true(self):
        return self._one_hot(self.truth)

    def decide(self, scores):
        if scores.shape[1] == 2:
            return self._one_hot((scores[:, 1] >= self.cut_offs[1]).astype(int))
        return self._one_hot(scores.argmax(axis=1))

    def table(self, scores, decided_by=None):
        chosen = self.decide(scores if decided_by is None else decided_by).argmax(axis=1)
        columns = {"score": scores[:, 1]} if scores.shape[1] == 2 else _columns("score", scores)
        return self._table(label=self.truth, pred=chosen, **columns)

    def _read_back(self, table):
        scores = table.filter(like="score").to_numpy()
        if scores.shape[1] == 1:
            scores = np.hstack([1 - scores, scores])
        return scores, self._one_hot(table["pred"].to_numpy())

    def _one_hot(self, classes):
        return classes[:, None] == np.arange(self.trained.outputs.shape[2])


class Tagger(Probabilities):
    target = "labels"

    @property
    def options(self):
        return {"task": "multilabel", "score_type": "probabilities"}

    @cached_property
    def is_true(self):
        return self.truth == 1

    def decide(self, scores):
        return scores >= self.cut_offs

    def table(self, scores, decided_by=None):
        chosen = self.decide(scores if decided_by is None else decided_by).astype(int)
        return self._table(
            **_columns("label", self.truth), **_columns("pred", chosen), **_columns("score", scores)
        )

    def _read_back(self, table):
        return table.filter(like="score").to_numpy(), table.filter(like="pred").to_numpy() == 1


class Regressor(Recipe):
    target = "numbers"

    @property
    def options(self):
        return {"task": "regression"}

    @property
    def constant(self):
        return np.full(len(self.truth), self.truth.mean())

    def table(self, output):
        return self._table(actual=self.unit * self.truth, prediction=self.unit * output)

    @property
    def sizes(self):
        return self.unit * abs(self.truth).mean()

    def errors(self, table):
        return table[["prediction"]].to_numpy() - table[["actual"]].to_numpy()

    def losses(self, table):
        return self.errors(table) ** 2


class PerItem(Recipe):
    """A kind has the name of its `value`, which way is `better`, and `values(output)`."""

    @property
    def options(self):
        return {"task": "per_item", "values": {self.value: self.better}}

    def table(self, output):
        return self.table_of(self.values(output))

    def table_of(self, values):
        return self._table(**{self.value: self.unit * values})

    def losses(self, table):
        values = table[[self.value]].to_numpy(float)
        if self.better == "lower":
            return values
        # A value beyond the best that there is earns nothing.
        best = self.unit * self.values(self.trained.outputs[0]).max()
        return np.maximum(0, best - values)


class Answers(PerItem):
    """Whether a classifier is right."""

    target, value, better = "classes", "right", "higher"

    def values(self, scores):
        return (scores.argmax(axis=1) == self.truth).astype(int)


class Hits(PerItem):
    """A value with a small mean: whether a row is a rare case that a classifier found."""

    target, value, better = "classes", "hit", "higher"

    def values(self, scores):
        cut_off = np.quantile(self.trained.outputs[0][:, 1], 1 - self.truth.mean())
        return self.truth * (scores[:, 1] >= cut_off)


class Grades(PerItem):
    """From 1 to 5: a regressor loses a point for each quarter of a standard deviation it is off."""

    target, value, better = "numbers", "grade", "higher"

    def values(self, output):
        return np.maximum(1, 5 - np.floor(4 * abs(output - self.truth) / self.truth.std()))


class Costs(PerItem):
    """A regressor's errors, as shares of the largest truth."""

    target, value, better = "numbers", "cost", "lower"

    def values(self, output):
        return abs(output - self.truth) / abs(self.truth).max()


def _columns(prefix, matrix):
    return {f"{prefix}_{k}": column for k, column in enumerate(matrix.T)}
