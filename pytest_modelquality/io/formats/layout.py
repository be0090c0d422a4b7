"""Where the records lie in a piece of delimited text, told without parsing its cells."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.records import Record
from .dialect import cells_of_line

_LONE_RETURN = re.compile(rb"\r(?!\r?\n)")


class Layout(Record):
    lines: int
    last_row: list[str]
    starts: Any = None
    """The line on which each record starts, counting from 0; unless each line is a record."""

    @property
    def records(self) -> int:
        return self.lines if self.starts is None else len(self.starts)

    def lines_from(self, first: int) -> Sequence[int]:
        return range(first, first + self.lines) if self.starts is None else first + self.starts


def layout_of(content: bytes, sep: str) -> Layout | None:
    """None if the text has a form that Arrow would read otherwise than the csv module does."""
    has_quotes = b'"' in content
    if sep == " " or not sep.isascii() or b"\0" in content or (has_quotes and b'\\"' in content):
        return None
    ends_a_line = np.frombuffer(content, np.uint8)[:-1] == ord("\n")
    starts, last_start = None, content.rfind(b"\n", 0, -1) + 1
    if has_quotes and (quotes := _sound_quotes(content, sep)) is not None:
        line_starts = np.append(0, np.flatnonzero(ends_a_line) + 1)
        starts_a_record = quotes.searchsorted(line_starts) % 2 == 0
        # Tabs are often written with no quoting, and then two stray quotes can pair up.
        if sep != "\t" and not starts_a_record.all():
            starts = np.flatnonzero(starts_a_record)
            last_start = int(line_starts[starts[-1]])
    elif has_quotes and (_has_spaced_quote(content, sep) or _LONE_RETURN.search(content)):
        return None
    # Arrow lets a quote stay open at the end.
    last_row = cells_of_line(content[last_start:].decode(), sep)
    return Layout(1 + int(np.count_nonzero(ends_a_line)), last_row, starts) if last_row else None


def _sound_quotes(content: bytes, sep: str) -> Array | None:
    """Where the quotes are, if each opens a value, closes one or is doubled, in plain lines."""
    letters = np.frombuffer(content + b"\n", np.uint8)  # That also stands before the first letter.
    quotes = np.flatnonzero(letters == ord('"'))
    outside = np.append(letters[quotes[::2] - 1], letters[quotes[1::2] + 1])
    is_stray = len(quotes) % 2 or outside.tobytes().translate(None, f'{sep}"\r\n'.encode())
    has_odd_ends = b"\r" in content and content.count(b"\r") > content.count(b"\r\n")
    return None if is_stray or has_odd_ends else quotes


def _has_spaced_quote(content: bytes, sep: str) -> bool:
    before_a_value = rf'(?:^|[\n{re.escape(sep)}]) +"'.encode()
    return b' "' in content and re.search(before_a_value, content) is not None
