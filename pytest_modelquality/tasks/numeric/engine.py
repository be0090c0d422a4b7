"""From a table in an engine to a validated regression model, in one scan."""

from ...engines.table import EngineTable, flag
from ...io.roles import ColumnMatcher
from ..means.engine import EngineValues, Survey, formulas
from ..task import Keywords
from .output import Regressor
from .parsing import NOUNS, find_roles, refuse_perfect, refuse_several_outputs


def survey(table: EngineTable, matcher: ColumnMatcher, options: Keywords) -> EngineValues:
    roles = find_roles(matcher)
    sources = {role: roles.names(role)[0] for role in NOUNS}
    for name in sources.values():
        if table.type_of(name).is_nested():
            refuse_several_outputs(table.sample(name))
    truth, predicted = map(table.numbers, sources.values())
    nouns = {sources[role]: noun for role, noun in NOUNS.items()}
    found = Survey.of(table, roles, nouns, {"missed": flag(truth != predicted)})
    if not found.counted.floats("missed").any() and not roles.trust_rows:
        refuse_perfect(table, found.counted.mass.rows, table.sample(sources["y_true"]))
    values = Regressor(formulas(table, sources), surveyed=found.numbers)
    return found.dataset(table, roles, values, sources)
