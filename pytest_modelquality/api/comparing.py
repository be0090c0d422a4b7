"""A gate against its baseline; or, where that is renewed, against the one that it replaces."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..base.errors import InputError
from ..base.files import is_same_text, located, shown
from ..base.recording import Before
from ..base.records import record
from ..base.results import Renewal
from ..base.wording import counted, printable
from ..core.dataset import Dataset
from ..core.pair import Overlap, Pair
from ..core.rows import Rows
from ..gates.allowance import SLACK
from ..gates.comparison import comparison_findings, comparison_notes
from ..gates.drops import drop_findings
from ..gates.findings import Finding
from ..gates.gate import Against, ComparisonGate, Gate, not_a_baseline
from ..gates.unseen import unseen_slices
from ..io.baselines import is_stored_baseline
from ..io.sources import is_path
from ..tasks.task import Task
from .baselines import is_missing, load_baseline, refuse_other_row_order, stored_content
from .breakage.searching import scan_findings
from .context import Context
from .predictions import Predictions
from .subject import Subject


@record
class Compared:
    findings: Sequence[Finding]
    notes: Sequence[str]
    baseline: Subject | None = None
    pair: Pair | None = None
    renewal: Renewal | None = None

    def noting(self, *notes: str) -> "Compared":
        return replace(self, notes=[*self.notes, *notes])

    def as_of(self, path: Path, base: Before) -> "Compared":
        """With the baseline named for the file that it was, and not for its scratch copy."""
        if self.baseline is None:
            return self
        name = f"{shown(path)} at {base.name}"
        source = replace(self.baseline.source, name=name, path=f"{path}@{base.name}", files=())
        return replace(self, baseline=self.baseline._replace(source=source))

    def with_drops_of_the_file(self, findings: Iterable[Finding]) -> "Compared":
        """Where the new baseline would have failed and the candidate would not, show the former."""
        checks = {finding.check.key: finding for finding in self.findings}
        for finding in _updated(findings):
            own = checks.get(finding.check.key)
            if finding.check.accepted and not (own and own.check.accepted):
                note = "this would have failed: it is the new baseline's, and the model is better"
                checks[finding.check.key] = finding.amended(note=note)
        return replace(self, findings=list(checks.values()))


def compare_with(
    against: Against, gate: Gate | ComparisonGate, new: Subject, context: Context
) -> Compared:
    if isinstance(against.baseline, Predictions):
        return _compared(load_baseline(against.baseline, new), against, gate, new)
    if not is_path(against.baseline):
        raise not_a_baseline(against.baseline)
    path = located(against.baseline, context.folder)
    if context.stage and (is_missing(path) or is_stored_baseline(path)):
        # A `where` view stores all its table's rows, so it can share a baseline with the whole.
        rows = new.data.whole if isinstance(new.data, Rows) else new.data
        content = stored_content(new.task, rows, path)
        compared = _updating(path, content, against, gate, new, context.base)
        context.stage(path, content)  # Last, so that a gate which raised stores nothing.
        return compared
    compared = _compared(load_baseline(path, new), against, gate, new)
    if context.stage:
        compared = compared.noting(f"{_name(path)} was not updated: it is not a stored baseline")
    # Today's baseline still has to be met, so naming a base never turns a failure into a pass.
    if context.base and not any(finding.check.failed for finding in compared.findings):
        return _since(context.base, path, compared, against, gate, new)
    return compared


def _compared(
    old: Subject, against: Against, gate: Gate | ComparisonGate, new: Subject
) -> Compared:
    pair = pair_of(old, new)
    for objection in _objections(pair, against):
        raise objection
    return Compared(*_judge(gate, new.task, pair), old, pair)


def pair_of(old: Subject, new: Subject) -> Pair:
    """The last pairing is kept with the candidate, since many gates name one baseline."""
    last: dict[Dataset, Pair] = new.data.cached("pair", dict)
    if old.data not in last:
        last.clear()
        refuse_other_row_order(old, new)
        last[old.data] = _align(new.task, old.data, new.data)
    return last[old.data]


def _align(task: Task, old: Dataset, new: Dataset) -> Pair:
    if isinstance(old, Rows) and isinstance(new, Rows):
        return task.comparing.align(old, new)
    from ..engines.dataset import EngineDataset
    from ..engines.pairing import BaselineJoin

    if isinstance(old, EngineDataset) and isinstance(new, EngineDataset):
        return task.in_engine.align(old, new, BaselineJoin.of(old, new))
    raise InputError(
        "One of the baseline and the candidate is in an engine and the other in memory, and "
        "rows are never moved between them. Read the old predictions as the new ones are read."
    )


def _objections(pair: Pair, against: Against) -> Iterator[InputError]:
    removable = against.allow_removed.of_value(pair.overlap.baseline_rows)
    return pair.overlap.objections(removable * (1 + SLACK))


def _judge(gate: Gate | ComparisonGate, task: Task, pair: Pair) -> tuple[list[Finding], list[str]]:
    comparing, notes = task.comparing, list(_overlap_note(pair.overlap))
    if isinstance(gate, ComparisonGate):
        task.check_metrics(gate.metrics or ())
        rules = comparing.rules(pair, gate.metrics)
        unseen, first = list(comparing.unseen(pair, None)), rules[0].statistic
        findings = list(comparing.safeguarded(comparison_findings(gate, rules, pair), pair))
        findings += scan_findings(gate, task, pair, findings)
        notes += comparison_notes(gate, rules, findings, pair)
    else:
        statistics = task.statistics(gate.query, pair.new)
        unseen, first = list(comparing.unseen(pair, gate.query)), statistics[0]
        new_keys = {finding.statistic.key for finding in unseen}
        findings = drop_findings(gate, [one for one in statistics if one.key not in new_keys], pair)
    notes += comparing.notes(findings, pair, is_tested=isinstance(gate, ComparisonGate))
    return [*findings, *unseen, *unseen_slices(gate.slicing, first, pair)], notes


def _overlap_note(overlap: Overlap) -> Iterator[str]:
    if overlap.added or overlap.relabelled or overlap.removed:
        removed = f", {overlap.removed:,} removed" if overlap.removed else ""
        yield (
            f"compared on the baseline's {counted(overlap.shared, 'row')}, with today's labels: "
            f"{overlap.added:,} added since and left out, {overlap.relabelled:,} relabelled"
            f"{removed}"
        )


def _updating(
    path: Path,
    content: bytes,
    against: Against,
    gate: Gate | ComparisonGate,
    new: Subject,
    base: Before | None,
) -> Compared:
    """The file changes only when the run ends, and so still holds the old baseline."""
    if not path.exists():
        return _unopposed(gate, new)
    if base is None or base.is_new(path):
        return replace(_renewed(path, path, against, gate, new), renewal=None)
    earlier = base.replaced(path) or path
    renewed = _renewed(earlier, path, against, gate, new).as_of(path, base)
    return (
        replace(renewed, renewal=None) if is_same_text(earlier.read_bytes(), content) else renewed
    )


def _since(
    base: Before,
    path: Path,
    today: Compared,
    against: Against,
    gate: Gate | ComparisonGate,
    new: Subject,
) -> Compared:
    """The comparison that the change would have met, had it left the baseline alone."""
    if base.is_new(path):
        return today.noting(f"git has no {_name(path)} at {base.name}, so no older one is compared")
    if (earlier := base.replaced(path)) is None:
        return today
    renewed = _renewed(earlier, path, against, gate, new).as_of(path, base)
    if renewed.baseline and today.pair and any(one.check.drop for one in today.findings):
        # The new baseline is not the candidate's output. If it is worse, later changes may be too.
        between = _align(new.task, renewed.baseline.data, today.pair.old)
        return renewed.with_drops_of_the_file(_judge(gate, new.task, between)[0])
    return renewed


def _renewed(
    earlier: Path, path: Path, against: Against, gate: Gate | ComparisonGate, new: Subject
) -> Compared:
    """Against a baseline's `earlier` content. Nothing fails, and what would have is said."""
    try:
        old = load_baseline(earlier, new)
        pair = pair_of(old, new)
        findings, notes = _judge(gate, new.task, pair)
    except InputError as error:
        reason = error.for_reports.replace(_name(earlier), _name(path))
        compared = _unopposed(gate, new)
        caveats, rows = [f"the old baseline could not be compared: {reason}"], ""
    else:
        compared = Compared(list(_updated(findings)), notes, old, pair)
        refusals = _objections(pair, against)
        caveats = [f"this would have been refused: {one.for_reports}" for one in refusals]
        rows = _changed_rows(pair.overlap)
    return replace(compared.noting(*caveats), renewal=Renewal(str(path.resolve()), caveats, rows))


def _changed_rows(overlap: Overlap) -> str:
    counts = {"added": overlap.added, "removed": overlap.removed, "relabelled": overlap.relabelled}
    return ", ".join(f"{counted(count, 'row')} {how}" for how, count in counts.items() if count)


def _unopposed(gate: Gate | ComparisonGate, new: Subject) -> Compared:
    findings, _ = _judge(gate, new.task, _align(new.task, new.data, new.data))
    bare = {"baseline": None, "drop": None, "note": "", "accepted": False}
    return Compared([finding.amended(**bare) for finding in _updated(findings)], [])


def _updated(findings: Iterable[Finding]) -> Iterator[Finding]:
    for finding in findings:
        if finding.check.verdict != "skipped":
            yield finding.amended(
                verdict="updated",
                accepted=finding.check.failed,
                note="this would have failed" if finding.check.failed else "",
                margin=None,
                tolerance=None,
                high=None,
                confidence=None,
            )


def _name(path: Path) -> str:
    return printable(shown(path), 200)
