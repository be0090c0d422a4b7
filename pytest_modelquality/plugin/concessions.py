"""What a change has allowed itself since the merge base: renewed baselines and easier gates."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import path_name
from ..base.results import Check, Concession, ConcessionKind, Entry, Outcome
from ..base.wording import digits_to_separate, number
from ..gate_files.loosening import WrittenFile, WrittenGate, loosenings
from ..io.baselines import is_stored_baseline
from ..io.git import FileChange, MergeBase
from ..io.sources import files_of
from .options import BASE, is_gate_file
from .reporting import report_path
from .session import Session

_CHECKS_NAMED = 3


def review(session: Session) -> None:
    try:
        session.concessions = _concessions(session)
    except InputError as error:
        session.gaps.append(f"--modelquality-base: {error.for_reports}")


def _concessions(session: Session) -> list[Concession]:
    """Of the gates that ran, and of every file in the project, whether or not it was used."""
    config, entries, base = session.config, session.entries, session.config.stash[BASE]
    folders = config.rootpath.resolve(), config.invocation_params.dir.resolve()

    def is_near(change: FileChange) -> bool:
        return any(path.is_relative_to(folder) for path in change if path for folder in folders)

    renewed, used = _by_renewed_baseline(entries), _baselines_of(entries)
    leads_to = {path.resolve() for path in used}
    uncompared = [
        change
        for change in base.changes
        if (is_near(change) or _is_among(change.old, leads_to))
        and not (change.new and change.new.resolve() in renewed)
    ]
    gate_files = list(filter(is_near, [*base.changes, *_linked_gate_files(base)]))
    found = [
        *(one for entry in entries for one in _accepted_drops(entry)),
        *(_renewal(path, outcomes) for path, outcomes in renewed.items()),
        *_of_other_baselines(uncompared, base, leads_to),
        *_changed_truths(entries, base),
        *_unverified({*used, *session.baselines}, base),
    ]
    # Two gates may well accept the same drop.
    distinct: dict[tuple[str, str, str], Concession] = {}
    for one in found:
        distinct.setdefault((one.kind, one.file, one.text), one)
    ordered = [*_of_gate_files(gate_files, base, entries), *distinct.values()]
    kinds = get_args(ConcessionKind)
    return sorted(ordered, key=lambda one: (not one.edits_a_gate, kinds.index(one.kind)))


def _accepted_drops(entry: Entry) -> Iterator[Concession]:
    if entry.outcome and (renewal := entry.outcome.renewal):
        drops = [_moved(check) for check in entry.outcome.checks if check.accepted]
        causes = [caveat.partition(". ")[0] for caveat in renewal.caveats]  # Without the remedy.
        for text in [*drops, *causes]:
            whole = f"{path_name(Path(renewal.paths[0]))}: {text}"
            yield Concession("accepted drop", entry.file, entry.line, whole)


def _by_renewed_baseline(entries: Sequence[Entry]) -> dict[Path, list[Outcome]]:
    renewed: dict[Path, list[Outcome]] = {}
    for outcome in (entry.outcome for entry in entries):
        if outcome and outcome.renewal:
            for path in outcome.renewal.paths:
                renewed.setdefault(Path(path), []).append(outcome)
    return renewed


def _renewal(path: Path, outcomes: Sequence[Outcome]) -> Concession:
    """As the gate on the most rows saw it: others may look at only a part."""
    widest = max(outcomes, key=lambda outcome: (outcome.data.rows, len(outcome.checks)))
    compared = (check for check in widest.checks if check.drop is not None)
    broadest = sorted(compared, key=lambda c: (bool(c.slice), c.cls is not None, c.label))
    moves = ", ".join(map(_moved, broadest[:_CHECKS_NAMED]))
    text = f"{path_name(path)}: {moves or 'it cannot be compared with the old one'}"
    if widest.renewal and widest.renewal.rows:
        text += f" on the shared rows; {widest.renewal.rows}"
    return Concession("renewed baseline", report_path(path), 1, text)


def _moved(check: Check) -> str:
    old, new = check.baseline, check.value
    digits = 3 if old is None or new is None else min(digits_to_separate(old, new), 6)
    return f"{check.title} {number(old, digits)} -> {number(new, digits)}"


def _baselines_of(entries: Iterable[Entry]) -> set[Path]:
    """Each is a file, a folder or a pattern."""
    outcomes = (entry.outcome for entry in entries if entry.outcome)
    baselines = (run for one in outcomes for run in one.sides[1:])
    return {Path(one.source) for one in baselines if one.source}


def _is_among(path: Path | None, sources: Iterable[Path]) -> bool:
    return path is not None and any(
        path.is_relative_to(source) or fnmatch(str(path), str(source)) for source in sources
    )


def _of_other_baselines(
    changes: Sequence[FileChange], base: MergeBase, used: Collection[Path]
) -> Iterator[Concession]:
    for old, new in changes:
        is_used = _is_among(old, used)
        if old and new and (is_used or is_stored_baseline(new)) and base.replaced(new):
            text = f"{path_name(new)}: no gate that passed compared it with the old one"
            yield Concession("renewed baseline", report_path(new), 1, text)
        elif old and not new and (is_used or _may_have_been_a_baseline(old, base)):
            yield Concession("removed baseline", report_path(old), 1, path_name(old))


def _unverified(baselines: Iterable[Path], base: MergeBase) -> Iterator[Concession]:
    """A baseline that git did not hold may have been swapped for any other."""
    added = {new for old, new in base.changes if not old}
    for path in sorted({path.resolve(): path for path in sorted(baselines)}.values()):
        is_as_of_the_base = str(path).endswith(f"@{Path(base.name)}")
        unheld = [] if is_as_of_the_base else list(filter(base.is_new, _files(path)))
        if unheld:
            is_added = not path.exists() or unheld[0].resolve() in added
            kind: ConcessionKind = "new baseline" if is_added else "untracked baseline"
            text = f"{path_name(path)}: not verified, since git has no older one to compare it with"
            yield Concession(kind, report_path(path), 1, text)


def _changed_truths(entries: Sequence[Entry], base: MergeBase) -> Iterator[Concession]:
    """Both models are judged by today's labels, so no check can tell that they have changed."""
    named = {entry.outcome.data.truth for entry in entries if entry.outcome} - {""}
    truths = {Path(truth).resolve(): Path(truth) for truth in sorted(named)}
    changed = [file for truth in truths.values() for file in _files(truth) if base.replaced(file)]
    changed += [old for old, new in base.changes if old and not new and _is_among(old, truths)]
    for path in changed:
        text = f"{path_name(path)}: the gates were checked against other labels than before"
        yield Concession("changed truth", report_path(path), 1, text)


