"""How a gate file's gates have become easier to pass.

It reads the YAML and not the gates, so it needs no metric to be defined: not one that the change
has deleted, nor one from a conftest.py that only xdist's workers import. A change counts as
looser unless it is known not to be.
"""

import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..base.arguments import is_percent, number_or_percent
from ..base.errors import InputError
from ..base.files import located
from ..base.records import Record
from ..base.wording import printable
from ..core.metric import TEST_KEYWORDS, Metric, every_metric
from ..gates.gate import USUAL_ALPHA
from ..gates.rules import Allowance
from . import values
from .document import Node, read_document
from .parsing import COMPARISON, test_name

Keys = Mapping[str, Any]
"""A gate's keys, or the predictions'. The values are text, or lists or mappings of text."""


class WrittenGate(NamedTuple):
    keys: Keys
    line: int

    @property
    def name(self) -> str:
        return test_name(self.keys)


class WrittenFile(Record):
    path: Path
    predictions: WrittenGate
    gates: Sequence[WrittenGate]
    lines_run: Collection[int] | None = None
    """Where the gates that ran are. None if all did."""

    def has_run(self, gate: WrittenGate) -> bool:
        return self.lines_run is None or gate.line in self.lines_run

    def seen_from(self, folder: Path, renamed: Mapping[Path, Path]) -> "WrittenFile":
        """With each path spelt by where it leads, so that the files of any folders compare."""

        def spelt(path: Any) -> Any:
            if isinstance(path, list):
                return sorted(map(spelt, path), key=str)
            with suppress(TypeError, ValueError):  # It is no path, or on another drive.
                place = Path(os.path.normpath(located(path, self.path.parent)))
                return Path(os.path.relpath(renamed.get(place, place), folder)).as_posix()
            return path

        def respelt(gate: WrittenGate) -> WrittenGate:
            paths = {key: spelt(gate.keys[key]) for key in _PATHS if key in gate.keys}
            return WrittenGate({**gate.keys, **paths}, gate.line)

        gates = list(map(respelt, self.gates))
        return replace(self, predictions=respelt(self.predictions), gates=gates)

    @classmethod
    def read(cls, path: Path, stands_for: Path) -> "WrittenFile":
        top = values.mapping(read_document(path), "a gate file")
        listed = top["gates"].value if "gates" in top else []
        gates = [_written(node) for node in listed if isinstance(node, Node)]
        source = _written(top["predictions"]) if "predictions" in top else WrittenGate({}, 1)
        return cls(stands_for, source, [g for g in gates if isinstance(g.keys.get("metric"), str)])


class Loosening(NamedTuple):
    file: Path
    line: int
    text: str
    is_removed: bool = False


def loosenings(
    old: WrittenFile,
    new: WrittenFile | None,
    others: Sequence[WrittenFile],
    renamed: Mapping[Path, Path],
) -> Iterator[Loosening]:
    """`new` is what became of the file. Its gates may also have moved to one of the `others`."""
    home = old.path.parent
    old = old.seen_from(home, renamed)
    new = new and new.seen_from(home, {})
    others = [file.seen_from(home, {}) for file in others]
    if new and (changed := _looser(old.predictions, new.predictions)):
        edits = _edits(changed, old.predictions, new.predictions)
        yield Loosening(new.path, new.predictions.line, f"predictions: {edits}")
    homes = [file for file in others if not _looser(old.predictions, file.predictions)]
    alike: dict[str, list[tuple[WrittenFile, WrittenGate]]] = {}
    for file in [new, *homes] if new else homes:
        for gate in file.gates:
            alike.setdefault(gate.keys["metric"], []).append((file, gate))
    kept = {repr(gate.keys) for gate in old.gates}
    for was in old.gates:
        # A gate that has become another test, and one that did not run, is as good as removed.
        heirs = [
            (file, gate)
            for file, gate in alike.get(was.keys["metric"], [])
            if file.has_run(gate) or (file.path, gate.name) == (old.path, was.name)
        ]
        if any(not _looser(was, gate) for _, gate in heirs):
            continue
        if edited := [(file, gate) for file, gate in heirs if repr(gate.keys) not in kept]:
            file, gate = min(edited, key=lambda heir: _distance(was, heir[1]))
            edits = _edits(_looser(was, gate), was, gate)
            yield Loosening(file.path, gate.line, f"{_title(was, old.gates)}: {edits}")
        else:
            yield Loosening((new or old).path, 1, _shown(was.keys, 200), is_removed=True)


def _looser(was: WrittenGate, now: WrittenGate) -> list[str]:
    return [key for key in {**was.keys, **now.keys} if _is_looser(key, was.keys, now.keys)]


def _edits(keys: Sequence[str], was: WrittenGate, now: WrittenGate) -> str:
    return ", ".join(
        f"{printable(key)} {_shown(was.keys.get(key))} -> {_shown(now.keys.get(key))}"
        for key in keys
    )


