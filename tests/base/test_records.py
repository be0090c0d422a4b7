"""Records are really frozen."""

import pytest

from pytest_modelquality.base.results import CheckKey


def test_a_key_cannot_change_under_its_dictionary():
    with pytest.raises(AttributeError, match="immutable"):
        CheckKey("recall").cls = "C"
