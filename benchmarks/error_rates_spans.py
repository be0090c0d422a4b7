"""The error rates of span taggers' gates: `python benchmarks/error_rates_spans.py [PAIRS]`.

Everything of ours goes through the public functions, on simulated taggers. It is seeded, and exits
1 if a target is missed.
"""

import sys

import numpy as np
from timing import percents, row

import pytest_modelquality as mq

TYPES = ("PER", "LOC", "ORG", "MISC")
SHARES = (0.4, 0.3, 0.22, 0.08)
SENTENCES = (50, 100, 200, 500)
WRONG, CHURN = 0.2, 0.3
MOST_FALSE = 0.06
SWAPS, LEVEL = 2000, 0.05 * 0.45  # The level of the test on a comparison's headline.


def draw(random, sentences, together):
    """Each sentence's entities, as (start, type, luck, kind of error).

    One in five sentences lists about six. Where errors come `together`, a sentence's entities
    share a type and their luck.
    """
    counts = random.poisson(np.where(random.random(sentences) < 0.2, 6, 1))
    shape = sentences, 1 if together else counts.max()
    types, lucks, kinds = (
        np.broadcast_to(values, (sentences, counts.max())).tolist()
        for values in (
            random.choice(len(TYPES), shape, p=SHARES),
            random.random(shape),
            random.integers(4, size=shape),
        )
    )
    return [
        list(zip(range(0, 4 * count, 4), *parts, strict=False))
        for count, *parts in zip(counts, types, lucks, kinds, strict=True)
    ]


def tagged(drawn, low=0.0, high=0.0):
    """An entity whose luck is in the range is missed, mistyped, cut short, or has a false twin."""

    def spans(start, at, luck, kind):
        right = start, start + 2, TYPES[at]
        if not low <= luck < high:
            return [right]
        mistyped, short = (start, start + 2, TYPES[at - 1]), (start, start + 1, TYPES[at])
        return [[], [mistyped], [short], [right, (start + 2, start + 3, TYPES[at])]][kind]

    return [{span for entity in entities for span in spans(*entity)} for entities in drawn]


def is_significant(random, truth, old, new):
    """The randomisation test of micro-F1: swap the two models' answers in random sentences."""
    was, now = (
        np.array([(2 * len(a & b), len(a) + len(b)) for a, b in zip(truth, side, strict=True)])
        for side in (old, new)
    )
    swaps = np.vstack([np.zeros(len(truth)), random.random((SWAPS, len(truth))) < 0.5])
    moved = swaps @ (now - was)
    drops = np.divide(*(was.sum(0) + moved).T) - np.divide(*(now.sum(0) - moved).T)
    return np.mean(drops >= drops[0] - 1e-12) <= LEVEL


def is_blocked(gate, *arguments, **keywords):
    try:
        gate(*arguments, **keywords)
    except mq.GateFailed:
        return True
    return False


def verdicts(random, sentences, together, rise):
    """The candidate mends `CHURN` of the errors, and makes as many new ones and `rise` more."""
    drawn = draw(random, sentences, together)
    truth, old = tagged(drawn), tagged(drawn, 0, WRONG)
    new = tagged(drawn, CHURN * WRONG, (1 + CHURN + rise) * WRONG)
    was, now = (mq.Predictions(truth, side, task="spans") for side in (old, new))
    ours = is_blocked(mq.assert_f1, now, average="micro", baseline=was, tolerance=0)
    theirs = is_significant(random, truth, old, new)
    return ours, theirs, ours == theirs, is_blocked(mq.assert_no_regression, now, was)


def report_comparisons(pairs):
    print(f"How often each blocks, in % of {pairs:,} pairs; errors apart / together.\n")
    titles = "Our test of F1", "Randomisation", "Same verdict", "Whole comparison"
    row("Candidate", "Sentences", *titles, is_header=True)
    for title, rise in ("Equal", 0), ("50% more errors", 0.5):
        for sentences in SENTENCES:
            random = np.random.default_rng(0)
            rates = [
                np.mean([verdicts(random, sentences, together, rise) for _ in range(pairs)], 0)
                for together in (False, True)
            ]
            row(title, sentences, *map(percents, np.transpose(rates)))
            if not rise and max(rate[0] for rate in rates) > MOST_FALSE:
                yield f"false blocks on {sentences} sentences"


def report_bounds(samples):
    def sample(sentences):
        drawn = draw(random, sentences, together=True)
        return mq.Predictions(tagged(drawn), tagged(drawn, 0, WRONG), task="spans")

    print("\nHow often a 95% lower bound on F1 is above its true value, in %; errors together.\n")
    row("Sentences", "micro / macro / PER", is_header=True)
    random, scopes = np.random.default_rng(0), [{"average": "micro"}, {"average": "macro"}]
    scopes.append({"cls": "PER"})
    population = sample(200_000)
    true = [mq.measure(population, "f1", **scope) for scope in scopes]
    for sentences in SENTENCES[0], SENTENCES[-1]:
        lows = [
            [mq.interval(preds, "f1", confidence=0.9, **scope)[0] for scope in scopes]
            for preds in (sample(sentences) for _ in range(samples))
        ]
        rates = np.mean(np.array(lows) > true, axis=0)
        row(sentences, percents(rates))
        if rates.max() > MOST_FALSE:
            yield f"bounds on {sentences} sentences"


if __name__ == "__main__":
    times = int(sys.argv[1]) if sys.argv[1:] else 500
    missed = [*report_comparisons(times), *report_bounds(times)]
    sys.exit(f"\nTargets missed: {'; '.join(missed)}" if missed else 0)
