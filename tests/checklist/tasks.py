"""The table that the checklist runs on. A new task joins every test of this folder by a row here.

All tasks model the same thing: each row has two events, and a model gives each one a risk.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import pytest_modelquality as mq


@dataclass(frozen=True)
class Task:
    name: str
    columns: Callable
    """The task's columns, from the events, their risks, and which of them the model predicts."""
    roles: Mapping
    """The columns behind each argument of `from_arrays`. The first may not be blank."""
    metric: str
    oracle: Callable
    """That metric of a file, with its weights, by other means."""
    share_right: tuple
    """The metric, with its keywords, that is the share of rows whose events are all predicted."""
    options: Mapping = field(default_factory=dict)
    from_arrays: Callable | None = None
    amounts: tuple = ()
    """The columns that have a unit, and so a total."""
    has_engines: bool = True
    variant: str = ""
    """What tells it from another row of the same task."""

    @property
    def id(self):
        return self.variant or self.name

    def file(self, events, risks, predicted=None):
        """A model's predictions as a data frame, with ids that do not count the rows."""
        predicted = risks > 0.5 if predicted is None else predicted
        ids = np.arange(len(events)) * 7 + 100
        return pd.DataFrame({"id": ids, **self.columns(events, risks, predicted)})

    def model(self, skill, rows=400, seed=0):
        """The same rows for any skill, which may differ by row. At 0 the model guesses."""
        events = np.random.default_rng(0).random((rows, 2)) < [0.4, 0.3]
        noise = np.random.default_rng(seed + 1).normal(size=events.shape)
        logits = np.reshape(skill, (-1, 1)) * (2 * events - 1) + noise
        return self.file(events, 1 / (1 + np.exp(-2 * logits)))

    def read(self, source, **options):
        return mq.read_predictions(source, task=self.name, **self.options, **options)

    def arrays(self, frame):
        """The file's columns as arguments of `build`."""

        def taken(names):
            if isinstance(names, str):
                return frame[names].to_numpy()
            return {key: taken(name) for key, name in names.items()}

        shared = {"ids": "id", "sample_weight": "sample_weight"}
        given = self.roles | {role: name for role, name in shared.items() if name in frame}
        others = frame.filter(["region", "prompt"])
        return taken(given) | {"columns": {name: taken(name) for name in others}}

    def build(self, **arrays):
        if self.from_arrays:
            return self.from_arrays(**arrays)
        return mq.Predictions(**arrays, task=self.name, **self.options)

    @property
    def first_column(self):
        names = next(iter(self.roles.values()))
        return names if isinstance(names, str) else next(iter(names.values()))


def _by_label(prefix):
    return {label: f"{prefix}_{label}" for label in "ab"}


def _spread(prefix, matrix):
    return dict(zip(_by_label(prefix).values(), matrix.T, strict=True))


def _claims(events):
    return events[:, 0] * np.random.default_rng(0).uniform(1800, 2200, len(events))


def _sentences(events):
    """The first event is a name of two words, and the second a place."""
    return [f"{'B-a I-a' if a else 'O O'} O {'B-b' if b else 'O'}" for a, b in events]


def _entity_f1(file, weights):
    truth, found = (
        np.column_stack([file[side].str.contains(f"B-{name}") for name in "ab"])
        for side in ("y_true", "y_pred")
    )
    return metrics.f1_score(truth, found, average="macro", sample_weight=weights)


TASKS = [
    Task(
        "classification",
        columns=lambda events, risks, predicted: {
            "y_true": events[:, 0] * 1,
            "y_pred": predicted[:, 0] * 1,
            "y_score": risks[:, 0],
        },
        roles={"y_true": "y_true", "y_pred": "y_pred", "y_score": "y_score"},
        metric="accuracy",
        oracle=lambda file, weights: metrics.accuracy_score(
            file.y_true, file.y_pred, sample_weight=weights
        ),
        share_right=("accuracy", {}),
    ),
    Task(
        "multilabel",
        columns=lambda events, risks, predicted: (
            _spread("label", events * 1) | _spread("pred", predicted * 1) | _spread("score", risks)
        ),
        roles={
            "y_true": _by_label("label"),
            "y_pred": _by_label("pred"),
            "y_score": _by_label("score"),
        },
        metric="macro_f1",
        oracle=lambda file, weights: metrics.f1_score(
            file.filter(like="label_"),
            file.filter(like="pred_"),
            average="macro",
            sample_weight=weights,
        ),
        share_right=("subset_accuracy", {}),
        has_engines=False,
    ),
    Task(
        "spans",
        columns=lambda events, risks, predicted: {
            "y_true": _sentences(events),
            "y_pred": _sentences(predicted),
        },
        roles={"y_true": "y_true", "y_pred": "y_pred"},
        metric="macro_f1",
        oracle=_entity_f1,
        share_right=("subset_accuracy", {}),
        has_engines=False,
    ),
    Task(
        "regression",
        columns=lambda events, risks, predicted: {
            "y_true": _claims(events),
            "y_pred": 2000 * risks[:, 0],
        },
        roles={"y_true": "y_true", "y_pred": "y_pred"},
        metric="mae",
        oracle=lambda file, weights: metrics.mean_absolute_error(
            file.y_true, file.y_pred, sample_weight=weights
        ),
        share_right=("within", {"abs": 1000}),
        amounts=("y_true", "y_pred"),
    ),
    Task(
        "per_item",
        columns=lambda events, risks, predicted: {"right": (events == predicted)[:, 0] * 1},
        roles={"values": {"right": "right"}},
        metric="mean",
        oracle=lambda file, weights: np.average(file.right, weights=weights),
        share_right=("mean", {}),
        options={"values": "right", "better": "higher"},
        from_arrays=lambda **arrays: mq.Predictions.from_values(**arrays, better="higher"),
        amounts=("right",),
    ),
    Task(
        "per_item",
        columns=lambda events, risks, predicted: {
            "right": (events == predicted)[:, 0] * 3,
            "asked": np.full(len(events), 3),
        },
        roles={"values": {"right": "right", "asked": "asked"}},
        metric="ratio",
        oracle=lambda file, weights: (weights @ file.right) / (weights @ file.asked),
        share_right=("ratio", {}),
        options={"ratios": {"hits": "right/asked"}, "better": "higher"},
        from_arrays=lambda **arrays: mq.Predictions.from_values(
            **arrays, ratios={"hits": ("right", "asked")}, better="higher"
        ),
        amounts=("asked", "right"),
        variant="ratio",
    ),
]


def for_tasks(condition=lambda task: True):
    tasks = [task for task in TASKS if condition(task)]
    return pytest.mark.parametrize("task", tasks, ids=[task.id for task in tasks])


every_task = for_tasks()
