"""When two tables may pair by position."""

import numpy as np
import pytest
from cases import refusal

from pytest_modelquality.table.column import RowLocator
from pytest_modelquality.table.containers import FrameTable
from pytest_modelquality.table.row_order import refuse_other_order


def table(**columns):
    return FrameTable(columns, RowLocator("t"))


@pytest.mark.parametrize(
    "keys", [[1, 2, 3], ["a", "b", "c"], [0.5, 1.5, 2.5], list(range(3000))], ids=len
)
def test_a_key_in_another_order_is_named(keys):
    swapped = [*keys[:-2], keys[-1], keys[-2]]
    assert 'ids="pairID"' in refusal(refuse_other_order, table(pairID=keys), table(pairid=swapped))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([1, 2], [1, 2]),
        ([1, 2], [2, 3]),
        ([1, 1, 2], [1, 2, 1]),
        ([1, None], [None, 1]),
        ([[1, 2], [3, 4]], [[3, 4], [1, 2]]),
        ([], []),
    ],
)
def test_a_column_that_says_nothing_of_order_is_let_be(one, other):
    assert refuse_other_order(table(x=one), table(x=other)) is None


GRID = {"user": [1, 1, 2, 2], "item": list("abab")}


def test_a_key_of_two_columns_in_another_order_is_named():
    other = {name: values[::-1] for name, values in GRID.items()}
    tables = table(**GRID, model=["old"] * 4), table(**other, model=["new"] * 4)
    assert 'ids=["user", "item"]' in refusal(refuse_other_order, *tables)


@pytest.mark.parametrize(
    ("items", "order"),
    [(20, [*range(5960), *range(5999, 5959, -1)]), (2000, [*range(2000, 6000), *range(2000)])],
    ids=["only the last rows", "items that look distinct at first"],
)
def test_a_key_of_two_columns_is_judged_on_every_row(items, order):
    tables = (
        table(user=[n // items for n in rows], item=[n % items for n in rows], row=range(6000))
        for rows in (range(6000), order)
    )
    assert 'ids=["user", "item"]' in refusal(refuse_other_order, *tables)


@pytest.mark.parametrize("other", [np.float32([0.7, 0.1]).astype(float), np.float32([0.7, 0.1])])
def test_a_key_is_the_same_in_a_wider_float(other):
    tables = table(at=np.float32([0.1, 0.7])), table(at=other)
    assert 'ids="at"' in refusal(refuse_other_order, *tables)


def test_a_key_of_two_columns_in_the_same_order_is_let_be():
    tables = table(**GRID, model=["old"] * 4), table(**GRID, model=["new"] * 4)
    assert refuse_other_order(*tables) is None


def test_compared_columns_are_no_keys():
    assert refuse_other_order(table(pred=[0, 1]), table(pred=[1, 0]), ignoring=["pred"]) is None
