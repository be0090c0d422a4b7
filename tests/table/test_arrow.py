"""Arrow's buffers are read as Arrow itself reads them."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from pytest_modelquality.table.arrow import cells_of
from pytest_modelquality.table.column import Column, RowLocator
from pytest_modelquality.table.containers import to_column
from pytest_modelquality.table.naming import canonical

COLUMNS = {
    "int8": ([-3, 100], pa.int8()),
    "uint64": ([2**64 - 1, 7], pa.uint64()),
    "float32": ([0.5, 2.0], pa.float32()),
    "bool": ([True, False], pa.bool_()),
    "text": (["a", "\u732b"], pa.string()),
    "distinct-text": ([f"{n:0{n % 20}d}\u00e9" for n in range(3000)], pa.large_string()),
    "repeating-text": (["a", "b", "c"] * 4000, pa.string()),
    "time": ([datetime(2024, 1, 2, 3), datetime(2024, 1, 3)], pa.timestamp("ns")),
    "zoned-time": ([datetime(2024, 1, 2, 3, tzinfo=UTC)], pa.timestamp("s", "Asia/Tokyo")),
    "date": ([date(2024, 1, 2)], pa.date32()),
    "decimal": ([Decimal("0.25")], pa.decimal128(5, 2)),
}


@pytest.mark.parametrize("blanks", [[], [None]])
@pytest.mark.parametrize(("values", "kind"), COLUMNS.values(), ids=COLUMNS)
def test_sliced_chunks_keep_their_values(values, kind, blanks):
    values = (values + blanks) * (1 if len(values) > 10 else 10)
    whole = pa.array(values, kind)
    cells = cells_of(pa.chunked_array([whole[3:], whole[:0], whole[1:3]]))
    expected = list(map(canonical, values[3:] + values[1:3]))
    assert Column("x", cells, RowLocator("x")).names().decoded().tolist() == expected


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.int64()), pa.list_(pa.float64(), 2)]
)
def test_even_lists_are_a_matrix(kind):
    assert cells_of(pa.array([[1, 2], [3, 4], [5, 6]], kind)[1:]).tolist() == [[3, 4], [5, 6]]


def test_ragged_lists_stay_lists():
    lists = [[1, 2], [], None, [3]]
    assert cells_of(pa.array(lists)).tolist() == lists


def test_the_cells_do_not_change_with_their_source():
    source = np.array([1, 2])
    cells = to_column(pa.array(source), "x").array
    source[0] = 9
    assert cells.tolist() == [1, 2]
