"""One folder for each kind of model, and one line here for each folder.

A task is imported when it is first named, since a run seldom has more than one.
"""

from importlib import import_module

from ..base.arguments import one_of
from ..core.metric import SOURCES
from .task import Task

UNLABELLED = "unlabelled"
FOLDERS = {
    "classification": "single_label",
    "multilabel": "multilabel",
    "regression": "numeric",
    "per_item": "per_item",
    "spans": "spans",
    UNLABELLED: "unlabelled",
}


def find_task(name: object = None) -> Task:
    name = "classification" if name is None else name
    folder = FOLDERS[one_of(name, tuple(FOLDERS), "task")]
    task: Task = import_module(f".{folder}.task", __name__).TASK
    return task


def every_task() -> list[Task]:
    return list(map(find_task, FOLDERS))


SOURCES.append(every_task)
