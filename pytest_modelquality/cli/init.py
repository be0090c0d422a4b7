"""`modelquality init`: a gate file that passes today and catches a real drop."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from ..base.errors import InputError
from ..base.files import installing, shown
from ..base.wording import counted, number, printable
from ..core.metric import find_metric
from ..core.rows import single_rows
from ..evaluation.against_baseline import Judge, pair_of
from ..evaluation.baselines import stored_runs
from ..evaluation.reading import read
from ..gate_files.document import flow
from ..gate_files.earning import CONFIDENCE, LEAST_ROWS, ROW_COUNT, Earning, earned_limit
from ..gate_files.parsing import COMPARISON
from ..gates.gate import LEAST_RUNS, ComparisonGate, Gate
from ..gates.slices import Slicing
from ..search.searching import Search
from ..tasks import find_task
from ..tasks.subject import Subject
from ..tasks.task import Starter, Suggestion
from .renew import refuse_unlike_runs

GATE_FILE = Path("modelquality.yaml")
_SIZE = Suggestion(ROW_COUNT, "A cut-short file must not pass.")
_INTRODUCTION = (
    "Model quality gates: `pytest` runs each as a test. The comparison at the end is the sharp "
    "check, and the limits stop slow erosion. A limit stands off from {} by the larger of its "
    f"uncertainty (the one-sided {CONFIDENCE:.0%} bound on these rows) and twice the comparison's "
    f"tolerance, rounded outwards. One on `{ROW_COUNT}` is {LEAST_ROWS:.0%} of the rows. As the "
    "model improves, `modelquality tighten` raises them."
)
_MOST_SCANNED = 10
_FEW_RIGHT_ROWS = 2


def init(files: Sequence[str], scan: Any, no_baseline: bool, **options: Any) -> None:
    """Several files are runs of one recipe, and the gates will read the first."""
    names = _baseline_names(len(files))
    baselines = [] if no_baseline else list(map(Path, names))
    targets = GATE_FILE, GATE_FILE.with_suffix(".yml"), *baselines
    if path := next(filter(Path.exists, targets), None):
        raise InputError(f"{path} exists, and is never overwritten. Edit it, or move it away.")
    read_file = partial(read, opened={})
    first, *others = (read_file(file, options) for file in files)
    starter = _starter([first, *others], options)
    # As the gates will read them, which may leave out a column that was found just now.
    runs = [read_file(file, {**options, **starter.pinned}) for file in files]
    if others:
        _check_runs(runs, ComparisonGate.of(names, metrics=starter.compared or None))
    gates = [line for suggestion in (_SIZE, *starter.gates) for line in _gate(suggestion, runs)]
    if all(f"metric: {ROW_COUNT}," in line for line in filter(_is_gate, gates)):
        raise InputError(
            f"{printable(files[0])} has too few right answers to set any limit: it is no better "
            "than a constant. See `modelquality show`."
        )
    is_stored = not no_baseline and single_rows(first.data) is not None
    warnings = list(_lack_of_skill(starter.skills, runs[0]))
    measured = f"the values of all {len(runs)} runs" if others else "today's value"
    lines = [
        *_comment(_INTRODUCTION.format(measured)),
        *_predictions(files[0], first, starter),
        "",
        "gates:",
        *gates,
        *(line for remark in (*starter.remarks, *warnings) for line in _paragraph(remark)),
        *_comparison(first, starter, names, scan, is_stored),
    ]
    contents = {GATE_FILE: ("\n".join(lines) + "\n").encode()}
    if is_stored:
        contents |= stored_runs(runs, baselines)
    with installing(contents):
        count = sum(map(_is_gate, lines))
        print(f"Wrote {GATE_FILE} with {counted(count, 'gate')}. Run them with: pytest")
    if is_stored:
        holds, all_of_them = ("holds", "both") if len(names) == 1 else ("hold", "them all")
        print(
            f"Wrote {', '.join(names)}, which {holds} the rows' ids, labels and predictions. "
            f"Commit {all_of_them}.\n"
            f"If those may not be shared, delete {all_of_them} and pass --no-baseline."
        )
    for warning in warnings:
        print(warning)


def _baseline_names(runs: int) -> list[str]:
    if runs == 1:
        return ["baselines/model.csv"]
    if runs < LEAST_RUNS:
        raise InputError(
            f"{runs} runs cannot show how far runs differ. Name one file, or {LEAST_RUNS} or more."
        )
    return [f"baselines/model-{run + 1}.csv" for run in range(runs)]


def _starter(runs: Sequence[Subject], options: Mapping[str, Any]) -> Starter:
    """The first run's, less any guess that another run does not bear out."""
    first, *others = (task.starter(data, source, options) for task, data, source in runs)
    agreed = {
        key: value
        for key, value in first.pinned.items()
        if all(other.pinned.get(key) == value for other in others)
    }
    return first._replace(pinned={**options, **agreed})


def _check_runs(runs: Sequence[Subject], gate: ComparisonGate) -> None:
    """They are different runs on one test set, and the gates will pass the first."""
    refuse_unlike_runs(runs)
    findings = Judge(gate, runs[0]).check(runs).findings
    if failed := [finding.check for finding in findings if finding.check.failed]:
        raise InputError(
            f"{runs[0].source.title} would fail {failed[0].title} against the other runs, so they "
            "are not of one recipe. Leave it out."
        )


