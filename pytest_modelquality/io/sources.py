"""From a path, a glob or a folder to the files that it means, and from those to a table."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

from ..base.errors import InputError
from ..base.files import shown
from ..base.wording import name_list, named, printable, suggestion
from ..table.naming import natural_order
from ..table.table import Table
from .folders import existing_part, find_shards
from .formats.compression import COMPRESSIONS, extension, open_bytes
from .formats.files import no_rows, reading
from .request import Format
from .shards import Shards

# From an extension to the function in `formats` that reads it, imported only when it is needed.
READERS = {
    ".csv": "delimited.read_delimited",
    ".tsv": "delimited.read_delimited",
    ".txt": "lines.read_lines",
    ".jsonl": "json_files.read_json_lines",
    ".ndjson": "json_files.read_json_lines",
    ".jsonlines": "json_files.read_json_lines",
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

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TEXT = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".jsonlines")


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def files_of(source: Path) -> list[Path]:
    """A name that exists is never taken for a pattern, whatever brackets it has."""
    if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return [source]
    base = existing_part(source)
    with reading(shown(source)):
        files = find_shards(source, READERS)
    files = [path for path in files if not _is_empty_part(path)] or files
    if not files:
        beside = [path.name for path in base.iterdir()] if base == source.parent else []
        raise InputError(
            f"No file is at {printable(shown(source), 200)}."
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
    base = existing_part(source)
    return [_partition(path.relative_to(base)) for path in files]


def reader_for(path: Path, written: Format) -> Callable[[Path, str, Format], Table]:
    name = shown(path)
    with reading(name), path.open("rb") as stream:
        start = stream.read(len(_LFS_POINTER))
    if not start:
        raise no_rows(name, is_empty=True)
    if start == _LFS_POINTER:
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
