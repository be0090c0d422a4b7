"""What the text under each key means. The key decides, never the look of the text."""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from ..base.arguments import is_percent
from ..base.wording import name_list, named, suggestion
from ..core.slicing import Range
from .document import Node

Convert = Callable[[Node, str], Any]

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def mapping(node: Node, what: str, keys: Collection[str] | None = None) -> dict[str, Node]:
    if not isinstance(node.value, dict) or not node.value:
        raise node.error(
            f"{what} must be a mapping of `key: value`, with a space after each colon."
        )
    for key, item in node.value.items():
        if keys is not None and key not in keys:
            raise item.error(f"{what} has no key {named(key)}.{_hint(key, keys)}")
    return node.value


def text(node: Node, key: str) -> str:
    if not isinstance(node.value, str):
        raise node.error(f"{key} takes one value, not a list or a mapping.")
    if not node.value or not (node.is_quoted or node.value.strip()):
        raise node.error(f"{key} is empty. Give it a value, or remove it.")
    return node.value


def number(node: Node, key: str) -> float:
    written = text(node, key).strip()
    if not NUMBER.fullmatch(written.replace("_", "")):
        raise node.error(f"{key} must be a number such as 0.7, not {named(written)}.")
    is_whole = written.isdecimal() and len(written) < 19
    return int(written) if is_whole else float(written.replace("_", ""))


def amount(node: Node, key: str) -> float | str:
    return written if is_percent(written := text(node, key)) else number(node, key)


def flag(node: Node, key: str) -> bool:
    written = text(node, key).strip()
    if written.lower() not in FLAGS:
        raise node.error(f"{key} must be true or false, not {named(written)}.")
    return FLAGS[written.lower()]


def number_or_text(node: Node, key: str) -> float | str:
    written = text(node, key)
    return number(node, key) if NUMBER.fullmatch(written.strip()) else written


def anything(node: Node, key: str) -> Any:
    """A metric's parameter. Keys stay text, since they name classes."""
    if str(node.value).lower() in ("true", "false") and not node.is_quoted:
        return flag(node, key)
    return nested(number_or_text, node, key)


def name(node: Node, key: str) -> str:
    """A slice may be blank, if that is written out as ""."""
    return "" if node.is_quoted and not node.value else text(node, key)


def filters(node: Node, key: str) -> Any:
    """Under each column's name: a value, a list of values, or a range."""
    for column, item in mapping(node, key).items():
        if isinstance(item.value, dict):
            with item.blamed():
                Range.of(column, names(item, key))
    return names(node, key)


def slices(node: Node, key: str) -> Any:
    """Names of columns; under a name, the edges of its bands."""
    if isinstance(node.value, list) and node.value:
        return [slices(item, key) for item in node.value]
    return numbers(node, key) if isinstance(node.value, dict) else names(node, key)


def columns(node: Node, key: str) -> Any:
    """The name of a column, or of several; or `false` for none."""
    return False if is_false(node.value) and not node.is_quoted else names(node, key)


def is_false(written: object) -> bool:
    return isinstance(written, str) and written.lower() == "false"


def nested(convert: Convert, node: Node, key: str) -> Any:
    if isinstance(node.value, str):
        return convert(node, key)
    if not node.value:
        raise node.error(f"{key} is empty. Give it a value, or remove it.")
    if isinstance(node.value, list):
        return [nested(convert, item, key) for item in node.value]
    return {at: nested(convert, item, f"{key}: {named(at)}") for at, item in node.value.items()}


names, numbers = partial(nested, name), partial(nested, number)


def _hint(key: str, keys: Collection[str]) -> str:
    if key.isdecimal():
        return " Write numbers with a point and no commas, as 0.7 or 1000."
    if ":" in key:
        return " Put a plain space after the colon."
    return suggestion(key, keys, named) or f" The keys are {name_list(list(keys), 30)}."


BY_KIND: dict[str, Convert] = {
    "text": text,
    "number": number,
    "numbers": numbers,
    "amount": amount,
    "amounts": partial(nested, number_or_text),  # Numbers, or shares such as 2%.
    "flag": flag,
    "names": names,
    "filters": filters,
    "columns": columns,
    "by": slices,
    "any": anything,
}
