"""What holds of the search in every task: it blocks only what got worse, and knows no unit."""

import numpy as np
import pytest
from checklist.tasks import every_task

import pytest_modelquality as mq

ROWS = 4000
SHOPS = {"shop": np.array(list("abcde"))[np.arange(ROWS) % 5]}


def by_shop(random, low, high):
    return random.uniform(low, high, 5)[np.arange(ROWS) % 5]


def classifiers(random):
    risk = np.minimum(random.beta(1, 6, ROWS) * by_shop(random, 0.3, 2), 0.99)
    y = random.random(ROWS) < risk
    for _ in range(2):
        score = risk ** (by_shop(random, 0.4, 2) * random.lognormal(0, by_shop(random, 0, 0.6)))
        yield mq.Predictions(y, score > 0.3, y_score=score, columns=SHOPS)


def taggers(random):
    y = random.random((ROWS, 3)) < [0.5, 0.2, 0.04]
    for _ in range(2):
        flips = np.where(y, by_shop(random, 0, 0.8)[:, None], by_shop(random, 0, 0.15)[:, None])
        guess = y ^ (random.random(y.shape) < flips)
        yield mq.Predictions(y, guess, task="multilabel", columns=SHOPS)


def regressors(random, unit=1):
    y = random.gamma(2, 1, ROWS)
    for _ in range(2):
        outliers = 20 * (random.random(ROWS) < by_shop(random, 0, 0.02))
        guess = y + random.normal(0, by_shop(random, 0.5, 1.5)) + outliers
        yield mq.Predictions(y * unit, guess * unit, task="regression", columns=SHOPS)


def scored_items(random, unit=1):
    for _ in range(2):
        values = {
            "right": unit * (random.random(ROWS) < by_shop(random, 0.6, 0.9)),
            "cost": unit * random.gamma(9, by_shop(random, 0.9, 1.2)),
        }
        better = {"right": "higher", "cost": "lower"}
        yield mq.Predictions.from_values(values, better=better, columns=SHOPS)


def counted_items(random, unit=1):
    for _ in range(2):
        found = random.poisson(by_shop(random, 2, 5))
        right = unit * random.binomial(found, by_shop(random, 0.6, 0.9))
        yield mq.Predictions.from_values(
            ratios={"p": (right, found)}, better="higher", columns=SHOPS
        )


def blocked_shops(new, old, metrics=None):
    checks = mq.compare(new, old, scan="shop", metrics=metrics).checks
    return sorted(name.removeprefix("shop=") for name in checks[checks.metric == "scan"].slice)


@every_task
def test_the_slice_that_lost_its_skill_blocks_and_one_that_gained_does_not(task):
    skills = np.select([SHOPS["shop"] == "b", SHOPS["shop"] == "d"], [0.3, 3], 1.2), 1.2
    new, old = (task.read(task.model(skill, ROWS).assign(**SHOPS)) for skill in skills)
    assert blocked_shops(new, old) == ["b"]


@every_task
@pytest.mark.parametrize("fifths", [3, 4])
def test_a_slice_of_most_rows_blocks_where_the_others_gains_hide_it(task, fifths):
    is_large = np.arange(ROWS) % 5 < fifths
    shops = np.where(is_large, "large", "small")
    skills = np.where(is_large, 0.1, 4), 0.4
    new, old = (task.read(task.model(skill, ROWS).assign(shop=shops)) for skill in skills)
    assert blocked_shops(new, old) == ["large"]


@every_task
def test_a_fall_in_all_rows_is_blamed_on_no_slice(task):
    shops = np.where(np.arange(ROWS) % 50, "large", "small")
    new, old = (task.read(task.model(skill, ROWS).assign(shop=shops)) for skill in (0.3, 1.2))
    assert mq.compare(new, old, scan="shop").slices.empty


@pytest.mark.parametrize(
    ("models", "metric"),
    [
        *(
            (classifiers, name)
            for name in ("accuracy", "mcc", "auc", "log_loss", "precision", "bias")
        ),
        *((taggers, name) for name in ("subset_accuracy", "macro_f1", "hamming_loss")),
        *((regressors, name) for name in ("mae", "rmse", "max_error", "bias")),
        (scored_items, "mean"),
        (counted_items, "ratio"),
    ],
)
def test_no_slice_blocks_in_which_no_compared_metric_got_worse(models, metric):
    drops = []
    for seed in range(12):
        new, old = models(np.random.default_rng(seed))
        for shop in blocked_shops(new, old, [metric]):
            alone = mq.compare(*(one.where(shop=shop) for one in (new, old)), metrics=[metric])
            drops.append(alone.checks["drop"].max())
    assert drops
    assert min(drops) > 0


@pytest.mark.parametrize("models", [regressors, scored_items, counted_items])
def test_no_unit_changes_which_slices_block(models):
    def blocked(unit):
        return [blocked_shops(*models(np.random.default_rng(seed), unit)) for seed in range(6)]

    usual = blocked(1)
    assert any(usual)
    assert [blocked(unit) for unit in (1e-15, 0.01, 100, 1e9)] == [usual] * 4
