"""The project as it was at another commit, from the real git."""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..base.errors import InputError
from ..base.files import LFS_POINTER, install, is_same_text
from ..base.records import ValueRecord
from ..base.wording import named, printable

_LINK_MODE = "120000"
_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
# Git sets these for a hook. They are for its working directory, and mislead git in any other.
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# GitHub, GitLab, Azure Pipelines, CircleCI, Buildkite, Bitbucket and Jenkins.
_CI_COMMITS = (
    "GITHUB_SHA",
    "CI_COMMIT_SHA",
    "BUILD_SOURCEVERSION",
    "CIRCLE_SHA1",
    "BUILDKITE_COMMIT",
    "BITBUCKET_COMMIT",
    "GIT_COMMIT",
)
_MOST_LINKS_FOLLOWED = 40  # They may form a loop.


class FileChange(NamedTuple):
    """A file that differs from a commit's: added if it has no old name, deleted if no new."""

    old: Path | None
    new: Path | None


class Version(NamedTuple):
    commit: str
    date: str
    subject: str
    path: Path
    """The file's name at the time."""


class Repository(ValueRecord):
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        return cls(Path(_text(_git(folder, "rev-parse", "--show-toplevel"))).resolve())

    @property
    def is_shallow(self) -> bool:
        return _answer(self.root, "rev-parse", "--is-shallow-repository") == "true"

    def merge_base(self, ref: str) -> str:
        """The last commit that HEAD shares with a branch, tag or commit."""
        if not ref or ref.startswith("-"):
            raise InputError(f"{named(ref)} is no git ref. Name a branch, such as origin/main.")
        commit = _answer(self.root, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        if not commit:
            remedy = _DEEPEN if self.is_shallow else "Check its spelling, or fetch it."
            raise InputError(f"git knows no commit {named(ref)}. {remedy}")
        if not (base := _answer(self.root, "merge-base", commit, "HEAD")):
            remedy = _DEEPEN if self.is_shallow else "Name the branch that this one started from."
            raise InputError(f"{named(ref)} and HEAD have no commit in common. {remedy}")
        return base

    def blob(self, commit: str, path: Path, how: str = "blob") -> bytes:
        name = path.relative_to(self.root).as_posix()
        return _git(self.root, "cat-file", how, f"{commit}:{name}")

    def read(self, commit: str, path: Path) -> bytes:
        """What a checkout would write: line ends are converted, and Git LFS is asked."""
        content = self.blob(commit, path, "--filters")
        if content.startswith(LFS_POINTER):
            raise InputError(
                f"{printable(path.name, 200)} at {commit[:7]} is only a Git LFS pointer. Run "
                f"`git lfs install` and `git lfs fetch origin {commit}`."
            )
        return content

    def versions(self, path: Path) -> list[Version]:
        """The commits of this branch that wrote a file, oldest first, under earlier names too."""
        walk = "--follow", "--first-parent", "--diff-merges=first-parent", "--root"
        output = "--name-status", "--no-show-signature", "-z", "--format=%x00/%H %cs %s"
        fields = iter(_fields(_git(self.root, "log", *walk, *output, "--", str(path))))
        versions, header = [], ""
        for field in fields:
            if field.startswith("/"):  # No status does.
                header = field[1:]
                continue
            status, name = field.strip()[0], next(fields)
            if status in "RC":
                name = next(fields)
            if status != "D":
                commit, date, subject = header.split(" ", 2)
                versions.append(Version(commit, date, subject, self.root / name))
            if status == "C":  # Git would go on to another file, which this one only resembles.
                break
        return versions[::-1]


def commit_of(folder: Path) -> str:
    """What is checked out there; else what the CI service says; else nothing."""
    answers = _answer(folder, "rev-parse", "HEAD"), *(os.environ.get(n, "") for n in _CI_COMMITS)
    return next((answer for answer in answers if re.fullmatch("[0-9a-f]{7,64}", answer)), "")


def _git(folder: Path, *arguments: str) -> bytes:
    command = ["git", "-C", str(folder), "--literal-pathspecs", "--no-optional-locks", *arguments]
    env = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
    try:
        return subprocess.check_output(command, env=env, stdin=DEVNULL, stderr=PIPE)
    except FileNotFoundError:
        raise InputError("git is not installed, or not on the PATH. Install it.") from None
    except subprocess.CalledProcessError as error:
        said = printable(" ".join(_text(error.stderr).split()), 400)
    raise InputError(f"`git {arguments[0]}` failed in {printable(folder, 200)}: {said}")


def _answer(folder: Path, *arguments: str) -> str:
    """To a question that may have none."""
    try:
        return _text(_git(folder, *arguments))
    except (InputError, OSError):
        return ""


def _text(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")


def _fields(output: bytes) -> list[str]:
    return [field for field in _text(output).split("\0") if field.strip("\n")]


class MergeBase:
    """The project as it was where this branch left another."""

    def __init__(self, ref: str, folder: Path) -> None:
        self.repository = Repository.around(folder)
        self.commit = self.repository.merge_base(ref)
        self.name = f"{printable(ref)} ({self.commit[:7]})"
        self._scratch = TemporaryDirectory(prefix="modelquality-")

    def close(self) -> None:
        self._scratch.cleanup()

    @cached_property
    def changes(self) -> list[FileChange]:
        """From there to the files on disk, whether or not they are committed."""
        root = self.repository.root
        listed = _git(root, "diff", "--name-status", "--find-renames", "-z", self.commit, "--")
        fields, changes = iter(_fields(listed)), []
        for status in fields:
            old = root / next(fields)
            new = root / next(fields) if status.startswith("R") else old
            change = FileChange(None if status == "A" else old, new if new.exists() else None)
            changes.append(change)
        untracked = _fields(_git(root, "ls-files", "--others", "--exclude-standard", "-z"))
        return [*changes, *(FileChange(None, root / name) for name in untracked)]

    @cached_property
    def _former_names(self) -> dict[Path, Path | None]:
        return {new: old for old, new in self.changes if new}

    @cached_property
    def _files(self) -> dict[Path, bool]:
        """Those that it had, and whether each was a symbolic link."""
        root = self.repository.root
        listed = _fields(_git(root, "ls-tree", "-r", "-z", self.commit))
        return {root / one.partition("\t")[2]: one.startswith(_LINK_MODE) for one in listed}

    @cached_property
    def links(self) -> list[Path]:
        return [path for path, is_link in self._files.items() if is_link]

    def followed(self, path: Path) -> Path:
        """Where a path led before, through the links as they were."""
        path = Path(os.path.normpath(path.absolute()))
        for _ in range(_MOST_LINKS_FOLLOWED):
            if (link := next(filter(path.is_relative_to, self.links), None)) is None:
                break
            target = link.parent / _text(self.repository.blob(self.commit, link))
            path = Path(os.path.normpath(target / path.relative_to(link)))
        return path

    def is_new(self, path: Path) -> bool:
        """Whether git has no version of a file here, under any name."""
        return self._former(path) is None

    def replaced(self, path: Path) -> Path | None:
        """A copy of what a file held before, if the change has given it other content."""
        former = self._former(path)
        is_untouched = former == path.resolve() and former not in self._former_names
        if former is None or is_untouched or not path.is_file():
            return None
        copy = self.copy_of(former)
        return None if is_same_text(copy.read_bytes(), path.read_bytes()) else copy

    def copy_of(self, former: Path) -> Path:
        """It keeps its name, by which readers tell the format."""
        copy = self._scratch.name / former.relative_to(self.repository.root)
        if not copy.exists():
            install(self.repository.read(self.commit, former), copy)
        return copy

    def _former(self, path: Path) -> Path | None:
        """The file that this path gave at the merge base; or else its own earlier name."""
        today = path.resolve()
        names = filter(None, (self.followed(path), self._former_names.get(today), today))
        return next((name for name in names if name in self._files), None)
