"""False passes of the bounds, and blocks by the regression rule.

Run `python benchmarks/error_rates.py`. Everything of ours goes through the public functions. It is
seeded, and exits 1 if a target is missed.
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import permutations, product

import numpy as np
from scipy.stats import norm
from sklearn import datasets, ensemble, linear_model, metrics, model_selection, neural_network
from timing import row

import pytest_modelquality as mq

POSITIVES = (10, 25, 100, 1000)
SKILLS = (1.0, 2.0, 3.5)  # How far apart the classes' scores lie, in standard deviations.
LEVELS = (0.95, 0.99)
TRIALS, BOOTSTRAP_TRIALS, RESAMPLES, PAIRS = 4000, 200, 200, 1000
TWO, THREE = np.array([0.9, 0.1]), np.array([0.6, 0.3, 0.1])
COSTS = np.array([[0, 1], [50, 0]])


class Labels:
    """A model that is a fixed table of chances, so that the true value is known."""

    def __init__(self, name, formula, shares=TWO, sign=1, **keywords):
        self.name, self.formula, self.shares = name, formula, shares
        self.sign, self.keywords = sign, keywords

    def chances(self, skill):
        size = len(self.shares)
        recall = norm.cdf(skill * np.linspace(0.8, 0.5, size))
        table = np.where(
            np.eye(size, dtype=bool), recall[:, None], ((1 - recall) / (size - 1))[:, None]
        )
        return table * self.shares[:, None]

    def true_value(self, skill):
        return self.formula(self.chances(skill))

    def draw(self, random, rows, skill):
        chances = self.chances(skill)
        matrix = random.multinomial(rows, chances.ravel()).reshape(chances.shape)
        return mq.Predictions.from_confusion(matrix, range(len(matrix))), matrix

    def resampled(self, random, matrix):
        draws = random.multinomial(matrix.sum(), matrix.ravel() / matrix.sum(), RESAMPLES)
        return [self.formula(draw.reshape(matrix.shape)) for draw in draws]


class Scores:
    """Each class's score is normal, and higher by `skill` on its own rows; rounded if `tied`."""

    sign = 1

    def __init__(self, name, shares=TWO, tied=False):
        self.name, self.shares, self.tied = name, shares, tied
        self.members = [1] if len(shares) == 2 else range(len(shares))
        self.keywords = {"cls": 1} if len(shares) == 2 else {"average": "macro"}

    def true_value(self, skill):
        edges = np.arange(-8.5, 12, 1 if self.tied else 0.0005)
        oracle = metrics.roc_auc_score if self.name == "auc" else metrics.average_precision_score
        y, score = np.repeat([0, 1], len(edges) - 1), np.tile(edges[1:], 2)
        chances = np.abs(np.diff(norm.sf(edges))), np.abs(np.diff(norm.sf(edges - skill)))
        weights = (
            np.r_[(1 - self.shares[k]) * chances[0], self.shares[k] * chances[1]]
            for k in self.members
        )
        return np.mean([oracle(y, score, sample_weight=weight) for weight in weights])

    def draw(self, random, rows, skill):
        y = random.choice(len(self.shares), rows, p=self.shares)
        scores = {k: random.normal(size=rows) + skill * (y == k) for k in self.members}
        scores = {k: score.round() if self.tied else score for k, score in scores.items()}
        return mq.Predictions(
            y, y_score=scores, classes=range(len(self.shares)), score_type="raw"
        ), (y, scores)

    def resampled(self, random, sample):
        y, scores = sample
        times = np.array(
            [
                np.bincount(random.integers(len(y), size=len(y)), minlength=len(y))
                for _ in range(RESAMPLES)
            ]
        )
        return np.mean(
            [self._weighted(y == k, score, times) for k, score in scores.items()], axis=0
        )

    def _weighted(self, is_positive, score, weights):
        order = np.argsort(-score)
        ends = np.flatnonzero(np.diff(score[order], append=np.inf))
        tp, fp = (
            (weights * side)[:, order].cumsum(1)[:, ends] for side in (is_positive, ~is_positive)
        )
        found, false = np.diff(tp, prepend=0), np.diff(fp, prepend=0)
        if self.name == "auc":
            return 1 - (found * (fp - false / 2)).sum(1) / tp[:, -1] / fp[:, -1]
        return (found * tp / np.maximum(tp + fp, 1)).sum(1) / tp[:, -1]


