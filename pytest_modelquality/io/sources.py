"""From a path, a pattern or a folder to its files, none left out and none twice; then a table."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

from ..base.errors import InputError
from ..base.files import LFS_POINTER, path_name, shown
from ..base.wording import listing, name_list, named, printable, suggestion
from ..table.coding import Coded
from ..table.column import Column, RowLocator, concatenate
from ..table.naming import natural_order
from ..table.table import Table
from .formats.files import (
    COMPRESSIONS,
    Format,
    compression,
    empty_file,
    extension,
    open_bytes,
    reading,
)

# From an extension to the function in `formats` that reads it, imported only when it is needed.
READERS = {
    ".csv": "text.read_delimited",
    ".tsv": "text.read_delimited",
    ".txt": "text.read_lines",
    ".conll": "conll.read_conll",
    ".jsonl": "json_files.read_json",
    ".ndjson": "json_files.read_json",
    ".jsonlines": "json_files.read_json",
    ".json": "json_files.read_json",
    ".parquet": "arrow.read_parquet",
    ".pq": "arrow.read_parquet",
    ".feather": "arrow.read_feather",
    ".arrow": "arrow.read_feather",
    ".arrows": "arrow.read_feather",
    ".xlsx": "workbook.read_workbook",
    ".npz": "numpy_files.read_numpy",
    ".npy": "numpy_files.read_numpy",
}

_BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TEXT = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".jsonlines")
# These formats keep the files of overwritten rows, and a log of which files still count.
_TABLE_LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}
_SIDECARS = (".bak", ".crc", ".dvc", ".lock", ".log", ".md", ".md5", ".sha1", ".sha256", ".yaml")
_PART = re.compile(r"(part\W)?[0-9]")  # As Hadoop and Hive name a shard: part-00000, 000000_0.


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def files_of(source: Path) -> list[Path]:
    """A name that exists is never taken for a pattern, whatever brackets it has."""
    if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return [source]
    base = _existing_part(source)
    with reading(shown(source)):
        files = _find_shards(source, base)
    files = [path for path in files if not _is_empty_part(path)] or files
    if not files:
        beside = [path.name for path in base.iterdir()] if base == source.parent else []
        raise InputError(
            f"No file is at {path_name(source)}."
            f"{suggestion(source.name, beside, named)} "
            "Check the path, and that the step which writes the predictions has run."
        )
    if len(kinds := sorted(set(map(extension, files)))) > 1:
        raise InputError(
            f"{printable(shown(source))} holds files of several formats ({name_list(kinds)}). "
            f"Pick the shards with a pattern, such as *{kinds[0]}."
        )
    return sorted(files, key=lambda path: natural_order(path.as_posix()))


def open_files(source: Path, files: Sequence[Path], written: Format) -> Table:
    if files == [source]:
        return open_file(source, written)
    tables = [open_file(path, written) for path in files]
    return Shards(tables, partitions_of(source, files), shown(source))


def open_file(path: Path, written: Format) -> Table:
    name = shown(path)
    # Parsers answer a damaged file with exceptions of every kind.
    with reading(name, Exception):
        return reader_for(path, written)(path, name, written)


def partitions_of(source: Path, files: Sequence[Path]) -> list[dict[str, str]]:
    base = _existing_part(source)
    return [_partition(path.relative_to(base)) for path in files]


def reader_for(path: Path, written: Format) -> Callable[[Path, str, Format], Table]:
    name = shown(path)
    with reading(name), path.open("rb") as stream:
        start = stream.read(len(LFS_POINTER))
    if not start:
        raise empty_file(name)
    if start == LFS_POINTER:
        raise InputError(
            f"{printable(name, 200)} is a Git LFS pointer, not the file. Run `git lfs pull`; "
            "on GitHub Actions, check out with `lfs: true`."
        )
    if reader := READERS.get(extension(path), READERS[".csv"] if written.sep else None):
        module, _, function = reader.partition(".")
        return getattr(import_module(f".formats.{module}", __package__), function)  # type: ignore[no-any-return]
    raise InputError(
        f"{printable(name, 200)}: the extension {named(extension(path))} is not one of "
        f"{', '.join(READERS)}. Save it as one of those, text perhaps compressed as "
        f"{', '.join(COMPRESSIONS)}; or, for delimited text, pass sep=."
    )


def _partition(path: Path) -> dict[str, str]:
    """The values that folders such as region=EU give to a file's rows."""
    pairs = (unquote(folder).partition("=") for folder in path.parts[:-1])
    return {key: "" if value == _BLANK_PARTITION else value for key, sign, value in pairs if sign}


def _is_empty_part(path: Path) -> bool:
    """Spark writes a text file for a partition that has no rows, too."""
    if not path.name.startswith("part-") or extension(path) not in _TEXT:
        return False
    with reading(shown(path), Exception), open_bytes(path) as stream:
        return not stream.read(1)


def _existing_part(source: Path) -> Path:
    return next(folder for folder in (source, *source.parents) if os.path.isdir(folder))  # noqa: PTH112


