"""Many values get the names that each would get alone."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_modelquality.table.naming import canonical, canonical_bytes, canonical_texts

PARTS = [*"a10.+-e \t\xa0\ufeff\u00e9\u0301\u0958\u732b", "2026-01-01", " 00:00:00", "1.000e+00"]
SPACES = [letter for letter in map(chr, range(sys.maxunicode)) if letter.isspace()]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=3).map("".join), min_size=1, max_size=4))
def test_texts_and_bytes_are_named_as_one_by_one(texts):
    names, encoded = list(map(canonical, texts)), np.array([text.encode() for text in texts])
    assert canonical_texts(texts) == names
    assert canonical_bytes(encoded).tolist() == [name.encode() for name in names]
    assert encoded.tolist() == [text.encode() for text in texts]


@pytest.mark.parametrize("space", [*SPACES, "\u200b"], ids=ascii)
def test_every_kind_of_space_is_stripped_from_bytes(space):
    texts = np.array([f"{space}a".encode(), f"b{space}".encode(), f"c{space}d".encode()])
    assert canonical_bytes(texts).tolist() == [b"a", b"b", canonical(f"c{space}d").encode()]


def test_bytes_that_are_no_text_get_a_longer_name():
    assert canonical_bytes(np.array([b"caf\xe9", b"a"])).tolist() == [rb"caf\xe9", b"a"]