def f1s(matrix):
    return 2 * matrix.diagonal() / (matrix.sum(0) + matrix.sum(1))


def mcc(matrix):
    return np.linalg.det(matrix) / np.sqrt(np.prod(matrix.sum(0) * 1.0 * matrix.sum(1)))


BOUNDS = {
    "Recall": Labels("recall", lambda matrix: matrix[1, 1] / matrix[1].sum()),
    "F1": Labels("f1", lambda matrix: f1s(matrix)[1]),
    "MCC": Labels("mcc", mcc),
    "Cost, 50:1": Labels(
        "expected_cost", lambda matrix: (COSTS * matrix).sum() / matrix.sum(), sign=-1, fn=50
    ),
    "Macro-F1, 3 classes": Labels("macro_f1", lambda matrix: f1s(matrix).mean(), THREE),
    "AUC": Scores("auc"),
    "AP": Scores("average_precision"),
    "AUC, tied scores": Scores("auc", tied=True),
    "AP, tied scores": Scores("average_precision", tied=True),
    "Macro AUC, 3 classes": Scores("auc", THREE),
    "Macro AP, 3 classes": Scores("average_precision", THREE),
}


def false_passes(title, positives, skill):
    """How often a gate just beyond the true value passes: ours at each level, then bootstrap."""
    model, random = BOUNDS[title], np.random.default_rng([positives, int(10 * skill)])
    true, passed = model.true_value(skill), np.zeros(len(LEVELS) + 1)
    for trial in range(TRIALS):
        preds, sample = model.draw(random, 10 * positives, skill)
        try:
            for at, level in enumerate(LEVELS):
                ends = mq.interval(preds, model.name, confidence=2 * level - 1, **model.keywords)
                if model.sign * (ends[model.sign < 0] - true) <= 0:
                    break  # A higher level's bound is further out still.
                passed[at] += 1 / TRIALS
        except mq.InputError:
            continue  # An undefined metric fails its gate.
        if trial < BOOTSTRAP_TRIALS:
            with np.errstate(all="ignore"):
                values = model.sign * (np.array(model.resampled(random, sample)) - true)
            passed[-1] += (np.nanquantile(values, 1 - LEVELS[0]) > 0) / BOOTSTRAP_TRIALS
    return passed


def simulated_pair(random, rows, classes=3, fall=0.0, churn=0.03, tiny=0):
    """Two models with recall 0.9 that disagree on `churn` of the rows; then `fall` more go wrong.

    `tiny` rows of one more class go from all right to all wrong.
    """
    shares = 1 / np.arange(1, classes + 1)
    y = np.r_[np.arange(classes), random.choice(classes, rows - classes, p=shares / shares.sum())]
    luck, wrong = random.random(rows), (y + random.integers(1, classes, rows)) % classes
    old_is_wrong = luck < 0.1
    new_is_wrong = (luck >= churn / 2) & (luck < 0.1 + churn / 2 + fall)
    old, new = (np.where(is_wrong, wrong, y) for is_wrong in (old_is_wrong, new_is_wrong))
    extra = np.full(tiny, classes)
    return np.r_[y, extra], {"y_pred": np.r_[old, extra]}, {"y_pred": np.r_[new, 0 * extra]}


def unstable_classes(random):
    """Equal models on 50 classes of 8 rows, each of which is right on a row with chance 0.7."""
    y = np.repeat(np.arange(50), 8)
    old, new = (np.where(random.random(len(y)) < 0.7, y, random.permutation(y)) for _ in range(2))
    return y, {"y_pred": old}, {"y_pred": new}


