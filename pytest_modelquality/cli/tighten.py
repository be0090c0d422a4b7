"""`modelquality tighten`: limits follow the model up, and never down."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from ..base.arguments import is_percent
from ..base.errors import InputError
from ..base.files import install, path_name
from ..base.wording import counted, printable
from ..evaluation.against_baseline import pair_of
from ..evaluation.baselines import load_baseline
from ..evaluation.context import Context
from ..gate_files import values
from ..gate_files.document import Node, Span, rewritten, uses
from ..gate_files.earning import Earning, Side, earned_limit
from ..gate_files.parsing import FileGate, read_gate_file
from ..gates.gate import Gate, is_agreement
from ..reports.failure import verdict_lines
from ..tasks.subject import Subject
from .renew import paths_of_runs


class Tightening(NamedTuple):
    gate: str
    side: Side
    node: Node
    old: float
    limit: Decimal

    @property
    def text(self) -> str:
        """A percentage stays one."""
        return f"{self.limit.scaleb(2):f}%" if is_percent(self.node.value) else f"{self.limit:f}"

    @property
    def gain(self) -> Decimal:
        rise = self.limit - Decimal(repr(self.old))
        return rise if self.side == "min" else -rise


def tighten(path: Path, predictions: str | None) -> int:
    """Returns the exit status: 1 if a gate fails."""
    name = path_name(path)
    before, file = path.read_bytes(), read_gate_file(path)
    with file.source.blamed():
        preds = file.predictions(predictions)
    gates = [gate for gate in file.gates if gate.xfail is None]
    outcomes = [(gate.node.line, gate.evaluate(preds, Context(path.parent))) for gate in gates]
    if failed := [(line, outcome) for line, outcome in outcomes if outcome.failed]:
        for line, outcome in failed:
            print(f"{name}:{line}: {verdict_lines(outcome)[0]}")
        print(f"{name} is unchanged: no limit moves while a gate fails.")
        return 1
    paths = dict.fromkeys(run for gate in gates for run in paths_of_runs(gate, path.parent))
    runs = [load_baseline(run, preds) for run in paths]
    moves = _agreed([move for gate in gates for move in _move(gate, preds, runs)], uses(file.root))
    if not moves:
        print(f"{name} is unchanged: no limit can be tighter today.")
        return 0
    text = rewritten(before.decode(), {move.node: move.text for move in moves})
    if path.read_bytes() != before:
        raise InputError(f"{name} was edited while its gates ran. Run this again.")
    install(text.encode(), path)
    for move in moves:
        change = f"{move.side} {printable(move.node.value)} -> {move.text}"
        print(f"{name}:{move.node.line}: {move.gate}: {change}")
    print(f"Tightened {counted(len(moves), 'limit')}.")
    return 0


def _move(gate: FileGate, preds: Subject, runs: Sequence[Subject]) -> Iterator[Tightening]:
    """A band around a rate, or a ceiling against leaks, is a decision and not a record to beat."""
    if not isinstance(gate.gate, Gate) or is_agreement(gate.gate):
        return
    keys, subject = values.mapping(gate.node, "a gate"), gate.view_of(preds)
    side, *others = Earning(gate.gate, subject).sides
    if others or side not in keys:
        return
    try:
        # One lucky seed must not set a limit that the accepted runs would miss.
        accepted = [subject._replace(data=pair_of(run, subject).old) for run in runs]
        limit = earned_limit([Earning(gate.gate, run) for run in (subject, *accepted)], side)
    except InputError:
        print(f"{gate.node.file}:{gate.node.line}: {gate.name} stays: it has no confidence bound")
    else:
        yield Tightening(gate.name, side, keys[side], getattr(gate.gate, side), limit)


def _agreed(moves: Sequence[Tightening], used: Mapping[Span, int]) -> list[Tightening]:
    """A value that gates share through an anchor moves only as far as suits all that use it."""
    by_value: dict[Span, list[Tightening]] = defaultdict(list)
    for move in moves:
        by_value[move.node.span].append(move)
    least = [
        min(sharing, key=lambda move: move.gain)
        for span, sharing in by_value.items()
        if len(sharing) == used[span] and len({move.side for move in sharing}) == 1
    ]
    return [move for move in least if move.gain > 0]
