"""Which harms ruin a model. The package has no say in this.

Over all the test rows, a ruin does one of two things:

- It takes away a quarter of the model's skill: of its lead over a constant, by some loss in which
  that lead is over two standard errors.
- It moves the mean prediction, or a class's mean probability, further from the truth's by a third
  of the mean absolute truth.

So shuffling a model with no skill is no ruin, and nor is tripling the odds of one that is always
sure. A harm to per-item values is done to the very thing that is gated, and always counts.

A test set shows a ruin if, on its rows, that loss or that level is three standard errors from the
unharmed run's, and from perfect: a level that has moved may have moved towards the truth.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from harms import harms
from tasks import PerItem


class Ruin(NamedTuple):
    harm: str
    table: pd.DataFrame
    is_shown: bool


def ruins(recipe, run, rows):
    """One run's ruins, on the test rows `rows`."""
    unharmed = _measures(recipe, recipe.table(recipe.trained.outputs[run]))
    least_rises = _least_ruinous_rises(recipe, run)
    for harm, table in harms(recipe, run).items():
        harmed = _measures(recipe, table)
        rises = harmed - unharmed
        is_ruined = rises.mean(axis=0) >= least_rises
        if is_ruined.any():
            is_shown = is_ruined & _is_positive(rises[rows]) & _is_positive(harmed[rows])
            yield Ruin(harm, table.iloc[rows], bool(is_shown.any()))


def _measures(recipe, table):
    """Columns whose means are each loss, and then how far off each level is."""
    if isinstance(recipe, PerItem):
        return recipe.losses(table)
    errors = recipe.errors(table)
    return np.hstack([recipe.losses(table), errors * np.sign(errors.mean(axis=0))])


def _least_ruinous_rises(recipe, run):
    if isinstance(recipe, PerItem):
        return -np.inf
    outputs = recipe.constant, recipe.trained.outputs[run]
    of_constant, of_model = (recipe.losses(recipe.table(output)) for output in outputs)
    lead = of_constant - of_model
    of_losses = np.where(_is_positive(lead, standard_errors=2), lead.mean(axis=0) / 4, np.inf)
    return np.hstack([of_losses, recipe.sizes / 3])


def _is_positive(differences, standard_errors=3):
    error = differences.std(axis=0, ddof=1) / np.sqrt(len(differences))
    return differences.mean(axis=0) > standard_errors * error