def _files(source: Path) -> list[Path]:
    try:
        return files_of(source)
    except InputError:  # It is yet to be written, or its test has removed it.
        return [source]


def _may_have_been_a_baseline(path: Path, base: MergeBase) -> bool:
    try:
        return ".csv" in map(str.lower, path.suffixes) and is_stored_baseline(base.copy_of(path))
    except InputError:  # Git LFS does not have it here.
        return True


def _linked_gate_files(base: MergeBase) -> Iterator[FileChange]:
    """They change with the file that they lead to, which may have any name."""
    changed = {change.old for change in base.changes}
    for link in filter(is_gate_file, base.links):
        if link not in changed and base.followed(link) in changed:
            yield FileChange(link, link if link.exists() else None)


def _of_gate_files(
    changes: Sequence[FileChange], base: MergeBase, entries: Sequence[Entry]
) -> Iterator[Concession]:
    ran = {(entry.file, entry.line) for entry in entries}

    def has_run(gate: WrittenGate) -> bool:
        return (report_path(gate.file), gate.line) in ran

    renamed = {old: new for old, new in base.changes if old and new}
    today: dict[Path | None, WrittenFile | None]
    today = {new: _read(new, new, {}) for _, new in changes if new and is_gate_file(new)}
    for old, new in changes:
        if not (old and is_gate_file(old)) or base.is_new(old):
            continue
        if not (was := _read(base.copy_of(base.followed(old)), old, renamed)):
            continue  # It could not be collected, so it gated nothing.
        if new in today and not today[new]:
            yield Concession("removed gate", report_path(new), 1, "all: the file cannot be read")
            continue
        others = [file for path, file in today.items() if file and path != new]
        for one in loosenings(was, today.get(new), others, has_run):
            yield replace(one, file=report_path(Path(one.file)))


def _read(copy: Path, path: Path, renamed: Mapping[Path, Path]) -> WrittenFile | None:
    with suppress(InputError):
        return WrittenFile.read(copy, path, renamed)
    return None
