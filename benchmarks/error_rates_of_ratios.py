"""Ratios and percentiles: `python benchmarks/error_rates_of_ratios.py`.

Their error rates on simulated data, beside a randomisation test's. Everything of ours goes through
the public functions. It is seeded, and exits 1 if a target is missed.
"""

import sys
from functools import partial

import numpy as np
from timing import percents, row

import pytest_modelquality as mq

TRIALS, SWAPS = 500, 1000
SIZES = (50, 150, 500)
LEVEL = 0.0225
"""That of a comparison with one check. The randomisation test gets the same."""
MOST_FALSE_BLOCKS, MOST_FALSE_PASSES = 0.06, 0.07


def speech(random, items, rise):
    """Errors over words. Some utterances are hard for both models, and a few have no words."""
    words, hard = random.negative_binomial(2, 0.12, items), random.gamma(1.5, 0.1 / 1.5, items)
    return [(random.poisson(f * hard * (words + 0.2)), words) for f in (1 + rise, 1)]


def entities(random, items, rise):
    """Wrong entities over those found, so both sums are the model's."""
    real, hard = random.poisson(2, items), random.gamma(1.5, 0.3 / 1.5, items)
    sides = [(random.binomial(real, 0.8), random.poisson(f * hard)) for f in (1 + rise, 1)]
    return [(wrong, right + wrong) for right, wrong in sides]


def latencies(random, items, rise):
    usual = random.lognormal(0, 0.7, items)
    return [(f * usual * random.lognormal(0, 0.2, items),) for f in (1 + rise, 1)]


def ratio(top, bottom):
    return top.sum(-1) / bottom.sum(-1)


def tail(seconds):
    return np.quantile(seconds, 0.95, axis=-1)


MODELS = {
    "Word error rate": (speech, ratio),
    "Wrong entities of those found": (entities, ratio),
    "95th percentile of a latency": (latencies, tail),
}


def passes(columns, **gate):
    try:
        if len(columns) == 2:
            mq.assert_ratio(read(columns), **gate)
        else:
            mq.assert_percentile(read(columns), q=0.95, **gate)
    except (mq.GateFailed, mq.InputError):
        return False
    return True


def read(columns):
    given = {"ratios": {"r": columns}} if len(columns) == 2 else {"values": columns[0]}
    return mq.Predictions.from_values(**given, better="lower", trust_rows=True)


def randomisation_blocks(value, new, old, random):
    """Each item's two outputs change sides at the toss of a coin."""
    swapped = partial(np.where, random.random((SWAPS, len(new[0]))) < 0.5)
    rises = value(*map(swapped, old, new)) - value(*map(swapped, new, old))
    return (1 + (rises >= value(*new) - value(*old)).sum()) / (1 + SWAPS) <= LEVEL


def blocked(models, value, items, rise):
    """By us, by the randomisation test, and how often the two agree."""
    random, verdicts = np.random.default_rng(0), []
    for _ in range(TRIALS):
        new, old = models(random, items, rise)
        ours, theirs = (
            not passes(new, baseline=read(old)),
            randomisation_blocks(value, new, old, random),
        )
        verdicts.append((ours, theirs, ours == theirs))
    return np.mean(verdicts, 0)


def passed_at_the_limit(models, value, items):
    random = np.random.default_rng(0)
    gate = {"max": float(value(*models(random, 2_000_000, 0)[0])), "confidence": 0.95}
    return np.mean([passes(models(random, items, 0)[0], **gate) for _ in range(TRIALS)])


def main():
    is_met = True
    row(
        f"% of {' / '.join(map(str, SIZES))} items",
        "Blocked",
        "By randomisation",
        "Same verdict",
        is_header=True,
    )
    for title, (models, value) in MODELS.items():
        for case, rise in ("equal models", 0), ("25% worse", 0.25):
            rates = np.transpose([blocked(models, value, items, rise) for items in SIZES])
            row(f"{title}, {case}", *map(percents, rates))
            tested = rates[0][1:] if value is tail else rates[0]  # 50 items have too short a tail.
            is_met &= bool(rise) or tested.max() <= MOST_FALSE_BLOCKS
    print()
    row("At its limit, with confidence=0.95", "Passed falsely, %", is_header=True)
    for title, (models, value) in MODELS.items():
        rates = [passed_at_the_limit(models, value, items) for items in SIZES]
        row(title, percents(rates))
        is_met &= max(rates) <= MOST_FALSE_PASSES
    return is_met


if __name__ == "__main__":
    sys.exit(not main())
