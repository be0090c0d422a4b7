"""How a gate file's gates have become easier to pass.

It reads the YAML and not the gates, so it needs no metric to be defined: not one that the change
has deleted, nor one from a conftest.py that only xdist's workers import. A change counts as
looser unless it is known not to be.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..base.arguments import is_percent, number_or_percent
from ..base.errors import InputError
from ..base.files import located, shown
from ..base.results import Concession
from ..base.wording import printable
from ..core.metric import TEST_KEYWORDS, Metric, every_metric
from ..gates.gate import USUAL_ALPHA
from . import values
from .document import Node, flow, read_document
from .parsing import COMPARISON, test_name

Keys = Mapping[str, Any]
"""A gate's keys, or the predictions'. The values are text, or lists or mappings of text."""

# These hold what a key means when it is absent; None if that depends on the data.
_FLOORS = {"min": -inf, "confidence": 0, "alpha": USUAL_ALPHA}
_CEILINGS = {"max": inf, "skip_below": 0}
_ALLOWANCES = {"max_drop": None, "tolerance": None, "allow_removed": 0, "allow_relabelled": 0}
_LIMITS = {*_FLOORS, *_CEILINGS, *_ALLOWANCES, "xfail", "by", "metrics", "scan"}
"""The keys that say how strict a gate is, and not what it is about."""


class WrittenGate(NamedTuple):
    keys: Keys
    file: Path
    line: int

    @classmethod
    def of(cls, node: Node, file: Path, renamed: Mapping[Path, Path]) -> Self:
        """With each path spelt by where it leads, so that the files of any folders compare."""

        def spelt(path: Any) -> Any:
            if isinstance(path, list):
                return sorted(map(spelt, path), key=str)
            with suppress(TypeError, InputError):  # It is no path.
                place = Path(os.path.normpath(located(path, file.parent)))
                return shown(renamed.get(place, place))
            return path

        keys = node.plain if isinstance(node.value, dict) else {"path": node.plain}
        paths = {key: spelt(keys[key]) for key in ("path", "truth", "baseline") if key in keys}
        return cls(keys | paths, file, node.line)

    @property
    def name(self) -> str:
        return test_name(self.keys)


class WrittenFile(NamedTuple):
    predictions: WrittenGate
    gates: Sequence[WrittenGate]

    @classmethod
    def read(cls, copy: Path, path: Path, renamed: Mapping[Path, Path]) -> Self | None:
        """None if it could not be collected, and so gates nothing."""
        try:
            top = values.mapping(read_document(copy), "a gate file")
        except InputError:
            return None
        source = WrittenGate.of(top.get("predictions", Node("", 1, {})), path, renamed)
        listed = top["gates"].value if "gates" in top else []
        gates = [WrittenGate.of(node, path, renamed) for node in listed if isinstance(node, Node)]
        return cls(source, [gate for gate in gates if isinstance(gate.keys.get("metric"), str)])


def loosenings(
    old: WrittenFile,
    new: WrittenFile | None,
    others: Sequence[WrittenFile],
    has_run: Callable[[WrittenGate], bool],
) -> Iterator[Concession]:
    """`new` is what became of the file. Its gates may also have moved to one of the `others`."""
    if new and _looser(old.predictions, new.predictions):
        yield _loosened("predictions", old.predictions, new.predictions)
    homes = [file for file in others if not _looser(old.predictions, file.predictions)]
    by_metric = defaultdict(list)
    for file in [new, *homes] if new else homes:
        for gate in file.gates:
            by_metric[gate.keys["metric"]].append(gate)
    kept = {repr(gate.keys) for gate in old.gates}
    for was in old.gates:
        # A gate that has become another test, and one that did not run, is as good as removed.
        heirs = [
            gate
            for gate in by_metric[was.keys["metric"]]
            if has_run(gate) or (gate.file, gate.name) == (was.file, was.name)
        ]
        if any(not _looser(was, gate) for gate in heirs):
            continue
        if edited := [gate for gate in heirs if repr(gate.keys) not in kept]:
            nearest = min(edited, key=lambda gate: _distance(was, gate))
            yield _loosened(_title(was, old.gates), was, nearest)
        else:
            path = (new or old).predictions.file
            yield Concession("removed gate", str(path), 1, printable(flow(was.keys), 200))


def _loosened(title: str, was: WrittenGate, now: WrittenGate) -> Concession:
    def edit(key: str) -> str:
        before, after = (printable(flow(gate.keys.get(key, "(none)")), 80) for gate in (was, now))
        return f"{printable(key)} {before} -> {after}"

    edits = ", ".join(map(edit, _looser(was, now)))
    return Concession("loosened gate", str(now.file), now.line, f"{title}: {edits}")


def _distance(was: WrittenGate, now: WrittenGate) -> tuple[bool, int, int]:
    """A gate is sooner given other limits than another subject."""
    keys = set(_looser(was, now))
    return now.name != was.name, len(keys - _LIMITS), len(keys)


def _title(gate: WrittenGate, gates: Sequence[WrittenGate]) -> str:
    """Its name, and whatever but its limits sets it apart from its namesakes."""
    namesakes = [other.keys for other in gates if other.name == gate.name]
    apart = {
        key: value
        for key, value in gate.keys.items()
        if key not in _LIMITS and any(other.get(key) != value for other in namesakes)
    }
    return f"{gate.name} {printable(flow(apart), 200)}" if apart else gate.name


def _looser(was: WrittenGate, now: WrittenGate) -> list[str]:
    return [key for key in {**was.keys, **now.keys} if not _is_as_strict(key, was.keys, now.keys)]


def _is_as_strict(key: str, was: Keys, now: Keys) -> bool:
    before, after = was.get(key), now.get(key)
    if before == after or key == "name":
        return True
    if key in TEST_KEYWORDS and not _holds(now, lambda metric: key not in metric.parameters):
        return False  # It may be a parameter of the metric, and so change what is measured.
    if key in ("baseline", "alpha", *_ALLOWANCES) and "baseline" not in was:
        return True  # A comparison was added to the limits.
    # What cannot be read as a number is not known to be as strict.
    with suppress(InputError, TypeError, ValueError):
        if key in _FLOORS:
            return _number(after or _FLOORS[key]) >= _number(before or _FLOORS[key])
        if key in _CEILINGS:
            return _number(after or _CEILINGS[key]) <= _number(before or _CEILINGS[key])
        if key in _ALLOWANCES:
            return _allows_no_more(before or _ALLOWANCES[key], after or _ALLOWANCES[key])
    keeps_all = all(item in _items(after) for item in _items(before))
    match key:
        case "xfail":
            return before is not None
        case "metrics":
            return before is not None and keeps_all
        case "scan":
            return values.is_false(before) or (keeps_all and not values.is_false(after))
    return key == "by" and keeps_all and _is_stricter_in_slices(now)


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


def _allows_no_more(before: Any, after: Any) -> bool:
    if isinstance(before, dict) and isinstance(after, dict):
        return all(_allows_no_more(before.get(key), after.get(key)) for key in {*before, *after})
    is_alike = is_percent(before) == is_percent(after)
    return _number(after) == 0 or (is_alike and _number(after) <= _number(before))


def _number(text: Any) -> float:
    return number_or_percent(text, "") if is_percent(text) else float(text)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
