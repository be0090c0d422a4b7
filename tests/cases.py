"""Seeded data, and every way to ask for every metric."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from internals import METRICS

import pytest_modelquality as mq

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parent.parent

INVALID = 99

# A value for each parameter that some metric requires.
PARAMETERS = {"beta": 2, "recall": 0.6, "precision": 0.6, "fpr": 0.2, "k": 2, "costs": {1: 7}}


@dataclass(frozen=True)
class Sample:
    y: np.ndarray
    pred: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def draw(cls, seed, classes=3, rows=240, weighted=False, skill=1.2, decimals=1):
        """Rows repeat, so that scores tie; and no class is missing from either side."""
        random = np.random.default_rng(seed)
        y = np.r_[:classes, random.choice(classes, rows - classes, p=_falling_shares(classes))]
        logits = np.round(
            random.normal(size=(rows, classes)) + skill * np.eye(classes)[y], decimals
        )
        logits += np.arange(classes) / 1000
        logits[rows // 2 :: 3] = logits[: len(logits[rows // 2 :: 3])]
        scores = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
        pred = np.r_[:classes, scores.argmax(1)[classes:]]
        return cls(y, pred, scores, random.uniform(0.2, 3, rows) if weighted else None)

    def take(self, index):
        weights = None if self.weights is None else self.weights[index]
        return Sample(self.y[index], self.pred[index], self.scores[index], weights)

    def weighted(self, weights):
        return replace(self, weights=weights)

    def with_invalid_answers(self):
        """Every seventh prediction is of no class."""
        is_invalid = np.arange(len(self.y)) % 7 == 6
        return replace(self, pred=np.where(is_invalid, INVALID, self.pred))

    def preds(self, **options):
        if INVALID in self.pred:
            options |= {"classes": range(self.scores.shape[1]), "allow_invalid": True}
        return mq.Predictions(self.y, self.pred, self.scores, sample_weight=self.weights, **options)


def _falling_shares(classes):
    shares = 1 / np.arange(1, classes + 1)
    return shares / shares.sum()


def parameters_of(metric):
    required = (
        name for name, p in metric.parameters.items() if p.default is p.empty or name == "costs"
    )
    return {name: PARAMETERS[name] for name in required}


def every_query():
    """A new metric is in here by itself, so that no test of all metrics can miss it."""
    for name, metric in METRICS.items():
        averages = () if name == "bias" else ("macro", "micro", "weighted")
        scopes = [{"cls": 1}, *({"average": way} for way in averages)]
        for scope in scopes if metric.has_class else [{}]:
            keywords = parameters_of(metric) | scope
            yield pytest.param(name, keywords, id="-".join([name, *map(str, scope.values())]))


QUERIES = list(every_query())
every_metric = pytest.mark.parametrize(("name", "keywords"), QUERIES)


def exactly(value):
    return pytest.approx(value, abs=1e-12, rel=1e-12)


def failure(assertion, *arguments, **keywords):
    """The text of a gate that must fail."""
    with pytest.raises(mq.GateFailed) as caught:
        assertion(*arguments, **keywords)
    return str(caught.value)


def refusal(function, *arguments, **keywords):
    """The text of the InputError that a call must raise."""
    with pytest.raises(mq.InputError) as caught:
        function(*arguments, **keywords)
    return str(caught.value)


def passes(assertion, *arguments, **keywords):
    try:
        assertion(*arguments, **keywords)
    except mq.GateFailed:
        return False
    return True


def with_errors(sizes, wrong, **options):
    """Classes 0, 1, ... of some sizes, whose first rows are predicted as the next class."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    missed = np.concatenate([np.arange(n) < k for n, k in zip(sizes, wrong, strict=True)])
    return mq.Predictions(y, np.where(missed, (y + 1) % len(sizes), y), **options)


def changed(rows, broken=0, fixed=0, both_wrong=0, others=0, **options):
    """A new and an old model, on `rows` positives and some negatives that both get right."""
    both_right = rows - broken - fixed - both_wrong
    sizes = [broken, both_wrong, fixed, both_right, others]
    y = np.repeat([1, 1, 1, 1, 0], sizes)
    old = np.repeat([1, 0, 0, 1, 0], sizes)
    new = np.repeat([0, 0, 1, 1, 0], sizes)
    return mq.Predictions(y, new, **options), mq.Predictions(y, old)


def regions():
    """Recall is 1 in EU, 0.5 in US and 0.25 in a blank region. NA has no positive."""
    region = ["EU"] * 4 + ["US"] * 4 + [""] * 4 + ["NA"] * 2
    y = [1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1, 0, 0]
    pred = [1, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    return mq.Predictions(y, pred, columns={"Region": region, "web": [True, False] * 7})
