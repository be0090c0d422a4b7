"""Every way in. Each compares two data frames in the working directory, as a user would."""

import io
from contextlib import redirect_stderr, redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

import duckdb
import pandas as pd
import polars as pl
import pytest
import yaml
from checklist.tasks import TASKS

import pytest_modelquality as mq


class Answer(NamedTuple):
    verdict: str
    text: str


def command(*arguments):
    """The exit status of `modelquality`, and what it printed."""
    (script,) = entry_points(group="console_scripts", name="modelquality")
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        return script.load()(list(arguments)), printed.getvalue()


def flags(task):
    options = {"task": task.name, **task.options}
    return [f"--{name.replace('_', '-')}={_as_text(value)}" for name, value in options.items()]


def _as_text(value):
    return ",".join(map("=".join, value.items())) if isinstance(value, dict) else value


def saved(frame, name):
    frame.to_csv(name, index=False)
    return name


def _saved_both(new, old):
    """A frame that is given twice is one file."""
    return saved(new, "new.csv"), "new.csv" if old is new else saved(old, "old.csv")


def _answer(run):
    try:
        result = run()
    except mq.InputError as error:
        return Answer("refused", str(error))
    return Answer("passed" if result.passed else "failed", str(result))


def _in_python(read):
    return lambda task, new, old: _answer(lambda: mq.compare(read(task, new), read(task, old)))


def _from_files(**how):
    def compare(task, new, old):
        new, old = _saved_both(new, old)
        return _answer(lambda: mq.compare(task.read(new, **how), old))

    return compare


def _by_gate_file(task, new, old):
    new, old = _saved_both(new, old)
    document = {
        "predictions": {"path": new, "task": task.name, **task.options},
        "gates": [{"metric": "no_regression", "baseline": old}],
    }
    Path("modelquality.yaml").write_text(yaml.safe_dump(document))
    return _answer(lambda: mq.check("modelquality.yaml"))


def _by_command(task, new, old):
    new, old = _saved_both(new, old)
    status, text = command("show", new, "--baseline", old, *flags(task))
    if status == 2:
        return Answer("refused", text)
    return Answer("failed" if "failed" in text else "passed", text)


def _lazy(frame):
    """Text beside numbers makes a column of text, as it does when a file is read."""
    mixed = [name for name in frame if pd.api.types.is_object_dtype(frame[name])]
    return pl.from_pandas(frame.astype(dict.fromkeys(mixed, "string"))).lazy()


READERS = {
    "arrays": lambda task, frame: task.build(**task.arrays(frame)),
    "frame": lambda task, frame: task.read(frame),
    "polars": lambda task, frame: task.read(_lazy(frame)),
    "relation": lambda task, frame: task.read(duckdb.from_arrow(_lazy(frame).collect().to_arrow())),
}
FILES = {
    "csv": _from_files(),
    "duckdb": _from_files(engine="duckdb"),
    "gate-file": _by_gate_file,
    "command": _by_command,
}
WAYS = {name: _in_python(read) for name, read in READERS.items()} | FILES
ENGINES = ("polars", "relation", "duckdb")


def for_ways(ways, tasks=TASKS):
    """Parametrize by `task`, and by `compare`, which takes it and two frames."""
    return pytest.mark.parametrize(
        ("task", "compare"),
        [
            pytest.param(task, WAYS[way], id=f"{task.id}-{way}")
            for task in tasks
            for way in ways
            if task.has_engines or way not in ENGINES
        ],
    )


every_way = for_ways(WAYS)
