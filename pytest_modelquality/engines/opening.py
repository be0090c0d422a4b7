"""From a lazy frame, or files, to a table in an engine, joined with its labels if need be.

With `engine="duckdb"`, DuckDB only ever sees Parquet. Text is parsed by the reader that serves
memory, and the shards are put together here, so that a file means the same with and without it.
"""

import atexit
import glob
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import narwhals as nw
from msgspec.structs import replace
from pyarrow import parquet

from ..base.arguments import one_of
from ..base.errors import InputError, import_extra
from ..base.files import shown
from ..base.records import Record
from ..base.wording import printable
from ..io.formats.arrow import period_types, read_parquet
from ..io.formats.bulk import copy_as_parquet
from ..io.formats.files import Format, Stamp, reading, stamp
from ..io.formats.text import read_delimited
from ..io.joining import Join
from ..io.roles import ColumnMatcher, Request
from ..io.sources import partitions_of, reader_for, refuse_odd_columns
from ..table.column import RowLocator
from ..table.naming import canonical
from ..table.table import Table, duplicate_name, duplicates
from .counting import GroupBy, check_ids, count, too_many_groups
from .dataset import EngineDataset
from .engine import Engine, Frame, showing_progress
from .joins import IdJoin
from .table import EngineTable, Origins, periods_in, with_plain_columns

_MAX_LABEL_PAIRS = 2_000_000
_MEMORY_LIMIT = "1GB"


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
        if join.own_labels and not data.scope.roles.names("y_pred"):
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
    join.refuse_moved_keys(by_id)
    theirs, mine, other = join.theirs.items(), predictions.origins, labels.origins
    aliases = {**predictions.aliases, **{new: labels.aliases[old] for new, old in theirs}}
    origins = Origins(
        {*mine.commas, *(new for new, old in theirs if old in other.commas)},
        {*mine.duplicates, *(new for new, old in theirs if old in other.duplicates)},
        {*mine.rounded, *(new for new, old in theirs if old in other.rounded)},
        [*mine.ends, *other.ends],
        {
            **mine.periods,
            **{new: other.periods[old] for new, old in theirs if old in other.periods},
        },
    )
    return EngineTable(by_id.inner, aliases, predictions.engine, origins)


def _refuse_disguised_predictions(join: Join, table: EngineTable) -> None:
    keys = {table.aliases[name]: table.raw(name) for name in [*join.own_labels, join.truth_name]}
    pairs = count(table, table.frame, GroupBy(keys), None, _MAX_LABEL_PAIRS)
    if pairs is None:
        raise too_many_groups(table, "The two columns of labels", "Name the model's as y_pred=.")
    join.refuse_disguised_predictions(lambda n: table.renamed(pairs.result, table.aliases[n], n))


class _Shard(Record):
    path: Path
    schema: Any
    ends: Table | None = None
    """Of a text file: its first and last rows."""
    decimal: str = "."

    @property
    def names(self) -> list[str]:
        return list(map(canonical, self.schema.names))


def scan(source: Path, files: Sequence[Path], written: Format, prefix: str) -> EngineTable:
    engine = Engine(RowLocator(shown(source), unit=""), _connection().query_progress)
    with showing_progress(shown(source), None):
        shards = [_shard(path, written) for path in files]
    partitions = partitions_of(source, files)
    pairs = list(zip(shards, partitions, strict=True))
    columns = [{*shard.names, *partition} - {""} for shard, partition in pairs]
    refuse_odd_columns(list(map(shown, files)), columns)
    if len({shard.decimal for shard in shards}) > 1:
        raise InputError(
            f"{printable(shown(source))}: the files do not all show the same decimal mark, and an "
            "engine needs one. Pass decimal=."
        )
    periods, *others = (period_types(shard.schema) for shard in shards)
    if any(types != periods for types in others):
        raise InputError(
            f"{printable(shown(source))}: the files do not all have the same kinds of pandas "
            "periods, and an engine needs one. Write them as text."
        )
    names = sorted(columns[0], key=[*shards[0].names, *partitions[0]].index)
    origins = Origins(
        commas=names if shards[0].decimal == "," else (),
        duplicates={name for shard in shards for name in duplicates(shard.names)},
        ends=[shard.ends for shard in shards if shard.ends],
        periods=periods,
    )
    # DuckDB casts the files of one scan to the first one's types, and a union to the widest.
    alike: dict[Any, list[_Shard]] = defaultdict(list)
    for shard, partition in pairs:
        alike[shard.schema.remove_metadata(), tuple(partition.items())].append(shard)
    with engine.answering():
        scans = [_scan(some, dict(partition), names) for (_, partition), some in alike.items()]
        union = _union(scans)
        origins = replace(origins, rounded={names[at] for at in _rounded(scans, union)})
        return EngineTable.of(nw.from_native(union), engine, prefix, names, origins)


def _shard(path: Path, written: Format) -> _Shard:
    reader = reader_for(path, written)
    with reading(shown(path), Exception):
        if reader is read_parquet:
            return _Shard(path, parquet.read_schema(path))
        if reader is read_delimited:
            return _copy_of(path, shown(path), stamp(path), written)
    raise InputError(
        f'{printable(shown(path))}: engine="duckdb" scans Parquet and CSV. '
        "Convert the files, or remove engine=."
    )


@cache
def _copy_of(path: Path, name: str, version: Stamp, written: Format) -> _Shard:
    target = _scratch() / f"{uuid4().hex}.parquet"
    return _Shard(target, *copy_as_parquet(path, name, written, target))


def _scan(shards: Sequence[_Shard], partition: Mapping[str, str], names: Sequence[str]) -> Any:
    duckdb = import_extra("duckdb", "duckdb", 'engine="duckdb"')
    # DuckDB would take brackets in a folder's name for a pattern.
    paths = [glob.escape(str(shard.path)) for shard in shards]
    places = {name: at for at, name in reversed(list(enumerate(shards[0].names, 1)))}
    columns = [
        duckdb.SQLExpression(f"#{places[name]}")
        if name in places
        else duckdb.ConstantExpression(partition[name])
        for name in names
    ]
    relation = _connection().read_parquet(paths, hive_partitioning=False)
    return relation.select(*(column.alias(f"c{at}") for at, column in enumerate(columns)))


def _union(scans: Sequence[Any]) -> Any:
    """In halves, since DuckDB limits how deeply a query nests."""
    half = len(scans) // 2
    return _union(scans[:half]).union(_union(scans[half:])) if half else scans[0]


def _rounded(scans: Sequence[Any], union: Any) -> Iterator[int]:
    """The columns in which the union's floats lose some of a scan's integers."""
    for at, kind in enumerate(map(str, union.types)):
        digits = {"FLOAT": 24, "DOUBLE": 53}.get(kind)
        wholes = [scan for scan in scans if digits and "INT" in str(scan.types[at])]
        beyond = f"abs(c{at}::DOUBLE) >= 2 ** {digits}"
        if any(scan.filter(beyond).limit(1).fetchall() for scan in wholes):
            yield at


@cache
def _scratch() -> Path:
    folder = tempfile.TemporaryDirectory(prefix="modelquality-")
    atexit.register(folder.cleanup)
    return Path(folder.name)


@cache
def _connection() -> Any:
    """One for the process, since only relations of one connection can be joined."""
    duckdb = import_extra("duckdb", "duckdb", 'engine="duckdb"')
    settings = {
        "memory_limit": _MEMORY_LIMIT,
        "temp_directory": str(_scratch() / "spill"),
        "preserve_insertion_order": False,
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    return connection
