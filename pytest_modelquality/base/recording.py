"""The link between an assertion and the test that is running it.

Every pytest run imports this module, so it imports next to nothing.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from .results import Figures, Outcome

    Outcomes = list[tuple[Outcome, int | None]]
    Staged = set[tuple[Path, bytes]]

ATTRIBUTE = "modelquality"
"""Where a test's report carries its recording, in plain text and bytes, which xdist can send."""
CASE_ATTRIBUTE = "modelquality_case"
"""Where it carries the rows of `record_prediction`, likewise."""


class Before(Protocol):
    """The project's files before the change under test."""

    name: str

    def is_new(self, path: Path) -> bool: ...

    def replaced(self, path: Path) -> Path | None: ...


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a run asks of its gates."""

    update: bool = False
    base: Before | None = None
    digests: bool = False
    figures: bool = False
    drawn: set[object] = field(default_factory=set)
    terminal: int | None = None
    """A descriptor that still reaches the screen while pytest captures the tests' output."""


class Recording:
    """What the gates of the running test have found so far."""

    def __init__(self, file: Path, settings: Settings) -> None:
        self.file = file
        self.settings = settings
        self.outcomes: Outcomes = []
        self.figures: list[Figures] = []
        self.baselines: Staged = set()
        self.lasting: dict[object, tuple[Outcomes, Staged]] = {}
        """The outcomes and baselines of each fixture that outlives the test."""
        self.has_checked = self.has_failed_a_gate = False
        self.thread = threading.current_thread()
        self.errors_in_threads: list[Exception] = []
        self.last_error: Exception | None = None
        """The last that the library raised."""

    @property
    def is_empty(self) -> bool:
        return not (self.outcomes or self.figures or self.baselines)

    def begin_attempt(self) -> None:
        """After the fixtures: those of an earlier attempt that are still set up count again."""
        self.last_error = None
        for outcomes, baselines in self.lasting.values():
            present = set(map(id, self.outcomes))
            self.outcomes += [one for one in outcomes if id(one) not in present]
            self.baselines |= baselines

    def stage(self, path: Path, content: bytes) -> None:
        """Hand over a baseline's new content, to be written if the run ends well."""
        self.baselines.add((path.resolve(), content))


# Stacks, because pytest runs can nest. Not ContextVars, which are empty in a test's threads.
stack: list[Recording] = []
starting_folders: list[Path] = []


def current() -> Recording | None:
    return stack[-1] if stack else None


def watch(error: Exception) -> None:
    """Remember an error from another thread, where it may never reach the test."""
    running = current()
    if running and running.thread is not threading.current_thread():
        running.errors_in_threads.append(error)
