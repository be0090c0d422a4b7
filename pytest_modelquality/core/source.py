"""Where a `Predictions` came from: for reports, and to read a baseline the same way."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..base.records import Record
from ..base.wording import printable


class InputFile(Record):
    path: Path
    stamp: object
    """What the file system said of it when it was read. Two names for one file have one stamp."""

    @cached_property
    def sha256(self) -> str:
        """Taken while reading, if a report is known to want it; or else when one asks."""
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @property
    def is_hashed(self) -> bool:
        return "sha256" in vars(self)


class Source(Record):
    name: str
    options: Mapping[str, Any]
    """The keywords of `read_predictions` that would read a sibling file alike."""
    columns: str = ""
    path: str = ""
    """The full path or pattern, if the rows came from files."""
    files: Sequence[InputFile] = ()
    truth_files: Sequence[InputFile] = ()
    roles: Mapping[str, Any] = {}
    """The keywords that name the columns which were read."""
    views: tuple[str, ...] = ()
    filters: frozenset[tuple[str, tuple[str, ...]]] = frozenset()
    """Each column that `where` has narrowed, and the values that it kept."""
    is_stored_baseline: bool = False
    way_to_look: str = ""
    """How to see rows that are in no file, and that the user's code does not hold."""

    def is_nested_with(self, other: "Source") -> bool:
        """Whether `where` has narrowed one of the two in every way that it has the other."""
        return self.filters <= other.filters or other.filters <= self.filters

    @property
    def title(self) -> str:
        """The name, and how the data is viewed."""
        views, threshold = list(self.views), self.options.get("threshold")
        if isinstance(threshold, Mapping):
            each = ", ".join(f"{name}={cutoff:g}" for name, cutoff in threshold.items())
            views.append(f"thresholds {printable(each, 200)}")
        elif threshold is not None:
            views.append(f"threshold {threshold:g}")
        return ", ".join([printable(self.name, 200), *views])
