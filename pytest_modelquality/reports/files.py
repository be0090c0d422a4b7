"""A report's file. It replaces only an earlier report, and never outlives the next run's start."""

import re
from contextlib import suppress
from pathlib import Path
from typing import get_args

from ..base.errors import InputError
from ..base.files import install, path_name, writing
from ..base.records import ValueRecord
from ..base.results import Run, RunVerdict
from .json_report import json_report
from .markdown import markdown_report

# How the reports of every release begin.
_OPENINGS = {
    "json": r'\{\s*"format": ?\d+,\s*"passed": ?(true|false),\s*"(verdict|checks)":',
    "markdown": r"## Model quality: ([a-z\d,() ]+\s+[\d,]+ checks?\b"
    r"|(passed|blocked|incomplete)[a-z\d,()\s]*\Z)",
    "html": r'\s*<!doctype html>\s*<html lang="en">\s*<head>(\s*<meta .*>)*\s*'
    r"<title>Model quality: [^<]*(</title>|[</tile]*\Z)",
}
KINDS = tuple(_OPENINGS)

# It needs no extra, since a missing extra is one of the ways in which a run stops.
_UNFINISHED_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Model quality: {run.verdict}</title>
</head>
<body>
<h1>Model quality: {run.verdict}</h1>
<p>{run.cause}</p>
</body>
</html>
"""


class ReportFile(ValueRecord):
    kind: str
    path: Path

    def claim(self) -> None:
        """Put an incomplete report in the file, for a run that never gets to write its own."""
        self._refuse_other_files()
        # Whatever keeps the file from being written is reported when the real report is.
        with suppress(InputError, OSError):
            if not self._is_a_stream:  # It cannot be written twice.
                self.write(self._of_no_gates("incomplete"))

    def render(self, run: Run) -> str:
        if self.kind == "html":
            from .html import html_report

            return html_report(run)
        return json_report(run) if self.kind == "json" else markdown_report(run)

    def write(self, text: str) -> None:
        self._refuse_other_files()
        content = text.encode(errors="backslashreplace")
        if not self._is_a_stream:
            with suppress(InputError):
                install(content, self.path)
                return
        # Also a file that cannot be replaced, such as one that is mounted into a container.
        with writing(self.path):
            self.path.write_bytes(content)

    def _of_no_gates(self, verdict: RunVerdict) -> str:
        run = Run([], verdict=verdict)
        return _UNFINISHED_PAGE.format(run=run) if self.kind == "html" else self.render(run)

    @property
    def _is_a_stream(self) -> bool:
        """A pipe, a device, or a name for one that is open, such as /dev/stdout."""
        is_special = self.path.exists() and not self.path.is_file()
        return is_special or self.path.parent in (Path("/dev"), Path("/dev/fd"))

    def _refuse_other_files(self) -> None:
        with writing(self.path):
            if not self.path.is_file():
                return
            with self.path.open("rb") as stream:
                opening = stream.read(2048).decode(errors="replace")
        # A full disk can cut a report before its opening ends.
        are_cut = (self._of_no_gates(one).startswith(opening) for one in get_args(RunVerdict))
        if not re.match(_OPENINGS[self.kind], opening) and not any(are_cut):
            raise InputError(
                f"{path_name(self.path)} is not an earlier {self.kind} report, and is "
                "never overwritten. Choose another path, or remove the file yourself."
            )
