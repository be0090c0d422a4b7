"""A YAML file as text with line numbers.

YAML's own typing is left out on purpose: it reads `no` as false, `010` as 8 and `1e-3` as text,
and lets a repeated key win silently.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import yaml

from ..base.errors import InputError
from ..base.files import path_name
from ..base.records import Record
from ..base.wording import named, printable

MAX_BYTES = 1_000_000
MAX_DEPTH = 20

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}. Flatten it."
# By what stands near a syntax error.
_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Replace the no-break space with a plain one.",
    "```": "Remove the code fence.",
    "": "Check the indentation, and quote any text that holds : # , or brackets.",
}
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Span = tuple[tuple[int, int], ...]
"""The line and column, from 0, at which a value starts and at which it ends."""


class GateFileError(InputError):
    """A mistake in a gate file. The message starts with `file:line`."""


class Node(Record):
    file: str
    line: int
    value: "str | list[Node] | dict[str, Node]" = ""
    is_quoted: bool = False
    key_line: int = 0
    span: Span = ()

    @property
    def plain(self) -> Any:
        """Its text, or its list or mapping of text."""
        if isinstance(self.value, dict):
            return {key: item.plain for key, item in self.value.items()}
        return self.value if isinstance(self.value, str) else [item.plain for item in self.value]

    def error(self, problem: str) -> GateFileError:
        return GateFileError(f"{self.file}:{self.key_line or self.line}: {problem}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put this line in front of whatever the arguments turn out to lack."""
        try:
            yield
        except GateFileError:
            raise
        except InputError as error:
            raise self.error(error.marked) from None


def read_document(path: Path) -> Node:
    top = Node(path_name(path), 1)
    if path.stat().st_size > MAX_BYTES:
        raise top.error("a gate file may be 1 MB at most. Split it into several.")
    try:
        text = path.read_text("utf-8-sig")
        _check_limits(text, top.file)
        root = yaml.compose(text, _LOADER)
    except UnicodeError:
        raise top.error("the file is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, top.file) from None
    if root is None:
        raise top.error("the file is empty, so it would gate nothing. Add `gates:`, or remove it.")
    return _convert(root, top.file)


def node_of(value: object, file: str, line: int) -> Node:
    """A marker's arguments, as if a gate file held them on one line."""
    if isinstance(value, dict):
        return Node(file, line, {key: node_of(item, file, line) for key, item in value.items()})
    if isinstance(value, list):
        return Node(file, line, [node_of(item, file, line) for item in value])
    if isinstance(value, int | float):
        return Node(file, line, str(value).lower())
    return Node(file, line, str(value or ""), is_quoted=True)


def _check_limits(text: str, file: str) -> None:
    """Measure the depth, and the size with aliases expanded, before anything is built."""
    size, anchors = 0, dict[str | None, tuple[int, int]]()
    opened: list[tuple[str | None, int, int]] = []  # The anchor, start and depth of each.
    for event in yaml.parse(text, _LOADER):
        here, reach = Node(file, getattr(event.start_mark, "line", 0) + 1), 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size, 1))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start, reach = opened.pop()
            anchors[anchor] = size - start, reach
        elif isinstance(event, yaml.ScalarEvent):
            size += len(event.value) + 1
            anchors[event.anchor] = len(event.value) + 1, 0
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors or any(event.anchor == name for name, _, _ in opened):
                raise here.error(f"the alias {named(event.anchor)} must follow all of its anchor.")
            more, reach = anchors[event.anchor]
            size += more
        if len(opened) + reach > MAX_DEPTH:
            raise here.error(_TOO_DEEP)
        if size > MAX_BYTES:
            raise here.error("the aliases expand to over 1 MB, which is the limit. Use fewer.")
        if opened:
            opened[-1] = (*opened[-1][:2], max(opened[-1][2], reach + 1))


def _convert(node: yaml.Node, file: str, key_line: int = 0) -> Node:
    line = node.start_mark.line + 1
    if isinstance(node, yaml.ScalarNode):
        span = tuple((mark.line, mark.column) for mark in (node.start_mark, node.end_mark))
        return Node(file, line, node.value, bool(node.style), key_line, span)
    if isinstance(node, yaml.SequenceNode):
        return Node(file, line, [_convert(item, file) for item in node.value], key_line=key_line)
    merged: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, item in node.value:
        name = _convert(key, file)
        if not isinstance(name.value, str):
            raise name.error("a key must be plain text. Check the braces and the indentation.")
        if name.value in own:
            raise name.error(
                f"the key {named(name.value)} is repeated. Keep one; start each gate with `- `."
            )
        own[name.value] = _convert(item, file, name.line)
    if (shared := own.pop("<<", None)) is not None:
        for source in reversed(shared.value) if isinstance(shared.value, list) else [shared]:
            if not isinstance(source.value, dict):
                raise shared.error("`<<` takes a mapping, or a list of them.")
            merged |= source.value
    return Node(file, line, merged | own, key_line=key_line)


def _syntax_error(error: yaml.YAMLError, text: str, file: str) -> GateFileError:
    if "nesting depth" in str(error):  # The parser looks ahead, and may meet its own limit first.
        return Node(file, 1).error(_TOO_DEEP)
    lines = text.split("\n")
    mark = getattr(error, "problem_mark", None)
    line = min(mark.line + 1, len(text.rstrip().split("\n"))) if mark else 1
    nearby = "\n".join(lines[max(line - 2, 0) : line])
    hint = next(hint for sign, hint in _HINTS.items() if sign in nearby)
    problem = printable(getattr(error, "problem", None) or getattr(error, "reason", ""), 200)
    return Node(file, line).error(f"not valid YAML ({problem}). {hint}")


def flow(value: Any, scalar: Callable[[Any], str] = str) -> str:
    """As YAML on one line."""
    if isinstance(value, Mapping):
        pairs = (f"{scalar(key)}: {flow(item, scalar)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(flow(item, scalar) for item in value)}]"
    return scalar(value)


def uses(root: Node) -> Counter[Span]:
    """How often each written value counts. An alias or `<<` makes it count again."""
    if isinstance(root.value, str):
        return Counter([root.span])
    items = root.value.values() if isinstance(root.value, dict) else root.value
    return Counter(span for item in items for span in uses(item).elements())


def rewritten(text: str, replacements: Mapping[Node, str]) -> str:
    starts = list(accumulate(map(len, text.splitlines(keepends=True)), initial=0))
    starts[0] = 1 if text.startswith("\ufeff") else 0
    for node, new in sorted(replacements.items(), key=lambda item: item[0].span, reverse=True):
        start, end = (starts[line] + column for line, column in node.span)
        # The span also holds the value's anchor, tag and quotes.
        before, old, after = text[start:end].rpartition(str(node.value).strip())
        if not old:
            raise node.error("this limit is written with escapes. Write it as a plain number.")
        text = text[:start] + before + new + after + text[end:]
    return text
