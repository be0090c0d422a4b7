"""Weights that give a test set the class shares of deployment."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

import numpy as np

from ...base.arguments import share
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import listing, quoted
from ...core.dataset import Dataset
from .output import classifier
from .tallies import LabelsOf

D = TypeVar("D", bound=Dataset)


def at_prevalence(data: Dataset, prevalence: float | Mapping[Any, float]) -> Dataset:
    """Classes that are not named share what is left, in proportion."""
    classes, actual = classifier(data).classes, data.tally(LabelsOf()).actual
    if not isinstance(prevalence, Mapping):
        if classes.positive is None:
            raise InputError(
                f"at_prevalence needs to know which of {listing(classes.names)} the share is for. "
                "Pass a mapping from class to share, or give the predictions a pos_label=."
            )
        prevalence = {classes.names[classes.positive]: prevalence}
    shares = np.zeros(len(classes))
    for name, value in prevalence.items():
        cls = classes.index(name, "at_prevalence")
        shares[cls] = share(value, "at_prevalence")
        if not shares[cls] or not actual[cls]:
            raise InputError(
                f"at_prevalence: class {quoted(name)} needs some rows, and a share above 0."
            )
    rest, left = np.where(shares == 0, actual, 0), 1 - shares.sum()
    if not prevalence or (left <= 1e-9 if rest.any() else abs(left) > 1e-6):
        raise InputError(
            f"at_prevalence: the shares add up to {shares.sum():g}. They must add up to 1, or to "
            "less if some classes with rows are left to share the rest."
        )
    if rest.any():
        shares += left * rest / rest.sum()
    return in_proportion(data, shares)


def in_proportion(data: D, weights: Array) -> D:
    """With its classes in proportion to some weights, and the same total."""
    actual = data.tally(LabelsOf()).actual
    shares = np.append(weights / weights.sum(), np.zeros(len(actual) - len(weights)))
    factors = shares * actual.sum() / np.where(actual > 0, actual, 1)
    return cast(D, classifier(data).reweighted(data, factors))
