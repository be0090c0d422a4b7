"""The surroundings of a gate: what they ask of it, and how its outcome takes effect in them."""

import sys
import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from traceback import walk_stack
from typing import ParamSpec, Self, TypeVar

from ..base import recording
from ..base.errors import GateFailed
from ..base.recording import Recording, Settings
from ..base.records import Record
from ..base.results import Outcome
from ..base.wording import blanked
from ..reports.failure import failure_text

Arguments = ParamSpec("Arguments")
T = TypeVar("T")


class Context(Record):
    folder: Path
    """Where relative paths start."""
    running: Recording | None = None
    """Takes pictures and baselines, if the outcome joins others in a report."""

    @classmethod
    def current(cls) -> Self:
        """That of the running test, if there is one."""
        running = recording.current()
        return cls(running.file.parent if running else Path.cwd(), running)

    @property
    def settings(self) -> Settings:
        return self.running.settings if self.running else Settings()


def watched(function: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Its test hears of whatever it raises, even if a thread loses that or an xfail replaces it."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except Exception as error:
            recording.watch(error)
            if running := recording.current():
                running.last_error = error
            raise

    return call


def enforce(outcome: Outcome) -> None:
    if running := recording.current():
        running.outcomes.append((outcome.reworded(blanked), _calling_line(running.file)))
    elif outcome.excused:  # With no test running, no report will list it.
        warnings.warn(f"excused drop: {outcome.excused}", stacklevel=2)
    if outcome.failed:
        raise GateFailed(failure_text(outcome))


def _calling_line(file: Path) -> int | None:
    """The line of the test's file from which the assertion was called."""
    stack = walk_stack(sys._getframe())
    return next((line for frame, line in stack if frame.f_code.co_filename == str(file)), None)
