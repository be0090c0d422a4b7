"""The array shortcuts, against the numpy functions that they stand in for."""

import numpy as np
import pytest

from pytest_modelquality.base.arrays import (
    combine,
    count_at_most,
    count_bit_pairs,
    distinct,
    factorize,
    sum_by,
)
from pytest_modelquality.table import ids


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape",
    [
        lambda x: x,
        lambda x: x**40,
        lambda x: 1 - x**40,
        lambda x: np.tan(3.14 * (x - 0.5)),
        lambda x: x.round(2),
        lambda x: x * 1e-42,
    ],
    ids=["uniform", "near-0", "near-1", "heavy-tailed", "tied", "subnormal"],
)
def test_count_at_most_is_searchsorted(dtype, shape):
    values = shape(np.random.default_rng(0).random(50_000)).astype(dtype)
    cuts = np.unique(values[:5000])
    assert np.array_equal(count_at_most(cuts, values), np.searchsorted(cuts, values, "right"))


@pytest.mark.parametrize("keys", [[3, 1, 3], [-128, 127], [0, 2**62], [2**64 - 1, 2**64 - 2]])
def test_factorize_is_unique(keys):
    keys = np.array(keys, np.result_type(*map(np.min_scalar_type, keys)))
    values, codes = factorize(keys)
    assert np.array_equal(values, np.unique(keys))
    assert np.array_equal(values[codes], keys)


@pytest.mark.parametrize("values", [[], [1.5], [2, -0.0, 2, 0.0, -np.inf], [[3, 1], [1, 2]]])
def test_distinct_is_unique(values):
    assert distinct(np.array(values)).tolist() == np.unique(values).tolist()


def test_pairs_of_bits_are_counted_as_by_bincount():
    one, other = (np.random.default_rng(0).random((2, 1000)) < [[0.2], [0.7]]).astype(np.int8)
    assert count_bit_pairs(one, other).tolist() == np.bincount(2 * one + other).tolist()


def test_combine_survives_many_large_codes():
    keys = np.random.default_rng(0).choice([-1, 0, 1, 2**30], (5, 4000))
    combinations, codes = combine(*keys)
    assert len(combinations[0]) == np.unique(keys, axis=1).shape[1]
    assert np.array_equal(np.array(combinations)[:, codes], keys)


def test_ids_that_share_a_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(ids, "_hashes", lambda parts: np.zeros(len(parts[0]), np.uint64))
    ours, theirs = (
        ids.Ids([np.array(values)]) for values in ([b"b", b"x", b"a"], [b"a", b"c", b"b"])
    )
    assert ours.find_in(theirs).tolist() == [2, -1, 0]
    assert ours.first_repeat() is None


@pytest.mark.parametrize("hashes", [3, 50, 2**40])
@pytest.mark.parametrize("kind", [np.int64, "S3", "S16"])
@pytest.mark.parametrize("other_rows", [200, 300, 400])
def test_ids_are_found_as_in_a_dictionary(monkeypatch, hashes, kind, other_rows):
    exact, shift = ids._hashes, np.uint64(20)
    monkeypatch.setattr(ids, "_hashes", lambda parts: exact(parts) % np.uint64(hashes) << shift)
    random = np.random.default_rng(0)
    ours, theirs = random.permutation(300), random.permutation(other_rows)
    row_of = {value: row for row, value in enumerate(theirs)}
    found = ids.Ids([ours.astype(kind)]).find_in(ids.Ids([theirs.astype(kind)]))
    assert found.tolist() == [row_of.get(value, -1) for value in ours]


def test_a_few_codes_in_many_rows_are_counted_as_by_bincount():
    codes = np.random.default_rng(0).integers(5, size=100_000).astype(np.int8)
    assert sum_by(codes, None, 7).tolist() == np.bincount(codes, minlength=7).tolist()
