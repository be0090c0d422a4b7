"""An ordinary baseline pairs by position only if no key says otherwise."""

import pandas as pd
import pytest
from cases import passes, refusal

import pytest_modelquality as mq

OLD = pd.DataFrame({"file": list("wxyz"), "label": [1, 1, 0, 0], "pred": [1, 0, 0, 1]})
SWAPPED = OLD.iloc[[1, 0, 3, 2]]


def compare(new, old):
    return mq.assert_accuracy(new, baseline=old, max_drop=0)


def test_a_key_in_another_order_is_refused(tmp_path):
    OLD.to_csv(tmp_path / "old.csv", index=False)
    assert 'ids="file"' in refusal(compare, mq.read_predictions(SWAPPED), tmp_path / "old.csv")


def test_an_index_in_another_order_is_refused():
    new, old = (mq.read_predictions(frame.drop(columns="file")) for frame in (SWAPPED, OLD))
    assert "index" in refusal(compare, new, old)


@pytest.mark.parametrize("ids", ["file", False])
def test_ids_settle_it(tmp_path, ids):
    OLD.to_csv(tmp_path / "old.csv", index=False)
    assert passes(compare, mq.read_predictions(SWAPPED, ids=ids), tmp_path / "old.csv")


def test_ids_settle_it_for_arrays():
    def sides(**options):
        return (
            mq.Predictions(f.label, f.pred, columns=f[["file"]], **options) for f in (SWAPPED, OLD)
        )

    assert "another order" in refusal(compare, *sides())
    assert passes(compare, *sides(ids=False))


def test_scores_in_another_order_are_no_key():
    new, old = (
        mq.read_predictions(OLD.assign(score=scores)) for scores in ([4, 3, 2, 1], [3, 4, 1, 2])
    )
    assert passes(compare, new, old)


def test_a_stored_baseline_has_no_key(tmp_path):
    mq.write_baseline(mq.read_predictions(OLD), tmp_path / "old.csv")
    assert passes(compare, mq.read_predictions(SWAPPED), tmp_path / "old.csv")
