"""From a lazy frame, or files, to a table in an engine, joined with its labels if need be."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import narwhals as nw

from ..base.arguments import one_of
from ..base.errors import InputError
from ..base.wording import printable
from ..io.formats.files import Format
from ..io.joining import Join
from ..io.roles import ColumnMatcher, Request
from ..table.locator import RowLocator
from ..table.naming import canonical
from ..table.table import duplicate_name, duplicates
from .counting import GroupBy, check_ids, count, too_many_groups
from .dataset import EngineDataset
from .duck import scan
from .engine import Engine, Frame
from .joins import IdJoin
from .table import EngineTable, Origins, periods_in, with_plain_columns

_MAX_LABEL_PAIRS = 2_000_000


def open_tables(
    sources: Sequence[Any],
    files: Sequence[Sequence[Path]],
    engine: str | None,
    formats: Sequence[Format],
) -> list[EngineTable]:
    if engine is not None:
        one_of(engine, ("duckdb",), "engine")
    return list(map(partial(_table, engine), formats, sources, files, ("c", "t")))


def surveyed(
    tables: Sequence[EngineTable],
    request: Request,
    survey: Callable[[EngineTable, ColumnMatcher], EngineDataset],
    is_baseline: bool,
) -> EngineDataset:
    """A task's survey of the table, with the checks on its ids."""
    table, *labels = tables
    with table.engine.answering():
        if not labels:
            data = survey(table, ColumnMatcher(table, request))
            if ids := data.scope.roles.names("ids"):
                check_ids(data.table, ids, data.size)
            return data
        join = Join(table, labels[0], request)
        table = _joined(join, table, labels[0], is_baseline)
        data = survey(table, ColumnMatcher(table, join.request))
        if not data.scope.roles.names("y_pred"):
            _refuse_disguised_predictions(join, table)
        return data


def _table(
    engine: str | None, written: Format, source: Any, files: Sequence[Path], prefix: str
) -> EngineTable:
    if files and engine:
        return scan(source, files, written, prefix)
    runner = Engine(RowLocator("lazy frame" if prefix == "c" else "truth", unit=""))
    with runner.answering():
        given = _lazy_frame(source)
        periods = {canonical(name): kind for name, kind in periods_in(given).items()}
        frame = with_plain_columns(given)
        names = list(map(canonical, frame.collect_schema().names()))
        if repeated := duplicates(names) - {""}:
            raise duplicate_name(min(repeated), runner.origin)
        return EngineTable.of(frame, runner, prefix, names, Origins(periods=periods))


def _lazy_frame(source: Any) -> Frame:
    try:
        frame = nw.from_native(source, pass_through=True)
    except ImportError as error:
        raise InputError(
            f"This lazy frame needs another package: {printable(error, 300)}"
        ) from None
    if not isinstance(frame, nw.LazyFrame):
        raise InputError(
            "Rows are never moved between memory and an engine. Give the predictions and truth= "
            'both as lazy frames of one engine, or both as files with engine="duckdb".'
        )
    return frame


def _joined(
    join: Join, predictions: EngineTable, labels: EngineTable, is_baseline: bool
) -> EngineTable:
    tables = predictions, labels
    by_id = IdJoin.of(tables, [table.frame for table in tables], join.ids)
    for table, ids in zip(tables, join.ids, strict=True):
        check_ids(table, ids)
    for side in (1,) if is_baseline else (1, 0):
        if missing := by_id.missing_from(side):
            raise join.unmatched(*missing, side == 1, printable(tables[1 - side].origin.name))
    if not join.trusts_ids:
        by_id.refuse_moved_keys(join.no_keys)
    # Each column of the joined table that comes from the labels, and its name there.
    theirs = {join.truth_name: join.truth} | {name: name for name in join.further}
    aliases = {**predictions.aliases, **{new: labels.aliases[old] for new, old in theirs.items()}}
    mine, other = predictions.origins, labels.origins

    def merged(ours: Collection[str], of_labels: Collection[str]) -> set[str]:
        return {*ours, *(new for new, old in theirs.items() if old in of_labels)}

    origins = Origins(
        merged(mine.commas, other.commas),
        merged(mine.duplicates, other.duplicates),
        merged(mine.rounded, other.rounded),
        [*mine.ends, *other.ends],
        {
            **mine.periods,
            **{new: other.periods[old] for new, old in theirs.items() if old in other.periods},
        },
    )
    return EngineTable(by_id.inner, aliases, predictions.engine, origins)


def _refuse_disguised_predictions(join: Join, table: EngineTable) -> None:
    if not join.own_labels:
        return
    keys = {table.aliases[name]: table.raw(name) for name in [*join.own_labels, join.truth_name]}
    pairs = count(table, table.frame, GroupBy(keys), None, _MAX_LABEL_PAIRS)
    if pairs is None:
        raise too_many_groups(table, "The two columns of labels", "Name the model's as y_pred=.")
    join.refuse_disguised_predictions(lambda n: table.renamed(pairs.result, table.aliases[n], n))
