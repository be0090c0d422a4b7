"""A gate file's keys, which are the Python keywords, as gates."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..base.arguments import Option
from ..base.errors import InputError
from ..base.files import located
from ..base.records import Record
from ..base.results import Outcome
from ..base.wording import named, printable, suggestion
from ..core.metric import (
    GATE_KEYWORDS,
    KINDS,
    TEST_KEYWORDS,
    Metric,
    every_metric,
    find_metric,
    is_metric,
)
from ..evaluation.context import Context
from ..evaluation.outcome import evaluate
from ..evaluation.reading import keywords_covering, load
from ..gates.gate import ComparisonGate, Gate, is_agreement
from ..gates.slices import REDUCERS
from ..io.roles import NO_LABELS
from ..io.sources import is_path
from ..tasks import UNLABELLED, find_task
from ..tasks.subject import Subject
from . import values
from .document import Node, read_document

COMPARISON = "no_regression"
_VIEWS = ("where", "at_threshold", "at_prevalence")


PATH = Option("text", "the predictions: a file, a glob or a folder, from this file's folder")
OWN_KEYS = {
    "metric": Option("text", "what to measure"),
    "name": Option("text", "the test's name"),
    "xfail": Option("text", "why the gate is expected to fail"),
    "where": Option("filters", "gate only some rows, as {region: EU} or {age: {min: 18}}"),
    "at_threshold": Option("numbers", "gate the predictions that this cut-off gives"),
    "at_prevalence": Option("numbers", "gate the rows as weighted to these class shares"),
}
KEYWORDS = {
    "min": Option("amount", "the lowest value that passes"),
    "max": Option("amount", "the highest value that passes"),
    "by": Option("by", "check each slice of these columns; {age: [25, 40]} makes bands"),
    "reduce": Option("text", "check one number made of all the slices", tuple(REDUCERS)),
    "skip_below": Option("number", "skip a slice with fewer rows"),
    "confidence": Option("amount", "hold the one-sided bound at this level against the limit"),
    "baseline": Option("names", "the predictions to compare with, or a list of runs, from here"),
    "max_drop": Option("amounts", "the largest drop that passes: a number, or a share as 2%"),
    "allow_removed": Option("amounts", "the number or share of baseline rows that may be gone"),
    "allow_relabelled": Option("amounts", "the number or share of labels that may have changed"),
    "metrics": Option("names", "the metrics to compare, in place of the usual ones"),
    "tolerance": Option("amounts", "the drop that passes untested, for all metrics or by metric"),
    "alpha": Option("amount", "the chance of blocking a model that is no worse"),
    "scan": Option("columns", "the columns in which a worse slice blocks; false searches none"),
    "normalize": Option("flag", "divide by the cost of the best constant prediction"),
}
"""Those of the assertions. A metric's other parameters are read by their look."""


class FileGate(Record):
    node: Node
    name: str
    gate: Gate | ComparisonGate
    views: Mapping[str, Any]
    xfail: str | None

    @property
    def runs(self) -> Sequence[Any]:
        """Those of its baseline, if it has one."""
        return self.gate.against.runs if self.gate.against else ()

    def against(self, **changes: Any) -> "FileGate":
        """With some fields of its `Against` changed, if it has a baseline."""
        if self.gate.against is None:
            return self
        return replace(self, gate=replace(self.gate, against=replace(self.gate.against, **changes)))

    def view_of(self, subject: Subject) -> Subject:
        for view, argument in self.views.items():
            subject = getattr(subject, view)(argument)
        return subject

    def evaluate(self, subject: Subject, context: Context) -> Outcome:
        with self.node.blamed():
            return evaluate(self.gate, self.view_of(subject), context)


class GateFile(Record):
    folder: Path
    root: Node
    source: Node
    path: str | None
    """None leaves the predictions to the command line or the ini file."""
    options: Mapping[str, Any]
    gates: Sequence[FileGate]

    def predictions(self, source: Any = None) -> Subject:
        """Its own, or others that are read with its options. Agreement alone needs no labels."""
        if is_path(source):
            source = located(source, Context.current().folder)
        elif source is None and self.path is not None:
            source = located(self.path, self.folder)
        elif source is None:
            raise self.source.error(
                "no predictions are named. Add `predictions:`, or pass them to check(), or as "
                "--predictions PATH."
            )
        options = dict(self.options)
        if "truth" in options:
            options["truth"] = located(options["truth"], self.folder)
        try:
            return load(source, options)
        except InputError as error:
            if NO_LABELS not in str(error) or not all(is_agreement(g.gate) for g in self.gates):
                raise
            return load(source, {**options, "task": UNLABELLED})


def read_gate_file(path: Path, task: str | None = None) -> GateFile:
    """`task` is that of predictions which will stand in for the file's own."""
    return gate_file_of(read_document(path), path.parent, task)


