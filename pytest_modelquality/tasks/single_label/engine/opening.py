"""From a table in an engine to a validated classifier, in one scan."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import narwhals as nw

from ....base.errors import InputError
from ....engines.counting import GroupBy, Groups, checked, first_count
from ....engines.dataset import Scope
from ....engines.table import EngineTable, flag
from ....io.roles import ColumnMatcher, Roles
from ....table.column import Column
from ...classes.classes import Options
from ...classes.scores import ScoreFacts
from ...task import Keywords
from ..parsing import encode, refuse_long_table
from ..roles import RoleSearch
from .model import Model
from .queries import EngineClassifier

_SCORE_ROLES = ("y_score", "y_confidence")


class _Survey(NamedTuple):
    counted: Groups
    """The rows of each label and prediction. Its table has a column for each score."""
    scores: Sequence[str]
    facts: ScoreFacts | InputError | None


def survey(given: EngineTable, matcher: ColumnMatcher, options: Keywords) -> EngineClassifier:
    stated = Options(**options)
    likely = RoleSearch(matcher, stated, lambda name, _: given.sample(name)).roles()
    first = _survey(given, likely)
    roles = RoleSearch(matcher, stated, partial(_distinct, given, first.counted)).roles()
    counted, scores, facts = first if roles == likely else _survey(given, roles)
    inputs = roles.inputs(given, partial(_distinct, given, counted))
    own, source = encode(inputs, stated, counted.mass)
    if not roles.trust_rows:
        used = {*roles.names("y_true"), *roles.names("y_pred"), *roles.numbers}
        others = [name for name in given.names if name not in used]
        refuse_long_table(own, counted.mass, others, partial(_is_item, given, roles))
    if source and not source.given.found and isinstance(facts, InputError):
        raise facts
    model = Model(counted.table, roles, counted, own, scores, facts, own.classes)
    data = EngineClassifier(model.table, model, roles, counted, Scope(model.table.frame), model)
    return data.remembering(data.classified(counted))


def _survey(table: EngineTable, roles: Roles) -> _Survey:
    """Scores that nobody named may be unusable, as long as no gate needs them."""
    given = [one for role, one in roles.filled.items() if role.keyword in _SCORE_ROLES]
    scores = [name for one in given for name in one.names]
    if len(scores) == 1 and (items := table.items_of(scores[0])):
        table, scores = table.with_columns(items), list(items)
    cells = GroupBy(table.keys(*roles.names("y_true"), *roles.names("y_pred")))
    weight, counted = roles.name("sample_weight"), None
    if not scores:
        return _Survey(first_count(table, cells, weight), scores, None)
    try:
        counted = first_count(table, cells | _score_checks(table, scores), weight)
        return _Survey(counted, scores, _score_facts(counted, scores))
    except InputError as error:
        if not counted and not all(one.found for one in given):
            raise
        counted = counted or first_count(table, cells, weight)
        return _Survey(counted, scores, error.with_traceback(None))


def _distinct(table: EngineTable, counted: Groups, name: str, numeric: bool) -> Column:
    """Every value of the labels or the predictions. Of any other column, a sample will do."""
    return counted.column(name) if table.alias(name) in counted.result.names else table.sample(name)


def _score_checks(table: EngineTable, names: Sequence[str]) -> GroupBy:
    scores = list(map(table.numbers, names))
    checks = {"soft": nw.sum_horizontal(*(flag((score != 0) & (score != 1)) for score in scores))}
    if len(scores) > 1:
        checks["off"] = (nw.sum_horizontal(*scores) - 1).abs()
        checks["rises"] = nw.sum_horizontal(*(flag(a < b) for a, b in pairwise(scores)))
        checks["falls"] = flag(scores[0] > scores[-1])
    return GroupBy(highest=checks) | checked(table, names)


def _score_facts(counted: Groups, names: Sequence[str]) -> ScoreFacts:
    lows, highs = zip(*(counted.range_of(name, "score") for name in names), strict=True)
    most = {name: float(totals.max()) for name, totals in counted.totals.items()}
    is_falling = bool(most.get("falls")) and not most["rises"]
    worst_sum, ends = most.get("off", 0.0), counted.ends_of(names[0], "score")
    return ScoreFacts(min(lows), max(highs), worst_sum, not most["soft"], is_falling, *ends)


def _is_item(table: EngineTable, roles: Roles, name: str, width: int) -> bool:
    """Whether each value of a column has one label, and each of so many predictions once."""
    if table.type_of(name).is_nested():
        return False
    answer = table.keys(*roles.names("y_pred"))
    for keys in (table.keys(name), table.keys(name, *roles.names("y_true"))):
        rows = table.frame.group_by(*{**keys, **answer}).agg(rows=nw.len())
        items = rows.group_by(*keys).agg(nw.len().alias("count"), nw.col("rows").max())
        if table.engine.example(items.filter((nw.col("count") != width) | (nw.col("rows") > 1))):
            return False
    return True
