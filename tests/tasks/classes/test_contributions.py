"""The sparse table of contributions, against the dense one that it stands for."""

import numpy as np
import pytest

from pytest_modelquality.core.mass import Mass
from pytest_modelquality.tasks.classes.counts import Contributions, Counts, Move

ROWS, CLASSES = 40, 6


@pytest.mark.parametrize("has_groups", [False, True])
def test_rows_may_add_any_number_to_a_count(has_groups):
    random = np.random.default_rng(1)
    slopes, weights = Counts(*random.normal(size=(5, CLASSES))), random.random(ROWS)
    units = np.arange(ROWS) // (4 if has_groups else 1)
    moves = [Move(None, "tn", np.arange(ROWS)), Move("tn", "void", np.arange(7))]
    pulls = np.tile(slopes.tn, (ROWS, 1))
    pulls[:7] = slopes.void
    for count in ("tp", "fp", "fn"):
        entries, classes = random.integers(ROWS, size=150), random.integers(CLASSES, size=150)
        moves.append(Move(None, count, entries, classes))
        np.add.at(pulls, (entries, classes), getattr(slopes, count)[classes])
    table = Contributions(Mass(ROWS, weight=weights, groups=units if has_groups else None), moves)
    by_unit = np.array([np.bincount(units, weights * column) for column in pulls.T])
    assert table.slopes(slopes) == pytest.approx(pulls.sum(1))
    assert table.variances(slopes) == pytest.approx((by_unit**2).sum(1))


def test_a_change_is_the_sum_of_its_moves_and_of_those_undone():
    slopes = Counts(*np.arange(5.0 * CLASSES).reshape(5, CLASSES))
    move = Move("fn", "tp", np.array([0, 0, 3]), np.array([1, 1, 2]))
    assert not Contributions(Mass(ROWS), [move, move.reversed()]).variances(slopes).any()
