"""Seeded multilabel data, and every way to ask for every metric of it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from cases import parameters_of
from internals import metrics_of

import pytest_modelquality as mq

NAMES = ["ant", "bee", "cat", "dog"]


@dataclass(frozen=True)
class Tags:
    truth: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def draw(cls, seed=0, rows=200, weighted=False):
        """The scores have ties, and some rows have no label on either side."""
        random = np.random.default_rng(seed)
        truth = random.random((rows, 4)) < [0.5, 0.3, 0.2, 0.1]
        scores = (0.3 * truth + 0.6 * random.random((rows, 4))).round(2)
        return cls(truth, scores >= 0.5, scores, random.lognormal(size=rows) if weighted else None)

    def take(self, rows):
        weights = None if self.weights is None else self.weights[rows]
        return Tags(self.truth[rows], self.predicted[rows], self.scores[rows], weights)

    def nudged(self, row, step):
        return replace(self, weights=self.weights + step * (np.arange(len(self.truth)) == row))

    def preds(self, **options):
        options = {"classes": NAMES, "sample_weight": self.weights} | options
        return tagger(self.truth, self.predicted, self.scores, **options)


def tagger(*arrays, **options):
    return mq.Predictions(*arrays, task="multilabel", **options)


def lists(matrix):
    return [[name for name, has in zip(NAMES, row, strict=True) if has] for row in matrix]


def every_query():
    for name, metric in metrics_of("multilabel").items():
        averages = ["macro", "micro", "weighted", *([] if metric.needs_scores else ["samples"])]
        scopes = [{"cls": "bee"}, *({"average": way} for way in averages if name != "bias")]
        for scope in scopes if metric.has_class else [{}]:
            keywords = parameters_of(metric) | scope
            yield pytest.param(name, keywords, id="-".join([name, *scope.values()]))


every_metric = pytest.mark.parametrize(("name", "keywords"), list(every_query()))
