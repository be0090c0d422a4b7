"""From a table in an engine to a validated classifier, in one scan."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from ....base.arrays import Array
from ....base.errors import InputError
from ....engines.counting import GroupBy, Groups, first_count, has_each_once
from ....engines.dataset import Scope
from ....engines.table import EngineTable, flag
from ....io.roles import ColumnMatcher, Roles
from ....table.column import Column
from ...classes.classes import Options
from ...classes.scores import ScoreFacts
from ...task import Keywords
from ..output import RowOutput
from ..parsing import encode, refuse_long_table
from ..roles import RoleSearch
from .model import Model
from .queries import EngineQueries

_MAX_CELLS = 2_000_000
_SCORE_ROLES = ("y_score", "y_confidence")


class _Survey(NamedTuple):
    table: EngineTable
    """With a column for each score."""
    scores: Sequence[str]
    counted: Groups
    """The rows of each label and prediction."""
    facts: ScoreFacts | InputError | None
    """What the scores are, or why they are unusable."""


def survey(given: EngineTable, matcher: ColumnMatcher, options: Keywords) -> EngineQueries:
    stated = Options(**options)
    likely = RoleSearch(matcher, stated, lambda name, _: given.sample(name)).roles()
    first = _survey(given, likely)
    roles = RoleSearch(matcher, stated, partial(_distinct, given, likely, first.counted)).roles()
    table, scores, counted, facts = (
        first if roles.filled == likely.filled else _survey(given, roles)
    )
    inputs = roles.inputs(given, partial(_distinct, given, roles, counted))
    output, source = encode(inputs, stated, counted.mass)
    if not roles.trust_rows:
        _refuse_long_table(given, roles, output, counted)
    if source and not source.given.found:
        for problem in (facts, source.owners):
            if isinstance(problem, InputError):
                raise problem
    spellings = _spellings(inputs.columns("y_true")[0], output.truth)
    answers = {} if output.given is None else _spellings(inputs.columns("y_pred")[0], output.given)
    ends = [facts.low, facts.high] if isinstance(facts, ScoreFacts) else []
    surveyed = np.append(np.sort(counted.mass.counts), ends)
    model = Model(table, roles, output.classes, spellings, answers, source, scores, facts, surveyed)
    data = EngineQueries(table, model, Scope(table.frame, roles), model)
    data.remember_survey(counted)
    return data


def _survey(table: EngineTable, roles: Roles) -> _Survey:
    table, scores = table.spread([name for role in _SCORE_ROLES for name in roles.names(role)])
    try:
        counted = _count_cells(table, roles, scores)
    except InputError as error:
        if not scores or not _were_found(roles):
            raise
        return _Survey(table, scores, _count_cells(table, roles, []), error.with_traceback(None))
    try:
        facts = _score_facts(counted, scores) if scores else None
    except InputError as error:
        return _Survey(table, scores, counted, error.with_traceback(None))
    return _Survey(table, scores, counted, facts)


def _were_found(roles: Roles) -> bool:
    return all(one.found for role, one in roles.filled.items() if role.keyword in _SCORE_ROLES)


def _count_cells(table: EngineTable, roles: Roles, scores: Sequence[str]) -> Groups:
    prediction, weight = roles.name("y_pred"), roles.name("sample_weight")
    keys = {"truth": table.raw(roles.names("y_true")[0])}
    keys |= {"guess": table.raw(prediction)} if prediction else {}
    query = GroupBy(keys, highest=_score_checks(table, scores) if scores else {}, checked=scores)
    return first_count(table, query, weight, _MAX_CELLS)


def _distinct(
    table: EngineTable, roles: Roles, counted: Groups, name: str, numeric: bool
) -> Column:
    """Every value of the labels or the predictions. Of any other column, a sample will do."""
    alias = {roles.name("y_pred"): "guess", roles.names("y_true")[0]: "truth"}.get(name)
    return table.renamed(counted.result, alias, name) if alias else table.sample(name)


def _refuse_long_table(
    table: EngineTable, roles: Roles, output: RowOutput, counted: Groups
) -> None:
    def is_item(name: str, width: int) -> bool:
        keys = [name], [name, *roles.names("y_true")]
        return all(has_each_once(table, key, roles.names("y_pred")[0], width) for key in keys)

    used = {*roles.names("y_true"), *roles.names("y_pred"), *roles.numbers}
    others = [name for name in table.names if name not in used]
    refuse_long_table(output, counted.mass, others, is_item)


def _spellings(column: Column, codes: Array) -> dict[int, list[Any]]:
    spellings: dict[int, dict[Any, None]] = defaultdict(dict)
    for value, code in zip(column.array.tolist(), codes.tolist(), strict=True):
        spellings[code][value] = None
    return {code: list(values) for code, values in spellings.items()}


def _score_checks(table: EngineTable, names: Sequence[str]) -> dict[str, nw.Expr]:
    """Expressions whose highest values `_score_facts` needs."""
    scores = list(map(table.numbers, names))
    checks = {"soft": nw.sum_horizontal(*(flag((score != 0) & (score != 1)) for score in scores))}
    if len(scores) > 1:
        checks["off"] = (nw.sum_horizontal(*scores) - 1).abs()
        checks["rises"] = nw.sum_horizontal(*(flag(a < b) for a, b in pairwise(scores)))
        checks["falls"] = flag(scores[0] > scores[-1])
    return checks


def _score_facts(counted: Groups, names: Sequence[str]) -> ScoreFacts:
    ranges = [counted.range_of(name, "score") for name in names]
    worst_sum = float(counted.floats("off").max()) if len(names) > 1 else 0.0
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    falls = len(names) > 1 and counted.floats("falls").any() and not counted.floats("rises").any()
    first = counted.table.aliases[names[0]]
    ends = counted.floats(f"least_{first}"), counted.floats(f"most_{first}")
    return ScoreFacts(low, high, worst_sum, not counted.floats("soft").any(), bool(falls), *ends)