def gate_file_of(root: Node, folder: Path, task: str | None = None) -> GateFile:
    top = values.mapping(root, "a gate file", ("predictions", "gates"))
    listed = top.get("gates", root)
    if not isinstance(listed.value, list) or not listed.value:
        raise listed.error("`gates:` must be a list of one or more gates, each starting with `- `.")
    options = _source_options(top["predictions"]) if "predictions" in top else {}
    task = find_task(task or options.get("task")).name
    gates = _sharing_columns(_named_apart([_gate(node, task) for node in listed.value]))
    source, path = top.get("predictions", root), options.pop("path", None)
    return GateFile(folder, root, source, path, options, gates)


def _source_options(node: Node) -> dict[str, Any]:
    if isinstance(node.value, str):
        return {"path": values.text(node, "predictions")}
    keys = values.mapping(node, "predictions")
    with keys.get("task", node).blamed():
        task = find_task(values.text(keys["task"], "task") if "task" in keys else None)
    known = keywords_covering(keys.keys() - {"path"}, task)
    return _converted(node, "predictions", {"path": PATH, **known})


def _gate(node: Node, task: str) -> FileGate:
    keys = values.mapping(node, "a gate")
    if "metric" not in keys:
        every_scope = (key for kind in KINDS.values() for key in kind.scope_options)
        values.mapping(node, "a gate", (*OWN_KEYS, *GATE_KEYWORDS, *TEST_KEYWORDS, *every_scope))
        raise node.error("a gate needs a `metric:`, such as `metric: recall`.")
    name = values.text(keys["metric"], "metric").strip()
    metric = None
    if name != COMPARISON:
        if not is_metric(name) and (hint := suggestion(name, [*every_metric(), COMPARISON], named)):
            raise keys["metric"].error(f"there is no metric {named(name)}.{hint}")
        with keys["metric"].blamed():
            metric = find_metric(name, task)
    known = keywords_of(metric)
    given = _converted(node, f"a gate on {name}", {**OWN_KEYS, **known})
    if str(given.get("xfail")).lower() in ("true", "false", "yes", "no"):
        raise keys["xfail"].error("xfail takes the reason why the gate is expected to fail.")
    keywords = {key: given[key] for key in known if key in given}
    try:
        gate = Gate.of(metric, **keywords) if metric else ComparisonGate.of(**keywords)
    except InputError as error:
        # A message about one keyword starts with it, and then that key's line is the one to show.
        raise keys.get(re.split(r"\W", str(error))[0], node).error(error.marked) from None
    views = {view: given[view] for view in _VIEWS if view in given}
    return FileGate(node, test_name(given), gate, views, given.get("xfail"))


def keywords_of(metric: Metric | None) -> dict[str, Option]:
    """Those of a gate on a metric, or else of a comparison."""
    if metric is None:
        return {name: KEYWORDS[name] for name in signature(ComparisonGate.of).parameters}
    parameter = Option("any", f"a parameter of {metric.name}")
    names = *metric.gate_keywords, *metric.parameters
    return {name: KEYWORDS.get(name, parameter) for name in names} | dict(metric.scope_options)


def _converted(node: Node, what: str, keys: Mapping[str, Option]) -> dict[str, Any]:
    given = values.mapping(node, what, keys)
    return {key: values.BY_KIND[keys[key].kind](item, key) for key, item in given.items()}


def test_name(given: Mapping[str, Any]) -> str:
    """Limits stay out of it: `-k` cannot match `=` or `>`, and a changed limit is the same test."""
    by = given.get("by", [])
    axes = by if isinstance(by, list) else [by]
    columns = [name for axis in axes for name in ([axis] if isinstance(axis, str) else axis)]
    scope = given.get("cls") or given.get("of") or given.get("average")
    scope = scope or (given.get("per_class") and "per_class")
    parts = [scope, *(f"by-{name}" for name in columns), given.get("reduce")]
    detail = "-".join(map(str, filter(None, parts)))
    name = given.get("name") or given["metric"].strip() + (f"[{detail}]" if detail else "")
    return printable(name, 120).replace("::", ":")


def _sharing_columns(gates: Sequence[FileGate]) -> list[FileGate]:
    """Gates that name one baseline must store it alike, so each keeps what any of them reads."""
    columns: dict[str, frozenset[str]] = defaultdict(frozenset)
    for one in gates:
        if one.gate.against:
            columns[repr(one.runs)] |= one.gate.against.columns
    return [one.against(columns=columns[repr(one.runs)]) for one in gates]


def _named_apart(gates: Sequence[FileGate]) -> list[FileGate]:
    """GitLab keeps only the first of two tests with one name."""
    seen: Counter[str] = Counter()
    every, apart = {gate.name for gate in gates}, []
    for gate in gates:
        seen[gate.name] += 1
        if seen[gate.name] > 1:
            if "name" in values.mapping(gate.node, "a gate"):
                raise gate.node.error(
                    f"the name {named(gate.name)} is repeated. Give each gate its own."
                )
            stem = gate.name.removesuffix("]")
            close = gate.name.removeprefix(stem)
            while (name := f"{stem}-{seen[gate.name]}{close}") in every:
                seen[gate.name] += 1
            gate = replace(gate, name=name)
        apart.append(gate)
    return apart
