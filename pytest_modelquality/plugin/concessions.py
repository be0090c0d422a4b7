"""What a change has allowed itself since the merge base: renewed baselines and easier gates."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import cast, get_args

from msgspec.structs import replace

from ..base.errors import InputError
from ..base.files import path_name
from ..base.results import Check, Concession, ConcessionKind, Entry, Outcome
from ..base.wording import digits_to_separate, number
from ..gate_files.loosening import WrittenFile, WrittenGate, loosenings
from ..io.baselines import is_stored_baseline
from ..io.git import FileChange, MergeBase
from ..io.sources import files_of
from .reporting import report_path
from .session import SETTINGS, Session, is_gate_file

_CHECKS_NAMED = 3


def review(session: Session) -> None:
    try:
        session.concessions = _concessions(session)
    except InputError as error:
        session.gaps.append(f"--modelquality-base: {error.for_reports}")


def _concessions(session: Session) -> list[Concession]:
    """Of the gates that ran, and of every file in the project, whether or not it was used."""
    config, entries = session.config, session.entries
    base = cast(MergeBase, config.stash[SETTINGS].base)
    folders = config.rootpath.resolve(), config.invocation_params.dir.resolve()
    near = [
        change
        for change in (*base.changes, *_linked_gate_files(base))
        if any(_is_among(path, folders) for path in change)
    ]
    outcomes = [entry.outcome for entry in entries if entry.outcome]
    # Each is a file, a folder or a pattern.
    used = {Path(run.source) for one in outcomes for run in one.sides[1:] if run.source}
    found = [
        *_of_gate_files(near, base, entries),
        *_accepted_drops(entries),
        *_changed_baselines(outcomes, base, {path.resolve() for path in used}, set(near)),
        *_changed_truths(outcomes, base),
        *_unverified({*used, *session.baselines}, base),
    ]
    kinds = get_args(ConcessionKind)
    return sorted(found, key=lambda one: (not one.edits_a_gate, kinds.index(one.kind)))


def _about(path: Path, kind: ConcessionKind, text: str) -> Concession:
    return Concession(kind, report_path(path), 1, f"{path_name(path)}: {text}")


def _accepted_drops(entries: Sequence[Entry]) -> Iterable[Concession]:
    """Each once, though two gates may well accept the same."""
    found: dict[tuple[str, str], Concession] = {}
    for entry in entries:
        if entry.outcome and (renewal := entry.outcome.renewal):
            drops = [_moved(check) for check in entry.outcome.checks if check.accepted]
            causes = [caveat.partition(". ")[0] for caveat in renewal.caveats]  # No remedy.
            for text in (f"{path_name(Path(renewal.paths[0]))}: {one}" for one in drops + causes):
                drop = Concession("accepted drop", entry.file, entry.line, text)
                found.setdefault((entry.file, text), drop)
    return found.values()


def _changed_baselines(
    outcomes: Sequence[Outcome], base: MergeBase, used: set[Path], near: set[FileChange]
) -> Iterator[Concession]:
    # Each as the gate on the most rows saw it: others may look at only a part.
    renewed = {
        Path(path): _renewal(outcome, outcome.renewal.rows)
        for outcome in sorted(outcomes, key=lambda one: (one.data.rows, len(one.checks)))
        if outcome.renewal
        for path in outcome.renewal.paths
    }
    yield from (_about(path, "renewed baseline", text) for path, text in renewed.items())
    for old, new in base.changes:
        is_used = _is_among(old, used)
        if not old or not (is_used or (old, new) in near) or (new and new.resolve() in renewed):
            continue
        if new and (is_used or is_stored_baseline(new)) and base.replaced(new):
            yield _about(
                new, "renewed baseline", "no gate that passed compared it with the old one"
            )
        elif not new and (is_used or _may_have_been_a_baseline(old, base)):
            yield Concession("removed baseline", report_path(old), 1, path_name(old))


def _renewal(outcome: Outcome, other_rows: str) -> str:
    compared = (check for check in outcome.checks if check.drop is not None)
    broadest = sorted(compared, key=lambda c: (bool(c.slice), c.cls is not None, c.label))
    moves = ", ".join(map(_moved, broadest[:_CHECKS_NAMED]))
    rows = f" on the shared rows; {other_rows}" if other_rows else ""
    return f"{moves or 'it cannot be compared with the old one'}{rows}"


def _moved(check: Check) -> str:
    old, new = check.baseline, check.value
    digits = 3 if old is None or new is None else min(digits_to_separate(old, new), 6)
    return f"{check.title} {number(old, digits)} -> {number(new, digits)}"


def _is_among(path: Path | None, sources: Iterable[Path]) -> bool:
    return path is not None and any(
        path.is_relative_to(source) or fnmatch(str(path), str(source)) for source in sources
    )


def _unverified(baselines: Iterable[Path], base: MergeBase) -> Iterator[Concession]:
    """A baseline that git did not hold may have been swapped for any other."""
    added = {new for old, new in base.changes if not old}
    why = "not verified, since git has no older one to compare it with"
    for path in sorted({path.resolve(): path for path in sorted(baselines)}.values()):
        is_as_of_the_base = str(path).endswith(f"@{Path(base.name)}")
        if not is_as_of_the_base and (unheld := next(filter(base.is_new, _files(path)), None)):
            is_added = not path.exists() or unheld.resolve() in added
            yield _about(path, "new baseline" if is_added else "untracked baseline", why)


def _changed_truths(outcomes: Sequence[Outcome], base: MergeBase) -> Iterator[Concession]:
    """Both models are judged by today's labels, so no check can tell that they have changed."""
    named = sorted({Path(one.data.truth) for one in outcomes if one.data.truth})
    truths = {truth.resolve(): truth for truth in named}
    changed = {file for truth in truths.values() for file in _files(truth) if base.replaced(file)}
    changed |= {old for old, new in base.changes if old and not new and _is_among(old, truths)}
    for path in sorted(changed):
        yield _about(
            path, "changed truth", "the gates were checked against other labels than before"
        )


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
    today = {new: WrittenFile.read(new, new, {}) for _, new in changes if new and is_gate_file(new)}
    for old, new in changes:
        if not (old and is_gate_file(old)) or base.is_new(old):
            continue
        if was := WrittenFile.read(base.copy_of(base.followed(old)), old, renamed):
            others = [file for path, file in today.items() if file and path != new]
            for one in loosenings(was, today.get(new) if new else None, others, has_run):
                yield replace(one, file=report_path(Path(one.file)))
