"""The project as it was before the change under test."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ..base.files import install, is_same_text
from ..base.wording import printable
from .git import Change, Repository

_MOST_LINKS_FOLLOWED = 40  # They may form a loop.


@dataclass(eq=False)
class MergeBase:
    repository: Repository
    commit: str
    name: str

    def __post_init__(self) -> None:
        self._scratch = TemporaryDirectory(prefix="modelquality-")

    @classmethod
    def of(cls, ref: str, folder: Path) -> "MergeBase":
        repository = Repository.around(folder)
        commit = repository.merge_base(ref)
        return cls(repository, commit, f"{printable(ref)} ({commit[:7]})")

    def close(self) -> None:
        self._scratch.cleanup()

    @cached_property
    def changes(self) -> list[Change]:
        return self.repository.changes(self.commit)

    @cached_property
    def _former_names(self) -> dict[Path, Path | None]:
        return {new: old for old, new in self.changes if new}

    @cached_property
    def _files(self) -> dict[Path, bool]:
        return self.repository.files(self.commit)

    @cached_property
    def links(self) -> list[Path]:
        return [path for path, is_link in self._files.items() if is_link]

    def followed(self, path: Path) -> Path:
        """Where a path led before, through the links as they were."""
        path = Path(os.path.normpath(path.absolute()))
        for _ in range(_MOST_LINKS_FOLLOWED):
            if (link := next(filter(path.is_relative_to, self.links), None)) is None:
                break
            path = self.repository.target(self.commit, link) / path.relative_to(link)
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
