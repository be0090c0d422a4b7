"""The baselines that tests have staged. They are written together, or not at all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..base.errors import InputError
from ..base.files import is_same_text, path_name, remove_leftovers, writing
from ..base.results import Run
from ..base.wording import name_list


class Updates:
    def __init__(self) -> None:
        # For each baseline: each distinct content, and the tests that gave it.
        self._staged: dict[Path, dict[bytes, set[str]]] = defaultdict(dict)

    def add(self, test: str, baselines: Iterable[tuple[Path, bytes]]) -> None:
        for target, content in baselines:
            self._staged[target].setdefault(content, set()).add(test)

    def forget(self, test: str) -> None:
        for contents in self._staged.values():
            for tests in contents.values():
                tests.discard(test)

    @property
    def targets(self) -> list[Path]:
        return [target for target, _ in self._wanted()]

    def changes(self) -> dict[Path, bytes]:
        """The files to write. Raises InputError if any of them must not be."""
        changes = {}
        for target, contents in self._wanted():
            from ..io.baselines import check_target

            if len(contents) > 1:
                tests = sorted(min(tests) for tests in contents.values())
                raise InputError(
                    f"{name_list(tests)} give the baseline {path_name(target)} different data. "
                    "Give each its own path."
                )
            (content,) = contents
            with writing(target):
                check_target(target)
                remove_leftovers(target)
                if not target.exists() or not is_same_text(target.read_bytes(), content):
                    changes[target] = content
        return changes

    def done(self, changes: dict[Path, bytes]) -> list[str]:
        notes = [
            f"baseline {path_name(target)}: {'updated' if target in changes else 'unchanged'}"
            for target in self.targets
        ]
        return notes or ["--modelquality-update: no selected test names a stored baseline"]

    def withheld(self, run: Run) -> list[str]:
        notes = [f"baseline {path_name(target)}: not updated" for target in self.targets]
        why = f"it takes a whole run that exits 0, and this one is {run.verdict}"
        return [*notes, f"--modelquality-update wrote nothing: {why}"]

    def _wanted(self) -> Iterator[tuple[Path, dict[bytes, set[str]]]]:
        for target, contents in sorted(self._staged.items()):
            if wanted := {content: tests for content, tests in contents.items() if tests}:
                yield target, wanted
