"""What all file formats share: opening and unpacking, errors, and columns fetched when used."""

import codecs
import gzip
import io
import os
import zlib
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar
from zipfile import BadZipFile, ZipFile

from ...base.arguments import one_of
from ...base.errors import InputError
from ...base.files import path_name
from ...base.records import ValueRecord
from ...base.wording import cause, counted, named, printable
from ...table.column import Column, RowLocator
from ...table.naming import THOUSANDS_MARKS
from ...table.table import StoredTable

Stamp = tuple[int, ...]

SMALL_FILE = 1 << 20
"""A file of up to this many bytes or characters is held whole."""
PIECE = 3 << 18
"""How many characters of a larger text are parsed at once. More cost time, in fresh memory."""

_THREADS = min(os.cpu_count() or 1, 4)
_Piece = TypeVar("_Piece")
_Parsed = TypeVar("_Parsed")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
_PACKED_AT_ONCE = 1 << 13
_HEAD = 1 << 18
_LINES_TO_CLOSE = 1000


class Format(ValueRecord):
    """How a file is written, as far as the user said."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    thousands: str | None = None
    named: frozenset[str] = frozenset()
    """The columns that the user named, by which a header can be told from a title."""
    role: str = "y_pred"
    """What a file of one nameless column holds."""
    header_line: int | None = None
    """Where the header is, in a file that this package wrote. Such a file has no short row."""
    widest_blank_row: float = 0
    """With up to so many columns, a row of blank cells is data. An empty line is one such cell."""

    def __post_init__(self) -> None:
        if self.sep is not None and (not isinstance(self.sep, str) or len(self.sep) != 1):
            raise InputError(f"sep must be one character, not {printable(repr(self.sep))}.")
        if self.sep in ('"', "\n", "\r"):
            raise InputError("sep cannot be a quote or a line end. Pass what is between values.")
        if self.decimal is not None:
            one_of(self.decimal, (".", ","), "decimal")
        if self.thousands is not None:
            marks = tuple(mark for mark in THOUSANDS_MARKS if mark != self.decimal)
            one_of(self.thousands, marks, "thousands")

    @property
    def codec(self) -> str:
        try:
            name = codecs.lookup(self.encoding or "utf-8").name
            "".encode(name)  # Some codecs, such as "hex", are not for text.
        except (LookupError, TypeError, ValueError):
            problem = f"There is no encoding {named(self.encoding)}."
            raise InputError(f'{problem} Try encoding="cp1252" or "utf-16".') from None
        return "utf-8-sig" if name == "utf-8" else name


def stamp(path: Path) -> Stamp:
    """Changes when the file does, even if it is replaced by a copy that keeps its dates."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def open_text(path: Path, written: Format, newline: str | None = None) -> IO[str]:
    codec = written.codec  # It may be refused, so it comes before the file is opened.
    return io.TextIOWrapper(open_bytes(path), codec, newline=newline)


def first_lines(stream: IO[str]) -> tuple[list[str], bool]:
    """Enough lines to show how a file is written, and whether it is small, so they are all."""
    lines = stream.readlines(max(SMALL_FILE, _HEAD) + 1)
    return lines, sum(map(len, lines)) <= SMALL_FILE


def pieces(stream: IO[str], quote: str | None = None) -> Iterator[str]:
    """The rest of a text, some whole lines at a time. An open `quote` has some lines to close."""
    while piece := stream.read(PIECE):
        piece += stream.readline()
        if quote and quote in piece and piece.count(quote) % 2:
            piece += "".join(_until_closed(islice(stream, _LINES_TO_CLOSE), quote))
        yield piece + stream.readline() if piece.endswith("\r") else piece  # \r\r\n stays whole.


def _until_closed(lines: Iterable[str], quote: str) -> Iterator[str]:
    for line in lines:
        yield line
        if line.count(quote) % 2:
            return


