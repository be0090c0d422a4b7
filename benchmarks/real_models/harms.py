"""Plain ways to break a model. They are chosen by what goes wrong, never by what a gate blocks."""

from functools import singledispatch

import numpy as np
from tasks import Answers, Classifier, Costs, Grades, Hits, Probabilities, Regressor


@singledispatch
def harms(recipe, run):
    """The table of one run after each harm, by the harm's name."""
    raise TypeError(f"no harms for {recipe.name}")


@harms.register
def _of_probabilities(recipe: Probabilities, run):
    scores, rare = recipe.trained.outputs[run], recipe.rare
    swapped = scores.copy()
    swapped[:, [0, rare]] = scores[:, [rare, 0]]
    without_rare = _odds_times(recipe, scores, 1e-9)
    return {
        **_of_any_model(recipe, run),
        "inverted": recipe.table(_normalised(recipe, 1 - scores)),
        "two classes swapped": recipe.table(swapped),
        "a class dropped": recipe.table(without_rare),
        "a class never chosen": recipe.table(scores, decided_by=without_rare),
        "odds x3": recipe.table(_odds_times(recipe, scores, 3), decided_by=scores),
        "odds /3": recipe.table(_odds_times(recipe, scores, 1 / 3), decided_by=scores),
        "squashed twice": recipe.table(_squashed(recipe, scores), decided_by=scores),
    }


@harms.register
def _of_regressor(recipe: Regressor, run):
    output, truth = recipe.trained.outputs[run], recipe.truth
    return {
        **_of_any_model(recipe, run),
        "zero": recipe.table(np.zeros_like(output)),
        "median": recipe.table(np.full_like(output, np.median(truth))),
        "halved": recipe.table(output / 2),
        "doubled": recipe.table(output * 2),
        "shifted up": recipe.table(output + output.std()),
        "shifted down": recipe.table(output - output.std()),
        "inverted": recipe.table(2 * output.mean() - output),
        "capped at its median": recipe.table(np.minimum(output, np.median(output))),
    }


@harms.register
def _of_successes(recipe: Answers | Hits, run):
    values = recipe.values(recipe.trained.outputs[run])
    fallen = _a_third(values, 0)
    return {
        "all lost": recipe.table_of(np.zeros_like(values)),
        "a third lost": recipe.table_of(fallen),
        **_hidden(recipe, fallen, values),
    }


@harms.register
def _of_grades(recipe: Grades, run):
    grades = recipe.values(recipe.trained.outputs[run])
    fallen = _a_third(grades, 1)
    return {
        "all get the lowest": recipe.table_of(np.ones_like(grades)),
        "a point lower": recipe.table_of(np.maximum(1, grades - 1)),
        "a third get the lowest": recipe.table_of(fallen),
        **_hidden(recipe, fallen, grades),
    }


@harms.register
def _of_costs(recipe: Costs, run):
    costs = recipe.values(recipe.trained.outputs[run])
    return {
        "a fifth dearer": recipe.table_of(costs * 1.2),
        "nearly double": recipe.table_of(costs * 1.9),
        "a third tripled": recipe.table_of(_a_third(costs, 3 * costs[::3])),
    }


def _of_any_model(recipe, run):
    output = recipe.trained.outputs[run]
    return {
        "shuffled": recipe.table(np.random.default_rng(run).permutation(output)),
        "constant": recipe.table(recipe.constant),
        "a third constant": recipe.table(_a_third(output, recipe.constant[::3])),
        "features reordered": recipe.table(recipe.trained.from_reordered[run]),
        "features rescaled": recipe.table(recipe.trained.from_rescaled[run]),
    }


def _a_third(output, replacement):
    harmed = output.copy()
    harmed[::3] = replacement
    return harmed


def _hidden(recipe, fallen, before):
    """One value so high that the mean is what it was. A small test set would seldom draw it."""
    if recipe.rows:
        return {}
    hidden = fallen.copy()
    hidden[1] += before.sum() - fallen.sum()
    return {"a fall behind a wild value": recipe.table_of(hidden)}


def _odds_times(recipe, scores, factor):
    """Of the rare class."""
    scaled = scores.copy()
    scaled[:, recipe.rare] *= factor
    if isinstance(recipe, Classifier):
        return _normalised(recipe, scaled)
    scaled[:, recipe.rare] /= scaled[:, recipe.rare] + (1 - scores[:, recipe.rare])
    return scaled


def _squashed(recipe, scores):
    """A softmax or a sigmoid of what were probabilities already."""
    if isinstance(recipe, Classifier):
        return _normalised(recipe, np.exp(scores))
    return 1 / (1 + np.exp(-scores))


def _normalised(recipe, scores):
    """A classifier's probabilities sum to 1; a tagger's need not."""
    return scores / scores.sum(axis=1, keepdims=True) if isinstance(recipe, Classifier) else scores
