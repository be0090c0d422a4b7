"""Unpacking a file, as its last extension says."""

import gzip
import io
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ...base.errors import InputError
from ...base.files import shown
from ...base.wording import counted, printable

if TYPE_CHECKING:
    from zipfile import ZipFile

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
_PACKED_AT_ONCE = 1 << 16


def extension(path: Path) -> str:
    """The extension that gives the format: ".csv" for p.csv.gz, and for a p.zip that holds one."""
    if compression(path) == ".zip":
        from zipfile import BadZipFile, ZipFile

        try:
            with ZipFile(path) as archive:
                inner = {Path(name).suffix.lower() for name in _members(archive)}
            if len(inner) == 1 and "" not in inner:
                return inner.pop()
        except (OSError, ValueError, NotImplementedError, BadZipFile):
            pass  # Reading it will say what is wrong.
        return path.with_suffix("").suffix.lower() or ".csv"
    return (path.with_suffix("") if compression(path) else path).suffix.lower()


def compression(path: Path) -> str:
    return path.suffix.lower() if path.suffix.lower() in COMPRESSIONS else ""


def is_gzip(path: Path) -> bool:
    return compression(path) == ".gz"


def open_bytes(path: Path) -> Any:
    match compression(path):
        case ".gz":
            return gzip.open(path)
        case ".xz":
            return io.BufferedReader(XzFile(path))
        case ".bz2" | ".zst" as ending:  # Python's bz2 stops silently at a damaged later stream.
            import pyarrow as pa

            codec = "bz2" if ending == ".bz2" else "zstd"
            return io.BufferedReader(pa.input_stream(str(path), codec))
        case ".zip":
            return _open_member(path)
    return path.open("rb")


def open_seekable(path: Path) -> IO[bytes]:
    """A binary format. It has its own compression, which a name like p.parquet.gz only records."""
    if compression(path) != ".zip":
        return path.open("rb")
    with _open_member(path) as stream:
        return io.BytesIO(stream.read())


def _open_member(path: Path) -> IO[bytes]:
    from zipfile import ZipFile

    with ZipFile(path) as archive:
        if len(names := _members(archive)) != 1:
            raise InputError(
                f"{printable(shown(path), 200)} holds {counted(len(names), 'file')}, and an "
                "archive must hold one. Unpack it, and name the file or the folder."
            )
        return archive.open(names[0])


def _members(archive: "ZipFile") -> list[str]:
    """Without folders, and without the hidden files that macOS adds."""
    names = (name for name in archive.namelist() if not name.endswith("/"))
    return [name for name in names if not Path(name).name.startswith(".")]


class XzFile(io.RawIOBase):
    """`lzma.open` takes a later stream that is damaged, or follows padding, for the file's end."""

    def __init__(self, path: Path) -> None:
        import lzma  # Some builds of Python lack it.

        self._lzma = lzma
        self._file, self._stream = path.open("rb"), lzma.LZMADecompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, room: Any) -> int:
        while (packed := self._next_input()) is not None:
            try:
                content = self._stream.decompress(packed, len(room))
            except self._lzma.LZMAError as error:
                raise OSError(str(error)) from None
            if content:
                room[: len(content)] = content
                return len(content)
        return 0

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()

    def _next_input(self) -> bytes | None:
        """None after the last stream."""
        if self._stream.eof:
            packed = self._stream.unused_data
            while not (packed := packed.lstrip(b"\0")):
                if not (packed := self._file.read(_PACKED_AT_ONCE)):
                    return None
            self._stream = self._lzma.LZMADecompressor()
            return packed
        if not self._stream.needs_input:
            return b""
        if not (packed := self._file.read(_PACKED_AT_ONCE)):
            raise EOFError("it ends within a stream")
        return packed
