"""Records are really frozen."""

from dataclasses import FrozenInstanceError

import pytest

from pytest_modelquality.base.results import CheckKey


def test_a_key_cannot_change_under_its_dictionary():
    with pytest.raises(FrozenInstanceError):
        CheckKey("recall").cls = "C"
