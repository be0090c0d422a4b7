"""Regression and per-item gates: `python benchmarks/error_rates_of_means.py [TABLE...]`.

Their error rates on simulated data. Everything of ours goes through the public functions. It is
seeded, and exits 1 if a target is missed.
"""

import sys
from functools import partial

import numpy as np
from timing import percents, row

import pytest_modelquality as mq

TRIALS = 1000
SIZES = (30, 100, 1000)
MOST_FALSE_BLOCKS, LEAST_CAUGHT = 0.06, 0.9
SHARED = 0.8
"""The share of an error's variance that is the row's own, whichever model meets it."""

# Each gives the size of the noise in every row, which both models meet.
SPREADS = {
    "normal": lambda random, rows: np.ones(rows),
    "of a size that varies by row": lambda random, rows: random.lognormal(0, 0.5, rows),
    "Student's t, 3 degrees": lambda random, rows: np.sqrt(3 / random.chisquare(3, rows)),
    "1% ten times as large": lambda random, rows: np.where(random.random(rows) < 0.01, 10, 1),
}


def regressors(spread, random, rows, rise):
    y, size, own = random.normal(100, 20, rows), spread(random, rows), random.normal(size=rows)
    for factor in (1 + rise, 1):
        noise = SHARED**0.5 * own + (1 - SHARED) ** 0.5 * random.normal(size=rows)
        yield mq.Predictions(y, y + factor * size * noise, task="regression")


def sampled_answers(repeats, random, rows, rise):
    """Most questions are nearly always or nearly never right. Three in ten answers are wrong."""
    wrong, item = random.beta(0.3, 0.7, rows), np.tile(np.arange(rows), repeats)
    for more in (rise * 0.3 / 0.7, 0):
        is_right = random.random(len(item)) > (wrong + more * (1 - wrong))[item]
        yield mq.Predictions.from_values(
            is_right, better="higher", ids=item, repeats=np.arange(len(item))
        )


def latencies(random, rows, rise):
    usual = random.lognormal(0, 0.7, rows)
    for factor in (1 + rise, 1):
        seconds = {"seconds": factor * usual * random.lognormal(0, 0.3, rows)}
        yield mq.Predictions.from_values(seconds, better={"seconds": "lower"})


MODELS = {
    **{f"Regression, errors {name}": partial(regressors, one) for name, one in SPREADS.items()},
    "Right or wrong, one try": partial(sampled_answers, 1),
    "Right or wrong, four tries": partial(sampled_answers, 4),
    "Latency, log-normal": latencies,
}
# The metric, what makes the values, their true mean, and the side on which a pass would be false.
BOUNDS = {
    "mae, normal errors": ("mae", lambda r, n: r.normal(size=n), (2 / np.pi) ** 0.5, "max"),
    "mae, Student's t, 3 degrees": ("mae", lambda r, n: r.standard_t(3, n), 12**0.5 / np.pi, "max"),
    "mae, log-normal errors": ("mae", lambda r, n: r.lognormal(0, 1, n), np.exp(0.5), "max"),
    "wape, log-normal errors": ("wape", lambda r, n: r.lognormal(0, 1, n), np.exp(0.375), "max"),
    "bias, normal errors": ("bias", lambda r, n: r.normal(size=n), 0, "max"),
    "bias, skewed errors": ("bias", lambda r, n: r.lognormal(0, 1, n) - 2, np.exp(0.5) - 2, "max"),
    "mean, from 0 to 1": ("mean", lambda r, n: r.beta(4, 1, n), 0.8, "min"),
    "mean, grades from 1 to 5": ("mean", lambda r, n: 1 + r.binomial(4, 0.9, n), 4.6, "min"),
}


def share_failed(gate):
    random, failed = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        try:
            gate(random)
        except mq.GateFailed:
            failed += 1
    return failed / TRIALS


def blocked(models, rows, rise):
    return share_failed(lambda random: mq.assert_no_regression(*models(random, rows, rise)))


def report_blocks():
    sizes = " / ".join(f"{rows:,}" for rows in SIZES)
    row("Blocked, %", f"Equal models, {sizes} rows", "20% more error, 1,000 rows", is_header=True)
    for title, models in MODELS.items():
        false, caught = [blocked(models, rows, 0) for rows in SIZES], blocked(models, 1000, 0.2)
        row(title, percents(false), percents([caught]))
        if max(false) > MOST_FALSE_BLOCKS or caught < LEAST_CAUGHT:
            yield title


def at_the_limit(name, draw, truth, side, rows, random):
    values = draw(random, rows)
    if name == "mean":
        preds = mq.Predictions.from_values(values)
    else:
        y = random.lognormal(0, 0.5, rows)
        preds = mq.Predictions(y, y + values, task="regression")
    limit = f"{100 * truth}%" if name == "wape" else truth
    mq.assert_metric(preds, name, confidence=0.95, **{side: limit})


def report_bounds():
    sizes = " / ".join(f"{rows:,}" for rows in SIZES)
    row("At the limit, with 95% confidence", f"Passed falsely, %, {sizes} rows", is_header=True)
    for title, case in BOUNDS.items():
        rates = [1 - share_failed(partial(at_the_limit, *case, rows)) for rows in SIZES]
        row(title, percents(rates))
        if max(rates) > (0.12 if case[0] == "bias" else 0.09):
            yield title


TABLES = {"blocks": report_blocks, "bounds": report_bounds}

if __name__ == "__main__":
    missed = []
    for table in sys.argv[1:] or TABLES:
        missed += TABLES[table]()
        print()
    sys.exit(f"Targets missed: {'; '.join(missed)}" if missed else 0)