def parsed_ahead(
    texts: Iterable[_Piece], parse: Callable[[_Piece], _Parsed]
) -> Iterator[tuple[_Piece, _Parsed]]:
    """Each text and what `parse` makes of it, while other threads parse the next few."""
    pending: deque[tuple[_Piece, Future[_Parsed]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for text in texts:
            pending.append((text, pool.submit(parse, text)))
            if len(pending) > 2 * _THREADS:  # No thread waits while the caller works on one.
                oldest, work = pending.popleft()
                yield oldest, work.result()
        for text, work in pending:
            yield text, work.result()


def refuse_nul_bytes(line: str, place: str) -> None:
    """A write that failed leaves zeros where rows should be."""
    if line.startswith("\0") or line.endswith("\0"):
        raise InputError(
            f"{place}: there are NUL bytes in place of text, so the file is damaged or cut short. "
            'Export it again; or, if it is UTF-16, pass encoding="utf-16".'
        )


@contextmanager
def reading(name: str, *others: type[Exception]) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    damage: tuple[type[Exception], ...] = OSError, EOFError, zlib.error, *others
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{printable(name, 200)} is not {getattr(error, 'encoding', 'valid')} text. Save it as "
            'UTF-8; or name its encoding, as encoding="cp1252" or "utf-16", unless it is truth=.'
        ) from None
    except damage as error:
        if getattr(error, "errno", None):  # The system's own refusal says nothing of the contents.
            raise InputError(f"{printable(name, 200)} cannot be read: {cause(error)}.") from None
        raise InputError(
            f"{printable(name, 200)} cannot be read: {cause(error)}. It may be cut short, "
            "or not of the format that its extension says. Export it again."
        ) from None


def empty_file(name: str) -> InputError:
    problem = "is empty: it has no header and no rows. Check the step that writes it."
    return InputError(f"{printable(name, 200)} {problem}")


class LargeFile(StoredTable):
    """A file that is too large to hold whole. A column nobody expected costs another pass."""

    def __init__(self, names: Sequence[str], origin: RowLocator, path: Path | None) -> None:
        """With no `path`, the contents are in memory, and the file may change or go."""
        super().__init__(names, origin)
        self._stamps = {path: stamp(path)} if path else {}
        self._as_text: dict[int, Column] = {}
        self._as_numbers: dict[int, Column] = {}

    @abstractmethod
    def _fetch(self, text: set[int], numbers: set[int]) -> None:
        """Keep at least these columns: in `_as_text`, unless they lost their spelling."""

    def expect(self, text: Collection[str], numbers: Collection[str]) -> None:
        self._hold(
            {at for name in text for at in self._places[name]},
            {at for name in numbers for at in self._places[name]},
        )

    def column_at(self, at: int, numeric: bool = False) -> Column:
        self._hold(set() if numeric else {at}, {at})
        return self._as_numbers[at] if numeric and at in self._as_numbers else self._as_text[at]

    def _hold(self, text: set[int], numbers: set[int]) -> None:
        text = text.difference(self._as_text)
        numbers = numbers.difference(text, self._as_text, self._as_numbers)
        if text or numbers:
            with self._reading_again(min(text | numbers)):
                self._fetch(text, numbers)

    @contextmanager
    def _reading_again(self, at: int) -> Iterator[None]:
        if any(stamp(path) != then for path, then in self._stamps.items()):
            raise InputError(
                f"{printable(self.origin.name, 200)} has changed or gone since it was read, and "
                f"its column {printable(self._header[at])} was not kept. Read it again."
            )
        with reading(self.origin.name, Exception):
            yield


def extension(path: Path) -> str:
    """The extension that gives the format: ".csv" for p.csv.gz, and for a p.zip that holds one."""
    own = (path.with_suffix("") if compression(path) else path).suffix.lower()
    if compression(path) != ".zip":
        return own
    # Reading the archive will say what is wrong with it.
    with suppress(OSError, ValueError, NotImplementedError, BadZipFile), ZipFile(path) as archive:
        inner = {Path(name).suffix.lower() for name in _members(archive)}
        if len(inner) == 1 and "" not in inner:
            return inner.pop()
    return own or ".csv"


def compression(path: Path) -> str:
    return path.suffix.lower() if path.suffix.lower() in COMPRESSIONS else ""


def open_bytes(path: Path) -> Any:
    match compression(path):
        case ".gz":
            return gzip.open(path)
        case ".xz":
            return io.BufferedReader(_Blocks(_xz_blocks(path)))
        case ".bz2" | ".zst" as ending:  # Python's bz2 stops silently at a damaged later stream.
            import pyarrow as pa

            codec = "bz2" if ending == ".bz2" else "zstd"
            return io.BufferedReader(pa.input_stream(str(path), codec))
        case ".zip":
            with ZipFile(path) as archive:
                if len(names := _members(archive)) == 1:
                    return archive.open(names[0])
            raise InputError(
                f"{path_name(path)} holds {counted(len(names), 'file')}, and an "
                "archive must hold one. Unpack it, and name the file or the folder."
            )
    return path.open("rb")


def open_seekable(path: Path) -> IO[bytes]:
    """A binary format. It has its own compression, which a name like p.parquet.gz only records."""
    if compression(path) != ".zip":
        return path.open("rb")
    with open_bytes(path) as stream:
        return io.BytesIO(stream.read())


def _members(archive: ZipFile) -> list[str]:
    """Without folders, and without the hidden files that macOS adds."""
    names = (name for name in archive.namelist() if not name.endswith("/"))
    return [name for name in names if not Path(name).name.startswith(".")]


def _xz_blocks(path: Path) -> Iterator[bytes]:
    """`lzma.open` takes a later stream that is damaged, or follows padding, for the file's end."""
    import lzma  # Some builds of Python lack it.

    stream, packed = lzma.LZMADecompressor(), b""
    with path.open("rb") as file:
        while packed := packed or file.read(_PACKED_AT_ONCE):
            if stream.eof:
                if not (packed := packed.lstrip(b"\0")):
                    continue
                stream = lzma.LZMADecompressor()
            try:
                yield stream.decompress(packed)
            except lzma.LZMAError as error:
                raise OSError(str(error)) from None
            packed = stream.unused_data
    if not stream.eof:
        raise EOFError("it ends within a stream")


class _Blocks(io.RawIOBase):
    """Some blocks of bytes as one file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block = filter(None, blocks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, room: Any) -> int:
        if size := self._block.readinto(room):
            return size
        self._block = io.BytesIO(next(self._blocks, b""))
        return self._block.readinto(room)
