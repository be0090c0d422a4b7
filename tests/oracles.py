"""Each metric by scikit-learn, or by brute force where scikit-learn lacks it."""

import numpy as np
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve


def _counts(y, flagged, w):
    tn, fp, fn, tp = np.bincount(2 * y + flagged, w, 4)
    return tp, fp, fn, tn


def _from_counts(formula):
    return lambda y, flagged, w: formula(*_counts(y, flagged, w))


def _best(value, condition):
    def oracle(y, score, w, **limit):
        points = [_counts(y, score >= cut, w) for cut in np.unique(score)]
        return max((value(*point) for point in points if condition(*point, **limit)), default=0)

    return oracle


def _in_top(y, score, w, k):
    found, room = 0, k
    for value in np.unique(score)[::-1]:
        tied = score == value
        taken = min(room, w[tied].sum())
        found, room = found + taken * np.average(y[tied], weights=w[tied]), room - taken
    return found


def _calibration_error(s, w):
    binary = s.scores.shape[1] == 2
    stated = s.scores[:, 1] if binary else s.scores.max(1)
    hit = s.y == (1 if binary else s.scores.argmax(1))
    bins = np.digitize(stated, np.linspace(0, 1, 11)[1:-1], right=True)
    if s.weights is None:
        observed, mean = calibration_curve(hit, stated, n_bins=10, strategy="uniform")
        return np.average(abs(observed - mean), weights=np.unique(bins, return_counts=True)[1])
    return sum(abs((w * (hit - stated))[bins == at].sum()) for at in range(10)) / w.sum()


def _one_score(s):
    return s.scores[:, 1] if s.scores.shape[1] == 2 else s.scores


def _recall(tp, fp, fn, tn):
    return tp / (tp + fn)


def _precision(tp, fp, fn, tn):
    return tp / (tp + fp)


OF_FLAGS = {
    "recall": lambda y, p, w: sk.recall_score(y, p, sample_weight=w),
    "precision": lambda y, p, w: sk.precision_score(y, p, sample_weight=w),
    "specificity": lambda y, p, w: sk.recall_score(~y, ~p, sample_weight=w),
    "npv": lambda y, p, w: sk.precision_score(~y, ~p, sample_weight=w),
    "fpr": _from_counts(lambda tp, fp, fn, tn: fp / (fp + tn)),
    "fnr": _from_counts(lambda tp, fp, fn, tn: fn / (fn + tp)),
    "f1": lambda y, p, w: sk.f1_score(y, p, sample_weight=w),
    "fbeta": lambda y, p, w, beta: sk.fbeta_score(y, p, beta=beta, sample_weight=w),
    "informedness": lambda y, p, w: sk.balanced_accuracy_score(
        y, p, sample_weight=w, adjusted=True
    ),
    "markedness": _from_counts(lambda tp, fp, fn, tn: tp / (tp + fp) + tn / (tn + fn) - 1),
    "flag_rate": lambda y, p, w: np.average(p, weights=w),
    "prevalence": lambda y, p, w: np.average(y, weights=w),
    "support": lambda y, p, w: y.sum(),
}
OF_SCORES = {
    "bias": lambda y, s, w: np.average(s, weights=w) - np.average(y, weights=w),
    "auc": lambda y, s, w: sk.roc_auc_score(y, s, sample_weight=w),
    "average_precision": lambda y, s, w: sk.average_precision_score(y, s, sample_weight=w),
    "ap_over_prevalence": lambda y, s, w: (
        sk.average_precision_score(y, s, sample_weight=w) / np.average(y, weights=w)
    ),
    "precision_at_recall": _best(_precision, lambda *c, recall: _recall(*c) >= recall),
    "recall_at_precision": _best(_recall, lambda *c, precision: _precision(*c) >= precision),
    "recall_at_fpr": _best(_recall, lambda tp, fp, fn, tn, fpr: fp / (fp + tn) <= fpr),
    "precision_at_k": lambda y, s, w, k: _in_top(y, s, w, k) / k,
    "recall_at_k": lambda y, s, w, k: _in_top(y, s, w, k) / w[y].sum(),
}
OVERALL = {
    "accuracy": lambda s, w: sk.accuracy_score(s.y, s.pred, sample_weight=w),
    "error_rate": lambda s, w: sk.zero_one_loss(s.y, s.pred, sample_weight=w),
    "balanced_accuracy": lambda s, w: sk.balanced_accuracy_score(s.y, s.pred, sample_weight=w),
    "macro_f1": lambda s, w: sk.f1_score(s.y, s.pred, average="macro", sample_weight=w),
    "mcc": lambda s, w: sk.matthews_corrcoef(s.y, s.pred, sample_weight=w),
    "kappa": lambda s, w: sk.cohen_kappa_score(s.y, s.pred, sample_weight=w),
    "invalid_rate": lambda s, w: np.average(~np.isin(s.pred, range(s.scores.shape[1])), weights=w),
    "expected_cost": lambda s, w, costs: np.average(
        [(y != p) * costs.get(y, 1) for y, p in zip(s.y, s.pred, strict=True)], weights=w
    ),
    "top_k_accuracy": lambda s, w, k: (
        sk.top_k_accuracy_score(s.y, s.scores, k=k, sample_weight=w) if s.scores.shape[1] > k else 1
    ),
    "log_loss": lambda s, w: sk.log_loss(s.y, s.scores, sample_weight=w),
    "brier": lambda s, w: sk.brier_score_loss(s.y, _one_score(s), sample_weight=w),
    "calibration_error": _calibration_error,
}


def expected(sample, name, cls=None, average=None, **parameters):
    w = np.ones(len(sample.y)) if sample.weights is None or name == "support" else sample.weights
    if name in OVERALL:
        return OVERALL[name](sample, w, **parameters)
    classes = np.arange(sample.scores.shape[1])
    truth = sample.y == classes[:, None]
    output = sample.scores.T if name in OF_SCORES else sample.pred == classes[:, None]
    oracle = (OF_SCORES | OF_FLAGS)[name]
    if average == "micro":
        return oracle(truth.ravel(), output.ravel(), np.tile(w, len(classes)), **parameters)
    members = classes if average else [cls]
    values = [oracle(truth[k], output[k], w, **parameters) for k in members]
    return np.average(values, weights=truth @ w if average == "weighted" else None)
