"""From a lazy frame, or files, to a table in an engine, joined with its labels if need be.

With `engine="duckdb"`, DuckDB only ever sees Parquet. Text is parsed by the reader that serves
memory, and the shards are put together here, so that a file means the same with and without it.
"""

import atexit
import glob
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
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
from ..table.containers import period_type
from ..table.naming import canonical
from ..table.table import Table, duplicate_name, duplicates
from .counting import MAX_CELLS, GroupBy, count, too_many_groups
from .dataset import EngineDataset
from .engine import Engine, showing_progress
from .ids import IdJoin, check_ids
from .table import EngineTable, Field

_MEMORY_LIMIT = "1GB"


def open_table(
    source: Any, files: Sequence[Path], written: Format, engine: str | None
) -> EngineTable:
    if engine is not None:
        one_of(engine, ("duckdb",), "engine")
    if files and engine:
        return _of_files(source, files, written)
    runner = Engine(RowLocator("truth" if written.role == "y_true" else "lazy frame", unit=""))
    with runner.answering():
        return _of_frame(source, runner)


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
            if ids := data.roles.names("ids"):
                check_ids(data.table, ids, data.size)
            return data
        join = Join(table, labels[0], request)
        table = _with_labels(join, tables, is_baseline)
        data = survey(table, ColumnMatcher(table, join.request))
        if join.own_labels and not data.roles.names("y_pred"):
            _refuse_disguised_predictions(join, table)
        return data


def _with_labels(join: Join, tables: Sequence[EngineTable], is_baseline: bool) -> EngineTable:
    by_id = IdJoin(tables, [table.frame for table in tables], join.ids)
    for table, ids in zip(tables, join.ids, strict=True):
        check_ids(table, ids)
    for side in (1,) if is_baseline else (1, 0):
        if missing := by_id.missing_from(side):
            raise join.unmatched(*missing, side == 1, printable(tables[1 - side].origin.name))
    join.refuse_moved_keys(by_id)
    predictions, labels = tables
    fields = {**predictions.fields, **{new: labels.fields[old] for new, old in join.theirs.items()}}
    return EngineTable(by_id.inner, fields, by_id.engine, [*predictions.parts, *labels.parts])


def _refuse_disguised_predictions(join: Join, table: EngineTable) -> None:
    query = GroupBy(table.keys(*join.own_labels, join.truth_name))
    if not (pairs := count(table, table.frame, query, None, MAX_CELLS)):
        raise too_many_groups(table, "The two columns of labels", "Name the model's as y_pred=.")
    join.refuse_disguised_predictions(pairs.column)


def _of_frame(source: Any, engine: Engine) -> EngineTable:
    """With a named index as a column, as in memory; and vectors and periods as Parquet has them."""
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
    library, native, periods = frame.implementation, frame.to_native(), {}
    if library.is_dask() and native.index.name not in (None, *native.columns):
        native = native.reset_index()
    if library.is_polars():  # Only it keeps the type of pandas' periods without their names.
        kinds = native.collect_schema().items()
        periods = {name: kind for name, dtype in kinds if (kind := period_type(dtype))}
        native = native.with_columns(import_module("polars").col(n).ext.storage() for n in periods)
    given = list(native.collect_schema() if library.is_polars() else native.columns)
    names, fields = list(map(canonical, given)), [Field(period=periods.get(n)) for n in given]
    if repeated := duplicates(names) - {""}:
        raise duplicate_name(min(repeated), engine.origin)
    aliases = [one.alias for one in fields]
    # Spark and older DuckDB take a dot in a name for a path, so there columns go by position.
    if library.is_duckdb():
        native = native.project(", ".join(f"#{at} AS {a}" for at, a in enumerate(aliases, 1)))
    elif library.is_spark_like():
        native = native.toDF(*aliases)
        for one in native.schema.fields:
            if type(one.dataType).__name__ == "VectorUDT":
                unwrapped = import_module("pyspark.sql.functions").unwrap_udt(native[one.name])
                native = native.withColumn(one.name, unwrapped)
    else:
        native = nw.from_native(native).rename(dict(zip(given, aliases, strict=True)))
    named = {name: one for name, one in zip(names, fields, strict=True) if name}
    return EngineTable(nw.from_native(native), named, engine).flattened()


class _Shard(Record):
    path: Path
    schema: Any
    ends: Table | None = None
    """Of a text file: its first and last rows."""
    decimal: str = "."

    @property
    def names(self) -> list[str]:
        return list(map(canonical, self.schema.names))


def _of_files(source: Path, files: Sequence[Path], written: Format) -> EngineTable:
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
    repeated = {name for shard in shards for name in duplicates(shard.names)}
    fields = {
        name: Field(shards[0].decimal, periods.get(name), is_duplicate=name in repeated)
        for name in names
    }
    # DuckDB casts the files of one scan to the first one's types, and a union to the widest.
    alike: dict[Any, list[_Shard]] = defaultdict(list)
    for shard, partition in pairs:
        alike[shard.schema.remove_metadata(), tuple(partition.items())].append(shard)
    with engine.answering():
        scans = [_scan(some, dict(partition), fields) for (_, partition), some in alike.items()]
        union = _union(scans)
        for at, name in enumerate(names):
            fields[name] = replace(fields[name], is_rounded=_is_rounded(scans, union, at))
        ends = [shard.ends for shard in shards if shard.ends]
        return EngineTable(nw.from_native(union), fields, engine, ends).flattened()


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


def _scan(
    shards: Sequence[_Shard], partition: Mapping[str, str], fields: Mapping[str, Field]
) -> Any:
    duckdb = import_module("duckdb")
    # DuckDB would take brackets in a folder's name for a pattern.
    paths = [glob.escape(str(shard.path)) for shard in shards]
    columns = {name: duckdb.ConstantExpression(value) for name, value in partition.items()}
    for at, name in reversed(list(enumerate(shards[0].names, 1))):
        columns[name] = duckdb.SQLExpression(f"#{at}")
    relation = _connection().read_parquet(paths, hive_partitioning=False)
    return relation.select(*(columns[name].alias(one.alias) for name, one in fields.items()))


def _union(scans: Sequence[Any]) -> Any:
    """In halves, since DuckDB limits how deeply a query nests."""
    half = len(scans) // 2
    return _union(scans[:half]).union(_union(scans[half:])) if half else scans[0]


def _is_rounded(scans: Sequence[Any], union: Any, at: int) -> bool:
    """Whether the union's floats in a column lose some of a scan's integers."""
    digits = {"FLOAT": 24, "DOUBLE": 53}.get(str(union.types[at]))
    wholes = (scan for scan in scans if digits and "INT" in str(scan.types[at]))
    return any(
        scan.filter(f"abs({scan.columns[at]}::DOUBLE) >= 2 ** {digits}").limit(1).fetchall()
        for scan in wholes
    )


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
    connection.execute("SET TimeZone = 'UTC'")
    return connection