def _distance(was: WrittenGate, now: WrittenGate) -> tuple[bool, int, int]:
    """A gate is sooner given other limits than another subject."""
    keys = _looser(was, now)
    return now.name != was.name, len(keys - _AS_STRICT.keys()), len(keys)


def _title(gate: WrittenGate, gates: Sequence[WrittenGate]) -> str:
    """Its name, and whatever but its limits sets it apart from its namesakes."""
    namesakes = [other.keys for other in gates if other.name == gate.name]
    apart = {
        key: value
        for key, value in gate.keys.items()
        if key not in _AS_STRICT and any(other.get(key) != value for other in namesakes)
    }
    return f"{gate.name} {_shown(apart, 200)}" if apart else gate.name


def _written(node: Node) -> WrittenGate:
    plain = _plain(node)
    return WrittenGate(plain if isinstance(plain, dict) else {"path": plain}, node.line)


def _plain(node: Node) -> Any:
    if isinstance(node.value, str):
        return node.value
    if isinstance(node.value, list):
        return list(map(_plain, node.value))
    return {key: _plain(item) for key, item in node.value.items()}


def _shown(value: Any, width: int = 80) -> str:
    def flow(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key}: {flow(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(flow, value))}]" if isinstance(value, list) else str(value)

    return "(none)" if value is None else printable(flow(value), width)


def _is_looser(key: str, was: Keys, now: Keys) -> bool:
    before, after = was.get(key), now.get(key)
    if before == after or key == "name":
        return False
    if key in TEST_KEYWORDS and not _holds(now, lambda metric: key not in metric.parameters):
        return True  # It may be a parameter of the metric, and so change what is measured.
    if key in _OF_A_COMPARISON and "baseline" not in was:
        return False  # A comparison was added to the limits.
    if key == "by" and not _is_stricter_in_slices(now):
        return True
    # What cannot be read as a number is not known to be as strict.
    with suppress(InputError, TypeError, ValueError):
        return key not in _AS_STRICT or not _AS_STRICT[key](before, after)
    return True


def _is_stricter_in_slices(gate: Keys) -> bool:
    """Finer slices change a mean over them, and more of them are skipped. And a limit is held
    against the slices alone, each of which may have a good AUC where the whole has not."""
    if gate.keys() & {"reduce", "skip_below", "average"}:
        return False
    return _holds(gate, lambda metric: metric.is_ratio_of_sums)


def _holds(gate: Keys, trait: Callable[[Metric], bool]) -> bool:
    """Whether a gate is a comparison, or its metric is known here to have a trait."""
    if (name := gate.get("metric", "")) == COMPARISON:
        return True
    metrics = every_metric().get(name, ())
    return bool(metrics) and all(map(trait, metrics))


def _no_lower(absent: float) -> Callable[[Any, Any], bool]:
    return lambda before, after: _number(after, absent) >= _number(before, absent)


def _no_higher(absent: float) -> Callable[[Any, Any], bool]:
    return lambda before, after: _number(after, absent) <= _number(before, absent)


def _number(text: Any, absent: float) -> float:
    return number_or_percent(text, "") if is_percent(text) else float(text or absent)


def _allows_no_more(before: Any, after: Any) -> bool:
    if isinstance(before, dict) and isinstance(after, dict):
        return all(_allows_no_more(before.get(key), after.get(key)) for key in {*before, *after})
    now = _allowance(after)
    if not now.size:
        return True
    was = _allowance(before)
    return was.is_relative == now.is_relative and now.size <= was.size


def _allows_no_more_rows(before: Any, after: Any) -> bool:
    return _allows_no_more(before or "0", after or "0")


def _allowance(text: Any) -> Allowance:
    return Allowance.of(text if is_percent(text) else float(text), "")


def _keeps_all(before: Any, after: Any) -> bool:
    return all(item in _items(after) for item in _items(before))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _scans_no_less(before: Any, after: Any) -> bool:
    return values.is_false(before) or (not values.is_false(after) and _keeps_all(before, after))


_OF_A_COMPARISON = ("baseline", "max_drop", "allow_removed", "allow_relabelled", *TEST_KEYWORDS)
_PATHS = ("path", "truth", "baseline")
_AS_STRICT: Mapping[str, Callable[[Any, Any], bool]] = {
    "min": _no_lower(-math.inf),
    "max": _no_higher(math.inf),
    "confidence": _no_lower(0),
    "alpha": _no_lower(USUAL_ALPHA),
    "skip_below": _no_higher(0),
    "max_drop": _allows_no_more,
    "tolerance": _allows_no_more,
    "allow_removed": _allows_no_more_rows,
    "allow_relabelled": _allows_no_more_rows,
    "xfail": lambda before, after: before is not None,
    "by": _keeps_all,
    "metrics": lambda before, after: before is not None and _keeps_all(before, after),
    "scan": _scans_no_less,
}
