"""Taking a path from a user, naming a file in a message, and replacing files whole."""

import errno
import os
import re
import shutil
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from . import recording
from .errors import InputError
from .wording import cause, printable

# Path("s3://b") keeps only one slash, and fsspec chains schemes with "::". One letter is a drive.
_URL = re.compile(r"((?:\w+::)*[A-Za-z][\w+.-]+):[/\\]")
_STARTED = time.time()
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
"""How a file starts that Git LFS has not fetched."""


def located(path: str | os.PathLike[str], folder: Path | None = None) -> Path:
    """Any path that a user gives. A relative one starts at `folder`, or the working directory."""
    if url := _URL.match(os.fspath(path)):
        # Only the scheme is shown: the rest may hold a password or a signature.
        raise InputError(
            f"{printable(url[1])}://... is a URL, and only local files are read and written. "
            "Copy the file to or from there in a step of its own, and give the local path."
        )
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        raise InputError(
            f"{printable(os.fspath(path), 200)} cannot be a file's name in this locale. "
            "Set PYTHONUTF8=1."
        ) from None
    return ((folder or Path()) / Path(path).expanduser()).absolute()


def shown(path: Path) -> str:
    """A short path to a file: from where pytest was started, even if a test has moved since."""
    path = Path(os.path.normpath(path))
    for folder in (*recording.starting_folders[-1:], Path.cwd()):
        if path.is_relative_to(folder):
            return path.relative_to(folder).as_posix()
    return path.as_posix()


def path_name(path: Path) -> str:
    """As a message gives it."""
    return printable(shown(path), 200)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain whatever keeps a file from being written."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            reason = "the disk is full. Free some space, and run again"
        else:
            reason = f"{error.strerror or cause(error)}. Check the path and its permissions"
        raise InputError(f"{path_name(path)} cannot be written: {reason}.") from None


def is_same_text(one: bytes, other: bytes) -> bool:
    """Whatever git has done to the line ends of either."""
    return one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")


def install(content: bytes, path: Path) -> None:
    """Readers see the old file or the new one, never part of either."""
    with installing({path: content}):
        pass


@contextmanager
def installing(contents: Mapping[Path, bytes]) -> Iterator[None]:
    """Replace all the files or none: if anything raises, the block too, the old ones return."""
    with ExitStack() as cleanup, ExitStack() as rollback:
        # All that needs room on the disk is done before any file changes.
        swaps = [_prepare(path.resolve(), content, cleanup) for path, content in contents.items()]
        for path, new, old in swaps:
            rollback.callback(_undo, path, new, old)
            with writing(path):
                new.replace(path)
        yield
        rollback.pop_all()


def remove_leftovers(path: Path) -> None:
    """What a killed process left of its replacement of a file. A newer one may still be at work."""
    for scratch in path.parent.glob(f"{_scratch_prefix(path)}*"):
        with suppress(OSError):
            if scratch.stat().st_ctime < _STARTED:
                scratch.unlink()


def _scratch_prefix(path: Path) -> str:
    return f".modelquality-{zlib.crc32(os.fsencode(path.name)):08x}-"


def _prepare(path: Path, content: bytes, cleanup: ExitStack) -> tuple[Path, Path, Path]:
    """A file, and beside it its new content and a copy of its old."""
    new = path.with_name(f"{_scratch_prefix(path)}{os.urandom(6).hex()}.new")
    old = new.with_suffix(".old")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_leftovers(path)
        with new.open("xb") as stream:
            cleanup.callback(new.unlink, missing_ok=True)
            cleanup.callback(old.unlink, missing_ok=True)
            if path.exists():
                shutil.copy2(path, old)
                shutil.copymode(path, new)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
    return path, new, old


def _undo(path: Path, new: Path, old: Path) -> None:
    if new.exists():  # It never took the file's place.
        return
    if old.exists():
        old.replace(path)
    else:
        path.unlink()
