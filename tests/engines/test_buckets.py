"""Scores too many to count one by one."""

import numpy as np
import pandas as pd
import pytest
from cases import Sample, failure, passes, refusal
from frames import agree, two_classes
from internals import outcome_of

import pytest_modelquality as mq
from pytest_modelquality.tasks.single_label.engine import buckets


def test_many_rows_with_few_scores_are_exact(both, few_exact):
    frame = two_classes().round(1)
    frame.loc[::2, "p_fraud"] = np.nextafter(frame.p_fraud[::2], 0.5)
    sides = both(frame)
    for name in ("auc", "average_precision", "log_loss", "calibration_error"):
        agree(sides, lambda preds, name=name: mq.measure(preds, name))


def ends(preds, name, **keywords):
    (check,) = outcome_of(preds, name, min=0, **keywords).checks
    return (check.value, check.value) if check.low is None else (check.low, check.high)


@pytest.mark.parametrize(
    ("spread", "shift"),
    [(1, 0), (1, -25), (1, 25), (40, 0), (1e-5, 0)],
    ids=["ordinary", "near-0", "near-1", "saturated", "narrow"],
)
def test_bucketed_scores_are_within_the_promised_width(both, few_exact, spread, shift):
    memory, engine = both(two_classes(60_000, spread=spread, shift=shift))
    for name, width in (("auc", 1e-5), ("average_precision", 1e-4)):
        low, high = ends(engine, name)
        assert low - 1e-12 <= mq.measure(memory, name) <= high + 1e-12 <= low + width


@pytest.fixture
def coarse(monkeypatch, few_exact):
    monkeypatch.setattr(buckets, "_BUCKETS", 300)
    monkeypatch.setattr(buckets, "_REFINEMENTS", 0)


def test_coarse_buckets_still_bound_every_metric(both, coarse):
    memory, engine = both(two_classes(spread=8), sample_weight="amount")
    limits = {
        "precision_at_recall": {"recall": 0.7},
        "recall_at_precision": {"precision": 0.6},
        "recall_at_fpr": {"fpr": 0.1},
        "recall_at_k": {"k": 20_000},
    }
    for name in ("auc", "average_precision", "log_loss", "brier", *limits):
        for cls in ({},) if name in ("log_loss", "brier") else ({}, {"cls": "ok"}):
            keywords = limits.get(name, {}) | cls
            true, (low, high) = mq.measure(memory, name, **keywords), ends(engine, name, **keywords)
            assert low - 1e-12 <= true <= high + 1e-12


def test_coarse_buckets_never_pass_a_failure(both, coarse):
    memory, engine = both(two_classes(spread=8), sample_weight="amount")
    true = mq.measure(memory, "auc")
    assert "bucketed" in failure(mq.assert_auc, engine, min=true)
    assert not passes(mq.assert_auc, engine, max=true)
    assert mq.interval(engine, "auc")[0] < mq.interval(memory, "auc")[0]


def test_what_buckets_cannot_bound_is_refused(both, coarse):
    _, engine = both(two_classes(spread=8))
    assert "cannot be bounded" in refusal(mq.measure, engine, "calibration_error")
    assert "every cut-off" in refusal(mq.choose_threshold, engine, maximize="f1")


def test_bucketed_logits_of_several_classes(both, coarse):
    s = Sample.draw(0, rows=2000, decimals=9)
    frame = pd.DataFrame(
        {"label": s.y, **{f"logit_{k}": 9 * np.log(s.scores[:, k]) for k in range(3)}}
    )
    memory, engine = both(frame, score_type="logits")
    for keywords in ({"average": "macro"}, {"multi_class": "ovo"}):
        low, high = ends(engine, "auc", **keywords)
        assert low < mq.measure(memory, "auc", **keywords) < high < low + 0.01
    assert "never collected" in refusal(mq.measure, engine, "log_loss")
