"""`engine="duckdb"`: Parquet or CSV files, scanned by an embedded DuckDB.

DuckDB only ever sees Parquet. Text is parsed by the reader that serves memory, and the shards are
put together here, so that no file means one thing with the engine and another without it.
"""

import atexit
import glob
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import narwhals as nw
from pyarrow import parquet

from ..base.errors import InputError, import_extra
from ..base.files import shown
from ..base.records import record
from ..base.wording import printable
from ..io.formats.arrow import period_types, read_parquet
from ..io.formats.bulk import copy_as_parquet
from ..io.formats.files import Format, Stamp, reading, stamp
from ..io.formats.text import read_delimited
from ..io.sources import partitions_of, reader_for, refuse_odd_columns
from ..table.locator import RowLocator
from ..table.naming import canonical
from ..table.table import Table, duplicates
from .engine import Engine, showing_progress
from .table import EngineTable, Origins

_MEMORY_LIMIT = "1GB"


@record
class _Shard:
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
    names = sorted(columns[0], key=[*shards[0].names, *partitions[0]].index)
    origins = Origins(
        commas=names if shards[0].decimal == "," else (),
        duplicates={name for shard in shards for name in duplicates(shard.names)},
        ends=[shard.ends for shard in shards if shard.ends],
        periods=_shared_periods(shards, source),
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
    schema, ends, decimal = copy_as_parquet(path, name, written, target)
    return _Shard(target, schema, ends, decimal)


def _shared_periods(shards: Sequence[_Shard], source: Path) -> dict[str, str]:
    first, *others = (period_types(shard.schema) for shard in shards)
    if any(types != first for types in others):
        raise InputError(
            f"{printable(shown(source))}: the files do not all have the same kinds of pandas "
            "periods, and an engine needs one. Write them as text."
        )
    return first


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