def blocks(y, old, new):
    """Whether each rule blocks: any drop, a drop over 0.01, the paired bootstrap, and ours."""
    size, random = y.max() + 1, np.random.default_rng(len(y) + int(new["y_pred"].sum()))
    cells, counts = np.unique((y * size + old["y_pred"]) * size + new["y_pred"], return_counts=True)
    times = np.vstack([counts, random.multinomial(len(y), counts / len(y), RESAMPLES)])
    truth = np.eye(size)[cells // size**2]

    def values(predicted):
        flagged = np.eye(size)[predicted]
        right, actual = times @ (truth * flagged), times @ truth
        f1 = np.nan_to_num(2 * right / (actual + times @ flagged))
        return np.column_stack(
            [right.sum(1) / len(y), f1.mean(1), np.nan_to_num(right / actual), f1]
        )

    with np.errstate(all="ignore"):
        drops = values(cells // size % size) - values(cells % size)
    try:
        mq.assert_no_regression(mq.Predictions(y, **new), mq.Predictions(y, **old))
        ours = False
    except mq.GateFailed:
        ours = True
    return (
        drops[0].max() > 1e-12,
        drops[0].max() > 0.01,
        np.quantile(drops[1:], 0.05, axis=0).max() > 0,
        ours,
    )


def simulated_rates(draw, pairs=PAIRS):
    random = np.random.default_rng(0)
    return np.mean([blocks(*draw(random)) for _ in range(pairs)], axis=0)


def retrained_rates(load, model, seeds=12):
    features, y = load(return_X_y=True)
    features = (features - features.mean(0)) / (features.std(0) + 1e-9)
    train, test, train_y, test_y = model_selection.train_test_split(
        features, y, test_size=0.5, stratify=y, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fitted = (model(random_state=seed).fit(train, train_y) for seed in range(seeds))
        outputs = [
            {
                "y_pred": one.predict(test),
                "y_score": one.predict_proba(test),
                "score_type": "probabilities",
            }
            for one in fitted
        ]
    return np.mean([blocks(test_y, *pair) for pair in permutations(outputs, 2)], axis=0)


def simulated(target, rows, pairs=PAIRS, **how):
    return partial(simulated_rates, partial(simulated_pair, rows=rows, **how), pairs), target


AT_MOST, AT_LEAST, NO_TARGET = (0, 0.05), (0.9, 1), (0, 1)
MODELS = {
    "random forest": ensemble.RandomForestClassifier,
    "neural network": partial(neural_network.MLPClassifier, max_iter=400),
    "SGD": partial(linear_model.SGDClassifier, loss="log_loss", alpha=0.01),
}
DATA = {"Digits": datasets.load_digits, "Breast cancer": datasets.load_breast_cancer}
REGRESSIONS = {
    "Equal models, 3 classes, 1,000 rows": simulated(AT_MOST, 1000),
    "The same, disagreeing on 10% of rows": simulated(AT_MOST, 1000, churn=0.1),
    "Equal models, 20 classes, 100,000 rows": simulated(AT_MOST, 100_000, 300, classes=20),
    **{
        f"{data}, {model}, new seed": (partial(retrained_rates, DATA[data], MODELS[model]), AT_MOST)
        for data, model in product(DATA, MODELS)
    },
    "Equal models, 50 unstable classes of 8 rows": (
        partial(simulated_rates, unstable_classes, 300),
        NO_TARGET,
    ),
    "Every recall falls 0.03, 1,000 rows": simulated(AT_LEAST, 1000, fall=0.03),
    "The same, also disagreeing on 10% of rows": simulated(NO_TARGET, 1000, fall=0.03, churn=0.1),
    "A 3-row class goes from all right to all wrong": simulated(AT_LEAST, 1000, tiny=3),
}


def percents(rates, digits=1):
    return " / ".join(f"{100 * rate:.{digits}f}" for rate in rates)


def report_bounds(pool):
    print(
        f"False passes in %, at {' / '.join(map(str, POSITIVES))} positives: "
        f"the worst of {len(SKILLS)} models.\n"
    )
    row("Metric", "Bootstrap, 0.95", *(f"Ours, {level}" for level in LEVELS), is_header=True)
    for title in BOUNDS:
        cases = [pool.submit(false_passes, title, *case) for case in product(POSITIVES, SKILLS)]
        *ours, bootstrap = (
            np.reshape([case.result() for case in cases], (len(POSITIVES), len(SKILLS), -1))
            .max(1)
            .T
        )
        row(title, percents(bootstrap, 0), *map(percents, ours))
        if ours[0].max() > 0.06:
            yield title


def report_regressions(pool):
    print("\nBlocked, in %.\n")
    row("Case", "Any drop", "Drop over 0.01", "Bootstrap", "Ours", is_header=True)
    cases = {title: pool.submit(rates) for title, (rates, _) in REGRESSIONS.items()}
    for title, (_, (least, most)) in REGRESSIONS.items():
        rates = cases[title].result()
        row(title, *(percents([rate], 0) for rate in rates[:3]), percents(rates[3:]))
        if not least <= rates[-1] <= most:
            yield title


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        missed = [*report_regressions(pool), *report_bounds(pool)]
    sys.exit(f"\nTargets missed: {'; '.join(missed)}" if missed else 0)