def _predictions(file: str, subject: Subject, starter: Starter) -> Iterator[str]:
    yield "predictions:"
    yield "  # Pinned, so that a renamed column or a stray value is an error."
    task = {} if subject.task is find_task() else {"task": subject.task.name}
    for key, value in {"path": file, **task, **starter.pinned}.items():
        # Paths have forward slashes, which every system reads.
        yield f"  {key}: {flow(shown(Path(value)) if key in ('path', 'truth') else value, _scalar)}"


def _earning(suggestion: Suggestion, subject: Subject) -> Earning:
    query = find_metric(suggestion.metric, subject.task.name).query(**suggestion.keywords)
    return Earning(Gate(query, Slicing()), subject)


def _gate(suggestion: Suggestion, subjects: Sequence[Subject]) -> list[str]:
    runs = [_earning(suggestion, subject) for subject in subjects]
    metric, sides = runs[0].metric, runs[0].sides
    readings = [(one.label, one.read(run.subject.data)) for run in runs for one in run.statistics]
    for label, reading in readings:
        if not reading.defined or (len(sides) == 1 and reading.value == metric.worst):
            return _paragraph(f"No gate on {label}, which was {number(reading.value)} at first.")
    try:
        earned = {side: earned_limit(runs, side) for side in sides}
    except InputError:
        return _paragraph(f"No gate on {metric.name}: these rows give it no confidence bound.")
    if metric.name == "recall":  # Another seed may well miss a row or two.
        rows = min(one.rests_on(subjects[0].data)[0] for one in runs[0].statistics)
        if float(earned["min"]) * rows <= _FEW_RIGHT_ROWS:
            return _paragraph(f"No gate on {readings[0][0]}, which finds too few rows for a limit.")
    reason = suggestion.reason
    if metric.is_best_at_zero:
        reach = max(map(abs, earned.values()))
        earned = {"min": -reach, "max": reach}
        reason += " The limit further from 0 holds on both sides."
    limits: dict[str, str] = {side: f"{limit:f}" for side, limit in earned.items()}
    decimals = max(len(limit.partition(".")[2]) for limit in limits.values())
    values = sorted(reading.value for _, reading in readings)
    span = " to ".join(dict.fromkeys(number(end, decimals) for end in (values[0], values[-1])))
    if suggestion is _SIZE:
        span = counted(values[0], subjects[0].task.counted_in)
    keys = {"metric": suggestion.metric, **suggestion.keywords, **limits}
    return [*_paragraph(f"{reason} At first: {span}."), f"  - {flow(keys, _scalar)}"]


def _lack_of_skill(skills: Sequence[Suggestion], subject: Subject) -> Iterator[str]:
    constants = [_earning(skill, subject).constants_as_good() for skill in skills]
    if constants and all(constants):
        metrics = " or ".join(dict.fromkeys(skill.metric for skill in skills))
        yield (
            f"By {metrics}, these rows show the model to be no better than a constant "
            f"({constants[0][0]}), chance aside. So the gates may have nothing to protect."
        )


def _comparison(
    subject: Subject, starter: Starter, baselines: Sequence[str], scan: Any, is_stored: bool
) -> list[str]:
    baseline = baselines[0] if len(baselines) == 1 else baselines
    keys: dict[str, Any] = {"metric": COMPARISON, "baseline": baseline}
    if starter.compared:
        keys["metrics"] = starter.compared
    scanning = ""
    if scanned := _columns_to_scan(subject, starter, scan):
        keys["scan"] = scanned
        scanning = (
            " A slice of the `scan` columns that got worse blocks too, and reports give its value: "
            "remove any column that is private, or that the model itself writes."
        )
    renewing = f"`modelquality renew FILE...` accepts {len(baselines)} new runs at once."
    storing = "`pytest --modelquality-update` accepts a model." if len(baselines) == 1 else renewing
    if not single_rows(subject.data):
        keys["baseline"], storing = "the-accepted-predictions", "Name its file as the baseline."
    if is_stored:
        lead, dash = "No worse than the accepted model.", "-"
    else:
        lead, dash = "To compare with an accepted model too, uncomment this.", "# -"
    return [*_paragraph(f"{lead} {storing}{scanning}"), f"  {dash} {flow(keys, _scalar)}"]


def _columns_to_scan(subject: Subject, starter: Starter, scan: Any) -> list[str]:
    """Those that `--scan` names, if the gate could search them; or else the safe ones."""
    is_guessed = scan is None and starter.guesses_scan and single_rows(subject.data)
    if not (scan or is_guessed):
        return []
    gate = ComparisonGate.of("itself", metrics=starter.compared or None, scan=scan)
    search = Search.of(gate, subject.task, pair := pair_of(subject, subject), findings=())
    assert search is not None
    if scan:
        search.worse_slices(subject, subject)  # Raises if it could not.
        return search.scanned
    leading = subject.task.rules(pair, gate.metrics)[0].statistic
    return search.scannable(subject, leading)[:_MOST_SCANNED]


def _is_gate(line: str) -> bool:
    return line.startswith("  - ")


def _paragraph(text: str) -> list[str]:
    return ["", *_comment(text, "  ")]


def _comment(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def _scalar(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"-?\w[\w./-]*", value) and value.lower() != "false":
        return value
    return str(yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf)).strip()
