"""From a table in an engine to validated items, with any repeats averaged there."""

from collections.abc import Mapping
from functools import partial

import narwhals as nw

from ...base.errors import InputError
from ...base.wording import named
from ...engines.ids import check_ids, id_key
from ...engines.table import TEXT, EngineTable, flag
from ...io.roles import ColumnMatcher, Roles
from ..means.engine import EngineValues, survey_of
from ..task import Keywords
from .items import Declared, Gaps, Items
from .parsing import (
    NEGATIVE,
    ROLES,
    disagreement,
    filled,
    find_roles,
    no_ids,
    with_fills,
    with_ratios_checked,
)


def survey(table: EngineTable, matcher: ColumnMatcher, options: Keywords) -> EngineValues:
    roles = find_roles(matcher, options)
    given = roles.filled[ROLES[0]]
    sources = dict(zip(map(str, given.keys or given.names), given.names, strict=True))
    nouns, declared = dict.fromkeys(given.names, "value"), Declared.of(options, sources)
    if shared := [sources[name] for name in declared.counts if sources[name] in declared.fills]:
        raise InputError(
            f"missing= would fill column {named(shared[0])}, which a ratio sums too. Give every "
            "try its counts, and leave that value out of missing=."
        )
    texts = [name for name in nouns if table.type_of(name) in TEXT]
    table = table.with_columns({name: _truth_as_digits(table, name) for name in texts})
    blanks, cells = {}, {}
    for name, fill in declared.fills.items():
        values = table.numbers(name)
        is_blank = values.is_null() | values.is_nan().fill_null(True)
        blanks[f"blank_{table.alias(name)}"] = flag(is_blank)
        cells[name] = nw.when(is_blank).then(nw.lit(fill)).otherwise(values)
    found = survey_of(table.with_columns(cells), roles, nouns, blanks)
    blank = {name: int(found.totals[key].sum()) for name, key in zip(cells, blanks, strict=True)}
    seen = {name: found.range_of(source, "value") for name, source in sources.items()}
    for name, source in sources.items():
        if name in declared.counts and seen[name][0] < 0:
            raise table.error(f"a count in column {named(source)} is {NEGATIVE}")
        if problem := declared.outside(name, *seen[name]):
            raise table.error(problem)
    gaps = Gaps(blank=blank)
    if roles.name("repeats"):
        rows, (table, most) = found.mass.rows, _by_item(found.table, roles, declared.fills)
        found = survey_of(table, roles, nouns, {})
        gaps = Gaps(most * found.mass.rows - rows, most, blank)
    items = partial(Items, seen=with_fills(seen, declared), declared=declared, gaps=gaps)
    return with_ratios_checked(EngineValues.of(found, roles, sources, items))


def _truth_as_digits(table: EngineTable, name: str) -> nw.Expr:
    text = table.raw(name).cast(nw.String).str.to_lowercase().str.strip_chars()
    return text.str.replace_all("^true$", "1").str.replace_all("^false$", "0")


def _by_item(
    table: EngineTable, roles: Roles, fills: Mapping[str, float]
) -> tuple[EngineTable, int]:
    """One row for each item, and the most tries. A cell is blank where an item's tries disagree."""
    if not (ids := roles.names("ids")):
        raise no_ids()
    check_ids(table, [*ids, *roles.names("repeats")])
    keys = {table.alias(name): id_key(table, name) for name in ids}
    values = {table.alias(name): table.numbers(name) for name in roles.names("values")}
    fields = {n: table.fields[n] for n in table.names if not table.type_of(n).is_nested()}
    others = [one.alias for one in fields.values() if one.alias not in keys | values]
    grouped = (
        table.frame.with_columns(**keys, **values)
        .group_by(*keys)
        .agg(
            *(nw.col(alias).mean() for alias in values),
            *(nw.col(alias).min() for alias in others),
            *(nw.col(alias).max().alias(f"last_{alias}") for alias in others),
            *(nw.col(alias).count().alias(f"filled_{alias}") for alias in others),
            tries=nw.len(),
        )
    )
    for name in [*roles.names("sample_weight"), *roles.names("groups")]:
        alias = table.alias(name)
        if alias in others and table.engine.example(grouped.filter(~_agrees(alias)).select(alias)):
            raise table.error(disagreement(table.sample(name)))
    (most,) = table.engine.integers(grouped, nw.col("tries").max())
    cells: dict[str, nw.Expr] = {alias: nw.col(alias) for alias in keys | values}
    cells |= {alias: nw.when(_agrees(alias)).then(nw.col(alias)) for alias in others}
    for name, fill in fills.items():
        tries = nw.col("tries").cast(nw.Float64)
        cells[table.alias(name)] = filled(table.raw(name), tries, most, fill)
    return EngineTable(grouped.select(**cells), fields, table.engine, table.parts), most


def _agrees(alias: str) -> nw.Expr:
    """Whether all of an item's repeats hold one value. The least and the greatest skip blanks."""
    is_filled = nw.col(f"filled_{alias}") == nw.col("tries")
    return is_filled & (nw.col(alias) == nw.col(f"last_{alias}"))
