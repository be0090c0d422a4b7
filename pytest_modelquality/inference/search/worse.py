"""The slices that got worse, and by more than chance or the other rows explain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .excess import Bar, Rises, Sums
from .features import MOST_BINS, Feature, Term
from .screen import Binned, Conditions, Screen

_BEYOND_DOUBT = 1.5
_MOST_SLICES = 3
_CROWD, _CROWDED_ROWS = 0.8, 0.25


class Worse(NamedTuple):
    terms: Sequence[Term]
    rows: Array
    """Marks the slice."""
    z: float
    limit: float
    merit: float
    is_crowd: bool = False
    """Whether it stands out by holding most of the changes, and not by their direction."""


def worse_slices(features: Sequence[Feature], rises: Rises, searches: int) -> list[Worse]:
    """Those that are worth telling of, the gravest first."""
    columns, bar = Binned.each(features, rises), Bar(_conditions(features), searches)
    return list(_search(columns, rises, bar)) or list(_crowd(columns, rises, bar))


def blocking_slices(
    features: Sequence[Feature],
    rises: Rises,
    searches: int,
    tolerances: Array,
    confirms: Callable[[Array], bool],
) -> list[Worse]:
    """Those beyond doubt, whose rise is also over the sum of their rows' tolerances."""
    bar = Bar(
        _conditions(features), searches, _BEYOND_DOUBT, tolerances=tolerances, confirms=confirms
    )
    return list(_search(Binned.each(features, rises), rises, bar))


def _conditions(features: Sequence[Feature]) -> int:
    return sum(len(feature.terms) for feature in features)


def _search(columns: Sequence[Binned], rises: Rises, bar: Bar) -> Iterator[Worse]:
    """A slice after the first must be beyond doubt without the changes of those before it."""
    with np.errstate(all="ignore"):
        shortlist = Screen(rises, bar).shortlist(columns)
    rest = rises
    for _ in range(_MOST_SLICES):
        judged = {one: _exactly(one, rest, bar) for one in shortlist}
        shortlist = [one for one in shortlist if judged[one].merit]
        shortlist.sort(key=lambda one: -judged[one].merit)
        best = next((one for one in shortlist if bar.confirms(judged[one].rows)), None)
        if best is None:
            return
        found = judged[best] if rest is rises else _exactly(best, rises, bar)
        yield found
        rest = replace(rest, values=np.where(found.rows[rises.changed], 0, rest.values))
        shortlist = [one for one in shortlist if not _is_akin(one, found)]
        bar = replace(bar, strictness=_BEYOND_DOUBT)


def _is_akin(conditions: Conditions, found: Worse) -> bool:
    """What a slice left just outside is the same trouble, and not another."""
    cut = {term.column for term in found.terms if term.operator != "="}
    return any(term in found.terms or term.column in cut for _, term in conditions)


def _exactly(conditions: Conditions, rises: Rises, bar: Bar) -> Worse:
    rows = np.logical_and.reduce([feature.holds(term) for feature, term in conditions])
    is_inside, size, whole = rows[rises.changed], np.float64(np.count_nonzero(rows)), rises.whole
    weight = size if rises.weights is None else _sum(rises.weights, rows)
    sums = Sums(size, weight, _sum(rises.values, is_inside), _sum(rises.squares, is_inside))
    tolerated = 0 if bar.tolerances is None else _sum(bar.tolerances, rows) * (1 + 1e-9)
    with np.errstate(all="ignore"):
        error = sums.error(whole)
        if any(feature.is_grouping and term.operator == "=" for feature, term in conditions):
            error = max(error, *_errors_of_one_group(rows, rises, bar))
        elif rises.groups is not None:
            pulls = rises.values * np.where(is_inside, 1, -sums.odds(whole))
            error = np.linalg.norm(np.bincount(rises.groups[rises.changed], pulls))
        z, depth = sums.excess(whole) / error, len(conditions)
        merit = bar.merit(sums, whole, z, depth, tolerated)
    return Worse([term for _, term in conditions], rows, float(z), bar.limit(depth), float(merit))


def _errors_of_one_group(rows: Array, rises: Rises, bar: Bar) -> Iterator[float]:
    """One group has no spread of its own, so it is held against how far the others moved.

    A group may move in proportion to its weight, or to its tolerance, which can follow its loss.
    """
    assert rises.groups is not None
    is_other = rises.groups != rises.groups[rows.argmax()]
    moves = np.bincount(rises.groups[rises.changed], rises.values * is_other[rises.changed])
    weights = np.ones(rises.size) if rises.weights is None else rises.weights
    for sizes in (weights, bar.tolerances):
        if sizes is not None and sizes[is_other].any():
            others = np.bincount(rises.groups, sizes * is_other)
            yield float(_sum(sizes, rows) * np.linalg.norm(moves) / np.linalg.norm(others))


def _crowd(columns: Sequence[Binned], rises: Rises, bar: Bar) -> Iterator[Worse]:
    """A small slice that holds most of the changed rows, and got worse on balance."""
    changed = len(rises.changed)
    if _CROWD * changed > _CROWDED_ROWS * rises.size:
        return
    counts = replace(rises, values=np.ones(changed), weights=None)
    bar = replace(bar, most_rows=_CROWDED_ROWS, least_rise=_CROWD * changed)
    found = next(_search(list(filter(_may_crowd, columns)), counts, bar), None)
    if found and _sum(rises.values, found.rows[rises.changed]) > 0:
        yield found._replace(is_crowd=True)


def _may_crowd(column: Binned) -> bool:
    """Whether a term holds most of the changes and leaves out rows, as each of a crowd's must."""
    changes, rows = (
        column.feature.membership @ np.bincount(bins, minlength=MOST_BINS) / len(bins)
        for bins in (column.changed, column.sampled)
    )
    return bool(((changes >= _CROWD) & (rows < 0.9 * changes)).any())


def _sum(values: Array, where: Array) -> np.float64:
    return np.float64(np.einsum("i,i", values, where))