def _find_shards(source: Path, base: Path) -> list[Path]:
    found = _walk(base, {}) if base == source else _matches(source, base)
    shards = []
    for path in found:
        if _is_marker(path.relative_to(base), base == source):
            continue
        if not path.exists():
            raise _refusal(path, "is a link to nothing. Restore what it points to, or remove it")
        if path.is_file() and (base != source or _is_shard(path)):
            shards.append(path)
    _refuse_managed_table(shards)
    seen: dict[Path, Path] = {}
    for path in shards:
        _refuse_second_visit(path, seen)
    return shards


def _matches(source: Path, base: Path) -> list[Path]:
    pattern = source.relative_to(base).as_posix()
    if not set(pattern) & set("*?["):
        return []
    # Unlike Path.glob, this follows linked folders and lists links that lead nowhere.
    names = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207
    return [base / name for name in dict.fromkeys(names)]


def _walk(folder: Path, seen: dict[Path, Path]) -> Iterator[Path]:
    _refuse_second_visit(folder, seen)
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif not _is_hidden(path.name):
            yield from _walk(path, seen)


def _is_hidden(folder: str) -> bool:
    """_temporary is, and the partition _day=1 is not."""
    if folder.startswith("_"):
        return "=" not in folder
    return folder.startswith(".") and folder != ".."


def _is_marker(path: Path, is_in_folder: bool) -> bool:
    """Spark and Hadoop leave markers, checksums and unfinished parts beside the shards."""
    *folders, name = path.parts
    if any(map(_is_hidden, folders)):
        return True
    return name[0] == "." or (name[0] == "_" and (is_in_folder or extension(path) not in READERS))


def _is_shard(path: Path) -> bool:
    if extension(path) in READERS:
        return True
    endings = [ending.lower() for ending in path.suffixes]
    is_packed = any(ending in READERS for ending in endings) and endings[-1] not in _SIDECARS
    is_untyped = not extension(path) and (compression(path) or _PART.match(path.name))
    if is_packed or is_untyped:
        raise _refusal(
            path,
            "looks like a shard, in a form that cannot be read. Unpack or rename it; or pick the "
            "shards with a pattern",
        )
    return False


def _refuse_second_visit(path: Path, seen: dict[Path, Path]) -> None:
    first = seen.setdefault(path.resolve(), path)
    if first != path:
        raise _refusal(
            path,
            f"and {path_name(first)} are the same, through a link, so rows would "
            "count twice. Remove the link",
        )


def _refuse_managed_table(shards: Sequence[Path]) -> None:
    for folder in {folder for path in shards for folder in path.parents}:
        for kind, log in _TABLE_LOGS.items():
            if glob.glob(log, root_dir=folder):  # noqa: PTH207
                raise _refusal(
                    folder,
                    f"is a table in {kind} format, whose files include rows that were overwritten "
                    f"or deleted. Load it with a {kind} reader, and pass the frame",
                )


def _refusal(path: Path, problem: str) -> InputError:
    return InputError(f"{path_name(path)} {problem}.")


class Shards(Table):
    def __init__(
        self, tables: Sequence[Table], partitions: Sequence[Mapping[str, str]], name: str
    ) -> None:
        """`partitions` holds the values that each file has from folders such as region=EU."""
        columns = [
            {*table.names, *partition} - set(table.nested)
            for table, partition in zip(tables, partitions, strict=True)
        ]
        refuse_odd_columns([table.origin.name for table in tables], columns)
        names = [name for table in tables for name in table.names]
        super().__init__([*names, *partitions[0]], RowLocator(name))
        self._tables, self._partitions = tables, partitions

    @property
    def parts(self) -> Sequence[Table]:
        return self._tables

    def sample(self, name: str) -> Column:
        if any(name not in table.names for table in self._tables):
            return super().sample(name)
        samples = (table.sample(name) for table in self._tables)
        return next(filter(len, samples), self._tables[0].sample(name))

    def index(self) -> list[Column]:
        levels = zip(*(table.index() for table in self._tables), strict=False)
        return list(map(self._joined, levels))

    def expect(self, text: Collection[str], numbers: Collection[str]) -> None:
        for table in self._tables:
            table.expect(set(text) & set(table.names), set(numbers) & set(table.names))

    def column(self, name: str, numeric: bool = False) -> Column:
        parts = [
            table.column(name, numeric) if name in table.names else _constant(table, name, values)
            for table, values in zip(self._tables, self._partitions, strict=True)
        ]
        return self._joined(parts)

    def _joined(self, parts: Sequence[Column]) -> Column:
        parts = list(filter(len, parts)) or parts
        starts = accumulate(map(len, parts), initial=0)
        shards = [(start, part.origin) for start, part in zip(starts, parts, strict=False)]
        return concatenate(parts, RowLocator(self.origin.name, shards=shards))


def refuse_odd_columns(files: Sequence[str], columns: Sequence[set[str]]) -> None:
    for file, own in zip(files, columns, strict=True):
        if odd := own ^ columns[0]:
            raise InputError(
                f"{printable(file)} and {printable(files[0])} differ in the columns "
                f"{listing(sorted(odd))}. Shards must have the same columns: narrow the pattern "
                "to the predictions."
            )


def _constant(table: Table, name: str, partition: Mapping[str, str]) -> Column:
    rows = len(table.column(table.names[0], numeric=True))
    return Column(name, Coded.constant(partition.get(name), rows), table.origin)
