"""The ways in which a user would gate a model, through public names alone."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ruins import ruins
from tasks import Recipe
from training import RUNS

import pytest_modelquality as mq
from pytest_modelquality.cli.main import main


@contextlib.contextmanager
def comparison(tables, options):
    runs = [mq.read_predictions(table, **options) for table in tables]
    baseline = runs if len(runs) > 1 else runs[0]
    yield lambda table: mq.compare(mq.read_predictions(table, **options), baseline, scan=False)


@contextlib.contextmanager
def gates_of_init(tables, options):
    (table,) = tables
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            table.to_parquet("predictions.parquet", index=False)
            if main(["init", "predictions.parquet", *_flags(options)]):
                raise RuntimeError("init refused an honest model")
        yield lambda table: mq.check(Path(folder, "modelquality.yaml"), table)


def _flags(options):
    for name, value in options.items():
        if name == "values":
            yield f"--values={','.join(value)}"
            yield f"--better={','.join(f'{column}={way}' for column, way in value.items())}"
        else:
            yield f"--{name.replace('_', '-')}={value}"


@dataclass
class Way:
    title: str
    gate: Callable
    """From the accepted runs' tables and the reading options, a context that gives verdicts."""
    accepted_runs: int = 1


WAYS = {
    "default": Way("The default comparison", comparison),
    "init": Way("The gates that `init` writes", gates_of_init),
    "runs": Way("A baseline of five runs", comparison, accepted_runs=5),
}


@dataclass
class Verdicts:
    recipe: Recipe
    retrainings: list[str] = field(default_factory=list)
    """For each: "passed", "failed" or "refused"."""
    ruins: list[tuple[str, bool, str]] = field(default_factory=list)
    """For each: its harm, whether the test set shows it, and its verdict."""


def judge(recipe, way):
    """Runs take turns as the baseline. The others are retrainings, and one of them is ruined."""
    verdicts = Verdicts(recipe)
    tables = [recipe.table(output) for output in recipe.trained.outputs]
    for turn in range(RUNS):
        rows = recipe.test_rows(turn)
        order = [(turn + k) % RUNS for k in range(RUNS)]
        accepted, others = order[: way.accepted_runs], order[way.accepted_runs :]
        with way.gate([tables[run].iloc[rows] for run in accepted], recipe.options) as gate:
            verdicts.retrainings += [_verdict(gate, tables[run].iloc[rows]) for run in others]
            # On all the test rows, one run's ruins are much like another's.
            if recipe.rows or turn < 3:
                verdicts.ruins += [
                    (harm, is_shown, _verdict(gate, table))
                    for harm, table, is_shown in ruins(recipe, others[0], rows)
                ]
    return verdicts


def _verdict(gate, table):
    try:
        return "passed" if gate(table).passed else "failed"
    except mq.InputError:
        return "refused"
